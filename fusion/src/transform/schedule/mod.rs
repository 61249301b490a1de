//! Orders loops for the machine. Each cell's arithmetic keeps its order, since every dependence does.
//!
//! Before merging, each nest gets the innermost loop that suits it best, so that merging can weigh what it
//! would give up. After merging, outer loops are jammed and long rows are tiled. One test,
//! [`may_sink`], makes all of that legal.

mod blocking;
mod jam;
mod order;
mod split;

use affirun_ir::Value;
pub(super) use blocking::best_blocking;
use rustc_hash::FxHashMap;

use super::{Editor, History};
use crate::Options;
use crate::analysis::cost::{Machine, iterations, levels, rough_size};
use crate::analysis::{Access, Body, Loop, Nest, Node, ScopeId, Start, may_sink};
use crate::remark::{Change, Cycles, Kind, Name};

/// A plan has to save this share of a nest's time.
const MIN_GAIN: f64 = 0.2;
/// A body with more nodes is left as it is.
const MAX_NODES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    BeforeMerging,
    AfterMerging,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Scheduled {
    pub changed: bool,
    /// There are copies of statements or new buffers, which analyses see only once the tree is written out.
    pub has_grown: bool,
}

pub(crate) fn schedule<'a>(
    editor: &mut Editor<'_, 'a>,
    options: &Options,
    history: &mut History,
    bodies: &mut [Body<'a>],
    stage: Stage,
) -> Scheduled {
    let mut scheduler =
        Scheduler { editor, machine: Machine::new(options), history, stage, done: Scheduled::default() };
    bodies.iter_mut().for_each(|body| _ = scheduler.visit(&mut body.nodes, ScopeId::FUNCTION));
    scheduler.done
}

/// Whether two nests of some block share a buffer. A function with nothing to fuse is not scheduled.
pub(crate) fn has_candidates(editor: &Editor, nodes: &[Node]) -> bool {
    let mut first_users = FxHashMap::default();
    let mut is_shared = false;
    let has_pair = nodes.iter().filter(|node| node.is_loop()).enumerate().any(|(at, nest)| {
        nest.uses(&editor.space.algebra, &mut |value| {
            is_shared |=
                editor.memory.roots(value).iter().any(|&root| *first_users.entry(root).or_insert(at) != at);
        });
        is_shared
    });
    has_pair
        || nodes.iter().any(|node| match node {
            Node::Nest(nest) => nest.has_inner_loops() && has_candidates(editor, &nest.body),
            Node::Region(_, bodies) => bodies.iter().any(|body| has_candidates(editor, &body.nodes)),
            _ => false,
        })
}

struct Scheduler<'s, 'e, 'a> {
    editor: &'s mut Editor<'e, 'a>,
    machine: Machine,
    history: &'s mut History,
    stage: Stage,
    done: Scheduled,
}

impl<'a> Scheduler<'_, '_, 'a> {
    /// Says whether anything changed.
    fn visit(&mut self, nodes: &mut Vec<Node<'a>>, scope: ScopeId) -> bool {
        let (mut changed, mut at, runs) = (false, 0, iterations(&levels(self.editor.space, scope)));
        while let Some(node) = nodes.get_mut(at) {
            let mut around = [Vec::new(), Vec::new()];
            let is_small = node.children().next().is_none()
                || runs * rough_size(node) <= self.machine.worth_scheduling();
            match node {
                _ if is_small => {}
                Node::Nest(nest) if !nest.is_shared => {
                    let is_changed = self.nest(nest, scope, &mut around);
                    nest.untouched &= !is_changed;
                    changed |= is_changed;
                }
                Node::Region(op, bodies) => {
                    for body in bodies {
                        let inside = self.editor.space.enter_region(op, body, scope);
                        changed |= self.visit(&mut body.nodes, inside);
                    }
                }
                _ => {}
            }
            let ([before, after], length) = (around, nodes.len());
            if !before.is_empty() {
                nodes.splice(at + 1..at + 1, after);
                nodes.splice(at..at, before);
            }
            at += 1 + nodes.len() - length;
        }
        self.done.changed |= changed;
        changed
    }

