//! What texts mean, how they print, and what is said of bad ones.

use affirun_ir::*;

use crate::{FIXTURES, in_func, read, reprint};

fn first_op(text: &str) -> Op {
    read(text).unwrap().funcs().next().unwrap().body.blocks[0].ops[0].clone()
}

#[test]
fn the_fixtures_print_to_a_fixed_point_in_custom_form() {
    for fixture in FIXTURES {
        let generic_ops = |text: &str| text.matches("\"(").count();
        assert!(generic_ops(&reprint(fixture)) <= generic_ops(fixture));
    }
}

#[test]
fn a_printed_newline_can_be_read_back_before_a_result() {
    let printed = reprint(&in_func("", "vector.print punctuation <newline>\n%one = arith.constant 1 : i32"));
    assert!(printed.contains("vector.print punctuation <newline>\n"), "{printed}");
    assert!(read(&printed).is_ok());
}

#[test]
fn an_alias_cannot_hold_itself_or_a_later_one() {
    for aliases in ["#a = #my.attr<#a>", "#a = #my.attr<#b>\n#b = 1"] {
        let error = parse(&format!("{aliases}\nfunc.func private @f(tensor<2xf32, #a>)")).unwrap_err();
        assert!(error.to_string().contains("is used before its definition ends"), "{error}");
    }
}

#[test]
fn constants_have_their_bits() {
    for (value, bits) in [
        ("-1 : i8", 0xff),
        ("255 : i8", 0xff),
        ("-1 : index", u64::MAX),
        ("true", 1),
        ("0xFF800000 : f32", 0xff80_0000),
        ("-0.0 : f64", 1 << 63),
        ("1.5e0 : bf16", 0x3fc0),
        // Just above a tie, which rounding through `f32` would lose.
        ("1.00048828125000022 : f16", 0x3c01),
    ] {
        let op = first_op(&reprint(&in_func("", &format!("%c-1_i8 = arith.constant {value}"))));
        assert!(matches!(op.kind, OpKind::Constant(_, Literal::Scalar(found)) if found == bits), "{value}");
    }
}

#[test]
fn globals_have_their_elements() {
    let module = read(FIXTURES[4]).unwrap();
    let bits = |name: &str| match &module.globals().find(|global| &*global.name == name).unwrap().init {
        GlobalInit::Dense(elements) => Some(elements.bits.clone()),
        _ => None,
    };
    assert_eq!(bits("table").unwrap(), [1, 2, 3, 4]);
    assert_eq!(bits("blob").unwrap(), [1f32, 2.].map(|number| u64::from(number.to_bits())));
    assert_eq!(bits("flags").unwrap(), [1, 0, 1, 0, 0, 0, 0, 0, 1]);
    assert_eq!(bits("weights").unwrap(), [1, 0xffff]);
    assert_eq!(bits("elided"), None);
}

#[test]
fn a_minus_binds_tighter_than_a_division() {
    let op = first_op(&in_func("%i: index", "affine.apply affine_map<(i) -> (-i floordiv 2 - 3)>(%i)"));
    let expected = AffineExpr::binary(AffineBinary::FloorDiv, AffineExpr::Dim(0) * -1, 2.into()) - 3;
    assert!(matches!(op.kind, OpKind::Affine(AffineOp::Apply(map)) if map.results[..] == [expected]));
}

#[test]
fn the_least_integer_is_spelled_so_that_mlir_can_read_it() {
    let printed = reprint(&in_func("", "affine.apply affine_map<() -> (-9223372036854775808)>()"));
    assert!(printed.contains("(-9223372036854775807 - 1)"), "{printed}");
}

#[test]
fn an_alignment_without_a_result_stays_readable_by_mlir_19() {
    let printed = reprint(&in_func("%a: memref<f32>", "memref.assume_alignment %a, 8 : memref<f32>"));
    assert!(!printed.contains('='), "{printed}");
}

#[test]
fn a_numbered_result_in_a_subscript_gets_a_name_of_its_own() {
    let ops = "%r:2 = \"two.values\"() : () -> (index, index)\n%v = affine.load %a[%r#1] : memref<4 x f32>";
    let printed = reprint(&in_func("%a: memref<4xf32>", ops));
    assert!(printed.contains("%r_0, %r_1 = ") && printed.contains("%a[%r_1] : memref<4xf32>"), "{printed}");
}

#[test]
fn aliases_and_locations_are_kept() {
    let printed = reprint(FIXTURES[1]);
    for kept in
        ["#id = affine_map", "apply #id(", "@declared(!pair, !pair,", "test.note = #note", "loc(#later)"]
    {
        assert!(printed.contains(kept), "{kept} in {printed}");
    }
    let local = format!("{:#}", read(FIXTURES[0]).unwrap());
    assert!(!local.contains('#') && local.contains("affine.min affine_map<"), "{local}");
    assert!(read(&format!("{:#}", read(FIXTURES[1]).unwrap())).is_ok());
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    for fixture in FIXTURES {
        assert_eq!(reprint(&format!("\u{feff}{}", fixture.replace('\n', "\r\n"))), reprint(fixture));
    }
}

