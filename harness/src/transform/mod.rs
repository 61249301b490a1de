//! The thing under test: the in-repo pass or an outside command, behind one interface.

mod batch;
mod command;
mod crash;
mod in_process;
pub(crate) mod process;
mod shape;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use affirun_fusion::Options;
use affirun_ir::{Module, Visibility};
use batch::Extent;
pub(crate) use command::{Command, read_valid};
pub use command::{CommandError, quoted};
pub use crash::Crash;
pub(crate) use crash::without_numbers;
pub use process::Stop;
pub(crate) use shape::affine_binary;

/// A function from modules to modules that ought to keep their behaviour. Cloning one is cheap.
#[derive(Clone)]
pub struct Transform(Kind);

type Pass = dyn Fn(&mut Module) -> bool + Send + Sync;

#[derive(Clone)]
enum Kind {
    Fusion(Options),
    Function(Arc<str>, Arc<Pass>),
    Command(Command),
}

/// What a [`Transform`] made of one module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// A valid module that has every public function of the source.
    Output(Output),
    /// It died of a signal, an assertion or a panic.
    Crash(Crash),
    /// It gave something that is no valid form of the source.
    InvalidOutput(InvalidOutput),
    /// It did not finish within this time.
    Timeout(Duration),
    /// Nothing can be said, for this reason: it rejected the source, a pass declined, or its output is
    /// beyond our parser.
    Refused(String),
}

/// A transform's valid output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The module.
    pub module: Module,
    /// Whether it is another program than the source, and not the same one printed anew.
    pub changed: bool,
    /// The text that `module` was parsed from. A pass in this process gives none, and the ops that it
    /// leaves keep their positions in the source.
    pub text: Option<String>,
}

/// A transform's invalid output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InvalidOutput {
    /// What is wrong with it, in one line.
    pub reason: String,
    /// The output, where it can be had.
    pub text: Option<String>,
}

impl Transform {
    /// The in-repo fusion pass.
    pub fn fusion(options: Options) -> Self {
        Self(Kind::Fusion(options))
    }

    /// A pass written in Rust, which returns whether it changed the module.
    pub fn function(name: &str, pass: impl Fn(&mut Module) -> bool + Send + Sync + 'static) -> Self {
        Self(Kind::Function(name.into(), Arc::new(pass)))
    }

    /// A command that reads MLIR on its standard input and writes it on its standard output.
    /// `line` is split into words and run without a shell; it is tried at once on an empty module.
    pub fn command(line: &str) -> Result<Self, CommandError> {
        Command::new(line).map(Self::from)
    }

    /// How long a command may take over one module. The default is a minute.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        if let Kind::Command(command) = &mut self.0 {
            command.timeout = timeout;
        }
        self
    }

    /// Has a command killed when `stop` is reached. What it had not finished is [`Outcome::Refused`].
    pub fn with_stop(mut self, stop: Stop) -> Self {
        if let Kind::Command(command) = &mut self.0 {
            command.stop = stop;
        }
        self
    }

    /// The options, if this is the in-repo pass.
    pub fn fusion_options(&self) -> Option<&Options> {
        match &self.0 {
            Kind::Fusion(options) => Some(options),
            _ => None,
        }
    }

    pub(crate) fn as_command(&self) -> Option<&Command> {
        match &self.0 {
            Kind::Command(command) => Some(command),
            _ => None,
        }
    }

    /// Transforms a verified module.
    pub fn apply(&self, source: &Module) -> Outcome {
        match &self.0 {
            Kind::Fusion(options) => {
                in_process::apply(source, |module| affirun_fusion::fuse(module, options))
            }
            Kind::Function(_, pass) => in_process::apply(source, &**pass),
            Kind::Command(command) => command.apply(source, &source.to_string()),
        }
    }

    /// As [`Transform::apply`], but a command is handed `text`, which `source` was parsed from, so that its
    /// diagnostics name the user's own lines.
    pub fn apply_text(&self, source: &Module, text: &str) -> Outcome {
        match &self.0 {
            Kind::Command(command) => command.apply(source, text),
            _ => self.apply(source),
        }
    }

    /// Transforms each of the modules. A command that knows `--split-input-file` gets many in one process,
    /// and a crash or a hang costs only the module that caused it.
    pub fn apply_batch(&self, sources: &[Module]) -> Vec<Outcome> {
        match &self.0 {
            Kind::Command(command) => batch::apply(command, sources, Extent::All),
            _ => sources.iter().map(|source| self.apply(source)).collect(),
        }
    }

    /// The outcomes of at least the first module, and of as many more as come cheaply: up to a crash or hang.
    pub(crate) fn apply_while_alive(&self, sources: &[Module]) -> Vec<Outcome> {
        match &self.0 {
            Kind::Command(command) => batch::apply(command, sources, Extent::ToFirstDeath),
            _ => self.apply_batch(sources),
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::fusion(Options::default())
    }
}

impl From<Command> for Transform {
    fn from(command: Command) -> Self {
        Self(Kind::Command(command))
    }
}

/// The command line that does the same in a shell, or a Rust pass's name.
impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Fusion(options) => {
                write!(f, "affirun opt --affine-loop-fusion={}", quoted(&options.to_string()))
            }
            Kind::Function(name, _) => f.write_str(name),
            Kind::Command(command) => command.fmt(f),
        }
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transform({self})")
    }
}

impl Outcome {
    /// The MLIR that the transform gave, valid or not.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Output(output) => Some(output.text.clone().unwrap_or_else(|| output.module.to_string())),
            Self::InvalidOutput(invalid) => invalid.text.clone(),
            _ => None,
        }
    }

    pub(crate) fn invalid(reason: impl Into<String>, text: Option<String>) -> Self {
        Self::InvalidOutput(InvalidOutput { reason: reason.into(), text })
    }
}

impl fmt::Display for InvalidOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

/// The complaint about the first public function of `source` that `is_kept` denies.
fn lost_function(source: &Module, is_kept: impl Fn(&str) -> bool) -> Option<String> {
    let mut public = source.funcs().filter(|func| func.visibility == Visibility::Public && func.has_body());
    let lost = public.find(|func| !is_kept(&func.name))?;
    Some(format!("the output has no public function @{}", lost.name))
}
