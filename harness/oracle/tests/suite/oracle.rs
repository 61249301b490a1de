//! What "the same behaviour" means: each pair of programs differs in one way.

use affirun_oracle::{Conclusion, Report, Settings, Side, Symptom, Verdict, compare};

use crate::parse;

/// Compares a program with itself after one replacement in its text.
pub fn edited_with(source: &str, old: &str, new: &str, settings: &Settings) -> Report {
    assert!(source.contains(old), "{old}");
    compare(&parse(source), &parse(&source.replacen(old, new, 1)), settings)
}

pub fn edited(source: &str, old: &str, new: &str) -> Report {
    edited_with(source, old, new, &Settings::default())
}

fn itself(source: &str) -> Report {
    edited(source, "", "")
}

fn doubt(report: &Report) -> &'static str {
    assert_eq!(report.verdict(), Verdict::Inconclusive, "{report}");
    report.doubt().unwrap().name()
}

/// A function that computes `%y` from each `%x`, with a constant `%c`.
fn map(ty: &str, constant: &str, body: &str) -> String {
    format!(
        "func.func @f(%a: memref<8x{ty}>, %b: memref<8x{ty}>) {{
           %c = arith.constant {constant} : {ty}
           affine.for %i = 0 to 8 {{
             %x = affine.load %a[%i] : memref<8x{ty}>
             {body}
             affine.store %y, %b[%i] : memref<8x{ty}>
           }}
           return
         }}"
    )
}

const FILL: &str = "func.func @f(%a: memref<?xi32>, %n: index) {
    %one = arith.constant 1 : i32
    affine.for %i = 0 to %n {
      affine.store %one, %a[%i] : memref<?xi32>
    }
    return
  }";

#[test]
fn zeros_of_two_signs_differ() {
    let report = edited(&map("f32", "0.0", "%y = arith.addf %x, %c : f32"), "addf", "subf");
    assert_eq!(report.symptom(), Some(Symptom::WrongValue), "{report}");
}

#[test]
fn all_nans_are_one_value() {
    let source = "func.func @f() -> (f32, i8) {
        %nan = arith.constant 0x7FC00000 : f32
        %one = arith.constant 1 : i8
        return %nan, %one : f32, i8
      }";
    assert_eq!(edited(source, "0x7FC00000", "0xFFC00001").verdict(), Verdict::Agree);
}

#[test]
fn a_target_may_define_more_and_not_less() {
    let source = "func.func @f(%x: f32) -> (f32, f32) {
        %t = memref.alloca() : memref<f32>
        // store
        %y = affine.load %t[] : memref<f32>
        return %x, %y : f32, f32
      }";
    let (undefined, defined) =
        (parse(source), parse(&source.replace("// store", "affine.store %x, %t[] : memref<f32>")));
    assert_eq!(compare(&undefined, &defined, &Settings::default()).verdict(), Verdict::Agree);
    assert_eq!(compare(&defined, &undefined, &Settings::default()).symptom(), Some(Symptom::UndefinedValue));
}

#[test]
fn a_source_that_is_never_defined_is_inconclusive() {
    let source = map("i32", "0", "%y = arith.divsi %x, %c : i32");
    assert_eq!(doubt(&itself(&source)), "source-undefined");
}

#[test]
fn emptying_the_undefined_loop_is_no_evidence() {
    let source = "func.func @f(%a: memref<4xi32>, %n: index) {
        %one = arith.constant 1 : i32
        affine.for %i = 0 to 4 { affine.store %one, %a[%i] : memref<4xi32> }
        affine.for %i = 0 to %n { affine.store %one, %a[%i + 4] : memref<4xi32> }
        return
      }";
    for settings in [Settings::default(), Settings::campaign()] {
        assert_eq!(doubt(&edited_with(source, "", "", &settings)), "source-undefined");
    }
}

#[test]
fn agreement_needs_something_to_see() {
    assert_eq!(doubt(&itself("func.func @f(%a: memref<4xf32>) { return }")), "nothing-observable");
    assert_eq!(doubt(&itself("func.func private @f()")), "no-function");
    assert_eq!(doubt(&itself(&map("f32", "0x7FC00000", "%y = arith.addf %x, %c : f32"))), "not-finite");
    assert_eq!(doubt(&itself(&map("f32", "0.0", "%y = ub.poison : f32"))), "all-undefined");
    let mut settings = Settings::default();
    settings.args.push((1, "0".parse().unwrap()));
    assert_eq!(doubt(&edited_with(FILL, "", "", &settings)), "no-loop-ran");
}

#[test]
fn the_worst_function_decides() {
    let source = format!("{FILL}\nfunc.func @idle() {{ return }}");
    assert_eq!(itself(&source).verdict(), Verdict::Inconclusive);
    assert_eq!(edited(&source, "constant 1", "constant 2").verdict(), Verdict::Miscompile);
    assert_eq!(edited(&source, "@idle", "private @idle").verdict(), Verdict::InvalidOutput);
}

