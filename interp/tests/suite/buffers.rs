//! Buffers going in and coming out.

use affirun_interp::{Distribution, Fill, Input, Interpreter, Run, Stubs};
use affirun_ir::Type;
use ndarray::array;

use crate::support::{bits, iota, module, run};

#[test]
fn arrays_go_in_and_come_out() {
    let text = "func.func @f(%m: memref<?x2xi16>) -> memref<2xi16> {
                  %r = memref.alloc() : memref<2xi16>
                  %x = affine.load %m[1, 0] : memref<?x2xi16>
                  affine.store %x, %r[1] : memref<2xi16>
                  return %r : memref<2xi16>
                }";
    let outcome = run(text, &[array![[1i16, -3], [2, 4]].t().into()]);
    let result = outcome.results[0].as_buffer().unwrap();
    assert_eq!(result.to_array::<i16>(), Some(array![None, Some(-3)].into_dyn()));
    assert_eq!(result.to_array::<f32>(), None);
}

#[test]
fn arguments_can_be_strided_and_overlap() {
    let ty = "memref<3xindex, strided<[?], offset: ?>>";
    let text = format!(
        "func.func @f(%a: {ty}, %b: {ty}) -> {ty} {{
           %nine = arith.constant 9 : index
           affine.store %nine, %b[0] : {ty}
           return %b : {ty}
         }}"
    );
    let first = Input::new([3], Fill::iota()).strided(0, [2]);
    let second = Input::new([3], Fill::constant(7)).strided(4, [-1]).aliasing(0);
    let outcome = run(&text, &[first.into(), second.into()]);
    assert_eq!(bits(&outcome.arguments[0]), [0, 1, 9].map(Some));
    assert_eq!(bits(&outcome.arguments[1]), [9, 7, 1].map(Some));
    let alias = outcome.results[0].as_buffer().unwrap().alias().unwrap();
    assert_eq!((alias.argument, alias.offset, alias.strides), (0, 4, vec![-1]));
}

#[test]
fn a_huge_argument_costs_only_what_is_touched() {
    let ty = "memref<1000000x1000000xf64, strided<[1000003, 1], offset: 5>>";
    let arguments = [Input::new([1_000_000; 2], Fill::random(1, Distribution::Signed)).into()];
    let [ours, theirs] = [7, 999_999].map(|row| {
        let text = format!(
            "func.func @f(%m: {ty}) {{
               %x = affine.load %m[500000, 3] : {ty}
               affine.store %x, %m[{row}, 1] : {ty}
               return
             }}"
        );
        run(&text, &arguments).arguments[0].as_buffer().unwrap().clone()
    });
    let moved = Some(Fill::random(1, Distribution::Signed).bits(&Type::F64, 500_000_000_003));
    assert_eq!(ours.written().collect::<Vec<_>>(), [(7_000_001, moved)]);
    let differing: Vec<_> = ours.differences(&theirs).map(|(position, ..)| ours.indices(position)).collect();
    assert_eq!(differing, [[7, 1], [999_999, 1]]);
}

#[test]
fn frees_and_the_globals_that_matter_are_observed() {
    let text = "memref.global @public : memref<index> = dense<1>
                memref.global \"private\" @read : memref<index> = dense<2>
                memref.global \"private\" @only_written : memref<index> = uninitialized
                func.func @f(%m: memref<2xf32>) {
                  %read = memref.get_global @read : memref<index>
                  %written = memref.get_global @only_written : memref<index>
                  memref.copy %read, %written : memref<index> to memref<index>
                  memref.dealloc %m : memref<2xf32>
                  return
                }";
    let outcome = run(text, &[iota(&[2])]);
    assert!(outcome.arguments[0].as_buffer().unwrap().is_freed());
    let globals: Vec<_> = outcome.globals.iter().map(|(name, buffer)| (&**name, buffer.get(0))).collect();
    assert_eq!(globals, [("public", Some(1)), ("read", Some(2))]);
}

#[test]
fn a_strided_dma_skips_cells_of_the_slower_memory() {
    let text = "func.func @f(%slow: memref<3x4xindex>, %fast: memref<4xindex, 1>, %back: memref<2x3xindex>) {
                  %tag = memref.alloc() : memref<1xi32>
                  %c0 = arith.constant 0 : index
                  %c2 = arith.constant 2 : index
                  %c3 = arith.constant 3 : index
                  %c4 = arith.constant 4 : index
                  affine.dma_start %slow[1, 1], %fast[0], %tag[0], %c4, %c4, %c2
                    : memref<3x4xindex>, memref<4xindex, 1>, memref<1xi32>
                  affine.dma_wait %tag[0], %c4 : memref<1xi32>
                  memref.dma_start %fast[%c0], %back[%c0, %c0], %c4, %tag[%c0], %c3, %c2
                    : memref<4xindex, 1>, memref<2x3xindex>, memref<1xi32>
                  memref.dma_wait %tag[%c0], %c4 : memref<1xi32>
                  return
                }";
    let outcome = run(text, &[iota(&[3, 4]), iota(&[4]), iota(&[2, 3])]);
    assert_eq!(bits(&outcome.arguments[1]), [5, 6, 9, 10].map(Some));
    assert_eq!(bits(&outcome.arguments[2]), [5, 6, 2, 9, 10, 5].map(Some));
}

#[test]
fn layout_maps_place_cells() {
    let text = "func.func @f(%tiled: memref<4xindex, affine_map<(i) -> (i floordiv 2, i mod 2)>>,
                             %spread: memref<3xindex, affine_map<(i) -> (2 * i + 1)>>) -> (index, index) {
                  %all = memref.reinterpret_cast %spread to offset: [0], sizes: [6], strides: [1]
                    : memref<3xindex, affine_map<(i) -> (2 * i + 1)>> to memref<6xindex>
                  %x = affine.load %tiled[3] : memref<4xindex, affine_map<(i) -> (i floordiv 2, i mod 2)>>
                  %y = affine.load %all[5] : memref<6xindex>
                  return %x, %y : index, index
                }";
    let outcome = run(text, &[iota(&[4]), iota(&[3])]);
    assert_eq!(outcome.results.iter().flat_map(bits).collect::<Vec<_>>(), [Some(3), Some(2)]);
}

#[test]
fn a_nested_module_has_its_own_symbols() {
    let (module, stubs) = (
        module(
            "func.func private @g() -> i8
             module @inner {
               func.func @g() -> i8 { %x = arith.constant 5 : i8 return %x : i8 }
               func.func @f() -> i8 { %x = call @g() : () -> i8 return %x : i8 }
             }",
        ),
        Stubs::new(),
    );
    let program = Interpreter::new(&module, &stubs);
    assert_eq!(program.functions().map(|(name, _)| name).collect::<Vec<_>>(), ["inner::g", "inner::f"]);
    assert_eq!(program.run(&Run::new("inner::f", &[])).results[0].to_scalar(), Some(5i8));
}
