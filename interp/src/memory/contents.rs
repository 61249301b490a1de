//! The bytes of one allocation, in pages that are made when they are first touched.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Budget, Geometry};
use crate::Fill;
use crate::domain::{Domain, Page, Symbols};
use crate::format::{Format, Width};

pub(crate) const PAGE_BYTES: u64 = 4096;

/// Pages below this number are found by indexing, the rest by hashing.
const NEAR_PAGES: u64 = 4096;

/// More than making one page can take, with the growth of the table of pages.
pub(crate) const MOST_FOR_A_PAGE: u64 = 1 << 20;

/// What part of an allocation holds before anything is stored.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Seed {
    pub geometry: Geometry,
    pub fill: Fill,
    /// The symbols that a proof puts in the fill's place, if the fill is only an example.
    pub symbols: Option<Symbols>,
}

impl Seed {
    #[inline]
    fn at<D: Domain>(&self, format: Format, position: u64) -> D::Scalar {
        match self.symbols {
            Some(symbols) => D::arbitrary(symbols, position, || self.fill.at(format, position)),
            None => D::known(self.fill.at(format, position)),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Contents<D: Domain> {
    pub bytes: u64,
    /// The type that it was allocated with.
    pub format: Format,
    /// The first seed that covers a cell holds; a cell that none covers is undefined.
    pub seeds: Option<Arc<[Seed]>>,
    near: Vec<D::Page>,
    far: FxHashMap<u64, D::Page>,
    /// The origins of stored values, which only a run that looks for an origin keeps.
    origins: FxHashMap<u64, u64>,
    /// The memory that the pages take.
    pub footprint: u64,
}

impl<D: Domain> Contents<D> {
    pub fn new(bytes: u64, format: Format, seeds: Option<Arc<[Seed]>>) -> Self {
        let (far, origins) = Default::default();
        Self { bytes, format, seeds, near: Vec::new(), far, origins, footprint: 0 }
    }

    /// Takes the pages away, and leaves an allocation of no bytes.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(0, self.format, None))
    }

    /// Whether it is plain that all its cells are undefined.
    pub fn is_blank(&self) -> bool {
        self.seeds.is_none() && self.footprint == 0
    }

    /// Whether a cell lies inside the allocation. It is aligned, so its last byte is found by setting bits.
    #[inline(always)]
    pub fn holds(&self, address: i64, width: Width) -> bool {
        (address as u64 | u64::from(width.bytes - 1)) < self.bytes
    }

    #[inline]
    pub fn page(&self, number: u64) -> Option<&D::Page> {
        self.near.get(number as usize).or_else(|| self.far_page(number))
    }

    #[inline(never)]
    fn far_page(&self, number: u64) -> Option<&D::Page> {
        self.far.get(&number)
    }

    #[inline(never)]
    fn far_page_mut(far: &mut FxHashMap<u64, D::Page>, number: u64) -> Option<&mut D::Page> {
        far.get_mut(&number)
    }

    /// The cell at an address inside the allocation, if its page has been made.
    #[inline(always)]
    pub fn load(&self, address: u64, width: Width) -> Option<D::Scalar> {
        self.page(address / PAGE_BYTES)?.load((address % PAGE_BYTES) as usize, width)
    }

    /// Makes the page of an address and loads from it, unless that comes near the end of the budget.
    #[cold]
    pub fn load_new(&mut self, address: u64, width: Width, budget: &mut Budget) -> Option<D::Scalar> {
        budget.has_room(MOST_FOR_A_PAGE).then(|| budget.spend(self.touch(address)))?.ok()?;
        self.load(address, width)
    }

    /// Stores a cell at an address inside the allocation, if its page has been made.
    #[inline(always)]
    pub fn store(&mut self, address: u64, width: Width, value: D::Scalar) -> Option<()> {
        let number = address / PAGE_BYTES;
        let page =
            self.near.get_mut(number as usize).or_else(|| Self::far_page_mut(&mut self.far, number))?;
        page.store((address % PAGE_BYTES) as usize, width, value)
    }

    #[inline]
    pub fn load_row(&self, address: u64, width: Width, cells: &[Cell<u64>]) -> usize {
        let page = self.near.get((address / PAGE_BYTES) as usize);
        page.map_or(0, |page| page.load_row((address % PAGE_BYTES) as usize, width, cells))
    }

    #[inline]
    pub fn store_row(&mut self, address: u64, width: Width, cells: &[Cell<u64>]) -> usize {
        let page = self.near.get_mut((address / PAGE_BYTES) as usize);
        page.map_or(0, |page| page.store_row((address % PAGE_BYTES) as usize, width, cells))
    }

    #[inline]
    pub fn with_stored_origin(&self, address: u64, cell: D::Scalar) -> D::Scalar {
        if self.origins.is_empty() {
            return cell;
        }
        D::with_origin(cell, self.origins.get(&address).copied().unwrap_or(0))
    }

    /// Keeps the origin of the value just stored at an address, and says how much memory that took.
    #[inline]
    pub fn store_origin(&mut self, address: u64, origin: u64) -> u64 {
        if origin == 0 && self.origins.is_empty() {
            return 0;
        }
        let footprint = if self.origins.insert(address, origin).is_none() { 48 } else { 0 };
        self.footprint += footprint;
        footprint
    }

    /// Makes the page of an address, and says how much memory that took.
    pub fn touch(&mut self, address: u64) -> u64 {
        let number = address / PAGE_BYTES;
        let start = number * PAGE_BYTES;
        let page = self.initial_page(start, PAGE_BYTES.min(self.bytes - start));
        let mut footprint = page.footprint() + 64;
        if number < NEAR_PAGES {
            let added = (number as usize + 1).saturating_sub(self.near.len());
            footprint += (added * size_of::<D::Page>()) as u64;
            self.near.extend(std::iter::repeat_with(D::Page::default).take(added));
            self.near[number as usize] = page;
        } else {
            self.far.insert(number, page);
        }
        self.footprint += footprint;
        footprint
    }

    /// What the `bytes` bytes from `start` hold before anything is stored.
    fn initial_page(&self, start: u64, bytes: u64) -> D::Page {
        let width = self.format.width();
        let unit = u64::from(width.bytes);
        let cells = (bytes / unit) as usize;
        match self.seeds.as_deref() {
            None => D::Page::blank(cells, width),
            Some([seed]) if seed.geometry.offset == 0 && seed.geometry.is_compact(unit as i64) => {
                let first = start / unit;
                D::Page::filled(cells, width, |cell| seed.at::<D>(self.format, first + cell as u64))
            }
            Some(seeds) => {
                let inverses: Vec<_> = seeds.iter().map(|seed| seed.geometry.inverse()).collect();
                D::Page::filled(cells, width, |cell| {
                    let address = start + cell as u64 * unit;
                    let mut covers = seeds.iter().zip(&inverses).filter_map(|(seed, inverse)| {
                        Some(seed.at::<D>(self.format, inverse.position(address)?))
                    });
                    covers.next().unwrap_or(D::UNDEFINED)
                })
            }
        }
    }

    /// The cell at any address, without making its page. Outside the allocation it is undefined.
    #[inline]
    pub fn peek(&self, address: i64, width: Width) -> D::Scalar {
        if !self.holds(address, width) {
            return D::UNDEFINED;
        }
        let address = address as u64;
        match self.load(address, width) {
            Some(cell) => self.with_stored_origin(address, cell),
            None => self.initial(address, width),
        }
    }

    fn initial(&self, address: u64, width: Width) -> D::Scalar {
        match self.seeds.as_deref() {
            None => D::UNDEFINED,
            Some([seed])
                if width == self.format.width()
                    && seed.geometry.offset == 0
                    && seed.geometry.is_compact(width.bytes.into()) =>
            {
                seed.at::<D>(self.format, address / u64::from(width.bytes))
            }
            Some(_) => self.initial_page(address, width.bytes.into()).load(0, width).unwrap_or(D::UNDEFINED),
        }
    }

    pub fn is_written(&self, address: i64, width: Width) -> bool {
        let address = address as u64;
        self.page(address / PAGE_BYTES)
            .is_some_and(|page| page.is_written((address % PAGE_BYTES) as usize, width))
    }

    /// The numbers of the pages that have been made, in no order.
    pub fn touched(&self) -> impl Iterator<Item = u64> {
        let near = self.near.iter().zip(0..).filter(|(page, _)| page.footprint() > 0);
        near.map(|(_, number)| number).chain(self.far.keys().copied())
    }

    /// A copy that has only the pages which hold addresses from `least` to `greatest`.
    pub fn excerpt(&self, least: u64, greatest: u64) -> Self {
        let wanted = least / PAGE_BYTES..=greatest / PAGE_BYTES;
        if *wanted.start() == 0 && *wanted.end() >= self.bytes.saturating_sub(1) / PAGE_BYTES {
            return self.clone();
        }
        let mut copy = Self::new(self.bytes, self.format, self.seeds.clone());
        let mut keep = |number| {
            if let Some(page) = self.page(number).filter(|page| page.footprint() > 0) {
                copy.footprint += page.footprint() + 64;
                copy.far.insert(number, page.clone());
            }
        };
        if wanted.end().saturating_sub(*wanted.start()) < (self.near.len() + self.far.len()) as u64 {
            wanted.for_each(&mut keep);
        } else {
            self.touched().filter(|number| wanted.contains(number)).for_each(&mut keep);
        }
        copy.origins = self.origins.clone();
        copy
    }
}
