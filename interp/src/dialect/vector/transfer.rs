//! Moving the lanes of vectors to and from memory.

use affirun_ir::{AffineExpr, Op, Transfer, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Masking;
use crate::dialect::memref::further;
use crate::dialect::prelude::*;

/// How one dimension of a vector lies in a memref.
#[derive(Clone, Copy)]
struct Axis {
    /// The dimension that it runs along; none if all its lanes have one cell.
    along: Option<usize>,
    /// Whether lanes may pass that dimension's end.
    may_overhang: bool,
    /// How far apart its lanes are in the mask.
    mask_stride: i64,
}

/// Which cell each lane of a vector is.
struct Placement {
    start: Indices,
    axes: SmallVec<[Axis; 4]>,
    /// A lane takes part if it is set in both.
    masks: [Option<Value>; 2],
    /// Whether the lanes of a row that take part have consecutive cells.
    is_packed: bool,
}

/// What becomes of a lane.
enum Lane<'a> {
    /// The mask of this number leaves it out.
    Masked(usize),
    PastEnd(&'a [i64]),
    Cell(&'a [i64]),
}

impl Placement {
    /// Along the last dimensions.
    fn trailing(cells: &Cells, indices: &[i64], shape: &[i64], may_overhang: bool) -> Fallible<Self> {
        let rank = cells.geometry.dims.len();
        let axis = |(dim, lanes): (usize, &Dim)| match (dim + rank).checked_sub(shape.len()) {
            None if lanes.size > 1 => Err(Halt::broken("a vector has more dimensions than its memref")),
            along => Ok(Axis { along, may_overhang, mask_stride: lanes.stride }),
        };
        let axes = row_major(shape, 1).iter().enumerate().map(axis).collect::<Fallible<_>>()?;
        Ok(Self { start: padded(indices, rank), axes, masks: [None; 2], is_packed: false })
    }

    /// As a transfer's map says, and then along the lanes of the memref's elements.
    /// The mask has the dimensions that the map uses, in the memref's order.
    fn transfer(
        cells: &Cells,
        indices: &[i64],
        shape: &[i64],
        transfer: &Transfer,
        masks: [Option<Value>; 2],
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
        Self { start: padded(indices, rank), axes, masks, is_packed: false }
    }
}

fn padded(indices: &[i64], rank: usize) -> Indices {
    (0..rank).map(|dim| indices.get(dim).copied().unwrap_or(0)).collect()
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn transfer_read(&mut self, op: &Op, transfer: &Transfer, masking: Masking) -> Fallible {
        let (result, cells) = (op.results[0], self.cells(op.operands[0])?);
        let (indices, rest) = op.operands[1..].split_at(transfer.permutation.dims as usize);
        let (indices, shape) = (self.indices(indices, Use::Address)?, self.shape_of(result)?);
        let placement =
            Placement::transfer(&cells, &indices, shape, transfer, [masking.mask, rest.get(1).copied()]);
        let padding: SmallVec<[_; 1]> = SmallVec::from_slice(self.stack.lanes(rest[0]));
        self.read_lanes(result, &cells, &placement, |this, lane, why| match (why, masking.pass_through) {
            (Lane::Masked(0), Some(other)) => this.lane(other, lane),
            _ => padding[lane % padding.len()],
        })
    }

    pub(super) fn transfer_write(&mut self, op: &Op, transfer: &Transfer, mask: Option<Value>) -> Fallible {
        let (value, cells) = (op.operands[0], self.destination(op, op.operands[1])?);
        let (indices, rest) = op.operands[2..].split_at(transfer.permutation.dims as usize);
        let (indices, shape) = (self.indices(indices, Use::Address)?, self.shape_of(value)?);
        let placement = Placement::transfer(&cells, &indices, shape, transfer, [mask, rest.first().copied()]);
        self.write_lanes(value, &cells, &placement)
    }

    /// The cells that an op writes: those of a memref, or of the tensor that it gives in place of `base`.
    fn destination(&mut self, op: &Op, base: Value) -> Fallible<Cells> {
        match op.results.first() {
            Some(&tensor) => Ok(self.update(tensor, base, true)?.cells()),
            None => self.cells(base),
        }
    }

    /// Lanes past the end of a dimension are undefined.
    pub(super) fn vector_load(&mut self, op: &Op) -> Fallible {
        let (cells, placement) = self.contiguous(op, &op.operands, op.results[0])?;
        self.read_lanes(op.results[0], &cells, &placement, |this, _, lane| {
            if let Lane::PastEnd(indices) = lane {
                this.tolerate(|this| this.locate(&cells, indices, Touch::Read).map(drop));
                let (address, width) = (cells.geometry.address(indices), cells.format.width());
                if !this.memory.live(cells.allocation).is_ok_and(|it| it.contents.holds(address, width)) {
                    this.take_liberty(Liberty::LoadPastEnd);
                }
            }
            this.poison()
        })
    }

    /// A lane past the end of a dimension leaves undefined whichever cell of the allocation it falls on.
    pub(super) fn vector_store(&mut self, op: &Op) -> Fallible {
        let (value, (cells, placement)) =
            (op.operands[0], self.contiguous(op, &op.operands[1..], op.operands[0])?);
        self.for_each_lane(value, &cells, &placement, |this, lane, place| match place {
            Lane::Cell(indices) => this.write(&cells, indices, this.lane(value, lane)),
            Lane::PastEnd(indices) => {
                this.note_open(Openness::StorePastEnd);
                this.tolerate(|this| this.locate(&cells, indices, Touch::Write).map(drop));
                let geometry = Geometry { offset: cells.geometry.address(indices), dims: Dims::new() };
                if !this.memory.live(cells.allocation)?.contents.holds(geometry.offset, cells.format.width())
                {
                    return Ok(());
                }
                let poison = this.poison();
                this.write(&Cells { geometry, ..cells.clone() }, &[], poison)
            }
            Lane::Masked(_) => Ok(()),
        })
    }

    /// Where `vector.load` or `vector.store` has its lanes. `access` is a memref and its indices.
    fn contiguous(&mut self, op: &Op, access: &[Value], vector: Value) -> Fallible<(Cells, Placement)> {
        let (cells, indices) = (self.cells(access[0])?, self.indices(&access[1..], Use::Address)?);
        self.memory.live(cells.allocation)?;
        self.check_alignment(op, access[0], &indices)?;
        let placement = Placement::trailing(&cells, &indices, self.shape_of(vector)?, true)?;
        Ok((cells, placement))
    }

    pub(super) fn masked_access(&mut self, op: &Op, is_packed: bool) -> Fallible {
        let [memref, ref indices @ .., mask, value] = op.operands[..] else { return Err(unsupported(op)) };
        let (cells, indices) = (self.cells(memref)?, self.indices(indices, Use::Address)?);
        if self.stack.lanes(mask).iter().any(|&bit| D::bits(bit) != Some(0)) {
            self.check_alignment(op, memref, &indices)?;
        }
        let placement = Placement::trailing(&cells, &indices, self.shape_of(value)?, false)?;
        let placement = Placement { masks: [Some(mask), None], is_packed, ..placement };
        match op.results.first() {
            Some(&result) => {
                self.read_lanes(result, &cells, &placement, |this, lane, _| this.lane(value, lane))
            }
            None => self.write_lanes(value, &cells, &placement),
        }
    }

    /// Loads a vector whose lanes must all be inside the memref.
    pub(in crate::dialect) fn load_lanes(
        &mut self,
        result: Value,
        cells: &Cells,
        indices: &[i64],
    ) -> Fallible {
        let placement = Placement::trailing(cells, indices, self.shape_of(result)?, false)?;
        self.read_lanes(result, cells, &placement, |_, _, _| D::UNDEFINED)
    }

    pub(in crate::dialect) fn store_lanes(
        &mut self,
        value: Value,
        cells: &Cells,
        indices: &[i64],
    ) -> Fallible {
        self.write_lanes(value, cells, &Placement::trailing(cells, indices, self.shape_of(value)?, false)?)
    }

    /// `other` gives the lanes that have no cell.
    fn read_lanes(
        &mut self,
        result: Value,
        cells: &Cells,
        placement: &Placement,
        other: impl Fn(&mut Self, usize, Lane) -> D::Scalar,
    ) -> Fallible {
        self.for_each_lane(result, cells, placement, |this, lane, place| {
            this.stack.lanes_mut(result)[lane] = match place {
                Lane::Cell(indices) => this.read(cells, indices)?,
                _ => other(this, lane, place),
            };
            Ok(())
        })
    }

    fn write_lanes(&mut self, value: Value, cells: &Cells, placement: &Placement) -> Fallible {
        self.for_each_lane(value, cells, placement, |this, lane, place| match place {
            Lane::Cell(indices) => this.write(cells, indices, this.lane(value, lane)),
            _ => Ok(()),
        })
    }

    fn for_each_lane(
        &mut self,
        vector: Value,
        cells: &Cells,
        placement: &Placement,
        mut visit: impl FnMut(&mut Self, usize, Lane) -> Fallible,
    ) -> Fallible {
        let shape = self.shape_of(vector)?;
        if self.format(vector)? != cells.format || shape.len() != placement.axes.len() {
            return Err(Halt::unsupported("a vector access whose lanes are not the memref's cells"));
        }
        let (mut indices, mut skipped) = (placement.start.clone(), 0);
        self.for_each_point(shape, |this, lane, point| {
            let (mut mask_lane, mut is_past_end) = (0, false);
            if point.last() == Some(&0) {
                skipped = 0;
            }
            for (number, (axis, &index)) in placement.axes.iter().zip(point).enumerate() {
                mask_lane += index * axis.mask_stride;
                if let Some(dim) = axis.along {
                    let index = if number + 1 == point.len() { index - skipped } else { index };
                    indices[dim] = placement.start[dim].saturating_add(index);
                    is_past_end |= axis.may_overhang && indices[dim] >= cells.geometry.dims[dim].size;
                }
            }
            for (number, &mask) in placement.masks.iter().enumerate().filter(|(_, mask)| mask.is_some()) {
                if !this.is_set(mask, mask_lane as usize)? {
                    skipped += i64::from(placement.is_packed);
                    return visit(this, lane as usize, Lane::Masked(number));
                }
            }
            visit(
                this,
                lane as usize,
                if is_past_end { Lane::PastEnd(&indices) } else { Lane::Cell(&indices) },
            )
        })
    }

    /// A lane that a `vector.mask` without a pass-through leaves out is undefined.
    pub(super) fn gather(&mut self, op: &Op, masking: Masking) -> Fallible {
        let (result, other, cells) =
            (op.results[0], op.operands[op.operands.len() - 1], self.cells(op.operands[0])?);
        let lanes = self.shape_of(result).map(|_| self.stack.lanes(result).len())?;
        self.charge(lanes as u64)?;
        for lane in 0..lanes {
            self.stack.lanes_mut(result)[lane] = if !self.is_set(masking.mask, lane)? {
                masking.pass_through.map(|other| self.lane(other, lane)).unwrap_or_else(|| self.poison())
            } else if let Some(indices) = self.scattered(op, &cells, lane)? {
                self.read(&cells, &indices)?
            } else {
                self.lane(other, lane)
            };
        }
        Ok(())
    }

    pub(super) fn scatter(&mut self, op: &Op) -> Fallible {
        let (value, cells) = (op.operands[op.operands.len() - 1], self.destination(op, op.operands[0])?);
        let (lanes, mut written) =
            (self.shape_of(value).map(|_| self.stack.lanes(value).len())?, FxHashSet::default());
        self.charge(lanes as u64)?;
        for lane in 0..lanes {
            let Some(indices) = self.scattered(op, &cells, lane)? else { continue };
            self.write(&cells, &indices, self.lane(value, lane))?;
            if !written.insert(cells.geometry.address(&indices)) {
                return Err(Halt::broken(format!("a scatter stores to index {indices:?} twice")));
            }
        }
        Ok(())
    }

    /// The cell of a lane of a gather or scatter, unless it is masked off. The documentation keeps an offset
    /// within its row, but MLIR's own vectorizer counts on it to go on to the next.
    fn scattered(&mut self, op: &Op, cells: &Cells, lane: usize) -> Fallible<Option<Indices>> {
        let [base, ref start @ .., offsets, mask, _] = op.operands[..] else { return Err(unsupported(op)) };
        if !self.is_set(Some(mask), lane)? {
            return Ok(None);
        }
        let offset = self.format(offsets)?.signed(self.require(self.lane(offsets, lane), Use::Address)?);
        let start = self.indices(start, Use::Address)?;
        let mut indices = start.clone();
        indices.last_mut().into_iter().for_each(|last| *last = last.saturating_add(offset));
        if !cells.geometry.contains(&indices) || start.is_empty() {
            let onward = further(cells, &start, offset)?;
            if cells.geometry.contains(&start) && cells.geometry.contains(&onward) && onward != indices {
                // Where rows lie end to end, every lowering comes to this cell.
                if !self.stack.is_tensor(base)
                    && !cells.geometry.is_compact(cells.format.width().bytes.into())
                {
                    self.note_open(Openness::OffsetPastRow);
                }
                self.tolerate(|this| this.locate(cells, &indices, Touch::Read).map(drop));
                indices = onward;
            }
        }
        self.check_alignment(op, base, &indices).map(|()| Some(indices))
    }
}
