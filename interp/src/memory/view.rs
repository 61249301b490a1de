//! Memref values: an allocation with an offset, sizes and strides.

use affirun_ir::{AffineBinary, AffineExpr, AffineMap, Extent, Layout, MemRefType, Type};
use smallvec::SmallVec;

use super::{Dim, Dims, Geometry, Indices, row_major};
use crate::AllocationId;
use crate::domain::Domain;
use crate::domain::affine::evaluate;
use crate::format::{Format, lane_shape};
use crate::stop::{Fallible, Halt};

/// A memref value. Its offset and strides count elements, which may be vectors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct View<'t> {
    pub allocation: AllocationId,
    /// The byte that the offset counts from; only `memref.view` moves it.
    pub base: i64,
    pub offset: i64,
    pub dims: Dims,
    pub element: &'t Type,
    /// The type of an element, or of its lanes.
    pub format: Format,
    /// Whether it came of a `memref.subview` or `memref.view`, and so may not be freed.
    pub is_slice: bool,
}

/// The scalars that a memref holds. The lanes of its elements are further dimensions.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cells {
    pub allocation: AllocationId,
    pub geometry: Geometry,
    pub format: Format,
}

/// How a memref lies in registers: these four numbers, then a size and a stride for each dimension.
pub(crate) struct Descriptor;

impl Descriptor {
    pub const ALLOCATION: usize = 0;
    /// The address of the first element.
    pub const START: usize = 1;
    const OFFSET: usize = 2;
    /// Twice the rank, and one more for a slice.
    const RANK: usize = 3;
    pub const HEADER: usize = 4;

    /// The highest rank that an unranked memref has room for.
    pub const MAX_UNRANKED: usize = 16;

    pub fn len(ty: &MemRefType) -> usize {
        Self::HEADER + 2 * ty.shape.as_ref().map_or(Self::MAX_UNRANKED, Vec::len)
    }
}

impl<'t> View<'t> {
    /// A view of no dimensions at the start of an allocation that is yet to be named.
    pub fn of_element(element: &'t Type) -> Fallible<Self> {
        // A cell that holds a memref holds its number in a table of the machine's.
        let format = Format::of(element).or(element.as_memref().map(|_| Format::Index)).ok_or_else(|| {
            Halt::unsupported("a memref whose elements are not numbers, vectors or memrefs")
        })?;
        Ok(Self {
            allocation: AllocationId(0),
            base: 0,
            offset: 0,
            dims: Dims::new(),
            element,
            format,
            is_slice: false,
        })
    }

    /// A view with the layout that its type states. `symbols` gives the layout's unknowns;
    /// without them, the offset is 0 and the strides are as short as keeps all cells apart.
    pub fn laid_out(ty: &'t MemRefType, sizes: &[i64], symbols: &[i64]) -> Fallible<Self> {
        let mut view = Self { dims: row_major(sizes, 1), ..Self::of_element(&ty.element)? };
        let Some((offset, strides)) = stated_layout(ty, symbols) else { return Ok(view) };
        view.offset = offset.unwrap_or(0);
        let reach = |dim: &Dim, stride: i64| stride.saturating_abs().saturating_mul((dim.size - 1).max(0));
        let stated = view.dims.iter().zip(&strides).map(|(dim, stride)| reach(dim, stride.unwrap_or(0)));
        let mut free = stated.fold(1, i64::saturating_add);
        for (dim, stride) in view.dims.iter_mut().zip(&strides).rev() {
            dim.stride = stride.unwrap_or(free);
            if stride.is_none() {
                free = free.saturating_add(reach(dim, free));
            }
        }
        Ok(view)
    }

