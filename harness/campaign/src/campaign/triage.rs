//! Which failures are worth reducing, and in what order.
//!
//! A compiler fails far more often than there is time to reduce. *Which* are chosen depends only on the
//! failures before them, so the findings do not depend on how many threads there are. The *order* uses all
//! that is known by then, so that a campaign that runs out of time has spent it on what looked new.

use std::collections::BTreeMap;

use affirun_oracle::Verdict;
use serde::{Deserialize, Serialize};

use super::group::Group;
use crate::finding::{Failure, Traits};

/// How many different sets of traits are counted for one kind. The first stand for the rest.
const MOST_SETS: usize = 128;
/// The least promise of a trait that no reduction has started on. It may always come with others that have a group.
const UNTRIED: f64 = 0.4;

/// How a program fails, and whether the baseline gets it wrong too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Key {
    #[serde(flatten)]
    pub failure: Failure,
    #[serde(default)]
    pub shared: bool,
}

/// A program that failed, before reduction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Suspect {
    pub program: u64,
    #[serde(flatten)]
    pub key: Key,
    pub traits: Traits,
    /// Those of the generator.
    #[serde(default)]
    pub features: Vec<String>,
    /// The file that holds its program. Release 0.1.0 wrote none.
    #[serde(default)]
    pub file: Option<String>,
}

/// The failures of one kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Kind {
    all: Sample,
    /// For miscompiles, whose symptom says little of their cause: those whose programs have each trait or feature.
    by_trait: BTreeMap<String, Sample>,
    /// How many had each set of traits.
    #[serde(with = "pairs")]
    by_traits: BTreeMap<Traits, u64>,
    /// The failure as which one of them was filed, if that is a reduced one or another.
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
    kinds: BTreeMap<Key, Kind>,
    /// Chosen, and not yet written as a finding.
    pub waiting: Vec<Suspect>,
}

impl Triage {
    /// Counts a failure, which must come after those of all earlier programs, and says whether it is chosen.
    pub fn add(&mut self, suspect: &Suspect, is_reducing: bool) -> bool {
        let kind = self.kinds.entry(suspect.key.clone()).or_default();
        if kind.by_traits.len() < MOST_SETS || kind.by_traits.contains_key(&suspect.traits) {
            *kind.by_traits.entry(suspect.traits.clone()).or_default() += 1;
        }
        let mut is_chosen = false;
        kind.each_sample(suspect, |sample| {
            sample.seen += 1;
            is_chosen |= sample.wants_more();
        });
        // Only the reduction of a miscompile can show a cause that its kind does not. A second try is for a
        // failure that does not recur.
        is_chosen &= suspect.key.failure.verdict == Verdict::Miscompile && is_reducing || kind.all.chosen < 2;
        if is_chosen {
            kind.each_sample(suspect, |sample| sample.chosen += 1);
        }
        is_chosen
    }

    pub fn start(&mut self, suspect: &Suspect) {
        self.kinds.entry(suspect.key.clone()).or_default().each_sample(suspect, |sample| sample.started += 1);
    }

    /// Notes as what a failure of one kind was filed.
    pub fn redirect(&mut self, from: &Key, to: &Failure) {
        let became = &mut self.kinds.entry(from.clone()).or_default().became;
        // The least, so that it does not matter which reduction ends first.
        *became = became.iter().chain([to]).min().cloned();
    }

    /// Whether one of `groups` stands for a suspect, so that nothing is lost if it is never looked at.
    pub fn is_shown(&self, suspect: &Suspect, groups: &[&Group]) -> bool {
        let became = self.kinds.get(&suspect.key).and_then(|kind| kind.became.as_ref());
        let Key { failure, shared } = &suspect.key;
        let mut groups = groups.iter().filter(|group| *shared || !group.shared);
        became.is_some() || groups.any(|group| group.shows(failure, &suspect.traits))
    }

