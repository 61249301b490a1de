//! Which memory an op may touch, in terms of root allocations.

mod calls;
mod effects;
mod roots;
mod views;

pub(crate) use calls::{Callees, Parameter, analyse_calls};
pub(crate) use effects::{Effect, Indices, Subscripted, effects, subscripted};
pub(crate) use roots::{Memory, Root};
