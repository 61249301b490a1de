//! The types of generated values, and the pieces of syntax that go with shapes.

use std::fmt::{self, Display};

use affirun_ir::{FloatType, Type};
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    Index,
    Int(u8),
    Float(FloatType),
}

impl Element {
    pub const BOOL: Self = Self::Int(1);

    pub fn bits(self) -> u32 {
        match self {
            Self::Index => 64,
            Self::Int(bits) => bits.into(),
            Self::Float(float) => float.bits(),
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// `number` wrapped or rounded to this type.
    pub fn literal(self, number: i64) -> String {
        match self {
            Self::Float(_) => self.float_literal(number as f64),
            Self::BOOL => (number & 1).to_string(),
            _ => self.wrap(number).to_string(),
        }
    }

    /// Floats are written as bits, which serves infinities too.
    pub fn float_literal(self, number: f64) -> String {
        let Self::Float(float) = self else { return self.literal(number as i64) };
        format!("{:#x}", float.encode(number))
    }

    pub fn wrap(self, number: i64) -> i64 {
        let spare = 64 - self.bits();
        number << spare >> spare
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Index => Type::Index,
            Self::Int(bits) => Type::Int(bits),
            Self::Float(float) => Type::Float(float),
        }
        .fmt(f)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Scalar,
    Vector,
    Tensor,
    Buffer,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Layout {
    Identity,
    /// The offset is `None` where it is dynamic.
    Strided {
        strides: Vec<i64>,
        offset: Option<i64>,
    },
    Map(String),
}

/// A type whose sizes are all known.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Ty {
    pub kind: Kind,
    pub shape: Vec<i64>,
    pub element: Element,
    pub layout: Layout,
}

impl From<Element> for Ty {
    fn from(element: Element) -> Self {
        Self::new(Kind::Scalar, [], element)
    }
}

impl Ty {
    /// A vector with no dimensions is made a scalar.
    pub fn new(kind: Kind, shape: impl Into<Vec<i64>>, element: Element) -> Self {
        let shape = shape.into();
        let kind = if kind == Kind::Vector && shape.is_empty() { Kind::Scalar } else { kind };
        Self { kind, shape, element, layout: Layout::Identity }
    }

    pub fn of(&self, element: Element) -> Self {
        Self { element, ..self.clone() }
    }

    pub fn shaped(&self, shape: impl Into<Vec<i64>>) -> Self {
        Self::new(self.kind, shape, self.element)
    }

    pub fn strided(&self, shape: Vec<i64>, strides: Vec<i64>, offset: Option<i64>) -> Self {
        Self { shape, layout: Layout::Strided { strides, offset }, ..self.clone() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn count(&self) -> i64 {
        self.shape.iter().product()
    }

    /// A buffer's strides and offset, unless its layout is a map.
    pub fn strides(&self) -> Option<(Vec<i64>, Option<i64>)> {
        match &self.layout {
            Layout::Identity => Some((affirun_ir::row_major_strides(&self.shape).collect(), Some(0))),
            Layout::Strided { strides, offset } => Some((strides.clone(), *offset)),
            Layout::Map(_) => None,
        }
    }

    /// Whether neighbours along a buffer's last dimension are neighbours in memory, as vector accesses need.
    pub fn has_rows(&self) -> bool {
        self.strides().is_some_and(|(strides, _)| strides.last() == Some(&1))
    }

    /// The type with `?` for the size of one dimension.
    pub fn hiding(&self, dimension: usize) -> String {
        self.spell(Some(dimension))
    }

    fn spell(&self, hidden: Option<usize>) -> String {
        let name = match self.kind {
            Kind::Scalar => return self.element.to_string(),
            Kind::Vector => "vector",
            Kind::Tensor => "tensor",
            Kind::Buffer => "memref",
        };
        let size =
            |(dimension, size)| if hidden == Some(dimension) { "?x".into() } else { format!("{size}x") };
        let sizes: String = self.shape.iter().enumerate().map(size).collect();
        let layout = match &self.layout {
            Layout::Identity => String::new(),
            Layout::Strided { strides, offset } => {
                format!(", strided<{strides:?}, offset: {}>", offset.map_or("?".into(), |at| at.to_string()))
            }
            Layout::Map(map) => format!(", {map}"),
        };
        format!("{name}<{sizes}{}{layout}>", self.element)
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(None))
    }
}

pub(super) fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().join(", ")
}

/// The entries of `items` at `positions`.
pub(super) fn select<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position].clone()).collect()
}

/// `(d0, d1, ...) -> (results)`.
pub(super) fn dims_to(dims: usize, results: impl IntoIterator<Item = impl Display>) -> String {
    format!("({}) -> ({})", commas((0..dims).map(|dim| format!("d{dim}"))), commas(results))
}

/// The affine map that gives some of its dimensions, in this order.
pub(super) fn projection(dims: usize, kept: &[usize]) -> String {
    format!("affine_map<{}>", dims_to(dims, kept.iter().map(|dim| format!("d{dim}"))))
}

/// The reassociation that joins dimensions `at` and `at + 1` of a shape of this rank.
pub(super) fn joining(rank: usize, at: usize) -> String {
    let groups =
        (0..rank).filter(|&dim| dim != at + 1).map(|dim| (dim..=dim + usize::from(dim == at)).collect_vec());
    format!("{:?}", groups.collect_vec())
}
