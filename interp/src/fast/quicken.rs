//! Quickening: working out beforehand what the common case of a frequent instruction needs.

use std::ops::Range;

use affirun_ir::{
    AffineBinary, AffineExpr, AffineMap, AffineOp, Compute, Flags, FloatType, IntPredicate, IntegerSet,
    Literal, MemRefOp, Op, OpKind, TensorOp, Value,
};
use smallvec::SmallVec;

use super::formula::Formula;
use super::plan::{Latch, MOST_OPS, Plan};
use crate::OpId;
use crate::code::{Element, Executable, Function, Instruction, Label, Register, Repeat};
use crate::domain::Operation;
use crate::format::{Format, Width};
use crate::machine::Trips;

/// The fewest trips that repay the checks which come before vectorizing.
pub(super) const LEAST_TRIPS: u64 = 16;

/// The register that always holds 0.
const ZERO: Register = 0;

pub(super) const F32: Format = Format::Float(FloatType::F32);
pub(super) const F64: Format = Format::Float(FloatType::F64);

pub(super) type Registers = SmallVec<[Register; 4]>;

/// What the fast path does in place of an [`Instruction`]. Jumps give the number of an instruction.
///
/// `RepeatLong` ends a loop that may be vectorized. After it come the most frequent cases of `Compute`, `Load`
/// and `Store`; those of integers have the mask of their bits.
#[repr(u8)]
pub(super) enum Quick {
    Slow,
    Constant { result: Register, bits: u64 },
    Compute(Computation<Register>),
    Apply(Box<Formula>, Register),
    Load(Register, Box<Access>),
    Store(Register, Box<Access>),
    Charge(u32, OpId),
    Copy { from: Register, to: Register },
    Jump(usize),
    Branch { condition: Register, otherwise: usize },
    Guard { set: Box<(IntegerSet, Registers)>, otherwise: usize },
    EnterLoop(Counted),
    Repeat(Repeat),
    RepeatLong(Box<Plan>),

    AddF32(Binary),
    SubF32(Binary),
    MulF32(Binary),
    DivF32(Binary),
    AddF64(Binary),
    SubF64(Binary),
    MulF64(Binary),
    DivF64(Binary),
    AddI(Binary, u64),
    SubI(Binary, u64),
    MulI(Binary, u64),
    Load1(Register, Access<[Offset; 1]>),
    Load2(Register, Access<[Offset; 2]>),
    Store1(Register, Access<[Offset; 1]>),
    Store2(Register, Access<[Offset; 2]>),
}

/// A loop whose trips need no working out.
pub(super) struct Counted {
    /// The first op of its body.
    pub block: usize,
    pub variable: Register,
    pub counter: Register,
    /// The count is what `more` holds, added to that of `trips`.
    pub trips: Trips,
    pub more: Register,
}

/// The two operands and the result.
pub(super) type Binary = [Register; 3];

/// An op that makes one scalar from scalars. One that has fewer than three operands repeats its last.
pub(super) struct Computation<Place> {
    pub operation: Operation,
    pub arity: u8,
    pub operands: [Place; 3],
    pub result: Place,
}

/// The cell of a load or store of a scalar.
#[derive(PartialEq)]
pub(super) struct Access<Subscripts = SmallVec<[Subscript; 4]>> {
    pub memref: Register,
    pub width: Width,
    pub subscripts: Subscripts,
}

#[derive(PartialEq)]
pub(super) enum Subscript {
    Offset(Offset),
    Formula(Box<Formula>),
}

/// A register plus a constant.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Offset {
    pub register: Register,
    pub plus: i32,
}

impl Quick {
    /// Visits the registers of the scalars that an instruction of a plan's body reads.
    pub fn visit_operands(&mut self, mut visit: impl FnMut(&mut Register)) {
        if let Self::Store(value, _) | Self::Copy { from: value, .. } = self {
            visit(value);
        }
        match self {
            Self::Compute(computation) => computation.operands.iter_mut().for_each(visit),
            Self::Apply(formula, _) => formula.inputs.iter_mut().for_each(visit),
            Self::Load(_, access) | Self::Store(_, access) => {
                access.subscripts.iter_mut().for_each(|subscript| match subscript {
                    Subscript::Offset(offset) => visit(&mut offset.register),
                    Subscript::Formula(formula) => formula.inputs.iter_mut().for_each(&mut visit),
                })
            }
            _ => {}
        }
    }
}

