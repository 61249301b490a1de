//! Proving that one program refines another for all contents of its buffers.

use std::fmt;
use std::ops::ControlFlow;

use affirun_ir::Position;

use super::{Mismatch, compare};
use crate::domain::Symbolic;
use crate::{EarlyStop, Interpreter, Observed, Run};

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
    let only_in = |ours: &crate::domain::Traps, theirs: &crate::domain::Traps, asserts: bool| {
        let lone =
            ours.iter().filter(|(trap, _)| !theirs.contains_key(trap) && (!asserts || trap.0.is_none()));
        lone.map(|(_, at)| *at).min()
    };
    if let Some(at) = only_in(&traps, &allowed_traps, false) {
        return Err(Proof::MayTrap(at));
    }
    if only_in(&allowed_traps, &traps, true).is_some() {
        return Err(Proof::Unlike("the source may abort where the target does not".into()));
    }
    let mut first = |mismatch: Mismatch<_>| {
        ControlFlow::Break(match mismatch {
            Mismatch::Cells { subject, cells, .. } => {
                Proof::Unequal(subject.at(cells.next().map_or(0, |cell| cell.0)))
            }
            mismatch => Proof::Unlike(mismatch.to_string()),
        })
    };
    compare(&expected, &found, |scalar| scalar, &mut first).break_value().map_or(Ok(()), Err)
}
