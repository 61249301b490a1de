//! The one cost model: how many cycles a part of the tree takes once LLVM has compiled it at `-O3`.
//!
//! A nest costs what its [`Statements`] cost, each under the loops around it. That is the sum of two terms:
//! the [`Iteration`] of the innermost loop (arithmetic, strides, whether it vectorises, chains of dependent
//! ops), and the lines that each level of cache misses. The model only chooses among legal plans, so an
//! error in it costs time and never a result.

mod iteration;
mod machine;
mod statements;
mod traffic;
mod work;

use affirun_ir::{Layout, MemRefOp, OpKind, Value, Values};
pub(crate) use iteration::Iteration;
pub(crate) use machine::Machine;
use smallvec::SmallVec;
pub(crate) use statements::Statements;
pub(crate) use work::{Work, runs};

use super::{Interval, Linear, Loop, Memory, Nest, Node, Scope, ScopeId, Space, Var};

/// What a size or trip count that is not known counts as.
pub(crate) const UNKNOWN_SIZE: i64 = 1000;

/// A loop as the model sees it. A schedule is a list of these, outermost first.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    pub iv: Value,
    pub step: f64,
    pub trips: f64,
    /// Whether the compiler knows the trip count.
    pub is_constant: bool,
    /// Whether its iterations are copies in the body of the innermost loop.
    pub is_unrolled: bool,
}

pub(crate) type Levels = SmallVec<[Level; 6]>;

/// The loops around a scope, each with the iterations in which the guards around the scope hold.
pub(crate) fn levels(space: &Space, scope: ScopeId) -> Levels {
    let loops = space.outwards(scope).filter_map(|(_, kind)| match kind {
        Scope::Loop(range, _) => {
            let values = space.value_interval(range.iv, scope).count();
            let most = values.map(|values| (values as f64 / range.step as f64).ceil());
            let known = range.trips().map(|trips| trips as f64);
            let trips = known.into_iter().chain(most).reduce(f64::min).unwrap_or(UNKNOWN_SIZE as f64);
            let (iv, step) = (range.iv, range.step as f64);
            Some(Level { iv, step, trips, is_constant: known.is_some(), is_unrolled: false })
        }
        _ => None,
    });
    let mut levels = Levels::new();
    loops.for_each(|level| levels.push(level));
    levels.reverse();
    levels
}

pub(crate) fn iterations(levels: &[Level]) -> f64 {
    levels.iter().map(|level| level.trips).product()
}

/// A quick count of the nodes that run when this one does, which says whether it is worth pricing.
pub(crate) fn rough_size(node: &Node) -> f64 {
    let size = |node: &Node| if matches!(node, Node::Op(_)) { 1.0 } else { rough_size(node) };
    let Node::Nest(nest) = node else { return 1.0 + node.children().map(size).sum::<f64>() };
    let trips: f64 = nest.band.iter().map(|range| range.trips().unwrap_or(UNKNOWN_SIZE) as f64).product();
    1.0 + trips * nest.body.iter().map(size).sum::<f64>()
}

/// The share of a scope's runs in which resolved conditions hold. One on no loop holds half the time.
pub(crate) fn share(space: &Space, conditions: &[Linear], scope: ScopeId) -> f64 {
    let mut narrowed: SmallVec<[(Value, Interval); 2]> = SmallVec::new();
    let mut share = 1.0;
    for condition in conditions {
        match *condition.terms() {
            [(Var::Value(iv), coefficient)] if space.is_iv(iv, scope) && !condition.overflowed() => {
                let holds = Interval::new(Some(-condition.constant()), None).solve(coefficient);
                match narrowed.iter_mut().find(|(other, _)| *other == iv) {
                    Some((_, known)) => *known = known.intersect(holds),
                    None => narrowed.push((iv, holds)),
                }
            }
            _ => share /= 2.0,
        }
    }
    let size = |interval: Interval| interval.count().unwrap_or(UNKNOWN_SIZE) as f64;
    let shares = narrowed.into_iter().map(|(iv, holds)| {
        let all = space.value_interval(iv, scope);
        (size(all.intersect(holds)) / size(all).max(1.0)).min(1.0)
    });
    share * shares.product::<f64>()
}

/// A temporary whose loads are to be replaced by some nodes, each at its own iteration of their loops.
#[derive(Clone, Copy)]
pub(crate) struct Inlined<'i, 'a> {
    pub nodes: &'i [Node<'a>],
    /// By the result of the load.
    pub iterations: &'i rustc_hash::FxHashMap<Value, Vec<(Value, Linear)>>,
}

