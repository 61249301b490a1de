//! The oracle: does a target do what its source does?

mod settings;
mod verdict;

use std::fmt;

use affirun_ir::Module;
pub use settings::{Limits, Settings, StubKind, Stubs};
pub use verdict::{Symptom, Verdict};

use crate::{Inputs, Source};

/// What a check found. It prints as a summary without source lines.
#[derive(Clone, Debug)]
pub struct Report {
    verdict: Verdict,
}

impl Report {
    /// The worst function's verdict.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// How a miscompile shows.
    pub fn symptom(&self) -> Option<Symptom> {
        None
    }

    /// The inputs that show a miscompile; otherwise those of the first trial that earned agreement.
    pub fn inputs(&self) -> Option<&Inputs> {
        None
    }

    /// How many ops ran, on both sides and in all trials.
    pub fn steps(&self) -> u64 {
        0
    }

    /// Whether agreement is proved for all buffer contents.
    pub fn proved(&self) -> bool {
        false
    }

    /// The whole report as plain text, with the lines of the texts that the two modules were parsed from.
    pub fn render(&self, _source: &Source, _target: Option<&Source>) -> String {
        self.to_string()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.verdict.fmt(f)
    }
}

/// Compares two verified modules.
pub fn compare(_source: &Module, _target: &Module, _settings: &Settings) -> Report {
    Report { verdict: Verdict::Inconclusive }
}
