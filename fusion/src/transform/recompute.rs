//! Replaces the loads of a temporary by the work that produced their cells, where merging could not bring
//! producer and consumers together.
//!
//! The temporary must have one store, in a perfect nest, and each load exactly one iteration of it that
//! wrote its cell. The slice is all of that iteration that the stored value needs. Running it again is
//! harmless when it writes nothing, carries nothing between iterations, and what it reads has not changed.

use std::ops::RangeInclusive;

use affirun_ir::{AffineOp, OpKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::contract::Slice;
use super::{Contraction, Contractions, Editor, History};
use crate::Options;
use crate::analysis::cost::{Estimator, Inlined, Machine, Work, runs};
use crate::analysis::{Access, Algebra, Body, Nest, Node, Root, ScopeId, covering_iteration};
use crate::remark::{Cycles, Kind};

/// A slice is copied to at most this many loads, and holds at most this many ops.
const MAX_LOADS: usize = 16;
const MAX_OPS: usize = 256;

/// Says whether anything was recomputed.
pub(crate) fn recompute<'a>(
    editor: &mut Editor<'_, 'a>,
    options: &Options,
    history: &mut History,
    bodies: &mut [Body<'a>],
    contractions: &mut Contractions<'a>,
) -> bool {
    let mut recomputer = Recomputer { editor, options, history, contractions };
    bodies
        .iter_mut()
        .fold(false, |changed, body| recomputer.visit(&mut body.nodes, ScopeId::FUNCTION) | changed)
}

struct Recomputer<'r, 'e, 'a> {
    editor: &'r mut Editor<'e, 'a>,
    options: &'r Options,
    history: &'r mut History,
    contractions: &'r mut Contractions<'a>,
}

/// A block's accesses.
struct Block<'s, 'a> {
    scope: ScopeId,
    nodes: &'s [Node<'a>],
    /// For each temporary, its accesses and their nodes, in order.
    users: FxHashMap<Value, Vec<(usize, &'s Access<'a>)>>,
    /// For each root, the nodes that write it, in order.
    writers: FxHashMap<Root, Vec<usize>>,
}

impl<'a> Recomputer<'_, '_, 'a> {
    fn visit(&mut self, nodes: &mut Vec<Node<'a>>, scope: ScopeId) -> bool {
        if nodes.iter().filter(|node| node.is_loop()).nth(1).is_some() && self.block(nodes, scope) {
            return true;
        }
        nodes.iter_mut().fold(false, |changed, node| match node {
            Node::Nest(nest) if nest.has_inner_loops() && !self.history.is_merged(nest) => {
                let inside = self.editor.space.enter_nest(nest, scope);
                let is_changed = self.visit(&mut nest.body, inside);
                nest.untouched &= !is_changed;
                changed || is_changed
            }
            Node::Region(op, bodies) => bodies.iter_mut().fold(changed, |changed, body| {
                let inside = self.editor.space.enter_region(op, body, scope);
                self.visit(&mut body.nodes, inside) | changed
            }),
            _ => changed,
        })
    }

    fn block(&mut self, nodes: &mut Vec<Node<'a>>, scope: ScopeId) -> bool {
        let accesses: Vec<_> = nodes
            .iter()
            .map(|node| self.editor.collector().accesses(std::slice::from_ref(node), scope))
            .collect();
        let mut block = Block { scope, nodes, users: FxHashMap::default(), writers: FxHashMap::default() };
        let mut temporaries = Vec::new();
        for (node, access) in
            accesses.iter().enumerate().flat_map(|(node, list)| list.iter().map(move |access| (node, access)))
        {
            if access.kind.writes {
                block.writers.entry(access.root).or_default().push(node);
            }
            if let Some(buffer) = access.base.and(access.temporary) {
                let users = block.users.entry(buffer).or_default();
                temporaries.extend(users.is_empty().then_some(buffer));
                users.push((node, access));
            }
        }
        // A nest that gains or loses work waits for the next round before it is a producer.
        let mut busy = FxHashSet::default();
        let mut remainders = Vec::new();
        for buffer in temporaries {
            let users = &block.users[&buffer];
            if !busy.contains(&users[0].0)
                && let Some(remainder) = self.slice(&block, buffer)
            {
                busy.extend(users.iter().map(|(node, _)| *node));
                remainders.push((users[0].0, remainder));
            }
        }
        let changed = !remainders.is_empty();
        for (producer, body) in remainders {
            if let Node::Nest(nest) = &mut nodes[producer] {
                // A nest with no loops and no body is written out as nothing.
                if body.is_empty() {
                    (nest.guard, nest.band) = (Vec::new(), Vec::new());
                }
                (nest.body, nest.untouched) = (body, false);
            }
        }
        changed
    }

