//! The fast path for long innermost loops, which follows a [`Plan`].
//!
//! An access that moves by a fixed stride passes the checks on every trip if it does on the first and the
//! last. A strip changes nothing until all its values are computed, and gives up at anything unusual: an
//! undefined value, a trap, stores that overlap other accesses. So, like `sprint`, it never reports anything.
//! The trips that it does not do, and always the last, are run in the ordinary way.

mod plan;

use std::cell::Cell;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use affirun_ir::{Compute, Flags, FloatType};
use plan::{Column, Computation, Input, Plan, STRIP, Stream};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Machine, Watch};
use crate::domain::Domain;
use crate::format::{Format, Width};
use crate::memory::{Contents, Touch};
use crate::program::code::{Counter, LEAST_TRIPS, Register};
use crate::scalar::Computed;
use crate::{AllocationId, OpId, Use};

/// How many trips pass between a strip that gave up and the next try.
const PAUSE: u64 = 64;

/// What a run keeps from one loop to the next.
#[derive(Default)]
pub(super) struct Strips<'p> {
    plans: FxHashMap<OpId, Option<Rc<Plan<'p>>>>,
    values: Vec<u64>,
}

/// Whether a loop at the start of a trip should try strips.
#[inline(always)]
pub(super) fn is_due<D: Domain>(registers: &[D::Scalar], counter: Register) -> bool {
    let read = |field| D::index(registers[counter as usize + field]) as u64;
    (LEAST_TRIPS..=read(Counter::NEXT_STRIP)).contains(&read(Counter::LEFT))
}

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
    plan: &'a Plan<'a>,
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

impl<'p, D: Domain, W: Watch> Machine<'p, D, W> {
    /// Runs as many trips as it can of the loop whose body is about to begin.
    pub(super) fn run_strips(&mut self, counter: Register) {
        if !is_due::<D>(self.stack.frame_mut(), counter) {
            return;
        }
        let (id, values) = (self.stack.top.op(), &self.stack.top.function.func.values);
        let plan = self
            .strips
            .plans
            .entry(id)
            .or_insert_with(|| plan::plan(values, self.program.op(id)).map(Rc::new));
        match plan.clone() {
            // In a parallel loop every access must be checked for races.
            Some(plan) if !self.races.in_parallel() => self.follow(&plan, counter),
            _ => self.stack.frame_mut()[counter as usize + Counter::NEXT_STRIP] = D::known(0),
        }
    }

    fn follow(&mut self, plan: &Plan, counter: Register) {
        let field = |this: &mut Self, field| D::index(this.stack.frame_mut()[counter as usize + field]);
        let (left, step) = (field(self, Counter::LEFT) as u64, field(self, Counter::STEP));
        let first = D::index(self.stack.get(plan.variable));
        let mut done = 0;
        if let Some(mut cursors) = self.cursors(plan, first, step, left) {
            let mut values = std::mem::take(&mut self.strips.values);
            values.resize(values.len().max(plan.room()), 0);
            let columns = Columns { plan, values: Cell::from_mut(&mut values[..]).as_slice_of_cells() };
            loop {
                let trips = (left - 1 - done).min(STRIP as u64).min(self.fuel as u64 / u64::from(plan.steps));
                let variable = first.wrapping_add(step.wrapping_mul(done as i64));
                if trips == 0 || self.strip(columns, &mut cursors, variable, step, trips as usize).is_none() {
                    break;
                }
                done += trips;
                self.fuel -= trips as i64 * i64::from(plan.steps);
            }
            self.strips.values = values;
        }
        self.set_index(plan.variable, first.wrapping_add(step.wrapping_mul(done as i64)));
        let counter = &mut self.stack.frame_mut()[counter as usize..];
        counter[Counter::LEFT] = D::known(left - done);
        counter[Counter::NEXT_STRIP] = D::known((left - done).saturating_sub(PAUSE));
    }

    /// A cursor for each stream, if all the trips that are left pass the checks and none sees another's store.
    fn cursors(&mut self, plan: &Plan, first: i64, step: i64, left: u64) -> Option<SmallVec<[Cursor; 8]>> {
        let later = i64::try_from(left - 1).ok()?;
        let last = first.checked_add(step.checked_mul(later)?)?;
        let mut cursors = SmallVec::<[Cursor; 8]>::new();
        for stream in &plan.streams {
            let cursor = self.cursor(plan, stream, [first, last], later)?;
            let is_stored = stream.after.is_some();
            let mut earlier = cursors.iter().zip(&plan.streams);
            if is_stored && stream.moves && cursor.stride == 0
                || earlier.any(|(other, its)| (is_stored || its.after.is_some()) && cursor.meets(other))
            {
                return None;
            }
            cursors.push(cursor);
        }
        Some(cursors)
    }

