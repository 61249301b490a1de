//! Running a pass in this process, where a panic is its crash.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Arc, Mutex, PoisonError};

use affirun_ir::Module;

use crate::outcome::lost_function;
use crate::{Crash, Outcome, Output};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Crash>> = const { RefCell::new(None) };
}

pub(crate) fn apply(source: &Module, pass: impl FnOnce(&mut Module) -> bool) -> Outcome {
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
    let outer = CATCHING.replace(true);
    // The hook cannot be changed from a thread that is panicking.
    let result = match std::thread::panicking() {
        true => panic::catch_unwind(AssertUnwindSafe(work)),
        false => with_hook(|| panic::catch_unwind(AssertUnwindSafe(work))),
    };
    CATCHING.set(outer);
    result.map_err(|_| CAUGHT.take().unwrap_or_else(|| Crash::panic(None, None)))
}

type Hook = Box<dyn Fn(&PanicHookInfo<'_>) + Send + Sync>;

/// Our panic hook, while any thread needs it. Only a hook is told where a panic happened.
struct Installed {
    users: usize,
    address: usize,
    previous: Arc<Hook>,
}

/// Runs `work`, which must not unwind, under our hook. The last thread to leave puts the caller's back.
fn with_hook<T>(work: impl FnOnce() -> T) -> T {
    static INSTALLED: Mutex<Option<Installed>> = Mutex::new(None);
    let lock = || INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
    lock().get_or_insert_with(Installed::new).users += 1;
    let result = work();
    let mut installed = lock();
    installed.iter_mut().for_each(|installed| installed.users -= 1);
    if let Some(unused) = installed.take_if(|installed| installed.users == 0) {
        unused.remove();
    }
    result
}

impl Installed {
    fn new() -> Self {
        let previous = Arc::new(panic::take_hook());
        let others = previous.clone();
        let hook: Hook = Box::new(move |info| {
            if !CATCHING.get() {
                return others(info);
            }
            let place = info.location().map(|place| format!("{}:{}", place.file(), place.line()));
            CAUGHT.set(Some(Crash::panic(info.payload_as_str(), place)));
        });
        let address = std::ptr::from_ref(&*hook).addr();
        panic::set_hook(hook);
        Self { users: 0, address, previous }
    }

    fn remove(self) {
        let current = panic::take_hook();
        let is_ours =
            Arc::strong_count(&self.previous) > 1 && std::ptr::from_ref(&*current).addr() == self.address;
        if !is_ours {
            // The program has set another since, which stays.
            return panic::set_hook(current);
        }
        drop(current);
        Arc::into_inner(self.previous).into_iter().for_each(panic::set_hook);
    }
}
