//! Results that compiled code cannot confirm: those that are undefined or open, or that MLIR cannot lower.

use affirun_interp::{Openness, Run, StubKind, Stubs};

use crate::support::{body, run, run_with};

const GRID: &str = "memref.global @grid : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>";

/// What the ops print, and what they leave open. `%m` is the grid, of type `M`, and `%all` a mask of two lanes.
#[track_caller]
fn assert_gives(ops: &str, printed: &str, open: &[Openness]) {
    let ops =
        format!("%m = memref.get_global @grid : M\n%all = vector.constant_mask [2] : vector<2xi1>\n{ops}");
    let ran = run(&format!("{GRID}\n{}", body(&ops.replace('M', "memref<2x3xi32>"))), &[]);
    assert_eq!((ran.stop, &*ran.printed), (None, printed));
    assert_eq!(ran.open.iter().map(|open| open.0).collect::<Vec<_>>(), open);
}

#[test]
fn lanes_may_pass_the_end_of_a_row() {
    let load =
        |at| format!("%v = vector.load %m[{at}] : M, vector<2xi32>\nvector.print %v : vector<2xi32>\n");
    assert_gives(&load("%c0, %c2"), "( 3, undefined )\n", &[]);
    let store =
        "%z = arith.constant dense<0> : vector<2xi32>\nvector.store %z, %m[%c0, %c2] : M, vector<2xi32>\n";
    assert_gives(&(store.to_owned() + &load("%c1, %c0")), "( undefined, 5 )\n", &[Openness::StorePastEnd]);
    assert_gives(
        "%o = arith.constant dense<[-1, 3]> : vector<2xi32>
         %v = vector.gather %m[%c0, %c1][%o], %all, %o : M, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
         vector.print %v : vector<2xi32>",
        "( 1, 5 )\n",
        &[],
    );
    assert_gives(
        "%o = arith.constant dense<[-1, 2]> : vector<2xi32>
         %part = memref.subview %m[0, 0] [2, 2] [1, 1] : M to memref<2x2xi32, strided<[3, 1]>>
         %v = vector.gather %part[%c0, %c1][%o], %all, %o
           : memref<2x2xi32, strided<[3, 1]>>, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
         vector.print %v : vector<2xi32>",
        "( 1, 5 )\n",
        &[Openness::OffsetPastRow],
    );
}

#[test]
fn an_alignment_is_open_unless_the_allocation_has_it() {
    let assume =
        |attribute| format!("%a = memref.alloc() {attribute} : M\nmemref.assume_alignment %a, 32 : M");
    assert_gives(&assume("{alignment = 64}"), "", &[]);
    assert_gives(&assume("{alignment = 16}"), "", &[Openness::Alignment]);
}

#[test]
fn the_bounds_of_a_basis_are_promises() {
    let split = |basis| {
        format!("%q, %r = affine.delinearize_index %c4 into {basis} : index, index\nvector.print %q : index")
    };
    assert_gives(&split("(3, 2)"), "2\n", &[]);
    assert_gives(&split("(2, 2)"), "2\n", &[Openness::OuterBound]);
    let join = |promise| {
        format!("%i = affine.linearize_index {promise} [%c2, %c1] by (2, 4) : index\nvector.print %i : index")
    };
    assert_gives(&join(""), "9\n", &[Openness::OuterBound]);
    assert_gives(&join("disjoint"), "undefined\n", &[]);
}

#[test]
fn an_assignment_is_defined_only_for_one_iteration() {
    let assign = |trips| {
        format!(
            "%r = affine.parallel (%i) = (0) to ({trips}) reduce (\"assign\") -> index {{ affine.yield %c3 : index }}
             vector.print %r : index"
        )
    };
    assert_gives(&assign(1), "3\n", &[]);
    assert_gives(&assign(2), "undefined\n", &[]);
}

#[test]
fn a_transfer_is_done_when_it_is_waited_for() {
    assert_gives(
        "%tags = memref.alloc() : memref<2xi32>
         memref.dma_start %m[%c0, %c0], %m[%c1, %c0], %c1, %tags[%c0] : M, M, memref<2xi32>
         memref.dma_start %m[%c0, %c0], %m[%c1, %c1], %c2, %tags[%c1] : M, M, memref<2xi32>
         memref.dma_wait %tags[%c1], %c2 : memref<2xi32>
         %v = vector.load %m[%c1, %c1] : M, vector<2xi32>
         vector.print %v : vector<2xi32>",
        "( 1, 2 )\n",
        &[],
    );
}

