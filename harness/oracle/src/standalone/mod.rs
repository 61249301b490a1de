//! A module and one trial's inputs as a program for `mlir-runner`.
//!
//! The source is interpreted once, to learn which cells are undefined and how long kept buffers live. What
//! is added is then written as text, without affine ops so that the pass under test leaves it alone, and can
//! be put around the source or around anything that a pass makes of it.

mod entry;
mod helpers;
mod link;
mod stubs;
mod tensors;
mod transcript;

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use affirun_interp::{Argument, Environment, Fill, Input, Outcome, Program, Stubs};
use affirun_ir::{Module, Type};
pub use link::concatenate;

use crate::inputs::at_vscale;
use crate::{Inputs, Settings};
use helpers::Helpers;
use transcript::Transcript;

/// The most values that a standalone program may hold as inputs, and the most that it may print.
const MOST_VALUES: u64 = 1 << 20;

/// Why a trial cannot be written as a standalone program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StandaloneError {
    /// The source does not run to its end on these inputs.
    #[error("the source stops on these inputs: {0}")]
    SourceStops(String),
    /// An input or observation has a type that cannot be written or printed.
    #[error("a value of type {0} cannot be made or printed under mlir-runner")]
    Type(Type),
    /// The inputs or the observations are too many.
    #[error("it would hold or print more than {MOST_VALUES} values")]
    TooLarge,
    /// Anything else, in words.
    #[error("{0}")]
    Unsupported(String),
}

type Result<T, E = StandaloneError> = std::result::Result<T, E>;

/// The text of `standalone.mlir`: [`Standalone::around`] the module that it was made for.
pub fn standalone(module: &Module, inputs: &Inputs, settings: &Settings) -> Result<String> {
    Ok(format!("{HEADING}{}", Standalone::new(module, inputs, settings)?.around(module)))
}

const HEADING: &str = "\
// `main` prints what a caller can see: each external call, the results, the arguments and the globals.
// Floats are printed as their bits, and `?` stands for a value that the program leaves undefined.
";

/// Bodies for a module's external functions, and a `main` that runs one trial and prints its observations.
#[derive(Clone, Debug)]
pub struct Standalone {
    additions: link::Additions,
    vscale: Option<NonZeroU32>,
    expected: String,
}

/// One run of the source.
struct Trial<'a> {
    module: &'a Module,
    entry: &'a str,
    arguments: &'a [Argument],
    stubs: &'a Stubs,
    inputs: &'a Inputs,
    /// The values that the stubs gave, in order, where the inputs and not the seed chose them.
    given: Vec<u64>,
    outcome: Outcome,
}

/// Inputs that note what they have stubs give.
struct Noting<'a>(&'a Inputs, Arc<Mutex<Vec<u64>>>);

impl Environment for Noting<'_> {
    fn global(&self, name: &str) -> Option<Fill> {
        self.0.global(name)
    }

    fn stub(&self, callee: &str, element: &Type, cells: u64, seed: u64) -> Option<Fill> {
        let (fill, element, given) =
            (self.0.stub(callee, element, cells, seed)?, element.clone(), self.1.clone());
        Some(Fill::from_fn(move |cell| {
            let bits = fill.bits(&element, cell);
            given.lock().expect("no holder panics").push(bits);
            bits
        }))
    }

    fn returned(&self, callee: &str, result: usize, rank: Option<usize>) -> Option<Input> {
        self.0.returned(callee, result, rank)
    }

    fn earlier_calls(&self) -> Vec<(&str, Vec<Argument>)> {
        self.0.earlier_calls()
    }
}

impl Standalone {
    /// For `source` on `inputs`, with the stubs and limits of `settings`.
    pub fn new(source: &Module, inputs: &Inputs, settings: &Settings) -> Result<Self> {
        let (source, arguments, stubs) = (&*inputs.module(source), inputs.to_arguments(), &settings.stubs);
        let noting = Noting(inputs, Arc::default());
        let run = inputs.to_run(&arguments).limits(settings.limits).environment(&noting);
        let outcome = Program::new(source, stubs).run(&run);
        if let Some(stop) = outcome.stop.as_ref().filter(|stop| !stop.is_abort()) {
            return Err(StandaloneError::SourceStops(stop.to_string()));
        }
        let given = std::mem::take(&mut *noting.1.lock().expect("no holder panics"));
        if given.len() as u64 > MOST_VALUES {
            return Err(StandaloneError::TooLarge);
        }
        let trial = Trial {
            module: source,
            entry: inputs.entry(),
            arguments: &arguments,
            stubs,
            inputs,
            given,
            outcome,
        };
        let mut additions = link::Additions::new(&trial)?;
        let callees = stubs::Callees::new(&trial, &additions);
        let transcript = Transcript::new(&trial)?;
        let mut helpers = Helpers::new(&trial, &transcript);
        let text =
            [callees.write(&mut helpers)?, entry::write(&trial, &mut helpers)?, helpers.finish()].concat();
        additions.add(&text)?;
        Ok(Self { additions, vscale: inputs.vscale, expected: transcript.text })
    }

    /// The source, or a transform's output for it, with the additions.
    ///
    /// A function called `main` gets another name, unknown ops become calls, and memory spaces are dropped,
    /// as the lowering to LLVM requires. Scalable vectors get their sizes at the trial's `vscale`.
    pub fn around(&self, module: &Module) -> Module {
        self.additions.link(&at_vscale(module, self.vscale))
    }

    /// What the source prints according to the interpreter, less what its own print ops do.
    pub fn expected(&self) -> &str {
        &self.expected
    }
}
