//! Quicker ways to what the dialects say. Without this folder, every run gives the same.
//!
//! The fast path executes an instruction only where nothing can go wrong and nothing is to be noted, so it never
//! reports anything: it stops short, and leaves the instruction to the dialects.

mod formula;
mod plan;
mod quicken;
mod vectorize;

use affirun_ir::{Compute, Position};
use plan::{Latch, Plan};
use quicken::{
    Access, Binary, Computation, Counted, F32, F64, LEAST_TRIPS, Offset, Quick, Quickener, Subscript,
};

use crate::code::{Counter, Executable, Register, Repeat};
use crate::dialect::Computed;
use crate::domain::{Domain, Operation, affine};
use crate::format::{Format, Width};
use crate::machine::{Machine, Trips, first_trip, next_trip};
use crate::memory::{Allocation, Budget, Descriptor, MOST_FOR_A_PAGE, Races, Touch};
use crate::{AllocationId, OpId, Openness};

/// How many trips pass between a batch that gave up and the next try.
const PAUSE: u64 = 64;

/// For each function of a program, the quick form of each instruction.
pub(crate) struct Quickened(Vec<Vec<Quick>>);

impl Quickened {
    pub fn new(program: &Executable) -> Self {
        let quicken = |function| {
            let quickener = Quickener { program, function };
            (0..function.code.instructions.len()).map(|at| quickener.instruction(at)).collect()
        };
        Self(program.functions.iter().map(quicken).collect())
    }
}

/// What the fast path keeps during a run.
pub(crate) struct FastPath<'q> {
    quickened: &'q Quickened,
    /// The innermost loop is not vectorized while more trips than this are left.
    next_try: u64,
    columns: Vec<u64>,
}

impl<'q> FastPath<'q> {
    pub fn new(quickened: &'q Quickened) -> Self {
        Self { quickened, next_try: u64::MAX, columns: Vec::new() }
    }

    /// Executes instructions up to the first that it cannot.
    #[inline]
    pub fn advance<D: Domain>(&mut self, machine: &mut Machine<D>) {
        let code = &self.quickened.0[machine.stack.top.function.number];
        while machine.observer.is_none() {
            dispatch(machine, code, &mut self.next_try);
            let Some(Quick::RepeatLong(plan)) = code.get(machine.stack.top.next) else { return };
            if !is_due::<D>(machine.stack.frame_mut(), plan, &mut self.next_try) {
                return;
            }
            if machine.races.transfers.is_empty() {
                vectorize::run(machine, plan, &mut self.columns);
            }
            self.next_try = progress::<D>(machine.stack.frame_mut(), plan)
                .map_or(0, |[.., later]| later as u64)
                .saturating_sub(PAUSE);
        }
    }
}

