//! Joins generator, driver, oracle and reducer: verdicts on transforms, findings, and campaigns.
//!
//! This is a part of `affirun`. Only what that crate documents is promised.

mod campaign;
mod files;
mod finding;
mod judge;
mod runner;

pub use campaign::{
    Campaign, CampaignError, Event, Listed, MLIR_PASSES, Refusal, Shard, ShardError, Summary, Variants,
    pipelines_in, stub_named, with_pipeline,
};
pub use files::mlir_files;
pub use finding::{Citation, Finding, GroupKey, explanation_in};
pub use judge::{Judged, Report, compare, judge};
pub use runner::{Runner, RunnerError};
