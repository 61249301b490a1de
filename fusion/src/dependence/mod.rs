//! Which iterations of two nests touch the same memory.
//!
//! A *survey* lists the accesses of some nodes, each with the loops and guards around it (its *frame*).
//! Questions about them are answered in two ways:
//!
//! - A [`Summary`] sees a nest from one of its loops, the *lead*. For each buffer it keeps the box of
//!   cells that one iteration touches, as `rate * iv + interval` along each dimension. Comparing two
//!   boxes is interval arithmetic, and summaries of merged nests stay small.
//! - A [`Query`] gives the exact bounds, steps, guards and subscripts of two accesses to the solver.
//!
//! Both only ever err towards more dependences. A subscript that is not affine, or that depends on a
//! value computed inside the nest, may be anything; so may every subscript of two different views of one
//! root. The `else` branch of a guard, the conditions of `scf` ops, and the phase of a stepped loop with
//! several lower bounds are ignored. A question that the solver cannot answer counts as a dependence.

mod cover;
mod frames;
mod query;
mod span;
mod summary;
mod survey;

pub(crate) use cover::covering_iteration;
pub(crate) use frames::{FrameId, FrameKind, Frames};
pub(crate) use query::Query;
pub(crate) use span::Span;
pub(crate) use summary::{Footprint, Summary};
pub(crate) use survey::{Access, Touch, runs_at_most_once};
