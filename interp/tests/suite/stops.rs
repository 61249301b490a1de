//! Undefined behaviour, races and unsupported ops.

use crate::support::{body, iota, run, stop_reason};

const BUFFER: &str = "%m = memref.alloc() : memref<4xindex>";
const TAIL: &str = "memref<3xindex, strided<[1], offset: 1>>";

fn reason(ops: &str) -> String {
    let top =
        "memref.global constant @fixed : memref<index> = dense<1> func.func private @use(memref<4xindex>) ";
    stop_reason(&run(&format!("{top}{}", body(&format!("{BUFFER}\n{ops}"))), &[]))
}

#[test]
fn each_kind_of_undefined_behaviour_stops_the_run() {
    let free = "memref.dealloc %m : memref<4xindex>";
    let load = "memref.load %m[%c0] : memref<4xindex>";
    let fixed = "%g = memref.get_global @fixed : memref<index>";
    let tail = format!("%t = memref.subview %m[1][3][1] : memref<4xindex> to {TAIL}");
    let dma = "%tag = memref.alloc() : memref<i32>
memref.dma_start %m[%c0], %m[%c2], %c2, %tag[] : memref<4xindex>, memref<4xindex>, memref<i32>";
    let scatter = |offsets| {
        format!(
            "%o = arith.constant dense<{offsets}> : vector<2xindex>\n%k = vector.constant_mask [2] : vector<2xi1>
             vector.scatter %m[%c0][%o], %k, %o : memref<4xindex>, vector<2xindex>, vector<2xi1>, vector<2xindex>"
        )
    };
    for (ops, expected) in [
        ("memref.load %m[%c4] : memref<4xindex>", "index [4] is outside the shape [4] of the buffer allocated at 2:1"),
        ("affine.store %c0, %m[%c0 - 1] : memref<4xindex>", "index [-1] is outside the shape [4]"),
        ("affine.vector_load %m[2] : memref<4xindex>, vector<3xindex>", "index [4] is outside"),
        ("vector.transfer_read %m[%c2], %c0 {in_bounds = [true]} : memref<4xindex>, vector<3xindex>", "index [4] is outside"),
        (
            "%v = memref.reinterpret_cast %m to offset: [0], sizes: [5], strides: [1] : memref<4xindex> to memref<5xindex>
             memref.load %v[%c4] : memref<5xindex>",
            "is at byte 32, outside the 32 bytes",
        ),
        (&format!("{load}\n{free}\n{load}"), "the buffer allocated at 2:1 is used after it was freed at 4:1"),
        (&format!("{free}\ncall @use(%m) : (memref<4xindex>) -> ()"), "used after it was freed"),
        (&format!("{free}\n{free}"), "is freed again after it was freed at 3:1"),
        ("%s = memref.alloca() : memref<f32>\nmemref.dealloc %s : memref<f32>", "stack buffer allocated at 3:1 cannot be freed"),
        (
            "%s = memref.alloca_scope -> memref<f32> { %a = memref.alloca() : memref<f32> memref.alloca_scope.return %a : memref<f32> }
             memref.load %s[] : memref<f32>",
            "used after it was freed",
        ),
        (&format!("{fixed}\nmemref.dealloc %g : memref<index>"), "the global @fixed cannot be freed"),
        (&format!("{fixed}\nmemref.load %g[] : memref<index>\nmemref.store %c0, %g[] : memref<index>"), "which is constant"),
        ("arith.remui %c1, %c0 : index", "division by zero"),
        ("%true = arith.constant true\narith.divsi %true, %true : i1", "division of the least integer by -1"),
        ("affine.apply affine_map<()[a, b] -> (a mod b)>()[%c1, %c0]", "the affine divisor 0 is below 1"),
        ("affine.load %m[%c4 * 4611686018427387904] : memref<4xindex>", "an affine expression overflows"),
        (&format!("%u = {load}\nmemref.load %m[%u] : memref<4xindex>"), "undefined value is used as an address"),
        (&format!("%u = {load}\narith.divui %c1, %u : index"), "undefined value is used as a divisor"),
        (&format!("%u = {load}\naffine.for %i = 0 to %u {{}}"), "undefined value is used as a loop bound"),
        ("%u = ub.poison : i1\nscf.if %u {}", "undefined value is used as a branch condition"),
        ("%no = arith.constant false\ncf.assert %no, \"boom\"", "assertion failed: boom"),
        ("%d = memref.alloc(%c3) : memref<?xf32>\nmemref.cast %d : memref<?xf32> to memref<4xf32>", "is cast to `memref<4xf32>`"),
        ("%d = memref.alloc(%c3) : memref<?xindex>\nmemref.copy %d, %m : memref<?xindex> to memref<4xindex>", "a copy from the shape [3]"),
        ("%n = arith.subi %c0, %c1 : index\nmemref.alloc(%n) : memref<?xf32>", "has a negative size"),
        ("%z = arith.subi %c1, %c1 : index\nscf.for %i = %c0 to %c1 step %z {}", "step 0 is not positive"),
        ("scf.execute_region { ub.unreachable }", "`ub.unreachable` is reached"),
        ("memref.subview %m[%c3][2][1] : memref<4xindex> to memref<2xindex, strided<[1], offset: ?>>", "is 4, where 5 or more is needed"),
        ("memref.subview %m[1][%c3][-1] : memref<4xindex> to memref<?xindex, strided<[-1], offset: 1>>", "reaches index -1 of dimension 0"),
        ("%b = memref.alloc() : memref<6xi8>\nmemref.view %b[%c4][] : memref<6xi8> to memref<f32>", "is 6, where 8 or more is needed"),
        (&format!("{tail}\nmemref.dealloc %t : {TAIL}"), "a view at byte 8 of the buffer allocated at 2:1 is freed"),
        ("memref.store %c0, %m[%c1] {alignment = 16} : memref<4xindex>", "is at byte 8 of the buffer allocated at 2:1, which is not aligned"),
        (&format!("{tail}\n%a = memref.assume_alignment %t, 16 : {TAIL}\nmemref.load %a[%c0] : {TAIL}"), "used as an address"),
        (
            &format!("{tail}\n%a, %b = memref.distinct_objects %m, %t : memref<4xindex>, {TAIL}\nmemref.load %b[%c0] : {TAIL}"),
            "used as an address",
        ),
        (&format!("{dma}\nmemref.store %c0, %m[%c1] : memref<4xindex>"), "index [1] of the buffer allocated at 2:1 is in use by the unfinished DMA"),
        (&format!("{dma}\nmemref.load %m[%c2] : memref<4xindex>"), "in use by the unfinished DMA transfer at 4:1"),
        (&format!("{dma}\n{free}\nmemref.dma_wait %tag[], %c2 : memref<i32>"), "used after it was freed"),
        (&scatter("[1, 1]"), "a scatter stores to index [1] twice"),
        (&scatter("[1, 4]"), "index [4] is outside"),
    ] {
        let reason = reason(ops);
        assert!(reason.starts_with("undefined behaviour") && reason.contains(expected), "{ops}\ngave: {reason}");
    }
}

