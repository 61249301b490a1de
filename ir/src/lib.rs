//! MLIR text in and out: types, affine maps, ops, parser, printer and verifier.
//!
//! ```
//! let module = affirun_ir::parse(
//!     "func.func @clear(%a: memref<8xf32>) {
//!        %zero = arith.constant 0.0 : f32
//!        affine.for %i = 0 to 8 {
//!          affine.store %zero, %a[7 - %i] : memref<8xf32>
//!        }
//!        return
//!      }",
//! )?;
//! affirun_ir::verify(&module)?;
//!
//! let mut names = Vec::new();
//! module.func("clear").unwrap().body.walk(&mut |op| names.push(op.name()));
//! assert_eq!(names, ["arith.constant", "affine.for", "affine.store", "affine.yield", "func.return"]);
//! assert!(module.to_string().contains("affine.store %zero, %a[7 - %i] : memref<8xf32>"));
//! # Ok::<(), affirun_ir::Error>(())
//! ```

mod affine;
mod attribute;
mod error;
mod module;
mod op;
mod parse;
mod print;
mod region;
mod shape;
mod syntax;
mod types;
mod value;
mod verify;

pub use affine::{AffineBinary, AffineExpr, AffineMap, Constraint, IntegerSet};
pub use attribute::{Attribute, Attributes, Elements, Literal};
pub use error::{Error, ErrorKind, Limit};
pub use module::{Alias, Func, Global, GlobalInit, Module, Visibility};
pub use op::*;
pub use parse::{Chunk, Limits, parse, parse_with, split};
pub use region::{Block, BlockId, Region};
pub use types::{Extent, FloatType, FunctionType, Layout, MemRefType, Type, VectorType, row_major_strides};
pub use value::{Value, ValueList, Values};
pub use verify::verify;

/// Shared, immutable text: a symbol's name, or syntax that is carried through as it was written.
pub type Text = std::sync::Arc<str>;
