//! The pairs of the validator mlir-tv, with its verdicts.

use std::fs;

use crate::support::{affirun, mlir_files, shared};

const FROM_TOSA: &str = "mlir-opt-22 --allow-unregistered-dialect --pass-pipeline='builtin.module(func.func(\
    tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor))'";

/// Those whose verdict is the opposite of ours, for the reasons in `docs/semantics.md`.
const OPPOSITE: [&str; 3] = ["fn_arg_dims", "remove_memref_dealloc", "use-neg-zero"];

#[test]
#[ignore = "needs mlir-opt-22, z3 and AFFIRUN_SHARED"]
fn nine_in_ten_pairs_get_the_verdict_of_mlir_tv() {
    let (mut same, mut inconclusive, mut opposite) = (0, 0, Vec::new());
    for path in mlir_files(&shared().join("suites/mlir-tv")) {
        let Some(stem) = path.to_str().unwrap().strip_suffix(".src.mlir") else { continue };
        let [source, target] = ["src", "tgt"].map(|side| format!("{stem}.{side}.mlir"));
        let text = fs::read_to_string(&source).unwrap();
        let mut words = vec!["check", &source, &target, "--json"];
        if text.contains("--associative") {
            words.extend(["--tolerance", "1e-4"]);
        }
        if text.contains("tosa.") || fs::read_to_string(&target).unwrap().contains("tosa.") {
            words.extend(["--lower-with", FROM_TOSA]);
        }
        let expected = if text.contains("VERIFY-INCORRECT") { "miscompile" } else { "agree" };
        let (report, name) = (affirun(&words, "").json(), stem.rsplit('/').next().unwrap());
        match report["verdict"].as_str().unwrap() {
            verdict if verdict == expected => same += 1,
            "inconclusive" => {
                println!("{name}: {}", report["message"]);
                inconclusive += 1;
            }
            _ => opposite.push(name.to_owned()),
        }
    }
    println!("{same} the same, {inconclusive} inconclusive, {} opposite", opposite.len());
    assert_eq!(opposite, OPPOSITE);
    assert!(same >= 9 * (inconclusive + opposite.len()));
}
