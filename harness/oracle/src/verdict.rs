//! Verdicts.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// What a check concludes. A worse verdict compares as greater.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// The target did what the source did, on inputs that put both to work.
    Agree,
    /// Nothing wrong was found, and there is too little evidence for agreement.
    Inconclusive,
    /// The transform did not finish.
    Timeout,
    /// The transform gave no valid module, or one that lacks a public function.
    InvalidOutput,
    /// The transform crashed.
    Crash,
    /// On some input the target does not do what the source does.
    Miscompile,
}

impl Verdict {
    /// How the command line and JSON spell it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it shows a fault in the transform.
    pub fn is_finding(self) -> bool {
        self > Self::Inconclusive
    }
}

/// The way in which a miscompile shows. A reducer keeps it, and findings are grouped by it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Symptom {
    /// A result, a cell or an operand of an external call has another value.
    WrongValue,
    /// It is defined in the source and undefined in the target.
    UndefinedValue,
    /// The external calls or prints differ in number, order or attributes.
    WrongCalls,
    /// A buffer has another shape, aliases other memory, or is freed on one side only.
    WrongBuffer,
    /// The target accesses a cell out of bounds.
    OutOfBounds,
    /// The target uses a buffer after freeing it, or frees it wrongly.
    BadLifetime,
    /// Iterations of a parallel loop race in the target.
    Race,
    /// The target has some other undefined behaviour.
    UndefinedBehaviour,
    /// A `cf.assert` aborts the source, and the target goes on.
    NoAbort,
}
