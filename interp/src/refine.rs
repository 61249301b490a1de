//! Proving that one program refines another for all contents of its buffers.

use std::fmt;

use affirun_ir::Position;

use crate::domain::Symbolic;
use crate::execution::{Observations, Seen};
use crate::memory::Snapshot;
use crate::{EarlyStop, Interpreter, Observed, Provenance, Run};

/// What came of trying a proof. Only [`Proof::Proved`] says anything for certain:
/// programs that could not be proved alike may still be so.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Proof {
    /// The target refines the source, whatever the buffers hold and the built-in stubs write.
    Proved,
    /// The two programs work out this observation by different terms.
    Unequal(Observed),
    /// They differ in this way, which is not a matter of values.
    Unlike(String),
    /// The target's op at this position may stop the run on values for which the source has no such op.
    MayTrap(Position),
    /// The source's run stopped, as it does when its control depends on data.
    SourceStopped(EarlyStop),
    /// The target's run stopped.
    TargetStopped(EarlyStop),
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
        }
    }
}

/// Runs both programs with a symbol in each cell of the buffer arguments and of what stubs write, and
/// compares the terms that they give. The run's scalars, shapes and layouts are kept; its fills play no part.
pub fn prove(source: &Interpreter<'_>, target: &Interpreter<'_>, run: &Run<'_>) -> Proof {
    attempt(source, target, &Run { keeps_trace: true, ..*run }).err().unwrap_or(Proof::Proved)
}

fn attempt(source: &Interpreter, target: &Interpreter, run: &Run) -> Result<(), Proof> {
    let terms = &mut Symbolic::new(run.limits.terms);
    let mut side = |program: &Interpreter, stopped: fn(EarlyStop) -> Proof| {
        let mut seen = program.run_in(run, terms, None);
        seen.stop.take().map_or(Ok((seen, terms.take_traps())), |stop| Err(stopped(stop)))
    };
    let (expected, allowed_traps) = side(source, Proof::SourceStopped)?;
    let (found, traps) = side(target, Proof::TargetStopped)?;
    if let Some(at) =
        traps.iter().filter(|(trap, _)| !allowed_traps.contains_key(trap)).map(|(_, at)| *at).min()
    {
        return Err(Proof::MayTrap(at));
    }
    compare_traces(&expected, &found)?;
    compare_all("results", &expected.results, &found.results, |result, cell| Observed::Result {
        result,
        cell,
    })?;
    compare_all("arguments", &expected.arguments, &found.arguments, |argument, cell| Observed::Argument {
        argument,
        cell,
    })?;
    for (name, ours) in &expected.globals {
        match found.globals.iter().find(|global| global.0 == *name) {
            Some((_, theirs)) => {
                compare_buffers(ours, theirs, |cell| Observed::Global { name: name.clone(), cell })?
            }
            None if source.program.globals.iter().any(|cell| cell.name == *name && cell.is_exposed()) => {
                return Err(Proof::Unlike(format!("the target has no public global @{name}")));
            }
            None => {}
        }
    }
    Ok(())
}

fn compare_traces(expected: &Observations<Symbolic>, found: &Observations<Symbolic>) -> Result<(), Proof> {
    if !expected.trace.iter().map(|event| &event.name).eq(found.trace.iter().map(|event| &event.name)) {
        return Err(Proof::Unlike("they make different calls".into()));
    }
    expected.trace.iter().zip(&found.trace).enumerate().try_for_each(|(event, (ours, theirs))| {
        compare_all("operands", &ours.operands, &theirs.operands, |operand, cell| Observed::Event {
            event,
            operand,
            cell,
        })
    })
}

fn compare_all(
    what: &str,
    expected: &[Seen<Symbolic>],
    found: &[Seen<Symbolic>],
    observed: impl Fn(usize, u64) -> Observed,
) -> Result<(), Proof> {
    let unlike = |how| Err(Proof::Unlike(format!("their {what} differ in {how}")));
    if expected.len() != found.len() {
        return unlike("number");
    }
    if sharing(expected) != sharing(found) {
        return unlike("which of them share memory");
    }
    expected.iter().zip(found).enumerate().try_for_each(|(number, pair)| match pair {
        (Seen::Lanes(our_type, ours), Seen::Lanes(their_type, theirs)) if our_type == their_type => {
            let wrong = ours.iter().zip(theirs).position(|(&ours, &theirs)| !Symbolic::refines(ours, theirs));
            wrong.map_or(Ok(()), |lane| Err(Proof::Unequal(observed(number, lane as u64))))
        }
        (Seen::Buffer(ours), Seen::Buffer(theirs)) => {
            compare_buffers(ours, theirs, |cell| observed(number, cell))
        }
        _ => unlike("type"),
    })
}

/// For each buffer, the first of the list that has its allocation.
fn sharing(list: &[Seen<Symbolic>]) -> Vec<Option<usize>> {
    let allocation =
        |seen: &Seen<Symbolic>| if let Seen::Buffer(buffer) = seen { Some(buffer.allocation) } else { None };
    let first =
        |seen| allocation(seen).and_then(|id| list.iter().position(|other| allocation(other) == Some(id)));
    list.iter().map(first).collect()
}

fn compare_buffers(
    ours: &Snapshot<Symbolic>,
    theirs: &Snapshot<Symbolic>,
    observed: impl Fn(u64) -> Observed,
) -> Result<(), Proof> {
    let global = |buffer: &Snapshot<Symbolic>| {
        matches!(buffer.source, Provenance::Global(_)).then(|| buffer.source.clone())
    };
    let how = if ours.format != theirs.format || !ours.geometry.shape().eq(theirs.geometry.shape()) {
        "has another type or shape"
    } else if ours.freed != theirs.freed {
        "is freed by only one of them"
    } else if ours.alias() != theirs.alias() || global(ours) != global(theirs) {
        "lies in other memory"
    } else {
        let wrong = ours.pairs(theirs).find(|&(_, ours, theirs)| !Symbolic::refines(ours, theirs));
        return wrong.map_or(Ok(()), |(cell, ..)| Err(Proof::Unequal(observed(cell))));
    };
    Err(Proof::Unlike(format!("{} {how}", observed(0).whole())))
}
