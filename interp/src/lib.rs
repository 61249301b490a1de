//! A reference interpreter for MLIR programs.
//!
//! An [`Interpreter`] runs a function on [`Argument`]s and gives an [`Execution`]: all that the run was seen to do,
//! or the [`EarlyStop`] that ended it. Every access is checked, and a cell that nothing stored is undefined.
//!
//! ```
//! use affirun_interp::{Interpreter, Run, Stubs};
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
//! let execution = Interpreter::new(&module, &Stubs::new()).run(&Run::new("squares", &arguments));
//!
//! let squares = execution.results[0].as_buffer().and_then(|buffer| buffer.to_array::<f32>());
//! assert_eq!(squares, Some(array![Some(4.0), Some(9.0), None].into_dyn()));
//! # Ok::<(), affirun_ir::Error>(())
//! ```
//!
//! [`Stubs`] stand in for functions that have no body, and [`prove`] runs two programs on symbols
//! in place of numbers.
//!
//! [`Program`], [`Outcome`], [`Stop`] and [`Source`] are other names of [`Interpreter`], [`Execution`],
//! [`EarlyStop`] and [`Provenance`].

mod attributes;
mod code;
mod dialect;
mod domain;
mod execution;
mod fast;
mod format;
mod id;
mod input;
mod interpreter;
mod machine;
mod memory;
mod observe;
mod openness;
mod refine;
mod run;
mod stop;
mod stub;

pub use execution::{Datum, Event, Execution, Execution as Outcome};
pub use format::Element;
pub use input::{Argument, Distribution, Fill, Input};
pub use interpreter::{Interpreter, Interpreter as Program};
pub use memory::{Alias, Buffer};
pub use observe::Observed;
pub use openness::Openness;
pub use refine::{Proof, prove};
pub use run::Run;
pub use stop::{
    EarlyStop, EarlyStop as Stop, Frame, Limit, Limits, Location, LoopValue, Provenance,
    Provenance as Source, Reason, UndefinedBehaviour, Use,
};
pub use stub::{Call, StubError, StubKind, Stubs};

#[doc(hidden)]
pub use dialect::from_integer;
#[doc(hidden)]
pub use id::{AllocationId, OpId};
#[doc(hidden)]
pub use input::{Environment, Havoc, Stream, elided_name};
#[doc(hidden)]
pub use observe::{Access, Cause, Observer, OpenValues, Origin, Place};
#[doc(hidden)]
pub use refine::{Attempt, Mismatch, Prover, Unknown, attempt_proof, changed_constant, mismatches};
#[doc(hidden)]
pub use stub::acts_as_call;

/// The manual's page on stubs, whose example is compiled as a test. Packaging copies the linked file.
#[cfg(doctest)]
#[doc = include_str!("../stubs.md")]
struct StubsPage;
