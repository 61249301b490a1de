//! Programs whose meaning is easy to get wrong. The first line of each says what MLIR's documentation makes it.

use std::process::Command;

use crate::support::affirun;

fn path(name: &str) -> String {
    format!("{}/tests/semantics/{name}.mlir", env!("CARGO_MANIFEST_DIR"))
}

fn parts(name: &str) -> Vec<Result<(), affirun_ir::Error>> {
    let text = std::fs::read_to_string(path(name)).unwrap();
    let read = |part: affirun_ir::Chunk| affirun_ir::verify(&part.parse(&Default::default())?);
    affirun_ir::split(&text).into_iter().map(read).collect()
}

#[test]
fn defined_programs_print_what_is_documented() {
    for (name, printed) in [
        ("apply-scf-iv", "1\n2\n3\n"),
        ("for-wrap", "0\n100\n0\n"),
        ("linearize-disjoint-negative", "-5\n"),
        ("linearize-zero-basis", "3\n0\n3\n"),
        ("mask-passthru-padding", "( 2, 3, -1, 9 )\n"),
        ("remsi-min", "0\n"),
        ("switch-wide", "2\n"),
        ("vector-load-past-end", "1\n"),
        ("view-vector3", "4\n"),
    ] {
        let ran = affirun(&["run", &path(name)], "");
        assert_eq!((ran.status, &*ran.stdout), (0, printed), "{name}: {}", ran.stderr);
    }
}

#[test]
fn undefined_programs_are_stopped() {
    for (name, reason) in [
        ("alloca-loop", "used after it was freed"),
        ("load-misaligned", "not aligned to 16 bytes"),
        ("subview-oob", "is outside the shape [2, 3]"),
    ] {
        let ran = affirun(&["run", &path(name)], "");
        assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains(reason), "{name}: {ran:#?}");
    }
}

#[test]
fn a_memref_of_bytes_is_printed_as_bytes() {
    let output =
        Command::new(env!("CARGO_BIN_EXE_affirun")).args(["run", &path("print-i8")]).output().unwrap();
    assert!(output.stdout.ends_with(b"\n[\xe9]\n"), "{output:?}");
}

#[test]
fn the_verifier_judges_as_mlir_does() {
    assert_eq!(parts("split-midline"), [Ok(()), Ok(())]);
    assert_eq!(parts("verifier-wrongly-rejects"), [const { Ok(()) }; 12]);
    let accepted: Vec<_> = parts("verifier-wrongly-accepts").iter().map(Result::is_ok).collect();
    assert_eq!(accepted, [false; 19]);
}

#[test]
fn pairs_get_their_verdicts() {
    for (name, verdict) in [
        ("assume-align", "miscompile"),
        ("dma-wait-dropped", "miscompile"),
        ("libm-call", "agree"),
        ("scf-for-iv-as-symbol", "agree"),
    ] {
        let [source, target] = ["src", "tgt"].map(|side| path(&format!("{name}.{side}")));
        assert_eq!(affirun(&["check", &source, &target, "--json"], "").json()["verdict"], verdict, "{name}");
    }
}

#[test]
fn a_sum_of_one_lane_is_that_lane() {
    let (source, folded) =
        (path("reduction-negative-zero"), "func.func @f(%x: f32) -> f32 { return %x : f32 }");
    assert_eq!(
        affirun(&["check", &source, "-", "--arg", "0=-0.0", "--json"], folded).json()["verdict"],
        "agree"
    );
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn sound_passes_raise_no_alarm() {
    for (name, pass) in
        [("apply-after-pass", "fold-memref-alias-ops"), ("reduction-negative-zero", "canonicalize")]
    {
        let ran =
            affirun(&["check", &path(name), "--against", &format!("mlir-opt-22 --{pass}"), "--json"], "");
        assert_eq!(ran.json()["verdict"], "agree", "{name}");
    }
}
