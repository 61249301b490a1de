//! SSA values and the table that describes them.

use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::{Text, Type};

/// An SSA value: an index into the [`Values`] of the function or module that defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

impl Value {
    /// The value's place in its table, for side tables kept as vectors.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A short list of values. It derefs to a slice, and is built with `collect` or `from_slice`.
pub type ValueList = SmallVec<[Value; 4]>;

/// The values of one function or module. A rewrite may leave entries that no op defines.
#[derive(Clone, Debug, Default)]
pub struct Values(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    ty: Type,
    name: SmolStr,
    location: Option<Text>,
}

impl Values {
    pub(crate) const EMPTY: Self = Self(Vec::new());

    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    /// Adds a value without a name.
    pub fn add(&mut self, ty: Type) -> Value {
        self.add_named(ty, "")
    }

    /// Adds a value. `name` has no `%`, and is a hint: the printer keeps names distinct.
    #[inline]
    pub fn add_named(&mut self, ty: Type, name: &str) -> Value {
        self.push(Entry { ty, name: name.into(), location: None })
    }

    /// Adds a value with the type, name and location of `original`.
    pub fn duplicate(&mut self, original: Value) -> Value {
        self.push(self.0[original.index()].clone())
    }

    fn push(&mut self, entry: Entry) -> Value {
        let id = u32::try_from(self.0.len()).expect("fewer than 2^32 values in a function");
        self.0.push(entry);
        Value(id)
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> &Type {
        &self.0[value.index()].ty
    }

    /// Changes the value's type.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.0[value.index()].ty = ty;
    }

    /// The name that the value had in the source, without `%`.
    pub fn name(&self, value: Value) -> Option<&str> {
        Some(self.0[value.index()].name.as_str()).filter(|name| !name.is_empty())
    }

    /// What stands inside a block argument's `loc(...)`.
    pub fn location(&self, value: Value) -> Option<&Text> {
        self.0[value.index()].location.as_ref()
    }

    pub(crate) fn set_location(&mut self, value: Value, location: Option<Text>) {
        self.0[value.index()].location = location;
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = &Type> {
        self.0.iter().map(|entry| &entry.ty)
    }

    pub(crate) fn types_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        self.0.iter_mut().map(|entry| &mut entry.ty)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|entry| entry.name.as_str())
    }

    /// One more than the largest [`Value::index`].
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A block's place in its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);
