//! What one iteration of an innermost loop asks of the processor. Those of merged loops add up.

use affirun_ir::Value;
use smallvec::SmallVec;

use super::{Level, Machine};

/// LLVM gives up on a loop that needs more run-time checks for overlapping buffers.
const MAX_OVERLAP_CHECKS: f64 = 100.0;
/// The cycles of each such check where several arguments are written. With one, they are much cheaper.
const FULL_CHECK: f64 = 4.0;
/// The vector registers that can hold values which are the same in every iteration.
const REGISTERS: f64 = 20.0;
/// The streams of cells that the first cache and the prefetchers can follow at once.
const STREAMS: f64 = 10.0;
/// The cycles from a store to a load of the same cell.
const FORWARDING: f64 = 7.0;
/// What a call adds to a chain of floats, which goes through the stack since no register keeps it.
const SPILL: f64 = 12.0;
/// The cycles for each cell of a gather, and the least for all of them.
const GATHER: f64 = 1.8;
const SHORT_GATHER: f64 = 12.0;
/// LLVM loads and shuffles whole vectors for cells that are up to so far apart, if all in between are used too.
pub(super) const MAX_INTERLEAVED: f64 = 8.0;
/// LLVM packs so many ordered chains into one vector.
const MIN_PACKED: f64 = 4.0;

#[derive(Clone, Default)]
pub(crate) struct Iteration {
    pub ops: f64,
    /// Those of them that LLVM takes out of the loop before it thinks of unrolling.
    pub(super) hoisted: f64,
    /// The cycles of its arithmetic, on numbers and on vectors.
    pub(super) arithmetic: [f64; 2],
    /// The cycles of its calls, which are made lane by lane in a vector loop too.
    pub(super) calls: f64,
    /// Its accesses to neighbouring cells, to cells that are far apart, and to the same cell each time.
    pub(super) loads: f64,
    pub(super) stores: f64,
    pub(super) gathers: f64,
    pub(super) invariants: f64,
    /// What a vector loop pays on top, in loads, for the cells between those of neighbouring iterations.
    pub(super) shuffles: f64,
    pub(super) streams: f64,
    /// Those of its loads whose cells lie far apart from one unrolled copy to the next.
    pub(super) scattered_loads: f64,
    /// How many copies of a reduction run side by side, where LLVM may pack them.
    pub(super) chains: f64,
    /// The cycles by which each iteration has to wait for the one before.
    pub latency: f64,
    /// Whether its chain runs on into the next run of its loop, so that the two cannot overlap.
    pub(super) spans_rows: bool,
    /// Whether it waits for a cell that moves, which LLVM keeps in a register only if the buffer is not a ring.
    pub(super) waits_for_memory: bool,
    pub is_scalar: bool,
    /// Whether the loop around it goes backwards through an argument, which makes every check for overlap fail.
    pub(super) descends: bool,
    /// Whether other loops run between one run of its loop and the next.
    pub(super) has_siblings: bool,
    /// The bytes of its widest element.
    pub element: f64,
    /// The buffers that may overlap for all that LLVM knows, and whether each is written.
    pub(super) arguments: SmallVec<[(Value, bool); 4]>,
}

impl Iteration {
    pub(super) fn use_argument(&mut self, buffer: Value, writes: bool) {
        let has_room =
            self.arguments.len() as f64 <= MAX_OVERLAP_CHECKS || writes && self.overlap_checks() == 0.0;
        match self.arguments.iter_mut().find(|(other, _)| *other == buffer) {
            Some((_, written)) => *written |= writes,
            None if has_room => self.arguments.push((buffer, writes)),
            None => {}
        }
    }

    fn written_arguments(&self) -> f64 {
        self.arguments.iter().filter(|(_, written)| *written).count() as f64
    }

    pub fn overlap_checks(&self) -> f64 {
        let written = self.written_arguments();
        written * (self.arguments.len() as f64 - (written + 1.0) / 2.0)
    }

    /// Both in one iteration. The second finds in a register what they share, which may never be stored.
    pub fn merged(&self, other: &Self, shares_temporary: bool, same_iteration: bool) -> Self {
        let waits_for_memory = self.waits_for_memory || other.waits_for_memory;
        let is_ring = shares_temporary && (!same_iteration || waits_for_memory);
        let (saves_store, remainders) =
            (shares_temporary && !is_ring, if is_ring { 3.0 * (other.loads + 1.0) } else { 0.0 });
        let latency =
            |own: &Self| own.latency + if is_ring && own.waits_for_memory { FORWARDING } else { 0.0 };
        let (loads, stores) = (self.loads + other.loads, self.stores + other.stores);
        let saved = [f64::from(other.loads >= 1.0), f64::from(saves_store && self.stores >= 1.0)];
        let mut sum = Self {
            ops: self.ops + other.ops + remainders - saved[0] - saved[1],
            arithmetic: [0, 1].map(|form| self.arithmetic[form] + other.arithmetic[form]),
            loads: loads - saved[0],
            stores: stores - saved[1],
            // Gathers keep LLVM from interleaving the rest.
            gathers: 1.2 * (self.gathers + other.gathers),
            invariants: self.invariants + other.invariants,
            hoisted: self.hoisted + other.hoisted,
            shuffles: self.shuffles + other.shuffles,
            scattered_loads: self.scattered_loads + other.scattered_loads,
            streams: self.streams + other.streams - saved[0] - saved[1],
            spans_rows: self.spans_rows || other.spans_rows,
            chains: self.chains.max(other.chains),
            latency: latency(self).max(latency(other)),
            waits_for_memory: waits_for_memory && !is_ring,
            calls: self.calls + other.calls,
            // LLVM may or may not find it worth vectorising around calls.
            is_scalar: self.is_scalar || other.is_scalar || !same_iteration || self.calls + other.calls > 0.0,
            descends: self.descends || other.descends,
            has_siblings: self.has_siblings || other.has_siblings,
            element: self.element.max(other.element),
            arguments: SmallVec::from_slice(&self.arguments),
        };
        other.arguments.iter().for_each(|&(buffer, writes)| sum.use_argument(buffer, writes));
        sum
    }

