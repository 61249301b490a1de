//! Proving that one program refines another for all values of the inputs that do not decide what runs.

use std::fmt;

use affirun_ir::{Global, GlobalInit, Position, Text, Type, Visibility};
use rustc_hash::FxHashMap;

use super::paths::Paths;
use super::smt::{self, Prover};
use crate::code::{Executable, GlobalCell};
use crate::domain::Symbolic;
use crate::{Argument, EarlyStop, Interpreter, Observed, Run};

/// What came of trying a proof. Only [`Proof::Proved`] says anything for certain:
/// programs that could not be proved alike may still be so.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Proof {
    /// The target refines the source, whatever the buffers and mutable globals hold and the built-in stubs give.
    Proved,
    /// The two programs work out this observation by different terms.
    Unequal(Observed),
    /// They differ in this way, which is not a matter of values.
    Unlike(String),
    /// The target's op at this position may stop the run on values for which the source has no such op.
    MayTrap(Position),
    /// The source's run stopped, as it does when an address or a bound depends on data.
    SourceStopped(EarlyStop),
    /// The target's run stopped.
    TargetStopped(EarlyStop),
    /// Branches on data give more paths than a proof follows.
    TooManyPaths,
    /// Every input had to keep its value, so a proof would say no more than a trial does.
    AllFixed,
    /// An SMT solver did not overcome this obstacle, for this reason.
    Unsolved(Box<Proof>, String),
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stopped = |f: &mut fmt::Formatter<'_>, side, stop: &EarlyStop| match stop.location.position().line
        {
            0 => write!(f, "in the {side}, {}", stop.reason),
            line => write!(f, "at line {line} of the {side}, {}", stop.reason),
        };
        match self {
            Self::Proved => f.write_str("proved"),
            Self::Unequal(observed) => write!(f, "{observed} is worked out differently"),
            Self::Unlike(how) => f.write_str(how),
            Self::MayTrap(Position { line: 0, .. }) => {
                f.write_str("the target may trap where the source does not")
            }
            Self::MayTrap(at) => {
                write!(f, "line {} of the target may trap where the source does not", at.line)
            }
            Self::SourceStopped(stop) => stopped(f, "source", stop),
            Self::TargetStopped(stop) => stopped(f, "target", stop),
            Self::TooManyPaths => f.write_str("branches on data give too many paths"),
            Self::AllFixed => f.write_str("a proof would have to keep all its inputs fixed"),
            Self::Unsolved(obstacle, why) => write!(f, "{obstacle}, and {why}"),
        }
    }
}

/// Runs both programs with a symbol in each cell of the buffer arguments, of the mutable globals and of what stubs
/// give, and compares the terms. The run's scalars, shapes and layouts are kept; its fills play no part.
pub fn prove(source: &Interpreter<'_>, target: &Interpreter<'_>, run: &Run<'_>) -> Proof {
    let scalars = (0..run.arguments.len()).filter(|&number| is_scalar(run, number));
    attempt_proof(source, target, run, scalars.collect(), None).proof
}

/// A proof, or what stood in its way.
pub struct Attempt {
    /// How it ended.
    pub proof: Proof,
    /// The scalar and vector arguments that kept their values, in order.
    pub fixed: Vec<usize>,
    /// Whether any input that matters was a symbol.
    pub has_symbols: bool,
    /// Whether a stub gave a buffer whose size its type leaves open.
    pub fixes_stub_sizes: bool,
    /// The cells, each with its position and bits, on which the solver says that the two differ. That is a guess
    /// until a run shows it, since the solver does not know every op.
    pub counterexample: Option<Vec<(Unknown, u64, u64)>>,
}

/// An input whose cells are symbols.
#[derive(Clone, Debug, PartialEq)]
pub enum Unknown {
    /// The argument of this number.
    Argument(usize),
    /// The global of this name.
    Global(Text),
    /// Something that the stub of this name gives, with the type of its cells.
    Stub(Text, Type),
}

