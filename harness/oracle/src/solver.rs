//! An SMT solver, which is not trusted to work.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustc_hash::FxHashMap;

/// After so many failures in a row it is not run again.
const MOST_FAILURES: u32 = 3;
/// How long it may take for a question of no work, and the work for which it gets a second more. That is some
/// twenty times what z3 needs: the clock only ends a program that ignores its limit.
const LEAST_PATIENCE: Duration = Duration::from_secs(15);
const WORK_PER_SECOND: u64 = 200_000;

/// An SMT solver that proofs ask where terms differ. Clones share one.
#[derive(Clone)]
pub struct Solver {
    program: Arc<Backend>,
    limit: u64,
}

type Run = dyn Fn(&str, Duration) -> Result<String, String> + Send + Sync;

struct Backend {
    name: String,
    run: Box<Run>,
    /// How it did on a question whose answer is known.
    test: OnceLock<Result<(), String>>,
    failures: AtomicU32,
}

impl Solver {
    /// The work that one question may take by default. For z3 that is a few seconds.
    pub const LIMIT: u64 = 10_000_000;

    /// The solver that `run` stands for: it is handed an SMT-LIB script and the time after which to give up, and
    /// gives the solver's output or what went wrong.
    pub fn new(
        name: impl Into<String>,
        run: impl Fn(&str, Duration) -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        let (test, failures) = Default::default();
        Self {
            program: Backend { name: name.into(), run: Box::new(run), test, failures }.into(),
            limit: Self::LIMIT,
        }
    }

    /// Another limit on the work of one question, in the units of the solver's `:reproducible-resource-limit`.
    pub fn limit(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Lends it to a proof. `answers` keeps what it has said, since other sizes often raise the same questions.
    pub(crate) fn lend<T>(
        &self,
        answers: &mut FxHashMap<String, String>,
        most_questions: u64,
        prove: impl FnOnce(affirun_interp::Prover<'_>) -> T,
    ) -> T {
        let run = &mut |script: &str| {
            if !answers.contains_key(script) {
                if answers.len() as u64 >= most_questions {
                    return Err("the budget allows no more questions to the solver".into());
                }
                let name = self.program.name.escape_debug();
                let failed =
                    |why: String| format!("a solver might have helped, but `{name}` failed: {why:.200}");
                answers.insert(script.into(), self.ask(script).map_err(failed)?);
            }
            Ok(answers[script].clone())
        };
        prove(affirun_interp::Prover { run, limit: self.limit })
    }

    fn ask(&self, script: &str) -> Result<String, String> {
        let Backend { run, test, failures, .. } = &*self.program;
        let briefly = &mut |script: &str| run(script, LEAST_PATIENCE);
        test.get_or_init(|| affirun_interp::Prover { run: briefly, limit: Self::LIMIT }.test()).clone()?;
        if failures.load(Ordering::Relaxed) >= MOST_FAILURES {
            return Err(format!("it did so {MOST_FAILURES} times in a row, and is no longer asked"));
        }
        let output = run(script, LEAST_PATIENCE + Duration::from_secs(self.limit / WORK_PER_SECOND));
        match output {
            Ok(_) => failures.store(0, Ordering::Relaxed),
            Err(_) => _ = failures.fetch_add(1, Ordering::Relaxed),
        }
        output
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver").field("name", &self.program.name).field("limit", &self.limit).finish()
    }
}
