//! The harness's integration tests, in one binary so that they link once.

mod bench;
mod bisect;
mod campaign;
mod check;
mod cli;
mod front_end;
mod fusion;
mod fuzzing;
mod generator;
mod html;
mod mlir_tv;
mod nightly;
mod opt;
mod pairs;
mod promised;
mod proofs;
mod reduce;
mod repro;
mod run;
mod run_lines;
mod semantics;
mod standalone;
mod support;
mod tensors;
mod transform;
