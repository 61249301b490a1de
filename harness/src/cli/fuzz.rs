//! `affirun fuzz`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use affirun::html::campaign_page;
use affirun::{Campaign, Event, Listed, Shard, Stop, StubKind, Summary, Transform};
use anyhow::Context;
use indicatif::ProgressBar;
use signal_hook::consts::TERM_SIGNALS;

use super::flags::{HtmlFlag, JsonFlag, TransformFlags, duration, fraction};
use super::generate::FeatureFlags;
use super::{Status, output};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// Generated programs take a compiler milliseconds.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// How often progress is written where it cannot be redrawn, as in a CI log.
const LOG_EVERY: Duration = Duration::from_secs(5);

/// Test a transform on generated programs, and keep one reduced finding for each cause
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun fuzz --against 'mlir-opt-22 --affine-loop-fusion' --time 30s --out found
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
    /// Leave findings unreduced, one for each symptom
    #[arg(long)]
    no_reduce: bool,
    /// Also write each finding as a lit test, test.mlir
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
    #[command(flatten)]
    features: FeatureFlags,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    args.html.check(args.out.as_deref())?;
    let (stop, interrupted) = stop_on_signals()?;
    let time = args.time.or(args.runs.is_none().then_some(DEFAULT_TIME));
    let stop = time.map_or(stop.clone(), |time| stop.within(time));
    let timeout = args.transform.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let campaign = args.campaign(args.transform.transform(&stop)?.with_timeout(timeout));
    let folder = args.out.clone().map_or_else(new_folder, Ok)?;
    let mut progress = Progress { bar: ProgressBar::new_spinner(), logged: Instant::now() };
    let summary = campaign.run(&folder, &stop, |event| progress.show(event));
    progress.bar.finish_and_clear();
    if args.out.is_none() && summary.as_ref().map_or(!folder.join("findings").exists(), |it| it.failed == 0) {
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
    fn campaign(&self, transform: Transform) -> Campaign {
        let mut campaign = Campaign::new(transform);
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
        campaign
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
            Event::Found(Listed { verdict, title, dir, .. }) => {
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
    let findings = summary.findings.len();
    format!(
        "{programs} programs in {seconds:.1} s ({:.0}/s), {:.0}% changed, {:.1}% inconclusive, {failed} failed, {findings} finding{}",
        programs as f64 / seconds.max(1e-3),
        share(summary.changed),
        share(summary.inconclusive),
        if findings == 1 { "" } else { "s" },
    )
}

/// Prints a campaign's results, and gives the status that goes with them.
pub fn print(summary: &Summary, json: &JsonFlag) -> anyhow::Result<Status> {
    if json.json {
        output::json(&serde_json::to_value(summary)?)?;
        return Ok(summary.verdict().into());
    }
    let mut lines = vec![totals(summary), format!("{:.0} ops executed per program", summary.ops_per_program)];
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
    if summary.changed == 0 && summary.programs > summary.failed {
        lines.push("the transform changed no program, so little of it was tested".into());
    }
    if let Some(folder) = summary.findings.first().and_then(|finding| finding.dir.parent()) {
        lines.push(format!("\n{:>6}  {:>5}  in {}", "count", "lines", folder.display()));
        lines.extend(summary.findings.iter().map(row));
    }
    output::say(lines.join("\n"))?;
    Ok(summary.verdict().into())
}

fn row(Listed { count, lines, dir, title, .. }: &Listed) -> String {
    let name = dir.file_name().map_or(dir.as_path(), Path::new).display();
    format!("{count:6}  {lines:5}  {name:48}  {title}")
}
