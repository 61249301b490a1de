//! Moving the lanes of vectors to and from memory.

use affirun_ir::{AffineExpr, Op, Transfer, Value};
use smallvec::SmallVec;

use crate::dialect::prelude::*;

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
        let axis = |(dim, lanes): (usize, &Dim)| match (dim + rank).checked_sub(shape.len()) {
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
        let lanes = |along| Axis { along: Some(along), may_overhang: false, mask_stride: 0 };
        axes.extend((indices.len()..rank).map(lanes));
        Self { start: padded(indices, rank), axes, mask }
    }
}

fn padded(indices: &[i64], rank: usize) -> Indices {
    (0..rank).map(|dim| indices.get(dim).copied().unwrap_or(0)).collect()
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn transfer_read(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        mask: Option<Value>,
        pass_through: Option<Value>,
    ) -> Fallible {
        let (result, cells) = (op.results[0], self.cells(op.operands[0])?);
        let (indices, rest) = op.operands[1..].split_at(transfer.permutation.dims as usize);
        let (indices, shape) = (self.indices(indices, Use::Address)?, lane_shape(self.stack.ty(result)));
        let others: SmallVec<[_; 1]> =
            SmallVec::from_slice(self.stack.lanes(pass_through.unwrap_or(rest[0])));
        self.set_lanes(result, |lane| others[lane % others.len()])?;
        let placement = Placement::transfer(&cells, &indices, shape, transfer, mask.or(rest.get(1).copied()));
        self.move_lanes(result, &cells, &placement, false)
    }

    pub(super) fn transfer_write(&mut self, op: &Op, transfer: &Transfer, mask: Option<Value>) -> Fallible {
        let (value, cells) = match op.results.first() {
            Some(&tensor) => (op.operands[0], self.update(tensor, op.operands[1], true)?.cells()),
            None => (op.operands[0], self.cells(op.operands[1])?),
        };
        let (indices, rest) = op.operands[2..].split_at(transfer.permutation.dims as usize);
        let (indices, shape) = (self.indices(indices, Use::Address)?, lane_shape(self.stack.ty(value)));
        let placement =
            Placement::transfer(&cells, &indices, shape, transfer, mask.or(rest.first().copied()));
        self.move_lanes(value, &cells, &placement, true)
    }

    /// Lanes that `mask` leaves out keep their values.
    pub(in crate::dialect) fn load_lanes(
        &mut self,
        result: Value,
        cells: &Cells,
        indices: &[i64],
        mask: Option<Value>,
    ) -> Fallible {
        let placement = Placement::trailing(cells, indices, lane_shape(self.stack.ty(result)), mask)?;
        self.move_lanes(result, cells, &placement, false)
    }

    pub(in crate::dialect) fn store_lanes(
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
}
