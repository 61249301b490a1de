//! Working out beforehand what the common case of a frequent op needs.

use affirun_ir::{
    AffineBinary, AffineExpr, AffineMap, AffineOp, Compute, Flags, FloatType, Literal, MemRefOp, Op, OpKind,
    Value,
};

use super::code::{Access, Binary, Formula, Instruction, MAX_RANK, Subscript, ZERO};
use super::lower::Lowering;
use crate::format::Format;
use crate::scalar::Operation;

impl<'m> Lowering<'_, 'm> {
    /// An instruction that is quicker than [`Instruction::Op`] and means the same.
    pub fn shortcut(&mut self, op: &'m Op) -> Option<Instruction<'m>> {
        match &op.kind {
            OpKind::Constant(_, Literal::Scalar(bits)) => {
                let bits = bits & self.scalar(op.results[0])?.mask();
                Some(Instruction::Constant { result: self.code.register(op.results[0]), bits })
            }
            OpKind::Compute(..) => self.compute(op),
            OpKind::Affine(AffineOp::Apply(map)) => Some(Instruction::Apply(Formula {
                expr: map.results.first()?,
                dims: map.dims,
                inputs: &op.operands,
                result: self.code.register(op.results[0]),
            })),
            OpKind::Affine(AffineOp::Load(map)) => {
                self.access(op.results[0], &op.operands, Some(map)).map(load)
            }
            OpKind::MemRef(MemRefOp::Load) => self.access(op.results[0], &op.operands, None).map(load),
            OpKind::Affine(AffineOp::Store(map)) => {
                self.access(op.operands[0], &op.operands[1..], Some(map)).map(store)
            }
            OpKind::MemRef(MemRefOp::Store) => {
                self.access(op.operands[0], &op.operands[1..], None).map(store)
            }
            _ => None,
        }
    }

    fn scalar(&self, value: Value) -> Option<Format> {
        Format::of_scalar(self.func.values.ty(value))
    }

    fn compute(&self, op: &Op) -> Option<Instruction<'m>> {
        let operation = Operation::of_scalars(op, &self.func.values)?;
        let operands =
            [0, 1, 2].map(|i| op.operands.get(i).map_or(ZERO, |&operand| self.code.register(operand)));
        let result = self.code.register(op.results[0]);
        let binary = Binary { left: operands[0], right: operands[1], result };
        Some(match (operation.op, operation.result, operation.flags) {
            (Compute::AddI, format, Flags::NONE) => Instruction::AddI(binary, format.mask()),
            (Compute::SubI, format, Flags::NONE) => Instruction::SubI(binary, format.mask()),
            (Compute::MulI, format, Flags::NONE) => Instruction::MulI(binary, format.mask()),

            (Compute::AddF, Format::Float(FloatType::F32), Flags::NONE) => Instruction::AddF32(binary),
            (Compute::SubF, Format::Float(FloatType::F32), Flags::NONE) => Instruction::SubF32(binary),
            (Compute::MulF, Format::Float(FloatType::F32), Flags::NONE) => Instruction::MulF32(binary),
            (Compute::DivF, Format::Float(FloatType::F32), Flags::NONE) => Instruction::DivF32(binary),
            (Compute::AddF, Format::Float(FloatType::F64), Flags::NONE) => Instruction::AddF64(binary),
            (Compute::SubF, Format::Float(FloatType::F64), Flags::NONE) => Instruction::SubF64(binary),
            (Compute::MulF, Format::Float(FloatType::F64), Flags::NONE) => Instruction::MulF64(binary),
            (Compute::DivF, Format::Float(FloatType::F64), Flags::NONE) => Instruction::DivF64(binary),
            _ => Instruction::Compute { operation, operands, result },
        })
    }

    /// `operands` are the memref and then the indices, or the inputs of `map`.
    fn access(&mut self, value: Value, operands: &'m [Value], map: Option<&'m AffineMap>) -> Option<Access> {
        let width = self.scalar(value)?.width();
        let inputs = &operands[1..];
        let rank = map.map_or(inputs.len(), |map| map.results.len());
        let mut subscripts = [Subscript::default(); MAX_RANK];
        for (dim, subscript) in subscripts.get_mut(..rank)?.iter_mut().enumerate() {
            *subscript = match map {
                Some(map) => self.subscript(&map.results[dim], map.dims, inputs),
                None => Subscript { register: self.code.register(inputs[dim]), plus: 0 },
            };
        }
        let (memref, value) = (self.code.register(operands[0]), self.code.register(value));
        Some(Access { memref, value, width, rank: rank as u8, subscripts })
    }

    fn subscript(&mut self, expr: &'m AffineExpr, dims: u32, inputs: &'m [Value]) -> Subscript {
        let small = |expr: &AffineExpr| match expr {
            AffineExpr::Const(constant) => i32::try_from(*constant).ok(),
            _ => None,
        };
        if let Some(plus) = small(expr) {
            return Subscript { register: ZERO, plus };
        }
        let (expr, plus) = match expr {
            AffineExpr::Binary(AffineBinary::Add, terms) => {
                small(&terms[1]).map_or((expr, 0), |plus| (&terms[0], plus))
            }
            _ => (expr, 0),
        };
        let register = match expr {
            AffineExpr::Dim(dim) => self.code.register(inputs[*dim as usize]),
            AffineExpr::Symbol(symbol) => self.code.register(inputs[(dims + symbol) as usize]),
            _ => {
                let result = self.temporary(1);
                self.emit(Instruction::Subscript(Formula { expr, dims, inputs, result }));
                result
            }
        };
        Subscript { register, plus }
    }
}

fn load<'m>(access: Access) -> Instruction<'m> {
    match access.rank {
        1 => Instruction::Load1(access.narrow()),
        2 => Instruction::Load2(access.narrow()),
        _ => Instruction::Load(access.into()),
    }
}

fn store<'m>(access: Access) -> Instruction<'m> {
    match access.rank {
        1 => Instruction::Store1(access.narrow()),
        2 => Instruction::Store2(access.narrow()),
        _ => Instruction::Store(access.into()),
    }
}
