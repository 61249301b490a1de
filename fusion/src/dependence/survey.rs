//! Lists the accesses of a part of the tree.

use affirun_ir::{AffineOp, MemRefOp, Op, OpKind, ScfOp, Type, Value, VectorOp};
use smallvec::SmallVec;

use super::{FrameId, FrameKind};
use crate::function::Function;
use crate::index::Linear;
use crate::memory::{Effect, Indices, Root, Subscripted, effects, subscripted};
use crate::tree::{Body, Nest, Node, Start, conditions};

/// How an access touches its root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Touch {
    pub writes: bool,
    /// It stands under [`Root::OUTSIDE`] only because its own root has escaped. Two such do not conflict.
    pub by_proxy: bool,
}

impl Touch {
    pub fn conflicts_with(self, other: Self) -> bool {
        (self.writes || other.writes) && !(self.by_proxy && other.by_proxy)
    }
}

pub(crate) struct Access<'a> {
    pub op: &'a Op,
    pub frame: FrameId,
    pub root: Root,
    pub touch: Touch,
    /// The buffer whose cells the subscripts name; without one, it may touch any part of the root.
    pub base: Option<Value>,
    pub subscripts: SmallVec<[Option<Linear>; 2]>,
    /// How many cells it covers from each subscript on.
    pub widths: SmallVec<[i64; 4]>,
}

impl<'a> Function<'a> {
    pub fn survey(&mut self, nodes: &[Node<'a>], frame: FrameId, accesses: &mut Vec<Access<'a>>) {
        for node in nodes {
            match node {
                Node::Op(op) => self.survey_op(op, frame, accesses),
                Node::Region(op, bodies) => {
                    self.survey_op(op, frame, accesses);
                    for body in bodies {
                        let inside = self.enter_region(op, body, frame);
                        self.survey_body(body, inside, accesses);
                    }
                }
                Node::Nest(nest) => {
                    let inside = self.enter_nest(nest, frame);
                    self.survey_inside(nest, inside, accesses);
                    nest.carried.iter().for_each(|carried| self.frames.set_home(carried.result, frame));
                }
                Node::Fresh(value) | Node::LatestEnd(value, ..) => self.frames.set_home(*value, frame),
            }
        }
    }

    pub fn survey_body(&mut self, body: &Body<'a>, frame: FrameId, accesses: &mut Vec<Access<'a>>) {
        body.block.arguments.iter().for_each(|&argument| self.frames.set_home(argument, frame));
        self.survey(&body.nodes, frame, accesses);
        if let Some(last) = body.terminator {
            last.walk(&mut |op| {
                let inner =
                    op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.arguments);
                inner.for_each(|&argument| self.frames.set_home(argument, frame));
                // What stands in a last op's regions is not in the tree, so no subscript of it is known.
                self.survey_effects(op, frame, accesses);
            });
        }
    }

    /// Surveys the body of a nest whose frames have been entered.
    pub fn survey_inside(&mut self, nest: &Nest<'a>, frame: FrameId, accesses: &mut Vec<Access<'a>>) {
        for carried in &nest.carried {
            if let Start::Argument { argument, .. } = carried.start {
                self.frames.set_home(argument, frame);
            }
        }
        self.survey(&nest.body, frame, accesses);
    }

    /// The frame of one block of an op that is no nest.
    pub fn enter_region(&mut self, op: &'a Op, body: &Body<'a>, frame: FrameId) -> FrameId {
        let in_turn = matches!(
            op.kind,
            OpKind::Scf(ScfOp::For { .. } | ScfOp::While | ScfOp::ExecuteRegion)
                | OpKind::Affine(AffineOp::For(_))
        );
        let kind = match runs_at_most_once(op) {
            true => FrameKind::Branch,
            false if in_turn => FrameKind::Repeated,
            false => FrameKind::Concurrent,
        };
        let frame = self.frames.push(frame, kind);
        match &op.kind {
            OpKind::Affine(AffineOp::If(set)) if std::ptr::eq(body.block, op.body()) => {
                let guard = conditions(set, &op.operands, &self.algebra).unwrap_or_default();
                self.enter(&guard, &[], frame).1
            }
            _ => frame,
        }
    }

    fn survey_op(&mut self, op: &'a Op, frame: FrameId, accesses: &mut Vec<Access<'a>>) {
        match subscripted(op, self.values).and_then(|access| self.locate(op, &access, frame)) {
            Some((memref, access)) => {
                self.set_homes(op, frame);
                self.record(memref, access, accesses);
            }
            None => self.survey_effects(op, frame, accesses),
        }
    }

