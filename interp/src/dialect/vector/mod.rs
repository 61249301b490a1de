//! The `vector` dialect.

mod transfer;

use affirun_ir::{
    Combiner, Compute, Extent, Flags, Op, OpKind, Print, Punctuation, Reduction, Value, VectorOp,
};

use super::arith::{is_order_free, reduction};
use crate::dialect::prelude::*;
use crate::stub::runner::{edges, number, punctuation};

/// The row-major position of a point of a box.
fn position(point: impl Iterator<Item = i64>, shape: &[i64]) -> usize {
    point.zip(shape).fold(0, |position, (index, size)| position * size + index) as usize
}

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn vector(&mut self, op: &'p Op, vector: &VectorOp) -> Fallible {
        let operands = &op.operands[..];
        match vector {
            VectorOp::Print(print) => self.vector_print(op, print),
            VectorOp::Load => {
                let indices = self.indices(&operands[1..], Use::Address)?;
                self.load_value(op.results[0], operands[0], &indices)
            }
            VectorOp::Store => {
                let indices = self.indices(&operands[2..], Use::Address)?;
                self.store_value(operands[0], operands[1], &indices)
            }
            VectorOp::MaskedLoad | VectorOp::MaskedStore => {
                let [memref, indices @ .., mask, value] = operands else { return Err(unsupported(op)) };
                let (cells, indices) = (self.cells(*memref)?, self.indices(indices, Use::Address)?);
                let Some(&result) = op.results.first() else {
                    return self.store_lanes(*value, &cells, &indices, Some(*mask));
                };
                self.stack.assign(result, *value);
                self.load_lanes(result, &cells, &indices, Some(*mask))
            }
            VectorOp::TransferRead(_) | VectorOp::TransferWrite(_) | VectorOp::Reduction(..) => {
                self.maskable(op, None, None)
            }
            VectorOp::Mask => {
                let [masked @ .., end] = &op.body().ops[..] else { return Err(unsupported(op)) };
                for inner in masked {
                    self.maskable(inner, Some(operands[0]), operands.get(1).copied())?;
                }
                if masked.is_empty() && operands.len() > 1 {
                    return Err(Halt::unsupported("an empty `vector.mask` with a pass-through"));
                }
                op.results.iter().zip(&end.operands).for_each(|(&result, &value)| self.assign(result, value));
                Ok(())
            }
            VectorOp::Fma => self.compute(op, Compute::Fma, Flags::NONE),
            VectorOp::Extract(place) | VectorOp::Insert(place) => self.extract_or_insert(op, vector, place),
            _ => self.arrange(op, vector),
        }
    }

    /// The ops that make a vector lane by lane, from other vectors' lanes or from nothing.
    fn arrange(&mut self, op: &Op, vector: &VectorOp) -> Fallible {
        let result = *op.results.first().ok_or_else(|| unsupported(op))?;
        let (operands, shape) = (&op.operands[..], lane_shape(self.stack.ty(result)));
        let source = operands.first().map_or(&[][..], |&operand| lane_shape(self.stack.ty(operand)));
        let set_lanes: Indices = match vector {
            VectorOp::CreateMask => self.indices(operands, Use::Condition)?,
            VectorOp::ConstantMask(sizes) => Indices::from_slice(sizes),
            _ => Indices::new(),
        };
        let value_mask = self.format(result)?.mask();
        self.for_each_point(shape, |this, lane, point| {
            let of = |operand: usize, lane: usize| this.stack.lanes(operands[operand])[lane];
            let value = match vector {
                VectorOp::Broadcast => {
                    let own = point[point.len() - source.len()..].iter().zip(source);
                    of(0, position(own.map(|(index, size)| index % size), source))
                }
                VectorOp::FromElements => of(lane as usize, 0),
                VectorOp::ShapeCast => of(0, lane as usize),
                VectorOp::Transpose(order) => {
                    let mut own = Indices::from_slice(point);
                    order.iter().zip(point).for_each(|(&dim, &index)| own[dim as usize] = index);
                    of(0, position(own.into_iter(), source))
                }
                VectorOp::Shuffle(choices) => {
                    let (row, first) =
                        (shape[1..].iter().product::<i64>(), this.stack.lanes(operands[0]).len());
                    match usize::try_from(choices[point[0] as usize] * row + lane as i64 % row) {
                        Ok(lane) if lane < first => of(0, lane),
                        Ok(lane) => of(1, lane - first),
                        Err(_) => this.poison(),
                    }
                }
                VectorOp::Step => D::known(lane & value_mask),
                VectorOp::CreateMask | VectorOp::ConstantMask(_) => {
                    let is_set = set_lanes
                        .iter()
                        .enumerate()
                        .all(|(dim, &set)| point.get(dim).copied().unwrap_or(0) < set);
                    D::known(is_set.into())
                }
                _ => return Err(unsupported(op)),
            };
            this.stack.lanes_mut(result)[lane as usize] = value;
            Ok(())
        })
    }

    /// A place outside the vector, or an undefined one, gives poison.
    fn extract_or_insert(&mut self, op: &Op, vector: &VectorOp, place: &[Extent]) -> Fallible {
        let inserts = matches!(vector, VectorOp::Insert(_));
        let (result, whole, dynamic) =
            (op.results[0], op.operands[usize::from(inserts)], &op.operands[1 + usize::from(inserts)..]);
        let mut scalars = dynamic.iter().map(|&index| self.stack.get(index));
        if let Some(undefined) = scalars.find(|&index| D::content(index) == Content::Undefined) {
            return self.set_lanes(result, |_| undefined);
        }
        let (place, shape) =
            (self.mixed(place, &mut dynamic.iter(), Use::Address)?, lane_shape(self.stack.ty(whole)));
        if !place.iter().zip(shape).all(|(index, &size)| (0..size).contains(index)) {
            return self.set_poison(result);
        }
        let part = self.stack.top.registers_of(if inserts { op.operands[0] } else { result });
        let first = position(place.into_iter(), shape) * part.len();
        if inserts {
            self.stack.assign(result, whole);
            self.stack.registers.copy_within(part, self.stack.top.registers_of(result).start + first);
        } else {
            let first = self.stack.top.registers_of(whole).start + first;
            self.stack.registers.copy_within(first..first + part.len(), part.start);
        }
        self.charge(lane_count(self.stack.ty(result)) as u64 - 1)
    }

    /// Executes an op that `vector.mask` can hold.
    fn maskable(&mut self, op: &Op, mask: Option<Value>, pass_through: Option<Value>) -> Fallible {
        match &op.kind {
            OpKind::Vector(VectorOp::TransferRead(transfer)) => {
                self.transfer_read(op, transfer, mask, pass_through)
            }
            OpKind::Vector(VectorOp::TransferWrite(transfer)) => self.transfer_write(op, transfer, mask),
            OpKind::Vector(VectorOp::Reduction(kind, flags)) => self.reduce(op, *kind, *flags, mask),
            _ => Err(Halt::unsupported(format!("`{}` inside `vector.mask`", op.name()))),
        }
    }

    fn is_set(&mut self, mask: Option<Value>, lane: usize) -> Fallible<bool> {
        let Some(mask) = mask else { return Ok(true) };
        let bit = self
            .stack
            .lanes(mask)
            .get(lane)
            .ok_or_else(|| Halt::unsupported("a mask of another shape than its vector"))?;
        Ok(self.require(*bit, Use::Condition)? != 0)
    }

    /// Combines the accumulator, or the identity, with each lane in turn.
    fn reduce(&mut self, op: &Op, kind: Combiner, flags: Flags, mask: Option<Value>) -> Fallible {
        let (format, lanes) = (self.format(op.results[0])?, self.stack.lanes(op.operands[0]).len());
        let (combine, identity) = combiner(kind, format).ok_or_else(|| unsupported(op))?;
        // The identities of the float minima and maxima would break a promise of `nnan` or `ninf`.
        let start = (!is_order_free(combine)).then_some(D::known(identity));
        let mut total = op.operands.get(1).map(|&accumulator| self.stack.get(accumulator)).or(start);
        self.charge(lanes as u64)?;
        for lane in 0..lanes {
            if self.is_set(mask, lane)? {
                let lane = self.stack.lanes(op.operands[0])[lane];
                let operation = Operation::new(combine, flags, format, format);
                total = Some(total.map_or(Ok(lane), |total| self.apply(operation, &[total, lane]))?);
            }
        }
        self.stack.set(op.results[0], total.unwrap_or(D::known(identity)));
        if lanes > 1 && !is_order_free(combine) {
            self.leave_lanes_open(op.results[0], Openness::ReductionOrder);
        }
        Ok(())
    }

    fn vector_print(&mut self, op: &Op, print: &Print) -> Fallible {
        let name = match (&print.text, print.punctuation) {
            (Some(text), _) => format!("vector.print str {text:?}").into(),
            (None, Punctuation::NewLine) => "vector.print".into(),
            (None, mark) => format!("vector.print <{}>", mark.name()).into(),
        };
        self.record(op, &name, &op.operands, true)?;
        if let Some(text) = &print.text {
            return self.print(text);
        }
        if let Some(&value) = op.operands.first() {
            let (ty, format) = (self.stack.ty(value), self.format(value)?);
            let shape =
                if ty.as_vector().is_some() && lane_shape(ty).is_empty() { &[1] } else { lane_shape(ty) };
            self.for_each_point(shape, |this, lane, point| {
                let (opened, closed) = edges(point, shape);
                let lane = number(format, D::bits(this.stack.lanes(value)[lane as usize]));
                let comma = if closed < shape.len() { ", " } else { "" };
                this.print(&format!("{}{lane}{}{comma}", "( ".repeat(opened), " )".repeat(closed)))
            })?;
        }
        self.print(punctuation(print.punctuation))
    }
}

/// The op that a kind of reduction combines with, and the bits that it starts from.
fn combiner(kind: Combiner, format: Format) -> Option<(Compute, u64)> {
    let kind = match (kind, format) {
        (Combiner::Add, Format::Float(_)) => Reduction::AddF,
        (Combiner::Mul, Format::Float(_)) => Reduction::MulF,
        (Combiner::Add, _) => Reduction::AddI,
        (Combiner::Mul, _) => Reduction::MulI,
        (Combiner::MinUI, _) => Reduction::MinU,
        (Combiner::MinSI, _) => Reduction::MinS,
        (Combiner::MaxUI, _) => Reduction::MaxU,
        (Combiner::MaxSI, _) => Reduction::MaxS,
        (Combiner::MinNumF, _) => Reduction::MinNumF,
        (Combiner::MaxNumF, _) => Reduction::MaxNumF,
        (Combiner::MinimumF, _) => Reduction::MinimumF,
        (Combiner::MaximumF, _) => Reduction::MaximumF,
        (Combiner::And, _) => Reduction::AndI,
        (Combiner::Or, _) => Reduction::OrI,
        (Combiner::Xor, _) => Reduction::XOrI,
        _ => return None,
    };
    reduction(kind, format)
}
