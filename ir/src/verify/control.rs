//! The rules of regions, terminators and branches, and of `scf`, `cf` and `func`.

use std::iter;

use super::Rule;
use super::op::{Check, Regions};
use crate::shape::dynamic;
use crate::{
    AffineOp, Block, BlockId, CfOp, FuncOp, MemRefOp, Op, OpKind, Region, ScfOp, Slice, Successor, Type,
    Value, Values, VectorOp,
};

fn is_yield(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Scf(ScfOp::Yield))
}

/// Each block must end in something that may be a terminator.
pub(super) fn check_terminated(region: &Region) -> Rule {
    let ends = |op: &Op| op.kind.is_terminator() || matches!(op.kind, OpKind::Unknown(_));
    ensure!(
        region.blocks.iter().all(|block| block.ops.last().is_some_and(ends)),
        "has a block without a terminator"
    );
    Ok(())
}

/// Checks that a terminator or a symbol may stand where it does. An op of one block checks its own terminator.
pub(super) fn check_place(op: &Op, is_last: bool, parent: Option<&Op>) -> Rule {
    let parent_kind = parent.map(|parent| &parent.kind);
    match &op.kind {
        OpKind::Func(_) | OpKind::Global(_) => {
            ensure!(matches!(parent_kind, None | Some(OpKind::Unknown(_))), "must stand in a module");
            return Ok(());
        }
        OpKind::Unknown(unknown) if !unknown.successors.is_empty() => {}
        kind if kind.is_terminator() => {}
        _ => return Ok(()),
    }
    ensure!(is_last, "must be the last op of its block");
    match (&op.kind, parent.zip(parent_kind)) {
        (OpKind::Call(FuncOp::Return), Some((_, OpKind::Func(func)))) => Check { op, values: &func.values }
            .same_types(&op.operands, &func.ty.results, "returns", "the function's type says"),
        (OpKind::Cf(_) | OpKind::Unknown(_), Some(_))
        | (OpKind::Scf(ScfOp::Yield), Some((_, OpKind::Scf(_) | OpKind::Unknown(_)))) => Ok(()),
        (OpKind::Vector(VectorOp::Yield), Some((_, OpKind::Vector(_) | OpKind::Unknown(_)))) => Ok(()),
        (OpKind::Scf(ScfOp::InParallel), Some((_, OpKind::Unknown(_)))) => Ok(()),
        (OpKind::Scf(_), Some((_, OpKind::Scf(parent)))) if !matches!(parent, ScfOp::ExecuteRegion) => Ok(()),
        (OpKind::Affine(AffineOp::Yield), Some((_, OpKind::Affine(_)))) => Ok(()),
        (OpKind::MemRef(MemRefOp::AllocaScopeReturn), Some((_, OpKind::MemRef(_)))) => Ok(()),
        (_, parent) => Err(format!(
            "cannot end a block of `{}`",
            parent.map_or("builtin.module", |(parent, _)| parent.name())
        )),
    }
}

/// The blocks that a branch hands operands to.
fn arms(op: &Op) -> Vec<Successor> {
    match &op.kind {
        OpKind::Cf(CfOp::Br(block)) => vec![Successor { block: *block, operands: op.operands.len() as u32 }],
        OpKind::Cf(CfOp::CondBr(arms)) => arms.to_vec(),
        OpKind::Cf(CfOp::Switch(switch)) => {
            iter::once(switch.default).chain(switch.cases.iter().map(|case| case.1)).collect()
        }
        _ => Vec::new(),
    }
}

/// Checks the last op of a block, itself valid, against the blocks that it may branch to.
pub(super) fn check_branch(op: &Op, region: &Region, values: &Values) -> Rule {
    for BlockId(block) in op.kind.successors() {
        ensure!(block != 0, "cannot branch to the entry block");
        ensure!((block as usize) < region.blocks.len(), "branches to a block that its region does not have");
    }
    let (check, mut rest) = (Check { op, values }, &op.operands[..]);
    arms(op).iter().rev().try_for_each(|arm| {
        let passed = rest.split_off(rest.len() - arm.operands as usize..).unwrap_or_default();
        check.same_types(
            passed,
            check.types(&region.blocks[arm.block.0 as usize].arguments),
            "passes",
            "the block takes",
        )
    })
}