    fn set_homes(&mut self, op: &Op, frame: FrameId) {
        for &result in &op.results {
            if matches!(self.values.ty(result), Type::Index | Type::MemRef(_)) {
                self.frames.set_home(result, frame);
            }
        }
    }

    fn survey_effects(&mut self, op: &'a Op, frame: FrameId, accesses: &mut Vec<Access<'a>>) {
        self.set_homes(op, frame);
        effects(op, self.values, self.callees, &mut |effect| match effect {
            Effect::Read(buffer) => self.record(buffer, whole(op, frame, Root::OUTSIDE, false), accesses),
            Effect::Write(buffer) => self.record(buffer, whole(op, frame, Root::OUTSIDE, true), accesses),
            Effect::Outside => accesses.push(whole(op, frame, Root::OUTSIDE, true)),
            Effect::Ordered => accesses.push(whole(op, frame, Root::TRACE, true)),
            Effect::Escape(_) => {}
        });
    }

    fn locate(&self, op: &'a Op, access: &Subscripted, frame: FrameId) -> Option<(Value, Access<'a>)> {
        let mut widths = access.widths(self.values)?;
        let mut subscripts = match access.indices {
            Indices::Map(map, operands) => {
                map.results.iter().map(|expr| self.algebra.expr(expr, map.dims, operands)).collect()
            }
            Indices::Values(indices) => {
                indices[..widths.len()].iter().map(|&index| Some(self.algebra.value(index))).collect()
            }
        };
        let base = self.memory.base_cell(
            access.memref,
            &mut subscripts,
            access.is_vector(),
            self.values,
            &self.algebra,
        )?;
        widths.resize(subscripts.len(), 1);
        Some((
            access.memref,
            Access { base: Some(base), subscripts, widths, ..whole(op, frame, Root::OUTSIDE, access.writes) },
        ))
    }

    /// Files an access under each root that its buffer may be.
    fn record(&self, buffer: Value, access: Access<'a>, accesses: &mut Vec<Access<'a>>) {
        let Some((&last, others)) = self.memory.roots(buffer).split_last() else { return };
        if self.memory.roots(buffer).iter().any(|&root| self.memory.borders_outside(root)) {
            let touch = Touch { by_proxy: true, ..access.touch };
            accesses.push(Access { touch, ..whole(access.op, access.frame, Root::OUTSIDE, false) });
        }
        for &root in others {
            accesses.push(Access {
                root,
                subscripts: access.subscripts.clone(),
                widths: access.widths.clone(),
                ..access
            });
        }
        accesses.push(Access { root: last, ..access });
    }

    /// The access's base, unless that may be another buffer in each iteration of `lead`.
    pub fn steady_base(&self, access: &Access, lead: FrameId) -> Option<Value> {
        access.base.filter(|&base| !self.frames.varies(base, lead) || self.memory.is_whole_root(base))
    }

    /// Whether each iteration of `lead` has its own copy of what the access touches.
    pub fn is_private(&self, access: &Access, lead: FrameId) -> bool {
        let buffer =
            access.base.or_else(|| access.op.operands.first().copied().filter(|_| is_dealloc(access.op)));
        buffer.is_some_and(|buffer| self.frames.varies(buffer, lead) && self.memory.is_temporary(buffer))
    }
}

fn whole(op: &Op, frame: FrameId, root: Root, writes: bool) -> Access<'_> {
    let touch = Touch { writes, by_proxy: false };
    Access { op, frame, root, touch, base: None, subscripts: SmallVec::new(), widths: SmallVec::new() }
}

fn is_dealloc(op: &Op) -> bool {
    matches!(op.kind, OpKind::MemRef(MemRefOp::Dealloc))
}

/// Whether no block of the op's regions runs twice when the op runs once.
pub(crate) fn runs_at_most_once(op: &Op) -> bool {
    op.regions.iter().all(|region| region.blocks.len() <= 1)
        && matches!(
            op.kind,
            OpKind::Affine(AffineOp::If(_))
                | OpKind::Scf(ScfOp::If | ScfOp::ExecuteRegion | ScfOp::IndexSwitch(_))
                | OpKind::MemRef(MemRefOp::AllocaScope)
                | OpKind::Vector(VectorOp::Mask)
        )
}
