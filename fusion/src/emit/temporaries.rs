//! Writes out the ops on temporaries that are contracted or recomputed.

use affirun_ir::{AffineBinary, AffineOp, MemRefOp, Op, OpKind, Value, ValueList};

use super::{Emitter, derived};
use crate::analysis::{Linear, is_view, subscripted};
use crate::transform::{Contraction, Shrunk};

impl<'a> Emitter<'_, 'a> {
    /// Writes out what takes the op's place, or returns false if it is on no such temporary.
    pub(super) fn op_on_temporary(&mut self, op: &'a Op, out: &mut Vec<Op>) -> bool {
        let access = subscripted(op, self.values).map(|access| (access.memref, access.writes));
        let buffer = match &op.kind {
            OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca) => op.results[0],
            OpKind::MemRef(MemRefOp::Dealloc | MemRefOp::Dim) => op.operands[0],
            _ if is_view(op) => op.operands[0],
            _ if let Some((memref, _)) = access => memref,
            _ => return false,
        };
        let buffer = self.memory.viewed(buffer);
        let Some(contraction) = self.contractions.get(&buffer) else { return false };
        match (contraction, access) {
            (Contraction::Shrunk(shrunk), Some(_)) => {
                self.overflowed |= self.shrunk_access(op, shrunk, out).is_none()
            }
            (Contraction::Shrunk(shrunk @ Shrunk { owner: None, .. }), None) => match op.kind {
                OpKind::MemRef(MemRefOp::Dealloc) => return false,
                OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca) => {
                    self.allocate(op, op.kind.clone(), shrunk, out)
                }
                _ => {}
            },
            // The value that was last stored stands in for the buffer.
            (Contraction::Forwarded, Some((_, true))) => {
                let stored = self.operand(op.operands[0], op, out);
                self.bind(buffer, Some(stored));
            }
            (Contraction::Forwarded, Some(_)) => self.bind(op.results[0], self.current[buffer.into()]),
            (Contraction::Recomputed(slice), Some(_)) => {
                let value = self.at_iteration(&slice.iterations[&op.results[0]], |this| {
                    this.nodes(&slice.nodes, out);
                    this.operand(slice.stored, op, out)
                });
                self.bind(op.results[0], Some(value));
            }
            // The algebra knows the sizes, and accesses go past the views.
            (_, None) => {}
        }
        true
    }

    fn allocate(&mut self, alloc: &Op, kind: OpKind, shrunk: &Shrunk, out: &mut Vec<Op>) {
        let buffer = alloc.results[0];
        let old = self.values.ty(buffer).as_memref().and_then(|ty| ty.shape.clone()).unwrap_or_default();
        let dynamic = old.iter().zip(&shrunk.dims).filter(|(size, _)| size.is_none()).zip(&alloc.operands);
        let kept = dynamic.filter(|((_, window), _)| window.size.is_none());
        let sizes: ValueList = kept.map(|(_, &size)| self.operand(size, alloc, out)).collect();
        let new = self.define_like(buffer);
        self.values.set_type(new, shrunk.ty.clone());
        self.bind(buffer, Some(new));
        let mut op = derived(alloc, kind, &sizes, &[new]);
        op.attributes.clone_from(&alloc.attributes);
        out.push(op);
    }

    /// `None` if a subscript overflows.
    fn shrunk_access(&mut self, op: &Op, shrunk: &Shrunk, out: &mut Vec<Op>) -> Option<()> {
        let (algebra, access) = (&*self.algebra, subscripted(op, self.values)?);
        let mut cell = access.subscripts(self.values, algebra)?;
        let buffer =
            self.memory.base_cell(access.memref, &mut cell, access.is_vector(), self.values, algebra)?;
        let forms = cell.into_iter().zip(&shrunk.dims).map(|(subscript, window)| {
            let index = algebra.resolve(&subscript?.minus(&window.origin));
            Some(match window.size {
                Some(1) => 0.into(),
                Some(size) if window.ring => algebra.binary(AffineBinary::Mod, index, size.into()),
                _ => index,
            })
        });
        let mut forms: Vec<Linear> = forms.collect::<Option<_>>()?;
        if shrunk.is_flat {
            let mut digits = forms.into_iter().zip(&shrunk.dims);
            forms =
                vec![algebra.recombined(digits.try_fold(Linear::default(), |outer, (index, window)| {
                    Some(index.plus_times(&outer, window.size?))
                })?)];
        }
        let (map, inputs) = self.map(forms);
        let kind = match (access.writes, access.is_vector()) {
            (false, false) => AffineOp::Load(map),
            (false, true) => AffineOp::VectorLoad(map),
            (true, false) => AffineOp::Store(map),
            (true, true) => AffineOp::VectorStore(map),
        };
        let first = op.operands[..usize::from(access.writes)].iter().chain([&buffer]);
        let operands = first.map(|&operand| self.operand(operand, op, out)).chain(inputs).collect();
        let new = self.like(op, kind, operands, out);
        // A promise of alignment was about the old buffer.
        new.attributes.retain(|(name, _)| !matches!(&**name, "alignment" | "nontemporal"));
        Some(())
    }

    /// Writes one iteration of a loop, with the buffers that it owns around it.
    pub(super) fn with_private_buffers<T>(
        &mut self,
        iv: Value,
        out: &mut Vec<Op>,
        write: impl FnOnce(&mut Self, &mut Vec<Op>) -> T,
    ) -> T {
        let private = self.private.get(&iv).cloned().unwrap_or_default();
        private.iter().for_each(|(alloc, shrunk)| self.allocate(alloc, MemRefOp::Alloc.into(), shrunk, out));
        let result = write(self, out);
        for (alloc, _) in &private {
            let buffer = self.operand(alloc.results[0], alloc, out);
            out.push(derived(alloc, MemRefOp::Dealloc, &[buffer], &[]));
        }
        result
    }
}
