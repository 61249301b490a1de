//! Attributes and constants.

use std::sync::Arc;

use crate::Text;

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
    /// The lanes of a vector.
    Dense(Arc<Elements>),
    /// A constant of a type that is only carried through.
    Opaque(Attribute),
}

/// The contents of a `dense<...>` or `dense_resource<...>` attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Elements {
    /// The zero-extended bits of each element in row-major order; a single entry stands for all.
    pub bits: Vec<u64>,
    /// The name of the resource that holds them, for `dense_resource`.
    pub resource: Option<Text>,
}

impl Elements {
    /// Elements that are written in place.
    pub fn new(bits: Vec<u64>) -> Self {
        Self { bits, resource: None }
    }

    /// The bits of the element at a row-major position.
    pub fn get(&self, position: usize) -> u64 {
        match self.bits[..] {
            [splat] => splat,
            _ => self.bits[position],
        }
    }
}
