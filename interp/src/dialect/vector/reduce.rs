//! Reductions, scans and products. Each combines its lanes in row-major order, after the accumulator.

use affirun_ir::{AffineExpr, AffineMap, Combiner, Compute, Contraction, Flags, Op, Reduction, Value};

use super::Masking;
use crate::dialect::arith::{is_order_free, reduction};
use crate::dialect::prelude::*;

impl<D: Domain> Machine<'_, D> {
    /// Without an accumulator, a float sum of several lanes starts from +0, as compiled code does. The others
    /// start from their first lane, since an identity could break a promise of `nnan` or `ninf`.
    pub(super) fn reduce(&mut self, op: &Op, kind: Combiner, flags: Flags, mask: Option<Value>) -> Fallible {
        let (result, format) = (op.results[0], self.format(op.results[0])?);
        let ((combine, identity), lanes) = (combiner(kind, format)?, self.stack.lanes(op.operands[0]).len());
        let start = (combine.op == Compute::AddF && lanes > 1).then_some(D::known(identity));
        let mut total = op.operands.get(1).map(|&accumulator| self.stack.get(accumulator)).or(start);
        self.charge(lanes as u64)?;
        for lane in 0..lanes {
            let (bit, value) = (self.mask_bit(mask, lane)?, self.lane(op.operands[0], lane));
            if D::bits(bit) != Some(0) {
                let next = total
                    .map_or(Ok(value), |total| self.apply(Operation { flags, ..combine }, &[total, value]))?;
                total = Some(self.choose_lane(format, bit, next, total.unwrap_or(D::known(identity)))?);
            }
        }
        let total = total.unwrap_or(D::known(identity));
        self.stack.set(result, total);
        // A lone -0 is folded to itself, but compiled to +0.
        let shows_start = combine.op == Compute::AddF && D::bits(total) == Some(format.encode(-0.0));
        if (lanes > 1 || shows_start) && !is_order_free(combine.op) {
            self.leave_order_open(result, Some(combine.op), lanes as u64);
        }
        Ok(())
    }

    pub(super) fn multi_reduce(
        &mut self,
        op: &Op,
        kind: Combiner,
        dims: &[i64],
        mask: Option<Value>,
    ) -> Fallible {
        let (source, result) = (op.operands[0], op.results[0]);
        let ((combine, _), shape, kept) =
            (combiner(kind, self.format(result)?)?, self.shape_of(source)?, self.shape_of(result)?);
        self.stack.assign(result, op.operands[1]);
        self.for_each_point(shape, |this, lane, point| {
            let own = point.iter().zip(0..).filter(|(_, dim)| !dims.contains(dim)).map(|(&index, _)| index);
            let bit = this.mask_bit(mask, lane as usize)?;
            this.accumulate(combine, (result, position(own, kept)), bit, this.lane(source, lane as usize))
        })?;
        if !is_order_free(combine.op) {
            self.leave_order_open(result, Some(combine.op), self.stack.lanes(source).len() as u64);
        }
        Ok(())
    }

    /// Operands are widened to the result's type, and each product is rounded before it is added.
    pub(super) fn contract(&mut self, op: &Op, contraction: &Contraction, mask: Option<Value>) -> Fallible {
        let (result, from, to) = (op.results[0], self.format(op.operands[0])?, self.format(op.results[0])?);
        let widen = match (from, to) {
            _ if from == to => None,
            (Format::Int(few), Format::Int(many)) if few < many => Some(Compute::ExtSI),
            (Format::Float(few), Format::Float(many)) if few.bits() < many.bits() => Some(Compute::ExtF),
            _ => {
                return Err(Halt::unsupported(format!(
                    "a contraction of `{}` into `{}`",
                    from.ty(),
                    to.ty()
                )));
            }
        };
        let (combine, _) = combiner(contraction.combiner.unwrap_or(Combiner::Add), to)?;
        let (multiply, _) = combiner(Combiner::Mul, to)?;
        let (mut domain, mut shapes) = (Indices::from_elem(1, contraction.iterators.len()), Vec::new());
        for (map, &operand) in contraction.maps.iter().zip(&op.operands) {
            let shape = self.shape_of(operand)?;
            dims(map).zip(shape).for_each(|(dim, &size)| domain[dim] = size);
            shapes.push(shape);
        }
        self.stack.assign(result, op.operands[2]);
        self.for_each_point(&domain, |this, lane, point| {
            let place = |operand: usize| {
                position(dims(&contraction.maps[operand]).map(|dim| point[dim]), shapes[operand])
            };
            let mut factors = [0, 1].map(|operand| this.lane(op.operands[operand], place(operand)));
            if let Some(widen) = widen {
                let widen = Operation::new(widen, Flags::NONE, from, to);
                factors = [this.apply(widen, &factors[..1])?, this.apply(widen, &factors[1..])?];
            }
            let product = this.apply(multiply, &factors)?;
            this.accumulate(combine, (result, place(2)), this.mask_bit(mask, lane as usize)?, product)
        })?;
        if !is_order_free(combine.op) {
            self.leave_order_open(result, Some(combine.op), self.stack.lanes(op.operands[0]).len() as u64);
        }
        Ok(())
    }

    /// A float sum is fused with its product. A lane that is masked off keeps the accumulator's value.
    pub(super) fn outer_product(&mut self, op: &Op, kind: Option<Combiner>, masking: Masking) -> Fallible {
        let (result, format) = (op.results[0], self.format(op.results[0])?);
        let ((combine, _), (multiply, _)) =
            (combiner(kind.unwrap_or(Combiner::Add), format)?, combiner(Combiner::Mul, format)?);
        let sizes = [0, 1].map(|operand| self.stack.lanes(op.operands[operand]).len() as i64);
        let accumulator = op.operands.get(2).copied();
        self.for_each_point(&sizes, |this, lane, point| {
            let (lane, [a, b]) = (
                lane as usize,
                [0, 1].map(|operand| this.lane(op.operands[operand], point[operand] as usize)),
            );
            let value = match accumulator.map(|accumulator| this.lane(accumulator, lane)) {
                Some(total) if combine.op == Compute::AddF => {
                    this.apply(Operation::plain(Compute::Fma, format), &[a, b, total])?
                }
                Some(total) => this
                    .apply(multiply, &[a, b])
                    .and_then(|product| this.apply(combine, &[product, total]))?,
                None => this.apply(multiply, &[a, b])?,
            };
            let other = masking.pass_through.or(accumulator).map_or(value, |other| this.lane(other, lane));
            this.stack.lanes_mut(result)[lane] =
                this.choose_lane(format, this.mask_bit(masking.mask, lane)?, value, other)?;
            Ok(())
        })
    }

    /// An inclusive scan does not read its initial values, and an exclusive one does not read its last lanes.
    pub(super) fn scan(&mut self, op: &Op, kind: Combiner, dim: usize, inclusive: bool) -> Fallible {
        let (source, totals, last) = (op.operands[0], op.results[0], op.results[1]);
        let ((combine, _), shape) = (combiner(kind, self.format(source)?)?, self.shape_of(source)?);
        let stride = shape[dim + 1..].iter().product::<i64>() as usize;
        self.for_each_point(shape, |this, lane, point| {
            let lane = lane as usize;
            let row = lane / (stride * shape[dim] as usize) * stride + lane % stride;
            let total = match (point[dim], inclusive) {
                (0, true) => this.lane(source, lane),
                (0, false) => this.lane(op.operands[1], row),
                _ => {
                    let next = this.lane(source, if inclusive { lane } else { lane - stride });
                    this.apply(combine, &[this.lane(last, row), next])?
                }
            };
            this.stack.lanes_mut(totals)[lane] = total;
            this.stack.lanes_mut(last)[row] = total;
            Ok(())
        })
    }

    /// Combines a lane of a vector with `value`, if the bit of a mask is set.
    fn accumulate(
        &mut self,
        combine: Operation,
        (totals, lane): (Value, usize),
        bit: D::Scalar,
        value: D::Scalar,
    ) -> Fallible {
        if D::bits(bit) != Some(0) {
            let total = self.lane(totals, lane);
            let next = self.apply(combine, &[total, value])?;
            self.stack.lanes_mut(totals)[lane] = self.choose_lane(combine.result, bit, next, total)?;
        }
        Ok(())
    }

    /// A mask acts as a `select` here, so that it need not be known.
    fn choose_lane(
        &mut self,
        format: Format,
        bit: D::Scalar,
        set: D::Scalar,
        clear: D::Scalar,
    ) -> Fallible<D::Scalar> {
        self.apply(Operation::plain(Compute::Select, format), &[bit, set, clear])
    }
}

