//! Verdicts on what a transform did.

use affirun_driver::{Command, Crash, Outcome, lowered_symbol};
use affirun_ir::{Module, Visibility};
use affirun_oracle::{Doubt, Failure, Settings, Side, Source, examine};

/// What a check found. It prints as text without source lines; `render` shows those.
pub type Report = affirun_oracle::Report<Crash>;

/// Compares two verified modules: does each public function of the target refine that of the source?
pub fn compare(source: &Module, target: &Module, settings: &Settings) -> Report {
    let functions = source.funcs().filter(|func| func.has_body()).map(|func| (&func.name, func.visibility));
    let symbols = functions.chain(source.globals().map(|global| (&global.name, global.visibility)));
    let mut public = symbols.filter(|&(_, visibility)| visibility == Visibility::Public);
    // It is not lost, and so no fault, but it cannot be run either.
    if let Some((name, op)) = public.find_map(|(name, _)| Some((name, lowered_symbol(target, name)?))) {
        let why = format!("in the target @{name} is a `{}`, which affirun does not run", op.name());
        return Report::failed(Failure::Inconclusive(Doubt::Refused(why)));
    }
    examine(source, target, settings)
}

/// Compares a verified module with what a transform made of it.
pub fn judge(source: &Module, outcome: &Outcome, settings: &Settings) -> Report {
    Report::failed(match outcome {
        Outcome::Output(output) => return compare(source, &output.module, settings),
        Outcome::Crash(crash) => Failure::Crash(crash.clone()),
        Outcome::InvalidOutput(invalid) => Failure::InvalidOutput(invalid.to_string()),
        Outcome::Timeout(time) => Failure::Timeout(*time),
        Outcome::Refused(why) => Failure::Inconclusive(Doubt::Refused(why.clone())),
        other => Failure::Inconclusive(Doubt::Refused(format!("{other:?}"))),
    })
}

/// A report, with the texts that its positions point into.
#[derive(Clone, Debug)]
pub struct Judged {
    /// What was found.
    pub report: Report,
    /// The source as it was run.
    pub source: Source,
    /// The target as it was run, or the invalid output.
    pub target: Option<Source>,
}

impl Judged {
    /// As [`judge`], for a module that was parsed from `source`. The target's text gets the name `target`.
    pub fn of(
        source: &Source,
        module: &Module,
        outcome: &Outcome,
        target: &str,
        settings: &Settings,
    ) -> Self {
        let target = outcome.text().map(|text| Source::new(target, text));
        Self { report: judge(module, outcome, settings), source: source.clone(), target }
    }

    /// Compares what a command makes of two texts, which may be in any dialects that it reads.
    pub fn lowered(lowering: &Command, source: &Source, target: &Source, settings: &Settings) -> Self {
        let shown = |side: &Source, text| Source::new(format!("{}, lowered", side.name()), text);
        let mut lowered = lowering.parse_all(&[source.text(), target.text()]).into_iter();
        let (side, error) =
            match [lowered.next(), lowered.next()].map(|side| side.expect("one for each text")) {
                [Ok(before), Ok(after)] => {
                    let report = compare(&before.module, &after.module, settings);
                    return Self {
                        report,
                        source: shown(source, before.text),
                        target: Some(shown(target, after.text)),
                    };
                }
                [Err(error), _] => (Side::Source, error),
                [_, Err(error)] => (Side::Target, error),
            };
        let doubt = Doubt::Refused(format!("the {side} cannot be lowered: {error}"));
        let report = Report::failed(Failure::Inconclusive(doubt));
        Self { report, source: source.clone(), target: Some(target.clone()) }
    }

    /// The report as plain text, with the lines that it speaks of.
    pub fn render(&self) -> String {
        self.report.render(&self.source, self.target.as_ref())
    }
}
