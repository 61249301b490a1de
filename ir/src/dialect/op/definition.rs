//! The row that defines an op, and the macros that make a dialect's enum from a table of rows.

use std::sync::OnceLock;

use super::format::Format;
use super::signature::Signature;
use super::*;

type Read = for<'a> fn(&mut Parser<'a>, &mut Draft<'a>) -> Parsed<OpKind>;
type Write = for<'a> fn(&View<'a>, &mut Printer<'a>);

/// All that is known of an op. Only the signature and the effects have no default.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// Its operands, properties, regions and results: see [`Signature`].
    pub signature: &'static str,
    pub effects: &'static [Does],
    /// Its custom form: see [`Format`].
    pub format: &'static str,
    /// The types of the results that neither its format nor its signature gives. The op is not verified yet.
    pub infer: fn(&View) -> Vec<Type>,
    /// The flags that it may have.
    pub flags: Flags,
    /// Whether its generic form has `operandSegmentSizes`.
    pub segments: bool,
    /// Whether it is so old that its generic form has its properties among its attributes.
    pub predates_properties: bool,
    /// Whether its region sees no values from outside.
    pub is_isolated: bool,

    /// The rules that its signature cannot state.
    pub check: fn(&View) -> Rule,
    /// More rules, which are skipped where an operand or result has a type that is only carried.
    pub check_types: Option<fn(&View) -> Rule>,
    /// The rules on its parent, and on the symbols that it names.
    pub check_context: fn(&View, &Context) -> Rule,
    /// For a terminator, the ops whose blocks it may end.
    pub ends: Option<fn(&OpKind) -> bool>,

    /// Reads a custom form that no format can state.
    pub read: Read,
    pub write: Write,
    /// Makes the kind from a generic op whose properties its signature cannot state.
    pub read_generic: Read,
    pub write_generic: Write,
    /// Whether custom form would lose something of this op.
    pub needs_generic: fn(&View) -> bool,
}

impl Row {
    pub const fn new(signature: &'static str, effects: &'static [Does]) -> Self {
        Self {
            signature,
            effects,
            format: "",
            infer: |_| Vec::new(),
            flags: Flags::NONE,
            segments: false,
            predates_properties: false,
            is_isolated: false,
            check: |_| Ok(()),
            check_types: None,
            check_context: |_, _| Ok(()),
            ends: None,
            read: |parser, op| parser.formatted(op),
            write: |op, printer| printer.formatted(op),
            read_generic: |parser, op| parser.generic_kind(op),
            write_generic: |op, printer| printer.properties(op, |_| true),
            needs_generic: |_| false,
        }
    }
}

/// A row with its name, and the way between an op's kind and its properties.
pub(crate) struct Definition {
    pub name: &'static str,
    pub row: Row,
    pub build: fn(&mut std::slice::IterMut<Property>) -> Option<OpKind>,
    pub properties: fn(&OpKind, &mut Properties),
    pub compiled: OnceLock<(Signature, Format)>,
}

impl Definition {
    /// The row's strings, which are compiled at their first use. A test compiles them all.
    #[inline]
    pub fn compiled(&self) -> &(Signature, Format) {
        self.compiled.get_or_init(|| {
            let signature = Signature::new(&self.row);
            let format = Format::new(self.row.format, &signature);
            (signature, format)
        })
    }
}

/// Makes a [`Row`] of `field: value,` entries. A closure that starts with the op sees what `$kind` binds.
macro_rules! row {
    ($kind:pat, signature: $signature:expr, effects: [$($effect:expr),*], $($rest:tt)*) => {
        row!($kind, ..Row::new($signature, &[$({ use Does::*; $effect }),*]), $($rest)*)
    };
    ($kind:pat, ..$row:expr $(,)?) => { $row };
    ($kind:pat, ..$row:expr, read: $value:expr, $($rest:tt)*) => {
        row!($kind, ..Row { read: $value, ..$row }, $($rest)*)
    };
    ($kind:pat, ..$row:expr, read_generic: $value:expr, $($rest:tt)*) => {
        row!($kind, ..Row { read_generic: $value, ..$row }, $($rest)*)
    };
    ($kind:pat, ..$row:expr, ends: $parent:pat, $($rest:tt)*) => {
        row!($kind, ..Row { ends: Some(|parent| matches!(parent, $parent)), ..$row }, $($rest)*)
    };
    ($kind:pat, ..$row:expr, check_types: |$op:ident| $body:expr, $($rest:tt)*) => {
        row!($kind, ..Row { check_types: Some(row!($kind, |$op| $body)), ..$row }, $($rest)*)
    };
    ($kind:pat, ..$row:expr, $field:ident: |$op:ident $(, $more:ident)?| $body:expr, $($rest:tt)*) => {
        row!($kind, ..Row { $field: row!($kind, |$op $(, $more)?| $body), ..$row }, $($rest)*)
    };
    ($kind:pat, ..$row:expr, $field:ident: $value:expr, $($rest:tt)*) => {
        row!($kind, ..Row { $field: $value, ..$row }, $($rest)*)
    };
    ($kind:pat, |$op:ident $(, $more:ident)?| $body:expr) => {
        |$op $(, $more)?| match &$op.op.kind {
            #[allow(unused_variables)]
            $kind => $body,
            _ => unreachable!("a row is asked only about its own op"),
        }
    };
}

/// Makes a [`Definition`]. The `$field`s of its kind hold the properties of its signature, in their order.
macro_rules! definition {
    ($kind:pat => $name:literal { $($row:tt)* }) => {
        Definition {
            name: $name,
            row: row!($kind, $($row)*),
            build: |_| None,
            properties: |_, _| {},
            compiled: std::sync::OnceLock::new(),
        }
    };
    (@fields [$($field:ident)*] [$($kind:tt)*] $name:literal $($row:tt)*) => {
        Definition {
            name: $name,
            row: row!($($kind)*, $($row)*),
            build: |_properties| {
                $(let $field = Payload::take(_properties)?;)*
                Some($($kind)*)
            },
            properties: |kind, _properties| {
                if let $($kind)* = kind {
                    $($field.give(_properties);)*
                }
            },
            compiled: std::sync::OnceLock::new(),
        }
    };
}

/// Declares a dialect's enum, which `OpKind::$outer` holds, and its table `OPS`.
macro_rules! ops {
    ($(#[$doc:meta])* $dialect:ident in $outer:ident; $(
        $(#[$op_doc:meta])* $variant:ident
        $(($($item:ident: $item_type:ty),*))?
        $({ $($(#[$field_doc:meta])* $field:ident: $field_type:ty,)* })?
        = $name:literal { $($row:tt)* }
    )*) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum $dialect {$(
            $(#[$op_doc])* $variant $(($($item_type),*))? $({ $($(#[$field_doc])* $field: $field_type),* })?,
        )*}

        pub(crate) static OPS: [Definition; [$($name),*].len()] = [$(definition! {
            @fields [$($($item)*)? $($($field)*)?]
            [OpKind::$outer($dialect::$variant $(($($item),*))? $({ $($field),* })?)] $name $($row)*
        }),*];

        impl $dialect {
            #[inline]
            pub(crate) fn definition(&self) -> &'static Definition {
                enum Place { $($variant),* }
                &OPS[match self { $(Self::$variant { .. } => Place::$variant as usize),* }]
            }
        }

        impl From<$dialect> for OpKind {
            fn from(op: $dialect) -> Self {
                Self::$outer(op)
            }
        }
    };
}
