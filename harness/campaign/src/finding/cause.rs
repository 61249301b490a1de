//! When two failures count as one.

use std::hash::Hasher;

use affirun_driver::{Outcome, without_numbers};
use affirun_oracle::{Symptom, Verdict};
use serde::{Deserialize, Serialize};

use super::traits::{Trait, Traits};
use crate::Report;

/// The way in which a transform fails on a program, which reduction keeps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub verdict: Verdict,
    /// A miscompile's symptom, a crash's assertion or top frame, or the verifier's complaint.
    pub symptom: String,
}

impl Failure {
    pub fn of(outcome: &Outcome, report: &Report) -> Option<Self> {
        let symptom = match outcome {
            Outcome::Crash(crash) => crash.signature(),
            Outcome::InvalidOutput(invalid) => complaint(&invalid.reason),
            Outcome::Timeout(_) => "it does not finish".into(),
            _ => report.symptom().map(|symptom| symptom.to_string()).unwrap_or_default(),
        };
        report.verdict().is_finding().then(|| Self { verdict: report.verdict(), symptom })
    }
}

/// A verifier's message without the places, names and types that vary from program to program.
fn complaint(message: &str) -> String {
    let plain = without_numbers(message);
    let is_particular =
        |word: &&str| word.contains(['%', '@', '<', '>', '\'', '`']) || word.starts_with("N:");
    plain
        .split_whitespace()
        .filter(|word| !is_particular(word) && *word != "op")
        .collect::<Vec<_>>()
        .join(" ")
}

/// What the findings of one group share. Its name is that of their folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cause {
    pub name: String,
    pub title: String,
}

impl Cause {
    /// The cause of a failure whose program has not been reduced, so that nothing in it is known to matter.
    pub fn unreduced(failure: &Failure) -> Self {
        let Failure { verdict, symptom } = failure;
        match verdict {
            Verdict::Miscompile => {
                Self { name: format!("{verdict}-unreduced-{symptom}"), title: symptom.clone() }
            }
            Verdict::Timeout => Self { name: verdict.to_string(), title: symptom.clone() },
            _ => Self { name: format!("{verdict}-{}", slug(symptom)), title: symptom.clone() },
        }
    }

    /// A reduced miscompile is named by the trait that is most to blame. An effect that a pass overlooks is
    /// one cause however it shows; other slips are told apart by what became of the work.
    pub fn reduced(failure: &Failure, traits: Traits, report: &Report, adds_a_buffer: bool) -> Self {
        if failure.verdict != Verdict::Miscompile {
            return Self::unreduced(failure);
        }
        let (fault, phrase) = Fault::of(report);
        let (name, setting) = match fault.blame(traits) {
            Some(blamed) if blamed.hides_an_effect() => (blamed.name().into(), blamed.phrase()),
            // Steps, strides, guards and short bounds are all ways to leave cells of such a buffer out.
            blamed if adds_a_buffer && fault == Fault::Lost && blamed != Some(Trait::Vector) => {
                (format!("new-buffer-{}", failure.symptom), "a buffer that the transform adds")
            }
            Some(blamed) => (format!("{}-{}", blamed.name(), fault.name()), blamed.phrase()),
            None => (format!("plain-{}", fault.name()), "plain nests"),
        };
        Self { name: format!("miscompile-{name}"), title: format!("{phrase}, with {setting}") }
    }
}

/// What became of the work. There are few kinds, so that one bug does not make many groups.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    Lost,
    Repeated,
    Wrong,
}

impl Fault {
    /// The kind, and a phrase that says more.
    fn of(report: &Report) -> (Self, &'static str) {
        use affirun_oracle::Cause::{NeverRan, NeverStored, RanAgain};
        match (report.symptom(), report.explanation().map(|explanation| explanation.cause)) {
            (Some(Symptom::OutOfBounds), _) => (Self::Lost, "an access is out of bounds"),
            (_, Some(NeverStored)) | (Some(Symptom::UndefinedValue), _) => {
                (Self::Lost, "a load has no reaching store")
            }
            (_, Some(NeverRan { .. })) => (Self::Lost, "an iteration never runs"),
            (_, Some(RanAgain { .. })) => (Self::Repeated, "a store runs too often"),
            (Some(Symptom::WrongCalls), _) => (Self::Wrong, "the calls differ"),
            (Some(Symptom::WrongValue), _) => (Self::Wrong, "a value is wrong"),
            (Some(Symptom::WrongBuffer), _) => (Self::Wrong, "a buffer is shared or freed wrongly"),
            _ => (Self::Wrong, "the output has undefined behaviour"),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Lost => "lost",
            Self::Repeated => "repeated",
            Self::Wrong => "wrong",
        }
    }

    /// The first trait, unless a later one explains this fault: repeating work harms a nest that reads
    /// what it writes, and skipping work harms a recurrence. The others then only made the pass do so.
    fn blame(self, traits: Traits) -> Option<Trait> {
        let first = traits.iter().next()?;
        let explains = |member: &Trait| match self {
            _ if first.hides_an_effect() => false,
            Self::Repeated => matches!(member, Trait::Recurrence | Trait::Reduction | Trait::Update),
            Self::Lost => *member == Trait::Recurrence && first != Trait::Vector,
            Self::Wrong => false,
        };
        traits.iter().find(explains).or(Some(first))
    }
}

/// A file name made of a message's words, with a hash to tell long ones apart.
fn slug(message: &str) -> String {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(message.as_bytes());
    let words = message.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = String::new();
    for word in words.filter(|word| !["mlir", "llvm", "in", "N"].contains(word)) {
        if slug.len() + word.len() < 44 {
            slug += &format!("{}-", word.to_ascii_lowercase());
        }
    }
    format!("{slug}{:04x}", hasher.finish() as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trait_that_explains_the_fault_is_blamed_before_the_first_one() {
        use Trait::{Call, LooseAccess, Recurrence, Step, Update, Vector};
        for (fault, traits, blamed) in [
            (Fault::Lost, [LooseAccess, Recurrence], Recurrence),
            (Fault::Lost, [Vector, Recurrence], Vector),
            (Fault::Repeated, [Step, Update], Update),
            (Fault::Repeated, [Call, Update], Call),
            (Fault::Wrong, [Step, Update], Step),
        ] {
            assert_eq!(fault.blame(traits.into_iter().collect()), Some(blamed));
        }
    }
}
