//! Tensors as values, and what `programs/` cannot show of their ops.

use affirun_interp::{Interpreter, Limits, Observed, Openness, Proof, Run, Stubs, prove};
use ndarray::array;

use crate::support::{Idle, bits, body, iota, module, run, run_with, stop_reason};

fn cells(numbers: &[i64]) -> Vec<Option<u64>> {
    numbers.iter().map(|&number| u64::try_from(number).ok()).collect()
}

#[test]
fn arrays_go_in_as_tensors_and_are_left_as_they_were() {
    let text = "func.func private @twice(tensor<?xf32>) -> tensor<?xf32>
                func.func @f(%t: tensor<?xf32>, %i: index, %x: f32) -> (tensor<?xf32>, tensor<?xf32>) {
                  %set = tensor.insert %x into %t[%i] : tensor<?xf32>
                  %doubled = call @twice(%set) : (tensor<?xf32>) -> tensor<?xf32>
                  return %doubled, %t : tensor<?xf32>, tensor<?xf32>
                }";
    let stubs = Stubs::new().with_closure("twice", |call| {
        let doubled = call.read::<f32>(0)?.mapv(|cell| 2.0 * cell.unwrap());
        call.give(doubled);
        Ok(())
    });
    let ran = run_with(text, &stubs, &Run::new("f", &[array![1.0f32, 2.0].into(), 1i64.into(), 5f32.into()]));
    let [doubled, same, argument] =
        [&ran.results[0], &ran.results[1], &ran.arguments[0]].map(|it| it.as_buffer().unwrap());
    assert_eq!(doubled.to_array::<f32>(), Some(array![Some(2.0), Some(10.0)].into_dyn()));
    assert_eq!(argument.to_array::<f32>(), Some(array![Some(1.0), Some(2.0)].into_dyn()));
    assert!(doubled.is_tensor() && same.is_tensor() && same.alias().is_none());
}

