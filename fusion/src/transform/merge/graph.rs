//! The order that a block's nodes must keep, as clusters of them are joined.
//!
//! A node has edges only to the last writer and the latest readers of each root, so the graph is as large
//! as the block. The clusters are kept in an order that respects it. Two can be joined when no path leads
//! from one to the other through a third; the search for one looks only at the clusters between the two,
//! and moves what it meets out of the way.

use smallvec::SmallVec;

/// How many edges one search may follow, and how many the searches of a block may on average, once they have
/// used up their head start. That keeps the pass linear.
const SEARCH_BUDGET: usize = 2_000;
const AVERAGE_BUDGET: usize = 48;
const HEAD_START: usize = 10 * SEARCH_BUDGET;

/// A node's place in its block.
pub(super) type NodeId = usize;

#[derive(Clone, Copy)]
struct Edge {
    node: NodeId,
    /// The later node uses a result of the earlier one.
    carries_value: bool,
}

const BACK: usize = 0;
const FORTH: usize = 1;

struct Cluster {
    /// The cluster that it was joined to, or itself.
    parent: NodeId,
    /// Its slot, and its place there.
    rank: (usize, usize),
    edges: [SmallVec<[Edge; 2]>; 2],
    /// The last search that met it.
    seen: usize,
}

pub(super) struct Graph {
    clusters: Vec<Cluster>,
    /// The clusters that have been moved to each node's place, if any have. Stale entries stay.
    slots: Vec<Vec<NodeId>>,
    searches: usize,
    /// The edges that all searches have followed.
    followed: usize,
}

/// Why two clusters cannot be joined.
pub(super) enum Obstacle {
    /// The later one needs a result of the earlier.
    Result,
    /// This node has to run between them.
    Between(NodeId),
    TooFar,
}

/// A way to join two clusters.
pub(super) struct Join {
    /// The cluster that stays where it is, and the one that comes to it.
    stays: NodeId,
    comes: NodeId,
    /// The clusters that have to move with the one that comes.
    dragged: Vec<NodeId>,
    direction: usize,
}

impl Graph {
    pub fn new(nodes: usize) -> Self {
        let cluster = |node| Cluster { parent: node, rank: (node, 0), edges: Default::default(), seen: 0 };
        Self {
            clusters: (0..nodes).map(cluster).collect(),
            slots: vec![Vec::new(); nodes],
            searches: 0,
            followed: 0,
        }
    }

    pub fn add_edge(&mut self, from: NodeId, to: NodeId, carries_value: bool) {
        let known = self.clusters[from].edges[FORTH]
            .last()
            .is_some_and(|edge| edge.node == to && edge.carries_value >= carries_value);
        if from != to && !known {
            self.clusters[from].edges[FORTH].push(Edge { node: to, carries_value });
            self.clusters[to].edges[BACK].push(Edge { node: from, carries_value });
        }
    }

    /// The node that stands for the cluster of `node`.
    pub fn find(&mut self, mut node: NodeId) -> NodeId {
        while self.clusters[node].parent != node {
            self.clusters[node].parent = self.clusters[self.clusters[node].parent].parent;
            node = self.clusters[node].parent;
        }
        node
    }

    pub fn rank(&self, cluster: NodeId) -> (usize, usize) {
        self.clusters[cluster].rank
    }

    pub fn plan_join(&mut self, earlier: NodeId, later: NodeId) -> Result<Join, Obstacle> {
        let backwards =
            self.clusters[later].edges[BACK].len() <= self.clusters[earlier].edges[FORTH].len() + 8;
        let (direction, comes, stays) =
            if backwards { (BACK, later, earlier) } else { (FORTH, earlier, later) };
        let window = self.rank(earlier)..self.rank(later);
        self.searches += 1;
        let mut dragged = vec![comes];
        let (mut done, limit) =
            (0, (self.followed + SEARCH_BUDGET).min(HEAD_START + self.searches * AVERAGE_BUDGET));
        while let Some(&cluster) = dragged.get(done) {
            done += 1;
            for at in 0..self.clusters[cluster].edges[direction].len() {
                if self.followed == limit {
                    return Err(Obstacle::TooFar);
                }
                self.followed += 1;
                let edge = self.clusters[cluster].edges[direction][at];
                let next = self.find(edge.node);
                if next == stays && cluster != comes {
                    return Err(Obstacle::Between(cluster));
                } else if next == stays && edge.carries_value {
                    return Err(Obstacle::Result);
                } else if next != stays
                    && next != comes
                    && window.contains(&self.rank(next))
                    && self.clusters[next].seen != self.searches
                {
                    self.clusters[next].seen = self.searches;
                    dragged.push(next);
                }
            }
        }
        dragged.swap_remove(0);
        Ok(Join { stays, comes, dragged, direction })
    }

    /// Joins the clusters, and gives the node that stands for both.
    pub fn join(&mut self, Join { stays, comes, mut dragged, direction }: Join) -> NodeId {
        dragged.sort_unstable_by_key(|&cluster| self.rank(cluster));
        let (slot, place) = self.rank(stays);
        if !dragged.is_empty() {
            if self.slots[slot].is_empty() {
                self.slots[slot].push(stays);
            }
            let at = place + usize::from(direction == FORTH);
            let tail: Vec<NodeId> = (self.slots[slot].drain(at..).zip(at..))
                .filter(|&(cluster, place)| {
                    self.clusters[cluster].rank == (slot, place) && !dragged.contains(&cluster)
                })
                .map(|(cluster, _)| cluster)
                .collect();
            for cluster in dragged.into_iter().chain(tail) {
                self.clusters[cluster].rank = (slot, self.slots[slot].len());
                self.slots[slot].push(cluster);
            }
        }
        self.clusters[comes].parent = stays;
        self.clusters[comes].rank = (usize::MAX, 0);
        for (side, mut edges) in std::mem::take(&mut self.clusters[comes].edges).into_iter().enumerate() {
            let mut kept = std::mem::take(&mut self.clusters[stays].edges[side]);
            if kept.len() < edges.len() {
                std::mem::swap(&mut kept, &mut edges);
            }
            kept.extend(edges.into_iter().filter(|edge| self.find(edge.node) != stays));
            self.clusters[stays].edges[side] = kept;
        }
        stays
    }

    /// The clusters in an order in which they can run.
    pub fn order(&self) -> Vec<NodeId> {
        let mut order: Vec<NodeId> =
            (0..self.clusters.len()).filter(|&node| self.clusters[node].parent == node).collect();
        order.sort_by_key(|&cluster| self.rank(cluster));
        order
    }
}
