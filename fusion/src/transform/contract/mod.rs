//! Shrinks each temporary of a merged loop to the part of it that is live at one time.
//!
//! Going inwards through the loops that hold all its accesses:
//! - If no two iterations touch one cell, each iteration reuses the same room, and the next loop is tried.
//! - If the cells of an iteration lie in a window that slides along a dimension, two cells that are a
//!   window's width apart are never live together, so that dimension becomes a ring.
//!
//! A load that saw an undefined cell may now see an old value, which refines it.

mod forward;
mod fresh;

use affirun_ir::{Attribute, Extent, MemRefOp, MemRefType, OpKind, Type, Value};
pub(crate) use fresh::fresh_temporaries;
use rustc_hash::{FxHashMap, FxHashSet};

use super::History;
use crate::Options;
use crate::analysis::cost::{Machine, UNKNOWN_SIZE, iterations, levels};
use crate::analysis::{
    Access, Body, Collector, Form, Interval, Linear, Memory, Node, Scope, ScopeId, Space, Span,
};
use crate::remark::Kind;

/// A dynamic dimension is given a fixed size only up to this, since the window may be an overestimate.
const MAX_FIXED_SIZE: i64 = 1 << 12;
/// Each store is compared with so many accesses.
const MAX_COMPARED: usize = 64;

/// The temporaries that shrink or go.
pub(crate) type Contractions<'a> = FxHashMap<Value, Contraction<'a>>;

/// What becomes of a temporary.
pub(crate) enum Contraction<'a> {
    /// Each load gives the value that the store before it was handed.
    Forwarded,
    Recomputed(Slice<'a>),
    Shrunk(Shrunk),
}

impl Contraction<'_> {
    pub fn owner(&self) -> Option<Value> {
        if let Self::Shrunk(shrunk) = self { shrunk.owner } else { None }
    }
}

/// The part of a producer's iteration that gives one cell.
pub(crate) struct Slice<'a> {
    pub nodes: Vec<Node<'a>>,
    pub stored: Value,
    /// For the result of each load, the producer's iteration.
    pub iterations: FxHashMap<Value, Vec<(Value, Linear)>>,
}

pub(crate) struct Shrunk {
    pub ty: Type,
    pub dims: Vec<Window>,
    /// Whether the dimensions are joined into one.
    pub is_flat: bool,
    /// The parallel loop each of whose iterations needs its own copy.
    pub owner: Option<Value>,
}

/// An index `x` becomes `x - origin`, modulo the size if it is a ring.
#[derive(Clone)]
pub(crate) struct Window {
    pub origin: Linear,
    pub size: Extent,
    pub ring: bool,
}

/// Unless this `is_final`, buffers that could shrink are left whole, since jamming may need more of them.
pub(crate) fn contract<'a>(
    mut collector: Collector<'_, 'a>,
    options: &Options,
    history: &mut History,
    bodies: &[Body<'a>],
    is_final: bool,
) -> Contractions<'a> {
    let mut accesses = Vec::with_capacity(collector.values.len());
    for body in bodies {
        let kind = if bodies.len() == 1 { Scope::Branch } else { Scope::Repeated };
        let scope = collector.space.push(ScopeId::FUNCTION, kind);
        collector.body(body, scope, &mut accesses);
    }
    let Collector { values, memory, space } = collector;
    let mut by_buffer: FxHashMap<Value, Vec<Access>> = FxHashMap::default();
    for access in accesses {
        if let Some(buffer) = access.base.and(access.temporary) {
            by_buffer.entry(buffer).or_default().push(access);
        }
    }
    let mut contractions = Contractions::default();
    for (buffer, accesses) in by_buffer {
        let is_merged = |(_, kind): (ScopeId, &Scope)| matches!(kind, Scope::Loop(range, _) if history.merged.contains(&range.iv));
        if accesses.iter().any(|access| access.kind.writes && space.outwards(access.scope).any(is_merged))
            && accesses.iter().all(|access| access.subscripts.iter().all(Option::is_some))
            && memory.is_plain_temporary(buffer, accesses.len(), &space.algebra)
            && let Some((old, alloc)) = values.ty(buffer).as_memref().zip(memory.allocation(buffer))
            && accesses.iter().all(|access| {
                access.can_be_affine(space, |value| space.outwards(space.home(value)).count() <= 1)
            })
            && let Some(contraction) = choose(space, memory, options, buffer, old, accesses)
            && (is_final || history.fresh.contains(&buffer) || matches!(contraction, Contraction::Forwarded))
        {
            history.remarks.add(alloc.position, || {
                let to = if let Contraction::Shrunk(shrunk) = &contraction {
                    Some(shrunk.ty.clone())
                } else {
                    None
                };
                let left = to.as_ref().and_then(Type::as_memref).map_or(Some(0), |ty| ty.bytes(None));
                let saved = old.bytes(None).zip(left).map(|(old, left)| old.saturating_sub(left));
                Kind::Contracted {
                    buffer: values.name(buffer).map(String::from),
                    from: old.clone().into(),
                    to,
                    saved,
                }
            });
            contractions.insert(buffer, contraction);
        }
    }
    contractions
}

