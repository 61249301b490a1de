//! Reading, writing, making and freeing memory, with every check.

use affirun_ir::{Extent, MemRefType, Position, Slice, Value};

use super::*;
use crate::Access;
use crate::openness::Liberty;

impl<'p, D: Domain> Machine<'p, D> {
    pub fn memref_type(&self, value: Value) -> Fallible<&'p MemRefType> {
        let ty = self.stack.ty(value);
        self.stack.shaped(value).ok_or_else(|| Halt::unsupported(format!("`{ty}` in place of a memref")))
    }

    pub fn view(&mut self, memref: Value) -> Fallible<View<'p>> {
        let ty = self.memref_type(memref)?;
        self.require(self.stack.lanes(memref)[Descriptor::ALLOCATION], Use::Address)?;
        View::read::<D>(self.stack.lanes(memref), &ty.element)
    }

    pub fn cells(&mut self, memref: Value) -> Fallible<Cells> {
        Ok(self.view(memref)?.cells())
    }

    /// The cells of a buffer that code outside the module reads or writes.
    pub fn observable_cells(&mut self, memref: Value) -> Fallible<Cells> {
        match self.memref_type(memref)?.element.as_memref() {
            Some(_) => Err(Halt::unsupported("a memref of memrefs that enters or leaves the module")),
            None => self.cells(memref).and_then(|cells| self.check_backing(cells.allocation).map(|()| cells)),
        }
    }

    pub fn set_view(&mut self, memref: Value, view: &View) -> Fallible {
        if self.stack.is_tensor(memref) {
            self.hold(view.allocation);
            self.release(self.stack.top.registers_of(memref).start);
        }
        view.write::<D>(self.stack.lanes_mut(memref))
    }

    pub fn indices(&mut self, values: &[Value], usage: Use) -> Fallible<Indices> {
        let mut indices = Indices::new();
        for &value in values {
            indices.push(self.index(value, usage)?);
        }
        Ok(indices)
    }

    /// The numbers of a list whose `?` entries take the next of `dynamic`.
    pub fn mixed(
        &mut self,
        list: &[Extent],
        dynamic: &mut std::slice::Iter<Value>,
        usage: Use,
    ) -> Fallible<Indices> {
        let mut numbers = Indices::new();
        for entry in list {
            numbers.push(match entry {
                Some(number) => *number,
                None => self.index(
                    *dynamic.next().ok_or_else(|| Halt::unsupported("a `?` without an operand"))?,
                    usage,
                )?,
            });
        }
        Ok(numbers)
    }

    /// The type of a ranked memref, and its sizes with the next of `dynamic` for each `?`.
    pub fn sized(
        &mut self,
        memref: Value,
        dynamic: &mut std::slice::Iter<Value>,
    ) -> Fallible<(&'p MemRefType, Indices)> {
        let ty = self.memref_type(memref)?;
        Ok((ty, self.mixed(ty.shape.as_deref().unwrap_or_default(), dynamic, Use::Size)?))
    }

    /// The offsets, sizes and strides.
    pub fn slice(&mut self, slice: &Slice, dynamic: &[Value]) -> Fallible<[Indices; 3]> {
        let dynamic = &mut dynamic.iter();
        Ok([
            self.mixed(&slice.offsets, dynamic, Use::Address)?,
            self.mixed(&slice.sizes, dynamic, Use::Size)?,
            self.mixed(&slice.strides, dynamic, Use::Address)?,
        ])
    }

    pub fn read(&mut self, cells: &Cells, indices: &[i64]) -> Fallible<D::Scalar> {
        let address = self.locate(cells, indices, Touch::Read)?;
        self.load(cells, indices, address)
    }

    pub fn write(&mut self, cells: &Cells, indices: &[i64], value: D::Scalar) -> Fallible {
        let address = self.locate(cells, indices, Touch::Write)?;
        self.store(cells, indices, address, value)
    }

    /// The address of a cell that may be touched so.
    #[inline]
    pub fn locate(&mut self, cells: &Cells, indices: &[i64], touch: Touch) -> Fallible<u64> {
        let allocation = self.memory.live(cells.allocation)?;
        let (address, width) = (cells.geometry.address(indices), cells.format.width());
        let (shape, buffer) = (|| cells.geometry.shape().collect(), || allocation.source.clone());
        if !cells.geometry.contains(indices) {
            let indices = indices.to_vec();
            return Err(UndefinedBehaviour::OutOfBounds { indices, shape: shape(), buffer: buffer() }.into());
        }
        if !allocation.contents.holds(address, width) {
            let (shape, buffer, bytes) = (shape(), buffer(), allocation.contents.bytes);
            let indices = indices.to_vec();
            Err(UndefinedBehaviour::OutsideAllocation { indices, shape, address, bytes, buffer })?;
        }
        if allocation.constant && touch != Touch::Read {
            return Err(UndefinedBehaviour::StoreToConstant { buffer: buffer() }.into());
        }
        if let Some(dma) = self.races.transfers.conflict((cells.allocation, address as u64), touch) {
            return Err(
                UndefinedBehaviour::DmaRace { indices: indices.to_vec(), buffer: buffer(), dma }.into()
            );
        }
        if self.races.records(allocation) {
            let allocation = &self.memory.allocations[cells.allocation.place()];
            let (cell, by) = ((address as u64, width), (touch, self.stack.top.op()));
            if let Some(conflict) = self.races.touch(allocation, cell, by, &mut self.memory.budget)? {
                return Err(self.race(cells.allocation, indices, conflict));
            }
        }
        Ok(address as u64)
    }

    fn race(&self, allocation: AllocationId, indices: &[i64], conflict: Conflict) -> Halt {
        let race = UndefinedBehaviour::Race {
            indices: indices.to_vec(),
            buffer: self.memory.history(allocation).0,
            other: self.program.op(conflict.op).position,
            other_writes: conflict.wrote,
            parallel: self.program.op(conflict.parallel).position,
        };
        race.into()
    }

    /// Reads the cell that [`Machine::locate`] found.
    #[inline]
    pub fn load(&mut self, cells: &Cells, indices: &[i64], address: u64) -> Fallible<D::Scalar> {
        let mut value = self.memory.load(cells.allocation, address, cells.format.width())?;
        if self.tracer.is_some() && D::content(value) == Content::Undefined && D::origin(value) == 0 {
            let (buffer, _) = self.memory.history(cells.allocation);
            value = self.originate(value, || Cause::NeverStored { indices: indices.to_vec(), buffer });
        }
        self.report(cells, indices, address, value, false);
        Ok(value)
    }

    /// Writes the cell that [`Machine::locate`] found.
    #[inline]
    pub fn store(&mut self, cells: &Cells, indices: &[i64], address: u64, value: D::Scalar) -> Fallible {
        self.memory.store(cells.allocation, address, cells.format.width(), value)?;
        self.report(cells, indices, address, value, true);
        if self.watch.is_some() {
            self.note_store(cells, indices, address, value);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn report(
        &mut self,
        cells: &Cells,
        indices: &[i64],
        address: u64,
        value: D::Scalar,
        is_write: bool,
    ) {
        if let Some(observer) = &mut self.observer {
            let access = Access {
                is_write,
                allocation: cells.allocation,
                source: &self.memory.allocations[cells.allocation.place()].source,
                address,
                indices,
                shape: &cells.geometry.shape().collect::<Indices>(),
                element: cells.format.ty(),
                bits: D::bits(value),
                operands: self.stack.element().map(|element| (element.value, element.shaped)),
            };
            observer.access(&access, &self.stack.here());
        }
    }

    /// Calls `visit` with the row-major position and the indices of each point of a box, a step for each.
    #[inline]
    pub fn for_each_point(
        &mut self,
        shape: &[i64],
        mut visit: impl FnMut(&mut Self, u64, &[i64]) -> Fallible,
    ) -> Fallible {
        let count = shape.iter().fold(1u64, |count, &size| count.saturating_mul(size as u64));
        self.afford(count)?;
        self.exert(count.saturating_mul(CELL_WORK))?;
        let mut indices = Indices::from_elem(0, shape.len());
        for position in 0..count {
            self.charge(1)?;
            visit(self, position, &indices)?;
            advance(&mut indices, |dim| shape[dim]);
        }
        Ok(())
    }

    /// Stops at once if one op needs more steps than are left.
    pub fn afford(&mut self, steps: u64) -> Fallible {
        if steps > self.steps_left() {
            self.steps_not_taken = self.steps_left();
            return self.charge(steps);
        }
        if steps > self.run.limits.work { self.exert(steps) } else { Ok(()) }
    }

    /// Whether all the cells lie in a live allocation, and no race or observer calls for a look at each access.
    pub fn needs_no_checks(&self, cells: &Cells, touch: Touch) -> bool {
        let Ok(allocation) = self.memory.live(cells.allocation) else { return false };
        let holds = |address| allocation.contents.holds(address, cells.format.width());
        self.observer.is_none()
            && self.watch.is_none()
            && (allocation.holders.is_some()
                || !self.races.records(allocation) && self.races.transfers.is_empty())
            && (touch == Touch::Read || !allocation.constant)
            && (cells.geometry.len() == 0
                || cells.geometry.span().is_some_and(|(least, greatest)| holds(least) && holds(greatest)))
    }

    /// Writes to each cell, in row-major order, what `value` makes of its position.
    pub fn write_all(&mut self, cells: &Cells, value: impl Fn(u64) -> D::Scalar) -> Fallible {
        if !self.needs_no_checks(cells, Touch::Write) {
            let shape: Indices = cells.geometry.shape().collect();
            return self.for_each_point(&shape, |this, at, indices| this.write(cells, indices, value(at)));
        }
        self.charge_cells(cells)?;
        let width = cells.format.width();
        (0..).zip(cells.geometry.addresses()).try_for_each(|(position, address)| {
            self.memory.store(cells.allocation, address as u64, width, value(position))
        })
    }

    /// Copies between cells of one shape, in row-major order.
    pub fn copy(&mut self, from: &Cells, to: &Cells) -> Fallible {
        if !(self.needs_no_checks(from, Touch::Read) && self.needs_no_checks(to, Touch::Write)) {
            return self.for_each_point(&from.geometry.shape().collect::<Indices>(), |this, _, indices| {
                let value = this.read(from, indices)?;
                this.write(to, indices, value)
            });
        }
        self.charge_cells(from)?;
        let widths = [from, to].map(|cells| cells.format.width());
        from.geometry.addresses().zip(to.geometry.addresses()).try_for_each(|(read, written)| {
            let value = self.memory.load(from.allocation, read as u64, widths[0])?;
            self.memory.store(to.allocation, written as u64, widths[1], value)
        })
    }

    /// Notes that an op in no fixed order touches a cell through both of two buffers. That is harmless if they
    /// are the same and it goes through them `in_step`.
    pub fn note_overlap(&mut self, [one, other]: [&Cells; 2], in_step: bool) -> Fallible {
        if one.allocation != other.allocation || self.seen.liberties.contains_key(&Liberty::Race) {
            return Ok(());
        }
        self.afford(one.geometry.len().saturating_add(other.geometry.len()))?;
        let is_same = in_step && one.geometry.addresses().eq(other.geometry.addresses());
        let inverse = one.geometry.inverse();
        if !is_same && other.geometry.addresses().any(|address| inverse.position(address as u64).is_some()) {
            self.take_liberty(Liberty::Race);
        }
        Ok(())
    }

    /// Counts a step for each cell of an op that makes no checks.
    fn charge_cells(&mut self, cells: &Cells) -> Fallible {
        let count = cells.geometry.len();
        self.afford(count)?;
        self.exert(count.saturating_mul(CELL_WORK / 4))?;
        self.charge(count)
    }

    /// A new buffer of undefined cells. `symbols` are those of the type's layout.
    pub fn allocate(
        &mut self,
        ty: &'p MemRefType,
        sizes: &[i64],
        symbols: &[i64],
        source: Provenance,
    ) -> Fallible<View<'p>> {
        check_sizes(sizes)?;
        self.allocate_for(View::laid_out(ty, sizes, symbols)?, source)
    }

    /// Gives a view an allocation of its own.
    pub fn allocate_for(&mut self, mut view: View<'p>, source: Provenance) -> Fallible<View<'p>> {
        let bytes = self.extent(&view)?;
        view.allocation = self.memory.allocate(Contents::new(bytes, view.format, None), source)?;
        Ok(view)
    }

    /// How many bytes an allocation needs to hold a view.
    pub fn extent(&self, view: &View) -> Fallible<u64> {
        view.extent().ok_or_else(|| match view.offset < 0 || view.dims.iter().any(|dim| dim.stride < 0) {
            true => Halt::unsupported("a layout that puts cells before the start of their allocation"),
            false => self.memory.budget.exceeded(),
        })
    }

    pub fn free(&mut self, id: AllocationId, at: Position) -> Fallible {
        match self.memory.history(id) {
            (buffer @ (Provenance::Global(_) | Provenance::Stack(_)), _) => {
                Err(UndefinedBehaviour::BadFree { buffer }.into())
            }
            (buffer, Some(freed)) => Err(UndefinedBehaviour::DoubleFree { buffer, freed }.into()),
            _ => {
                if let Some(conflict) = self.races.free(id, &mut self.memory.budget) {
                    return Err(self.race(id, &[], conflict));
                }
                self.memory.release(id, at);
                Ok(())
            }
        }
    }
}

pub(crate) fn check_sizes(sizes: &[i64]) -> Fallible {
    match sizes.iter().any(|&size| size < 0) {
        true => Err(Halt::broken(format!("the shape {sizes:?} has a negative size"))),
        false => Ok(()),
    }
}
