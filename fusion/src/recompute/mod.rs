//! Replaces the loads of a temporary by the work that produced their cells, where merging could not bring
//! producer and consumers together.
//!
//! The temporary must have one store, in a perfect nest, and each load exactly one iteration of it that
//! wrote its cell. The slice is all of that iteration that the stored value needs. Running it again is
//! harmless when it writes nothing, carries nothing between iterations, and what it reads has not changed.

mod work;

use std::ops::RangeInclusive;

use affirun_ir::{AffineOp, OpKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use work::{Work, runs};

use crate::contract::{Contraction, bytes};
use crate::dependence::{Access, FrameId, covering_iteration};
use crate::function::Function;
use crate::index::Linear;
use crate::memory::Root;
use crate::remark::Kind;
use crate::tree::{Body, Node};

/// A slice is copied to at most this many loads, and holds at most this many ops.
const MAX_LOADS: usize = 16;
const MAX_OPS: usize = 256;

/// The part of a producer's iteration that gives one cell.
pub(crate) struct Slice<'a> {
    pub nodes: Vec<Node<'a>>,
    pub stored: Value,
    /// For the result of each load, the producer's iteration.
    pub iterations: FxHashMap<Value, Vec<(Value, Linear)>>,
}

/// Says whether anything was recomputed.
pub(crate) fn recompute<'a>(function: &mut Function<'a>, bodies: &mut [Body<'a>]) -> bool {
    bodies
        .iter_mut()
        .fold(false, |changed, body| visit(function, &mut body.nodes, FrameId::FUNCTION) | changed)
}

fn visit<'a>(function: &mut Function<'a>, nodes: &mut Vec<Node<'a>>, frame: FrameId) -> bool {
    if nodes.iter().filter(|node| node.is_loop()).nth(1).is_some()
        && recompute_in_block(function, nodes, frame)
    {
        return true;
    }
    nodes.iter_mut().fold(false, |changed, node| match node {
        Node::Nest(nest) if nest.has_inner_loops() && !function.is_merged(nest) => {
            let inside = function.enter_nest(nest, frame);
            let is_changed = visit(function, &mut nest.body, inside);
            nest.untouched &= !is_changed;
            changed || is_changed
        }
        Node::Region(op, bodies) => bodies.iter_mut().fold(changed, |changed, body| {
            let inside = function.enter_region(op, body, frame);
            visit(function, &mut body.nodes, inside) | changed
        }),
        _ => changed,
    })
}

/// A block's accesses.
struct Block<'s, 'a> {
    frame: FrameId,
    nodes: &'s [Node<'a>],
    /// For each temporary, its accesses and their nodes, in order.
    users: FxHashMap<Value, Vec<(usize, &'s Access<'a>)>>,
    /// For each root, the nodes that write it, in order.
    writers: FxHashMap<Root, Vec<usize>>,
}