/// Each loop would need a hundred million steps if it copied its tensor on every trip.
#[test]
fn a_tensor_that_nothing_else_holds_is_updated_in_place_and_then_freed() {
    let insert = "tensor.insert %i into %t[%i] : T";
    let each = |ops: &str| {
        format!("scf.for %i = %c0 to %n step %c1 iter_args(%t = %e) -> T {{ {ops} scf.yield %u : T }}")
    };
    for ops in [
        each(&format!("%u = {insert}")),
        each("%u = func.call @set(%t, %i) : (T, index) -> T"),
        each(&format!("%b = arith.cmpi ne, %i, %c1 : index %u = scf.if %b -> T {{ %v = {insert} scf.yield %v : T }} else {{ scf.yield %t : T }}")),
        each("%s = tensor.extract_slice %t[%i] [1] [1] : T to tensor<1xindex>
              %f = linalg.fill ins(%i : index) outs(%s : tensor<1xindex>) -> tensor<1xindex>
              %u = tensor.insert_slice %f into %t[%i] [1] [1] : tensor<1xindex> into T"),
        each("%v = vector.broadcast %i : index to vector<1xindex> %m = vector.constant_mask [1] : vector<1xi1>
              %u = vector.mask %m { vector.transfer_write %v, %t[%i] : vector<1xindex>, T } : vector<1xi1> -> T"),
        each(&format!("%other = tensor.empty() : T %touched = tensor.insert %i into %other[%i] : T %u = {insert}")),
        format!("scf.while (%s = %e, %j = %c0) : (T, index) -> (T, index) {{ %b = arith.cmpi ult, %j, %n : index scf.condition(%b) %s, %j : T, index }}
                 do {{ ^bb0(%t: T, %i: index): %u = {insert} %k = arith.addi %i, %c1 : index scf.yield %u, %k : T, index }}"),
    ] {
        let results = if ops.starts_with("scf.while") { "%r, %last" } else { "%r" };
        let text = format!(
            "func.func @set(%t: T, %i: index) -> T {{ %u = {insert} return %u : T }}
             func.func @f(%c0: index, %c1: index, %n: index) -> T {{ %e = tensor.empty() : T {results} = {ops} return %r : T }}"
        );
        let mut limits = Limits::default();
        (limits.steps, limits.memory) = (1_000_000, 8 << 20);
        let arguments = [0i64.into(), 1i64.into(), 10_000i64.into()];
        let ran = run_with(&text.replace('T', "tensor<10000xindex>"), &Stubs::new(), &Run::new("f", &arguments).limits(limits));
        assert_eq!(stop_reason(&ran), "no stop", "{ops}");
        assert_eq!(ran.results[0].as_buffer().unwrap().get(9999), Some(9999), "{ops}");
    }
}

#[test]
fn a_tensor_that_a_later_trip_or_block_needs_is_not_updated_in_place() {
    let add = "%x = tensor.extract %t[%c0] : T %y = arith.addi %x, %c1 : index %u = tensor.insert %y into %t[%c0] : T";
    for ops in [
        format!("%r = scf.for %i = %c0 to %c3 step %c1 iter_args(%last = %a) -> T {{ {add} scf.yield %u : T }}"),
        format!("cf.br ^loop(%c1 : index) ^loop(%i: index): {add} %j = arith.addi %i, %c1 : index
                 %more = arith.cmpi ult, %i, %c3 : index cf.cond_br %more, ^loop(%j : index), ^end(%u : T) ^end(%r: T):"),
    ] {
        let text = format!("func.func @f(%a: T, %c0: index, %c1: index, %c3: index) -> T {{ %t = tensor.splat %c3 : T {ops} return %r : T }}");
        let ran = run(&text.replace('T', "tensor<2xindex>"), &[iota(&[2]), 0i64.into(), 1i64.into(), 3i64.into()]);
        assert_eq!(bits(&ran.results[0]), cells(&[4, 3]), "{ops}");
    }
}

#[test]
fn what_does_not_fit_is_undefined_behaviour() {
    let tensors = "%a = tensor.empty(%c3) : tensor<?xi8> %b = tensor.empty(%c4) : tensor<?xi8> %x = arith.constant 1 : i8";
    for (ops, expected) in [
        ("tensor.extract %a[%c3] : V", "index [3] is outside the shape [3] of the tensor made at 2:1"),
        ("tensor.insert %x into %a[%c4] : V", "index [4] is outside the shape [3] of the tensor made at 2:1"),
        ("tensor.dim %a, %c1 : V", "has no dimension 1"),
        ("tensor.cast %a : V to tensor<4xi8>", "dimension 0 of the result is 3, where 4 is needed"),
        ("tensor.extract_slice %a[%c1] [2] [2] : V to tensor<2xi8>", "of what is sliced is 3, where 4 or more is needed"),
        ("tensor.insert_slice %a into %b[0] [%c2] [1] : V into V", "of the inserted tensor is 3, where 2 is needed"),
        ("tensor.expand_shape %a [[0, 1]] output_shape [%c2, 2] : V into tensor<?x2xi8>", "is 3, where 4 is needed"),
        ("arith.addi %a, %b : V", "dimension 0 of operand 0 is 3, where 4 is needed"),
        ("linalg.copy ins(%a : V) outs(%b : V) -> V", "dimension 0 of operand 1 is 4, where 3 is needed"),
        ("linalg.conv_1d ins(%b, %a : V, V) outs(%a : V) -> V", "dimension 0 of operand 0 is 4, where 5 or more is needed"),
        ("%p = tensor.empty(%c2) : tensor<?x2xi8> linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %p : V -> tensor<?x2xi8>", "packed without padding is 3"),
        ("%p = tensor.empty(%c3) : tensor<?x2xi8> linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %a : tensor<?x2xi8> -> V", "of the packed tensor is 3, where 2"),
        ("%i = arith.constant dense<1> : tensor<2x1xindex> %s = tensor.empty() : tensor<2xi8> %d = tensor.empty() : tensor<3xi8>
          tensor.scatter %s into %d[%i] scatter_dims([0]) unique : (tensor<2xi8>, tensor<3xi8>, tensor<2x1xindex>) -> tensor<3xi8>", "are not unique"),
        ("%m = bufferization.to_buffer %a read_only : V to memref<?xi8> memref.store %x, %m[%c0] : memref<?xi8>", "which is constant"),
    ] {
        let reason = stop_reason(&run(&body(&format!("{tensors}\n{ops}").replace('V', "tensor<?xi8>")), &[]));
        assert!(reason.starts_with("undefined behaviour") && reason.contains(expected), "{ops}\ngave: {reason}");
    }
}

/// MLIR has no lowering for these.
#[test]
fn gather_and_scatter_move_whole_slices() {
    let text = "func.func @f(%t: tensor<3x2xindex>) -> (tensor<2x3x1xindex>, tensor<2xindex>, tensor<3x2xindex>) {
      %columns = arith.constant dense<[[1], [0]]> : tensor<2x1xi8>
      %cells = arith.constant dense<[[2, 0], [0, 1]]> : tensor<2x2xindex>
      %a = tensor.gather %t[%columns] gather_dims([1]) : (tensor<3x2xindex>, tensor<2x1xi8>) -> tensor<2x3x1xindex>
      %b = tensor.gather %t[%cells] gather_dims([0, 1]) : (tensor<3x2xindex>, tensor<2x2xindex>) -> tensor<2xindex>
      %rows = arith.constant dense<[[7, 8], [9, 6]]> : tensor<2x2xindex>
      %c = tensor.scatter %rows into %t[%columns] scatter_dims([0]) unique
        : (tensor<2x2xindex>, tensor<3x2xindex>, tensor<2x1xi8>) -> tensor<3x2xindex>
      return %a, %b, %c : tensor<2x3x1xindex>, tensor<2xindex>, tensor<3x2xindex>
    }";
    let results: Vec<_> = run(text, &[iota(&[3, 2])]).results.iter().map(bits).collect();
    assert_eq!(results, [cells(&[1, 3, 5, 0, 2, 4]), cells(&[4, 1]), cells(&[9, 6, 7, 8, 4, 5])]);
}

#[test]
fn a_cell_that_iterations_of_a_forall_disagree_on_is_undefined() {
    let text = "func.func @f(%t: tensor<5xindex>, %same: index) -> tensor<5xindex> {
      %r = scf.forall (%i) in (2) shared_outs(%out = %t) -> tensor<5xindex> {
        %part = tensor.from_elements %same, %i : tensor<2xindex>
        scf.forall.in_parallel { tensor.parallel_insert_slice %part into %out[1] [2] [2] : tensor<2xindex> into tensor<5xindex> }
      }
      return %r : tensor<5xindex>
    }";
    assert_eq!(bits(&run(text, &[iota(&[5]), 9i64.into()]).results[0]), cells(&[0, 9, 2, -1, 4]));
}

#[test]
fn a_writable_buffer_is_undefined_once_its_tensor_is_updated() {
    for (writable, expected) in [("", [0, 1]), ("writable", [-1, -1])] {
        let text = format!(
            "func.func @f(%m: memref<2xindex>, %i: index) -> memref<2xindex> {{
               %t = bufferization.to_tensor %m restrict {writable} : memref<2xindex> to tensor<2xindex>
               %back = bufferization.to_buffer %t : tensor<2xindex> to memref<2xindex>
               %u = tensor.insert %i into %t[%i] : tensor<2xindex>
               return %back : memref<2xindex>
             }}"
        );
        let ran = run(&text, &[iota(&[2]), 0i64.into()]);
        assert_eq!(bits(&ran.arguments[0]), cells(&expected));
        assert_eq!(ran.results[0].as_buffer().unwrap().alias().map(|alias| alias.argument), Some(0));
    }
}

#[test]
fn a_cast_that_nothing_undoes_is_unsupported() {
    let ops = "%x = builtin.unrealized_conversion_cast %c1 : index to i64\narith.addi %x, %x : i64";
    assert!(stop_reason(&run(&body(ops), &[])).starts_with("unsupported"));
}

/// `@f` of three matrices, in whose ops `T` stands for their type.
fn of_matrices(ops: &str) -> String {
    format!("func.func @f(%a: T, %b: T, %c: T) -> T {{\n{ops}\nreturn %r : T\n}}")
        .replace('T', "tensor<40x40xf32>")
}

const MATMUL: &str = "%r = linalg.matmul ins(%a, %b : T, T) outs(%c : T) -> T";

#[test]
fn a_structured_op_is_the_same_with_and_without_the_fast_path() {
    let (module, stubs, arguments) =
        (module(&of_matrices(MATMUL)), Stubs::new(), [(); 3].map(|()| iota(&[40, 40])));
    let (program, run) = (Interpreter::new(&module, &stubs), Run::new("f", &arguments));
    let (fast, watched) = (program.run(&run), program.observe(&run, &mut Idle));
    assert_eq!((bits(&fast.results[0]), fast.steps), (bits(&watched.results[0]), watched.steps));
    let origin = program.origin(&run, &Observed::Result { result: 0, cell: 41 }).unwrap();
    assert_eq!(origin.cause, affirun_interp::Cause::Open(Openness::ReductionOrder));
}

#[test]
fn tiles_of_a_matmul_are_proved_unless_one_is_missing() {
    let tiled = |rows| {
        format!(
            "%r = affine.for %i = 0 to {rows} step 20 iter_args(%t = %c) -> T {{
               %x = tensor.extract_slice %a[%i, 0] [20, 40] [1, 1] : T to S
               %y = tensor.extract_slice %t[%i, 0] [20, 40] [1, 1] : T to S
               %z = linalg.matmul ins(%x, %b : S, T) outs(%y : S) -> S
               %u = tensor.insert_slice %z into %t[%i, 0] [20, 40] [1, 1] : S into T
               affine.yield %u : T
             }}"
        )
        .replace('S', "tensor<20x40xf32>")
    };
    let (stubs, arguments) = (Stubs::new(), [(); 3].map(|()| iota(&[40, 40])));
    for (rows, expected) in
        [(40, Proof::Proved), (20, Proof::Unequal(Observed::Result { result: 0, cell: 800 }))]
    {
        let modules = [MATMUL, &tiled(rows)].map(|ops| module(&of_matrices(ops)));
        let [source, target] = modules.each_ref().map(|module| Interpreter::new(module, &stubs));
        assert_eq!(prove(&source, &target, &Run::new("f", &arguments)), expected);
    }
}

