//! Side tables.

use std::ops::Index;

use affirun_ir::Value;

/// A fact about each value, which is the default until it is set.
#[derive(Default)]
pub(crate) struct Table<T> {
    entries: Vec<T>,
    default: T,
}

impl<T: Default> Table<T> {
    pub fn set(&mut self, value: Value, entry: T) {
        *self.entry(value) = entry;
    }

    pub fn entry(&mut self, value: Value) -> &mut T {
        if value.index() >= self.entries.len() {
            self.entries.resize_with((value.index() + 1).next_power_of_two().max(64), T::default);
        }
        &mut self.entries[value.index()]
    }
}

impl<T> Index<Value> for Table<T> {
    type Output = T;

    fn index(&self, value: Value) -> &T {
        self.entries.get(value.index()).unwrap_or(&self.default)
    }
}
