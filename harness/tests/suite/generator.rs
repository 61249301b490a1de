//! Generated programs are valid, defined and varied, and they catch a wrong pass.

use affirun::{Family, Feature, Features, Program, Settings, Transform, Verdict, check, compare};
use affirun_generate::Generated;
use affirun_interp::{Argument, Datum, Distribution, Fill, Input, Run, StubKind, Stubs};
use affirun_ir::{AffineOp, Module, Op, OpKind};

use crate::support::{affirun, samples};

fn every_feature() -> Features {
    Feature::ALL.iter().copied().collect()
}

fn programs(count: usize, allowed: Features) -> impl Iterator<Item = (u64, Program)> {
    (0..samples(count) as u64).map(move |index| (index, Program::seeded(1, index, allowed)))
}

/// `count` affine programs, and a fifth as many of each other family.
fn all_families(count: usize, allowed: Features) -> impl Iterator<Item = (Family, u64, Program)> {
    Family::ALL.iter().flat_map(move |&family| {
        let count = samples(if family == Family::Affine { count } else { count / 5 });
        (0..count as u64).map(move |index| (family, index, Program::of_family(family, 1, index, allowed)))
    })
}

#[test]
fn programs_verify_and_read_back() {
    for (.., program) in all_families(1000, every_feature()) {
        affirun_ir::verify(&program.module).unwrap_or_else(|error| panic!("{error} in\n{program:?}"));
        let read = affirun_ir::parse(&format!("{program:?}"))
            .unwrap_or_else(|error| panic!("{error} in\n{program:?}"));
        assert_eq!(read.to_string(), program.module.to_string());
    }
}

#[test]
fn any_bytes_give_a_valid_program() {
    for (byte, length) in (0..=255).flat_map(|byte| [0, 70, 300, 5000].map(|length| (byte, length))) {
        for &family in Family::ALL {
            let program = Generated::of_bytes(family, &vec![byte; length], every_feature(), Features::NONE);
            affirun_ir::verify(&program.module).unwrap_or_else(|error| panic!("{error} in\n{program:?}"));
        }
    }
}

/// Scalars and `?` sizes at and beyond the ends of what the program clamps them to.
fn extreme_arguments(module: &Module, rng: &mut fastrand::Rng) -> Vec<Argument> {
    let argument = |ty: &affirun_ir::Type| match ty.as_memref() {
        Some(memref) => {
            let shape: Vec<_> =
                memref.shape.iter().flatten().map(|size| size.unwrap_or_else(|| rng.i64(0..11))).collect();
            Input::new(shape, Fill::random(rng.u64(..), Distribution::Signed)).into()
        }
        None => Argument::Scalar(rng.choice([0, 1, 2, 3, 5, 6, 8, 9, 1 << 63, u64::MAX]).unwrap()),
    };
    module.func("kernel").unwrap().ty.inputs.iter().map(argument).collect()
}

fn is_defined(datum: &Datum) -> bool {
    match datum {
        Datum::Scalar(_, bits) => bits.is_some(),
        Datum::Vector(_, lanes) => lanes.iter().all(Option::is_some),
        Datum::Buffer(buffer) => buffer.cells().all(|cell| cell.is_some()),
        other => panic!("no program shows {other:?}"),
    }
}

#[test]
fn programs_are_defined_for_any_arguments_and_stubs() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (index, program) in programs(1500, every_feature()) {
        for &kind in StubKind::ALL {
            let (stubs, arguments) =
                (Stubs::new().with_default(kind), extreme_arguments(&program.module, &mut rng));
            let outcome =
                affirun_interp::Program::new(&program.module, &stubs).run(&Run::new("kernel", &arguments));
            let context = || format!("program {index}, {kind}, {arguments:?}\n{program:?}");
            assert!(outcome.stop.is_none(), "{:?} in {}", outcome.stop, context());
            assert!(outcome.open.is_empty(), "{:?} in {}", outcome.open, context());
            let handed = outcome.trace.iter().flat_map(|call| &call.operands);
            let globals: Vec<_> =
                outcome.globals.iter().map(|(_, buffer)| Datum::Buffer(buffer.clone())).collect();
            let mut seen = outcome.results.iter().chain(&outcome.arguments).chain(handed).chain(&globals);
            assert!(seen.all(is_defined), "an undefined value in {}", context());
        }
    }
}

