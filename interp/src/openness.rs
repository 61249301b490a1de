//! The kinds of freedom that MLIR leaves.

use affirun_ir::Position;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::Provenance;

/// Why MLIR allows another result than the one that this interpreter gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Openness {
    #[error("the bits of a NaN are read")]
    NanBits,
    #[error("maxnumf or minnumf chooses between zeros of both signs")]
    SignedZeros,
    #[error("a fastmath flag allows another result")]
    FastMath,
    #[error("a math function may round differently")]
    InexactMath,
    #[error("a float reduction may be done in another order")]
    ReductionOrder,
    #[error("the iterations of a parallel loop may have their effects in another order")]
    ParallelOrder,
    #[error("a pointer is read as an index")]
    Pointer,
    #[error("an index is delinearized outside its outer bound")]
    OuterBound,
    #[error("an alignment is promised that the buffer need not have")]
    Alignment,
    #[error("a vector is stored past the end of its memref")]
    StorePastEnd,
    #[error("an offset of a gather or scatter leaves its row")]
    OffsetPastRow,
    #[error("a reduction that must not overflow may be done in another order")]
    OverflowOrder,
    #[error("a vector is loaded past the end of its allocation")]
    LoadPastEnd,
    #[error("an op whose points have no order touches a cell at several of them")]
    Race,
    #[error("a tensor outlives what its buffer held")]
    StaleTensor,
}

impl Openness {
    /// Whether it changes only how a result is rounded.
    #[doc(hidden)]
    pub fn is_rounding(self) -> bool {
        matches!(self, Self::InexactMath | Self::FastMath | Self::ReductionOrder)
    }
}

/// One use of a freedom that no value shows. A target may make only those that its source does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Liberty {
    /// A promise of so many bytes' alignment, for an argument, a global or else any local buffer.
    Alignment(Option<Provenance>, u64),
    /// The event of this number is in a parallel loop.
    UnorderedEvent(usize),
    UnorderedOverflow,
    LoadPastEnd,
    Race,
    StaleTensor,
}

/// The liberties of a run, each with the first op that took it.
pub(crate) type Liberties = IndexMap<Liberty, Position, FxBuildHasher>;

/// The first freedom that the target takes and the source does not, with the op that does.
pub(crate) fn unlicensed(source: &Liberties, target: &Liberties) -> Option<(Openness, Position)> {
    let (liberty, &position) = target.iter().find(|(liberty, _)| !source.contains_key(*liberty))?;
    let kind = match liberty {
        Liberty::Alignment(..) => Openness::Alignment,
        Liberty::UnorderedEvent(_) => Openness::ParallelOrder,
        Liberty::UnorderedOverflow => Openness::OverflowOrder,
        Liberty::LoadPastEnd => Openness::LoadPastEnd,
        Liberty::Race => Openness::Race,
        Liberty::StaleTensor => Openness::StaleTensor,
    };
    Some((kind, position))
}