#[test]
fn a_limit_on_either_side_is_inconclusive() {
    let mut settings = Settings::default();
    settings.limits.steps = 1000;
    let short = map(
        "i32",
        "1",
        "%y = arith.addi %x, %c : i32\naffine.for %j = 0 to 2 { %z = arith.addi %x, %x : i32 }",
    );
    let (long, short) = (parse(&short.replace("0 to 2", "0 to 9999")), parse(&short));
    assert_eq!(doubt(&compare(&short, &long, &settings)), "limit");
    assert_eq!(doubt(&compare(&long, &short, &settings)), "limit");
}

#[test]
fn faults_at_particular_sizes_are_found() {
    let bounds = [
        "max affine_map<()[s0] -> (0, 2 * s0 - 70)>()[%n] to %n",
        "0 to min affine_map<()[s0] -> (s0, 100)>()[%n]",
    ];
    for bound in bounds {
        assert_eq!(edited(FILL, "0 to %n", bound).verdict(), Verdict::Miscompile, "{bound}");
    }
    let guarded = "affine.if affine_set<()[s0] : (s0 - 37 == 0)>()[%n] {} else { affine.store %one, %a[%i] : memref<?xi32> }";
    assert_eq!(
        edited(FILL, "affine.store %one, %a[%i] : memref<?xi32>", guarded).verdict(),
        Verdict::Miscompile
    );
    let hoisted = edited(FILL, "return", "affine.store %one, %a[0] : memref<?xi32>\nreturn");
    assert_eq!(hoisted.verdict(), Verdict::Miscompile);
}

#[test]
fn a_campaign_sees_behind_a_symbolic_bound() {
    let short = "0 to affine_map<()[s0] -> (s0 - 1)>()[%n]";
    assert_eq!(edited_with(FILL, "0 to %n", short, &Settings::campaign()).verdict(), Verdict::Miscompile);
}

#[test]
fn open_strides_and_offsets_vary() {
    let source = "!view = memref<?xi32, strided<[?], offset: ?>>
      func.func @f(%a: !view) -> (index, index) {
        %base, %offset, %size, %stride = memref.extract_strided_metadata %a : !view -> memref<i32>, index, index, index
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        return %offset, %stride : index, index
      }";
    assert_eq!(edited(source, "return %offset", "return %zero").verdict(), Verdict::Miscompile);
    assert_eq!(edited(source, "%stride : index", "%one : index").verdict(), Verdict::Miscompile);
}

#[test]
fn divisors_and_subscripts_are_made_safe() {
    let body = "%k = arith.index_cast %x : i32 to index
                %z = memref.load %a[%k] : memref<8xi32>
                %y = arith.divsi %c, %z : i32";
    assert_eq!(itself(&map("i32", "1000", body)).verdict(), Verdict::Agree);
}

#[test]
fn a_tolerance_lets_sums_be_reassociated() {
    let source = map("f32", "0.3", "%s = arith.addf %x, %c : f32\n%y = arith.addf %s, %x : f32");
    let (old, new) = ("%x, %c : f32\n%y = arith.addf %s, %x", "%x, %x : f32\n%y = arith.addf %s, %c");
    let mut settings = Settings::default();
    settings.tolerance = 1e-5;
    assert_eq!(edited(&source, old, new).verdict(), Verdict::Miscompile);
    assert_eq!(edited_with(&source, old, new, &settings).verdict(), Verdict::Agree);
    assert_eq!(edited_with(&source, "0.3", "0.31", &settings).verdict(), Verdict::Miscompile);
    let licensed = source.replace("%s, %x : f32", "%s, %x fastmath<reassoc> : f32");
    let report = edited(&licensed.replace("0.3", "3.0"), old, new);
    assert!(
        report.to_string().starts_with("agree: @f was tested, not proved: it matches on exact data"),
        "{report}"
    );
}

#[test]
fn inexact_math_excuses_no_gross_error() {
    let source = map("f32", "0.5", "%e = math.exp %x : f32\n%y = arith.addf %e, %c : f32");
    assert_eq!(edited(&source, "addf", "subf").verdict(), Verdict::Miscompile);
}

#[test]
fn arguments_overlap_only_on_request() {
    let store = "affine.store %c, %b[%i] : memref<8xi32>\n%y = affine.load %a[%i] : memref<8xi32>";
    let (source, forwarded) = (map("i32", "5000", store), "%y = arith.ori %x, %x : i32");
    let reload = "%y = affine.load %a[%i] : memref<8xi32>";
    let mut settings = Settings::default();
    assert_eq!(edited_with(&source, reload, forwarded, &settings).verdict(), Verdict::Agree);
    settings.alias_args = true;
    assert_eq!(edited_with(&source, reload, forwarded, &settings).verdict(), Verdict::Miscompile);
}

