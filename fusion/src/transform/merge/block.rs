//! Gathers the nests of one block into groups.

use affirun_ir::Position;
use rustc_hash::FxHashSet;

use super::graph::{Graph, NodeId, Obstacle};
use super::group::Group;
use super::scan::{Candidate, Scan, Sharing};
use super::search::search;
use super::{Merger, Place};
use crate::Mode;
use crate::analysis::Node;
use crate::analysis::cost::Machine;
use crate::remark::{Kind, Refusal};
use crate::transform::contract::fresh_temporaries;

enum Cluster<'a> {
    Other(Node<'a>),
    Loops(Box<Group<'a>>),
    Joined,
}

struct Block<'a> {
    graph: Graph,
    clusters: Vec<Cluster<'a>>,
    positions: Vec<Position>,
    place: Place,
}

impl<'a> Merger<'_, '_, 'a> {
    /// Merges the nests that stand directly in a block, and says whether there were any to merge.
    pub(super) fn merge_block(&mut self, nodes: &mut Vec<Node<'a>>, place: Place) -> bool {
        let Scan { graph, candidates, contents } =
            Scan::new(&mut self.editor.collector(), nodes, place.scope);
        if candidates.is_empty() {
            return false;
        }
        let fresh = match place.in_merged_loop {
            true => Vec::new(),
            false => fresh_temporaries(
                self.editor.memory,
                self.editor.space,
                contents.iter().map(|content| &content.accesses[..]),
                place.scope,
            ),
        };
        let machine = Machine::new(self.options);
        let positions = nodes.iter().map(Node::position).collect();
        let clusters = nodes.drain(..).zip(contents).map(|(node, content)| match (node, content.outer) {
            (Node::Nest(nest), Some(outer)) => {
                let mut group = Group::new(self.editor.space, nest, outer, content.accesses);
                if !place.is_small {
                    group.shape.price(self.editor, machine, &group.nests[0], &group.nests[0].band);
                }
                Cluster::Loops(group)
            }
            (node, _) => Cluster::Other(node),
        });
        let clusters: Vec<_> = clusters.collect();
        let is_elementwise = clusters.iter().all(|cluster| match cluster {
            Cluster::Loops(group) => group.shape.iteration.as_ref().is_some_and(|one| one.latency == 0.0),
            _ => true,
        });
        let mut block = Block { graph, clusters, positions, place: Place { is_elementwise, ..place } };

        let changed = self.join_candidates(&mut block, &candidates);
        if changed {
            self.history.fresh.extend(&fresh);
            nodes.extend(fresh.into_iter().map(Node::Fresh));
        }
        for id in block.graph.order() {
            match std::mem::replace(&mut block.clusters[id], Cluster::Joined) {
                Cluster::Other(node) => nodes.push(node),
                Cluster::Loops(group) => {
                    self.progress.try_peeling |= group.shape.may_need_peeling(self.editor.space, &machine);
                    self.progress.try_registers |= group.len() > 1
                        && group.shape.iteration.as_ref().is_some_and(|iteration| {
                            iteration.latency > 0.0 && iteration.overlap_checks() > 0.0
                        });
                    self.history.merged.extend(group.finish(self.editor, place.scope, nodes));
                }
                Cluster::Joined => unreachable!("the order lists whole clusters"),
            }
        }
        changed
    }

    fn join_candidates(&mut self, block: &mut Block<'a>, candidates: &[Candidate]) -> bool {
        // Producers go first: a sibling joined early can put a producer out of its consumer's reach.
        let sweeps: &[&[Sharing]] = match self.options.mode {
            Mode::Producer => &[&[Sharing::Flow]],
            Mode::Sibling => &[&[Sharing::Input]],
            Mode::Greedy => &[&[Sharing::Flow], &[Sharing::Flow, Sharing::Input, Sharing::Overwrite]],
        };
        let mut changed = false;
        let mut tried = FxHashSet::default();
        let mut refusals = Vec::new();
        for sweep in sweeps {
            for candidate in candidates.iter().filter(|candidate| sweep.contains(&candidate.sharing)) {
                let mut pair = candidate.nodes.map(|node| block.graph.find(node));
                if pair[0] == pair[1] {
                    continue;
                }
                pair.sort_by_key(|&cluster| block.graph.rank(cluster));
                if tried.contains(&pair.map(|cluster| (cluster, block.group(cluster).len()))) {
                    continue;
                }
                match self.join(block, pair, candidate) {
                    Ok(()) => changed = true,
                    Err(refusal) => {
                        let sizes = pair.map(|cluster| (cluster, block.group(cluster).len()));
                        tried.insert(sizes);
                        refusals.push((candidate, refusal, sizes.iter().any(|&(_, size)| size > 1)));
                    }
                }
            }
        }
        for (candidate, refusal, has_group) in refusals {
            if block.graph.find(candidate.nodes[0]) != block.graph.find(candidate.nodes[1]) {
                self.note_refusal(block, candidate, refusal, has_group);
            }
        }
        changed
    }

    fn join(
        &mut self,
        block: &mut Block<'a>,
        pair: [NodeId; 2],
        candidate: &Candidate,
    ) -> Result<(), Refusal> {
        let join = block.graph.plan_join(pair[0], pair[1]).map_err(|obstacle| match obstacle {
            Obstacle::Result => Refusal::NeedsResult,
            Obstacle::Between(node) => Refusal::Between(block.positions[node]),
            Obstacle::TooFar => Refusal::TooFar,
        })?;
        let plan = search(
            self.editor,
            self.options,
            pair.map(|cluster| block.group(cluster)),
            candidate.buffer,
            block.place,
        )?;
        let [first, second] = candidate.nodes.map(|node| block.positions[node]);
        self.history.remarks.add(second, || Kind::Merged {
            with: first,
            buffer: self.editor.values.name(candidate.buffer).map(String::from),
            shift: plan.alignment.shift,
            reshaped: plan.reshapings(),
            inner: block.place.in_merged_loop,
        });
        let [Cluster::Loops(earlier), Cluster::Loops(later)] =
            pair.map(|cluster| std::mem::replace(&mut block.clusters[cluster], Cluster::Joined))
        else {
            unreachable!("only nests are candidates")
        };
        let joined = block.graph.join(join);
        block.clusters[joined] =
            Cluster::Loops(Group::join([earlier, later], plan, &mut self.editor.space.algebra));
        Ok(())
    }

    fn note_refusal(&mut self, block: &Block, candidate: &Candidate, refusal: Refusal, has_group: bool) {
        if !block.place.in_merged_loop {
            let misaligned = refusal.is_misalignment();
            self.progress.try_again |= misaligned && has_group;
            self.progress.try_loosely |= misaligned && refusal != Refusal::Ranges;
            self.progress.try_recomputing |=
                candidate.sharing == Sharing::Flow && self.editor.memory.is_temporary(candidate.buffer);
        }
        let [first, second] = candidate.nodes.map(|node| block.positions[node]);
        self.history.remarks.add(second, || Kind::Refused {
            with: first,
            refusal,
            buffer: refusal.buffer().and_then(|buffer| self.editor.values.name(buffer)).map(String::from),
            inner: block.place.in_merged_loop,
        });
    }
}

impl<'a> Block<'a> {
    fn group(&self, cluster: NodeId) -> &Group<'a> {
        let Cluster::Loops(group) = &self.clusters[cluster] else {
            unreachable!("only nests are candidates")
        };
        group
    }
}
