//! The ops that say which cells they touch. Any other op touches the whole of what its effects name.

use affirun_ir::{AffineExpr, AffineMap, AffineOp, MemRefOp, Op, OpKind, Transfer, Value, Values, VectorOp};

use super::views::Cell;
use crate::analysis::index::Algebra;

/// An access that says which cells it touches.
pub(crate) struct Subscripted<'a> {
    pub memref: Value,
    pub writes: bool,
    indices: Indices<'a>,
    /// The vector that it moves, when that spans several cells.
    vector: Option<Value>,
    transfer: Option<&'a Transfer>,
}

enum Indices<'a> {
    Map(&'a AffineMap, &'a [Value]),
    /// One value for each dimension, and perhaps other operands after them.
    Values(&'a [Value]),
}

#[inline]
pub(crate) fn subscripted<'a>(op: &'a Op, values: &Values) -> Option<Subscripted<'a>> {
    let operands = &op.operands[..];
    let access = |at: usize, writes, map: Option<&'a AffineMap>, vector, transfer| {
        let rest = &operands[at + 1..];
        let indices = map.map_or(Indices::Values(rest), |map| Indices::Map(map, rest));
        debug_assert!(values.ty(operands[at]).as_memref().is_some());
        Some(Subscripted { memref: operands[at], writes, indices, vector, transfer })
    };
    let on_memref = |at: usize| values.ty(operands[at]).as_memref().is_some();
    let (loaded, stored) = (op.results.first().copied(), operands.first().copied());
    match &op.kind {
        OpKind::Affine(AffineOp::Load(map)) => access(0, false, Some(map), None, None),
        OpKind::Affine(AffineOp::Store(map)) => access(1, true, Some(map), None, None),
        OpKind::Affine(AffineOp::VectorLoad(map)) => access(0, false, Some(map), loaded, None),
        OpKind::Affine(AffineOp::VectorStore(map)) => access(1, true, Some(map), stored, None),
        OpKind::MemRef(MemRefOp::Load) => access(0, false, None, None, None),
        OpKind::MemRef(MemRefOp::Store | MemRefOp::AtomicRmw(_)) => access(1, true, None, None, None),
        OpKind::Vector(VectorOp::Load | VectorOp::MaskedLoad) => access(0, false, None, loaded, None),
        OpKind::Vector(VectorOp::Store) => access(1, true, None, stored, None),
        OpKind::Vector(VectorOp::MaskedStore) => access(0, true, None, operands.last().copied(), None),
        OpKind::Vector(VectorOp::TransferRead(transfer)) if on_memref(0) => {
            access(0, false, None, loaded, Some(&**transfer))
        }
        OpKind::Vector(VectorOp::TransferWrite(transfer)) if on_memref(1) => {
            access(1, true, None, stored, Some(&**transfer))
        }
        _ => None,
    }
}

impl Subscripted<'_> {
    pub fn is_vector(&self) -> bool {
        self.vector.is_some()
    }

    /// The first cell that it touches.
    pub fn subscripts(&self, values: &Values, algebra: &Algebra) -> Option<Cell> {
        let mut cell = Cell::new();
        match self.indices {
            Indices::Map(map, operands) => {
                map.results.iter().for_each(|expr| cell.push(algebra.expr(expr, map.dims, operands)))
            }
            Indices::Values(indices) => {
                let rank = values.ty(self.memref).as_memref()?.shape.as_ref()?.len();
                indices[..rank].iter().for_each(|&index| cell.push(Some(algebra.value(index))))
            }
        }
        Some(cell)
    }

    /// How many cells a vector covers along each dimension, if that is plain. Empty for one cell.
    pub fn widths(&self, values: &Values) -> Option<Box<[i64]>> {
        let Some(vector) = self.vector else { return Some(Box::default()) };
        let memref = values.ty(self.memref).as_memref()?;
        let mut widths: Box<[i64]> = vec![1; memref.shape.as_ref()?.len()].into();
        if memref.element.as_vector().is_some() {
            return None;
        }
        let shape = &values.ty(vector).as_vector()?.shape;
        for (axis, &lanes) in shape.iter().enumerate() {
            match self.transfer.map(|transfer| &transfer.permutation.results[axis]) {
                Some(AffineExpr::Dim(dim)) => widths[*dim as usize] = lanes,
                Some(_) => {}
                None => {
                    let dim = (widths.len() + axis).checked_sub(shape.len())?;
                    widths[dim] = lanes;
                }
            }
        }
        Some(widths)
    }
}