#[test]
fn calls_frees_and_aliases_are_observed() {
    let source = "func.func private @log(i32)
      func.func @f(%a: memref<2xi32>, %b: memref<2xi32>, %c: memref<2xi32>, %x: i32) -> memref<2xi32> {
        memref.copy %a, %b : memref<2xi32> to memref<2xi32>
        call @log(%x) : (i32) -> ()
        memref.dealloc %c : memref<2xi32>
        return %a : memref<2xi32>
      }";
    let symptom = |old, new| edited(source, old, new).symptom();
    assert_eq!(itself(source).verdict(), Verdict::Agree);
    assert_eq!(symptom("call @log", "//"), Some(Symptom::WrongCalls));
    assert_eq!(symptom("memref.dealloc", "//"), Some(Symptom::WrongBuffer));
    assert_eq!(symptom("return %a", "return %b"), Some(Symptom::WrongBuffer));
    assert_eq!(symptom("return", "memref.dealloc %c : memref<2xi32>\nreturn"), Some(Symptom::BadLifetime));
}

#[test]
fn a_store_that_never_ran_is_mentioned() {
    let dead = "affine.for %j = 3 to 3 { affine.store %one, %a[0] : memref<?xi32> }\nreturn";
    let report = itself(&FILL.replace("return", dead));
    assert_eq!(report.verdict(), Verdict::Agree);
    assert_eq!(Vec::from_iter(report.functions()[0].idle_stores.iter().map(|store| store.line)), [6]);
}

#[test]
fn a_proof_names_its_sizes() {
    let report = itself(FILL);
    let Conclusion::Proved(at) = &report.functions()[0].conclusion else { panic!("{report}") };
    assert!(at.iter().any(|inputs| inputs.to_string().ends_with("--arg 1=0")), "{report}");
    assert!(report.to_string().contains("proved at (0="), "{report}");
}

#[test]
fn unequal_terms_alone_are_no_miscompile() {
    let report = edited(&map("i32", "2", "%y = arith.muli %x, %c : i32"), "muli %x, %c", "addi %x, %x");
    assert_eq!((report.verdict(), report.proved()), (Verdict::Agree, false));
    assert!(report.to_string().contains("tested, not proved"));
}

#[test]
fn unequal_terms_lead_to_the_one_value_that_differs() {
    let body = "%odd = arith.cmpi eq, %x, %c : i32\n%twice = arith.addi %x, %x : i32\n%y = arith.select %odd, %x, %twice : i32";
    let report = edited(&map("i32", "123456", body), "%odd, %x,", "%odd, %twice,");
    assert_eq!(report.verdict(), Verdict::Miscompile);
}

#[test]
fn a_division_hoisted_from_an_empty_loop_is_wrong() {
    let source = "func.func @f(%a: memref<2xi32>, %n: index) {
        %d = affine.load %a[0] : memref<2xi32>
        %ten = arith.constant 10 : i32
        affine.for %i = 0 to %n { %q = arith.divsi %ten, %d : i32
          affine.store %q, %a[1] : memref<2xi32>
        }
        return
      }";
    let (looped, divided) = ("affine.for %i = 0 to %n {", "%q = arith.divsi %ten, %d : i32");
    let report = edited(source, &format!("{looped} {divided}"), &format!("{divided} {looped}"));
    assert_eq!((report.symptom(), report.proved()), (Some(Symptom::UndefinedBehaviour), false));
}

#[test]
fn faults_past_a_byte_a_tile_or_a_ring_are_found() {
    let store = "affine.store %one, %a[%i] : memref<?xi32>";
    let narrowed = "%k = arith.index_cast %n : index to i8
                    %m = arith.index_cast %k : i8 to index
                    affine.for %i = 0 to %m";
    let staged = format!(
        "%t = memref.alloca() : memref<1024xi32>\naffine.store %one, %t[%i] : memref<1024xi32>\n{store}"
    );
    for (old, new) in [
        ("affine.for %i = 0 to %n", narrowed),
        ("%a[%i]", "%a[%i mod 64]"),
        ("%a[%i]", "%a[%i mod 4096]"),
        (store, &staged),
    ] {
        assert_eq!(edited(FILL, old, new).verdict(), Verdict::Miscompile, "{new}");
    }
}

