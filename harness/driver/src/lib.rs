//! Runs a transform on MLIR modules, and says whose fault a failure is.
//!
//! This is a part of `affirun`. Only what that crate documents is promised.

mod command;
mod crash;
mod in_process;
mod outcome;
mod pipeline;
mod process;
mod shape;
mod transform;

pub use command::passes::{Pipeline, flag, without_files};
pub use command::read::{GENERIC, Parsed, Unread, without_chatter};
pub use command::{Command, CommandError, quoted};
pub use crash::{Crash, without_numbers};
pub use outcome::{InvalidOutput, Outcome, Output, lowered_symbol, read_valid};
pub use pipeline::{Pass, PipelineError};
pub use process::{Stop, pipe};
pub use transform::{Function, Transform};
