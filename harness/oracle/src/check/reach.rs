//! How much of the two programs a function's trials have reached.

use affirun_interp::Execution;
use affirun_ir::{AffineOp, Func, Literal, MemRefOp, Op, OpKind, Position, ScfOp, Value, VectorOp};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Side;
use super::pair::Pair;
use crate::loops::{Trips, trips};
use crate::number::integer;

pub(super) struct Reach<'a> {
    pair: Pair<'a>,
    /// For each side, the blocks that ran in trials on which the two agreed.
    blocks: [FixedBitSet; 2],
    /// The loops that had an iteration in runs of the source that did not finish, and in those that did.
    failed: FixedBitSet,
    finished: FixedBitSet,
}

impl<'a> Reach<'a> {
    pub fn new(pair: Pair<'a>) -> Self {
        Self { pair, blocks: Default::default(), failed: FixedBitSet::new(), finished: FixedBitSet::new() }
    }

    /// Takes in two runs that agreed, and says whether either entered a block that no run had.
    pub fn agreed(&mut self, runs: [&Execution; 2]) -> bool {
        if runs[0].stop.is_none() {
            self.finished.union_with(&self.pair.loops.entered(runs[0]));
        }
        let is_new = runs.iter().zip(&self.blocks).any(|(run, known)| !run.blocks.is_subset(known));
        runs.iter().zip(&mut self.blocks).for_each(|(run, known)| known.union_with(&run.blocks));
        is_new
    }

    /// Takes in a run of the source that did not finish, and says whether it entered a loop that no run had.
    pub fn failed(&mut self, run: &Execution) -> bool {
        let loops = self.pair.loops.entered(run);
        let is_new = !loops.is_subset(&self.failed) && !loops.is_subset(&self.finished);
        self.failed.union_with(&loops);
        is_new
    }

    /// Whether some loop has had an iteration only in runs that did not finish.
    pub fn misses_a_loop(&self) -> bool {
        !self.failed.is_subset(&self.finished)
    }

    /// A `math.clampf` that ran. It gives its upper bound for every number, which hides its operand.
    pub fn clamp(&self) -> Option<Position> {
        let Pair { source, loops, .. } = self.pair;
        let id = loops.clamps.iter().find(|&&id| self.blocks[0][source.block_of(id).index()])?;
        Some(source.op(*id).position)
    }

    /// The ops that never ran in the functions that did, each with whether the op before it ran.
    fn unreached(&self, side: Side) -> Vec<(&'a Op, bool)> {
        let program = if side == Side::Source { self.pair.source } else { self.pair.target };
        let (mut function, mut is_entered, mut follows) = ("", false, false);
        let mut ops = Vec::new();
        for (id, op, name) in program.ops() {
            let ran = self.blocks[side as usize][program.block_of(id).index()];
            if !std::ptr::eq(function, name) {
                (function, is_entered) = (name, ran);
            }
            // An empty `else` is no code.
            let is_empty =
                program.block_of(id) == id && op.operands.is_empty() && op.name().ends_with(".yield");
            if is_entered && !ran && !is_empty {
                ops.push((op, follows));
            }
            follows = ran || follows && is_empty;
        }
        ops
    }

    /// The source's stores that no trial reached.
    pub fn idle_stores(&self) -> Vec<Position> {
        let stores = self.unreached(Side::Source).into_iter().filter(|(op, _)| is_store(op));
        stores.map(|(op, _)| op.position).collect()
    }

    /// Where each stretch of code begins that no trial reached.
    pub fn gaps(&self) -> Vec<(Side, Position)> {
        let starts =
            |side| self.unreached(side).into_iter().filter(|op| op.1).map(move |(op, _)| (side, op.position));
        starts(Side::Source).chain(starts(Side::Target)).collect()
    }
}

/// Whether a function has a loop that some input could give an iteration, as far as its text shows.
pub(super) fn has_live_loop(func: &Func) -> bool {
    fn search(op: &Op, constants: &mut FxHashMap<Value, u64>, func: &Func) -> bool {
        if let OpKind::Constant(_, Literal::Scalar(bits)) = op.kind {
            constants.insert(op.results[0], bits);
        }
        match (&op.kind, trips(op)) {
            (&OpKind::Scf(ScfOp::For { unsigned }), _) => {
                let bound = |at: usize| {
                    let (bits, ty) = (*constants.get(&op.operands[at])?, func.values.ty(op.operands[at]));
                    Some(if unsigned { i128::from(bits) } else { integer(ty, bits).into() })
                };
                op.operands[0] != op.operands[1]
                    && bound(0).zip(bound(1)).is_none_or(|(lower, upper)| lower < upper)
            }
            (_, Some(trips)) => trips != Trips::Known(0),
            (_, None) => {
                let mut inner =
                    op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.ops);
                inner.any(|op| search(op, constants, func))
            }
        }
    }
    let mut constants = FxHashMap::default();
    func.body.blocks.iter().flat_map(|block| &block.ops).any(|op| search(op, &mut constants, func))
}

/// Whether an op writes to a buffer that it is given.
fn is_store(op: &Op) -> bool {
    matches!(
        op.kind,
        OpKind::Affine(AffineOp::Store(_) | AffineOp::VectorStore(_) | AffineOp::DmaStart(_))
            | OpKind::MemRef(MemRefOp::Store | MemRefOp::AtomicRmw(_) | MemRefOp::Copy | MemRefOp::DmaStart)
            | OpKind::Vector(VectorOp::Store | VectorOp::MaskedStore | VectorOp::TransferWrite(_))
    )
}
