//! Finding the pass of a pipeline that goes wrong.
//!
//! The passes run one by one, and the IR between them is kept in generic form, which can be read whatever
//! its dialects. Each stage that the interpreter can run is compared with the last such stage before it.

use affirun_driver::{Command, Pass, Pipeline, read_valid, without_files};
use affirun_ir::{Module, Visibility};

use crate::{CommandError, Outcome, Report, Settings, Source, Verdict, compare, judge};

const GENERIC: &str = "--mlir-print-op-generic";

/// Why a bisection cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BisectError {
    /// The command cannot be run.
    #[error(transparent)]
    Command(#[from] CommandError),
    /// The command is no `mlir-opt`.
    #[error("`{0}` lists no passes when given --dump-pass-pipeline; bisecting needs an mlir-opt")]
    NoPipeline(String),
    /// The tool does not accept the file.
    #[error("{0}")]
    Rejected(String),
}

/// What became of one pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// It left the IR as it was.
    Unchanged,
    /// Its output does what the last stage that could be run did.
    Agrees,
    /// Its output can be run, but there is nothing earlier to compare it with.
    FirstRunnable,
    /// Its output cannot be judged, for this reason.
    NotJudged(String),
    /// It goes wrong.
    Guilty,
}

/// The first pass that goes wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Culprit {
    /// The passes since the last stage that could be run; any but the last is a suspect too.
    pub passes: Vec<Pass>,
    /// The command that runs only them.
    pub command: String,
    /// Their input.
    pub before: String,
    /// Their output, if they gave one.
    pub after: Option<String>,
    /// What is wrong, in terms of those two texts.
    pub report: Report,
}

/// What [`bisect`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bisection {
    /// The passes that ran, in order.
    pub stages: Vec<(Pass, Stage)>,
    /// The pass that goes wrong, which is the last of them.
    pub culprit: Option<Culprit>,
    /// Why finding no culprit does not clear the pipeline.
    pub doubt: Option<String>,
}

impl Bisection {
    /// The culprit's verdict. Without one, it agrees if all passes ran and some of them could be judged.
    pub fn verdict(&self) -> Verdict {
        match (&self.culprit, &self.doubt) {
            (Some(culprit), _) => culprit.report.verdict(),
            (None, Some(_)) => Verdict::Inconclusive,
            (None, None) => Verdict::Agree,
        }
    }
}

/// A stage that the interpreter can run, and how many passes came before it.
struct Baseline {
    module: Module,
    text: String,
    passes: usize,
}

struct Bisector<'a> {
    pipeline: Pipeline,
    settings: &'a Settings,
    text: String,
    baseline: Option<Baseline>,
}

/// Runs the passes of an `mlir-opt` command line on a file in any dialect, until one goes wrong.
/// `on_stage` hears of each as it is judged.
pub fn bisect(
    source: &Source,
    command: &str,
    timeout: std::time::Duration,
    settings: &Settings,
    mut on_stage: impl FnMut(&Pass, &Stage),
) -> Result<Bisection, BisectError> {
    let mut command = Command::unchecked(command)?;
    command.timeout = timeout;
    let pipeline = Pipeline::of(&command).ok_or_else(|| {
        match Command::new(&command.with_words(without_files(command.words())).to_string()) {
            Ok(_) => BisectError::NoPipeline(command.to_string()),
            Err(error) => error.into(),
        }
    })?;
    let start = pipeline.tool.print(&[GENERIC], source.text()).map_err(|_| {
        BisectError::Rejected(pipeline.tool.log(&[], source.text()).trim().replace("<stdin>", source.name()))
    })?;
    let mut bisector = Bisector { pipeline, settings, text: start, baseline: None };
    bisector.judge(0);
    let mut bisection = Bisection { stages: Vec::new(), culprit: None, doubt: None };
    for (index, pass) in bisector.pipeline.passes.clone().into_iter().enumerate() {
        let stage = bisector.step(index, &mut bisection);
        on_stage(&pass, &stage);
        bisection.stages.push((pass, stage));
        if bisection.culprit.is_some() || bisection.doubt.is_some() {
            return Ok(bisection);
        }
    }
    bisection.doubt = bisector.doubt(source, &bisection.stages);
    Ok(bisection)
}

