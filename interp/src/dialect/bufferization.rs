//! The `bufferization` dialect.

use affirun_ir::Op;

use crate::dialect::prelude::*;

impl<D: Domain> Machine<'_, D> {
    pub(super) fn clone_buffer(&mut self, op: &Op) -> Fallible {
        let original = self.view(op.operands[0])?;
        let ty = self.memref_type(op.results[0])?;
        let copy = self.allocate(ty, &original.shape(), &[], Provenance::Heap(op.position))?;
        self.copy(&original.cells(), &copy.cells())?;
        self.set_view(op.results[0], &copy)
    }
}
