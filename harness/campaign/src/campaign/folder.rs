//! A campaign's folder. Each file and each finding appears whole or not at all, however the process ends.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use affirun_oracle::Verdict;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::CampaignError;
use super::plan::Identity;
use super::triage::Triage;
use crate::finding::{Cause, Failure, Finding, Trait, Traits};

/// The version of the folder's layout and of its JSON files.
const FORMAT: u32 = 1;
const STATE: &str = "campaign.json";
const FINDINGS: &str = "findings";
const GROUP: &str = "finding.json";
/// Where a finding is put together, and where the one that it replaces waits until it is in place.
const NEW: &str = ".new";
const OLD: &str = ".old";

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// One for a campaign, and several once folders are merged.
    parts: Vec<Part>,
}

/// How far one campaign has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Part {
    pub plan: Identity,
    pub tally: Tally,
    pub seconds: f64,
    /// Failures in a batch that did not recur when the program was run alone.
    pub unconfirmed: u64,
    pub triage: Triage,
}

impl Part {
    pub fn new(plan: Identity) -> Self {
        Self { plan, tally: Tally::default(), seconds: 0.0, unconfirmed: 0, triage: Triage::default() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub programs: u64,
    pub changed: u64,
    pub inconclusive: u64,
    /// The inconclusive ones, by reason.
    pub doubts: BTreeMap<String, u64>,
    pub ops: u64,
    /// For each feature of the generator, the programs that had it.
    pub features: BTreeMap<String, u64>,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.programs += other.programs;
        self.changed += other.changed;
        self.inconclusive += other.inconclusive;
        self.ops += other.ops;
        for (sums, counts) in [(&mut self.doubts, &other.doubts), (&mut self.features, &other.features)] {
            counts.iter().for_each(|(name, count)| *sums.entry(name.clone()).or_default() += count);
        }
    }
}

/// The findings of one cause, and the best of them, whose files are in the folder of this name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Group {
    #[serde(skip)]
    pub name: String,
    pub title: String,
    #[serde(flatten)]
    pub failure: Failure,
    pub traits: Traits,
    pub reduced: bool,
    pub lines: usize,
    pub command: String,
    pub seed: u64,
    pub program: u64,
}

impl Group {
    pub fn new(finding: &Finding, seed: u64, program: u64) -> Self {
        let Cause { name, title } = finding.cause();
        let (failure, reduced) = (finding.failure().clone(), finding.is_reduced());
        let traits = finding.traits();
        let (lines, command) = (finding.input().lines().count(), finding.transform().to_string());
        Self { name, title, failure, traits, reduced, lines, command, seed, program }
    }

    /// Whether a failure of an unreduced program with these traits could have this cause.
    pub fn could_explain(&self, failure: &Failure, traits: Traits) -> bool {
        let shows_anyhow = self.reduced && self.traits.iter().next().is_some_and(Trait::hides_an_effect);
        match failure.verdict {
            Verdict::Miscompile if self.reduced && self.failure.verdict == Verdict::Miscompile => {
                traits.is_superset(self.traits) && (shows_anyhow || self.failure == *failure)
            }
            _ => self.failure == *failure,
        }
    }

    /// The lower the better. It is a total order, so the best does not depend on which came first.
    fn rank(&self) -> impl Ord {
        (!self.reduced, self.lines, self.seed, self.program, self.command.clone())
    }
}

/// What a folder holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    pub parts: Vec<Part>,
    /// In order of name.
    pub groups: Vec<Group>,
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self, CampaignError> {
        let state = path.join(STATE);
        if !state.is_file() {
            return Err(CampaignError::NoCampaign(path.into()));
        }
        let found = read_json::<serde_json::Value>(&state)?["format"].clone();
        if found != FORMAT {
            return Err(CampaignError::Format { path: path.into(), found: found.to_string(), known: FORMAT });
        }
        let mut contents = Self { parts: read_json::<Stored>(&state)?.parts, groups: Vec::new() };
        for folder in entries(&path.join(FINDINGS)).into_iter().filter(|folder| folder.join(GROUP).is_file())
        {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            contents.groups.push(Group { name, ..read_json(&folder.join(GROUP))? });
        }
        Ok(contents)
    }
}

/// A folder that this process alone may write.
pub(super) struct Folder {
    pub path: PathBuf,
    pub contents: Contents,
    _lock: File,
}

