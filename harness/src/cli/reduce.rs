//! `affirun reduce`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use affirun::{Finding, Settings, Source, Stop, Verdict};
use affirun_driver::{Command, Transform};
use anyhow::{Context, bail};

use super::flags::{CheckFlags, TransformFlags, duration};
use super::reader::{Loaded, Reader, lowering_note};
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
    /// Have that test only read the output, so that it needs no mlir-runner
    #[arg(long, requires = "lit")]
    no_jit: bool,
    /// Stop after this long, with the smallest program so far; Ctrl-C does the same
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    #[command(flatten)]
    transform: TransformFlags,
    #[command(flatten)]
    check: CheckFlags,
}

/// How long after the stop a reduction may take to confirm and explain what it has.
const GRACE: Duration = Duration::from_secs(3);

/// What the thread that does the work tells the one that watches the clock.
enum News {
    /// The smallest program so far, which at first is the input.
    Best(String),
    Done(anyhow::Result<Result<Box<Finding>, Status>>),
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let args = Arc::new(args);
    output::check_file(args.output.as_deref())?;
    args.finding.as_deref().map(output::check_folder).transpose()?;
    let (stop, _) = super::fuzz::stop_on_signals()?;
    let stop = args.time.map_or(stop.clone(), |time| stop.within(time));
    // A run of the interpreter cannot be broken off, so the work is left behind if it outlasts the stop.
    let (sender, news) = mpsc::channel();
    let (work, until) = (args.clone(), stop.clone());
    thread::Builder::new().stack_size(super::STACK_BYTES).spawn(move || {
        let tell = |news| _ = sender.send(news);
        tell(News::Done(work.reduce(&until, &tell)));
    })?;
    let (mut input, mut best, mut stopped) = (None, None::<String>, None);
    while stopped.is_none_or(|at: Instant| at.elapsed() < GRACE) {
        match news.recv_timeout(Duration::from_millis(50)) {
            Ok(News::Best(text)) => {
                input.get_or_insert_with(|| text.clone());
                best = Some(text);
            }
            Ok(News::Done(done)) => match done? {
                Ok(small)
                    if !small.is_reduced() && input.as_deref() == Some(small.input()) && best != input =>
                {
                    break;
                }
                Ok(small) => return args.write(&small),
                Err(_) if stop.is_reached() => break,
                Err(status) => return Ok(status),
            },
            Err(RecvTimeoutError::Disconnected) => bail!("the reduction panicked"),
            Err(RecvTimeoutError::Timeout) => {}
        }
        stopped = stopped.or(stop.is_reached().then(Instant::now));
    }
    let Some(text) = best else {
        output::tell("stopped before the program was read");
        return Ok(Status::Inconclusive);
    };
    output::write(args.output.as_deref(), text.as_bytes())?;
    let only = if args.lit || args.finding.is_some() { ", so only the program is written" } else { "" };
    output::tell(format_args!(
        "stopped early at {} lines; there was no time to confirm it{only}",
        text.lines().count()
    ));
    Ok(Status::Fine)
}

impl Args {
    /// The reduced finding, or the status for a program on which the transform does not fail.
    fn reduce(&self, stop: &Stop, tell: &dyn Fn(News)) -> anyhow::Result<Result<Box<Finding>, Status>> {
        let (written, Loaded { source, module }, mut transform, mut settings) = self.problem(stop)?;
        tell(News::Best(written.text().into()));
        // Every smaller program is in our spelling, which a tool of another release may not read.
        let rejects_ours = |tool: Command| tool.print(&[], &module.to_string()).is_err();
        if transform.as_command().and_then(Command::without_passes).is_some_and(rejects_ours) {
            transform = transform.with_generic_form();
        }
        // Only the program that is left at the end is explained.
        (settings.progress, settings.explain) = (None, false);
        let transform = transform.with_stop(stop.clone());
        let finding = match Finding::confirm_text(written, &source, &module, &transform, &settings) {
            Ok(finding) => finding,
            Err(report) => {
                if !stop.is_reached() {
                    output::tell(format_args!(
                        "{report}\nthere is nothing to reduce: `{transform}` does not fail on this program"
                    ));
                }
                return Ok(Err(if report.verdict() == Verdict::Agree {
                    Status::BadInput
                } else {
                    Status::Inconclusive
                }));
            }
        };
        output::tell(format_args!(
            "{}: reducing {} lines",
            finding.verdict(),
            finding.input().lines().count()
        ));
        transform
            .lowering()
            .into_iter()
            .for_each(|it| output::tell(format_args!("both sides are {}", lowering_note(it))));
        Ok(Ok(finding.reduce_reporting(stop, &|text| tell(News::Best(text))).into()))
    }

    fn write(&self, small: &Finding) -> anyhow::Result<Status> {
        let text = match (self.lit, self.no_jit) {
            (_, true) => small.lit_test_without_jit(),
            (true, _) => small.lit_test(),
            _ => small.input().to_owned(),
        };
        output::write(self.output.as_deref(), text.as_bytes())?;
        if let Some(folder) = &self.finding {
            small
                .clone()
                .citing(affirun::cite(small))
                .write(folder)
                .with_context(|| format!("cannot write {}", folder.display()))?;
        }
        let end = if small.is_reduced() { "reduced to" } else { "stopped early at" };
        output::tell(format_args!("{end} {} lines", small.input().lines().count()));
        Ok(Status::Fine)
    }

    fn problem(&self, stop: &Stop) -> anyhow::Result<(Source, Loaded, Transform, Settings)> {
        let transform = Transform::from(self.transform.transform(stop)?);
        if !self.artifact {
            let transform =
                transform.with_lowering(self.check.run.lowering.command(self.transform.timeout, stop)?);
            let front_ends = transform.as_command().into_iter().chain(transform.lowering()).collect();
            let reader = Reader { files: &self.check.run.files, front_ends };
            let written = reader.read(&self.file)?;
            let loaded = reader.parse(&written)?;
            return Ok((written, loaded, transform, self.check.settings()?));
        }
        let bytes = fs::read(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let case = affirun::fuzzing::Case::from_artifact(&bytes);
        let is_given = self.transform.against.is_some() || self.transform.fusion.is_some();
        let transform =
            if is_given { transform } else { affirun::Transform::fusion(case.options.clone()).into() };
        let mut settings = case.settings();
        settings.trials = Settings::default().trials;
        let source = Source::new("input.mlir", case.module.to_string());
        Ok((source.clone(), Loaded { source, module: case.module }, transform, settings))
    }
}
