//! The command line: one file for each command, which reads flags, calls the library and prints.

mod completions;
mod flags;
mod generate;
mod output;

use std::io;
use std::process::ExitCode;

use affirun::{Diagnostic, Verdict};
use clap::{Parser, Subcommand};

/// Run, compare, fuse and fuzz MLIR affine programs.
#[derive(Parser)]
#[command(
    name = "affirun",
    version,
    after_help = "\
Example:
  affirun check kernel.mlir --against 'mlir-opt --affine-loop-fusion'

Exit status: 0 fine, 1 a finding, 2 bad usage or bad input, 3 inconclusive or a limit reached."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Gen(generate::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Gen(args) => generate::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}

/// How the process ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    /// A miscompile, crash, invalid output or hang; for `run`, undefined behaviour.
    Finding = 1,
    BadInput = 2,
    /// Also a limit reached.
    Inconclusive = 3,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Agree => Self::Fine,
            Verdict::Inconclusive => Self::Inconclusive,
            _ => Self::Finding,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

pub fn main() -> Status {
    Cli::parse().command.run().unwrap_or_else(|error| fail(&error))
}

/// Reports an error that ends a command.
pub fn fail(error: &anyhow::Error) -> Status {
    // Whoever closed the pipe has read all that they wanted.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return Status::Fine;
    }
    match error.downcast_ref::<Diagnostic>() {
        Some(diagnostic) => output::tell(format_args!("{diagnostic:#}")),
        None => output::tell(format_args!("{0}error{0:#}: {error:#}", output::BAD)),
    }
    Status::BadInput
}
