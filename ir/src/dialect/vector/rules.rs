//! The types that vector ops take and give.

use super::*;

/// The most results that `vector.to_elements` is given in custom form, where they need not be spelled out.
pub(super) const MOST_RESULTS: usize = 1 << 14;

/// The size of one dimension.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    pub least: i64,
    /// Whether it is multiplied by `vscale`.
    pub scales: bool,
}

pub(super) const ONE: Size = fixed(1);

pub(super) const fn fixed(least: i64) -> Size {
    Size { least, scales: false }
}

/// The sizes of a vector; none for a scalar.
pub(super) fn sizes(ty: &Type) -> Vec<Size> {
    let least = ty.any_vector().into_iter().flat_map(|vector| &vector.shape);
    let scales = ty.scalable_dims().iter().chain(iter::repeat(&false));
    least.zip(scales).map(|(&least, &scales)| Size { least, scales }).collect()
}

pub(super) fn vector_of(sizes: &[Size], lane: &Type) -> Type {
    let (shape, scalable) = sizes.iter().map(|size| (size.least, size.scales)).unzip();
    Type::scalable(VectorType { shape, element: lane.clone() }, scalable)
}

pub(super) fn scalar_or_vector(sizes: &[Size], lane: &Type) -> Type {
    if sizes.is_empty() { lane.clone() } else { vector_of(sizes, lane) }
}

/// The least number of lanes, and how many times that is multiplied by `vscale`.
pub(super) fn lanes(ty: &Type) -> (usize, usize) {
    let sizes = sizes(ty);
    (
        element_count(sizes.iter().map(|size| Some(size.least))),
        sizes.iter().filter(|size| size.scales).count(),
    )
}

pub(super) fn is_mask(ty: &Type, bounds: usize) -> bool {
    *ty.any_lane() == Type::Int(1) && bounds == sizes(ty).len().max(1)
}

/// The sizes that a reduction along `dims` leaves.
pub(super) fn without(ty: &Type, dims: &[i64]) -> Vec<Size> {
    sizes(ty).into_iter().zip(0..).filter(|(_, dim)| !dims.contains(dim)).map(|(size, _)| size).collect()
}

/// The type with rows twice as long.
pub(super) fn doubled(ty: &Type) -> Type {
    let mut sizes = sizes(ty);
    let last = sizes.pop().unwrap_or(ONE);
    sizes.push(Size { least: last.least.saturating_mul(2), ..last });
    vector_of(&sizes, ty.any_lane())
}

pub(super) fn outer_product(op: &View) -> Type {
    vector_of(&[sizes(op.operand(0)), sizes(op.operand(1))].concat(), op.operand(0).any_lane())
}

/// What a `vector.bitcast` keeps: the rank, the outer sizes, and the bits of a row.
pub(super) fn rows_of_bits(ty: &Type) -> (usize, &[i64], i64) {
    let shape = ty.any_vector().map_or(&[][..], |vector| &vector.shape);
    let (last, outer) = shape.split_last().unwrap_or((&1, &[]));
    (shape.len(), outer, last.saturating_mul(ty.any_lane().bits().unwrap_or(0).into()))
}

/// What a `vector.type_cast` keeps of a memref of static shape: its sizes and then its elements', and their lanes.
pub(super) fn cells(ty: &Type) -> Option<(Vec<i64>, &Type, &Option<Attribute>)> {
    let memref = ty.as_memref()?;
    let lanes = sizes(&memref.element).into_iter().map(|size| Some(size.least));
    let shape = memref.shape.iter().flatten().copied().chain(lanes).collect::<Option<_>>()?;
    Some((shape, memref.element.any_lane(), &memref.space))
}

fn check_lanes(op: &View, base: Value, vector: Value) -> Rule {
    let (base, vector) = (op.ty(base), op.ty(vector));
    ensure!(base.element() == vector.element(), "cannot move `{vector}` in a `{base}`");
    Ok(())
}

pub(super) fn check_masked_access(op: &View) -> Rule {
    let value = op.group("value")[0];
    ensure!(!sizes(op.ty(value)).is_empty(), "cannot move a vector of rank 0");
    check_lanes(op, op.operands[0], value)
}

