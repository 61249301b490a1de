//! The steps by which a module shrinks. A step may leave it invalid: the search verifies each result.

use std::sync::Arc;

use affirun_ir::{
    AffineBinary, AffineExpr, AffineOp, Flags, Func, Module, OpKind, Region, Text, Type, Visibility,
};

use crate::accesses::{self, End};
use crate::ops::StandIn;
use crate::tree::{self, OpId};
use crate::{buffers, maps, numbers, ops, signatures, tidy};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edit {
    /// Removes a function, global or other op that stands in the module itself.
    RemoveItem(OpId),
    /// Leaves only the declaration of a function.
    RemoveBody(Text),
    /// Removes an op from a function.
    Remove(OpId, StandIn),
    /// Puts one pass through one of its regions in an op's place.
    Unwrap(OpId, usize),
    InlineCall(OpId),
    /// Removes one of a loop's `iter_args`.
    DropCarried(OpId, usize),
    /// Makes a parallel loop a nest of `affine.for`.
    Serialise(OpId),
    /// Puts an affine load or store in the place of another op that touches memory.
    MakePlain(OpId, End),
    KeepOneLane(End),
    ExpandCopy(OpId),
    /// Has the accesses through a view go to the buffer that it is of.
    FoldView(OpId),
    DropParameter(Text, usize),
    DropResult(Text, usize),
    /// Has a function end after an op, and return that op's results.
    ReturnEarly(OpId),
    /// Writes a number for a scalar parameter.
    FixParameter(Text, usize, i64),
    /// Sets one expression of one of an op's maps, if it is still `old`; `None` removes it.
    SetExpr {
        op: OpId,
        map: usize,
        index: usize,
        old: AffineExpr,
        new: Option<AffineExpr>,
    },
    SetStep(OpId, i64),
    /// Changes an upper bound in every loop that has it, since equal ranges are often what matters.
    SetBounds(i64, i64),
    /// Cuts every constant upper bound down to this.
    ClampBounds(i64),
    /// Cuts every loop down to this many trips, also one whose bounds are an offset from a tile's start.
    ClampTrips(i64),
    /// Writes another number for a size wherever it stands.
    Resize(i64, i64),
    /// Cuts every number that is one of the module's sizes down to this.
    ClampSizes(i64),
    /// Gives every buffer of one type another.
    Retype(Type, Type),
    /// Removes one dimension from every buffer of a rank, or only from those of one type.
    DropDimension {
        rank: usize,
        dimension: usize,
        only: Option<Type>,
    },
    /// Removes a line of a transform schedule, which is carried as text.
    DropStep(String),
    /// Removes every attribute, location and arithmetic flag.
    RemoveAttributes,
}

impl Edit {
    /// The edited module; `None` if what the edit names is gone.
    pub fn apply(&self, original: &Module) -> Option<Module> {
        let mut module = original.clone();
        self.change(&mut module)?;
        if !matches!(self, Self::Resize(..) | Self::ClampSizes(_)) {
            tidy::remove_orphans(&mut module, original);
        }
        let has_entry = |module: &Module| module.funcs().any(is_entry);
        let keeps_entry = has_entry(&module) || !has_entry(original);
        (keeps_entry && degenerate_loops(&module) <= degenerate_loops(original)).then_some(module)
    }

