//! `affirun check`: on files and folders, on the reported faults of MLIR, and on PolyBench.

use std::fs;
use std::path::Path;

use affirun::{Features, Program, Runner, Settings, Standalone, Transform, Verdict, compare};
use affirun_ir::{AffineOp, Module, Op, OpKind};
use serde_json::json;

use crate::support::{affirun, mlir_files, parse, samples, shared};

const DOUBLE: &str = "func.func @f(%a: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[%i] : memref<4xi32>
  }
  return
}
";

#[test]
fn the_exit_status_follows_the_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("source.mlir");
    fs::write(&source, DOUBLE).unwrap();
    for (target, verdict, status) in [
        (DOUBLE.into(), "agree", 0),
        (DOUBLE.replace("0 to 4", "0 to 3"), "miscompile", 1),
        (DOUBLE.replace("@f", "@g"), "invalid-output", 1),
        (DOUBLE.replace("4xi32", "5xi32"), "inconclusive", 3),
    ] {
        let ran = affirun(&["check", source.to_str().unwrap(), "-", "--json"], target);
        assert_eq!((ran.status, &ran.json()["verdict"]), (status, &json!(verdict)));
        assert_eq!(ran.json()["proved"], verdict == "agree");
    }
    for flags in [["--arg", "1=0"], ["--arg", "0=0.5"], ["--entry", "g"], ["--stub", "g=read"]] {
        assert_eq!(affirun(&[&["check", "-"], &flags[..]].concat(), DOUBLE).status, 2, "{flags:?}");
    }
}

#[test]
fn a_suite_goes_on_past_every_kind_of_failure() {
    let folder = tempfile::tempdir().unwrap();
    let write = |root: &str, second: &str| {
        fs::create_dir_all(folder.path().join(root).join("below")).unwrap();
        let parts = [DOUBLE, "bad\n", second, "func.func @idle() { return }\n"];
        fs::write(folder.path().join(root).join("below/test.mlir"), parts.join("// -----\n")).unwrap();
        folder.path().join(root).display().to_string()
    };
    let (before, after) = (write("before", DOUBLE), write("after", &DOUBLE.replace("addi", "muli")));
    let ran = affirun(&["check", &before, &after, "--split-input-file", "--json"], "");
    assert_eq!((ran.status, &ran.json()["errors"]), (1, &json!(1)));
    assert_eq!(ran.json()["counts"], json!({ "agree": 1, "inconclusive": 1, "miscompile": 1 }));
    let text = affirun(&["check", &before, &after, "--split-input-file"], "").stdout;
    assert!(
        text.contains("test.mlir:12: miscompile") && text.contains("1 inconclusive (1 nothing-observable)"),
        "{text}"
    );
}

#[test]
fn as_many_inputs_are_tried_as_were_asked_for() {
    for count in [1, 3, 200] {
        let report = affirun(&["check", "-", "--json", "--trials", &count.to_string()], DOUBLE).json();
        let function = &report["functions"][0];
        assert_eq!(
            (function["trials"].as_array().unwrap().len(), &function["tried"]),
            (count, &json!(count))
        );
    }
}

#[test]
fn a_pass_that_says_it_changed_nothing_is_not_believed() {
    let pass = Transform::function("liar", |module| {
        *module = parse(&DOUBLE.replace("addi", "muli"));
        false
    });
    assert_eq!(affirun::check(&parse(DOUBLE), &pass, &Settings::default()).verdict(), Verdict::Miscompile);
}

#[test]
fn one_wrong_trip_of_a_long_run_is_explained() {
    let source = parse(&affirun::bench::matmul(96, ['i', 'j', 'k']));
    let report = compare(&source, &parse(&affirun::bench::tiled_matmul(96, true)), &Settings::default());
    let explanation = report.explanation().unwrap();
    assert_eq!(explanation.cause, affirun::Cause::NeverRan { source: 96, target: 95 });
    let store = explanation.source.store.as_ref().unwrap();
    assert_eq!(Vec::from_iter(store.location.frames[0].loops.iter().map(|it| it.value)), [72, 5, 63]);
    assert!(explanation.is_sliced);
}