#[test]
fn compared_and_divided_scalars_reach_the_ends_of_their_types() {
    let source = "func.func @f(%x: i32, %y: i32, %k: index) -> (i1, i1, index) {
        %zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %next = arith.addi %x, %one : i32
        %grows = arith.cmpi sgt, %next, %x : i32
        %gap = arith.subi %x, %y : i32
        %less = arith.cmpi slt, %gap, %zero : i32
        %wide = arith.index_cast %k : index to i64
        %same = arith.index_cast %wide : i64 to index
        return %grows, %less, %same : i1, i1, index
      }";
    for (old, new) in [
        ("arith.cmpi sgt, %next, %x : i32", "arith.constant true"),
        ("slt, %gap, %zero", "slt, %x, %y"),
        ("i64\n        %same = arith.index_cast %wide : i64", "i32\n%same = arith.index_cast %wide : i32"),
    ] {
        assert_eq!(edited(source, old, new).verdict(), Verdict::Miscompile, "{new}");
    }
    assert_eq!(edited(source, "sgt, %next, %x", "slt, %x, %next").verdict(), Verdict::Agree);
}

#[test]
fn an_integer_made_from_a_licensed_float_may_differ_a_little() {
    let body = "%f = arith.sitofp %x : i32 to f32
                %k = arith.constant 3.0 : f32
                %q = arith.divf %f, %k fastmath<arcp> : f32
                %y = arith.bitcast %q : f32 to i32";
    let (source, old) = (map("i32", "0", body), "3.0 : f32\n                %q = arith.divf");
    let close = edited(&source, old, "0.33333334 : f32\n%q = arith.mulf");
    assert!(close.verdict() == Verdict::Agree && close.functions()[0].freedom.is_some(), "{close}");
    assert_eq!(doubt(&edited(&source, old, "0.3333334 : f32\n%q = arith.mulf")), "permitted-difference");
    assert_eq!(edited(&source, old, "0.3 : f32\n%q = arith.mulf").verdict(), Verdict::Miscompile);
}

#[test]
fn a_clamp_that_hides_its_operand_is_no_evidence() {
    let source = map("f32", "1.0", "%s = arith.addf %x, %x : f32\n%y = math.clampf %s to [%c, %c] : f32");
    for settings in [Settings::default(), Settings::campaign()] {
        assert_eq!(doubt(&edited_with(&source, "addf", "mulf", &settings)), "unsupported");
    }
    assert_eq!(edited(&source, "1.0", "2.0").verdict(), Verdict::Miscompile);
    let beside = itself(&format!("{}\n{FILL}", source.replace("@f", "private @unused")));
    assert_eq!(beside.verdict(), Verdict::Agree);
}

#[test]
fn code_of_the_target_that_never_ran_is_named() {
    let report = edited(FILL, "return", "affine.for %j = 3 to 3 {\n%two = arith.constant 2 : i32 }\nreturn");
    let [(Side::Target, at)] = report.functions()[0].unreached[..] else { panic!("{report}") };
    assert_eq!(at.line, 7);
}

#[test]
fn a_counterexample_has_small_whole_numbers() {
    let report = edited(&map("f64", "2.0", "%y = arith.mulf %x, %c : f64"), "mulf", "addf");
    assert!(report.inputs().unwrap().to_string().ends_with("--arg 0=1..10 --arg 1=1..10"), "{report}");
}

#[test]
fn loops_that_no_input_can_run_need_not_run() {
    let source = "func.func @f(%x: i32) -> i32 {
        %c = arith.constant 1 : index
        %r = scf.for %i = %c to %c step %c iter_args(%y = %x) -> i32 { scf.yield %y : i32 }
        return %r : i32
      }";
    assert_eq!(itself(source).verdict(), Verdict::Agree);
}

#[test]
fn an_elided_tensor_is_the_global_that_is_made_of_it() {
    let source = "func.func @f() -> i32 {
        %i = arith.constant 1 : index
        %t = arith.constant dense_resource<__elided__> : tensor<4xi8>
        %x = tensor.extract %t[%i] : tensor<4xi8>
        %y = arith.extsi %x : i8 to i32
        return %y : i32
      }";
    let target = "memref.global \"private\" constant @t : memref<4xi8> = dense_resource<__elided__>\n"
        .to_owned()
        + &source
            .replace("arith.constant dense_resource<__elided__>", "memref.get_global @t")
            .replace("tensor.extract", "memref.load")
            .replace("tensor<", "memref<");
    assert_eq!(edited(source, source, &target).verdict(), Verdict::Agree);
    assert_eq!(edited(source, source, &target.replace("extsi", "extui")).verdict(), Verdict::Miscompile);
    assert_eq!(doubt(&edited(source, "dense_resource<__elided__>", "dense<-7>")), "unpaired-constant");
}

#[test]
fn a_constant_nan_is_evidence() {
    let source = "func.func @f(%x: f32) -> f32 { %nan = arith.constant 0x7FC00000 : f32 return %nan : f32 }";
    assert_eq!(itself(source).verdict(), Verdict::Agree);
}