/// Has the loops that own a buffer, and the copies of a contracted one, written out from the tree.
/// Says whether the nodes hold any.
pub(crate) fn regenerate(
    nodes: &mut [Node],
    contractions: &Contractions,
    owners: &FxHashSet<Value>,
    memory: &Memory,
) -> bool {
    nodes.iter_mut().fold(false, |found, node| match node {
        Node::Nest(nest) => {
            let is_contracted = |&buffer: &Value| contractions.contains_key(&memory.viewed(buffer));
            let holds_one = regenerate(&mut nest.body, contractions, owners, memory)
                || nest.band.iter().any(|range| owners.contains(&range.iv))
                || matches!(nest.origin.kind, OpKind::MemRef(MemRefOp::Copy))
                    && nest.origin.operands.iter().any(is_contracted);
            nest.untouched &= !holds_one;
            found || holds_one
        }
        Node::Region(_, bodies) => bodies
            .iter_mut()
            .fold(found, |found, body| regenerate(&mut body.nodes, contractions, owners, memory) | found),
        _ => found,
    })
}

fn choose<'a>(
    space: &Space<'a>,
    memory: &Memory,
    options: &Options,
    buffer: Value,
    old: &MemRefType,
    accesses: Vec<Access<'a>>,
) -> Option<Contraction<'a>> {
    let home = space.home(buffer);
    // In a region of several blocks, the accesses may stand in other blocks than the allocation.
    accesses.iter().all(|access| space.encloses(home, access.scope)).then_some(())?;
    if options.fast_mem_space.is_none() && forward::every_load_has_one_store(space, &accesses, false) {
        return Some(Contraction::Forwarded);
    }
    let whole = |&size| Window { origin: Linear::default(), size, ring: false };
    let mut shrinker = Shrinker {
        space,
        accesses,
        dims: old.shape.as_ref()?.iter().map(whole).collect(),
        owner: None,
        long_row: Machine::new(options).long_loop() / 2,
    };
    shrinker.descend(home);
    let Shrinker { accesses, dims, owner, .. } = shrinker;

    let mut new = MemRefType { shape: Some(dims.iter().map(|window| window.size).collect()), ..old.clone() };
    let is_small =
        new.bytes(None).is_some_and(|bytes| bytes <= options.local_buf_threshold.saturating_mul(1024));
    let fast_space = options.fast_mem_space.filter(|_| is_small);
    let has_one_cell = dims.iter().all(|window| window.size == Some(1));
    if fast_space.is_none() && forward::every_load_has_one_store(space, &accesses, has_one_cell) {
        return Some(Contraction::Forwarded);
    } else if new == *old || owner.is_some_and(|owner| !is_worth_allocating(space, options, owner, old, &new))
    {
        return None;
    } else if let Some(space) = fast_space {
        new.space = (space != 0).then(|| Attribute(space.to_string().into()));
    }
    // A stack buffer in a loop would live until the function returns, so it moves to the heap, if it is in that space.
    let is_on_stack = matches!(memory.allocation(buffer)?.kind, OpKind::MemRef(MemRefOp::Alloca));
    (owner.is_none() || !is_on_stack || old.space.is_none()).then_some(())?;
    // LLVM does not see that a quotient and a remainder step through neighbouring cells together.
    let is_collapsed = |access: &Access| {
        access
            .op
            .operands
            .iter()
            .flat_map(|&operand| memory.views(operand))
            .any(|view| matches!(view.kind, OpKind::MemRef(MemRefOp::CollapseShape(_))))
    };
    let cells = dims.iter().try_fold(1_i64, |cells, window| cells.checked_mul(window.size?));
    let is_flat =
        cells.is_some() && accesses.iter().any(is_collapsed) && accesses.iter().all(Access::is_one_cell);
    if is_flat {
        new.shape = Some(vec![cells]);
    }
    Some(Contraction::Shrunk(Shrunk {
        ty: new.into(),
        dims,
        is_flat,
        owner: owner.map(|owner| space.range(owner).0.iv),
    }))
}

