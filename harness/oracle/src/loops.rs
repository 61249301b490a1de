//! What the text of a program says about its loops.

use affirun_interp::{Execution, Interpreter, OpId};
use affirun_ir::{AffineExpr, AffineOp, Block, CfOp, Compute, Func, Op, OpKind, ScfOp};
use fixedbitset::FixedBitSet;

/// Where a program has loops, and ops that hide what went into them.
pub(crate) struct Loops {
    /// The blocks that are the bodies of loops.
    bodies: FixedBitSet,
    pub clamps: Vec<OpId>,
    /// Whether every loop has its trip count fixed when it begins, and so ends.
    pub are_counted: bool,
}

impl Loops {
    pub fn of(program: &Interpreter<'_>) -> Self {
        let (mut bodies, mut clamps, mut are_counted) = (FixedBitSet::new(), Vec::new(), true);
        for (id, op, _) in program.ops() {
            are_counted &=
                !matches!(op.kind, OpKind::Scf(ScfOp::While) | OpKind::Cf(CfOp::Br(_) | CfOp::CondBr(_)));
            if trips(op).is_some() {
                bodies.grow_and_insert(id.index() + 1);
            } else if matches!(op.kind, OpKind::Compute(Compute::ClampF, _)) {
                clamps.push(id);
            }
        }
        Self { bodies, clamps, are_counted }
    }

    /// The loops that had an iteration in a run.
    pub fn entered(&self, run: &Execution) -> FixedBitSet {
        &self.bodies & &run.blocks
    }
}

/// How many iterations a loop has, where its text says.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trips {
    Known(u64),
    Unknown,
}

/// `None` for an op that is no counted loop.
pub(crate) fn trips(op: &Op) -> Option<Trips> {
    match &op.kind {
        OpKind::Affine(AffineOp::For(range)) => {
            Some(match (&range.lower.results[..], &range.upper.results[..]) {
                (&[AffineExpr::Const(lower)], &[AffineExpr::Const(upper)]) => {
                    Trips::Known(upper.max(lower).abs_diff(lower).div_ceil(range.step.max(1) as u64))
                }
                _ => Trips::Unknown,
            })
        }
        OpKind::Affine(AffineOp::Parallel(_))
        | OpKind::Scf(ScfOp::For { .. } | ScfOp::Parallel | ScfOp::Forall(_)) => Some(Trips::Unknown),
        _ => None,
    }
}

/// The loads, stores and arithmetic that a function runs whatever the input.
pub(crate) fn least_steps(func: &Func) -> u64 {
    block_steps(&func.body.blocks[0])
}

fn block_steps(block: &Block) -> u64 {
    let steps = |op: &Op| match (&op.kind, trips(op)) {
        (_, Some(Trips::Known(trips))) => trips.saturating_mul(block_steps(op.body())),
        (OpKind::Affine(AffineOp::Load(_) | AffineOp::Store(_)) | OpKind::Compute(..), _) => 1,
        _ => 0,
    };
    block.ops.iter().map(steps).fold(0, u64::saturating_add)
}
