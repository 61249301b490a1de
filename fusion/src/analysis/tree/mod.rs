//! A function seen as a tree of loop nests. It borrows the ops, which stay as they are until
//! [`emit`](crate::emit) writes a new body.

mod indices;
mod lift;

use affirun_ir::{AffineOp, Block, MemRefOp, Op, OpKind, Position, Reduction, ScfOp, Value, VectorOp};
pub(crate) use lift::{conditions, lift};
use smallvec::SmallVec;

use super::index::{Algebra, Linear};
use super::integer::ceil_div;

#[derive(Clone)]
pub(crate) enum Node<'a> {
    /// An op without regions.
    Op(&'a Op),
    /// Any op with regions that is no [`Nest`], and the blocks of all its regions.
    Region(&'a Op, Vec<Body<'a>>),
    Nest(Box<Nest<'a>>),
    /// Nothing that this temporary holds on entry to the block is ever read.
    Fresh(Value),
    /// Defines a value as the latest of several ends, each the smallest of its bounds, for this loop.
    LatestEnd(Value, Vec<Bounds>, &'a Op),
    /// Stands for a load whose result is known to be this value.
    Same(&'a Op, Value),
}

/// A block, with its terminator kept apart.
#[derive(Clone)]
pub(crate) struct Body<'a> {
    pub block: &'a Block,
    pub nodes: Vec<Node<'a>>,
    pub terminator: Option<&'a Op>,
}

/// Perfectly nested loops under a guard. Either part may be missing.
#[derive(Clone)]
pub(crate) struct Nest<'a> {
    /// It runs when none of these is negative.
    pub guard: Vec<Linear>,
    /// The loops, outermost first.
    pub band: Vec<Loop<'a>>,
    /// The values that are carried through all iterations of all its loops.
    pub carried: Vec<Carried>,
    pub body: Vec<Node<'a>>,
    /// The op that it came from.
    pub origin: &'a Op,
    /// Whether that op still says all that there is to say.
    pub untouched: bool,
    /// Whether the iterations of a jammed loop around it share its loops, and do not each get their own.
    pub is_shared: bool,
}

pub(crate) type Bounds = SmallVec<[Linear; 1]>;

/// Nearly all loops have one bound on each side, for which `collect` is slow.
#[inline]
pub(crate) fn map_bounds(bounds: &Bounds, change: impl Fn(&Linear) -> Linear) -> Bounds {
    match &bounds[..] {
        [only] => [change(only)].into(),
        all => all.iter().map(change).collect(),
    }
}

#[derive(Clone)]
pub(crate) struct Loop<'a> {
    pub iv: Value,
    /// It starts at the largest of these.
    pub lower: Bounds,
    /// It stays below all of these.
    pub upper: Bounds,
    pub step: i64,
    pub parallel: bool,
    pub form: Form,
    /// The op whose attributes and location it gets.
    pub origin: &'a Op,
}

/// How a loop is written out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Rolled,
    /// As one copy of its body after another.
    Unrolled,
    /// As copies that go through the body together. It counts from zero, up to a constant and at most one other bound.
    Jammed,
}

#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub start: Start,
    /// What an iteration yields.
    pub next: Value,
    pub result: Value,
}

#[derive(Clone, Copy)]
pub(crate) enum Start {
    /// An entry of `iter_args`.
    Argument { argument: Value, init: Value },
    /// A reduction of `affine.parallel`.
    Reduction(Reduction),
}

impl Loop<'_> {
    /// The bounds, when both are single constants.
    pub fn constant_bounds(&self) -> Option<(i64, i64)> {
        match (&self.lower[..], &self.upper[..]) {
            ([lower], [upper]) => lower.as_constant().zip(upper.as_constant()),
            _ => None,
        }
    }

    /// The number of iterations, when that is a constant.
    #[inline]
    pub fn trips(&self) -> Option<i64> {
        let ([lower], [upper]) = (&self.lower[..], &self.upper[..]) else { return None };
        let length = upper.offset_from(lower)?.max(0);
        Some(if self.step == 1 { length } else { ceil_div(length, self.step) })
    }

    /// The most that its induction variable can move, if some bound makes that a constant.
    pub fn reach(&self) -> Option<i64> {
        self.upper.iter().filter_map(|upper| upper.offset_from(&self.lower[0])).min()
    }

    pub fn bounds(&self) -> impl Iterator<Item = &Linear> {
        self.lower.iter().chain(&self.upper)
    }

    /// Forms that are not negative while `iv` is between the bounds.
    pub fn conditions(&self, iv: &Linear) -> impl Iterator<Item = Linear> {
        let above = self.lower.iter().map(|lower| iv.minus(lower));
        above.chain(self.upper.iter().map(|upper| upper.minus(iv).plus(-1)))
    }

    pub fn resolved(&self, algebra: &Algebra) -> Self {
        let resolve = |bounds| map_bounds(bounds, |bound| algebra.resolve(bound));
        Self { lower: resolve(&self.lower), upper: resolve(&self.upper), ..*self }
    }
}

impl<'a> Nest<'a> {
    pub fn empty(origin: &'a Op) -> Self {
        let (guard, band, carried, body) = Default::default();
        Self { guard, band, carried, body, origin, untouched: true, is_shared: false }
    }

    pub fn has_reductions(&self) -> bool {
        self.carried.iter().any(|carried| matches!(carried.start, Start::Reduction(_)))
    }

    /// Whether there is a loop of any kind in the body.
    pub fn has_inner_loops(&self) -> bool {
        self.body.iter().any(Node::has_loops)
    }

    /// Whether it is loops around ops that have no regions.
    pub fn is_perfect(&self) -> bool {
        !self.band.is_empty() && self.body.iter().all(|node| matches!(node, Node::Op(_)))
    }

