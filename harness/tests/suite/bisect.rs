//! `affirun bisect`.

use crate::support::{Ran, affirun, script, shared};

const CONVOLUTION: &str = include_str!("../programs/padded-convolution.mlir");
const TO_LOOPS: &str = "mlir-opt-22 --tosa-to-linalg-pipeline --tosa-to-tensor --tosa-to-arith \
    --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' \
    --convert-linalg-to-affine-loops --canonicalize";

fn bisect(program: &str, command: &str, folder: &tempfile::TempDir) -> Ran {
    affirun(
        &["bisect", "-", "--against", command, "--json", "--out", folder.path().to_str().unwrap()],
        program,
    )
}

#[test]
fn a_command_that_is_no_mlir_opt_is_bad_usage() {
    let ran = bisect(CONVOLUTION, "cat", &tempfile::tempdir().unwrap());
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("--dump-pass-pipeline"), "{ran:?}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn fusion_is_named_for_a_padded_convolution() {
    let folder = tempfile::tempdir().unwrap();
    let ran = bisect(
        CONVOLUTION,
        &format!("{TO_LOOPS} --affine-loop-fusion --lower-affine --convert-scf-to-cf"),
        &folder,
    );
    let json = ran.json();
    assert_eq!(
        (ran.status, &json["verdict"], &json["pass"]),
        (1, &"miscompile".into(), &"affine-loop-fusion".into())
    );
    let saved = |key: &str| json[key].as_str().unwrap();
    assert_eq!(affirun(&["check", saved("before"), saved("after")], "").status, 1);
    assert_eq!(affirun(&["check", saved("before"), "--against", saved("command")], "").status, 1);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_sound_pipeline_agrees_and_one_that_cannot_be_run_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let (passes, lowering) = (format!("{TO_LOOPS} --lower-affine --convert-scf-to-cf"), TO_LOOPS);
    let sound =
        affirun(&["bisect", "-", "--against", &passes, "--lower-with", lowering, "--json"], CONVOLUTION);
    assert_eq!((sound.status, sound.json()["pass"].is_null()), (0, true), "{sound:?}");
    assert_eq!(bisect(CONVOLUTION, "mlir-opt-22 --tosa-to-linalg-pipeline", &folder).status, 3);
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-opt-19"]
fn a_crash_is_named_in_a_reporters_own_command() {
    let program = include_str!("../../cases/sibling-with-used-result-erased.mlir");
    for tool in ["mlir-opt-22", "mlir-opt-19"] {
        let command = format!(
            "{tool} in.mlir --pass-pipeline 'builtin.module(cse,func.func(affine-loop-fusion,cse))' -o out.mlir"
        );
        let json = bisect(program, &command, &tempfile::tempdir().unwrap()).json();
        assert_eq!((&json["verdict"], &json["pass"]), (&"crash".into(), &"affine-loop-fusion".into()));
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_pass_that_is_not_judged_is_no_success() {
    let program = include_str!("../../cases/call-between-loops.mlir");
    let folder = tempfile::tempdir().unwrap();
    let to_cf = "mlir-opt-22 --lower-affine --convert-scf-to-cf";
    assert_eq!(bisect(program, to_cf, &folder).status, 0);
    let ran = bisect(program, &format!("{to_cf} --convert-to-llvm"), &folder);
    assert_eq!(ran.status, 3, "{ran:?}");
    assert!(ran.json()["reason"].as_str().unwrap().ends_with("not judged: convert-to-llvm"), "{ran:?}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_fault_that_one_costly_trial_misses_is_found_at_the_end() {
    let program = "func.func @f(%a: memref<4096xf32>, %b: memref<4096xf32>) {
      affine.for %t = 0 to 3000 { affine.for %i = 0 to 4096 {
        %x = affine.load %a[%i] : memref<4096xf32>
        %y = affine.load %b[%i] : memref<4096xf32>
        %m = arith.maximumf %x, %y : f32
        affine.store %m, %b[%i] : memref<4096xf32>
      } }
      return
    }";
    let folder = tempfile::tempdir().unwrap();
    let loses_nans =
        r#"case $* in *lower-affine*) fault=s/maximumf/maxnumf/;; esac; mlir-opt-22 "$@" | sed "$fault""#;
    let tool = script(folder.path(), "opt", loses_nans);
    let json = bisect(program, &format!("{tool} --lower-affine --convert-scf-to-cf"), &folder).json();
    assert_eq!((&json["verdict"], &json["pass"]), (&"miscompile".into(), &"lower-affine".into()), "{json}");
}

#[test]
#[ignore = "needs mlir-opt-22 and AFFIRUN_SHARED"]
fn every_pass_from_tensors_to_branches_is_judged_on_the_models() {
    let command = "mlir-opt-22 --linalg-fuse-elementwise-ops --one-shot-bufferize=bufferize-function-boundaries \
        --convert-linalg-to-affine-loops --affine-loop-fusion --affine-loop-tile=tile-size=32 --lower-affine \
        --convert-scf-to-cf";
    for model in affirun::mlir_files(&shared().join("models")).unwrap() {
        let ran = bisect(&std::fs::read_to_string(&model).unwrap(), command, &tempfile::tempdir().unwrap());
        assert_eq!(ran.json()["verdict"], "agree", "{}: {ran:?}", model.display());
    }
}
