//! The steps that change the tree, each with its own argument for legality. They leave the ops alone.

mod contract;
mod copies;
mod merge;
mod peel;
mod recompute;
mod registers;
mod schedule;

use affirun_ir::{AffineBinary, Op, OpKind, Value, Values};
pub(crate) use contract::{Contraction, Contractions, Shrunk, contract, regenerate};
pub(crate) use copies::expand_copies;
pub(crate) use merge::{Fit, Progress, merge};
pub(crate) use peel::peel;
pub(crate) use recompute::recompute;
pub(crate) use registers::keep_in_registers;
use rustc_hash::FxHashSet;
pub(crate) use schedule::{Stage, has_candidates, schedule};
use typed_arena::Arena;

use crate::analysis::cost::{Estimator, Machine};
use crate::analysis::{Bounds, Collector, Linear, Loop, Memory, Nest, Space};
use crate::remark::Remarks;

/// What it takes to give a nest new loops and ops, and look at it again.
pub(crate) struct Editor<'e, 'a> {
    pub values: &'e mut Values,
    pub memory: &'e Memory<'a>,
    pub space: &'e mut Space<'a>,
    /// Holds the ops that the tree has and the function does not.
    pub new_ops: &'a Arena<Op>,
}

impl<'a> Editor<'_, 'a> {
    pub fn collector(&mut self) -> Collector<'_, 'a> {
        Collector { values: self.values, memory: self.memory, space: self.space }
    }

    fn estimator(&mut self, machine: Machine) -> Estimator<'_, 'a> {
        Estimator { machine, values: self.values, memory: self.memory, space: self.space, inlined: None }
    }

    /// A new op with the source location of `origin`.
    fn op(&self, origin: &Op, kind: impl Into<OpKind>, operands: &[Value], results: &[Value]) -> &'a Op {
        let op = self.new_ops.alloc(Op::new(kind, operands, results));
        (op.position, op.location) = (origin.position, origin.location.clone());
        op
    }

    /// Loops that count the iterations of a resolved one from zero, in tiles if `tile` is above 1, and its
    /// induction variable in terms of theirs. It must have one lower bound, and one upper if `reversed`.
    fn recount(&mut self, old: &Loop<'a>, tile: i64, reversed: bool) -> (Vec<Loop<'a>>, Linear) {
        let divide =
            |length: Linear, by: i64| self.space.algebra.binary(AffineBinary::CeilDiv, length, by.into());
        let trips: Bounds =
            old.upper.iter().map(|upper| divide(upper.minus(&old.lower[0]), old.step)).collect();
        let counter = |iv, upper| Loop { iv, lower: [0.into()].into(), upper, step: 1, ..*old };

        let outer = self.values.duplicate(old.iv);
        let mut loops = vec![counter(outer, trips.iter().map(|trips| divide(trips.clone(), tile)).collect())];
        let mut count = Linear::from(outer).times(tile);
        if tile > 1 {
            let inner = self.values.duplicate(old.iv);
            let has_partial_tile =
                |trips: &&Linear| trips.as_constant().is_none_or(|trips| trips % tile != 0);
            let left = trips.iter().filter(has_partial_tile).map(|trips| trips.minus(&count));
            loops.push(counter(inner, [tile.into()].into_iter().chain(left).collect()));
            count = count.plus_times(&inner.into(), 1);
        }
        if reversed {
            count = trips[0].minus(&count).plus(-1);
        }
        (loops, old.lower[0].clone().plus_times(&count, old.step))
    }
}

/// What one round leaves for the next.
#[derive(Default)]
pub(crate) struct History {
    /// The induction variables of the loops that merging made, and of others whose temporaries may shrink.
    merged: FxHashSet<Value>,
    /// The temporaries that have been marked as fresh in some block.
    fresh: FxHashSet<Value>,
    /// The work that recomputation has added, in ops.
    extra_work: f64,
    pub remarks: Remarks,
}

impl History {
    /// Whether merging made the nest's innermost loop.
    fn is_merged(&self, nest: &Nest) -> bool {
        nest.band.last().is_some_and(|range| self.merged.contains(&range.iv))
    }
}
