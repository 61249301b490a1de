//! What ops are made of: types, attributes, affine maps and values.

mod affine;
mod attribute;
mod error;
mod float;
mod shape;
pub(crate) mod threads;
mod types;
mod value;

pub use affine::*;
pub use attribute::*;
pub use error::*;
pub use float::*;
pub(crate) use shape::*;
pub use types::*;
pub use value::*;

/// Shared, immutable text: a symbol's name, or syntax that is carried through as it was written.
pub type Text = std::sync::Arc<str>;
