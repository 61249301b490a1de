//! Allocations, their lifetimes, and the budget of memory that a run has.

mod buffer;
mod contents;
mod dma;
mod geometry;
mod race;
mod snapshot;
mod view;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use affirun_ir::Position;
pub use buffer::{Alias, Buffer};
pub(crate) use contents::{Contents, MOST_FOR_A_PAGE, Seed};
pub(crate) use dma::Transfers;
pub(crate) use geometry::{Dim, Dims, Geometry, Indices, advance, row_major};
pub(crate) use race::{Conflict, Races, Touch};
pub(crate) use snapshot::Snapshot;
pub(crate) use view::{Cells, Descriptor, View};

use crate::domain::Domain;
use crate::format::Width;
use crate::stop::{Fallible, Halt};
use crate::{AllocationId, Limit, Provenance, UndefinedBehaviour};

/// The record of a freed allocation is kept, to explain a later use, until this many more have been freed.
const REMEMBERED_FREES: usize = 4096;

pub(crate) struct Allocation<D: Domain> {
    /// Its place in the table in the low half, and how often that place has been reused in the high half.
    pub id: AllocationId,
    /// No bytes once it is freed.
    pub contents: Contents<D>,
    pub source: Provenance,
    pub constant: bool,
    /// The alignment that its first byte is known to have.
    pub alignment: u64,
    /// The address of the first cell, if an op of the program allocated it.
    pub start: Option<i64>,
    pub freed: Option<Position>,
    /// For the cells of a tensor, how many descriptors refer to them.
    pub holders: Option<u32>,
    /// The addresses between its first and last watched cell.
    watched: Range<u64>,
}

impl<D: Domain> Allocation<D> {
    /// Whether a store at one of these addresses needs more than a check of its bounds.
    #[inline(always)]
    pub fn guards(&self, least: u64, greatest: u64) -> bool {
        self.constant || least < self.watched.end && self.watched.start <= greatest
    }
}

pub(crate) struct Memory<D: Domain> {
    pub allocations: Vec<Allocation<D>>,
    freed: VecDeque<AllocationId>,
    pub budget: Budget,
    /// The cells whose stores the fast path leaves alone.
    pub watched: Vec<(AllocationId, u64)>,
}

/// The bytes that a run uses, and those that it may.
pub(crate) struct Budget {
    used: u64,
    limit: u64,
    /// With what has been refunded.
    pub ever_spent: u64,
}

impl Budget {
    pub fn spend(&mut self, bytes: u64) -> Fallible {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit {
            return Err(self.exceeded());
        }
        self.ever_spent += bytes;
        Ok(())
    }

    pub fn has_room(&self, bytes: u64) -> bool {
        self.limit.saturating_sub(self.used) >= bytes
    }

    pub fn refund(&mut self, bytes: u64) {
        self.used -= bytes;
    }

    pub fn exceeded(&self) -> Halt {
        Limit::Memory(self.limit).into()
    }
}

impl<D: Domain> Memory<D> {
    pub fn new(limit: u64) -> Self {
        let budget = Budget { used: 0, limit, ever_spent: 0 };
        Self { allocations: Vec::with_capacity(16), freed: VecDeque::new(), budget, watched: Vec::new() }
    }

    pub fn allocate(&mut self, contents: Contents<D>, source: Provenance) -> Fallible<AllocationId> {
        let allocation = |id| {
            let addresses = self.watched.iter().filter(|cell| cell.0 == id).map(|cell| cell.1);
            let watched = addresses.clone().min().unwrap_or(0)..addresses.max().map_or(0, |last| last + 1);
            Allocation {
                id,
                contents,
                source,
                constant: false,
                alignment: 1,
                start: None,
                freed: None,
                holders: None,
                watched,
            }
        };
        if self.freed.len() > REMEMBERED_FREES
            && let Some(old) = self.freed.pop_front()
        {
            let id = AllocationId(old.0 + (1 << 32));
            self.allocations[id.place()] = allocation(id);
            return Ok(id);
        }
        // A growing table is briefly there three times over.
        self.budget.spend(3 * size_of::<Allocation<D>>() as u64)?;
        let id = AllocationId(self.allocations.len() as u64);
        self.allocations.push(allocation(id));
        Ok(id)
    }

    /// Where an allocation came from, and where it was freed if it was.
    pub fn history(&self, id: AllocationId) -> (Provenance, Option<Position>) {
        match &self.allocations[id.place()] {
            allocation if allocation.id == id => (allocation.source.clone(), allocation.freed),
            _ => (Provenance::Heap(Position::default()), Some(Position::default())),
        }
    }

    #[inline]
    pub fn is_live(&self, id: AllocationId) -> bool {
        let allocation = &self.allocations[id.place()];
        allocation.id == id && allocation.freed.is_none()
    }

    #[inline]
    pub fn live(&self, id: AllocationId) -> Fallible<&Allocation<D>> {
        if self.is_live(id) {
            return Ok(&self.allocations[id.place()]);
        }
        let (buffer, freed) = self.history(id);
        Err(UndefinedBehaviour::UseAfterFree { buffer, freed: freed.unwrap_or_default() }.into())
    }

    /// Ends the life of a live allocation.
    pub fn release(&mut self, id: AllocationId, at: Position) {
        let allocation = &mut self.allocations[id.place()];
        allocation.freed = Some(at);
        self.budget.refund(allocation.contents.take().footprint);
        if !matches!(allocation.source, Provenance::Argument(_)) {
            self.freed.push_back(id);
        }
    }

    /// The cell at an address inside a live allocation.
    #[inline]
    pub fn load(&mut self, id: AllocationId, address: u64, width: Width) -> Fallible<D::Scalar> {
        let contents = &mut self.allocations[id.place()].contents;
        loop {
            match contents.load(address, width) {
                Some(cell) => return Ok(contents.with_stored_origin(address, cell)),
                None => self.budget.spend(contents.touch(address))?,
            }
        }
    }

    /// Stores a cell at an address inside a live allocation.
    #[inline]
    pub fn store(&mut self, id: AllocationId, address: u64, width: Width, value: D::Scalar) -> Fallible {
        let contents = &mut self.allocations[id.place()].contents;
        while contents.store(address, width, value).is_none() {
            self.budget.spend(contents.touch(address))?;
        }
        match contents.store_origin(address, D::origin(value)) {
            0 => Ok(()),
            bytes => self.budget.spend(bytes),
        }
    }

    /// The snapshot of some cells, whose allocation's pages are `contents`.
    pub fn snapshot(&self, cells: Cells, contents: Arc<Contents<D>>) -> Snapshot<D> {
        let Cells { allocation, geometry, format } = cells;
        let (source, freed) = self.history(allocation);
        let (is_tensor, is_constant) =
            self.live(allocation).map_or((false, false), |it| (it.holders.is_some(), it.constant));
        Snapshot {
            is_tensor,
            is_constant,
            contents,
            geometry,
            format,
            allocation,
            source,
            freed: freed.is_some(),
        }
    }
}