    /// `trips` are the variable's values on this trip and on the last, which is `later` trips on.
    fn cursor(&mut self, plan: &Plan, stream: &Stream, trips: [i64; 2], later: i64) -> Option<Cursor> {
        let (cells, inputs) = (self.cells(stream.operands[0]).ok()?, &stream.operands[1..]);
        // Addresses that wrap around could be inside at both ends and outside between them.
        cells.geometry.span()?;
        let touch = if stream.after.is_some() { Touch::Write } else { Touch::Read };
        let mut locate = |variable| {
            self.set_index(plan.variable, variable);
            let indices = match stream.map {
                Some(map) => self.map(map, inputs, Use::Address),
                None => self.indices(inputs, Use::Address),
            };
            self.locate(&cells, &indices.ok()?, touch).ok()
        };
        let address = locate(trips[0])?;
        let last = if stream.moves { locate(trips[1])? } else { address };
        let (stride, width) = ((last as i64 - address as i64) / later, cells.format.width());
        let reach = address.min(last)..=address.max(last) + u64::from(width.bytes - 1);
        Some(Cursor { allocation: cells.allocation, address, stride, width, reach })
    }

    /// Runs all of the trips or none.
    fn strip(
        &mut self,
        columns: Columns,
        cursors: &mut [Cursor],
        first: i64,
        step: i64,
        trips: usize,
    ) -> Option<()> {
        let plan = columns.plan;
        for &(input, column) in &plan.inputs {
            let (first, step) = match input {
                Input::Variable => (first, step),
                Input::Outside(value) => (D::bits(self.stack.get(value))? as i64, 0),
                Input::Constant(bits) => (bits as i64, 0),
            };
            columns.fill(column, trips, |trip| first.wrapping_add(step.wrapping_mul(trip)) as u64);
        }
        for argument in &plan.iter_args {
            columns.get(argument.before, 0..1)[0].set(D::bits(self.stack.get(argument.value))?);
        }
        for (stream, cursor) in plan.streams.iter().zip(&*cursors) {
            self.gather(columns, stream, cursor, trips)?;
        }

        plan.independent.iter().try_for_each(|op| self.compute_column(columns, op, 0..trips))?;
        match &plan.recurrent[..] {
            [] => {}
            [only] => self.compute_column(columns, only, 0..trips)?,
            ops => (0..trips).try_for_each(|trip| {
                ops.iter().try_for_each(|op| self.compute_column(columns, op, trip..trip + 1))
            })?,
        }

        for argument in &plan.iter_args {
            self.stack.set(argument.value, D::known(columns.get(argument.after, 0..trips)[trips - 1].get()));
        }
        for (stream, cursor) in plan.streams.iter().zip(cursors) {
            if let Some(after) = stream.after {
                self.scatter(columns.get(after, if stream.moves { 0 } else { trips - 1 }..trips), cursor);
            }
            cursor.address = cursor.at(trips);
        }
        Some(())
    }

    /// Reads what a stream's cells hold as their trips begin, and makes their pages.
    #[inline(never)]
    fn gather(&mut self, columns: Columns, stream: &Stream, cursor: &Cursor, trips: usize) -> Option<()> {
        let (budget, width) = (&mut self.memory.budget, cursor.width);
        let contents = &mut self.memory.allocations[cursor.allocation.place()].contents;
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
    fn compute_column(&self, columns: Columns, op: &Computation, trips: Range<usize>) -> Option<()> {
        let [a, b, c] = op.operands.map(|operand| columns.get(operand, trips.clone()));
        let (result, operation) = (columns.get(op.result, trips), op.operation);
        let cells = [a, b, result];
        match (operation.op, operation.result, operation.flags) {
            (Compute::AddF, Format::Float(FloatType::F32), Flags::NONE) => in_f32(cells, |a, b| a + b),
            (Compute::SubF, Format::Float(FloatType::F32), Flags::NONE) => in_f32(cells, |a, b| a - b),
            (Compute::MulF, Format::Float(FloatType::F32), Flags::NONE) => in_f32(cells, |a, b| a * b),
            (Compute::AddF, Format::Float(FloatType::F64), Flags::NONE) => in_f64(cells, |a, b| a + b),
            (Compute::SubF, Format::Float(FloatType::F64), Flags::NONE) => in_f64(cells, |a, b| a - b),
            (Compute::MulF, Format::Float(FloatType::F64), Flags::NONE) => in_f64(cells, |a, b| a * b),
            _ => {
                for (trip, cell) in result.iter().enumerate() {
                    cell.set(match operation.apply([a, b, c].map(|operand| operand[trip].get())) {
                        Computed::Exact(bits) => bits,
                        Computed::Open(bits, why) if self.seen.open.iter().any(|noted| noted.0 == why) => {
                            bits
                        }
                        _ => return None,
                    });
                }
            }
        }
        Some(())
    }
}

#[inline(always)]
fn in_f32(cells: [&[Cell<u64>]; 3], op: impl Fn(f32, f32) -> f32) {
    in_bits(cells, |a, b| op(f32::from_bits(a as u32), f32::from_bits(b as u32)).to_bits().into());
}

#[inline(always)]
fn in_f64(cells: [&[Cell<u64>]; 3], op: impl Fn(f64, f64) -> f64) {
    in_bits(cells, |a, b| op(f64::from_bits(a), f64::from_bits(b)).to_bits());
}

#[inline(always)]
fn in_bits([left, right, result]: [&[Cell<u64>]; 3], op: impl Fn(u64, u64) -> u64) {
    for ((left, right), result) in left.iter().zip(right).zip(result) {
        result.set(op(left.get(), right.get()));
    }
}
