//! Shrinks an MLIR module for as long as a predicate holds of it.
//!
//! This is a part of `affirun`. Only what that crate documents is promised.

mod accesses;
mod buffers;
mod candidates;
mod edit;
mod maps;
mod numbers;
mod ops;
mod search;
mod signatures;
mod tidy;
mod tree;

pub use maps::{Applied, open as affine_maps};
pub use search::reduce_with;
