//! Reads a block: the order that its nodes must keep, and the pairs of nests that share a buffer.

use affirun_ir::{CfOp, Op, OpKind, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::graph::{Graph, NodeId};
use crate::analysis::{Access, Algebra, Collector, Node, Root, ScopeId};

/// A nest is paired with this many of the latest nests on each of its buffers, and with the last writer.
const PARTNERS: usize = 6;

pub(super) struct Scan<'a> {
    pub graph: Graph,
    /// By later node, and nearest partner first.
    pub candidates: Vec<Candidate>,
    pub contents: Vec<Content<'a>>,
}

pub(super) struct Content<'a> {
    /// The scope of the outermost loop, if the node is a nest of loops.
    pub outer: Option<ScopeId>,
    pub accesses: Vec<Access<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub nodes: [NodeId; 2],
    pub buffer: Value,
    pub sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    /// The first writes the buffer and the second reads it.
    Flow,
    /// Both read it.
    Input,
    /// The second overwrites it.
    Overwrite,
}

#[derive(Default)]
struct Order {
    writer: Option<NodeId>,
    readers: SmallVec<[NodeId; 2]>,
}

#[derive(Clone, Copy)]
struct User {
    node: NodeId,
    reads: bool,
    writes: bool,
}

impl<'a> Scan<'a> {
    pub fn new(collector: &mut Collector<'_, 'a>, nodes: &[Node<'a>], scope: ScopeId) -> Self {
        let contents = nodes.iter().map(|node| Content::new(collector, node, scope)).collect();
        let mut scan = Self { graph: Graph::new(nodes.len()), candidates: Vec::new(), contents };
        scan.order_values(&collector.space.algebra, nodes);
        scan.order_memory(nodes);
        scan.pair_nests();
        scan
    }

    fn order_values(&mut self, algebra: &Algebra, nodes: &[Node]) {
        let mut definers = FxHashMap::with_capacity_and_hasher(nodes.len(), FxBuildHasher);
        // A node's own values mostly have larger ids than all of those.
        let mut largest = None;
        for (id, node) in nodes.iter().enumerate() {
            if let Some(largest) = largest {
                node.uses(algebra, &mut |value| {
                    if value <= largest
                        && let Some(&definer) = definers.get(&value)
                    {
                        self.graph.add_edge(definer, id, true);
                    }
                });
            }
            for result in node.results() {
                definers.insert(result, id);
                largest = largest.max(Some(result));
            }
        }
    }

    fn order_memory(&mut self, nodes: &[Node]) {
        let mut orders: FxHashMap<Root, Order> =
            FxHashMap::with_capacity_and_hasher(nodes.len() + 4, FxBuildHasher);
        let mut last_assertion = None;
        for (id, content) in self.contents.iter().enumerate() {
            for access in &content.accesses {
                let order = orders.entry(access.root).or_default();
                order.writer.into_iter().for_each(|writer| self.graph.add_edge(writer, id, false));
                let excludes_others =
                    !access.kind.by_proxy && (access.kind.writes || access.root == Root::OUTSIDE);
                if excludes_others {
                    order.readers.drain(..).for_each(|reader| self.graph.add_edge(reader, id, false));
                    order.writer = Some(id);
                } else if order.readers.last() != Some(&id) {
                    order.readers.push(id);
                }
            }
            // An assertion often checks the sizes that the loops after it rely on.
            if let Some(assertion) = last_assertion.filter(|_| !content.accesses.is_empty()) {
                self.graph.add_edge(assertion, id, false);
            }
            if matches!(nodes[id], Node::Op(Op { kind: OpKind::Cf(CfOp::Assert(_)), .. })) {
                last_assertion = Some(id);
            }
        }
    }

    fn pair_nests(&mut self) {
        let mut users: FxHashMap<Value, SmallVec<[User; PARTNERS + 2]>> =
            FxHashMap::with_capacity_and_hasher(self.contents.len() + 2, FxBuildHasher);
        for (node, content) in self.contents.iter().enumerate().filter(|(_, content)| content.outer.is_some())
        {
            let mut touched: SmallVec<[Value; 8]> = SmallVec::new();
            for access in &content.accesses {
                let Some(buffer) = access.base else { continue };
                let users = users.entry(buffer).or_default();
                if users.last().is_none_or(|user| user.node != node) {
                    users.push(User { node, reads: false, writes: false });
                    touched.push(buffer);
                }
                let user = users.last_mut().expect("just added");
                *(if access.kind.writes { &mut user.writes } else { &mut user.reads }) = true;
            }
            let start = self.candidates.len();
            for buffer in touched {
                let users = users.get_mut(&buffer).expect("just added");
                let (this, earlier) = users.split_last().expect("just added");
                self.candidates.extend(earlier.iter().map(|other| {
                    let flows = this.reads && other.writes;
                    let sharing = match this.reads && other.reads {
                        _ if flows => Sharing::Flow,
                        true => Sharing::Input,
                        false => Sharing::Overwrite,
                    };
                    Candidate { nodes: [other.node, node], buffer, sharing }
                }));
                if users.len() > PARTNERS {
                    let is_last_writer = users[0].writes && users[1..].iter().all(|user| !user.writes);
                    users.remove(usize::from(is_last_writer));
                }
            }
            self.candidates[start..].sort_by_key(|candidate| std::cmp::Reverse(candidate.nodes[0]));
        }
    }
}

impl<'a> Content<'a> {
    fn new(collector: &mut Collector<'_, 'a>, node: &Node<'a>, scope: ScopeId) -> Self {
        match node {
            Node::Nest(nest) if node.is_loop() => {
                let (outer, accesses) = collector.nest(nest, &nest.band, scope);
                Self { outer: Some(outer), accesses }
            }
            _ => Self { outer: None, accesses: collector.accesses(std::slice::from_ref(node), scope) },
        }
    }
}
