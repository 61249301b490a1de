//! Says whether a target does what its source does: inputs, trials, proofs and explanations.
//!
//! This is a part of `affirun`. Only what that crate documents is promised.

mod check;
mod diagnostic;
mod inputs;
mod loops;
mod number;
mod run;
mod settings;
mod solver;
mod standalone;
mod verdict;

pub use affirun_interp::{Limits, Provenance, StubKind, Stubs};
pub use check::{
    Cause, Conclusion, Difference, Doubt, Explanation, Failure, Fixed, FunctionReport, Miscompile, NoCrash,
    Report, Side, Sighting, Site, Subject, WrongValue, compare, examine, is_close, store_order,
};
pub use diagnostic::{Diagnostic, ReadError, Source, op_name, stop};
pub use inputs::{Array, Input, InputError, Inputs, Spec, write_npy};
pub use number::{Number, joined};
pub use run::run;
pub use settings::{Effort, Progress, Settings};
pub use solver::Solver;
pub use standalone::{Standalone, StandaloneError, concatenate, standalone};
pub use verdict::{Symptom, Verdict};
