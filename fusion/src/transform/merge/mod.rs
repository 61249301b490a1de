//! Merges loops, so that every statement still runs exactly once.
//!
//! Each block is handled on its own, one level of loops at a time: nests that share a buffer are gathered
//! into groups, each group becomes one loop, and the bodies of the loops are handled in turn.

mod align;
mod axis;
mod benefit;
mod block;
mod graph;
mod group;
mod reshape;
mod scan;
mod search;

use super::{Editor, History};
use crate::Options;
use crate::analysis::cost::{iterations, levels, rough_size};
use crate::analysis::{Body, Node, ScopeId};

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
pub(crate) struct Progress {
    pub changed: bool,
    /// A group did not line up, but might as a single nest that can be reshaped.
    pub try_again: bool,
    pub try_recomputing: bool,
    pub try_loosely: bool,
    pub try_peeling: bool,
    /// A merged innermost loop reduces, perhaps into a cell that LLVM cannot keep in a register.
    pub try_registers: bool,
}

/// Where a block stands.
#[derive(Clone, Copy)]
struct Place {
    scope: ScopeId,
    fit: Fit,
    /// In the body of a merged loop, where the nests are fused already and only depth is at stake.
    in_merged_loop: bool,
    /// How often it runs in one call of its function.
    runs: f64,
    /// Whether each of its nests is too small to lose more than what is negligible, and so is not priced.
    is_small: bool,
    /// Whether each of its nests is priced as one loop, whose iterations need not wait for each other.
    is_elementwise: bool,
}

pub(crate) fn merge<'a>(
    editor: &mut Editor<'_, 'a>,
    options: &Options,
    history: &mut History,
    bodies: &mut [Body<'a>],
    fit: Fit,
) -> Progress {
    let mut merger = Merger { editor, options, history, progress: Progress::default(), fit };
    for body in bodies {
        merger.progress.changed |= merger.visit(&mut body.nodes, ScopeId::FUNCTION, false);
    }
    merger.progress
}

struct Merger<'m, 'e, 'a> {
    editor: &'m mut Editor<'e, 'a>,
    options: &'m Options,
    history: &'m mut History,
    progress: Progress,
    fit: Fit,
}

impl<'a> Merger<'_, '_, 'a> {
    /// Merges in a block and in all below it, and says whether that changed anything.
    fn visit(&mut self, nodes: &mut Vec<Node<'a>>, scope: ScopeId, in_merged_loop: bool) -> bool {
        let fit = match in_merged_loop {
            true if self.options.maximal => Fit::Loose,
            true => Fit::Tight,
            false => self.fit,
        };
        let mut changed = nodes.iter().filter(|node| node.is_loop()).nth(1).is_some() && {
            let (runs, negligible) =
                (iterations(&levels(self.editor.space, scope)), self.options.negligible_cycles);
            let is_small =
                nodes.iter().all(|node| !node.is_loop() || runs * rough_size(node) <= negligible as f64);
            self.merge_block(
                nodes,
                Place { scope, fit, in_merged_loop, runs, is_small, is_elementwise: false },
            )
        };
        for node in nodes {
            match node {
                Node::Nest(nest) if nest.has_inner_loops() => {
                    let inside = self.editor.space.enter_nest(nest, scope);
                    let in_merged_loop =
                        self.history.is_merged(nest) || in_merged_loop && nest.band.is_empty();
                    if self.visit(&mut nest.body, inside, in_merged_loop) {
                        changed = true;
                        nest.untouched = false;
                        nest.absorb_inner_nest(&self.editor.space.algebra);
                    }
                }
                Node::Region(op, bodies) => {
                    for body in bodies {
                        let inside = self.editor.space.enter_region(op, body, scope);
                        changed |= self.visit(&mut body.nodes, inside, false);
                    }
                }
                _ => {}
            }
        }
        changed
    }
}
