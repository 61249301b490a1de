//! What ops say that they do to memory.

use affirun_ir::Effect::{self, *};

use crate::{in_func, read};

#[test]
fn effects_name_the_buffers_that_an_op_touches() {
    let text = |op| in_func("%a: memref<f32>, %b: memref<f32>, %cell: memref<memref<f32>>, %x: f32", op);
    let module = read(&text("")).unwrap();
    let [a, b, cell] = [0, 1, 2].map(|place| module.func("f").unwrap().body.blocks[0].arguments[place]);
    let callee = "f".into();
    let cases: &[(&str, &[Effect])] = &[
        ("memref.copy %a, %b : memref<f32> to memref<f32>", &[Read(a), Write(b)]),
        ("affine.store %x, %b[] : memref<f32>", &[Write(b)]),
        ("memref.store %a, %cell[] : memref<memref<f32>>", &[Write(cell), Escape(a)]),
        ("memref.dealloc %b : memref<f32>", &[Free(b)]),
        ("memref.alloca() : memref<f32>", &[Allocate]),
        ("vector.print %x : f32", &[Ordered]),
        (
            "call @f(%a, %b, %cell, %x) : (memref<f32>, memref<f32>, memref<memref<f32>>, f32) -> ()",
            &[Call(&callee)],
        ),
        ("\"any.other\"() : () -> ()", &[Unknown]),
    ];
    for (op, expected) in cases {
        let (module, mut found) = (read(&text(op)).unwrap(), Vec::new());
        let func = module.func("f").unwrap();
        func.body.blocks[0].ops[0].effects(&func.values, &mut |effect| found.push(effect));
        assert_eq!(found, *expected, "{op}");
    }
}
