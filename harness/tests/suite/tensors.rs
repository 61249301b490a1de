//! Programs on tensors, through every part of the harness.

use affirun::{Conclusion, Runner, Settings, Standalone, Verdict, compare};

use crate::support::{affirun, parse};

fn verdict(source: &str, target: &str) -> Verdict {
    compare(&parse(source), &parse(target), &Settings::default()).verdict()
}

const MATMUL: &str = "func.func @f(%a: tensor<?x?xi32>, %b: tensor<?x3xi32>, %c: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xi32>, tensor<?x3xi32>) outs(%c : tensor<?x3xi32>) -> tensor<?x3xi32>
  return %r : tensor<?x3xi32>
}";

/// `MATMUL` on buffers, with its sum from this term on.
fn loops(k: u8) -> String {
    format!(
        "func.func @f(%a: memref<?x?xi32>, %b: memref<?x3xi32>, %c: memref<?x3xi32>) -> memref<?x3xi32> {{
           %c0 = arith.constant 0 : index
           %rows = memref.dim %a, %c0 : memref<?x?xi32>
           %depth = memref.dim %b, %c0 : memref<?x3xi32>
           affine.for %i = 0 to %rows {{ affine.for %j = 0 to 3 {{ affine.for %k = {k} to %depth {{
             %x = affine.load %a[%i, %k] : memref<?x?xi32>
             %y = affine.load %b[%k, %j] : memref<?x3xi32>
             %z = affine.load %c[%i, %j] : memref<?x3xi32>
             %p = arith.muli %x, %y : i32
             %s = arith.addi %z, %p : i32
             affine.store %s, %c[%i, %j] : memref<?x3xi32>
           }} }} }}
           return %c : memref<?x3xi32>
         }}"
    )
}

#[test]
fn a_function_is_compared_across_bufferization() {
    let report = compare(&parse(MATMUL), &parse(&loops(0)), &Settings::default());
    assert!(matches!(report.functions()[0].conclusion, Conclusion::Proved(_)), "{report:?}");
    let read_only =
        MATMUL.replace("%c: tensor<?x3xi32>", "%c: tensor<?x3xi32> {bufferization.writable = false}");
    assert_eq!(verdict(&read_only, &loops(0)), Verdict::Miscompile);
    assert_eq!(verdict(&loops(0), MATMUL), Verdict::Inconclusive);
}

#[test]
fn a_trip_that_is_missing_from_a_structured_op_is_explained() {
    // The second is too long to be recorded whole.
    for size in ["?", "500"] {
        let [source, target] = [MATMUL, &loops(1)].map(|text| parse(&text.replace('?', size)));
        let report = compare(&source, &target, &Settings::default());
        let Conclusion::Miscompile(miscompile) = &report.functions()[0].conclusion else {
            panic!("{report:?}")
        };
        let explanation = miscompile.explanation.as_ref().unwrap();
        assert_eq!(explanation.cause.name(), "never-ran", "{explanation}");
        assert_eq!(explanation.source.store.as_ref().map(|store| &*store.op), Some("linalg.matmul"));
    }
}

#[test]
fn an_op_that_is_dropped_from_a_sum_is_another_computation() {
    let [source, target] = [
        include_str!("../../cases/specialize-drops-unary-op.mlir"),
        include_str!("../../cases/specialize-drops-unary-op.out"),
    ];
    let report = compare(&parse(source), &parse(target), &Settings::default());
    assert_eq!(report.miscompile().unwrap().explanation.as_ref().unwrap().cause.name(), "other-computation");
}

#[test]
fn unsigned_and_small_float_tensors_go_through_npy_files() {
    let program =
        "func.func @f(%u: tensor<?xui8>, %q: tensor<2xf8E4M3FN>) -> (tensor<?xui8>, tensor<2xf8E4M3FN>) {
      %n = arith.negf %q : tensor<2xf8E4M3FN>
      return %u, %n : tensor<?xui8>, tensor<2xf8E4M3FN>
    }";
    let folder = tempfile::tempdir().unwrap();
    let [u, q] = [0, 1].map(|number| format!("{number}={}/{number}.npy", folder.path().display()));
    let [save_u, save_q] = [&u, &q].map(|file| format!("--save=result{file}"));
    let first =
        affirun(&["run", "-", "--json", "--arg", "0=3:200", "--arg", "1=0.3", &save_u, &save_q], program);
    assert_eq!(first.json()["results"], serde_json::json!([[200, 200, 200], [-0.3125, -0.3125]]));

    let second = affirun(&["run", "-", "--json", "--arg", &u, "--arg", &q], program);
    assert_eq!(second.json()["results"], serde_json::json!([[200, 200, 200], [0.3125, 0.3125]]));
    assert_eq!(affirun(&["run", "-", "--arg", "0=3:-1"], program).status, 2);
}

#[test]
fn shapes_are_made_to_fit_a_window() {
    let convolution = |dilation| {
        format!(
            "func.func @f(%in: T, %filter: T, %out: T) -> T {{
               %r = linalg.conv_1d_nwc_wcf {{strides = dense<3> : tensor<1xi64>, dilations = dense<{dilation}> : tensor<1xi64>}}
                 ins(%in, %filter : T, T) outs(%out : T) -> T
               return %r : T
             }}"
        )
        .replace('T', "tensor<?x?x?xi32>")
    };
    assert_eq!(verdict(&convolution(2), &convolution(2)), Verdict::Agree);
    assert_eq!(verdict(&convolution(2), &convolution(1)), Verdict::Miscompile);
}

