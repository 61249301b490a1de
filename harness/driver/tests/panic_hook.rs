//! The panic hook belongs to the whole process, so this test has one to itself.

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering};

use affirun_driver::{Outcome, Transform};
use affirun_ir::Module;

#[test]
fn the_callers_hook_is_back_after_a_pass_has_panicked() {
    let calls = &*Box::leak(Box::new(AtomicUsize::new(0)));
    let hook = Box::new(move |_: &panic::PanicHookInfo| _ = calls.fetch_add(1, Ordering::Relaxed));
    let address = std::ptr::from_ref(&*hook).addr();
    panic::set_hook(hook);
    let transform = Transform::function("panics", |_| panic!("no luck"));
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| transform.apply_batch(&vec![Module::default(); 50])));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(std::ptr::from_ref(&*panic::take_hook()).addr(), address);
    assert_eq!(calls.load(Ordering::Relaxed), 0);
    for outcome in outcomes {
        assert!(matches!(&outcome, Outcome::Crash(crash) if crash.stack[0].contains("panic_hook.rs")));
    }
}
