//! Lists the accesses of a part of the tree.

use affirun_ir::{Effect, MemRefOp, Op, OpKind, Type, Value, Values};
use smallvec::SmallVec;

use super::index::Linear;
use super::memory::{Memory, Root, Subscripted, is_arithmetic, subscripted};
use super::space::{ScopeId, Space};
use super::tree::{Body, Loop, Nest, Node, Start};

/// How an access touches its root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AccessKind {
    pub writes: bool,
    /// It stands under [`Root::OUTSIDE`] only because its own root has escaped. Two such do not conflict.
    pub by_proxy: bool,
}

impl AccessKind {
    pub fn conflicts_with(self, other: Self) -> bool {
        (self.writes || other.writes) && !(self.by_proxy && other.by_proxy)
    }
}

#[derive(Clone)]
pub(crate) struct Access<'a> {
    pub op: &'a Op,
    pub scope: ScopeId,
    pub root: Root,
    pub kind: AccessKind,
    /// The buffer whose cells the subscripts name; without one, it may touch any part of the root.
    pub base: Option<Value>,
    pub subscripts: SmallVec<[Option<Linear>; 2]>,
    /// How many cells a vector covers from each subscript on. Empty for one cell.
    widths: Box<[i64]>,
    /// The temporary that it loads, stores or frees.
    pub temporary: Option<Value>,
    /// Whether the base always shows its root in the same way, however often it is defined.
    is_whole_root: bool,
}

impl Access<'_> {
    /// How many cells it covers along a dimension.
    pub fn width(&self, dim: usize) -> i64 {
        self.widths.get(dim).copied().unwrap_or(1)
    }

    pub fn is_one_cell(&self) -> bool {
        self.widths.iter().all(|&width| width == 1)
    }

    /// The base, unless that may be another buffer in each iteration of `outer`.
    pub fn invariant_base(&self, space: &Space, outer: ScopeId) -> Option<Value> {
        self.base.filter(|&base| self.is_whole_root || !space.varies(base, outer))
    }

    /// Whether each iteration of `outer` has its own copy of what it touches.
    pub fn is_private(&self, space: &Space, outer: ScopeId) -> bool {
        self.temporary.is_some_and(|buffer| space.varies(buffer, outer))
    }

    /// Whether it can be written as an affine access to its base, given which values are valid symbols.
    pub fn can_be_affine(&self, space: &Space, is_symbol: impl Fn(Value) -> bool) -> bool {
        let is_direct = matches!(self.op.kind, OpKind::Affine(_))
            && self.base.is_some_and(|base| self.op.operands.contains(&base));
        let is_invalid = &mut |value| !is_symbol(value) && !space.is_iv(value, self.scope);
        is_direct
            || !self
                .subscripts
                .iter()
                .flatten()
                .any(|subscript| space.algebra.mentions(subscript, is_invalid))
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.root == other.root && self.kind.conflicts_with(other.kind)
    }
}

/// Lists accesses, and enters the scopes around them in the space.
pub(crate) struct Collector<'c, 'a> {
    pub values: &'c Values,
    pub memory: &'c Memory<'a>,
    pub space: &'c mut Space<'a>,
}

