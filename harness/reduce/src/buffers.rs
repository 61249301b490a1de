//! Edits to the types of buffers. They go by type, so that calls, casts and copies stay in step.

use affirun_ir::{
    Elements, Func, GlobalInit, Layout, MemRefOp, MemRefType, Module, Op, OpKind, Type, Value, VectorOp,
};

use crate::maps;

/// The arguments and results that a function's body defines.
pub(crate) fn defined_values(func: &Func) -> Vec<Value> {
    let mut values: Vec<Value> = func.body.blocks.iter().flat_map(|block| block.arguments.clone()).collect();
    func.body.walk(&mut |op| {
        values.extend(&op.results);
        values.extend(op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.arguments));
    });
    values
}

pub(crate) fn retype(module: &mut Module, change: &impl Fn(&Type) -> Option<Type>) {
    let update = |ty: &mut Type| *ty = change(ty).unwrap_or_else(|| ty.clone());
    for op in &mut module.ops {
        match &mut op.kind {
            OpKind::Func(func) => {
                func.ty.inputs.iter_mut().chain(&mut func.ty.results).for_each(update);
                for value in defined_values(func) {
                    if let Some(ty) = change(func.values.ty(value)) {
                        func.values.set_type(value, ty);
                    }
                }
                func.body.walk_mut(&mut |op| {
                    if let OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca) = op.kind {
                        op.operands
                            .truncate(sizes(func.values.ty(op.results[0])).filter(Option::is_none).count());
                    }
                });
            }
            OpKind::Global(global) => {
                update(&mut global.ty);
                let cells = sizes(&global.ty)
                    .flatten()
                    .fold(1_usize, |cells, size| cells.saturating_mul(size as usize));
                if let GlobalInit::Dense(elements) = &mut global.init
                    && elements.bits.len() > cells
                {
                    *elements = Elements::new(elements.bits[..cells].to_vec()).into();
                }
            }
            _ => {}
        }
    }
}

fn sizes(ty: &Type) -> impl Iterator<Item = Option<i64>> {
    ty.as_memref().and_then(|memref| memref.shape.clone()).into_iter().flatten()
}

pub(crate) fn drop_dimension(module: &mut Module, rank: usize, dimension: usize, only: Option<&Type>) {
    let narrowed = |ty: &Type| {
        let memref = ty.as_memref().filter(|_| only.is_none_or(|only| only == ty))?;
        let mut shape = memref.shape.clone().filter(|shape| shape.len() == rank)?;
        shape.remove(dimension);
        Some(MemRefType { shape: Some(shape), layout: Layout::Identity, ..memref.clone() }.into())
    };
    for func in module.funcs_mut() {
        func.body.walk_mut(&mut |op| {
            let Some(at) = op.operands.iter().position(|&used| narrowed(func.values.ty(used)).is_some())
            else {
                return;
            };
            drop_subscript(op, at, dimension);
        });
    }
    retype(module, &narrowed);
}

/// Removes one subscript of an access to the buffer that is the op's operand number `at`.
fn drop_subscript(op: &mut Op, at: usize, dimension: usize) {
    if let OpKind::MemRef(MemRefOp::Load | MemRefOp::Store)
    | OpKind::Vector(VectorOp::Load | VectorOp::Store) = op.kind
    {
        op.operands.remove(at + 1 + dimension);
    } else if op.regions.is_empty() {
        maps::edit(op, |maps| Some(_ = maps[0].exprs.remove(dimension)));
    }
}

/// Types that are one step simpler: the plain layout and memory space, or one size static or smaller.
pub(crate) fn simpler(memref: &MemRefType) -> Vec<Type> {
    let mut types = vec![MemRefType { layout: Layout::Identity, space: None, ..memref.clone() }];
    for (dimension, size) in memref.shape.iter().flatten().enumerate() {
        let mut smaller = size.map_or(vec![4, 16], |size| vec![2, 4, size / 2, size - 1]);
        smaller.retain(|&small| small > 0 && size.is_none_or(|size| small < size));
        for small in smaller {
            let mut shrunk = memref.clone();
            shrunk.shape.iter_mut().for_each(|shape| shape[dimension] = Some(small));
            types.push(shrunk);
        }
    }
    types.into_iter().filter(|simple| simple != memref).map(Type::from).collect()
}
