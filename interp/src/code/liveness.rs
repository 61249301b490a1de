//! Where each tensor is used for the last time, so that it can be freed there or updated in place.
//!
//! An answer that comes too late costs a copy, and changes no result.

use affirun_ir::{AffineOp, Func, Op, OpKind, Region, ScfOp, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// The tensors that nothing needs after an op.
#[derive(Default)]
pub(super) struct LastUses {
    pub dead: Vec<Value>,
    /// Those of them that it uses only once, and may therefore take for its own.
    pub consumed: Vec<Value>,
}

/// The last uses at each op of a function that has any.
pub(super) fn last_uses(func: &Func) -> FxHashMap<*const Op, LastUses> {
    let mut pass = Backward { values: &func.values, live: FxHashSet::default(), found: FxHashMap::default() };
    // The cast that undoes another reads the operands of that one.
    func.body.walk(&mut |op| {
        pass.live.extend(op.operands.iter().filter(|_| matches!(op.kind, OpKind::UnrealizedCast)))
    });
    pass.region(&func.body);
    pass.found
}

struct Backward<'f> {
    values: &'f Values,
    /// The tensors that may be used after the op at hand.
    live: FxHashSet<Value>,
    found: FxHashMap<*const Op, LastUses>,
}

impl Backward<'_> {
    fn tensors<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> impl Iterator<Item = Value> {
        values.into_iter().copied().filter(|&value| self.values.ty(value).as_tensor().is_some())
    }

    /// How often ops, with those in their regions, use each tensor that they do not define.
    fn uses(&self, ops: &[Op]) -> FxHashMap<Value, u32> {
        let (mut uses, mut defined) = (FxHashMap::default(), Vec::new());
        for op in ops {
            op.walk(&mut |op| {
                self.tensors(&op.operands).for_each(|value| *uses.entry(value).or_insert(0) += 1);
                let blocks = op.regions.iter().flat_map(|region| &region.blocks);
                defined
                    .extend(self.tensors(op.results.iter().chain(blocks.flat_map(|block| &block.arguments))));
            });
        }
        defined.iter().for_each(|value| _ = uses.remove(value));
        uses
    }

    fn region(&mut self, region: &Region) {
        if region.blocks.len() > 1 {
            // A block may run again, so only what it defines for itself dies in it.
            for block in &region.blocks {
                let uses = self.uses(&block.ops);
                self.live.extend(uses.into_keys().filter(|value| !block.arguments.contains(value)));
            }
        }
        region.blocks.iter().flat_map(|block| block.ops.iter().rev()).for_each(|op| self.op(op));
    }

    fn op(&mut self, op: &Op) {
        let mut uses = self.uses(std::slice::from_ref(op));
        uses.retain(|value, _| !self.live.contains(value));
        let blocks = || op.regions.iter().flat_map(|region| &region.blocks);
        let inner =
            blocks().flat_map(|block| block.ops.iter().flat_map(|op| &op.results).chain(&block.arguments));
        let defined = self.tensors(op.results.iter().chain(inner)).filter(|value| !self.live.contains(value));
        let mut dead: Vec<Value> = uses.keys().copied().chain(defined).collect();
        dead.sort_unstable();
        if !dead.is_empty() {
            let consumed = dead.iter().copied().filter(|value| uses.get(value) == Some(&1)).collect();
            self.found.insert(op, LastUses { dead, consumed });
        }
        let runs_one_once = matches!(
            op.kind,
            OpKind::Affine(AffineOp::If(_))
                | OpKind::Scf(ScfOp::If | ScfOp::IndexSwitch(_) | ScfOp::ExecuteRegion)
        );
        for region in &op.regions {
            match runs_one_once {
                true => uses.keys().for_each(|value| _ = self.live.remove(value)),
                false => self.live.extend(uses.keys()),
            }
            self.region(region);
        }
        self.live.extend(uses.keys());
    }
}
