//! Removing what an edit has left without a use.
//!
//! What had no use before stays: an unused load or function may be just what trips the compiler.

use affirun_ir::{AffineOp, Func, MemRefOp, Module, Op, OpKind, Region, Text, VectorOp, Visibility};
use rustc_hash::FxHashSet;

use crate::tree;

pub(crate) fn remove_orphans(module: &mut Module, before: &Module) {
    for func in module.funcs_mut() {
        if let Some(old) = before.func(&func.name) {
            remove_orphaned_ops(func, &tree::used_values(old));
        }
    }
    let wanted_before = used_symbols(before);
    loop {
        let (wanted, count) = (used_symbols(module), module.ops.len());
        module.ops.retain(|op| match private_name(op) {
            Some(name) => wanted.contains(name) || !wanted_before.contains(name),
            None => true,
        });
        if module.ops.len() == count {
            break;
        }
    }
}

fn private_name(op: &Op) -> Option<&Text> {
    match &op.kind {
        OpKind::Func(func) if func.visibility != Visibility::Public => Some(&func.name),
        OpKind::Global(global) => Some(&global.name),
        _ => None,
    }
}

fn used_symbols(module: &Module) -> FxHashSet<Text> {
    let mut names = FxHashSet::default();
    tree::each_op(module, &mut |op| names.extend(tree::symbol_used(op).cloned()));
    names
}

fn remove_orphaned_ops(func: &mut Func, used_before: &[bool]) {
    loop {
        let used = tree::used_values(func);
        let is_orphan = |op: &Op| {
            has_no_effect(op)
                && op.results.iter().all(|result| !used[result.index()])
                && op.results.iter().any(|result| used_before.get(result.index()) != Some(&false))
        };
        if !remove_where(&mut func.body, &is_orphan) {
            break;
        }
    }
}

fn remove_where(region: &mut Region, doomed: &impl Fn(&Op) -> bool) -> bool {
    let mut removed = false;
    for block in &mut region.blocks {
        let count = block.ops.len();
        block.ops.retain(|op| !doomed(op));
        removed |= block.ops.len() < count;
        for inner in block.ops.iter_mut().flat_map(|op| &mut op.regions) {
            removed |= remove_where(inner, doomed);
        }
    }
    removed
}

fn has_no_effect(op: &Op) -> bool {
    match &op.kind {
        OpKind::Constant(..) | OpKind::Poison | OpKind::Undef | OpKind::Compute(..) => true,
        OpKind::MemRef(MemRefOp::Realloc | MemRefOp::AtomicRmw(_)) | OpKind::Vector(VectorOp::Mask) => false,
        // One that has results works on tensors, which are values.
        OpKind::Tensor(_) | OpKind::Linalg(_) | OpKind::Structured(_) => true,
        OpKind::Affine(AffineOp::For(_)) => false,
        OpKind::Affine(_) | OpKind::MemRef(_) | OpKind::Vector(_) => op.regions.is_empty(),
        _ => false,
    }
}
