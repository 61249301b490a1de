//! Run, compare, fuse and fuzz MLIR affine programs.
//!
//! [`compare`] judges two modules, and [`check`] judges what a [`Transform`] makes of one. Inputs are made up.
//!
//! ```
//! use affirun::{Settings, Source, Transform, Verdict};
//!
//! let text = "func.func @double(%a: memref<8xf32>) {
//!   affine.for %i = 0 to 8 {
//!     %x = affine.load %a[%i] : memref<8xf32>
//!     %y = arith.addf %x, %x : f32
//!     affine.store %y, %a[%i] : memref<8xf32>
//!   }
//!   return
//! }";
//! let source = Source::new("source.mlir", text).parse()?;
//! assert!(affirun::check(&source, &Transform::default(), &Settings::default()).proved());
//!
//! let target = Source::new("target.mlir", text.replace("0 to 8", "0 to 7")).parse()?;
//! let report = affirun::compare(&source, &target, &Settings::default());
//! assert_eq!(report.verdict(), Verdict::Miscompile);
//! assert!(report.to_string().contains("an iteration never ran"));
//! # Ok::<(), affirun::Diagnostic>(())
//! ```

#[doc(hidden)]
pub mod bench;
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
#[doc(hidden)]
pub mod html;
mod inputs;
#[doc(hidden)]
pub mod measure;
mod number;
mod reduce;
mod run;
mod source;
mod standalone;
mod stop;
mod transform;

pub use affirun_interp::{Limits, StubKind, Stubs};
#[doc(hidden)]
pub use bisect::{BisectError, Bisection, Culprit, Pass, Stage, bisect};
#[doc(hidden)]
pub use campaign::{Campaign, CampaignError, Event, Listed, Shard, ShardError, Summary};
#[doc(hidden)]
pub use catalogue::{Build, Case, Recording};
#[doc(hidden)]
pub use check::store_order;
pub use check::{
    Cause, Conclusion, Difference, Doubt, Explanation, FunctionReport, Miscompile, Progress, Report,
    Settings, Side, Sighting, Site, Subject, Symptom, Verdict, WrongValue, check, compare, judge,
};
pub use diagnostic::Diagnostic;
#[doc(hidden)]
pub use finding::Finding;
pub use generate::{Feature, Features, Program, UnknownFeature};
#[doc(hidden)]
pub use inputs::write_npy;
pub use inputs::{Array, Input, InputError, Inputs, Spec};
pub use number::Number;
pub use reduce::reduce_with;
pub use run::run;
pub use source::{ReadError, Source};
#[doc(hidden)]
pub use standalone::{Runner, RunnerError, Standalone, StandaloneError, standalone};
#[doc(hidden)]
pub use transform::quoted;
pub use transform::{CommandError, Crash, InvalidOutput, Outcome, Output, Stop, Transform};
