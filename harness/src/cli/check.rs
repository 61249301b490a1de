//! `affirun check`.

use std::path::{Path, PathBuf};

use affirun::html::Comparison;
use affirun::{Doubt, Outcome, Settings, Source, Stop, Transform, Verdict, lit};
use affirun_campaign::Judged;
use affirun_driver::{Command, Unread};
use affirun_ir::Module;
use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::flags::{CheckFlags, HtmlFlag, JsonFlag, TransformFlags};
use super::progress::Activity;
use super::reader::{Loaded, Reader, lowering_note};
use super::suite::{Entry, Expected, RunLines, Summary};
use super::{Status, output};

const TARGET: &str = "<target>";

/// Say whether a transformed program does what its source does, and if not, why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun check kernel.mlir --against 'mlir-opt --affine-loop-fusion'
  affirun check before.mlir after.mlir
  affirun check test/ --split-input-file --fusion 'mode=producer maximal'
  affirun check mlir/test/Dialect/SCF --run-lines --mlir-opt build/bin/mlir-opt

With no TARGET and no --against, the transform is the built-in fusion pass.")]
// A suite holds programs at real sizes, which must not hold up the thousands of others.
#[command(mut_arg("budget", |arg| arg.default_value_if("run_lines", "true", "10M")))]
#[command(mut_arg("max_solver_work", |arg| arg.default_value_if("run_lines", "true", "200K")))]
#[command(mut_arg("timeout", |arg| arg.default_value_if("run_lines", "true", "20s")))]
pub struct Args {
    /// The program, or a folder of .mlir files; - is standard input
    source: PathBuf,
    /// The transformed program, or a folder with files of the same names
    #[arg(conflicts_with_all = ["against", "fusion"])]
    target: Option<PathBuf>,
    /// Take each part between `// -----` lines as a program of its own
    #[arg(long)]
    split_input_file: bool,
    /// Transform each lit test as its own RUN lines say, or a crash reproducer by its pipeline
    #[arg(long, conflicts_with_all = ["target", "against", "fusion"])]
    run_lines: bool,
    /// The compiler that stands for mlir-opt in RUN lines; nothing else in them is run [default: mlir-opt]
    #[arg(long, value_name = "PROGRAM", requires = "run_lines")]
    mlir_opt: Option<String>,
    /// A list of the suite's known findings; the status is then 1 only for another one, and else 0
    #[arg(long, value_name = "FILE", requires = "run_lines")]
    expected: Option<PathBuf>,
    /// Write the findings of this run into that list
    #[arg(long, requires = "expected")]
    update_expected: bool,
    /// How many threads judge a suite's parts [default: one for each core]
    #[arg(long, short, value_name = "J", requires = "run_lines", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    #[command(flatten)]
    transform: TransformFlags,
    #[command(flatten)]
    check: CheckFlags,
    #[command(flatten)]
    json: JsonFlag,
    #[command(flatten)]
    html: HtmlFlag,
}

/// What checks one program after another.
struct Checker<'a> {
    args: &'a Args,
    reader: Reader<'a>,
    transform: &'a Transform,
    lowering: Option<&'a Command>,
    settings: &'a Settings,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let is_piped = |path: &Path| path == Path::new("-");
    ensure!(
        !(is_piped(&args.source) && args.target.as_deref().is_some_and(is_piped)),
        "only one file can be -"
    );
    args.html.check(None)?;
    let (mut settings, activity) = (args.check.settings()?, Activity::new());
    let lowering = args.check.run.lowering.command(args.transform.timeout, &Stop::default())?;
    let lowering = lowering.as_ref();
    if args.run_lines {
        return run_lines(&args, &settings, lowering, &activity);
    }
    settings.progress = Some(activity.progress());
    let mut transform = args.transform.transform(&Stop::default())?;
    // The flag drops an assumption, which the built-in pass must then not make either.
    if let Some(mut options) = transform.fusion_options().filter(|_| args.transform.fusion.is_none()).cloned()
    {
        options.args_may_alias = settings.alias_args;
        transform = Transform::fusion(options);
    }
    let front_ends = transform.as_command().into_iter().chain(lowering).collect();
    let reader = Reader { files: &args.check.run.files, front_ends };
    let checker = Checker { args: &args, reader, transform: &transform, lowering, settings: &settings };
    if args.split_input_file || args.source.is_dir() {
        return checker.suite(&activity);
    }
    let source = checker.reader.read(&args.source)?;
    checker.mention_run_lines(&source);
    let target = args.target.as_deref().map(|path| checker.reader.read(path)).transpose()?;
    let Judged { report, source, target } = checker.check(&source, target, true)?;
    drop(activity);
    if args.json.json {
        let mut object = json!(report);
        object["lowered_with"] = json!(lowering.map(Command::to_string));
        output::json(&object)?;
    } else {
        output::say(report.render_styled(&source, target.as_ref()))?;
        lowering
            .map(|it| output::say(format_args!("note: both sides were {}", lowering_note(it))))
            .transpose()?;
    }
    let comparison =
        Comparison { report: &report, source: &source, target: target.as_ref(), settings: &settings };
    args.html.write(|| comparison.page(checker.command()))?;
    Ok(report.verdict().into())
}

