//! Edits that take an op out of a function, or take a loop, branch or call apart.

use affirun_ir::{
    AffineFor, AffineMap, AffineOp, Block, Func, FuncOp, Module, Op, OpKind, Position, Region, ScfOp, Type,
    Value, Values,
};
use rustc_hash::FxHashMap;

use crate::maps;
use crate::tree::{self, OpId};

/// What the users of a removed op's results get instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StandIn {
    /// A loop's initial values, or else a constant.
    Constant,
    Operand(usize),
    /// The value of the same type that is defined so many places before.
    Earlier(usize),
    /// A new parameter of the function.
    Parameter,
}

/// The initial values of a loop's `iter_args`; none for any other op.
pub(crate) fn inits(op: &Op) -> &[Value] {
    match op.kind {
        OpKind::Affine(AffineOp::For(_)) | OpKind::Scf(ScfOp::For { .. }) => {
            &op.operands[op.operands.len() - op.results.len()..]
        }
        _ => &[],
    }
}

pub(crate) fn remove(func: &mut Func, id: OpId, stand_in: StandIn) -> Option<()> {
    let used = tree::used_values(func);
    let mut visible = Vec::new();
    values_before(&func.body, id, &mut visible);
    let op = tree::splice(&mut func.body, id, Vec::new())?;
    for (index, &result) in op.results.iter().enumerate().filter(|(_, result)| used[result.index()]) {
        let ty = func.values.ty(result).clone();
        let replacement = match stand_in {
            StandIn::Constant if !inits(&op).is_empty() => inits(&op)[index],
            StandIn::Constant => fix(func, result, 1)?,
            StandIn::Operand(operand) => *op.operands.get(operand)?,
            StandIn::Earlier(skip) => {
                *visible.iter().rev().filter(|&&value| *func.values.ty(value) == ty).nth(skip)?
            }
            StandIn::Parameter => {
                let parameter = if matches!(ty, Type::MemRef(_) | Type::Tensor(_)) {
                    result
                } else {
                    func.values.add_named(ty.clone(), "x")
                };
                func.ty.inputs.push(ty);
                func.argument_attributes.clear();
                func.body.blocks[0].arguments.push(parameter);
                parameter
            }
        };
        tree::replace_uses(&mut func.body, result, replacement);
    }
    Some(())
}

/// Collects the values in scope at an op, in order of definition, and says whether the op is in `region`.
fn values_before(region: &Region, id: OpId, visible: &mut Vec<Value>) -> bool {
    let outside = visible.len();
    for block in &region.blocks {
        visible.extend(&block.arguments);
        for op in &block.ops {
            if OpId::of(op) == id || op.regions.iter().any(|inner| values_before(inner, id, visible)) {
                return true;
            }
            visible.extend(&op.results);
        }
        visible.truncate(outside);
    }
    false
}

/// Has every user of `value` use `number`, and returns the constant.
pub(crate) fn fix(func: &mut Func, value: Value, number: i64) -> Option<Value> {
    let ty = func.values.ty(value).clone();
    if ty == Type::Index {
        maps::fix(&mut func.body, value, number);
    }
    let constant = tree::add_constant(&mut func.body, &mut func.values, &ty, number)?;
    tree::replace_uses(&mut func.body, value, constant);
    Some(constant)
}

pub(crate) fn unwrap(func: &mut Func, id: OpId, region: usize) -> Option<()> {
    let op = tree::find(&func.body, id)?.clone();
    let [block] = &op.regions.get(region)?.blocks[..] else { return None };
    let (terminator, body) = block.ops.split_last()?;
    tree::splice(&mut func.body, id, body.to_vec());
    for (&result, &yielded) in op.results.iter().zip(&terminator.operands) {
        tree::replace_uses(&mut func.body, result, yielded);
    }
    let (induction, carried) =
        block.arguments.split_at_checked(block.arguments.len().checked_sub(inits(&op).len())?)?;
    for (&argument, &init) in carried.iter().zip(inits(&op)) {
        tree::replace_uses(&mut func.body, argument, init);
    }
    let lower = maps::open(&op).into_iter().next();
    for (index, &variable) in induction.iter().enumerate() {
        let start = lower.as_ref().and_then(|lower| maps::at_origin(lower.exprs.get(index)?));
        fix(func, variable, start.unwrap_or(0))?;
    }
    Some(())
}

