//! Which failures are worth reducing, and in what order.
//!
//! A compiler fails far more often than there is time to reduce. *Which* are chosen depends only on the
//! failures before them, so the findings do not depend on how many threads there are. The *order* uses all
//! that is known by then, so that a campaign that runs out of time has spent it on what looked new.

use std::collections::BTreeMap;

use affirun_oracle::Verdict;
use serde::{Deserialize, Serialize};

use super::folder::Group;
use crate::finding::{Failure, Trait, Traits};

/// A program that failed, before reduction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Suspect {
    pub program: u64,
    #[serde(flatten)]
    pub failure: Failure,
    pub traits: Traits,
}

/// The failures of one kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Kind {
    all: Sample,
    /// For miscompiles, whose symptom says little of their cause: those whose programs have each trait.
    by_trait: BTreeMap<Trait, Sample>,
    /// How many had each set of traits.
    #[serde(with = "pairs")]
    by_traits: BTreeMap<Traits, u64>,
    /// The other crash that one of them was reduced to, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    became: Option<Failure>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sample {
    seen: u64,
    chosen: u32,
    started: u32,
}

impl Sample {
    /// One more is chosen each time that the number seen doubles.
    fn wants_more(self) -> bool {
        self.chosen <= self.seen.ilog2()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Triage {
    #[serde(with = "pairs")]
    kinds: BTreeMap<Failure, Kind>,
    /// Chosen, and not yet written as a finding.
    pub waiting: Vec<Suspect>,
}

impl Triage {
    /// Counts a failure, which must come after those of all earlier programs, and perhaps chooses it.
    pub fn add(&mut self, suspect: Suspect, is_reducing: bool) {
        let kind = self.kinds.entry(suspect.failure.clone()).or_default();
        let is_miscompile = suspect.failure.verdict == Verdict::Miscompile;
        *kind.by_traits.entry(if is_miscompile { suspect.traits } else { Traits::default() }).or_default() +=
            1;
        let mut is_chosen = false;
        kind.each_sample(&suspect, |sample| {
            sample.seen += 1;
            is_chosen |= sample.wants_more();
        });
        // Only the reduction of a miscompile can show a cause that its kind does not. A second try is for a
        // failure that does not recur.
        if is_chosen && (is_miscompile && is_reducing || kind.all.chosen < 2) {
            kind.each_sample(&suspect, |sample| sample.chosen += 1);
            self.waiting.push(suspect);
        }
    }

    pub fn start(&mut self, suspect: &Suspect) {
        self.kinds
            .entry(suspect.failure.clone())
            .or_default()
            .each_sample(suspect, |sample| sample.started += 1);
    }

    /// Notes that a failure of one kind was reduced to one of another.
    pub fn redirect(&mut self, from: &Failure, to: &Failure) {
        let became = &mut self.kinds.entry(from.clone()).or_default().became;
        // The least, so that it does not matter which reduction ends first.
        *became = became.iter().chain([to]).min().cloned();
    }

    /// The kind whose finding stands for this one.
    pub fn filed_as<'a>(&'a self, failure: &'a Failure) -> &'a Failure {
        self.kinds.get(failure).and_then(|kind| kind.became.as_ref()).unwrap_or(failure)
    }

    /// How likely a suspect is to show a cause that no group has, on a scale of no unit.
    pub fn promise(&self, suspect: &Suspect, groups: &[Group]) -> f64 {
        let Some(kind) = self.kinds.get(&suspect.failure) else { return 0.0 };
        if suspect.failure.verdict != Verdict::Miscompile {
            // Crashes are slow to reduce, so only the first goes before everything else.
            let mut alike =
                self.kinds.iter().filter(|(failure, _)| failure.verdict == suspect.failure.verdict);
            return match kind.all.started {
                0 if alike.all(|(_, kind)| kind.all.started == 0) => f64::MAX,
                0 => 1.0,
                _ => 0.0,
            };
        }
        let explanations =
            groups.iter().filter(|group| group.could_explain(&suspect.failure, suspect.traits)).count();
        if kind.all.started == 0 && explanations == 0 {
            return f64::MAX;
        }
        let is_unmet = |member: &Trait| {
            groups.iter().all(|group| !group.reduced || group.traits.iter().next() != Some(*member))
        };
        let samples = suspect.traits.iter().filter(is_unmet).filter_map(|member| kind.by_trait.get(&member));
        let rarest = samples.chain([&kind.all]).map(|sample| sample.started).min().unwrap_or(0);
        1.0 / f64::from(1 + rarest) / (1 + explanations).pow(2) as f64
    }

    /// Adds each failure to the count of the group that fits it best: the one with the most traits, all of
    /// which the program has.
    pub fn attribute(&self, groups: &[Group], counts: &mut [u64]) {
        for (failure, kind) in &self.kinds {
            let has_group = groups.iter().any(|group| group.failure == *failure);
            let failure = if has_group { failure } else { self.filed_as(failure) };
            for (&traits, count) in &kind.by_traits {
                let fit = |group: &Group| {
                    let (explains, size) = (group.could_explain(failure, traits), group.traits.len() as i64);
                    (explains, group.failure == *failure, if explains { size } else { -size })
                };
                let best = groups.iter().map(fit).enumerate().max_by_key(|&(_, fit)| fit);
                if let Some((at, (true, ..) | (_, true, _))) = best {
                    counts[at] += count;
                }
            }
        }
    }

    pub fn failures(&self) -> u64 {
        self.kinds.values().map(|kind| kind.all.seen).sum()
    }
}

impl Kind {
    fn each_sample(&mut self, suspect: &Suspect, mut visit: impl FnMut(&mut Sample)) {
        visit(&mut self.all);
        if suspect.failure.verdict == Verdict::Miscompile {
            suspect.traits.iter().for_each(|member| visit(self.by_trait.entry(member).or_default()));
        }
    }
}

/// Stores a map as a list of pairs, since a key in JSON can only be a string.
mod pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(map)
    }

    pub fn deserialize<'de, K, V, D>(from: D) -> Result<BTreeMap<K, V>, D::Error>
    where
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Ok(Vec::<(K, V)>::deserialize(from)?.into_iter().collect())
    }
}
