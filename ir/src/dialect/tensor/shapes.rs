//! The rules on the shapes of tensors.

use super::*;

/// How many elements a tensor of static shape has.
pub(super) fn cells(ty: &Type) -> usize {
    element_count(ty.shape().unwrap_or_default().iter().copied())
}

pub(super) fn same_elements(op: &View) -> bool {
    op.operand(0).element() == op.result().element()
}

/// The rule of an op that makes one ranked tensor of another, with the same type of elements.
pub(super) fn converts(op: &View, is_possible: impl FnOnce(&[Extent], &[Extent]) -> bool) -> Rule {
    op.converts(same_elements(op) && is_possible(op.shape(op.operands[0])?, op.shape(op.results[0])?))
}

/// Unlike a memref, a tensor of any shape may be collapsed to rank 0.
pub(super) fn joins(reshape: &Reshape, split: &[Extent], joined: &[Extent]) -> bool {
    (joined.is_empty() && reshape.groups.is_empty()) || reshape.joins(split, joined)
}

/// A region that gives an element of the result for its indices.
pub(super) fn check_body(op: &View) -> Rule {
    let indices = iter::repeat_n(&Type::Index, op.shape(op.results[0])?.len());
    op.same_types(&op.block(0, indices, "tensor.yield")?.operands, op.result().element(), "yields", "needs")
}

impl Padding {
    pub(super) fn gives(&self, from: &[Extent], to: &[Extent]) -> bool {
        let padded = |dim: usize| from[dim]?.checked_add(self.low[dim]?)?.checked_add(self.high[dim]?);
        [self.low.len(), self.high.len(), to.len()] == [from.len(); 3]
            && (0..from.len()).all(|dim| padded(dim).is_none_or(|size| to[dim] == Some(size)))
    }
}

/// `part` is this slice of `whole`, less some dimensions of size 1.
pub(super) fn check_slice(op: &View, slice: &Slice, part: Value, whole: Value) -> Rule {
    ensure!(slice.fits(op.shape(whole)?), "has a slice that does not fit in `{}`", op.ty(whole));
    let mut kept = op.shape(part)?.iter().peekable();
    let has_sizes = slice.sizes.iter().all(|size| kept.next_if_eq(&size).is_some() || *size == Some(1));
    if has_sizes && kept.peek().is_none() && op.ty(part).element() == op.ty(whole).element() {
        return Ok(());
    }
    let full =
        Type::tensor(slice.sizes.iter().copied(), op.ty(whole).element().unwrap_or(&Type::Index).clone());
    op.wrong_type(part, format!("`{full}`, or that without dimensions of size 1"))
}

pub(super) fn check_concat(op: &View, along: usize) -> Rule {
    let mut shape = op.shape(op.results[0])?.to_vec();
    op.makes(along < shape.len() && !op.operands.is_empty())?;
    let (length, mut total) = (shape[along], Some(0i64));
    for &input in &op.operands {
        let sizes = op.shape(input)?;
        shape[along] = None;
        op.makes(op.ty(input).element() == op.result().element() && compatible(sizes, &shape))?;
        shape.iter_mut().zip(sizes).for_each(|(known, size)| *known = known.or(*size));
        total = total.zip(sizes[along]).and_then(|(total, size)| total.checked_add(size));
    }
    op.makes(compatible(&[length], &[total]))
}

/// `parts` has a slice of `whole` for each of the coordinates, with or without the dimensions that those are in.
pub(super) fn check_gathered(op: &View, dims: &[u32], parts: Value, whole: Value) -> Rule {
    let (indices, shape) = (op.group("indices")[0], op.shape(whole)?);
    let are_dims = dims.is_sorted_by(|left, right| left < right)
        && dims.last().is_some_and(|&last| (last as usize) < shape.len());
    ensure!(are_dims, "needs dimensions of `{}`, in rising order", op.ty(whole));
    let holds_integers =
        matches!(op.ty(indices).element(), Some(Type::Index | Type::Int(_) | Type::Opaque(_)));
    let outer = match op.shape(indices)? {
        [outer @ .., last] if holds_integers && *last == Some(dims.len() as i64) => outer,
        _ => {
            return op.wrong_type(indices, format!("a tensor of integers whose last size is {}", dims.len()));
        }
    };
    let fits = |unit: Option<Extent>| {
        let slice = shape
            .iter()
            .zip(0..)
            .filter_map(|(&size, dim)| if dims.binary_search(&dim).is_ok() { unit } else { Some(size) });
        op.ty(parts).shape().is_some_and(|found| outer.iter().copied().chain(slice).eq(found.iter().copied()))
    };
    op.makes(op.ty(parts).element() == op.ty(whole).element() && (fits(None) || fits(Some(Some(1)))))
}
