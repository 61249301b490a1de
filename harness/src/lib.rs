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
//!
//! A [`Campaign`] tests a transform on generated programs, a [`Finding`] reduces a program that it gets wrong, and
//! [`bisect_passes`] finds the faulty one of several.
//!
//! ```
//! use affirun::{Campaign, Stop, Transform, Verdict};
//!
//! let mut campaign = Campaign::new(Transform::function("my-pass", |_module| false));
//! campaign.runs = Some(100);
//! let summary = campaign.run(tempfile::tempdir()?.path(), &Stop::default(), |_event| {})?;
//! assert_eq!((summary.programs, summary.verdict()), (100, Verdict::Agree));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod bench;
mod bisect;
mod catalogue;
#[doc(hidden)]
pub mod fuzzing;
#[doc(hidden)]
pub mod html;
#[doc(hidden)]
pub mod lit;
#[doc(hidden)]
pub mod measure;
mod passes;
mod program;
mod solver;
mod transform;

#[doc(inline)]
pub use affirun_campaign::{
    Campaign, CampaignError, Event, Finding, Listed, Report, Shard, ShardError, Summary, compare, judge,
};
#[doc(hidden)]
pub use affirun_campaign::{Refusal, Runner, RunnerError, mlir_files};
#[doc(inline)]
pub use affirun_driver::{CommandError, Crash, InvalidOutput, Outcome, Output, Stop};
#[doc(hidden)]
pub use affirun_driver::{Pass, quoted};
#[doc(inline)]
pub use affirun_generate::{Family, Feature, Features, UnknownFamily, UnknownFeature};
pub use affirun_interp::{Limits, StubKind, Stubs};
#[doc(inline)]
pub use affirun_oracle::{
    Array, Cause, Conclusion, Diagnostic, Difference, Doubt, Effort, Explanation, Fixed, FunctionReport,
    Input, InputError, Inputs, Miscompile, Number, Progress, ReadError, Settings, Side, Sighting, Site,
    Solver, Source, Spec, Subject, Symptom, Verdict, WrongValue, run,
};
#[doc(hidden)]
pub use affirun_oracle::{Standalone, StandaloneError, standalone, write_npy};
#[doc(inline)]
pub use affirun_reduce::reduce_with;
#[doc(hidden)]
pub use bisect::{BisectError, Bisection, Culprit, Stage, bisect};
#[doc(hidden)]
pub use catalogue::{Build, Case, Recording, cite};
pub use passes::{FaultyPass, bisect_passes};
pub use program::{AnyProgram, Program};
pub use solver::solver;
pub use transform::{Transform, check};
