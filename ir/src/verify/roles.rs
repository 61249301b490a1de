//! Which values may be dimensions and symbols of affine maps, by the rules of MLIR 22.

use super::{Rule, Walk};
use crate::core::dynamic;
use crate::{AffineMap, AffineOp, Compute, Effect, Literal, MemRefOp, Op, OpKind, ScfOp, Type, Value};

/// What a value may be in a map. A symbol may also be a dimension.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    #[default]
    None,
    Dim,
    Symbol,
}

pub(super) fn is_induction_variable(owner: &Op, position: usize) -> bool {
    matches!(
        (&owner.kind, position),
        (OpKind::Affine(AffineOp::For(_)), 0) | (OpKind::Affine(AffineOp::Parallel(_)), _)
    )
}

impl Walk<'_> {
    fn role(&self, value: Value) -> Role {
        let fact = &self.facts[value.index()];
        // Only a graph or dead code uses a value before it is defined. What a scope takes from outside is fixed in it.
        if fact.is_defined && fact.scopes == self.scopes { fact.role } else { Role::Symbol }
    }

    /// The role of a result that is not at the top level.
    pub(super) fn role_of_result(&self, op: &Op, result: Value) -> Role {
        if *self.values.ty(result) != Type::Index {
            return Role::None;
        }
        let weakest = op.operands.iter().map(|&operand| self.role(operand)).min().unwrap_or(Role::Symbol);
        match &op.kind {
            OpKind::Affine(
                AffineOp::Apply(_) | AffineOp::Linearize { .. } | AffineOp::Delinearize { .. },
            ) => weakest,
            OpKind::MemRef(MemRefOp::Dim) if self.size_is_symbol(op.operands[0], op.operands[1]) => {
                Role::Symbol
            }
            OpKind::Tensor(crate::TensorOp::Dim) => Role::Symbol,
            _ if weakest == Role::Symbol && self.is_pure(op) => Role::Symbol,
            _ => Role::None,
        }
    }

    fn constant(&self, value: Value) -> Option<i64> {
        match self.facts.get(value.index())?.definition?.kind {
            OpKind::Constant(_, Literal::Scalar(bits)) => Some(self.values.ty(value).signed(bits)),
            _ => None,
        }
    }

    /// Whether it has no effects, and cannot fail.
    fn is_pure(&self, op: &Op) -> bool {
        use Compute::*;
        let divisor = || op.operands.get(1).and_then(|&divisor| self.constant(divisor));
        let mut has_effects = false;
        op.effects(self.values, &mut |effect| {
            has_effects |= !matches!(effect, Effect::Forward | Effect::Global(_) | Effect::Escape(_));
        });
        let is_pure_itself = match &op.kind {
            OpKind::Compute(DivUI | CeilDivUI, _) => divisor().is_some_and(|divisor| divisor != 0),
            OpKind::Compute(DivSI | CeilDivSI, _) => {
                divisor().is_some_and(|divisor| !matches!(divisor, 0 | -1))
            }
            OpKind::Compute(IndexDivS | IndexDivU | IndexRemS | IndexRemU, _) => false,
            OpKind::Compute(IndexCeilDivS | IndexCeilDivU | IndexFloorDivS, _) => false,
            OpKind::Affine(AffineOp::For(range)) => range.step == 1,
            OpKind::Scf(ScfOp::For { .. }) => self.constant(op.operands[2]) == Some(1),
            OpKind::Scf(scf) => matches!(scf, ScfOp::If) || op.kind.is_terminator(),
            OpKind::Affine(AffineOp::Prefetch(..))
            | OpKind::MemRef(MemRefOp::Prefetch(_) | MemRefOp::AllocaScope) => false,
            OpKind::MemRef(MemRefOp::Reshape) => true,
            OpKind::Unknown(unknown) => unknown.is_in_mlir(),
            _ => !has_effects,
        };
        is_pure_itself
            && op
                .regions
                .iter()
                .flat_map(|region| &region.blocks)
                .flat_map(|block| &block.ops)
                .all(|op| self.is_pure(op))
    }

    /// Whether a size of a memref is the same throughout the scope.
    fn size_is_symbol(&self, mut memref: Value, dimension: Value) -> bool {
        if self.facts[memref.index()].is_top_level {
            return true;
        }
        let Some(dimension) = self.constant(dimension).and_then(|dimension| usize::try_from(dimension).ok())
        else {
            return false;
        };
        let shape_of = |memref| self.values.ty(memref).as_memref().and_then(|memref| memref.shape.as_deref());
        // Casts in dead code may form a cycle.
        for _ in 0..self.facts.len() {
            let Some(op) = self.facts[memref.index()].definition else { return false };
            let sizes = match &op.kind {
                OpKind::MemRef(MemRefOp::Cast) if shape_of(op.operands[0]).is_some() => {
                    memref = op.operands[0];
                    continue;
                }
                OpKind::MemRef(MemRefOp::Alloc) => &op.operands[..],
                OpKind::MemRef(MemRefOp::View) => &op.operands[2..],
                OpKind::MemRef(MemRefOp::SubView(slice)) => &op.operands[1 + dynamic(&slice.offsets)..],
                _ => return false,
            };
            let shape = shape_of(memref).unwrap_or_default();
            let is_symbol = |size: &Value| self.role(*size) == Role::Symbol;
            return shape.get(dimension).is_some_and(|size| {
                size.is_some() || sizes.get(dynamic(&shape[..dimension])).is_some_and(is_symbol)
            });
        }
        false
    }

    pub(super) fn check_roles(&self, op: &Op) -> Rule {
        let kind = match &op.kind {
            OpKind::Affine(kind) => kind,
            OpKind::Scf(ScfOp::Parallel) => return self.check_steps(op),
            _ => return Ok(()),
        };
        let mut rest = &op.operands[..];
        let mut take = |skipped: usize, map: &AffineMap| {
            &rest.split_off(..skipped + map.inputs()).unwrap_or_default()[skipped..]
        };
        // Of the operands of a DMA or a prefetch, MLIR asks only that they be dimensions.
        let loosely = |operands: &[Value]| self.check_operands(operands, operands.len() as u32);
        match kind {
            AffineOp::Load(map) | AffineOp::VectorLoad(map) => self.check_operands(take(1, map), map.dims),
            AffineOp::Store(map) | AffineOp::VectorStore(map) => self.check_operands(take(2, map), map.dims),
            AffineOp::Prefetch(map, _) | AffineOp::DmaWait(map) => loosely(take(1, map)),
            AffineOp::DmaStart(maps) => [&maps.source, &maps.destination, &maps.tag]
                .into_iter()
                .try_for_each(|map| loosely(take(1, map))),
            AffineOp::For(range) => [&range.lower, &range.upper]
                .into_iter()
                .try_for_each(|map| self.check_operands(take(0, map), map.dims)),
            AffineOp::Parallel(ranges) => [&ranges.lower, &ranges.upper]
                .into_iter()
                .try_for_each(|map| self.check_operands(take(0, map), map.dims)),
            AffineOp::If(set) => self.check_operands(&op.operands, set.dims),
            // It takes any index. Only a dimension must not pass for a symbol.
            AffineOp::Apply(map) => {
                let symbols = op.operands[map.dims as usize..].iter().copied();
                self.check_operands(
                    &symbols.filter(|&symbol| self.role(symbol) == Role::Dim).collect::<Vec<_>>(),
                    0,
                )
            }
            _ => Ok(()),
        }
    }

    fn check_steps(&self, parallel: &Op) -> Rule {
        let rank = parallel.body().arguments.len();
        let mut steps = parallel.operands[2 * rank..3 * rank].iter().filter_map(|&step| self.constant(step));
        ensure!(steps.all(|step| step > 0), "needs its constant steps to be above 0");
        Ok(())
    }

    fn check_operands(&self, operands: &[Value], dims: u32) -> Rule {
        for (&operand, position) in operands.iter().zip(0..) {
            let (needed, name) =
                if position < dims { (Role::Dim, "dimension") } else { (Role::Symbol, "symbol") };
            ensure!(
                self.role(operand) >= needed,
                "uses {}, which is not a valid affine {name}",
                self.describe(operand)
            );
        }
        Ok(())
    }
}
