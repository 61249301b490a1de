//! Calls of functions that have no body.

use affirun_interp::{Execution, Havoc, Run, Stream, StubKind, Stubs};
use affirun_ir::Type;

use crate::support::{bits, iota, module, run_with, stop_reason};

/// Hands a buffer to `@keep`, stores 9 in it, and runs an unknown op.
const KEEPS: &str = "memref.global @public : memref<2xindex> = dense<8>
func.func private @keep(memref<2xindex>) -> f32
func.func @f(%m: memref<2xindex>) -> f32 {
  %x = call @keep(%m) : (memref<2xindex>) -> f32
  %nine = arith.constant 9 : index
  affine.store %nine, %m[0] : memref<2xindex>
  \"test.poke\"() : () -> ()
  return %x : f32
}";

fn keeps(stubs: Stubs) -> Execution {
    run_with(KEEPS, &stubs, &Run::new("f", &[iota(&[2])]).seed(5))
}

fn drawn(callee: &str, stream: Stream, calls: u64) -> [Option<u64>; 2] {
    [0, 1].map(|cell| Some(Havoc::new(5, callee, stream).bits(&Type::Index, calls, cell)))
}

#[test]
fn havoc_records_then_overwrites_operands_and_public_globals() {
    let outcome = keeps(Stubs::new());
    assert_eq!(outcome.trace.iter().map(|event| &*event.name).collect::<Vec<_>>(), ["keep", "test.poke"]);
    assert_eq!(bits(&outcome.trace[0].operands[0]), [Some(0), Some(1)]);
    assert!(outcome.trace[1].operands.is_empty());
    assert_eq!(bits(&outcome.arguments[0]), [Some(9), drawn("keep", Stream::Operand(0), 0)[1]]);
    assert_eq!(
        outcome.globals[0].1.cells().collect::<Vec<_>>(),
        drawn("test.poke", Stream::Global("public"), 1)
    );
    assert_eq!(
        bits(&outcome.results[0]),
        [Some(Havoc::new(5, "keep", Stream::Result(0)).bits(&Type::F32, 0, 0))]
    );
}

#[test]
fn read_writes_nothing() {
    let outcome = keeps(Stubs::new().with_default(StubKind::Read));
    assert_eq!(outcome.trace.len(), 2);
    assert_eq!(bits(&outcome.arguments[0]), [Some(9), Some(1)]);
    assert_eq!(outcome.globals[0].1.get(0), Some(8));
}

#[test]
fn retain_lets_later_calls_see_and_overwrite_the_buffer() {
    let outcome = keeps(Stubs::new().with_kind("keep", StubKind::Retain));
    assert_eq!(bits(&outcome.trace[1].operands[0])[0], Some(9));
    assert_eq!(bits(&outcome.arguments[0]), drawn("test.poke", Stream::Retained, 1));
}

#[test]
fn a_closure_changes_cells_and_gives_results() {
    let outcome = keeps(Stubs::new().with_closure("keep", |call| {
        call.update::<i64>(0, |mut cells| cells[1] = Some(40))?;
        call.update::<i64>(0, |mut cells| cells[1] = cells[1].map(|cell| cell + 2))?;
        call.give(0.5f32);
        Ok(())
    }));
    assert_eq!(bits(&outcome.arguments[0]), [Some(9), Some(42)]);
    assert_eq!(outcome.results[0].to_scalar(), Some(0.5f32));
}

#[test]
fn a_body_in_mlir_runs_and_reaches_the_globals_that_it_declares() {
    let bodies = module(
        "memref.global @public : memref<2xindex>
         func.func @keep(%m: memref<2xindex>) -> f32 {
           %public = memref.get_global @public : memref<2xindex>
           memref.copy %public, %m : memref<2xindex> to memref<2xindex>
           %x = arith.constant 2.0 : f32
           return %x : f32
         }",
    );
    let outcome = keeps(Stubs::new().with_bodies(bodies));
    assert_eq!(bits(&outcome.trace[0].operands[0]), [Some(0), Some(1)]);
    assert_eq!(bits(&outcome.arguments[0]), [Some(9), Some(8)]);
    assert_eq!(outcome.results[0].to_scalar(), Some(2.0f32));
}

#[test]
fn a_stub_that_does_not_fit_its_call_is_refused() {
    let reason = |stubs| stop_reason(&keeps(stubs));
    assert!(
        reason(Stubs::new().with_bodies(module("func.func @keep() { return }")))
            .contains("has the type `() -> ()`")
    );
    assert_eq!(
        reason(Stubs::new().with_closure("keep", |_| Ok(()))),
        "the stub for @keep gave 0 results, not 1"
    );
    assert_eq!(
        reason(Stubs::new().with_closure("keep", |call| call.read::<f32>(0).map(drop))),
        "the stub for @keep failed: operand 0 is not a buffer of f32"
    );
}

#[test]
fn havoc_spares_what_bufferization_was_told_is_only_read() {
    let text =
        KEEPS.replace("@keep(memref<2xindex>)", "@keep(memref<2xindex> {bufferization.access = \"read\"})");
    let outcome = run_with(&text, &Stubs::new(), &Run::new("f", &[iota(&[2])]).seed(5));
    assert_ne!(drawn("keep", Stream::Operand(0), 0)[1], Some(1));
    assert_eq!(bits(&outcome.arguments[0]), [Some(9), Some(1)]);
}
