//! Tensors as values.
//!
//! A tensor is a view of an allocation, as a memref is, and slices of it share that allocation. The allocation
//! counts the descriptors that hold it. It is written only while it has one holder, and freed with the last.

use std::ops::{Range, RangeInclusive};

use super::*;
use crate::Fill;
use crate::openness::Liberty;

impl<'p, D: Domain> Machine<'p, D> {
    pub fn hold(&mut self, id: AllocationId) {
        *self.memory.allocations[id.place()].holders.get_or_insert(0) += 1;
    }

    pub fn let_go(&mut self, id: AllocationId) {
        let holders = self.memory.allocations[id.place()].holders.as_mut().expect("it is a tensor's");
        *holders -= 1;
        if *holders == 0 {
            self.backings.remove(&id);
            self.memory.release(id, Default::default());
        }
    }

    /// Lets go of the tensor whose descriptor begins at this place of the stack, if there is one.
    pub fn release(&mut self, at: usize) {
        if let Some(id) = D::bits(std::mem::replace(&mut self.stack.registers[at], D::UNDEFINED)) {
            self.let_go(AllocationId(id));
        }
    }

    /// Copies a value from one place of the stack to another.
    pub fn pass(&mut self, is_tensor: bool, from: Range<usize>, to: usize) {
        if is_tensor && from.start != to {
            D::bits(self.stack.registers[from.start]).into_iter().for_each(|id| self.hold(AllocationId(id)));
            self.release(to);
        }
        self.stack.registers.copy_within(from, to);
    }

    /// Gives `to` the value of `from`, of any type.
    pub fn assign(&mut self, to: Value, from: Value) {
        let top = self.stack.top;
        self.pass(self.stack.is_tensor(from), top.registers_of(from), top.registers_of(to).start);
    }

    /// Whether the op being executed is the last to use a tensor, and uses it once.
    pub fn consumes(&self, tensor: Value) -> bool {
        self.stack.code().consumed.contains(&(self.stack.top.op(), tensor))
    }

