//! `affirun fuzz`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use affirun::html::campaign_page;
use affirun::{Campaign, Event, Listed, Refusal, Shard, Source, Stop, StubKind, Summary, Verdict};
use affirun_campaign::{MLIR_PASSES, pipelines_in, with_pipeline};
use affirun_driver::Transform;
use anyhow::Context;
use indicatif::ProgressBar;
use signal_hook::consts::TERM_SIGNALS;

use super::flags::{HtmlFlag, JsonFlag, TransformFlags, command, duration, fraction};
use super::generate::FeatureFlags;
use super::{Status, output};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// Generated programs take a compiler milliseconds.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// How often progress is written where it cannot be redrawn, as in a CI log.
const LOG_EVERY: Duration = Duration::from_secs(5);
const LIST_SIZE: u64 = 1 << 20;

/// Test a transform on generated programs, and keep one reduced finding for each cause
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun fuzz --against 'mlir-opt-22 --affine-loop-fusion' --time 30s --out found
  affirun fuzz --against 'new/mlir-opt --cse' --baseline 'old/mlir-opt --cse'
  affirun fuzz --against mlir-opt-22 --sweep --time 1h --known last-night --out tonight
  affirun fuzz --all-options --runs 1000000")]
pub struct Args {
    /// Stop after this long, reduction included [default: 60s, unless --runs is given]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    /// Stop after this many programs, counted over all shards and earlier runs into the same folder
    #[arg(long, value_name = "N")]
    runs: Option<u64>,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "J", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Which sequence of programs to generate
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Check only share K of N; `affirun merge` joins the shards' folders
    #[arg(long, value_name = "K/N", default_value_t)]
    shard: Shard,
    /// The folder for findings; one that holds this campaign is resumed [default: a new affirun-fuzz-N]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// An earlier campaign's folder, or a folder of programs: its causes are not new, and those that pass now are listed as fixed
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Leave findings unreduced, one for each symptom
    #[arg(long)]
    no_reduce: bool,
    /// Also write each finding as lit tests: test.mlir, and test-no-jit.mlir, which needs no mlir-runner
    #[arg(long)]
    lit: bool,
    /// What functions without a body do: havoc, read or retain [default: drawn for each program]
    #[arg(long, value_name = "KIND")]
    stub: Option<StubKind>,
    /// Let floats differ by this fraction, for passes that may reassociate
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    tolerance: f64,
    #[command(flatten)]
    json: JsonFlag,
    #[command(flatten)]
    html: HtmlFlag,
    #[command(flatten)]
    transform: TransformFlags,
    /// Draw the built-in pass's options anew for each program
    #[arg(long, conflicts_with_all = ["against", "fusion"], help_heading = "Transform")]
    all_options: bool,
    /// A command whose failures are not new, such as the compiler before a patch
    #[arg(long, value_name = "CMD", help_heading = "Transform")]
    baseline: Option<String>,
    /// Test the --against tool under each pipeline in FILE, one on a line [default: MLIR's meaning-preserving passes]
    #[arg(long, value_name = "FILE", requires = "against", help_heading = "Transform")]
    sweep: Option<Option<PathBuf>>,
    /// Print the pipelines that --sweep tests by default, and test nothing
    #[arg(long, exclusive = true, help_heading = "Transform")]
    list_pipelines: bool,
    #[command(flatten)]
    features: FeatureFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    if args.list_pipelines {
        output::say(MLIR_PASSES.trim_end())?;
        return Ok(Status::Fine);
    }
    args.html.check(args.out.as_deref())?;
    args.out.as_deref().map(output::check_folder).transpose()?;
    if args.no_reduce && !args.known.is_empty() {
        output::tell(
            "warning: with --no-reduce, a new miscompile that has the symptom of a known one is not new",
        );
    }
    let (stop, interrupted) = stop_on_signals()?;
    let time = args.time.or(args.runs.is_none().then_some(DEFAULT_TIME));
    let stop = time.map_or(stop.clone(), |time| stop.within(time));
    let campaign = args.campaign(&stop)?;
    let folder = args.out.clone().map_or_else(new_folder, Ok)?;
    let mut progress = Progress { bar: ProgressBar::new_spinner(), logged: Instant::now() };
    let summary = campaign.run(&folder, &stop, |event| progress.show(event));
    progress.bar.finish_and_clear();
    if args.out.is_none()
        && summary
            .as_ref()
            .map_or(!folder.join("findings").exists(), |it| it.failed == 0 && it.findings.is_empty())
    {
        fs::remove_dir_all(&folder).ok();
    }
    let summary = summary?;
    if interrupted.load(Ordering::Relaxed) && folder.exists() {
        output::tell(format_args!("stopped; the same command with --out {} resumes", folder.display()));
    }
    let status = print(&summary, &args.json)?;
    args.html.write(|| campaign_page(&summary))?;
    Ok(status)
}

