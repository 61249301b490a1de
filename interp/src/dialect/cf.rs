//! The `cf` dialect.

use affirun_ir::{CfOp, Op, Successor, Text};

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
            CfOp::Switch(switch) => {
                let selector = self.known(op.operands[0], Use::Condition)?;
                self.choose(
                    switch.cases.iter().position(|case| case.0 == selector).map_or(0, |case| case + 1),
                )
            }
            CfOp::Assert(message) => self.assert(op, message),
            _ => Err(unsupported(op)),
        }
    }

    fn assert(&mut self, op: &Op, message: &Text) -> Fallible {
        let condition = self.stack.get(op.operands[0]);
        if D::content(condition) == Content::Unknown {
            return self.domain.may_trap(None, &[condition], op.position);
        }
        match self.require(condition, Use::Condition)? {
            0 => Err(UndefinedBehaviour::Assertion(message.clone()).into()),
            _ => Ok(()),
        }
    }
}
