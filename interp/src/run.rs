//! What to run, and within which limits.

use std::sync::atomic::AtomicU64;

use crate::{Argument, Environment, Limits};

/// A function, its arguments and the settings of a run. One value serves any number of runs and programs.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub(crate) entry: &'a str,
    pub(crate) arguments: &'a [Argument],
    pub(crate) seed: u64,
    pub(crate) limits: Limits,
    pub(crate) keeps_trace: bool,
    pub(crate) progress: Option<&'a dyn Fn(u64)>,
    pub(crate) environment: Option<&'a dyn Environment>,
    pub(crate) cap: Option<&'a AtomicU64>,
}

impl<'a> Run<'a> {
    /// A run of the function of this name, without `@`, with seed 0 and the default limits.
    pub fn new(entry: &'a str, arguments: &'a [Argument]) -> Self {
        let limits = Limits::default();
        Self {
            entry,
            arguments,
            seed: 0,
            limits,
            keeps_trace: true,
            progress: None,
            environment: None,
            cap: None,
        }
    }

    /// The seed of what built-in stubs write, and of globals whose contents the module does not give.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Other globals and stub values than the seed gives, and calls that come first.
    #[doc(hidden)]
    pub fn environment(self, environment: &'a dyn Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// Other limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// A limit on steps that another thread may lower. It is looked at every few million steps.
    #[doc(hidden)]
    pub fn cap(self, steps: &'a AtomicU64) -> Self {
        Self { cap: Some(steps), ..self }
    }

    /// Leaves the trace empty, which saves the memory for a copy of each buffer at each call.
    pub fn without_trace(self) -> Self {
        Self { keeps_trace: false, ..self }
    }

    /// Reports the steps so far, every few million steps.
    pub fn progress(self, report: &'a dyn Fn(u64)) -> Self {
        Self { progress: Some(report), ..self }
    }
}
