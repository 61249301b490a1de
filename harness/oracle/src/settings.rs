//! What a check may assume, try and spend.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use affirun_interp::{Argument, Interpreter, Limits, Run, Stubs};
use affirun_ir::Func;

use crate::Solver;
use crate::inputs::{InputError, Inputs, Maker, Recipe, Spec, Supplier, reachable, returned};
use crate::loops::{Loops, least_steps};

/// How to run and compare. The default is that of `affirun check`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What made-up inputs and stubs draw from.
    pub seed: u64,
    /// How many inputs to try on each function, as `effort` reads it.
    pub trials: u32,
    /// How strictly `trials` holds.
    pub effort: Effort,
    /// The most that one stage of a function's check may cost, in steps. Lower, it gives fewer trials and proofs
    /// of smaller programs.
    pub budget: u64,
    /// The only function to compare; `None` for every public one.
    pub entry: Option<String>,
    /// Arguments that are not to be made up, by their number from 0.
    pub args: Vec<(usize, Spec)>,
    /// The first contents of globals that are public, external or elided, by name.
    pub globals: Vec<(String, Spec)>,
    /// What built-in stubs write and return, by the callee's name, or by `NAME:TYPE` for one type of scalar.
    pub stub_values: Vec<(String, Spec)>,
    /// The sizes and strides of what built-in stubs return, by the callee's name, or by `NAME:N` for one result.
    /// A spec's contents do not count.
    pub stub_shapes: Vec<(String, Spec)>,
    /// The calls that come before the one that is run or compared: each a function, and arguments as in `args`.
    pub earlier_calls: Vec<(String, Vec<(usize, Spec)>)>,
    /// What scalable vectors are multiplied by; `None` for 1 in a run, and for several values in a check.
    pub vscale: Option<NonZeroU32>,
    /// What functions without a body do.
    pub stubs: Stubs,
    /// What one run may spend.
    pub limits: Limits,
    /// What takes the place of the default limit on steps where every loop is counted, and so ends.
    pub counted_steps: u64,
    /// How far floats may differ, as a fraction of the larger one, or of 1 if that is more.
    pub tolerance: f64,
    /// Whether buffer arguments may overlap.
    pub alias_args: bool,
    /// Whether to try for a proof.
    pub prove: bool,
    /// Who is asked where the terms of a proof differ. There is none by default, unlike in `affirun check`.
    pub solver: Option<Solver>,
    /// Whether to follow a difference back to its cause.
    pub explain: bool,
    /// Who is told that a long run is still going.
    pub progress: Option<Progress>,
}

/// How many inputs are tried on a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// At most [`Settings::trials`]: fewer when they are costly, and a few more for want of evidence.
    Quick,
    /// Fewer when they are costly, and some 30 times as many when they are cheap.
    Adaptive,
    /// That many, whatever they cost.
    Exact,
}

