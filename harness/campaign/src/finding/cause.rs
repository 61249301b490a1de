//! When two failures count as one.

use std::hash::Hasher;

use affirun_driver::{Outcome, Pass, without_numbers};
use affirun_ir::Module;
use affirun_oracle::Verdict;
use serde::{Deserialize, Serialize};

use super::damage::Damage;
use super::evidence::{Evidence, Traits};
use crate::Report;

/// How a trait begins that names a damage.
const DAMAGE: &str = "damage:";

/// Where any pass crashes that has damaged the IR.
const COMMON_SITES: [&str; 4] =
    ["corrupt IR", "in mlir::detail::", "in mlir::Operation::", "in mlir::Value::"];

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
    // A quoted type may hold spaces.
    let unquoted: Vec<_> = message.split('\'').step_by(2).collect();
    let plain = without_numbers(&unquoted.join("'"));
    let is_particular =
        |word: &&str| word.contains(['%', '@', '<', '>', '\'', '`']) || word.starts_with("N:");
    plain
        .split_whitespace()
        .filter(|word| !is_particular(word) && *word != "op")
        .collect::<Vec<_>>()
        .join(" ")
}

/// What the findings of one cause share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupKey {
    stem: String,
    /// The passes to which it is tied; none if it is the same under any, as a crash site or a wrong fold is.
    pub(crate) passes: Vec<String>,
    pub(crate) title: String,
    /// What a program must have to show it.
    pub(crate) traits: Traits,
}

impl GroupKey {
    /// The cause of a failure of the command line `command`, if `input` has nothing that the failure does not need.
    pub fn of(command: &str, input: &Module, outcome: &Outcome, report: &Report) -> Option<Self> {
        let failure = Failure::of(outcome, report)?;
        let Outcome::Output(output) = outcome else { return Some(Self::unreduced(command, &failure)) };
        let (evidence, steps) = (Evidence::of(input, &output.module), schedule_steps(input));
        let (damage, mut passes) = (Damage::of(input, report), passes_of(command));
        let rewritten = evidence.rewritten.iter().take(3).cloned().collect::<Vec<_>>();
        let mut traits = evidence.traits();
        let (stem, setting) = match evidence.hazards.iter().next().filter(|_| damage.bears_on_memory()) {
            _ if !steps.is_empty() => {
                passes = steps.iter().map(|step| step.replace(['.', '_'], "-")).collect();
                ("scheduled".into(), format!("after {}", steps.join(" and ")))
            }
            hazard if !rewritten.is_empty() && (hazard.is_none() || !damage.is_about_order()) => {
                passes.retain(|_| !evidence.is_fold);
                (
                    rewritten.join("-").replace(['.', '_'], "-"),
                    format!(
                        "where {} {} rewritten",
                        rewritten.join(" and "),
                        if rewritten.len() > 1 { "are" } else { "is" }
                    ),
                )
            }
            // An effect that a pass overlooks is one cause, however it shows.
            Some(hazard) => (hazard.name().into(), format!("with {}", hazard.phrase())),
            None if let Some(damage) = damage.by_a_temporary().filter(|_| evidence.changes_buffers) => {
                traits.insert(damage_trait(damage, true));
                (format!("temporary-{}", damage.word()), "where a buffer is added, shrunk or removed".into())
            }
            None => {
                traits.insert(damage_trait(damage, false));
                (format!("plain-{}", damage.word()), "with plain loads and stores".into())
            }
        };
        let phrase = damage.phrase();
        let (stem, title) = (format!("miscompile-{stem}"), format!("{phrase}, {setting}"));
        Some(Self { stem, passes, title, traits })
    }

    /// The cause of a failure whose program has not been reduced, so that nothing in it is known to matter.
    pub(crate) fn unreduced(command: &str, Failure { verdict, symptom }: &Failure) -> Self {
        let stem = match verdict {
            Verdict::Miscompile => format!("{verdict}-unreduced-{symptom}"),
            Verdict::Timeout => verdict.to_string(),
            _ => format!("{verdict}-{}", slug(symptom)),
        };
        let is_anywhere = COMMON_SITES.iter().any(|site| symptom.contains(site));
        let names_a_site = *verdict == Verdict::Crash && symptom.contains(' ') && !is_anywhere;
        let passes = if names_a_site { Vec::new() } else { passes_of(command) };
        Self { stem, passes, title: symptom.clone(), traits: Traits::new() }
    }

