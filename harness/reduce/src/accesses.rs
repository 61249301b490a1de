//! Edits that put a plain affine load or store in the place of another way to touch memory. What resists them
//! is needed for the fault, which is what findings are grouped by.

use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, Func, FuncOp, Layout, MemRefOp, Module, Op, OpKind, Type, VectorOp,
    row_major_strides,
};

use crate::tree::{self, OpId};
use crate::{maps, ops};

/// Which cell stands for the several that an op touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum End {
    First,
    Last,
}

impl End {
    fn of(self, length: i64) -> i64 {
        if self == Self::First { 0 } else { length - 1 }
    }

    fn of_lanes(self, map: &AffineMap, vector: &Type) -> Option<AffineMap> {
        let mut results = map.results.to_vec();
        let last = results.pop()? + self.of(*vector.as_vector()?.shape.last()?);
        Some(AffineMap::new(map.dims, map.symbols, results.into_iter().chain([last])))
    }
}

/// The ends that are worth trying with [`make_plain`].
pub(crate) fn ends(op: &Op) -> &'static [End] {
    match op.kind {
        OpKind::MemRef(MemRefOp::Load | MemRefOp::Store)
        | OpKind::Vector(VectorOp::Load | VectorOp::Store) => &[End::First],
        OpKind::MemRef(MemRefOp::Copy) | OpKind::Affine(AffineOp::VectorStore(_)) => &[End::First, End::Last],
        OpKind::Call(FuncOp::Call(_)) if op.results.is_empty() && !op.operands.is_empty() => {
            &[End::First, End::Last]
        }
        _ => &[],
    }
}

/// Makes a load or store affine, or has a new parameter stored to one of the cells that an op writes.
pub(crate) fn make_plain(func: &mut Func, id: OpId, end: End) -> Option<()> {
    let op = tree::op_mut(&mut func.body, id)?;
    let at = op.operands.iter().rposition(|&operand| func.values.ty(operand).as_memref().is_some())?;
    let memref = func.values.ty(op.operands[at]).as_memref()?.clone();
    let identity = AffineMap::identity(memref.shape.as_ref()?.len() as u32);
    let map = match &op.kind {
        OpKind::MemRef(MemRefOp::Load | MemRefOp::Store) => {
            op.kind = if at == 0 { AffineOp::Load(identity) } else { AffineOp::Store(identity) }.into();
            return Some(());
        }
        OpKind::Vector(VectorOp::Load | VectorOp::Store) => {
            op.kind =
                if at == 0 { AffineOp::VectorLoad(identity) } else { AffineOp::VectorStore(identity) }.into();
            return Some(());
        }
        OpKind::Affine(AffineOp::VectorStore(map)) => end.of_lanes(map, func.values.ty(op.operands[0]))?,
        _ => {
            op.operands.truncate(at + 1);
            AffineMap::new(
                0,
                0,
                memref.shape?.iter().map(|size| AffineExpr::Const(end.of(size.unwrap_or(1)))),
            )
        }
    };
    let parameter = func.values.add_named(memref.element.clone(), "x");
    op.operands = [parameter].into_iter().chain(op.operands[at..].iter().copied()).collect();
    op.kind = AffineOp::Store(map).into();
    func.ty.inputs.push(memref.element);
    func.argument_attributes.clear();
    func.body.blocks[0].arguments.push(parameter);
    Some(())
}

/// Keeps one lane of every vector, if some are loaded or stored by affine ops.
pub(crate) fn keep_one_lane(module: &mut Module, end: End) -> Option<()> {
    let mut found = false;
    for func in module.funcs_mut() {
        func.body.walk_mut(&mut |op| {
            let lane = |map, vector| end.of_lanes(map, func.values.ty(vector));
            let scalar = match &op.kind {
                OpKind::Affine(AffineOp::VectorLoad(map)) => lane(map, op.results[0]).map(AffineOp::Load),
                OpKind::Affine(AffineOp::VectorStore(map)) => lane(map, op.operands[0]).map(AffineOp::Store),
                _ => None,
            };
            if let Some(scalar) = scalar {
                (op.kind, found) = (scalar.into(), true);
            }
        });
    }
    found.then(|| crate::buffers::retype(module, &|ty| Some(ty.as_vector()?.element.clone())))?;
    for func in module.funcs_mut() {
        let mut on_lanes = Vec::new();
        func.body.walk(&mut |op| on_lanes.extend(matches!(op.kind, OpKind::Vector(_)).then(|| OpId::of(op))));
        on_lanes.into_iter().try_for_each(|id| ops::remove(func, id, ops::StandIn::Operand(0)))?;
    }
    Some(())
}

