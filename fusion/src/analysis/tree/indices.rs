//! Tells the algebra what the ops that make index values mean.

use affirun_ir::{
    AffineBinary, AffineMap, AffineOp, Compute, Extent, Literal, MemRefOp, Op, OpKind, Value, Values,
};
use rustc_hash::FxHashMap;

use crate::analysis::{Algebra, Interval, Linear, Memory};

/// `arith` may wrap around, as in a hash. It is read as exact only with constants up to this.
const MAX_EXACT: u64 = 1 << 24;

#[derive(Default)]
pub(super) struct IndexReader {
    /// The first value for each size, so that loops over two `dim`s of one buffer have equal bounds.
    sizes: FxHashMap<Size, Value>,
}

#[derive(PartialEq, Eq, Hash)]
enum Size {
    Dim(Value, i64),
    Cast(Value),
}

impl IndexReader {
    /// `dominates` says that every later op can see this one's results.
    pub fn read(
        &mut self,
        op: &Op,
        dominates: bool,
        values: &Values,
        memory: &Memory,
        algebra: &mut Algebra,
    ) {
        let result = op.results[0];
        if let Some(interval) = confinement(op, algebra) {
            algebra.confine(result, interval);
        }
        let mut first_of = |size| {
            let first = self.sizes.get(&size).copied();
            if first.is_none() && dominates {
                self.sizes.insert(size, result);
            }
            first.map(Linear::from)
        };
        let definition = match &op.kind {
            OpKind::Constant(_, Literal::Scalar(bits)) => Some(Linear::from(*bits as i64)),
            OpKind::Affine(AffineOp::Apply(map)) => algebra.expr(&map.results[0], map.dims, &op.operands),
            OpKind::Affine(AffineOp::Linearize { basis, .. }) => linearised(op, basis, algebra),
            OpKind::Affine(AffineOp::Delinearize { basis }) => delinearise(op, basis, algebra),
            OpKind::MemRef(MemRefOp::Dim) => dim(op, values, memory, algebra, first_of),
            OpKind::Compute(Compute::IndexCast, _) => first_of(Size::Cast(op.operands[0])),
            OpKind::Compute(compute, _) => arithmetic(*compute, op, algebra),
            _ => None,
        };
        if let Some(definition) = definition.filter(|definition| algebra.is_manageable(definition)) {
            algebra.define(result, definition);
        }
    }
}

fn confinement(op: &Op, algebra: &Algebra) -> Option<Interval> {
    let interval = |linear: Linear| algebra.interval(&linear, &|value| algebra.confinement(value));
    let of_map = |map: &AffineMap, combine: fn(Interval, Interval) -> Interval| {
        let results = map.results.iter().map(|expr| algebra.expr(expr, map.dims, &op.operands));
        results.map(|result| result.map_or(Interval::ALL, interval)).reduce(combine)
    };
    let of_operands = op.operands.iter().map(|&operand| interval(algebra.value(operand)));
    match &op.kind {
        OpKind::Affine(AffineOp::Min(map)) => of_map(map, Interval::min),
        OpKind::Affine(AffineOp::Max(map)) => of_map(map, Interval::max),
        OpKind::Compute(Compute::MinSI | Compute::IndexMinS, _) => of_operands.reduce(Interval::min),
        OpKind::Compute(Compute::MaxSI | Compute::IndexMaxS, _) => of_operands.reduce(Interval::max),
        OpKind::Compute(Compute::RemUI | Compute::IndexRemU, _) => {
            let divisor = algebra.value(op.operands[1]).as_constant().filter(|&divisor| divisor > 0);
            divisor.map(|divisor| Interval::between(0, divisor - 1))
        }
        OpKind::MemRef(MemRefOp::Dim) => Some(Interval::new(Some(0), None)),
        _ => None,
    }
}

fn dim(
    op: &Op,
    values: &Values,
    memory: &Memory,
    algebra: &Algebra,
    first_of: impl FnOnce(Size) -> Option<Linear>,
) -> Option<Linear> {
    let (memref, dim) = (op.operands[0], algebra.value(op.operands[1]).as_constant()?);
    let shape = values.ty(memref).as_memref()?.shape.as_ref()?;
    let (size, outer) = shape.get(..=usize::try_from(dim).ok()?)?.split_last()?;
    match (size, memory.allocation(memref)) {
        (Some(size), _) => Some((*size).into()),
        (None, Some(alloc)) => {
            Some(alloc.operands[outer.iter().filter(|size| size.is_none()).count()].into())
        }
        (None, None) => first_of(Size::Dim(memref, dim)),
    }
}

/// A sum, difference or product with a constant.
fn arithmetic(compute: Compute, op: &Op, algebra: &Algebra) -> Option<Linear> {
    let [left, right] = op.operands[..] else { return None };
    let (left, right) = (algebra.value(left), algebra.value(right));
    let constant = right.as_constant().or(left.as_constant())?;
    let result = match compute {
        Compute::AddI | Compute::IndexAdd => left.plus_times(&right, 1),
        Compute::SubI | Compute::IndexSub => left.minus(&right),
        Compute::MulI | Compute::IndexMul => algebra.binary(AffineBinary::Mul, left, right),
        _ => return None,
    };
    let entries = result.terms().iter().map(|term| term.1).chain([constant, result.constant()]);
    (entries.map(i64::unsigned_abs).max() <= Some(MAX_EXACT)).then_some(result)
}

/// The last `count` entries of a basis with no dynamic ones.
fn inner_sizes(basis: &[Extent], count: usize) -> Option<Vec<i64>> {
    let sizes: Vec<i64> = basis.iter().map(|size| size.filter(|&size| size > 0)).collect::<Option<_>>()?;
    Some(sizes[sizes.len().checked_sub(count)?..].to_vec())
}

fn linearised(op: &Op, basis: &[Extent], algebra: &Algebra) -> Option<Linear> {
    let (&first, rest) = op.operands.split_first()?;
    let digits = rest.iter().zip(inner_sizes(basis, rest.len())?);
    Some(
        digits.fold(algebra.value(first), |outer, (&digit, size)| {
            algebra.value(digit).plus_times(&outer, size)
        }),
    )
}

/// Defines every result but the first, and gives that.
fn delinearise(op: &Op, basis: &[Extent], algebra: &mut Algebra) -> Option<Linear> {
    let rest = &op.results[1..];
    let mut index = algebra.value(op.operands[0]);
    for (&digit, size) in rest.iter().zip(inner_sizes(basis, rest.len())?).rev() {
        let remainder = algebra.binary(AffineBinary::Mod, index.clone(), size.into());
        algebra.is_manageable(&remainder).then(|| algebra.define(digit, remainder))?;
        index = algebra.binary(AffineBinary::FloorDiv, index, size.into());
    }
    Some(index)
}
