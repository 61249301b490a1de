//! Campaigns: generate, transform, compare, and keep one reduced finding for each cause.

mod baseline;
mod examine;
mod folder;
mod group;
mod known;
mod plan;
mod run;
mod search;
mod state;
mod steering;
mod summary;
mod sweep;
mod triage;

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use affirun_driver::{Outcome, Stop, Transform};
use affirun_generate::{Family, Feature, Features};
use affirun_ir::Module;
use affirun_oracle::StubKind;
use folder::{Contents, Folder, Part};
use plan::Identity;
pub use plan::{Shard, ShardError, stub_named};
pub use summary::{Listed, Refusal, Summary};
pub use sweep::{MLIR_PASSES, pipelines_in, with_pipeline};

use crate::finding::{Citation, Finding};

/// How long a pass in this process may take over one program, unless it has a timeout of its own.
const IN_PROCESS_TIMEOUT: Duration = Duration::from_secs(10);

/// A campaign's settings. With [`Campaign::runs`] as its only bound, they decide its findings, whatever
/// the number of jobs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    subjects: Vec<Subject>,
    /// What stands in for the transform, if each program is to have another.
    #[doc(hidden)]
    pub variants: Option<Variants>,
    /// Finds the known bug that a finding looks like.
    #[doc(hidden)]
    pub catalogue: fn(&Finding) -> Option<Citation>,
    /// Earlier campaigns' folders, or folders of programs, whose causes are not new. They are replayed first.
    pub known: Vec<PathBuf>,
    /// The families of programs to choose among; all if it is empty.
    pub families: Vec<Family>,
    /// Which sequence of programs is generated.
    pub seed: u64,
    /// What the programs may contain.
    pub features: Features,
    /// What functions without a body do; `None` draws it for each program.
    pub stub: Option<StubKind>,
    /// How far floats may differ, as a fraction.
    pub tolerance: f64,
    /// How many programs all shards and transforms check together, those of earlier runs in the same folder included.
    pub runs: Option<u64>,
    /// Which of them are this campaign's.
    pub shard: Shard,
    /// How many threads work.
    pub jobs: NonZeroUsize,
    /// The most that one reduction may take; `None` leaves findings unreduced.
    pub reduce_for: Option<Duration>,
    /// Whether each finding also gets tests for LLVM's `lit`.
    pub lit: bool,
}

/// A transform under test.
#[derive(Clone, Debug)]
struct Subject {
    transform: Transform,
    baseline: Option<Transform>,
    /// Mixed into the seed. Most passes fold programs alike on their way, so each is given others.
    salt: u64,
}

/// A family of passes in this process, such as one pass under all its options.
#[derive(Clone, Copy, Debug)]
pub struct Variants {
    /// What the folder and the summary call it.
    pub name: &'static str,
    /// The member for a seed and a program's number.
    pub draw: fn(u64, u64) -> Transform,
}

/// What a running campaign tells its caller.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The totals so far, a few times a second.
    Progress(&'a Summary),
    /// The first finding of a cause is on disk.
    Found(&'a Listed),
}

/// Why a campaign cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CampaignError {
    /// The system refused.
    #[error("cannot use {}: {error}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// A file of the folder is not as it was written.
    #[error("{} is damaged: {reason}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The folder has no `campaign.json`.
    #[error("{} holds no campaign", .0.display())]
    NoCampaign(PathBuf),
    /// The folder was written in another format.
    #[error("{} has format version {found}, and this affirun knows version {known}", path.display())]
    Format {
        /// The folder.
        path: PathBuf,
        /// Its version.
        found: String,
        /// Ours.
        known: u32,
    },
    /// The folder holds a campaign with other settings.
    #[error("{} holds a campaign with {setting}; to resume it give the same, or else choose another folder", path.display())]
    OtherCampaign {
        /// The folder.
        path: PathBuf,
        /// The first setting that differs, with its value there.
        setting: String,
    },
    /// Another process is writing the folder.
    #[error("another campaign is running in {}; each needs a folder of its own", .0.display())]
    Busy(PathBuf),
    /// The command would be blamed for losing every program's functions.
    #[error(
        "`{0}` gives functions for an empty module, so it does not read the program from its standard input"
    )]
    IgnoresInput(String),
    /// One of the campaign's threads could not be started, or panicked.
    #[error("a thread of the campaign failed")]
    Thread,
}

impl Campaign {
    /// A campaign on a transform, without a bound, on all cores.
    pub fn new(transform: impl Into<Transform>) -> Self {
        Self {
            subjects: Vec::new(),
            variants: None,
            catalogue: |_| None,
            known: Vec::new(),
            families: Vec::new(),
            seed: 0,
            features: Features::default(),
            stub: None,
            tolerance: 0.0,
            runs: None,
            shard: Shard::default(),
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            reduce_for: Some(Duration::from_secs(60)),
            lit: false,
        }
        .and(transform)
    }

