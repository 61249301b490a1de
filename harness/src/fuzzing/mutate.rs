//! Small changes to real MLIR files that leave them valid.

use affirun_interp::StubKind;
use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, Block, Compute, Func, FuncOp, FunctionType, MemRefOp, Module, Op,
    OpKind, Value, Values, Visibility,
};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::{Case, draw_options};
use crate::Features;

/// How many changes are tried for one that verifies.
const ATTEMPTS: usize = 24;

/// The mutator of the `mutate` target: it rewrites the MLIR in the first `size` bytes of `data`, and gives the
/// new size, at most `most`. Bytes that are no valid MLIR give way to a generated program.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let mut case =
        Case::parse(&data[..size]).unwrap_or_else(|| Case::seeded(seed.into(), 0, Features::default()));
    if rng.u8(..4) == 0 {
        case.options = draw_options(&rng.u64(..).to_le_bytes());
        case.stub = rng.choice(StubKind::ALL).copied().unwrap_or_default();
    }
    for _ in 0..rng.usize(1..=3) {
        if let Some(changed) = (0..ATTEMPTS).find_map(|_| changed(&case.module, &mut rng)) {
            case.module = changed;
        }
    }
    let text = format!("{case:?}");
    if text.len() > most.min(data.len()) {
        return size.min(most);
    }
    data[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}

/// The module after one random change, if that applies and leaves it valid.
fn changed(module: &Module, rng: &mut Rng) -> Option<Module> {
    let mut module = module.clone();
    let callee = format!("mutant{}", module.ops.len());
    let func = rng.choice(module.funcs_mut().filter(|func| func.has_body()).collect::<Vec<_>>())?;
    let mut declaration = None;
    if rng.u8(..10) == 0 {
        lift_allocation(func, rng)?;
    } else {
        let mut count = 0;
        func.body.walk(&mut |_| count += 1);
        let mut defined = func.body.blocks[0].arguments.to_vec();
        func.body.walk(&mut |op| {
            defined.extend(&op.results);
            defined.extend(
                op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.arguments),
            );
        });
        let (block, at) = func.body.find_mut(&mut rng.usize(..count.max(1)))?;
        let mut spot = Spot { block, at, values: &mut func.values, defined: &defined, rng };
        match spot.rng.u8(..16) {
            0..5 => spot.change_indices()?,
            5..8 => spot.replace_operand()?,
            8 | 9 => spot.swap_with_next()?,
            10 => spot.remove()?,
            11 | 12 => spot.duplicate()?,
            13 => spot.interchange()?,
            14 => spot.change_arithmetic()?,
            _ => declaration = Some(spot.insert_call(&callee)?),
        }
    }
    module.ops.extend(declaration.map(|func| Op::new(func, &[], &[])));
    affirun_ir::verify(&module).ok().map(|()| module)
}

/// Makes an argument of a local buffer. Most of MLIR's own tests have no outputs until that is done.
fn lift_allocation(func: &mut Func, rng: &mut Rng) -> Option<()> {
    let entry = &mut func.body.blocks[0];
    let allocates = |op: &Op| {
        matches!(op.kind, OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca)) && op.operands.is_empty()
    };
    let at = rng.choice((0..entry.ops.len()).filter(|&at| allocates(&entry.ops[at])).collect::<Vec<_>>())?;
    let buffer = entry.ops.remove(at).results[0];
    entry.ops.retain(|op| !matches!(op.kind, OpKind::MemRef(MemRefOp::Dealloc)) || op.operands[0] != buffer);
    entry.arguments.push(buffer);
    func.ty.inputs.push(func.values.ty(buffer).clone());
    func.argument_attributes.clear();
    Some(())
}

/// An op that is about to be changed.
struct Spot<'a> {
    block: &'a mut Block,
    at: usize,
    values: &'a mut Values,
    /// All values of the function. The verifier turns down those that are out of sight here.
    defined: &'a [Value],
    rng: &'a mut Rng,
}

