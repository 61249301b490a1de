//! Where the cells of a buffer lie in their allocation.

use smallvec::SmallVec;

/// Indices, sizes or strides.
pub(crate) type Indices = SmallVec<[i64; 6]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dim {
    pub size: i64,
    pub stride: i64,
}

pub(crate) type Dims = SmallVec<[Dim; 4]>;

/// An offset and dimensions, counted in bytes. Addresses wrap, as they do in compiled code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub offset: i64,
    pub dims: Dims,
}

/// Row-major dimensions whose innermost stride is `unit`.
pub(crate) fn row_major(sizes: &[i64], unit: i64) -> Dims {
    let dims = sizes.iter().zip(affirun_ir::row_major_strides(sizes));
    dims.map(|(&size, stride)| Dim { size, stride: stride.saturating_mul(unit) }).collect()
}

/// Steps `indices` to the next point of a box in row-major order; false after the last.
#[inline]
pub(crate) fn advance(indices: &mut [i64], size: impl Fn(usize) -> i64) -> bool {
    for (dim, index) in indices.iter_mut().enumerate().rev() {
        *index += 1;
        if *index < size(dim) {
            return true;
        }
        *index = 0;
    }
    false
}

impl Geometry {
    pub fn shape(&self) -> impl Iterator<Item = i64> {
        self.dims.iter().map(|dim| dim.size)
    }

    pub fn len(&self) -> u64 {
        self.shape().fold(1, |count, size| count.saturating_mul(size as u64))
    }

    pub fn contains(&self, indices: &[i64]) -> bool {
        self.dims.iter().zip(indices).all(|(dim, &index)| (0..dim.size).contains(&index))
    }

    #[inline]
    pub fn address(&self, indices: &[i64]) -> i64 {
        let steps = self.dims.iter().zip(indices).map(|(dim, index)| dim.stride.wrapping_mul(*index));
        steps.fold(self.offset, i64::wrapping_add)
    }

    pub fn indices_at(&self, mut position: u64) -> Indices {
        let mut indices = Indices::from_elem(0, self.dims.len());
        for (index, dim) in indices.iter_mut().zip(&self.dims).rev() {
            let size = dim.size.max(1) as u64;
            (*index, position) = ((position % size) as i64, position / size);
        }
        indices
    }

    pub fn address_at(&self, position: u64) -> i64 {
        self.address(&self.indices_at(position))
    }

    /// The address of every cell, in row-major order.
    pub fn addresses(&self) -> impl Iterator<Item = i64> {
        let (mut indices, mut next) = (Indices::from_elem(0, self.dims.len()), self.offset);
        let dims = &self.dims[..];
        (0..self.len()).map(move |_| {
            let address = next;
            for (index, dim) in indices.iter_mut().zip(dims).rev() {
                *index += 1;
                next = next.wrapping_add(dim.stride);
                if *index < dim.size {
                    break;
                }
                *index = 0;
                next = next.wrapping_sub(dim.stride.wrapping_mul(dim.size));
            }
            address
        })
    }

    /// The least and the greatest address of a cell, unless they overflow. There must be a cell.
    pub fn span(&self) -> Option<(i64, i64)> {
        self.dims.iter().try_fold((self.offset, self.offset), |(least, greatest), dim| {
            let reach = dim.stride.checked_mul(dim.size - 1)?;
            Some((least.checked_add(reach.min(0))?, greatest.checked_add(reach.max(0))?))
        })
    }

    /// Whether the cells follow each other in row-major order, `unit` bytes apart.
    pub fn is_compact(&self, unit: i64) -> bool {
        let next = |stride: i64, dim: &Dim| {
            (dim.size == 1 || dim.stride == stride).then(|| stride.saturating_mul(dim.size))
        };
        self.dims.iter().rev().try_fold(unit, next).is_some()
    }

    /// The way back from addresses to positions.
    pub fn inverse(&self) -> Inverse {
        let mut weight = 1u64;
        let mut axes = SmallVec::<[Axis; 4]>::new();
        for &Dim { size, stride } in self.dims.iter().rev() {
            if size > 1 {
                let back = stride < 0;
                axes.push(Axis { size: size as u64, stride: stride.unsigned_abs(), weight, back });
            }
            weight = weight.saturating_mul(size as u64);
        }
        axes.sort_by_key(|axis| std::cmp::Reverse(axis.stride));
        Inverse { least: self.span().filter(|_| weight > 0).map(|span| span.0), axes }
    }
}

pub(crate) struct Inverse {
    least: Option<i64>,
    /// Longest stride first.
    axes: SmallVec<[Axis; 4]>,
}

struct Axis {
    size: u64,
    stride: u64,
    /// How far apart in row-major order its neighbours are.
    weight: u64,
    back: bool,
}

impl Inverse {
    /// Whether each stride steps over all shorter ones. Only then is [`Inverse::position`] complete.
    pub fn is_exact(&self) -> bool {
        let next = |reach: u64, axis: &Axis| {
            (axis.stride > reach).then(|| reach.saturating_add(axis.stride.saturating_mul(axis.size - 1)))
        };
        self.least.is_some() && self.axes.iter().rev().try_fold(0, next).is_some()
    }

    /// The position of a cell that lies at `address`.
    pub fn position(&self, address: u64) -> Option<u64> {
        let mut rest = u64::try_from((address as i64).checked_sub(self.least?)?).ok()?;
        let mut position = 0u64;
        for axis in &self.axes {
            let steps = rest.checked_div(axis.stride).unwrap_or(0).min(axis.size - 1);
            rest -= steps * axis.stride;
            let index = if axis.back { axis.size - 1 - steps } else { steps };
            position = position.saturating_add(index.saturating_mul(axis.weight));
        }
        (rest == 0).then_some(position)
    }
}