#[test]
fn a_stop_names_its_loops_and_calls() {
    let text = "func.func @g(%m: memref<2x3xf32>, %row: index) {
affine.for %j = 0 to 4 {
affine.load %m[%row, %j] : memref<2x3xf32>
}
return
}
func.func @f(%m: memref<2x3xf32>) {
affine.for %i = 1 to 2 {
func.call @g(%m, %i) : (memref<2x3xf32>, index) -> ()
}
return
}";
    assert_eq!(
        run(text, &[iota(&[2, 3])]).stop.unwrap().to_string(),
        "undefined behaviour: index [1, 3] is outside the shape [2, 3] of argument 0\n  \
         in @g at 3:1 with %j = 3\n  in @f at 9:1 with %i = 1"
    );
}

#[test]
fn races_are_found_and_only_races() {
    let load = |at| format!("affine.load %m[{at}] : memref<4xindex>\n");
    let store = |at| format!("affine.store %c0, %m[{at}] : memref<4xindex>\n");
    let counter = "%n = memref.alloc() : memref<i8>\n%one = arith.constant 1 : i8\n".to_owned();
    let atomic = "memref.atomic_rmw addi %one, %n[] : (i8, memref<i8>) -> i8\n";
    let parallel = |iv, ops: String| format!("affine.parallel (%{iv}) = (0) to (2) {{\n{ops}}}\n");
    let in_last = |ops| format!("affine.if affine_set<(i) : (i == 1)>(%i) {{\n{ops}}}\n");
    let private = "%p = memref.alloca() : memref<index>\naffine.store %i, %p[] : memref<index>\n";
    let carrying = |first, second, yielded| {
        format!(
            "%p = memref.alloca() : memref<4xindex>
             scf.for %trip = %c0 to %c2 step %c1 iter_args(%x = {first}, %y = {second}) -> (memref<4xindex>, memref<4xindex>) {{
               memref.store %i, %x[%c0] : memref<4xindex>
               scf.yield {yielded} : memref<4xindex>, memref<4xindex>
             }}\n"
        ) + &load("1")
    };
    for (ops, races) in [
        (parallel("i", carrying("%p", "%m", "%x, %y")), false),
        (parallel("i", carrying("%m", "%p", "%x, %y")), true),
        (parallel("i", carrying("%p", "%m", "%y, %x")), true),
        (parallel("i", store("%i") + &load("%i") + &load("3")), false),
        (parallel("i", store("0")), true),
        (parallel("i", store("%i") + &load("%i + 1")), true),
        (parallel("i", store("%i + 1") + &load("%i")), true),
        (parallel("i", load("0") + &in_last(store("0"))), true),
        (parallel("i", store("%i")) + &parallel("i", store("1 - %i")), false),
        (parallel("i", parallel("j", store("2 * %i + %j")) + &parallel("j", load("2 * %i"))), false),
        (parallel("i", parallel("j", store("%i"))), true),
        (parallel("i", parallel("j", store("%j"))), true),
        (parallel("i", private.into()), false),
        (counter.clone() + &parallel("i", atomic.into()), false),
        (counter + &parallel("i", atomic.to_owned() + "memref.load %n[] : memref<i8>\n"), true),
        (parallel("i", load("0") + &in_last("memref.dealloc %m : memref<4xindex>\n".into())), true),
        (parallel("i", "func.call @use(%m) : (memref<4xindex>) -> ()\n".into()), true),
    ] {
        let reason = reason(&ops);
        assert!(
            reason.contains(if races { "in another iteration" } else { "no stop" }),
            "{ops}\ngave: {reason}"
        );
    }
}

