//! The interpreter itself, generic over its kind of value and over who watches it.
//!
//! [`Machine::step`] and the modules that it calls are the definition of every op. `sprint` runs the common
//! cases faster, as `strip` does long loops, and both hand whatever is unusual back to `step`.

mod access;
mod affine;
mod call;
mod compute;
mod control;
mod memref;
mod origin;
mod print;
mod sprint;
mod stack;
mod start;
mod strip;
mod stub;
mod vector;
mod views;

use affirun_ir::{Literal, Op, OpKind, Value};
pub(crate) use origin::origin;

use crate::domain::{Content, Domain};
use crate::format::Format;
use crate::memory::{Cells, Memory, Races};
use crate::outcome::Observations;
use crate::program::code::Instruction;
use crate::stop::{Fallible, Halt};
use crate::{AllocationId, Limit, Observer, Place, Program, Reason, Run, UndefinedBehaviour, Use};
use control::Parallel;
use origin::Tracer;
use stack::Stack;
use strip::Strips;

/// The steps between two reports of progress.
const STRETCH: u64 = 1 << 22;

/// Whether a run has an observer. This is known at compile time, so a run without one has no code for it.
pub(crate) trait Watch {
    const ON: bool;

    fn tell(&mut self, news: impl FnOnce(&mut dyn Observer));
}

pub(crate) struct Unwatched;

impl Watch for Unwatched {
    const ON: bool = false;

    #[inline(always)]
    fn tell(&mut self, _: impl FnOnce(&mut dyn Observer)) {}
}

impl Watch for &mut dyn Observer {
    const ON: bool = true;

    fn tell(&mut self, news: impl FnOnce(&mut dyn Observer)) {
        news(*self);
    }
}

struct Machine<'p, D: Domain, W: Watch> {
    program: &'p Program<'p>,
    run: &'p Run<'p>,
    domain: &'p mut D,
    watch: W,
    stack: Stack<'p, D>,
    memory: Memory<D>,
    races: Races,
    parallels: Vec<Parallel>,
    strips: Strips<'p>,
    /// The live stack buffers, and how many of them there were when each open scope began.
    allocas: Vec<AllocationId>,
    scopes: Vec<usize>,
    /// The allocation of the first global. The others follow it.
    first_global: u64,
    retained: Vec<Cells>,
    stub_calls: u64,
    /// The steps allowed so far, and how many of those are left.
    granted: u64,
    fuel: i64,
    /// Whether a loop has begun that has more trips than there are steps left.
    is_doomed: bool,
    finished: bool,
    tracer: Option<Tracer>,
    seen: Observations<D>,
}

/// Runs a function to its end or to a stop.
pub(crate) fn run<D: Domain>(
    program: &Program,
    run: &Run,
    domain: &mut D,
    watch: impl Watch,
) -> Observations<D> {
    match Machine::new(program, run, domain, watch) {
        Ok(mut machine) => machine.complete(),
        Err(halt) => Observations { stop: Some(halt.at(Default::default())), ..Observations::default() },
    }
}

impl<'p, D: Domain, W: Watch> Machine<'p, D, W> {
    fn execute(&mut self) -> Fallible {
        while !self.finished {
            if !W::ON {
                self.sprint();
            }
            self.step()?;
        }
        Ok(())
    }

    /// Executes one instruction.
    #[inline(never)]
    fn step(&mut self) -> Fallible {
        let (code, at) = (self.stack.code(), self.stack.top.next);
        (self.stack.top.at, self.stack.top.next) = (at, at + 1);
        let (id, begins_op) = code.ops[at];
        let op = self.program.op(id);
        if begins_op {
            self.watch.tell(|observer| observer.op(&Place(&self.stack.here())));
        }
        match code.instructions[at] {
            Instruction::Strips { counter } if !W::ON => self.run_strips(counter),
            Instruction::Strips { .. } | Instruction::Subscript(_) => {}
            Instruction::Charge(steps) => self.charge(steps.into())?,
            Instruction::Copy { from, to, len } => {
                self.charge((len / 64).into())?;
                self.stack.frame_mut().copy_within(from as usize..(from + len) as usize, to as usize);
            }
            Instruction::Jump(label) => self.jump(label),
            Instruction::Branch { condition, otherwise } => {
                if self.known(condition, Use::Condition)? == 0 {
                    self.jump(otherwise);
                }
            }
            Instruction::Guard { otherwise } => {
                if !self.guard_holds(op)? {
                    self.jump(otherwise);
                }
            }
            Instruction::Switch { first } => self.switch(op, first)?,
            Instruction::EnterLoop { counter, exit } => self.enter_loop(op, counter, exit)?,
            Instruction::Repeat { variable, mask, counter, body, steps } => {
                self.charge(steps.into())?;
                if control::next_trip::<D>(self.stack.frame_mut(), variable, mask, counter) {
                    self.begin_iteration(body as usize);
                }
            }
            Instruction::EnterParallel { exit } => self.enter_parallel(op, exit)?,
            Instruction::RepeatParallel { body, steps } => {
                self.charge(steps.into())?;
                self.repeat_parallel(op, body as usize)?;
            }
            Instruction::EnterScope => self.enter_scope(),
            Instruction::LeaveScope => self.leave_scope(op),
            Instruction::DeadEnd => {
                return Err(Halt::unsupported(format!("`{}` as a terminator", op.name())));
            }
            _ => self.op(op)?,
        }
        Ok(())
    }

