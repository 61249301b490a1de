//! Standalone programs, and what `mlir-runner` says through them about the interpreter and the pass.

use std::path::Path;

use affirun::fuzzing::Case;
use affirun::{
    Feature, Features, Runner, Settings, Standalone, StandaloneError, Transform, Verdict, check, compare,
    standalone,
};
use affirun_interp::{StubKind, Stubs};
use affirun_ir::Module;

use crate::support::{mlir_files, samples};

/// How many programs share a process.
const BATCH: usize = 50;

fn runner() -> Runner {
    Runner::beside("mlir-opt-22").unwrap()
}

fn wrap(module: &Module, settings: &Settings) -> Option<Standalone> {
    let report = compare(module, module, settings);
    Some(
        Standalone::new(module, report.inputs()?, settings)
            .unwrap_or_else(|error| panic!("{error} for\n{module}")),
    )
}

fn with_stub(kind: StubKind) -> Settings {
    let mut settings = Settings::campaign();
    settings.stubs = Stubs::new().with_default(kind);
    settings
}

/// Modules with what generated programs lack.
const UNUSUAL: &[&str] = &[
    // Undefined cells, in a call and at the end.
    "func.func private @see(memref<3xf16>)
     func.func @f(%x: f16) -> memref<3xf16> {
       %t = memref.alloc() : memref<3xf16>
       %u = memref.alloc() : memref<3xf16>
       affine.store %x, %t[1] : memref<3xf16>
       affine.store %x, %u[2] : memref<3xf16>
       func.call @see(%u) : (memref<3xf16>) -> ()
       return %t : memref<3xf16>
     }",
    // A `main` of its own, NaNs of both signs, vectors and booleans.
    "func.func @main(%v: vector<2x2xi8>, %b: i1, %x: f64) -> (vector<2x2xi8>, i1, f64, f64, f64) {
       %zero = arith.constant 0.0 : f64
       %nan = arith.divf %zero, %zero : f64
       %other = arith.negf %nan : f64
       return %v, %b, %x, %nan, %other : vector<2x2xi8>, i1, f64, f64, f64
     }",
    // Strided and dynamic arguments, one that is freed, and one that is returned.
    "func.func @f(%a: memref<?x3xi64, strided<[?, 2], offset: ?>>, %b: memref<2xi1, 3>, %c: memref<2xi1, 3>) -> memref<2xi1, 3> {
       %one = arith.constant 1 : i64
       affine.store %one, %a[0, 1] : memref<?x3xi64, strided<[?, 2], offset: ?>>
       memref.dealloc %b : memref<2xi1, 3>
       return %c : memref<2xi1, 3>
     }",
    // Stubs with results of every kind, globals without contents, and a name that needs quotes.
    "memref.global @outside : memref<2xf32>
     memref.global \"private\" constant @fixed : memref<2xi32> = dense<[4, 5]>
     func.func private @\"mä ke\"(memref<*xi32>) -> (memref<?xbf16>, vector<3xf32>, index)
     func.func @f(%a: memref<2x2xi32>) -> (memref<?xbf16>, vector<3xf32>, index, f32) {
       %g = memref.get_global @outside : memref<2xf32>
       %old = affine.load %g[1] : memref<2xf32>
       %fixed = memref.get_global @fixed : memref<2xi32>
       %one = memref.cast %fixed : memref<2xi32> to memref<*xi32>
       %two = memref.cast %a : memref<2x2xi32> to memref<*xi32>
       %r:3 = func.call @\"mä ke\"(%one) : (memref<*xi32>) -> (memref<?xbf16>, vector<3xf32>, index)
       %s:3 = func.call @\"mä ke\"(%two) : (memref<*xi32>) -> (memref<?xbf16>, vector<3xf32>, index)
       return %r#0, %s#1, %s#2, %old : memref<?xbf16>, vector<3xf32>, index, f32
     }",
];

fn unusual_programs() -> Vec<(Module, String)> {
    let mut programs = Vec::new();
    for (text, &kind) in UNUSUAL.iter().flat_map(|text| StubKind::ALL.iter().map(move |kind| (text, kind))) {
        let module = affirun_ir::parse(text).unwrap();
        let wrapper = wrap(&module, &with_stub(kind)).unwrap_or_else(|| panic!("no inputs for {text}"));
        programs.push((wrapper.around(&module), wrapper.expected().to_owned()));
    }
    programs
}

#[test]
fn what_is_added_is_valid_and_has_no_affine_ops() {
    for (case, wrapper) in cases(2, 200) {
        let whole = wrapper.around(&case.module);
        affirun_ir::verify(&whole).unwrap_or_else(|error| panic!("{error} in\n{whole}"));
        let affine_ops = |module: &Module| module.to_string().matches("affine.").count();
        assert_eq!(affine_ops(&whole), affine_ops(&case.module));
        assert!(whole.funcs().all(|func| func.has_body()) && !whole.to_string().contains("vendor.touch\""));
    }
}

