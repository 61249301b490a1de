//! Modules that are built or rewritten in memory.

use affirun_ir::*;
use fastrand::Rng;

use crate::{FIXTURES, in_func, read, reprint, samples};

fn ops_of(module: &mut Module) -> (&mut Vec<Op>, &mut Values) {
    let func = module.funcs_mut().next().unwrap();
    (&mut func.body.blocks[0].ops, &mut func.values)
}

#[test]
fn any_map_prints_as_subscripts() {
    let mut module = read(&in_func("%a: memref<4x4xf32>, %i: index, %j: index", "")).unwrap();
    let arguments = module.func("f").unwrap().body.blocks[0].arguments.clone();
    let (ops, values) = ops_of(&mut module);
    let scaled = AffineExpr::Dim(1) * AffineExpr::Symbol(0);
    let map = AffineMap::new(3, 1, [AffineExpr::Dim(2) - 1, scaled]);
    let operands = [0, 1, 1, 2, 2].map(|place| arguments[place]);
    ops.insert(0, Op::new(AffineOp::Load(map), &operands, &[values.add(Type::F32)]));
    assert!(reprint(&module.to_string()).contains("%0 = affine.load %a[symbol(%j) - 1, %i * symbol(%j)]"));
}

#[test]
fn names_are_kept_where_they_are_free() {
    let mut module = read(&in_func("", "%n = index.sizeof\n%7 = index.sizeof")).unwrap();
    let (ops, values) = ops_of(&mut module);
    for name in ["n", "7", "", "1st", "a b"] {
        ops.insert(ops.len() - 1, Op::new(Compute::IndexSizeOf, &[], &[values.add_named(Type::Index, name)]));
    }
    let printed = reprint(&module.to_string());
    let names: Vec<_> = printed.split_whitespace().filter(|word| word.starts_with('%')).collect();
    assert_eq!(names, ["%n", "%7", "%n_1", "%8", "%9", "%10", "%a_b"]);
}

#[test]
fn a_clone_needs_values_of_its_own() {
    let mut module = read(&in_func("", "%n = index.sizeof")).unwrap();
    let (ops, _) = ops_of(&mut module);
    ops.insert(0, ops[0].clone());
    assert!(verify(&module).unwrap_err().message.contains("defines `%n` a second time"));
}

fn damage(op: &mut Op, other: &Op, rng: &mut Rng) {
    match rng.u8(..9) {
        0 => drop(op.operands.pop()),
        1 => op.operands.extend(other.operands.first().copied()),
        2 => op.operands.reverse(),
        3 => op.operands = other.operands.clone(),
        4 => drop(op.results.pop()),
        5 => drop(op.regions.pop()),
        6 => op
            .regions
            .iter_mut()
            .flat_map(|region| &mut region.blocks)
            .for_each(|block| block.arguments.clear()),
        7 => op
            .regions
            .iter_mut()
            .flat_map(|region| &mut region.blocks)
            .for_each(|block| drop(block.ops.pop())),
        // An unknown op may name the aliases of its own file.
        _ if matches!(other.kind, OpKind::Unknown(_)) => {}
        _ => op.kind = other.kind.clone(),
    }
}

#[test]
fn a_damaged_module_is_refused_or_still_reads_back() {
    let (modules, mut rng, mut refused) =
        (FIXTURES.map(|fixture| read(fixture).unwrap()), Rng::with_seed(3), 0);
    let mut all_ops = Vec::new();
    modules.iter().flat_map(Module::funcs).for_each(|func| func.body.walk(&mut |op| all_ops.push(op)));
    for turn in 0..samples(3000) {
        let mut module = modules[turn % modules.len()].clone();
        let (mut countdown, other) = (rng.i32(0..60), all_ops[rng.usize(..all_ops.len())]);
        for func in module.funcs_mut() {
            func.body.walk_mut(&mut |op| {
                if countdown == 0 {
                    damage(op, other, &mut rng);
                }
                countdown -= 1;
            });
        }
        let printed = module.to_string();
        match verify(&module) {
            Ok(()) => drop(reprint(&printed)),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > samples(3000) / 5);
}
