//! The settings that decide which programs a campaign checks.

use std::fmt;
use std::str::FromStr;

use affirun_generate::{Feature, Features};
use affirun_oracle::StubKind;
use serde::{Deserialize, Serialize};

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

impl Shard {
    pub(super) fn has(self, program: u64) -> bool {
        program % self.count == self.remainder
    }

    /// How many programs of the whole campaign hold `own` of this shard's.
    pub(super) fn span(self, own: u64) -> u64 {
        own * self.count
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

/// The settings that decide the results for one transform. A campaign resumes only if they are the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Identity {
    /// The version that started it. Any later one may go on.
    pub affirun: String,
    pub command: String,
    #[serde(default)]
    pub baseline: Option<String>,
    pub seed: u64,
    pub shard: String,
    pub features: String,
    /// The features whose default the user changed, which means the same when the generator has more.
    #[serde(default)]
    pub switched: Option<Vec<String>>,
    /// Those that the user named.
    #[serde(default)]
    pub families: Vec<String>,
    pub stub: Option<String>,
    pub tolerance: f64,
    pub reduce: bool,
}

impl Identity {
    /// The features that the programs were allowed.
    pub fn allowed(&self) -> Features {
        self.features.split(',').filter_map(|name| name.parse().ok()).collect()
    }

    /// Whether the two count the same programs, which another generator does not make from the same seed.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        (&self.affirun, &self.features) == (&other.affirun, &other.features)
            && self.difference(other).is_none()
    }

    /// The first setting that is another in `self` than in `wanted`, with its value in `self`.
    pub fn difference(&self, wanted: &Self) -> Option<String> {
        let fields = |identity: &Self| {
            // Release 0.1.0 did not record the switches, and had the features up to this one.
            let switched =
                identity.switched.clone().or_else(|| Some(switched(identity.allowed(), Feature::MixedTypes)));
            let settings =
                Self { switched, affirun: String::new(), features: String::new(), ..identity.clone() };
            serde_json::to_value(settings).ok().and_then(|it| it.as_object().cloned()).unwrap_or_default()
        };
        let differing = fields(self).into_iter().zip(fields(wanted)).find(|(has, wanted)| has != wanted);
        differing
            .map(|((name, value), _)| format!("{} {value}", name.replace("switched", "switched features")))
    }
}

/// The features up to `last` that are on in `allowed` and off by default, or the other way round.
pub(super) fn switched(allowed: Features, last: Feature) -> Vec<String> {
    let differs = |feature: &&Feature| allowed.contains(**feature) != Features::default().contains(**feature);
    Feature::ALL
        .iter()
        .filter(|&&feature| feature <= last)
        .filter(differs)
        .map(|it| it.name().into())
        .collect()
}

/// The kind of stub that the generator means by a name.
pub fn stub_named(name: Option<&str>) -> StubKind {
    name.map_or(StubKind::default(), |name| name.parse().expect("the generator names built-in stubs"))
}
