//! Runs a long innermost loop in batches of trips, each op for a whole batch at once, as its [`Plan`] says.
//!
//! An access that moves by a fixed stride passes the checks on every trip if it does on the first and the
//! last. A batch changes nothing until all its values are computed, and gives up at anything unusual: an
//! undefined value, a trap, stores that overlap other accesses. The trips that are left run one by one.

use std::cell::Cell;
use std::ops::{Range, RangeInclusive};

use affirun_ir::{Compute, Flags, FloatType, Position};
use smallvec::SmallVec;

use super::plan::{BATCH, Column, Input, Plan, Stream};
use super::quicken::Computation;
use super::{compute, locate, plain};
use crate::code::Counter;
use crate::domain::Domain;
use crate::format::{Format, Width};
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

/// The values of a plan's columns. They are cells because the columns of a recurrence overlap.
#[derive(Clone, Copy)]
struct Columns<'a> {
    plan: &'a Plan,
    values: &'a [Cell<u64>],
}

impl<'a> Columns<'a> {
    #[inline(always)]
    fn get(self, column: Column, trips: Range<usize>) -> &'a [Cell<u64>] {
        let start = self.plan.start(column);
        &self.values[start + trips.start..start + trips.end]
    }

    fn fill(self, column: Column, trips: usize, mut bits: impl FnMut(i64) -> u64) {
        self.get(column, 0..trips).iter().zip(0..).for_each(|(cell, trip)| cell.set(bits(trip)));
    }
}

/// Takes a loop from the end of one trip to the end of a later one, as far as it can. `values` is scratch space.
pub(super) fn run<D: Domain>(machine: &mut Machine<D>, plan: &Plan, values: &mut Vec<u64>) -> Option<()> {
    let (registers, memory) = (machine.stack.frame_mut(), &mut machine.memory);
    let (variable, counter, steps) =
        (plan.repeat.variable as usize, plan.repeat.counter as usize, i64::from(plan.repeat.steps));
    let (mut later, step) = (
        D::index(registers[counter + Counter::LEFT]).wrapping_sub(1),
        D::index(registers[counter + Counter::STEP]),
    );
    let mut now = D::index(registers[variable]);
    let cursors = cursors(registers, memory, plan, now, step, later);
    registers[variable] = D::known(now as u64);
    let mut cursors = cursors?;
    values.resize(values.len().max(plan.room()), 0);
    let columns = Columns { plan, values: Cell::from_mut(&mut values[..]).as_slice_of_cells() };
    while let trips @ 1.. = later.min(BATCH as i64).min(machine.fuel / steps) {
        batch(
            registers,
            memory,
            &machine.seen.open,
            columns,
            &mut cursors,
            (now + step, step),
            trips as usize,
        )?;
        (now, later, machine.fuel) = (now + trips * step, later - trips, machine.fuel - trips * steps);
        (registers[variable], registers[counter + Counter::LEFT]) =
            (D::known(now as u64), D::known(later as u64 + 1));
    }
    Some(())
}

/// A cursor for each stream, if the `later` trips after that of `now` pass the checks and none sees another's store.
fn cursors<D: Domain>(
    registers: &mut [D::Scalar],
    memory: &mut Memory<D>,
    plan: &Plan,
    now: i64,
    step: i64,
    later: i64,
) -> Option<SmallVec<[Cursor; 8]>> {
    let last = now.checked_add(step.checked_mul(later)?).filter(|_| step > 0 && later > 1)?;
    let mut cursors = SmallVec::<[Cursor; 8]>::new();
    for stream in &plan.streams {
        let (is_stored, width) = (stream.after.is_some(), stream.access.width);
        let mut at = |variable: i64| {
            registers[plan.repeat.variable as usize] = D::known(variable as u64);
            let (allocation, address) = locate(registers, &mut memory.allocations, &stream.access)?;
            (!(is_stored && allocation.constant)).then_some((allocation.id, address))
        };
        let ((allocation, address), second, end) = (at(now + step)?, at(now + step + step)?.1, at(last)?.1);
        let (stride, reach) = (
            second as i64 - address as i64,
            address.min(end)..=address.max(end) + u64::from(width.bytes - 1),
        );
        let (cursor, mut earlier) =
            (Cursor { allocation, address, stride, width, reach }, cursors.iter().zip(&plan.streams));
        // Addresses that wrap around could be inside at both ends and outside between them.
        if stride.checked_mul(later - 1)? != end as i64 - address as i64
            || is_stored && stream.moves && stride == 0
            || earlier.any(|(other, its)| (is_stored || its.after.is_some()) && cursor.meets(other))
        {
            return None;
        }
        drop(earlier);
        cursors.push(cursor);
    }
    Some(cursors)
}