fn recompute_in_block<'a>(function: &mut Function<'a>, nodes: &mut Vec<Node<'a>>, frame: FrameId) -> bool {
    let accesses: Vec<_> =
        nodes.iter().map(|node| accesses_of(function, std::slice::from_ref(node), frame)).collect();
    let mut block = Block { frame, nodes, users: FxHashMap::default(), writers: FxHashMap::default() };
    let mut temporaries = Vec::new();
    for (node, access) in
        accesses.iter().enumerate().flat_map(|(node, list)| list.iter().map(move |access| (node, access)))
    {
        if access.touch.writes {
            block.writers.entry(access.root).or_default().push(node);
        }
        if let Some(buffer) = access.base.filter(|&base| function.memory.is_temporary(base)) {
            block
                .users
                .entry(buffer)
                .or_insert_with(|| {
                    temporaries.push(buffer);
                    Vec::new()
                })
                .push((node, access));
        }
    }
    // A nest that gains or loses work waits for the next round before it is a producer.
    let mut busy = FxHashSet::default();
    let mut remainders = Vec::new();
    for buffer in temporaries {
        let users = &block.users[&buffer];
        if !busy.contains(&users[0].0)
            && let Some(remainder) = block.slice(function, buffer)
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

fn accesses_of<'a>(function: &mut Function<'a>, nodes: &[Node<'a>], frame: FrameId) -> Vec<Access<'a>> {
    let mut accesses = Vec::new();
    function.survey(nodes, frame, &mut accesses);
    accesses
}

impl<'a> Block<'_, 'a> {
    /// Plans to recompute a temporary, and gives what is left of its producer's body.
    fn slice(&self, function: &mut Function<'a>, buffer: Value) -> Option<Vec<Node<'a>>> {
        let users = &self.users[&buffer];
        let (&(producer, store), loads) = users.split_first()?;
        let Node::Nest(nest) = &self.nodes[producer] else { return None };
        let is_load = |&(node, load): &(usize, &Access)| {
            node != producer
                && self.nodes[node].is_loop()
                && matches!(load.op.kind, OpKind::Affine(AffineOp::Load(_)))
        };
        let is_simple = matches!(store.op.kind, OpKind::Affine(AffineOp::Store(_)))
            && nest.carried.is_empty()
            && function.is_plain_temporary(buffer, users.len())
            && (1..=MAX_LOADS).contains(&loads.len())
            && loads.iter().all(is_load);
        is_simple.then_some(())?;
        let at =
            nest.body.iter().position(|node| matches!(node, Node::Op(op) if std::ptr::eq(*op, store.op)))?;
        let stored = store.op.operands[0];
        let slice = chosen(
            &nest.body,
            &needed(function, &nest.body, Some(stored), vec![false; nest.body.len()]),
            true,
        );
        let is_small = slice.iter().map(Node::size).sum::<usize>() <= MAX_OPS;
        if !is_small
            || !slice.iter().all(Node::can_be_copied)
            || !self.is_repeatable(function, &slice, store.frame, producer..=loads.last()?.0)
        {
            return None;
        }
        let iteration = |(_, load): &(usize, &Access)| {
            Some((load.op.results[0], covering_iteration(function, store, load, self.frame)?))
        };
        let iterations = loads.iter().map(iteration).collect::<Option<_>>()?;
        let has_effect = nest
            .body
            .iter()
            .enumerate()
            .map(|(id, node)| id != at && !is_pure(function, node, store.frame))
            .collect();
        let stays = needed(function, &nest.body, None, has_effect);

        let position = self.nodes[producer].position();
        let buffer_name = function.values.name(buffer).map(String::from);
        let Some(extra) = self.extra_work(function, &slice, &chosen(&nest.body, &stays, false), users) else {
            function.history.remarks.add(position, || Kind::TooMuchWork { buffer: buffer_name });
            return None;
        };
        function.history.extra_work += extra;
        let saved = function.values.ty(buffer).as_memref().and_then(bytes);
        function.history.remarks.add(position, || Kind::Recomputed {
            buffer: buffer_name,
            loads: loads.len(),
            saved,
        });
        function
            .contractions
            .insert(buffer, Contraction::Recomputed(Slice { nodes: slice, stored, iterations }));
        Some(chosen(&nest.body, &stays, true))
    }

    fn is_repeatable(
        &self,
        function: &mut Function<'a>,
        slice: &[Node<'a>],
        frame: FrameId,
        during: RangeInclusive<usize>,
    ) -> bool {
        let is_written = |root: Root| {
            let writers = self.writers.get(&root).map_or(&[][..], Vec::as_slice);
            writers
                .get(writers.partition_point(|writer| writer < during.start()))
                .is_some_and(|writer| during.contains(writer))
        };
        // The producer is among those nodes, so this also rules out a slice that writes.
        accesses_of(function, slice, frame).iter().all(|access| !is_written(access.root))
    }

    /// The ops that recomputing adds, if the options allow that many.
    fn extra_work(
        &self,
        function: &mut Function<'a>,
        slice: &[Node<'a>],
        saved: &[Node<'a>],
        users: &[(usize, &Access)],
    ) -> Option<f64> {
        let store = users[0].1.frame;
        let copy = Work::of(function, slice, store, store);
        if function.options.maximal || copy.is_exact && copy.arithmetic == 0.0 && copy.all <= 1.0 {
            return Some(0.0);
        }
        let loads: f64 =
            users[1..].iter().map(|(_, load)| runs(function, load.frame, self.frame)).sum::<Option<f64>>()?;
        let stores = runs(function, store, self.frame).filter(|_| copy.is_exact)?;
        let saved = Work::of(function, saved, store, store);
        let nests = users.chunk_by(|a, b| a.0 == b.0).map(|run| std::slice::from_ref(&self.nodes[run[0].0]));
        let before: Vec<Work> = nests.map(|nest| Work::of(function, nest, self.frame, self.frame)).collect();

        // Arithmetic is held to the tolerance on its own too, so that saved loads and stores cannot pay for it.
        let all = ((copy.all - 1.0) * loads - saved.all * stores, before.iter().map(|work| work.all).sum());
        let arithmetic = (
            copy.arithmetic * loads - saved.arithmetic * stores,
            before.iter().map(|work| work.arithmetic).sum(),
        );
        let (spent, tolerance) = (function.history.extra_work, function.options.compute_tolerance);
        let fits =
            |(extra, before): (f64, f64)| extra <= 0.0 || spent + extra <= tolerance * (before - spent);
        (fits(all) && fits(arithmetic)).then_some(all.0.max(arithmetic.0).max(0.0))
    }
}

/// Whether the node only computes and reads.
fn is_pure<'a>(function: &mut Function<'a>, node: &Node<'a>, frame: FrameId) -> bool {
    accesses_of(function, std::slice::from_ref(node), frame).iter().all(|access| !access.touch.writes)
}

/// Which nodes are needed for `value` and for the nodes that are `kept` anyway.
fn needed(function: &Function, nodes: &[Node], value: Option<Value>, mut kept: Vec<bool>) -> Vec<bool> {
    let mut live: FxHashSet<Value> = value.into_iter().collect();
    value.into_iter().for_each(|value| {
        function.algebra.visit(&function.algebra.value(value), &mut |value| _ = live.insert(value))
    });
    for (node, kept) in nodes.iter().zip(&mut kept).rev() {
        *kept |= node.results().iter().any(|result| live.contains(result));
        if *kept {
            node.uses(&function.algebra, &mut |value| _ = live.insert(value));
        }
    }
    kept
}

fn chosen<'a>(nodes: &[Node<'a>], choices: &[bool], wanted: bool) -> Vec<Node<'a>> {
    nodes.iter().zip(choices).filter(|(_, choice)| **choice == wanted).map(|(node, _)| node.clone()).collect()
}
