//! Takes the guards out of the loop around innermost ones that LLVM checks for overlapping buffers.
//!
//! LLVM makes that check once for all iterations of the outer loop, also those that a guard skips. Their rows
//! lie outside the buffer, often in the next one, and then the innermost loop never takes its vector form.

use affirun_ir::AffineBinary;

use crate::analysis::cost::{Machine, iterations, levels};
use crate::analysis::{Algebra, Bounds, Linear, Loop, Nest, Node, ScopeId, Var};
use crate::transform::Editor;

/// The most nodes that all parts together may have.
const MAX_NODES: usize = 6_000;
/// A loop of up to so many iterations may stand between the two.
const MAX_SHORT: i64 = 4;

/// Whether a guard on the last loop of the band stands around such an innermost loop.
pub(super) fn needs_peeling<'a>(
    editor: &mut Editor<'_, 'a>,
    machine: &Machine,
    nest: &Nest<'a>,
    inside: ScopeId,
) -> bool {
    let Some(range) = nest.band.last() else { return false };
    let mut pending: Vec<(&Node, ScopeId, bool)> =
        nest.body.iter().map(|node| (node, inside, false)).collect();
    while let Some((node, scope, is_guarded)) = pending.pop() {
        let Node::Nest(inner) = node else { continue };
        let is_guarded = is_guarded || inner.guard.iter().any(|condition| coefficient(condition, range) != 0);
        let inside = editor.space.enter_nest(inner, scope);
        // LLVM unrolls short loops first.
        let short = inner
            .band
            .iter()
            .take_while(|range| range.reach().is_some_and(|reach| reach <= MAX_SHORT))
            .count();
        if short == inner.band.len() && inner.has_inner_loops() {
            pending.extend(inner.body.iter().map(|node| (node, inside, is_guarded)));
        } else if is_guarded
            && !inner.band.is_empty()
            && short + 1 >= inner.band.len()
            && !inner.has_inner_loops()
        {
            let levels = levels(editor.space, inside);
            let iteration =
                editor.estimator(*machine).statements(inner).iteration(&levels[levels.len() - 1], &[]);
            if iterations(&levels) > 4.0 * machine.negligible && iteration.overlap_checks() > 0.0 {
                return true;
            }
        }
    }
    false
}

fn coefficient(condition: &Linear, range: &Loop) -> i64 {
    condition.terms().iter().find(|term| term.0 == Var::Value(range.iv)).map_or(0, |term| term.1)
}

/// Visits the nests that only guards separate from a body, each before those in it.
fn for_each_guarded<'a>(nodes: &mut [Node<'a>], visit: &mut impl FnMut(&mut Nest<'a>)) {
    for node in nodes {
        let Node::Nest(nest) = node else { continue };
        visit(nest);
        if nest.band.is_empty() {
            nest.untouched = false;
            for_each_guarded(&mut nest.body, visit);
        }
    }
}

pub(super) fn peel(algebra: &Algebra, nest: &mut Nest) -> Option<()> {
    let range = nest.band.last()?.clone();
    (nest.carried.is_empty() && range.step == 1 && nest.body.iter().all(Node::can_be_copied)).then_some(())?;
    // Each condition that bounds the loop by what is known before it, as where it starts or stops to hold.
    let is_known = |value| range.bounds().any(|bound| algebra.mentions(bound, &mut |other| other == value));
    let mut limits: Vec<(Linear, Linear, bool)> = Vec::new();
    for_each_guarded(&mut nest.body.clone(), &mut |guarded| {
        for condition in &guarded.guard {
            let factor = coefficient(condition, &range);
            let rest = condition.clone().plus_times(&range.iv.into(), -factor);
            if factor != 0 && !rest.overflowed() && !algebra.mentions(&rest, &mut |value| !is_known(value)) {
                let quotient = algebra.binary(AffineBinary::FloorDiv, rest, factor.abs().into());
                let limit = if factor > 0 { quotient.times(-1) } else { quotient.plus(1) };
                limits.push((condition.clone(), limit, factor > 0));
            }
        }
    });
    // Each part, and which conditions hold in all of it or in none of it.
    let mut parts: Vec<(Bounds, Bounds, Vec<Option<bool>>)> = Vec::new();
    let constants: Option<Vec<i64>> = limits.iter().map(|(_, limit, _)| limit.as_constant()).collect();
    if let Some(((start, end), constants)) = range.constant_bounds().zip(constants) {
        let mut cuts: Vec<i64> =
            constants.iter().filter(|at| (start..end).contains(at)).copied().chain([start, end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        (start < end).then_some(())?;
        parts.extend(cuts.windows(2).map(|part| {
            let holds = constants
                .iter()
                .zip(&limits)
                .map(|(&limit, (.., starts))| Some((part[0] >= limit) == *starts));
            ([part[0].into()].into(), [part[1].into()].into(), holds.collect())
        }));
    } else {
        let side = |starts: bool| {
            let all = limits.iter().filter(|limit| limit.2 == starts).map(|limit| limit.1.clone());
            let own = if starts { &range.lower } else { &range.upper };
            // The tightest of them all, if they differ by constants.
            all.chain(own.iter().cloned()).try_fold(own[0].clone(), |best, limit| {
                Some(if (limit.offset_from(&best)? > 0) == starts { limit } else { best })
            })
        };
        let (from, to) = (side(true)?, side(false)?);
        let with =
            |bounds: &Bounds, more: &[&Linear]| bounds.iter().chain(more.iter().copied()).cloned().collect();
        let unknown = vec![None; limits.len()];
        if range.lower[..] != [from.clone()] {
            parts.push((range.lower.clone(), with(&range.upper, &[&from]), unknown.clone()));
        }
        parts.push(([from.clone()].into(), [to.clone()].into(), vec![Some(true); limits.len()]));
        if range.upper[..] != [to.clone()] {
            parts.push(([from, to].into_iter().collect(), range.upper.clone(), unknown));
        }
    }
    (parts.len() > 1 && parts.len() * nest.body.iter().map(Node::size).sum::<usize>() <= MAX_NODES)
        .then_some(())?;

    let body = std::mem::take(&mut nest.body);
    nest.band.pop();
    for (lower, upper, holds) in parts {
        let mut body = body.clone();
        for_each_guarded(&mut body, &mut |guarded| {
            let truth = |condition: &Linear| {
                limits.iter().position(|limit| limit.0 == *condition).and_then(|at| holds[at])
            };
            guarded.untouched &= guarded.guard.is_empty();
            for condition in &mut guarded.guard {
                *condition =
                    truth(condition).map_or(condition.clone(), |holds| Linear::from(i64::from(holds) - 1));
            }
        });
        let band = vec![Loop { lower, upper, ..range }];
        nest.body.push(Node::nest(Nest { band, body, untouched: false, ..Nest::empty(nest.origin) }));
    }
    Some(())
}
