//! `affirun reduce`.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use affirun::{Finding, Settings, Transform, Verdict};
use affirun_ir::Module;
use anyhow::Context;

use super::flags::{CheckFlags, TransformFlags, duration};
use super::{Status, output};

/// Shrink a program that a transform gets wrong, keeping it valid, defined and failing in the same way
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun reduce big.mlir --against 'mlir-opt-22 --affine-loop-fusion' -o small.mlir
  affirun reduce --artifact fuzz/artifacts/differential/crash-1f3a --finding found")]
pub struct Args {
    /// The program, or - for standard input
    file: PathBuf,
    /// Where to write the reduced program [default: standard output]
    #[arg(short, long = "output", value_name = "OUT")]
    output: Option<PathBuf>,
    /// FILE holds the bytes that the cargo-fuzz target `differential` or `mutate` failed on
    #[arg(long)]
    artifact: bool,
    /// Also write a finding's folder: input, output, standalone.mlir and report.md
    #[arg(long, value_name = "DIR")]
    finding: Option<PathBuf>,
    /// Write the program as a lit test, which fails until the fault is fixed
    #[arg(long)]
    lit: bool,
    /// Stop after this long, with the smallest program so far; Ctrl-C does the same
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    #[command(flatten)]
    transform: TransformFlags,
    #[command(flatten)]
    check: CheckFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let (module, transform, settings) = args.problem()?;
    let finding = match Finding::confirm(&module, &transform, &settings) {
        Ok(finding) => finding,
        Err(report) => {
            output::tell(format_args!(
                "{report}\nthere is nothing to reduce: `{transform}` does not fail on this program"
            ));
            return Ok(if report.verdict() == Verdict::Agree {
                Status::BadInput
            } else {
                Status::Inconclusive
            });
        }
    };
    let lines = |finding: &Finding| finding.input().lines().count();
    output::tell(format_args!("{}: reducing {} lines", finding.verdict(), lines(&finding)));
    let (stop, _) = super::fuzz::stop_on_signals()?;
    let small = finding.reduce(&args.time.map_or(stop.clone(), |time| stop.within(time)));
    let text = if args.lit { small.lit_test() } else { small.input().to_owned() };
    output::write(args.output.as_deref(), text.as_bytes())?;
    if let Some(folder) = &args.finding {
        small.write(folder).with_context(|| format!("cannot write {}", folder.display()))?;
    }
    let end = if small.is_reduced() { "reduced to" } else { "stopped early at" };
    output::tell(format_args!("{end} {} lines", lines(&small)));
    Ok(Status::Fine)
}

impl Args {
    fn problem(&self) -> anyhow::Result<(Module, Transform, Settings)> {
        if !self.artifact {
            let (_, module) = self.check.run.files.load(&self.file)?;
            let mut settings = self.check.settings()?;
            settings.progress = None;
            return Ok((module, self.transform.transform()?, settings));
        }
        let bytes = fs::read(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let case = affirun::fuzzing::Case::from_artifact(&bytes);
        let is_given = self.transform.against.is_some() || self.transform.fusion.is_some();
        let transform =
            if is_given { self.transform.transform()? } else { Transform::fusion(case.options.clone()) };
        let mut settings = case.settings();
        settings.trials = Settings::default().trials;
        Ok((case.module, transform, settings))
    }
}
