//! The `memref` ops that describe a buffer, or give another view of it.

use affirun_ir::{AffineExpr, MemRefOp, MemRefType, Op, Reshape, Slice, Value};

use crate::dialect::prelude::*;

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn describe_or_view(&mut self, op: &'p Op, memref: &MemRefOp) -> Fallible {
        let (Some(&source), Some(&result)) = (op.operands.first(), op.results.first()) else {
            return Err(unsupported(op));
        };
        let source = self.view(source)?;
        match memref {
            MemRefOp::Dim => {
                let number = self.index(op.operands[1], Use::Size)?;
                let missing = || {
                    Halt::broken(format!("a memref of rank {} has no dimension {number}", source.dims.len()))
                };
                self.set_index(result, source.dims.get(number as usize).ok_or_else(missing)?.size);
            }
            MemRefOp::Rank => self.set_index(result, source.dims.len() as i64),
            MemRefOp::ExtractAlignedPointer => {
                let pointer = self.leave_open(D::known(source.pointer()), Openness::Pointer);
                self.stack.set(result, pointer);
            }
            MemRefOp::ExtractStridedMetadata => {
                let strides = source.dims.iter().map(|dim| dim.stride);
                let numbers = [source.offset].into_iter().chain(source.shape()).chain(strides);
                op.results[1..]
                    .iter()
                    .zip(numbers)
                    .for_each(|(&result, number)| self.set_index(result, number));
                self.set_view(result, &View { offset: 0, dims: Dims::new(), is_slice: false, ..source })?;
            }
            _ => {
                let ty = self.memref_type(result)?;
                let mut view = self.derive(op, memref, source, ty)?;
                check_sizes(&view.shape())?;
                view.adopt_unit_strides(ty);
                self.set_view(result, &view)?;
            }
        }
        Ok(())
    }

    /// The view of type `ty` that an op makes of `source`.
    fn derive(
        &mut self,
        op: &Op,
        memref: &MemRefOp,
        source: View<'p>,
        ty: &'p MemRefType,
    ) -> Fallible<View<'p>> {
        let dynamic = &op.operands[1..];
        Ok(match memref {
            MemRefOp::Cast if !source.fits(ty) => {
                let (shape, offset) = (source.shape(), source.offset);
                let strides: Indices = source.dims.iter().map(|dim| dim.stride).collect();
                let ty = self.stack.ty(op.results[0]);
                return Err(Halt::broken(format!(
                    "a memref of shape {shape:?}, strides {strides:?} and offset {offset} is cast to `{ty}`"
                )));
            }
            MemRefOp::Cast | MemRefOp::MemorySpaceCast => source,
            MemRefOp::SubView(slice) => {
                View { is_slice: true, ..self.part(source, slice, dynamic, op.results[0])? }
            }
            MemRefOp::ReinterpretCast(slice) => {
                let [offsets, sizes, strides] = self.slice(slice, dynamic)?;
                let dims =
                    sizes.into_iter().zip(strides).map(|(size, stride)| Dim { size, stride }).collect();
                View { offset: offsets[0], dims, is_slice: false, ..source }
            }
            MemRefOp::View => {
                let shift = self.index(dynamic[0], Use::Address)?;
                let (_, sizes) = self.sized(op.results[0], &mut dynamic[1..].iter())?;
                let base = source.base.wrapping_add(source.offset).wrapping_add(shift);
                let view = View {
                    allocation: source.allocation,
                    base,
                    is_slice: true,
                    ..View::laid_out(ty, &sizes, &[])?
                };
                check_sizes(&sizes)?;
                let bytes = View { base: 0, ..view.clone() }.extent().map_or(i64::MAX, |bytes| bytes as i64);
                check_slice(&source.dims, [&[shift], &[bytes], &[1]])?;
                if base % i64::from(view.format.width().bytes) != 0 {
                    return Err(Halt::unsupported(format!(
                        "a view at byte {base}, where its cells are not aligned"
                    )));
                }
                view
            }
            MemRefOp::ExpandShape(reshape) => {
                let sizes = self.mixed(&reshape.output_shape, &mut dynamic.iter(), Use::Size)?;
                View { dims: expand(&source.dims, reshape, &sizes)?, ..source }
            }
            MemRefOp::CollapseShape(reshape) => View { dims: collapse(&source.dims, reshape)?, ..source },
            MemRefOp::Reshape => View { dims: self.reshape(&source, dynamic[0], ty)?, ..source },
            MemRefOp::Transpose(permutation) => {
                let dim = |expr: &AffineExpr| match expr {
                    AffineExpr::Dim(dim) => Ok(source.dims[*dim as usize]),
                    _ => Err(unsupported(op)),
                };
                View { dims: permutation.results.iter().map(dim).collect::<Fallible<_>>()?, ..source }
            }
            _ => return Err(unsupported(op)),
        })
    }

    /// A slice of a memref or tensor, less the dimensions of size 1 that the type of `like` leaves out.
    pub(in crate::dialect) fn part(
        &mut self,
        whole: View<'p>,
        slice: &Slice,
        dynamic: &[Value],
        like: Value,
    ) -> Fallible<View<'p>> {
        let [offsets, sizes, steps] = self.slice(slice, dynamic)?;
        check_sizes(&sizes)?;
        check_slice(&whole.dims, [&offsets, &sizes, &steps])?;
        // Composed with another slice, such a one starts past the end.
        if whole.dims.iter().zip(&offsets).any(|(dim, &offset)| offset > 0 && offset == dim.size) {
            self.tolerate(|_| Err(Halt::broken("an empty slice starts at the end")));
        }
        let stated = self.memref_type(like)?.shape.as_deref().unwrap_or_default();
        let mut part = View { dims: Dims::new(), ..whole.window(&offsets, &sizes) };
        for (number, dim) in whole.dims.iter().enumerate() {
            let is_spare = whole.dims.len() - number > stated.len() - part.dims.len();
            let is_unit = slice.sizes[number] == Some(1) && stated.get(part.dims.len()) != Some(&Some(1));
            if !(is_spare && is_unit) && part.dims.len() < stated.len() {
                part.dims.push(Dim { size: sizes[number], stride: dim.stride.wrapping_mul(steps[number]) });
            }
        }
        Ok(part)
    }

    fn reshape(&mut self, source: &View, shape: Value, ty: &MemRefType) -> Fallible<Dims> {
        let (shape, mut sizes) = (self.cells(shape)?, Indices::new());
        if shape.geometry.len()
            > ty.shape.as_ref().map_or(crate::memory::Descriptor::MAX_UNRANKED, Vec::len) as u64
        {
            return Err(Halt::unsupported(format!("an unranked memref of rank {}", shape.geometry.len())));
        }
        for dim in 0..shape.geometry.len() as i64 {
            let size = self.read(&shape, &[dim])?;
            sizes.push(shape.format.signed(self.require(size, Use::Size)?));
        }
        check_sizes(&sizes)?;
        if !ty.shape.iter().flatten().zip(&sizes).all(|(stated, size)| stated.is_none_or(|n| n == *size)) {
            return Err(Halt::broken(format!("the shape {:?} is reshaped to {sizes:?}", source.shape())));
        }
        let needed = product(&sizes);
        check_size(|| "the number of reshaped elements".into(), product(&source.shape()), needed..=needed)?;
        Ok(row_major(&sizes, 1))
    }
}

