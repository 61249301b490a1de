//! Running a module: the loop that takes the machine from one instruction to the next.

use affirun_ir::{Func, Global, Module, Op, Text};

use crate::code::{Executable, Instruction, Scope};
use crate::domain::{Concrete, Domain};
use crate::execution::Observations;
use crate::machine::{INSTRUCTION_WORK, Machine, Tracer, Watch, next_trip};
use crate::stop::{Fallible, Halt};
use crate::{
    AllocationId, Execution, Observed, Observer, OpId, OpenValues, Openness, Origin, Run, Stubs, Use,
    dialect, fast,
};

/// A module and its stubs, prepared once for any number of runs.
pub struct Interpreter<'m> {
    pub(crate) program: Executable<'m>,
    quickened: fast::Quickened,
}

impl<'m> Interpreter<'m> {
    /// Prepares a module, which must pass `affirun_ir::verify`.
    /// An op that is not supported stops only a run that reaches it.
    pub fn new(module: &'m Module, stubs: &'m Stubs) -> Self {
        let program = Executable::new(module, stubs, dialect::lower);
        Self { quickened: fast::Quickened::new(&program), program }
    }

    /// The module's functions that have a body. Those of a nested module are named `inner::f`,
    /// with a number for a module that has no name.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &'m Func)> {
        let own = self.program.functions.iter().filter(|function| function.scope != Scope::STUBS);
        own.filter(|function| function.func.has_body()).map(|function| (&*function.name, function.func))
    }

    /// Every op in a function of the module, in the order of the text, with that function's name.
    /// Those inside `vector.mask` and unknown ops are left out.
    #[doc(hidden)]
    pub fn ops(&self) -> impl Iterator<Item = (OpId, &'m Op, &str)> {
        (0..).zip(&self.program.sites).filter_map(|(id, site)| {
            let function = &self.program.functions[site.function];
            (function.scope != Scope::STUBS).then_some((OpId(id), site.op, &*function.name))
        })
    }

    /// The op that has an id of this program.
    #[doc(hidden)]
    pub fn op(&self, id: OpId) -> &'m Op {
        self.program.op(id)
    }

    /// The first op of the block that an op stands in.
    #[doc(hidden)]
    pub fn block_of(&self, id: OpId) -> OpId {
        self.program.site(id).block
    }

    /// The module's globals, named as its functions are, each with whether its first contents are an input.
    #[doc(hidden)]
    pub fn globals(&self) -> impl Iterator<Item = (&Text, &'m Global, bool)> {
        let own = self.program.globals.iter().filter(|cell| cell.scope != Scope::STUBS);
        own.map(|cell| (&cell.name, cell.global, cell.is_input()))
    }

    /// Runs a function.
    pub fn run(&self, run: &Run<'_>) -> Execution {
        self.run_in(run, &mut Concrete, None).into_execution()
    }

    /// Runs a function, and tells `observer` what it does.
    #[doc(hidden)]
    pub fn observe(&self, run: &Run<'_>, observer: &mut dyn Observer) -> Execution {
        self.run_in(run, &mut Concrete, Some(observer)).into_execution()
    }

    /// Runs a function at full speed, and tells `observer` only of the stores to these cells, the events and
    /// the return, each after the loads and arithmetic of its function that gave its operands.
    #[doc(hidden)]
    pub fn watch(&self, run: &Run<'_>, cells: &[(AllocationId, u64)], observer: &mut dyn Observer) {
        if let Ok(mut machine) = Machine::new(&self.program, run, &mut Concrete, None) {
            (machine.watch, machine.memory.watched) = (Some(Watch { cells, observer }), cells.into());
            machine.complete(|machine| self.execute(machine));
        }
    }

    /// Repeats a run to find what depends on freedom. The `ignored` kinds count only at the ops in `except`.
    #[doc(hidden)]
    pub fn open_values(&self, run: &Run<'_>, ignored: &[Openness], except: &[OpId]) -> OpenValues {
        let traced = self.trace(run, Tracer::ignoring(ignored, except));
        traced.map(|(seen, tracer)| tracer.open_values(&seen)).unwrap_or_default()
    }

    /// Repeats a run to find where an observed value became undefined or, if it is defined, where it came to
    /// depend on something that MLIR leaves open. It is `None` for a value that is neither, and for a cell
    /// that nothing stored.
    #[doc(hidden)]
    pub fn origin(&self, run: &Run<'_>, observed: &Observed) -> Option<Origin> {
        self.find_origin(run, observed, false)
    }

    /// As [`Interpreter::origin`], where a sum that no order rounds is not open.
    #[doc(hidden)]
    pub fn origin_past_exact_sums(&self, run: &Run<'_>, observed: &Observed) -> Option<Origin> {
        self.find_origin(run, observed, true)
    }

    /// Repeats a run with each result that may round otherwise moved a little, up or down as `seed` says.
    #[doc(hidden)]
    pub fn run_nudged(&self, run: &Run<'_>, seed: u64) -> Option<Execution> {
        Some(self.trace(run, Tracer::nudging(seed))?.0.into_execution())
    }

    fn find_origin(&self, run: &Run<'_>, observed: &Observed, fixes_exact_sums: bool) -> Option<Origin> {
        let trace = |wanted| self.trace(run, Tracer::of(wanted, fixes_exact_sums));
        let wanted = trace(0).and_then(|(seen, tracer)| tracer.moment(&seen, observed));
        trace(wanted.filter(|&moment| moment != 0)?)?.1.found
    }

    fn trace(&self, run: &Run<'_>, tracer: Tracer) -> Option<(Observations<Concrete>, Tracer)> {
        struct Silent;
        impl Observer for Silent {}
        let (domain, observer) = (&mut Concrete, &mut Silent);
        let mut machine = Machine::new(&self.program, run, domain, Some(observer)).ok()?;
        machine.tracer = Some(tracer);
        Some((machine.complete(|machine| self.execute(machine)), machine.tracer?))
    }

    /// Runs a function on any kind of value, to its end or to a stop.
    pub(crate) fn run_in<'p, D: Domain>(
        &'p self,
        run: &'p Run,
        domain: &'p mut D,
        observer: Option<&'p mut dyn Observer>,
    ) -> Observations<D> {
        match Machine::new(&self.program, run, domain, observer) {
            Ok(mut machine) => machine.complete(|machine| self.execute(machine)),
            Err(halt) => Observations { stop: Some(halt.at(Default::default())), ..Observations::default() },
        }
    }

    fn execute<D: Domain>(&self, machine: &mut Machine<D>) -> Fallible {
        let mut fast_path = fast::FastPath::new(&self.quickened);
        while !machine.finished {
            fast_path.advance(machine);
            machine.exert(INSTRUCTION_WORK)?;
            step(machine)?;
        }
        Ok(())
    }
}

