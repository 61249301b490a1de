//! Checking a block of programs.

use std::ops::Range;

use affirun_driver::{Outcome, Stop, Transform};
use affirun_generate::{Family, Feature, Generated};
use affirun_ir::Module;
use affirun_oracle::{Settings, StubKind, Stubs, Verdict};

use super::baseline::fails_too;
use super::folder::Tally;
use super::plan::stub_named;
use super::steering::{Mix, Scores};
use super::summary::Refusal;
use super::triage::{Key, Suspect};
use super::{Campaign, Subject};
use crate::finding::{Failure, Traits, possible_traits};
use crate::judge;

/// Consecutive programs, and how they are drawn.
pub(super) struct Batch {
    pub numbers: Range<u64>,
    pub mix: Mix,
    /// Whether they belong to the survey, so that other shards' programs are transformed too.
    pub is_survey: bool,
}

/// The results of a batch, or of as many of its first programs as were done in time.
#[derive(Default)]
pub(super) struct Block {
    /// The number of the first program that it does not cover.
    pub end: u64,
    pub tally: Tally,
    pub scores: Scores,
    pub failed: Vec<Failed>,
    pub refusal: Option<Refusal>,
}

pub(super) struct Failed {
    pub suspect: Suspect,
    pub module: Module,
    pub stub: StubKind,
    pub outcome: Outcome,
}

/// How many programs go into a batch. A compiler's start is shared among them, but the first batches are
/// short so that results come soon.
pub(super) fn batch_size(transform: &Transform, start: u64) -> u64 {
    match transform.as_command() {
        Some(command) if command.takes_flags() => start.clamp(48, 128),
        Some(_) => 4,
        // More would push each other out of the cache.
        None => 16,
    }
}

impl Campaign {
    pub(super) fn transform_for(&self, subject: &Subject, program: u64) -> Transform {
        let timeout = subject.transform.as_function().and_then(|function| function.timeout);
        let drawn = self.variants.map(|variants| (variants.draw)(self.seed, program));
        drawn.map_or_else(
            || subject.transform.clone(),
            |it| timeout.into_iter().fold(it, Transform::with_timeout),
        )
    }

    pub(super) fn settings_for(&self, program: u64, stub: StubKind, transform: &Transform) -> Settings {
        let mut settings = Settings::campaign();
        settings.seed = self.seed ^ program;
        settings.stubs = Stubs::new().with_default(stub);
        settings.tolerance = self.tolerance;
        settings.alias_args = transform.as_function().is_some_and(|function| function.args_may_alias);
        settings
    }

    pub(super) fn search(&self, subject: &Subject, batch: &Batch, stop: &Stop) -> Block {
        let numbers = batch.numbers.clone().filter(|&number| batch.is_survey || self.shard.has(number));
        let (seed, mut drawn, mut modules) = (self.seed ^ subject.salt, Vec::new(), Vec::new());
        for number in numbers {
            let (family, favoured) = batch.mix.draw(seed, number);
            let program = Generated::of_family(family, seed, number, self.features, favoured);
            drawn.push((number, family, program.features, self.stub.unwrap_or(stub_named(program.stub))));
            modules.push(program.module);
        }
        let transforms: Vec<Transform> = drawn.iter().map(|it| self.transform_for(subject, it.0)).collect();
        let outcomes = match self.variants {
            Some(_) => Transform::apply_each(&transforms, &modules),
            None => subject.transform.clone().with_stop(stop.clone()).apply_batch(&modules),
        };
        let mut block = Block { end: batch.numbers.end, ..Block::default() };
        let (mut features, mut families) = (vec![0; Feature::ALL.len()], vec![0; Family::ALL.len()]);
        let mut has_hung = false;
        let results = drawn.into_iter().zip(modules).zip(outcomes).zip(&transforms);
        for ((((number, family, has, stub), module), outcome), transform) in results {
            if has_hung || matches!(outcome, Outcome::Refused(_)) && stop.is_reached() {
                block.end = number;
                break;
            }
            if batch.is_survey {
                block.scores.record(family, has, &module, &outcome);
            }
            if !self.shard.has(number) {
                continue;
            }
            has_hung = transform.as_function().is_some() && matches!(outcome, Outcome::Timeout(_));
            has.iter().for_each(|feature| features[feature as usize] += 1);
            families[family as usize] += 1;
            if let Outcome::Refused(message) = &outcome {
                let (command, sample) = (transform.to_string(), module.to_string());
                keep_shorter(&mut block.refusal, Refusal { command, message: message.clone(), sample });
            }
            let mut settings = self.settings_for(number, stub, transform);
            let Some(failure) = block.judge(&module, &outcome, &settings) else {
                continue;
            };
            settings.explain = self.reduce_for.is_some();
            let (traits, features) = match &outcome {
                Outcome::Output(output) => (
                    possible_traits(&module, &output.module, &judge(&module, &outcome, &settings)),
                    has.iter().map(|it| it.name().into()).collect(),
                ),
                _ => (Traits::new(), Vec::new()),
            };
            let suspect = Suspect {
                program: number,
                key: Key { failure, shared: false },
                traits,
                features,
                file: None,
            };
            block.failed.push(Failed { suspect, module, stub, outcome });
        }
        block.tally.features =
            self.features.iter().map(|it| (it.name().into(), features[it as usize])).collect();
        block.tally.families =
            Family::ALL.iter().map(|&it| (it.name().into(), families[it as usize])).collect();
        if let Some(baseline) = &subject.baseline {
            self.mark_shared(&mut block.failed, &baseline.clone().with_stop(stop.clone()));
        }
        block
    }

    fn mark_shared(&self, failed: &mut [Failed], baseline: &Transform) {
        let modules: Vec<Module> = failed.iter().map(|failed| failed.module.clone()).collect();
        for (Failed { suspect, module, stub, .. }, outcome) in
            failed.iter_mut().zip(baseline.apply_batch(&modules))
        {
            let settings = self.settings_for(suspect.program, *stub, baseline);
            suspect.key.shared = fails_too(suspect.key.failure.verdict, module, &outcome, &settings);
        }
    }
}

pub(super) fn keep_shorter(kept: &mut Option<Refusal>, other: Refusal) {
    *kept = kept.take().into_iter().chain([other]).min_by_key(|refusal| refusal.sample.len());
}

impl Block {
    fn judge(&mut self, module: &Module, outcome: &Outcome, settings: &Settings) -> Option<Failure> {
        let report = judge(module, outcome, settings);
        self.tally.programs += 1;
        self.tally.changed += u64::from(matches!(outcome, Outcome::Output(output) if output.changed));
        self.tally.inconclusive += u64::from(report.verdict() == Verdict::Inconclusive);
        self.tally.ops += report.steps();
        if let Some(doubt) = report.doubt() {
            *self.tally.doubts.entry(doubt.name().into()).or_default() += 1;
        }
        Failure::of(outcome, &report)
    }
}
