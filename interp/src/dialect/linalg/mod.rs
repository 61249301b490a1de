//! The `linalg` dialect. A structured op, named or not, is its indexing maps and its body.

mod pack;
mod winograd;

use affirun_ir::{
    AffineExpr, Compute, FloatPredicate, IteratorKind, LinalgOp, Op, OpKind, Structured, Value,
};

use super::arith::is_order_free;
use crate::dialect::prelude::*;

pub(super) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op, linalg: &LinalgOp) {
    match linalg {
        LinalgOp::Index(dim) => {
            let nest = lowering.nest_around(|op| matches!(op.kind, OpKind::Structured(_)));
            let (from, to) = (
                nest.and_then(|nest| nest.variables().nth(*dim as usize)),
                lowering.code.register(op.results[0]),
            );
            lowering.emit(from.map_or(Instruction::Op, |from| Instruction::Copy { from, to, len: 1 }));
        }
        LinalgOp::Yield => lowering.leave(&[]),
        _ => lowering.emit(Instruction::Op),
    }
}

pub(super) fn lower_structured<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op, structured: &'m Structured) {
    let types = &lowering.func.values;
    let operands = accessed(op, structured, |value| types.ty(value).as_tensor().is_some());
    let element = |number: usize, value, nest| Element {
        value,
        shaped: operands[number],
        map: structured.maps[number].clone(),
        nest,
    };
    let before = |lowering: &mut Lowering, nest| {
        for (number, &argument) in op.body().arguments.iter().enumerate().filter(|(_, it)| is_used(op, **it))
        {
            match types.ty(argument) == types.ty(operands[number]) {
                true => lowering.pass(&[operands[number]], &[argument], |_, _| false),
                false => lowering.access(Instruction::Load, element(number, argument, nest)),
            }
        }
    };
    lowering.nest(op, structured.iterators.len() as u32, before, |lowering, nest| {
        for (number, &value) in (structured.inputs..operands.len()).zip(yielded(op)) {
            lowering.access(Instruction::Store, element(number, value, nest));
        }
    });
}

/// The operands, with its result in the place of each output that is a tensor.
fn accessed(op: &Op, structured: &Structured, is_tensor: impl Fn(Value) -> bool) -> Vec<Value> {
    let (mut operands, mut results) = (op.operands.to_vec(), op.results.iter());
    for output in operands[structured.inputs..].iter_mut().filter(|output| is_tensor(**output)) {
        *output = results.next().copied().unwrap_or(*output);
    }
    operands
}

fn yielded(op: &Op) -> &[Value] {
    op.body().ops.last().map_or(&[], |end| &end.operands)
}

fn is_used(op: &Op, argument: Value) -> bool {
    let mut is_used = false;
    op.regions[0].walk(&mut |op| is_used |= op.operands.contains(&argument));
    is_used
}

/// The op that joins a term to `total` to give `value`. A `select` counts if it chooses between the two by comparing them.
fn combiner(op: &Op, total: Value, value: Value) -> Option<Compute> {
    let definition = |value| op.body().ops.iter().find(|inner| inner.results.contains(&value));
    let Op { kind: OpKind::Compute(compute, _), operands, .. } = definition(value)? else { return None };
    let is_choice = || {
        definition(operands[0]).is_some_and(|test| {
            matches!(test.kind, OpKind::Compute(Compute::CmpF(predicate), _) if orders(predicate))
                && operands[1..].iter().all(|arm| test.operands.contains(arm))
        })
    };
    (operands.contains(&total) && (*compute != Compute::Select || is_choice())).then_some(*compute)
}

fn orders(predicate: FloatPredicate) -> bool {
    use FloatPredicate::*;
    matches!(predicate, Ogt | Oge | Olt | Ole | Ugt | Uge | Ult | Ule)
}

