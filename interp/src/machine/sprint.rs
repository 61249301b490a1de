//! The fast path. It executes an instruction only where nothing can go wrong and nothing is to be noted,
//! so it never reports anything: it stops short, and leaves the instruction to `step`.

use affirun_ir::{AffineOp, OpKind};

use super::control::next_trip;
use super::{Machine, Watch, strip};
use crate::AllocationId;
use crate::domain::Domain;
use crate::memory::{Allocation, Descriptor};
use crate::program::code::{Access, Binary, Code, Formula, Instruction};
use crate::scalar::Computed;
use crate::scalar::affine::evaluate;

impl<D: Domain, W: Watch> Machine<'_, D, W> {
    #[inline(never)]
    pub(super) fn sprint(&mut self) {
        let (code, program) = (self.stack.code(), self.program);
        let (instructions, open) = (&code.instructions[..], &self.seen.open);
        let (mut at, mut fuel) = (self.stack.top.next, self.fuel);
        let registers = self.stack.frame_mut();
        // In a parallel loop every access must be checked for races.
        let memory = if self.races.in_parallel() { &mut [] } else { &mut self.memory.allocations[..] };
        let mut instruction = || -> Option<()> {
            let mut next = at + 1;
            match instructions.get(at)? {
                Instruction::Constant { result, bits } => put::<D>(registers, *result, *bits)?,
                Instruction::AddF32(binary) => in_f32::<D>(registers, binary, |a, b| a + b)?,
                Instruction::SubF32(binary) => in_f32::<D>(registers, binary, |a, b| a - b)?,
                Instruction::MulF32(binary) => in_f32::<D>(registers, binary, |a, b| a * b)?,
                Instruction::DivF32(binary) => in_f32::<D>(registers, binary, |a, b| a / b)?,
                Instruction::AddF64(binary) => in_f64::<D>(registers, binary, |a, b| a + b)?,
                Instruction::SubF64(binary) => in_f64::<D>(registers, binary, |a, b| a - b)?,
                Instruction::MulF64(binary) => in_f64::<D>(registers, binary, |a, b| a * b)?,
                Instruction::DivF64(binary) => in_f64::<D>(registers, binary, |a, b| a / b)?,
                Instruction::AddI(binary, mask) => {
                    wrapping::<D>(registers, binary, *mask, u64::wrapping_add)?
                }
                Instruction::SubI(binary, mask) => {
                    wrapping::<D>(registers, binary, *mask, u64::wrapping_sub)?
                }
                Instruction::MulI(binary, mask) => {
                    wrapping::<D>(registers, binary, *mask, u64::wrapping_mul)?
                }
                Instruction::Compute { operation, operands: [a, b, c], result } => {
                    let operands =
                        [take::<D>(registers, *a)?, take::<D>(registers, *b)?, take::<D>(registers, *c)?];
                    let bits = match operation.apply(operands) {
                        Computed::Exact(bits) => bits,
                        Computed::Open(bits, why) if open.iter().any(|noted| noted.0 == why) => bits,
                        _ => return None,
                    };
                    put::<D>(registers, *result, bits)?;
                }
                Instruction::Apply(formula) => {
                    put::<D>(registers, formula.result, value::<D>(code, registers, formula)?)?
                }
                Instruction::Subscript(formula) => {
                    registers[formula.result as usize] =
                        value::<D>(code, registers, formula).map_or(D::UNDEFINED, D::known);
                }
                Instruction::Load1(access) => load(registers, memory, access, 1)?,
                Instruction::Load2(access) => load(registers, memory, access, 2)?,
                Instruction::Load(access) => load(registers, memory, access, access.rank.into())?,
                Instruction::Store1(access) => store(registers, memory, access, 1)?,
                Instruction::Store2(access) => store(registers, memory, access, 2)?,
                Instruction::Store(access) => store(registers, memory, access, access.rank.into())?,
                Instruction::Charge(steps) => fuel = spend(fuel, *steps)?,
                Instruction::Copy { from, to, len: 1 } => registers[*to as usize] = registers[*from as usize],
                Instruction::Jump(label) => next = code.target(*label),
                Instruction::Branch { condition, otherwise } => {
                    if take::<D>(registers, code.register(*condition))? == 0 {
                        next = code.target(*otherwise);
                    }
                }
                Instruction::Guard { otherwise } => {
                    if !holds::<D>(code, registers, program.op(code.ops[at].0))? {
                        next = code.target(*otherwise);
                    }
                }
                Instruction::Strips { counter } if !strip::is_due::<D>(registers, *counter) => {}
                Instruction::Repeat { variable, mask, counter, body, steps } => {
                    fuel = spend(fuel, *steps)?;
                    if next_trip::<D>(registers, *variable, *mask, *counter) {
                        next = *body as usize;
                    }
                }
                _ => return None,
            }
            at = next;
            Some(())
        };
        while instruction().is_some() {}
        (self.stack.top.next, self.fuel) = (at, fuel);
    }
}