/// Spells a copy as a nest of loads and stores.
pub(crate) fn expand_copy(func: &mut Func, id: OpId) -> Option<()> {
    let [from, to] = tree::find(&func.body, id)?.operands[..] else { return None };
    let memref = func.values.ty(to).as_memref()?.clone();
    let shape: Vec<i64> = memref.shape?.into_iter().collect::<Option<_>>()?;
    let counters: Vec<_> = shape.iter().map(|_| func.values.add_named(Type::Index, "i")).collect();
    let (value, map) = (func.values.add_named(memref.element, "v"), AffineMap::identity(shape.len() as u32));
    let body = vec![
        Op::new(AffineOp::Load(map.clone()), &[&[from], &counters[..]].concat(), &[value]),
        Op::new(AffineOp::Store(map), &[&[value, to], &counters[..]].concat(), &[]),
    ];
    let ranges = shape.iter().map(|&size| (AffineMap::constant(0), AffineMap::constant(size), 1));
    tree::splice(&mut func.body, id, ops::nest(&counters, ranges.collect(), &[], body)).map(drop)
}

/// Has the affine accesses through a view go to the buffer that it is of. Each subscript goes to one dimension, so
/// an access that walks across rows leaves its bounds, and the program is no longer defined.
pub(crate) fn fold_view(func: &mut Func, id: OpId) -> Option<()> {
    let op = tree::find(&func.body, id)?;
    let (view, base) = (*op.results.first()?, *op.operands.first()?);
    let ((strides, offset), (base_strides, base_offset)) =
        (layout(func.values.ty(view))?, layout(func.values.ty(base))?);
    // The dimension with the longest stride that goes into a distance, and how often it does.
    let along = |distance: i64| {
        let fitting = base_strides.iter().enumerate().filter(|(_, stride)| (1..=distance).contains(stride));
        fitting
            .max_by_key(|(_, stride)| **stride)
            .map(|(dim, stride)| (dim, distance / stride, distance % stride))
    };
    let (mut origin, mut rest) = (vec![AffineExpr::from(0); base_strides.len()], offset - base_offset);
    while rest != 0 {
        let (dim, count, left) = along(rest)?;
        (origin[dim], rest) = (count.into(), left);
    }
    let steps: Vec<_> =
        strides.iter().map(|&it| along(it).filter(|step| step.2 == 0)).collect::<Option<_>>()?;
    func.body.walk_mut(&mut |op| {
        let Some(at) = op.operands.iter().position(|&used| used == view) else { return };
        let rebased = maps::edit(op, |maps| {
            let mut subscripts = origin.clone();
            for (old, &(dim, count, _)) in maps.first().filter(|_| at < 2)?.exprs.iter().zip(&steps) {
                subscripts[dim] = old.clone() * count + subscripts[dim].clone();
            }
            maps[0].exprs = subscripts;
            Some(())
        });
        op.operands[at] = rebased.map_or(view, |()| base);
    });
    Some(())
}

/// A buffer's strides and offset, if all are static.
fn layout(ty: &Type) -> Option<(Vec<i64>, i64)> {
    let memref = ty.as_memref()?;
    match &memref.layout {
        Layout::Identity => {
            let shape: Vec<i64> = memref.shape.as_ref()?.iter().copied().collect::<Option<_>>()?;
            Some((row_major_strides(&shape).collect(), 0))
        }
        Layout::Strided { strides, offset } => {
            Some((strides.iter().copied().collect::<Option<_>>()?, (*offset)?))
        }
        _ => None,
    }
}
