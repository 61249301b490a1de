//! What a campaign does with program number N, which depends on nothing but its settings and N.

use std::ops::Range;
use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs, io};

use affirun_driver::{Outcome, Stop, Transform};
use affirun_generate::{Feature, Program};
use affirun_ir::Module;
use affirun_oracle::{Settings, StubKind, Stubs, Verdict};
use serde::{Deserialize, Serialize};

use super::Campaign;
use super::folder::Tally;
use super::triage::Suspect;
use crate::finding::{Failure, Finding, traits_of};
use crate::judge;

/// The trials for each candidate of a reduction: an edit changes which inputs are made up.
const REDUCTION_TRIALS: u32 = 6;

/// One of N equal shares of a campaign's programs. It parses from, and prints as, `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    remainder: u64,
    count: u64,
}

/// A text that is no [`Shard`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("write it as K/N, with K from 1 to N (or from 0 to N - 1)")]
#[non_exhaustive]
pub struct ShardError;

impl Default for Shard {
    fn default() -> Self {
        Self { remainder: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = ShardError;

    /// `0/N` is `N/N`, so that a job array may count from 0 or from 1.
    fn from_str(text: &str) -> Result<Self, ShardError> {
        let numbers =
            text.split_once('/').and_then(|(k, n)| Some((k.parse::<u32>().ok()?, n.parse::<u32>().ok()?)));
        let (number, count) =
            numbers.filter(|&(number, count)| count > 0 && number <= count).ok_or(ShardError)?;
        Ok(Self { remainder: (number % count).into(), count: count.into() })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", if self.remainder == 0 { self.count } else { self.remainder }, self.count)
    }
}

/// The settings that decide a campaign's results. It resumes only if they are the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    pub affirun: String,
    pub command: String,
    pub seed: u64,
    pub shard: String,
    pub features: String,
    pub stub: Option<String>,
    pub tolerance: f64,
    pub reduce: bool,
}

impl Identity {
    /// The first setting that is another in `self` than in `wanted`, with its value in `self`.
    pub fn difference(&self, wanted: &Self) -> String {
        let fields = |identity| {
            serde_json::to_value(identity).ok().and_then(|it| it.as_object().cloned()).unwrap_or_default()
        };
        let differing = fields(self).into_iter().zip(fields(wanted)).find(|(has, wanted)| has != wanted);
        differing.map(|((name, value), _)| format!("{name} {value}")).unwrap_or_default()
    }
}

/// The kind of stub that the generator means by a name.
pub fn stub_named(name: Option<&str>) -> StubKind {
    name.map_or(StubKind::default(), |name| name.parse().expect("the generator names built-in stubs"))
}

/// The results of consecutive programs of a shard.
#[derive(Default)]
pub(super) struct Block {
    pub tally: Tally,
    pub suspects: Vec<Suspect>,
}

impl Campaign {
    pub(super) fn identity(&self) -> Identity {
        Identity {
            affirun: env!("CARGO_PKG_VERSION").into(),
            command: self
                .variants
                .map_or_else(|| self.transform.to_string(), |variants| variants.name.into()),
            seed: self.seed,
            shard: self.shard.to_string(),
            features: self.features.to_string(),
            stub: self.stub.map(|kind| kind.to_string()),
            tolerance: self.tolerance,
            reduce: self.reduce_for.is_some(),
        }
    }

    /// How many programs fall to this shard.
    pub(super) fn end(&self) -> u64 {
        self.runs
            .map_or(u64::MAX, |runs| runs.saturating_sub(self.shard.remainder).div_ceil(self.shard.count))
    }

    /// A compiler's start is shared among a block, but the first blocks are short so that results come soon.
    pub(super) fn block_size(&self, start: u64) -> u64 {
        match self.transform.as_command() {
            Some(command) if command.takes_flags() => start.clamp(32, 128),
            Some(_) => 4,
            None => 64,
        }
    }

    fn transform_for(&self, program: u64) -> Transform {
        self.variants.map_or_else(|| self.transform.clone(), |variants| (variants.draw)(self.seed, program))
    }

    fn settings_for(&self, number: u64, program: &Program, transform: &Transform) -> Settings {
        let mut settings = Settings::campaign();
        settings.seed = self.seed ^ number;
        settings.stubs = Stubs::new().with_default(self.stub.unwrap_or(stub_named(program.stub)));
        settings.tolerance = self.tolerance;
        settings.alias_args = transform.as_function().is_some_and(|function| function.args_may_alias);
        settings
    }

    /// Checks a range of this shard's programs, or as many of its first as are done by `stop`.
    pub(super) fn search(&self, range: Range<u64>, stop: &Stop) -> Block {
        let numbers: Vec<u64> =
            range.map(|ordinal| ordinal * self.shard.count + self.shard.remainder).collect();
        let generate = |&number| Program::seeded(self.seed, number, self.features);
        let mut block = Block::default();
        let mut features = vec![0; Feature::ALL.len()];
        let mut add = |number, program: &Program, transform: &Transform, outcome: &Outcome| {
            program.features.iter().for_each(|feature| features[feature as usize] += 1);
            block.add(number, &program.module, outcome, &self.settings_for(number, program, transform));
        };
        if self.transform.as_command().is_some() {
            let programs: Vec<Program> = numbers.iter().map(generate).collect();
            let modules: Vec<Module> = programs.iter().map(|program| program.module.clone()).collect();
            let outcomes = self.transform.clone().with_stop(stop.clone()).apply_batch(&modules);
            let finished = outcomes
                .iter()
                .take_while(|outcome| !matches!(outcome, Outcome::Refused(_)) || !stop.is_reached());
            for ((&number, program), outcome) in numbers.iter().zip(&programs).zip(finished) {
                add(number, program, &self.transform, outcome);
            }
        } else {
            for number in numbers.iter().take_while(|_| !stop.is_reached()) {
                let (program, transform) = (generate(number), self.transform_for(*number));
                add(*number, &program, &transform, &transform.apply(&program.module));
            }
        }
        let allowed = self.features.iter().map(|feature| (feature.name().into(), features[feature as usize]));
        block.tally.features = allowed.collect();
        block
    }

    /// Runs one program alone.
    pub(super) fn confirm(&self, number: u64, stop: &Stop) -> Option<Finding> {
        let program = Program::seeded(self.seed, number, self.features);
        let transform = self.transform_for(number).with_stop(stop.clone());
        let mut settings = self.settings_for(number, &program, &transform);
        settings.trials = REDUCTION_TRIALS;
        Finding::confirm(&program.module, &transform, &settings).ok()
    }

    pub(super) fn write(&self, finding: &Finding, folder: &Path) -> io::Result<()> {
        finding.write(folder)?;
        if self.lit { fs::write(folder.join("test.mlir"), finding.lit_test()) } else { Ok(()) }
    }
}

impl Block {
    fn add(&mut self, program: u64, module: &Module, outcome: &Outcome, settings: &Settings) {
        let report = judge(module, outcome, settings);
        self.tally.programs += 1;
        self.tally.changed += u64::from(matches!(outcome, Outcome::Output(output) if output.changed));
        self.tally.inconclusive += u64::from(report.verdict() == Verdict::Inconclusive);
        self.tally.ops += report.steps();
        if let Some(doubt) = report.doubt() {
            *self.tally.doubts.entry(doubt.name().into()).or_default() += 1;
        }
        let failure = Failure::of(outcome, &report);
        self.suspects.extend(failure.map(|failure| Suspect { program, failure, traits: traits_of(module) }));
    }
}
