//! Modules and the symbols in them.

use std::sync::Arc;

use crate::{
    AffineMap, Attribute, Attributes, Elements, FunctionType, IntegerSet, Op, OpKind, Region, Text, Type,
    Values,
};

/// A `builtin.module`: a whole file, or a module nested in one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// Its symbol name, without `@`.
    pub name: Option<Text>,
    /// Functions, globals, nested modules and any other ops.
    pub ops: Vec<Op>,
    /// The values that ops outside any function define.
    pub values: Values,
    /// The file's alias definitions; empty in a nested module.
    pub aliases: Vec<Alias>,
    /// The attributes of a file's own module. Those of a nested module are on its op.
    pub attributes: Attributes,
    /// What stands inside the `loc(...)` of a file's own module.
    pub location: Option<Text>,
    pub(crate) resources: Vec<Resources>,
}

/// `#name = attribute` or `!name = type`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Alias {
    /// The name, with its `#` or `!`.
    pub name: Text,
    /// What it stands for.
    pub definition: Text,
    pub(crate) meaning: Meaning,
    /// Whether it is a location that stands after the ops.
    pub(crate) trails: bool,
}

/// What the printer may write an alias for.
#[derive(Clone, Debug)]
pub(crate) enum Meaning {
    Type(Type),
    Map(AffineMap),
    Set(IntegerSet),
    Other,
}

/// A group of entries in a file's `{-# ... #-}`.
#[derive(Clone, Debug)]
pub(crate) struct Resources {
    pub section: Text,
    pub group: Text,
    /// Each name, and its value as it was written.
    pub entries: Vec<(Text, Text)>,
}

impl Module {
    /// The functions that stand directly in this module.
    pub fn funcs(&self) -> impl Iterator<Item = &Func> {
        self.ops.iter().filter_map(|op| match &op.kind {
            OpKind::Func(func) => Some(&**func),
            _ => None,
        })
    }

    /// As [`Module::funcs`], with leave to change them.
    pub fn funcs_mut(&mut self) -> impl Iterator<Item = &mut Func> {
        self.ops.iter_mut().filter_map(|op| match &mut op.kind {
            OpKind::Func(func) => Some(&mut **func),
            _ => None,
        })
    }

    /// The function of this name, found by a linear search.
    pub fn func(&self, name: &str) -> Option<&Func> {
        self.funcs().find(|func| &*func.name == name)
    }

    /// The globals that stand directly in this module.
    pub fn globals(&self) -> impl Iterator<Item = &Global> {
        self.ops.iter().filter_map(|op| match &op.kind {
            OpKind::Global(global) => Some(&**global),
            _ => None,
        })
    }
}

/// Who may refer to a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// Anyone.
    #[default]
    Public,
    /// Only its own module.
    Private,
    /// Its own module and those around it.
    Nested,
}

impl Visibility {
    /// How MLIR spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Private => "private",
            Self::Nested => "nested",
        }
    }
}

/// A `func.func`. It has its own values, since its body sees none from outside.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Func {
    /// Its symbol name, without `@`.
    pub name: Text,
    /// Who may call it.
    pub visibility: Visibility,
    /// Its signature.
    pub ty: FunctionType,
    /// Its body; no blocks for a declaration.
    pub body: Region,
    /// The values that the body defines.
    pub values: Values,
    /// The attributes of each argument; empty when none has any.
    pub argument_attributes: Vec<Attributes>,
    /// The attributes of each result; empty when none has any.
    pub result_attributes: Vec<Attributes>,
}

impl Func {
    /// A function that has no body yet.
    pub fn new(name: impl Into<Text>, visibility: Visibility, ty: FunctionType) -> Self {
        Self {
            name: name.into(),
            visibility,
            ty,
            body: Region::default(),
            values: Values::default(),
            argument_attributes: Vec::new(),
            result_attributes: Vec::new(),
        }
    }

    /// Whether it is defined here, and not only declared.
    pub fn has_body(&self) -> bool {
        !self.body.blocks.is_empty()
    }
}

/// A `memref.global`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    /// Its symbol name, without `@`.
    pub name: Text,
    /// Who may refer to it.
    pub visibility: Visibility,
    /// A memref type with a static shape.
    pub ty: Type,
    /// Whether a store to it is undefined behaviour.
    pub constant: bool,
    /// What it holds at the start.
    pub init: GlobalInit,
}

impl Global {
    /// A global that may be written.
    pub fn new(name: impl Into<Text>, visibility: Visibility, ty: Type, init: GlobalInit) -> Self {
        Self { name: name.into(), visibility, ty, constant: false, init }
    }
}

/// What a global holds at the start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum GlobalInit {
    /// It is defined in another module.
    External,
    /// `uninitialized`.
    Uninitialized,
    /// These elements.
    Dense(Arc<Elements>),
    /// Contents that cannot be read here, such as an elided resource.
    Opaque(Attribute),
}
