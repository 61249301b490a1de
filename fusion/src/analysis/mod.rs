//! What is known of a function. Nothing here changes the program.
//!
//! Each module uses only those before it: `integer`, `index`, `memory`, `tree`, `space`, `access`,
//! `dependence`, `cost`.

mod access;
pub(crate) mod cost;
mod dependence;
mod index;
mod integer;
mod memory;
mod space;
#[cfg(test)]
pub(crate) mod testing;
mod tree;

pub(crate) use access::{Access, AccessKind, Collector};
pub(crate) use dependence::*;
pub(crate) use index::{Algebra, Atom, Linear, ValueMap, Var, value_map};
pub(crate) use integer::{Interval, ceil_div, self_check};
pub(crate) use memory::{Callees, Memory, Parameter, Root, analyse_calls, is_view, subscripted};
pub(crate) use space::{Scope, ScopeId, Space};
pub(crate) use tree::{Body, Bounds, Carried, Form, Loop, Nest, Node, Start, lift, map_bounds};
