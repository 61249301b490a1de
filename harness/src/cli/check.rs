//! `affirun check`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use affirun::html::{Comparison, Suite};
use affirun::{Doubt, Outcome, Report, Settings, Source, Transform, Verdict};
use affirun_ir::Module;
use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::flags::{CheckFlags, FileFlags, HtmlFlag, JsonFlag, TransformFlags};
use super::progress::Activity;
use super::{Status, output};

/// Say whether a transformed program does what its source does, and if not, why
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun check kernel.mlir --against 'mlir-opt --affine-loop-fusion'
  affirun check before.mlir after.mlir
  affirun check test/ --split-input-file --fusion 'mode=producer maximal'

With no TARGET and no --against, the transform is the built-in fusion pass.")]
pub struct Args {
    /// The program, or a folder of .mlir files; - is standard input
    source: PathBuf,
    /// The transformed program, or a folder with files of the same names
    #[arg(conflicts_with_all = ["against", "fusion"])]
    target: Option<PathBuf>,
    /// Take each part between `// -----` lines as a program of its own
    #[arg(long)]
    split_input_file: bool,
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
    files: &'a FileFlags,
    transform: Transform,
    settings: Settings,
    /// Whether the target is shown whatever the verdict.
    shows_target: bool,
}

/// A report, with the target's text if its positions are in one.
struct Checked {
    report: Report,
    target: Option<Source>,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let is_piped = |path: &Path| path == Path::new("-");
    ensure!(
        !(is_piped(&args.source) && args.target.as_deref().is_some_and(is_piped)),
        "only one file can be -"
    );
    let (mut settings, activity) = (args.check.settings()?, Activity::new());
    settings.progress = Some(activity.progress());
    let mut transform = args.transform.transform()?;
    // The flag drops an assumption, which the built-in pass must then not make either.
    if let Some(mut options) = transform.fusion_options().filter(|_| args.transform.fusion.is_none()).cloned()
    {
        options.args_may_alias = settings.alias_args;
        transform = Transform::fusion(options);
    }
    let checker =
        Checker { files: &args.check.run.files, transform, settings, shows_target: args.html.is_given() };
    if args.split_input_file || args.source.is_dir() {
        return checker.suite(&args, &activity);
    }
    let (source, module) = checker.files.load(&args.source)?;
    args.check.run.check_stub_names(&module)?;
    let target = args.target.as_deref().map(|path| checker.files.read(path)).transpose()?;
    let Checked { report, target } = checker.check(&source, &module, target)?;
    drop(activity);
    if args.json.json {
        output::json(&json!(report))?;
    } else {
        output::say(report.render_styled(&source, target.as_ref()))?;
    }
    let comparison =
        Comparison { report: &report, source: &source, target: target.as_ref(), settings: &checker.settings };
    args.html.write(|| comparison.page(checker.command(&args)))?;
    Ok(report.verdict().into())
}

impl Checker<'_> {
    /// The transform's command line, unless the target was given.
    fn command(&self, args: &Args) -> Option<String> {
        args.target.is_none().then(|| self.transform.to_string())
    }

    fn check(&self, source: &Source, module: &Module, target: Option<Source>) -> anyhow::Result<Checked> {
        let checked = match target {
            Some(target) => {
                let report = affirun::compare(module, &self.files.parse(&target)?, &self.settings);
                Checked { report, target: Some(target) }
            }
            None => self.transform_and_check(source, module),
        };
        let functions = checked.report.functions().iter().map(|function| &function.conclusion);
        let doubts = functions.filter_map(|it| {
            if let affirun::Conclusion::Inconclusive(doubt) = it { Some(doubt) } else { None }
        });
        match doubts.chain(checked.report.doubt()).find(|doubt| doubt.name() == "bad-input") {
            Some(Doubt::Stopped { stop, .. }) => bail!("{}", stop.reason),
            Some(doubt) => bail!("{doubt}"),
            None => Ok(checked),
        }
    }

    fn transform_and_check(&self, source: &Source, module: &Module) -> Checked {
        let outcome = self.transform.apply_text(module, source.text());
        let text = |outcome: &Outcome| outcome.text().map(|text| Source::new("<target>", text));
        let report = affirun::judge(module, &outcome, &self.settings);
        if !matches!(&outcome, Outcome::Output(output) if output.text.is_none()) {
            return Checked { report, target: text(&outcome) };
        }
        // The built-in pass gives no text. One is made only if there is something to show in it.
        let verdict = report.verdict();
        let shown = text(&outcome).filter(|_| self.shows_target || verdict == Verdict::Miscompile).and_then(
            |target| {
                let report = affirun::compare(module, &self.files.parse(&target).ok()?, &self.settings);
                (report.verdict() == verdict).then_some(Checked { report, target: Some(target) })
            },
        );
        shown.unwrap_or(Checked { report, target: None })
    }

    /// Checks every program of a folder or a split file, and ends with a summary.
    fn suite(&self, args: &Args, activity: &Activity) -> anyhow::Result<Status> {
        let paths = affirun::mlir_files(&args.source)
            .with_context(|| format!("cannot read {}", args.source.display()))?;
        ensure!(!paths.is_empty(), "{} has no .mlir file", args.source.display());
        let mut summary = Summary { is_json: args.json.json, ..Summary::default() };
        let mut page = args.html.is_given().then(Suite::default);
        let mut add = |name: &str, checked: anyhow::Result<(&Source, Checked)>| {
            match (&mut page, &checked) {
                (Some(page), Ok((source, Checked { report, target }))) => {
                    page.add(
                        name,
                        Comparison { report, source, target: target.as_ref(), settings: &self.settings },
                    );
                }
                (Some(page), Err(error)) => page.add_error(name, &format!("{error:#}")),
                (None, _) => {}
            }
            activity.suspend(|| summary.add(name, checked))
        };
        for path in paths {
            match self.programs(args, &path) {
                Ok(programs) => {
                    for (source, target) in programs {
                        let name = if args.split_input_file {
                            format!("{}:{}", source.name(), source.first_line())
                        } else {
                            source.name().into()
                        };
                        let checked =
                            self.files.parse(&source).and_then(|module| self.check(&source, &module, target));
                        add(&name, checked.map(|checked| (&source, checked)))?;
                    }
                }
                Err(error) => add(&path.display().to_string(), Err(error))?,
            }
        }
        let status = activity.suspend(|| summary.finish())?;
        let title = args.source.display().to_string();
        args.html.write(|| page.unwrap_or_default().page(&title, self.command(args)))?;
        Ok(status)
    }

    /// The programs of one file, each with its target if that is given.
    fn programs(&self, args: &Args, path: &Path) -> anyhow::Result<Vec<(Source, Option<Source>)>> {
        let parts =
            |file: Source| if args.split_input_file { file.split(Source::MARKER) } else { vec![file] };
        let sources = parts(self.files.read(path)?);
        let Some(root) = &args.target else {
            return Ok(sources.into_iter().map(|source| (source, None)).collect());
        };
        let below = path.strip_prefix(&args.source).ok().filter(|_| args.source.is_dir());
        let targets = parts(self.files.read(&below.map_or(root.clone(), |below| root.join(below)))?);
        ensure!(
            sources.len() == targets.len(),
            "it has {} parts and its target {}",
            sources.len(),
            targets.len()
        );
        Ok(sources.into_iter().zip(targets.into_iter().map(Some)).collect())
    }
}