/// As [`prove`], with symbols also for the scalars that are not `fixed` and that the runs can do without, and with
/// a solver for the terms that differ.
pub fn attempt_proof(
    source: &Interpreter<'_>,
    target: &Interpreter<'_>,
    run: &Run<'_>,
    mut fixed: Vec<usize>,
    solver: Option<Prover<'_>>,
) -> Attempt {
    let run = &Run { keeps_trace: true, environment: None, ..*run };
    loop {
        fixed.sort_unstable();
        fixed.dedup();
        let terms = Symbolic::new(run.limits.terms, fixed.clone());
        let mut paths = Paths::new([source, target], run, terms, solver.is_some());
        let explored = same_start(&source.program, &target.program).and_then(|()| paths.explore());
        let steering = paths.obstacles().into_iter();
        let steering = steering.filter_map(|term| paths.terms.arguments_of(term, |it| is_scalar(run, it)));
        let steering: Vec<usize> = steering.flatten().collect();
        if explored.is_err() && !steering.is_empty() {
            fixed.extend(steering);
            continue;
        }
        let (proof, counterexample) = match (explored, solver) {
            (Err(obstacle), _) => (obstacle, None),
            (Ok(()), Some(solver)) => smt::settle(&paths.terms, &paths.unsettled, solver),
            (Ok(()), None) => (Proof::Proved, None),
        };
        let has_buffers = (0..run.arguments.len()).any(|number| !is_scalar(run, number));
        let has_symbols = has_buffers || paths.terms.has_terms() || paths.returns_symbols;
        return Attempt {
            proof,
            fixed,
            has_symbols,
            fixes_stub_sizes: paths.fixes_stub_sizes,
            counterexample,
        };
    }
}

fn is_scalar(run: &Run, argument: usize) -> bool {
    !matches!(run.arguments[argument], Argument::Buffer(_))
}

/// A proof begins with the same symbols in the globals of both programs, and shows that they end with the same
/// contents. By induction that covers every sequence of calls, if they are the same before the first.
fn same_start(source: &Executable, target: &Executable) -> Result<(), Proof> {
    let matters = |cell: &&GlobalCell| {
        cell.is_observed() || cell.is_input() || cell.global.visibility == Visibility::Public
    };
    let twins: FxHashMap<_, _> =
        target.globals.iter().filter(matters).map(|cell| (&cell.name, cell)).collect();
    for ours in source.globals.iter().filter(matters) {
        let how = match twins.get(&ours.name) {
            theirs if ours.is_exposed() && !theirs.is_some_and(|it| it.is_exposed()) => {
                "is no public variable"
            }
            Some(theirs) if ours.global.ty != theirs.global.ty => "has another type",
            Some(theirs) if !begins_alike(&ours.global.init, &theirs.global.init) => {
                "has another initial value"
            }
            _ => continue,
        };
        return Err(Proof::Unlike(format!("the global @{} {how} in the target", ours.name)));
    }
    Ok(())
}

/// A public constant that the target lacks, or gives other contents. Another module would see that, though no run does.
pub fn changed_constant(source: &Interpreter<'_>, target: &Interpreter<'_>) -> Option<Text> {
    let is_public = |global: &Global| global.visibility == Visibility::Public;
    let twins: FxHashMap<_, _> =
        target.globals().filter(|it| is_public(it.1)).map(|(name, global, _)| (name, global)).collect();
    let (name, ..) = source.globals().find(|(name, ours, _)| {
        let is_kept = |theirs: &&Global| ours.ty == theirs.ty && begins_alike(&ours.init, &theirs.init);
        is_public(ours) && ours.constant && !twins.get(name).is_some_and(is_kept)
    })?;
    Some(name.clone())
}

fn begins_alike(source: &GlobalInit, target: &GlobalInit) -> bool {
    match (source, target) {
        (GlobalInit::Uninitialized, _) | (GlobalInit::External, GlobalInit::External) => true,
        (GlobalInit::Opaque(ours), GlobalInit::Opaque(theirs)) => ours == theirs,
        (GlobalInit::Dense(ours), GlobalInit::Dense(theirs)) => {
            // A splat is written once.
            let pairs = ours.bits.iter().cycle().zip(theirs.bits.iter().cycle());
            pairs.take(ours.bits.len().max(theirs.bits.len())).all(|(ours, theirs)| ours == theirs)
        }
        _ => false,
    }
}
