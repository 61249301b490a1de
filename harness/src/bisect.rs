//! Finding the pass of a pipeline that goes wrong.
//!
//! The passes run one by one, and the IR between them is kept in generic form, which can be read whatever
//! its dialects. Each stage that the interpreter can run is compared with the last such stage before it.
//! Where one trial is costly, a pass gets just that, and the full search is made across all passes at once.

use std::ops::Range;

use affirun_campaign::Judged;
use affirun_driver::{
    Command, GENERIC, Parsed, Pass, Pipeline, Unread, read_valid, without_chatter, without_files,
};
use affirun_ir::Module;

use crate::{CommandError, Doubt, Effort, Outcome, Report, Settings, Side, Source, Verdict, compare};

/// The names of the culprit's input and output.
const BEFORE: &str = "before.mlir";
const AFTER: &str = "after.mlir";
/// The steps of two stages' runs from which a search between each two would take too long.
const COSTLY: u64 = 100_000_000;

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
    /// Its output can be run, but not compared with its input, for this reason.
    FirstRunnable(String),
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
    /// What is wrong, with the texts that were run. They have the names `before.mlir` and `after.mlir` if they are those two.
    pub judged: Judged,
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
    /// The culprit's verdict. Without one, it agrees if all passes ran and were judged.
    pub fn verdict(&self) -> Verdict {
        match (&self.culprit, &self.doubt) {
            (Some(culprit), _) => culprit.judged.report.verdict(),
            (None, Some(_)) => Verdict::Inconclusive,
            (None, None) => Verdict::Agree,
        }
    }
}

/// A stage that we can read.
struct Baseline {
    parsed: Parsed,
    generic: String,
    /// How many passes had run when it was made, and how many when it last stood.
    passes: Range<usize>,
}

struct Bisector<'a> {
    pipeline: Pipeline,
    lowering: Option<&'a Command>,
    settings: &'a Settings,
    text: String,
    /// The latest stages that could be run, each of which agrees with the one before.
    baselines: Vec<Baseline>,
    /// Whether some of those agreed on one trial only.
    is_skimmed: bool,
}

/// Runs the passes of an `mlir-opt` command line on a file in any dialect, until one goes wrong.
/// Each stage is put through `lowering`, if there is one, before it is run. `on_stage` hears of each as it is judged.
pub fn bisect(
    source: &Source,
    command: &Command,
    lowering: Option<&Command>,
    settings: &Settings,
    mut on_stage: impl FnMut(&Pass, &Stage),
) -> Result<Bisection, BisectError> {
    let pipeline = Pipeline::of(command).ok_or_else(|| {
        match command.with_words(without_files(command.words())).probed() {
            Ok(_) => BisectError::NoPipeline(command.to_string()),
            Err(error) => error.into(),
        }
    })?;
    let text = generic(&pipeline.tool, source.text()).map_err(|_| {
        BisectError::Rejected(pipeline.tool.log(&[], source.text()).trim().replace("<stdin>", source.name()))
    })?;
    let mut bisector =
        Bisector { pipeline, lowering, settings, text, baselines: Vec::new(), is_skimmed: false };
    bisector.baselines.extend(bisector.present(0).ok());
    let mut bisection = Bisection { stages: Vec::new(), culprit: None, doubt: None };
    for (index, pass) in bisector.pipeline.passes.clone().into_iter().enumerate() {
        let stage = bisector.step(index, &mut bisection);
        on_stage(&pass, &stage);
        bisection.stages.push((pass, stage));
        if bisection.culprit.is_some() || bisection.doubt.is_some() {
            return Ok(bisection);
        }
    }
    match bisector.search_skimmed() {
        Some((passes, culprit)) => {
            bisection.stages.truncate(passes);
            bisection.stages[passes - 1].1 = Stage::Guilty;
            on_stage(&bisection.stages[passes - 1].0, &Stage::Guilty);
            bisection.culprit = Some(culprit);
        }
        None => bisection.doubt = bisector.doubt(source, &bisection.stages),
    }
    Ok(bisection)
}

fn generic(command: &Command, text: &str) -> Result<String, Box<Outcome>> {
    command.print(&[GENERIC], text).map(|printed| without_chatter(&printed).into())
}

