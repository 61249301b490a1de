//! A reference interpreter for MLIR affine programs.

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
pub use observe::{Access, AllocationId, Cause, Observed, Observer, Origin, Place};
pub use outcome::{Datum, Event, Openness, Outcome};
pub use program::{OpId, Program};
pub use prove::{Proof, prove};
pub use run::Run;
pub use stop::{Frame, Limit, Limits, Location, LoopValue, Reason, Source, Stop, UndefinedBehaviour, Use};
pub use stub::{Call, StubError, StubKind, Stubs};
#[doc(hidden)]
pub use stub::{Havoc, Stream, acts_as_call};