/// Whether a buffer for each iteration of a parallel loop saves more traffic than it costs to allocate.
fn is_worth_allocating(
    space: &Space,
    options: &Options,
    owner: ScopeId,
    old: &MemRefType,
    new: &MemRefType,
) -> bool {
    let (machine, [old, new]) =
        (Machine::new(options), [old, new].map(|ty| ty.bytes(Some(UNKNOWN_SIZE as _)).unwrap_or(0) as f64));
    let lost = Machine::ALLOCATION - machine.refetch(2.0 * new, old);
    options.maximal || lost * iterations(&levels(space, owner)) <= machine.negligible
}

struct Shrinker<'f, 'a> {
    space: &'f Space<'a>,
    /// Their subscripts are kept relative to the origins.
    accesses: Vec<Access<'a>>,
    dims: Vec<Window>,
    owner: Option<ScopeId>,
    /// A row of so many cells is vectorised.
    long_row: i64,
}

impl Shrinker<'_, '_> {
    /// Goes on inside a scope on entry to which the buffer holds nothing of use.
    fn descend(&mut self, scope: ScopeId) -> Option<()> {
        let children: Vec<Option<ScopeId>> = self
            .accesses
            .iter()
            .map(|access| self.space.between(access.scope, scope).last().map(|(id, _)| id))
            .collect();
        if children.iter().any(|child| *child != children[0]) {
            return self.ring_with_outsiders(&children);
        }
        let child = children[0]?;
        let range = match self.space.kind(child) {
            // Its iterations are all live at once.
            Scope::Loop(range, _) if range.form == Form::Jammed => return None,
            Scope::Loop(range, _) => range,
            Scope::Condition(_) | Scope::Branch => return self.descend(child),
            Scope::Repeated | Scope::Concurrent => return None,
        };
        let hulls = self.hulls(&self.accesses, child);
        let is_apart = |hull: &Span| {
            let stride = hull.rate.saturating_mul(range.step).saturating_abs();
            hull.slack.count().is_some_and(|width| width <= stride)
        };
        if range.trips() != Some(1) && !hulls.iter().flatten().any(is_apart) {
            return if range.parallel { None } else { self.ring(hulls) };
        }
        self.owner = range.parallel.then_some(child).or(self.owner);
        for (dim, hull) in hulls.into_iter().enumerate() {
            let Some(hull) = hull else { continue };
            let Some((low, width)) = hull.slack.low().zip(self.smaller_size(dim, &hull)) else { continue };
            let origin = hull.offset.plus_times(&range.iv.into(), hull.rate).plus(low);
            for subscript in self.accesses.iter_mut().filter_map(|access| access.subscripts[dim].as_mut()) {
                *subscript = subscript.minus(&origin);
            }
            let origin = origin.plus_times(&self.dims[dim].origin, 1);
            self.dims[dim] = Window { origin, size: Some(width), ring: false };
        }
        self.descend(child)
    }

