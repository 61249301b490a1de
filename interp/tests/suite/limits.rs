//! Runs that ask for too much end with a limit.

use affirun_interp::{Limit, Limits, Reason, Run, Stubs};

use crate::support::{body, run_with};

fn limit(text: &str) -> Option<Limit> {
    let mut limits = Limits::default();
    (limits.steps, limits.memory) = (1_000_000, 4 << 20);
    run_with(text, &Stubs::new(), &Run::new("f", &[]).limits(limits)).stop.map(|stop| match stop.reason {
        Reason::Limit(limit) => limit,
        other => panic!("{other}"),
    })
}

#[test]
fn long_work_of_any_kind_counts_as_steps() {
    let huge = "%m = memref.alloc() : memref<1000000000000xf32>\n";
    for ops in [
        "affine.for %i = 0 to 9000000000000000000 {}".into(),
        "affine.parallel (%i, %j) = (0, 0) to (9000000000, 9000000000) {}".into(),
        "cf.br ^spin\n^spin:\ncf.br ^spin\n^never:".into(),
        format!("{huge}memref.copy %m, %m : memref<1000000000000xf32> to memref<1000000000000xf32>"),
        format!("{huge}\"test.use\"(%m) : (memref<1000000000000xf32>) -> ()"),
    ] {
        assert_eq!(limit(&body(&ops)), Some(Limit::Steps(1_000_000)), "{ops}");
    }
}

#[test]
fn whatever_grows_counts_as_memory() {
    for ops in [
        "%m = memref.alloc() : memref<100000x100000xindex>
         affine.for %i = 0 to 100000 { affine.store %i, %m[%i, 0] : memref<100000x100000xindex> }",
        "affine.for %i = 0 to 100000 { %m = memref.alloc() : memref<f32> }",
        "affine.for %i = 0 to 100000 { vector.print %i : index }",
        "%v = arith.constant dense<0.0> : vector<100000x100000xf32>",
        "%m = memref.alloc() : memref<4611686018427387904x4xf32>",
    ] {
        assert_eq!(limit(&body(ops)), Some(Limit::Memory(4 << 20)), "{ops}");
    }
}

#[test]
fn freed_memory_does_not_count() {
    let ops = "affine.for %i = 0 to 50000 {
                 %heap = memref.alloc() : memref<64xindex>
                 %stack = memref.alloca() : memref<64xindex>
                 affine.store %i, %heap[0] : memref<64xindex>
                 affine.store %i, %stack[0] : memref<64xindex>
                 memref.dealloc %heap : memref<64xindex>
               }";
    assert_eq!(limit(&body(ops)), None);
}

#[test]
fn endless_recursion_does_not_overflow_the_stack() {
    let stop = crate::support::run(&body("call @f() : () -> ()"), &[]).stop.unwrap();
    assert_eq!(stop.reason, Reason::Limit(Limit::CallDepth(Limits::default().call_depth)));
}

#[test]
fn steps_count_ops_and_progress_is_reported() {
    let reports = std::cell::Cell::new(0);
    let report = |_| reports.set(reports.get() + 1);
    let text = "func.func @f() { affine.for %i = 0 to 5000000 {} return }";
    let outcome = run_with(text, &Stubs::new(), &Run::new("f", &[]).progress(&report));
    assert_eq!((outcome.steps, reports.get()), (5_000_002, 1));
}

#[test]
fn a_loop_that_cannot_end_in_time_is_given_up_early() {
    let outcome = crate::support::run(&body("affine.for %i = 0 to 5000000000 {}"), &[]);
    assert_eq!(outcome.stop.unwrap().reason, Reason::Limit(Limit::Steps(Limits::default().steps)));
    assert!(outcome.steps < 10_000_000);
}
