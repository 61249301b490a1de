//! What is known of a function. Nothing here changes the program.
//!
//! Each module uses only those before it: `integer`, `index`, `memory`, `tree`, `space`, `access`,
//! `dependence`, `work`.

mod access;
mod dependence;
mod index;
mod integer;
mod memory;
mod space;
#[cfg(test)]
pub(crate) mod testing;
mod tree;
mod work;

pub(crate) use access::{Access, AccessKind, Collector};
pub(crate) use dependence::*;
pub(crate) use index::{Algebra, Atom, Linear, ValueMap, Var};
pub(crate) use integer::{Interval, ceil_div, self_check};
pub(crate) use memory::{Callees, Memory, Parameter, Root, analyse_calls};
pub(crate) use space::{Scope, ScopeId, Space};
pub(crate) use tree::{Body, Bounds, Carried, Loop, Nest, Node, Start, lift};
pub(crate) use work::{Work, runs};
