//! The `vector` dialect.

use std::sync::Arc;

use super::{Flags, spelled};
use crate::{AffineMap, Extent, Text};

/// An op of the `vector` dialect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum VectorOp {
    /// `vector.print`: the value, unless it prints a string or only punctuation.
    Print(Print),
    /// `vector.load`: memref, indices.
    Load,
    /// `vector.store`: value, memref, indices.
    Store,
    /// `vector.maskedload`: memref, indices, mask, pass-through.
    MaskedLoad,
    /// `vector.maskedstore`: memref, indices, mask, value.
    MaskedStore,
    /// `vector.transfer_read`: memref, indices, padding, and perhaps a mask.
    TransferRead(Arc<Transfer>),
    /// `vector.transfer_write`: value, memref, indices, and perhaps a mask.
    TransferWrite(Arc<Transfer>),
    /// `vector.broadcast`: a scalar or vector.
    Broadcast,
    /// `vector.extract` at a position: the vector, the position's dynamic entries.
    Extract(Arc<[Extent]>),
    /// `vector.insert` at a position: value, vector, the position's dynamic entries.
    Insert(Arc<[Extent]>),
    /// `vector.from_elements`: the lanes.
    FromElements,
    /// `vector.shape_cast`: the vector.
    ShapeCast,
    /// `vector.transpose` by a permutation: the vector.
    Transpose(Arc<[i64]>),
    /// `vector.shuffle` by a mask: two vectors.
    Shuffle(Arc<[i64]>),
    /// `vector.step`.
    Step,
    /// `vector.fma`: three vectors.
    Fma,
    /// `vector.reduction`: the vector, and perhaps an accumulator.
    Reduction(Combiner, Flags),
    /// `vector.create_mask`: how many lanes are set along each dimension.
    CreateMask,
    /// `vector.constant_mask` with this many lanes set along each dimension.
    ConstantMask(Arc<[i64]>),
    /// `vector.mask`: the mask, and perhaps a pass-through. Its region holds the masked op.
    Mask,
    /// `vector.yield`.
    Yield,
}

/// What `vector.print` prints beside its operand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Print {
    /// A string, with its escapes resolved.
    pub text: Option<Text>,
    /// What follows.
    pub punctuation: Punctuation,
}

/// How a transfer's vector lies in its memref.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// For each vector dimension, the memref dimension that it runs along, or 0 for a broadcast.
    pub permutation: AffineMap,
    /// For each vector dimension, whether it is promised to stay inside the memref.
    pub in_bounds: Vec<bool>,
}

spelled! {
    /// What `vector.print` ends with.
    Punctuation {
        None = "no_punctuation", NewLine = "newline", Comma = "comma", Open = "open", Close = "close",
    }
}

spelled! {
    /// How `vector.reduction` combines lanes.
    Combiner {
        Add = "add", Mul = "mul", MinUI = "minui", MinSI = "minsi", MinNumF = "minnumf",
        MaxUI = "maxui", MaxSI = "maxsi", MaxNumF = "maxnumf", And = "and", Or = "or", Xor = "xor",
        MinimumF = "minimumf", MaximumF = "maximumf",
    }
}
