//! Says whether a target does what its source does: inputs, trials, proofs and explanations.
//!
//! This is a part of `affirun`. Only what that crate documents is promised.

mod check;
mod coverage;
mod diagnostic;
mod inputs;
mod number;
mod run;
mod source;
mod standalone;
pub mod stop;

pub use affirun_interp::{Limits, StubKind, Stubs};
pub use check::{
    Cause, Conclusion, Difference, Doubt, Explanation, Failure, FunctionReport, Miscompile, NoCrash,
    Progress, Report, Settings, Side, Sighting, Site, Subject, Symptom, Verdict, WrongValue, compare,
    examine, is_close, store_order,
};
pub use diagnostic::Diagnostic;
pub use inputs::{Array, Input, InputError, Inputs, Spec, write_npy};
pub use number::{Number, joined};
pub use run::run;
pub use source::{ReadError, Source};
pub use standalone::{Standalone, StandaloneError, concatenate, standalone};
