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

use affirun_ir::{Attribute, Extent, MemRefType, Type, Value};
pub(crate) use fresh::fresh_temporaries;
use rustc_hash::{FxHashMap, FxHashSet};

use super::History;
use crate::Options;
use crate::analysis::{Access, Body, Collector, Interval, Linear, Node, Scope, ScopeId, Space, Span};
use crate::remark::Kind;

/// A dynamic dimension is given a fixed size only up to this, since the window may be an overestimate.
const MAX_FIXED_SIZE: i64 = 1 << 12;

/// The temporaries that shrink or go.
pub(crate) type Contractions<'a> = FxHashMap<Value, Contraction<'a>>;

/// What becomes of a temporary.
pub(crate) enum Contraction<'a> {
    /// Each load gives the value that the store before it was handed.
    Forwarded,
    Recomputed(Slice<'a>),
    Shrunk(Shrunk),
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

pub(crate) fn contract<'a>(
    mut collector: Collector<'_, 'a>,
    options: &Options,
    history: &mut History,
    bodies: &mut [Body<'a>],
) -> Contractions<'a> {
    let mut accesses = Vec::new();
    for body in &*bodies {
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
            && let Some(contraction) = choose(space, options, buffer, old, accesses)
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
    let owners = contractions.values().filter_map(|contraction| match contraction {
        Contraction::Shrunk(shrunk) => shrunk.owner,
        _ => None,
    });
    let owners: FxHashSet<Value> = owners.collect();
    if !owners.is_empty() {
        bodies.iter_mut().for_each(|body| _ = touch_owners(&mut body.nodes, &owners));
    }
    contractions
}

/// A loop that gets a buffer has to be written out from the tree. Says whether the nodes hold one.
fn touch_owners(nodes: &mut [Node], owners: &FxHashSet<Value>) -> bool {
    nodes.iter_mut().fold(false, |found, node| match node {
        Node::Nest(nest) => {
            let holds_one = touch_owners(&mut nest.body, owners)
                || nest.band.iter().any(|range| owners.contains(&range.iv));
            nest.untouched &= !holds_one;
            found || holds_one
        }
        Node::Region(_, bodies) => {
            bodies.iter_mut().fold(found, |found, body| touch_owners(&mut body.nodes, owners) | found)
        }
        _ => found,
    })
}

fn choose<'a>(
    space: &Space<'a>,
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
    let mut shrinker =
        Shrinker { space, accesses, dims: old.shape.as_ref()?.iter().map(whole).collect(), owner: None };
    shrinker.descend(home);
    let Shrinker { accesses, dims, owner, .. } = shrinker;

    let mut new = MemRefType { shape: Some(dims.iter().map(|window| window.size).collect()), ..old.clone() };
    let is_small =
        new.bytes(None).is_some_and(|bytes| bytes <= options.local_buf_threshold.saturating_mul(1024));
    let fast_space = options.fast_mem_space.filter(|_| is_small);
    let has_one_cell = dims.iter().all(|window| window.size == Some(1));
    if fast_space.is_none() && forward::every_load_has_one_store(space, &accesses, has_one_cell) {
        return Some(Contraction::Forwarded);
    } else if new == *old {
        return None;
    } else if let Some(space) = fast_space {
        new.space = (space != 0).then(|| Attribute(space.to_string().into()));
    }
    Some(Contraction::Shrunk(Shrunk { ty: new.into(), dims, owner }))
}

struct Shrinker<'f, 'a> {
    space: &'f Space<'a>,
    /// Their subscripts are kept relative to the origins.
    accesses: Vec<Access<'a>>,
    dims: Vec<Window>,
    owner: Option<Value>,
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
        self.owner = range.parallel.then_some(range.iv).or(self.owner);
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
                .all(|access| access.widths[dim] == 1)
                .then_some((dim, self.smaller_size(dim, hull)?))
        })?;
        // Where the remainder is taken for every cell of a long row, a mask is much cheaper than a division.
        let is_hot =
            dim + 1 == self.dims.len() && self.dims[dim].size.is_none_or(|size| size >= 4 * width.max(16));
        let size = if is_hot { (width as u64).next_power_of_two() as i64 } else { width };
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
        if range.parallel || times.is_empty() {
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