pub(super) fn check_scattered(op: &View) -> Rule {
    let [offsets, value] = ["offsets", "value"].map(|name| sizes(op.ty(op.group(name)[0])));
    ensure!(offsets == value, "needs one offset for each lane");
    check_masked_access(op)
}

pub(super) fn check_contiguous(op: &View, base: Value, value: Value) -> Rule {
    if let Some(cell) = op.ty(base).element().filter(|&cell| cell != cell.any_lane()) {
        return op.is(value, cell);
    }
    check_lanes(op, base, value)?;
    let (vector, strides) = (op.ty(value), op.ty(base).as_memref().and_then(MemRefType::strides));
    if lanes(vector) != (1, 0) {
        ensure!(sizes(vector).len() <= op.shape(base)?.len(), "has a vector of higher rank than its memref");
        ensure!(
            strides.is_none_or(|(strides, _)| strides.last() == Some(&Some(1))),
            "needs a last stride of 1"
        );
    }
    Ok(())
}

/// The type of what stands at `position` in `whole`. A position of -1 is poison.
pub(super) fn part(whole: &Type, position: &[Extent]) -> Rule<Type> {
    let sizes = sizes(whole);
    let mut indices = position.iter().zip(&sizes);
    let is_inside = indices.all(|(index, size)| index.is_none_or(|index| (-1..size.least).contains(&index)));
    let rest =
        sizes.get(position.len()..).filter(|_| is_inside).ok_or("has a position outside its vector")?;
    Ok(scalar_or_vector(rest, whole.any_lane()))
}

/// A scalar and a vector of one dimension and one lane may stand for each other.
pub(super) fn check_extracted(op: &View, part: Type) -> Rule {
    let unwrapped = |ty: &Type| if sizes(ty) == [ONE] { ty.any_lane().clone() } else { ty.clone() };
    if unwrapped(op.result()) == unwrapped(&part) { Ok(()) } else { op.is(op.results[0], &part) }
}

/// MLIR looks only at the rank of an inserted vector.
pub(super) fn check_inserted(op: &View, part: Type) -> Rule {
    let outline = |ty: &Type| (ty.any_vector().map(|vector| vector.shape.len()), ty.any_lane().clone());
    if outline(op.operand(0)) == outline(&part) { Ok(()) } else { op.is(op.operands[0], &part) }
}

pub(super) fn check_strides(strides: &[i64], count: usize) -> Rule {
    ensure!(
        strides.len() == count && strides.iter().all(|&stride| stride == 1),
        "needs {count} strides of 1"
    );
    Ok(())
}

/// `slice` runs along the last dimensions of `whole`. An extracted one states the sizes of its first dimensions,
/// and spans the others. A scalable dimension cannot be cut.
pub(super) fn check_slice(slice: &Type, whole: &Type, offsets: &[i64], stated: Option<&[i64]>) -> Rule {
    let (own, bounds) = (sizes(slice), sizes(whole));
    let fits = |dim: usize| {
        let size = (dim + own.len()).checked_sub(bounds.len()).map_or(ONE, |dim| own[dim]);
        let (bound, offset) = (bounds[dim], offsets.get(dim).copied().unwrap_or(0));
        stated.is_none_or(|stated| size.least == stated.get(dim).copied().unwrap_or(bound.least))
            && (0..=bound.least.saturating_sub(size.least)).contains(&offset)
            && (size == bound || !size.scales && (!bound.scales || dim + own.len() < bounds.len()))
    };
    let least_rank = if stated.is_some() { bounds.len() } else { 1 };
    let has_rank = (least_rank.max(1)..=bounds.len()).contains(&own.len()) && offsets.len() <= bounds.len();
    ensure!(
        has_rank && slice.any_lane() == whole.any_lane() && (0..bounds.len()).all(fits),
        "has no `{slice}` at {offsets:?} of a `{whole}`"
    );
    Ok(())
}

pub(super) fn check_scalable_part(part: &Type, whole: &Type, position: i64) -> Rule {
    let fits = matches!((&sizes(part)[..], &sizes(whole)[..]),
        ([part], [Size { scales: true, .. }]) if position.checked_rem(part.least) == Some(0));
    ensure!(fits && part.any_lane() == whole.any_lane(), "has no `{part}` at {position} of a `{whole}`");
    Ok(())
}
