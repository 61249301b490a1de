//! Programs whose meaning is easy to get wrong. The first line of each says what MLIR's documentation makes it.

use std::process::Command;

use affirun::Verdict;

use crate::support::{affirun, parse};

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
        ("subview-oob", "what is sliced is 3, where 6 or more is needed"),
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
fn a_sum_of_one_lane_is_that_lane() {
    let (source, folded) =
        (path("reduction-negative-zero"), "func.func @f(%x: f32) -> f32 { return %x : f32 }");
    assert_eq!(
        affirun(&["check", &source, "-", "--arg", "0=-0.0", "--json"], folded).json()["verdict"],
        "agree"
    );
}

#[test]
fn scalable_vectors_run_at_the_given_vscale() {
    let printed = |vscale| affirun(&["run", &path("scalable"), "--vscale", vscale], "").stdout;
    assert_eq!(
        printed("2"),
        "8\n( 1, 1, 1, 1, 1, 1, 1, 1 )\n( 0, 1, 2, 3, 9, 9, 6, 7 )\n( 9, 9, 6, 7 )\n6\n"
    );
    assert!(printed("1").starts_with("4\n( 1, 1, 1, 1 )\n( undefined, "));
}

/// The report on two bodies of a function from `%a` to `%r`, both of type `T`.
fn compare(ty: &str, source: &str, target: &str) -> affirun::Report {
    let module =
        |ops| parse(&format!("func.func @f(%a: T) -> T {{\n{ops}\nreturn %r : T\n}}").replace('T', ty));
    affirun::compare(&module(source), &module(target), &Default::default())
}

#[test]
fn a_check_seeks_the_vscale_that_shows_a_fault() {
    let plus = |how| format!("{how}\n%b = vector.broadcast %n : index to T\n%r = arith.addi %a, %b : T");
    let (source, ty) = (plus("%n = vector.vscale"), "vector<[2]xindex>");
    let proof = compare(ty, &source, &source).proved_for().unwrap();
    assert!(proof.contains("vscale fixed") && proof.contains("vscale=2"), "{proof}");
    let wrong = compare(ty, &source, &plus("%n = arith.constant 1 : index"));
    assert!(wrong.miscompile().unwrap().inputs.to_string().contains("--vscale 2"));
}

#[test]
fn complex_numbers_are_inputs_and_results() {
    let (source, ty) = ("%r = complex.conj %a : T", "complex<f32>");
    let parts = "%x = complex.re %a : T\n%y = complex.im %a : T\n%n = arith.negf %y : f32";
    assert_eq!(
        compare(ty, source, &format!("{parts}\n%r = complex.create %x, %n : T")).verdict(),
        Verdict::Agree
    );
    assert_eq!(compare(ty, source, "%r = complex.neg %a : T").verdict(), Verdict::Miscompile);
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
