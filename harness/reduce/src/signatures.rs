//! Edits to a function's parameters and results, and to its calls with them.

use affirun_ir::{Func, FuncOp, Module, Op, OpKind, Text};

use crate::tree::OpId;
use crate::{ops, tree};

fn func_mut<'a>(module: &'a mut Module, name: &Text) -> Option<&'a mut Func> {
    module.funcs_mut().find(|func| func.name == *name)
}

fn each_call(module: &mut Module, name: &Text, mut visit: impl FnMut(&mut Op)) {
    tree::each_op_mut(module, &mut |op| {
        if matches!(&op.kind, OpKind::Call(FuncOp::Call(callee)) if callee == name) {
            visit(op);
        }
    });
}

/// The users of the parameter, if it has any, get another of its type.
pub(crate) fn drop_parameter(module: &mut Module, name: &Text, index: usize) -> Option<()> {
    let func = func_mut(module, name).filter(|func| index < func.ty.inputs.len())?;
    let ty = func.ty.inputs.remove(index);
    func.argument_attributes.clear();
    let used = tree::used_values(func);
    if let Some(entry) = func.body.blocks.first_mut() {
        let parameter = entry.arguments.remove(index);
        if used[parameter.index()] {
            let other = *entry.arguments.iter().find(|&&other| *func.values.ty(other) == ty)?;
            tree::replace_uses(&mut func.body, parameter, other);
        }
    }
    each_call(module, name, |call| _ = call.operands.remove(index));
    Some(())
}

pub(crate) fn fix_parameter(module: &mut Module, name: &Text, index: usize, number: i64) -> Option<()> {
    let func = func_mut(module, name)?;
    let parameter = *func.body.blocks.first()?.arguments.get(index)?;
    ops::fix(func, parameter, number)?;
    drop_parameter(module, name, index)
}

pub(crate) fn drop_result(module: &mut Module, name: &Text, index: usize) -> Option<()> {
    let func = func_mut(module, name).filter(|func| index < func.ty.results.len())?;
    func.ty.results.remove(index);
    func.result_attributes.clear();
    func.body.walk_mut(&mut |op| {
        if matches!(op.kind, OpKind::Call(FuncOp::Return)) {
            op.operands.remove(index);
        }
    });
    each_call(module, name, |call| _ = call.results.remove(index));
    Some(())
}

pub(crate) fn return_early(func: &mut Func, id: OpId) -> Option<()> {
    let ops = &mut func.body.blocks.last_mut()?.ops;
    let at = ops.iter().position(|op| OpId::of(op) == id)?;
    let mut end = ops.pop().filter(|end| matches!(end.kind, OpKind::Call(FuncOp::Return)))?;
    end.operands = ops.get(at)?.results.clone();
    func.ty.results = end.operands.iter().map(|&result| func.values.ty(result).clone()).collect();
    func.result_attributes.clear();
    ops.truncate(at + 1);
    ops.push(end);
    Some(())
}
