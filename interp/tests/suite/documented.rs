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
    assert_gives(&join(""), "9\n", &[]);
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
