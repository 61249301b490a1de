//! Atomic updates. Each gives the value that its cell had before.

use affirun_ir::{Op, OpKind, Reduction, Value};

use crate::dialect::arith::{is_order_free, reduction};
use crate::dialect::prelude::*;

impl<D: Domain> Machine<'_, D> {
    pub(super) fn atomic_update(&mut self, op: &Op, kind: Reduction) -> Fallible {
        let (old, operand) = (self.load_atomic(op, &op.operands[1..])?, self.stack.get(op.operands[0]));
        let format = self.format(op.results[0])?;
        let Some((combine, _)) = reduction(kind, format) else {
            return self.store_atomic(&op.operands[1..], operand, false);
        };
        let new = self.apply(Operation::plain(combine, format), &[old, operand])?;
        self.store_atomic(&op.operands[1..], new, is_order_free(combine))
    }

    /// The body's argument holds the old value at its start, and the new one at its end.
    pub(super) fn begin_atomic(&mut self, op: &Op) -> Fallible {
        let old = self.load_atomic(op, &op.operands)?;
        self.stack.set(op.body().arguments[0], old);
        Ok(())
    }

    pub(in crate::dialect) fn end_atomic(&mut self, op: &Op) -> Fallible {
        let commutes = matches!(op.body().ops[..], [Op { kind: OpKind::Compute(only, _), .. }, _] if is_order_free(only));
        self.store_atomic(&op.operands, self.stack.get(op.body().arguments[0]), commutes)
    }

    /// `cell` is a memref and its indices.
    fn load_atomic(&mut self, op: &Op, cell: &[Value]) -> Fallible<D::Scalar> {
        let (cells, indices) = (self.cells(cell[0])?, self.indices(&cell[1..], Use::Address)?);
        let address = self.locate(&cells, &indices, Touch::Atomic)?;
        let old = self.load(&cells, &indices, address)?;
        let result =
            if self.races.in_parallel() { self.leave_open(old, Openness::ParallelOrder) } else { old };
        self.stack.set(op.results[0], result);
        Ok(old)
    }

    fn store_atomic(&mut self, cell: &[Value], mut new: D::Scalar, commutes: bool) -> Fallible {
        let (cells, indices) = (self.cells(cell[0])?, self.indices(&cell[1..], Use::Address)?);
        let address = self.locate(&cells, &indices, Touch::Atomic)?;
        if self.races.in_parallel() && !commutes {
            new = self.leave_open(new, Openness::ParallelOrder);
        }
        self.store(&cells, &indices, address, new)
    }
}
