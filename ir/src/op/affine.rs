//! The `affine` dialect.

use std::sync::Arc;

use super::spelled;
use crate::{AffineMap, Extent, IntegerSet, Value};

/// An op of the `affine` dialect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AffineOp {
    /// `affine.for`: lower bound's operands, upper bound's, initial `iter_args`.
    /// The body's arguments are the induction variable and the `iter_args`.
    For(AffineFor),
    /// `affine.parallel`: the lower bounds' operands, then the upper bounds'.
    Parallel(Arc<AffineParallel>),
    /// `affine.if`: the set's operands. It has two regions; the second may have no block.
    If(IntegerSet),
    /// `affine.yield`.
    Yield,
    /// `affine.apply`: the map's operands.
    Apply(AffineMap),
    /// `affine.min`: the map's operands.
    Min(AffineMap),
    /// `affine.max`: the map's operands.
    Max(AffineMap),
    /// `affine.load`: memref, the map's operands.
    Load(AffineMap),
    /// `affine.store`: value, memref, the map's operands.
    Store(AffineMap),
    /// `affine.vector_load`: memref, the map's operands.
    VectorLoad(AffineMap),
    /// `affine.vector_store`: value, memref, the map's operands.
    VectorStore(AffineMap),
    /// `affine.prefetch`: memref, the map's operands.
    Prefetch(AffineMap, Prefetch),
    /// `affine.dma_start`: source, destination and tag, each followed by its map's operands;
    /// the number of elements; optionally the stride and the elements per stride.
    DmaStart(Arc<DmaMaps>),
    /// `affine.dma_wait`: tag, the map's operands, the number of elements.
    DmaWait(AffineMap),
    /// `affine.linearize_index`: the indices, then the dynamic entries of the basis.
    Linearize {
        /// One entry for each index, or one fewer when the outer bound is left out.
        basis: Arc<[Extent]>,
        /// Whether the indices are promised to lie within the basis.
        disjoint: bool,
    },
    /// `affine.delinearize_index`: the index, then the dynamic entries of the basis.
    Delinearize {
        /// One entry for each result, or one fewer when the outer bound is left out.
        basis: Arc<[Extent]>,
    },
}

/// The range of an `affine.for`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineFor {
    /// It starts at the largest result.
    pub lower: AffineMap,
    /// It stays below the smallest result.
    pub upper: AffineMap,
    /// A positive step.
    pub step: i64,
}

impl AffineFor {
    /// Splits the op's operands into the lower bound's, the upper bound's and the initial `iter_args`.
    pub fn split<'a>(&self, operands: &'a [Value]) -> [&'a [Value]; 3] {
        let (lower, rest) = operands.split_at(self.lower.inputs());
        let (upper, inits) = rest.split_at(self.upper.inputs());
        [lower, upper, inits]
    }
}

/// The ranges and reductions of an `affine.parallel`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineParallel {
    /// The lower bounds of all dimensions, one group after another.
    pub lower: AffineMap,
    /// How many results of `lower` belong to each dimension, which starts at their maximum.
    pub lower_groups: Vec<u32>,
    /// The upper bounds of all dimensions, one group after another.
    pub upper: AffineMap,
    /// How many results of `upper` belong to each dimension, which stays below their minimum.
    pub upper_groups: Vec<u32>,
    /// The step of each dimension.
    pub steps: Vec<i64>,
    /// How each result is formed from the yielded values.
    pub reductions: Vec<Reduction>,
}

/// The subscripts of an `affine.dma_start`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DmaMaps {
    /// Where the transfer starts in the source.
    pub source: AffineMap,
    /// Where it starts in the destination.
    pub destination: AffineMap,
    /// The cell of the tag.
    pub tag: AffineMap,
}

/// The hints of a prefetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prefetch {
    /// `write`, and not `read`.
    pub write: bool,
    /// From 0 to 3.
    pub locality: u8,
    /// `data`, and not `instr`.
    pub data: bool,
}

spelled! {
    /// How `affine.parallel` or `memref.atomic_rmw` combines two values.
    Reduction {
        AddF = "addf", AddI = "addi", AndI = "andi", Assign = "assign", MaximumF = "maximumf",
        MaxNumF = "maxnumf", MaxS = "maxs", MaxU = "maxu", MinimumF = "minimumf", MinNumF = "minnumf",
        MinS = "mins", MinU = "minu", MulF = "mulf", MulI = "muli", OrI = "ori", XOrI = "xori",
    }
}
