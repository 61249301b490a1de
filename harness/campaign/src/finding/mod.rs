//! A finding: one program that a transform gets wrong, with the files that a bug report needs.

mod cause;
mod damage;
mod evidence;
mod lit;
mod markdown;
mod reduction;
mod script;

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use affirun_driver::{Command, Outcome, Stop, Transform};
use affirun_ir::Module;
use affirun_oracle::{Inputs, Settings, Source, StandaloneError, StubKind, Symptom, Verdict, standalone};
pub use cause::GroupKey;
pub(crate) use cause::{Failure, passes_of, possible_traits, static_traits};
pub(crate) use evidence::{Traits, adds_ops};
pub use markdown::explanation_in;
use reduction::Reduction;

use crate::{Judged, Report, compare, judge};

/// How long a reduction that was stopped may take to confirm what it has.
const GRACE: Duration = Duration::from_secs(2);
/// Crashes that do not depend on the state of the heap reduce to fewer lines than this.
const MOST_STEADY_LINES: usize = 22;

/// A program that a transform, run on it alone, gets wrong.
#[derive(Clone, Debug)]
pub struct Finding {
    source: Source,
    /// The texts that the report's positions point into.
    shown: (Source, Option<Source>),
    module: Module,
    transform: Transform,
    settings: Settings,
    outcome: Outcome,
    report: Report,
    failure: Failure,
    is_reduced: bool,
    is_flaky: bool,
    citation: Option<Citation>,
}

/// A case of the catalogue of known bugs.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Citation {
    /// Its name.
    pub name: String,
    /// The address of its public report, if it has one.
    pub issue: Option<String>,
}

impl Finding {
    /// Runs the transform on a verified module. Where that finds no fault, the report says what it did find.
    pub fn confirm(module: &Module, transform: &Transform, settings: &Settings) -> Result<Self, Box<Report>> {
        let mut settings = settings.clone();
        settings.explain = true;
        if let Some(command) = transform.as_command().filter(|command| command.is_handed_generic_form) {
            // A reader wants the tool's own syntax, and we may not read that.
            let generic = command.spelling(module);
            let tool = command.without_passes().and_then(|tool| tool.print(&[], &generic).ok());
            let (ours, module) = written(module);
            let ours = Source::new("input.mlir, respelt", ours.text());
            let confirm = |text| {
                Self::confirm_text(Source::new("input.mlir", text), &ours, &module, transform, &settings)
            };
            return tool.and_then(|text| confirm(text).ok()).map_or_else(|| confirm(generic), Ok);
        }
        let (source, module) = written(module);
        Self::confirm_text(source.clone(), &source, &module, transform, &settings)
    }

    /// As [`Finding::confirm`], for an outcome that has been seen already.
    #[doc(hidden)]
    pub fn observed(
        module: &Module,
        transform: &Transform,
        settings: &Settings,
        outcome: Outcome,
    ) -> Result<Self, Box<Report>> {
        let (source, module) = written(module);
        let mut settings = settings.clone();
        settings.explain = true;
        Self::judged(source.clone(), &source, module, transform, &settings, outcome)
    }

    /// As [`Finding::confirm`], but a command is handed `source`. `module` is the same program, parsed from `shown`.
    #[doc(hidden)]
    pub fn confirm_text(
        source: Source,
        shown: &Source,
        module: &Module,
        transform: &Transform,
        settings: &Settings,
    ) -> Result<Self, Box<Report>> {
        let module = module.clone();
        let mut outcome = transform.apply_text(&module, source.text());
        if let Outcome::Timeout(_) = outcome
            && let Some(patient) = transform.as_command().and_then(Command::allowing_for_load)
        {
            outcome = patient.apply(&module, source.text());
        }
        Self::judged(source, shown, module, transform, settings, outcome)
    }

    fn judged(
        source: Source,
        shown: &Source,
        module: Module,
        transform: &Transform,
        settings: &Settings,
        mut outcome: Outcome,
    ) -> Result<Self, Box<Report>> {
        if let Outcome::Output(output) = &outcome
            && output.text.is_none()
            && let text = output.module.to_string()
            && let Ok(printed) = affirun_ir::parse(&text)
        {
            outcome = Outcome::of_valid(&module, printed, text);
        }
        let mut settings = settings.clone();
        settings.prove = false;
        let Judged { report, source: before, target: after } = match (transform.lowering(), &outcome) {
            (Some(lowering), Outcome::Output(_)) => {
                let target = Source::new("output.mlir", outcome.text().unwrap_or_default());
                Judged::lowered(lowering, &source, &target, &settings)
            }
            _ => Judged::of(shown, &module, &outcome, "output.mlir", &settings),
        };
        let Some(failure) = Failure::of(&outcome, &report) else { return Err(Box::new(report)) };
        let transform = transform.clone();
        Ok(Self {
            source,
            shown: (before, after),
            module,
            transform,
            settings,
            outcome,
            report,
            failure,
            is_reduced: false,
            is_flaky: false,
            citation: None,
        })
    }

