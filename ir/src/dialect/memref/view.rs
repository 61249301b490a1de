//! The rules of the ops that make one memref of another.

use super::*;

pub(crate) const EXPAND: &str =
    " %source $reassociation output_shape $static_output_shape attr-dict : type(source) into type(result)";
pub(crate) const COLLAPSE: &str = " %source $reassociation attr-dict : type(source) into type(result)";

/// Offsets, sizes and strides. Each `None` takes the op's next dynamic operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The offsets.
    pub offsets: Vec<Extent>,
    /// The sizes.
    pub sizes: Vec<Extent>,
    /// The strides.
    pub strides: Vec<Extent>,
}

payload!(Slice { offsets, sizes, strides });

impl Slice {
    /// Whether it has an entry for each dimension of this shape and, as far as is known, stays inside it.
    pub(crate) fn fits(&self, shape: &[Extent]) -> bool {
        let Self { offsets, sizes, strides } = self;
        let last = |dim: usize| {
            Some(i128::from(offsets[dim]?) + (i128::from(sizes[dim]?) - 1) * i128::from(strides[dim]?))
        };
        let stays_inside = |dim: usize| {
            shape[dim].is_none_or(|bound| offsets[dim] < Some(bound) && last(dim) < Some(bound.into()))
        };
        [offsets, sizes, strides].iter().all(|part| part.len() == shape.len())
            && offsets.iter().chain(sizes).flatten().all(|&number| number >= 0)
            && (0..shape.len()).all(stays_inside)
    }
}

/// How dimensions are split or joined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reshape {
    /// For each dimension of the lower-rank side, the dimensions that it is on the other.
    pub groups: Vec<Vec<u32>>,
    /// The result's shape for `expand_shape`; empty for `collapse_shape`.
    pub output_shape: Vec<Extent>,
}

payload!(Reshape { groups, output_shape });

impl Reshape {
    /// Whether each dimension of `joined` is a run of dimensions of `split`.
    pub(crate) fn joins(&self, split: &[Extent], joined: &[Extent]) -> bool {
        if joined.is_empty() {
            return self.groups.is_empty() && split.iter().all(|&size| size == Some(1));
        }
        let size_of = |group: &Vec<u32>| {
            group.iter().try_fold(1i64, |size, &dim| size.checked_mul(split[dim as usize]?))
        };
        self.groups.iter().flatten().copied().eq(0..split.len() as u32)
            && self.groups.iter().all(|group| !group.is_empty())
            && self.groups.iter().map(size_of).eq(joined.iter().copied())
    }
}

/// The types of the first operand and the first result.
pub(super) fn memrefs<'a>(op: &View<'a>) -> Rule<(&'a MemRefType, &'a MemRefType)> {
    op.operand(0).as_memref().zip(op.result().as_memref()).ok_or_else(|| "needs memrefs".into())
}

/// A view keeps the type of its cells and its memory space.
pub(super) fn check_view(op: &View, is_possible: impl FnOnce(&MemRefType, &MemRefType) -> bool) -> Rule {
    let (from, to) = memrefs(op)?;
    op.converts(from.element == to.element && from.space == to.space && is_possible(from, to))
}

pub(super) fn is_flat(memref: &MemRefType) -> bool {
    memref.layout == Layout::Identity && matches!(memref.shape.as_deref(), Some([_]))
}

/// Whether the second operand of a `reshape` suits a result of this shape.
pub(crate) fn holds_shape(op: &View, result: Option<&[Extent]>) -> Rule<bool> {
    let fits = |length: &Extent| result.is_none_or(|shape| *length == Some(shape.len() as i64));
    let holds_sizes = matches!(op.operand(1).element(), Some(Type::Index | Type::Int(_) | Type::Opaque(_)));
    Ok(holds_sizes && matches!(op.shape(op.operands[1])?, [length] if fits(length)))
}

/// Whether each number of a type is one that its op states too.
pub(super) fn states_only(of_type: &[Extent], of_op: &[Extent]) -> bool {
    of_type.len() == of_op.len()
        && of_type.iter().zip(of_op).all(|(own, stated)| own.is_none() || own == stated)
}

fn product(left: Extent, right: Extent) -> Extent {
    if left == Some(0) || right == Some(0) { Some(0) } else { left?.checked_mul(right?) }
}

pub(super) fn is_cast(from: &MemRefType, to: &MemRefType) -> bool {
    let (Some(from_shape), Some(to_shape)) = (&from.shape, &to.shape) else {
        return from.shape.is_some() || to.shape.is_some();
    };
    let layouts_fit =
        from.strides().zip(to.strides()).is_none_or(|((from, from_offset), (to, to_offset))| {
            // The stride of a dimension of size 1 is never used.
            let mut strides = from.iter().zip(&to).zip(from_shape.iter().zip(to_shape));
            compatible(&[from_offset], &[to_offset])
                && strides.all(|((from, to), sizes)| {
                    compatible(&[*from], &[*to]) || *sizes.0 == Some(1) || *sizes.1 == Some(1)
                })
        });
    compatible(from_shape, to_shape) && layouts_fit
}

pub(super) fn is_subview(from: &MemRefType, to: &MemRefType, slice: &Slice) -> bool {
    let (Some(from_shape), Some(to_shape)) = (&from.shape, &to.shape) else { return false };
    let Slice { offsets, sizes, strides } = slice;
    if !slice.fits(from_shape) {
        return false;
    }
    let layouts = from.strides().zip(to.strides());
    let (mut kept, mut offset) = (0, layouts.as_ref().and_then(|((_, offset), _)| *offset));
    for dim in 0..from_shape.len() {
        let stride = layouts.as_ref().and_then(|((strides, _), _)| *strides.get(dim)?);
        offset =
            offset.zip(product(offsets[dim], stride)).and_then(|(offset, more)| offset.checked_add(more));
        let stride_fits = || {
            layouts.as_ref().is_none_or(|(_, (kept_strides, _))| {
                kept_strides.get(kept) == Some(&product(strides[dim], stride))
            })
        };
        // The result may leave out dimensions of size 1.
        if to_shape.get(kept) == Some(&sizes[dim]) && stride_fits() {
            kept += 1;
        } else if sizes[dim] != Some(1) {
            return false;
        }
    }
    kept == to_shape.len() && layouts.is_none_or(|(_, (_, to_offset))| to_offset == offset)
}

pub(super) fn is_reinterpretation(to: &MemRefType, slice: &Slice) -> bool {
    to.shape
        .as_ref()
        .is_some_and(|shape| states_only(shape, &slice.sizes) && slice.strides.len() == shape.len())
        && slice.offsets.len() == 1
        && to.strides().is_none_or(|(strides, offset)| {
            states_only(&strides, &slice.strides) && states_only(&[offset], &slice.offsets)
        })
}

pub(super) fn is_transposition(from: &MemRefType, to: &MemRefType, permutation: &AffineMap) -> bool {
    let (Some(from), Some(to)) = (&from.shape, &to.shape) else { return false };
    let mut unused: Vec<_> = from.iter().map(Some).collect();
    let size_of = |result: &AffineExpr| match result {
        AffineExpr::Dim(dim) => unused.get_mut(*dim as usize)?.take(),
        _ => None,
    };
    (permutation.dims as usize, permutation.symbols, to.len()) == (from.len(), 0, from.len())
        && permutation.results.iter().map(size_of).eq(to.iter().map(Some))
}
