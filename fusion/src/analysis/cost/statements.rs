//! The ops of one loop body, reduced to what they cost under any order of the loops around them.

use affirun_ir::{AffineBinary, Layout, Op, Type, Value, Values};
use smallvec::SmallVec;

use super::machine::OpCost;
use super::{Inlined, Isolation, Iteration, Level, Levels, Machine, UNKNOWN_SIZE, iterations, traffic};
use crate::analysis::memory::subscripted;
use crate::analysis::{Algebra, Linear, Memory, Nest, Node, Start, Var};

/// Only so many cells of a body are told apart, which keeps the pass linear.
const MAX_REFERENCES: usize = 96;
/// LLVM loads and shuffles whole vectors for cells that are up to so far apart, if all in between are used too.
const MAX_INTERLEAVED: f64 = 8.0;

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

struct Reader<'r, 'a> {
    statements: Statements,
    values: &'r Values,
    memory: &'r Memory<'a>,
    algebra: &'r mut Algebra,
    inlined: Option<Inlined<'r, 'a>>,
    /// The latest values that depend on an entry of `iter_args` or on a load, with that entry or buffer.
    chains: SmallVec<[(Value, Value, Chain); 16]>,
    indices: SmallVec<[Value; 4]>,
}

impl Statements {
    pub(super) fn new<'a>(
        nest: &Nest<'a>,
        values: &Values,
        memory: &Memory<'a>,
        algebra: &mut Algebra,
        inlined: Option<Inlined<'_, 'a>>,
    ) -> Self {
        let (statements, chains, indices) = Default::default();
        let mut reader = Reader { statements, values, memory, algebra, inlined, chains, indices };
        let mut longest = None;
        let arguments = nest.carried.iter().filter_map(|carried| match carried.start {
            Start::Argument { argument, .. } => Some((argument, carried.next)),
            Start::Reduction(_) => None,
        });
        reader.chains.extend(arguments.clone().map(|(argument, _)| (argument, argument, Chain::default())));
        reader.nodes(&nest.body);
        if !nest.carried.is_empty() {
            let unknown = Chain { latency: 3.0, is_ordered: true };
            let chains = arguments.map(|(argument, next)| reader.chain(next, argument).unwrap_or(unknown));
            longest = Some(chains.reduce(Chain::longer).unwrap_or(unknown));
        }
        let mut statements = reader.statements;
        statements.carried = longest;
        // As in a merged loop, LLVM may not find it worth vectorising around calls.
        statements.is_scalar |= inlined.is_some() && statements.calls > 0.0;
        // A temporary that lives in one cell of one iteration becomes a register.
        statements
            .references
            .retain(|cell| cell.reads || memory.temporary_accesses(cell.buffer) != Some(cell.uses));
        statements
    }

    /// Whether a loop adds up into one cell or value.
    pub fn reduces_along(&self, level: &Level) -> bool {
        self.carried.is_some()
            || self.references.iter().any(|cell| cell.reads && cell.writes && !cell.moves(level))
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
    }

    /// Whether LLVM unrolls the innermost loop into a few copies. It then vectorises further out, or keeps
    /// the whole row in registers, and jamming only gets in its way.
    pub fn is_narrow(&self, machine: &Machine, inner: &Level) -> bool {
        let iteration = self.iteration(inner, &[]);
        iteration.is_unrolled_by_llvm(machine, inner) && inner.trips <= 8.0
    }

    /// By what factor the estimate may be wrong. Gathers are hard to foresee, and so is what LLVM makes of a
    /// loop that it unrolls.
    pub fn doubt(&self, machine: &Machine, levels: &[Level]) -> f64 {
        let Some(inner) = levels.iter().rfind(|level| !level.is_unrolled) else { return 1.0 };
        let iteration = self.iteration(inner, levels);
        let doubt = |has_cause: bool| if has_cause { 1.5 } else { 1.0 };
        doubt(iteration.gathers > 0.0) * doubt(iteration.is_unrolled_by_llvm(machine, inner))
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
                iteration.hoisted += if cell.is_allocated_here { count * (reads + writes) } else { 0.0 };
                if cell.reads && cell.writes {
                    iteration.latency = iteration.latency.max(cell.chain.latency * copies / count);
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
        cycles.min(self.core_cycles(machine, &unrolled))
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
        iteration.has_siblings = true;
        Isolation {
            is_flat: iteration.is_unrolled_by_llvm(machine, inner),
            vectors: overlapped - best,
            chains: iterations(outer) * iteration.cycles(machine, inner) - overlapped,
            jammed: 0.0,
        }
    }
}

impl Chain {
    fn longer(self, other: Self) -> Self {
        Self { latency: self.latency.max(other.latency), is_ordered: self.is_ordered || other.is_ordered }
    }
}

