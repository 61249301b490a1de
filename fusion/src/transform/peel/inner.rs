//! Splits a long innermost merged loop in up to three, so that the middle part needs no guards.

use affirun_ir::Values;

use crate::analysis::cost::Machine;
use crate::analysis::{Carried, Interval, Linear, Loop, Nest, Node, Start, Var};

/// A first or last part is unrolled if it has at most this many iterations, and nodes in all.
pub(crate) const MAX_UNROLLED_TRIPS: i64 = 16;
const MAX_UNROLLED_NODES: usize = 2_000;

pub(super) fn peel(values: &mut Values, machine: &Machine, nest: &mut Nest) -> Option<()> {
    let range = nest.band.last()?.clone();
    let (start, end) = range.constant_bounds()?;
    let all = Interval::between(start, end - 1).on_grid(start, range.step);
    let mut steady = all;
    let mut steady_body = nest.body.clone();
    for node in &mut steady_body {
        let Node::Nest(guarded) = node else { continue };
        guarded.untouched = false;
        guarded.guard.retain(|condition| match *condition.terms() {
            [(Var::Value(iv), coefficient)] if iv == range.iv && !condition.overflowed() => {
                steady =
                    steady.intersect(Interval::new(Some(-condition.constant()), None).solve(coefficient));
                false
            }
            _ => true,
        });
    }
    let steady = steady.on_grid(start, range.step);
    if steady == all
        || steady.count()? / range.step < machine.long_loop() / 2
        || nest.has_reductions()
        || !nest.body.iter().all(Node::can_be_copied)
    {
        return None;
    }

    let size: usize = nest.body.iter().map(Node::size).sum();
    let parts = |from: i64, to: i64| -> Vec<(i64, i64)> {
        let trips = (to - from) / range.step;
        match trips <= MAX_UNROLLED_TRIPS && trips as usize * size <= MAX_UNROLLED_NODES {
            true => (0..trips).map(|trip| from + trip * range.step).map(|at| (at, at + 1)).collect(),
            false => vec![(from, to)],
        }
    };
    let middle = (steady.low()?, steady.high()?.checked_add(range.step)?);
    let (first, last) = (parts(start, middle.0), parts(middle.1, all.high()?.checked_add(range.step)?));
    // Three loops would be more than there were before merging.
    if [&first, &last].iter().all(|parts| parts.iter().any(|(from, to)| to - from > range.step)) {
        return None;
    }

    let guarded_body = std::mem::take(&mut nest.body);
    let inner = nest.carried.clone();
    nest.band.pop();
    for carried in &mut nest.carried {
        if let Start::Argument { argument, .. } = &mut carried.start {
            *argument = values.duplicate(*argument);
            carried.next = *argument;
        }
    }
    for bounds in first.into_iter().chain([middle]).chain(last) {
        let chained = inner.iter().zip(&mut nest.carried).map(|(inner, outer)| {
            let Start::Argument { argument, .. } = inner.start else {
                unreachable!("reductions are not peeled")
            };
            let init = std::mem::replace(&mut outer.next, values.duplicate(inner.result));
            Carried { start: Start::Argument { argument, init }, next: inner.next, result: outer.next }
        });
        let [lower, upper] = [bounds.0, bounds.1].map(|bound| [Linear::from(bound)].into());
        nest.body.push(Node::nest(Nest {
            band: vec![Loop { lower, upper, ..range }],
            carried: chained.collect(),
            body: if bounds == middle {
                steady_body.clone()
            } else {
                guarded_body.iter().cloned().map(regenerated).collect()
            },
            untouched: false,
            ..Nest::empty(nest.origin)
        }));
    }
    Some(())
}

/// A guard that is written out from the tree is dropped where it is constant.
fn regenerated(mut node: Node) -> Node {
    if let Node::Nest(nest) = &mut node {
        nest.untouched = false;
    }
    node
}
