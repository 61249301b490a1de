//! Index values as linear forms.

mod algebra;
mod linear;

pub(crate) use algebra::{Algebra, Atom};
pub(crate) use linear::{Linear, Var};