    /// Reads a descriptor whose numbers are all known.
    #[inline]
    pub fn read<D: Domain>(registers: &[D::Scalar], element: &'t Type) -> Fallible<Self> {
        let number = |at: usize| D::index(registers[at]);
        let mut view = Self::of_element(element)?;
        view.allocation = AllocationId(number(Descriptor::ALLOCATION) as u64);
        view.offset = number(Descriptor::OFFSET);
        view.base = number(Descriptor::START).wrapping_sub(view.offset.wrapping_mul(view.element_bytes()));
        view.is_slice = number(Descriptor::RANK) % 2 == 1;
        for at in (Descriptor::HEADER..).step_by(2).take(number(Descriptor::RANK) as usize / 2) {
            view.dims.push(Dim { size: number(at), stride: number(at + 1) });
        }
        Ok(view)
    }

    pub fn write<D: Domain>(&self, registers: &mut [D::Scalar]) -> Fallible {
        if registers.len() < Descriptor::HEADER + 2 * self.dims.len() {
            return Err(Halt::unsupported(format!("an unranked memref of rank {}", self.dims.len())));
        }
        let rank = 2 * self.dims.len() as i64 + i64::from(self.is_slice);
        let header = [self.allocation.0 as i64, self.start(), self.offset, rank];
        let numbers = header.into_iter().chain(self.dims.iter().flat_map(|dim| [dim.size, dim.stride]));
        registers.iter_mut().zip(numbers).for_each(|(register, number)| *register = D::known(number as u64));
        Ok(())
    }

    #[inline]
    pub fn element_bytes(&self) -> i64 {
        self.padded_lanes().fold(self.format.width().bytes.into(), i64::saturating_mul)
    }

    /// MLIR's data layout rounds the last size of a vector up to a power of two.
    #[inline]
    fn padded_lanes(&self) -> impl Iterator<Item = i64> {
        let (last, outer) = lane_shape(self.element).split_last().unzip();
        let padded = last.map(|&size| (size as u64).next_power_of_two().min(i64::MAX as u64) as i64);
        outer.into_iter().flatten().copied().chain(padded)
    }

    /// The address of its first element.
    pub fn start(&self) -> i64 {
        self.base.wrapping_add(self.offset.wrapping_mul(self.element_bytes()))
    }

    /// The address of its base, which is the same in every run.
    pub fn pointer(&self) -> u64 {
        ((self.allocation.place() as u64 + 1) << 40).wrapping_add_signed(self.base)
    }

    pub fn shape(&self) -> Indices {
        self.dims.iter().map(|dim| dim.size).collect()
    }

    /// The box of these sizes that begins at these indices.
    pub fn window(&self, start: &[i64], sizes: &[i64]) -> Self {
        let offset = Geometry { offset: self.offset, dims: self.dims.clone() }.address(start);
        Self {
            offset,
            dims: self.dims.iter().zip(sizes).map(|(dim, &size)| Dim { size, ..*dim }).collect(),
            ..*self
        }
    }

    /// How many bytes an allocation needs to hold it; `None` if it begins before 0 or is absurdly large.
    pub fn extent(&self) -> Option<u64> {
        let elements = Geometry { offset: self.offset, dims: self.dims.clone() };
        if elements.len() == 0 {
            return Some(0);
        }
        let (least, greatest) = elements.span()?;
        let bytes = greatest.checked_add(1)?.checked_mul(self.element_bytes())?;
        (least >= 0 && bytes < 1 << 62).then_some(bytes as u64)
    }

    #[inline]
    pub fn cells(&self) -> Cells {
        let bytes = self.element_bytes();
        let mut dims = self.dims.clone();
        dims.iter_mut().for_each(|dim| dim.stride = dim.stride.wrapping_mul(bytes));
        if let lanes @ [_, ..] = lane_shape(self.element) {
            let padded =
                row_major(&self.padded_lanes().collect::<Indices>(), self.format.width().bytes.into());
            dims.extend(padded.iter().zip(lanes).map(|(dim, &size)| Dim { size, ..*dim }));
        }
        Cells {
            allocation: self.allocation,
            geometry: Geometry { offset: self.start(), dims },
            format: self.format,
        }
    }

