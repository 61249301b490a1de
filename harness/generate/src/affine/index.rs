//! Subscripts that know their range, which is how accesses stay in bounds.

use std::ops::{Add, Mul, RangeInclusive, Sub};

use affirun_ir::{AffineBinary, AffineExpr};
use smallvec::SmallVec;

/// A value that is only known at run time. The program itself clamps it to `0..=most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Symbol {
    Rows,
    Columns,
    Shift,
}

impl Symbol {
    pub const ALL: [Self; 3] = [Self::Rows, Self::Columns, Self::Shift];

    pub fn most(self) -> i64 {
        [8, 6, 2][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["n", "m", "s"][self as usize]
    }

    pub fn expr(self) -> AffineExpr {
        AffineExpr::Symbol(self as u32)
    }
}

/// A constant plus a multiple of each symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Linear {
    constant: i64,
    factors: [i64; 3],
}

impl Linear {
    pub fn as_constant(self) -> Option<i64> {
        (self.factors == [0; 3]).then_some(self.constant)
    }

    /// The smallest value that it can have.
    pub fn least(self) -> i64 {
        let terms =
            Symbol::ALL.iter().zip(self.factors).map(|(symbol, factor)| factor.min(0) * symbol.most());
        self.constant + terms.sum::<i64>()
    }

    /// The largest value that it can have.
    pub fn most(self) -> i64 {
        -(self * -1).least()
    }

    pub fn expr(self) -> AffineExpr {
        self.added_to(0.into()) + self.constant
    }

    /// `expr` plus the symbolic part.
    fn added_to(self, expr: AffineExpr) -> AffineExpr {
        let terms = Symbol::ALL.iter().zip(self.factors).filter(|&(_, factor)| factor != 0);
        terms.fold(expr, |sum, (symbol, factor)| sum + symbol.expr() * factor)
    }
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self { constant, factors: [0; 3] }
    }
}

impl From<Symbol> for Linear {
    fn from(symbol: Symbol) -> Self {
        Self { constant: 0, factors: Symbol::ALL.map(|other| (other == symbol).into()) }
    }
}

impl<T: Into<Linear>> Add<T> for Linear {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let factors = std::array::from_fn(|k| self.factors[k] + other.factors[k]);
        Self { constant: self.constant + other.constant, factors }
    }
}

impl<T: Into<Linear>> Sub<T> for Linear {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + other.into() * -1
    }
}

impl Mul<i64> for Linear {
    type Output = Self;

    fn mul(self, by: i64) -> Self {
        Self { constant: self.constant * by, factors: self.factors.map(|factor| factor * by) }
    }
}

/// The integers from `start` up to but not including `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub start: i64,
    pub end: Linear,
}

impl Span {
    pub fn new(start: i64, end: impl Into<Linear>) -> Self {
        Self { start, end: end.into() }
    }

    pub fn length(self) -> Linear {
        self.end - self.start
    }

    /// The span less `front` integers at its start and `back` at its end.
    pub fn trim(self, front: i64, back: i64) -> Self {
        Self::new(self.start + front, self.end - back)
    }

    /// The shifts that put this span inside `outer`, whatever the symbols are.
    pub fn shifts_into(self, outer: Self) -> RangeInclusive<i64> {
        outer.start - self.start..=(outer.end - self.end).least()
    }
}

/// A set of loops, by their numbers.
pub(super) type Loops = u32;

/// An affine expression in which `Dim(k)` is loop `k` and `Symbol(k)` is [`Symbol`] `k`.
#[derive(Clone, Debug)]
pub(super) struct Index {
    /// The expression without its constant term.
    pub base: AffineExpr,
    pub offset: i64,
    /// It holds every value that the expression takes.
    pub span: Span,
    /// The distance between those values, if they reach from one end of the span to the other whatever
    /// the other loops do.
    pub gap: Option<i64>,
    /// The loops that must be open to evaluate it, and that together make it cover its span.
    pub loops: Loops,
}

/// One index for each dimension of a buffer.
pub(super) type Subscripts = SmallVec<[Index; 3]>;

impl Index {
    pub fn constant(value: i64) -> Self {
        Self { base: 0.into(), offset: value, span: Span::new(value, value + 1), gap: Some(1), loops: 0 }
    }

    /// The induction variable of loop `number`, which goes through `span` one by one.
    pub fn of_loop(number: u32, span: Span) -> Self {
        Self { base: AffineExpr::Dim(number), offset: 0, span, gap: Some(1), loops: 1 << number }
    }

    pub fn of_symbol(symbol: Symbol) -> Self {
        Self { base: symbol.expr(), offset: 0, span: Span::new(0, symbol.most() + 1), gap: None, loops: 0 }
    }

    /// Whether it is a loop plus a constant.
    pub fn is_loop(&self) -> bool {
        matches!(self.base, AffineExpr::Dim(_))
    }

    pub fn expr(&self) -> AffineExpr {
        self.base.clone() + self.offset
    }

    pub fn shifted(&self, by: i64) -> Self {
        Self { offset: self.offset + by, span: self.span.trim(by, -by), ..self.clone() }
    }

    /// The index moved so that its span starts at `start`.
    pub fn starting_at(&self, start: i64) -> Self {
        self.shifted(start - self.span.start)
    }

    /// The index times a positive factor.
    pub fn scaled(&self, by: i64) -> Self {
        Self {
            base: self.base.clone() * by,
            offset: self.offset * by,
            span: Span::new(self.span.start * by, (self.span.end - 1) * by + 1),
            gap: self.gap.map(|gap| gap * by),
            loops: self.loops,
        }
    }

    /// The index that goes through the same span backwards.
    pub fn reversed(&self) -> Self {
        let mirror = self.span.end - 1 + self.span.start;
        let base = mirror.added_to(self.base.clone() * -1);
        Self { base, offset: mirror.constant - self.offset, ..self.clone() }
    }

    /// The sum of two indices, of which nothing is known but the range.
    pub fn plus(&self, other: &Self) -> Self {
        Self {
            base: self.base.clone() + other.base.clone(),
            offset: self.offset + other.offset,
            span: Span::new(self.span.start + other.span.start, self.span.end + other.span.end - 1),
            gap: None,
            loops: self.loops | other.loops,
        }
    }

    /// `self operator right`, which the caller knows to lie in `span`.
    pub fn binary(&self, operator: AffineBinary, right: impl Into<AffineExpr>, span: Span) -> Self {
        let base = AffineExpr::binary(operator, self.expr(), right.into());
        Self { base, offset: 0, span, gap: None, loops: self.loops }
    }

    /// The index wrapped into a span of constant length.
    pub fn wrapped(&self, start: i64, length: i64) -> Self {
        self.binary(AffineBinary::Mod, length, Span::new(0, length)).shifted(start)
    }
}

pub(super) fn sizes(shape: &[i64]) -> Vec<Linear> {
    shape.iter().map(|&size| size.into()).collect()
}
