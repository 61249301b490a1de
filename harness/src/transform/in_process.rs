//! Running a pass in this process, where a panic is its crash.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use affirun_ir::Module;

use super::{Crash, Outcome, Output, lost_function};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Crash>> = const { RefCell::new(None) };
}

pub(super) fn apply(source: &Module, pass: impl FnOnce(&mut Module) -> bool) -> Outcome {
    let mut module = source.clone();
    let changed = match catch(|| pass(&mut module)) {
        Ok(changed) => changed,
        Err(crash) => return Outcome::Crash(crash),
    };
    let fault = match affirun_ir::verify(&module) {
        Ok(()) => lost_function(source, |name| module.func(name).is_some()),
        Err(error) => Some(error.to_string()),
    };
    match fault {
        // The printer is owed valid IR, so it may give up on this.
        Some(reason) => Outcome::invalid(reason, catch(|| module.to_string()).ok()),
        None => Outcome::Output(Output { module, changed, text: None }),
    }
}

/// Runs `work`, and turns its panic into a value without printing it. Other panics are left alone.
fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Crash> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                return previous(info);
            }
            let place = info.location().map(|place| format!("{}:{}", place.file(), place.line()));
            CAUGHT.set(Some(Crash::panic(info.payload_as_str(), place)));
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|_| CAUGHT.take().unwrap_or_else(|| Crash::panic(None, None)))
}
