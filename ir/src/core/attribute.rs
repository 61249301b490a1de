//! Attributes and constants.

use std::sync::Arc;

use crate::{AffineMap, IntegerSet, Text, Type};

/// An attribute that does not bear on what a program does, as MLIR text: `64 : i64`, `"near"`, `unit`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute(pub Text);

/// A dictionary of attributes, in source order.
pub type Attributes = Vec<(Text, Attribute)>;

/// The value of a constant. Its type is that of the op's result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Literal {
    /// The bits of an integer, index or float, zero-extended.
    Scalar(u64),
    /// The elements of a vector or tensor.
    Dense(Arc<Elements>),
    /// A constant of a type that is only carried through.
    Opaque(Attribute),
}

/// The contents of a `dense<...>`, `sparse<...>` or `dense_resource<...>` attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Elements {
    /// The zero-extended bits of each element in row-major order; a single element stands for all.
    /// A complex element is two entries: its real part, then its imaginary part.
    pub bits: Vec<u64>,
    /// The name of the resource that holds them, for `dense_resource`.
    pub resource: Option<Text>,
    /// The `sparse<...>` that they were read from, which MLIR tells from a `dense<...>`.
    pub(crate) sparse: Option<Text>,
}

impl Elements {
    /// Elements that are written in place.
    pub fn new(bits: Vec<u64>) -> Self {
        Self { bits, resource: None, sparse: None }
    }

    /// The entry at a row-major position.
    pub fn get(&self, position: usize) -> u64 {
        match self.bits[..] {
            [splat] => splat,
            [real, imaginary] => [real, imaginary][position % 2],
            _ => self.bits[position],
        }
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

/// The overflow, exactness and fastmath flags of an op.
// Not made by `bitflags`, whose methods take `&self`: the released ones take `self`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

impl Flags {
    /// No flags.
    pub const NONE: Self = Self(0);
    /// No signed overflow.
    pub const NSW: Self = Self(1);
    /// No unsigned overflow.
    pub const NUW: Self = Self(1 << 1);
    /// A division or right shift loses nothing.
    pub const EXACT: Self = Self(1 << 2);
    /// It may be reassociated.
    pub const REASSOC: Self = Self(1 << 3);
    /// No NaN among operands and result.
    pub const NNAN: Self = Self(1 << 4);
    /// No infinity among operands and result.
    pub const NINF: Self = Self(1 << 5);
    /// The sign of a zero does not matter.
    pub const NSZ: Self = Self(1 << 6);
    /// A reciprocal may replace a division.
    pub const ARCP: Self = Self(1 << 7);
    /// It may be contracted, as into a fused multiply-add.
    pub const CONTRACT: Self = Self(1 << 8);
    /// It may be approximated.
    pub const AFN: Self = Self(1 << 9);
    /// Every fastmath flag.
    pub const FAST: Self = Self(0x7f << 3);

    pub(crate) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn intersects(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    /// Whether all of `flags` are set.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

impl std::ops::BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl FromIterator<Flags> for Flags {
    fn from_iter<I: IntoIterator<Item = Self>>(flags: I) -> Self {
        flags.into_iter().fold(Self::NONE, Self::union)
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}