#[inline(never)]
fn dispatch<D: Domain>(machine: &mut Machine<D>, code: &[Quick], next_try: &mut u64) {
    use Compute::*;
    let (mut at, mut fuel, open) = (machine.stack.top.next, machine.fuel, &machine.seen.open[..]);
    let ops = &machine.stack.code().ops[..];
    let (registers, blocks) = (machine.stack.frame_mut(), &mut machine.seen.blocks);
    let memory = &mut Reach {
        allocations: if machine.races.transfers.is_empty() {
            &mut machine.memory.allocations
        } else {
            &mut []
        },
        races: Some(&mut machine.races).filter(|races| races.in_parallel()),
        budget: &mut machine.memory.budget,
        ops,
    };
    let mut instruction = || -> Option<()> {
        let mut next = at + 1;
        match code.get(at)? {
            Quick::Slow => return None,
            Quick::Constant { result, bits } => put::<D>(registers, *result, *bits)?,
            Quick::AddF32(it) => binary::<D>(registers, it, AddF, F32, !0)?,
            Quick::SubF32(it) => binary::<D>(registers, it, SubF, F32, !0)?,
            Quick::MulF32(it) => binary::<D>(registers, it, MulF, F32, !0)?,
            Quick::DivF32(it) => binary::<D>(registers, it, DivF, F32, !0)?,
            Quick::AddF64(it) => binary::<D>(registers, it, AddF, F64, !0)?,
            Quick::SubF64(it) => binary::<D>(registers, it, SubF, F64, !0)?,
            Quick::MulF64(it) => binary::<D>(registers, it, MulF, F64, !0)?,
            Quick::DivF64(it) => binary::<D>(registers, it, DivF, F64, !0)?,
            Quick::AddI(it, mask) => binary::<D>(registers, it, AddI, Format::Index, *mask)?,
            Quick::SubI(it, mask) => binary::<D>(registers, it, SubI, Format::Index, *mask)?,
            Quick::MulI(it, mask) => binary::<D>(registers, it, MulI, Format::Index, *mask)?,
            Quick::Compute(op @ Computation { operands: [a, b, c], .. }) => {
                let operands = [get::<D>(registers, *a)?, get::<D>(registers, *b)?, get::<D>(registers, *c)?];
                put::<D>(registers, op.result, compute(op, operands, open)?)?;
            }
            Quick::Apply(formula, result) => {
                put::<D>(registers, *result, formula.evaluate::<D>(registers)? as u64)?
            }
            Quick::Load1(value, access) => load(registers, memory, at, *value, access)?,
            Quick::Load2(value, access) => load(registers, memory, at, *value, access)?,
            Quick::Load(value, access) => load(registers, memory, at, *value, access)?,
            Quick::Store1(value, access) => store(registers, memory, at, *value, access)?,
            Quick::Store2(value, access) => store(registers, memory, at, *value, access)?,
            Quick::Store(value, access) => store(registers, memory, at, *value, access)?,
            Quick::Charge(steps, block) => {
                fuel = spend(fuel, *steps)?;
                blocks.insert(block.index());
            }
            Quick::Copy { from, to } => registers[*to as usize] = registers[*from as usize],
            Quick::Jump(target) => next = *target,
            Quick::Branch { condition, otherwise } if get::<D>(registers, *condition)? == 0 => {
                next = *otherwise
            }
            Quick::Guard { set, otherwise }
                if !affine::holds(&set.0, &inputs::<D>(registers, &set.1)).ok()? =>
            {
                next = *otherwise
            }
            Quick::Branch { .. } | Quick::Guard { .. } => {}
            &Quick::EnterLoop(Counted { variable, counter, trips, more, block }) => {
                let count = Some(trips.count + get::<D>(registers, more)?)
                    .filter(|count| (1..=fuel as u64).contains(count))?;
                blocks.insert(block);
                first_trip::<D>(registers, variable, counter, Trips { count, ..trips });
            }
            Quick::RepeatLong(plan) if is_due::<D>(registers, plan, next_try) => return None,
            Quick::RepeatLong(plan) => match &plan.latch {
                Latch::Repeat(it) => (fuel, next) = repeat::<D>(registers, it, fuel, next)?,
                Latch::Jump { header, .. } => next = *header,
            },
            Quick::Repeat(it) => (fuel, next) = repeat::<D>(registers, it, fuel, next)?,
        }
        at = next;
        Some(())
    };
    while instruction().is_some() {}
    (machine.stack.top.next, machine.fuel) = (at, fuel);
}

#[inline(always)]
fn spend(fuel: i64, steps: u32) -> Option<i64> {
    Some(fuel - i64::from(steps)).filter(|&left| left >= 0)
}

/// Ends a trip, and gives the fuel that is left and the next instruction.
#[inline(always)]
fn repeat<D: Domain>(
    registers: &mut [D::Scalar],
    it: &Repeat,
    fuel: i64,
    exit: usize,
) -> Option<(i64, usize)> {
    Some((spend(fuel, it.steps)?, if next_trip::<D>(registers, it) { it.body as usize } else { exit }))
}

