//! A campaign's folder. Each file and each finding appears whole or not at all, however the process ends.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};

use affirun_driver::Crash;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::CampaignError;
use super::group::{GROUP, Group};
use super::plan::{Identity, Shard};
use super::steering::Steering;
use super::summary::{Refusal, Replayed};
use super::triage::{Suspect, Triage};
use crate::finding::{Failure, GroupKey};

/// The version of the folder's layout and of its JSON files. A key that has a default may be added within it.
const FORMAT: u32 = 1;
const STATE: &str = "campaign.json";
const FINDINGS: &str = "findings";
const WAITING: &str = "waiting";
/// Where a finding is put together, and where the one that it replaces waits until it is in place.
const NEW: &str = ".new";
const OLD: &str = ".old";

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// One for each transform of a campaign, and more once folders are merged.
    parts: Vec<Part>,
}

/// How far one campaign has come with one transform.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Part {
    pub plan: Identity,
    pub tally: Tally,
    pub seconds: f64,
    /// Failures in a batch that did not recur when the program was run alone.
    pub unconfirmed: u64,
    pub triage: Triage,
    /// The number of the first program that has not been checked.
    #[serde(default)]
    pub next: u64,
    #[serde(default)]
    pub steering: Steering,
    /// The shortest program that the command refused.
    #[serde(default)]
    pub refusal: Option<Refusal>,
    /// Whether it refused so many that the search ended.
    #[serde(default)]
    pub gave_up: bool,
    #[serde(default)]
    pub replayed: Replayed,
}

impl Part {
    pub fn new(plan: Identity) -> Self {
        let (tally, seconds, unconfirmed, triage, next, steering, refusal, gave_up, replayed) =
            Default::default();
        Self { plan, tally, seconds, unconfirmed, triage, next, steering, refusal, gave_up, replayed }
    }

    /// Makes ready to go on. Release 0.1.0 counted only the shard's own programs, and made no survey.
    pub fn resume(&mut self, shard: Shard) {
        if self.next == 0 {
            self.next = shard.span(self.tally.programs);
            self.steering = Steering::starting_at(self.next);
        }
        self.gave_up = false;
    }
}

/// A program that waits for reduction. It is kept as text, since another version may generate other programs.
#[derive(Serialize, Deserialize)]
pub(super) struct Waiting {
    pub program: String,
    pub stub: String,
    /// With what the command wrote, in case that it does not crash again.
    pub crash: Option<(Crash, String)>,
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
    #[serde(default)]
    pub families: BTreeMap<String, u64>,
}

impl Tally {
    pub fn refused(&self) -> u64 {
        self.doubts.get("refused").copied().unwrap_or(0)
    }

