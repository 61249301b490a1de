//! Follows subscripts through views, so that accesses to one buffer can be compared.

use affirun_ir::{
    AffineBinary, AffineExpr, AffineMap, Extent, Layout, MemRefOp, MemRefType, Op, OpKind, Value, Values,
};
use smallvec::SmallVec;

use super::Memory;
use crate::analysis::index::{Algebra, Linear};

/// One index for each dimension; `None` where it is not known.
pub(crate) type Cell = SmallVec<[Option<Linear>; 2]>;

impl Memory<'_> {
    /// Restates `cell` of `memref` as a cell of the buffer that it is a view of, as far as that goes.
    /// Different cells of the buffer that it returns are different memory.
    pub fn base_cell(
        &self,
        mut memref: Value,
        cell: &mut Cell,
        is_vector: bool,
        values: &Values,
        algebra: &Algebra,
    ) -> Option<Value> {
        loop {
            let buffer = self.buffers[memref.into()].as_ref()?;
            let ty = values.ty(memref).as_memref()?;
            let Some(op @ Op { kind: OpKind::MemRef(kind), .. }) =
                buffer.definition.filter(|_| !buffer.is_allocation)
            else {
                return self.is_injective(ty).then_some(memref);
            };
            let source = op.operands.first().and_then(|&source| values.ty(source).as_memref());
            let source_shape = source.and_then(|source| source.shape.as_deref());
            match (kind, source_shape) {
                (MemRefOp::Cast | MemRefOp::MemorySpaceCast | MemRefOp::AssumeAlignment(_), Some(_)) => {}
                (_, Some(shape)) if !is_vector && let Some(outer) = through(op, ty, shape, cell, algebra) => {
                    *cell = outer;
                }
                _ => return self.is_injective(ty).then_some(buffer.twin.unwrap_or(memref)),
            }
            memref = op.operands[0];
        }
    }

    fn is_injective(&self, ty: &MemRefType) -> bool {
        ty.layout == Layout::Identity || !self.has_overlapping_views || is_plainly_injective(ty)
    }
}

/// Whether the op gives a view through which subscripts can be followed.
pub(crate) fn is_view(op: &Op) -> bool {
    use MemRefOp::{AssumeAlignment, Cast, CollapseShape, ExpandShape, SubView, Transpose};
    matches!(
        op.kind,
        OpKind::MemRef(
            AssumeAlignment(_) | Cast | CollapseShape(_) | ExpandShape(_) | SubView(_) | Transpose(_)
        )
    )
}

/// The cell of a view's source, whose shape is `shape`, that `cell` of the view is.
fn through(op: &Op, view: &MemRefType, shape: &[Extent], cell: &Cell, algebra: &Algebra) -> Option<Cell> {
    match &op.kind {
        OpKind::MemRef(MemRefOp::SubView(slice)) => {
            let kept = |size: &Extent| shape.len() == cell.len() || *size != Some(1);
            if slice.sizes.iter().filter(|size| kept(size)).count() != cell.len() {
                return None;
            }
            let (mut dynamic_offsets, mut indices) = (op.operands[1..].iter(), cell.iter());
            let dims = slice.offsets.iter().zip(&slice.sizes).zip(&slice.strides);
            dims.map(|((offset, size), stride)| {
                let offset =
                    offset.map(Linear::from).or_else(|| Some(algebra.value(*dynamic_offsets.next()?)))?;
                if !kept(size) {
                    return Some(Some(offset));
                }
                let (index, stride) = (indices.next()?, (*stride)?);
                Some(index.as_ref().map(|index| offset.plus_times(index, stride)))
            })
            .collect()
        }
        OpKind::MemRef(MemRefOp::ExpandShape(reshape)) => {
            let sizes = view.shape.as_ref()?;
            let joined = reshape.groups.iter().map(|group| {
                let (first, rest) = group.split_first()?;
                rest.iter().try_fold(cell[*first as usize].clone(), |outer, &dim| {
                    let (size, inner) = (sizes[dim as usize]?, cell[dim as usize].clone());
                    Some(outer.zip(inner).map(|(outer, inner)| inner.plus_times(&outer, size)))
                })
            });
            joined.collect()
        }
        OpKind::MemRef(MemRefOp::CollapseShape(reshape)) => {
            let mut outer: Cell = shape.iter().map(|_| Some(Linear::default())).collect();
            for (group, index) in reshape.groups.iter().zip(cell) {
                let (first, rest) = group.split_first()?;
                let mut index = index.clone();
                for &dim in rest.iter().rev() {
                    let size = shape[dim as usize].filter(|&size| size > 0)?;
                    let divide = |operator| Some(algebra.binary(operator, index.clone()?, size.into()));
                    outer[dim as usize] = divide(AffineBinary::Mod);
                    index = divide(AffineBinary::FloorDiv);
                }
                outer[*first as usize] = index;
            }
            Some(outer)
        }
        OpKind::MemRef(MemRefOp::Transpose(permutation)) => {
            let source_dim =
                |dim| permutation.results.iter().position(|result| *result == AffineExpr::Dim(dim));
            (0..permutation.dims).map(|dim| Some(cell[source_dim(dim)?].clone())).collect()
        }
        _ => None,
    }
}

/// Whether the op makes a buffer in which two indices might name one cell. MLIR forbids such layouts
/// but does not check, and people write them, for instance to broadcast with a stride of zero.
pub(super) fn may_overlap_itself(op: &Op, values: &Values) -> bool {
    let sets_layout = match &op.kind {
        OpKind::MemRef(MemRefOp::ReinterpretCast(_) | MemRefOp::Alloc | MemRefOp::Alloca) => true,
        OpKind::MemRef(MemRefOp::SubView(slice)) => {
            slice.strides.iter().any(|stride| matches!(stride, None | Some(0)))
        }
        _ => false,
    };
    sets_layout && values.ty(op.results[0]).as_memref().is_some_and(|ty| !is_plainly_injective(ty))
}

fn is_plainly_injective(ty: &MemRefType) -> bool {
    match (&ty.layout, &ty.shape) {
        (Layout::Identity, _) => true,
        (Layout::Strided { strides, .. }, Some(shape)) => strides_are_apart(shape, strides).is_some(),
        (Layout::Map(map), _) => keeps_every_dim(map),
        _ => false,
    }
}

/// Each stride must step over all that the smaller ones reach.
fn strides_are_apart(shape: &[Extent], strides: &[Extent]) -> Option<()> {
    let moving = shape.iter().zip(strides).filter(|(size, _)| **size != Some(1));
    let mut dims: Vec<(i64, Extent)> =
        moving.map(|(size, stride)| Some(((*stride)?.checked_abs()?, *size))).collect::<Option<_>>()?;
    dims.sort_unstable();
    let mut reach = Some(0_i64);
    for (stride, size) in dims {
        let below = reach.filter(|&reach| reach < stride)?;
        reach = size.and_then(|size| stride.checked_mul(size - 1)?.checked_add(below));
    }
    Some(())
}

/// Whether the map only permutes and tiles.
fn keeps_every_dim(map: &AffineMap) -> bool {
    (0..map.dims).map(AffineExpr::Dim).all(|dim| {
        map.results.iter().any(|result| match result {
            AffineExpr::Binary(AffineBinary::FloorDiv, sides) if sides[0] == dim => {
                map.results.contains(&AffineExpr::Binary(AffineBinary::Mod, sides.clone()))
            }
            _ => *result == dim,
        })
    })
}