impl Args {
    /// Each transform to test, with its baseline.
    fn subjects(&self, stop: &Stop) -> anyhow::Result<Vec<(Transform, Option<Transform>)>> {
        let transform = Transform::from(self.transform.transform(stop)?);
        let baseline =
            self.baseline.as_deref().map(|line| command(line, self.transform.timeout, stop)).transpose()?;
        let (Some(file), Some(tool)) = (&self.sweep, transform.as_command()) else {
            return Ok(vec![(transform, baseline.map(Into::into))]);
        };
        let list =
            file.as_ref().map_or(Ok(Source::new("", MLIR_PASSES)), |file| Source::read(file, LIST_SIZE))?;
        let mut subjects = Vec::new();
        for (number, line) in pipelines_in(list.text()) {
            let running = |tool| with_pipeline(tool, line, stop).map(Transform::from);
            match running(tool)
                .and_then(|transform| Ok((transform, baseline.as_ref().map(running).transpose()?)))
            {
                Ok(subject) => subjects.push(subject),
                Err(_) if stop.is_reached() && !subjects.is_empty() => break,
                // Another release, or a downstream tool, has only some of MLIR's passes.
                Err(_) if file.is_none() => {
                    output::tell(format_args!("skipped, since it does not run: {line}"))
                }
                Err(error) => return Err(error).context(format!("{}:{number}", list.name())),
            }
        }
        Ok(subjects)
    }

    fn campaign(&self, stop: &Stop) -> anyhow::Result<Campaign> {
        let limited = |it: Transform| it.with_timeout(self.transform.timeout.unwrap_or(DEFAULT_TIMEOUT));
        let add = |campaign: Option<Campaign>, (transform, baseline): (Transform, Option<Transform>)| {
            let campaign = match campaign {
                Some(campaign) => campaign.and(limited(transform)),
                None => Campaign::new(limited(transform)),
            };
            Some(baseline.map(limited).into_iter().fold(campaign, Campaign::with_baseline))
        };
        let mut campaign =
            self.subjects(stop)?.into_iter().fold(None, add).context("there is no pipeline to sweep")?;
        campaign.catalogue = affirun::cite;
        campaign.known = self.known.clone();
        campaign.families = self.features.families();
        campaign.variants = self.all_options.then_some(affirun::fuzzing::ALL_OPTIONS);
        campaign.seed = self.seed;
        campaign.features = self.features.features();
        campaign.stub = self.stub;
        campaign.tolerance = self.tolerance;
        campaign.runs = self.runs;
        campaign.shard = self.shard;
        campaign.jobs = self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into())).unwrap_or(campaign.jobs);
        campaign.reduce_for = campaign.reduce_for.filter(|_| !self.no_reduce);
        campaign.lit = self.lit;
        Ok(campaign)
    }
}

/// Has Ctrl-C and `kill` ask for a stop, and raise the flag.
pub fn stop_on_signals() -> io::Result<(Stop, Arc<AtomicBool>)> {
    let flag = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok((Stop::on(flag.clone()), flag))
}

fn new_folder() -> anyhow::Result<PathBuf> {
    let mut made = (1_u32..)
        .map(|number| PathBuf::from(format!("affirun-fuzz-{number}")))
        .map(|path| fs::create_dir(&path).map(|()| path));
    let first =
        made.find(|made| !made.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists));
    first.transpose().ok().flatten().context("cannot create a folder for findings here; name one with --out")
}

struct Progress {
    bar: ProgressBar,
    logged: Instant,
}