impl<'a> Check<'a> {
    /// The only block of a region, and its terminator.
    fn block<'t>(
        &self,
        region: usize,
        arguments: impl Iterator<Item = &'t Type> + Clone,
        ends: fn(&OpKind) -> bool,
    ) -> Rule<&'a Op> {
        let Some([Block { arguments: own, ops }]) =
            self.op.regions.get(region).map(|region| &region.blocks[..])
        else {
            return Err(format!("needs exactly one block in its region {region}"));
        };
        self.same_types(own, arguments, "has a block with the arguments", "needs")?;
        match ops.last() {
            Some(last) if ends(&last.kind) => Ok(last),
            Some(last) => Err(format!("cannot have a block that ends in `{}`", last.name())),
            None => Err("has a block without a terminator".into()),
        }
    }

    /// A region of one block, whose terminator hands on values of the types of `expected`.
    pub(super) fn yields<'t>(
        &self,
        region: usize,
        arguments: impl Iterator<Item = &'t Type> + Clone,
        ends: fn(&OpKind) -> bool,
        expected: &'a [Value],
    ) -> Rule {
        self.same_types(
            &self.block(region, arguments, ends)?.operands,
            self.types(expected),
            "yields",
            "needs",
        )
    }

    pub(super) fn loop_body(
        &self,
        counter: &'a Type,
        initial: &'a [Value],
        ends: fn(&OpKind) -> bool,
    ) -> Rule {
        self.same_types(&self.op.results, self.types(initial), "has the results", "its initial values are")?;
        self.yields(0, iter::once(counter).chain(self.types(initial)), ends, &self.op.results)
    }

    pub(super) fn branches(&self, ends: fn(&OpKind) -> bool) -> Regions {
        let has_else = self.op.regions.get(1).is_some_and(|region| !region.blocks.is_empty());
        ensure!(has_else || self.op.results.is_empty(), "needs an else block, since it has results");
        (0..=usize::from(has_else))
            .try_for_each(|region| self.yields(region, iter::empty(), ends, &self.op.results))
            .map(|()| 2)
    }

    pub(super) fn scf(&self, kind: &ScfOp) -> Regions {
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        if self.op.kind.is_terminator() {
            self.result_count(0)?;
        }
        match kind {
            ScfOp::For { .. } => {
                let counter = self.ty(self.operand(2)?);
                ensure!(
                    matches!(counter, Type::Index | Type::Int(_) | Type::Opaque(_)),
                    "cannot count in `{counter}`"
                );
                self.all_are(&operands[..2], counter)?;
                self.loop_body(counter, &operands[3..], is_yield).map(|()| 1)
            }
            ScfOp::If => {
                self.counts(1, results.len())?;
                self.is(operands[0], &Type::Int(1))?;
                self.branches(is_yield)
            }
            ScfOp::While => {
                let condition = self
                    .block(0, self.types(operands), |kind| matches!(kind, OpKind::Scf(ScfOp::Condition)))?;
                self.same_types(
                    condition.operands.get(1..).unwrap_or_default(),
                    self.types(results),
                    "forwards",
                    "needs",
                )?;
                self.yields(1, self.types(results), is_yield, operands).map(|()| 2)
            }
            ScfOp::Condition => self.is(self.operand(0)?, &Type::Int(1)).map(|()| 0),
            ScfOp::Parallel => self.scf_parallel().map(|()| 1),
            ScfOp::Reduce => {
                for (region, operand) in operands.iter().enumerate() {
                    let (pair, one) = (iter::repeat_n(self.ty(*operand), 2), std::slice::from_ref(operand));
                    self.yields(region, pair, |kind| matches!(kind, OpKind::Scf(ScfOp::ReduceReturn)), one)?;
                }
                Ok(operands.len())
            }
            ScfOp::ReduceReturn => self.counts(1, 0).map(|()| 0),
            ScfOp::Forall(ranges) => self.scf_forall(ranges).map(|()| 1),
            ScfOp::InParallel => {
                let mut blocks = self.op.regions.iter().flat_map(|region| &region.blocks);
                let is_empty =
                    blocks.next().is_some_and(|block| block.ops.is_empty() && block.arguments.is_empty());
                ensure!(is_empty && blocks.next().is_none(), "needs one empty block");
                self.counts(0, 0).map(|()| 1)
            }
            ScfOp::ExecuteRegion => self.execute_region().map(|()| 1),
            ScfOp::IndexSwitch(cases) => {
                self.counts(1, results.len())?;
                self.indices(operands)?;
                ensure!(
                    cases.iter().collect::<rustc_hash::FxHashSet<_>>().len() == cases.len(),
                    "has the same case twice"
                );
                (0..=cases.len())
                    .try_for_each(|region| self.yields(region, iter::empty(), is_yield, results))?;
                Ok(1 + cases.len())
            }
            ScfOp::Yield => Ok(0),
        }
    }

    fn scf_parallel(&self) -> Rule {
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        let rank = operands.len().saturating_sub(results.len()) / 3;
        ensure!(rank > 0, "needs at least one dimension");
        self.indices(&operands[..3 * rank])?;
        self.same_types(
            results,
            self.types(&operands[3 * rank..]),
            "has the results",
            "its initial values are",
        )?;
        self.yields(
            0,
            iter::repeat_n(&Type::Index, rank),
            |kind| matches!(kind, OpKind::Scf(ScfOp::Reduce)),
            results,
        )
    }

    fn scf_forall(&self, Slice { offsets, sizes, strides }: &Slice) -> Rule {
        let rank = sizes.len();
        ensure!(
            offsets.len() == rank && strides.len() == rank,
            "needs a lower bound, an upper bound and a step for each dimension"
        );
        self.counts(dynamic(offsets) + dynamic(sizes) + dynamic(strides), 0)?;
        self.indices(&self.op.operands)?;
        self.yields(
            0,
            iter::repeat_n(&Type::Index, rank),
            |kind| matches!(kind, OpKind::Scf(ScfOp::InParallel)),
            &[],
        )
    }

    fn execute_region(&self) -> Rule {
        self.counts(0, self.op.results.len())?;
        let region = self
            .op
            .regions
            .first()
            .filter(|region| region.blocks.first().is_some_and(|entry| entry.arguments.is_empty()));
        let region = region.ok_or("needs an entry block without arguments")?;
        check_terminated(region)?;
        let mut exits =
            region.blocks.iter().filter_map(|block| block.ops.last()).filter(|op| is_yield(&op.kind));
        exits.try_for_each(|exit| {
            self.same_types(&exit.operands, self.types(&self.op.results), "yields", "needs")
        })
    }

    pub(super) fn cf(&self, kind: &CfOp) -> Rule {
        let passed: usize = arms(self.op).iter().map(|arm| arm.operands as usize).sum();
        self.counts(passed + usize::from(!matches!(kind, CfOp::Br(_))), 0)?;
        match kind {
            CfOp::Br(_) => Ok(()),
            CfOp::CondBr(_) | CfOp::Assert(_) => self.is(self.op.operands[0], &Type::Int(1)),
            CfOp::Switch(_) if matches!(self.ty(self.op.operands[0]), Type::Int(_) | Type::Opaque(_)) => {
                Ok(())
            }
            CfOp::Switch(_) => self.wrong_type(self.op.operands[0], "an integer of a stated width"),
        }
    }

    pub(super) fn call(&self, kind: &FuncOp) -> Rule {
        match kind {
            FuncOp::Call(_) => Ok(()),
            FuncOp::Return => self.result_count(0),
            FuncOp::Constant(_) => self.counts(0, 1),
            FuncOp::CallIndirect => {
                let Type::Function(callee) = self.ty(self.operand(0)?) else {
                    return self.wrong_type(self.op.operands[0], "a function");
                };
                self.same_types(&self.op.operands[1..], &callee.inputs, "passes", "the callee takes")?;
                self.same_types(&self.op.results, &callee.results, "gives", "the callee returns")
            }
        }
    }
}
