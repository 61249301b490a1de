//! The `bufferization` dialect.

use affirun_ir::{BufferizationOp, Op};

use crate::dialect::prelude::*;

impl<D: Domain> Machine<'_, D> {
    pub(super) fn bufferization(&mut self, op: &Op, bufferization: &BufferizationOp) -> Fallible {
        let operands = &op.operands[..];
        match bufferization {
            BufferizationOp::AllocTensor { .. } => {
                match operands.iter().find(|&&it| self.stack.is_tensor(it)) {
                    Some(&original) => self
                        .view(original)
                        .and_then(|view| self.copy_to_tensor(op.results[0], &view))
                        .map(drop),
                    None => self.empty(op.results[0], operands).map(drop),
                }
            }
            BufferizationOp::DeallocTensor => Ok(()),
            BufferizationOp::ToTensor { writable, .. } => {
                let buffer = self.view(operands[0])?;
                let tensor = self.copy_to_tensor(op.results[0], &buffer)?;
                self.backings.insert(tensor.allocation, (buffer, *writable));
                Ok(())
            }
            BufferizationOp::ToBuffer { read_only, .. } => self.buffer_of(op, *read_only),
            BufferizationOp::Materialize { .. } => {
                let (source, destination) = (self.view(operands[0])?, self.view(operands[1])?);
                check_shape("the destination", &destination.shape(), &source.shape())?;
                let Some(&result) = op.results.first() else {
                    return self.copy(&source.cells(), &destination.cells());
                };
                self.clobber_backing(destination.allocation)?;
                self.set_view(result, &source)
            }
            BufferizationOp::Dealloc(_) => self.dealloc_unless_retained(op),
            _ => Err(unsupported(op)),
        }
    }

    /// The buffer that a tensor was read from, since the two ops cancel; for any other tensor, a new one.
    fn buffer_of(&mut self, op: &Op, read_only: bool) -> Fallible {
        let (tensor, ty) = (self.view(op.operands[0])?, self.memref_type(op.results[0])?);
        if let Some((buffer, _)) = self.backings.get(&tensor.allocation)
            && (tensor.offset, &tensor.dims) == (0, &row_major(&buffer.shape(), 1))
            && buffer.element == tensor.element
            && buffer.fits(ty)
        {
            return self.set_view(op.results[0], &buffer.clone());
        }
        let buffer = self.allocate(ty, &tensor.shape(), &[], Provenance::Tensor(op.position))?;
        self.copy(&tensor.cells(), &buffer.cells())?;
        self.memory.allocations[buffer.allocation.place()].constant = read_only;
        self.set_view(op.results[0], &buffer)
    }

    /// Frees each buffer whose condition holds, once, unless it is retained; then its result says so.
    fn dealloc_unless_retained(&mut self, op: &Op) -> Fallible {
        let (given, retained) = op.operands.split_at(op.operands.len() - op.results.len());
        let (buffers, conditions) = given.split_at(given.len() / 2);
        let mut owned = Vec::new();
        for (&buffer, &condition) in buffers.iter().zip(conditions) {
            if self.known(condition, Use::Condition)? != 0 {
                owned.push(self.view(buffer)?);
            }
        }
        let mut spared = Vec::new();
        for (&buffer, &result) in retained.iter().zip(&op.results) {
            let id = self.view(buffer)?.allocation;
            self.stack.set(result, D::known(owned.iter().any(|it| it.allocation == id).into()));
            spared.push(id);
        }
        for view in owned {
            if !spared.contains(&view.allocation) {
                spared.push(view.allocation);
                self.free_from_start(&view, op)?;
            }
        }
        Ok(())
    }

    pub(super) fn clone_buffer(&mut self, op: &Op) -> Fallible {
        let original = self.view(op.operands[0])?;
        let ty = self.memref_type(op.results[0])?;
        let copy = self.allocate(ty, &original.shape(), &[], Provenance::Heap(op.position))?;
        self.copy(&original.cells(), &copy.cells())?;
        self.set_view(op.results[0], &copy)
    }
}