    /// A row-major tensor of undefined cells with the elements of `like`. The caller holds it.
    pub fn scratch(&mut self, like: Value, sizes: &[i64]) -> Fallible<View<'p>> {
        check_sizes(sizes)?;
        let mut view =
            View { dims: row_major(sizes, 1), ..View::of_element(&self.memref_type(like)?.element)? };
        let contents = Contents::new(self.extent(&view)?, view.format, None);
        let position = self.program.op(self.stack.top.op()).position;
        view.allocation = self.memory.allocate(contents, Provenance::Tensor(position))?;
        self.hold(view.allocation);
        Ok(view)
    }

    /// Makes `result` a view, which must have the sizes that the type of `result` states.
    pub fn set_tensor(&mut self, result: Value, view: &View) -> Fallible {
        if let Some(stated) = &self.memref_type(result)?.shape {
            let found = view.shape();
            let needed = (0..stated.len()).map(|dim| stated[dim].or(found.get(dim).copied()).unwrap_or(0));
            check_shape("the result", &found, &needed.collect::<Indices>())?;
        }
        self.set_view(result, view)
    }

    /// Makes `result` a new tensor of undefined cells.
    pub fn new_tensor(&mut self, result: Value, sizes: &[i64]) -> Fallible<View<'p>> {
        let view = self.scratch(result, sizes)?;
        self.set_tensor(result, &view)?;
        self.let_go(view.allocation);
        Ok(view)
    }

    /// Makes `result` a new tensor of its static shape, whose cells `fill` gives when they are first touched.
    pub fn constant_tensor(&mut self, result: Value, fill: Fill, supply: Option<Supply>) -> Fallible {
        let (_, sizes) = self.sized(result, &mut [].iter())?;
        let Cells { allocation, geometry, format } = self.new_tensor(result, &sizes)?.cells();
        self.afford(geometry.len())?;
        let symbols = supply.map(|supply| self.domain.symbols(supply, format));
        self.memory.allocations[allocation.place()].contents.seeds =
            Some([Seed { geometry, fill, symbols }].into());
        Ok(())
    }

    /// Makes `result` a new row-major tensor that holds what `view` does.
    pub fn copy_to_tensor(&mut self, result: Value, view: &View) -> Fallible<View<'p>> {
        let copy = self.new_tensor(result, &view.shape())?;
        if !self.memory.live(view.allocation)?.contents.is_blank() {
            self.copy(&view.cells(), &copy.cells())?;
        }
        Ok(copy)
    }

    /// Makes `result` a tensor that may be written, and that holds what `destination` does if the op `keeps`
    /// any of that. It is the same memory if nothing else can see it.
    pub fn update(&mut self, result: Value, destination: Value, keeps: bool) -> Fallible<View<'p>> {
        let view = self.view(destination)?;
        // What the result held on an earlier trip of a loop is no longer needed.
        self.release(self.stack.top.registers_of(result).start);
        let is_own = self.consumes(destination)
            && self.memory.allocations[view.allocation.place()].holders == Some(1)
            && !self.backings.contains_key(&view.allocation);
        if is_own && view.dims.iter().all(|dim| dim.stride != 0) {
            return self.set_view(result, &view).map(|()| view);
        }
        self.clobber_backing(view.allocation)?;
        if keeps { self.copy_to_tensor(result, &view) } else { self.new_tensor(result, &view.shape()) }
    }

    /// Bufferization may update a tensor in the writable buffer that it was read from, or leave that alone.
    pub fn clobber_backing(&mut self, tensor: AllocationId) -> Fallible {
        let Some((buffer, true)) = self.backings.remove(&tensor) else { return Ok(()) };
        if !self.memory.is_live(buffer.allocation) || self.memory.live(buffer.allocation)?.constant {
            return Ok(());
        }
        let poison = self.poison();
        self.fill(&buffer.cells(), &[poison])
    }

    /// Notes a tensor whose buffer has since been freed or written. Once bufferized, it is that buffer.
    pub fn check_backing(&mut self, tensor: AllocationId) -> Fallible {
        let Some((buffer, _)) = self.backings.get(&tensor) else { return Ok(()) };
        let now = buffer.cells();
        let then = View { offset: 0, dims: row_major(&buffer.shape(), 1), ..buffer.clone() }.cells();
        self.exert(now.geometry.len())?;
        let bits = |id: AllocationId, address| {
            D::bits(self.memory.allocations[id.place()].contents.peek(address, now.format.width()))
        };
        let mut pairs = then.geometry.addresses().zip(now.geometry.addresses());
        if !self.memory.is_live(now.allocation)
            || pairs
                .any(|(then, at)| bits(tensor, then).is_some_and(|old| bits(now.allocation, at) != Some(old)))
        {
            self.take_liberty(Liberty::StaleTensor);
        }
        Ok(())
    }

    /// Writes one element, of these lanes, all over.
    pub fn fill(&mut self, cells: &Cells, lanes: &[D::Scalar]) -> Fallible {
        self.write_all(cells, |position| lanes[position as usize % lanes.len()])
    }
}

pub(crate) fn check_size(what: impl FnOnce() -> String, size: i64, needed: RangeInclusive<i64>) -> Fallible {
    if needed.contains(&size) {
        return Ok(());
    }
    let (needed, or_more) = (*needed.start(), needed.start() < needed.end());
    Err(UndefinedBehaviour::SizeMismatch { what: what(), size, needed, or_more }.into())
}

pub(crate) fn check_shape(of: &str, shape: &[i64], needed: &[i64]) -> Fallible {
    if shape.len() != needed.len() {
        return Err(Halt::broken(format!("{of} has rank {}, where {} is needed", shape.len(), needed.len())));
    }
    (0..shape.len()).try_for_each(|dim| {
        check_size(|| format!("dimension {dim} of {of}"), shape[dim], needed[dim]..=needed[dim])
    })
}
