//! Counts the ops that a part of the tree runs.

use affirun_ir::{Op, OpKind};

use crate::dependence::{FrameId, FrameKind};
use crate::function::Function;
use crate::index::Var;
use crate::tree::Node;

/// A lower bound: what runs an unknown number of times is left out.
pub(super) struct Work {
    pub all: f64,
    pub arithmetic: f64,
    /// Whether nothing was left out.
    pub is_exact: bool,
}

impl Work {
    /// The work of nodes that stand in `frame`, for each run of the frame `outer`.
    pub fn of<'a>(function: &mut Function<'a>, nodes: &[Node<'a>], frame: FrameId, outer: FrameId) -> Self {
        let runs = runs(function, frame, outer);
        let mut work = Self { all: 0.0, arithmetic: 0.0, is_exact: runs.is_some() };
        let runs = runs.unwrap_or(0.0);
        for node in nodes {
            match node {
                Node::Op(Op { kind: OpKind::Constant(..), .. }) | Node::Fresh(_) | Node::LatestEnd(..) => {}
                Node::Op(op) => {
                    work.all += runs;
                    work.arithmetic += if matches!(op.kind, OpKind::Compute(..)) { runs } else { 0.0 };
                }
                Node::Nest(nest) => {
                    let inside = function.enter_nest(nest, frame);
                    let inner = Self::of(function, &nest.body, inside, outer);
                    work.all += inner.all;
                    work.arithmetic += inner.arithmetic;
                    work.is_exact &= inner.is_exact;
                }
                Node::Region(..) => work.is_exact = false,
            }
        }
        work
    }
}

/// How often a frame runs for each run of `outer`, if that is a constant.
pub(super) fn runs(function: &Function, frame: FrameId, outer: FrameId) -> Option<f64> {
    let frames = || function.frames.between(frame, outer);
    let factors = frames().map(|(_, kind)| match kind {
        FrameKind::Loop(range, _) => match range.constant_bounds() {
            Some((start, _)) => {
                let values = function.value_interval(range.iv, frame).on_grid(start, range.step).count()?;
                Some((values as f64 / range.step as f64).ceil())
            }
            None => Some(range.trips()? as f64),
        },
        // A condition on one loop with constant bounds is counted with that loop.
        FrameKind::Condition(condition) => {
            let [(Var::Value(iv), _)] = *condition.terms() else { return None };
            let counts_it = |kind: &FrameKind| matches!(kind, FrameKind::Loop(range, _) if range.iv == iv && range.constant_bounds().is_some());
            frames().any(|(_, kind)| counts_it(kind)).then_some(1.0)
        }
        _ => None,
    });
    factors.product()
}