#[test]
fn a_sparse_constant_is_zero_where_it_says_nothing() {
    for (sparse, expected) in [
        ("[[1, 0], [0, 2], [1, 0]], [7, 8, 9]", [0, 0, 8, 7, 0, 0]),
        ("[[0, 1], [1, 2]], 5", [0, 5, 0, 0, 0, 5]),
        ("1, \"0x04\"", [0, 0, 0, 0, 4, 0]),
        ("", [0; 6]),
    ] {
        let text =
            format!("func.func @f() -> T {{ %t = arith.constant sparse<{sparse}> : T return %t : T }}")
                .replace('T', "tensor<2x3xi8>");
        assert_eq!(bits(&run(&text, &[]).results[0]), cells(&expected));
        assert!(module(&text).to_string().contains(&format!("sparse<{sparse}>")));
    }
    assert!(affirun_ir::parse("arith.constant sparse<[[2]], 1> : tensor<2xi8>").is_err());
}

#[test]
fn calls_at_several_points_of_a_tensor_may_come_in_any_order() {
    let open = |size| {
        let ops = format!(
            "tensor.generate {{ ^bb0(%i: index): vector.print %i : index tensor.yield %i : index }} : tensor<{size}xindex>"
        );
        run(&body(&ops), &[]).open.first().map(|open| open.0)
    };
    assert_eq!([1, 2].map(open), [None, Some(Openness::ParallelOrder)]);
}