/// The dimensions that a verified map picks.
fn dims(map: &AffineMap) -> impl Iterator<Item = usize> {
    map.results
        .iter()
        .filter_map(|result| if let AffineExpr::Dim(dim) = result { Some(*dim as usize) } else { None })
}

/// The operation that a kind of reduction combines with, and its identity.
fn combiner(kind: Combiner, format: Format) -> Fallible<(Operation, u64)> {
    let is_float = matches!(format, Format::Float(_));
    let as_atomic = match (kind, is_float) {
        (Combiner::Add, true) => Some(Reduction::AddF),
        (Combiner::Mul, true) => Some(Reduction::MulF),
        (Combiner::MinNumF, true) => Some(Reduction::MinNumF),
        (Combiner::MaxNumF, true) => Some(Reduction::MaxNumF),
        (Combiner::MinimumF, true) => Some(Reduction::MinimumF),
        (Combiner::MaximumF, true) => Some(Reduction::MaximumF),
        (Combiner::Add, false) => Some(Reduction::AddI),
        (Combiner::Mul, false) => Some(Reduction::MulI),
        (Combiner::MinUI, false) => Some(Reduction::MinU),
        (Combiner::MinSI, false) => Some(Reduction::MinS),
        (Combiner::MaxUI, false) => Some(Reduction::MaxU),
        (Combiner::MaxSI, false) => Some(Reduction::MaxS),
        (Combiner::And, false) => Some(Reduction::AndI),
        (Combiner::Or, false) => Some(Reduction::OrI),
        (Combiner::Xor, false) => Some(Reduction::XOrI),
        _ => None,
    };
    let found = as_atomic.and_then(|kind| reduction(kind, format));
    let unfit = || Halt::unsupported(format!("combining `{}` by `{}`", format.ty(), kind.name()));
    found.map(|(op, identity)| (Operation::plain(op, format), identity)).ok_or_else(unfit)
}