pub(crate) fn drop_carried(func: &mut Func, id: OpId, index: usize) -> Option<()> {
    let op = tree::op_mut(&mut func.body, id)?;
    let from_end = inits(op).len().checked_sub(index).filter(|&from_end| from_end > 0)?;
    let init = op.operands.remove(op.operands.len() - from_end);
    let result = op.results.remove(index);
    let body = op.body_mut();
    let argument = body.arguments.remove(1 + index);
    body.ops.last_mut()?.operands.remove(index);
    tree::replace_uses(&mut func.body, argument, init);
    tree::replace_uses(&mut func.body, result, init);
    Some(())
}

pub(crate) fn serialise(func: &mut Func, id: OpId) -> Option<()> {
    let op = tree::find(&func.body, id)?;
    let OpKind::Affine(AffineOp::Parallel(ranges)) = &op.kind else { return None };
    let (counters, (_, body)) = (&op.body().arguments, op.body().ops.split_last()?);
    let bound = |map: &AffineMap, dim: usize| match counters.len() {
        1 => Some(map.clone()),
        count => (map.results.len() == count)
            .then(|| AffineMap::new(map.dims, map.symbols, [map.results[dim].clone()])),
    };
    let range = |(dim, &step)| Some((bound(&ranges.lower, dim)?, bound(&ranges.upper, dim)?, step));
    let ranges = ranges
        .steps
        .iter()
        .enumerate()
        .map(range)
        .collect::<Option<_>>()
        .filter(|_| op.results.is_empty())?;
    let loops = nest(counters, ranges, &op.operands, body.to_vec());
    tree::splice(&mut func.body, id, loops).map(drop)
}

/// `body` in a loop for each counter, with these bounds and steps. Every loop has the same operands.
pub(crate) fn nest(
    counters: &[Value],
    ranges: Vec<(AffineMap, AffineMap, i64)>,
    operands: &[Value],
    body: Vec<Op>,
) -> Vec<Op> {
    counters.iter().zip(ranges).rfold(body, |mut ops, (&counter, (lower, upper, step))| {
        ops.push(Op::new(AffineOp::Yield, &[], &[]));
        let block = Block { arguments: [counter].into_iter().collect(), ops };
        vec![Op::new(AffineOp::For(AffineFor { lower, upper, step }), operands, &[]).with_region(block)]
    })
}

pub(crate) fn inline_call(module: &mut Module, id: OpId) -> Option<()> {
    let call = tree::find(&tree::owner(module, id)?.body, id)?.clone();
    let OpKind::Call(FuncOp::Call(name)) = &call.kind else { return None };
    let callee = module.func(name)?.clone();
    let [body] = &callee.body.blocks[..] else { return None };
    let func = tree::owner(module, id)?;
    let renamed = body.arguments.iter().copied().zip(call.operands.iter().copied()).collect();
    let mut import = Import { from: &callee.values, to: &mut func.values, renamed };
    let mut body = body.clone();
    import.block(&mut body);
    let returned = body.ops.pop()?.operands;
    tree::splice(&mut func.body, id, body.ops);
    for (&result, &value) in call.results.iter().zip(&returned) {
        tree::replace_uses(&mut func.body, result, value);
    }
    Some(())
}

/// Moves ops from one function's values to another's.
struct Import<'a> {
    from: &'a Values,
    to: &'a mut Values,
    renamed: FxHashMap<Value, Value>,
}

impl Import<'_> {
    fn block(&mut self, block: &mut Block) {
        self.values(&mut block.arguments);
        for op in &mut block.ops {
            op.position = Position::default();
            self.values(&mut op.operands);
            self.values(&mut op.results);
            op.regions.iter_mut().flat_map(|region| &mut region.blocks).for_each(|inner| self.block(inner));
        }
    }

    fn values(&mut self, values: &mut [Value]) {
        for value in values {
            let copy =
                || self.to.add_named(self.from.ty(*value).clone(), self.from.name(*value).unwrap_or(""));
            *value = *self.renamed.entry(*value).or_insert_with(copy);
        }
    }
}