/// At the end of a trip: its value of the variable, what each trip adds to that, and how many are still to come.
#[inline(always)]
fn progress<D: Domain>(registers: &[D::Scalar], plan: &Plan) -> Option<[i64; 3]> {
    let read = |register: Register, field: usize| Some(get::<D>(registers, register + field as u32)? as i64);
    let variable = read(plan.variable, 0)?;
    Some(match plan.latch {
        Latch::Repeat(Repeat { counter, .. }) => {
            [variable, read(counter, Counter::STEP)?, read(counter, Counter::LEFT)?.checked_sub(1)?.max(0)]
        }
        Latch::Jump { step, bound, .. } => {
            let (step, rest) =
                (read(step, 0).filter(|&step| step > 0)?, read(bound, 0)?.checked_sub(variable)?.max(0));
            [variable.checked_sub(step)?, step, (rest as u64).div_ceil(step as u64) as i64]
        }
    })
}

/// Whether a loop at the end of a trip should try to vectorize the rest. Its last trip ends any pause.
#[inline(always)]
fn is_due<D: Domain>(registers: &[D::Scalar], plan: &Plan, next_try: &mut u64) -> bool {
    let later = progress::<D>(registers, plan).map_or(0, |[.., later]| later as u64);
    if later == 0 {
        *next_try = u64::MAX;
    }
    (LEAST_TRIPS - 1..=*next_try).contains(&later)
}

#[inline(always)]
fn get<D: Domain>(registers: &[D::Scalar], register: Register) -> Option<u64> {
    D::bits(*registers.get(register as usize)?)
}

#[inline(always)]
fn put<D: Domain>(registers: &mut [D::Scalar], register: Register, bits: u64) -> Option<()> {
    *registers.get_mut(register as usize)? = D::known(bits);
    Some(())
}

/// The dialect's own function, which the compiler reduces to one op since `op` and `format` are constants.
#[inline(always)]
fn plain(op: Compute, format: Format, left: u64, right: u64) -> Option<u64> {
    match Operation::plain(op, format).apply_inline(&[left, right]) {
        Computed::Exact(bits) => Some(bits),
        _ => None,
    }
}

#[inline(always)]
fn binary<D: Domain>(
    registers: &mut [D::Scalar],
    &[left, right, result]: &Binary,
    op: Compute,
    format: Format,
    mask: u64,
) -> Option<()> {
    let bits = plain(op, format, get::<D>(registers, left)?, get::<D>(registers, right)?)?;
    put::<D>(registers, result, bits & mask)
}

/// The result of any operation, unless it is to be noted. `open` is what the run has noted already.
#[inline(always)]
fn compute<P>(op: &Computation<P>, operands: [u64; 3], open: &[(Openness, Position)]) -> Option<u64> {
    match op.operation.apply(&operands[..op.arity.into()]) {
        Computed::Exact(bits) => Some(bits),
        Computed::Open(bits, why) if open.iter().any(|noted| noted.0 == why) => Some(bits),
        _ => None,
    }
}

fn inputs<D: Domain>(registers: &[D::Scalar], inputs: &[Register]) -> impl Fn(usize) -> Option<i64> {
    |number| Some(get::<D>(registers, inputs[number])? as i64)
}

/// A subscript of either kind.
trait Index {
    fn index<D: Domain>(&self, registers: &[D::Scalar]) -> Option<i64>;
}

impl Index for Offset {
    #[inline(always)]
    fn index<D: Domain>(&self, registers: &[D::Scalar]) -> Option<i64> {
        Some(D::index(*registers.get(self.register as usize)?).wrapping_add(self.plus.into()))
    }
}

impl Index for Subscript {
    #[inline(always)]
    fn index<D: Domain>(&self, registers: &[D::Scalar]) -> Option<i64> {
        match self {
            Self::Offset(offset) => offset.index::<D>(registers),
            Self::Formula(formula) => formula.evaluate::<D>(registers),
        }
    }
}

