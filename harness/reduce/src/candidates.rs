//! Which edits are worth trying on a module, from the coarsest to the finest.

use affirun_ir::{
    AffineExpr, AffineOp, Func, FuncOp, MemRefOp, Module, Op, OpKind, Region, Type, Visibility,
};

use crate::accesses::{self, End};
use crate::edit::Edit;
use crate::ops::StandIn;
use crate::tree::{self, OpId};
use crate::{buffers, maps, numbers, ops};

/// The largest size that is quick to run at any rank.
const SMALL: i64 = 24;

#[derive(Default)]
struct Tiers {
    /// Real sizes, which make every other edit slow to judge.
    scale: Vec<Edit>,
    /// Whole functions, and the nests and other ops at their top.
    nests: Vec<Edit>,
    /// Loops, branches and statements.
    structure: Vec<Edit>,
    /// Arithmetic, parameters and dimensions.
    values: Vec<Edit>,
    /// Bounds and subscripts.
    indices: Vec<Edit>,
    /// The sizes of buffers, which can shrink only once the loops have.
    sizes: Vec<Edit>,
}

pub(crate) fn by_tier(module: &Module) -> [Vec<Edit>; 6] {
    let mut tiers = Tiers::default();
    tiers.nests.push(Edit::RemoveAttributes);
    tiers.nests.extend(module.ops.iter().map(|op| Edit::RemoveItem(OpId::of(op))));
    let text = module.to_string();
    let steps =
        text.lines().map(str::trim).filter(|line| line.contains("transform.") && !line.ends_with(['{', ':']));
    tiers
        .nests
        .extend(steps.filter(|&line| line != "transform.yield").map(|line| Edit::DropStep(line.into())));
    tiers.indices.extend([2, 3, 4].map(Edit::ClampBounds));
    tiers.indices.extend([End::First, End::Last].map(Edit::KeepOneLane));
    // These reach cells by number, so no verifier would notice one that outgrows its buffer.
    let mut sizes_are_free = true;
    tree::each_op(module, &mut |op| {
        sizes_are_free &= !matches!(
            op.kind,
            OpKind::MemRef(MemRefOp::ReinterpretCast(_) | MemRefOp::View | MemRefOp::Reshape)
        );
    });
    for func in module.funcs() {
        tiers.signature(func);
        tiers.region(&func.body, func, &tree::used_values(func), true);
        if sizes_are_free {
            buffers::defined_values(func).into_iter().for_each(|value| tiers.buffer(func.values.ty(value)));
        }
    }
    let sizes = numbers::sizes(module);
    if sizes.first().is_some_and(|&largest| largest > SMALL) {
        tiers.scale.extend(
            [2, 4, 8, SMALL].into_iter().flat_map(|most| [Edit::ClampSizes(most), Edit::ClampTrips(most)]),
        );
    }
    for &size in &sizes {
        let tier = if size > SMALL { &mut tiers.scale } else { &mut tiers.sizes };
        let smaller = [2, 4, size / 2, size - 1].into_iter().filter(|small| (1..size).contains(small));
        tier.extend(smaller.map(|small| Edit::Resize(size, small)));
    }
    [tiers.scale, tiers.nests, tiers.structure, tiers.values, tiers.indices, tiers.sizes]
}

impl Tiers {
    fn signature(&mut self, func: &Func) {
        let name = || func.name.clone();
        if func.has_body() && func.visibility != Visibility::Public {
            self.nests.push(Edit::RemoveBody(name()));
        }
        for op in func.body.blocks.last().into_iter().flat_map(|block| &block.ops) {
            let makes_tensor = op.results.first().is_some_and(|&it| func.values.ty(it).as_tensor().is_some());
            self.nests.extend(makes_tensor.then(|| Edit::ReturnEarly(OpId::of(op))));
        }
        // From the last, so that piling these up does not renumber those still to come.
        self.nests.extend((0..func.ty.results.len()).rev().map(|index| Edit::DropResult(name(), index)));
        for (index, ty) in func.ty.inputs.iter().enumerate().rev() {
            self.values.push(Edit::DropParameter(name(), index));
            if *ty == Type::Index {
                self.indices.extend([0, 1, 2, 4].map(|number| Edit::FixParameter(name(), index, number)));
            }
        }
    }

