//! Campaigns: generate, transform, compare, and keep one reduced finding for each cause.

mod folder;
mod plan;
mod run;
mod summary;
mod triage;

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use affirun_driver::{Outcome, Stop, Transform};
use affirun_generate::Features;
use affirun_ir::Module;
use affirun_oracle::StubKind;
use folder::{Contents, Folder, Part};
pub use plan::{Shard, ShardError, stub_named};
pub use summary::{Listed, Summary};

/// A campaign's settings. With [`Campaign::runs`] as its only bound, they decide its findings, whatever
/// the number of jobs.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let mut campaign = affirun_campaign::Campaign::new(affirun_driver::Transform::function("none", |_| false));
/// campaign.runs = Some(100);
/// let summary = campaign.run(folder.path(), &Default::default(), |_| {})?;
/// assert_eq!((summary.programs, summary.findings.len()), (100, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    /// What is tested.
    pub transform: Transform,
    /// What stands in for it, if each program is to have another transform.
    pub variants: Option<Variants>,
    /// Which sequence of programs is generated.
    pub seed: u64,
    /// What the programs may contain.
    pub features: Features,
    /// What functions without a body do; `None` draws it for each program.
    pub stub: Option<StubKind>,
    /// As [`Settings::tolerance`](affirun_oracle::Settings::tolerance).
    pub tolerance: f64,
    /// How many programs all shards check together, those of earlier runs in the same folder included.
    pub runs: Option<u64>,
    /// Which of them are this campaign's.
    pub shard: Shard,
    /// How many threads work.
    pub jobs: NonZeroUsize,
    /// The most that one reduction may take; `None` leaves findings unreduced.
    pub reduce_for: Option<Duration>,
    /// Whether each finding also gets a `test.mlir` for LLVM's `lit`.
    pub lit: bool,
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
    /// A finding of a new cause is on disk.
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
    /// A campaign without a bound, on all cores.
    pub fn new(transform: impl Into<Transform>) -> Self {
        Self {
            transform: transform.into(),
            variants: None,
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
    }

    /// Runs until `stop` or the last program, writing findings into `folder` as they come.
    /// If the folder holds this campaign already, it goes on from where that ended.
    pub fn run(
        &self,
        folder: &Path,
        stop: &Stop,
        mut on_event: impl FnMut(Event),
    ) -> Result<Summary, CampaignError> {
        if self.transform.as_command().is_some()
            && let Outcome::Output(output) = self.transform.apply(&Module::default())
            && output.module.funcs().any(affirun_ir::Func::has_body)
        {
            return Err(CampaignError::IgnoresInput(self.transform.to_string()));
        }
        let mut folder = Folder::open(folder)?;
        let (plan, parts) = (self.identity(), &mut folder.contents.parts);
        if parts.is_empty() {
            parts.push(Part::new(plan.clone()));
        }
        let Some(part) = parts.iter().position(|part| part.plan == plan) else {
            let setting = parts[0].plan.difference(&plan);
            return Err(CampaignError::OtherCampaign { path: folder.path, setting });
        };
        folder.save()?;
        run::Run::new(self, folder, part, stop.clone()).run(&mut on_event)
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
