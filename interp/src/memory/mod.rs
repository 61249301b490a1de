mod contents;
mod geometry;
mod snapshot;
pub(crate) use contents::*;
pub(crate) use geometry::*;
pub(crate) use snapshot::*;
