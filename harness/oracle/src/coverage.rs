//! Which ops a run reached.

use affirun_interp::{Observer, Place};
use fixedbitset::FixedBitSet;

/// The ops that ran, and the loops that had an iteration, by their ids.
#[derive(Default)]
pub(crate) struct Coverage {
    pub ops: FixedBitSet,
    pub loops: FixedBitSet,
}

impl Observer for Coverage {
    fn op(&mut self, place: &Place<'_>) {
        self.ops.grow_and_insert(place.id().index());
    }

    fn iteration(&mut self, place: &Place<'_>) {
        self.loops.grow_and_insert(place.id().index());
    }
}

impl Coverage {
    pub fn extend(&mut self, other: &Self) {
        self.ops.union_with(&other.ops);
        self.loops.union_with(&other.loops);
    }
}
