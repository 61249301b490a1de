//! Generated programs are valid, defined and varied, and they catch a wrong pass.

use affirun::{Feature, Features, Program, Settings, Transform, Verdict, check, compare};
use affirun_interp::{Argument, Datum, Distribution, Fill, Input, Run, StubKind, Stubs};
use affirun_ir::{AffineOp, Module, Op, OpKind};

use crate::support::{affirun, samples};

fn every_feature() -> Features {
    Feature::ALL.iter().copied().collect()
}

fn programs(count: usize, allowed: Features) -> impl Iterator<Item = (u64, Program)> {
    (0..samples(count) as u64).map(move |index| (index, Program::seeded(1, index, allowed)))
}

#[test]
fn programs_verify_and_read_back() {
    for (_, program) in programs(1000, every_feature()) {
        affirun_ir::verify(&program.module).unwrap_or_else(|error| panic!("{error} in\n{program:?}"));
        let read = affirun_ir::parse(&format!("{program:?}"))
            .unwrap_or_else(|error| panic!("{error} in\n{program:?}"));
        assert_eq!(read.to_string(), program.module.to_string());
    }
}

#[test]
fn any_bytes_give_a_valid_program() {
    for (byte, length) in (0..=255).flat_map(|byte| [0, 70, 300, 5000].map(|length| (byte, length))) {
        let program = Program::from_bytes(&vec![byte; length], every_feature());
        affirun_ir::verify(&program.module).unwrap_or_else(|error| panic!("{error} in\n{program:?}"));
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
fn under_two_in_a_hundred_are_inconclusive() {
    let verdict = |(_, program): (u64, Program)| {
        compare(&program.module, &program.module, &Settings::campaign()).verdict()
    };
    let verdicts: Vec<_> = programs(1500, Features::default()).map(verdict).collect();
    assert!(verdicts.iter().all(|verdict| !verdict.is_finding()));
    let inconclusive = verdicts.iter().filter(|&&verdict| verdict == Verdict::Inconclusive).count();
    assert!(inconclusive * 50 < verdicts.len(), "{inconclusive} of {}", verdicts.len());
}

#[test]
fn every_feature_is_reached() {
    let reached: Vec<_> = programs(2000, every_feature()).map(|(_, program)| program.features()).collect();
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

/// Most features, such as siblings, have no text of their own.
#[test]
fn turning_a_feature_off_changes_the_programs_that_had_it() {
    let all: Vec<_> = programs(1000, every_feature()).collect();
    for &feature in Feature::ALL {
        let having: Vec<_> = all.iter().filter(|(_, it)| it.features().contains(feature)).take(12).collect();
        let changed = having.iter().filter(|(index, program)| {
            let without = Program::seeded(1, *index, every_feature().without(feature));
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
    std::fs::write(&file, affirun(&["gen", "--count", &samples(1000).to_string()], "").stdout).unwrap();
    for tool in ["mlir-opt-22", "mlir-opt-19"] {
        let ran =
            std::process::Command::new(tool).arg("--split-input-file").arg(file.path()).output().unwrap();
        assert!(ran.status.success(), "{tool}: {}", String::from_utf8_lossy(&ran.stderr));
        assert_eq!(String::from_utf8_lossy(&ran.stdout).matches("func.func @kernel").count(), samples(1000));
    }
}
