//! The `scf` dialect.

mod forall;

use affirun_ir::{Block, Flags, Op, OpKind, ScfOp};

use super::arith::is_order_free;
use crate::dialect::prelude::*;

pub(super) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op, scf: &ScfOp) {
    match scf {
        ScfOp::For { .. } => lowering.sequential_loop(op),
        ScfOp::Parallel => lowering.parallel_loop(op, &op.results),
        ScfOp::Forall(_) => forall::lower(lowering, op),
        ScfOp::InParallel => forall::lower_in_parallel(lowering, op),
        ScfOp::While => lower_while(lowering, op),
        ScfOp::If => lowering.alternatives(op, |first| Instruction::Branch {
            condition: op.operands[0],
            otherwise: Label(first.0 + 1),
        }),
        ScfOp::IndexSwitch(_) => lowering.alternatives(op, |first| Instruction::Choose { first }),
        ScfOp::ExecuteRegion => lowering.region(&op.regions[0], &op.results),
        ScfOp::Yield | ScfOp::ReduceReturn => lowering.leave(&op.operands),
        ScfOp::Condition => lowering.leave(&op.operands[1..]),
        ScfOp::Reduce => {
            for ((combiner, &value), total) in op.regions.iter().zip(&op.operands).zip(lowering.results()) {
                lowering.copy(&[*total, value], &combiner.blocks[0].arguments);
                lowering.region(combiner, std::slice::from_ref(total));
            }
            lowering.leave(&[]);
        }
        _ => lowering.emit(Instruction::Op),
    }
}

/// The forwarded values pass through the results on their way to the second region.
fn lower_while<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op) {
    let (before, after) = (&op.regions[0], &op.regions[1]);
    let (start, exit) = (lowering.labels(1), lowering.labels(1));
    lowering.copy(&op.operands, &before.blocks[0].arguments);
    lowering.bind(start);
    lowering.region(before, &op.results);
    if let Some(&condition) = before.blocks[0].ops.last().and_then(|last| last.operands.first()) {
        lowering.emit(Instruction::Branch { condition, otherwise: exit });
    }
    lowering.pass(&op.results, &after.blocks[0].arguments, |_, _| true);
    lowering.region(after, &before.blocks[0].arguments);
    lowering.emit(Instruction::Jump(start));
    lowering.bind(exit);
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn scf(&mut self, op: &Op, scf: &ScfOp) -> Fallible {
        match scf {
            ScfOp::For { unsigned } => {
                let variable = op.body().arguments[0];
                let (format, bits) = (self.format(variable)?, self.indices(&op.operands[..3], Use::Bound)?);
                let [lower, upper, step] = [0, 1, 2].map(|bound| match unsigned {
                    true => i128::from(bits[bound] as u64),
                    false => format.signed(bits[bound] as u64).into(),
                });
                self.enter_loop(variable, Trips::new(lower, upper, step)?)
            }
            ScfOp::Parallel => {
                let bounds = self.indices(&op.operands[..3 * op.body().arguments.len()], Use::Bound)?;
                self.enter_parallel(op, dimensions(&bounds)?)
            }
            ScfOp::Forall(ranges) => self.enter_forall(op, ranges),
            ScfOp::IndexSwitch(cases) => self.switch(op.operands[0], cases.iter().map(|&case| case as u64)),
            _ => Err(unsupported(op)),
        }
    }

    pub(super) fn resume_scf(&mut self, op: &Op, scf: &ScfOp) -> Fallible {
        if let ScfOp::Forall(_) = scf {
            return self.leave_forall(op);
        }
        let (ScfOp::Parallel, Some(reduce)) = (scf, op.body().ops.last()) else {
            return Err(unsupported(op));
        };
        if !self.is_last_of_several() {
            return Ok(());
        }
        for (&total, combiner) in op.results.iter().zip(&reduce.regions) {
            let Block { arguments, ops } = &combiner.blocks[0];
            let combine = match &ops[..] {
                [Op { kind: OpKind::Compute(compute, flags), operands, results, .. }, end]
                    if end.operands == *results
                        && arguments.iter().all(|argument| operands.contains(argument)) =>
                {
                    Some((*compute, *flags))
                }
                _ => None,
            };
            match (combine, Format::of(self.stack.ty(total))) {
                (Some((compute, flags)), _) if is_order_free(compute) => {
                    if flags.intersects(Flags::NSW | Flags::NUW) {
                        self.take_liberty(Liberty::UnorderedOverflow);
                    }
                }
                (_, Some(Format::Float(_))) => self.leave_order_open(total, combine.map(|it| it.0), u64::MAX),
                _ => self.leave_lanes_open(total, Openness::ParallelOrder),
            }
        }
        Ok(())
    }
}

/// `bounds` are all the lower bounds, then the upper ones, then the steps.
fn dimensions(bounds: &[i64]) -> Fallible<Dimensions> {
    let rank = bounds.len() / 3;
    (0..rank)
        .map(|dim| Trips::between(&[bounds[dim]], &[bounds[rank + dim]], bounds[2 * rank + dim]))
        .collect()
}
