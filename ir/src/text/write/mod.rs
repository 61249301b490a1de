//! The printer, which appends to a string.

/// Prints each of its arguments in turn.
macro_rules! put {
    ($printer:expr, $($piece:expr),+ $(,)?) => {{ $($crate::text::Piece::print(&$piece, $printer);)+ }};
}

mod affine;
mod literal;
mod names;
mod piece;
mod types;

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use piece::{Listed, Piece, Quoted, TypeOf, TypesOf, Word};

use crate::core::{Meaning, Resources};
use crate::{AffineExpr, AffineMap, Alias, Attributes, IntegerSet, Type, Value};

/// The form in which ops are printed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mode {
    /// Custom form, for each op that is found to be valid.
    #[default]
    Custom,
    /// Custom form, for ops that are known to be valid.
    Verified,
    Generic,
}

/// The first alias for each type, map and set that has one.
#[derive(Default)]
pub(crate) struct AliasNames<'a> {
    types: FxHashMap<&'a Type, &'a str>,
    maps: FxHashMap<&'a AffineMap, &'a str>,
    sets: FxHashMap<&'a IntegerSet, &'a str>,
}

impl<'a> AliasNames<'a> {
    pub fn of(aliases: &'a [Alias]) -> Self {
        let mut names = Self::default();
        for Alias { name, meaning, .. } in aliases {
            match meaning {
                Meaning::Type(ty) if ty.bits().is_none() => _ = names.types.entry(ty).or_insert(name),
                Meaning::Map(map) => _ = names.maps.entry(map).or_insert(name),
                Meaning::Set(set) => _ = names.sets.entry(set).or_insert(name),
                _ => {}
            }
        }
        names
    }
}

#[derive(Default)]
pub(crate) struct Printer<'a> {
    pub out: String,
    pub indent: usize,
    pub names: names::Names<'a>,
    pub resources: &'a [Resources],
    pub aliases: Option<&'a AliasNames<'a>>,
    /// Results of the current function that get no name.
    pub silent_results: FxHashSet<Value>,
    pub omits_regions: bool,
    pub mode: Mode,
    pub last_memref: (Option<std::sync::Arc<crate::MemRefType>>, String),
}

macro_rules! display_by_printer {
    ($($ty:ty => $print:expr),*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut printer = Printer::default();
                $print(&mut printer, self);
                f.pad(&printer.out)
            }
        }
    )*};
}

display_by_printer! {
    Type => Printer::ty,
    crate::MemRefType => Printer::memref_type,
    crate::FunctionType => Printer::function_type,
    AffineExpr => Printer::bare_expr,
    AffineMap => Printer::bare_map,
    IntegerSet => Printer::bare_set
}

impl<'a> Printer<'a> {
    /// A printer with no text yet, for ops that see no value from outside.
    pub fn fork(&self) -> Self {
        Self {
            aliases: self.aliases,
            indent: self.indent,
            resources: self.resources,
            mode: self.mode,
            ..Self::default()
        }
    }

    pub fn new_line(&mut self) {
        const SPACES: &str = "\n                                ";
        self.out.push_str(&SPACES[..SPACES.len().min(1 + self.indent)]);
        self.out.extend(std::iter::repeat_n(' ', (1 + self.indent).saturating_sub(SPACES.len())));
    }

    pub fn location(&mut self, location: Option<&str>) {
        if let Some(location) = location {
            put!(self, " loc(", location, ")");
        }
    }

    pub fn typed_argument(&mut self, argument: Value, attributes: Option<&Attributes>) {
        self.define(argument);
        put!(self, argument, ": ", piece::TypeOf(argument));
        self.attributes(attributes.map_or(&[], |attributes| attributes));
        self.location(self.argument_location(argument));
    }

    /// An argument whose type is implied.
    pub fn argument(&mut self, argument: Value) {
        self.define(argument);
        put!(self, argument);
        self.location(self.argument_location(argument));
    }

    fn argument_location(&self, argument: Value) -> Option<&'a str> {
        let values = self.names.values;
        (argument.index() < values.len() && !self.omits_regions)
            .then(|| values.location(argument).map(|text| &**text))?
    }

    pub fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (place, item) in items.into_iter().enumerate() {
            if place > 0 {
                put!(self, ", ");
            }
            print(self, item);
        }
    }

    /// ` {name = value}`, unless there are none.
    #[inline]
    pub fn attributes(&mut self, attributes: &[(crate::Text, crate::Attribute)]) {
        if !attributes.is_empty() {
            put!(self, " {", attributes, "}");
        }
    }

    pub fn keyword_attributes(&mut self, attributes: &Attributes) {
        if !attributes.is_empty() {
            put!(self, " attributes");
            self.attributes(attributes);
        }
    }

    /// Puts brackets around items that each end in a comma, unless there are none.
    pub fn enclosed(&mut self, open: &str, close: &str, items: impl FnOnce(&mut Self)) {
        let before = self.out.len();
        put!(self, open);
        items(self);
        if self.out.len() == before + open.len() {
            return self.out.truncate(before);
        }
        self.out.truncate(self.out.len() - ", ".len());
        put!(self, close);
    }
}