/// What an innermost loop saves as long as the loop around it holds no other.
#[derive(Clone, Copy, Default)]
pub(crate) struct Isolation {
    /// Whether the outer loop is innermost once LLVM has unrolled what it can.
    pub is_flat: bool,
    /// The cycles saved where LLVM vectorises the outer loop, or where the nest is a `memcpy`.
    pub vectors: f64,
    /// Those saved where the processor starts on one row's chain of arithmetic before the last one has ended.
    pub chains: f64,
    /// Those of chains that have lost that to a merge, and that jamming will save instead unless they get a guard.
    pub jammed: f64,
    /// Those that a jam further out saves on a chain that runs on from row to row.
    pub long_chains: f64,
}

/// Prices parts of the tree.
pub(crate) struct Estimator<'e, 'a> {
    pub machine: Machine,
    pub values: &'e Values,
    pub memory: &'e Memory<'a>,
    pub space: &'e mut Space<'a>,
    pub inlined: Option<Inlined<'e, 'a>>,
}

impl<'a> Estimator<'_, 'a> {
    /// The cycles that a nest with these loops takes over the whole run of its function.
    pub fn nest(&mut self, nest: &Nest<'a>, band: &[Loop<'a>], scope: ScopeId) -> f64 {
        self.nest_among(nest, band, scope, false)
    }

    /// The same once its first loop has been merged, and so holds other loops too.
    pub fn merged_nest(&mut self, nest: &Nest<'a>, band: &[Loop<'a>], scope: ScopeId) -> f64 {
        if band.len() != 2 {
            return self.nest(nest, band, scope);
        }
        let outer = self.space.enter(&[], &band[..1], scope).1;
        self.nest_among(nest, &band[1..], outer, true)
    }

    fn nest_among(&mut self, nest: &Nest<'a>, band: &[Loop<'a>], scope: ScopeId, has_siblings: bool) -> f64 {
        let inside = self.space.enter(&nest.guard, band, scope).1;
        let (mut statements, levels) = (self.statements(nest), levels(self.space, inside));
        statements.has_siblings = has_siblings && band.len() == 1;
        let own = match nest.has_inner_loops() || band.is_empty() {
            true => statements.scalar_cycles(&self.machine, &levels),
            false => statements.cycles(&self.machine, &levels),
        };
        let loops = || nest.body.iter().filter(|node| node.has_loops());
        let has_siblings = loops().nth(1).is_some() || has_siblings && band.is_empty();
        let inner = loops().map(|node| match node {
            Node::Nest(inner) => self.nest_among(inner, &inner.band, inside, has_siblings),
            _ => self.node(node, inside),
        });
        own + inner.sum::<f64>()
    }

    pub fn node(&mut self, node: &Node<'a>, scope: ScopeId) -> f64 {
        match node {
            Node::Nest(nest) => self.nest(nest, &nest.band, scope),
            _ => node.children().map(|child| self.node(child, scope)).sum(),
        }
    }

    /// That of the one loop inside a nest's first, whose scope is `outer`. `rest` is the rest of its band, and it
    /// `updates` if it reads a buffer that it writes.
    pub fn isolation(
        &mut self,
        nest: &Nest<'a>,
        rest: &[Loop<'a>],
        outer: ScopeId,
        updates: bool,
    ) -> Isolation {
        let mut loops = nest.body.iter().filter(|node| node.has_loops());
        let (inner, band) = match (rest, loops.next(), loops.next()) {
            (_, None, _) => (nest, rest),
            ([], Some(Node::Nest(inner)), None) if !inner.has_inner_loops() => (&**inner, &inner.band[..]),
            _ => return Isolation::default(),
        };
        let is_copy = nest.untouched && matches!(nest.origin.kind, OpKind::MemRef(MemRefOp::Copy));
        let Some(trips) = band.last().and_then(Loop::trips) else { return Isolation::default() };
        let is_short = trips as f64 * (inner.body.len() + 2) as f64 <= self.machine.unroll_threshold;
        if !(is_short || updates || !inner.carried.is_empty()) || band.len() > 1 && !is_copy {
            return Isolation::default();
        }
        let inside = self.space.enter(&[], band, outer).1;
        let is_dense = |&buffer: &Value| {
            self.values.ty(buffer).as_memref().is_some_and(|ty| ty.layout == Layout::Identity)
        };
        let is_memcpy = is_copy && nest.origin.operands.iter().all(is_dense);
        let isolation =
            self.statements(inner).isolation(&self.machine, &levels(self.space, inside), is_memcpy);
        Isolation { is_flat: isolation.is_flat && band.len() == 1, ..isolation }
    }

    /// What stands in a nest's body outside its inner loops.
    pub fn statements(&mut self, nest: &Nest<'a>) -> Statements {
        Statements::new(nest, self.values, self.memory, &mut self.space.algebra, self.inlined)
    }
}
