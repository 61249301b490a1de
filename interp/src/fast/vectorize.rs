//! Runs a long innermost loop in batches of trips, each op for a whole batch at once, as its [`Plan`] says.
//!
//! An access that moves by a fixed stride passes the checks on every trip if it does on the first and the
//! last. A batch changes nothing until all its values are computed, and gives up at anything unusual: an
//! undefined value, a trap, stores that overlap other accesses. The trips that are left run one by one.

use std::cell::Cell;
use std::ops::{Range, RangeInclusive};

use affirun_ir::{Compute, Flags, Position};
use smallvec::SmallVec;

use super::plan::{BATCH, Column, Latch, Plan, Stream};
use super::quicken::{Computation, F32, F64, Quick};
use super::{compute, get, locate, plain, progress, put, record};
use crate::code::Counter;
use crate::domain::Domain;
use crate::format::Width;
use crate::machine::Machine;
use crate::memory::{Contents, Memory, Races, Touch};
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
    races: &'a mut Races,
    cursors: SmallVec<[Cursor; 8]>,
    /// For each of the plan's inputs, what a trip adds to it, and its value in the next trip if that is not 0.
    slopes: SmallVec<[(u64, u64); 8]>,
}

/// Takes a loop from the end of one trip to the end of a later one, as far as it can. `values` is scratch space.
pub(super) fn run<D: Domain>(machine: &mut Machine<D>, plan: &Plan, values: &mut Vec<u64>) -> Option<()> {
    let (registers, memory, open) = (machine.stack.frame_mut(), &mut machine.memory, &machine.seen.open);
    let ([mut now, step, mut later], steps) = (progress::<D>(registers, plan)?, i64::from(plan.steps));
    now.checked_add(step.checked_mul(later.checked_add(1)?)?).filter(|_| step > 0)?;
    values.resize(values.len().max(plan.room()), 0);
    let (values, (cursors, slopes)) =
        (Cell::from_mut(&mut values[..]).as_slice_of_cells(), Default::default());
    let mut it = Loop { plan, registers, memory, open, values, races: &mut machine.races, cursors, slopes };
    let is_safe = it.probe([1, 2, later].map(|trip| now + trip * step), later).is_some();
    while is_safe
        && let trips @ 1.. = later.min(BATCH as i64).min(machine.fuel / steps)
        && it.batch(trips as usize).is_some()
    {
        (now, later, machine.fuel) = (now + trips * step, later - trips, machine.fuel - trips * steps);
    }
    match plan.latch {
        Latch::Repeat(repeat) => {
            put::<D>(it.registers, repeat.counter + Counter::LEFT as u32, later as u64 + 1)?
        }
        Latch::Jump { .. } => now += step,
    }
    put::<D>(it.registers, plan.variable, now as u64)
}

