//! Verdicts on what a transform did.

use affirun_driver::{Crash, Outcome};
use affirun_ir::Module;
use affirun_oracle::{Doubt, Failure, Settings, examine};

/// What a check found. It prints as text without source lines; `render` shows those.
pub type Report = affirun_oracle::Report<Crash>;

/// Compares two verified modules: does each public function of the target refine that of the source?
pub fn compare(source: &Module, target: &Module, settings: &Settings) -> Report {
    examine(source, Some(target), settings)
}

/// Compares a verified module with what a transform made of it.
pub fn judge(source: &Module, outcome: &Outcome, settings: &Settings) -> Report {
    Report::failed(match outcome {
        // Only a pass in this process knows for certain that it changed nothing.
        Outcome::Output(output) if !output.changed && output.text.is_none() => {
            return examine(source, None, settings);
        }
        Outcome::Output(output) => return compare(source, &output.module, settings),
        Outcome::Crash(crash) => Failure::Crash(crash.clone()),
        Outcome::InvalidOutput(invalid) => Failure::InvalidOutput(invalid.to_string()),
        Outcome::Timeout(time) => Failure::Timeout(*time),
        Outcome::Refused(why) => Failure::Inconclusive(Doubt::Refused(why.clone())),
        other => Failure::Inconclusive(Doubt::Refused(format!("{other:?}"))),
    })
}