/// Executes one instruction.
#[inline(never)]
fn step<D: Domain>(machine: &mut Machine<D>) -> Fallible {
    let (code, at) = (machine.stack.code(), machine.stack.top.next);
    (machine.stack.top.at, machine.stack.top.next) = (at, at + 1);
    let (id, begins_op) = code.ops[at];
    let op = machine.program.op(id);
    if begins_op && let Some(observer) = &mut machine.observer {
        observer.op(&machine.stack.here());
    }
    match code.instructions[at] {
        Instruction::Op
        | Instruction::Choose { .. }
        | Instruction::EnterLoop { .. }
        | Instruction::EnterParallel { .. } => machine.op(op)?,
        Instruction::Resume => machine.resume(op)?,
        Instruction::Count { variable, trips, counter, exit } => {
            machine.count(variable, trips, counter, exit)
        }
        Instruction::Load(number) => {
            let element = &code.elements[number as usize];
            let indices = machine.indices_of(element)?;
            machine.load_value(element.value, element.shaped, &indices)?;
        }
        Instruction::Store(number) => {
            let element = &code.elements[number as usize];
            let indices = machine.indices_of(element)?;
            machine.store_value(element.value, element.shaped, &indices)?;
        }
        Instruction::Repeat(repeat) => {
            machine.charge(repeat.steps.into())?;
            if next_trip::<D>(machine.stack.frame_mut(), &repeat) {
                machine.begin_iteration(repeat.body as usize);
            }
        }
        Instruction::RepeatParallel { body, steps } => {
            machine.charge(steps.into())?;
            machine.repeat_parallel(op, body as usize)?;
        }
        Instruction::Charge(steps) => {
            machine.seen.blocks.insert(id.index());
            machine.charge(steps.into())?
        }
        Instruction::Copy { from, to, len } => {
            machine.charge((len / 64).into())?;
            machine.stack.frame_mut().copy_within(from as usize..(from + len) as usize, to as usize);
        }
        Instruction::Share { from, to, len } => {
            let [from, to] = [from, to].map(|register| machine.stack.top.base + register as usize);
            machine.pass(true, from..from + len as usize, to);
        }
        Instruction::Release(register) => machine.release(machine.stack.top.base + register as usize),
        Instruction::Jump(label) => machine.jump(label),
        Instruction::Branch { condition, otherwise } => {
            if machine.known(condition, Use::Condition)? == 0 {
                machine.jump(otherwise);
            }
        }
        Instruction::EnterScope => machine.enter_scope(),
        Instruction::LeaveScope => machine.leave_scope(op),
        Instruction::DeadEnd => return Err(Halt::unsupported(format!("`{}` as a terminator", op.name()))),
    }
    Ok(())
}
