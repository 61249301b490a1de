//! Index values as linear forms.

mod algebra;
mod linear;

pub(crate) use algebra::{Algebra, Atom};
pub(crate) use linear::{Linear, Var};

/// A dense table with a fact about each value, which is the default until it is set.
pub(crate) type ValueMap<T> = cranelift_entity::SecondaryMap<ValueKey, T>;

/// A table that need not grow until the function gets more values.
pub(crate) fn value_map<T: Clone + Default>(values: &affirun_ir::Values) -> ValueMap<T> {
    let mut map = ValueMap::with_capacity(2 * values.len());
    map.resize(values.len());
    map
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ValueKey(u32);
cranelift_entity::entity_impl!(ValueKey);

impl From<affirun_ir::Value> for ValueKey {
    fn from(value: affirun_ir::Value) -> Self {
        Self(value.index() as u32)
    }
}
