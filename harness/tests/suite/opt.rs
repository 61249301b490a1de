//! `affirun opt` in the place of `mlir-opt`.

use std::fs;

use crate::support::affirun;

const CHAIN: &str = "func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %b[%i] : memref<8xf32>
    affine.store %x, %c[%i] : memref<8xf32>
  }
  return
}
";

fn loops(flags: &[&str], program: &str) -> usize {
    let ran = affirun(&[&["opt"], flags].concat(), program);
    assert_eq!(ran.status, 0, "{ran:#?}");
    ran.stdout.matches("affine.for").count()
}

#[test]
fn every_spelling_of_the_pass_fuses() {
    let spellings: &[&[&str]] = &[
        &["--affine-loop-fusion"],
        &[
            "-allow-unregistered-dialect",
            "-affine-loop-fusion",
            "-",
            "-split-input-file",
            "--mlir-disable-threading",
        ],
        &["--affine-loop-fusion=mode=producer fusion-maximal=true", "--mlir-print-local-scope", "-o", "-"],
        &["--affine-loop-fusion=mode=sibling", "--affine-loop-fusion=mode=producer"],
        &["-pass-pipeline=builtin.module(func.func(affine-loop-fusion{mode=producer maximal}))"],
        &["--pass-pipeline", " builtin.module( affine-loop-fusion{mode=sibling}, any(affine-loop-fusion) )"],
    ];
    for flags in spellings {
        assert_eq!(loops(flags, CHAIN), 1, "{flags:?}");
    }
}

#[test]
fn a_pass_runs_only_where_it_is_nested() {
    let inner = "--pass-pipeline=builtin.module(builtin.module(func.func(affine-loop-fusion)))";
    assert_eq!(loops(&[], CHAIN), 2);
    assert_eq!(loops(&["--affine-loop-fusion=mode=sibling"], CHAIN), 2);
    assert_eq!(loops(&[inner], &format!("{CHAIN} module {{ {CHAIN} }}")), 3);
}

#[test]
fn what_it_cannot_do_is_named() {
    for (flag, complaint) in [
        ("-canonicalize", "`--canonicalize` is no pass"),
        ("--pass-pipeline=builtin.module(func.func(affine-loop-fusion,cse))", "`cse` is no pass"),
        ("--pass-pipeline=builtin.module(affine-loop-fusion", "never closed"),
        ("--affine-loop-fusion=mode=fast", "greedy, producer or sibling"),
        ("--verify-diagnostics", "does not have"),
    ] {
        let ran = affirun(&["opt", flag], CHAIN);
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(complaint), "{ran:#?}");
    }
}

#[test]
fn a_failing_part_leaves_an_empty_place() {
    let ran =
        affirun(&["opt", "--split-input-file"], format!("{CHAIN}// -----\nfunc.func @g(\n// -----\n{CHAIN}"));
    let parts: Vec<_> = ran.stdout.split("// -----\n").map(str::is_empty).collect();
    assert_eq!((ran.status, parts), (2, vec![false, true, false]));
    assert!(ran.stderr.contains("<stdin>:1") && !ran.stderr.contains("<stdin>:1:"), "{}", ran.stderr);
}

#[test]
fn a_failure_leaves_the_output_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.mlir");
    fs::write(&path, "kept").unwrap();
    let flags = ["opt", "--split-input-file", "-o", path.to_str().unwrap()];
    assert_eq!(affirun(&flags, format!("{CHAIN}// -----\nbad")).status, 2);
    assert_eq!(fs::read_to_string(&path).unwrap(), "kept");
    assert_eq!(affirun(&flags, CHAIN).status, 0);
    assert!(fs::read_to_string(&path).unwrap().contains("func.func @f"));
}

#[test]
fn remarks_count_the_lines_of_the_whole_file() {
    let ran = affirun(
        &["opt", "--affine-loop-fusion", "--remarks", "--split-input-file"],
        format!("\n\n// -----\n{CHAIN}"),
    );
    let places = ["<stdin>:5:3: remark: ", "<stdin>:9:3: remark: "];
    assert!(places.iter().any(|place| ran.stderr.starts_with(place)), "{ran:#?}");
}

/// `--remarks` keeps the module whole.
#[test]
fn a_function_is_fused_alike_whether_its_file_is_streamed_or_not() {
    let overlapping = "func.func @zero_stride(%a: memref<8xf32>) {
      %all = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [0] : memref<8xf32> to memref<8xf32, strided<[0]>>
      return
    }\n";
    let strided = CHAIN.replace("8xf32", "8xf32, strided<[?]>");
    let chains = (0..40).map(|number| strided.replace("@f", &format!("@f{number}")));
    let text = overlapping.to_string() + &chains.collect::<String>();
    let [streamed, whole] =
        ["--verify-each", "--remarks"].map(|flag| affirun(&["opt", "--affine-loop-fusion", flag], &text));
    assert_eq!(streamed.stdout.matches("affine.for").count(), 40, "{streamed:#?}");
    assert_eq!(streamed.stdout, whole.stdout);
}