impl<'a, D: Domain> Loop<'a, D> {
    #[inline(always)]
    fn column(&self, column: Column, trips: Range<usize>) -> &'a [Cell<u64>] {
        let start = self.plan.start(column);
        &self.values[start + trips.start..start + trips.end]
    }

    /// Gives the linear registers what they hold in the trip where the variable has this value.
    fn visit(&mut self, variable: i64) -> Option<()> {
        put::<D>(self.registers, self.plan.variable, variable as u64)?;
        self.plan.linear.iter().try_for_each(|op| match op {
            Quick::Apply(formula, result) => {
                put::<D>(self.registers, *result, formula.evaluate::<D>(self.registers)? as u64)
            }
            Quick::Compute(op @ Computation { operands: [a, b, c], .. }) => {
                let read = |register| get::<D>(self.registers, register);
                put::<D>(
                    self.registers,
                    op.result,
                    compute(op, [read(*a)?, read(*b)?, read(*c)?], self.open)?,
                )
            }
            _ => None,
        })
    }

    /// Finds the cursors and slopes from the first, the second and the last of the `later` trips, if all of those
    /// pass the checks and none sees another's store.
    fn probe(&mut self, [first, second, last]: [i64; 3], later: i64) -> Option<()> {
        let plan = self.plan;
        self.visit(first)?;
        for Stream { access, .. } in &plan.streams {
            let (allocation, address) = locate(self.registers, &mut self.memory.allocations, access)?;
            let reach = address..=address + u64::from(access.width.bytes - 1);
            self.cursors.push(Cursor {
                allocation: allocation.id,
                address,
                stride: 0,
                width: access.width,
                reach,
            });
        }
        for input in &plan.inputs {
            self.slopes.push((0, get::<D>(self.registers, input.0)?));
        }
        for (variable, trips) in [(second, 1), (last, later - 1)] {
            self.visit(variable)?;
            for (stream, cursor) in plan.streams.iter().zip(&mut self.cursors).filter(|it| it.0.moves) {
                let address = locate(self.registers, &mut self.memory.allocations, &stream.access)?.1;
                let distance = address as i64 - cursor.address as i64;
                cursor.stride = if variable == second { distance } else { cursor.stride };
                // Addresses that wrap around could be inside at both ends and outside between them.
                (cursor.stride.checked_mul(trips)? == distance).then_some(())?;
                cursor.reach = address.min(cursor.address)
                    ..=address.max(cursor.address) + u64::from(cursor.width.bytes - 1);
            }
            for (input, (slope, next)) in
                plan.inputs.iter().zip(&mut self.slopes).filter(|_| variable == second)
            {
                *slope = get::<D>(self.registers, input.0)?.wrapping_sub(*next);
            }
        }
        let streams = || plan.streams.iter().zip(&self.cursors).enumerate();
        let is_safe =
            streams().filter(|(_, (stream, _))| stream.after.is_some()).all(|(number, (stream, cursor))| {
                !self.memory.allocations[cursor.allocation.place()]
                    .guards(*cursor.reach.start(), *cursor.reach.end())
                    && (cursor.stride != 0 || !stream.moves)
                    && streams().all(|(other, (_, its))| other == number || !cursor.meets(its))
            });
        is_safe.then_some(())
    }

    /// Runs all of the next trips or none.
    fn batch(&mut self, trips: usize) -> Option<()> {
        let plan = self.plan;
        for (&(register, column), &(slope, next)) in plan.inputs.iter().zip(&self.slopes) {
            let next = if slope == 0 { get::<D>(self.registers, register)? } else { next };
            for (cell, trip) in self.column(column, 0..trips).iter().zip(0..) {
                cell.set(next.wrapping_add(slope.wrapping_mul(trip)));
            }
        }
        (0..plan.streams.len()).try_for_each(|number| self.gather(number, trips))?;

        plan.independent.iter().try_for_each(|op| self.compute(op, 0..trips))?;
        match &plan.recurrent[..] {
            [] => {}
            [only] => self.compute(only, 0..trips)?,
            ops => {
                (0..trips).try_for_each(|at| ops.iter().try_for_each(|op| self.compute(op, at..at + 1)))?
            }
        }

        if self.races.in_parallel() {
            (0..plan.streams.len()).try_for_each(|number| self.record(number, trips))?;
        }

        for (slope, next) in &mut self.slopes {
            *next = next.wrapping_add(slope.wrapping_mul(trips as u64));
        }
        for &(register, column) in &plan.carried {
            self.registers[register as usize] = D::known(self.column(column, 0..trips)[trips - 1].get());
        }
        for (number, stream) in plan.streams.iter().enumerate() {
            if let Some(after) = stream.after {
                self.scatter(self.column(after, if stream.moves { 0 } else { trips - 1 }..trips), number);
            }
            self.cursors[number].address = self.cursors[number].at(trips);
        }
        Some(())
    }

    /// Reads what a stream's cells hold as their trips begin, and makes their pages.
    #[inline(never)]
    fn gather(&mut self, number: usize, trips: usize) -> Option<()> {
        let (stream, cursor) = (&self.plan.streams[number], &self.cursors[number]);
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

    /// Records a stream's accesses in a parallel loop, up to one that races.
    #[inline(never)]
    fn record(&mut self, number: usize, trips: usize) -> Option<()> {
        let (stream, cursor) = (&self.plan.streams[number], &self.cursors[number]);
        let allocation = &self.memory.allocations[cursor.allocation.place()];
        let by = (if stream.after.is_some() { Touch::Write } else { Touch::Read }, stream.op);
        let cells = if !self.races.records(allocation) {
            0
        } else if stream.moves {
            trips
        } else {
            1
        };
        (0..cells).try_for_each(|trip| {
            record(self.races, allocation, (cursor.at(trip), cursor.width), by, &mut self.memory.budget)
        })
    }

    #[inline(never)]
    fn scatter(&mut self, cells: &[Cell<u64>], number: usize) {
        let cursor = &self.cursors[number];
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
    let is_total = |operand: &[Cell<u64>]| operand.as_ptr().wrapping_add(1) == result.as_ptr();
    match (is_total(left), is_total(right)) {
        (true, false) => accumulate(left.first()?.get(), right, result, op),
        (false, true) => accumulate(right.first()?.get(), left, result, |total, term| op(term, total)),
        _ => {
            left.iter().zip(right).zip(result).try_for_each(|((left, right), result)| {
                op(left.get(), right.get()).map(|bits| result.set(bits))
            })
        }
    }
}

/// An op whose operand is its own last result, which then need not pass through memory.
#[inline(always)]
fn accumulate(
    mut total: u64,
    terms: &[Cell<u64>],
    totals: &[Cell<u64>],
    op: impl Fn(u64, u64) -> Option<u64>,
) -> Option<()> {
    for (term, cell) in terms.iter().zip(totals) {
        total = op(total, term.get())?;
        cell.set(total);
    }
    Some(())
}
