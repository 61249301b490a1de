//! Which iterations of two nests touch the same memory. Questions about accesses are answered in two ways:
//!
//! - A [`Summary`] sees a nest from its outer loop. For each buffer it keeps the box of cells that one
//!   iteration touches, as `rate * iv + interval` along each dimension. Comparing two boxes is interval
//!   arithmetic, and summaries of merged nests stay small.
//! - A [`Query`] gives the exact bounds, steps, guards and subscripts of two accesses to the solver.
//!
//! Both only ever err towards more dependences. A subscript that is not affine, or that depends on a
//! value computed inside the nest, may be anything; so may every subscript of two different views of one
//! root. The `else` branch of a guard, the conditions of `scf` ops, and the phase of a stepped loop with
//! several lower bounds are ignored. A question that the solver cannot answer counts as a dependence.

mod cover;
mod legality;
mod query;
mod span;
mod summary;

pub(crate) use cover::covering_iteration;
pub(crate) use legality::{may_interchange, may_sink};
pub(crate) use query::{Query, proves_non_negative};
pub(crate) use span::Span;
pub(crate) use summary::{Footprint, Summary};

#[test]
fn boxes_and_the_solver_find_the_largest_distance() {
    use super::{Interval, ScopeId};
    // The cell that one nest writes, the cell that the next reads, and how far ahead the first must run.
    let cases = [
        ("%i, %j", "%i, %j + 1", Some(0)),
        ("%i, %j", "%i + 2, %j", Some(2)),
        ("%i + 3, %j", "%i, %j", Some(-3)),
        ("%i, %j", "%j, %i", Some(7)),
        ("%i, %j", "%i floordiv 2, %j", Some(-1)),
        ("%i, %j", "%i, %j + 8", None),
        ("%i * 2, %j", "%i * 2 + 1, %j", None),
    ];
    for (written, read, largest) in cases {
        super::testing::with_nests(&[("0, 0", written), (read, "0, 0")], |collector, nests| {
            let [(i, a), (j, b)] =
                [0, 1].map(|at| collector.nest(&nests[at], &nests[at].band, ScopeId::FUNCTION));
            let space = &*collector.space;
            let (stores, loads) = (Summary::new(space, &a[1..], i), Summary::new(space, &b[..1], j));
            let by_boxes = stores.pairs(&loads).find_map(|(a, b)| a.distance(b, space, ScopeId::FUNCTION));
            assert_eq!(
                by_boxes.and_then(|distance| distance.interval.high()),
                largest,
                "{written} and {read}"
            );
            let (conflict, ivs) = (
                Query::conflict(space, [(&a[1], i), (&b[0], j)]),
                [0, 1].map(|at| nests[at].band[0].iv.into()),
            );
            let occurs = |&distance: &i64| {
                !conflict
                    .clone()
                    .with_difference(ivs.each_ref(), Interval::point(distance))
                    .proves_impossible()
            };
            assert_eq!((-9..9).rev().find(occurs), largest, "{written} and {read}");
        });
    }
}
