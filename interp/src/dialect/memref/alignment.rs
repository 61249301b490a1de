//! Promises of alignment.
//!
//! Every allocation is taken to begin at a multiple of any alignment. A promise that fails even then is broken.
//! One that holds only then, and not by the allocation's own `alignment`, is noted as open.

use affirun_ir::{Op, Value};

use crate::dialect::prelude::*;

impl<D: Domain> Machine<'_, D> {
    /// Checks the `alignment` attribute of an access that begins at `indices`.
    #[inline]
    pub(in crate::dialect) fn check_alignment(
        &mut self,
        op: &Op,
        memref: Value,
        indices: &[i64],
    ) -> Fallible {
        let Some(alignment) = op.alignment() else { return Ok(()) };
        let cells = self.cells(memref)?;
        let address = cells.geometry.address(indices);
        if self.is_aligned(&cells, address, alignment)? {
            return Ok(());
        }
        let (buffer, _) = self.memory.history(cells.allocation);
        Err(Halt::broken(format!(
            "index {indices:?} is at byte {address} of {buffer}, which is not aligned to {alignment} bytes"
        )))
    }

    pub(super) fn assume_alignment(&mut self, op: &Op, alignment: u64) -> Fallible {
        let cells = self.cells(op.operands[0])?;
        if !self.memory.is_live(cells.allocation)
            || self.is_aligned(&cells, cells.geometry.offset, alignment)?
        {
            self.stack.assign(op.results[0], op.operands[0]);
            return Ok(());
        }
        self.set_poison(op.results[0])
    }

    fn is_aligned(&mut self, cells: &Cells, address: i64, alignment: u64) -> Fallible<bool> {
        let known = self.memory.live(cells.allocation)?.alignment.max(cells.format.width().bytes.into());
        if alignment > known {
            self.note_open(Openness::Alignment);
            // Nothing pairs the local buffers of two programs.
            let owner = Some(self.memory.history(cells.allocation).0)
                .filter(|owner| matches!(owner, Provenance::Argument(_) | Provenance::Global(_)));
            // A promise includes every lesser one.
            for power in known.ilog2() + 1..=alignment.ilog2() {
                self.take_liberty(Liberty::Alignment(owner.clone(), 1 << power));
            }
        }
        Ok((address as u64).is_multiple_of(alignment))
    }
}
