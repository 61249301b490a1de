//! The `func` dialect.

mod function;

pub(crate) use function::FUNC;
pub use function::Func;

use super::*;

ops! {
    /// An op of the `func` dialect that stands in a body.
    FuncOp in Call;

    /// `func.call` of the named function: the arguments.
    Call(callee: Text) = "func.call" {
        signature: "callee: symbol, %arguments* -> %results*", effects: [Call(callee_of)],
        format: " $callee(%arguments) attr-dict : functional(arguments)",
        check_context: |op, context| check_call(op, &op.operands, &named(callee, context)?.ty),
    }
    /// `func.call_indirect`: the callee, the arguments.
    CallIndirect = "func.call_indirect" {
        signature: "%callee, %arguments* -> %results*", effects: [Unknown],
        format: " %callee(%arguments) attr-dict : functional(arguments)",
        read: |p, op| {
            let kind = p.formatted(op)?;
            let inputs = op.operands[1..].iter().map(|&argument| p.scope.values.ty(argument).clone()).collect();
            let callee = Type::Function(Arc::new(FunctionType { inputs, results: op.types.to_vec() }));
            p.check_type(op.operands[0], &callee).map(|()| kind)
        },
        check: |op| match op.operand(0) {
            Type::Function(callee) => check_call(op, &op.operands[1..], callee),
            _ => op.wrong_type(op.operands[0], "a function"),
        },
    }
    /// `func.constant`: the named function as a value.
    Constant(name: Text) = "func.constant" {
        signature: "value: symbol -> %result", effects: [], format: " attr-dict $value : type(result)",
        check_context: |op, context| op.is(op.results[0], &Type::Function(named(name, context)?.ty.clone().into())),
    }
    /// `func.return`.
    Return = "func.return" {
        signature: "%values*", effects: [], format: YIELD, ends: OpKind::Func(_),
        check_context: |op, context| match context.parent.map(|parent| &parent.kind) {
            Some(OpKind::Func(func)) => {
                op.same_types(&op.operands, &func.ty.results, "returns", "the function's type says")
            }
            _ => Ok(()),
        },
    }
}

fn callee_of(kind: &OpKind) -> Option<&Text> {
    if let OpKind::Call(FuncOp::Call(callee)) = kind { Some(callee) } else { None }
}

fn named<'a>(name: &str, context: &Context<'a>) -> Rule<&'a Func> {
    match context.symbols.get(name) {
        Some(OpKind::Func(func)) => Ok(func),
        _ => Err(format!("names `@{name}`, which is no function of this module")),
    }
}

fn check_call(op: &View, arguments: &[Value], callee: &FunctionType) -> Rule {
    op.same_types(arguments, &callee.inputs, "passes", "the callee takes")?;
    op.same_types(&op.results, &callee.results, "gives", "the callee returns")
}