#[test]
fn masks_choose_lanes() {
    let masks = "%v = arith.constant dense<[7, 8]> : vector<2xi32>
                 %w = arith.constant dense<[1, 0]> : vector<2xi32>
                 %first = vector.constant_mask [1] : vector<2xi1>";
    let gather = "vector.gather %m[%c1, %c0][%w], %all, %w : M, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>";
    for (operands, masked, printed) in [
        ("%first, %v", "vector.yield %w : vector<2xi32>", "( 1, 8 )\n"),
        ("%first, %v", gather, "( 5, 8 )\n"),
        ("%first", gather, "( 5, undefined )\n"),
    ] {
        let ops = format!("%r = vector.mask {operands} {{ {masked} }} : vector<2xi1> -> vector<2xi32>");
        assert_gives(&format!("{masks}\n{ops}\nvector.print %r : vector<2xi32>"), printed, &[]);
    }
}

#[test]
fn a_lane_may_take_its_bits_from_parts_of_two() {
    assert_gives(
        "%bytes = arith.constant dense<[0x21, 0x87, 0x05]> : vector<3xi8>
         %v = vector.bitcast %bytes : vector<3xi8> to vector<2xi12>
         vector.print %v : vector<2xi12>",
        &format!("( {}, {} )\n", 0x721, 0x058),
        &[],
    );
}

#[test]
fn each_row_is_expanded_on_its_own() {
    assert_gives(
        "%k = arith.constant dense<[[false, true], [true, true]]> : vector<2x2xi1>
         %z = arith.constant dense<0> : vector<2x2xi32>
         %v = vector.expandload %m[%c0, %c1], %k, %z : M, vector<2x2xi1>, vector<2x2xi32> into vector<2x2xi32>
         vector.print %v : vector<2x2xi32>",
        "( ( 0, 2 ), ( 5, 6 ) )\n",
        &[],
    );
}

#[test]
fn a_c_math_function_is_its_op_only_with_its_type_and_no_stub() {
    let calls = |ty: &str, stubs: Stubs| {
        let ops = format!(
            "%x = arith.constant 2.5 : {ty}\n%y = call @floorf(%x) : ({ty}) -> {ty}\nvector.print %y : {ty}"
        );
        let ran = run_with(
            &format!("func.func private @floorf({ty}) -> {ty}\n{}", body(&ops)),
            &stubs,
            &Run::new("f", &[]),
        );
        (ran.trace.iter().filter(|event| !event.is_print).count(), ran.printed == "2\n")
    };
    assert_eq!(calls("f32", Stubs::new()), (0, true));
    assert_eq!(calls("f64", Stubs::new()).0, 1);
    assert_eq!(calls("f32", Stubs::new().with_kind("floorf", StubKind::Read)).0, 1);
}

#[test]
fn a_reduction_is_free_of_order_only_if_it_combines_its_two_values() {
    let reduce = |operands| {
        format!(
            "%r = scf.parallel (%i) = (%c1) to (%c3) step (%c1) init (%c0) -> index {{ scf.reduce(%i : index) {{
             ^bb0(%a: index, %b: index): %s = arith.addi {operands} : index scf.reduce.return %s : index }} }}
             vector.print %r : index"
        )
    };
    assert_gives(&reduce("%a, %b"), "3\n", &[]);
    assert_gives(&reduce("%b, %b"), "4\n", &[Openness::ParallelOrder]);
}

#[test]
fn a_slice_cannot_be_freed_but_its_base_can() {
    let free = |what: &str| {
        let ops = "%a = memref.alloc() : memref<4xi8>
            %s = memref.subview %a[0][4][1] : memref<4xi8> to memref<4xi8>
            %base, %offset, %size, %stride = memref.extract_strided_metadata %s : memref<4xi8> -> memref<i8>, index, index, index";
        run(&body(&format!("{ops}\nmemref.dealloc {what}")), &[]).stop.is_none()
    };
    assert_eq!([free("%s : memref<4xi8>"), free("%base : memref<i8>")], [false, true]);
}

#[test]
fn small_floats_round_and_overflow_as_their_formats_say() {
    for (number, cast, printed) in [
        ("0.3", ": f32 to f8E4M3FN", "0.3125"),
        ("0.3", "toward_zero : f32 to f8E4M3FN", "0.28125"),
        ("464.0", ": f32 to f8E4M3FN", "448"),
        ("465.0", ": f32 to f8E4M3FN", "nan"),
        ("465.0", "downward : f32 to f8E4M3FN", "448"),
        ("1.0e5", ": f32 to f8E5M2", "inf"),
        ("-1.0e-9", ": f32 to f8E4M3FNUZ", "0"),
        ("-1.0e-9", "downward : f32 to f8E4M3FNUZ", "-0.000976562"),
        ("-100.0", ": f32 to f4E2M1FN", "-6"),
        ("100.0", "upward : f32 to f6E3M2FN", "28"),
        ("0x7FC00000", ": f32 to f4E2M1FN", "undefined"),
        ("7.0", ": f32 to f8E8M0FNU", "4"),
        ("1.0006", ": f32 to tf32", "1.00098"),
    ] {
        let ty = cast.rsplit(' ').next().unwrap();
        let ops = format!(
            "%x = arith.constant {number} : f32\n%y = arith.truncf %x {cast}\nvector.print %y : {ty}"
        );
        assert_eq!(run(&body(&ops), &[]).printed.trim(), printed, "{number} {cast}");
    }
}

