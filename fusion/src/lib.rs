//! Loop fusion for MLIR affine programs.

mod options;

use std::fmt;

use affirun_ir::{Module, Position};
pub use options::{Mode, Options, OptionsError};

/// What the pass did, or why it did nothing, at one place in the source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The op that it is about.
    pub position: Position,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not fused")
    }
}

/// Fuses the loop nests of a verified module, and says whether that changed it.
pub fn fuse(_module: &mut Module, _options: &Options) -> bool {
    false
}

/// As [`fuse`], with a remark on every candidate pair.
pub fn fuse_with_remarks(_module: &mut Module, _options: &Options) -> Vec<Remark> {
    Vec::new()
}
