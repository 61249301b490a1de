//! Runs a long innermost loop in batches of trips, each op for a whole batch at once, as its [`Plan`] says.
//!
//! An access that moves by a fixed stride passes the checks on every trip if it does on the first and the
//! last. A batch changes nothing until all its values are computed, and gives up at anything unusual: an
//! undefined value, a trap, stores that overlap other accesses. The trips that are left run one by one.

use std::cell::Cell;
use std::ops::{Range, RangeInclusive};

use affirun_ir::{Compute, Flags, Position};
use smallvec::SmallVec;

use super::plan::{BATCH, Column, Input, Plan, Stream};
use super::quicken::{Computation, F32, F64};
use super::{compute, locate, plain};
use crate::code::Counter;
use crate::domain::Domain;
use crate::format::Width;
use crate::machine::Machine;
use crate::memory::{Contents, Memory};
use crate::{AllocationId, Openness};

/// Where a stream is on the current trip, and how far it moves with each.
struct Cursor {
    allocation: AllocationId,
    address: u64,
    stride: i64,
    width: Width,
    /// The bytes that it covers from here to the loop's end.
    reach: RangeInclusive<u64>,
}

impl Cursor {
    /// The address so many trips on.
    #[inline(always)]
    fn at(&self, trip: usize) -> u64 {
        self.address.wrapping_add_signed(self.stride.wrapping_mul(trip as i64))
    }

    fn is_row(&self) -> bool {
        self.stride == i64::from(self.width.bytes)
    }

    fn meets(&self, other: &Self) -> bool {
        self.allocation == other.allocation
            && self.reach.start() <= other.reach.end()
            && other.reach.start() <= self.reach.end()
    }
}

/// A loop at the end of a trip.
struct Loop<'a, D: Domain> {
    plan: &'a Plan,
    registers: &'a mut [D::Scalar],
    memory: &'a mut Memory<D>,
    open: &'a [(Openness, Position)],
    /// The values of the plan's columns. They are cells because the columns of a recurrence overlap.
    values: &'a [Cell<u64>],
    /// The variable's value in the trip that has ended, and what each trip adds to it.
    now: i64,
    step: i64,
}

/// Takes a loop from the end of one trip to the end of a later one, as far as it can. `values` is scratch space.
pub(super) fn run<D: Domain>(machine: &mut Machine<D>, plan: &Plan, values: &mut Vec<u64>) -> Option<()> {
    let (registers, memory, open) = (machine.stack.frame_mut(), &mut machine.memory, &machine.seen.open);
    let (variable, counter) = (plan.repeat.variable as usize, plan.repeat.counter as usize);
    let (left, steps) = (counter + Counter::LEFT, i64::from(plan.repeat.steps));
    let [now, step, trips] = [variable, counter + Counter::STEP, left].map(|at| D::index(registers[at]));
    values.resize(values.len().max(plan.room()), 0);
    let values = Cell::from_mut(&mut values[..]).as_slice_of_cells();
    let (mut it, mut later) =
        (Loop { plan, registers, memory, open, values, now, step }, trips.checked_sub(1)?);
    let mut cursors = it.cursors(later);
    while let Some(cursors) = &mut cursors
        && let trips @ 1.. = later.min(BATCH as i64).min(machine.fuel / steps)
        && it.batch(cursors, trips as usize).is_some()
    {
        (it.now, later, machine.fuel) = (it.now + trips * step, later - trips, machine.fuel - trips * steps);
    }
    (it.registers[variable], it.registers[left]) = (D::known(it.now as u64), D::known(later as u64 + 1));
    Some(())
}

