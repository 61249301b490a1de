//! Which ops a run reached.

use affirun_interp::{Observer, OpId, Place};

/// The ops that ran, and the loops that had an iteration.
#[derive(Default)]
pub(crate) struct Coverage {
    ops: OpSet,
    loops: OpSet,
}

#[derive(Default)]
struct OpSet(Vec<u64>);

impl OpSet {
    #[inline]
    fn insert(&mut self, op: OpId) {
        let word = op.index() / 64;
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (op.index() % 64);
    }

    fn word(&self, at: usize) -> u64 {
        self.0.get(at).copied().unwrap_or(0)
    }

    fn extend(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

impl Observer for Coverage {
    fn op(&mut self, place: &Place<'_>) {
        self.ops.insert(place.id());
    }

    fn iteration(&mut self, place: &Place<'_>) {
        self.loops.insert(place.id());
    }
}

impl Coverage {
    pub fn extend(&mut self, other: &Self) {
        self.ops.extend(&other.ops);
        self.loops.extend(&other.loops);
    }

    pub fn ran(&self, op: OpId) -> bool {
        self.ops.word(op.index() / 64) >> (op.index() % 64) & 1 == 1
    }

    pub fn ran_a_loop(&self) -> bool {
        !self.loops.0.is_empty()
    }

    /// Whether every loop that had an iteration in `other` had one here.
    pub fn has_loops_of(&self, other: &Self) -> bool {
        other.loops.0.iter().enumerate().all(|(at, theirs)| theirs & !self.loops.word(at) == 0)
    }
}