#[test]
fn an_unsupported_op_stops_only_a_run_that_reaches_it() {
    let text = "func.func @f(%go: i1) {
                  scf.if %go { %t = \"tosa.const\"() : () -> tensor<2xf32> }
                  return
                }";
    assert_eq!(stop_reason(&run(text, &[false.into()])), "no stop");
    assert_eq!(stop_reason(&run(text, &[true.into()])), "unsupported: the op `tosa.const`");
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    let text = "func.func @f(%m: memref<?x3xf32>) { return }";
    let reason = |arguments: &[_]| stop_reason(&run(text, arguments));
    assert_eq!(reason(&[]), "@f takes 1 arguments, not 0");
    assert!(reason(&[1.0f32.into()]).ends_with("is given no buffer"));
    assert!(reason(&[iota(&[2, 4])]).ends_with("is given the shape [2, 4]"));
    assert!(
        reason(&[ndarray::Array2::<f64>::zeros((2, 3)).into()]).ends_with("an array of another element type")
    );
}

#[test]
fn a_read_races_with_a_write_through_any_name_of_its_buffer() {
    let choose = "%yes = arith.constant true\n%w = arith.select %yes, %a, %b : M";
    for (outside, inside, races) in [
        ("%w = memref.cast %b : M to M", "", false),
        ("%w = memref.cast %a : M to M", "", true),
        ("", "%w = memref.cast %a : M to M", true),
        ("", choose, true),
    ] {
        let ops = format!(
            "%a = memref.alloc() : M\n%b = memref.alloc() : M\n{outside}
             scf.parallel (%i) = (%c0) to (%c2) step (%c1) {{
               {inside}
               %x = memref.load %a[%c1] : M
               memref.store %x, %w[%i] : M
             }}"
        );
        let reason = stop_reason(&run(&body(&ops.replace('M', "memref<2xi8>")), &[]));
        assert_eq!(reason.contains("in another iteration"), races, "{reason}: {ops}");
    }
}
