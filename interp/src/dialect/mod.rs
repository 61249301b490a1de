//! What each op means, in a file or folder for each dialect.
//!
//! An op is an arm of its dialect's `match`, written in the operations of the [`Machine`]. One that has regions
//! or successors also has an arm in its dialect's `lower`, which says in what order they run.
//! An op that has no arm is unsupported.

mod affine;
mod arith;
mod bufferization;
mod builtin;
mod cf;
mod complex;
mod elementwise;
mod func;
mod index;
mod linalg;
mod math;
mod memref;
mod scf;
mod tensor;
mod test;
mod vector;

use affirun_ir::{AffineOp, Compute, MemRefOp, Op, OpKind, UnknownOp};
pub use arith::from_integer;
pub(crate) use elementwise::Computed;
use prelude::*;

use crate::acts_as_call;

/// What the dialects are written in.
mod prelude {
    pub(super) use super::{Computed, position, unsupported};
    pub(super) use crate::code::{Element, Function, Instruction, Label, Lowering, Nest, Scope};
    pub(super) use crate::domain::{Content, Domain, Operation};
    pub(super) use crate::format::{Format, lane_count, lane_shape};
    pub(super) use crate::machine::{
        Dimensions, Machine, Trips, check_shape, check_size, check_sizes, map_point,
    };
    pub(super) use crate::memory::{Cells, Dim, Dims, Geometry, Indices, Touch, View, row_major};
    pub(super) use crate::openness::Liberty;
    pub(super) use crate::stop::{Fallible, Halt};
    pub(super) use crate::{AllocationId, Openness, Provenance, UndefinedBehaviour, Use};
}

pub(crate) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op) {
    match &op.kind {
        OpKind::Affine(affine) => affine::lower(lowering, op, affine),
        OpKind::Cf(cf) => cf::lower(lowering, op, cf),
        OpKind::Call(func) => func::lower(lowering, func),
        OpKind::MemRef(memref) => memref::lower(lowering, op, memref),
        OpKind::Scf(scf) => scf::lower(lowering, op, scf),
        OpKind::Linalg(linalg) => linalg::lower(lowering, op, linalg),
        OpKind::Structured(structured) => linalg::lower_structured(lowering, op, structured),
        OpKind::Tensor(tensor) => tensor::lower(lowering, op, tensor),
        OpKind::UnrealizedCast => builtin::lower_cast(lowering, op),
        OpKind::Unreachable => {
            lowering.emit(Instruction::Op);
            lowering.leave(&[]);
        }
        _ => lowering.emit(Instruction::Op),
    }
}

impl<'p, D: Domain> Machine<'p, D> {
    /// Executes an op, as far as its first region if that was lowered.
    pub fn op(&mut self, op: &'p Op) -> Fallible {
        match &op.kind {
            OpKind::Constant(_, literal) if self.stack.is_tensor(op.results[0]) => {
                self.tensor_constant(op, literal)
            }
            OpKind::Constant(_, literal) => self.constant(op, literal),
            OpKind::Poison | OpKind::Undef => self.set_poison(op.results[0]),
            OpKind::Compute(compute @ (Compute::ScalingExtF | Compute::ScalingTruncF(_)), flags) => {
                self.scale(op, *compute, *flags)
            }
            OpKind::Compute(compute, flags) if self.stack.is_tensor(op.results[0]) => {
                self.compute_tensors(op, *compute, *flags)
            }
            OpKind::Unreachable => Err(Halt::broken("`ub.unreachable` is reached")),
            OpKind::Compute(compute, flags) => self.compute(op, *compute, *flags),
            OpKind::Affine(affine) => self.affine(op, affine),
            OpKind::MemRef(MemRefOp::Clone) => self.clone_buffer(op),
            OpKind::Cf(cf) => self.cf(op, cf),
            OpKind::Complex(complex, flags) => self.complex(op, *complex, *flags),
            OpKind::Call(func) => self.func(op, func),
            OpKind::MemRef(memref) => self.memref(op, memref),
            OpKind::Scf(scf) => self.scf(op, scf),
            OpKind::Vector(vector) => self.vector(op, vector),
            OpKind::Bufferization(bufferization) => self.bufferization(op, bufferization),
            OpKind::Linalg(linalg) => self.linalg(op, linalg),
            OpKind::Structured(structured) => self.structured(op, structured),
            OpKind::Tensor(tensor) => self.tensor(op, tensor),
            OpKind::Unknown(unknown) => self.unknown_op(op, unknown),
            _ => Err(unsupported(op)),
        }
    }

    /// Goes on with an op where its lowering put an [`Instruction::Resume`].
    pub fn resume(&mut self, op: &'p Op) -> Fallible {
        match &op.kind {
            OpKind::Affine(affine) => self.resume_affine(op, affine),
            OpKind::Structured(structured) => self.resume_structured(op, structured),
            OpKind::Tensor(tensor) => self.resume_tensor(op, tensor),
            OpKind::Scf(scf) => self.resume_scf(op, scf),
            OpKind::MemRef(MemRefOp::GenericAtomicRmw) => self.end_atomic(op),
            _ => Err(unsupported(op)),
        }
    }

    /// The cell that an op read when it last ran, if it is a load of a scalar.
    pub fn loaded_cell(&mut self, op: &Op) -> Option<(Cells, Indices)> {
        self.stack.ty(*op.results.first()?).bits()?;
        let indices = match &op.kind {
            OpKind::Affine(AffineOp::Load(map)) => self.map(map, &op.operands[1..], Use::Address),
            OpKind::MemRef(MemRefOp::Load) => self.indices(&op.operands[1..], Use::Address),
            _ => return None,
        };
        self.cells(op.operands[0]).ok().zip(indices.ok())
    }

    fn unknown_op(&mut self, op: &'p Op, unknown: &UnknownOp) -> Fallible {
        let has_stub = self.program.stubs.named(&unknown.name).is_some() || acts_as_call(&unknown.name);
        if has_stub && op.regions.is_empty() && unknown.successors.is_empty() {
            self.call_stub(op, &unknown.name, &op.operands)
        } else {
            self.test_op(op, unknown)
        }
    }
}

/// The row-major position of a point of a box.
fn position(point: impl IntoIterator<Item = i64>, shape: &[i64]) -> usize {
    point
        .into_iter()
        .zip(shape)
        .fold(0i64, |position, (index, &size)| position.wrapping_mul(size).wrapping_add(index)) as usize
}

fn unsupported(op: &Op) -> Halt {
    Halt::unsupported(format!("the op `{}`", op.name()))
}
