//! Poison, how it spreads, and results that MLIR leaves open.

use affirun_interp::Openness;

use crate::support::{bits, run};

/// The outcome of `op` on the constants `%a` and `%b` of type `ty`.
fn apply(op: &str, [a, b]: [&str; 2], ty: &str, result: &str) -> (Vec<Option<u64>>, Option<Openness>) {
    let outcome = run(
        &format!(
            "func.func @f() -> {result} {{\n%a = arith.constant {a} : {ty}\n%b = arith.constant {b} : {ty}\n\
             %r = {op}\nreturn %r : {result}\n}}"
        ),
        &[],
    );
    assert_eq!(outcome.stop, None, "{op}");
    (bits(&outcome.results[0]), outcome.open.first().map(|open| open.0))
}

#[test]
fn poison_begins_exactly_where_a_promise_or_range_ends() {
    let (nan, infinity) = ("0x7FC00000", "0x7F800000");
    for (op, ty, result, last_good, first_bad) in [
        ("arith.addi %a, %b overflow<nsw> : i8", "i8", "i8", ["126", "1"], ["127", "1"]),
        ("arith.addi %a, %b overflow<nuw> : i8", "i8", "i8", ["254", "1"], ["255", "1"]),
        ("arith.subi %a, %b overflow<nsw> : i8", "i8", "i8", ["-127", "1"], ["-128", "1"]),
        ("arith.subi %a, %b overflow<nuw> : i8", "i8", "i8", ["1", "1"], ["0", "1"]),
        ("arith.muli %a, %b overflow<nsw> : i8", "i8", "i8", ["-64", "2"], ["64", "2"]),
        ("arith.muli %a, %b overflow<nuw> : i64", "i64", "i64", ["-1", "1"], ["-1", "-1"]),
        ("arith.shli %a, %b overflow<nsw> : i8", "i8", "i8", ["-1", "7"], ["1", "7"]),
        ("arith.shli %a, %b overflow<nuw> : i8", "i8", "i8", ["1", "7"], ["2", "7"]),
        ("arith.shli %a, %b : i8", "i8", "i8", ["3", "7"], ["3", "8"]),
        ("arith.shrui %a, %b : i64", "i64", "i64", ["3", "63"], ["3", "64"]),
        ("arith.shrsi %a, %b exact : i8", "i8", "i8", ["-4", "2"], ["-4", "3"]),
        ("arith.divsi %a, %b exact : i8", "i8", "i8", ["-6", "3"], ["-7", "3"]),
        ("arith.trunci %a overflow<nsw> : i16 to i8", "i16", "i8", ["-128", "0"], ["128", "0"]),
        ("arith.trunci %a overflow<nuw> : i16 to i8", "i16", "i8", ["255", "0"], ["256", "0"]),
        ("arith.fptosi %a : f32 to i8", "f32", "i8", ["-128.9", "0.0"], ["-129.0", "0.0"]),
        ("arith.fptosi %a : f32 to i8", "f32", "i8", ["127.9", "0.0"], ["128.0", "0.0"]),
        ("arith.fptoui %a : f32 to i8", "f32", "i8", ["-0.9", "0.0"], ["-1.0", "0.0"]),
        ("arith.fptoui %a : f32 to i8", "f32", "i8", ["255.9", "0.0"], [nan, "0.0"]),
        ("arith.subf %a, %b fastmath<nnan> : f32", "f32", "f32", [infinity, "1.0"], [infinity, infinity]),
        ("arith.divf %a, %b fastmath<ninf> : f32", "f32", "f32", ["0.0", "0.0"], ["1.0", "0.0"]),
        ("arith.cmpf olt, %a, %b fastmath<nnan> : f32", "f32", "i1", ["1.0", infinity], ["1.0", nan]),
    ] {
        assert_ne!(apply(op, last_good, ty, result).0, [None], "{op} of {last_good:?}");
        assert_eq!(apply(op, first_bad, ty, result).0, [None], "{op} of {first_bad:?}");
    }
}