    /// The body, cut into its loops and the runs of other nodes between them.
    pub fn parts(&self) -> impl Iterator<Item = &[Node<'a>]> {
        self.body.chunk_by(|a, b| !a.is_loop() && !b.is_loop())
    }

    /// Takes in the body's loops, if the body is nothing else.
    pub fn absorb_inner_nest(&mut self, algebra: &Algebra) {
        let [node @ Node::Nest(inner)] = &self.body[..] else { return };
        let is_used_once = |argument| {
            let mut uses = 0;
            node.uses(algebra, &mut |value| uses += usize::from(value == argument));
            uses == 1
        };
        let threads = |(outer, inner): (&Carried, &Carried)| match (outer.start, inner.start) {
            (Start::Argument { argument, .. }, Start::Argument { init, .. }) => {
                init == argument && outer.next == inner.result && is_used_once(argument)
            }
            _ => false,
        };
        let fits = (inner.guard.is_empty() || self.band.is_empty())
            && !inner.band.is_empty()
            && self.carried.len() == inner.carried.len()
            && self.carried.iter().zip(&inner.carried).all(threads);
        if !fits {
            return;
        }
        let Some(Node::Nest(inner)) = self.body.pop() else { unreachable!("matched above") };
        for (outer, inner) in self.carried.iter_mut().zip(inner.carried) {
            if let (Start::Argument { argument, .. }, Start::Argument { argument: inner, .. }) =
                (&mut outer.start, inner.start)
            {
                *argument = inner;
            }
            outer.next = inner.next;
        }
        self.guard.extend(inner.guard);
        self.band.extend(inner.band);
        self.body = inner.body;
    }
}

impl<'a> Node<'a> {
    pub fn nest(nest: Nest<'a>) -> Self {
        Self::Nest(Box::new(nest))
    }

    pub fn position(&self) -> Position {
        match self {
            Self::Op(op) | Self::Region(op, _) => op.position,
            Self::Nest(nest) => nest.band.first().map_or(nest.origin, |range| range.origin).position,
            Self::Fresh(_) | Self::LatestEnd(..) | Self::Same(..) => Position::default(),
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Self::Nest(nest) if !nest.band.is_empty())
    }

    #[inline]
    pub fn has_loops(&self) -> bool {
        match self {
            Self::Nest(nest) => !nest.band.is_empty() || nest.has_inner_loops(),
            Self::Region(op, _) => !runs_at_most_once(op) || self.children().any(Self::has_loops),
            _ => false,
        }
    }

    /// The nodes directly inside it.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (nodes, bodies) = match self {
            Self::Nest(nest) => (&nest.body[..], &[][..]),
            Self::Region(_, bodies) => (&[][..], &bodies[..]),
            _ => (&[][..], &[][..]),
        };
        nodes.iter().chain(bodies.iter().flat_map(|body| &body.nodes))
    }

    /// Whether the test holds for it or for a node inside it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    pub fn size(&self) -> usize {
        1 + self.children().map(Self::size).sum::<usize>()
    }

    /// Whether it can be written out more than once, and outside its loop. Each value has to stand before
    /// its uses, and there may be no stack buffer, whose life ends with the iteration.
    pub fn can_be_copied(&self) -> bool {
        let has_one_block = |op: &Op| {
            !matches!(op.kind, OpKind::Unknown(_)) && op.regions.iter().all(|region| region.blocks.len() <= 1)
        };
        !matches!(self, Self::Op(Op { kind: OpKind::MemRef(MemRefOp::Alloca), .. }))
            && !matches!(self, Self::Region(op, _) if !has_one_block(op))
            && self.children().all(Self::can_be_copied)
    }

    /// The values that it defines for the nodes after it.
    pub fn results(&self) -> SmallVec<[Value; 4]> {
        match self {
            Self::Op(op) | Self::Region(op, _) | Self::Same(op, _) => SmallVec::from_slice(&op.results),
            Self::Nest(nest) => nest.carried.iter().map(|carried| carried.result).collect(),
            Self::LatestEnd(value, ..) => SmallVec::from_slice(&[*value]),
            Self::Fresh(_) => SmallVec::new(),
        }
    }

    /// Visits the values that anything in it uses, and those by which the algebra defines them.
    pub fn uses(&self, algebra: &Algebra, visit: &mut impl FnMut(Value)) {
        self.mentions(algebra, &mut |value| {
            visit(value);
            if algebra.is_defined(value) {
                algebra.visit(&algebra.value(value), visit);
            }
        });
    }

    fn mentions(&self, algebra: &Algebra, visit: &mut impl FnMut(Value)) {
        let mut operands = |op: &Op| op.operands.iter().for_each(|&operand| visit(operand));
        match self {
            Self::Op(op) => operands(op),
            Self::Nest(nest) if nest.untouched => nest.origin.walk(&mut operands),
            Self::Region(op, bodies) => {
                operands(op);
                bodies.iter().filter_map(|body| body.terminator).for_each(|last| last.walk(&mut operands));
                bodies.iter().flat_map(|body| &body.nodes).for_each(|node| node.mentions(algebra, visit));
            }
            Self::Nest(nest) => {
                for carried in &nest.carried {
                    if let Start::Argument { init, .. } = carried.start {
                        visit(init);
                    }
                    visit(carried.next);
                }
                let forms = nest.guard.iter().chain(nest.band.iter().flat_map(Loop::bounds));
                forms.for_each(|form| algebra.visit(form, visit));
                nest.body.iter().for_each(|node| node.mentions(algebra, visit));
            }
            Self::LatestEnd(_, ends, _) => ends.iter().flatten().for_each(|end| algebra.visit(end, visit)),
            Self::Same(_, value) => visit(*value),
            Self::Fresh(_) => {}
        }
    }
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
