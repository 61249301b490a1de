//! The verifier refuses what a wrong pass would emit.

use affirun_ir::{ErrorKind, parse, verify};

use crate::in_func;

#[track_caller]
fn assert_invalid(text: &str, line: u32, reason: &str) {
    let module = parse(text).unwrap();
    let error = verify(&module).expect_err(text);
    assert_eq!((&error.kind, error.position.line), (&ErrorKind::Invalid, line), "{error}");
    assert!(error.message.contains(reason), "{error}");
    // The printed form is no less wrong.
    assert!(crate::read(&module.to_string()).is_err(), "{module}");
}

#[track_caller]
fn assert_invalid_ops(ops: &str, line: u32, reason: &str) {
    assert_invalid(&in_func("%a: memref<4xindex>, %n: index, %x: f32, %c: i1", ops), line, reason);
}

#[test]
fn a_use_needs_a_dominating_definition() {
    assert_invalid_ops(
        "arith.negf %y : f32\n%y = arith.negf %x : f32",
        2,
        "`%y`, whose definition does not dominate",
    );
    assert_invalid_ops("%y = arith.negf %y : f32", 2, "does not dominate");
    assert_invalid_ops(
        "arith.negf %y : f32\nscf.if %c {\n%y = arith.negf %x : f32\n}",
        2,
        "does not dominate",
    );
    let diamond = "cf.cond_br %c, ^left, ^join\n^left:\n%y = arith.negf %x : f32\ncf.br ^join\n^join:\narith.negf %y : f32";
    assert_invalid_ops(diamond, 7, "does not dominate");
}

#[test]
fn types_and_ranks_must_match() {
    assert_invalid_ops("arith.addi %x, %x : f32", 2, "an integer or an index");
    assert_invalid_ops("\"arith.addf\"(%x, %n) : (f32, index) -> f32", 2, "`%n` to be of type `f32`");
    assert_invalid_ops("arith.extf %x : f32 to f16", 2, "cannot turn `f32` into `f16`");
    assert_invalid_ops("affine.load %a[0, 0] : memref<4xindex>", 2, "2 subscripts for a memref of rank 1");
    assert_invalid_ops("memref.load %a[] : memref<4xindex>", 2, "too few indices");
    assert_invalid_ops("memref.cast %a : memref<4xindex> to memref<5xindex>", 2, "cannot turn");
    assert_invalid_ops("memref.subview %a[1] [2] [1] : memref<4xindex> to memref<2xindex>", 2, "cannot turn");
    assert_invalid_ops("affine.for %i = 0 to 4 step 0 {\n}", 2, "positive step");
}

#[test]
fn dimensions_and_symbols_must_be_valid() {
    let nest =
        |ops| format!("affine.for %i = 0 to 4 {{\n%k = affine.load %a[%i] : memref<4xindex>\n{ops}\n}}");
    assert_invalid_ops(
        &nest("affine.load %a[%k] : memref<4xindex>"),
        4,
        "`%k`, which is not a valid affine dimension",
    );
    assert_invalid_ops(&nest("affine.for %j = 0 to %i {\n}"), 4, "`%i`, which is not a valid affine symbol");
}

#[test]
fn terminators_must_fit_their_parents() {
    assert_invalid_ops(
        "affine.for %i = 0 to 4 iter_args(%y = %x) -> f32 {\n}",
        2,
        "yields (), but needs (f32)",
    );
    assert_invalid_ops("scf.if %c -> f32 {\nscf.yield %x : f32\n}", 2, "needs an else block");
    assert_invalid_ops("scf.if %c {\nfunc.return\n}", 2, "ends in `func.return`");
    assert_invalid_ops("return", 2, "must be the last op");
    assert_invalid_ops("cf.br ^next\n^next(%y: f32):", 2, "passes (), but the block takes (f32)");
    assert_invalid("func.func @f() -> f32 {\nreturn\n}", 2, "returns (), but the function's type says (f32)");
    assert_invalid("func.func @f() {\nindex.sizeof\n}", 1, "without a terminator");
}

#[test]
fn tensors_must_fit() {
    let copy = |from: &str, to: &str| format!("linalg.copy ins({from}) outs({to}) -> tensor<4xf32>");
    let generic = |map: &str, yielded: &str| {
        let maps = format!("indexing_maps = [affine_map<(i) -> ({map})>], iterator_types = [\"parallel\"]");
        format!(
            "linalg.generic {{{maps}}} outs(%m : memref<4xf32>) {{ ^body(%x: f32): linalg.yield {yielded} }}"
        )
    };
    for (op, reason) in [
        ("tensor.extract_slice %t[3] [2] [1] : tensor<4xf32> to tensor<2xf32>".into(), "does not fit"),
        (
            "tensor.extract_slice %t[0] [2] [1] : tensor<4xf32> to tensor<3xf32>".into(),
            "to be `tensor<2xf32>`",
        ),
        (
            "tensor.concat dim(0) %t, %u : (tensor<4xf32>, tensor<5xf32>) -> tensor<8xf32>".into(),
            "cannot make",
        ),
        ("tensor.empty() : tensor<?xf32>".into(), "must have 1 operands"),
        ("linalg.index 0 : index".into(), "must stand in a structured op"),
        (copy("%u : tensor<5xf32>", "%t : tensor<4xf32>"), "from 0 to 4 in a dimension of size 4"),
        (copy("%m : memref<4xf32>", "%t : tensor<4xf32>"), "both tensors and memrefs"),
        (generic("i + 1", "%x : f32"), "has no size"),
        (generic("i", ""), "yields (), but its outputs hold (f32)"),
    ] {
        assert_invalid(&in_func("%t: tensor<4xf32>, %u: tensor<5xf32>, %m: memref<4xf32>", &op), 2, reason);
    }
}

#[test]
fn symbols_must_exist_with_their_types() {
    assert_invalid_ops("call @g() : () -> ()", 2, "`@g`, which is no function");
    assert_invalid_ops("call @f(%x) : (f32) -> ()", 2, "passes (f32), but the callee takes");
    assert_invalid_ops("memref.get_global @f : memref<f32>", 2, "no global");
    assert_invalid("func.func private @f()\nfunc.func private @f()", 2, "redefines the symbol `@f`");
    assert_invalid("func.func @f()", 1, "cannot be public");
}