impl Bisector<'_> {
    fn step(&mut self, index: usize, bisection: &mut Bisection) -> Stage {
        let pass = &self.pipeline.passes[index];
        let command = self.pipeline.tool.running(pass);
        match generic(&command, &self.text).map_err(|outcome| *outcome) {
            Ok(printed) if printed == self.text => {
                if let Some(last) = self.baselines.last_mut().filter(|last| last.passes.end == index) {
                    last.passes.end += 1;
                }
                Stage::Unchanged
            }
            Ok(printed) => {
                self.text = printed;
                self.judge(index, &mut bisection.culprit)
            }
            Err(Outcome::Refused(reason)) => {
                bisection.doubt = Some(format!("the pipeline stops at {}: {reason}", pass.name()));
                Stage::NotJudged(reason)
            }
            Err(outcome) => {
                let before = self.custom_form(&self.text);
                let source = Source::new(BEFORE, &before);
                let judged = Judged::of(&source, &Module::default(), &outcome, AFTER, self.settings);
                let (passes, command) = (vec![pass.clone()], command.to_string());
                bisection.culprit = Some(Culprit { passes, command, before, after: outcome.text(), judged });
                Stage::Guilty
            }
        }
    }

    fn read(&self, generic: &str) -> Result<Parsed, Unread> {
        match self.lowering {
            Some(lowering) => lowering.parse(generic),
            None => Parsed::from_generic(generic).map_err(Unread::Unreadable),
        }
    }

    /// The present text, which `passes` passes have made.
    fn present(&self, passes: usize) -> Result<Baseline, Unread> {
        Ok(Baseline { parsed: self.read(&self.text)?, generic: self.text.clone(), passes: passes..passes })
    }

    /// Judges the present text, which pass number `index` has made.
    fn judge(&mut self, index: usize, culprit: &mut Option<Culprit>) -> Stage {
        let present = match self.present(index + 1) {
            Ok(present) => present,
            Err(error) => return Stage::NotJudged(error.to_string()),
        };
        let module = &present.parsed.module;
        let compared = self.baselines.last().map(|baseline| self.compare(&baseline.parsed.module, module));
        self.is_skimmed |= matches!(compared, Some((_, true)));
        let report = compared.map(|(report, _)| report);
        let stage = match report {
            Some(report) if report.verdict() == Verdict::Agree => Stage::Agrees,
            Some(report) if report.verdict().is_finding() => {
                *culprit = self.baselines.last().map(|baseline| self.miscompile(baseline, &present, report));
                return Stage::Guilty;
            }
            Some(report) if matches!(report.doubt(), Some(Doubt::Stopped { side: Side::Target, .. })) => {
                return Stage::NotJudged(report.headline());
            }
            // The earlier stage may be the one that cannot be run.
            report => match self.compare(module, module).0 {
                alone if alone.verdict() != Verdict::Agree => return Stage::NotJudged(alone.headline()),
                _ => {
                    self.baselines.clear();
                    Stage::FirstRunnable(report.map_or("its input cannot be read".into(), |it| it.headline()))
                }
            },
        };
        self.baselines.push(present);
        stage
    }

    /// The report on two stages, and whether it rests on one costly trial.
    fn compare(&self, source: &Module, target: &Module) -> (Report, bool) {
        if self.settings.effort == Effort::Adaptive {
            let mut once = self.settings.clone();
            (once.effort, once.trials) = (Effort::Quick, 1);
            let report = compare(source, target, &once);
            if report.steps() > COSTLY && report.verdict() != Verdict::Inconclusive {
                return (report, true);
            }
        }
        (compare(source, target, self.settings), false)
    }

    /// Makes the search that costly stages were spared. Gives how many passes it takes to go wrong, and the culprit.
    fn search_skimmed(&self) -> Option<(usize, Culprit)> {
        let differ = |before: &Baseline, after: &Baseline| {
            Some(compare(&before.parsed.module, &after.parsed.module, self.settings))
                .filter(|report| report.verdict().is_finding())
        };
        let [first, .., last] = &self.baselines[..] else { return None };
        let whole = (first, last, self.is_skimmed.then(|| differ(first, last))??);
        let mut steps = self.baselines.windows(2).filter(|_| self.baselines.len() > 2);
        let (before, after, report) =
            steps.find_map(|pair| Some((&pair[0], &pair[1], differ(&pair[0], &pair[1])?))).unwrap_or(whole);
        Some((after.passes.start, self.miscompile(before, after, report)))
    }

    /// The culprit for a difference between two stages.
    fn miscompile(&self, baseline: &Baseline, present: &Baseline, report: Report) -> Culprit {
        let (before, after) = (self.custom_form(&baseline.generic), self.custom_form(&present.generic));
        let in_the_files = || {
            let again = compare(&read_valid(&before).ok()?, &read_valid(&after).ok()?, self.settings);
            let (source, target) = (Source::new(BEFORE, &before), Some(Source::new(AFTER, &after)));
            (again.verdict() == report.verdict()).then_some(Judged { report: again, source, target })
        };
        let how = if self.lowering.is_some() { "lowered" } else { "respelt" };
        let shown = |name, stage: &Baseline| Source::new(format!("{name}, {how}"), &stage.parsed.text);
        let judged = self.lowering.is_none().then(in_the_files).flatten().unwrap_or_else(|| Judged {
            report,
            source: shown(BEFORE, baseline),
            target: Some(shown(AFTER, present)),
        });
        let passes = self.pipeline.passes[baseline.passes.end..present.passes.start].to_vec();
        let command = self.pipeline.tool.running(Pass::join(&passes)).to_string();
        Culprit { passes, command, before, after: Some(after), judged }
    }

    /// The text as people write it, if the tool reads that back.
    fn custom_form(&self, generic: &str) -> String {
        let custom = self.pipeline.tool.print(&[], generic).ok();
        custom
            .filter(|custom| self.pipeline.tool.print(&[], custom).is_ok())
            .unwrap_or_else(|| generic.into())
    }

    fn doubt(&self, source: &Source, stages: &[(Pass, Stage)]) -> Option<String> {
        // A pass may trip over state that an earlier one left in memory, and that printing the IR loses.
        let Ok(whole) = generic(&self.pipeline.whole, source.text()) else {
            return Some("the passes run one by one, but fail when run together".into());
        };
        let at_once =
            (whole != self.text).then(|| self.read(&whole).ok()).flatten().zip(self.baselines.last());
        let report = at_once.map(|(whole, last)| self.compare(&last.parsed.module, &whole.module).0);
        if report.is_some_and(|report| report.verdict() == Verdict::Miscompile) {
            return Some("the passes are right one by one, but not when run together".into());
        }
        let unjudged = stages.iter().filter(|(_, stage)| !matches!(stage, Stage::Unchanged | Stage::Agrees));
        let names: Vec<_> = unjudged.map(|(pass, _)| pass.name()).collect();
        (!names.is_empty()).then(|| {
            format!("no pass was found to go wrong, but these were not judged: {}", names.join(", "))
        })
    }
}