/// The allocation and address of an access that is inside every dimension and inside its allocation.
/// A freed allocation has no bytes, so nothing is inside it.
#[inline(always)]
fn locate<'a, D: Domain, I: Index>(
    registers: &[D::Scalar],
    memory: &'a mut [Allocation<D>],
    access: &Access<impl AsRef<[I]>>,
) -> Option<(&'a mut Allocation<D>, u64)> {
    let (first, subscripts) = (access.memref as usize, access.subscripts.as_ref());
    let descriptor = registers.get(first..first + Descriptor::HEADER + 2 * subscripts.len())?;
    let mut offset = 0i64;
    for (subscript, dim) in subscripts.iter().zip(descriptor[Descriptor::HEADER..].chunks_exact(2)) {
        let index = subscript.index::<D>(registers)?;
        if index as u64 >= D::index(dim[0]) as u64 {
            return None;
        }
        offset = offset.wrapping_add(index.wrapping_mul(D::index(dim[1])));
    }
    let address =
        D::index(descriptor[Descriptor::START]).wrapping_add(offset.wrapping_mul(access.width.bytes.into()));
    let id = AllocationId(D::index(descriptor[Descriptor::ALLOCATION]) as u64);
    let allocation = memory.get_mut(id.place())?;
    (allocation.id == id && allocation.contents.holds(address, access.width))
        .then_some((allocation, address as u64))
}

/// What loads and stores need of the machine.
struct Reach<'a, D: Domain> {
    allocations: &'a mut [Allocation<D>],
    /// Inside a parallel loop, the record of accesses.
    races: Option<&'a mut Races>,
    budget: &'a mut Budget,
    ops: &'a [(OpId, bool)],
}

impl<D: Domain> Reach<'_, D> {
    /// The cell that instruction `at` may touch so.
    #[inline(always)]
    fn cell<I: Index>(
        &mut self,
        registers: &[D::Scalar],
        access: &Access<impl AsRef<[I]>>,
        touch: Touch,
        at: usize,
    ) -> Option<(&mut Allocation<D>, u64)> {
        let (allocation, address) = locate(registers, self.allocations, access)?;
        if matches!(touch, Touch::Write) && allocation.guards(address, address) {
            return None;
        }
        if let Some(races) = &mut self.races {
            record(races, allocation, (address, access.width), (touch, self.ops[at].0), self.budget)?;
        }
        Some((allocation, address))
    }
}

/// Records an access in a parallel loop, unless it races or memory is short.
#[inline(never)]
fn record<D: Domain>(
    races: &mut Races,
    allocation: &Allocation<D>,
    cell: (u64, Width),
    by: (Touch, OpId),
    budget: &mut Budget,
) -> Option<()> {
    let is_clear = !races.records(allocation)
        || budget.has_room(MOST_FOR_A_PAGE) && races.touch(allocation, cell, by, budget).ok()?.is_none();
    is_clear.then_some(())
}

#[inline(always)]
fn load<D: Domain, I: Index>(
    registers: &mut [D::Scalar],
    memory: &mut Reach<D>,
    at: usize,
    value: Register,
    access: &Access<impl AsRef<[I]>>,
) -> Option<()> {
    let (allocation, address) = memory.cell(registers, access, Touch::Read, at)?;
    *registers.get_mut(value as usize)? = allocation.contents.load(address, access.width)?;
    Some(())
}

#[inline(always)]
fn store<D: Domain, I: Index>(
    registers: &[D::Scalar],
    memory: &mut Reach<D>,
    at: usize,
    value: Register,
    access: &Access<impl AsRef<[I]>>,
) -> Option<()> {
    let (allocation, address) = memory.cell(registers, access, Touch::Write, at)?;
    allocation.contents.store(address, access.width, *registers.get(value as usize)?)
}
