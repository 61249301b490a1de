//! The `bufferization` dialect.

use affirun_ir::Op;

use crate::Provenance;
use crate::domain::Domain;
use crate::machine::Machine;
use crate::stop::Fallible;

impl<D: Domain> Machine<'_, D> {
    pub(super) fn clone_buffer(&mut self, op: &Op) -> Fallible {
        let original = self.view(op.operands[0])?;
        let copy = self.allocate(
            self.memref_type(op.results[0])?,
            &original.shape(),
            &[],
            Provenance::Heap(op.position),
        )?;
        self.copy(&original.cells(), &copy.cells())?;
        self.set_view(op.results[0], &copy)
    }
}
