//! An outside command on one module: running it, and saying whose fault a failure is.

pub(crate) mod batch;
pub(crate) mod passes;
pub(crate) mod read;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fmt, io, process};

use affirun_ir::Module;

use crate::crash::{MESSAGE, clipped};
use crate::process::{End, Finished, OUTPUT_LIMIT, Patience, Stop, decode, fatal_signal, run};
use crate::{Crash, Outcome};

const EMPTY_MODULE: &str = "module {\n}\n";

/// A hang takes at least so many times as long as an empty module does.
const STARTS_IN_A_HANG: u32 = 50;

/// How long a question about the tool may take, however short the timeout for programs is.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);

/// The first bytes of MLIR bytecode.
const BYTECODE: &[u8] = b"ML\xefR";

/// With this, `mlir-opt` still verifies its input but not what the passes make of it.
const NO_VERIFIER: &str = "--verify-each=0";

/// What only MLIR's verifier says, for commands that cannot be asked to leave it out.
const VERIFIER_PHRASES: &[&str] = &[
    "does not dominate this use",
    "null operand found",
    "using value defined outside the region",
    "must be a valid dimension or symbol",
    "cannot be used as a dimension id",
    "cannot be used as a symbol",
    "bound map to have at least one result",
    "block with no terminator",
    "' op operand #",
    "' op result #",
    "' op requires the same",
];

/// Why a command cannot serve as a transform.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// It has no words.
    #[error("the command is empty")]
    Empty,
    /// A quote is not closed.
    #[error("the command `{0}` has a quote that is not closed")]
    Quote(String),
    /// The program cannot be started.
    #[error("cannot run `{program}`: {reason}")]
    Start {
        /// The first word.
        program: String,
        /// What the system said.
        reason: io::Error,
    },
    /// It fails on an empty module, so its failures would say nothing of other programs.
    #[error("`{command}` fails on an empty module: {reason}")]
    Probe {
        /// The command.
        command: String,
        /// What it said or did.
        reason: String,
    },
}

/// An outside program with its arguments and limits.
#[derive(Clone, Debug)]
pub struct Command {
    words: Arc<[String]>,
    /// How long it may take over one module.
    pub timeout: Duration,
    /// When it is killed.
    pub stop: Stop,
    /// Whether modules are printed for it in generic form, since its custom syntax is not ours.
    pub is_handed_generic_form: bool,
    takes_flags: Arc<OnceLock<bool>>,
    version: Arc<OnceLock<String>>,
    without_passes: Arc<OnceLock<Option<Vec<String>>>>,
}

/// How a run went wrong.
enum Failure {
    /// It reported this error and exited, which may or may not be its fault.
    Error(String),
    Other(Box<Outcome>),
}

impl From<Outcome> for Failure {
    fn from(outcome: Outcome) -> Self {
        Self::Other(Box::new(outcome))
    }
}

impl Command {
    /// Splits a line into words, and tries the command on an empty module.
    pub fn new(line: &str) -> Result<Self, CommandError> {
        Self::unchecked(line)?.probed()
    }

    /// Tries it on an empty module, within its limits.
    pub fn probed(self) -> Result<Self, CommandError> {
        let program = self.words[0].clone();
        let finished = self
            .start(&[], EMPTY_MODULE.as_bytes(), 1, false)
            .map_err(|reason| CommandError::Start { program, reason })?;
        let lines = finished.log.trim().lines().take(4).map(|line| clipped(line, MESSAGE));
        let log = lines.collect::<Vec<_>>().join("\n");
        let reason = match finished.end {
            End::Exited(status) if status.success() => return Ok(self),
            End::Exited(status) if log.is_empty() => status.to_string(),
            End::Exited(_) if log.contains("unable to schedule pass") => {
                format!(
                    "{log}\nname the op that the pass runs on: --pass-pipeline='builtin.module(func.func(PASS))'"
                )
            }
            // A pass may need something in the module, as `--transform-interpreter` needs a schedule.
            End::Exited(status) if status.code() == Some(1) && self.only_a_pass_objects(&log) => {
                return Ok(self);
            }
            End::Exited(_) => log,
            End::TooMuchOutput => "it does not stop writing".into(),
            End::TimedOut => "it does not finish".into(),
            End::Stopped => "it was stopped before it finished".into(),
        };
        Err(CommandError::Probe { command: self.to_string(), reason })
    }

