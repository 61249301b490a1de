//! The kinds of freedom that MLIR leaves.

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
}
