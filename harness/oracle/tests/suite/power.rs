//! The oracle's power: how many wrong mutants of real and generated programs it lets pass.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use affirun_generate::{Features, Generated};
use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, Compute, Flags, FloatPredicate, Func, IntPredicate, Literal, Module,
    OpKind, Type, Visibility,
};
use affirun_oracle::{Effort, Settings, Source, Verdict, compare};
use fastrand::Rng;
use rayon::prelude::*;

/// The most steps of a program that is mutated. One that passes is run up to 100,000 times more.
const PROGRAM_STEPS: u64 = 5_000;
/// The most steps of any run. A mutant may never end.
const MOST_STEPS: u64 = 50_000_000;

const KINDS: [&str; 7] = ["bound", "constant", "operand", "predicate", "flag", "dropped", "moved"];

fn modules(folder: &Path) -> Vec<Module> {
    let files =
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    let parts =
        files.flat_map(|path| Source::new("", fs::read_to_string(path).unwrap()).split(Source::MARKER));
    parts.filter_map(|part| part.parse().ok()).collect()
}

fn nudge(map: &mut AffineMap, rng: &mut Rng) -> Option<()> {
    let mut results = map.results.to_vec();
    let (at, step) = (rng.choice(0..results.len())?, rng.choice([-1, 1])?);
    results[at] = match results[at].clone() {
        AffineExpr::Const(constant) => constant.checked_add(step)?.into(),
        expr => expr + step,
    };
    map.results = results.into();
    Some(())
}

/// Makes one change of a kind at a random op, if that op allows it.
fn mutate(func: &mut Func, kind: &str, rng: &mut Rng) -> Option<()> {
    let (mut values, mut count) = (func.body.blocks[0].arguments.to_vec(), 0);
    func.body.walk(&mut |op| {
        count += 1;
        values.extend(
            op.results.iter().chain(op.regions.iter().flat_map(|it| &it.blocks).flat_map(|it| &it.arguments)),
        );
    });
    let (block, at) = func.body.find_mut(&mut rng.usize(..count))?;
    let (is_last, op) = (at + 1 == block.ops.len(), &mut block.ops[at]);
    match (kind, &mut op.kind) {
        ("bound", OpKind::Affine(AffineOp::For(range))) => {
            nudge(if rng.bool() { &mut range.lower } else { &mut range.upper }, rng)?
        }
        ("constant", OpKind::Affine(AffineOp::Load(map) | AffineOp::Store(map) | AffineOp::Apply(map))) => {
            nudge(map, rng)?
        }
        ("constant", OpKind::Constant(_, Literal::Scalar(bits))) => {
            *bits = match func.values.ty(op.results[0]) {
                Type::Float(format) => rng.choice([
                    *bits ^ 1,
                    format.encode(-format.decode(*bits)),
                    format.encode(format.decode(*bits) + 1.0),
                ])?,
                ty => bits.wrapping_add_signed(rng.choice([-1, 1])?) & u64::MAX >> (64 - ty.bits()?),
            }
        }
        ("operand", _) => {
            let old = rng.choice(op.operands.iter_mut())?;
            values.retain(|new| new != old && func.values.ty(*new) == func.values.ty(*old));
            *old = rng.choice(values)?;
        }
        ("predicate", OpKind::Compute(Compute::CmpI(predicate), _)) => {
            *predicate = *rng.choice(IntPredicate::ALL)?
        }
        ("predicate", OpKind::Compute(Compute::CmpF(predicate), _)) => {
            *predicate = *rng.choice(FloatPredicate::ALL)?
        }
        ("predicate", OpKind::Affine(AffineOp::If(set))) => {
            let mut constraints = set.constraints.to_vec();
            let constraint = rng.choice(constraints.iter_mut())?;
            (constraint.equality, constraint.expr) =
                (constraint.equality ^ rng.bool(), constraint.expr.clone() + rng.i64(-1..=1));
            set.constraints = constraints.into();
        }
        ("flag", OpKind::Compute(Compute::AddI | Compute::SubI | Compute::MulI, flags)) => {
            *flags |= rng.choice([Flags::NSW, Flags::NUW])?
        }
        ("flag", OpKind::Compute(Compute::AddF | Compute::SubF | Compute::MulF | Compute::DivF, flags)) => {
            *flags |= rng.choice([Flags::NNAN, Flags::NINF, Flags::NSZ, Flags::REASSOC, Flags::CONTRACT])?;
        }
        ("dropped", _) if !is_last && op.results.is_empty() => drop(block.ops.remove(at)),
        ("moved", _) if !is_last && op.results.is_empty() => {
            let op = block.ops.remove(at);
            block.ops.insert(rng.usize(..block.ops.len()), op);
        }
        _ => return None,
    }
    Some(())
}