    fn only_a_pass_objects(&self, log: &str) -> bool {
        log.lines().any(|line| batch::located_error(line).is_some())
            && self.without_passes().is_some_and(|tool| tool.output(&[], EMPTY_MODULE).is_ok())
    }

    /// A command that has not been tried.
    pub fn unchecked(line: &str) -> Result<Self, CommandError> {
        let words = shell_words::split(line).map_err(|_| CommandError::Quote(line.into()))?;
        if words.is_empty() {
            return Err(CommandError::Empty);
        }
        Ok(Self {
            words: words.into(),
            timeout: Duration::from_secs(60),
            stop: Stop::default(),
            is_handed_generic_form: false,
            takes_flags: Arc::default(),
            version: Arc::default(),
            without_passes: Arc::default(),
        })
    }

    /// As [`Command::unchecked`], but the path of a file is one word, whatever spaces it has.
    pub fn of_program(program: &str) -> Result<Self, CommandError> {
        Self::unchecked(&if Path::new(program).is_file() {
            shell_words::quote(program)
        } else {
            program.into()
        })
    }

    /// The program and its arguments.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Another command line for the same tool, with the same limits.
    pub fn with_words(&self, words: Vec<String>) -> Self {
        Self { words: words.into(), without_passes: Arc::default(), ..self.clone() }
    }

    /// The same command with a value for `--pass-pipeline`.
    pub fn running(&self, pipeline: impl fmt::Display) -> Self {
        self.with_words([self.words(), &[format!("--pass-pipeline={pipeline}")]].concat())
    }

    /// Whether flags that we add reach an `mlir-opt`. A wrapper may reject them, or drop them unseen.
    pub fn takes_flags(&self) -> bool {
        self.remembered(&self.takes_flags, batch::is_understood_by)
    }

    /// Asks the tool a question once. What it says while it is being stopped is not kept.
    fn remembered<T: Clone>(&self, memory: &OnceLock<T>, ask: impl FnOnce(&Self) -> T) -> T {
        memory.get().cloned().unwrap_or_else(|| {
            let answer = ask(&Self { timeout: self.timeout.max(LEAST_PATIENCE), ..self.clone() });
            if self.stop.is_reached() { answer } else { memory.get_or_init(|| answer).clone() }
        })
    }

    /// A module as the command is handed it.
    pub fn spelling(&self, module: &Module) -> String {
        if self.is_handed_generic_form { module.generic().to_string() } else { module.to_string() }
    }

    /// What the tool says of its version.
    pub fn version(&self) -> Option<String> {
        if let Some(version) = self.version.get() {
            return Some(version.clone());
        }
        let printed = self.takes_flags().then(|| self.output(&["--version"], "").ok()).flatten()?;
        let line = printed.lines().find(|line| line.contains("version"))?;
        Some(self.version.get_or_init(|| line.trim().into()).clone())
    }

    /// Runs it with more flags on an input that holds `programs` programs.
    fn start(&self, flags: &[&str], input: &[u8], programs: u32, symbolise: bool) -> io::Result<Finished> {
        let mut command = process::Command::new(&self.words[0]);
        command.args(&self.words[1..]).args(flags);
        if !symbolise {
            // A symbolised stack takes ten times as long as the rest of the run.
            command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        }
        let total = self.timeout.saturating_mul(programs);
        run(&mut command, input, &Patience { silence: self.timeout, total, stop: &self.stop })
    }

    /// What it writes on its standard error, however it ends.
    pub fn log(&self, flags: &[&str], input: &str) -> String {
        self.start(flags, input.as_bytes(), 1, false)
            .map_or_else(|error| error.to_string(), |finished| finished.log)
    }

    fn output(&self, flags: &[&str], input: &str) -> Result<String, Failure> {
        self.ending(self.start(flags, input.as_bytes(), 1, false))
    }

