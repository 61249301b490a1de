//! Whether the loops of one nest may be reordered.

use super::{Query, Summary};
use crate::analysis::{Access, Interval, Loop, Root, Scope, ScopeId, Space};

/// The solver is asked about at most this many pairs of accesses.
const EXACT_PAIRS: usize = 64;

/// Whether the loop `outer` may have been moved out past the loops `passed`: that must keep every
/// dependence, and every parallel loop free of races. The accesses are those of the nest in its new order.
pub(crate) fn may_interchange(
    space: &Space,
    accesses: &[Access],
    outer: ScopeId,
    passed: &[Loop],
    around: ScopeId,
) -> bool {
    let moved = space.range(outer).0;
    if passed.iter().all(|range| range.parallel) && moved.parallel
        || Summary::new(space, accesses, outer).is_parallel(space, moved.step, around)
    {
        return true;
    }
    let shared = || accesses.iter().filter(|access| !access.is_private(space, outer));
    let pairs = shared().flat_map(|a| shared().map(move |b| (a, b)));
    // A dependence is reversed when it goes forwards in the first passed loop in which it moves,
    // and backwards in the new outermost loop.
    !moved.parallel
        && pairs.filter(|(a, b)| a.conflicts_with(b)).enumerate().all(|(count, (a, b))| {
            let mut query = Query::conflict(space, [(a, outer), (b, outer)]);
            query = apart(query, moved, Interval::new(Some(1), None));
            count < EXACT_PAIRS
                && passed.iter().all(|range| {
                    let forwards = apart(query.clone(), range, Interval::new(None, Some(-1)));
                    query = apart(query.clone(), range, Interval::ZERO);
                    forwards.proves_impossible()
                })
        })
}

/// Whether the iterations of the loop `outer` may go through its body together: part by part, and within a
/// part through each of its loops. That allows making it innermost, jamming it, and splitting it at the parts.
/// The accesses are those of the body, each with the number of its part.
///
/// It holds when every dependence from one iteration to a later one stays in its part or goes to a later
/// part, and goes backwards in no inner loop. Such loops can also be tiled and jammed in any combination.
pub(crate) fn may_sink(space: &Space, accesses: &[(usize, Access)], outer: ScopeId) -> bool {
    // What follows a failed assertion must not run before it.
    if accesses.iter().any(|(_, access)| access.root == Root::TRACE) {
        return false;
    }
    let sunk = space.range(outer).0;
    let shared: Vec<_> = (accesses.iter().filter(|(_, access)| !access.is_private(space, outer)))
        .map(|(part, access)| (part, access, Summary::new(space, std::slice::from_ref(access), outer)))
        .collect();
    let pairs = shared.iter().flat_map(|a| shared.iter().map(move |b| (a, b)));
    let mut budget = 4 * EXACT_PAIRS;
    pairs.filter(|(a, b)| a.1.conflicts_with(b.1)).all(|((first, a, mine), (second, b, theirs))| {
        let mut boxes = mine.pairs(theirs).filter_map(|(a, b)| a.distance(b, space, outer));
        if boxes.all(|distance| distance.interval.is_non_negative()) {
            return true;
        }
        let Some(left) = budget.checked_sub(1) else { return false };
        budget = left;
        let carried =
            apart(Query::conflict(space, [(a, outer), (b, outer)]), sunk, Interval::new(None, Some(-1)));
        if first > second {
            return carried.proves_impossible();
        }
        space.between(a.scope, outer).filter(|(id, _)| space.encloses(*id, b.scope)).all(|(_, kind)| {
            match kind {
                Scope::Loop(range, _) => {
                    let is_never = |interval| apart(carried.clone(), range, interval).proves_impossible();
                    is_never(Interval::new(Some(1), None))
                        && (!range.parallel || is_never(Interval::new(None, Some(-1))))
                }
                _ => true,
            }
        })
    })
}

/// Requires that the first execution's iteration of a loop less the second's lies in `interval`.
fn apart<'f, 'a>(query: Query<'f, 'a>, range: &Loop, interval: Interval) -> Query<'f, 'a> {
    query.with_difference([&range.iv.into(), &range.iv.into()], interval)
}

#[test]
fn an_interchange_is_legal_unless_it_reverses_a_dependence() {
    let cases = [
        ("%i, %j", true),
        ("%i - 1, %j - 1", true),
        ("%i, %j + 1", true),
        ("%i - 1, %j + 1", false),
        ("%i + 1, %j - 1", false),
        ("%j, %i", false),
    ];
    for (read, is_legal) in cases {
        crate::analysis::testing::with_nests(&[(read, "%i, %j")], |collector, nests| {
            let band = [1, 0].map(|depth| nests[0].band[depth].clone());
            let (outer, accesses) = collector.nest(&nests[0], &band, ScopeId::FUNCTION);
            let found = may_interchange(collector.space, &accesses, outer, &band[1..], ScopeId::FUNCTION);
            assert_eq!(found, is_legal, "a[%i, %j] = a[{read}]");

            let (outer, accesses) = collector.nest(&nests[0], &nests[0].band, ScopeId::FUNCTION);
            let accesses: Vec<_> = accesses.into_iter().map(|access| (0, access)).collect();
            assert_eq!(may_sink(collector.space, &accesses, outer), is_legal, "a[%i, %j] = a[{read}]");
        });
    }
}
