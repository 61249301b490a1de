//! What release 0.1.0 promised, used as an outside program would. Add to this file, but never edit it to fit a change.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::Value as Json;

use crate::support::{affirun, mlir_files};

const CHAIN: &str = "func.func @chain(%in: memref<4xi32>, %out: memref<4xi32>) {
  %tmp = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %x = affine.load %in[%i] : memref<4xi32>
    %y = arith.addi %x, %x overflow<nsw> : i32
    affine.store %y, %tmp[%i] : memref<4xi32>
  }
  affine.for %j = 0 to 4 {
    %y = affine.load %tmp[%j] : memref<4xi32>
    affine.store %y, %out[%j] : memref<4xi32>
  }
  return
}";

#[test]
fn modules_are_built_and_taken_apart() {
    use affirun_ir::*;

    let vector: Type = Type::Vector(Arc::new(VectorType { shape: vec![2], element: Type::Int(8) }));
    let buffer =
        MemRefType { shape: Some(vec![None]), element: vector, layout: Layout::Identity, space: None };
    assert_eq!(Type::from(buffer).to_string(), "memref<?xvector<2xi8>>");

    let mut func =
        Func::new("seven", Visibility::Public, FunctionType { inputs: vec![], results: vec![Type::F32] });
    let [half, whole] = ["half", "whole"].map(|name| func.values.add_named(Type::F32, name));
    let ops = vec![
        Op::new(
            OpKind::Constant(ConstantOp::Arith, Literal::Scalar(FloatType::F32.encode(3.5))),
            &[],
            &[half],
        ),
        Op::new(Compute::AddF, &[half, half], &[whole]),
        Op::new(FuncOp::Return, &[whole], &[]),
    ];
    func.body = Region::from(Block { arguments: ValueList::new(), ops });
    let mut module = Module::default();
    module.ops.push(Op::new(func, &[], &[]));
    verify(&module).unwrap();
    assert!(module.to_string().contains("%whole = arith.addf %half, %half : f32"));

    let mut seen = Vec::new();
    let chain = parse_with(CHAIN, &Limits::default()).unwrap();
    chain.func("chain").unwrap().body.walk(&mut |op| match &op.kind {
        OpKind::Affine(AffineOp::For(AffineFor { upper, step: 1, .. }))
            if *upper == AffineMap::constant(4) =>
        {
            seen.push(op.position.line);
        }
        OpKind::Compute(Compute::AddI, flags) if flags.contains(Flags::NSW) => seen.push(op.position.line),
        OpKind::MemRef(MemRefOp::Alloc) | OpKind::Vector(VectorOp::Shuffle(_)) => seen.push(op.position.line),
        _ => {}
    });
    assert_eq!(seen, [2, 3, 5, 8]);

    let error: Error = split("\n// -----\nfunc.func @f( {")[1].parse(&Limits::default()).unwrap_err();
    assert_eq!((error.kind, error.position.line), (ErrorKind::Syntax, 3));
}

#[test]
fn programs_are_run_with_stubs_and_proved() {
    use affirun_interp::*;

    let (module, stubs) = (affirun_ir::parse(CHAIN).unwrap(), Stubs::new());
    let arguments: [Argument; 2] =
        [ndarray::array![1, 2, 3, 4].into(), Input::new([4], Fill::constant(0)).into()];
    let run = Run::new("chain", &arguments).seed(1).limits(Limits::default());
    let program = Program::new(&module, &stubs);
    let outcome: Outcome = program.run(&run);
    let Datum::Buffer(out) = &outcome.arguments[1] else { panic!("{outcome:?}") };
    assert_eq!(out.cells().collect::<Vec<_>>(), [2, 4, 6, 8].map(Some));
    assert_eq!(out.source(), &Source::Argument(1));
    assert_eq!(prove(&program, &program, &run), Proof::Proved);

    let longer = affirun_ir::parse(&CHAIN.replace("%j = 0 to 4", "%j = 0 to 5")).unwrap();
    let Stop { reason, location, .. } = Program::new(&longer, &stubs).run(&run).stop.unwrap();
    let Reason::Undefined(UndefinedBehaviour::OutOfBounds { indices, .. }) = reason else {
        panic!("{reason}")
    };
    assert_eq!((indices, location.position().line), (vec![4], 9));

    let calling = affirun_ir::parse(
        "func.func private @next(i32) -> i32
         func.func @f(%x: i32) -> i32 { %y = call @next(%x) : (i32) -> i32  return %y : i32 }",
    );
    let stubs = Stubs::new().with_default(StubKind::Read).with_closure("next", |call: &mut Call<'_>| {
        call.give(call.scalar::<i32>(0)? + 1);
        Ok::<_, StubError>(())
    });
    let outcome = Program::new(&calling.unwrap(), &stubs).run(&Run::new("f", &[41.into()]));
    assert_eq!((outcome.results[0].to_scalar(), &*outcome.trace[0].name), (Some(42), "next"));
}

#[test]
fn nests_are_fused_with_options() {
    use affirun_fusion::*;

    let mut options = Options::default();
    (options.mode, options.maximal) = (Mode::Producer, true);
    assert_eq!("mode=producer maximal".parse(), Ok(options.clone()));
    assert!(matches!("modus=producer".parse::<Options>(), Err(OptionsError::Unknown(_))));

    let mut module = affirun_ir::parse(CHAIN).unwrap();
    let remarks: Vec<Remark> = fuse_with_remarks(&mut module, &options);
    assert!(remarks.iter().any(|remark| !remark.is_refusal() && remark.position.line > 0));
    assert!(!fuse(&mut module, &options));
}

