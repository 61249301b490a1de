//! The harness's integration tests, in one binary so that they link once.

mod bench;
mod bisect;
mod campaign;
mod check;
mod cli;
mod fusion;
mod fuzzing;
mod generator;
mod html;
mod opt;
mod promised;
mod repro;
mod run;
mod standalone;
mod support;
mod transform;