    /// The smallest program found before `stop` that is valid and defined, and fails in the same way.
    /// A hang of a pass in this process is left as it is, since each step would lose a thread.
    pub fn reduce(&self, stop: &Stop) -> Self {
        self.reduce_reporting(stop, &|_| {})
    }

    /// As [`Finding::reduce`], telling `on_step` the text of each smaller program as it is found.
    #[doc(hidden)]
    pub fn reduce_reporting(&self, stop: &Stop, on_step: &dyn Fn(String)) -> Self {
        self.reduce_while(&|outcome, report| self.fails_alike(outcome, report), &|_| true, stop, on_step)
    }

    /// As [`Finding::reduce`], keeping only those failing programs that also pass `is_wanted`.
    #[doc(hidden)]
    pub fn reduce_where(&self, is_wanted: &dyn Fn(&Module) -> bool, stop: &Stop) -> Self {
        self.reduce_while(&|outcome, report| self.fails_alike(outcome, report), is_wanted, stop, &|_| {})
    }

    /// Reduces it further where the way in which it fails is an accident, so that its group does not hang on that.
    ///
    /// Where a compiler that has damaged its heap comes to grief changes with almost any edit, so such a program
    /// stays long: any crash without an assertion will do. And a wrong order shows as a race, an undefined value
    /// or a wrong call only for a parallel loop, a temporary or a call that the fault may not need: a wrong value will do.
    pub(crate) fn reduce_loosely(self, stop: &Stop) -> Self {
        let is_brittle = (is_bare_crash(&self.outcome) || self.verdict() == Verdict::InvalidOutput)
            && (!self.is_reduced || self.input().lines().count() > MOST_STEADY_LINES);
        let is_indirect = matches!(
            self.report.symptom(),
            Some(Symptom::Race | Symptom::UndefinedValue | Symptom::WrongCalls)
        );
        let will_do = |outcome: &Outcome, report: &Report| match is_brittle {
            true => is_bare_crash(outcome),
            false => report.symptom() == Some(Symptom::WrongValue),
        };
        if stop.is_reached() || !is_brittle && !is_indirect {
            return self;
        }
        let is_alike = |outcome: &Outcome, report: &Report| {
            will_do(outcome, report) || self.fails_alike(outcome, report)
        };
        let small = self.reduce_while(&is_alike, &|_| true, stop, &|_| {});
        if small.is_reduced || !self.is_reduced { small } else { self }
    }

    fn fails_alike(&self, outcome: &Outcome, report: &Report) -> bool {
        Failure::of(outcome, report).as_ref() == Some(&self.failure)
    }

    fn reduce_while(
        &self,
        is_alike: &dyn Fn(&Outcome, &Report) -> bool,
        is_wanted: &dyn Fn(&Module) -> bool,
        stop: &Stop,
        on_step: &dyn Fn(String),
    ) -> Self {
        let Self { module, transform, settings, .. } = self;
        if self.verdict() == Verdict::Timeout && transform.as_function().is_some() {
            return self.clone();
        }
        let steps =
            Reduction { verdict: self.verdict(), is_alike, is_wanted, transform, settings, stop, on_step }
                .run(module);
        let is_reduced = !stop.is_reached();
        let until = if is_reduced { stop.clone() } else { Stop::default().within(GRACE) };
        let transform = self.transform.clone().with_stop(until);
        let mut confirmed =
            steps.iter().filter_map(|small| Self::confirm(small, &transform, &self.settings).ok());
        match confirmed.find(|finding| is_alike(&finding.outcome, &finding.report)) {
            Some(finding) => Self { is_reduced, ..finding.with_plain_settings() },
            None => self.clone(),
        }
    }

