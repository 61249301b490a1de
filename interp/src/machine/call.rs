//! Entering and leaving functions.

use affirun_ir::{Op, Value};

use super::*;

impl<'p, D: Domain> Machine<'p, D> {
    /// The function that a value of function type stands for.
    pub fn function_value(&self, bits: u64) -> Option<&'p Function<'p>> {
        self.program.functions.get(usize::try_from(bits ^ FUNCTION_TAG).ok()?)
    }

    pub fn function_as_value(number: usize) -> D::Scalar {
        D::known(FUNCTION_TAG | number as u64)
    }

    pub fn enter(&mut self, function: &'p Function<'p>, arguments: &[Value]) -> Fallible {
        if self.stack.callers.len() >= self.run.limits.call_depth {
            return Err(Limit::CallDepth(self.run.limits.call_depth).into());
        }
        let (caller, callee) = (self.stack.top, self.activate(function)?);
        for (&argument, &parameter) in arguments.iter().zip(&function.func.body.blocks[0].arguments) {
            let from = caller.registers_of(argument);
            self.pass(self.stack.is_tensor(argument), from.clone(), callee.registers_of(parameter).start);
            if self.consumes(argument) {
                self.release(from.start);
            }
        }
        self.stack.callers.push(caller);
        self.stack.top = callee;
        Ok(())
    }

    /// Makes the registers and the scope of a call.
    pub fn activate(&mut self, function: &'p Function<'p>) -> Fallible<Activation<'p>> {
        if function.code.frame > u32::MAX.into() {
            return Err(self.memory.budget.exceeded());
        }
        self.memory.budget.spend(frame_bytes::<D>(function))?;
        self.charge(function.code.frame / 64)?;
        let base = self.stack.registers.len();
        self.stack.registers.resize(base + function.code.frame as usize, D::UNDEFINED);
        self.stack.registers[base] = D::known(0);
        self.enter_scope();
        Ok(Activation { function, base, at: 0, next: 0 })
    }

    pub fn leave(&mut self, op: &Op) -> Fallible {
        self.leave_scope(op);
        let Some(caller) = self.stack.callers.pop() else {
            self.announce(|_| {});
            self.finished = true;
            return Ok(());
        };
        let callee = std::mem::replace(&mut self.stack.top, caller);
        for (&value, &result) in op.operands.iter().zip(&self.program.op(caller.op()).results) {
            self.pass(
                self.stack.is_tensor(result),
                callee.registers_of(value),
                caller.registers_of(result).start,
            );
        }
        callee
            .function
            .code
            .tensors
            .keys()
            .for_each(|&tensor| self.release(callee.registers_of(tensor).start));
        self.stack.registers.truncate(callee.base);
        self.memory.budget.refund(frame_bytes::<D>(callee.function));
        Ok(())
    }
}

/// Marks a function's number, so that a made-up argument is not taken for one.
const FUNCTION_TAG: u64 = 0xf00c << 48;

/// Twice what a call needs, since the stack grows by doubling.
pub(super) fn frame_bytes<D: Domain>(function: &Function) -> u64 {
    2 * (function.code.frame * size_of::<D::Scalar>() as u64 + size_of::<Activation>() as u64)
}
