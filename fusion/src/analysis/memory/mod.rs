//! Which memory an op may touch, in terms of root allocations.

mod calls;
mod roots;
mod subscripts;
mod views;

pub(crate) use calls::{Callees, Parameter, analyse_calls};
pub(crate) use roots::{Memory, Root, is_arithmetic};
pub(crate) use subscripts::{Subscripted, subscripted};
pub(crate) use views::is_view;
