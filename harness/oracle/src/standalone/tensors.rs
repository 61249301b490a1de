//! Tensors at the border of a program. What is added to it knows only buffers, so the same additions fit a
//! function before and after bufferization, and each call converts what it hands over and gets back.

use affirun_ir::{
    Block, BufferizationOp, FuncOp, FunctionType, Layout, LinalgOp, MemRefOp, MemRefType, Module, Op, OpKind,
    Text, Type, Value, Values,
};
use rustc_hash::FxHashMap;

/// For a tensor, the type of every buffer that could hold it; any other type itself.
pub(super) fn as_buffer(ty: &Type) -> Type {
    let Some(tensor) = ty.as_tensor() else { return ty.clone() };
    let strided = |shape: &Vec<_>| Layout::Strided { strides: vec![None; shape.len()], offset: None };
    let layout = tensor.shape.as_ref().map_or(Layout::Identity, strided);
    MemRefType { shape: tensor.shape.clone(), element: tensor.element.clone(), layout, space: None }.into()
}

/// Adds the schedule that rewrites the ops which no pass lowers, if the module has any.
pub(super) fn add_decomposition(module: &mut Module) {
    let mut is_needed = false;
    for func in module.funcs() {
        func.body.walk(&mut |op| {
            is_needed |= matches!(
                op.kind,
                OpKind::Linalg(LinalgOp::Pack(_) | LinalgOp::Unpack(_) | LinalgOp::Softmax(_))
            );
        });
    }
    if is_needed {
        let nested = format!("module {{\n{}}}", include_str!("decompose.mlir"));
        module.ops.extend(affirun_ir::parse(&nested).expect("the schedule is valid").ops);
    }
}

/// Makes every call in a module fit the signature of its callee.
pub(super) fn adapt_calls(module: &mut Module) {
    let signatures = module.funcs().map(|func| (func.name.clone(), func.ty.clone())).collect();
    for func in module.funcs_mut() {
        func.body.blocks.iter_mut().for_each(|block| adapt(block, &mut func.values, &signatures));
    }
}

fn adapt(block: &mut Block, values: &mut Values, signatures: &FxHashMap<Text, FunctionType>) {
    for mut op in std::mem::take(&mut block.ops) {
        let inner = op.regions.iter_mut().flat_map(|region| &mut region.blocks);
        inner.for_each(|inner| adapt(inner, values, signatures));
        let mut after = Vec::new();
        if let OpKind::Call(FuncOp::Call(callee)) = &op.kind
            && let Some(signature) = signatures.get(callee)
        {
            for (operand, ty) in op.operands.iter_mut().zip(&signature.inputs) {
                if values.ty(*operand) != ty {
                    let given = std::mem::replace(operand, values.add(ty.clone()));
                    block.ops.push(conversion(values, given, *operand));
                }
            }
            for (result, ty) in op.results.iter_mut().zip(&signature.results) {
                if values.ty(*result) != ty {
                    let wanted = std::mem::replace(result, values.add(ty.clone()));
                    after.push(conversion(values, *result, wanted));
                }
            }
        }
        block.ops.extend([op].into_iter().chain(after));
    }
}

fn conversion(values: &Values, from: Value, to: Value) -> Op {
    let kind: OpKind = match (values.ty(from), values.ty(to)) {
        (Type::Tensor(_), _) => BufferizationOp::ToBuffer { read_only: true }.into(),
        (_, Type::Tensor(_)) => BufferizationOp::ToTensor { restrict: true, writable: false }.into(),
        _ => MemRefOp::Cast.into(),
    };
    Op::new(kind, &[from], &[to])
}