    fn region(&mut self, region: &Region, func: &Func, used: &[bool], is_top: bool) {
        for block in &region.blocks {
            // From the last: what comes late is what the rest can best do without.
            for op in block.ops.iter().rev().skip(1) {
                let id = OpId::of(op);
                let is_used = op.results.iter().any(|result| used[result.index()]);
                let makes_tensor =
                    op.results.first().is_some_and(|&it| func.values.ty(it).as_tensor().is_some());
                if is_used && makes_tensor && !op.regions.is_empty() {
                    self.value(op, func);
                }
                if !is_used || !op.regions.is_empty() {
                    let tier = if is_top { &mut self.nests } else { &mut self.structure };
                    tier.push(Edit::Remove(id, StandIn::Constant));
                } else {
                    self.value(op, func);
                }
                self.control(op);
                self.indices(op);
                self.sizes.extend(accesses::ends(op).iter().map(|&end| Edit::MakePlain(id, end)));
                // The body of a named op is implied by its name.
                if !matches!(op.kind, OpKind::Structured(_)) || op.name() == "linalg.generic" {
                    op.regions.iter().for_each(|inner| self.region(inner, func, used, false));
                }
            }
        }
    }

    fn control(&mut self, op: &Op) {
        let id = OpId::of(op);
        let regions =
            if matches!(op.kind, OpKind::Structured(_) | OpKind::Tensor(_)) { 0 } else { op.regions.len() };
        self.structure.extend((0..regions).map(|region| Edit::Unwrap(id, region)));
        self.structure.extend((0..ops::inits(op).len()).rev().map(|index| Edit::DropCarried(id, index)));
        match &op.kind {
            OpKind::Call(FuncOp::Call(_)) => self.structure.push(Edit::InlineCall(id)),
            OpKind::MemRef(MemRefOp::Copy) => self.sizes.push(Edit::ExpandCopy(id)),
            OpKind::Affine(AffineOp::Parallel(_)) => {
                self.structure.extend([Edit::Serialise(id), Edit::SetStep(id, 1)])
            }
            OpKind::Affine(AffineOp::For(_)) => {
                self.indices.extend([1, 2].map(|step| Edit::SetStep(id, step)))
            }
            _ => {}
        }
    }

    /// The ways to do without an op whose results are used.
    fn value(&mut self, op: &Op, func: &Func) {
        let remove = |stand_in| Edit::Remove(OpId::of(op), stand_in);
        let ty = func.values.ty(op.results[0]);
        let is_buffer = ty.as_memref().is_some();
        for (index, &operand) in op.operands.iter().enumerate() {
            let other = func.values.ty(operand);
            if other == ty || is_buffer && other.as_memref().is_some() {
                self.values.push(remove(StandIn::Operand(index)));
            }
        }
        self.values.extend((is_buffer && !op.operands.is_empty()).then(|| Edit::FoldView(OpId::of(op))));
        if is_buffer || ty.as_tensor().is_some() {
            // A buffer that the caller sees needs no nest to fill it, and none to read it out.
            self.nests.push(remove(StandIn::Parameter));
        } else {
            self.values.push(remove(StandIn::Constant));
            self.indices.push(remove(StandIn::Parameter));
        }
        self.indices.extend([0, 1].map(|skip| remove(StandIn::Earlier(skip))));
    }

    /// A subscript keeps its loop: a nest that stays on one cell trips other bugs than one that moves.
    fn indices(&mut self, op: &Op) {
        let is_access =
            op.regions.is_empty() && !matches!(op.kind, OpKind::Affine(AffineOp::Min(_) | AffineOp::Max(_)));
        for (map, applied) in maps::open(op).iter().enumerate() {
            let is_upper_bound = map == 1;
            for (index, old) in applied.exprs.iter().enumerate() {
                let mut simpler: Vec<_> = maps::simpler(old).into_iter().map(Some).collect();
                match *old {
                    AffineExpr::Const(bound) if is_upper_bound => {
                        let smaller = [bound / 2, bound.saturating_sub(1)];
                        self.indices.extend(smaller.map(|small| Edit::SetBounds(bound, small)));
                    }
                    _ if is_upper_bound => simpler.extend([2, 4].map(|bound| Some(bound.into()))),
                    AffineExpr::Dim(_) if is_access => {}
                    _ => simpler.insert(0, Some(0.into())),
                }
                if !is_access && applied.exprs.len() > 1 {
                    simpler.insert(0, None);
                }
                let set = |new| Edit::SetExpr { op: OpId::of(op), map, index, old: old.clone(), new };
                self.indices.extend(simpler.into_iter().map(set));
            }
        }
    }

    fn buffer(&mut self, ty: &Type) {
        let Some(memref) = ty.as_memref() else { return };
        let rank = memref.shape.as_ref().map_or(0, Vec::len);
        for dimension in (0..rank).filter(|_| rank > 1) {
            self.values.extend([None, Some(ty.clone())].map(|only| Edit::DropDimension {
                rank,
                dimension,
                only,
            }));
        }
        self.sizes.extend(buffers::simpler(memref).into_iter().map(|new| Edit::Retype(ty.clone(), new)));
    }
}