impl Folder {
    /// Opens a campaign's folder, or starts one.
    pub fn open(path: &Path) -> Result<Self, CampaignError> {
        let failed = |error| CampaignError::Io { path: path.into(), error };
        fs::create_dir_all(path).map_err(failed)?;
        let lock = File::create(path.join(".lock")).map_err(failed)?;
        // A file system that has no locks is no reason not to work.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(CampaignError::Busy(path.into()));
        }
        let mut folder = Self { path: path.into(), contents: Contents::default(), _lock: lock };
        if path.join(STATE).exists() {
            folder.contents = Contents::read(path)?;
            folder.recover().map_err(failed)?;
            folder.contents = Contents::read(path)?;
        }
        Ok(folder)
    }

    /// Puts back a finding whose replacement was cut off halfway.
    fn recover(&self) -> io::Result<()> {
        for old in entries(&self.path.join(OLD)) {
            let place = self.place_of(&old.file_name().unwrap_or_default().to_string_lossy());
            if !place.exists() && old.join(GROUP).is_file() {
                fs::rename(old, place)?;
            }
        }
        clear(&self.path.join(OLD))
    }

    fn place_of(&self, name: &str) -> PathBuf {
        place_of(&self.path, name)
    }

    pub fn save(&self) -> Result<(), CampaignError> {
        let stored = Stored { format: FORMAT, parts: self.contents.parts.clone() };
        let new = self.path.join(".campaign.json.new");
        let write = || {
            fs::write(&new, serde_json::to_vec(&stored)?)?;
            File::open(&new)?.sync_all()?;
            fs::rename(&new, self.path.join(STATE))
        };
        write().map_err(|error| CampaignError::Io { path: self.path.clone(), error })
    }

    /// Whether some finding fails in this way, or could explain it in a program with these traits.
    pub fn shows(&self, failure: &Failure, traits: Traits) -> bool {
        self.contents
            .groups
            .iter()
            .any(|group| group.failure == *failure || group.could_explain(failure, traits))
    }

    /// Keeps a finding if it is its group's first or best, and says whether it is the first.
    /// `write` puts its files into the folder that it is given.
    pub fn offer(
        &mut self,
        group: Group,
        write: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<bool, CampaignError> {
        let at = self.contents.groups.binary_search_by(|known| known.name.cmp(&group.name));
        let is_kept = match at {
            Ok(at) => group.rank() < self.contents.groups[at].rank(),
            Err(_) => group.reduced || !self.shows(&group.failure, group.traits),
        };
        if is_kept {
            self.put(&group, write).map_err(|error| CampaignError::Io { path: self.path.clone(), error })?;
            match at {
                Ok(at) => self.contents.groups[at] = group.clone(),
                Err(at) => self.contents.groups.insert(at, group.clone()),
            }
        }
        // An unreduced miscompile only stands in for the reduced ones of its symptom.
        let stand_in = Cause::unreduced(&group.failure).name;
        if group.reduced && group.name != stand_in {
            self.remove(&stand_in).map_err(|error| CampaignError::Io { path: self.path.clone(), error })?;
        }
        Ok(is_kept && at.is_err())
    }

    /// Removes the unreduced finding of a failure that has turned out to be another in disguise.
    pub fn withdraw(&mut self, failure: &Failure) -> Result<(), CampaignError> {
        let name = Cause::unreduced(failure).name;
        if self.contents.groups.iter().any(|group| group.name == name && group.reduced) {
            return Ok(());
        }
        self.remove(&name).map_err(|error| CampaignError::Io { path: self.path.clone(), error })
    }

    fn put(&self, group: &Group, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let (new, old, place) = (self.path.join(NEW), self.path.join(OLD), self.place_of(&group.name));
        clear(&new)?;
        fs::create_dir(&new)?;
        write(&new)?;
        fs::write(new.join(GROUP), serde_json::to_string_pretty(group)? + "\n")?;
        fs::create_dir_all(self.path.join(FINDINGS))?;
        if place.exists() {
            fs::create_dir_all(&old)?;
            fs::rename(&place, old.join(&group.name))?;
        }
        fs::rename(new, place)?;
        clear(&old)
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        let Some(at) = self.contents.groups.iter().position(|group| group.name == name) else {
            return Ok(());
        };
        self.contents.groups.remove(at);
        let doomed = self.path.join(NEW);
        clear(&doomed)?;
        fs::rename(self.place_of(name), &doomed)?;
        clear(&doomed)
    }

    /// Takes in another folder's campaigns and findings. Taking one in twice changes nothing.
    pub fn absorb(&mut self, path: &Path, other: Contents) -> Result<(), CampaignError> {
        for part in other.parts {
            match self.contents.parts.iter_mut().find(|known| known.plan == part.plan) {
                Some(known) if known.tally.programs < part.tally.programs => *known = part,
                Some(_) => {}
                None => self.contents.parts.push(part),
            }
        }
        self.save()?;
        for group in other.groups {
            let files = entries(&place_of(path, &group.name)).into_iter().filter(|file| file.is_file());
            let copy =
                |to: &Path, file: PathBuf| fs::copy(&file, to.join(file.file_name().unwrap_or_default()));
            self.offer(group, |to| files.into_iter().try_for_each(|file| copy(to, file).map(drop)))?;
        }
        Ok(())
    }
}

pub(super) fn place_of(campaign: &Path, group: &str) -> PathBuf {
    campaign.join(FINDINGS).join(group)
}

/// What a folder holds, sorted; nothing if it is not there.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn clear(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, CampaignError> {
    let bytes = fs::read(path).map_err(|error| CampaignError::Io { path: path.into(), error })?;
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|error| CampaignError::Damaged { path: path.into(), reason: error.to_string() })
}
