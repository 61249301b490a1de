//! The rules of the `memref` dialect.

use std::iter;

use super::Rule;
use super::affine::check_hints;
use super::op::{Check, Regions};
use crate::shape::dynamic;
use crate::{AffineExpr, AffineMap, Extent, Layout, MemRefOp, MemRefType, OpKind, Reshape, Slice, Type};

/// Whether two extents could be equal at run time.
fn compatible(left: &[Extent], right: &[Extent]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left, right)| left.zip(*right).is_none_or(|(l, r)| l == r))
}

fn product(left: Extent, right: Extent) -> Extent {
    if left == Some(0) || right == Some(0) { Some(0) } else { left?.checked_mul(right?) }
}

impl<'a> Check<'a> {
    pub(super) fn memref(&self, kind: &MemRefOp) -> Regions {
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        match kind {
            MemRefOp::Alloc | MemRefOp::Alloca => self.allocation(),
            MemRefOp::AllocaScope => {
                self.counts(0, results.len())?;
                let ends = |kind: &OpKind| matches!(kind, OpKind::MemRef(MemRefOp::AllocaScopeReturn));
                return self.yields(0, iter::empty(), ends, results).map(|()| 1);
            }
            MemRefOp::AllocaScopeReturn => self.result_count(0),
            MemRefOp::Dealloc => self.counts(1, 0).and_then(|()| self.any_memref(operands[0]).map(drop)),
            MemRefOp::GetGlobal(_) => self.counts(0, 1),
            MemRefOp::Load => {
                let (memref, end) = self.access(0)?;
                self.counts(end, 1).and_then(|()| self.is(results[0], &memref.element))
            }
            MemRefOp::Store => {
                let (memref, end) = self.access(1)?;
                self.counts(end, 0).and_then(|()| self.is(operands[0], &memref.element))
            }
            MemRefOp::AtomicRmw(reduction) => {
                let (memref, end) = self.access(1)?;
                self.counts(end, 1)?;
                self.all_are(&[operands[0], results[0]], &memref.element)?;
                self.reducible(results[0], *reduction)
            }
            MemRefOp::Prefetch(hints) => self.counts(self.access(0)?.1, 0).and_then(|()| check_hints(hints)),
            MemRefOp::Copy => self.copy(),
            MemRefOp::DmaStart => {
                let count = self.access(self.access(0)?.1)?.1;
                self.indices(&[self.operand(count)?])?;
                let end = self.access(count + 1)?.1;
                self.counts(if operands.len() == end { end } else { end + 2 }, 0)?;
                self.indices(&operands[end..])
            }
            MemRefOp::DmaWait => {
                let end = self.access(0)?.1;
                self.counts(end + 1, 0).and_then(|()| self.indices(&operands[end..]))
            }
            MemRefOp::Dim | MemRefOp::Rank | MemRefOp::ExtractAlignedPointer => {
                let is_dim = matches!(kind, MemRefOp::Dim);
                self.counts(1 + usize::from(is_dim), 1)?;
                let has_no_dims = self.any_memref(operands[0])?.shape.as_ref().is_some_and(Vec::is_empty);
                ensure!(!(is_dim && has_no_dims), "cannot take a memref of rank 0");
                self.indices(&operands[1..]).and_then(|()| self.indices(results))
            }
            MemRefOp::ExtractStridedMetadata => {
                let (memref, shape) = self.ranked(self.operand(0)?)?;
                self.counts(1, 2 + 2 * shape.len())?;
                let base = MemRefType { shape: Some(Vec::new()), layout: Layout::Identity, ..memref.clone() };
                self.is(results[0], &base.into()).and_then(|()| self.indices(&results[1..]))
            }
            MemRefOp::AssumeAlignment(alignment) => {
                ensure!(alignment.is_power_of_two(), "needs a power of two");
                self.counts(1, 1)?;
                self.ranked(operands[0]).and_then(|_| self.is(results[0], self.ty(operands[0])))
            }
            _ => self.view(kind),
        }
        .map(|()| 0)
    }

