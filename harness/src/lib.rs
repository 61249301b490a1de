//! Run, compare, fuse and fuzz MLIR affine programs.

mod bisect;
mod campaign;
mod catalogue;
mod check;
mod coverage;
mod diagnostic;
mod finding;
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod inputs;
mod number;
mod reduce;
mod run;
mod source;
mod standalone;
mod stop;
mod transform;

pub use affirun_interp::{Limits, StubKind, Stubs};
pub use bisect::{BisectError, Bisection, Culprit, Pass, Stage, bisect};
pub use campaign::{Campaign, CampaignError, Event, Listed, Shard, ShardError, Summary};
#[doc(hidden)]
pub use catalogue::{Build, Case, Recording};
pub use check::{
    Cause, Conclusion, Difference, Doubt, Explanation, FunctionReport, Miscompile, Progress, Report,
    Settings, Side, Sighting, Site, Subject, Symptom, Verdict, WrongValue, check, compare, judge,
    store_order,
};
pub use diagnostic::Diagnostic;
pub use finding::Finding;
pub use generate::{Feature, Features, Program, UnknownFeature};
pub use inputs::{Array, Input, InputError, Inputs, Spec, write_npy};
pub use number::Number;
pub use reduce::reduce_with;
pub use run::run;
pub use source::{ReadError, Source};
pub use standalone::{Runner, RunnerError, Standalone, StandaloneError, standalone};
pub use transform::{CommandError, Crash, InvalidOutput, Outcome, Output, Stop, Transform, quoted};
