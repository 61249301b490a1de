//! The thing under test: a Rust function or an outside command, behind one interface.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use affirun_ir::Module;

use crate::command::batch::{self, Extent};
use crate::{Command, CommandError, Outcome, Stop, in_process};

/// A function from modules to modules that ought to keep their behaviour. Cloning one is cheap.
#[derive(Clone)]
pub struct Transform {
    kind: Kind,
    lowering: Option<Command>,
}

#[derive(Clone)]
enum Kind {
    Function(Function),
    Command(Command),
}

/// A pass written in Rust.
#[derive(Clone)]
pub struct Function {
    /// What reports call it.
    pub name: Arc<str>,
    /// The flags with which `affirun check` runs it, if it is built in.
    pub flags: Option<String>,
    /// Whether it must also be right where buffer arguments overlap.
    pub args_may_alias: bool,
    /// How long it may take over one module. Without one it runs on the caller's thread.
    pub timeout: Option<Duration>,
    pass: in_process::Pass,
}

impl Function {
    /// `pass` returns whether it changed the module.
    pub fn new(name: &str, pass: impl Fn(&mut Module) -> bool + Send + Sync + 'static) -> Self {
        Self { name: name.into(), flags: None, args_may_alias: false, timeout: None, pass: Arc::new(pass) }
    }
}

impl Transform {
    /// A pass written in Rust, which returns whether it changed the module.
    pub fn function(name: &str, pass: impl Fn(&mut Module) -> bool + Send + Sync + 'static) -> Self {
        Function::new(name, pass).into()
    }

    /// A command that reads MLIR on its standard input and writes it on its standard output.
    /// `line` is split into words and run without a shell; it is tried at once on an empty module.
    pub fn command(line: &str) -> Result<Self, CommandError> {
        Command::new(line).map(Self::from)
    }

    /// How long it may take over one module. The default is a minute for a command, and no limit for a function.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        match &mut self.kind {
            Kind::Command(command) => command.timeout = timeout,
            Kind::Function(function) => function.timeout = Some(timeout),
        }
        self
    }

    /// Has a command killed when `stop` is reached. What it had not finished is [`Outcome::Refused`].
    pub fn with_stop(mut self, stop: Stop) -> Self {
        self.commands().for_each(|command| command.stop = stop.clone());
        self
    }

    /// Has both sides put through a command before they are compared, for dialects that are not run.
    pub fn with_lowering(self, lowering: Option<Command>) -> Self {
        Self { lowering, ..self }
    }

    /// The command of [`Transform::with_lowering`].
    pub fn lowering(&self) -> Option<&Command> {
        self.lowering.as_ref()
    }

    /// Has commands handed modules in generic form, which does not change with their custom syntax.
    pub fn with_generic_form(mut self) -> Self {
        self.commands().for_each(|command| command.is_handed_generic_form = true);
        self
    }

    fn commands(&mut self) -> impl Iterator<Item = &mut Command> {
        let own = if let Kind::Command(command) = &mut self.kind { Some(command) } else { None };
        own.into_iter().chain(&mut self.lowering)
    }

    /// The pass, if it runs in this process.
    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            Kind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The command, if it is one.
    pub fn as_command(&self) -> Option<&Command> {
        match &self.kind {
            Kind::Command(command) => Some(command),
            _ => None,
        }
    }

    /// Transforms a verified module.
    pub fn apply(&self, source: &Module) -> Outcome {
        match &self.kind {
            Kind::Function(function) => {
                in_process::apply(&[(&function.pass, source)], function.timeout).remove(0)
            }
            Kind::Command(command) => command.apply(source, &command.spelling(source)),
        }
    }

    /// As [`Transform::apply`], but a command is handed `text`, which `source` was parsed from, so that its
    /// diagnostics name the user's own lines.
    pub fn apply_text(&self, source: &Module, text: &str) -> Outcome {
        match &self.kind {
            Kind::Command(command) => command.apply(source, text),
            _ => self.apply(source),
        }
    }

    /// Transforms each of the modules. A command that knows `--split-input-file` gets many in one process,
    /// and a crash or a hang costs only the module that caused it.
    pub fn apply_batch(&self, sources: &[Module]) -> Vec<Outcome> {
        match &self.kind {
            Kind::Command(command) => batch::apply(command, sources, Extent::All),
            Kind::Function(function) => {
                let jobs: Vec<_> = sources.iter().map(|source| (&function.pass, source)).collect();
                in_process::apply(&jobs, function.timeout)
            }
        }
    }

    /// Gives each module to its own transform.
    pub fn apply_each(transforms: &[Self], sources: &[Module]) -> Vec<Outcome> {
        match transforms.iter().map(Self::as_function).collect::<Option<Vec<_>>>() {
            Some(functions) => {
                let jobs: Vec<_> = functions.iter().map(|function| &function.pass).zip(sources).collect();
                in_process::apply(&jobs, functions.iter().filter_map(|function| function.timeout).max())
            }
            None => {
                transforms.iter().zip(sources).map(|(transform, source)| transform.apply(source)).collect()
            }
        }
    }

    /// The outcomes of at least the first module, and of as many more as come cheaply: up to a crash or hang.
    pub fn apply_while_alive(&self, sources: &[Module]) -> Vec<Outcome> {
        match &self.kind {
            Kind::Command(command) => batch::apply(command, sources, Extent::ToFirstDeath),
            _ => self.apply_batch(sources),
        }
    }
}

impl From<Function> for Transform {
    fn from(function: Function) -> Self {
        Self { kind: Kind::Function(function), lowering: None }
    }
}

impl From<Command> for Transform {
    fn from(command: Command) -> Self {
        Self { kind: Kind::Command(command), lowering: None }
    }
}

/// The command line that does the same in a shell, or a Rust pass's name.
impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Function(function) => f.write_str(&function.name),
            Kind::Command(command) => command.fmt(f),
        }
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transform({self})")
    }
}