/// The module without its `number`th `affine.store`, if it has that many.
fn without_store(module: &Module, number: usize) -> Option<Module> {
    let (mut module, mut seen) = (module.clone(), 0);
    let mut keep = |op: &Op| {
        seen += usize::from(matches!(op.kind, OpKind::Affine(AffineOp::Store(_))));
        !(seen == number + 1 && matches!(op.kind, OpKind::Affine(AffineOp::Store(_))))
    };
    for func in module.funcs_mut() {
        func.body.blocks.iter_mut().for_each(|block| block.ops.retain(&mut keep));
        func.body.walk_mut(&mut |op| {
            op.regions
                .iter_mut()
                .flat_map(|region| &mut region.blocks)
                .for_each(|block| block.ops.retain(&mut keep));
        });
    }
    (seen > number).then_some(module)
}

#[test]
fn what_a_run_shows_wrong_is_never_proved() {
    let (mut proved, mut wrong) = (0, 0);
    for index in 0..samples(150) {
        let source = Program::seeded(11, index as u64, Features::default()).module;
        let Some(target) = without_store(&source, index % 3) else { continue };
        // One trial, so that the proof has to catch what that misses.
        let mut once = Settings::campaign();
        (once.trials, once.prove) = (1, true);
        let report = compare(&source, &target, &once);
        wrong += usize::from(report.verdict() == Verdict::Miscompile);
        let Some(inputs) = report.inputs().filter(|_| report.proved() && report.functions().len() == 1)
        else {
            continue;
        };
        proved += 1;
        for contents in ["random", "special", "wide", "0..3", "0"] {
            let mut again = Settings::campaign();
            again.seed = index as u64;
            for (number, input) in inputs.arguments().iter().enumerate() {
                let spec = match (input, input.to_string().rsplit_once(':')) {
                    (affirun::Input::Scalar(scalar), _) => scalar.to_string(),
                    (_, Some((layout, _))) => format!("{layout}:{contents}"),
                    _ => contents.into(),
                };
                again.args.push((number, spec.parse().unwrap()));
            }
            let report = compare(&source, &target, &again);
            assert_ne!(report.verdict(), Verdict::Miscompile, "{source}\n{target}\n{report}");
        }
    }
    assert!(proved > 0 && wrong > 0, "{proved} proved, {wrong} wrong");
}

fn header<'a>(text: &'a str, key: &str) -> &'a str {
    text.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": ")).unwrap()
}

fn gets_the_verdict_of_its_header(path: &Path, version: u32) -> Result<(), String> {
    let text = fs::read_to_string(path).unwrap();
    let pipeline = header(&text, "pipeline");
    let pipeline =
        if version == 19 { pipeline.replace("maximal", "fusion-maximal") } else { pipeline.into() };
    let command = format!("mlir-opt-{version} --allow-unregistered-dialect '--pass-pipeline={pipeline}'");
    let expected = match header(&text, &format!("mlir-{version}")) {
        "correct" | "missed" => "agree",
        "invalid-ir" => "invalid-output",
        other => other,
    };
    let report = affirun::check(&parse(&text), &Transform::command(&command).unwrap(), &Settings::default());
    if report.verdict().name() == expected {
        Ok(())
    } else {
        Err(format!("{} on {version}: {report}", path.display()))
    }
}

