//! When two failures count as one.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};

use super::traits::Traits;
use crate::transform::without_numbers;
use crate::{Outcome, Report, Symptom, Verdict};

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

    /// A reduced miscompile is named by its leading trait. An effect that a pass overlooks is one cause
    /// however it shows; other slips are told apart by what became of the work.
    pub fn reduced(failure: &Failure, traits: Traits, report: &Report) -> Self {
        if failure.verdict != Verdict::Miscompile {
            return Self::unreduced(failure);
        }
        let (word, fault) = fault(report);
        let (name, title) = match traits.iter().next() {
            Some(leading) if leading.hides_an_effect() => {
                (leading.name().into(), format!("{fault}, with {}", leading.phrase()))
            }
            Some(leading) => {
                (format!("{}-{word}", leading.name()), format!("{fault}, with {}", leading.phrase()))
            }
            None => (format!("plain-{word}"), format!("{fault}, with plain nests")),
        };
        Self { name: format!("miscompile-{name}"), title }
    }
}

/// A word for the kind of fault, of which there are few so that one bug does not make many groups, and a phrase.
fn fault(report: &Report) -> (&'static str, &'static str) {
    use crate::Cause::{NeverRan, NeverStored, RanAgain};
    match (report.symptom(), report.explanation().map(|explanation| explanation.cause)) {
        (Some(Symptom::OutOfBounds), _) => ("lost", "an access is out of bounds"),
        (_, Some(NeverStored)) | (Some(Symptom::UndefinedValue), _) => {
            ("lost", "a load has no reaching store")
        }
        (_, Some(NeverRan { .. })) => ("lost", "an iteration never runs"),
        (_, Some(RanAgain { .. })) => ("repeated", "a store runs too often"),
        (Some(Symptom::WrongCalls), _) => ("wrong", "the calls differ"),
        (Some(Symptom::WrongValue), _) => ("wrong", "a value is wrong"),
        (Some(Symptom::WrongBuffer), _) => ("wrong", "a buffer is shared or freed wrongly"),
        _ => ("wrong", "the output has undefined behaviour"),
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