/// The counts of a suite so far.
#[derive(Default)]
struct Summary {
    is_json: bool,
    programs: Vec<serde_json::Value>,
    verdicts: BTreeMap<Verdict, u64>,
    reasons: BTreeMap<&'static str, u64>,
    proved: u64,
    errors: u64,
}

impl Summary {
    fn add(&mut self, name: &str, checked: anyhow::Result<(&Source, Checked)>) -> io::Result<()> {
        let (source, Checked { report, target }) = match checked {
            Ok(checked) => checked,
            Err(error) => {
                self.errors += 1;
                self.programs.push(json!({ "name": name, "error": format!("{error:#}") }));
                super::fail(&error);
                return if self.is_json { Ok(()) } else { output::say(format_args!("{name}: not checked")) };
            }
        };
        let verdict = report.verdict();
        *self.verdicts.entry(verdict).or_default() += 1;
        self.proved += u64::from(report.proved());
        report.doubt().into_iter().for_each(|doubt| *self.reasons.entry(doubt.name()).or_default() += 1);
        if self.is_json {
            let mut object = json!(report);
            object["name"] = name.into();
            self.programs.push(object);
            Ok(())
        } else if verdict.is_finding() {
            output::say(format_args!("{name}: {}\n", report.render_styled(source, target.as_ref())))
        } else {
            output::say(format_args!("{name}: {0}{verdict}{0:#}: {1}", verdict.style(), report.headline()))
        }
    }

    fn finish(self) -> io::Result<Status> {
        let checked: u64 = self.verdicts.values().sum();
        let worst = self.verdicts.keys().copied().max().unwrap_or(Verdict::Inconclusive);
        let worst = if self.errors > 0 { worst.max(Verdict::Inconclusive) } else { worst };
        if self.is_json {
            output::json(&json!({
                "verdict": worst,
                "proved": self.errors == 0 && self.proved == checked,
                "counts": self.verdicts,
                "reasons": self.reasons,
                "errors": self.errors,
                "programs": self.programs,
            }))?;
        } else {
            let total = checked + self.errors;
            output::say(format_args!("\n{total} program{}", if total == 1 { "" } else { "s" }))?;
            for (verdict, count) in &self.verdicts {
                let detail = match verdict {
                    Verdict::Agree => format!(" ({} proved)", self.proved),
                    Verdict::Inconclusive => {
                        format!(
                            " ({})",
                            Vec::from_iter(self.reasons.iter().map(|(why, count)| format!("{count} {why}")))
                                .join(", ")
                        )
                    }
                    _ => String::new(),
                };
                output::say(format_args!("{count:>6} {0}{verdict}{0:#}{detail}", verdict.style()))?;
            }
            if self.errors > 0 {
                output::say(format_args!("{:>6} not checked, for an error in the input", self.errors))?;
            }
        }
        Ok(if self.errors > 0 && !worst.is_finding() { Status::BadInput } else { worst.into() })
    }
}
