//! Merges loops, so that every statement still runs exactly once.
//!
//! Each block is handled on its own, one level of loops at a time: nests that share a buffer are gathered
//! into groups, each group becomes one loop, and the bodies of the loops are handled in turn.

mod align;
mod axis;
mod block;
mod graph;
mod group;
mod reshape;
mod scan;
mod search;

use crate::dependence::FrameId;
use crate::function::Function;
use crate::tree::{Body, Node};

/// Innermost loops with this many iterations are worth keeping free of guards.
pub(crate) const LONG_LOOP: i64 = 64;

/// How closely two nests have to line up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    /// Iterations that share a cell run close together, so that it is still in the cache.
    Tight,
    /// Any legal interleaving will do.
    Loose,
}

/// What was done, and what is worth trying on the nests that are left.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub changed: bool,
    /// A group did not line up, but might as a single nest that can be reshaped.
    pub try_again: bool,
    pub try_recomputing: bool,
    pub try_loosely: bool,
    pub try_peeling: bool,
}

/// Where a block stands.
#[derive(Clone, Copy)]
struct Place {
    frame: FrameId,
    fit: Fit,
    /// In the body of a merged loop, where the nests are fused already and only depth is at stake.
    in_merged_loop: bool,
}

pub(crate) fn merge<'a>(function: &mut Function<'a>, bodies: &mut [Body<'a>], fit: Fit) -> Outcome {
    let mut merger = Merger { function, outcome: Outcome::default(), fit };
    for body in bodies {
        merger.outcome.changed |= merger.visit(&mut body.nodes, FrameId::FUNCTION, false);
    }
    merger.outcome
}

struct Merger<'f, 'a> {
    function: &'f mut Function<'a>,
    outcome: Outcome,
    fit: Fit,
}

impl<'a> Merger<'_, 'a> {
    /// Merges in a block and in all below it, and says whether that changed anything.
    fn visit(&mut self, nodes: &mut Vec<Node<'a>>, frame: FrameId, in_merged_loop: bool) -> bool {
        let fit = match in_merged_loop {
            true if self.function.options.maximal => Fit::Loose,
            true => Fit::Tight,
            false => self.fit,
        };
        let mut changed = nodes.iter().filter(|node| node.is_loop()).nth(1).is_some()
            && self.merge_block(nodes, Place { frame, fit, in_merged_loop });
        for node in nodes {
            match node {
                Node::Nest(nest) if nest.has_inner_loops() => {
                    let inside = self.function.enter_nest(nest, frame);
                    let in_merged_loop =
                        self.function.is_merged(nest) || in_merged_loop && nest.band.is_empty();
                    if self.visit(&mut nest.body, inside, in_merged_loop) {
                        changed = true;
                        nest.untouched = false;
                        nest.absorb_inner_nest(&self.function.algebra);
                    }
                }
                Node::Region(op, bodies) => {
                    for body in bodies {
                        let inside = self.function.enter_region(op, body, frame);
                        changed |= self.visit(&mut body.nodes, inside, false);
                    }
                }
                _ => {}
            }
        }
        changed
    }
}
