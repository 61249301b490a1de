//! `affirun reduce`: at real sizes, and when it is stopped.

use std::fs;

use crate::support::{affirun, script, terminated};

/// A thousand million trips, in tiles.
const LARGE: &str = "func.func @f(%a: memref<1024x1024xi32>, %b: memref<1024xi32>) {
  affine.for %i = 0 to 1024 {
    affine.for %t = 0 to 1024 step 256 {
      affine.for %j = affine_map<(t) -> (t)>(%t) to affine_map<(t) -> (t + 256)>(%t) {
        affine.for %k = 0 to 1024 {
          %x = affine.load %a[%j, %k] : memref<1024x1024xi32>
          %y = affine.load %b[%i] : memref<1024xi32>
          %z = arith.addi %x, %y : i32
          affine.store %z, %b[%i] : memref<1024xi32>
        }
      }
    }
  }
  return
}
";

#[test]
fn sizes_shrink_before_anything_else() {
    let mut first = None;
    affirun::reduce_with(&crate::support::parse(LARGE), |batch| {
        first.get_or_insert_with(|| batch[0].to_string());
        Vec::new()
    });
    let first = first.unwrap();
    assert!(
        !first.contains("to 1024") && !first.contains("+ 256") && first.contains("arith.addi"),
        "{first}"
    );
}

#[test]
fn a_size_changes_in_every_op_that_spells_it() {
    let text = r#"func.func @f(%t: tensor<100x7xf32>) -> tensor<100xf32> {
  %r = "other.column"(%t) {rows = 100} : (tensor<100x7xf32>) -> tensor<100xf32>
  return %r : tensor<100xf32>
}"#;
    let is_consistent = |module: &affirun_ir::Module| {
        let text = module.to_string();
        let rows = text.split_once("rows = ").and_then(|(_, rest)| rest.split(['}', ' ']).next());
        rows.is_some_and(|rows| text.contains(&format!("-> tensor<{rows}xf32>")))
    };
    let small =
        affirun::reduce_with(&crate::support::parse(text), |batch| batch.iter().map(is_consistent).collect());
    assert!(small.to_string().contains("tensor<1xf32>"), "{small}");
}

#[test]
fn the_time_holds_even_in_the_middle_of_a_run() {
    let ran = affirun(
        &["reduce", "-", "--against", "sed s/addi/subi/", "--time", "1s", "--max-steps", "100T"],
        LARGE
            .replace("%i = 0 to 1024", "%r = 0 to 1000000 { affine.for %i = 0 to 1024")
            .replace("  return", "  }\n  return"),
    );
    assert!(
        ran.status == 0 && ran.stderr.contains("stopped early") && ran.stdout.contains("arith.addi"),
        "{ran:?}"
    );
}