    /// For each dimension, what all the accesses touch in one iteration, if they move together.
    fn hulls(&self, accesses: &[Access], outer: ScopeId) -> Vec<Option<Span>> {
        let hull = |dim: usize| {
            let mut spans = accesses.iter().map(|access| Span::of(self.space, access, dim, outer));
            let first = spans.next().filter(|span| span.scale == 1)?;
            spans.try_fold(first, |hull, span| {
                let apart = self.space.interval(&span.offset.minus(&hull.offset), outer);
                (span.scale == 1 && span.rate == hull.rate)
                    .then(|| Span { slack: hull.slack.hull(span.slack + apart), ..hull })
            })
        };
        (0..self.dims.len()).map(hull).collect()
    }

    fn smaller_size(&self, dim: usize, hull: &Span) -> Option<i64> {
        hull.slack.count().filter(|&width| width > 0 && width < self.dims[dim].size.unwrap_or(MAX_FIXED_SIZE))
    }

    fn ring(&mut self, hulls: Vec<Option<Span>>) -> Option<()> {
        let (dim, width) = hulls.iter().enumerate().find_map(|(dim, hull)| {
            let hull = hull.as_ref().filter(|hull| hull.rate != 0)?;
            // A vector cannot wrap around.
            self.accesses
                .iter()
                .all(|access| access.width(dim) == 1)
                .then_some((dim, self.smaller_size(dim, hull)?))
        })?;
        // Where the remainder is taken for every cell of a long row, a mask is much cheaper than a division.
        let is_hot =
            dim + 1 == self.dims.len() && self.dims[dim].size.is_none_or(|size| size >= 4 * width.max(16));
        // But LLVM mixes the mask of a ring of rows into the address of each cell, and then does not vectorise.
        let has_long_rows =
            self.dims[dim + 1..].iter().any(|row| row.size.is_none_or(|size| size >= self.long_row));
        // Nor does it vectorise a loop that writes one row of a ring and touches another.
        let is_beside = |store: &Access, other: &Access| {
            store.kind.writes && store.scope == other.scope && store.subscripts[dim] != other.subscripts[dim]
        };
        if has_long_rows
            && self
                .accesses
                .iter()
                .any(|store| self.accesses.iter().take(MAX_COMPARED).any(|other| is_beside(store, other)))
        {
            return None;
        }
        let size = match is_hot {
            true => (width as u64).next_power_of_two() as i64,
            false => width + i64::from(has_long_rows && width > 1 && (width as u64).is_power_of_two()),
        };
        (self.dims[dim].size, self.dims[dim].ring) = (Some(size), true);
        Some(())
    }

    /// Accesses before a loop, such as the start of a recurrence, count as part of its first iteration,
    /// and those after it as part of its last.
    fn ring_with_outsiders(&mut self, children: &[Option<ScopeId>]) -> Option<()> {
        let runs = children.chunk_by(|a, b| a == b).filter(|run| run[0].is_some());
        let outer = runs.max_by_key(|run| run.len())?[0]?;
        let Scope::Loop(range, times) = self.space.kind(outer) else { return None };
        let start = children.iter().position(|&child| child == Some(outer))?;
        let end = start + children[start..].iter().take_while(|&&child| child == Some(outer)).count();
        if range.parallel || range.form == Form::Jammed || times.is_empty() {
            return None;
        }
        let mut hulls = self.hulls(&self.accesses[start..end], outer);
        for (dim, entry) in hulls.iter_mut().enumerate() {
            let before = self.accesses[..start].iter().map(|access| (access, times.low()));
            let mut outsiders =
                before.chain(self.accesses[end..].iter().map(|access| (access, times.high())));
            *entry = entry.take().and_then(|hull| {
                outsiders.try_fold(hull, |hull, (access, time)| {
                    let cells = self
                        .space
                        .interval(&access.subscripts[dim].as_ref()?.minus(&hull.offset), access.scope);
                    let slack = hull.slack.hull(cells - Interval::point(time?).times(hull.rate));
                    Some(Span { slack, ..hull })
                })
            });
        }
        self.ring(hulls)
    }
}