    /// Crashes that come and go do so at ever other sites, so they are one group.
    pub(crate) fn flaky(command: &str, failure: &Failure) -> Self {
        let title = format!("flaky: {}", failure.symptom);
        Self { stem: "crash-flaky".into(), passes: passes_of(command), title, traits: Traits::new() }
    }

    /// The name of its folder.
    pub(crate) fn name(&self) -> String {
        match &self.passes[..] {
            [] => self.stem.clone(),
            [pass] if pass.len() < 64 => format!("{}-{pass}", self.stem),
            passes => format!("{}-{}", self.stem, slug(&passes.join(" "))),
        }
    }

    /// Whether it is `other`, perhaps in a longer pipeline.
    pub fn is_case_of(&self, other: &Self) -> bool {
        self.stem == other.stem && other.passes.iter().all(|pass| self.passes.contains(pass))
    }
}

/// The trait of a miscompile that has no hazard and no rewritten op to go by.
fn damage_trait(damage: Damage, by_a_temporary: bool) -> String {
    format!("{DAMAGE}{}{}", if by_a_temporary { "temporary-" } else { "" }, damage.word())
}

/// What an unreduced miscompile may come to be grouped by. `report` has its explanation.
pub(crate) fn possible_traits(input: &Module, output: &Module, report: &Report) -> Traits {
    let (evidence, damage) = (Evidence::of(input, output), Damage::of(input, report));
    let by_a_temporary = damage.by_a_temporary().filter(|_| evidence.changes_buffers);
    let mut traits = evidence.traits();
    traits.insert(damage_trait(damage, false));
    traits.extend(by_a_temporary.map(|damage| damage_trait(damage, true)));
    traits
}

/// Those of some traits that the two programs alone decide, whatever the inputs.
pub(crate) fn static_traits(traits: &Traits) -> impl Iterator<Item = &String> {
    traits.iter().filter(|name| !name.starts_with(DAMAGE))
}

/// The passes that a command line names, without their options.
pub fn passes_of(command: &str) -> Vec<String> {
    let words = shell_words::split(command).unwrap_or_default();
    let mut passes = Vec::new();
    for word in words.iter().skip(1) {
        let (flag, value) = word.split_once('=').unwrap_or((word, ""));
        match flag.strip_prefix('-').map(|flag| flag.trim_start_matches('-')) {
            Some("pass-pipeline" | "p") | None => {
                let pipeline =
                    Some(if flag.starts_with('-') { value } else { word }).filter(|it| it.ends_with(')'));
                let listed = pipeline.and_then(|text| Pass::parse_all(text).ok()).unwrap_or_default();
                passes.extend(listed.iter().map(|pass| pass.name().to_owned()));
            }
            Some(name)
                if name.len() < 3 || ["mlir-", "allow-", "verify-"].iter().any(|it| name.starts_with(it)) => {
            }
            Some(name) => passes.push(name.into()),
        }
    }
    passes.retain(|name| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-'));
    passes
}

/// What the module's transform schedule does, if it has one: its ops, less those that only find or hold others.
fn schedule_steps(module: &Module) -> Vec<String> {
    let text = module.to_string();
    let names = text.split_whitespace().filter_map(|word| word.strip_prefix("transform."));
    names.filter(|name| name.contains('.') && *name != "structured.match").map(Into::into).collect()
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
    fn a_complaint_is_the_same_for_any_type() {
        let about =
            |ty| complaint(&format!("'memref.cast' op operand type '{ty}' and result #0 are incompatible"));
        assert_eq!(
            about("memref<4xi8, strided<[1], offset: 2>>"),
            "operand type and result #N are incompatible"
        );
    }

    #[test]
    fn a_pass_is_the_same_in_any_spelling() {
        for command in [
            "mlir-opt --affine-loop-tile=tile-size=2 -cse --allow-unregistered-dialect",
            "/opt/new/mlir-opt '--pass-pipeline=builtin.module(func.func(affine-loop-tile{tile-size=3}),cse)'",
            "opt -p 'builtin.module(affine-loop-tile,cse)' -o -",
        ] {
            assert_eq!(passes_of(command), ["affine-loop-tile", "cse"]);
        }
    }
}
