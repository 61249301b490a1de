//! Learns which families and features of programs a transform works on, and draws programs accordingly.
//!
//! The first programs are a survey in a few rounds, each drawn by what the earlier rounds showed. Every shard
//! transforms all of them, so program number N depends on the seed and the transform, and on nothing else.

use std::collections::BTreeMap;

use affirun_driver::Outcome;
use affirun_generate::{Family, Feature, Features};
use affirun_ir::Module;
use serde::{Deserialize, Serialize};

use crate::finding::adds_ops;

/// After how many programs each round ends.
const ROUNDS: [u64; 4] = [48, 144, 400, 1040];
/// What new ops in the output count for, where any other change counts for one.
const REWRITE: u64 = 32;
/// The score that a family is given before its first program, so that none is ever ruled out.
const PRIOR: f64 = 0.5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Steering {
    /// The number of the survey's first program.
    first: u64,
    seen: Scores,
    /// What had been seen when the last round ended.
    settled: Scores,
}

/// By the name of the family.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Scores(BTreeMap<String, FamilyScore>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct FamilyScore {
    all: Sum,
    refused: u64,
    /// The ops of its programs, which stand for what they cost.
    #[serde(default)]
    ops: u64,
    features: BTreeMap<String, Sum>,
}

/// A number of programs, and their scores together.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sum(u64, u64);

impl Sum {
    fn add(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }
}

impl Scores {
    pub fn record(&mut self, family: Family, features: Features, input: &Module, outcome: &Outcome) {
        let score = match outcome {
            Outcome::Output(output) if output.changed && adds_ops(input, &output.module) => REWRITE,
            Outcome::Output(output) => output.changed.into(),
            Outcome::Refused(_) => 0,
            _ => 1,
        };
        let family = self.0.entry(family.name().into()).or_default();
        family.all.add(Sum(1, score));
        input.funcs().for_each(|func| func.body.walk(&mut |_| family.ops += 1));
        family.refused += u64::from(matches!(outcome, Outcome::Refused(_)));
        features
            .iter()
            .for_each(|it| family.features.entry(it.name().into()).or_default().add(Sum(1, score)));
    }
}

impl Steering {
    pub fn starting_at(first: u64) -> Self {
        Self { first, ..Self::default() }
    }

    fn ends(&self) -> impl Iterator<Item = u64> {
        ROUNDS.iter().map(|end| self.first + end)
    }

    /// Where the round of this program ends, if it is part of the survey.
    pub fn round_end(&self, program: u64) -> Option<u64> {
        self.ends().find(|&end| end > program)
    }

    /// Takes in the scores of the programs up to `next`.
    pub fn add(&mut self, scores: Scores, next: u64) {
        for (name, score) in scores.0 {
            let family = self.seen.0.entry(name).or_default();
            family.all.add(score.all);
            family.refused += score.refused;
            family.ops += score.ops;
            score
                .features
                .into_iter()
                .for_each(|(name, sum)| family.features.entry(name).or_default().add(sum));
        }
        if self.ends().any(|end| end == next) {
            self.settled = self.seen.clone();
        }
    }

    /// How programs are drawn in the current round.
    pub fn mix(&self, families: &[Family]) -> Mix {
        let unseen = FamilyScore::default();
        let score = |family: &Family| self.settled.0.get(family.name()).unwrap_or(&unseen);
        let accepted = |family: &Family| {
            let FamilyScore { all: Sum(count, _), refused, .. } = score(family);
            (count - refused + 1) as f64 / (count + 1) as f64
        };
        let others = families.iter().filter(|&&family| family != Family::Schedule);
        let needs_schedule = others.map(accepted).all(|share| share < 0.5);
        let weights = families.iter().map(|family| match score(family) {
            // A schedule is dead weight to a command that runs without one, and nothing else will do for one that does not.
            _ if needs_schedule != (*family == Family::Schedule) => 0.0,
            FamilyScore { all: Sum(_, sum), ops, .. } => {
                (*sum as f64 + PRIOR) / (ops + 1) as f64 * accepted(family).powi(2)
            }
        });
        let lifts = |FamilyScore { all, features, .. }: &FamilyScore| {
            let mean = all.1 as f64 / all.0.max(1) as f64;
            let lift =
                |&Sum(count, sum): &Sum| (sum as f64 - mean * count as f64).max(0.0) / (count + 4) as f64;
            let favoured = features.iter().filter(|(_, sum)| lift(sum) > 0.0);
            favoured.filter_map(|(name, sum)| Some((name.parse().ok()?, lift(sum)))).collect()
        };
        Mix {
            families: families.iter().copied().zip(weights).collect(),
            lifts: families.iter().map(|family| (*family, lifts(score(family)))).collect(),
            is_even: self.settled.0.is_empty(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Mix {
    families: Vec<(Family, f64)>,
    /// By how much programs with each feature score above the others of their family.
    lifts: BTreeMap<Family, Vec<(Feature, f64)>>,
    is_even: bool,
}

impl Mix {
    /// The family of a program, and the features to favour. Half of the programs favour none.
    pub fn draw(&self, seed: u64, program: u64) -> (Family, Features) {
        let mut rng = fastrand::Rng::with_seed(fastrand::Rng::with_seed(!seed).u64(..) ^ program).fork();
        let in_turn = self.families[(program % self.families.len() as u64) as usize].0;
        let family = weighted(&self.families, &mut rng).filter(|_| !self.is_even).unwrap_or(in_turn);
        let count = [0, 0, 1, 2][rng.usize(..4)];
        (family, (0..count).filter_map(|_| weighted(&self.lifts[&family], &mut rng)).collect())
    }
}

/// Draws by weight half of the time, which keeps to all that matter, and else by its square, which seeks the best.
fn weighted<T: Copy>(options: &[(T, f64)], rng: &mut fastrand::Rng) -> Option<T> {
    let is_squared = rng.bool();
    let weight = |option: &(T, f64)| if is_squared { option.1 * option.1 } else { option.1 };
    let mut left = rng.f64() * options.iter().map(weight).sum::<f64>();
    let passes_mark = |option: &&(T, f64)| {
        left -= weight(option);
        left < 0.0
    };
    options.iter().find(passes_mark).map(|option| option.0)
}