#[test]
fn programs_of_the_other_families_are_defined_for_random_and_edge_values() {
    let allowed = every_feature().without(Feature::OverflowFlags);
    for (family, index, program) in all_families(2000, allowed).filter(|made| made.0 != Family::Affine) {
        for spec in ["random", "special", "0", "-1"] {
            let mut settings = Settings::default();
            let arguments = program.module.func("kernel").unwrap().ty.inputs.len();
            settings.args = (0..arguments).map(|argument| (argument, spec.parse().unwrap())).collect();
            let context = || format!("{family} program {index} on {spec}\n{program:?}");
            let (_, outcome) = affirun::run(&program.module, &settings)
                .unwrap_or_else(|error| panic!("{error}: {}", context()));
            assert!(outcome.stop.is_none(), "{:?} in {}", outcome.stop, context());
            assert!(
                outcome.results.iter().chain(&outcome.arguments).all(is_defined),
                "an undefined value in {}",
                context()
            );
        }
    }
}

#[test]
fn few_programs_of_any_family_are_inconclusive() {
    let judge = |(family, _, program): (Family, u64, Program)| {
        let report = compare(&program.module, &program.module, &Settings::campaign());
        assert!(!report.verdict().is_finding(), "{report}\n{program:?}");
        (family, report.doubt().map(|doubt| doubt.name()))
    };
    let doubts: Vec<_> = all_families(1500, Features::default()).map(judge).collect();
    for own in doubts.chunk_by(|one, next| one.0 == next.0) {
        let inconclusive: Vec<_> = own.iter().filter_map(|(_, doubt)| *doubt).collect();
        // Outside affine programs, the only loop may be one that is empty on purpose.
        let percent = if own[0].0 == Family::Affine { 2 } else { 5 };
        assert!(
            inconclusive.len() * 100 < own.len() * percent,
            "{}: {inconclusive:?} of {}",
            own[0].0,
            own.len()
        );
    }
}

#[test]
fn every_feature_is_reached() {
    let reached: Vec<_> =
        all_families(2000, every_feature()).map(|(.., program)| program.features()).collect();
    for &feature in Feature::ALL {
        let count = reached.iter().filter(|features| features.contains(feature)).count();
        assert!(count >= 10, "{count} programs have {feature}");
    }
}

/// Text that shows a feature: a program has one of these if and only if it reports the feature.
const SIGNS: &[(Feature, &[&str])] = &[
    (Feature::Parallel, &["affine.parallel"]),
    (Feature::Vectors, &["vector<"]),
    (Feature::Guards, &["affine.if"]),
    (Feature::Copies, &["memref.copy"]),
    (Feature::Frees, &["memref.dealloc"]),
    (Feature::Allocas, &["memref.alloca"]),
    (Feature::Globals, &["memref.global"]),
    (Feature::Casts, &["memref.cast"]),
    (Feature::Helpers, &["@helper"]),
    (Feature::UnknownOps, &["vendor.touch"]),
    (Feature::IterArgs, &["iter_args", "reduce ("]),
    (Feature::Floats, &["f16", "f32", "f64"]),
    (Feature::MemorySpaces, &[", 1>"]),
];

#[test]
fn reported_features_are_in_the_text() {
    for (_, program) in programs(1000, every_feature()) {
        let text = program.module.to_string();
        for &(feature, signs) in SIGNS {
            let shows = signs.iter().any(|sign| text.contains(sign));
            assert_eq!(program.features().contains(feature), shows, "{feature} in\n{program:?}");
        }
    }
}

/// Text that nothing but these features brings.
const SHARED_SIGNS: &[(&[Feature], &[&str])] = {
    use Feature::*;
    &[
        (&[Views], &["memref.subview", "_shape ", "memref.transpose"]),
        (&[ChosenBuffers], &["@forward", "%either"]),
        (&[Scf, ChosenBuffers], &["scf."]),
        (&[DynamicShapes, Casts], &["?"]),
        (&[Calls, CallsInLoops], &["@exchange", "@signal"]),
        (&[MinMax, Tiles], &[" min ", " max "]),
        (&[Steps, Tiles, Vectors, Scf], &[" step "]),
        (&[Divisions, SemiAffine], &[" mod "]),
        (&[PlainAccesses, Gathers], &["memref.load", "memref.store", "vector.load", "vector.store"]),
        (&[OtherWidths], &["xi8", "xi16", "xi64", "xindex", "f16", "f64"]),
    ]
};

