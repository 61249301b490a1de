//! The one question that every op answers: what may it do to memory?

use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, CfOp, FuncOp, MemRefOp, Op, OpKind, Transfer, Value, Values, VectorOp,
};
use smallvec::SmallVec;

use super::Callees;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Read(Value),
    /// A write or a free.
    Write(Value),
    /// Code that we cannot see may reach the buffer from now on.
    Escape(Value),
    /// It may read, write and free whatever has escaped.
    Outside,
    /// Its place among the ops of its kind can be observed.
    Ordered,
}

/// Reports the effects of an op, but not of the ops in its regions.
pub(crate) fn effects(op: &Op, values: &Values, callees: &Callees, report: &mut impl FnMut(Effect)) {
    let is_buffer = |value: Value| values.ty(value).as_memref().is_some();
    if let Some(access) = subscripted(op, values) {
        report(if access.writes { Effect::Write(access.memref) } else { Effect::Read(access.memref) });
        if access.writes && is_buffer(op.operands[0]) && op.operands[0] != access.memref {
            report(Effect::Escape(op.operands[0]));
        }
        return;
    }
    let understood = match &op.kind {
        OpKind::Constant(..) | OpKind::Poison | OpKind::Undef | OpKind::Compute(..) | OpKind::Scf(_) => true,
        OpKind::Affine(op) => !matches!(op, AffineOp::DmaStart(_) | AffineOp::DmaWait(_)),
        OpKind::Vector(VectorOp::Print(_)) | OpKind::Cf(CfOp::Assert(_)) => return report(Effect::Ordered),
        OpKind::Vector(_) | OpKind::Cf(_) => true,
        OpKind::MemRef(kind) => memref_effects(kind, &op.operands, report),
        OpKind::Call(FuncOp::Return | FuncOp::Constant(_)) => true,
        OpKind::Call(FuncOp::Call(name)) => callees.report(name, &op.operands, report),
        _ => false,
    };
    if !understood {
        let mut escape = |op: &Op| {
            op.operands
                .iter()
                .filter(|&&value| is_buffer(value))
                .for_each(|&value| report(Effect::Escape(value)));
        };
        // Its regions may run at any later time.
        op.walk(&mut escape);
        report(Effect::Outside);
        report(Effect::Ordered);
    }
}

fn memref_effects(kind: &MemRefOp, operands: &[Value], report: &mut impl FnMut(Effect)) -> bool {
    match kind {
        MemRefOp::Dealloc | MemRefOp::Realloc => report(Effect::Write(operands[0])),
        // A clone may be the same buffer as its source, which `roots` allows for.
        MemRefOp::Clone => report(Effect::Read(operands[0])),
        MemRefOp::Reshape => report(Effect::Read(operands[1])),
        MemRefOp::Copy => {
            report(Effect::Read(operands[0]));
            report(Effect::Write(operands[1]));
        }
        MemRefOp::ExtractAlignedPointer => report(Effect::Escape(operands[0])),
        MemRefOp::Alloc
        | MemRefOp::Alloca
        | MemRefOp::AllocaScope
        | MemRefOp::AllocaScopeReturn
        | MemRefOp::GetGlobal(_)
        | MemRefOp::Prefetch(_)
        | MemRefOp::Dim
        | MemRefOp::Rank
        | MemRefOp::Cast
        | MemRefOp::MemorySpaceCast
        | MemRefOp::SubView(_)
        | MemRefOp::ReinterpretCast(_)
        | MemRefOp::View
        | MemRefOp::ExpandShape(_)
        | MemRefOp::CollapseShape(_)
        | MemRefOp::Transpose(_)
        | MemRefOp::ExtractStridedMetadata
        | MemRefOp::AssumeAlignment(_) => {}
        _ => return false,
    }
    true
}

/// An access that says which cells it touches.
pub(crate) struct Subscripted<'a> {
    pub memref: Value,
    pub writes: bool,
    pub indices: Indices<'a>,
    /// The vector that it moves, when that spans several cells.
    vector: Option<Value>,
    transfer: Option<&'a Transfer>,
}

pub(crate) enum Indices<'a> {
    Map(&'a AffineMap, &'a [Value]),
    /// One value for each dimension, and perhaps other operands after them.
    Values(&'a [Value]),
}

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

    /// How many cells it covers along each dimension, if that is plain.
    pub fn widths(&self, values: &Values) -> Option<SmallVec<[i64; 4]>> {
        let memref = values.ty(self.memref).as_memref()?;
        let mut widths = SmallVec::from_elem(1, memref.shape.as_ref()?.len());
        let Some(vector) = self.vector else { return Some(widths) };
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