    /// Plans to recompute a temporary, and gives what is left of its producer's body.
    fn slice(&mut self, block: &Block<'_, 'a>, buffer: Value) -> Option<Vec<Node<'a>>> {
        let users = &block.users[&buffer];
        let (&(producer, store), loads) = users.split_first()?;
        let Node::Nest(nest) = &block.nodes[producer] else { return None };
        let is_load = |&(node, load): &(usize, &Access)| {
            node != producer
                && block.nodes[node].is_loop()
                && matches!(load.op.kind, OpKind::Affine(AffineOp::Load(_)))
        };
        let is_simple = matches!(store.op.kind, OpKind::Affine(AffineOp::Store(_)))
            && nest.carried.is_empty()
            && self.editor.memory.is_plain_temporary(buffer, users.len(), &self.editor.space.algebra)
            && (1..=MAX_LOADS).contains(&loads.len())
            && users.iter().all(|(_, access)| access.can_be_affine(self.editor.space, |_| false))
            && loads.iter().all(is_load);
        is_simple.then_some(())?;
        let at =
            nest.body.iter().position(|node| matches!(node, Node::Op(op) if std::ptr::eq(*op, store.op)))?;
        let stored = store.op.operands[0];
        let slice = chosen(
            &nest.body,
            &needed(&self.editor.space.algebra, &nest.body, Some(stored), vec![false; nest.body.len()]),
            true,
        );
        let is_small = slice.iter().map(Node::size).sum::<usize>() <= MAX_OPS;
        if !is_small
            || !slice.iter().all(Node::can_be_copied)
            || !self.is_repeatable(block, &slice, store.scope, producer..=loads.last()?.0)
        {
            return None;
        }
        let iteration = |(_, load): &(usize, &Access)| {
            Some((load.op.results[0], covering_iteration(self.editor.space, store, load, block.scope)?))
        };
        let iterations = loads.iter().map(iteration).collect::<Option<_>>()?;
        let mut writes = |node| {
            self.editor
                .collector()
                .accesses(std::slice::from_ref(node), store.scope)
                .iter()
                .any(|access| access.kind.writes)
        };
        let has_effect = nest.body.iter().enumerate().map(|(id, node)| id != at && writes(node)).collect();
        let stays = needed(&self.editor.space.algebra, &nest.body, None, has_effect);