impl Spot<'_> {
    fn change_indices(&mut self) -> Option<()> {
        let OpKind::Affine(op) = &mut self.block.ops[self.at].kind else { return None };
        match op {
            AffineOp::For(range) => match self.rng.u8(..5) {
                0 => range.step = self.rng.i64(1..=4),
                1 => change_map(&mut range.lower, self.rng)?,
                _ => change_map(&mut range.upper, self.rng)?,
            },
            AffineOp::Load(map)
            | AffineOp::Store(map)
            | AffineOp::VectorLoad(map)
            | AffineOp::VectorStore(map)
            | AffineOp::Apply(map) => {
                change_map(map, self.rng)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn value_like(&mut self, test: impl Fn(&Values, Value) -> bool) -> Option<Value> {
        self.rng.choice(
            self.defined.iter().copied().filter(|&value| test(self.values, value)).collect::<Vec<_>>(),
        )
    }

    fn replace_operand(&mut self) -> Option<()> {
        let place = self.rng.choice(0..self.block.ops[self.at].operands.len())?;
        let old = self.block.ops[self.at].operands[place];
        self.block.ops[self.at].operands[place] =
            self.value_like(|values, new| new != old && values.ty(new) == values.ty(old))?;
        Some(())
    }

    fn swap_with_next(&mut self) -> Option<()> {
        (self.at + 2 < self.block.ops.len()).then(|| self.block.ops.swap(self.at, self.at + 1))
    }

    fn remove(&mut self) -> Option<()> {
        (self.at + 1 < self.block.ops.len()).then(|| drop(self.block.ops.remove(self.at)))
    }

    /// Puts a copy of an op without results, often a whole nest, somewhere later in its block.
    fn duplicate(&mut self) -> Option<()> {
        let place = self.rng.choice(self.at + 1..self.block.ops.len())?;
        let mut copy = Some(self.block.ops[self.at].clone())
            .filter(|op| op.results.is_empty() || !op.regions.is_empty())?;
        let mut copies = FxHashMap::default();
        copy.walk_mut(&mut |op| {
            let arguments = op
                .regions
                .iter_mut()
                .flat_map(|region| &mut region.blocks)
                .flat_map(|block| &mut block.arguments);
            for value in arguments.chain(&mut op.results) {
                *value = *copies.entry(*value).or_insert(self.values.duplicate(*value));
            }
        });
        copy.walk_mut(&mut |op| {
            op.operands.iter_mut().for_each(|value| *value = *copies.get(value).unwrap_or(value))
        });
        self.block.ops.insert(place, copy);
        Some(())
    }

    /// Exchanges a loop with the first one in it, legally or not: the result is the new source.
    fn interchange(&mut self) -> Option<()> {
        let is_loop = |op: &Op| matches!(op.kind, OpKind::Affine(AffineOp::For(_))) && op.results.is_empty();
        let outer = Some(&mut self.block.ops[self.at]).filter(|op| is_loop(op))?;
        let body = &mut outer.regions[0].blocks[0];
        let inner = body.ops.iter_mut().find(|op| is_loop(op))?;
        std::mem::swap(&mut outer.kind, &mut inner.kind);
        std::mem::swap(&mut outer.operands, &mut inner.operands);
        std::mem::swap(&mut body.arguments, &mut inner.body_mut().arguments);
        Some(())
    }

    fn change_arithmetic(&mut self) -> Option<()> {
        use Compute::{AddF, AddI, MulF, MulI, SubF, SubI};
        let OpKind::Compute(op, _) = &mut self.block.ops[self.at].kind else { return None };
        let family =
            [[AddF, SubF, MulF], [AddI, SubI, MulI]].into_iter().find(|family| family.contains(op))?;
        *op = self.rng.choice(family)?;
        Some(())
    }

    /// Hands a buffer to a new external function, and gives its declaration.
    fn insert_call(&mut self, callee: &str) -> Option<Func> {
        let buffer = self.value_like(|values, value| values.ty(value).as_memref().is_some())?;
        self.block.ops.insert(self.at, Op::new(FuncOp::Call(callee.into()), &[buffer], &[]));
        let ty = FunctionType { inputs: vec![self.values.ty(buffer).clone()], results: Vec::new() };
        Some(Func::new(callee, Visibility::Private, ty))
    }
}

/// Changes one result of a map, mostly towards smaller values, which tend to stay in bounds and run faster.
fn change_map(map: &mut AffineMap, rng: &mut Rng) -> Option<()> {
    use affirun_ir::AffineBinary::{FloorDiv, Mod};
    let mut results = map.results.to_vec();
    let (place, other) = (rng.choice(0..results.len())?, rng.choice(0..results.len())?);
    match (results[place].clone(), rng.u8(..8)) {
        (_, 0) if place != other => results.swap(place, other),
        (AffineExpr::Const(large @ 17..), 1..6) => results[place] = rng.i64(2..=(large / 2).min(12)).into(),
        (AffineExpr::Const(constant), _) => {
            results[place] = constant.checked_add(rng.choice([-2, -1, -1, 1])?)?.into()
        }
        (expr, 1) => results[place] = AffineExpr::binary(FloorDiv, expr, 2.into()),
        (expr, 2) => results[place] = AffineExpr::binary(Mod, expr, rng.i64(2..=4).into()),
        (expr, 3) => results[place] = expr * 2,
        (_, 4) => results[place] = rng.i64(0..=2).into(),
        (expr, _) => results[place] = expr + rng.choice([-1, 1])?,
    }
    map.results = results.into();
    Some(())
}
