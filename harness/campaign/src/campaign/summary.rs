//! What a campaign has found so far.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use affirun_oracle::Verdict;
use serde::{Deserialize, Serialize};

use super::CampaignError;
use super::folder::{Contents, Part, Tally, place_of};
use super::group::Group;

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
    /// How many of those the baseline got wrong too.
    pub shared: u64,
    /// How many failures other than crashes did not recur when the program was run alone.
    pub unconfirmed: u64,
    /// How many failures were chosen for reduction and still wait for it.
    pub waiting: u64,
    /// The time on the clock.
    pub seconds: f64,
    /// The mean number of ops that the interpreter ran for a program, on both sides.
    pub ops_per_program: f64,
    /// For each feature of the generator, how many programs had it.
    pub features: BTreeMap<String, u64>,
    /// For each family of programs, how many were of it.
    pub families: BTreeMap<String, u64>,
    /// One for each cause: the new ones first, and then the worst and commonest.
    pub findings: Vec<Listed>,
    /// The folders or files of known findings that the transform now gets right.
    pub fixed: Vec<String>,
    /// Those of which nothing can be said: they cannot be read, are refused, or came and went before.
    pub unjudged: Vec<String>,
    /// One for each command that refused most of its programs.
    #[doc(hidden)]
    pub refusals: Vec<Refusal>,
    /// Whether a failure that may be new has no finding to stand for it.
    #[serde(skip)]
    has_loose_ends: bool,
}

/// The known findings that no longer fail, each by its folder or file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Replayed {
    pub fixed: Vec<String>,
    pub unjudged: Vec<String>,
}

/// A program that a command gave no usable output for, through no fault that can be shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The command.
    pub command: String,
    /// Why, in its own words where it gave any.
    pub message: String,
    /// The program.
    pub sample: String,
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
    /// False if the baseline shares it, or a known finding has its cause.
    pub new: bool,
    /// Whether it is a crash that did not recur when its program was run alone.
    pub flaky: bool,
    /// The transform that fails on its program.
    pub command: String,
    /// The case of the catalogue that it looks like.
    pub case: Option<String>,
    /// The address of that case's report in LLVM's tracker.
    pub issue: Option<String>,
}

fn as_text<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

impl Summary {
    /// Reads a campaign's folder.
    pub fn read(folder: &Path) -> Result<Self, CampaignError> {
        Contents::read(folder).map(|contents| Self::new(folder, &contents))
    }

    pub(super) fn new(folder: &Path, contents @ Contents { parts, groups }: &Contents) -> Self {
        let (mut tally, mut by_name, mut commands) = (Tally::default(), BTreeMap::new(), Vec::new());
        let (mut replayed, mut has_loose_ends) = (Replayed::default(), false);
        for part in parts {
            let own = contents.groups_of(&part.plan.command);
            tally.add(&part.tally);
            part.triage.attribute(&own, &mut by_name);
            let mut waiting = part.triage.waiting.iter();
            has_loose_ends |= waiting.any(|it| !it.key.shared && !part.triage.is_shown(it, &own));
            replayed.fixed.extend_from_slice(&part.replayed.fixed);
            replayed.unjudged.extend_from_slice(&part.replayed.unjudged);
            if !commands.contains(&part.plan.command) {
                commands.push(part.plan.command.clone());
            }
        }
        for paths in [&mut replayed.fixed, &mut replayed.unjudged] {
            paths.sort();
            paths.dedup();
        }
        let mut counts: Vec<u64> =
            groups.iter().map(|group| *by_name.get(&*group.name).unwrap_or(&0)).collect();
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
        findings.sort_by_key(|finding| Reverse((finding.new, finding.verdict, finding.count)));
        let is_refusing = |part: &&Part| part.gave_up || part.tally.refused() * 2 > part.tally.programs;
        Self {
            commands,
            programs: tally.programs,
            changed: tally.changed,
            inconclusive: tally.inconclusive,
            inconclusive_reasons: tally.doubts,
            failed: parts.iter().map(|part| part.triage.failures(false)).sum(),
            shared: parts.iter().map(|part| part.triage.failures(true)).sum(),
            unconfirmed: parts.iter().map(|part| part.unconfirmed).sum(),
            waiting: parts.iter().map(|part| part.triage.waiting.len() as u64).sum(),
            seconds: parts.iter().map(|part| part.seconds).sum(),
            ops_per_program: tally.ops as f64 / tally.programs.max(1) as f64,
            features: tally.features,
            families: tally.families,
            findings,
            fixed: replayed.fixed,
            unjudged: replayed.unjudged,
            refusals: parts.iter().filter(is_refusing).filter_map(|part| part.refusal.clone()).collect(),
            has_loose_ends,
        }
    }

    /// The worst new finding's verdict. Without one, it agrees if programs could be judged, no command refused
    /// most of them, and every failure is accounted for.
    pub fn verdict(&self) -> Verdict {
        let is_clear = !self.has_loose_ends && (self.failed == self.shared || !self.findings.is_empty());
        let has_evidence = self.inconclusive < self.programs && self.refusals.is_empty() && is_clear;
        let otherwise = if has_evidence { Verdict::Agree } else { Verdict::Inconclusive };
        self.findings.iter().filter(|it| it.new).map(|finding| finding.verdict).max().unwrap_or(otherwise)
    }
}

impl Listed {
    pub(super) fn new(folder: &Path, group: &Group, count: u64) -> Self {
        Self {
            verdict: group.failure.verdict,
            count,
            dir: place_of(folder, &group.name),
            title: group.title.clone(),
            lines: group.lines,
            reduced: group.reduced,
            new: group.new,
            flaky: group.flaky,
            command: group.command.clone(),
            case: group.case.as_ref().map(|case| case.name.clone()),
            issue: group.case.as_ref().and_then(|case| case.issue.clone()),
        }
    }
}