impl<'a> Reader<'_, 'a> {
    fn nodes(&mut self, nodes: &[Node<'a>]) {
        for node in nodes {
            match node {
                Node::Op(op) => self.op(op),
                Node::Nest(_) | Node::Region(..) if !node.has_loops() => {
                    self.statements.is_scalar = true;
                    self.statements.ops += 2.0;
                    node.children().for_each(|child| self.nodes(std::slice::from_ref(child)));
                }
                _ => {}
            }
        }
    }

    fn chain(&self, value: Value, source: Value) -> Option<Chain> {
        let mut latest = self.chains.iter().rev().take(MAX_REFERENCES);
        latest.find(|entry| (entry.0, entry.1) == (value, source)).map(|entry| entry.2)
    }

    fn op(&mut self, op: &Op) {
        let result = op.results.first().copied();
        if let Some((inlined, result)) = self.inlined.zip(result)
            && let Some(iteration) = inlined.iterations.get(&result)
        {
            iteration.iter().for_each(|(iv, form)| self.algebra.define(*iv, form.clone()));
            self.nodes(inlined.nodes);
            return iteration.iter().for_each(|(iv, _)| self.algebra.undefine(*iv));
        }
        match result.filter(|&result| *self.values.ty(result) == Type::Index) {
            Some(index) if self.algebra.is_defined(index) => return,
            index => self.indices.extend(index),
        }
        if self.access(op).is_some() {
            return;
        }
        let (cost, statements) = (OpCost::of(op, self.values), &mut self.statements);
        statements.ops += f64::from(cost.scalar > 0.0);
        statements.calls += cost.call;
        statements.arithmetic[0] += cost.scalar;
        statements.arithmetic[1] += cost.vector.unwrap_or(0.0);
        statements.is_scalar |= cost.vector.is_none();
        let Some(result) = result else { return };
        let end = self.chains.len();
        for at in end.saturating_sub(MAX_REFERENCES)..end {
            let (value, source, chain) = self.chains[at];
            if op.operands.contains(&value) {
                let chain = Chain {
                    latency: chain.latency + cost.latency,
                    is_ordered: chain.is_ordered || !cost.is_associative,
                };
                let has_room = self.chains.len() < end + 4;
                match self.chains[end..].iter_mut().find(|entry| entry.1 == source) {
                    Some(entry) => entry.2 = entry.2.longer(chain),
                    None if has_room => self.chains.push((result, source, chain)),
                    None => {}
                }
            }
        }
    }

    fn access(&mut self, op: &Op) -> Option<()> {
        let access = subscripted(op, self.values)?;
        let (buffer, ty) = (access.memref, self.values.ty(access.memref).as_memref()?);
        let element = ty.element.bytes(None).unwrap_or(8).min(1 << 16) as i64;
        let (mut address, mut size, mut is_indirect) = (Linear::default(), element, false);
        let (shape, subscripts) = (ty.shape.as_ref()?, access.subscripts(self.values, self.algebra)?);
        for (dim, subscript) in subscripts.iter().enumerate().rev() {
            let stride = match &ty.layout {
                Layout::Strided { strides, .. } => {
                    strides[dim].map_or(size, |stride| stride.saturating_mul(element))
                }
                _ => size,
            };
            match subscript {
                Some(subscript) => address = address.plus_times(subscript, stride),
                None => is_indirect = true,
            }
            size = size.saturating_mul(shape[dim].unwrap_or(UNKNOWN_SIZE));
        }
        self.statements.is_scalar |= access.is_vector();
        let stored = access.writes.then(|| self.chain(op.operands[0], buffer)).flatten().unwrap_or_default();
        let references = &mut self.statements.references;
        let mut chain = Chain::default();
        if let Some(cell) =
            references.iter_mut().find(|cell| cell.buffer == buffer && cell.address == address)
        {
            (cell.uses, cell.writes) = (cell.uses + 1, cell.writes || access.writes);
            cell.chain = cell.chain.longer(stored);
            chain = cell.chain;
        } else if references.len() < MAX_REFERENCES {
            let mut strides = SmallVec::new();
            add_strides(self.algebra, &address, 1.0, true, &mut strides);
            references.push(Reference {
                buffer,
                is_indirect: is_indirect || strides.iter().any(|(value, ..)| self.indices.contains(value)),
                address,
                strides,
                element: element as f64,
                reads: !access.writes,
                writes: access.writes,
                uses: 1,
                is_allocated_here: self.memory.allocation(self.memory.viewed(buffer)).is_some(),
                chain: stored,
            });
        } else {
            self.statements.ops += 1.0;
        }
        self.chains.extend(op.results.first().map(|&loaded| (loaded, buffer, chain)));
        Some(())
    }
}

fn add_strides(
    algebra: &Algebra,
    form: &Linear,
    scale: f64,
    is_even: bool,
    strides: &mut SmallVec<[(Value, f64, bool); 3]>,
) {
    for &(var, coefficient) in form.terms() {
        let scale = scale * coefficient as f64;
        match var {
            Var::Value(value) => match strides.iter_mut().find(|(other, ..)| *other == value) {
                Some(known) => *known = (value, known.1 + scale, false),
                None => strides.push((value, scale, is_even)),
            },
            Var::Atom(id) => {
                let atom = algebra.atom(id);
                let factor = match (atom.operator, atom.divisor()) {
                    (AffineBinary::FloorDiv, Some(divisor)) => 1.0 / divisor as f64,
                    (AffineBinary::Mul, _) => UNKNOWN_SIZE as f64,
                    _ => 1.0,
                };
                add_strides(algebra, &atom.left, scale * factor, false, strides);
            }
        }
    }
}
