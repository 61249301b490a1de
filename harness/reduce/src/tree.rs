//! Finding and rewiring ops in a module that is being edited.

use affirun_ir::{
    Block, ConstantOp, Elements, Func, FuncOp, Literal, MemRefOp, Module, Op, OpKind, Position, Region, Text,
    Type, Value, Values,
};

/// Names an op across edits. It is kept in the op's position, which clones and rewrites preserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OpId(u32);

impl OpId {
    pub fn of(op: &Op) -> Self {
        Self(op.position.line)
    }
}

/// Visits the ops of a module and of its functions.
pub(crate) fn each_op<'a>(module: &'a Module, visit: &mut impl FnMut(&'a Op)) {
    for op in &module.ops {
        op.walk(visit);
        if let OpKind::Func(func) = &op.kind {
            func.body.walk(visit);
        }
    }
}

pub(crate) fn each_op_mut(module: &mut Module, visit: &mut impl FnMut(&mut Op)) {
    for op in &mut module.ops {
        op.walk_mut(visit);
        if let OpKind::Func(func) = &mut op.kind {
            func.body.walk_mut(visit);
        }
    }
}

/// Gives every op an id, and returns the last.
pub(crate) fn number_all(module: &mut Module) -> u32 {
    let mut last = 0;
    each_op_mut(module, &mut |op| op.position = Position::default());
    number_new(module, &mut last);
    last
}

/// Gives an id to each op that an edit made.
pub(crate) fn number_new(module: &mut Module, last: &mut u32) {
    each_op_mut(module, &mut |op| {
        if op.position.line == 0 {
            *last += 1;
            op.position = Position { line: *last, column: 1 };
        }
    });
}

/// The function that holds an op.
pub(crate) fn owner(module: &mut Module, id: OpId) -> Option<&mut Func> {
    module.funcs_mut().find(|func| find(&func.body, id).is_some())
}

pub(crate) fn find(region: &Region, id: OpId) -> Option<&Op> {
    let mut ops = region.blocks.iter().flat_map(|block| &block.ops);
    ops.find_map(|op| {
        if OpId::of(op) == id { Some(op) } else { op.regions.iter().find_map(|inner| find(inner, id)) }
    })
}

/// The block that holds an op, and the op's place in it.
pub(crate) fn place(region: &mut Region, id: OpId) -> Option<(&mut Block, usize)> {
    region.blocks.iter_mut().find_map(|block| match block.ops.iter().position(|op| OpId::of(op) == id) {
        Some(index) => Some((block, index)),
        None => block.ops.iter_mut().flat_map(|op| &mut op.regions).find_map(|inner| place(inner, id)),
    })
}

pub(crate) fn op_mut(region: &mut Region, id: OpId) -> Option<&mut Op> {
    place(region, id).map(|(block, index)| &mut block.ops[index])
}

/// Puts `ops` where an op stands, and returns that op.
pub(crate) fn splice(region: &mut Region, id: OpId, ops: Vec<Op>) -> Option<Op> {
    let (block, index) = place(region, id)?;
    block.ops.splice(index..=index, ops).next()
}

pub(crate) fn replace_uses(region: &mut Region, old: Value, new: Value) {
    region
        .walk_mut(&mut |op| op.operands.iter_mut().filter(|used| **used == old).for_each(|used| *used = new));
}

/// For each value of a function, whether an op uses it.
pub(crate) fn used_values(func: &Func) -> Vec<bool> {
    let mut used = vec![false; func.values.len()];
    func.body.walk(&mut |op| op.operands.iter().for_each(|value| used[value.index()] = true));
    used
}

/// The symbol that an op refers to.
pub(crate) fn symbol_used(op: &Op) -> Option<&Text> {
    match &op.kind {
        OpKind::Call(FuncOp::Call(name) | FuncOp::Constant(name))
        | OpKind::MemRef(MemRefOp::GetGlobal(name)) => Some(name),
        _ => None,
    }
}

/// Puts a constant at the top of a function, where every op sees it and it is a valid affine symbol.
pub(crate) fn add_constant(body: &mut Region, values: &mut Values, ty: &Type, number: i64) -> Option<Value> {
    let bits = match ty.as_tensor().map_or(ty.lane(), |tensor| &tensor.element) {
        Type::Float(float) => float.encode(number as f64),
        lane => number.cast_unsigned() & (u64::MAX >> (64 - lane.bits()?)),
    };
    let (op, literal) = match ty {
        Type::Complex(_) => (ConstantOp::Complex, Literal::Dense(Elements::new(vec![bits, 0]).into())),
        Type::Vector(_) | Type::Tensor(_) => {
            (ConstantOp::Arith, Literal::Dense(Elements::new(vec![bits]).into()))
        }
        _ => (ConstantOp::Arith, Literal::Scalar(bits)),
    };
    let value = values.add_named(ty.clone(), &format!("c{number}"));
    let op = Op::new(OpKind::Constant(op, literal), &[], &[value]);
    body.blocks.first_mut()?.ops.insert(0, op);
    Some(value)
}
