//! The `memref` dialect: here the ops that make, free, read and write buffers, and in `view` the others.

mod view;

use affirun_ir::{MemRefOp, Op, Reduction, Value};

use super::arith::{is_order_free, reduction};
use crate::dialect::prelude::*;

pub(super) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op, memref: &MemRefOp) {
    match memref {
        MemRefOp::AllocaScope => {
            lowering.emit(Instruction::EnterScope);
            lowering.region(&op.regions[0], &op.results);
            lowering.emit(Instruction::LeaveScope);
        }
        MemRefOp::AllocaScopeReturn => lowering.leave(&op.operands),
        _ => lowering.emit(Instruction::Op),
    }
}

/// One end of a DMA transfer.
pub(super) struct Endpoint {
    pub memref: Value,
    pub indices: Indices,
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
                self.free(view.allocation, op.position)
            }
            MemRefOp::GetGlobal(name) => {
                let number = self.program.global(self.stack.top.function.scope, name);
                let view =
                    self.global(number.ok_or_else(|| Halt::unsupported(format!("the global @{name}")))?)?;
                self.set_view(op.results[0], &view)
            }
            MemRefOp::Load => {
                let indices = self.indices(&operands[1..], Use::Address)?;
                self.load_value(op.results[0], operands[0], &indices)
            }
            MemRefOp::Store => {
                let indices = self.indices(&operands[2..], Use::Address)?;
                self.store_value(operands[0], operands[1], &indices)
            }
            MemRefOp::AtomicRmw(kind) => self.atomic_update(op, *kind),
            // A transfer is complete as soon as it starts.
            MemRefOp::Prefetch(_) | MemRefOp::DmaWait => Ok(()),
            MemRefOp::Copy => {
                let (from, to) = (self.cells(operands[0])?, self.cells(operands[1])?);
                let [ours, theirs] = [&from, &to].map(|cells| cells.geometry.shape().collect::<Indices>());
                if ours != theirs {
                    return Err(Halt::broken(format!(
                        "a copy from the shape {ours:?} to the shape {theirs:?}"
                    )));
                }
                self.copy(&from, &to)
            }
            MemRefOp::DmaStart => self.memref_dma(operands),
            _ => self.describe_or_view(op, memref),
        }
    }

    fn alloc(&mut self, op: &Op, source: Provenance) -> Fallible<AllocationId> {
        let mut dynamic = op.operands.iter();
        let (ty, sizes) = self.sized(op.results[0], &mut dynamic)?;
        let symbols = self.indices(dynamic.as_slice(), Use::Size)?;
        let view = self.allocate(ty, &sizes, &symbols, source)?;
        self.set_view(op.results[0], &view)?;
        Ok(view.allocation)
    }

    fn realloc(&mut self, op: &Op) -> Fallible {
        let mut old = self.view(op.operands[0])?;
        let (ty, sizes) = self.sized(op.results[0], &mut op.operands[1..].iter())?;
        let mut new = self.allocate(ty, &sizes, &[], Provenance::Heap(op.position))?;
        self.set_view(op.results[0], &new)?;
        for (old, new) in old.dims.iter_mut().zip(&mut new.dims) {
            old.size = old.size.min(new.size);
            new.size = old.size;
        }
        self.copy(&old.cells(), &new.cells())?;
        self.free(old.allocation, op.position)
    }

    /// Loads a scalar, or a vector that runs along the last dimensions.
    pub fn load_value(&mut self, result: Value, memref: Value, indices: &[i64]) -> Fallible {
        let cells = self.cells(memref)?;
        if self.stack.ty(result).as_vector().is_some() {
            return self.load_lanes(result, &cells, indices, None);
        }
        let value = self.read(&cells, indices)?;
        self.stack.set(result, value);
        Ok(())
    }

    pub fn store_value(&mut self, value: Value, memref: Value, indices: &[i64]) -> Fallible {
        let cells = self.cells(memref)?;
        match self.stack.ty(value).as_vector() {
            Some(_) => self.store_lanes(value, &cells, indices, None),
            None => self.write(&cells, indices, self.stack.get(value)),
        }
    }

    fn atomic_update(&mut self, op: &Op, kind: Reduction) -> Fallible {
        let (cells, indices) = (self.cells(op.operands[1])?, self.indices(&op.operands[2..], Use::Address)?);
        let address = self.locate(&cells, &indices, Touch::Atomic)?;
        let (mut old, operand) = (self.load(&cells, &indices, address)?, self.stack.get(op.operands[0]));
        let combine = reduction(kind, cells.format).map(|(combine, _)| combine);
        let mut new = match combine {
            Some(combine) => self.apply(Operation::plain(combine, cells.format), &[old, operand])?,
            None => operand,
        };
        if self.races.in_parallel() {
            old = self.leave_open(old, Openness::ParallelOrder);
            if !combine.is_some_and(is_order_free) {
                new = self.leave_open(new, Openness::ParallelOrder);
            }
        }
        self.stack.set(op.results[0], old);
        self.store(&cells, &indices, address, new)
    }

    fn memref_dma(&mut self, operands: &[Value]) -> Fallible {
        let endpoint = |this: &mut Self, operands: &[Value]| -> Fallible<Endpoint> {
            let rank = this.view(operands[0])?.dims.len();
            Ok(Endpoint { memref: operands[0], indices: this.indices(&operands[1..=rank], Use::Address)? })
        };
        let from = endpoint(self, operands)?;
        let operands = &operands[1 + from.indices.len()..];
        let to = endpoint(self, operands)?;
        let operands = &operands[1 + to.indices.len()..];
        let tag = endpoint(self, &operands[1..])?;
        self.dma(from, to, operands[0], &operands[2 + tag.indices.len()..])
    }

    /// Moves `count` elements that follow each other in row-major order. `striding`, the stride and the
    /// elements per stride, makes it skip some on the side whose memory space has the lower number.
    pub(super) fn dma(&mut self, from: Endpoint, to: Endpoint, count: Value, striding: &[Value]) -> Fallible {
        let count = self.index(count, Use::Size)?;
        let (stride, chunk) = match self.indices(striding, Use::Size)?[..] {
            [stride, chunk] => (stride, chunk),
            _ => (1, 1),
        };
        if count < 0 || chunk < 1 || count % chunk != 0 {
            return Err(Halt::broken(format!("a transfer of {count} elements in chunks of {chunk}")));
        }
        let space = |memref| -> Fallible<u64> {
            let space = self.memref_type(memref)?.space.as_ref();
            Ok(space.map_or(0, |space| {
                space.0.split([' ', ':']).next().and_then(|n| n.parse().ok()).unwrap_or(1)
            }))
        };
        let strides =
            if space(from.memref)? <= space(to.memref)? { [stride, chunk] } else { [chunk, stride] };
        let element = &self.memref_type(from.memref)?.element;
        let lanes = lane_count(element) as i64;
        if *element != self.memref_type(to.memref)?.element {
            return Err(Halt::unsupported("a transfer between memrefs of different element types"));
        }
        let (source, target) = (self.cells(from.memref)?, self.cells(to.memref)?);
        let start = |endpoint: Endpoint| -> Indices {
            endpoint.indices.into_iter().chain(lane_shape(element).iter().map(|_| 0)).collect()
        };
        let (from, to) = (start(from), start(to));
        self.for_each_point(&[count / chunk, chunk.saturating_mul(lanes)], |this, _, point| {
            let [read, written] = strides
                .map(|stride| stride.saturating_mul(point[0]).saturating_mul(lanes).saturating_add(point[1]));
            let value = this.read(&source, &further(&source, &from, read)?)?;
            this.write(&target, &further(&target, &to, written)?, value)
        })
    }
}

/// The indices that come `distance` cells after `start` in row-major order. The first may leave its dimension.
fn further(cells: &Cells, start: &[i64], mut distance: i64) -> Fallible<Indices> {
    let mut indices = Indices::from_slice(start);
    if !cells.geometry.contains(start) {
        return Ok(indices);
    }
    for (dim, (index, Dim { size, .. })) in indices.iter_mut().zip(&cells.geometry.dims).enumerate().rev() {
        let reach = index.saturating_add(distance);
        (*index, distance) =
            if dim == 0 { (reach, 0) } else { (reach.rem_euclid(*size), reach.div_euclid(*size)) };
    }
    if distance == 0 {
        Ok(indices)
    } else {
        Err(Halt::broken("a transfer of several elements with a memref of rank 0"))
    }
}