#[test]
fn undefined_cells_are_not_printed_and_nans_are_one_value() {
    let programs = unusual_programs();
    assert!(programs[0].1.starts_with("call see: ?, ?, "), "{}", programs[0].1);
    assert!(programs[3].1.ends_with("result 3: -1, \nresult 4: -1, \n"), "{}", programs[3].1);
}

#[test]
fn a_huge_argument_is_refused() {
    let text = "func.func @f(%a: memref<4096x4096xi8>, %x: i8) { affine.store %x, %a[0, 0] : memref<4096x4096xi8> return }";
    let (module, settings) = (affirun_ir::parse(text).unwrap(), Settings::campaign());
    let report = compare(&module, &module, &settings);
    assert_eq!(standalone(&module, report.inputs().unwrap(), &settings), Err(StandaloneError::TooLarge));
}

fn assert_runner_prints(programs: &[(Module, String)]) {
    for batch in programs.chunks(BATCH) {
        let modules: Vec<_> = batch.iter().map(|(module, _)| module.clone()).collect();
        for ((module, expected), printed) in batch.iter().zip(runner().run_all(&modules)) {
            assert_eq!(printed.as_ref(), Ok(expected), "for\n{module}");
        }
    }
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn unusual_programs_print_what_the_interpreter_saw() {
    assert_runner_prints(&unusual_programs());
}

fn cases(seed: u64, count: usize) -> impl Iterator<Item = (Case, Standalone)> {
    let cases =
        (0..).map(move |index| Case::seeded(seed, index, Features::default().with(Feature::UnknownOps)));
    cases.take(count).map(|case| {
        let wrapper =
            wrap(&case.module, &case.settings()).unwrap_or_else(|| panic!("no inputs for\n{case:?}"));
        (case, wrapper)
    })
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn the_interpreter_agrees_with_the_runner_on_generated_programs() {
    let programs = cases(3, samples(150))
        .map(|(case, wrapper)| (wrapper.around(&case.module), wrapper.expected().to_owned()));
    assert_runner_prints(&programs.collect::<Vec<_>>());
}

/// The interpreter only picks the inputs here. Both sides of the comparison come from the runner.
#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn fused_programs_print_the_same_under_the_runner() {
    let fused = cases(4, 20 * samples(100)).filter_map(|(case, wrapper)| {
        let mut target = case.module.clone();
        affirun_fusion::fuse(&mut target, &case.options).then_some((case, wrapper, target))
    });
    let fused: Vec<_> = fused.take(samples(100)).collect();
    assert_eq!(fused.len(), samples(100), "the pass changes too few programs");
    let verifier = Transform::command("mlir-opt-22 --allow-unregistered-dialect").unwrap();
    for batch in fused.chunks(BATCH) {
        let targets: Vec<_> = batch.iter().map(|(.., target)| target.clone()).collect();
        for (target, outcome) in targets.iter().zip(verifier.apply_batch(&targets)) {
            assert!(matches!(outcome, affirun::Outcome::Output(_)), "{outcome:?} for\n{target}");
        }
        let sources: Vec<_> = batch.iter().map(|(case, wrapper, _)| wrapper.around(&case.module)).collect();
        let targets: Vec<_> = batch.iter().map(|(_, wrapper, target)| wrapper.around(target)).collect();
        let printed = runner().run_all(&sources).into_iter().zip(runner().run_all(&targets));
        for ((case, _, target), (before, after)) in batch.iter().zip(printed) {
            assert!(
                before.is_ok() && before == after,
                "{before:?}\n{after:?}\nfor\n{case:?}\nfused to\n{target}"
            );
        }
    }
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn mlir_alone_shows_its_miscompiles() {
    let (mut shown, mut unshown) = (0, Vec::new());
    for path in mlir_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("cases")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let header = |key| text.lines().find_map(|line| line.strip_prefix(key));
        let (Some("miscompile"), Some(pipeline)) = (header("// mlir-22: "), header("// pipeline: ")) else {
            continue;
        };
        let pass = Transform::command(&format!("mlir-opt-22 '--pass-pipeline={pipeline}'")).unwrap();
        let (module, settings) = (affirun_ir::parse(&text).unwrap(), Settings::default());
        let report = check(&module, &pass, &settings);
        assert_eq!(report.verdict(), Verdict::Miscompile, "{}", path.display());
        // An undefined read or a stray access may give the right number by luck.
        if report.symptom() == Some(affirun::Symptom::WrongValue) {
            let program = standalone(&module, report.inputs().unwrap(), &settings).unwrap();
            let miscompiled = pass.apply(&affirun_ir::parse(&program).unwrap()).text().unwrap();
            match [program, miscompiled].map(|program| runner().run(&program)) {
                [Ok(right), Ok(wrong)] if right != wrong => shown += 1,
                ran => {
                    println!("{}: {ran:?}", path.display());
                    unshown.push(path.file_stem().unwrap().display().to_string());
                }
            }
        }
    }
    // The lowering applies the first one's wrong fold to the source too. The second one's source holds a
    // transform schedule, which the runner cannot read.
    assert_eq!(unshown, ["complex-add-zero-keeps-negative-zero", "tile-and-fuse-refills-accumulator"]);
    assert!(shown >= 10, "only {shown} cases have a wrong value");
}
