//! The command line: one file for each command, which reads flags, calls the library and prints.

mod bench;
mod bisect;
mod check;
mod completions;
mod flags;
mod fuzz;
mod generate;
mod merge;
mod opt;
mod output;
mod pipeline;
mod progress;
mod reader;
mod reduce;
mod repro;
mod run;
mod suite;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use affirun::{Diagnostic, ReadError, Verdict};
use clap::{Args, Parser, Subcommand};

/// Parser, printer and interpreter recurse as deep as their limits allow. Untouched stack costs nothing.
pub const STACK_BYTES: usize = 256 << 20;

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
    /// Exit as `git bisect run` expects: 0 good, 1 bad, 125 when nothing can be said
    #[arg(long, global = true, help_heading = "Output")]
    git_bisect: bool,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Opt(opt::Args),
    Check(check::Args),
    Gen(generate::Args),
    Fuzz(fuzz::Args),
    Merge(merge::Args),
    Reduce(reduce::Args),
    Bisect(bisect::Args),
    Repro(repro::Args),
    Bench(bench::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Opt(args) => opt::run(args),
            Self::Check(args) => check::run(args),
            Self::Gen(args) => generate::run(args),
            Self::Fuzz(args) => fuzz::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Reduce(args) => reduce::run(args),
            Self::Bisect(args) => bisect::run(args),
            Self::Repro(args) => repro::run(args),
            Self::Bench(args) => bench::run(args),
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
    /// Under `--git-bisect`, for the two above.
    Skip = 125,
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
    let cli = Cli::parse_from(words());
    match cli.command.run().unwrap_or_else(|error| fail(&error)) {
        Status::BadInput | Status::Inconclusive if cli.git_bisect => Status::Skip,
        status => status,
    }
}

/// The command line, with the flags of `opt` and `run` respelt: LLVM's tools take one dash or two.
fn words() -> Vec<OsString> {
    let words: Vec<OsString> = std::env::args_os().collect();
    let (command, is_opt) = match words.get(1).and_then(|word| word.to_str()) {
        Some("opt") => (opt::Args::augment_args(clap::Command::new("opt")), true),
        Some("run") => (run::Args::augment_args(clap::Command::new("run")), false),
        _ => return words,
    };
    let mut in_flags = true;
    let respell = |word: OsString| {
        in_flags &= word != "--";
        let flag = word.to_str().and_then(|word| word.strip_prefix("--").or(word.strip_prefix('-')));
        let Some(flag) = flag.filter(|_| in_flags) else { return Some(word) };
        match flag.split('=').next().unwrap_or(flag) {
            name if name == "help" || command.get_arguments().any(|it| it.get_long() == Some(name)) => {
                Some(format!("--{flag}").into())
            }
            name if name.len() == 1 || matches!(name, "O0" | "O1" | "O2" | "O3") => {
                Some(format!("-{flag}").into())
            }
            name if is_opt && !name.is_empty() => opt::foreign(name).map(Into::into),
            _ => Some(word),
        }
    };
    words.into_iter().filter_map(respell).collect()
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
    let is_inconclusive = error.downcast_ref::<Diagnostic>().is_some_and(Diagnostic::is_limit)
        || matches!(error.downcast_ref(), Some(ReadError::TooLarge { .. }))
        || error.is::<affirun_driver::Unread>();
    if is_inconclusive { Status::Inconclusive } else { Status::BadInput }
}
