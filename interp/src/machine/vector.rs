//! The `vector` dialect.

use affirun_ir::{AffineExpr, Combiner, Compute, Extent, Flags, Op, OpKind, Transfer, Value, VectorOp};
use smallvec::SmallVec;

use super::control::is_order_free;
use super::{Machine, Watch, unsupported};
use crate::domain::{Content, Domain};
use crate::format::{lane_count, lane_shape};
use crate::memory::{Cells, Indices, row_major};
use crate::scalar::{Operation, combiner};
use crate::stop::{Fallible, Halt};
use crate::{Openness, UndefinedBehaviour, Use};

/// How one dimension of a vector lies in a memref.
#[derive(Clone, Copy)]
struct Axis {
    /// The dimension that it runs along; none if all its lanes have one cell.
    along: Option<usize>,
    /// Whether lanes past that dimension's end are left out.
    may_overhang: bool,
    /// How far apart its lanes are in the mask.
    mask_stride: i64,
}

/// Which cell each lane of a vector is.
struct Placement {
    start: Indices,
    axes: SmallVec<[Axis; 4]>,
    mask: Option<Value>,
}

impl Placement {
    /// Along the last dimensions.
    fn trailing(cells: &Cells, indices: &[i64], shape: &[i64], mask: Option<Value>) -> Fallible<Self> {
        let rank = cells.geometry.dims.len();
        let axis = |(dim, lanes): (usize, &crate::memory::Dim)| match (dim + rank).checked_sub(shape.len()) {
            None if lanes.size > 1 => Err(Halt::broken("a vector has more dimensions than its memref")),
            along => Ok(Axis { along, may_overhang: false, mask_stride: lanes.stride }),
        };
        let axes = row_major(shape, 1).iter().enumerate().map(axis).collect::<Fallible<_>>()?;
        Ok(Self { start: padded(indices, rank), axes, mask })
    }

    /// As a transfer's map says, and then along the lanes of the memref's elements.
    /// The mask has the dimensions that the map uses, in the memref's order.
    fn transfer(
        cells: &Cells,
        indices: &[i64],
        shape: &[i64],
        transfer: &Transfer,
        mask: Option<Value>,
    ) -> Self {
        let rank = cells.geometry.dims.len();
        let mapped = transfer.permutation.results.iter().enumerate().map(|(dim, expr)| Axis {
            along: if let AffineExpr::Dim(along) = expr { Some(*along as usize) } else { None },
            may_overhang: !transfer.in_bounds.get(dim).copied().unwrap_or(false),
            mask_stride: 0,
        });
        let mut axes: SmallVec<[Axis; 4]> = mapped.collect();
        let mut stride = 1;
        for along in (0..indices.len()).rev() {
            if let Some(dim) = axes.iter().position(|axis| axis.along == Some(along)) {
                (axes[dim].mask_stride, stride) = (stride, stride * shape[dim]);
            }
        }
        axes.extend((indices.len()..rank).map(|along| Axis {
            along: Some(along),
            may_overhang: false,
            mask_stride: 0,
        }));
        Self { start: padded(indices, rank), axes, mask }
    }
}

fn padded(indices: &[i64], rank: usize) -> Indices {
    (0..rank).map(|dim| indices.get(dim).copied().unwrap_or(0)).collect()
}

/// The row-major position of a point of a box.
fn position(point: impl Iterator<Item = i64>, shape: &[i64]) -> usize {
    point.zip(shape).fold(0, |position, (index, size)| position * size + index) as usize
}

impl<'p, D: Domain, W: Watch> Machine<'p, D, W> {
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
                op.results
                    .iter()
                    .zip(&end.operands)
                    .for_each(|(&result, &value)| self.stack.assign(result, value));
                Ok(())
            }
            VectorOp::Fma => self.lanewise(
                Operation::plain(Compute::Fma, self.format(op.results[0])?),
                operands,
                op.results[0],
            ),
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
            let poison = self.poison();
            return self.set_lanes(result, |_| poison);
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
        let operands = &op.operands[..];
        match &op.kind {
            OpKind::Vector(VectorOp::TransferRead(transfer)) => {
                let (result, cells) = (op.results[0], self.cells(operands[0])?);
                let (indices, rest) = operands[1..].split_at(transfer.permutation.dims as usize);
                let (indices, shape) =
                    (self.indices(indices, Use::Address)?, lane_shape(self.stack.ty(result)));
                let others: SmallVec<[_; 1]> =
                    SmallVec::from_slice(self.stack.lanes(pass_through.unwrap_or(rest[0])));
                self.set_lanes(result, |lane| others[lane % others.len()])?;
                let placement =
                    Placement::transfer(&cells, &indices, shape, transfer, mask.or(rest.get(1).copied()));
                self.move_lanes(result, &cells, &placement, false)
            }
            OpKind::Vector(VectorOp::TransferWrite(transfer)) => {
                let (value, cells) = (operands[0], self.cells(operands[1])?);
                let (indices, rest) = operands[2..].split_at(transfer.permutation.dims as usize);
                let (indices, shape) =
                    (self.indices(indices, Use::Address)?, lane_shape(self.stack.ty(value)));
                let placement =
                    Placement::transfer(&cells, &indices, shape, transfer, mask.or(rest.first().copied()));
                self.move_lanes(value, &cells, &placement, true)
            }
            OpKind::Vector(VectorOp::Reduction(kind, flags)) => self.reduce(op, *kind, *flags, mask),
            _ => Err(Halt::unsupported(format!("`{}` inside `vector.mask`", op.name()))),
        }
    }

    /// Lanes that `mask` leaves out keep their values.
    pub(super) fn load_lanes(
        &mut self,
        result: Value,
        cells: &Cells,
        indices: &[i64],
        mask: Option<Value>,
    ) -> Fallible {
        let placement = Placement::trailing(cells, indices, lane_shape(self.stack.ty(result)), mask)?;
        self.move_lanes(result, cells, &placement, false)
    }

    pub(super) fn store_lanes(
        &mut self,
        value: Value,
        cells: &Cells,
        indices: &[i64],
        mask: Option<Value>,
    ) -> Fallible {
        let placement = Placement::trailing(cells, indices, lane_shape(self.stack.ty(value)), mask)?;
        self.move_lanes(value, cells, &placement, true)
    }

    /// Loads or stores each lane that is neither masked off nor padding.
    fn move_lanes(&mut self, vector: Value, cells: &Cells, placement: &Placement, stores: bool) -> Fallible {
        let shape = lane_shape(self.stack.ty(vector));
        if self.format(vector)? != cells.format || shape.len() != placement.axes.len() {
            return Err(Halt::unsupported("a vector access whose lanes are not the memref's cells"));
        }
        let mut indices = placement.start.clone();
        self.for_each_point(shape, |this, lane, point| {
            let (mut mask_lane, mut is_padding) = (0, false);
            for (axis, &index) in placement.axes.iter().zip(point) {
                mask_lane += index * axis.mask_stride;
                if let Some(dim) = axis.along {
                    indices[dim] =
                        placement.start[dim].checked_add(index).ok_or(UndefinedBehaviour::AffineOverflow)?;
                    is_padding |= axis.may_overhang && indices[dim] >= cells.geometry.dims[dim].size;
                }
            }
            if is_padding || !this.is_set(placement.mask, mask_lane as usize)? {
                return Ok(());
            }
            if stores {
                return this.write(cells, &indices, this.stack.lanes(vector)[lane as usize]);
            }
            this.stack.lanes_mut(vector)[lane as usize] = this.read(cells, &indices)?;
            Ok(())
        })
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
}