pub(super) struct Quickener<'a> {
    pub program: &'a Executable<'a>,
    pub function: &'a Function<'a>,
}

impl Quickener<'_> {
    pub fn instruction(&self, at: usize) -> Quick {
        use Compute::*;
        match self.general(at) {
            Quick::Compute(it @ Computation { operation: Operation { flags: Flags::NONE, .. }, .. }) => {
                let binary = [it.operands[0], it.operands[1], it.result];
                match (it.operation.op, it.operation.result) {
                    (AddI, format) => Quick::AddI(binary, format.mask()),
                    (SubI, format) => Quick::SubI(binary, format.mask()),
                    (MulI, format) => Quick::MulI(binary, format.mask()),
                    (AddF, F32) => Quick::AddF32(binary),
                    (SubF, F32) => Quick::SubF32(binary),
                    (MulF, F32) => Quick::MulF32(binary),
                    (DivF, F32) => Quick::DivF32(binary),
                    (AddF, F64) => Quick::AddF64(binary),
                    (SubF, F64) => Quick::SubF64(binary),
                    (MulF, F64) => Quick::MulF64(binary),
                    (DivF, F64) => Quick::DivF64(binary),
                    _ => Quick::Compute(it),
                }
            }
            Quick::Load(value, access) if let Some(access) = access.of_rank() => Quick::Load1(value, access),
            Quick::Load(value, access) if let Some(access) = access.of_rank() => Quick::Load2(value, access),
            Quick::Store(value, access) if let Some(access) = access.of_rank() => {
                Quick::Store1(value, access)
            }
            Quick::Store(value, access) if let Some(access) = access.of_rank() => {
                Quick::Store2(value, access)
            }
            Quick::Repeat(repeat) if let Some(plan) = self.plan(repeat, at) => Quick::RepeatLong(plan.into()),
            Quick::Jump(header) if let Some(plan) = self.plan_of_blocks(header, at) => {
                Quick::RepeatLong(plan.into())
            }
            general => general,
        }
    }

    fn plan(&self, repeat: Repeat, at: usize) -> Option<Plan> {
        if constant_trips(self.op(at)).is_some_and(|trips| trips.count < LEAST_TRIPS) {
            return None;
        }
        let body = self.body(repeat.body as usize..at).filter(|_| repeat.mask == u64::MAX)?;
        Plan::new(Latch::Repeat(repeat), repeat.variable, repeat.steps, body)
    }

    /// The plan of a counted loop of `cf`: a block that tests the variable, and one that ends by adding to it.
    fn plan_of_blocks(&self, header: usize, at: usize) -> Option<Plan> {
        let [
            Quick::Charge(test_steps, ..),
            Quick::Compute(test),
            Quick::Branch { condition, .. },
            Quick::Jump(first),
        ] = (header + 3 < at).then(|| [0, 1, 2, 3].map(|offset| self.general(header + offset)))?
        else {
            return None;
        };
        let (Quick::Charge(steps, ..), mut body) = (self.general(first), self.body(first + 1..at)?) else {
            return None;
        };
        let [variable, bound, _] = test.operands;
        let latch = body.iter().position(|it| matches!(it.0, Quick::Copy { to, .. } if to == variable))?;
        let Quick::Copy { from: next, .. } = body.remove(latch).0 else { return None };
        let is = |it: &Computation<Register>, op| (it.operation.op, it.operation.operand.bits()) == (op, 64);
        let step = body.iter().find_map(|it| match &it.0 {
            Quick::Compute(sum)
                if is(sum, Compute::AddI) && (sum.operands[0], sum.result) == (variable, next) =>
            {
                Some(sum.operands[1])
            }
            _ => None,
        })?;
        let is_counted = is(&test, Compute::CmpI(IntPredicate::Slt)) && test.result == condition;
        Plan::new(
            is_counted.then_some(Latch::Jump { header, step, bound })?,
            variable,
            test_steps + steps,
            body,
        )
    }

    fn body(&self, range: Range<usize>) -> Option<Vec<(Quick, OpId)>> {
        let instructions = self.function.code.instructions.get(range.clone())?;
        let is_straight = |it: &Instruction| {
            matches!(
                it,
                Instruction::Op | Instruction::Copy { .. } | Instruction::Load(_) | Instruction::Store(_)
            )
        };
        let fits = instructions.len() <= MOST_OPS && instructions.iter().all(is_straight);
        fits.then(|| range.map(|at| (self.general(at), self.function.code.ops[at].0)).collect())
    }

    fn op(&self, at: usize) -> &Op {
        self.program.op(self.function.code.ops[at].0)
    }

    fn general(&self, at: usize) -> Quick {
        let (code, op) = (&self.function.code, self.op(at));
        let block = code.ops[at].0.index() + 1;
        match (code.instructions[at], &op.kind) {
            (Instruction::Op, _) => self.scalar_op(op).unwrap_or(Quick::Slow),
            (Instruction::Charge(steps), _) => Quick::Charge(steps, code.ops[at].0),
            (Instruction::Copy { from, to, len: 1 }, _) => Quick::Copy { from, to },
            (Instruction::Jump(label), _) => Quick::Jump(code.target(label)),
            (Instruction::Branch { condition, otherwise }, _) => {
                Quick::Branch { condition: code.register(condition), otherwise: code.target(otherwise) }
            }
            (Instruction::Choose { first }, OpKind::Affine(AffineOp::If(set))) => Quick::Guard {
                set: (set.clone(), self.registers(&op.operands)).into(),
                otherwise: code.target(Label(first.0 + 1)),
            },
            (Instruction::EnterLoop { counter, .. }, _) if let Some(trips) = constant_trips(op) => {
                Quick::EnterLoop(Counted {
                    variable: code.register(op.body().arguments[0]),
                    counter,
                    trips,
                    more: ZERO,
                    block,
                })
            }
            (Instruction::Count { variable, trips: more, counter, .. }, _) => Quick::EnterLoop(Counted {
                variable,
                counter,
                trips: Trips { first: 0, step: 1, count: 0 },
                more,
                block,
            }),
            (Instruction::Load(number), _) => self.element(&code.elements[number as usize], Quick::Load),
            (Instruction::Store(number), _) => self.element(&code.elements[number as usize], Quick::Store),
            (Instruction::Repeat(repeat), _) => Quick::Repeat(repeat),
            _ => Quick::Slow,
        }
    }

    fn scalar_op(&self, op: &Op) -> Option<Quick> {
        let (operands, register) = (&op.operands[..], |value| self.function.code.register(value));
        let load = |result, map| Some(Quick::Load(register(result), self.access(result, operands, map)?));
        let store =
            |map| Some(Quick::Store(register(operands[0]), self.access(operands[0], &operands[1..], map)?));
        match (&op.kind, &op.results[..]) {
            (OpKind::Constant(_, Literal::Scalar(bits)), &[result]) => {
                Some(Quick::Constant { result: register(result), bits: bits & self.scalar(result)?.mask() })
            }
            (&OpKind::Compute(compute, flags), &[result]) => Some(Quick::Compute(Computation {
                operation: Operation::new(
                    compute,
                    flags,
                    self.scalar(*operands.last()?)?,
                    self.scalar(result)?,
                ),
                arity: u8::try_from(operands.len()).ok().filter(|&arity| arity <= 3)?,
                operands: [0, 1, 2].map(|number| register(operands[number.min(operands.len() - 1)])),
                result: register(result),
            })),
            (OpKind::Affine(AffineOp::Apply(map)), &[result]) => {
                let formula = Formula::new(map.results.first()?, map.dims, &self.registers(operands));
                Some(Quick::Apply(formula.into(), register(result)))
            }
            _ if op.alignment().is_some() => None,
            (OpKind::Affine(AffineOp::Load(map)), &[result]) => load(result, Some(map)),
            (OpKind::MemRef(MemRefOp::Load) | OpKind::Tensor(TensorOp::Extract), &[result]) => {
                load(result, None)
            }
            (OpKind::Affine(AffineOp::Store(map)), _) => store(Some(map)),
            (OpKind::MemRef(MemRefOp::Store), _) => store(None),
            _ => None,
        }
    }

    fn scalar(&self, value: Value) -> Option<Format> {
        Format::of_scalar(self.function.func.values.ty(value))
    }

    fn registers(&self, values: &[Value]) -> Registers {
        values.iter().map(|&value| self.function.code.register(value)).collect()
    }

    /// `operands` are the memref and then the indices, or the inputs of `map`.
    fn access(&self, value: Value, operands: &[Value], map: Option<&AffineMap>) -> Option<Box<Access>> {
        let (width, inputs) = (self.scalar(value)?.width(), self.registers(&operands[1..]));
        let subscripts = match map {
            Some(map) => map.results.iter().map(|expr| subscript(expr, map.dims, &inputs)).collect(),
            None => inputs.iter().map(|&register| Subscript::Offset(Offset { register, plus: 0 })).collect(),
        };
        Some(Access { memref: self.function.code.register(operands[0]), width, subscripts }.into())
    }

    fn element(
        &self,
        Element { value, shaped, map, nest }: &Element,
        kind: fn(Register, Box<Access>) -> Quick,
    ) -> Quick {
        let (code, inputs) = (&self.function.code, nest.variables().collect::<Registers>());
        let Some(format) = self.scalar(*value).filter(|_| map.inputs() == inputs.len()) else {
            return Quick::Slow;
        };
        let subscripts = map.results.iter().map(|expr| subscript(expr, map.dims, &inputs)).collect();
        kind(
            code.register(*value),
            Access { memref: code.register(*shaped), width: format.width(), subscripts }.into(),
        )
    }
}