        let position = block.nodes[producer].position();
        let buffer_name = self.editor.values.name(buffer).map(String::from);
        let Some(extra) = self.extra_work(block, &slice, &chosen(&nest.body, &stays, false), users) else {
            self.history.remarks.add(position, || Kind::TooMuchWork { buffer: buffer_name });
            return None;
        };
        let remainder = Nest { body: chosen(&nest.body, &stays, true), ..(**nest).clone() };
        if let Some(cycles) =
            self.slowdown(block, users, Inlined { nodes: &slice, iterations: &iterations }, &remainder)
        {
            self.history.remarks.add(position, || Kind::SlowerRecomputed { buffer: buffer_name, cycles });
            return None;
        }
        self.history.extra_work += extra;
        let saved = self.editor.values.ty(buffer).bytes(None);
        self.history.remarks.add(position, || Kind::Recomputed {
            buffer: buffer_name,
            loads: loads.len(),
            saved,
        });
        self.contractions.insert(buffer, Contraction::Recomputed(Slice { nodes: slice, stored, iterations }));
        Some(remainder.body)
    }

    /// What the cost model makes of the nests as they are and with the slice at the loads, if the second is slower.
    fn slowdown(
        &mut self,
        block: &Block<'_, 'a>,
        users: &[(usize, &Access)],
        inlined: Inlined<'_, 'a>,
        remainder: &Nest<'a>,
    ) -> Option<Cycles> {
        (!self.options.maximal).then_some(())?;
        let machine = Machine::new(self.options);
        let mut estimator = self.editor.estimator(machine);
        let nests = || users.chunk_by(|a, b| a.0 == b.0).map(|run| &block.nodes[run[0].0]);
        let before: f64 = nests().map(|nest| estimator.node(nest, block.scope)).sum();
        let left = if remainder.body.is_empty() {
            0.0
        } else {
            estimator.nest(remainder, &remainder.band, block.scope)
        };
        let mut estimator = Estimator { inlined: Some(inlined), ..estimator };
        let after = left + nests().skip(1).map(|nest| estimator.node(nest, block.scope)).sum::<f64>();
        (after > before + machine.negligible).then_some(Cycles(before, after))
    }

    fn is_repeatable(
        &mut self,
        block: &Block<'_, 'a>,
        slice: &[Node<'a>],
        scope: ScopeId,
        during: RangeInclusive<usize>,
    ) -> bool {
        let is_written = |root: Root| {
            let writers = block.writers.get(&root).map_or(&[][..], Vec::as_slice);
            writers
                .get(writers.partition_point(|writer| writer < during.start()))
                .is_some_and(|writer| during.contains(writer))
        };
        // The producer is among those nodes, so this also rules out a slice that writes.
        self.editor.collector().accesses(slice, scope).iter().all(|access| !is_written(access.root))
    }

    /// The ops that recomputing adds, if the options allow that many.
    fn extra_work(
        &mut self,
        block: &Block<'_, 'a>,
        slice: &[Node<'a>],
        saved: &[Node<'a>],
        users: &[(usize, &Access)],
    ) -> Option<f64> {
        let store = users[0].1.scope;
        let copy = Work::of(self.editor.space, slice, store, store);
        if self.options.maximal || copy.is_exact && copy.arithmetic == 0.0 && copy.all <= 1.0 {
            return Some(0.0);
        }
        let loads: f64 = users[1..]
            .iter()
            .map(|(_, load)| runs(self.editor.space, load.scope, block.scope))
            .sum::<Option<f64>>()?;
        let stores = runs(self.editor.space, store, block.scope).filter(|_| copy.is_exact)?;
        let saved = Work::of(self.editor.space, saved, store, store);
        let nests = users.chunk_by(|a, b| a.0 == b.0).map(|run| std::slice::from_ref(&block.nodes[run[0].0]));
        let before: Vec<Work> =
            nests.map(|nest| Work::of(self.editor.space, nest, block.scope, block.scope)).collect();

        // Arithmetic is held to the tolerance on its own too, so that saved loads and stores cannot pay for it.
        let all = ((copy.all - 1.0) * loads - saved.all * stores, before.iter().map(|work| work.all).sum());
        let arithmetic = (
            copy.arithmetic * loads - saved.arithmetic * stores,
            before.iter().map(|work| work.arithmetic).sum(),
        );
        let (spent, tolerance) = (self.history.extra_work, self.options.compute_tolerance);
        let fits =
            |(extra, before): (f64, f64)| extra <= 0.0 || spent + extra <= tolerance * (before - spent);
        (fits(all) && fits(arithmetic)).then_some(all.0.max(arithmetic.0).max(0.0))
    }
}

/// Which nodes are needed for `value` and for the nodes that are `kept` anyway.
fn needed(algebra: &Algebra, nodes: &[Node], value: Option<Value>, mut kept: Vec<bool>) -> Vec<bool> {
    let mut live: FxHashSet<Value> = value.into_iter().collect();
    value
        .into_iter()
        .for_each(|value| algebra.visit(&algebra.value(value), &mut |value| _ = live.insert(value)));
    for (node, kept) in nodes.iter().zip(&mut kept).rev() {
        *kept |= node.results().iter().any(|result| live.contains(result));
        if *kept {
            node.uses(algebra, &mut |value| _ = live.insert(value));
        }
    }
    kept
}

fn chosen<'a>(nodes: &[Node<'a>], choices: &[bool], wanted: bool) -> Vec<Node<'a>> {
    nodes.iter().zip(choices).filter(|(_, choice)| **choice == wanted).map(|(node, _)| node.clone()).collect()
}
