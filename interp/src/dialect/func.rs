//! The `func` dialect.

use affirun_ir::{FuncOp, Op, Type, Value};

use crate::dialect::prelude::*;

pub(super) fn lower(lowering: &mut Lowering, func: &FuncOp) {
    lowering.emit(Instruction::Op);
    if let FuncOp::Return = func {
        lowering.leave(&[]);
    }
}

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn func(&mut self, op: &'p Op, func: &FuncOp) -> Fallible {
        match func {
            FuncOp::Call(name) => {
                self.call(op, &self.program.functions[self.function_named(name)?], &op.operands)
            }
            FuncOp::Constant(name) => {
                let number = self.function_named(name)?;
                self.stack.set(op.results[0], Self::function_as_value(number));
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
            None if let Some(math) = self.program.stubs.math(&callee.func.name, &callee.func.ty) => {
                self.lanewise(Operation::plain(math, self.format(op.results[0])?), arguments, op.results[0])
            }
            None => self.call_stub(op, &callee.func.name, arguments),
        }
    }
}
