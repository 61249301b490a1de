//! The ops of one loop body, reduced to what they cost under any order of the loops around them.

mod read;

use affirun_ir::Value;
use smallvec::SmallVec;

use super::iteration::MAX_INTERLEAVED;
use super::{Isolation, Iteration, Level, Levels, Machine, iterations, traffic};
use crate::analysis::Linear;

#[derive(Default)]
pub(crate) struct Statements {
    references: SmallVec<[Reference; 4]>,
    ops: f64,
    arithmetic: [f64; 2],
    calls: f64,
    /// Whether some op or branch has no vector form.
    is_scalar: bool,
    /// The longest path from `iter_args` to what is yielded for them.
    carried: Option<Chain>,
    /// Whether the loop around their innermost one holds other loops too.
    pub has_siblings: bool,
    /// Whether the results of jammed reductions are not stored in neighbouring cells.
    pub has_lone_results: bool,
}

/// The loads and stores of one cell.
pub(super) struct Reference {
    buffer: Value,
    /// In bytes from the start of the buffer.
    address: Linear,
    /// For each value that the address moves with, by how many bytes, and whether evenly.
    strides: SmallVec<[(Value, f64, bool); 3]>,
    pub element: f64,
    /// Whether it is read before it is written.
    reads: bool,
    pub writes: bool,
    uses: usize,
    is_allocated_here: bool,
    /// Whether the address depends on something that the body computes.
    is_indirect: bool,
    /// The path to its store from a load of the same buffer.
    chain: Chain,
}

#[derive(Clone, Copy, Default)]
struct Chain {
    latency: f64,
    /// Whether its ops have to keep their order.
    is_ordered: bool,
}

impl Reference {
    /// The bytes by which one iteration moves it, on average.
    pub fn stride(&self, level: &Level) -> f64 {
        self.along(level).map_or(0.0, |&(_, stride, _)| stride * level.step)
    }

    /// The bytes from another cell of its buffer to it, if they move together.
    pub fn offset_from(&self, other: &Self) -> Option<f64> {
        (other.buffer == self.buffer)
            .then(|| self.address.offset_from(&other.address))?
            .map(|bytes| bytes as f64)
    }

    fn is_even(&self, level: &Level) -> bool {
        !self.is_indirect && self.along(level).is_none_or(|&(.., is_even)| is_even)
    }

    fn moves(&self, level: &Level) -> bool {
        self.is_indirect || self.along(level).is_some()
    }

    fn along(&self, level: &Level) -> Option<&(Value, f64, bool)> {
        self.strides.iter().find(|(iv, ..)| *iv == level.iv)
    }
}

impl Statements {
    /// Whether a loop adds up into one cell or value.
    pub fn reduces_along(&self, level: &Level) -> bool {
        self.carried.is_some()
            || self.references.iter().any(|cell| cell.reads && cell.writes && !cell.moves(level))
    }

    /// Whether LLVM leaves jammed reductions scalar. It packs them if it can store the results as a vector, or if
    /// their terms are wide or come from a buffer of the function's own.
    pub fn stays_unpacked(&self, inner: &Level) -> bool {
        let is_gathered =
            |cell: &Reference| cell.moves(inner) && (cell.is_allocated_here || cell.element > 4.0);
        self.has_lone_results && !self.references.iter().any(is_gathered)
    }

    /// Whether the innermost loop is long, vectorises, and goes through each cell that it touches once and in order.
    /// No other order of the loops is then much faster.
    pub fn is_at_best(&self, machine: &Machine, levels: &[Level]) -> bool {
        let Some(inner) = levels.last() else { return true };
        let is_streamed = |cell: &Reference| {
            cell.is_even(inner)
                && cell.stride(inner).abs() == cell.element
                && levels.iter().all(|level| cell.moves(level))
        };
        let iteration = self.iteration(inner, &[]);
        inner.trips * iteration.element >= machine.vector
            && iteration.latency == 0.0
            && self.references.iter().all(is_streamed)
            && !self.gathers_across_rows(machine, levels)
    }

    /// Whether LLVM unrolls the innermost loop into a few copies. It then vectorises further out, or keeps
    /// the whole row in registers, and jamming only gets in its way.
    pub fn is_narrow(&self, machine: &Machine, inner: &Level) -> bool {
        let iteration = self.iteration(inner, &[]);
        iteration.is_unrolled_by_llvm(machine, inner) && inner.trips <= 8.0
    }

    /// By what factor the estimate may be wrong.
    pub fn doubt(&self, machine: &Machine, levels: &[Level]) -> f64 {
        let inner = levels.iter().rfind(|level| !level.is_unrolled);
        inner.map_or(1.0, |inner| self.iteration(inner, levels).doubt(machine, inner))
    }

