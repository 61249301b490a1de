//! Writes out the ops on temporaries that are contracted or recomputed.

use affirun_ir::{AffineBinary, AffineOp, MemRefOp, Op, OpKind, Value, ValueList};

use super::{Emitter, derived};
use crate::transform::{Contraction, Shrunk};

impl<'a> Emitter<'_, 'a> {
    /// Writes out what takes the op's place, or returns false if it is on no such temporary.
    pub(super) fn op_on_temporary(&mut self, op: &'a Op, out: &mut Vec<Op>) -> bool {
        let buffer = match &op.kind {
            OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca) => op.results[0],
            OpKind::MemRef(MemRefOp::Dealloc | MemRefOp::Dim)
            | OpKind::Affine(AffineOp::Load(_) | AffineOp::VectorLoad(_)) => op.operands[0],
            OpKind::Affine(AffineOp::Store(_) | AffineOp::VectorStore(_)) => op.operands[1],
            _ => return false,
        };
        let Some(contraction) = self.contractions.get(&buffer) else { return false };
        match (contraction, &op.kind) {
            // The algebra knows the size.
            (_, OpKind::MemRef(MemRefOp::Dim)) => {}
            (Contraction::Shrunk(shrunk), OpKind::Affine(_)) => self.shrunk_access(op, shrunk, out),
            (Contraction::Shrunk(Shrunk { owner: Some(_), .. }), _) => {}
            (Contraction::Shrunk(_), OpKind::MemRef(MemRefOp::Dealloc)) => return false,
            (Contraction::Shrunk(shrunk), _) => self.allocate(op, shrunk, out),
            // The value that was last stored stands in for the buffer.
            (Contraction::Forwarded, OpKind::Affine(AffineOp::Store(_))) => {
                let stored = self.operand(op.operands[0], op, out);
                self.current[buffer.into()] = Some(stored);
            }
            (Contraction::Forwarded, OpKind::Affine(_)) => {
                self.current[op.results[0].into()] = self.current[buffer.into()]
            }
            (Contraction::Recomputed(slice), OpKind::Affine(_)) => {
                let value = self.at_iteration(&slice.iterations[&op.results[0]], |this| {
                    this.nodes(&slice.nodes, out);
                    this.operand(slice.stored, op, out)
                });
                self.current[op.results[0].into()] = Some(value);
            }
            (Contraction::Forwarded | Contraction::Recomputed(_), _) => {}
        }
        true
    }

    fn allocate(&mut self, alloc: &Op, shrunk: &Shrunk, out: &mut Vec<Op>) {
        let buffer = alloc.results[0];
        let old = self.values.ty(buffer).as_memref().and_then(|ty| ty.shape.clone()).unwrap_or_default();
        let dynamic = old.iter().zip(&shrunk.dims).filter(|(size, _)| size.is_none()).zip(&alloc.operands);
        let kept = dynamic.filter(|((_, window), _)| window.size.is_none());
        let sizes: ValueList = kept.map(|(_, &size)| self.operand(size, alloc, out)).collect();
        let new = self.define_like(buffer);
        self.values.set_type(new, shrunk.ty.clone());
        self.current[buffer.into()] = Some(new);
        let mut op = derived(alloc, alloc.kind.clone(), &sizes, &[new]);
        op.attributes.clone_from(&alloc.attributes);
        out.push(op);
    }

    fn shrunk_access(&mut self, op: &Op, shrunk: &Shrunk, out: &mut Vec<Op>) {
        let algebra = &self.algebra;
        let forms = self.subscripts(op).into_iter().zip(&shrunk.dims).map(|(subscript, window)| {
            let index = algebra.resolve(&subscript?.minus(&window.origin));
            Some(match window.size {
                Some(1) => 0.into(),
                Some(size) if window.ring => algebra.binary(AffineBinary::Mod, index, size.into()),
                _ => index,
            })
        });
        match forms.collect() {
            Some(forms) => self.with_subscripts(op, forms, out),
            None => self.overflowed = true,
        }
    }

    /// Writes one iteration of a loop, with the buffers that it owns around it.
    pub(super) fn with_private_buffers<T>(
        &mut self,
        iv: Value,
        out: &mut Vec<Op>,
        write: impl FnOnce(&mut Self, &mut Vec<Op>) -> T,
    ) -> T {
        let private = self.private.get(&iv).cloned().unwrap_or_default();
        private.iter().for_each(|(alloc, shrunk)| self.allocate(alloc, shrunk, out));
        let result = write(self, out);
        for (alloc, _) in
            private.iter().filter(|(alloc, _)| matches!(alloc.kind, OpKind::MemRef(MemRefOp::Alloc)))
        {
            let buffer = self.operand(alloc.results[0], alloc, out);
            out.push(derived(alloc, MemRefOp::Dealloc, &[buffer], &[]));
        }
        result
    }
}