    /// The same sizes at this offset and with these strides.
    pub fn strided(mut self, (offset, strides): (i64, &[i64])) -> Self {
        self.dims.iter_mut().zip(strides).for_each(|(dim, &stride)| dim.stride = stride);
        Self { offset, ..self }
    }

    /// Whether it has every size, stride and offset that `ty` states, where they bear on any address.
    pub fn fits(&self, ty: &MemRefType) -> bool {
        let Some(shape) = &ty.shape else { return true };
        let agrees = |stated: &Extent, actual: i64| stated.is_none_or(|stated| stated == actual);
        if shape.len() != self.dims.len()
            || !shape.iter().zip(&self.dims).all(|(size, dim)| agrees(size, dim.size))
        {
            return false;
        }
        let elements = Geometry { offset: self.offset, dims: self.dims.clone() };
        match stated_layout(ty, &[]) {
            _ if elements.len() == 0 => true,
            Some((offset, strides)) => {
                agrees(&offset, self.offset)
                    && strides
                        .iter()
                        .zip(&self.dims)
                        .all(|(stride, dim)| dim.size == 1 || agrees(stride, dim.stride))
            }
            None => ty.layout != Layout::Identity || (self.offset == 0 && elements.is_compact(1)),
        }
    }

    /// Gives dimensions of one cell, whose strides bear on no address, the strides that `ty` states.
    pub fn adopt_unit_strides(&mut self, ty: &MemRefType) {
        if ty.shape.is_none() || self.dims.iter().all(|dim| dim.size != 1) {
            return;
        }
        let strides = match stated_layout(ty, &[]) {
            Some((_, strides)) => strides,
            None => row_major(&self.shape(), 1).iter().map(|dim| Some(dim.stride)).collect(),
        };
        for (dim, stride) in self.dims.iter_mut().zip(strides).filter(|(dim, _)| dim.size == 1) {
            dim.stride = stride.unwrap_or(dim.stride);
        }
    }
}

/// The offset and strides that a type states, with `symbols` for the unknowns as far as they go.
///
/// It is `None` for row-major order. That also serves for a map that is not strided: such a map is one to
/// one and no view can see through it, so where its cells lie makes no difference.
fn stated_layout(ty: &MemRefType, symbols: &[i64]) -> Option<(Extent, SmallVec<[Extent; 4]>)> {
    match &ty.layout {
        Layout::Strided { strides, offset } => {
            let mut symbols = symbols.iter().copied();
            let offset = offset.or_else(|| symbols.next());
            Some((offset, strides.iter().map(|stride| stride.or_else(|| symbols.next())).collect()))
        }
        Layout::Map(map) => match &map.results[..] {
            [expr] if is_linear(expr) => Some(linear_layout(map, expr, symbols)),
            _ => None,
        },
        _ => None,
    }
}

fn linear_layout(map: &AffineMap, expr: &AffineExpr, symbols: &[i64]) -> (Extent, SmallVec<[Extent; 4]>) {
    let dims = map.dims as usize;
    // The stride of `dim`, or else the offset, with the missing symbols made up from `guess`.
    let measure = |dim: Option<usize>, guess: i64| {
        let at = |one: Option<usize>| {
            let input = |number: usize| match number.checked_sub(dims) {
                Some(symbol) => Some(symbols.get(symbol).copied().unwrap_or(guess * (symbol as i64 + 1))),
                None => Some((Some(number) == one).into()),
            };
            evaluate(expr, map.dims, &input).ok()
        };
        at(dim)?.checked_sub(if dim.is_some() { at(None)? } else { 0 })
    };
    // What two different guesses agree on does not depend on the missing symbols.
    let stated = |dim| measure(dim, 0).filter(|&number| Some(number) == measure(dim, 1009));
    (stated(None), (0..dims).map(|dim| stated(Some(dim))).collect())
}

fn is_linear(expr: &AffineExpr) -> bool {
    match expr {
        AffineExpr::Binary(AffineBinary::Add | AffineBinary::Mul, operands) => operands.iter().all(is_linear),
        AffineExpr::Binary(..) => false,
        _ => true,
    }
}