    /// The same, with `iter_args` kept in a row of cells along a loop.
    pub fn with_accumulators(mut self, along: &Level, buffer: Value, element: f64) -> Self {
        if let Some(chain) = self.carried.take() {
            let (address, strides) =
                (along.iv.into(), [(along.iv, element / along.step, true)].into_iter().collect());
            let (reads, writes, is_allocated_here, is_indirect) = (true, true, true, false);
            self.references.push(Reference {
                buffer,
                address,
                strides,
                element,
                reads,
                writes,
                uses: 2,
                is_allocated_here,
                is_indirect,
                chain,
            });
        }
        self
    }

    /// One iteration of `inner`, which holds a copy of the statements for each iteration of the unrolled levels.
    pub fn iteration(&self, inner: &Level, levels: &[Level]) -> Iteration {
        let first_unrolled = levels.iter().position(|level| level.is_unrolled).unwrap_or(levels.len());
        let unrolled = || levels[first_unrolled..].iter().filter(|level| level.is_unrolled);
        let copies: f64 = unrolled().map(|level| level.trips).product();
        let parent = levels.iter().rfind(|level| !level.is_unrolled && level.iv != inner.iv);
        let mut iteration = Iteration {
            ops: self.ops * copies,
            arithmetic: self.arithmetic.map(|cycles| cycles * copies),
            calls: self.calls * copies,
            chains: if self.carried.is_some() { copies } else { 0.0 },
            latency: self.carried.map_or(0.0, |chain| chain.latency),
            is_scalar: self.is_scalar || self.carried.is_some_and(|chain| chain.is_ordered),
            has_siblings: self.has_siblings,
            ..Iteration::default()
        };
        for (at, cell) in self.references.iter().enumerate() {
            let count: f64 = unrolled().filter(|level| cell.moves(level)).map(|level| level.trips).product();
            let (stride, [reads, writes]) = (cell.stride(inner), [cell.reads, cell.writes].map(f64::from));
            iteration.ops += count * (reads + writes);
            iteration.element = iteration.element.max(cell.element);
            if !cell.is_allocated_here {
                iteration.use_argument(cell.buffer, cell.writes);
                iteration.descends |= parent.is_some_and(|parent| cell.stride(parent) < 0.0);
            }
            if !cell.moves(inner) {
                iteration.invariants += count;
                // After jamming, the pass itself keeps the cells of arguments in registers.
                let is_hoisted = cell.is_allocated_here || copies > 1.0;
                iteration.hoisted += if is_hoisted { count * (reads + writes) } else { 0.0 };
                if cell.reads && cell.writes {
                    iteration.latency = iteration.latency.max(cell.chain.latency * copies / count);
                    iteration.spans_rows |= parent.is_some_and(|parent| !cell.moves(parent));
                    iteration.chains = iteration.chains.max(count);
                    iteration.is_scalar |= cell.chain.is_ordered;
                }
                continue;
            }
            if unrolled().any(|level| cell.stride(level).abs() > cell.element) {
                iteration.scattered_loads += count * reads;
            }
            let cells = (stride / cell.element).abs();
            if cell.is_even(inner) && cells <= count.clamp(4.0, MAX_INTERLEAVED) {
                // LLVM loads the cells in between too, and shuffles.
                iteration.loads += count * reads;
                iteration.stores += count * writes;
                iteration.shuffles += count * (reads + 2.0 * writes) * (cells.clamp(1.0, 4.0) - 1.0);
            } else {
                iteration.gathers += count * (reads + 2.0 * writes) * if cells < 1.0 { 0.6 } else { 1.0 };
            }
            let distance = |other: &Reference| {
                Some(cell.offset_from(other)? / stride)
                    .filter(|distance| distance.abs() < inner.trips.min(64.0))
            };
            if !self.references[..at].iter().any(|other| distance(other).is_some()) {
                iteration.streams += count;
            }
            let is_read_later = |other: &Reference| {
                other.reads && distance(other).is_some_and(|trips| trips > 0.0 && trips.fract() == 0.0)
            };
            if cell.writes && self.references.iter().any(is_read_later) {
                iteration.is_scalar = true;
                iteration.latency = iteration.latency.max(cell.chain.latency);
                iteration.waits_for_memory = true;
            }
        }
        iteration.chains *= f64::from(!self.stays_unpacked(inner));
        iteration
    }

    /// The cycles that they take under these loops, of which one at least is not unrolled.
    pub fn cycles(&self, machine: &Machine, levels: &[Level]) -> f64 {
        let plain = self.core_cycles(machine, levels) + self.traffic_cycles(machine, levels);
        self.across_rows(machine, levels).map_or(plain, |cycles| plain.min(cycles))
    }

