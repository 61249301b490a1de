//! What a campaign has found so far.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use affirun_oracle::Verdict;
use serde::Serialize;

use super::CampaignError;
use super::folder::{Contents, Group, Tally, place_of};

/// The totals of a campaign, over all the runs that went into its folder. It serialises as `fuzz --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The transforms that were tested, as command lines.
    pub commands: Vec<String>,
    /// How many programs were checked.
    pub programs: u64,
    /// How many the transform changed.
    pub changed: u64,
    /// How many could not be judged.
    pub inconclusive: u64,
    /// Those, by reason.
    pub inconclusive_reasons: BTreeMap<String, u64>,
    /// How many it got wrong.
    pub failed: u64,
    /// How many failures did not recur when the program was run alone.
    pub unconfirmed: u64,
    /// How many failures were chosen for reduction and still wait for it.
    pub waiting: u64,
    /// The time on the clock.
    pub seconds: f64,
    /// The mean number of ops that the interpreter ran for a program, on both sides.
    pub ops_per_program: f64,
    /// For each feature of the generator, how many programs had it.
    pub features: BTreeMap<String, u64>,
    /// One for each cause, the worst and commonest first.
    pub findings: Vec<Listed>,
}

/// One cause in a [`Summary`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// How the transform fails.
    pub verdict: Verdict,
    /// How many failures look like this one. For a miscompile it is an estimate, since few are reduced.
    pub count: u64,
    /// The finding's folder.
    #[serde(serialize_with = "as_text")]
    pub dir: PathBuf,
    /// What sets it apart, in a few words.
    pub title: String,
    /// The length of its program.
    pub lines: usize,
    /// Whether that program's reduction ran to its end.
    pub reduced: bool,
}

fn as_text<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

impl Summary {
    /// Reads a campaign's folder.
    pub fn read(folder: &Path) -> Result<Self, CampaignError> {
        Contents::read(folder).map(|contents| Self::new(folder, &contents))
    }

    pub(super) fn new(folder: &Path, Contents { parts, groups }: &Contents) -> Self {
        let (mut tally, mut counts, mut commands) = (Tally::default(), vec![0; groups.len()], Vec::new());
        for part in parts {
            tally.add(&part.tally);
            part.triage.attribute(groups, &mut counts);
            if !commands.contains(&part.plan.command) {
                commands.push(part.plan.command.clone());
            }
        }
        // Each group has at least the failure that it came from, whatever that looked like.
        for at in 0..groups.len() {
            if counts[at] == 0 {
                let alike = (0..groups.len())
                    .filter(|&other| groups[other].failure.verdict == groups[at].failure.verdict);
                if let Some(largest) =
                    alike.max_by_key(|&other| counts[other]).filter(|&largest| counts[largest] > 1)
                {
                    counts[largest] -= 1;
                }
                counts[at] = 1;
            }
        }
        let listed = groups.iter().zip(counts).map(|(group, count)| Listed::new(folder, group, count));
        let mut findings: Vec<_> = listed.collect();
        findings.sort_by_key(|finding| Reverse((finding.verdict, finding.count)));
        Self {
            commands,
            programs: tally.programs,
            changed: tally.changed,
            inconclusive: tally.inconclusive,
            inconclusive_reasons: tally.doubts,
            failed: parts.iter().map(|part| part.triage.failures()).sum(),
            unconfirmed: parts.iter().map(|part| part.unconfirmed).sum(),
            waiting: parts.iter().map(|part| part.triage.waiting.len() as u64).sum(),
            seconds: parts.iter().map(|part| part.seconds).sum(),
            ops_per_program: tally.ops as f64 / tally.programs.max(1) as f64,
            features: tally.features,
            findings,
        }
    }

    /// The worst finding's verdict. Without one, it agrees if some program could be judged and none failed.
    pub fn verdict(&self) -> Verdict {
        let has_evidence = self.inconclusive < self.programs && self.failed == 0;
        let otherwise = if has_evidence { Verdict::Agree } else { Verdict::Inconclusive };
        self.findings.iter().map(|finding| finding.verdict).max().unwrap_or(otherwise)
    }
}

impl Listed {
    pub(super) fn new(folder: &Path, group: &Group, count: u64) -> Self {
        let (dir, title) = (place_of(folder, &group.name), group.title.clone());
        Self { verdict: group.failure.verdict, count, dir, title, lines: group.lines, reduced: group.reduced }
    }
}