    fn ending(&self, finished: io::Result<Finished>) -> Result<String, Failure> {
        let Finished { end, output, log } =
            finished.map_err(|error| Outcome::Refused(format!("cannot run `{self}`: {error}")))?;
        Err(match end {
            End::Exited(status) if status.success() => {
                let text = output.starts_with(BYTECODE).then(|| self.disassemble(&output).ok()).flatten();
                return Ok(text.unwrap_or_else(|| decode(&output)));
            }
            End::Exited(status) => match fatal_signal(status) {
                Some(signal) => Outcome::Crash(Crash::from_log(signal, &log)),
                None if Crash::is_in(&log) => Outcome::Crash(Crash::from_log(status.to_string(), &log)),
                None => return Err(Failure::Error(first_error(&log).unwrap_or_else(|| status.to_string()))),
            },
            End::TimedOut => Outcome::Timeout(self.timeout),
            End::TooMuchOutput => Outcome::Refused(format!("its output is over {} MiB", OUTPUT_LIMIT >> 20)),
            End::Stopped => Outcome::Refused("it was stopped early".into()),
        }
        .into())
    }

    /// What it prints for `input`, which may be in any dialect, or the outcome that stands for its failure.
    pub fn print(&self, flags: &[&str], input: &str) -> Result<String, Box<Outcome>> {
        self.output(flags, input).map_err(|failure| match failure {
            Failure::Error(error) => Box::new(self.blame(error, flags, input)),
            Failure::Other(outcome) => outcome,
        })
    }

    /// Transforms `source`, whose text is `input`.
    pub fn apply(&self, source: &Module, input: &str) -> Outcome {
        match self.print(&[], input).map_err(|outcome| *outcome) {
            Ok(printed) => self.read(source, input, printed),
            Err(Outcome::Crash(crash)) => Outcome::Crash(self.symbolised(crash, input)),
            Err(outcome) => outcome,
        }
    }

    /// The same command with more time, if the machine is so busy that its timeout may not mean a hang.
    pub fn allowing_for_load(&self) -> Option<Self> {
        let started = Instant::now();
        self.output(&[], EMPTY_MODULE).ok();
        let timeout = started.elapsed() * STARTS_IN_A_HANG;
        (timeout > self.timeout).then(|| Self { timeout, ..self.clone() })
    }

    /// A build that exports no symbols names its frames only through the symboliser.
    fn symbolised(&self, crash: Crash, input: &str) -> Crash {
        if crash.stack.is_empty() || crash.functions().next().is_some() {
            return crash;
        }
        match &self.ending(self.start(&[], input.as_bytes(), 1, true)) {
            Err(Failure::Other(outcome)) if let Outcome::Crash(again) = &**outcome => again.clone(),
            _ => crash,
        }
    }

    /// Tells the verifier's complaint about a pass's output from a rejected source and a pass's refusal:
    /// only the first goes away with the verifier.
    fn blame(&self, error: String, flags: &[&str], input: &str) -> Outcome {
        let from_verifier = VERIFIER_PHRASES.iter().any(|phrase| error.contains(phrase));
        if !self.takes_flags() {
            return if from_verifier { Outcome::invalid(error, None) } else { refusal(&error) };
        }
        match self.output(&[flags, &[NO_VERIFIER]].concat(), input) {
            Ok(printed) => Outcome::invalid(error, Some(printed)),
            // A later pass, or the printer, chokes on what the verifier would have stopped.
            Err(Failure::Other(outcome)) if matches!(*outcome, Outcome::Crash(_)) => {
                Outcome::invalid(error, None)
            }
            Err(Failure::Error(later)) if later != error && from_verifier => Outcome::invalid(error, None),
            Err(_) => refusal(&error),
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, word) in self.words.iter().enumerate() {
            let space = if index == 0 { "" } else { " " };
            // `--flag='a b'` reads better than `'--flag=a b'`.
            match word.split_once('=').filter(|(flag, _)| flag.starts_with('-')) {
                Some((flag, value)) => write!(f, "{space}{}={}", shell_words::quote(flag), quoted(value)),
                None => write!(f, "{space}{}", shell_words::quote(word)),
            }?;
        }
        Ok(())
    }
}

/// `text` as one word of a shell command, with the quotes that are easiest to read.
pub fn quoted(text: &str) -> String {
    if !text.is_empty()
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_=.,/:+".contains(letter))
    {
        text.into()
    } else if text.contains('\'') && !text.contains(['"', '$', '`', '\\', '!']) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

fn refusal(error: &str) -> Outcome {
    Outcome::Refused(format!("the command rejects the program: {error}"))
}

/// The first error's message without its place, or else the first line.
fn first_error(log: &str) -> Option<String> {
    let error = log.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    error.or_else(|| log.trim().lines().next()).map(|line| clipped(line, MESSAGE))
}
