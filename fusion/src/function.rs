//! What every step of one round shares.

use affirun_ir::{Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::contract::Contraction;
use crate::dependence::Frames;
use crate::index::Algebra;
use crate::memory::{Callees, Memory};
use crate::remark::Remarks;
use crate::tree::Nest;

/// One function's analyses, and the rewrites that are decided but stand outside its tree.
pub(crate) struct Function<'a> {
    pub options: &'a Options,
    pub callees: &'a Callees,
    pub values: &'a mut Values,
    pub history: &'a mut History,
    pub memory: Memory<'a>,
    pub algebra: Algebra,
    pub frames: Frames<'a>,
    /// The temporaries that shrink or go.
    pub contractions: FxHashMap<Value, Contraction<'a>>,
}

impl Function<'_> {
    /// Whether the buffer is a temporary with just so many accesses, and with no `dim` that needs it.
    pub fn is_plain_temporary(&self, buffer: Value, accesses: usize) -> bool {
        self.memory.temporary_accesses(buffer) == Some(accesses)
            && self.memory.dims_of(buffer).iter().all(|&dim| self.algebra.is_defined(dim))
    }

    /// Whether merging made the nest's innermost loop.
    pub fn is_merged(&self, nest: &Nest) -> bool {
        nest.band.last().is_some_and(|range| self.history.merged.contains(&range.iv))
    }
}

/// What one round leaves for the next.
#[derive(Default)]
pub(crate) struct History {
    /// The induction variables of the loops that merging made.
    pub merged: FxHashSet<Value>,
    /// The work that recomputation has added, in ops.
    pub extra_work: f64,
    pub remarks: Remarks,
}