    pub fn vectorises(&self) -> bool {
        !self.is_scalar && self.overlap_checks() <= if self.descends { 0.0 } else { MAX_OVERLAP_CHECKS }
    }

    pub(super) fn is_unrolled_by_llvm(&self, machine: &Machine, level: &Level) -> bool {
        level.is_constant && level.trips * (self.ops - self.hoisted + 2.0) <= machine.unroll_threshold
    }

    /// Whether LLVM unrolls the loop though it is too long to interleave, and so gathers across its rows.
    pub fn invites_gathers(&self, machine: &Machine, level: &Level) -> bool {
        level.trips > MAX_INTERLEAVED && self.is_unrolled_by_llvm(machine, level)
    }

    /// By what factor the estimate may be wrong. Gathers are hard to foresee, and so is what LLVM makes of a
    /// loop that it unrolls.
    pub fn doubt(&self, machine: &Machine, level: &Level) -> f64 {
        let doubt = |has_cause: bool| if has_cause { 1.5 } else { 1.0 };
        doubt(self.gathers > 0.0) * doubt(self.is_unrolled_by_llvm(machine, level))
    }

    /// The cycles of one iteration that is not vectorised, if it need not wait for another.
    pub fn scalar_cycles(&self) -> f64 {
        let accesses = self.loads + self.stores + self.gathers;
        let spills = (self.invariants - REGISTERS).max(0.0);
        self.arithmetic[0]
            .max((accesses + spills) / 2.0)
            .max(self.stores)
            .max((self.ops - self.hoisted) / 4.0)
            + 0.25
            + self.gathers / 4.0
            + self.calls
    }

    pub fn is_ordered_chain(&self) -> bool {
        self.is_scalar && self.latency > 0.0
    }

    /// The least that one iteration takes if LLVM packs its ordered chains into a vector, and gathers their terms.
    fn packed_cycles(&self) -> f64 {
        let is_packed = self.is_ordered_chain() && self.chains >= MIN_PACKED;
        if is_packed { GATHER.max(SHORT_GATHER / self.chains) * self.scattered_loads } else { 0.0 }
    }

    /// The cycles of the whole loop.
    pub fn cycles(&self, machine: &Machine, level: &Level) -> f64 {
        let (trips, is_unrolled) = (level.trips, self.is_unrolled_by_llvm(machine, level));
        // The processor overlaps a short chain with the next one.
        let (ops, window) = (trips * self.ops, 2.0 * machine.unroll_threshold.max(1.0));
        let waits = match self.latency {
            latency if latency > 0.0 && self.calls > 0.0 => latency + SPILL,
            latency if self.spans_rows => latency,
            latency if self.has_siblings => latency * (4.0 * ops / window).min(1.0),
            latency => latency * ops / (ops + window),
        };
        let crowding = 1.0 + (self.streams - STREAMS).max(0.0) / STREAMS;
        let scalar = (self.scalar_cycles() * crowding).max(waits).max(self.packed_cycles());
        let entry = match is_unrolled {
            true => 0.5,
            false if level.is_constant => 4.0 + self.invariants / 2.0,
            false => 12.0 + self.invariants / 2.0,
        };
        if !self.vectorises() {
            return entry + trips * scalar;
        }
        let lanes = (machine.vector / self.element.max(1.0)).max(1.0).floor();
        let accesses =
            self.loads + 2.0 * self.stores + self.shuffles + (self.invariants - REGISTERS).max(0.0);
        let vector = self.arithmetic[1].max(accesses * crowding).max(0.5)
            + lanes * (GATHER * self.gathers + self.calls);
        match is_unrolled {
            // Unrolled code gets no run-time checks, so it stays scalar where buffers may overlap.
            // Nor can one count on LLVM to see a reduction in it.
            true if self.overlap_checks() > 0.0 || self.latency > 0.0 => entry + trips * scalar,
            true => entry + (trips / lanes).ceil() * (vector - accesses / 2.0).min(lanes.min(trips) * scalar),
            false => {
                let check = if self.written_arguments() > 1.0 { FULL_CHECK } else { 1.0 };
                // LLVM takes four vectors at a time, and the rest by half vectors unless it has a reduction to finish.
                let rest = trips % if self.latency > 0.0 { 4.0 * lanes } else { (lanes / 2.0).ceil() };
                entry
                    + self.overlap_checks() * check
                    + ((trips - rest) / lanes).ceil() * vector
                    + rest * (self.scalar_cycles() + waits / 2.0)
            }
        }
    }
}
