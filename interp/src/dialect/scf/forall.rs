//! `scf.forall`. Every iteration sees the shared outputs as they were before the loop.
//!
//! A result begins empty, gathers what the iterations insert, and takes the rest from its shared output at the end.

use affirun_ir::{Effect, Op, Slice, Value};

use crate::Reason;
use crate::dialect::prelude::*;

fn outputs(op: &Op) -> &[Value] {
    &op.operands[op.operands.len() - op.results.len()..]
}

fn shared(op: &Op) -> &[Value] {
    &op.body().arguments[op.body().arguments.len() - op.results.len()..]
}

pub(super) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op) {
    let exit = lowering.labels(1);
    lowering.emit(Instruction::EnterParallel { exit });
    let body = lowering.here();
    lowering.pass(outputs(op), shared(op), |_, _| false);
    let steps = lowering.loop_body(op, &[]);
    lowering.emit(Instruction::RepeatParallel { body, steps });
    lowering.bind(exit);
    lowering.emit(Instruction::Resume);
}

pub(super) fn lower_in_parallel<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op) {
    op.regions.iter().flat_map(|region| &region.blocks).for_each(|block| _ = lowering.ops(block, true));
    lowering.leave(&[]);
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn enter_forall(&mut self, op: &Op, ranges: &Slice) -> Fallible {
        let bounds = [&ranges.offsets[..], &ranges.sizes, &ranges.strides].concat();
        let bounds = self.mixed(&bounds, &mut op.operands.iter(), Use::Bound)?;
        for (&result, &output) in op.results.iter().zip(outputs(op)) {
            let output = self.view(output)?;
            self.clobber_backing(output.allocation)?;
            self.new_tensor(result, &output.shape())?;
        }
        // Iterations that have only values, tensors among them, cannot race.
        let (values, mut may_race) = (&self.stack.top.function.func.values, op.results.is_empty());
        op.walk(&mut |op| {
            may_race |= op.operands.iter().any(|&operand| values.ty(operand).as_memref().is_some());
            op.effects(values, &mut |effect| may_race |= effect != Effect::Forward);
        });
        self.enter_iterations(op, super::dimensions(&bounds)?, may_race)
    }

    /// A cell that iterations give different values is undefined.
    pub(in crate::dialect) fn parallel_insert_slice(&mut self, op: &Op, slice: &Slice) -> Fallible {
        let forall = self.program.site(self.stack.top.op()).innermost_loop.map(|id| self.program.op(id));
        let number = forall.and_then(|forall| shared(forall).iter().position(|&it| it == op.operands[1]));
        let (forall, number) = forall.zip(number).ok_or_else(|| unsupported(op))?;
        let (source, whole) = (self.view(op.operands[0])?, self.view(forall.results[number])?);
        let part = self.part(whole, slice, &op.operands[2..], op.operands[0])?;
        check_shape("the inserted tensor", &source.shape(), &part.shape())?;
        let (source, part) = (source.cells(), part.cells());
        self.for_each_point(&part.geometry.shape().collect::<Indices>(), |this, _, indices| {
            let mut value = this.read(&source, indices)?;
            if this.is_inserted(&part, indices) {
                this.tolerate(|_| Err(Halt::broken("two iterations insert into one cell")));
                let earlier = this.read(&part, indices)?;
                match [earlier, value].map(D::content) {
                    [Content::Unknown, _] | [_, Content::Unknown] => {
                        return Err(Reason::DataDependent(Use::Condition).into());
                    }
                    [earlier, later] if earlier != later => value = this.poison(),
                    _ => {}
                }
            }
            this.write(&part, indices, value)
        })
    }

    fn is_inserted(&self, cells: &Cells, indices: &[i64]) -> bool {
        let contents = &self.memory.allocations[cells.allocation.place()].contents;
        contents.is_written(cells.geometry.address(indices), cells.format.width())
    }

    pub(super) fn leave_forall(&mut self, op: &Op) -> Fallible {
        for (&result, &output) in op.results.iter().zip(outputs(op)) {
            let (result, output) = (self.cells(result)?, self.cells(output)?);
            self.for_each_point(
                &result.geometry.shape().collect::<Indices>(),
                |this, _, indices| match this.is_inserted(&result, indices) {
                    true => Ok(()),
                    false => this.read(&output, indices).and_then(|kept| this.write(&result, indices, kept)),
                },
            )?;
        }
        Ok(())
    }
}
