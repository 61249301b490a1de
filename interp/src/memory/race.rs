//! Finding races while the iterations of parallel loops run one after another.
//!
//! A clock ticks whenever an iteration begins. An earlier access is concurrent with the present if, for
//! some loop that is still running, it came after the loop began and before its current iteration did.
//! It is enough to remember one write and one read of each cell, as long as a read that is concurrent
//! with the present is never replaced: whatever races with the newer one races with that one too.

use rustc_hash::FxHashMap;

use super::contents::PAGE_BYTES;
use super::{Allocation, Budget, Transfers};
use crate::domain::Domain;
use crate::format::Width;
use crate::stop::Fallible;
use crate::{AllocationId, Limit, OpId};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Touch {
    Read,
    Write,
    Atomic,
}

/// The earlier of two racing accesses, and the loop whose iterations they are in.
pub(crate) struct Conflict {
    pub op: OpId,
    pub wrote: bool,
    pub parallel: OpId,
}

#[derive(Clone, Copy)]
struct Stamp {
    time: u32,
    op: OpId,
}

#[derive(Clone, Copy)]
struct Shadow {
    write: Stamp,
    read: Stamp,
}

const NEVER: Stamp = Stamp { time: 0, op: OpId(0) };

struct Running {
    op: OpId,
    began: u32,
    iteration_began: u32,
}

#[derive(Default)]
pub(crate) struct Races {
    clock: u32,
    loops: Vec<Running>,
    /// By allocation and page, a shadow for each cell.
    shadows: FxHashMap<AllocationId, FxHashMap<u64, Box<[Shadow]>>>,
    /// Atomic updates race with all but each other. They are rare, so they are kept apart.
    atomics: FxHashMap<(AllocationId, u64), Stamp>,
    footprint: u64,
    /// The allocations that the outermost loop only reads.
    pub unwritten: Vec<AllocationId>,
    pub transfers: Transfers,
}

impl Races {
    #[inline]
    pub fn in_parallel(&self) -> bool {
        !self.loops.is_empty()
    }

    /// Whether accesses to an allocation are to be recorded. Those to a tensor cannot race.
    #[inline]
    pub fn records<D: Domain>(&self, allocation: &Allocation<D>) -> bool {
        self.in_parallel() && allocation.holders.is_none() && !self.unwritten.contains(&allocation.id)
    }

    /// Whether some running loop is past its first iteration.
    pub fn has_concurrency(&self) -> bool {
        self.loops.iter().any(|running| running.iteration_began > running.began)
    }

    pub fn enter_loop(&mut self, op: OpId) -> Fallible {
        self.tick()?;
        self.loops.push(Running { op, began: self.clock, iteration_began: self.clock });
        Ok(())
    }

    pub fn next_iteration(&mut self) -> Fallible {
        self.tick()?;
        self.loops.last_mut().expect("a parallel loop is running").iteration_began = self.clock;
        Ok(())
    }

    pub fn leave_loop(&mut self, budget: &mut Budget) {
        self.loops.pop();
        if self.loops.is_empty() {
            let ended = std::mem::take(self);
            budget.refund(ended.footprint);
            self.transfers = ended.transfers;
        }
    }

    fn tick(&mut self) -> Fallible {
        self.clock = self.clock.checked_add(1).ok_or(Limit::Steps(u32::MAX.into()))?;
        Ok(())
    }

    /// Records an access inside a parallel loop, and gives an earlier one that it races with.
    pub fn touch<D: Domain>(
        &mut self,
        allocation: &Allocation<D>,
        (address, width): (u64, Width),
        (touch, op): (Touch, OpId),
        budget: &mut Budget,
    ) -> Fallible<Option<Conflict>> {
        let (now, loops) = (Stamp { time: self.clock, op }, &self.loops[..]);
        let shift = allocation.contents.format.width().bytes.ilog2();
        let mut spent = 0;
        let page =
            self.shadows.entry(allocation.id).or_default().entry(address / PAGE_BYTES).or_insert_with(|| {
                let cells = (PAGE_BYTES.min(allocation.contents.bytes) >> shift) as usize;
                let page: Box<[Shadow]> = vec![Shadow { write: NEVER, read: NEVER }; cells].into();
                spent = page_footprint(&page);
                page
            });
        let mut found = None;
        let first = (address % PAGE_BYTES) as usize >> shift;
        for shadow in &mut page[first..first + (width.bytes as usize >> shift)] {
            let read = conflict(loops, shadow.read, false);
            found = found.or_else(|| conflict(loops, shadow.write, true));
            match touch {
                Touch::Read if read.is_none() => shadow.read = now,
                Touch::Read => {}
                // A race stays on record, since the fast path leaves it to be found again.
                Touch::Write if found.is_some() || read.is_some() => found = found.or(read),
                Touch::Write => shadow.write = now,
                Touch::Atomic => found = found.or(read),
            }
        }
        let atomic =
            self.atomics.get(&(allocation.id, address)).and_then(|&stamp| conflict(loops, stamp, true));
        if touch != Touch::Atomic {
            found = found.or(atomic);
        } else if atomic.is_none() && self.atomics.insert((allocation.id, address), now).is_none() {
            spent += 64;
        }
        self.footprint += spent;
        budget.spend(spent)?;
        Ok(found)
    }

    /// Forgets an allocation that is being freed, and gives an earlier access that this races with.
    pub fn free(&mut self, allocation: AllocationId, budget: &mut Budget) -> Option<Conflict> {
        let pages = self.shadows.remove(&allocation)?;
        let footprint: u64 = pages.values().map(|page| page_footprint(page)).sum();
        self.footprint -= footprint;
        budget.refund(footprint);
        pages.values().flatten().find_map(|shadow| {
            conflict(&self.loops, shadow.write, true).or_else(|| conflict(&self.loops, shadow.read, false))
        })
    }
}

fn page_footprint(page: &[Shadow]) -> u64 {
    size_of_val(page) as u64 + 256
}

fn conflict(loops: &[Running], earlier: Stamp, wrote: bool) -> Option<Conflict> {
    // Loops began in order, so only the innermost one that is older than the access can hold it.
    let running = loops.iter().rev().find(|running| running.began <= earlier.time)?;
    let conflict = Conflict { op: earlier.op, wrote, parallel: running.op };
    (earlier.time < running.iteration_began).then_some(conflict)
}
