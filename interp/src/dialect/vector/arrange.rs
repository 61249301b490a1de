//! The ops that make a vector lane by lane, from other vectors' lanes or from nothing.

use affirun_ir::{Extent, Op, VectorOp};

use crate::dialect::prelude::*;

impl<D: Domain> Machine<'_, D> {
    /// Makes the result of this number.
    pub(super) fn arrange(&mut self, op: &Op, vector: &VectorOp, number: usize) -> Fallible {
        let (result, operands) = (op.results[number], &op.operands[..]);
        let shape = self.shape_of(result)?;
        let source = operands.first().map_or(Ok(&[][..]), |&operand| self.shape_of(operand))?;
        let set_lanes: Indices = match vector {
            VectorOp::CreateMask => self.indices(operands, Use::Condition)?,
            VectorOp::ConstantMask(sizes) => Indices::from_slice(sizes),
            _ => Indices::new(),
        };
        self.for_each_point(shape, |this, lane, point| {
            let (lane, of) =
                (lane as usize, |operand: usize, lane: usize| this.lane(operands[operand], lane));
            let value = match vector {
                VectorOp::Broadcast => {
                    let own = point[point.len() - source.len()..].iter().zip(source);
                    of(0, position(own.map(|(index, size)| index % size), source))
                }
                VectorOp::FromElements => of(lane, 0),
                VectorOp::ShapeCast => of(0, lane),
                VectorOp::Interleave => of(lane % 2, lane / 2),
                VectorOp::Deinterleave => of(0, 2 * lane + number),
                VectorOp::Transpose(order) => {
                    let mut own = Indices::from_slice(point);
                    order.iter().zip(point).for_each(|(&dim, &index)| own[dim as usize] = index);
                    of(0, position(own, source))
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
                VectorOp::ExtractStridedSlice { offsets, .. } => {
                    let offsets = offsets.iter().chain(std::iter::repeat(&0));
                    of(0, position(point.iter().zip(offsets).map(|(index, offset)| index + offset), source))
                }
                VectorOp::InsertStridedSlice { offsets, .. } => {
                    let own: Indices =
                        point.iter().zip(&**offsets).map(|(index, offset)| index - offset).collect();
                    let (outer, inner) = own.split_at(own.len() - source.len());
                    let is_inside = outer.iter().all(|&index| index == 0)
                        && inner.iter().zip(source).all(|(index, &size)| (0..size).contains(index));
                    if is_inside { of(0, position(inner.iter().copied(), source)) } else { of(1, lane) }
                }
                VectorOp::Step => D::known(lane as u64),
                VectorOp::CreateMask | VectorOp::ConstantMask(_) => {
                    let mut bounds = set_lanes.iter().zip(point.iter().chain(&[0]));
                    D::known(bounds.all(|(set, index)| index < set).into())
                }
                _ => return Err(unsupported(op)),
            };
            this.stack.lanes_mut(result)[lane] = value;
            Ok(())
        })
    }

    /// A place outside the vector, or an undefined one, gives poison.
    pub(super) fn extract_or_insert(&mut self, op: &Op, vector: &VectorOp, place: &[Extent]) -> Fallible {
        let inserts = matches!(vector, VectorOp::Insert(_));
        let (result, whole, dynamic) =
            (op.results[0], op.operands[usize::from(inserts)], &op.operands[1 + usize::from(inserts)..]);
        let shape = self.shape_of(whole)?;
        if inserts && self.shape_of(op.operands[0])? != &shape[place.len()..] {
            return Err(Halt::unsupported("inserting a vector into a place of another shape"));
        }
        if dynamic.iter().any(|&index| self.spreads(op, index)) {
            return Ok(());
        }
        let place = self.mixed(place, &mut dynamic.iter(), Use::Address)?;
        if !place.iter().zip(shape).all(|(index, &size)| (0..size).contains(index)) {
            return self.set_poison(result);
        }
        let part = self.stack.top.registers_of(if inserts { op.operands[0] } else { result });
        let first = position(place, shape) * part.len();
        if inserts {
            self.stack.assign(result, whole);
            self.stack.registers.copy_within(part, self.stack.top.registers_of(result).start + first);
        } else {
            let first = self.stack.top.registers_of(whole).start + first;
            self.stack.registers.copy_within(first..first + part.len(), part.start);
        }
        self.charge(lane_count(self.stack.ty(result)) as u64 - 1)
    }
}