    fn op(&mut self, op: &'p Op) -> Fallible {
        match &op.kind {
            OpKind::Constant(_, literal) => self.constant(op, literal),
            OpKind::Poison | OpKind::Undef => {
                let poison = self.poison();
                self.set_lanes(op.results[0], |_| poison)
            }
            OpKind::Compute(compute, flags) => self.compute(op, *compute, *flags),
            OpKind::Affine(affine) => self.affine(op, affine),
            OpKind::MemRef(memref) => self.memref(op, memref),
            OpKind::Vector(vector) => self.vector(op, vector),
            OpKind::Cf(affirun_ir::CfOp::Assert(message)) => self.assert(op, message),
            OpKind::Call(call) => self.func(op, call),
            OpKind::Unknown(unknown) => self.unknown_op(op, unknown),
            _ => Err(unsupported(op)),
        }
    }

    fn constant(&mut self, op: &Op, literal: &Literal) -> Fallible {
        let mask = self.format(op.results[0])?.mask();
        match literal {
            Literal::Scalar(bits) => self.set_lanes(op.results[0], |_| D::known(bits & mask)),
            Literal::Dense(lanes) => self.set_lanes(op.results[0], |lane| D::known(lanes.get(lane) & mask)),
            _ => Err(Halt::unsupported("a constant whose value cannot be read")),
        }
    }

    /// Counts steps towards the limit.
    #[inline]
    fn charge(&mut self, steps: u64) -> Fallible {
        self.fuel = self.fuel.saturating_sub_unsigned(steps);
        if self.fuel < 0 { self.refuel() } else { Ok(()) }
    }

    #[cold]
    fn refuel(&mut self) -> Fallible {
        let (steps, limit) = (self.steps(), self.run.limits.steps);
        if steps > limit || self.is_doomed || self.fuel == i64::MIN {
            (self.granted, self.fuel) = (steps.min(limit), 0);
            return Err(Limit::Steps(limit).into());
        }
        if let Some(report) = self.run.progress {
            report(steps);
        }
        let more = STRETCH.min(limit - steps);
        (self.granted, self.fuel) = (steps + more, more as i64);
        Ok(())
    }

    fn steps_left(&self) -> u64 {
        self.run.limits.steps.saturating_sub(self.steps())
    }

    fn steps(&self) -> u64 {
        self.granted.saturating_add_signed(self.fuel.saturating_neg())
    }

    /// The type of a scalar, or of a vector's lanes.
    fn format(&self, value: Value) -> Fallible<Format> {
        let ty = self.stack.ty(value);
        Format::of(ty).ok_or_else(|| Halt::unsupported(format!("computing with the type `{ty}`")))
    }

    /// Gives every register of a value what `lane` makes of its number.
    fn set_lanes(&mut self, value: Value, mut lane: impl FnMut(usize) -> D::Scalar) -> Fallible {
        let lanes = self.stack.lanes_mut(value);
        lanes.iter_mut().enumerate().for_each(|(number, register)| *register = lane(number));
        let beyond_first = lanes.len().saturating_sub(1);
        self.charge(beyond_first as u64)
    }

    fn set_index(&mut self, value: Value, index: i64) {
        self.stack.set(value, D::known(index as u64));
    }

    /// The bits of a scalar that the run cannot go on without.
    #[inline]
    fn require(&mut self, scalar: D::Scalar, usage: Use) -> Fallible<u64> {
        self.note_use(scalar);
        match D::content(scalar) {
            Content::Known(bits) => Ok(bits),
            Content::Undefined => Err(UndefinedBehaviour::UndefinedValue(usage).into()),
            Content::Unknown => Err(Reason::DataDependent(usage).into()),
        }
    }

    #[inline]
    fn known(&mut self, value: Value, usage: Use) -> Fallible<u64> {
        self.require(self.stack.get(value), usage)
    }

    #[inline]
    fn index(&mut self, value: Value, usage: Use) -> Fallible<i64> {
        Ok(self.known(value, usage)? as i64)
    }
}

fn unsupported(op: &Op) -> Halt {
    Halt::unsupported(format!("the op `{}`", op.name()))
}
