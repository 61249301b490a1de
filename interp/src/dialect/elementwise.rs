//! Ops that are functions of their operands, lane by lane, and how undefined and unknown values pass through them.

use affirun_ir::{Compute, Flags, FloatType, Op, Value};

use super::{arith, index, math};
use crate::dialect::prelude::*;

/// What an operation gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Computed {
    Exact(u64),
    /// These bits, though MLIR allows others.
    Open(u64, Openness),
    Poison,
    DivisionByZero,
    DivisionOverflow,
    Unsupported,
}

impl Computed {
    pub fn truth(holds: bool) -> Self {
        Self::Exact(holds.into())
    }

    /// The nearest number of a format. One that has no NaN has no value for it.
    #[inline(always)]
    pub fn float(float: FloatType, number: f64) -> Self {
        if !float.has_nan() && number.is_nan() { Self::Poison } else { Self::Exact(float.encode(number)) }
    }
}

impl Operation {
    #[inline(always)]
    pub fn new(op: Compute, flags: Flags, operand: Format, result: Format) -> Self {
        Self { op: index::in_arith(op), flags, operand, result, second: false }
    }

    /// An op without flags whose operands and result have one type.
    #[inline(always)]
    pub fn plain(op: Compute, format: Format) -> Self {
        Self::new(op, Flags::NONE, format, format)
    }

    /// The result for these known operands.
    #[inline(never)]
    pub fn apply(self, operands: &[u64]) -> Computed {
        self.apply_inline(operands)
    }

    /// As [`Operation::apply`]. For an operation that is a constant, this compiles to that one op.
    #[inline(always)]
    pub fn apply_inline(self, operands: &[u64]) -> Computed {
        let at = |number: usize| operands.get(number).copied().unwrap_or(0);
        let bits = [at(0), at(1), at(2)];
        // `float` is the result's type, or the operands' if the result is an integer.
        let (source, float) = match (self.op, self.operand, self.result) {
            (Compute::Select, ..) => return Computed::Exact(if bits[0] != 0 { bits[1] } else { bits[2] }),
            (_, Format::Float(source), Format::Float(float)) => (source, float),
            (_, Format::Float(float), _) | (_, _, Format::Float(float)) => (float, float),
            _ => match arith::integer(self, bits[0], bits[1]) {
                Computed::Unsupported => return math::integer(self, bits[0], bits[1]),
                computed => return computed,
            },
        };
        let third = if operands.len() > 2 { source.decode(bits[2]) } else { 0.0 };
        let numbers = [source.decode(bits[0]), source.decode(bits[1]), third];
        let computed = match arith::float(self, float, bits, numbers) {
            Computed::Unsupported => math::float(self, float, bits, numbers),
            computed => computed,
        };
        if !self.flags.intersects(Flags::FAST) {
            return computed;
        }
        // Only the last operand can be an integer.
        let floats = operands.len() - usize::from(self.operand != Format::Float(source));
        arith::under_fastmath(self, &numbers[..floats], computed)
    }
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn compute(&mut self, op: &Op, compute: Compute, flags: Flags) -> Fallible {
        if compute == Compute::Select && Format::of(self.stack.ty(op.results[0])).is_none() {
            return self.select_whole(op);
        }
        for (number, &result) in op.results.iter().enumerate() {
            let operand = self.format(op.operands.last().copied().unwrap_or(result))?;
            let operation = Operation::new(compute, flags, operand, self.format(result)?);
            self.lanewise(Operation { second: number == 1, ..operation }, &op.operands, result)?;
        }
        Ok(())
    }

    /// A scalar operand among vectors, such as a `select`'s condition, serves every lane.
    pub(super) fn lanewise(&mut self, operation: Operation, operands: &[Value], result: Value) -> Fallible {
        let lanes = self.stack.lanes(result).len();
        self.charge(lanes.saturating_sub(1) as u64)?;
        for lane in 0..lanes {
            let mut scalars = [D::UNDEFINED; 3];
            for (scalar, &operand) in scalars.iter_mut().zip(operands) {
                let lanes = self.stack.lanes(operand);
                *scalar = lanes[lane.min(lanes.len() - 1)];
            }
            self.stack.lanes_mut(result)[lane] = self.apply(operation, &scalars[..operands.len()])?;
        }
        Ok(())
    }

    /// A `select` of memrefs, or of other values that are not numbers.
    fn select_whole(&mut self, op: &Op) -> Fallible {
        let condition = self.stack.get(op.operands[0]);
        if D::content(condition) == Content::Undefined {
            return self.set_lanes(op.results[0], |_| condition);
        }
        let arm = if self.require(condition, Use::Address)? != 0 { 1 } else { 2 };
        self.stack.assign(op.results[0], op.operands[arm]);
        Ok(())
    }

    pub(super) fn apply(&mut self, operation: Operation, operands: &[D::Scalar]) -> Fallible<D::Scalar> {
        let find = |content| operands.iter().copied().find(|&operand| D::content(operand) == content);
        if operation.op == Compute::Select {
            return match D::content(operands[0]) {
                Content::Known(condition) => {
                    Ok(inherit::<D>(operands[if condition != 0 { 1 } else { 2 }], &operands[..1]))
                }
                Content::Undefined => Ok(operands[0]),
                Content::Unknown => self.domain.term(operation, operands, false),
            };
        }
        if operation.divides() {
            match D::content(operands[1]) {
                Content::Undefined => drop(self.require(operands[1], Use::Divisor)?),
                Content::Known(0) => return Err(UndefinedBehaviour::DivisionByZero.into()),
                _ => {}
            }
        }
        let is_unknown = find(Content::Unknown).is_some();
        if is_unknown && operation.may_trap(operands.get(1).copied().and_then(D::bits)) {
            let at = self.program.op(self.stack.top.op()).position;
            self.domain.may_trap(operation, operands, at)?;
        }
        if let Some(undefined) = find(Content::Undefined) {
            return Ok(undefined);
        }
        if is_unknown {
            let commutes = operation.commutes(operands.iter().copied().find_map(D::bits));
            return self.domain.term(operation, operands, commutes);
        }
        let bits = [0, 1, 2].map(|number| operands.get(number).copied().and_then(D::bits).unwrap_or(0));
        self.tracer.iter_mut().for_each(|tracer| tracer.sums.note(operation, [bits[0], bits[1]]));
        match operation.apply(&bits[..operands.len()]) {
            Computed::Exact(bits) => Ok(inherit::<D>(D::known(bits), operands)),
            Computed::Open(bits, why) => {
                Ok(self.leave_number_open(inherit::<D>(D::known(bits), operands), operation.result, why))
            }
            Computed::Poison => Ok(self.poison()),
            Computed::DivisionByZero => Err(UndefinedBehaviour::DivisionByZero.into()),
            Computed::DivisionOverflow => Err(UndefinedBehaviour::DivisionOverflow.into()),
            Computed::Unsupported => {
                Err(Halt::unsupported(format!("`{}` on these types", operation.op.name())))
            }
        }
    }
}

/// A defined result is open if an operand is.
fn inherit<D: Domain>(result: D::Scalar, operands: &[D::Scalar]) -> D::Scalar {
    match operands.iter().map(|&operand| D::origin(operand)).find(|&origin| origin != 0) {
        Some(origin) if D::origin(result) == 0 && D::bits(result).is_some() => D::with_origin(result, origin),
        _ => result,
    }
}