    /// Checks the memref at `place` and its indices, and gives the place after them.
    pub(super) fn access(&self, place: usize) -> Rule<(&'a MemRefType, usize)> {
        let (memref, shape) = self.ranked(self.operand(place)?)?;
        let end = place + 1 + shape.len();
        ensure!(end <= self.op.operands.len(), "has too few indices for a memref of rank {}", shape.len());
        self.indices(&self.op.operands[place + 1..end]).map(|()| (memref, end))
    }

    /// The number of elements at `place`, and perhaps the stride and the elements per stride.
    pub(super) fn dma_sizes(&self, place: usize) -> Rule {
        self.counts(if self.op.operands.len() == place + 1 { place + 1 } else { place + 3 }, 0)?;
        self.indices(&self.op.operands[place..])
    }

    fn allocation(&self) -> Rule {
        self.result_count(1)?;
        let (memref, shape) = self.ranked(self.op.results[0])?;
        let symbols = match &memref.layout {
            Layout::Identity => 0,
            Layout::Strided { strides, offset } => dynamic(strides) + usize::from(offset.is_none()),
            Layout::Map(map) => map.symbols as usize,
        };
        self.counts(dynamic(shape) + symbols, 1)?;
        self.indices(&self.op.operands)
    }

    fn copy(&self) -> Rule {
        self.counts(2, 0)?;
        let (from, to) = (self.any_memref(self.op.operands[0])?, self.any_memref(self.op.operands[1])?);
        let shapes_fit =
            from.shape.as_ref().zip(to.shape.as_ref()).is_none_or(|(from, to)| compatible(from, to));
        ensure!(shapes_fit && from.element == to.element, "cannot copy `{from}` to `{to}`");
        Ok(())
    }

    /// An op that makes one memref of another.
    fn view(&self, kind: &MemRefOp) -> Rule {
        self.result_count(1)?;
        let (from, to) = (self.any_memref(self.operand(0)?)?, self.any_memref(self.op.results[0])?);
        let is_plain = |memref: &MemRefType| memref.layout == Layout::Identity;
        let rank = |memref: &MemRefType| memref.shape.as_ref().map(Vec::len);
        let (more_operands, is_possible) = match kind {
            MemRefOp::Cast => (0, is_cast(from, to)),
            MemRefOp::Clone => {
                (0, from == to || is_cast(from, to) || (from.shape.is_none() && to.shape.is_none()))
            }
            MemRefOp::MemorySpaceCast => (
                0,
                Type::from(MemRefType { space: to.space.clone(), ..from.clone() })
                    .matches(self.ty(self.op.results[0])),
            ),
            MemRefOp::Realloc => (
                to.dynamic_sizes(),
                [from, to].iter().all(|memref| is_plain(memref) && rank(memref) == Some(1)),
            ),
            MemRefOp::View => {
                let is_bytes = from.element == Type::Int(8) && rank(from) == Some(1);
                (1 + to.dynamic_sizes(), is_bytes && is_plain(from) && is_plain(to) && to.shape.is_some())
            }
            MemRefOp::SubView(slice) => (slice.operands(), is_subview(from, to, slice)),
            MemRefOp::ReinterpretCast(slice) => (slice.operands(), is_reinterpretation(to, slice)),
            MemRefOp::ExpandShape(reshape) => {
                let fits = to.shape.as_ref().is_some_and(|shape| compatible(shape, &reshape.output_shape));
                (dynamic(&reshape.output_shape), fits && is_grouping(from, to, reshape))
            }
            MemRefOp::CollapseShape(reshape) => (0, is_grouping(to, from, reshape)),
            MemRefOp::Transpose(permutation) => (0, is_transposition(from, to, permutation)),
            _ => (1, is_plain(from) && is_plain(to) && self.holds_shape(rank(to))?),
        };
        self.counts(1 + more_operands, 1)?;
        let keeps_element = from.element == to.element || matches!(kind, MemRefOp::View);
        let keeps_space =
            from.space == to.space || matches!(kind, MemRefOp::MemorySpaceCast | MemRefOp::Reshape);
        ensure!(is_possible && keeps_element && keeps_space, "cannot turn `{from}` into `{to}`");
        if matches!(kind, MemRefOp::Reshape) { Ok(()) } else { self.indices(&self.op.operands[1..]) }
    }