#[inline(always)]
fn spend(fuel: i64, steps: u32) -> Option<i64> {
    Some(fuel - i64::from(steps)).filter(|&left| left >= 0)
}

#[inline(always)]
fn take<D: Domain>(registers: &[D::Scalar], register: u32) -> Option<u64> {
    D::bits(*registers.get(register as usize)?)
}

#[inline(always)]
fn put<D: Domain>(registers: &mut [D::Scalar], register: u32, bits: u64) -> Option<()> {
    *registers.get_mut(register as usize)? = D::known(bits);
    Some(())
}

#[inline(always)]
fn in_f32<D: Domain>(
    registers: &mut [D::Scalar],
    binary: &Binary,
    op: impl Fn(f32, f32) -> f32,
) -> Option<()> {
    let number = |register| Some(f32::from_bits(take::<D>(registers, register)? as u32));
    let result = op(number(binary.left)?, number(binary.right)?);
    put::<D>(registers, binary.result, result.to_bits().into())
}

#[inline(always)]
fn in_f64<D: Domain>(
    registers: &mut [D::Scalar],
    binary: &Binary,
    op: impl Fn(f64, f64) -> f64,
) -> Option<()> {
    let number = |register| Some(f64::from_bits(take::<D>(registers, register)?));
    let result = op(number(binary.left)?, number(binary.right)?);
    put::<D>(registers, binary.result, result.to_bits())
}

#[inline(always)]
fn wrapping<D: Domain>(
    registers: &mut [D::Scalar],
    binary: &Binary,
    mask: u64,
    op: impl Fn(u64, u64) -> u64,
) -> Option<()> {
    let result = op(take::<D>(registers, binary.left)?, take::<D>(registers, binary.right)?);
    put::<D>(registers, binary.result, result & mask)
}

#[inline(never)]
fn value<D: Domain>(code: &Code, registers: &[D::Scalar], formula: &Formula) -> Option<u64> {
    let input = |number: usize| Some(take::<D>(registers, code.register(formula.inputs[number]))? as i64);
    Some(evaluate(formula.expr, formula.dims, &input).ok()? as u64)
}

#[inline(never)]
fn holds<D: Domain>(code: &Code, registers: &[D::Scalar], op: &affirun_ir::Op) -> Option<bool> {
    let OpKind::Affine(AffineOp::If(set)) = &op.kind else { return None };
    set.constraints.iter().try_fold(true, |all, constraint| {
        let formula = Formula { expr: &constraint.expr, dims: set.dims, inputs: &op.operands, result: 0 };
        let left = value::<D>(code, registers, &formula)? as i64;
        Some(all && if constraint.equality { left == 0 } else { left >= 0 })
    })
}

/// The allocation and address of an access that is inside every dimension and inside its allocation.
/// A freed allocation has no bytes, so nothing is inside it.
#[inline(always)]
fn locate<'a, D: Domain, const ROOM: usize>(
    registers: &[D::Scalar],
    memory: &'a mut [Allocation<D>],
    access: &Access<ROOM>,
    rank: usize,
) -> Option<(&'a mut Allocation<D>, u64)> {
    let first = access.memref as usize;
    let descriptor = registers.get(first..first + Descriptor::HEADER + 2 * rank)?;
    let mut offset = 0i64;
    for (subscript, dim) in access.subscripts.iter().zip(descriptor[Descriptor::HEADER..].chunks_exact(2)) {
        let index =
            D::index(*registers.get(subscript.register as usize)?).wrapping_add(subscript.plus.into());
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

#[inline(always)]
fn load<D: Domain, const ROOM: usize>(
    registers: &mut [D::Scalar],
    memory: &mut [Allocation<D>],
    access: &Access<ROOM>,
    rank: usize,
) -> Option<()> {
    let (allocation, address) = locate(registers, memory, access, rank)?;
    *registers.get_mut(access.value as usize)? = allocation.contents.load(address, access.width)?;
    Some(())
}

#[inline(always)]
fn store<D: Domain, const ROOM: usize>(
    registers: &[D::Scalar],
    memory: &mut [Allocation<D>],
    access: &Access<ROOM>,
    rank: usize,
) -> Option<()> {
    let (allocation, address) = locate(registers, memory, access, rank).filter(|found| !found.0.constant)?;
    allocation.contents.store(address, access.width, *registers.get(access.value as usize)?)
}