    /// What has to stand before and after the nest goes to `around`.
    fn nest(&mut self, nest: &mut Nest<'a>, scope: ScopeId, around: &mut [Vec<Node<'a>>; 2]) -> bool {
        if !nest.has_inner_loops() {
            // Only a reduction is worth unrolling, and a single loop has no other order.
            let has_choices =
                nest.band.len() > 1 || self.stage == Stage::BeforeMerging && !nest.carried.is_empty();
            return has_choices
                && nest.is_perfect()
                && nest.body.len() <= MAX_NODES
                && self.perfect(nest, scope).is_some();
        }
        let is_changed = match self.stage {
            Stage::BeforeMerging => self.split(nest, scope, around).is_some(),
            Stage::AfterMerging => self.jam_outer(nest, scope).is_some(),
        };
        let inside = self.editor.space.enter_nest(nest, scope);
        is_changed || self.visit(&mut nest.body, inside)
    }

    fn perfect(&mut self, nest: &mut Nest<'a>, scope: ScopeId) -> Option<()> {
        let inside = self.editor.space.enter_nest(nest, scope);
        nest.body.iter().all(Node::can_be_copied).then_some(())?;
        match self.stage {
            Stage::BeforeMerging => {
                self.unroll(nest, inside).or_else(|| self.interchange(nest, scope, inside))
            }
            Stage::AfterMerging => self.jam_perfect(nest, scope, inside),
        }
    }

    fn pays(&self, cycles: Cycles) -> bool {
        self.gains(cycles, MIN_GAIN)
    }

    fn gains(&self, Cycles(before, after): Cycles, share: f64) -> bool {
        before - after > (share * before).max(self.machine.worth_scheduling())
    }

    /// Whether the loop at `depth` in the band may go inside all the loops that follow it there and in the body.
    /// Its bounds and those of the shared loops are the caller's concern.
    fn may_sink(&mut self, nest: &Nest<'a>, depth: usize, scope: ScopeId) -> bool {
        // The iterations share a fresh buffer, though each seems to have its own.
        if !nest.carried.is_empty()
            || nest.body.iter().any(|node| node.any(&|node| matches!(node, Node::Fresh(_))))
        {
            return false;
        }
        let inside = self.editor.space.enter_nest(nest, scope);
        let mut accesses: Vec<(usize, Access)> = Vec::new();
        for (part, nodes) in nest.parts().enumerate() {
            accesses.extend(
                self.editor.collector().accesses(nodes, inside).into_iter().map(|access| (part, access)),
            );
        }
        let space = &*self.editor.space;
        let (outer, _) =
            space.outwards(inside).nth(nest.band.len() - 1 - depth).expect("a scope for each loop");
        may_sink(space, &accesses, outer)
    }

    /// Whether the bounds of the loops are safe to work out early, and do not depend on `iv`.
    fn are_independent(&self, loops: &[Loop], iv: Value) -> bool {
        let algebra = &self.editor.space.algebra;
        let mut bounds = loops.iter().flat_map(Loop::bounds).map(|bound| algebra.resolve(bound));
        bounds.all(|bound| !algebra.may_trap(&bound) && !algebra.mentions(&bound, &mut |value| value == iv))
    }

    /// Whether a perfect nest in the body of `outer` runs the same loops in each of its iterations.
    fn is_uniform(&self, outer: &Nest, inner: &Nest) -> bool {
        let algebra = &self.editor.space.algebra;
        let defined = outer.body.iter().flat_map(Node::results);
        let mut is_used = false;
        for bound in inner.band.iter().flat_map(Loop::bounds) {
            is_used |= algebra
                .mentions(&algebra.resolve(bound), &mut |value| defined.clone().any(|other| other == value));
        }
        inner.is_perfect()
            && inner.guard.is_empty()
            && inner.band.iter().all(|range| !range.parallel)
            && inner.carried.iter().all(|carried| matches!(carried.start, Start::Argument { .. }))
            && !is_used
            && outer.band.last().is_some_and(|range| self.are_independent(&inner.band, range.iv))
    }

    fn name(&self, range: &Loop) -> Name {
        self.editor.values.name(range.iv).map(String::from)
    }

    fn note(&mut self, nest: &Nest, changes: Vec<Change>, cycles: Option<Cycles>) {
        let position = nest.band.first().map_or(nest.origin, |range| range.origin).position;
        self.history.remarks.add(position, || Kind::Scheduled { changes, cycles });
    }
}
