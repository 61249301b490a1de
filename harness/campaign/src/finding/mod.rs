//! A finding: one program that a transform gets wrong, with the files that a bug report needs.

mod cause;
mod lit;
mod markdown;
mod reduction;
mod traits;

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use affirun_driver::{Command, Outcome, Stop, Transform};
use affirun_ir::{MemRefOp, Module, OpKind, Type};
use affirun_oracle::{Inputs, Settings, Source, StandaloneError, StubKind, Verdict, standalone};
pub(crate) use cause::{Cause, Failure};
pub use markdown::explanation_in;
pub(crate) use traits::{Trait, Traits, traits_of};

use crate::{Report, compare, judge};

/// How long a reduction that was stopped may take to confirm what it has.
const GRACE: Duration = Duration::from_secs(2);
/// Crashes that do not depend on the state of the heap reduce to fewer lines than this.
const MOST_STEADY_LINES: usize = 22;

/// A program that a transform, run on it alone, gets wrong.
#[derive(Clone, Debug)]
pub struct Finding {
    source: Source,
    module: Module,
    transform: Transform,
    settings: Settings,
    outcome: Outcome,
    report: Report,
    failure: Failure,
    is_reduced: bool,
}

impl Finding {
    /// Runs the transform on a verified module. Where that finds no fault, the report says what it did find.
    pub fn confirm(module: &Module, transform: &Transform, settings: &Settings) -> Result<Self, Box<Report>> {
        // The report must speak of the lines of the files that are written.
        let source = Source::new("input.mlir", format!("{module:#}"));
        let module = source.parse().unwrap_or_else(|_| module.clone());
        let mut outcome = transform.apply_text(&module, source.text());
        if let Outcome::Timeout(_) = outcome
            && let Some(patient) = transform.as_command().and_then(Command::allowing_for_load)
        {
            outcome = patient.apply(&module, source.text());
        }
        if let Outcome::Output(output) = &outcome
            && output.text.is_none()
            && let text = output.module.to_string()
            && let Ok(printed) = affirun_ir::parse(&text)
        {
            outcome = Outcome::of_valid(&module, printed, text);
        }
        let mut settings = settings.clone();
        (settings.prove, settings.explain) = (false, true);
        let report = judge(&module, &outcome, &settings);
        let Some(failure) = Failure::of(&outcome, &report) else { return Err(Box::new(report)) };
        let transform = transform.clone();
        Ok(Self { source, module, transform, settings, outcome, report, failure, is_reduced: false })
    }

    /// The smallest program found before `stop` that is valid and defined, and fails in the same way.
    pub fn reduce(&self, stop: &Stop) -> Self {
        self.reduce_while(&|outcome, report| self.fails_alike(outcome, report), stop)
    }

    /// Whether it may be chance that it fails in just this way. Where a compiler that has damaged its heap
    /// comes to grief changes with almost any edit, so such a program stays long.
    pub(crate) fn is_brittle(&self) -> bool {
        (is_bare_crash(&self.outcome) || self.verdict() == Verdict::InvalidOutput)
            && (!self.is_reduced || self.input().lines().count() > MOST_STEADY_LINES)
    }

    /// Like [`Finding::reduce`], but any crash without an assertion will do too.
    pub(crate) fn reduce_to_any_crash(&self, stop: &Stop) -> Self {
        self.reduce_while(
            &|outcome, report| is_bare_crash(outcome) || self.fails_alike(outcome, report),
            stop,
        )
    }

    fn fails_alike(&self, outcome: &Outcome, report: &Report) -> bool {
        Failure::of(outcome, report).as_ref() == Some(&self.failure)
    }

    fn reduce_while(&self, is_alike: &dyn Fn(&Outcome, &Report) -> bool, stop: &Stop) -> Self {
        let Self { module, transform, settings, .. } = self;
        let steps = reduction::reduce(module, self.verdict(), is_alike, transform, settings, stop);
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
        for settings in [plainest, plain] {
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
        let target = self.outcome.text().map(|text| Source::new("output.mlir", text));
        self.report.render(&self.source, target.as_ref())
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
        fs::write(folder.join("report.md"), markdown::report(self, standalone.as_ref().err()))
    }

    /// A test for LLVM's `lit` that fails until the fault is fixed.
    pub fn lit_test(&self) -> String {
        lit::test(self)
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

    pub(crate) fn traits(&self) -> Traits {
        traits_of(&self.module)
    }

    pub(crate) fn cause(&self) -> Cause {
        if self.is_reduced {
            Cause::reduced(&self.failure, self.traits(), &self.report, self.adds_a_buffer())
        } else {
            Cause::unreduced(&self.failure)
        }
    }

    /// Whether the output allocates a buffer of a type that the input does not.
    fn adds_a_buffer(&self) -> bool {
        let Outcome::Output(output) = &self.outcome else { return false };
        let before = allocated_types(&self.module);
        allocated_types(&output.module).iter().any(|ty| !before.contains(ty))
    }

    pub(crate) fn transform(&self) -> &Transform {
        &self.transform
    }
}

fn is_bare_crash(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Crash(crash) if crash.assertion.is_none())
}

fn allocated_types(module: &Module) -> Vec<&Type> {
    let mut types = Vec::new();
    for func in module.funcs() {
        func.body.walk(&mut |op| {
            if matches!(op.kind, OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca)) {
                types.push(func.values.ty(op.results[0]));
            }
        });
    }
    types
}
