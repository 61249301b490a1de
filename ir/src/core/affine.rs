//! Affine expressions, maps and integer sets.

use std::ops::{Add, Mul, Sub};
use std::sync::Arc;

/// An affine or semi-affine expression, as written. `a - b` is `a + b * -1`, as in MLIR.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    /// A constant.
    Const(i64),
    /// `d0`, `d1`, ...
    Dim(u32),
    /// `s0`, `s1`, ...
    Symbol(u32),
    /// An operator and its two operands.
    Binary(AffineBinary, Arc<[AffineExpr; 2]>),
}

/// An operator of affine expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineBinary {
    /// `+`.
    Add,
    /// `*`.
    Mul,
    /// `mod`, whose result is never negative.
    Mod,
    /// `floordiv`.
    FloorDiv,
    /// `ceildiv`.
    CeilDiv,
}

impl AffineBinary {
    /// Its value for two constants, unless it overflows or divides by zero.
    #[doc(hidden)]
    #[inline]
    pub fn evaluate(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Mul => left.checked_mul(right),
            Self::Mod => left.checked_rem_euclid(right),
            Self::FloorDiv => left.checked_div_euclid(right),
            Self::CeilDiv => {
                Some(left.checked_div_euclid(right)? + right.signum() * i64::from(left % right != 0))
            }
        }
    }
}

impl AffineExpr {
    /// `left operator right`, unsimplified.
    pub fn binary(operator: AffineBinary, left: Self, right: Self) -> Self {
        Self::Binary(operator, Arc::new([left, right]))
    }

    /// Visits each constant, dimension and symbol, from left to right.
    pub(crate) fn for_each_leaf(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::Binary(_, operands) => operands.iter().for_each(|operand| operand.for_each_leaf(visit)),
            leaf => visit(leaf),
        }
    }

    /// Whether it depends on a dimension, or else why MLIR could not read it.
    #[inline]
    pub(crate) fn has_dims(&self, dims: u32, symbols: u32) -> Result<bool, &'static str> {
        match self {
            Self::Const(_) => Ok(false),
            Self::Dim(dim) if *dim < dims => Ok(true),
            Self::Symbol(symbol) if *symbol < symbols => Ok(false),
            Self::Dim(_) | Self::Symbol(_) => Err("names an input that it does not declare"),
            Self::Binary(operator, operands) => {
                match (operator, operands[0].has_dims(dims, symbols)?, operands[1].has_dims(dims, symbols)?) {
                    (AffineBinary::Mul, true, true) => Err("multiplies two dimensions"),
                    (AffineBinary::Mod | AffineBinary::FloorDiv | AffineBinary::CeilDiv, _, true) => {
                        Err("divides by a dimension")
                    }
                    (_, left, right) => Ok(left || right),
                }
            }
        }
    }

    /// The expression with every dimension and symbol replaced by what `leaf` makes of it.
    pub fn substitute(&self, leaf: &mut impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Const(_) => self.clone(),
            Self::Dim(_) | Self::Symbol(_) => leaf(self),
            Self::Binary(operator, operands) => {
                Self::binary(*operator, operands[0].substitute(leaf), operands[1].substitute(leaf))
            }
        }
    }
}

impl From<i64> for AffineExpr {
    fn from(constant: i64) -> Self {
        Self::Const(constant)
    }
}

impl<T: Into<AffineExpr>> Add<T> for AffineExpr {
    type Output = Self;

    fn add(self, right: T) -> Self {
        match (self, right.into()) {
            (other, Self::Const(0)) | (Self::Const(0), other) => other,
            (left, right) => Self::binary(AffineBinary::Add, left, right),
        }
    }
}

impl<T: Into<AffineExpr>> Mul<T> for AffineExpr {
    type Output = Self;

    fn mul(self, right: T) -> Self {
        match (self, right.into()) {
            (other, Self::Const(1)) | (Self::Const(1), other) => other,
            (left, right) => Self::binary(AffineBinary::Mul, left, right),
        }
    }
}

impl<T: Into<AffineExpr>> Sub<T> for AffineExpr {
    type Output = Self;

    fn sub(self, right: T) -> Self {
        match right.into() {
            Self::Const(constant) if constant != i64::MIN => self + -constant,
            right => self + right * -1,
        }
    }
}

/// `(d0, d1)[s0] -> (results)`. An op that holds one has its operands in that order: dimensions, then symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    /// How many dimensions it takes.
    pub dims: u32,
    /// How many symbols it takes.
    pub symbols: u32,
    /// What it gives.
    pub results: Arc<[AffineExpr]>,
}

impl AffineMap {
    /// A map with the given results.
    pub fn new(dims: u32, symbols: u32, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        Self { dims, symbols, results: results.into_iter().collect() }
    }

    /// `() -> (constant)`.
    pub fn constant(constant: i64) -> Self {
        Self::new(0, 0, [constant.into()])
    }

    /// `(d0, ...) -> (d0, ...)`.
    pub fn identity(dims: u32) -> Self {
        Self::new(dims, 0, (0..dims).map(AffineExpr::Dim))
    }

    /// Why it is not a map that MLIR could read.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let mut others =
            self.results.iter().filter(|result| !matches!(result, AffineExpr::Dim(dim) if *dim < self.dims));
        others.find_map(|result| result.has_dims(self.dims, self.symbols).err())
    }

    /// How many operands it takes.
    pub fn inputs(&self) -> usize {
        self.dims as usize + self.symbols as usize
    }
}

/// `(d0)[s0] : (constraints)`: the points at which every constraint holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    /// How many dimensions it takes.
    pub dims: u32,
    /// How many symbols it takes.
    pub symbols: u32,
    /// What must hold.
    pub constraints: Arc<[Constraint]>,
}

impl IntegerSet {
    /// How many operands it takes.
    pub fn inputs(&self) -> usize {
        self.dims as usize + self.symbols as usize
    }
}

/// `expr >= 0` or `expr == 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// The left side.
    pub expr: AffineExpr,
    /// Whether it is `==`.
    pub equality: bool,
}