impl Args {
    fn files(&self) -> anyhow::Result<Vec<PathBuf>> {
        let paths = affirun::mlir_files(&self.source);
        let paths = paths.with_context(|| format!("cannot read {}", self.source.display()))?;
        ensure!(!paths.is_empty(), "{} has no .mlir file", self.source.display());
        Ok(paths)
    }

    fn summary<'a>(&self, settings: &'a Settings, lowering: Option<&'a Command>) -> Summary<'a> {
        Summary::new(settings, lowering, self.json.json, self.html.is_given())
    }

    fn finish(
        &self,
        summary: Summary,
        command: Option<String>,
        activity: &Activity,
    ) -> anyhow::Result<Status> {
        let status = activity.suspend(|| summary.print())?;
        self.html.write(|| summary.page(&self.source.display().to_string(), command))?;
        Ok(status)
    }
}

fn run_lines(
    args: &Args,
    settings: &Settings,
    lowering: Option<&Command>,
    activity: &Activity,
) -> anyhow::Result<Status> {
    let mut summary = args.summary(settings, lowering);
    let expected =
        args.expected.as_deref().map(|list| Expected::open(list, &args.source, args.update_expected));
    summary.expected = expected.transpose()?;
    let mut compiler = Command::of_program(args.mlir_opt.as_deref().unwrap_or("mlir-opt"))?;
    compiler.timeout = args.transform.timeout.unwrap_or(compiler.timeout);
    let compiler = compiler.probed().context("--mlir-opt names the compiler that is to run the tests")?;
    ensure!(compiler.takes_flags(), "`{compiler}` does not take the flags of mlir-opt");
    let reader = Reader { files: &args.check.run.files, front_ends: vec![&compiler] };
    let suite =
        RunLines { compiler: &compiler, reader, lowering, settings, splits_all: args.split_input_file };
    suite.check(&args.files()?, args.jobs.map_or(0, Into::into), |entry| {
        activity.suspend(|| summary.add(entry))
    })?;
    summary.expected.as_ref().filter(|_| args.update_expected).map(Expected::write).transpose()?;
    let command = format!("the RUN lines, with {compiler}");
    args.finish(summary, described(Some(command), lowering), activity)
}