#[test]
fn a_signal_leaves_the_best_so_far() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    fs::write(path("in.mlir"), LARGE).unwrap();
    // It crashes on the sum, and hangs once it has done so a few times.
    let body = format!(
        "ir=$(cat); case $ir in *addi*) echo >> '{0}'; [ $(wc -l < '{0}') -gt 4 ] && touch '{1}' && sleep 9999; exit 139;; esac; echo \"$ir\"",
        path("count"),
        path("hung")
    );
    let args = [
        "reduce",
        &path("in.mlir"),
        "--against",
        &script(folder.path(), "cc", &body),
        "-o",
        &path("out.mlir"),
    ];
    assert_eq!(terminated(&args, path("hung").as_ref()), Some(0));
    let best = fs::read_to_string(path("out.mlir")).unwrap();
    assert!(best.contains("arith.addi") && !best.contains("to 1024"), "{best}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_tensor_program_loses_its_other_ops_and_its_size() {
    let case = affirun::Case::find("specialize-drops-unary-op")[0];
    let program = r#"func.func @f(%a: tensor<26x8xf32>, %b: tensor<8x30xf32>) -> tensor<30x26xf32> {
  %zero = arith.constant 0.0 : f32
  %room = tensor.empty() : tensor<26x30xf32>
  %init = linalg.fill ins(%zero : f32) outs(%room : tensor<26x30xf32>) -> tensor<26x30xf32>
  %twice = linalg.add ins(%a, %a : tensor<26x8xf32>, tensor<26x8xf32>) outs(%a : tensor<26x8xf32>) -> tensor<26x8xf32>
  %c = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps =
      [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}
      ins(%twice, %b : tensor<26x8xf32>, tensor<8x30xf32>) outs(%init : tensor<26x30xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %minus = arith.negf %x : f32
    %product = arith.mulf %minus, %y : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<26x30xf32>
  %other = tensor.empty() : tensor<30x26xf32>
  %t = linalg.transpose ins(%c : tensor<26x30xf32>) outs(%other : tensor<30x26xf32>) permutation = [1, 0]
  return %t : tensor<30x26xf32>
}"#;
    let against = format!("mlir-opt-22 '--pass-pipeline={}'", case.pipeline());
    let small = affirun(&["reduce", "-", "--against", &against], program).stdout;
    assert!(small.contains("arith.negf") && small.contains("tensor<1x1xf32>"), "{small}");
    assert!(!small.contains("linalg.add") && !small.contains("transpose"), "{small}");
}

/// Reduces for as long as the program's stores and copies have an effect.
fn reduced_while_it_moves(text: &str) -> String {
    let moves = |module: &affirun_ir::Module| {
        let mut settings = affirun::Settings::campaign();
        settings.prove = false;
        let idle = module.to_string().replace("affine.store", "// ").replace("memref.copy", "// ");
        affirun::compare(module, &affirun_ir::parse(&idle).unwrap(), &settings).verdict().is_finding()
    };
    affirun::reduce_with(&affirun_ir::parse(text).unwrap(), |batch| batch.iter().map(moves).collect())
        .to_string()
}

#[test]
fn copies_and_views_give_way_to_plain_accesses() {
    let small = reduced_while_it_moves(
        "func.func @f(%a: memref<2x3xi32>, %b: memref<2x3xi32>) {
          memref.copy %a, %b : memref<2x3xi32> to memref<2x3xi32>
          return
        }",
    );
    assert!(!small.contains("memref.copy") && small.contains("affine.store"), "{small}");

    let view = affirun_ir::parse(
        "func.func @f(%a: memref<4x7xi32>, %x: i32) {
          %v = memref.subview %a[1, 2] [2, 2] [2, 1] : memref<4x7xi32> to memref<2x2xi32, strided<[14, 1], offset: 9>>
          affine.store %x, %v[1, 1] : memref<2x2xi32, strided<[14, 1], offset: 9>>
          return
        }",
    )
    .unwrap();
    let is_the_same = |module: &affirun_ir::Module| {
        affirun::compare(&view, module, &affirun::Settings::campaign()).verdict() == affirun::Verdict::Agree
    };
    let small = affirun::reduce_with(&view, |batch| batch.iter().map(is_the_same).collect()).to_string();
    assert!(small.contains("affine.store %x, %a[3, 3]") && !small.contains("subview"), "{small}");
}

#[test]
fn a_schedule_loses_the_steps_that_do_not_matter() {
    let program = (0..)
        .map(|index| affirun::Program::of_family(affirun::Family::Schedule, 0, index, Default::default()));
    let has = |module: &affirun_ir::Module, step| module.to_string().contains(step);
    let mut program =
        program.filter(|it| has(&it.module, "tile_using_for") && has(&it.module, "apply_patterns"));
    let tiles = |batch: &[affirun_ir::Module]| batch.iter().map(|it| has(it, "tile_using_for")).collect();
    let small = affirun::reduce_with(&program.next().unwrap().module, tiles);
    assert!(has(&small, "tile_using_for") && !has(&small, "apply_patterns"), "{small}");
}