    /// Whether the second operand of a `memref.reshape` suits a result of this rank.
    fn holds_shape(&self, rank: Option<usize>) -> Rule<bool> {
        let (sizes, shape) = self.ranked(self.operand(1)?)?;
        let fits = matches!(shape, [length] if rank.is_none_or(|rank| *length == Some(rank as i64)));
        Ok(fits && matches!(sizes.element, Type::Index | Type::Int(_) | Type::Opaque(_)))
    }
}

impl Slice {
    fn operands(&self) -> usize {
        dynamic(&self.offsets) + dynamic(&self.sizes) + dynamic(&self.strides)
    }
}

fn is_cast(from: &MemRefType, to: &MemRefType) -> bool {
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

fn is_subview(from: &MemRefType, to: &MemRefType, Slice { offsets, sizes, strides }: &Slice) -> bool {
    let (Some(from_shape), Some(to_shape)) = (&from.shape, &to.shape) else { return false };
    let rank = from_shape.len();
    if [offsets, sizes, strides].iter().any(|part| part.len() != rank)
        || offsets.iter().chain(sizes).flatten().any(|&n| n < 0)
    {
        return false;
    }
    let layouts = from.strides().zip(to.strides());
    let (mut kept, mut offset) = (0, layouts.as_ref().and_then(|((_, offset), _)| *offset));
    for dim in 0..rank {
        if let (Some(bound), Some(first), Some(size @ 1..), Some(step)) =
            (from_shape[dim], offsets[dim], sizes[dim], strides[dim])
            && (first >= bound
                || i128::from(first) + i128::from(size - 1) * i128::from(step) >= i128::from(bound))
        {
            return false;
        }
        let stride = layouts.as_ref().and_then(|((strides, _), _)| *strides.get(dim)?);
        offset =
            offset.zip(product(offsets[dim], stride)).and_then(|(offset, more)| offset.checked_add(more));
        let stride_fits = || {
            layouts.as_ref().is_none_or(|(_, (kept_strides, _))| {
                kept_strides.get(kept) == Some(&product(strides[dim], stride))
            })
        };
        // The result may leave out dimensions of size 1.
        if to_shape.get(kept) == Some(&sizes[dim]) && (sizes[dim] == Some(1) || stride_fits()) {
            kept += 1;
        } else if sizes[dim] != Some(1) {
            return false;
        }
    }
    kept == to_shape.len() && layouts.is_none_or(|(_, (_, to_offset))| to_offset == offset)
}

fn is_reinterpretation(to: &MemRefType, slice: &Slice) -> bool {
    to.shape
        .as_ref()
        .is_some_and(|shape| compatible(shape, &slice.sizes) && slice.strides.len() == shape.len())
        && slice.offsets.len() == 1
        && to.strides().is_none_or(|(strides, offset)| {
            compatible(&strides, &slice.strides) && compatible(&[offset], &slice.offsets)
        })
}

/// Whether each dimension of `joined` is a run of dimensions of `split`.
fn is_grouping(joined: &MemRefType, split: &MemRefType, Reshape { groups, .. }: &Reshape) -> bool {
    let (Some(joined), Some(split)) = (&joined.shape, &split.shape) else { return false };
    if joined.is_empty() {
        return groups.is_empty() && split.iter().all(|&size| size == Some(1));
    }
    let size_of =
        |group: &Vec<u32>| group.iter().try_fold(1i64, |size, &dim| size.checked_mul(split[dim as usize]?));
    groups.iter().flatten().copied().eq(0..split.len() as u32)
        && groups.iter().all(|group| !group.is_empty())
        && groups.iter().map(size_of).eq(joined.iter().copied())
}

fn is_transposition(from: &MemRefType, to: &MemRefType, permutation: &AffineMap) -> bool {
    let (Some(from), Some(to)) = (&from.shape, &to.shape) else { return false };
    let mut unused: Vec<_> = from.iter().map(Some).collect();
    let size_of = |result: &AffineExpr| match result {
        AffineExpr::Dim(dim) => unused.get_mut(*dim as usize)?.take(),
        _ => None,
    };
    (permutation.dims as usize, permutation.symbols, to.len()) == (from.len(), 0, from.len())
        && permutation.results.iter().map(size_of).eq(to.iter().map(Some))
}
