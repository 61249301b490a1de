//! What a check may assume, try and spend.

use std::fmt;
use std::sync::Arc;

use affirun_interp::{Argument, Limits, Run, Stubs};
use affirun_ir::Func;

use crate::inputs::{Constants, InputError, Inputs, Maker, Spec};

/// How to run and compare. The default is that of `affirun check`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What made-up inputs and stubs draw from.
    pub seed: u64,
    /// How many inputs to try on each function. Fewer are tried when they are costly or can differ only in
    /// their data, and more while there is no evidence for agreement.
    pub trials: u32,
    /// The only function to compare; `None` for every public one.
    pub entry: Option<String>,
    /// Arguments that are not to be made up, by their number from 0.
    pub args: Vec<(usize, Spec)>,
    /// What functions without a body do.
    pub stubs: Stubs,
    /// What one run may spend.
    pub limits: Limits,
    /// How far floats may differ, as a fraction of the larger one, or of 1 if that is more.
    pub tolerance: f64,
    /// Whether buffer arguments may overlap.
    pub alias_args: bool,
    /// Whether to try for a proof.
    pub prove: bool,
    /// Whether to follow a difference back to its cause.
    pub explain: bool,
    /// Who is told that a long run is still going.
    pub progress: Option<Progress>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { trials: 32, limits: Limits::default(), prove: true, explain: true, ..Self::campaign() }
    }
}

impl Settings {
    /// The cheap form, for many small programs: two trials at most, no proof and no explanation.
    #[doc(hidden)]
    pub fn campaign() -> Self {
        let mut limits = Limits::default();
        limits.steps = 20_000_000;
        Self {
            seed: 0,
            trials: 2,
            entry: None,
            args: Vec::new(),
            stubs: Stubs::default(),
            limits,
            tolerance: 0.0,
            alias_args: false,
            prove: false,
            explain: false,
            progress: None,
        }
    }

    /// The maker of a function's inputs. `constants` is asked only if something is drawn near them.
    pub(crate) fn maker<'a>(
        &self,
        name: &str,
        func: &'a Func,
        constants: impl FnOnce() -> Constants,
    ) -> Result<Maker<'a>, InputError> {
        let mut maker = Maker::new(name, func, &self.args, self.limits.memory)?;
        if maker.has_sizes() || self.prove {
            maker.constants = constants();
        }
        Ok(maker)
    }

    /// A run on these inputs, within the limits.
    #[doc(hidden)]
    pub fn run<'a>(&'a self, inputs: &'a Inputs, arguments: &'a [Argument]) -> Run<'a> {
        let run = Run::new(inputs.entry(), arguments).seed(inputs.seed()).limits(self.limits);
        self.progress.as_ref().map_or(run, |progress| run.progress(&*progress.0))
    }
}

/// A function that is handed the steps of the current run, every few million steps.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(u64) + Send + Sync>);

impl Progress {
    /// Wraps the function.
    pub fn new(report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self(Arc::new(report))
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}