#[test]
fn a_cast_of_signedness_keeps_the_bits() {
    assert_gives(
        "%u = arith.constant dense<[200, 7]> : vector<2xui8>
         %i = builtin.unrealized_conversion_cast %u : vector<2xui8> to vector<2xi8>
         %n = arith.addi %i, %i : vector<2xi8>
         %s = builtin.unrealized_conversion_cast %n : vector<2xi8> to vector<2xsi8>
         vector.print %u : vector<2xui8>
         vector.print %s : vector<2xsi8>",
        "( 200, 7 )\n( -112, 14 )\n",
        &[],
    );
}

#[test]
fn a_shape_is_a_tensor_of_sizes() {
    assert_gives(
        "%t = tensor.empty(%c3) : tensor<2x?xf32>
         %u = sparse_tensor.convert %t : tensor<2x?xf32> to tensor<?x?xf32>
         %s = shape.shape_of %u : tensor<?x?xf32> -> tensor<?xindex>
         %e = shape.to_extent_tensor %s : tensor<?xindex> -> tensor<2xindex>
         %n = tensor.extract %e[%c1] : tensor<2xindex>
         vector.print %n : index",
        "3\n",
        &[],
    );
}

#[test]
fn what_passes_bring_about_is_tolerated_where_it_touches_no_cell() {
    let tolerated = |ops: &str| {
        let ops = format!("%m = memref.get_global @grid : M\n{ops}").replace('M', "memref<2x3xi32>");
        let ran = run(&format!("{GRID}\n{}", body(&ops)), &[]);
        ran.stop.map_or(Ok(ran.tolerated.is_some()), Err)
    };
    let slice = |at, rows| {
        format!(
            "memref.subview %m[{at}, 0][{rows}, 3][1, 1] : M to memref<?x3xi32, strided<[3, 1], offset: ?>>"
        )
    };
    assert_eq!(tolerated(&slice("%c1", "%c0")), Ok(false));
    assert_eq!(tolerated(&slice("%c2", "%c0")), Ok(true));
    assert!(tolerated(&slice("%c4", "%c0")).is_err());
    assert_eq!(tolerated("vector.load %m[%c1, %c1] : M, vector<2xi32>"), Ok(false));
    assert_eq!(tolerated("vector.load %m[%c1, %c2] : M, vector<2xi32>"), Ok(true));
}

#[test]
fn ops_of_the_test_dialect_keep_their_bounds() {
    let text = body(
        r#"%x = "test.with_bounds"() <{smin = -2 : i8, smax = 2 : i8, umin = 1 : i8, umax = -2 : i8}> : () -> i8
           %y = "test.increment"(%x) : (i8) -> i8
           %z = "test.reflect_bounds"(%y) : (i8) -> i8
           vector.print %z : i8"#,
    );
    let printed = (0..64).map(|seed| run_with(&text, &Stubs::new(), &Run::new("f", &[]).seed(seed)).printed);
    let printed: std::collections::BTreeSet<_> = printed.collect();
    assert_eq!(Vec::from_iter(printed), ["-1\n", "2\n", "3\n"]);
}

#[test]
fn a_scale_counts_as_its_power_of_two() {
    assert_gives(
        "%x = arith.constant dense<[1.5, -6.0]> : vector<2xbf16>
         %s = arith.constant dense<[5.0, 0.25]> : vector<2xf32>
         %wide = arith.scaling_extf %x, %s : vector<2xbf16>, vector<2xf32> to vector<2xf32>
         %back = arith.scaling_truncf %wide, %s : vector<2xf32>, vector<2xf32> to vector<2xf16>
         vector.print %wide : vector<2xf32>
         vector.print %back : vector<2xf16>",
        "( 6, -1.5 )\n( 1.5, -6 )\n",
        &[],
    );
}

#[test]
fn a_cell_may_hold_a_memref_while_that_stays_in_the_module() {
    let ops = "%cell = memref.alloca() : memref<2xM>\nmemref.store %m, %cell[%c1] : memref<2xM>\n";
    let load = "%back = memref.load %cell[%c1] : memref<2xM>\n%x = memref.load %back[%c1, %c0] : M\n";
    assert_gives(&format!("{ops}{load}vector.print %x : i32"), "4\n", &[]);
    let handed =
        body(r#"%cell = memref.alloca() : memref<memref<i8>> "use"(%cell) : (memref<memref<i8>>) -> ()"#);
    assert!(run(&handed, &[]).stop.unwrap().to_string().contains("enters or leaves the module"));
}
