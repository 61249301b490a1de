//! Run, compare, fuse and fuzz MLIR affine programs.

mod check;
mod coverage;
mod diagnostic;
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod inputs;
mod number;
mod run;
mod source;
mod standalone;
mod stop;
mod transform;

pub use affirun_interp::{Limits, StubKind, Stubs};
pub use check::{
    Cause, Conclusion, Difference, Doubt, Explanation, FunctionReport, Miscompile, Progress, Report,
    Settings, Side, Sighting, Site, Subject, Symptom, Verdict, WrongValue, check, compare, judge,
    store_order,
};
pub use diagnostic::Diagnostic;
pub use generate::{Feature, Features, Program, UnknownFeature};
pub use inputs::{Array, Input, InputError, Inputs, Spec, write_npy};
pub use number::Number;
pub use run::run;
pub use source::{ReadError, Source};
pub use standalone::{Runner, RunnerError, Standalone, StandaloneError, standalone};
pub use transform::{CommandError, Crash, InvalidOutput, Outcome, Output, Stop, Transform};
