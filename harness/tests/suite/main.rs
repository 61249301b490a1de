//! The harness's integration tests, in one binary so that they link once.

mod bisect;
mod campaign;
mod cli;
mod fuzzing;
mod generator;
mod standalone;
mod repro;
mod support;
mod transform;