    /// How likely a suspect is to show a cause that no group has, on a scale of no unit.
    pub fn promise(&self, suspect: &Suspect, groups: &[&Group]) -> f64 {
        let (Some(kind), failure) = (self.kinds.get(&suspect.key), &suspect.key.failure) else { return 0.0 };
        let groups = || groups.iter().filter(|group| suspect.key.shared || !group.shared);
        let explanations = groups().filter(|group| group.could_explain(failure, &suspect.traits)).count();
        let is_first = kind.all.started == 0 && explanations == 0;
        if failure.verdict != Verdict::Miscompile {
            // Crashes are slow to reduce, so only the first goes before everything else.
            let mut alike = self.kinds.iter().filter(|(key, _)| key.failure.verdict == failure.verdict);
            let is_reduced =
                groups().any(|group| group.failure == *failure && (group.reduced || group.flaky));
            return match kind.all.started {
                _ if is_first && alike.all(|(_, kind)| kind.all.started == 0) => f64::MAX,
                0 if !is_reduced => 1.0,
                _ => 0.0,
            };
        }
        if is_first {
            return f64::MAX;
        }
        let started = |name: &String| kind.by_trait.get(name).map(|sample| f64::from(sample.started));
        let is_unmet = |name: &&String| groups().all(|group| !group.traits.contains(*name));
        let traits = suspect.traits.iter().filter(is_unmet).filter_map(started);
        let is_untried = traits.clone().any(|started| started == 0.0);
        // A feature is only a hint of what the program holds.
        let features = suspect.features.iter().filter_map(started).map(|started| started + 1.0);
        let rarest = traits.chain(features).fold(f64::from(kind.all.started), f64::min);
        (1.0 / (1.0 + rarest) / (1 + explanations).pow(2) as f64).max(if is_untried { UNTRIED } else { 0.0 })
    }

    /// Adds each failure to the count of the group that fits it best: the one with the most traits, all of
    /// which the program has.
    pub fn attribute<'a>(&self, groups: &[&'a Group], counts: &mut BTreeMap<&'a str, u64>) {
        for (Key { failure, shared }, kind) in &self.kinds {
            let has_group = groups.iter().any(|group| group.failure == *failure);
            let failure = kind.became.as_ref().filter(|_| !has_group).unwrap_or(failure);
            let (mut sampled, mut left) = (kind.by_traits.values().sum::<u64>(), kind.all.seen);
            for (traits, count) in &kind.by_traits {
                let share = left * count / sampled.max(1);
                (left, sampled) = (left - share, sampled - count);
                // A group's best finding may have another symptom than the rest of it.
                let is_near = |group: &&&Group| {
                    group.failure == *failure
                        || [group.failure.verdict, failure.verdict] == [Verdict::Miscompile; 2]
                };
                let fit = |group: &&&Group| {
                    let (explains, size) = (group.could_explain(failure, traits), group.traits.len() as i64);
                    (
                        group.shared == *shared,
                        explains,
                        group.failure == *failure,
                        if explains { size } else { -size },
                    )
                };
                if let Some(best) = groups.iter().filter(is_near).max_by_key(fit) {
                    *counts.entry(&best.name).or_default() += share;
                }
            }
        }
    }

    /// How many failures there were, or how many of them the baseline shares.
    pub fn failures(&self, only_shared: bool) -> u64 {
        self.kinds.iter().filter(|(key, _)| key.shared || !only_shared).map(|(_, kind)| kind.all.seen).sum()
    }
}

impl Kind {
    fn each_sample(&mut self, suspect: &Suspect, mut visit: impl FnMut(&mut Sample)) {
        visit(&mut self.all);
        if suspect.key.failure.verdict == Verdict::Miscompile && !suspect.key.shared {
            let names: std::collections::BTreeSet<_> =
                suspect.traits.iter().chain(&suspect.features).collect();
            names.into_iter().for_each(|name| visit(self.by_trait.entry(name.clone()).or_default()));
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
