//! The `index` dialect and LLVM's minima and maxima, which are `arith` ops by other names.

use affirun_ir::Compute;

/// The `arith` op that means the same as an `index` or `llvm` op.
#[inline(always)]
pub(super) fn in_arith(op: Compute) -> Compute {
    use Compute::*;
    match op {
        IndexAdd => AddI,
        IndexSub => SubI,
        IndexMul => MulI,
        IndexDivS => DivSI,
        IndexDivU => DivUI,
        IndexRemS => RemSI,
        IndexRemU => RemUI,
        IndexCeilDivS => CeilDivSI,
        IndexCeilDivU => CeilDivUI,
        IndexFloorDivS => FloorDivSI,
        IndexMaxS | LlvmSMax => MaxSI,
        IndexMaxU | LlvmUMax => MaxUI,
        IndexMinS | LlvmSMin => MinSI,
        IndexMinU | LlvmUMin => MinUI,
        IndexShL => ShLI,
        IndexShRS => ShRSI,
        IndexShRU => ShRUI,
        IndexAnd => AndI,
        IndexOr => OrI,
        IndexXOr => XOrI,
        IndexCastS => IndexCast,
        IndexCastU => IndexCastUI,
        IndexCmp(predicate) => CmpI(predicate),
        other => other,
    }
}
