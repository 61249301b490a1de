//! The `memref` dialect: here the ops that make, free, read and write buffers, and in `view` the others.

mod alignment;
mod atomic;
mod dma;
mod view;

use affirun_ir::{MemRefOp, Op, Value};

use rustc_hash::FxHashMap;

pub(super) use dma::{Endpoint, further};

use crate::dialect::prelude::*;

pub(super) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op, memref: &MemRefOp) {
    match memref {
        MemRefOp::AllocaScope => {
            lowering.emit(Instruction::EnterScope);
            lowering.region(&op.regions[0], &op.results);
            lowering.emit(Instruction::LeaveScope);
        }
        MemRefOp::GenericAtomicRmw => {
            lowering.emit(Instruction::Op);
            lowering.region(&op.regions[0], &op.body().arguments);
            lowering.emit(Instruction::Resume);
        }
        MemRefOp::AllocaScopeReturn | MemRefOp::AtomicYield => lowering.leave(&op.operands),
        _ => lowering.emit(Instruction::Op),
    }
}

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn memref(&mut self, op: &'p Op, memref: &MemRefOp) -> Fallible {
        let operands = &op.operands[..];
        match memref {
            MemRefOp::Alloc => self.alloc(op, Provenance::Heap(op.position)).map(drop),
            MemRefOp::Alloca => {
                let id = self.alloc(op, Provenance::Stack(op.position))?;
                self.allocas.push(id);
                Ok(())
            }
            MemRefOp::Realloc => self.realloc(op),
            MemRefOp::Dealloc => {
                let view = self.view(operands[0])?;
                self.free_from_start(&view, op)
            }
            MemRefOp::GetGlobal(name) => {
                let number = self.program.global(self.stack.top.function.scope, name);
                let view =
                    self.global(number.ok_or_else(|| Halt::unsupported(format!("the global @{name}")))?)?;
                self.set_view(op.results[0], &view)
            }
            MemRefOp::Load => {
                let indices = self.indices(&operands[1..], Use::Address)?;
                self.check_alignment(op, operands[0], &indices)?;
                self.load_value(op.results[0], operands[0], &indices)
            }
            MemRefOp::Store => {
                let indices = self.indices(&operands[2..], Use::Address)?;
                self.check_alignment(op, operands[1], &indices)?;
                self.store_value(operands[0], operands[1], &indices)
            }
            MemRefOp::AtomicRmw(kind) => self.atomic_update(op, *kind),
            MemRefOp::GenericAtomicRmw => self.begin_atomic(op),
            MemRefOp::DistinctObjects => self.distinct_objects(op),
            MemRefOp::Prefetch(_) => Ok(()),
            MemRefOp::AssumeAlignment(alignment) => self.assume_alignment(op, (*alignment).into()),
            MemRefOp::Copy => {
                let (from, to) = (self.cells(operands[0])?, self.cells(operands[1])?);
                let [ours, theirs] = [&from, &to].map(|cells| cells.geometry.shape().collect::<Indices>());
                if ours != theirs {
                    return Err(Halt::broken(format!(
                        "a copy from the shape {ours:?} to the shape {theirs:?}"
                    )));
                }
                self.note_overlap([&from, &to], true)?;
                self.copy(&from, &to)
            }
            MemRefOp::DmaStart => self.memref_dma(operands),
            MemRefOp::DmaWait => {
                let tag = self.endpoint(&mut &operands[..])?;
                self.dma_wait(tag)
            }
            _ => self.describe_or_view(op, memref),
        }
    }

    fn alloc(&mut self, op: &Op, source: Provenance) -> Fallible<AllocationId> {
        let mut dynamic = op.operands.iter();
        let (ty, sizes) = self.sized(op.results[0], &mut dynamic)?;
        let symbols = self.indices(dynamic.as_slice(), Use::Size)?;
        let view = self.allocate(ty, &sizes, &symbols, source)?;
        self.set_allocated(op, &view)?;
        Ok(view.allocation)
    }

    fn set_allocated(&mut self, op: &Op, view: &View) -> Fallible {
        let allocation = &mut self.memory.allocations[view.allocation.place()];
        allocation.alignment = op.alignment().unwrap_or(1);
        allocation.start = Some(view.start());
        self.set_view(op.results[0], view)
    }

    /// A view may be freed in its buffer's place only if it is no slice, and starts where that does or is its base.
    pub(super) fn free_from_start(&mut self, view: &View, op: &Op) -> Fallible {
        let start = self.memory.live(view.allocation).ok().and_then(|allocation| allocation.start);
        if view.is_slice || view.start() != 0 && start.is_some_and(|start| start != view.start()) {
            let (buffer, _) = self.memory.history(view.allocation);
            return Err(Halt::broken(format!("a view at byte {} of {buffer} is freed", view.start())));
        }
        self.free(view.allocation, op.position)
    }

    fn realloc(&mut self, op: &Op) -> Fallible {
        let mut old = self.view(op.operands[0])?;
        let (ty, sizes) = self.sized(op.results[0], &mut op.operands[1..].iter())?;
        let mut new = self.allocate(ty, &sizes, &[], Provenance::Heap(op.position))?;
        self.set_allocated(op, &new)?;
        for (old, new) in old.dims.iter_mut().zip(&mut new.dims) {
            old.size = old.size.min(new.size);
            new.size = old.size;
        }
        self.copy(&old.cells(), &new.cells())?;
        self.free_from_start(&old, op)
    }

    /// Memrefs that do overlap cannot be used.
    fn distinct_objects(&mut self, op: &Op) -> Fallible {
        let all: Vec<_> = op.operands.iter().map(|&memref| self.cells(memref)).collect::<Fallible<_>>()?;
        let (mut owners, mut overlaps) = (FxHashMap::default(), vec![false; all.len()]);
        for (number, cells) in all.iter().enumerate() {
            if all.iter().filter(|other| other.allocation == cells.allocation).count() > 1 {
                self.charge(cells.geometry.len())?;
                self.memory.budget.spend(cells.geometry.len().saturating_mul(64))?;
                for address in cells.geometry.addresses() {
                    let owner = *owners.entry((cells.allocation, address)).or_insert(number);
                    if owner != number {
                        (overlaps[owner], overlaps[number]) = (true, true);
                    }
                }
            }
        }
        self.memory.budget.refund(64 * owners.len() as u64);
        for ((&result, &memref), overlaps) in op.results.iter().zip(&op.operands).zip(overlaps) {
            if overlaps { self.set_poison(result)? } else { self.stack.assign(result, memref) }
        }
        Ok(())
    }

    /// Loads a scalar, or a vector that runs along the last dimensions.
    pub fn load_value(&mut self, result: Value, memref: Value, indices: &[i64]) -> Fallible {
        let cells = self.cells(memref)?;
        if self.stack.ty(result).lane_shape().is_some() {
            return self.load_lanes(result, &cells, indices);
        }
        let value = self.read(&cells, indices)?;
        if self.stack.shaped(result).is_some() {
            return self.load_memref(result, value);
        }
        self.stack.set(result, value);
        Ok(())
    }

    /// Gives `result` the memref that has this number among those that were stored.
    fn load_memref(&mut self, result: Value, number: D::Scalar) -> Fallible {
        if D::content(number) == Content::Undefined {
            return self.set_lanes(result, |_| number);
        }
        let stored = D::bits(number).and_then(|number| self.stored_memrefs.get(number as usize));
        let stored = stored.filter(|stored| stored.len() == self.stack.lanes(result).len());
        let stored = stored.ok_or_else(|| Halt::unsupported("reading other bytes as a memref"))?;
        self.stack.lanes_mut(result).copy_from_slice(stored);
        Ok(())
    }

    pub fn store_value(&mut self, value: Value, memref: Value, indices: &[i64]) -> Fallible {
        let cells = self.cells(memref)?;
        match self.stack.ty(value).lane_shape() {
            Some(_) => self.store_lanes(value, &cells, indices),
            None if self.stack.shaped(value).is_some() => {
                self.memory.budget.spend(size_of_val(self.stack.lanes(value)) as u64)?;
                self.stored_memrefs.push(self.stack.lanes(value).into());
                self.write(&cells, indices, D::known(self.stored_memrefs.len() as u64 - 1))
            }
            None => self.write(&cells, indices, self.stack.get(value)),
        }
    }
}
