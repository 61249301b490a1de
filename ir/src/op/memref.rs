//! The `memref` dialect.

use std::sync::Arc;

use super::{Prefetch, Reduction};
use crate::{AffineMap, Extent, Text};

/// An op of the `memref` dialect, or `bufferization.clone`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum MemRefOp {
    /// `memref.alloc`: one size for each `?` of the shape, then the layout's symbols.
    Alloc,
    /// `memref.alloca`: as [`MemRefOp::Alloc`].
    Alloca,
    /// `memref.alloca_scope`.
    AllocaScope,
    /// `memref.alloca_scope.return`.
    AllocaScopeReturn,
    /// `memref.realloc`: the memref, and the new size if that is dynamic.
    Realloc,
    /// `memref.dealloc`: the memref.
    Dealloc,
    /// `bufferization.clone`: the memref.
    Clone,
    /// `memref.get_global` of the named global.
    GetGlobal(Text),
    /// `memref.load`: memref, indices.
    Load,
    /// `memref.store`: value, memref, indices.
    Store,
    /// `memref.atomic_rmw`: value, memref, indices.
    AtomicRmw(Reduction),
    /// `memref.prefetch`: memref, indices.
    Prefetch(Prefetch),
    /// `memref.copy`: source, destination.
    Copy,
    /// `memref.dma_start`: source and its indices, destination and its indices, the number of
    /// elements, tag and its indices; optionally the stride and the elements per stride.
    DmaStart,
    /// `memref.dma_wait`: tag, its indices, the number of elements.
    DmaWait,
    /// `memref.dim`: memref, the dimension's number.
    Dim,
    /// `memref.rank`: the memref.
    Rank,
    /// `memref.cast`: the memref.
    Cast,
    /// `memref.memory_space_cast`: the memref.
    MemorySpaceCast,
    /// `memref.subview`: the memref, then the dynamic offsets, sizes and strides.
    SubView(Arc<Slice>),
    /// `memref.reinterpret_cast`: as [`MemRefOp::SubView`], with one offset.
    ReinterpretCast(Arc<Slice>),
    /// `memref.view`: a memref of bytes, the byte offset, one size for each `?` of the result.
    View,
    /// `memref.expand_shape`: the memref, then the dynamic entries of the output shape.
    ExpandShape(Arc<Reshape>),
    /// `memref.collapse_shape`: the memref.
    CollapseShape(Arc<Reshape>),
    /// `memref.reshape`: the memref, and a memref that holds the new shape.
    Reshape,
    /// `memref.transpose` by a permutation: the memref.
    Transpose(AffineMap),
    /// `memref.extract_strided_metadata`: the memref. It gives base, offset, sizes and strides.
    ExtractStridedMetadata,
    /// `memref.extract_aligned_pointer_as_index`: the memref.
    ExtractAlignedPointer,
    /// `memref.assume_alignment` to this many bytes: the memref, which is also its result.
    AssumeAlignment(u32),
}

/// Offsets, sizes and strides. Each `None` takes the op's next dynamic operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The offsets.
    pub offsets: Vec<Extent>,
    /// The sizes.
    pub sizes: Vec<Extent>,
    /// The strides.
    pub strides: Vec<Extent>,
}

/// How dimensions are split or joined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reshape {
    /// For each dimension of the lower-rank side, the dimensions that it is on the other.
    pub groups: Vec<Vec<u32>>,
    /// The result's shape for `expand_shape`; empty for `collapse_shape`.
    pub output_shape: Vec<Extent>,
}
