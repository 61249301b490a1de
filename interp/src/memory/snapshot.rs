//! A buffer's contents at one moment, and walks over them that skip untouched memory.

use std::sync::Arc;

use super::contents::PAGE_BYTES;
use super::{Contents, Geometry};
use crate::domain::{Domain, Page};
use crate::format::Format;
use crate::{Alias, AllocationId, Provenance};

#[derive(Clone)]
pub(crate) struct Snapshot<D: Domain> {
    pub contents: Arc<Contents<D>>,
    pub geometry: Geometry,
    pub format: Format,
    pub allocation: AllocationId,
    pub source: Provenance,
    pub freed: bool,
    pub is_tensor: bool,
    pub is_constant: bool,
}

impl<D: Domain> Snapshot<D> {
    pub fn get(&self, position: u64) -> D::Scalar {
        if position >= self.geometry.len() {
            return D::UNDEFINED;
        }
        self.contents.peek(self.geometry.address_at(position), self.format.width())
    }

    pub fn cells(&self) -> impl Iterator<Item = D::Scalar> {
        let width = self.format.width();
        self.geometry.addresses().map(move |address| self.contents.peek(address, width))
    }

    pub fn alias(&self) -> Option<Alias> {
        let (&Provenance::Argument(argument), false) = (&self.source, self.is_tensor) else { return None };
        let in_cells = |bytes: i64| match self.geometry.len() {
            0 => 0,
            _ => bytes / i64::from(self.format.width().bytes),
        };
        let strides =
            self.geometry.dims.iter().map(|dim| if dim.size > 1 { in_cells(dim.stride) } else { 0 });
        Some(Alias { argument, offset: in_cells(self.geometry.offset), strides: strides.collect() })
    }

    /// Whether the stretches of memory from the least to the greatest cell of each meet.
    pub fn overlaps(&self, other: &Self) -> bool {
        let span = |it: &Self| it.geometry.span().filter(|_| it.geometry.len() > 0);
        self.allocation == other.allocation
            && span(self)
                .zip(span(other))
                .is_some_and(|(ours, theirs)| ours.0 <= theirs.1 && theirs.0 <= ours.1)
    }

    pub fn written(&self) -> impl Iterator<Item = (u64, D::Scalar)> {
        let width = self.format.width();
        let sparse = self.touched_positions(self.contents.touched().collect());
        self.walk(sparse)
            .filter(move |&(_, address)| self.contents.is_written(address, width))
            .map(move |(position, address)| (position, self.contents.peek(address, width)))
    }

    /// The cells of both at every position where they may differ.
    pub fn pairs(&self, other: &Self) -> impl Iterator<Item = (u64, D::Scalar, D::Scalar)> {
        let sparse = self.positions_that_may_differ(other);
        let (width, other_width) = (self.format.width(), other.format.width());
        other.walk(sparse.clone()).zip(self.walk(sparse)).map(move |((_, theirs), (position, ours))| {
            (position, self.contents.peek(ours, width), other.contents.peek(theirs, other_width))
        })
    }

    /// `None` stands for all positions.
    fn positions_that_may_differ(&self, other: &Self) -> Option<Vec<u64>> {
        let (ours, theirs) = (&*self.contents, &*other.contents);
        let began_alike =
            (ours.bytes, ours.format, &ours.seeds) == (theirs.bytes, theirs.format, &theirs.seeds);
        if began_alike && self.geometry == other.geometry && self.format == other.format {
            let differs = |&number: &u64| match (ours.page(number), theirs.page(number)) {
                (Some(ours), Some(theirs)) => !ours.is_same(theirs),
                _ => true,
            };
            self.touched_positions(ours.touched().chain(theirs.touched()).filter(differs).collect())
        } else if ours.seeds.is_none() && theirs.seeds.is_none() {
            let mut positions = self.touched_positions(ours.touched().collect())?;
            positions.extend(other.touched_positions(theirs.touched().collect())?);
            Some(sorted(positions))
        } else {
            None
        }
    }

    /// The positions of the cells in these pages, or `None` if it is as well to visit all cells.
    fn touched_positions(&self, pages: Vec<u64>) -> Option<Vec<u64>> {
        if pages.is_empty() {
            return Some(pages);
        }
        let (pages, unit) = (sorted(pages), u64::from(self.format.width().bytes));
        if self.geometry.len() <= 4 * pages.len() as u64 * (PAGE_BYTES / unit) {
            return None;
        }
        let inverse = Some(self.geometry.inverse()).filter(|inverse| inverse.is_exact())?;
        let addresses =
            pages.iter().flat_map(|page| (page * PAGE_BYTES..(page + 1) * PAGE_BYTES).step_by(unit as usize));
        Some(sorted(addresses.filter_map(|address| inverse.position(address)).collect()))
    }

    /// The position and address of the given cells, or of all.
    fn walk(&self, sparse: Option<Vec<u64>>) -> impl Iterator<Item = (u64, i64)> {
        let all = sparse.is_none().then(|| (0..).zip(self.geometry.addresses()));
        let some =
            sparse.into_iter().flatten().map(|position| (position, self.geometry.address_at(position)));
        all.into_iter().flatten().chain(some)
    }
}

fn sorted(mut numbers: Vec<u64>) -> Vec<u64> {
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
