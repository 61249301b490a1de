//! Watchpoints: a run at full speed, of which an observer sees only the stores to a few cells.
//!
//! Each such store is announced after its backward slice, the loads and arithmetic of its function that gave
//! its operands. They have run already, but they dominate the store, so their values are still in registers.

use affirun_ir::{OpKind, Value};

use super::*;

pub(crate) struct Watch<'p> {
    pub cells: &'p [(AllocationId, u64)],
    pub observer: &'p mut dyn Observer,
}

impl<'p, D: Domain> Machine<'p, D> {
    #[cold]
    pub(super) fn note_store(&mut self, cells: &Cells, indices: &[i64], address: u64, value: D::Scalar) {
        if self.watch.as_ref().is_some_and(|watch| watch.cells.contains(&(cells.allocation, address))) {
            self.announce(|this| this.report(cells, indices, address, value, true));
        }
    }

    /// Shows a watch's observer the current op after its slice, and then what `report` tells it.
    pub(super) fn announce(&mut self, report: impl FnOnce(&mut Self)) {
        let Some(Watch { cells, observer }) = self.watch.take() else { return };
        self.observer = Some(observer);
        let current = self.stack.top.at;
        for at in self.backward_slice().into_iter().rev() {
            self.stack.top.at = at;
            let op = self.program.op(self.stack.top.op());
            let (element, value) = (self.stack.element(), self.defined_at(at).first().copied());
            if element.is_none() {
                self.observer.iter_mut().for_each(|observer| observer.op(&self.stack.here()));
            }
            let cell = match element {
                Some(element) => self.cells(element.shaped).ok().zip(self.indices_of(element).ok()),
                None => self.loaded_cell(op),
            };
            if let Some(((cells, indices), value)) = cell.zip(value).filter(|_| at != current) {
                let address = cells.geometry.address(&indices) as u64;
                self.report(&cells, &indices, address, self.stack.get(value), false);
            }
        }
        report(self);
        self.watch = self.observer.take().map(|observer| Watch { cells, observer });
    }

    fn defined_at(&self, at: usize) -> &'p [Value] {
        let code = self.stack.code();
        match code.instructions[at] {
            Instruction::Load(number) => std::slice::from_ref(&code.elements[number as usize].value),
            _ => &self.program.op(code.ops[at].0).results,
        }
    }

    /// The current instruction, and those that its operands come from back to the loads, latest first.
    fn backward_slice(&mut self) -> Vec<usize> {
        let (code, current) = (self.stack.code(), self.stack.top.at);
        let operands = || self.program.op(self.stack.top.op()).operands.to_vec();
        let mut wanted = self.stack.element().map_or_else(operands, |element| vec![element.value]);
        let mut slice = vec![current];
        for at in (0..current).rev() {
            let (op, defined) = (self.program.op(code.ops[at].0), self.defined_at(at));
            if !defined.iter().any(|value| wanted.contains(value)) {
                continue;
            }
            wanted.retain(|value| !defined.contains(value));
            let is_load = matches!(code.instructions[at], Instruction::Load(_))
                && defined.iter().all(|&it| self.stack.ty(it).bits().is_some());
            if matches!(op.kind, OpKind::Compute(..) | OpKind::Constant(..)) {
                wanted.extend(&op.operands);
            } else if !is_load && self.loaded_cell(op).is_none() {
                continue;
            }
            slice.push(at);
        }
        slice
    }
}
