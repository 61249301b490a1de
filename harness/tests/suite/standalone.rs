//! Standalone programs, and what `mlir-runner` says through them about the interpreter and the pass.

use std::path::Path;

use affirun::fuzzing::Case;
use affirun::{
    Family, Feature, Features, Program, Runner, Settings, Spec, Standalone, StandaloneError, Transform,
    Verdict, check, compare, standalone,
};
use affirun_interp::{StubKind, Stubs};
use affirun_ir::{AffineExpr, AffineMap, Module, OpKind};

use crate::support::{mlir_files, parse, samples};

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
    // Complex numbers as arguments, cells, operands and results.
    "func.func private @turn(complex<f32>, memref<2xcomplex<f32>>) -> complex<f32>
     func.func @f(%z: complex<f32>, %a: memref<2xcomplex<f32>>, %t: tensor<1x2xcomplex<f64>>)
         -> (complex<f32>, tensor<1x2xcomplex<f64>>) {
       %w = func.call @turn(%z, %a) : (complex<f32>, memref<2xcomplex<f32>>) -> complex<f32>
       %s = complex.sub %w, %z : complex<f32>
       return %s, %t : complex<f32>, tensor<1x2xcomplex<f64>>
     }",
    // Ops that only a schedule lowers, beside a schedule of the program's own.
    "func.func @f(%t: tensor<3x5xi8>, %pad: i8, %x: tensor<2x1xf32>) -> (tensor<2x3x2x2xi8>, tensor<3x5xi8>, tensor<2x1xf32>) {
       %e = tensor.empty() : tensor<2x3x2x2xi8>
       %p = linalg.pack %t padding_value(%pad : i8) inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %e : tensor<3x5xi8> -> tensor<2x3x2x2xi8>
       %u = linalg.unpack %p inner_dims_pos = [1, 0] inner_tiles = [2, 2] into %t : tensor<2x3x2x2xi8> -> tensor<3x5xi8>
       %s = linalg.softmax dimension(1) ins(%x : tensor<2x1xf32>) outs(%x : tensor<2x1xf32>) -> tensor<2x1xf32>
       return %p, %u, %s : tensor<2x3x2x2xi8>, tensor<3x5xi8>, tensor<2x1xf32>
     }
     module attributes {transform.with_named_sequence} {
       transform.named_sequence @__transform_main(%root: !transform.any_op) {
         transform.yield
       }
     }",
    // Scalable vectors.
    "func.func @f(%v: vector<[4]xi32>, %w: vector<2xi32>) -> (vector<[4]xi32>, vector<2xi32>, index) {
       %i = vector.scalable.insert %w, %v[2] : vector<2xi32> into vector<[4]xi32>
       %e = vector.scalable.extract %v[0] : vector<2xi32> from vector<[4]xi32>
       %n = vector.vscale
       return %i, %e, %n : vector<[4]xi32>, vector<2xi32>, index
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
        programs.push(with_transcript(&parse(text), &with_stub(kind)));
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