impl Bisector<'_> {
    fn step(&mut self, index: usize, bisection: &mut Bisection) -> Stage {
        let pass = &self.pipeline.passes[index];
        match self.pipeline.tool.running(pass).print(&[GENERIC], &self.text).map_err(|outcome| *outcome) {
            Ok(printed) if printed == self.text => {
                self.baseline
                    .iter_mut()
                    .filter(|last| last.passes == index)
                    .for_each(|last| last.passes += 1);
                Stage::Unchanged
            }
            Ok(printed) => {
                self.text = printed;
                let (stage, report) = self.judge(index + 1);
                bisection.culprit = report.and_then(|report| self.miscompile(index, report));
                stage
            }
            Err(Outcome::Refused(reason)) => {
                bisection.doubt = Some(format!("the pipeline stops at {}: {reason}", pass.name()));
                Stage::NotJudged(reason)
            }
            Err(outcome) => {
                bisection.culprit = Some(Culprit {
                    passes: vec![pass.clone()],
                    command: self.pipeline.tool.running(pass).to_string(),
                    before: self.custom_form(&self.text).unwrap_or_else(|| self.text.clone()),
                    after: outcome.text(),
                    report: judge(&Module::default(), &outcome, self.settings),
                });
                Stage::Guilty
            }
        }
    }

    /// Judges the present text, which `passes` passes have made. A report comes with a guilty stage.
    fn judge(&mut self, passes: usize) -> (Stage, Option<Report>) {
        let module = match read_valid(&self.text) {
            Ok(module) => module,
            Err(error) => return (Stage::NotJudged(format!("affirun cannot read it: {error}")), None),
        };
        let baseline = self.baseline.as_ref().filter(|baseline| keeps_signatures(&baseline.module, &module));
        let report = match baseline {
            Some(baseline) => judge(
                &baseline.module,
                &Outcome::of_valid(&baseline.module, module.clone(), self.text.clone()),
                self.settings,
            ),
            None => compare(&module, &module, self.settings),
        };
        let stage = match (report.verdict(), baseline) {
            (Verdict::Agree, Some(_)) => Stage::Agrees,
            (Verdict::Agree, None) => Stage::FirstRunnable,
            (verdict, Some(_)) if verdict.is_finding() => return (Stage::Guilty, Some(report)),
            _ => return (Stage::NotJudged(report.headline()), None),
        };
        self.baseline = Some(Baseline { module, text: self.text.clone(), passes });
        (stage, None)
    }

    /// The culprit for a difference between the baseline and the present text, in custom form if we can read that.
    fn miscompile(&self, index: usize, report: Report) -> Option<Culprit> {
        let baseline = self.baseline.as_ref()?;
        let in_custom_form = || {
            let (before, after) = (self.custom_form(&baseline.text)?, self.custom_form(&self.text)?);
            let again = compare(&read_valid(&before).ok()?, &read_valid(&after).ok()?, self.settings);
            (again.verdict() == report.verdict()).then_some((before, after, again))
        };
        let (before, after, report) =
            in_custom_form().unwrap_or((baseline.text.clone(), self.text.clone(), report.clone()));
        let passes = self.pipeline.passes[baseline.passes..=index].to_vec();
        let command = self.pipeline.tool.running(Pass::join(&passes)).to_string();
        Some(Culprit { passes, command, before, after: Some(after), report })
    }

    /// The text as people write it, if the tool reads that back.
    fn custom_form(&self, generic: &str) -> Option<String> {
        let custom = self.pipeline.tool.print(&[], generic).ok()?;
        self.pipeline.tool.print(&[], &custom).is_ok().then_some(custom)
    }

    fn doubt(&self, source: &Source, stages: &[(Pass, Stage)]) -> Option<String> {
        // A pass may trip over state that an earlier one left in memory, and that printing the IR loses.
        match self.pipeline.whole.print(&[GENERIC], source.text()) {
            Ok(whole) => {
                let at_once = read_valid(&whole).ok().filter(|_| whole != self.text);
                let report = at_once
                    .zip(self.baseline.as_ref())
                    .map(|(module, last)| compare(&last.module, &module, self.settings));
                if report.is_some_and(|report| report.verdict() == Verdict::Miscompile) {
                    return Some("the passes are right one by one, but not when run together".into());
                }
            }
            Err(_) => return Some("the passes run one by one, but fail when run together".into()),
        }
        let is_judged = stages.iter().any(|(_, stage)| *stage == Stage::Agrees)
            || self.baseline.is_some() && stages.iter().all(|(_, stage)| *stage == Stage::Unchanged);
        (!is_judged).then(|| "no pass has an input and an output that the interpreter can both run".into())
    }
}

/// A pass may change how functions are called, as one that turns results into arguments does.
fn keeps_signatures(before: &Module, after: &Module) -> bool {
    let mut public = before.funcs().filter(|func| func.visibility == Visibility::Public);
    public.all(|old| after.func(&old.name).is_none_or(|new| new.ty == old.ty))
}