fn described(transform: Option<String>, lowering: Option<&Command>) -> Option<String> {
    let parts: Vec<_> = transform.into_iter().chain(lowering.map(lowering_note)).collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

impl Checker<'_> {
    /// The transform's command line, unless the target was given, and the lowering's.
    fn command(&self) -> Option<String> {
        described(self.args.target.is_none().then(|| self.transform.to_string()), self.lowering)
    }

    /// Says so, and returns true, if the user may think that the file's own passes are being checked.
    fn mention_run_lines(&self, file: &Source) -> bool {
        let is_ours = self.args.target.is_none() && self.transform.as_command().is_none();
        let is_due = is_ours && lit::has_run_lines(file.text());
        if is_due {
            output::tell(format_args!(
                "note: {} has RUN lines, but the built-in fusion pass is the one being checked; --run-lines checks them",
                file.name()
            ));
        }
        is_due
    }

    fn check(&self, source: &Source, target: Option<Source>, is_alone: bool) -> anyhow::Result<Judged> {
        let parse = |source| {
            let loaded = self.reader.parse(source)?;
            is_alone.then(|| self.args.check.run.check_stub_names(&loaded.module)).transpose()?;
            anyhow::Ok(loaded)
        };
        let judged = match (self.lowering, target) {
            (Some(lowering), target) => self.check_lowered(lowering, source, target)?,
            (None, Some(target)) => {
                let (before, after) = (parse(source)?, self.reader.parse(&target)?);
                let report = affirun::compare(&before.module, &after.module, self.settings);
                Judged { report, source: before.source, target: Some(after.source) }
            }
            (None, None) => match parse(source) {
                Ok(loaded) => self.transform_and_check(source, &loaded),
                // What we cannot read may still crash the command.
                Err(error) if error.is::<Unread>() => {
                    match self.transform.apply_text(&Module::default(), source.text()) {
                        Outcome::Output(_) | Outcome::Refused(_) => {
                            self.failed(source, &Outcome::Refused(format!("{error:#}")))
                        }
                        outcome => self.failed(source, &outcome),
                    }
                }
                Err(error) => return Err(error),
            },
        };
        let functions = judged.report.functions().iter().map(|function| &function.conclusion);
        let doubts = functions.filter_map(|it| {
            if let affirun::Conclusion::Inconclusive(doubt) = it { Some(doubt) } else { None }
        });
        match doubts.chain(judged.report.doubt()).find(|doubt| doubt.name() == "bad-input") {
            Some(Doubt::Stopped { stop, .. }) => bail!("{}", stop.reason),
            Some(doubt) => bail!("{doubt}"),
            None => Ok(judged),
        }
    }

    fn failed(&self, source: &Source, outcome: &Outcome) -> Judged {
        Judged::of(source, &Module::default(), outcome, TARGET, self.settings)
    }

    /// Neither side need be text that we read.
    fn check_lowered(
        &self,
        lowering: &Command,
        source: &Source,
        target: Option<Source>,
    ) -> anyhow::Result<Judged> {
        let printed = match (target, self.transform.as_command()) {
            (Some(target), _) => Ok(target),
            (None, Some(command)) => command.print(&[], source.text()).map(|text| Source::new(TARGET, text)),
            (None, None) => match self.transform.apply(&self.reader.parse(source)?.module) {
                Outcome::Output(output) => Ok(Source::new(TARGET, output.module.generic().to_string())),
                outcome => Err(outcome.into()),
            },
        };
        let judged = match printed {
            Ok(target) => Judged::lowered(lowering, source, &target, self.settings),
            Err(outcome) => self.failed(source, &outcome),
        };
        // A text that neither we nor a front end can read is bad input.
        match matches!(judged.report.doubt(), Some(Doubt::Refused(_))).then(|| self.reader.parse(source)) {
            Some(Err(error)) if !error.is::<Unread>() => Err(error),
            _ => Ok(judged),
        }
    }

    fn transform_and_check(&self, written: &Source, Loaded { source, module }: &Loaded) -> Judged {
        let outcome = self.transform.apply_text(module, written.text());
        if !matches!(&outcome, Outcome::Output(output) if output.text.is_none()) {
            return Judged::of(source, module, &outcome, TARGET, self.settings);
        }
        // The built-in pass gives no text. One is made only if there is something to show in it.
        let report = affirun::judge(module, &outcome, self.settings);
        let verdict = report.verdict();
        let is_shown = self.args.html.is_given() || verdict == Verdict::Miscompile;
        let shown = is_shown.then(|| outcome.text()).flatten().and_then(|text| {
            let target = Source::new(TARGET, text);
            let report = affirun::compare(module, &self.reader.files.parse(&target).ok()?, self.settings);
            (report.verdict() == verdict).then_some((report, Some(target)))
        });
        let (report, target) = shown.unwrap_or((report, None));
        Judged { report, source: source.clone(), target }
    }

    /// Checks every program of a folder or a split file, and ends with a summary.
    fn suite(&self, activity: &Activity) -> anyhow::Result<Status> {
        let (mut summary, mut is_mentioned) = (self.args.summary(self.settings, self.lowering), false);
        let mut add = |name, checked| activity.suspend(|| summary.add(Entry::new(name, checked)));
        for path in self.args.files()? {
            match self.programs(&path) {
                Ok(programs) => {
                    for (source, target) in programs {
                        is_mentioned = is_mentioned || self.mention_run_lines(&source);
                        let name = if self.args.split_input_file {
                            format!("{}:{}", source.name(), source.first_line())
                        } else {
                            source.name().into()
                        };
                        add(name, self.check(&source, target, false))?;
                    }
                }
                Err(error) => add(path.display().to_string(), Err(error))?,
            }
        }
        self.args.finish(summary, self.command(), activity)
    }

    /// The programs of one file, each with its target if that is given.
    fn programs(&self, path: &Path) -> anyhow::Result<Vec<(Source, Option<Source>)>> {
        let Args { source, target, split_input_file, .. } = self.args;
        let parts = |file: Source| if *split_input_file { file.split(Source::MARKER) } else { vec![file] };
        let sources = parts(self.reader.read(path)?);
        let Some(root) = target else {
            return Ok(sources.into_iter().map(|source| (source, None)).collect());
        };
        let below = path.strip_prefix(source).ok().filter(|_| source.is_dir());
        let targets = parts(self.reader.read(&below.map_or(root.clone(), |below| root.join(below)))?);
        ensure!(
            sources.len() == targets.len(),
            "it has {} parts and its target {}",
            sources.len(),
            targets.len()
        );
        Ok(sources.into_iter().zip(targets.into_iter().map(Some)).collect())
    }
}
