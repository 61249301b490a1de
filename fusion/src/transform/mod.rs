//! The steps that change the tree, each with its own argument for legality. They leave the ops alone.

mod contract;
mod merge;
mod peel;
mod recompute;

use affirun_ir::{Value, Values};
pub(crate) use contract::{Contraction, Contractions, Shrunk, contract};
pub(crate) use merge::{Fit, Progress, merge};
pub(crate) use peel::peel;
pub(crate) use recompute::recompute;
use rustc_hash::FxHashSet;

use crate::analysis::{Collector, Memory, Nest, Space};
use crate::remark::Remarks;

/// What it takes to give a nest new loops and look at it again.
pub(crate) struct Editor<'e, 'a> {
    pub values: &'e mut Values,
    pub memory: &'e Memory<'a>,
    pub space: &'e mut Space<'a>,
}

impl<'a> Editor<'_, 'a> {
    pub fn collector(&mut self) -> Collector<'_, 'a> {
        Collector { values: self.values, memory: self.memory, space: self.space }
    }
}

/// What one round leaves for the next.
#[derive(Default)]
pub(crate) struct History {
    /// The induction variables of the loops that merging made.
    merged: FxHashSet<Value>,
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