fn mentions(expr: &AffineExpr, dim: usize) -> bool {
    match expr {
        AffineExpr::Binary(_, operands) => operands.iter().any(|operand| mentions(operand, dim)),
        _ => *expr == AffineExpr::Dim(dim as u32),
    }
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn linalg(&mut self, op: &Op, linalg: &LinalgOp) -> Fallible {
        match linalg {
            LinalgOp::Pack(packing) => self.pack(op, packing),
            LinalgOp::Unpack(packing) => self.unpack(op, packing),
            LinalgOp::Softmax(dim) => self.softmax(op, *dim as usize),
            LinalgOp::WinogradFilter(sizes) => self.winograd_filter(op, *sizes),
            LinalgOp::WinogradInput(sizes) => self.winograd_input(op, *sizes),
            LinalgOp::WinogradOutput(sizes) => self.winograd_output(op, *sizes),
            _ => Err(unsupported(op)),
        }
    }

    /// Each loop has the size of every dimension that it indexes alone. Other dimensions need only be large enough.
    pub(super) fn structured(&mut self, op: &Op, structured: &Structured) -> Fallible {
        let (mut shapes, mut sizes) = (Vec::new(), vec![None; structured.iterators.len()]);
        let name = |operand: usize, dim: usize| move || format!("dimension {dim} of operand {operand}");
        for (number, (&operand, map)) in op.operands.iter().zip(&structured.maps).enumerate() {
            let view = self.stack.shaped(operand).map(|_| self.view(operand)).transpose()?;
            shapes.push(view.map(|view| view.shape()).unwrap_or_default());
            for (dim, (expr, &size)) in map.results.iter().zip(&shapes[number]).enumerate() {
                if let AffineExpr::Dim(at) = expr {
                    let trips = *sizes[*at as usize].get_or_insert(size);
                    check_size(name(number, dim), size, trips..=trips)?;
                }
            }
        }
        let sizes: Indices = sizes.into_iter().collect::<Option<_>>().ok_or_else(|| unsupported(op))?;
        let has_points = !sizes.contains(&0);
        let check_reach = || {
            structured.maps.iter().zip(&shapes).enumerate().try_for_each(|(number, (map, shape))| {
                let first = map_point(map, &|dim| sizes.get(dim).and(Some(0)))?;
                let last = map_point(map, &|dim| Some(sizes.get(dim)? - 1))?;
                shape.iter().enumerate().try_for_each(|(dim, &size)| {
                    let reach = if has_points { first[dim].max(last[dim]) } else { last[dim] };
                    check_size(name(number, dim), size, reach.saturating_add(1)..=i64::MAX)
                })
            })
        };
        // Tiling slices the operands by that reach, even where there is no point.
        if has_points {
            check_reach()?
        } else {
            self.tolerate(|_| check_reach())
        }
        let accessed = accessed(op, structured, |value| self.stack.is_tensor(value));
        for (number, (&result, &output)) in
            accessed.iter().zip(&op.operands).enumerate().filter(|(_, it)| it.0 != it.1)
        {
            let exprs = &structured.maps[number].results;
            let is_covered = (0..exprs.len())
                .all(|dim| matches!(exprs[dim], AffineExpr::Dim(_)) && !exprs[..dim].contains(&exprs[dim]));
            let is_read = op.body().arguments.get(number).is_some_and(|&argument| is_used(op, argument));
            self.update(result, output, is_read || !is_covered || !has_points)?;
        }
        if sizes
            .iter()
            .zip(structured.iterators.iter())
            .any(|(&size, &kind)| size > 1 && kind == IteratorKind::Parallel)
        {
            self.note_overlapping_outputs(op, structured)?;
        }
        self.size_nest(&sizes)
    }

    /// Notes the outputs whose cells were written at several points, in an order that MLIR does not fix.
    pub(super) fn resume_structured(&mut self, op: &Op, structured: &Structured) -> Fallible {
        let (sizes, accessed) =
            (self.nest_sizes(), accessed(op, structured, |value| self.stack.is_tensor(value)));
        for (number, &value) in (structured.inputs..accessed.len()).zip(yielded(op)) {
            let is_left_out =
                |dim: usize| !structured.maps[number].results.iter().any(|expr| mentions(expr, dim));
            let repeats = |kind| {
                (0..sizes.len())
                    .any(|dim| sizes[dim] > 1 && structured.iterators[dim] == kind && is_left_out(dim))
            };
            let total = op.body().arguments.get(number).filter(|&&total| is_used(op, total));
            let combine = total.and_then(|&total| combiner(op, total, value));
            let (is_order_free, cells) = (combine.is_some_and(is_order_free), self.cells(accessed[number])?);
            if repeats(IteratorKind::Parallel) && is_order_free {
                self.take_liberty(Liberty::Race);
            } else if repeats(IteratorKind::Parallel) {
                self.leave_cells_open(&cells, Openness::ParallelOrder)?;
            } else if !is_order_free
                && repeats(IteratorKind::Reduction)
                && total.is_some()
                && matches!(cells.format, Format::Float(_))
            {
                let terms =
                    (0..sizes.len()).filter(|&dim| structured.iterators[dim] == IteratorKind::Reduction);
                if self
                    .order_may_show(combine, terms.fold(1, |all, dim| all.saturating_mul(sizes[dim] as u64)))
                {
                    self.leave_cells_open(&cells, Openness::ReductionOrder)?;
                }
            }
        }
        Ok(())
    }

    /// Notes an output buffer that shares cells with another operand, other than point by point.
    fn note_overlapping_outputs(&mut self, op: &Op, structured: &Structured) -> Fallible {
        let buffers =
            || (0..op.operands.len()).filter(|&at| self.stack.ty(op.operands[at]).as_memref().is_some());
        let pairs: Vec<_> = buffers()
            .filter(|&output| output >= structured.inputs)
            .flat_map(|output| {
                buffers().take_while(move |&other| other < output).map(move |other| [other, output])
            })
            .collect();
        pairs.into_iter().try_for_each(|[other, output]| {
            let cells = [self.cells(op.operands[other])?, self.cells(op.operands[output])?];
            self.note_overlap(cells.each_ref(), structured.maps[other] == structured.maps[output])
        })
    }

    /// Along `dim`: `exp(x - max)`, divided by its sum.
    fn softmax(&mut self, op: &Op, dim: usize) -> Fallible {
        let (input, output) = (self.view(op.operands[0])?, self.view(op.operands[1])?);
        check_shape("the output", &output.shape(), &input.shape())?;
        let (format, mut rows) = (input.format, input.shape());
        let output =
            op.results.first().map_or(Ok(output), |&result| self.update(result, op.operands[1], false))?;
        let (input, output, len) = (input.cells(), output.cells(), std::mem::replace(&mut rows[dim], 1));
        let apply =
            |this: &mut Self, op, operands: &[D::Scalar]| this.apply(Operation::plain(op, format), operands);
        let Format::Float(float) = format else { return Err(unsupported(op)) };
        let least_finite = D::known(float.with_sign(float.largest(), true));
        self.afford(input.geometry.len())?;
        self.for_each_point(&rows, |this, _, start| {
            let (mut at, mut row, mut max, mut sum) =
                (Indices::from_slice(start), Vec::new(), least_finite, D::known(0));
            for index in 0..len {
                this.charge(SOFTMAX_STEPS)?;
                at[dim] = index;
                row.push(this.read(&input, &at)?);
                max = apply(this, Compute::MaxNumF, &[row[index as usize], max])?;
            }
            for cell in &mut row {
                let shifted = apply(this, Compute::SubF, &[*cell, max])?;
                *cell = apply(this, Compute::Exp, &[shifted])?;
                sum = apply(this, Compute::AddF, &[*cell, sum])?;
            }
            if len > 1 {
                sum = this.leave_open(sum, Openness::ReductionOrder);
            }
            row.into_iter().zip(0..).try_for_each(|(cell, index)| {
                at[dim] = index;
                apply(this, Compute::DivF, &[cell, sum]).and_then(|share| this.write(&output, &at, share))
            })
        })
    }
}

/// The ops that a softmax does for each cell.
const SOFTMAX_STEPS: u64 = 7;