    pub fn add(&mut self, other: &Self) {
        self.programs += other.programs;
        self.changed += other.changed;
        self.inconclusive += other.inconclusive;
        self.ops += other.ops;
        for (sums, counts) in [
            (&mut self.doubts, &other.doubts),
            (&mut self.features, &other.features),
            (&mut self.families, &other.families),
        ] {
            counts.iter().for_each(|(name, count)| *sums.entry(name.clone()).or_default() += count);
        }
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
            contents.groups.push(read_group(&folder)?);
        }
        Ok(contents)
    }

    /// The groups that a failure of a command line may belong to.
    pub fn groups_of(&self, command: &str) -> Vec<&Group> {
        let passes = crate::finding::passes_of(command);
        self.groups.iter().filter(|group| group.passes.is_empty() || group.passes == passes).collect()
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
        write().map_err(|error| self.failed(error))
    }

    fn failed(&self, error: io::Error) -> CampaignError {
        CampaignError::Io { path: self.path.clone(), error }
    }

    /// Puts a suspect into a part's queue, and its program on disk.
    pub fn enqueue(&mut self, part: usize, suspect: Suspect, waiting: &Waiting) -> Result<(), CampaignError> {
        let Identity { command, baseline, seed, .. } = &self.contents.parts[part].plan;
        let hash = rustc_hash::FxBuildHasher.hash_one((command, baseline, seed, &waiting.program));
        let (folder, file) = (self.path.join(WAITING), format!("{}-{hash:016x}.json", suspect.program));
        let write =
            || fs::create_dir_all(&folder).and(fs::write(folder.join(&file), serde_json::to_vec(waiting)?));
        write().map_err(|error| self.failed(error))?;
        self.contents.parts[part].triage.waiting.push(Suspect { file: Some(file), ..suspect });
        Ok(())
    }

    fn file_of(campaign: &Path, suspect: &Suspect) -> Option<PathBuf> {
        Some(campaign.join(WAITING).join(Path::new(suspect.file.as_ref()?).file_name()?))
    }

    /// A suspect's program, if it is on disk: in its own file, or as the finding that was made of it.
    pub fn program_of(&self, part: usize, suspect: &Suspect) -> Option<Waiting> {
        if let Some(file) = Self::file_of(&self.path, suspect) {
            return read_json(&file).ok();
        }
        let plan = &self.contents.parts[part].plan;
        let origin = (&plan.command, plan.seed, suspect.program);
        let group = self.contents.groups.iter().find(|it| (&it.command, it.seed, it.program) == origin)?;
        let program = read_text(&self.place_of(&group.name).join("input.mlir")).ok()?;
        Some(Waiting { program, stub: plan.stub.clone().unwrap_or_default(), crash: None })
    }

    pub fn dequeue(&mut self, part: usize, suspect: &Suspect) {
        self.contents.parts[part].triage.waiting.retain(|waiting| waiting.program != suspect.program);
        // A file that stays does no harm, and the folder goes with its last file.
        Self::file_of(&self.path, suspect).map(fs::remove_file);
        fs::remove_dir(self.path.join(WAITING)).ok();
    }

    /// Where a finding would go, if it is its group's first or best.
    fn place_for(&self, group: &Group) -> Option<String> {
        let groups = || self.contents.groups.iter();
        // Findings that an earlier version told apart stay apart.
        let same_cause = || groups().find(|known| group.is_current() && known.cause == group.cause);
        match groups().find(|known| known.name == group.name).or_else(same_cause) {
            Some(known) => group.is_better_than(known).then(|| known.name.clone()),
            None if group.reduced || group.flaky || !group.is_current() => Some(group.name.clone()),
            None => {
                let mut others = self.contents.groups_of(&group.command).into_iter();
                let stands_for = |other: &Group| (group.shared || !other.shared) && !other.flaky;
                (!others.any(|other| stands_for(other) && other.shows(&group.failure, &group.traits)))
                    .then(|| group.name.clone())
            }
        }
    }

    pub fn wants(&self, group: &Group) -> bool {
        self.place_for(group).is_some()
    }

    /// Keeps a finding if it is its group's first or best, and says whether it is the first.
    /// `write` puts its files into the folder that it is given.
    pub fn offer(
        &mut self,
        mut group: Group,
        write: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<bool, CampaignError> {
        let mut is_first = false;
        if let Some(name) = self.place_for(&group) {
            group.name = name;
            self.put(&group, write).map_err(|error| self.failed(error))?;
            match self.contents.groups.binary_search_by(|known| known.name.cmp(&group.name)) {
                Ok(at) => self.contents.groups[at] = group.clone(),
                Err(at) => {
                    self.contents.groups.insert(at, group.clone());
                    is_first = true;
                }
            }
        }
        // An unreduced miscompile only stands in for the reduced ones of its symptom.
        if group.reduced {
            self.withdraw(&group.command, &group.failure, group.shared)?;
        }
        Ok(is_first)
    }

    /// Removes the unreduced finding of a failure that has been filed as something else.
    pub fn withdraw(&mut self, command: &str, failure: &Failure, shared: bool) -> Result<(), CampaignError> {
        let name = GroupKey::unreduced(command, failure).name();
        let is_spent =
            |it: &Group| it.name == name && !it.reduced && it.is_current() && (it.shared || !shared);
        match self.contents.groups.iter().position(is_spent) {
            Some(at) => self.remove(at).map_err(|error| self.failed(error)),
            None => Ok(()),
        }
    }

    /// Says anew of each finding whether it is new.
    pub fn mark(&mut self, is_known: impl Fn(&str) -> bool) -> Result<(), CampaignError> {
        for at in 0..self.contents.groups.len() {
            let mut group = self.contents.groups[at].clone();
            if group.new == (group.shared || is_known(&group.cause)) {
                group.new = !group.new;
                let (new, file) =
                    (self.path.join(".finding.json.new"), self.place_of(&group.name).join(GROUP));
                group.write(&new).and_then(|()| fs::rename(new, file)).map_err(|error| self.failed(error))?;
                self.contents.groups[at] = group;
            }
        }
        Ok(())
    }

    fn put(&self, group: &Group, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let (new, old, place) = (self.path.join(NEW), self.path.join(OLD), self.place_of(&group.name));
        clear(&new)?;
        fs::create_dir(&new)?;
        write(&new)?;
        if !new.join(GROUP).exists() {
            group.write(&new.join(GROUP))?;
        }
        fs::create_dir_all(self.path.join(FINDINGS))?;
        if place.exists() {
            fs::create_dir_all(&old)?;
            fs::rename(&place, old.join(&group.name))?;
        }
        fs::rename(new, place)?;
        clear(&old)
    }

    fn remove(&mut self, at: usize) -> io::Result<()> {
        let name = &self.contents.groups.remove(at).name;
        let doomed = self.path.join(NEW);
        clear(&doomed)?;
        fs::rename(self.place_of(name), &doomed)?;
        clear(&doomed)
    }

    /// Takes in another folder's campaigns and findings. Taking one in twice changes nothing.
    pub fn absorb(&mut self, path: &Path, other: Contents) -> Result<(), CampaignError> {
        for part in other.parts {
            for suspect in &part.triage.waiting {
                if let [Some(from), Some(to)] = [path, &self.path].map(|it| Self::file_of(it, suspect))
                    && from.is_file()
                {
                    let copied =
                        fs::create_dir_all(self.path.join(WAITING)).and_then(|()| fs::copy(from, to));
                    copied.map_err(|error| self.failed(error))?;
                }
            }
            match self.contents.parts.iter_mut().find(|known| known.plan.is_copy_of(&part.plan)) {
                Some(known) if known.tally.programs < part.tally.programs => *known = part,
                Some(_) => {}
                None => self.contents.parts.push(part),
            }
        }
        self.save()?;
        for group in other.groups {
            let from = place_of(path, &group.name);
            self.copy_in(group, &from)?;
        }
        Ok(())
    }

    /// Offers a finding that has its files in another folder.
    pub fn copy_in(&mut self, group: Group, from: &Path) -> Result<bool, CampaignError> {
        let mut files = entries(from).into_iter().filter(|file| file.is_file());
        let copy = |to: &Path, file: PathBuf| fs::copy(&file, to.join(file.file_name().unwrap_or_default()));
        self.offer(group, |to| files.try_for_each(|file| copy(to, file).map(drop)))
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

pub(super) fn read_group(folder: &Path) -> Result<Group, CampaignError> {
    read_json(&folder.join(GROUP)).map(|group: Group| group.found_in(folder))
}

fn read_text(path: &Path) -> Result<String, CampaignError> {
    let bytes = fs::read(path).map_err(|error| CampaignError::Io { path: path.into(), error })?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, CampaignError> {
    serde_json::from_str(&read_text(path)?)
        .map_err(|error| CampaignError::Damaged { path: path.into(), reason: error.to_string() })
}