    /// Tests a further transform too. Each gets an equal share of the programs, and of the time until it finds more.
    #[must_use]
    pub fn and(mut self, transform: impl Into<Transform>) -> Self {
        let salt = (self.subjects.len() as u64) << 32;
        self.subjects.push(Subject { transform: watched(transform.into()), baseline: None, salt });
        self
    }

    /// Gives the transform that was added last a baseline: a failure that this shares is not new.
    #[must_use]
    pub fn with_baseline(mut self, baseline: impl Into<Transform>) -> Self {
        self.subjects.last_mut().expect("a campaign has a transform").baseline =
            Some(watched(baseline.into()));
        self
    }

    /// Runs until `stop` or the last program, writing findings into `folder` as they come.
    /// If the folder holds this campaign already, it goes on from where that ended.
    ///
    /// A pass in this process that hangs is reported with its program, and ends the campaign: its thread
    /// cannot be stopped, and runs on until the process ends.
    pub fn run(
        &self,
        folder: &Path,
        stop: &Stop,
        mut on_event: impl FnMut(Event),
    ) -> Result<Summary, CampaignError> {
        let first = &self.subjects[0];
        for transform in [&first.transform].into_iter().chain(&first.baseline) {
            if transform.as_command().is_some()
                && let Outcome::Output(output) =
                    transform.clone().with_stop(stop.clone()).apply(&Module::default())
                && output.module.funcs().any(affirun_ir::Func::has_body)
            {
                return Err(CampaignError::IgnoresInput(transform.to_string()));
            }
        }
        let known = known::read(&self.known)?;
        let mut folder = Folder::open(folder)?;
        let plans: Vec<Identity> = self.subjects.iter().map(|subject| self.identity(subject)).collect();
        let parts = &mut folder.contents.parts;
        let place = |parts: &[Part], plan| parts.iter().position(|part| part.plan.difference(plan).is_none());
        // A sweep may grow, so one transform in common is enough.
        if !parts.is_empty() && plans.iter().all(|plan| place(parts, plan).is_none()) {
            let nearest =
                parts.iter().find(|part| part.plan.command == plans[0].command).unwrap_or(&parts[0]);
            let setting = nearest.plan.difference(&plans[0]).unwrap_or_default();
            return Err(CampaignError::OtherCampaign { path: folder.path, setting });
        }
        let mut lanes = Vec::new();
        for (subject, plan) in self.subjects.iter().zip(&plans) {
            let part = place(parts, plan).unwrap_or(parts.len());
            parts.extend((part == parts.len()).then(|| Part::new(plan.clone())));
            parts[part].resume(self.shard);
            if lanes.iter().all(|&(_, taken)| taken != part) {
                lanes.push((subject, part));
            }
        }
        folder.save()?;
        run::Run::new(self, folder, &lanes, known, stop.clone()).run(&mut on_event)
    }

    fn identity(&self, Subject { transform, baseline, .. }: &Subject) -> Identity {
        Identity {
            affirun: env!("CARGO_PKG_VERSION").into(),
            command: self.variants.map_or_else(|| transform.to_string(), |variants| variants.name.into()),
            baseline: baseline.as_ref().map(Transform::to_string),
            seed: self.seed,
            shard: self.shard.to_string(),
            features: self.features.to_string(),
            switched: Feature::ALL.last().map(|&last| plan::switched(self.features, last)),
            families: self.families.iter().map(|family| family.name().into()).collect(),
            stub: self.stub.map(|kind| kind.to_string()),
            tolerance: self.tolerance,
            reduce: self.reduce_for.is_some(),
        }
    }

    /// Joins the folders of shards, or of any campaigns, into one that has the best finding of each cause.
    pub fn merge(folders: &[PathBuf], into: &Path) -> Result<Summary, CampaignError> {
        let others = folders.iter().map(|path| Contents::read(path)).collect::<Result<Vec<_>, _>>()?;
        let mut folder = Folder::open(into)?;
        for (path, other) in folders.iter().zip(others) {
            if path.canonicalize().ok() != into.canonicalize().ok() {
                folder.absorb(path, other)?;
            }
        }
        Ok(Summary::new(into, &folder.contents))
    }
}

fn watched(transform: Transform) -> Transform {
    let is_unwatched = transform.as_function().is_some_and(|function| function.timeout.is_none());
    if is_unwatched { transform.with_timeout(IN_PROCESS_TIMEOUT) } else { transform }
}
