//! MLIR text in and out: types, affine maps, ops, parser, printer and verifier.

mod affine;
mod attribute;
mod module;
mod op;
mod region;
mod types;
mod value;

pub use affine::{AffineBinary, AffineExpr, AffineMap, Constraint, IntegerSet};
pub use attribute::{Attribute, Attributes, Elements, Literal};
pub use module::{Alias, Func, Global, GlobalInit, Module, Visibility};
pub use op::*;
pub use region::{Block, BlockId, Region};
pub use types::{Extent, FloatType, FunctionType, Layout, MemRefType, Type, VectorType};
pub use value::{Value, ValueList, Values};

/// Shared, immutable text: a symbol's name, or syntax that is carried through as it was written.
pub type Text = std::sync::Arc<str>;