#[test]
fn transforms_are_judged_and_programs_reduced() {
    use affirun::*;

    let source = Source::new("chain.mlir", CHAIN);
    let module = source.parse().unwrap();
    let mut settings = Settings::default();
    (settings.seed, settings.args) = (1, vec![(0, "iota".parse::<Spec>().unwrap())]);
    let (inputs, outcome): (Inputs, affirun_interp::Outcome) = run(&module, &settings).unwrap();
    assert!(matches!(&inputs.arguments()[0], Input::Buffer(array) if array.shape() == [4]));
    assert_eq!(outcome.arguments[1].as_buffer().unwrap().get(3), Some(6));

    let stop = Stop::on(Arc::new(AtomicBool::new(false))).within(Duration::from_secs(600));
    let fusion = Transform::fusion(Default::default()).with_timeout(Duration::from_secs(5)).with_stop(stop);
    assert_eq!(fusion.fusion_options(), Transform::default().fusion_options());
    assert!(matches!(fusion.apply(&module), Outcome::Output(Output { changed: true, .. })));
    assert_eq!(check(&module, &fusion, &settings).verdict(), Verdict::Agree);

    let short = Source::new("short.mlir", CHAIN.replace("%j = 0 to 4", "%j = 0 to 3")).parse().unwrap();
    let report: Report = compare(&module, &short, &settings);
    let Conclusion::Miscompile(found) = &report.functions()[0].conclusion else { panic!("{report}") };
    let Difference::Value(WrongValue { subject, indices, .. }) = &found.difference else {
        panic!("{report}")
    };
    assert_eq!((subject, &indices[..]), (&Subject::Argument(1), &[3][..]));
    assert_eq!(report.symptom(), Some(Symptom::WrongValue));
    assert!(matches!(report.explanation().unwrap().cause, Cause::NeverRan { .. }));
    assert!(report.render(&source, None).contains("chain.mlir"));

    let panics = Transform::function("panics", |_: &mut affirun_ir::Module| panic!("on purpose"));
    let report = judge(&module, &panics.apply_batch(std::slice::from_ref(&module))[0], &settings);
    assert!(report.verdict().is_finding() && report.crash().is_some());
    assert!(matches!(Transform::command(""), Err(CommandError::Empty)));

    let program = Program::seeded(1, 0, Features::default().without(Feature::Calls));
    assert!(!program.features().contains("calls".parse().unwrap()));
    let stores = |module: &affirun_ir::Module| module.to_string().contains("store");
    let small = reduce_with(&program.module, |batch| batch.iter().map(stores).collect());
    assert!(stores(&small) && small.to_string().len() < program.module.to_string().len());

    fn crosses_threads<T: Clone + Send + Sync + 'static>() {}
    crosses_threads::<(Transform, Settings, Source, Program, Outcome, Diagnostic, Stubs)>();
}

#[test]
fn exit_statuses_and_json_keys_stay() {
    let folder = tempfile::tempdir().unwrap();
    let [short, out] = ["short.mlir", "out"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&short, CHAIN.replace("%j = 0 to 4", "%j = 0 to 3")).unwrap();
    let fuzz_keys = "commands programs changed inconclusive inconclusive_reasons failed unconfirmed waiting seconds \
        ops_per_program features findings";
    let cases: [(&[&str], &str, i32, &str); 6] = [
        (&["run", "-", "--arg", "0=iota"], CHAIN, 0, "results arguments"),
        (&["check", "-", "--fusion", "maximal", "--seed", "1"], CHAIN, 0, "verdict proved functions"),
        (&["check", "-", &short], CHAIN, 1, "verdict proved"),
        (&["check", "-"], "func.func @f() { return }", 3, "verdict"),
        (&["fuzz", "--runs", "5", "--jobs", "1", "--out", &out], "", 0, fuzz_keys),
        (&["repro", "recurrence-slice"], "", 0, "cases"),
    ];
    for (args, input, status, keys) in cases {
        let ran = affirun(&[args, &["--json"]].concat(), input);
        assert_eq!(ran.status, status, "{ran:#?}");
        keys.split(' ').for_each(|key| assert!(ran.json().get(key).is_some(), "{args:?} has no {key}"));
    }
    assert_eq!(affirun(&["opt"], "func.func @f( {").status, 2);
}

/// Release 0.1.0 wrote the folder, and its time ran out with failures still waiting for reduction.
#[test]
fn a_campaign_folder_of_format_1_opens_whole() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/campaign-1");
    let merged = tempfile::tempdir().unwrap();
    let out = merged.path().join("all");
    let ran = affirun(&["merge", stored.to_str().unwrap(), "--out", out.to_str().unwrap(), "--json"], "");
    let summary = ran.json();
    assert_eq!(["programs", "changed", "failed"].map(|key| summary[key].as_u64()), [256, 15, 7].map(Some));

    let findings = summary["findings"].as_array().unwrap();
    let count = |verdict: &str| -> u64 {
        let own = |finding: &&Json| finding["verdict"] == verdict;
        findings.iter().filter(own).map(|finding| finding["count"].as_u64().unwrap()).sum()
    };
    assert_eq!((ran.status, findings.len(), count("miscompile"), count("crash")), (1, 5, 3, 4));

    let programs = |folder: &Path| {
        let mut texts: Vec<_> = mlir_files(folder).iter().map(|path| std::fs::read(path).unwrap()).collect();
        texts.sort();
        texts
    };
    assert_eq!(programs(&out), programs(&stored));
    assert!(
        findings
            .iter()
            .all(|finding| Path::new(finding["dir"].as_str().unwrap()).join("report.md").is_file())
    );
}