impl<'a, D: Domain> Loop<'a, D> {
    #[inline(always)]
    fn column(&self, column: Column, trips: Range<usize>) -> &'a [Cell<u64>] {
        let start = self.plan.start(column);
        &self.values[start + trips.start..start + trips.end]
    }

    /// A cursor for each stream, if all the `later` trips pass the checks and none sees another's store.
    fn cursors(&mut self, later: i64) -> Option<SmallVec<[Cursor; 8]>> {
        self.now.checked_add(self.step.checked_mul(later)?).filter(|_| self.step > 0 && later > 1)?;
        let mut cursors = SmallVec::<[Cursor; 8]>::new();
        for stream in &self.plan.streams {
            let (is_stored, width) = (stream.after.is_some(), stream.access.width);
            let mut at = |trip: i64| {
                self.registers[self.plan.repeat.variable as usize] =
                    D::known((self.now + trip * self.step) as u64);
                let (allocation, address) =
                    locate(self.registers, &mut self.memory.allocations, &stream.access)?;
                Some((allocation.id, address))
            };
            let ((allocation, address), second, last) = (at(1)?, at(2)?.1, at(later)?.1);
            let reach = address.min(last)..=address.max(last) + u64::from(width.bytes - 1);
            let cursor = Cursor { allocation, address, stride: second as i64 - address as i64, width, reach };
            let meets =
                |(other, its): (_, &Stream)| (is_stored || its.after.is_some()) && cursor.meets(other);
            // Addresses that wrap around could be inside at both ends and outside between them.
            if cursor.stride.checked_mul(later - 1)? != last as i64 - address as i64
                || is_stored
                    && self.memory.allocations[allocation.place()]
                        .guards(address.min(last), address.max(last))
                || is_stored && stream.moves && cursor.stride == 0
                || cursors.iter().zip(&self.plan.streams).any(meets)
            {
                return None;
            }
            cursors.push(cursor);
        }
        Some(cursors)
    }

    /// Runs all of the next trips or none.
    fn batch(&mut self, cursors: &mut [Cursor], trips: usize) -> Option<()> {
        let plan = self.plan;
        for &(input, column) in &plan.inputs {
            let (now, step) = match input {
                Input::Register(register) if register == plan.repeat.variable => (self.now, self.step),
                Input::Register(register) => (D::bits(self.registers[register as usize])? as i64, 0),
                Input::Constant(bits) => (bits as i64, 0),
            };
            for (cell, trip) in self.column(column, 0..trips).iter().zip(1..) {
                cell.set(now.wrapping_add(step.wrapping_mul(trip)) as u64);
            }
        }
        plan.streams
            .iter()
            .zip(&*cursors)
            .try_for_each(|(stream, cursor)| self.gather(stream, cursor, trips))?;

        plan.independent.iter().try_for_each(|op| self.compute(op, 0..trips))?;
        match &plan.recurrent[..] {
            [] => {}
            [only] => self.compute(only, 0..trips)?,
            ops => {
                (0..trips).try_for_each(|at| ops.iter().try_for_each(|op| self.compute(op, at..at + 1)))?
            }
        }

        for &(register, column) in &plan.carried {
            self.registers[register as usize] = D::known(self.column(column, 0..trips)[trips - 1].get());
        }
        for (stream, cursor) in plan.streams.iter().zip(cursors) {
            if let Some(after) = stream.after {
                self.scatter(self.column(after, if stream.moves { 0 } else { trips - 1 }..trips), cursor);
            }
            cursor.address = cursor.at(trips);
        }
        Some(())
    }

    /// Reads what a stream's cells hold as their trips begin, and makes their pages.
    #[inline(never)]
    fn gather(&mut self, stream: &Stream, cursor: &Cursor, trips: usize) -> Option<()> {
        let cells = stream.before.map(|column| self.column(column, 0..trips));
        let (budget, width) = (&mut self.memory.budget, cursor.width);
        let contents = &mut self.memory.allocations[cursor.allocation.place()].contents;
        let mut load = |contents: &mut Contents<D>, trip| {
            let address = cursor.at(trip);
            contents.load(address, width).or_else(|| contents.load_new(address, width, budget))
        };
        let Some(cells) = cells else {
            return (0..trips).try_for_each(|trip| load(contents, trip).map(drop));
        };
        if !stream.moves {
            let bits = D::bits(load(contents, 0)?)?;
            cells[..if stream.after.is_some() { 1 } else { trips }].iter().for_each(|cell| cell.set(bits));
        } else if cursor.is_row() {
            let mut trip = contents.load_row(cursor.at(0), width, cells);
            while trip < trips {
                cells[trip].set(D::bits(load(contents, trip)?)?);
                trip += 1 + contents.load_row(cursor.at(trip + 1), width, &cells[trip + 1..]);
            }
        } else {
            for (trip, cell) in cells.iter().enumerate() {
                cell.set(D::bits(load(contents, trip)?)?);
            }
        }
        Some(())
    }

    #[inline(never)]
    fn scatter(&mut self, cells: &[Cell<u64>], cursor: &Cursor) {
        let contents = &mut self.memory.allocations[cursor.allocation.place()].contents;
        let (width, mut trip) = (cursor.width, 0);
        while trip < cells.len() {
            let address = cursor.at(trip);
            let stored = if cursor.is_row() { contents.store_row(address, width, &cells[trip..]) } else { 0 };
            if stored == 0 {
                contents.store(address, width, D::known(cells[trip].get())).expect("`gather` made the page");
            }
            trip += stored.max(1);
        }
    }

    /// Computes one op for some trips, in their order.
    fn compute(&self, op: &Computation<Column>, trips: Range<usize>) -> Option<()> {
        use Compute::*;
        let [a, b, c] = op.operands.map(|operand| self.column(operand, trips.clone()));
        let result = self.column(op.result, trips);
        match (op.operation.op, op.operation.result, op.operation.flags) {
            (AddF, F32, Flags::NONE) => zip([a, b, result], |a, b| plain(AddF, F32, a, b)),
            (SubF, F32, Flags::NONE) => zip([a, b, result], |a, b| plain(SubF, F32, a, b)),
            (MulF, F32, Flags::NONE) => zip([a, b, result], |a, b| plain(MulF, F32, a, b)),
            (AddF, F64, Flags::NONE) => zip([a, b, result], |a, b| plain(AddF, F64, a, b)),
            (SubF, F64, Flags::NONE) => zip([a, b, result], |a, b| plain(SubF, F64, a, b)),
            (MulF, F64, Flags::NONE) => zip([a, b, result], |a, b| plain(MulF, F64, a, b)),
            _ => result.iter().enumerate().try_for_each(|(trip, cell)| {
                compute(op, [a[trip].get(), b[trip].get(), c[trip].get()], self.open)
                    .map(|bits| cell.set(bits))
            }),
        }
    }
}

#[inline(always)]
fn zip([left, right, result]: [&[Cell<u64>]; 3], op: impl Fn(u64, u64) -> Option<u64>) -> Option<()> {
    for ((left, right), result) in left.iter().zip(right).zip(result) {
        result.set(op(left.get(), right.get())?);
    }
    Some(())
}