    /// Drops a seed and stubs that the fault does not need, so that a bare `affirun check` shows it.
    fn with_plain_settings(self) -> Self {
        let mut plain = self.settings.clone();
        (plain.seed, plain.trials) = (0, Settings::default().trials);
        let mut plainest = plain.clone();
        plainest.stubs = plainest.stubs.with_default(StubKind::default());
        for settings in [plainest, plain].into_iter().filter(|_| self.transform.lowering().is_none()) {
            let report = judge(&self.module, &self.outcome, &settings);
            if self.fails_alike(&self.outcome, &report) {
                return Self { settings, report, ..self };
            }
        }
        self
    }

    /// How the transform fails.
    pub fn verdict(&self) -> Verdict {
        self.failure.verdict
    }

    /// The program's text.
    pub fn input(&self) -> &str {
        self.source.text()
    }

    /// Whether a reduction ran to its end.
    pub fn is_reduced(&self) -> bool {
        self.is_reduced
    }

    /// What differs, as `affirun check` would say it.
    pub fn explanation(&self) -> String {
        self.report.render(&self.shown.0, self.shown.1.as_ref())
    }

    /// Writes `input.mlir`, `output.mlir` if there is an output, `standalone.mlir` and `report.md` into a folder.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join("input.mlir"), self.input())?;
        let standalone = self.trial().and_then(|inputs| standalone(&self.module, &inputs, &self.settings));
        for (name, text) in
            [("output.mlir", self.outcome.text().as_ref()), ("standalone.mlir", standalone.as_ref().ok())]
        {
            match text {
                Some(text) => fs::write(folder.join(name), text)?,
                // One that is left from another finding would pass for this one's.
                None => _ = fs::remove_file(folder.join(name)),
            }
        }
        if let Some(bodies) = self.settings.stubs.bodies() {
            fs::write(folder.join("stubs.mlir"), bodies.to_string())?;
        }
        fs::write(folder.join("report.md"), markdown::report(self, &standalone))
    }

    /// A test for LLVM's `lit` that fails until the fault is fixed. It runs the output under `mlir-runner` if that
    /// is sure to show the fault.
    pub fn lit_test(&self) -> String {
        lit::with_jit(self).unwrap_or_else(|| lit::without_jit(self))
    }

    /// A test that needs only the transform and `FileCheck`. For a miscompile it fails on just this wrong output.
    pub fn lit_test_without_jit(&self) -> String {
        lit::without_jit(self)
    }

    /// The inputs that show a miscompile, or else any on which the program is defined.
    fn trial(&self) -> Result<Inputs, StandaloneError> {
        let on_itself = || compare(&self.module, &self.module, &self.settings).inputs().cloned();
        let inputs = self.report.inputs().cloned().or_else(on_itself);
        inputs.ok_or_else(|| {
            StandaloneError::Unsupported("no input was found on which the program runs".into())
        })
    }

    pub(crate) fn failure(&self) -> &Failure {
        &self.failure
    }

    /// The program.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What it shares with the other findings of its group.
    #[doc(hidden)]
    pub fn cause(&self) -> GroupKey {
        let command = self.transform.to_string();
        let reduced =
            self.is_reduced.then(|| GroupKey::of(&command, &self.module, &self.outcome, &self.report));
        let otherwise = if self.is_flaky { GroupKey::flaky } else { GroupKey::unreduced };
        reduced.flatten().unwrap_or_else(|| otherwise(&command, &self.failure))
    }

    /// Has its report name a known bug.
    #[doc(hidden)]
    pub fn citing(self, citation: Option<Citation>) -> Self {
        Self { citation, ..self }
    }

    pub(crate) fn flaky(self) -> Self {
        Self { is_flaky: true, ..self }
    }

    pub(crate) fn has_assertion(&self) -> bool {
        self.verdict() == Verdict::Crash && !is_bare_crash(&self.outcome)
    }

    pub(crate) fn is_flaky(&self) -> bool {
        self.is_flaky
    }

    pub(crate) fn taken_as_reduced(self) -> Self {
        Self { is_reduced: true, ..self.with_plain_settings() }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn transform(&self) -> &Transform {
        &self.transform
    }
}

/// A module as `input.mlir` holds it, since the report must speak of that file's lines.
fn written(module: &Module) -> (Source, Module) {
    let source = Source::new("input.mlir", format!("{module:#}"));
    let module = source.parse().unwrap_or_else(|_| module.clone());
    (source, module)
}

fn is_bare_crash(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Crash(crash) if crash.assertion.is_none())
}