/// A valid mutant of a small program that has something to observe, and the settings that check what changed.
fn mutant(source: &Module, kind: &str, rng: &mut Rng) -> Option<(Module, Settings)> {
    let func = rng.choice(Vec::from_iter(source.funcs().filter(|func| func.has_body())))?;
    let (mut settings, mut quick) = (Settings::default(), Settings::campaign());
    settings.entry = (func.visibility == Visibility::Public).then(|| func.name.to_string());
    settings.limits.steps = MOST_STEPS;
    (quick.entry, quick.limits.steps) = (settings.entry.clone(), PROGRAM_STEPS);
    let target = (0..40).find_map(|_| {
        let mut changed = func.clone();
        mutate(&mut changed, kind, rng)?;
        let mut target = source.clone();
        *target.funcs_mut().find(|other| other.name == func.name)? = changed;
        (affirun_ir::verify(&target).is_ok() && target.to_string() != source.to_string()).then_some(target)
    })?;
    (compare(source, source, &quick).verdict() == Verdict::Agree).then_some((target, settings))
}

/// `AFFIRUN_SAMPLES` is the number of mutants. Those that get `agree` are saved in `AFFIRUN_SURVIVORS`, to be read.
#[test]
#[ignore = "needs the shared folder"]
fn few_wrong_mutants_agree_and_none_is_proved() {
    let shared = env::var_os("AFFIRUN_SHARED").expect("AFFIRUN_SHARED names the shared folder");
    let pools = [Path::new(&shared).join("corpus"), Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases")]
        .map(|it| modules(&it));
    let samples = env::var("AFFIRUN_SAMPLES").map_or(42, |count| count.parse().unwrap());
    let (counts, judged) = (Mutex::new(BTreeMap::<&str, u64>::new()), AtomicUsize::new(0));
    (0..samples).into_par_iter().with_max_len(1).for_each(|number| {
        let (mut rng, kind) = (Rng::with_seed(number as u64), KINDS[number % KINDS.len()]);
        let (source, (target, mut settings)) = loop {
            let source = match pools.get(number % 3) {
                Some(pool) => rng.choice(pool).unwrap().clone(),
                None => Generated::seeded(rng.u64(..), 0, Features::default()).module,
            };
            if let Some(mutant) = mutant(&source, kind, &mut rng) {
                break (source, mutant);
            }
        };
        let first = compare(&source, &target, &settings);
        let count = |what| *counts.lock().unwrap().entry(what).or_default() += 1;
        count(first.verdict().name());
        // A survivor's hundredfold inputs may take an hour, so the rest is not kept waiting for it.
        if judged.fetch_add(1, Ordering::Relaxed) + 1 == samples {
            println!("all have a first verdict: {:?}", counts.lock().unwrap());
        }
        if first.doubt().is_some_and(|doubt| doubt.name() == "limit") {
            println!("mutant {number} ({kind}) met a limit: {first}");
        }
        if first.verdict() != Verdict::Agree {
            return;
        }
        let tried = first.functions().iter().map(|function| function.tried).max().unwrap();
        (settings.seed, settings.effort, settings.trials, settings.prove) =
            (1 << 32, Effort::Exact, 100 * tried as u32, false);
        let second = compare(&source, &target, &settings);
        let is_missed = second.verdict() == Verdict::Miscompile
            || second.doubt().is_some_and(|it| it.name() == "target-freedom");
        if is_missed {
            count(if first.proved() { "missed and proved" } else { "missed" });
            println!("mutant {number} ({kind}) was missed: {second}");
        }
        if let Some(folder) = env::var_os("AFFIRUN_SURVIVORS") {
            let name = format!(
                "{}-{number}-{kind}.mlir",
                if is_missed {
                    "missed"
                } else if first.proved() {
                    "proved"
                } else {
                    "tested"
                }
            );
            fs::write(Path::new(&folder).join(name), format!("{source}// -----\n{target}")).unwrap();
        }
    });
    let counts = counts.into_inner().unwrap();
    println!("{counts:#?}");
    let count = |what| counts.get(what).copied().unwrap_or(0);
    assert!(count("miscompile") > samples as u64 / 3 && count("missed and proved") == 0);
    assert!(200 * count("missed") < count("miscompile") + count("missed"));
}