#[test]
fn run_takes_and_gives_tensors() {
    let ran = affirun(
        &["run", "-", "--json", "--arg", "0=1x2:iota", "--arg", "1=2x3:iota", "--arg", "2=1x3:10"],
        MATMUL,
    );
    assert_eq!(ran.json()["results"][0], serde_json::json!([13, 14, 15]));
    assert_eq!(ran.json()["arguments"][2], serde_json::json!([10, 10, 10]));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_runner_prints_what_the_interpreter_does_on_tensors() {
    let calls = "func.func private @g(tensor<?x2xi16>, memref<2xi16>) -> tensor<?xi16>
      func.func @f(%t: tensor<?x2xi16>, %m: memref<2xi16>) -> (tensor<?xi16>, tensor<2xi16>) {
        %r = call @g(%t, %m) : (tensor<?x2xi16>, memref<2xi16>) -> tensor<?xi16>
        %row = tensor.extract_slice %t[1, 0] [1, 2] [1, 1] : tensor<?x2xi16> to tensor<2xi16>
        return %r, %row : tensor<?xi16>, tensor<2xi16>
      }";
    let (settings, mut programs, mut expected) = (Settings::campaign(), Vec::new(), Vec::new());
    for (source, target) in [(calls, calls), (MATMUL, MATMUL), (MATMUL, &loops(0))] {
        let source = parse(source);
        let report = compare(&source, &source, &settings);
        let standalone = Standalone::new(&source, report.inputs().unwrap(), &settings).unwrap();
        programs.push(standalone.around(&parse(target)));
        expected.push(Ok(standalone.expected().to_owned()));
    }
    assert_eq!(Runner::beside("mlir-opt-22").unwrap().run_all(&programs), expected);
}

#[test]
fn an_input_that_the_source_only_gets_away_with_raises_no_alarm() {
    let function = |body: &str| {
        format!("func.func @f(%m: memref<4xi32>, %i: index) -> i32 {{ {body} return %x : i32 }}")
    };
    let lane = |lane| {
        function(&format!(
            "%v = vector.load %m[%i] : memref<4xi32>, vector<2xi32>
             %x = vector.extract %v[{lane}] : i32 from vector<2xi32>"
        ))
    };
    let scalar = function("%x = memref.load %m[%i] : memref<4xi32>");
    assert_eq!([0, 1].map(|at| verdict(&lane(at), &scalar)), [Verdict::Agree, Verdict::Miscompile]);
}

#[test]
fn a_low_budget_shrinks_a_trial_or_else_names_itself() {
    let mut settings = Settings::default();
    settings.budget = 10_000;
    let check = |size| {
        let module = parse(&MATMUL.replace('?', size));
        compare(&module, &module, &settings)
    };
    assert_eq!(check("?").verdict(), Verdict::Agree);
    assert!(check("900").to_string().contains("would cost more than 320000 steps"), "{}", check("900"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn winograd_transforms_are_what_mlir_decomposes_them_to() {
    let mut text = String::new();
    for (name, output, filter) in [("F_2_3", 2, 3), ("F_4_3", 4, 3), ("F_2_5", 2, 5)] {
        let tile = output + filter - 1;
        // The second has one column, and so is not transformed along its width.
        for [out, wide, taps] in [[output, tile, filter], [1; 3]] {
            let tiles = format!("{tile}x{wide}x2x1x1x2");
            for (op, from, to) in [
                ("filter", format!("2x{filter}x{taps}x3"), format!("{tile}x{wide}x3x2")),
                ("input", format!("1x{}x{wide}x2", tile + output), tiles.clone()),
                ("output", tiles.clone(), format!("1x{}x{out}x2", 2 * output)),
            ] {
                let (from, to) = (format!("tensor<{from}xf32>"), format!("tensor<{to}xf32>"));
                text += &format!(
                    "func.func @{op}_{name}_{wide}(%a: {from}, %b: {to}) -> {to} {{
                       %c = linalg.winograd_{op}_transform fmr({name}) ins(%a : {from}) outs(%b : {to}) -> {to}
                       return %c : {to}
                     }}\n"
                );
            }
        }
    }
    let against = "mlir-opt-22 --test-linalg-transform-patterns=test-decompose-winograd-ops";
    let ran = affirun(&["check", "-", "--against", against, "--trials", "4", "--no-prove"], text);
    assert_eq!(ran.status, 0, "{ran:?}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn small_floats_have_the_values_that_mlir_gives_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    for float in affirun_ir::FloatType::ALL.iter().filter(|float| float.bits() <= 8) {
        // MLIR widens the NaN of `f8E8M0FNU` to infinity, and does not fold those of some others.
        let finite = (0..1 << float.bits()).filter(|&bits| float.decode(bits).is_finite());
        let decimals = std::iter::repeat_with(|| format!("{:.6e}", (rng.f64() * 40.0 - 20.0).exp2()));
        let (all, near) =
            (Vec::from_iter(finite.map(|bits| format!("{bits:#x}"))), Vec::from_iter(decimals.take(99)));
        let (count, ty, all, near) = (all.len(), float.name(), all.join(", "), near.join(", "));
        let program = format!(
            "func.func @f() -> (vector<{count}xf64>, vector<99x{ty}>) {{
               %all = arith.constant dense<[{all}]> : vector<{count}x{ty}>
               %wide = arith.extf %all : vector<{count}x{ty}> to vector<{count}xf64>
               %near = arith.constant dense<[{near}]> : vector<99x{ty}>
               return %wide, %near : vector<{count}xf64>, vector<99x{ty}>
             }}"
        );
        let folded =
            affirun::Transform::command("mlir-opt-22 --canonicalize").unwrap().apply(&parse(&program));
        let ran = affirun(&["check", "-", "--against", "mlir-opt-22 --canonicalize"], &program);
        assert!(ran.status == 0 && !folded.text().unwrap().contains("extf"), "{ran:?}");
    }
}