/// Runs all of the trips or none.
fn batch<D: Domain>(
    registers: &mut [D::Scalar],
    memory: &mut Memory<D>,
    open: &[(Openness, Position)],
    columns: Columns,
    cursors: &mut [Cursor],
    (first, step): (i64, i64),
    trips: usize,
) -> Option<()> {
    let plan = columns.plan;
    for &(input, column) in &plan.inputs {
        let (first, step) = match input {
            Input::Register(register) if register == plan.repeat.variable => (first, step),
            Input::Register(register) => (D::bits(registers[register as usize])? as i64, 0),
            Input::Constant(bits) => (bits as i64, 0),
        };
        columns.fill(column, trips, |trip| first.wrapping_add(step.wrapping_mul(trip)) as u64);
    }
    for (stream, cursor) in plan.streams.iter().zip(&*cursors) {
        gather(memory, columns, stream, cursor, trips)?;
    }

    plan.independent.iter().try_for_each(|op| compute_column(columns, op, 0..trips, open))?;
    match &plan.recurrent[..] {
        [] => {}
        [only] => compute_column(columns, only, 0..trips, open)?,
        ops => (0..trips).try_for_each(|trip| {
            ops.iter().try_for_each(|op| compute_column(columns, op, trip..trip + 1, open))
        })?,
    }

    for &(register, column) in &plan.carried {
        registers[register as usize] = D::known(columns.get(column, 0..trips)[trips - 1].get());
    }
    for (stream, cursor) in plan.streams.iter().zip(cursors) {
        if let Some(after) = stream.after {
            scatter(memory, columns.get(after, if stream.moves { 0 } else { trips - 1 }..trips), cursor);
        }
        cursor.address = cursor.at(trips);
    }
    Some(())
}

/// Reads what a stream's cells hold as their trips begin, and makes their pages.
#[inline(never)]
fn gather<D: Domain>(
    memory: &mut Memory<D>,
    columns: Columns,
    stream: &Stream,
    cursor: &Cursor,
    trips: usize,
) -> Option<()> {
    let (budget, width) = (&mut memory.budget, cursor.width);
    let contents = &mut memory.allocations[cursor.allocation.place()].contents;
    let mut load = |contents: &mut Contents<D>, trip| {
        let address = cursor.at(trip);
        contents.load(address, width).or_else(|| contents.load_new(address, width, budget))
    };
    let Some(column) = stream.before else {
        return (0..trips).try_for_each(|trip| load(contents, trip).map(drop));
    };
    let cells = columns.get(column, 0..trips);
    if !stream.moves {
        let bits = D::bits(load(contents, 0)?)?;
        columns.fill(column, if stream.after.is_some() { 1 } else { trips }, |_| bits);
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
fn scatter<D: Domain>(memory: &mut Memory<D>, cells: &[Cell<u64>], cursor: &Cursor) {
    let contents = &mut memory.allocations[cursor.allocation.place()].contents;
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
fn compute_column(
    columns: Columns,
    op: &Computation<Column>,
    trips: Range<usize>,
    open: &[(Openness, Position)],
) -> Option<()> {
    use {Compute::*, FloatType::*};
    let [a, b, c] = op.operands.map(|operand| columns.get(operand, trips.clone()));
    let result = columns.get(op.result, trips);
    let cells = [a, b, result];
    match (op.operation.op, op.operation.result, op.operation.flags) {
        (AddF, Format::Float(F32), Flags::NONE) => zip(cells, |a, b| plain(AddF, Format::Float(F32), a, b)),
        (SubF, Format::Float(F32), Flags::NONE) => zip(cells, |a, b| plain(SubF, Format::Float(F32), a, b)),
        (MulF, Format::Float(F32), Flags::NONE) => zip(cells, |a, b| plain(MulF, Format::Float(F32), a, b)),
        (AddF, Format::Float(F64), Flags::NONE) => zip(cells, |a, b| plain(AddF, Format::Float(F64), a, b)),
        (SubF, Format::Float(F64), Flags::NONE) => zip(cells, |a, b| plain(SubF, Format::Float(F64), a, b)),
        (MulF, Format::Float(F64), Flags::NONE) => zip(cells, |a, b| plain(MulF, Format::Float(F64), a, b)),
        _ => (0..result.len()).try_for_each(|trip| {
            compute(op, [a[trip].get(), b[trip].get(), c[trip].get()], open)
                .map(|bits| result[trip].set(bits))
        }),
    }
}

#[inline(always)]
fn zip([left, right, result]: [&[Cell<u64>]; 3], op: impl Fn(u64, u64) -> Option<u64>) -> Option<()> {
    for ((left, right), result) in left.iter().zip(right).zip(result) {
        result.set(op(left.get(), right.get())?);
    }
    Some(())
}