    fn change(&self, module: &mut Module) -> Option<()> {
        match self {
            Self::RemoveItem(id) => module.ops.retain(|op| OpId::of(op) != *id),
            Self::RemoveBody(name) => {
                module.funcs_mut().find(|func| func.name == *name)?.body = Region::default()
            }
            Self::Remove(id, stand_in) => ops::remove(tree::owner(module, *id)?, *id, *stand_in)?,
            Self::Unwrap(id, region) => ops::unwrap(tree::owner(module, *id)?, *id, *region)?,
            Self::InlineCall(id) => ops::inline_call(module, *id)?,
            Self::DropCarried(id, index) => ops::drop_carried(tree::owner(module, *id)?, *id, *index)?,
            Self::Serialise(id) => ops::serialise(tree::owner(module, *id)?, *id)?,
            Self::ExpandCopy(id) => accesses::expand_copy(tree::owner(module, *id)?, *id)?,
            Self::FoldView(id) => accesses::fold_view(tree::owner(module, *id)?, *id)?,
            Self::MakePlain(id, end) => accesses::make_plain(tree::owner(module, *id)?, *id, *end)?,
            Self::KeepOneLane(end) => accesses::keep_one_lane(module, *end)?,
            Self::DropParameter(name, index) => signatures::drop_parameter(module, name, *index)?,
            Self::DropResult(name, index) => signatures::drop_result(module, name, *index)?,
            Self::ReturnEarly(id) => signatures::return_early(tree::owner(module, *id)?, *id)?,
            Self::FixParameter(name, index, number) => {
                signatures::fix_parameter(module, name, *index, *number)?
            }
            Self::SetExpr { op, map, index, old, new } => {
                set_expr(op_mut(module, *op)?, *map, *index, old, new)?
            }
            Self::SetStep(id, step) => match &mut op_mut(module, *id)?.kind {
                OpKind::Affine(AffineOp::For(range)) => range.step = *step,
                OpKind::Affine(AffineOp::Parallel(ranges)) => Arc::make_mut(ranges).steps.fill(*step),
                _ => return None,
            },
            Self::SetBounds(old, new) => {
                change_bounds(module, |bound| if bound == *old { *new } else { bound })
            }
            Self::ClampBounds(most) => change_bounds(module, |bound| bound.min(*most)),
            Self::ClampTrips(most) => clamp_trips(module, *most),
            Self::Resize(old, new) => {
                *module = numbers::change(module, |size| if size == *old { *new } else { size })?
            }
            Self::ClampSizes(most) => {
                let sizes = numbers::sizes(module);
                *module =
                    numbers::change(
                        module,
                        |size| if sizes.contains(&size) { size.min(*most) } else { size },
                    )?;
            }
            Self::Retype(old, new) => buffers::retype(module, &|ty| (ty == old).then(|| new.clone())),
            Self::DropDimension { rank, dimension, only } => {
                buffers::drop_dimension(module, *rank, *dimension, only.as_ref());
            }
            Self::DropStep(step) => {
                *module = numbers::respelt(module, &module.to_string().replacen(step, "", 1))?
            }
            Self::RemoveAttributes => remove_attributes(module),
        }
        Some(())
    }
}

/// How many loops run at most once. Passes treat those apart, so making one can trade a bug for another.
fn degenerate_loops(module: &Module) -> usize {
    let mut count = 0;
    tree::each_op(module, &mut |op| {
        if let OpKind::Affine(AffineOp::For(range)) = &op.kind
            && let ([AffineExpr::Const(lower)], [AffineExpr::Const(upper)]) =
                (&*range.lower.results, &*range.upper.results)
        {
            count += usize::from(lower.saturating_add(range.step) >= *upper);
        }
    });
    count
}

fn is_entry(func: &Func) -> bool {
    func.visibility == Visibility::Public && func.has_body()
}

fn op_mut(module: &mut Module, id: OpId) -> Option<&mut affirun_ir::Op> {
    tree::op_mut(&mut tree::owner(module, id)?.body, id)
}

fn set_expr(
    op: &mut affirun_ir::Op,
    map: usize,
    index: usize,
    old: &AffineExpr,
    new: &Option<AffineExpr>,
) -> Option<()> {
    maps::open(op).get(map)?.exprs.get(index).filter(|expr| *expr == old)?;
    if let (OpKind::Affine(AffineOp::If(set)), None) = (&mut op.kind, new) {
        let mut constraints = set.constraints.to_vec();
        constraints.remove(index);
        set.constraints = constraints.into();
        return maps::edit(op, |_| Some(()));
    }
    maps::edit(op, |maps| {
        maps[map].exprs.splice(index..=index, new.clone());
        Some(())
    })
}

fn change_bounds(module: &mut Module, change: impl Fn(i64) -> i64) {
    tree::each_op_mut(module, &mut |op| {
        maps::edit(op, |maps| {
            for expr in &mut maps.get_mut(1)?.exprs {
                if let AffineExpr::Const(bound) = expr {
                    *bound = change(*bound);
                }
            }
            Some(())
        });
    });
}

fn clamp_trips(module: &mut Module, most: i64) {
    tree::each_op_mut(module, &mut |op| {
        let OpKind::Affine(AffineOp::For(range)) = &op.kind else { return };
        let most = most.saturating_mul(range.step);
        maps::edit(op, |maps| {
            for bound in &mut maps[1].exprs {
                match bound {
                    AffineExpr::Const(end) => *end = most.min(*end),
                    AffineExpr::Binary(AffineBinary::Add, sum) => {
                        if let [_, AffineExpr::Const(length)] = Arc::make_mut(sum) {
                            *length = most.min(*length);
                        }
                    }
                    _ => {}
                }
            }
            Some(())
        });
    });
}

fn remove_attributes(module: &mut Module) {
    tree::each_op_mut(module, &mut |op| {
        op.location = None;
        match &mut op.kind {
            OpKind::Unknown(_) => return,
            OpKind::Compute(_, flags) => *flags = Flags::NONE,
            OpKind::Func(func) => (func.argument_attributes, func.result_attributes) = Default::default(),
            _ => {}
        }
        op.attributes.clear();
    });
}