    /// The same if LLVM unrolls the innermost loop and vectorises the next, which then takes many rows at a time.
    fn across_rows(&self, machine: &Machine, levels: &[Level]) -> Option<f64> {
        let [around @ .., outer, inner] = levels else { return None };
        let may_unroll =
            !self.has_siblings && !inner.is_unrolled && inner.trips <= machine.unroll_threshold / 3.0;
        let iteration = may_unroll.then(|| self.iteration(inner, levels))?;
        let mut unrolled =
            Levels::from_slice(iteration.is_unrolled_by_llvm(machine, inner).then_some(levels)?);
        unrolled[around.len() + 1].is_unrolled = true;
        let across = Some(self.iteration(outer, &unrolled)).filter(Iteration::vectorises)?;
        let core = self.core_cycles_of(machine, &unrolled, around.len(), &across);
        let lanes = (machine.vector / iteration.element.max(1.0)).clamp(1.0, outer.trips.max(1.0));
        unrolled[around.len()] = Level { step: outer.step * lanes, trips: outer.trips / lanes, ..*outer };
        unrolled.push(Level { trips: lanes, ..*outer });
        Some(core + self.traffic_cycles(machine, &unrolled))
    }

    /// The part of that which goes to missing the caches.
    pub fn traffic_cycles(&self, machine: &Machine, levels: &[Level]) -> f64 {
        traffic::cycles(machine, &self.references, levels)
    }

    /// The same in a loop that holds other loops, which LLVM does not vectorise.
    pub fn scalar_cycles(&self, machine: &Machine, levels: &[Level]) -> f64 {
        let Some(inner) = levels.last() else { return 0.0 };
        iterations(levels) * self.iteration(inner, &[]).scalar_cycles() + self.traffic_cycles(machine, levels)
    }

    /// What they take if all is in the first cache.
    pub fn core_cycles(&self, machine: &Machine, levels: &[Level]) -> f64 {
        let Some(at) = levels.iter().rposition(|level| !level.is_unrolled) else { return f64::INFINITY };
        self.core_cycles_of(machine, levels, at, &self.iteration(&levels[at], levels))
    }

    /// The same, given an iteration of the last level that is not unrolled, which is number `at`.
    pub fn core_cycles_of(
        &self,
        machine: &Machine,
        levels: &[Level],
        at: usize,
        iteration: &Iteration,
    ) -> f64 {
        let entries: f64 =
            levels[..at].iter().filter(|level| !level.is_unrolled).map(|level| level.trips).product();
        let cycles = entries * iteration.cycles(machine, &levels[at]);
        if self.has_siblings || !iteration.is_unrolled_by_llvm(machine, &levels[at]) {
            return cycles;
        }
        // Once the loop is unrolled, LLVM may vectorise the one around it.
        let mut unrolled = Levels::from_slice(levels);
        unrolled[at].is_unrolled = true;
        let across = self.core_cycles(machine, &unrolled);
        if self.gathers_across_rows(machine, levels) { across.max(cycles) } else { cycles.min(across) }
    }

    /// Whether LLVM unrolls the innermost loop and vectorises the next, though the rows are too long to interleave.
    fn gathers_across_rows(&self, machine: &Machine, levels: &[Level]) -> bool {
        let mut rolled = (0..levels.len()).rev().filter(|&at| !levels[at].is_unrolled);
        let (Some(inner), Some(outer)) = (rolled.next(), rolled.next()) else { return false };
        let may_unroll = !self.has_siblings && levels[inner].trips <= machine.unroll_threshold / 4.0;
        if !may_unroll || !self.iteration(&levels[inner], levels).invites_gathers(machine, &levels[inner]) {
            return false;
        }
        let mut unrolled = Levels::from_slice(levels);
        unrolled[inner].is_unrolled = true;
        let across = self.iteration(&levels[outer], &unrolled);
        levels[outer].trips >= machine.vector / across.element
            && across.vectorises()
            && across.gathers > 0.0
            && across.calls == 0.0
    }

    /// What they save while their innermost loop has no siblings.
    pub(super) fn isolation(&self, machine: &Machine, levels: &[Level], is_memcpy: bool) -> Isolation {
        let [outer @ .., inner] = levels else { return Isolation::default() };
        let mut iteration = self.iteration(inner, levels);
        let mut best = self.core_cycles_of(machine, levels, outer.len(), &iteration);
        if is_memcpy && iteration.overlap_checks() > 0.0 {
            best = best.min(2.0 * iterations(levels) * iteration.element / machine.vector);
        }
        let overlapped = iterations(outer) * iteration.cycles(machine, inner);
        let spans_rows = iteration.is_ordered_chain() && iteration.spans_rows && levels.len() > 2;
        let across = self.across_rows(machine, levels).map(|all| all - self.traffic_cycles(machine, levels));
        best = best.min(across.unwrap_or(best));
        let waits = overlapped * (1.0 - 1.0 / iteration.latency.max(1.0));
        iteration.has_siblings = true;
        Isolation {
            is_flat: iteration.is_unrolled_by_llvm(machine, inner),
            // What LLVM loses by vectorising the outer loop is no reason to merge, since a jam prevents it too.
            vectors: (overlapped - best).max(0.0),
            chains: iterations(outer) * iteration.cycles(machine, inner) - overlapped,
            jammed: 0.0,
            long_chains: if spans_rows && waits > machine.worth_scheduling() { waits } else { 0.0 },
        }
    }
}
