//! The state of a run, and the checked operations on it that the dialects are written in.

mod access;
mod call;
mod loops;
mod origin;
mod print;
mod stack;
mod start;
mod stub;
mod sums;
mod tensor;
mod unwritten;
mod watch;

use std::sync::atomic::Ordering;

pub(crate) use access::check_sizes;
use affirun_ir::Value;
use loops::Parallel;
pub(crate) use loops::{Dimensions, Trips, first_trip, map_point, next_trip};
pub(crate) use origin::Tracer;
use rustc_hash::FxHashMap;
use stack::{Activation, Stack};
pub(crate) use tensor::{check_shape, check_size};
pub(crate) use watch::Watch;

use crate::code::{
    Code, Counter, Element, Executable, Function, Instruction, Label, Register, Repeat, Scope, Site,
};
use crate::domain::{Concrete, Content, Domain, Supply};
use crate::execution::{Observations, Seen, SeenEvent};
use crate::format::{Format, lane_shape};
use crate::memory::*;
use crate::observe::Whereabouts;
use crate::stop::*;
use crate::{AllocationId, Cause, Observer, OpId, Openness, Run};

/// The steps between two reports of progress.
const PROGRESS_INTERVAL: u64 = 1 << 22;

// How many steps of the fast path take as long as an instruction outside it, a checked access to a cell, and
// making a byte of memory.
pub(crate) const INSTRUCTION_WORK: u64 = 60;
const CELL_WORK: u64 = 20;
const BYTE_WORK: u64 = 2;

pub(crate) struct Machine<'p, D: Domain> {
    pub program: &'p Executable<'p>,
    pub run: &'p Run<'p>,
    pub domain: &'p mut D,
    pub observer: Option<&'p mut dyn Observer>,
    pub watch: Option<Watch<'p>>,
    pub stack: Stack<'p, D>,
    pub memory: Memory<D>,
    pub races: Races,
    parallels: Vec<Parallel>,
    /// The live stack buffers, and how many of them there were when each open scope began.
    pub allocas: Vec<AllocationId>,
    scopes: Vec<usize>,
    /// The allocation of the first global. The others follow it.
    first_global: u64,
    retained: Vec<Cells>,
    /// The buffer that each tensor of a `bufferization.to_tensor` was read from, and whether that is writable.
    pub backings: FxHashMap<AllocationId, (View<'p>, bool)>,
    /// The descriptors of the memrefs that have been stored in cells.
    pub stored_memrefs: Vec<Box<[D::Scalar]>>,
    stub_calls: u64,
    /// The steps allowed so far, and how many of those are left.
    granted: u64,
    pub fuel: i64,
    /// Whether a loop has begun that has more trips than there are steps left.
    cannot_finish: bool,
    /// Those that count as used only because one op would have needed them.
    steps_not_taken: u64,
    pub finished: bool,
    pub tracer: Option<Tracer>,
    pub seen: Observations<D>,
}

impl<'p, D: Domain> Machine<'p, D> {
    /// Counts steps towards the limit.
    #[inline]
    pub fn charge(&mut self, steps: u64) -> Fallible {
        self.fuel = self.fuel.saturating_sub_unsigned(steps);
        if self.fuel < 0 { self.refuel() } else { Ok(()) }
    }

    /// Counts what an op costs beyond its steps, before it is done.
    #[inline]
    pub fn exert(&mut self, work: u64) -> Fallible {
        if self.work().saturating_add(work) > self.run.limits.work {
            return Err(Limit::Work(self.run.limits.work).into());
        }
        self.seen.work = self.seen.work.saturating_add(work);
        Ok(())
    }

    #[inline]
    fn work(&self) -> u64 {
        let made = BYTE_WORK * self.memory.budget.ever_spent;
        self.seen.work.saturating_add(self.steps().saturating_sub(self.steps_not_taken)).saturating_add(made)
    }

    #[cold]
    fn refuel(&mut self) -> Fallible {
        let cap = self.run.cap.map_or(u64::MAX, |cap| cap.load(Ordering::Relaxed));
        let (steps, limit) = (self.steps(), self.run.limits.steps.min(cap));
        if steps > limit || self.cannot_finish || self.fuel == i64::MIN {
            (self.granted, self.fuel) = (steps.min(limit), 0);
            return Err(Limit::Steps(limit).into());
        }
        self.exert(0)?;
        if let Some(report) = self.run.progress {
            report(steps);
        }
        let more = PROGRESS_INTERVAL.min(limit - steps);
        (self.granted, self.fuel) = (steps + more, more as i64);
        Ok(())
    }

    /// Notes undefined behaviour that touches no cell, or that MLIR's own passes bring about, and goes on.
    pub fn tolerate(&mut self, fault: impl FnOnce(&mut Self) -> Fallible) {
        if self.seen.tolerated.is_none() {
            self.seen.tolerated = fault(self).err().map(|halt| halt.at(self.stack.here().location()));
        }
    }

    pub fn steps_left(&self) -> u64 {
        self.run.limits.steps.saturating_sub(self.steps())
    }

    pub fn steps(&self) -> u64 {
        self.granted.saturating_add_signed(self.fuel.saturating_neg())
    }

    /// The type of a scalar, or of a vector's lanes.
    pub fn format(&self, value: Value) -> Fallible<Format> {
        let ty = self.stack.ty(value);
        Format::of(ty).ok_or_else(|| Halt::unsupported(format!("computing with the type `{ty}`")))
    }

    /// Gives every register of a value what `lane` makes of its number.
    pub fn set_lanes(&mut self, value: Value, mut lane: impl FnMut(usize) -> D::Scalar) -> Fallible {
        let lanes = self.stack.lanes_mut(value);
        lanes.iter_mut().enumerate().for_each(|(number, register)| *register = lane(number));
        let beyond_first = lanes.len().saturating_sub(1);
        self.charge(beyond_first as u64)
    }

    pub fn set_index(&mut self, value: Value, index: i64) {
        self.stack.set(value, D::known(index as u64));
    }

    /// The bits of a scalar that the run cannot go on without.
    #[inline]
    pub fn require(&mut self, scalar: D::Scalar, usage: Use) -> Fallible<u64> {
        self.note_use(scalar);
        match D::content(scalar) {
            Content::Known(bits) => Ok(bits),
            Content::Undefined => Err(UndefinedBehaviour::UndefinedValue(usage).into()),
            Content::Unknown => {
                let decided = self.domain.decide(scalar, self.program.op(self.stack.top.op()).position)?;
                decided.map(u64::from).ok_or_else(|| Reason::DataDependent(usage).into())
            }
        }
    }

    #[inline]
    pub fn known(&mut self, value: Value, usage: Use) -> Fallible<u64> {
        self.require(self.stack.get(value), usage)
    }

    #[inline]
    pub fn index(&mut self, value: Value, usage: Use) -> Fallible<i64> {
        Ok(self.known(value, usage)? as i64)
    }
}
