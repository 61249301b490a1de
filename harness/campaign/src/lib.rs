//! Joins generator, driver, oracle and reducer: verdicts on transforms, findings, and campaigns.
//!
//! This is a part of `affirun`. Only what that crate documents is promised.

mod campaign;
mod files;
mod finding;
mod judge;
mod runner;

pub use campaign::{
    Campaign, CampaignError, Event, Listed, Shard, ShardError, Summary, Variants, stub_named,
};
pub use files::mlir_files;
pub use finding::{Finding, explanation_in};
pub use judge::{Judged, Report, compare, judge};
pub use runner::{Runner, RunnerError};
