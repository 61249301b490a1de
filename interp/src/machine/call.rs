//! Calls of functions that have a body, and returns.

use affirun_ir::{FuncOp, Op, Type, Value};

use super::stack::Activation;
use super::{Machine, Watch, unsupported};
use crate::domain::Domain;
use crate::program::code::ZERO;
use crate::program::{Function, Scope};
use crate::stop::{Fallible, Halt};
use crate::{Limit, Use};

impl<'p, D: Domain, W: Watch> Machine<'p, D, W> {
    pub(super) fn func(&mut self, op: &'p Op, func: &FuncOp) -> Fallible {
        match func {
            FuncOp::Call(name) => {
                self.call(op, &self.program.functions[self.function_named(name)?], &op.operands)
            }
            FuncOp::Constant(name) => {
                let number = self.function_named(name)?;
                self.stack.set(op.results[0], D::known(FUNCTION_TAG | number as u64));
                Ok(())
            }
            FuncOp::CallIndirect => {
                let (bits, ty) = (self.known(op.operands[0], Use::Callee)?, self.stack.ty(op.operands[0]));
                let has_type =
                    |callee: &&Function| matches!(ty, Type::Function(ty) if **ty == callee.func.ty);
                match self.function_value(bits).filter(has_type) {
                    Some(callee) => self.call(op, callee, &op.operands[1..]),
                    None => Err(Halt::unsupported("a call of a function that comes from outside the module")),
                }
            }
            FuncOp::Return => self.leave(op),
            _ => Err(unsupported(op)),
        }
    }

    /// The function that a value of function type stands for.
    pub(super) fn function_value(&self, bits: u64) -> Option<&'p Function<'p>> {
        self.program.functions.get(usize::try_from(bits ^ FUNCTION_TAG).ok()?)
    }

    fn function_named(&self, name: &str) -> Fallible<usize> {
        let number = self.program.function(self.stack.top.function.scope, name);
        number.ok_or_else(|| Halt::unsupported(format!("a call of @{name}, which is not a `func.func`")))
    }

    fn call(&mut self, op: &'p Op, callee: &'p Function<'p>, arguments: &[Value]) -> Fallible {
        if callee.func.has_body() {
            return self.enter(callee, arguments);
        }
        // A stub calls back into the module by declaring one of its functions.
        let in_module = (callee.scope == Scope::STUBS).then(|| self.program.entry(&callee.name)).flatten();
        match in_module.filter(|function| function.func.ty == callee.func.ty) {
            Some(function) => self.enter(function, arguments),
            None => self.call_stub(op, &callee.func.name, arguments),
        }
    }

    pub(super) fn enter(&mut self, function: &'p Function<'p>, arguments: &[Value]) -> Fallible {
        if self.stack.callers.len() >= self.run.limits.call_depth {
            return Err(Limit::CallDepth(self.run.limits.call_depth).into());
        }
        let (caller, callee) = (self.stack.top, self.activate(function)?);
        for (&argument, &parameter) in arguments.iter().zip(&function.func.body.blocks[0].arguments) {
            self.stack
                .registers
                .copy_within(caller.registers_of(argument), callee.registers_of(parameter).start);
        }
        self.stack.callers.push(caller);
        self.stack.top = callee;
        Ok(())
    }

    /// Makes the registers and the scope of a call.
    pub(super) fn activate(&mut self, function: &'p Function<'p>) -> Fallible<Activation<'p>> {
        if function.code.frame > u32::MAX.into() {
            return Err(self.memory.budget.exceeded());
        }
        self.memory.budget.spend(frame_bytes::<D>(function))?;
        self.charge(function.code.frame / 64)?;
        let base = self.stack.registers.len();
        self.stack.registers.resize(base + function.code.frame as usize, D::UNDEFINED);
        self.stack.registers[base + ZERO as usize] = D::known(0);
        self.enter_scope();
        Ok(Activation { function, base, at: 0, next: 0 })
    }

    fn leave(&mut self, op: &Op) -> Fallible {
        self.leave_scope(op);
        let Some(caller) = self.stack.callers.pop() else {
            self.finished = true;
            return Ok(());
        };
        let callee = std::mem::replace(&mut self.stack.top, caller);
        for (&value, &result) in op.operands.iter().zip(&self.program.op(caller.op()).results) {
            self.stack.registers.copy_within(callee.registers_of(value), caller.registers_of(result).start);
        }
        self.stack.registers.truncate(callee.base);
        self.memory.budget.refund(frame_bytes::<D>(callee.function));
        Ok(())
    }
}

/// Marks a function's number, so that a made-up argument is not taken for one.
const FUNCTION_TAG: u64 = 0xf00c << 48;

/// Twice what a call needs, since the stack grows by doubling.
fn frame_bytes<D: Domain>(function: &Function) -> u64 {
    2 * (function.code.frame * size_of::<D::Scalar>() as u64 + size_of::<Activation>() as u64)
}
