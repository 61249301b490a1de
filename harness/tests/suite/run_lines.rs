//! `affirun check --run-lines`.

use std::fs;

use serde_json::json;

use crate::support::{affirun, shared};

const FOLDED: &str = "func.func @folded(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %y = arith.addi %x, %zero : i32
  return %y : i32
}
";
const IDLE: &str = "func.func @idle() {\n  return\n}\n";

#[test]
fn without_the_flag_a_test_is_told_which_pass_is_checked() {
    let note = |text: String| affirun(&["check", "-"], text).stderr.matches("built-in fusion pass").count();
    assert_eq!([note(format!("// RUN: mlir-opt %s -cse\n{FOLDED}")), note(FOLDED.into())], [1, 0]);
    assert_eq!(affirun(&["check", "-", "--run-lines", "--mlir-opt", "cat"], FOLDED).status, 2);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn each_part_is_judged_by_its_own_run_lines_and_known_findings_pass() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let parts =
        [&format!("{FOLDED}{IDLE}"), IDLE, "// expected-error @+1 {{no}}\nbad\n", "bad\n"].join("// -----\n");
    let line = format!(
        "touch {0}; mlir-opt %s -split-input-file -canonicalize -o {0} | FileCheck %s",
        path("touched")
    );
    fs::write(
        path("a.mlir"),
        format!("// RUN: {line}\n// RUN: mlir-opt %s -split-input-file -no-such-pass\n{parts}"),
    )
    .unwrap();
    let wrong = include_str!("../../cases/unroll-jam-ignores-dependence.mlir");
    let wrong = format!(
        "// RUN: mlir-opt %s -cse | mlir-opt --pass-pipeline='builtin.module(func.func(affine-loop-unroll-jam{{unroll-jam-factor=3}}))'\n{wrong}"
    );
    fs::write(path("b.mlir"), &wrong).unwrap();
    let check = |flags: &[&str]| {
        affirun(&[&["check", &path(""), "--run-lines", "--mlir-opt", "mlir-opt-22"], flags].concat(), "")
    };

    let ran = check(&["--json", "--html", &path("page.html")]);
    let json = ran.json();
    assert_eq!(
        (ran.status, &json["counts"]),
        (1, &json!({ "agree": 1, "inconclusive": 2, "miscompile": 1 }))
    );
    assert_eq!(json["reasons"], json!({ "refused": 1, "rejected-source": 1 }));
    assert_eq!((&json["unchanged"], &json["skipped"]), (&json!(1), &json!({ "meant-to-fail": 2 })));
    assert!(!folder.path().join("touched").exists());
    assert!(fs::read_to_string(path("page.html")).unwrap().contains("rejected-source"));

    let list = path("known.txt");
    assert_eq!(check(&["--expected", &list, "--update-expected"]).status, 0);
    fs::write(path("b.mlir"), format!("\n\n{wrong}")).unwrap();
    assert_eq!(check(&["--expected", &list]).status, 0);
    // A run on a part of the suite leaves the other lines alone, and names its own as the whole run does.
    fs::create_dir(path("inner")).unwrap();
    fs::write(path("inner/c.mlir"), &wrong).unwrap();
    let inner = ["check", &path("inner"), "--run-lines", "--mlir-opt", "mlir-opt-22", "--expected", &list];
    assert_eq!(affirun(&[&inner[..], &["--update-expected"]].concat(), "").status, 0);
    assert_eq!([affirun(&inner, "").status, check(&["--expected", &list]).status], [0, 0]);
    fs::write(path("b.mlir"), wrong.replace("@kernel", "@other")).unwrap();
    let ran = check(&["--expected", &list]);
    assert!(
        ran.status == 1 && ran.stdout.contains("no longer found: b.mlir @kernel miscompile --cse |"),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_crash_reproducer_is_run_by_its_pipeline() {
    let program = include_str!("../../cases/sibling-with-used-result-erased.mlir");
    let resource = "{-# external_resources: { mlir_reproducer: {\n  pipeline: \"builtin.module(affine-loop-fusion)\"\n} } #-}";
    let ran = affirun(
        &["check", "-", "--run-lines", "--mlir-opt", "mlir-opt-22", "--json"],
        format!("{program}{resource}"),
    );
    assert_eq!((ran.status, &ran.json()["verdict"]), (1, &json!("crash")));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn folding_a_pure_op_of_the_test_dialect_is_no_finding() {
    let program = r#"// RUN: mlir-opt %s -canonicalize
func.func @f(%x: i32) -> i32 {
  %unused = "test.constant"() {value = 1 : i32} : () -> i32
  return %x : i32
}"#;
    let json = affirun(&["check", "-", "--run-lines", "--mlir-opt", "mlir-opt-22", "--json"], program).json();
    assert_eq!((&json["verdict"], &json["ops"]), (&json!("inconclusive"), &json!({ "test.constant": 1 })));
}

#[test]
#[ignore = "needs mlir-opt-22 and AFFIRUN_SHARED"]
fn a_sample_of_mlirs_tests_keeps_its_share_of_verdicts_and_its_findings() {
    let sample = tempfile::tempdir().unwrap();
    // On none of these does the compiler damage its heap, which would give other findings in each run.
    let files = [
        "Arith/canonicalize.mlir",
        "Linalg/drop-unit-extent-dims.mlir",
        "Linalg/hoisting.mlir",
        "MemRef/fold-memref-alias-ops.mlir",
        "SCF/for-loop-peeling-front.mlir",
        "Vector/vector-sink.mlir",
    ];
    for file in files {
        let copy = sample.path().join(file);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(shared().join("suites/llvm").join(file), copy).unwrap();
    }
    let list = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mlir-22-findings.txt");
    let sample = sample.path().to_str().unwrap();
    let ran = affirun(
        &["check", sample, "--run-lines", "--mlir-opt", "mlir-opt-22", "--expected", list, "--json"],
        "",
    );
    let json = ran.json();
    let new = json["programs"].as_array().unwrap().iter().filter(|program| program["expected"] == false);
    assert_eq!(Vec::from_iter(new.map(|program| [&program["name"], &program["message"]])), [[&json; 2]; 0]);
    assert_eq!(ran.status, 0);
    let gone = json["expected_but_gone"].as_array().unwrap().iter().filter_map(|line| line.as_str());
    let gone = gone.filter(|line| files.iter().any(|file| line.starts_with(file)));
    assert_eq!(Vec::from_iter(gone), [""; 0]);
    let [changed, observable, judged] =
        ["changed", "changed_and_observable", "changed_and_judged"].map(|key| json[key].as_f64().unwrap());
    assert!(changed > 150.0 && judged > 0.8 * changed && judged > 0.9 * observable, "{judged} of {changed}");
}