fn constant_trips(op: &Op) -> Option<Trips> {
    let OpKind::Affine(AffineOp::For(range)) = &op.kind else { return None };
    match (&*range.lower.results, &*range.upper.results) {
        (&[AffineExpr::Const(lower)], &[AffineExpr::Const(upper)]) => {
            Trips::between(&[lower], &[upper], range.step).ok()
        }
        _ => None,
    }
}

fn subscript(expr: &AffineExpr, dims: u32, inputs: &[Register]) -> Subscript {
    let offset = |term: &AffineExpr, plus: i64| match *term {
        AffineExpr::Dim(dim) => Some(Offset { register: inputs[dim as usize], plus: plus.try_into().ok()? }),
        AffineExpr::Symbol(symbol) => {
            Some(Offset { register: inputs[(dims + symbol) as usize], plus: plus.try_into().ok()? })
        }
        AffineExpr::Const(constant) if plus == 0 => {
            Some(Offset { register: ZERO, plus: constant.try_into().ok()? })
        }
        _ => None,
    };
    let offset = match expr {
        AffineExpr::Binary(AffineBinary::Add, terms) if let AffineExpr::Const(plus) = terms[1] => {
            offset(&terms[0], plus)
        }
        _ => offset(expr, 0),
    };
    offset.map_or_else(|| Subscript::Formula(Formula::new(expr, dims, inputs).into()), Subscript::Offset)
}

impl Access {
    /// The access, if it has this rank and no formula.
    fn of_rank<const RANK: usize>(&self) -> Option<Access<[Offset; RANK]>> {
        let mut subscripts = [Offset { register: ZERO, plus: 0 }; RANK];
        for (offset, subscript) in subscripts.iter_mut().zip(self.subscripts.as_array::<RANK>()?) {
            let Subscript::Offset(given) = subscript else { return None };
            *offset = *given;
        }
        Some(Access { memref: self.memref, width: self.width, subscripts })
    }
}
