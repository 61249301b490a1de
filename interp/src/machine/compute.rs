//! Ops that are functions of their operands, and how undefined and unknown values pass through them.

use affirun_ir::{Compute, Flags, Op, Value};

use super::{Machine, Watch};
use crate::domain::{Content, Domain};
use crate::format::Format;
use crate::scalar::{Computed, Operation};
use crate::stop::{Fallible, Halt};
use crate::{UndefinedBehaviour, Use};

impl<D: Domain, W: Watch> Machine<'_, D, W> {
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
                Content::Unknown => self.domain.term(operation, operands),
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
            self.domain.may_trap(Some(operation), operands, at)?;
        }
        if let Some(undefined) = find(Content::Undefined) {
            return Ok(undefined);
        }
        if is_unknown {
            return self.domain.term(operation, operands);
        }
        let bits = [0, 1, 2].map(|number| operands.get(number).copied().and_then(D::bits).unwrap_or(0));
        match operation.apply(bits) {
            Computed::Exact(bits) => {
                Ok(if W::ON { inherit::<D>(D::known(bits), operands) } else { D::known(bits) })
            }
            Computed::Open(bits, why) => Ok(self.leave_open(D::known(bits), why)),
            Computed::Poison => Ok(self.poison()),
            Computed::Trap(trap) => Err(UndefinedBehaviour::from(trap).into()),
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
