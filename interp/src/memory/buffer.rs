//! The contents of a memref or tensor at one moment of a run.

use std::fmt;

use affirun_ir::Type;
use ndarray::ArrayD;

use super::Snapshot;
use crate::domain::{Concrete, Domain};
use crate::{AllocationId, Element, Provenance};

/// A memref's contents at one moment, or a tensor. Cloning it is cheap.
///
/// A cell is named by its row-major *position*, and its bits are `None` where it is undefined.
/// In a memref of vectors, the lanes are further dimensions.
#[derive(Clone)]
pub struct Buffer(pub(crate) Snapshot<Concrete>);

/// Where in an argument's allocation a buffer lies. Two buffers of one shape lie alike if these are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alias {
    /// The argument's number.
    pub argument: usize,
    /// Where the first cell is, in cells; 0 if there is none.
    pub offset: i64,
    /// The strides in cells; 0 where they do not matter.
    pub strides: Vec<i64>,
}

impl Buffer {
    /// The type of a cell.
    pub fn element(&self) -> Type {
        self.0.format.ty()
    }

    /// The sizes.
    pub fn shape(&self) -> Vec<i64> {
        self.0.geometry.shape().collect()
    }

    /// How many cells it has.
    pub fn len(&self) -> u64 {
        self.0.geometry.len()
    }

    /// Whether it has no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it had been freed. All its cells are then undefined.
    pub fn is_freed(&self) -> bool {
        self.0.freed
    }

    /// Whether it is a tensor. A tensor is a value: it is never freed, and lies in no argument.
    pub fn is_tensor(&self) -> bool {
        self.0.is_tensor
    }

    /// Where its allocation came from.
    pub fn source(&self) -> &Provenance {
        &self.0.source
    }

    /// Where it lies in an argument, if it does.
    pub fn alias(&self) -> Option<Alias> {
        self.0.alias()
    }

    /// The allocation and address by which an [`Access`](crate::Access) names the cell at a position.
    #[doc(hidden)]
    pub fn address(&self, position: u64) -> (AllocationId, u64) {
        (self.0.allocation, self.0.geometry.address_at(position) as u64)
    }

    /// The indices of the cell at a position.
    pub fn indices(&self, position: u64) -> Vec<i64> {
        self.0.geometry.indices_at(position).to_vec()
    }

    /// The bits of the cell at a position.
    pub fn get(&self, position: u64) -> Option<u64> {
        Concrete::bits(self.0.get(position))
    }

    /// The bits of every cell.
    pub fn cells(&self) -> impl Iterator<Item = Option<u64>> {
        self.0.cells().map(Concrete::bits)
    }

    /// The position and bits of each cell that the run wrote, in order. Untouched memory costs no time.
    pub fn written(&self) -> impl Iterator<Item = (u64, Option<u64>)> {
        self.0.written().map(|(position, cell)| (position, Concrete::bits(cell)))
    }

    /// Each position at which two buffers of one shape have other bits, in order, with the bits of both.
    /// Memory that began alike and that neither run touched costs no time.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = (u64, Option<u64>, Option<u64>)> {
        self.0
            .pairs(&other.0)
            .map(|(position, ours, theirs)| (position, Concrete::bits(ours), Concrete::bits(theirs)))
            .filter(|(_, ours, theirs)| ours != theirs)
    }

    /// The cells as an array, or `None` if `T` does not stand for their type or there is no room for them.
    pub fn to_array<T: Element>(&self) -> Option<ArrayD<Option<T>>> {
        let element = Some(self.element()).filter(T::stands_for)?;
        let mut cells = Vec::new();
        cells.try_reserve_exact(self.len().try_into().ok()?).ok()?;
        cells.extend(self.cells().map(|bits| Some(T::from_bits(bits?, &element))));
        let shape: Vec<usize> = self.0.geometry.shape().map(|size| size as usize).collect();
        ArrayD::from_shape_vec(shape, cells).ok()
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("source", self.source())
            .field("shape", &self.shape())
            .field("first_cells", &self.cells().take(16).collect::<Vec<_>>())
            .finish()
    }
}