fn product(sizes: &[i64]) -> i64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size))
}

/// A slice lies inside each dimension. One without cells there may start at its end.
fn check_slice(dims: &[Dim], [offsets, sizes, steps]: [&[i64]; 3]) -> Fallible {
    dims.iter().enumerate().try_for_each(|(number, dim)| {
        let (first, size) = (offsets[number], sizes[number]);
        let last = first.saturating_add(steps[number].saturating_mul((size - 1).max(0)));
        if let least @ ..0 = first.min(last) {
            return Err(Halt::broken(format!("a slice reaches index {least} of dimension {number}")));
        }
        let needed = first.max(last).saturating_add(size.min(1));
        check_size(|| format!("dimension {number} of what is sliced"), dim.size, needed..=i64::MAX)
    })
}

fn expand(source: &[Dim], reshape: &Reshape, sizes: &[i64]) -> Fallible<Dims> {
    if source.is_empty() {
        return Ok(row_major(sizes, 1));
    }
    let mut dims = Dims::new();
    for (dim, group) in source.iter().zip(&reshape.groups) {
        let parts = &sizes[dims.len()..][..group.len()];
        if product(parts) != dim.size {
            return Err(Halt::broken(format!("a dimension of size {} is expanded to {parts:?}", dim.size)));
        }
        dims.extend(row_major(parts, dim.stride));
    }
    Ok(dims)
}

fn collapse(source: &[Dim], reshape: &Reshape) -> Fallible<Dims> {
    let is_empty = source.iter().any(|dim| dim.size == 0);
    let join = |group: &Vec<u32>| {
        let parts = Geometry { offset: 0, dims: group.iter().map(|&dim| source[dim as usize]).collect() };
        let innermost = parts.dims.iter().rfind(|dim| dim.size != 1).or(parts.dims.last());
        let stride = innermost.map_or(1, |dim| dim.stride);
        if !is_empty && !parts.is_compact(stride) {
            return Err(Halt::broken(format!(
                "the dimensions {group:?} are collapsed, but are not contiguous"
            )));
        }
        Ok(Dim { size: product(&parts.shape().collect::<Indices>()), stride })
    };
    reshape.groups.iter().map(join).collect()
}