#[test]
fn truncf_rounds_as_it_is_told() {
    // 1 + 2^-8 lies halfway between the bf16 numbers 0x3f80 and 0x3f81.
    for (mode, positive, negative) in [
        ("to_nearest_even", 0x3f80, 0xbf80),
        ("to_nearest_away", 0x3f81, 0xbf81),
        ("upward", 0x3f81, 0xbf80),
        ("downward", 0x3f80, 0xbf81),
        ("toward_zero", 0x3f80, 0xbf80),
    ] {
        let op = format!("arith.truncf %a {mode} : f32 to bf16");
        assert_eq!(apply(&op, ["1.00390625", "0.0"], "f32", "bf16").0, [Some(positive)], "{mode}");
        assert_eq!(apply(&op, ["-1.00390625", "0.0"], "f32", "bf16").0, [Some(negative)], "{mode}");
    }
    assert_eq!(
        apply("arith.truncf %a toward_zero : f32 to f16", ["1.0e9", "0.0"], "f32", "f16").0,
        [Some(0x7bff)]
    );
}

#[test]
fn a_result_is_open_only_where_mlir_allows_another() {
    for (op, result, settled, open, why) in [
        ("arith.bitcast %a : f32 to i32", "i32", ["1.0", "0.0"], ["0x7FC00000", "0.0"], Openness::NanBits),
        ("arith.maxnumf %a, %b : f32", "f32", ["0.0", "0.0"], ["0.0", "-0.0"], Openness::SignedZeros),
        ("arith.addf %a, %b fastmath<nsz> : f32", "f32", ["1.0", "1.0"], ["1.0", "-1.0"], Openness::FastMath),
        ("math.log %a : f32", "f32", ["-1.0", "0.0"], ["3.0", "0.0"], Openness::InexactMath),
    ] {
        assert_eq!(apply(op, settled, "f32", result).1, None, "{op}");
        assert_eq!(apply(op, open, "f32", result).1, Some(why), "{op}");
    }
    let reduce = |kind| {
        apply(
            &format!("vector.reduction <{kind}>, %a : vector<4xf32> into f32"),
            ["dense<1.0>"; 2],
            "vector<4xf32>",
            "f32",
        )
        .1
    };
    assert_eq!((reduce("add"), reduce("maximumf")), (Some(Openness::ReductionOrder), None));
}

#[test]
fn undefined_values_spread_lane_by_lane_and_not_from_the_arm_left() {
    let outcome = run(
        "func.func @f() -> (vector<2xi32>, i32, i32, index) {
           %m = memref.alloca() : memref<2xi32>
           %seven = arith.constant 7 : i32
           affine.store %seven, %m[1] : memref<2xi32>
           %v = affine.vector_load %m[0] : memref<2xi32>, vector<2xi32>
           %sum = arith.addi %v, %v : vector<2xi32>
           %undefined = affine.load %m[0] : memref<2xi32>
           %true = arith.constant true
           %kept = arith.select %true, %seven, %undefined : i32
           %unknown = arith.cmpi eq, %undefined, %undefined : i32
           %lost = arith.select %unknown, %seven, %seven : i32
           %index = ub.poison : index
           %next = affine.apply affine_map<()[n] -> (n + 1)>()[%index]
           return %sum, %kept, %lost, %next : vector<2xi32>, i32, i32, index
         }",
        &[],
    );
    let results: Vec<_> = outcome.results.iter().flat_map(bits).collect();
    assert_eq!(results, [None, Some(14), Some(7), None, None]);
}

#[test]
fn floats_are_classified() {
    let lanes = "dense<[0.0, 0x03FF, 0x0400, -65504.0, 0xFC00, 0x7E00]>";
    let classify =
        |op| apply(&format!("{op} %a : vector<6xf16>"), [lanes; 2], "vector<6xf16>", "vector<6xi1>").0;
    assert_eq!(classify("math.isinf"), [0, 0, 0, 0, 1, 0].map(Some));
    assert_eq!(classify("math.isnormal"), [0, 0, 1, 1, 0, 0].map(Some));
}
