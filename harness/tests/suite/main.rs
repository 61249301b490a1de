//! The harness's integration tests, in one binary so that they link once.

mod cli;
mod fuzzing;
mod generator;
mod standalone;
mod support;