/// The interpreter's transcript of a module, with its standalone program.
fn with_transcript(module: &Module, settings: &Settings) -> (Module, String) {
    let wrapper = wrap(module, settings).unwrap_or_else(|| panic!("no inputs for\n{module}"));
    (wrapper.around(module), wrapper.expected().to_owned())
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn the_interpreter_agrees_with_the_runner_on_tensor_programs() {
    let bufferize =
        "mlir-opt-22 --convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries";
    let (bufferize, mut miscompiled) = (Transform::command(bufferize).unwrap(), 0);
    let programs = Vec::from_iter((0..samples(100) as u64).map(|index| {
        let program = Program::of_family(Family::Tensor, 5, index, Features::default());
        with_transcript(&program.module, &with_stub(program.stub()))
    }));
    let mut settings = Settings::campaign();
    settings.entry = Some("main".into());
    for batch in programs.chunks(BATCH) {
        let modules: Vec<_> = batch.iter().map(|(module, _)| module.clone()).collect();
        for ((module, expected), printed) in batch.iter().zip(runner().run_all(&modules)) {
            // The runner gets a program only through bufferization, which has faults of its own.
            if printed.as_ref() != Ok(expected) {
                let report = check(module, &bufferize, &settings);
                assert!(report.verdict().is_finding(), "{report}\n{printed:?}\n{expected:?}\nfor\n{module}");
                println!("MLIR bufferizes this wrongly: {report}\n{module}");
                miscompiled += 1;
            }
        }
    }
    assert!(miscompiled <= programs.len() / 100, "{miscompiled}");
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-runner-22"]
fn the_interpreter_agrees_with_the_runner_on_every_named_op() {
    let fixture =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../ir/tests/fixtures/named.mlir"))
            .unwrap();
    let (aliases, function) = fixture.split_once("func.func").unwrap();
    let mut programs = Vec::new();
    for line in function.lines().filter(|line| line.trim_start().starts_with("linalg.")) {
        let module = as_function(aliases, line);
        let mut settings = Settings::campaign();
        settings.args = small_operands(&module);
        programs.push(with_transcript(&module, &settings));
    }
    assert!(programs.len() > 90);
    let modules: Vec<_> = programs.iter().map(|(module, _)| module.clone()).collect();
    for ((module, expected), printed) in programs.iter().zip(runner().run_all(&modules)) {
        let printed = printed.unwrap_or_else(|error| panic!("{error} for\n{module}"));
        let is_inexact =
            ["exp", "log", "tanh", "erf", "powf"].iter().any(|name| module.to_string().contains(name));
        let numbers =
            |text: &str| Vec::from_iter(text.split([' ', ',']).filter_map(|word| word.parse::<i64>().ok()));
        let (ours, theirs) = (numbers(expected), numbers(&printed));
        let is_near = |(ours, theirs): (&i64, &i64)| ours.abs_diff(*theirs) <= if is_inexact { 2 } else { 0 };
        assert!(
            ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_near),
            "{expected}{printed}{module}"
        );
    }
}

/// Shapes that give each loop of a module's one structured op two or three trips.
fn small_operands(module: &Module) -> Vec<(usize, Spec)> {
    fn last_index(expr: &AffineExpr) -> i64 {
        match expr {
            AffineExpr::Dim(dim) => 1 + i64::from(dim % 3 == 1),
            AffineExpr::Const(constant) => *constant,
            AffineExpr::Binary(operator, both) => {
                operator.evaluate(last_index(&both[0]), last_index(&both[1])).unwrap()
            }
            _ => panic!("an indexing map has no symbols"),
        }
    }
    let OpKind::Structured(op) = &module.func("f").unwrap().body.blocks[0].ops[0].kind else {
        panic!("{module}")
    };
    let spec = |map: &AffineMap| {
        let sizes = Vec::from_iter(map.results.iter().map(|expr| (last_index(expr) + 1).to_string()));
        format!("{}:random", sizes.join("x")).parse().unwrap()
    };
    let shaped = op.maps.iter().enumerate().filter(|(_, map)| !map.results.is_empty());
    shaped.map(|(number, map)| (number, spec(map))).collect()
}

/// A function that returns the result of one structured op, with an argument for each of its operands.
fn as_function(aliases: &str, line: &str) -> Module {
    let (mut op, mut arguments) = (line.to_owned(), Vec::new());
    for keyword in [" ins(", " outs("] {
        let Some((before, rest)) = op.split_once(keyword) else { continue };
        let (list, after) = rest.split_once(')').unwrap();
        let (types, first) = (list.split_once(" : ").unwrap().1, arguments.len());
        arguments.extend(types.split(", ").map(String::from));
        let names = Vec::from_iter((first..arguments.len()).map(|number| format!("%a{number}"))).join(", ");
        op = format!("{before}{keyword}{names} : {types}){after}");
    }
    let result = &arguments[arguments.len() - 1];
    let list = Vec::from_iter(arguments.iter().enumerate().map(|(number, ty)| format!("%a{number}: {ty}")))
        .join(", ");
    parse(&format!("{aliases}func.func @f({list}) -> {result} {{\n%r = {op}\nreturn %r : {result}\n}}"))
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
    let lowered_alike = [
        "bufferize-keeps-uninserted-forall-cells",
        "complex-add-zero-keeps-negative-zero",
        "complex-sub-negative-zero-dropped",
        "empty-multi-reduction-drops-accumulator",
        "strided-slice-fold-ignores-inner-offset",
    ];
    // Whether LLVM can compile the masked ones depends on the processor.
    let not_lowered = [
        "fold-subview-drops-other-unit-dim",
        "masked-unit-reduction-keeps-source",
        "one-lane-reduction-ignores-mask",
        "strided-gather-drops-offset",
    ];
    unshown.retain(|name| !lowered_alike.iter().chain(&not_lowered).any(|known| known == name));
    assert!(unshown.is_empty(), "{unshown:?}");
    assert!(shown >= 50, "only {shown} cases have a wrong value");
}
