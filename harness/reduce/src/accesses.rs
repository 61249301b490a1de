//! Edits that put a plain affine load or store in the place of another way to touch memory. What resists them
//! is needed for the fault, which is what findings are grouped by.

use affirun_ir::{AffineExpr, AffineMap, AffineOp, Func, FuncOp, MemRefOp, Module, Op, OpKind, Type};

use crate::tree::{self, OpId};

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
        OpKind::MemRef(MemRefOp::Load | MemRefOp::Store) => &[End::First],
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
    found.then(|| crate::buffers::retype(module, &|ty| Some(ty.as_vector()?.element.clone())))
}
