//! How much of a function its trials have reached.
//!
//! A watched run is many times slower than a plain one, so a run is repeated under watch only while that can
//! tell something new.

use affirun_interp::{OpId, Program, Run};
use affirun_ir::{
    AffineExpr, AffineOp, Block, Compute, Func, MemRefOp, Op, OpKind, Position, ScfOp, VectorOp,
};

use crate::Settings;
use crate::coverage::Coverage;

/// The most steps that are watched of one run.
const WATCHED_STEPS: u64 = 8_000_000;
/// The steps within which nearly every function has begun a loop.
const GLANCE_STEPS: u64 = 64;
/// How many plain steps a watched one costs.
const SLOWDOWN: u64 = 8;

pub(super) struct Reach<'a> {
    program: &'a Program<'a>,
    name: &'a str,
    func: &'a Func,
    settings: &'a Settings,
    /// What ran in the runs that finished, and in those that had undefined behaviour.
    finished: Coverage,
    failed: Coverage,
    /// The stores that no finished run reached; `None` before the first run.
    idle: Option<Vec<Position>>,
    /// Whether a run that finished was too long to watch to its end, so that anything may have run.
    is_blind: bool,
    watched_steps: u64,
    /// The program's `math.clampf` ops.
    clamps: Vec<OpId>,
}

impl<'a> Reach<'a> {
    pub fn new(program: &'a Program<'a>, name: &'a str, func: &'a Func, settings: &'a Settings) -> Self {
        let (finished, failed) = Default::default();
        let clamps =
            program.ops().filter(|(_, op, _)| matches!(op.kind, OpKind::Compute(Compute::ClampF, _)));
        Self {
            clamps: clamps.map(|(id, ..)| id).collect(),
            program,
            name,
            func,
            settings,
            finished,
            failed,
            idle: None,
            is_blind: false,
            watched_steps: 0,
        }
    }

    /// Takes in a run that finished, and says whether it gave a loop an iteration, if there is any to give.
    pub fn finished(&mut self, run: &Run<'_>, steps: u64, has_evidence: bool) -> bool {
        let seeks_stores = self.settings.explain && self.idle.as_ref().is_none_or(|idle| !idle.is_empty());
        if !self.is_blind && (seeks_stores || !self.clamps.is_empty() || self.misses_a_loop()) {
            let coverage = self.watch(run, WATCHED_STEPS);
            self.is_blind = steps > WATCHED_STEPS;
            self.finished.extend(&coverage);
            self.idle = self.settings.explain.then(|| self.find_idle_stores());
            return !coverage.loops.is_clear() || !has_live_loop(self.func);
        }
        let surely_loops =
            self.func.body.blocks[0].ops.iter().any(|op| matches!(trips(op), Some(Trips::Known(1..))));
        has_evidence
            || surely_loops
            || !has_live_loop(self.func)
            || [GLANCE_STEPS, u64::MAX].into_iter().any(|limit| !self.watch(run, limit).loops.is_clear())
    }

    /// Takes in a run with undefined behaviour, and says whether it entered a loop that no run had.
    pub fn failed(&mut self, run: &Run<'_>, steps: u64) -> bool {
        if steps > WATCHED_STEPS / SLOWDOWN && !self.failed.loops.is_clear() {
            return false;
        }
        let coverage = self.watch(run, WATCHED_STEPS);
        let is_news =
            [&self.failed, &self.finished].iter().all(|seen| !coverage.loops.is_subset(&seen.loops));
        self.failed.extend(&coverage);
        is_news
    }

    /// Whether some loop has had an iteration only in runs with undefined behaviour.
    pub fn misses_a_loop(&self) -> bool {
        !self.is_blind && !self.failed.loops.is_subset(&self.finished.loops)
    }

    /// The stores that no finished run reached, in the function and in those that it was seen to call.
    pub fn idle_stores(&self) -> Vec<Position> {
        self.idle.iter().flatten().filter(|_| !self.is_blind).copied().collect()
    }

    /// A `math.clampf` that may have run. It gives its upper bound for every number, which hides its operand.
    pub fn clamp(&self) -> Option<Position> {
        let id = self.clamps.iter().find(|&&id| self.is_blind || self.finished.ops[id.index()])?;
        Some(self.program.op(*id).position)
    }

    /// The steps that every run which finishes takes at least.
    pub fn least_steps(&self) -> u64 {
        least_steps(&self.func.body.blocks[0])
    }

    /// What watching has cost, in plain steps.
    pub fn cost(&self) -> u64 {
        self.watched_steps * SLOWDOWN
    }

    fn watch(&mut self, run: &Run<'_>, steps: u64) -> Coverage {
        let (mut coverage, mut limits) = (Coverage::default(), self.settings.limits);
        limits.steps = limits.steps.min(steps);
        self.watched_steps += self.program.observe(&run.limits(limits).without_trace(), &mut coverage).steps;
        coverage
    }

    fn find_idle_stores(&self) -> Vec<Position> {
        let mut entered = vec![self.name];
        entered.extend(
            self.program.ops().filter(|&(id, ..)| self.finished.ops[id.index()]).map(|(.., func)| func),
        );
        entered.dedup();
        let stores = self.program.ops().filter(|&(_, op, func)| is_store(op) && entered.contains(&func));
        stores.filter(|&(id, ..)| !self.finished.ops[id.index()]).map(|(_, op, _)| op.position).collect()
    }
}

/// How many iterations a loop has, where its text says.
#[derive(Clone, Copy, PartialEq)]
enum Trips {
    Known(u64),
    Unknown,
}

/// `None` for an op that is no counted loop.
fn trips(op: &Op) -> Option<Trips> {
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

/// The loads, stores and arithmetic that a block runs whatever the input.
fn least_steps(block: &Block) -> u64 {
    let steps = |op: &Op| match (&op.kind, trips(op)) {
        (_, Some(Trips::Known(trips))) => trips.saturating_mul(least_steps(op.body())),
        (OpKind::Affine(AffineOp::Load(_) | AffineOp::Store(_)) | OpKind::Compute(..), _) => 1,
        _ => 0,
    };
    block.ops.iter().map(steps).fold(0, u64::saturating_add)
}

/// Whether a function has a loop that some input could give an iteration, as far as its text shows.
fn has_live_loop(func: &Func) -> bool {
    fn search(op: &Op) -> bool {
        match trips(op) {
            Some(trips) => trips != Trips::Known(0),
            None => {
                op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.ops).any(search)
            }
        }
    }
    func.body.blocks.iter().flat_map(|block| &block.ops).any(search)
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