impl Default for Settings {
    fn default() -> Self {
        let (effort, limits) = (Effort::Adaptive, Limits::default());
        Self { trials: 32, effort, limits, prove: true, explain: true, ..Self::campaign() }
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
            effort: Effort::Quick,
            budget: u64::MAX,
            globals: Vec::new(),
            stub_values: Vec::new(),
            stub_shapes: Vec::new(),
            earlier_calls: Vec::new(),
            vscale: None,
            counted_steps: 30_000_000_000,
            entry: None,
            args: Vec::new(),
            stubs: Stubs::default(),
            limits,
            tolerance: 0.0,
            alias_args: false,
            prove: false,
            solver: None,
            explain: false,
            progress: None,
        }
    }

    /// These settings, with the limit on steps that holds for one function.
    pub(crate) fn for_function(&self, loops: &Loops, func: &Func) -> Cow<'_, Self> {
        let mut settings = Cow::Borrowed(self);
        if self.limits.steps == Limits::default().steps
            && least_steps(func) <= self.counted_steps
            && loops.are_counted
        {
            settings.to_mut().limits.steps = self.counted_steps;
        }
        settings
    }

    /// Whether the limit on steps is the one for counted loops.
    pub(crate) fn is_extended(&self) -> bool {
        self.limits.steps == self.counted_steps
    }

    /// The maker of a function's inputs. `sides` is that function in the source, and in the target if there is one.
    pub(crate) fn maker<'a>(
        &self,
        name: &'a str,
        sides: &[(&'a Interpreter<'a>, &'a Func)],
    ) -> Result<Maker<'a>, InputError> {
        let ((source, func), memory) = (sides[0], self.limits.memory);
        let mut maker = Maker::new(name, func, sides[sides.len() - 1].1, &self.args, memory)?;
        maker.vscale = self.vscale;
        let is_thorough = self.effort != Effort::Quick
            || self.trials > 2
            || !self.globals.is_empty()
            || !self.stub_values.is_empty();
        if is_thorough || maker.has_sizes() {
            let programs = sides.iter().map(|&(program, func)| (program, reachable(program, name, func)));
            maker.survey(&Vec::from_iter(programs), is_thorough.then_some(&self.stubs));
        }
        let error = |flag, name: &str, why: String| InputError::Outside { flag, name: name.into(), why };
        for (name, spec) in &self.globals {
            if !name.contains('<') && !source.globals().any(|(own, _, is_input)| **own == **name && is_input)
            {
                return Err(error(
                    "--global",
                    name,
                    "there is no such global that is external, elided, or public and writable".into(),
                ));
            }
            let is_meant = |it: &Supplier| matches!(it, Supplier::Global(own) if **own == **name);
            maker.pin(is_meant, spec, memory).map_err(|why| error("--global", name, why))?;
        }
        for (name, spec) in &self.stub_values {
            let is_meant = |it: &Supplier| matches!(it, Supplier::Stub(own, ty) if **own == **name || format!("{own}:{ty}") == *name);
            maker.pin(is_meant, spec, memory).map_err(|why| error("--stub-values", name, why))?;
        }
        // A single run keeps the stubs' own sizes, unless it is given others.
        let is_varied = is_thorough && sides.len() > 1;
        let functions = (is_varied || !self.stub_shapes.is_empty()).then(|| reachable(source, name, func));
        let results = returned(&functions.unwrap_or_default(), &self.stubs);
        for (name, spec) in self.stub_shapes.iter().rev() {
            let meant =
                results.iter().filter(|(own, at, _)| **own == **name || format!("{own}:{at}") == *name);
            let added: Vec<_> = meant.map(|result| maker.add_returned(result, Some(spec))).collect();
            added
                .into_iter()
                .reduce(Result::or)
                .transpose()
                .map_err(|why| error("--stub-shape", name, why))?;
        }
        results.iter().filter(|_| is_varied).for_each(|result| _ = maker.add_returned(result, None));
        for (name, args) in &self.earlier_calls {
            let missing = || error("--after", name, "there is no such function with a body".into());
            let (_, func) = source.functions().find(|function| function.0 == name).ok_or_else(missing)?;
            unused_arg(args, func.ty.inputs.len()).map_or(Ok(()), Err)?;
            let earlier = Maker::new(name, func, func, args, memory)?;
            maker.earlier.push(earlier.inputs(&earlier.draft(Recipe::of_trial(0, self.seed))));
        }
        Ok(maker)
    }

    /// Tells who wants to know that a run has come so far.
    pub(crate) fn report(&self, steps: u64) {
        self.progress.iter().for_each(|progress| progress.0(steps));
    }

    /// A run on these inputs, within the limits.
    #[doc(hidden)]
    pub fn run<'a>(&'a self, inputs: &'a Inputs, arguments: &'a [Argument]) -> Run<'a> {
        let run = inputs.to_run(arguments).limits(self.limits);
        self.progress.as_ref().map_or(run, |progress| run.progress(&*progress.0))
    }
}

/// The complaint about an `--arg` whose number is `count` or more.
pub(crate) fn unused_arg(args: &[(usize, Spec)], count: usize) -> Option<InputError> {
    let argument = args.iter().map(|&(number, _)| number).find(|&number| number >= count)?;
    Some(InputError::NoArgument { argument, count })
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