#[test]
fn a_feature_that_is_off_never_appears() {
    let alone = SIGNS.iter().map(|(feature, signs)| (std::slice::from_ref(feature), *signs));
    for (off, signs) in alone.chain(SHARED_SIGNS.iter().copied()) {
        let showing = |allowed| {
            let mut texts = programs(200, allowed).map(|(_, program)| program.module.to_string());
            texts.find(|text| signs.iter().any(|sign| text.contains(sign)))
        };
        assert!(showing(every_feature()).is_some(), "nothing shows {off:?}");
        assert_eq!(showing(off.iter().copied().fold(every_feature(), Features::without)), None, "{off:?}");
    }
}

/// Ops that, outside affine programs, nothing but one feature brings.
const OPS: &[(Feature, &[&str])] = &[
    (Feature::Floats, &["f16", "f32", "f64"]),
    (Feature::Quotients, &["arith.div", "arith.ceildiv", "arith.floordiv", "arith.remsi", "arith.remf"]),
    (Feature::Shifts, &["arith.sh"]),
    (Feature::Math, &["math.abs", "math.ct", "math.ceil", "math.round", "math.sqrt"]),
    (Feature::ExtendedOps, &["_extended"]),
    (Feature::IndexOps, &[" index."]),
    (Feature::IndexMaps, &["affine.apply", "affine.min", "linearize_index"]),
    (Feature::ComplexNumbers, &["complex"]),
    (
        Feature::InexactMath,
        &["math.e", "math.powf", "math.sin", "math.cos", "math.tan", "math.atan", "math.log", "math.cbrt"],
    ),
    (Feature::OverflowFlags, &["overflow<"]),
    (Feature::WhileLoops, &["scf.while"]),
    (Feature::Conditionals, &["scf.if"]),
    (Feature::Switches, &["scf.index_switch"]),
    (Feature::ParallelLoops, &["scf.parallel"]),
    (Feature::ForallLoops, &["scf.forall"]),
    (Feature::Branches, &[" cf."]),
    (Feature::Helpers, &["@helper"]),
    (Feature::Calls, &["@exchange"]),
    (Feature::Views, &["memref.subview", "memref.expand_shape", "memref.collapse_shape"]),
    (Feature::Reinterpretations, &["reinterpret_cast"]),
    (Feature::Atomics, &["atomic_rmw"]),
    (Feature::Allocas, &["memref.alloca"]),
    (Feature::Globals, &["memref.global"]),
    (Feature::Copies, &["memref.copy"]),
    (Feature::Shuffles, &["vector.shuffle", "interleave", "vector.bitcast"]),
    (Feature::Masks, &["mask", "vector.gather"]),
    (Feature::Transfers, &["vector.transfer"]),
    (Feature::Contractions, &["vector.contract", "matmul"]),
    (Feature::Convolutions, &["conv_", "pooling_"]),
    (Feature::Packing, &["linalg.pack"]),
];

#[test]
fn an_op_whose_feature_is_off_appears_in_no_family() {
    let texts = |allowed| -> String {
        let others = Family::ALL[1..].iter().flat_map(|&family| (0..60).map(move |index| (family, index)));
        others
            .map(|(family, index)| Program::of_family(family, 1, index, allowed).module.to_string())
            .collect()
    };
    let all = texts(every_feature());
    for &(feature, ops) in OPS {
        let without = texts(every_feature().without(feature));
        assert!(ops.iter().any(|op| all.contains(op)), "nothing shows {feature}");
        assert_eq!(ops.iter().find(|op| without.contains(*op)), None, "{feature}");
    }
}

/// Most features, such as siblings, have no text of their own.
#[test]
fn turning_a_feature_off_changes_the_programs_that_had_it() {
    let all: Vec<_> = all_families(1000, every_feature()).collect();
    for &feature in Feature::ALL {
        let having: Vec<_> = all.iter().filter(|(.., it)| it.features().contains(feature)).take(12).collect();
        let changed = having.iter().filter(|(family, index, program)| {
            let without = Program::of_family(*family, 1, *index, every_feature().without(feature));
            assert!(!without.features().contains(feature), "{feature} in\n{without:?}");
            without.module.to_string() != program.module.to_string()
        });
        assert!(changed.count() * 2 > having.len(), "{feature}");
    }
}