impl Progress {
    fn show(&mut self, event: Event) {
        match event {
            Event::Found(Listed { verdict, title, dir, new: true, .. }) => {
                self.bar
                    .suspend(|| output::tell(format_args!("found {verdict}: {title} ({})", dir.display())));
            }
            Event::Progress(summary) if !self.bar.is_hidden() => self.bar.set_message(totals(summary)),
            Event::Progress(summary) if self.logged.elapsed() > LOG_EVERY => {
                self.logged = Instant::now();
                output::tell(totals(summary));
            }
            _ => {}
        }
    }
}

fn totals(summary: &Summary) -> String {
    let Summary { programs, seconds, failed, .. } = *summary;
    let share = |count: u64| 100.0 * count as f64 / programs.max(1) as f64;
    let (findings, new) = (summary.findings.len(), summary.findings.iter().filter(|it| it.new).count());
    format!(
        "{programs} programs in {seconds:.1} s ({:.0}/s), {:.0}% changed, {:.1}% inconclusive, {failed} failed, {findings} finding{}{}",
        programs as f64 / seconds.max(1e-3),
        share(summary.changed),
        share(summary.inconclusive),
        if findings == 1 { "" } else { "s" },
        if new < findings { format!(", {new} new") } else { String::new() },
    )
}

/// Prints a campaign's results, and gives the status that goes with them.
pub fn print(summary: &Summary, json: &JsonFlag) -> anyhow::Result<Status> {
    for Refusal { command, message, sample, .. } in &summary.refusals {
        output::tell(format_args!("`{command}` refused most programs: {message}\nOne of them:\n{sample}"));
    }
    if json.json {
        output::json(&serde_json::to_value(summary)?)?;
        return Ok(summary.verdict().into());
    }
    let mut lines = vec![totals(summary), format!("{:.0} ops executed per program", summary.ops_per_program)];
    let families = summary.families.iter().filter(|(_, count)| **count > 0);
    let families: Vec<_> = families.map(|(family, count)| format!("{count} {family}")).collect();
    lines.extend((families.len() > 1).then(|| format!("families: {}", families.join(", "))));
    lines.extend(
        (summary.shared > 0).then(|| format!("the baseline shares {} of the failures", summary.shared)),
    );
    if summary.inconclusive > 0 {
        let reasons: Vec<_> =
            summary.inconclusive_reasons.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        lines.push(format!("inconclusive: {}", reasons.join(", ")));
    }
    if summary.unconfirmed > 0 {
        lines.push(format!(
            "{} of the failures did not recur when run alone, and are no findings",
            summary.unconfirmed
        ));
    }
    if summary.waiting > 0 && summary.verdict() == Verdict::Inconclusive {
        lines.push(format!(
            "{} of the failures could not be confirmed in time, as happens with hangs; the same command with the same --out goes on with them",
            summary.waiting
        ));
    }
    if summary.changed == 0 && summary.programs > summary.failed + summary.inconclusive {
        lines.push("the transform changed no program, so little of it was tested".into());
    }
    for findings in summary.findings.chunk_by(|a, b| a.new == b.new) {
        let (folder, age) = (
            findings[0].dir.parent().unwrap_or(Path::new("")),
            if findings[0].new { "" } else { "not new, " },
        );
        lines.push(format!("\n{:>6}  {:>5}  {age}in {}", "count", "lines", folder.display()));
        lines.extend(findings.iter().map(row));
    }
    for (label, paths) in [("fixed", &summary.fixed), ("known, and not judged", &summary.unjudged)] {
        lines.extend((!paths.is_empty()).then(|| format!("\n{label}:\n  {}", paths.join("\n  "))));
    }
    output::say(lines.join("\n"))?;
    Ok(summary.verdict().into())
}

fn row(Listed { count, lines, dir, title, case, issue, .. }: &Listed) -> String {
    let name = dir.file_name().map_or(dir.as_path(), Path::new).display();
    let issue = issue.as_ref().map(|issue| format!(", {issue}")).unwrap_or_default();
    let case =
        case.as_ref().map(|case| format!("\n{:15}like the known case {case}{issue}", "")).unwrap_or_default();
    format!("{count:6}  {lines:5}  {name}\n{:15}{title}{case}", "")
}