impl<'a> Collector<'_, 'a> {
    pub fn accesses(&mut self, nodes: &[Node<'a>], scope: ScopeId) -> Vec<Access<'a>> {
        let mut accesses = Vec::with_capacity(nodes.len());
        self.nodes(nodes, scope, &mut accesses);
        accesses
    }

    /// The accesses of a nest if it had these loops, and the scope of the first.
    pub fn nest(&mut self, nest: &Nest<'a>, band: &[Loop<'a>], scope: ScopeId) -> (ScopeId, Vec<Access<'a>>) {
        let (outer, inside) = self.space.enter(&nest.guard, band, scope);
        let mut accesses = Vec::with_capacity(nest.body.len());
        self.inside(nest, [scope, inside], &mut accesses);
        (outer, accesses)
    }

    pub fn nodes(&mut self, nodes: &[Node<'a>], scope: ScopeId, accesses: &mut Vec<Access<'a>>) {
        for node in nodes {
            match node {
                Node::Op(op) => self.op(op, scope, accesses),
                Node::Region(op, bodies) => {
                    self.op(op, scope, accesses);
                    for body in bodies {
                        let inside = self.space.enter_region(op, body, scope);
                        self.body(body, inside, accesses);
                    }
                }
                Node::Nest(nest) => {
                    let inside = self.space.enter_nest(nest, scope);
                    self.inside(nest, [scope, inside], accesses);
                }
                Node::Same(load, _) => self.set_homes(load, scope),
                Node::Fresh(value) | Node::LatestEnd(value, ..) => self.space.set_home(*value, scope),
            }
        }
    }

    pub fn body(&mut self, body: &Body<'a>, scope: ScopeId, accesses: &mut Vec<Access<'a>>) {
        body.block.arguments.iter().for_each(|&argument| self.space.set_home(argument, scope));
        self.nodes(&body.nodes, scope, accesses);
        if let Some(last) = body.terminator {
            last.walk(&mut |op| {
                let inner =
                    op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.arguments);
                inner.for_each(|&argument| self.space.set_home(argument, scope));
                // What stands in a last op's regions is not in the tree, so no subscript of it is known.
                self.set_homes(op, scope);
                self.effects(op, scope, accesses);
            });
        }
    }

    fn inside(&mut self, nest: &Nest<'a>, [around, scope]: [ScopeId; 2], accesses: &mut Vec<Access<'a>>) {
        for carried in &nest.carried {
            if let Start::Argument { argument, .. } = carried.start {
                self.space.set_home(argument, scope);
            }
        }
        self.nodes(&nest.body, scope, accesses);
        nest.carried.iter().for_each(|carried| self.space.set_home(carried.result, around));
    }

    fn op(&mut self, op: &'a Op, scope: ScopeId, accesses: &mut Vec<Access<'a>>) {
        self.set_homes(op, scope);
        if !is_arithmetic(op, self.values)
            && subscripted(op, self.values)
                .and_then(|access| self.locate(op, &access, scope, accesses))
                .is_none()
        {
            self.effects(op, scope, accesses);
        }
    }

    fn set_homes(&mut self, op: &Op, scope: ScopeId) {
        for &result in &op.results {
            if matches!(self.values.ty(result), Type::Index | Type::MemRef(_)) {
                self.space.set_home(result, scope);
            }
        }
    }

    fn effects(&self, op: &'a Op, scope: ScopeId, accesses: &mut Vec<Access<'a>>) {
        self.memory.callees.effects(op, self.values, &mut |effect| match effect {
            Effect::Read(buffer) => self.record(buffer, whole(op, scope, Root::OUTSIDE, false), accesses),
            Effect::Write(buffer) | Effect::Free(buffer) => {
                let is_dealloc = matches!(op.kind, OpKind::MemRef(MemRefOp::Dealloc));
                let temporary = Some(buffer).filter(|&buffer| is_dealloc && self.memory.is_temporary(buffer));
                self.record(buffer, Access { temporary, ..whole(op, scope, Root::OUTSIDE, true) }, accesses);
            }
            Effect::Unknown | Effect::Call(_) => accesses.push(whole(op, scope, Root::OUTSIDE, true)),
            Effect::Ordered => accesses.push(whole(op, scope, Root::TRACE, true)),
            Effect::Escape(_) | Effect::Allocate | Effect::Forward | Effect::Global(_) => {}
        });
    }

    /// Records an access with its subscripts, if they can be followed.
    fn locate(
        &self,
        op: &'a Op,
        access: &Subscripted,
        scope: ScopeId,
        accesses: &mut Vec<Access<'a>>,
    ) -> Option<()> {
        let (algebra, widths) = (&self.space.algebra, access.widths(self.values)?);
        let mut subscripts = access.subscripts(self.values, algebra)?;
        let base = self.memory.base_cell(
            access.memref,
            &mut subscripts,
            access.is_vector(),
            self.values,
            algebra,
        )?;
        let (temporary, is_whole_root) =
            (self.memory.is_temporary(base).then_some(base), self.memory.is_whole_root(base));
        let whole = whole(op, scope, Root::OUTSIDE, access.writes);
        let located = Access { base: Some(base), subscripts, widths, temporary, is_whole_root, ..whole };
        self.record(access.memref, located, accesses);
        Some(())
    }

    /// Files an access under each root that its buffer may be.
    #[inline(always)]
    fn record(&self, buffer: Value, access: Access<'a>, accesses: &mut Vec<Access<'a>>) {
        let Some((&last, others)) = self.memory.roots(buffer).split_last() else { return };
        if self.memory.roots(buffer).iter().any(|&root| self.memory.borders_outside(root)) {
            let kind = AccessKind { by_proxy: true, ..access.kind };
            accesses.push(Access { kind, ..whole(access.op, access.scope, Root::OUTSIDE, false) });
        }
        others.iter().for_each(|&root| accesses.push(Access { root, ..access.clone() }));
        accesses.push(Access { root: last, ..access });
    }
}

fn whole(op: &Op, scope: ScopeId, root: Root, writes: bool) -> Access<'_> {
    let kind = AccessKind { writes, by_proxy: false };
    let (subscripts, widths) = Default::default();
    Access { op, scope, root, kind, base: None, subscripts, widths, temporary: None, is_whole_root: false }
}
