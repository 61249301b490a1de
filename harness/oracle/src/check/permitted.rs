//! Differences that MLIR permits.

use affirun_interp::{Cause, Openness, Outcome, Program, Run};
use affirun_ir::Position;

use super::difference::{Difference, Subject, is_rounding};

/// What the source leaves open that excuses a difference, and the op that leaves it open.
///
/// Only the source counts: a target may not take a freedom that the source did not give. A freedom to round
/// differently excuses a large difference only if the data is ill-conditioned, since then a small one can grow.
pub(super) fn excuse(
    difference: &Difference,
    source: &Program<'_>,
    run: &Run<'_>,
    outcome: &Outcome,
    well_conditioned: bool,
) -> Option<(Openness, Position)> {
    let met = |kind| outcome.open.iter().copied().find(|&(met, _)| met == kind);
    let reordered = met(Openness::ParallelOrder);
    let wrong = match difference {
        _ if outcome.open.is_empty() => return None,
        Difference::Value(wrong)
            if !matches!(wrong.subject, Subject::Operand { .. }) || reordered.is_none() =>
        {
            wrong
        }
        Difference::Value(_) => return reordered,
        // An open value may have steered the run, which no origin shows.
        _ if !well_conditioned => return outcome.open.first().copied(),
        Difference::Calls { .. } => return reordered.or(met(Openness::Pointer)),
        _ => return None,
    };
    let (ours, theirs) = (wrong.source.bits()?, wrong.target.bits()?);
    let origin = source.origin(run, &wrong.observed())?;
    let Cause::Open(kind) = origin.cause else { return None };
    let only_rounds = matches!(kind, Openness::InexactMath | Openness::FastMath | Openness::ReductionOrder);
    let excused = !only_rounds || !well_conditioned || is_rounding(wrong.source.ty(), ours, theirs);
    excused.then(|| (kind, origin.location.position()))
}