#[test]
fn a_small_change_in_the_bytes_is_a_small_change_in_the_program() {
    // Values are numbered in order, so lines are compared without their digits.
    let lines = |bytes: &[u8]| -> Vec<String> {
        let text = Program::from_bytes(bytes, Features::default()).module.to_string();
        text.lines().map(|line| line.trim().replace(|c: char| c.is_ascii_digit() || c == '_', "")).collect()
    };
    let mut rng = fastrand::Rng::with_seed(1);
    let mut kept_shares = Vec::new();
    while kept_shares.len() < 100 {
        let mut bytes: Vec<u8> = (0..4096).map(|_| rng.u8(..)).collect();
        let before = lines(&bytes);
        bytes[rng.usize(..1500)] ^= 0x80;
        let after = lines(&bytes);
        if after != before {
            kept_shares.push(100 * before.iter().filter(|line| after.contains(line)).count() / before.len());
        }
    }
    kept_shares.sort_unstable();
    assert!(kept_shares[50] >= 85, "{kept_shares:?}");
}

/// Joins the first two adjacent loops with equal ranges, and asks no questions.
fn fuse_blindly(module: &mut Module) -> bool {
    let range = |op: &Op| match &op.kind {
        OpKind::Affine(AffineOp::For(range)) if op.results.is_empty() => {
            Some((range.clone(), op.operands.clone()))
        }
        _ => None,
    };
    module.funcs_mut().filter(|func| func.has_body()).any(|func| {
        let ops = &mut func.body.blocks[0].ops;
        let Some(at) =
            ops.windows(2).position(|pair| range(&pair[0]).is_some() && range(&pair[0]) == range(&pair[1]))
        else {
            return false;
        };
        let mut second = ops.remove(at + 1);
        let (old, first) = (second.body().arguments[0], ops[at].body_mut());
        second.walk_mut(&mut |op| {
            op.operands
                .iter_mut()
                .filter(|value| **value == old)
                .for_each(|value| *value = first.arguments[0])
        });
        first.ops.pop();
        first.ops.append(&mut second.body_mut().ops);
        true
    })
}

#[test]
fn a_fusion_without_a_legality_test_is_caught() {
    let blind = Transform::function("blind fusion", fuse_blindly);
    let verdict = |index| {
        check(&Program::seeded(1, index, Features::default()).module, &blind, &Settings::campaign()).verdict()
    };
    let verdicts: Vec<_> = (0..1000).map(verdict).collect();
    assert!(verdicts.contains(&Verdict::Miscompile));
    assert!(!verdicts.contains(&Verdict::InvalidOutput) && !verdicts.contains(&Verdict::Crash));
}

#[test]
fn the_command_prints_the_seeded_programs() {
    let printed =
        affirun(&["gen", "--seed", "5", "--first", "7", "--count", "3", "--without", "floats,calls"], "")
            .stdout;
    let allowed = Features::default().without(Feature::Floats).without(Feature::Calls);
    let expected: Vec<_> = (7..10).map(|index| format!("{:?}", Program::seeded(5, index, allowed))).collect();
    assert_eq!(printed, expected.join("\n// -----\n\n"));
}

#[test]
fn the_command_refuses_an_unknown_feature() {
    let ran = affirun(&["gen", "--without", "stencil"], "");
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("there is no feature `stencil`"), "{ran:?}");
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-opt-19"]
fn mlir_takes_every_program() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (tool, families) in
        [("mlir-opt-22", "affine,scalar,control,views,vector,tensor,schedule"), ("mlir-opt-19", "affine")]
    {
        let programs = affirun(&["gen", "--family", families, "--count", &samples(1000).to_string()], "");
        std::fs::write(&file, programs.stdout).unwrap();
        let ran =
            std::process::Command::new(tool).arg("--split-input-file").arg(file.path()).output().unwrap();
        assert!(ran.status.success(), "{tool}: {}", String::from_utf8_lossy(&ran.stderr));
        assert_eq!(String::from_utf8_lossy(&ran.stdout).matches("func.func @kernel").count(), samples(1000));
    }
}
