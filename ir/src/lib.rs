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

// Each module uses only those above it.
mod core;

#[macro_use]
mod text;

#[macro_use]
mod dialect;

mod file;
mod verify;

pub use crate::core::{
    AffineBinary, AffineExpr, AffineMap, Alias, Attribute, Attributes, BlockId, Constraint, Elements, Error,
    ErrorKind, Extent, Flags, FloatType, FunctionType, GlobalInit, IntegerSet, Layout, Limit, Literal,
    MemRefType, Position, ScalableType, TensorType, Text, Type, Value, ValueList, Values, VectorType,
    row_major_strides,
};
pub use dialect::affine::{AffineFor, AffineOp, AffineParallel, DmaMaps};
pub use dialect::arith::{Compute, ConstantOp, FloatPredicate, IntPredicate, Reduction, Rounding};
pub use dialect::bufferization::BufferizationOp;
pub use dialect::builtin::{Module, Visibility};
pub use dialect::cf::{CfOp, Successor, Switch};
pub use dialect::complex::ComplexOp;
pub use dialect::func::{Func, FuncOp};
pub use dialect::linalg::{IteratorKind, LinalgOp, Packing, Structured, Winograd};
pub use dialect::memref::{Global, MemRefOp, Prefetch, Reshape, Slice};
pub use dialect::op::{Block, Effect, Op, Region};
pub use dialect::scf::ScfOp;
pub use dialect::tensor::{Padding, TensorOp};
pub use dialect::vector::{Combiner, Contraction, Print, Punctuation, Transfer, VectorOp};
pub use dialect::{OpKind, UnknownOp};
pub use file::{Chunk, parse, parse_with, split};
pub use text::Limits;
pub use verify::verify;
