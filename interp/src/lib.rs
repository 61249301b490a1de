//! A reference interpreter for MLIR affine programs.
//!
//! A [`Program`] runs a function on [`Argument`]s and gives an [`Outcome`]: all that the run was seen to do,
//! or the [`Stop`] that ended it. Every access is checked, and a cell that nothing stored is undefined.
//!
//! ```
//! use affirun_interp::{Program, Run, Stubs};
//! use ndarray::array;
//!
//! let module = affirun_ir::parse(
//!     "func.func @squares(%in: memref<3xf32>) -> memref<3xf32> {
//!        %out = memref.alloc() : memref<3xf32>
//!        affine.for %i = 0 to 2 {
//!          %x = affine.load %in[%i] : memref<3xf32>
//!          %y = arith.mulf %x, %x : f32
//!          affine.store %y, %out[%i] : memref<3xf32>
//!        }
//!        return %out : memref<3xf32>
//!      }",
//! )?;
//! affirun_ir::verify(&module)?;
//!
//! let arguments = [array![2.0f32, 3.0, 4.0].into()];
//! let outcome = Program::new(&module, &Stubs::new()).run(&Run::new("squares", &arguments));
//!
//! let squares = outcome.results[0].as_buffer().and_then(|buffer| buffer.to_array::<f32>());
//! assert_eq!(squares, Some(array![Some(4.0), Some(9.0), None].into_dyn()));
//! # Ok::<(), affirun_ir::Error>(())
//! ```
//!
//! [`Stubs`] stand in for functions that have no body, and [`prove`] runs two programs on symbols
//! in place of numbers.

mod buffer;
mod domain;
mod format;
mod input;
mod machine;
mod memory;
mod observe;
mod outcome;
mod program;
mod prove;
mod run;
mod runner;
mod scalar;
mod stop;
mod stub;

pub use buffer::{Alias, Buffer};
pub use format::Element;
pub use input::{Argument, Distribution, Fill, Input};
pub use observe::Observed;
#[doc(hidden)]
pub use observe::{Access, AllocationId, Cause, Observer, Origin, Place};
pub use outcome::{Datum, Event, Openness, Outcome};
#[doc(hidden)]
pub use program::OpId;
pub use program::Program;
pub use prove::{Proof, prove};
pub use run::Run;
pub use stop::{Frame, Limit, Limits, Location, LoopValue, Reason, Source, Stop, UndefinedBehaviour, Use};
pub use stub::{Call, StubError, StubKind, Stubs};
#[doc(hidden)]
pub use stub::{Havoc, Stream, acts_as_call};

/// The manual's page on stubs, whose example is compiled as a test. Packaging copies the linked file.
#[cfg(doctest)]
#[doc = include_str!("../stubs.md")]
struct StubsPage;
