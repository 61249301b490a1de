//! Each cause is told from the others, and is placed at the right load.

use affirun_oracle::{Cause, Explanation, Site};

use crate::oracle::edited;

const PIPELINE: &str = "func.func private @touch(memref<4xf32>)
  func.func @f(%in: memref<4xf32>, %other: memref<4xf32>, %out: memref<4xf32>) {
    %t = memref.alloc() : memref<4xf32>
    affine.for %i = 0 to 4 {
      %x = affine.load %in[%i] : memref<4xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %t[%i] : memref<4xf32>
    }
    affine.for %j = 0 to 4 {
      %x = affine.load %t[%j] : memref<4xf32>
      %y = arith.addf %x, %x : f32
      affine.store %y, %t[%j] : memref<4xf32>
    }
    affine.for %k = 0 to 4 {
      %x = affine.load %t[%k] : memref<4xf32>
      %y = arith.negf %x : f32
      affine.store %y, %out[%k] : memref<4xf32>
    }
    return
  }";

fn explain(source: &str, old: &str, new: &str) -> Explanation {
    let report = edited(source, old, new);
    report.explanation().unwrap_or_else(|| panic!("{report}")).clone()
}

/// The line, the cell and the loop values.
fn place(site: &Option<Site>) -> (u32, String, Vec<i64>) {
    let site = site.as_ref().unwrap();
    (
        site.location.position().line,
        site.cell(),
        site.location.frames[0].loops.iter().map(|it| it.value).collect(),
    )
}

#[test]
fn nothing_stored_the_cell() {
    let explanation = explain(PIPELINE, "%i = 0 to 4", "%i = 0 to 3");
    assert_eq!(explanation.cause, Cause::NeverStored);
    assert_eq!(place(&explanation.target.load), (10, "%t[3]".into(), vec![3]));
    assert_eq!(place(&explanation.source.store), (7, "%t[3]".into(), vec![3]));
}

#[test]
fn an_iteration_never_ran() {
    let explanation = explain(PIPELINE, "%j = 0 to 4", "%j = 0 to 3");
    assert_eq!(explanation.cause, Cause::NeverRan { source: 1, target: 0 });
    assert_eq!(place(&explanation.source.store), (12, "%t[3]".into(), vec![3]));
    assert_eq!(place(&explanation.target.store), (7, "%t[3]".into(), vec![3]));
}

#[test]
fn a_store_ran_twice() {
    let repeated = PIPELINE
        .replace("affine.for %j", "affine.for %r = 0 to 1 { affine.for %j")
        .replace("affine.for %k", "} affine.for %k");
    let explanation = explain(&repeated, "%r = 0 to 1", "%r = 0 to 2");
    assert_eq!(explanation.cause, Cause::RanAgain { source: 1, target: 2 });
    assert_eq!(place(&explanation.target.store), (12, "%t[0]".into(), vec![1, 0]));
}

#[test]
fn a_load_ran_before_its_store() {
    let source = "func.func @f(%a: memref<4xf32>) {
        affine.for %i = 0 to 3 {
          %k = affine.apply affine_map<(d0) -> (d0)>(%i)
          %x = affine.load %a[%k] : memref<4xf32>
          %y = arith.addf %x, %x : f32
          affine.store %y, %a[%k + 1] : memref<4xf32>
        }
        return
      }";
    let explanation = explain(source, "(d0)>", "(2 - d0)>");
    assert_eq!(explanation.cause, Cause::OtherWriter);
    assert_eq!(place(&explanation.source.load), (4, "%a[1]".into(), vec![1]));
    assert!(explanation.target.store.is_none());
    assert!(explanation.missed.unwrap().time > explanation.target.load.unwrap().time);
}

#[test]
fn a_load_saw_a_store_in_place_of_a_call() {
    let call = "func.call @touch(%t) : (memref<4xf32>) -> ()";
    let source = PIPELINE.replace("affine.for %k", &format!("{call} affine.for %k"));
    let target = PIPELINE.replace("return", &format!("{call} return"));
    let explanation = explain(&source, &source, &target);
    assert_eq!(explanation.cause, Cause::OtherWriter);
    assert!(explanation.source.store.unwrap().is_call);
    assert_eq!(place(&explanation.target.store), (12, "%t[0]".into(), vec![0]));
}

#[test]
fn another_cell_is_loaded() {
    let explanation = explain(PIPELINE, "%in[%i]", "%other[%i]");
    assert_eq!(explanation.cause, Cause::OtherCell);
    assert_eq!(place(&explanation.target.load), (5, "%other[0]".into(), vec![0]));
}

#[test]
fn no_order_is_blamed_where_nothing_was_stored() {
    let source = "func.func @f(%a: tensor<2xf32>, %i: index) -> f32 {
        %b = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
        %x = tensor.extract %a[%i] : tensor<2xf32>
        return %x : f32
      }";
    assert_eq!(explain(source, "%a[%i]", "%b[%i]").cause, Cause::OtherComputation);
}

#[test]
fn the_arithmetic_changed() {
    let explanation = explain(PIPELINE, "arith.mulf", "arith.divf");
    assert_eq!(explanation.cause, Cause::OtherComputation);
    assert_eq!(place(&explanation.target.store).0, 7);
}

#[test]
fn poison_is_traced_to_its_op() {
    let explanation = explain(PIPELINE, "arith.addf %x, %x", "ub.poison");
    assert_eq!(explanation.cause, Cause::Poison);
    assert_eq!(explanation.target.poison.unwrap().position().line, 11);
}

#[test]
fn a_copy_of_a_store_ran_on_top_of_it() {
    let doubled = "%z = arith.addf %x, %x : f32
        %p = memref.alloca() : memref<f32>
        affine.store %z, %p[] : memref<f32>
        %w = affine.load %p[] : memref<f32>
        %y = arith.negf %w";
    let explanation = explain(PIPELINE, "%y = arith.negf %x", doubled);
    assert_eq!(explanation.cause, Cause::RanAgain { source: 4, target: 8 });
}

#[test]
fn a_long_run_is_followed_through_its_buffers() {
    let long = PIPELINE.replace("<4x", "<300000x").replace("to 4 ", "to 300000 ");
    let explanation = explain(&long, "%j = 0 to", "%j = 1 to");
    assert!(explanation.is_sliced);
    assert_eq!(explanation.cause, Cause::NeverRan { source: 1, target: 0 });
    assert_eq!(place(&explanation.target.load), (15, "%t[0]".into(), vec![0]));
    assert_eq!(place(&explanation.target.store), (7, "%t[0]".into(), vec![0]));
}

#[test]
fn a_copy_is_not_blamed_for_the_load_that_moved() {
    let nests = |between: &str| {
        format!(
            "func.func @f(%a: memref<2xf32>, %b: memref<f32>, %x: f32) {{
              affine.for %i = 0 to 2 {{
                %v = affine.load %a[1] : memref<2xf32>
                affine.store %v, %b[] : memref<f32>
                {between}
                affine.store %x, %a[1] : memref<2xf32>
              }}
              return
            }}"
        )
    };
    let source = nests("} affine.for %j = 0 to 2 {");
    let explanation = explain(&source, &source, &nests(""));
    assert_eq!(explanation.cause, Cause::OtherWriter);
    assert_eq!(place(&explanation.target.load), (3, "%a[1]".into(), vec![1]));
    assert_eq!(place(&explanation.target.store), (6, "%a[1]".into(), vec![0]));
}
