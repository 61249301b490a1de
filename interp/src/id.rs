//! The numbers by which ops and allocations are known.

/// An op of an [`Interpreter`](crate::Interpreter).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(pub(crate) u32);

impl OpId {
    /// The op's place in its `ops`, for side tables kept as vectors. The ops of stubs come after those.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One of a run's allocations. Those of arguments and globals have the same ids in every run of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AllocationId(pub(crate) u64);

impl AllocationId {
    #[inline(always)]
    pub(crate) fn place(self) -> usize {
        self.0 as u32 as usize
    }
}
