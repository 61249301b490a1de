//! Run, compare, fuse and fuzz MLIR affine programs.

mod check;
mod diagnostic;
mod generate;
mod inputs;
mod number;
mod source;

pub use check::{Limits, Report, Settings, StubKind, Stubs, Symptom, Verdict, compare};
pub use diagnostic::Diagnostic;
pub use generate::{Feature, Features, Program, UnknownFeature};
pub use inputs::{Array, Input, InputError, Inputs, Spec};
pub use number::Number;
pub use source::{ReadError, Source};
