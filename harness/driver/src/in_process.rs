//! Running a pass in this process, where a panic is its crash and a hang costs a thread.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use affirun_ir::Module;

use crate::outcome::lost_function;
use crate::{Crash, Outcome, Output};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Crash>> = const { RefCell::new(None) };
    /// The thread that runs passes for this one. It is kept, since a new thread starts with a cold heap.
    static WORKER: Cell<Option<Sender<Work>>> = const { Cell::new(None) };
}

type Work = Box<dyn FnOnce() + Send>;

fn new_worker() -> Sender<Work> {
    let (worker, queue) = mpsc::channel::<Work>();
    // Without a thread the queue is dropped, and so is all work.
    _ = thread::Builder::new().stack_size(STACK_SIZE).spawn(|| queue.into_iter().for_each(|work| work()));
    worker
}

/// A pass, which returns whether it changed the module.
pub(crate) type Pass = Arc<dyn Fn(&mut Module) -> bool + Send + Sync>;

/// Time is counted in these steps, so that a process that is suspended sees no hang when it wakes.
const TICK: Duration = Duration::from_millis(50);
/// Passes recurse as deeply as programs nest.
const STACK_SIZE: usize = 64 << 20;

/// Runs each pass on its module. With a timeout they run on another thread, which is left behind if one hangs;
/// the modules after that one are refused.
pub(crate) fn apply(jobs: &[(&Pass, &Module)], timeout: Option<Duration>) -> Vec<Outcome> {
    let run =
        |pass: &Pass, mut module: Module| catch_here(|| pass(&mut module)).map(|changed| (module, changed));
    let Some(timeout) = timeout else {
        return jobs
            .iter()
            .map(|&(pass, source)| outcome(source, with_hook(|| run(pass, source.clone()))))
            .collect();
    };
    let owned: Vec<(Pass, Module)> =
        jobs.iter().map(|&(pass, source)| (pass.clone(), source.clone())).collect();
    // Only the end of the work wakes this thread, by dropping `alive`.
    let ((sender, results), (alive, ended)) = (mpsc::channel(), mpsc::channel::<()>());
    let work = move || {
        let _alive = alive;
        _ = owned.into_iter().try_for_each(|(pass, module)| sender.send(run(&pass, module)).ok());
    };
    let (worker, mut done) = (WORKER.take().unwrap_or_else(new_worker), Vec::new());
    let has_hung = with_hook(|| {
        _ = worker.send(Box::new(work));
        let mut waited = Duration::ZERO;
        loop {
            let (is_running, before) =
                (ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout), done.len());
            done.extend(results.try_iter());
            waited = if done.len() > before { Duration::ZERO } else { waited + TICK };
            if !is_running || waited >= timeout {
                return is_running;
            }
        }
    });
    WORKER.set(Some(worker).filter(|_| !has_hung));
    let mut outcomes: Vec<_> = jobs.iter().zip(done).map(|(job, result)| outcome(job.1, result)).collect();
    outcomes.extend(has_hung.then_some(Outcome::Timeout(timeout)));
    outcomes.resize(jobs.len(), Outcome::Refused("there was no thread to run the pass on".into()));
    outcomes
}

fn outcome(source: &Module, result: Result<(Module, bool), Crash>) -> Outcome {
    let (module, changed) = match result {
        Ok(transformed) => transformed,
        Err(crash) => return Outcome::Crash(crash),
    };
    let fault = match affirun_ir::verify(&module) {
        Ok(()) => lost_function(source, |name| module.func(name).is_some()),
        Err(error) => Some(error.to_string()),
    };
    match fault {
        // The printer is owed valid IR, so it may give up on this.
        Some(reason) => Outcome::invalid(reason, with_hook(|| catch_here(|| module.to_string())).ok()),
        None => Outcome::Output(Output { module, changed, text: None }),
    }
}

/// Runs `work`, and turns its panic into a value; under our hook, without printing it. Other panics are left alone.
fn catch_here<T>(work: impl FnOnce() -> T) -> Result<T, Crash> {
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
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
    // The hook cannot be changed from a thread that is panicking.
    if thread::panicking() {
        return work();
    }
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
