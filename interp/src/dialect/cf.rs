//! The `cf` dialect.

use affirun_ir::{CfOp, Compute, Flags, IntPredicate, Op, Successor, Value};

use crate::dialect::prelude::*;

pub(super) fn lower(lowering: &mut Lowering, op: &Op, cf: &CfOp) {
    match cf {
        CfOp::Br(block) => lowering.go_to(*block, &op.operands),
        CfOp::CondBr(arms) => {
            let first = lowering.labels(2);
            lowering.emit(Instruction::Branch { condition: op.operands[0], otherwise: Label(first.0 + 1) });
            lower_arms(lowering, op, first, arms.iter().copied());
        }
        CfOp::Switch(switch) => {
            let (first, cases) =
                (lowering.labels(1 + switch.cases.len()), switch.cases.iter().map(|case| case.1));
            lowering.emit(Instruction::Choose { first });
            lower_arms(lowering, op, first, [switch.default].into_iter().chain(cases));
        }
        _ => lowering.emit(Instruction::Op),
    }
}

fn lower_arms(lowering: &mut Lowering, op: &Op, first: Label, arms: impl Iterator<Item = Successor>) {
    let mut rest = &op.operands[1..];
    for (label, arm) in (first.0..).zip(arms) {
        let arguments;
        (arguments, rest) = rest.split_at(arm.operands as usize);
        lowering.bind(Label(label));
        lowering.go_to(arm.block, arguments);
    }
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn cf(&mut self, op: &Op, cf: &CfOp) -> Fallible {
        match cf {
            CfOp::Switch(switch) => self.switch(op.operands[0], switch.cases.iter().map(|case| case.0)),
            CfOp::Assert(message) => match self.known(op.operands[0], Use::Condition)? {
                0 => Err(UndefinedBehaviour::Assertion(message.clone()).into()),
                _ => Ok(()),
            },
            _ => Err(unsupported(op)),
        }
    }

    /// Takes the arm of the first case that equals the selector. The default's is the first arm.
    pub(super) fn switch(&mut self, selector: Value, cases: impl Iterator<Item = u64>) -> Fallible {
        let (format, selector) = (self.format(selector)?, self.stack.get(selector));
        let mut cases = cases.peekable();
        if D::content(selector) != Content::Unknown || cases.peek().is_none() {
            let selector = self.require(selector, Use::Condition)?;
            return self.choose(cases.position(|case| case == selector).map_or(0, |case| case + 1));
        }
        let equals = Operation::new(Compute::CmpI(IntPredicate::Eq), Flags::NONE, format, Format::Int(1));
        for (arm, case) in (1..).zip(cases) {
            let is_case = self.apply(equals, &[selector, D::known(case)])?;
            if self.require(is_case, Use::Condition)? != 0 {
                return self.choose(arm);
            }
        }
        self.choose(0)
    }
}