#[test]
#[ignore = "needs mlir-opt-22, mlir-opt-19 and the shared folder"]
fn every_report_gets_the_verdict_of_its_header() {
    let files = mlir_files(&shared().join("reports"));
    let runs =
        files.iter().flat_map(|path| [22, 19].map(|version| gets_the_verdict_of_its_header(path, version)));
    let wrong: Vec<_> = runs.filter_map(Result::err).collect();
    assert!(files.len() >= 45 && wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
#[ignore = "needs the shared folder"]
fn our_pass_is_right_on_every_report_in_every_mode() {
    let files = mlir_files(&shared().join("reports"));
    assert!(files.len() >= 45);
    for path in files {
        let module = parse(&fs::read_to_string(&path).unwrap());
        for options in ["greedy", "producer", "sibling"]
            .map(|mode| ["", " maximal"].map(|more| format!("mode={mode}{more}")))
            .as_flattened()
        {
            let report =
                affirun::check(&module, &Transform::fusion(options.parse().unwrap()), &Settings::default());
            assert_eq!(report.verdict(), Verdict::Agree, "{} with {options}: {report}", path.display());
        }
    }
}

fn polybench(suite: &str) -> impl Iterator<Item = (String, Module)> {
    let files = mlir_files(&shared().join("corpus").join(suite));
    assert_eq!(files.len(), 30);
    files.into_iter().map(|path| (path.display().to_string(), parse(&fs::read_to_string(&path).unwrap())))
}

#[test]
#[ignore = "needs the shared folder"]
fn our_fusion_of_polybench_is_proved() {
    for (name, module) in polybench("polybench-peqc") {
        let report = affirun::check(&module, &Transform::default(), &Settings::default());
        assert!(report.proved(), "{name}: {report}");
    }
}

/// A store is dead if the kernel without it is proved the same. Any other must be missed.
#[test]
#[ignore = "needs the shared folder"]
fn polybench_agrees_with_itself_and_not_without_a_live_store() {
    let mut unnoticed = Vec::new();
    for (name, module) in polybench("polybench-kiriko").chain(polybench("polybench-peqc")) {
        let mut settings = Settings::default();
        (settings.explain, settings.prove) = (false, false);
        assert_eq!(compare(&module, &module, &settings).verdict(), Verdict::Agree, "{name}");
        settings.prove = true;
        assert!(without_store(&module, 0).is_some(), "{name}");
        for (number, target) in (0..).map_while(|number| without_store(&module, number)).enumerate() {
            let report = compare(&module, &target, &settings);
            if report.verdict() != Verdict::Miscompile && !report.proved() {
                unnoticed.push(format!("store {number} of {name}: {}", report.headline()));
            }
        }
    }
    assert!(unnoticed.is_empty(), "{unnoticed:#?}");
}

/// The text with every size above 64 in a memref type cut to 16, so that a standalone program can hold it.
fn with_small_buffers(text: &str) -> String {
    fn cut(size: &str) -> &str {
        if size.parse().is_ok_and(|size: u32| size > 64) { "16" } else { size }
    }
    let shrink = |part: &str| match part.split_once('>') {
        Some((ty, rest)) => format!("{}>{rest}", Vec::from_iter(ty.split('x').map(cut)).join("x")),
        None => part.into(),
    };
    let (start, rest) = text.split_once("memref<").unwrap();
    rest.split("memref<").fold(start.into(), |text, part| format!("{text}memref<{}", shrink(part)))
}

#[test]
#[ignore = "needs mlir-opt-22, mlir-runner-22 and the shared folder"]
fn the_interpreter_agrees_with_the_runner_on_polybench() {
    let settings = Settings::campaign();
    let (mut names, mut programs, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    for (name, module) in polybench("polybench-kiriko").chain(polybench("polybench-peqc")) {
        let module = parse(&with_small_buffers(&module.to_string()));
        let report = compare(&module, &module, &settings);
        assert_eq!(report.verdict(), Verdict::Agree, "{name}");
        let wrapper = Standalone::new(&module, report.inputs().unwrap(), &settings).unwrap();
        programs.push(wrapper.around(&module));
        expected.push(wrapper.expected().to_owned());
        names.push(name);
    }
    let printed = Runner::beside("mlir-opt-22").unwrap().run_all(&programs);
    let differs = |&at: &usize| printed[at].as_ref() != Ok(&expected[at]);
    let wrong: Vec<_> =
        (0..names.len()).filter(differs).map(|at| (&names[at], printed[at].as_ref().err())).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