#[test]
fn chunks_keep_the_lines_of_their_file() {
    let chunks =
        split("// one\n// -----\n\n  \"é\"() : () -> () \"b\"() : () -> ()\n// --------\n// -----\n oops");
    assert_eq!(chunks.len(), 3);
    let ops = chunks[1].parse(&Limits::default()).unwrap().ops;
    assert_eq!([ops[0].position, ops[1].position].map(|at| (at.line, at.column)), [(4, 3), (4, 20)]);
    assert_eq!(chunks[2].parse(&Limits::default()).unwrap_err().position, Position { line: 7, column: 2 });
}

#[test]
fn a_marker_splits_in_the_middle_of_a_line_but_not_of_a_string() {
    let chunks = split("a // -----\nb // ----- c\n\"// -----\"\n// ----- a title\nd");
    let found: Vec<_> = chunks.iter().map(|chunk| (chunk.first_line, chunk.text)).collect();
    assert_eq!(found, [(1, "a "), (2, "b "), (2, " c\n\"// -----\"\n"), (5, "d")]);
}

#[test]
fn generic_form_reads_back_as_the_same_module() {
    for fixture in FIXTURES {
        let generic = read(fixture).unwrap().generic().to_string();
        assert!(generic.contains("\"func.func\"(") && !generic.contains("= arith."), "{generic}");
        let again = read(&generic).unwrap_or_else(|error| panic!("{error} in\n{generic}"));
        assert_eq!(again.generic().to_string(), generic);
    }
}

#[test]
fn a_named_op_has_the_loops_and_the_body_of_its_row() {
    let ops = "linalg.conv_1d_ncw_fcw {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>} \
        ins(%a, %a : memref<?x?x?xi8>, memref<?x?x?xi8>) outs(%b : memref<?x?x?xf32>)";
    let op = first_op(&in_func("%a: memref<?x?x?xi8>, %b: memref<?x?x?xf32>", ops));
    let OpKind::Structured(nest) = &op.kind else { panic!("{op:?}") };
    assert_eq!(nest.maps[0].to_string(), "(d0, d1, d2, d3, d4) -> (d0, d3, d2 * 2 + d4 * 3)");
    assert_eq!(nest.iterators.iter().position(|&kind| kind == IteratorKind::Reduction), Some(3));
    let body: Vec<_> = op.body().ops.iter().map(Op::name).collect();
    assert_eq!(body, ["arith.sitofp", "arith.sitofp", "arith.mulf", "arith.addf", "linalg.yield"]);
}

#[test]
fn a_named_op_with_another_body_stays_generic_and_a_schedule_stays_as_it_was() {
    assert!(reprint(FIXTURES[7]).contains("\"linalg.copy\"(%w, %w)"));
    let printed = reprint(FIXTURES[6]);
    assert!(
        printed.contains("attributes {note = \"} // {\"} {\n      %found = transform.structured.match ops{["),
        "{printed}"
    );
}

#[test]
fn an_unknown_custom_op_is_named_with_a_way_out() {
    let error = parse(&in_func("", "  %t = tosa.abs %t : (tensor<4xf32>) -> tensor<4xf32>")).unwrap_err();
    assert_eq!(error.kind, ErrorKind::UnknownOp("tosa.abs".into()));
    assert!(
        error.to_string().starts_with("2:3: `tosa.abs`")
            && ["--mlir-print-op-generic", "--lower-with"].iter().all(|way| error.message.contains(way))
    );
}

#[test]
fn syntax_errors_point_at_the_fault() {
    for (ops, expected) in [
        ("arith.addi %i, %nowhere : index", "2:16: `%nowhere` is not defined here"),
        ("%i = arith.constant 1", "2:1: `%i` is already defined"),
        ("arith.addi %i, %i : i32", "2:1: `%i` has type `index` elsewhere, but `i32` here"),
        ("arith.constant 256 : i8", "2:16: this number does not fit in `i8`"),
        ("arith.constant 1 : f32", "2:16: an `f32` needs a decimal point"),
        ("arith.constant dense<[1]> : vector<2xi8>", "2:22: this list has 1 elements, but its type has 2"),
        ("affine.apply #missing(%i)", "2:14: the alias `#missing` is not defined"),
        ("affine.apply affine_map<(i) -> (i * i)>(%i)", "2:35: this is not affine"),
        ("arith.constant dense<0> : tensor<?xi8>", "2:16: a constant needs a static shape"),
        ("tensor.empty() : tensor<2xtensor<i8>>", "2:25: a tensor cannot hold tensors"),
        ("linalg.add ins(%i : index) outs(%i : index)", "2:1: `linalg.add` needs 2 inputs and 1 outputs"),
        ("linalg.exp ins(%i : index) outs(%i : index)", "2:1: `linalg.exp` cannot compute `exp` on `index`"),
        ("transform.sequence { (] }", "2:23: this `]` matches no bracket"),
        ("cf.br ^nowhere", "2:7: this block is not defined"),
        ("vector.print str \"open", "2:18: this string is not closed"),
        ("%a, %b = index.sizeof", "2:1: `index.sizeof` has 1 results here, but 2 are named"),
    ] {
        let error = parse(&in_func("%i: index", ops)).unwrap_err();
        assert!(error.kind == ErrorKind::Syntax && error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
fn a_summary_leaves_out_regions() {
    let module =
        read(&in_func("%n: index", "affine.for %i = 0 to %n {\nindex.sizeof\n} loc(unknown)")).unwrap();
    let func = module.func("f").unwrap();
    assert_eq!(func.body.blocks[0].ops[0].summary(&func.values), "affine.for %i = 0 to %n {...}");
}
