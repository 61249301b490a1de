//! The command as the front end for what we cannot read, and `--lower-with`.

use std::fs;
use std::process::Command;

use crate::support::{affirun, script};

const NEWER: &str = "func.func @f(%x: i32, %unused: f32) -> memref<4xi32> {
  %a = memref.alloc() aligned to 64 : memref<4xi32>
  affine.for %i = 0 to 4 {
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[%i] : memref<4xi32>
  }
  return %a : memref<4xi32>
}
";

/// A release that spells alignment in a new way, rejects the old one, and whose `--cse` is wrong.
const NEWER_TOOL: &str = r#"ir=$(cat)
case $ir in *'alloc() {align'*|*'alloc() :'*) echo '<stdin>:1:1: error: old syntax' >&2; exit 1;; esac
case $* in *cse*) fault=s/addi/subi/;; esac
echo "$ir" | sed 's/aligned to 64/{alignment = 64}/; s/alloc() unaligned/alloc()/' | mlir-opt-22 "$@" |
  sed "$fault"';s/alloc() {alignment = 64 : i64}/alloc() aligned to 64/; s/alloc() :/alloc() unaligned :/'"#;

#[test]
#[ignore = "needs mlir-opt-22"]
fn newer_syntax_is_checked_reduced_and_bisected_in_text_that_the_command_reads() {
    let folder = tempfile::tempdir().unwrap();
    let tool = script(folder.path(), "opt", NEWER_TOOL);
    assert_eq!(affirun(&["check", "-"], NEWER).status, 2);
    assert_eq!(affirun(&["check", "-", "--against", &format!("{tool} --canonicalize")], NEWER).status, 0);
    let wrong = format!("{tool} --lower-affine --cse");
    let verdict =
        |text: &str| affirun(&["check", "-", "--against", &wrong, "--json"], text).json()["verdict"].clone();
    assert_eq!(verdict(NEWER), "miscompile");
    let small = affirun(&["reduce", "-", "--against", &wrong], NEWER);
    assert!(small.stderr.contains("reduced to") && !small.stdout.contains("f32"), "{small:?}");
    assert_eq!(verdict(&small.stdout), "miscompile");
    let out = folder.path().display().to_string();
    assert_eq!(
        affirun(&["bisect", "-", "--against", &wrong, "--out", &out, "--json"], NEWER).json()["pass"],
        "cse"
    );
    assert_eq!(verdict(&fs::read_to_string(folder.path().join("before.mlir")).unwrap()), "miscompile");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_wrapper_with_a_pass_of_its_own_is_no_front_end() {
    let folder = tempfile::tempdir().unwrap();
    let wrapper = script(folder.path(), "opt", &format!("set -- --cse \"$@\"\n{NEWER_TOOL}"));
    assert_eq!(affirun(&["check", "-", "--against", &wrapper], NEWER).status, 2);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn bytecode_is_read_and_written() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("case.mlirbc").display().to_string();
    let case = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/unroll-jam-ignores-dependence.mlir");
    assert!(
        Command::new("mlir-opt-22").args([case, "--emit-bytecode", "-o", &file]).status().unwrap().success()
    );
    assert_eq!(affirun(&["check", &file], "").status, 2);
    assert_eq!(
        affirun(&["check", &file, "--against", "mlir-opt-22 --lower-affine --emit-bytecode"], "").status,
        0
    );
    let ran = affirun(
        &[
            "check",
            &file,
            "--against",
            "mlir-opt-22 --pass-pipeline='builtin.module(func.func(affine-loop-unroll-jam{unroll-jam-factor=3}))'",
            "--json",
        ],
        "",
    );
    assert_eq!(ran.json()["verdict"], "miscompile");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_schedule_in_the_file_is_a_transform() {
    let program = NEWER.replace(" aligned to 64", "")
        + r#"module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %loop = transform.structured.match ops{["affine.for"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.loop.unroll %loop {factor = 2} : !transform.any_op
    transform.yield
  }
}"#;
    let ran = affirun(&["check", "-", "--against", "mlir-opt-22 --transform-interpreter"], &program);
    assert_eq!(ran.status, 0, "{ran:?}");
    assert_eq!(
        affirun(&["check", "-", "--against", "mlir-opt-22 --transform-interpreter=typo"], program).status,
        2
    );
}

#[test]
fn a_lowering_stands_in_for_a_dialect_that_is_not_run() {
    let program =
        "func.func @f(%x: i32, %y: i32) -> i32 {\n  %z = my.add %x, %y : i32\n  return %z : i32\n}\n";
    let lower = ["--lower-with", "sed s/my.add/arith.addi/"];
    let ran =
        affirun(&[&["run", "-", "--arg", "0=2", "--arg", "1=3", "--json"], &lower[..]].concat(), program);
    assert_eq!(ran.json()["results"][0], 5);
    for (transform, verdict) in [("cat", "agree"), ("sed 's/add %x, %y/add %x, %x/'", "miscompile")] {
        let json =
            affirun(&[&["check", "-", "--against", transform, "--json"], &lower[..]].concat(), program)
                .json();
        assert_eq!((&json["verdict"], &json["lowered_with"]), (&verdict.into(), &lower[1].into()));
    }
    let ran = affirun(&[&["check", "-", "--against", "cat"], &lower[..]].concat(), program);
    assert!(ran.stdout.contains("lowered with `sed"), "{ran:?}");
    assert_eq!(affirun(&[&["check", "-", "--against", "cat"], &lower[..]].concat(), "nonsense").status, 2);
}

#[test]
#[ignore = "needs mlir-opt-19"]
fn a_tosa_program_is_reduced_through_its_lowering() {
    let program = "func.func @f(%v: tensor<30xi32>) -> tensor<30xi32> {
  %same = tosa.equal %v, %v : (tensor<30xi32>, tensor<30xi32>) -> tensor<30xi1>
  %ones = tosa.cast %same : (tensor<30xi1>) -> tensor<30xi32>
  %r = tosa.add %v, %ones : (tensor<30xi32>, tensor<30xi32>) -> tensor<30xi32>
  return %r : tensor<30xi32>
}";
    let lowering = "mlir-opt-19 --pass-pipeline='builtin.module(func.func(tosa-to-linalg,tosa-to-arith),\
        one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops)'";
    let flags = ["--against", "mlir-opt-19 --tosa-layerwise-constant-fold", "--lower-with", lowering];
    let small = affirun(&[&["reduce", "-"], &flags[..]].concat(), program);
    assert!(small.stdout.contains("tosa.cast") && !small.stdout.contains("30x"), "{small:?}");
    assert_eq!(affirun(&[&["check", "-"], &flags[..]].concat(), &small.stdout).status, 1);
}
