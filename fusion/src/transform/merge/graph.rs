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
    node: u32,
    /// The later node uses a result of the earlier one.
    carries_value: bool,
}

const BACK: usize = 0;
const FORTH: usize = 1;

/// What a search reads of each cluster that it meets. It is small, so that those of a long block stay in the cache.
struct Cluster {
    /// The cluster that it was joined to, or itself.
    parent: u32,
    rank: Rank,
    /// The last search that met it.
    seen: u32,
}

/// A cluster's slot, and its place there.
pub(super) type Rank = (u32, u32);

pub(super) struct Graph {
    clusters: Vec<Cluster>,
    edges: Vec<[SmallVec<[Edge; 2]>; 2]>,
    /// The clusters that the latest search met.
    met: Vec<NodeId>,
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
        Self {
            clusters: (0..nodes as u32)
                .map(|node| Cluster { parent: node, rank: (node, 0), seen: 0 })
                .collect(),
            edges: vec![Default::default(); nodes],
            met: Vec::new(),
            slots: vec![Vec::new(); nodes],
            searches: 0,
            followed: 0,
        }
    }

    pub fn add_edge(&mut self, from: NodeId, to: NodeId, carries_value: bool) {
        let known = self.edges[from][FORTH]
            .last()
            .is_some_and(|edge| edge.node == to as u32 && edge.carries_value >= carries_value);
        if from != to && !known {
            self.edges[from][FORTH].push(Edge { node: to as u32, carries_value });
            self.edges[to][BACK].push(Edge { node: from as u32, carries_value });
        }
    }

    /// The node that stands for the cluster of `node`.
    pub fn find(&mut self, node: NodeId) -> NodeId {
        find(&mut self.clusters, node as u32)
    }

    pub fn rank(&self, cluster: NodeId) -> Rank {
        self.clusters[cluster].rank
    }

    pub fn plan_join(&mut self, earlier: NodeId, later: NodeId) -> Result<Join, Obstacle> {
        let backwards = self.edges[later][BACK].len() <= self.edges[earlier][FORTH].len() + 8;
        let (direction, comes, stays) =
            if backwards { (BACK, later, earlier) } else { (FORTH, earlier, later) };
        let window = self.rank(earlier)..self.rank(later);
        self.searches += 1;
        self.met.clear();
        self.met.push(comes);
        let (mut done, limit) =
            (0, (self.followed + SEARCH_BUDGET).min(HEAD_START + self.searches * AVERAGE_BUDGET));
        while let Some(&cluster) = self.met.get(done) {
            done += 1;
            for edge in &self.edges[cluster][direction] {
                if self.followed == limit {
                    return Err(Obstacle::TooFar);
                }
                self.followed += 1;
                let next = find(&mut self.clusters, edge.node);
                let Cluster { rank, seen, .. } = &mut self.clusters[next];
                if next == stays && cluster != comes {
                    return Err(Obstacle::Between(cluster));
                } else if next == stays && edge.carries_value {
                    return Err(Obstacle::Result);
                } else if next != stays
                    && next != comes
                    && window.contains(rank)
                    && *seen != self.searches as u32
                {
                    *seen = self.searches as u32;
                    self.met.push(next);
                }
            }
        }
        Ok(Join { stays, comes, dragged: self.met[1..].into(), direction })
    }

    /// Joins the clusters, and gives the node that stands for both.
    pub fn join(&mut self, Join { stays, comes, mut dragged, direction }: Join) -> NodeId {
        dragged.sort_unstable_by_key(|&cluster| self.rank(cluster));
        let (slot, place) = self.rank(stays);
        if !dragged.is_empty() {
            let moved = &mut self.slots[slot as usize];
            if moved.is_empty() {
                moved.push(stays);
            }
            let at = place + u32::from(direction == FORTH);
            let tail: Vec<NodeId> = (moved.drain(at as usize..).zip(at..))
                .filter(|&(cluster, place)| {
                    self.clusters[cluster].rank == (slot, place) && !dragged.contains(&cluster)
                })
                .map(|(cluster, _)| cluster)
                .collect();
            for cluster in dragged.into_iter().chain(tail) {
                self.clusters[cluster].rank = (slot, moved.len() as u32);
                moved.push(cluster);
            }
        }
        self.clusters[comes].parent = stays as u32;
        self.clusters[comes].rank = (u32::MAX, 0);
        for (side, mut edges) in std::mem::take(&mut self.edges[comes]).into_iter().enumerate() {
            let kept = &mut self.edges[stays][side];
            if kept.len() < edges.len() {
                std::mem::swap(kept, &mut edges);
            }
            kept.extend(edges.into_iter().filter(|edge| find(&mut self.clusters, edge.node) != stays));
        }
        stays
    }

    /// The clusters in an order in which they can run.
    pub fn order(&self) -> Vec<NodeId> {
        let mut order: Vec<NodeId> =
            (0..self.clusters.len()).filter(|&node| self.clusters[node].parent == node as u32).collect();
        order.sort_by_key(|&cluster| self.rank(cluster));
        order
    }
}

fn find(clusters: &mut [Cluster], mut node: u32) -> NodeId {
    loop {
        let parent = clusters[node as usize].parent;
        if parent == node {
            return node as NodeId;
        }
        let above = clusters[parent as usize].parent;
        (clusters[node as usize].parent, node) = (above, above);
    }
}
