//! The kinds of value that the machine can run on: bits, or terms over unknown contents.

pub(crate) mod affine;
mod concrete;
pub(crate) mod symbolic;

use std::cell::Cell;

use affirun_ir::{Compute, Flags, Position, Text};
pub(crate) use concrete::Concrete;
pub(crate) use symbolic::Symbolic;

use crate::format::{Format, Width};
use crate::stop::Fallible;
use crate::{Havoc, Openness};

/// What can be said of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Known(u64),
    Undefined,
    /// It depends on symbols.
    Unknown,
}

/// One result of an op, with all but the operands that decides its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub op: Compute,
    pub flags: Flags,
    /// The type of the last operand, which for every op but `fpowi` and `select` is that of all.
    pub operand: Format,
    pub result: Format,
    /// Whether this is the second result of an op that has two.
    pub second: bool,
}

/// Values that come from outside the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Supply {
    Argument(usize),
    Global(Text),
    /// What earlier calls left in a private global. Unlike an input, it may be undefined.
    State(Text),
    /// A stream of a built-in stub, in the call that so many came before, for the retained buffer of this number.
    Stub {
        callee: Text,
        havoc: Havoc,
        calls: u64,
        retained: usize,
    },
}

/// The symbols of one [`Supply`], one for each of its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbols(u32);

/// A kind of value. The machine itself folds known operands and spreads undefined ones,
/// so a domain has only to say what becomes of the rest.
pub(crate) trait Domain: Clone + Default + 'static {
    type Scalar: Copy;
    type Page: Page<Self::Scalar>;

    const UNDEFINED: Self::Scalar;
    const IS_SYMBOLIC: bool = false;

    fn known(bits: u64) -> Self::Scalar;

    fn content(scalar: Self::Scalar) -> Content;

    #[inline(always)]
    fn bits(scalar: Self::Scalar) -> Option<u64> {
        match Self::content(scalar) {
            Content::Known(bits) => Some(bits),
            _ => None,
        }
    }

    /// A known index; for any other scalar `i64::MIN`, which fails every bounds check.
    #[inline(always)]
    fn index(scalar: Self::Scalar) -> i64 {
        Self::bits(scalar).map_or(i64::MIN, |bits| bits as i64)
    }

    /// Whether two unknown scalars are equal whatever their symbols stand for.
    fn is_same_term(_: Self::Scalar, _: Self::Scalar) -> bool {
        false
    }

    /// Whether the scalar or vector argument of this number has the value that the run gives it.
    fn keeps_argument(&self, _number: usize) -> bool {
        true
    }

    fn symbols(&mut self, supply: Supply, format: Format) -> Symbols;

    /// A cell that could hold anything, and that holds `example` in a concrete run.
    fn arbitrary(symbols: Symbols, cell: u64, example: impl FnOnce() -> u64) -> Self::Scalar;

    /// The result of an operation on operands of which some are [`Content::Unknown`].
    /// If it `commutes`, the order of these two makes no difference.
    fn term(
        &mut self,
        operation: Operation,
        operands: &[Self::Scalar],
        commutes: bool,
    ) -> Fallible<Self::Scalar>;

    /// Notes that unknown operands decide whether an operation stops the run.
    fn may_trap(&mut self, operation: Operation, operands: &[Self::Scalar], at: Position) -> Fallible;

    /// The value that an unknown scalar has on this path, if it is a condition that the run may branch on.
    fn decide(&mut self, _: Self::Scalar, _at: Position) -> Fallible<Option<bool>> {
        Ok(None)
    }

    /// Any value that MLIR allows in place of an unknown one.
    fn open(&mut self, scalar: Self::Scalar, _why: Openness) -> Self::Scalar {
        scalar
    }

    /// The number of the moment at which the value became undefined or open; 0 for none.
    fn origin(_: Self::Scalar) -> u64 {
        0
    }

    fn with_origin(scalar: Self::Scalar, _origin: u64) -> Self::Scalar {
        scalar
    }
}

/// Part of an allocation. The default page has no cells, and stands for one that has not been made.
pub(crate) trait Page<Scalar>: Clone + Default {
    /// A page of undefined cells.
    fn blank(cells: usize, width: Width) -> Self;

    fn filled(cells: usize, width: Width, cell: impl FnMut(usize) -> Scalar) -> Self;

    /// The cell that begins `at` bytes into the page, which must be a multiple of its width.
    fn load(&self, at: usize, width: Width) -> Option<Scalar>;

    fn store(&mut self, at: usize, width: Width, value: Scalar) -> Option<()>;

    /// Loads the bits of as many consecutive known cells as can be had in bulk, and says how many that was.
    fn load_row(&self, _at: usize, _: Width, _cells: &[Cell<u64>]) -> usize {
        0
    }

    /// Stores the first few of `cells` side by side, as many as can be done in bulk, and says how many.
    fn store_row(&mut self, _at: usize, _: Width, _cells: &[Cell<u64>]) -> usize {
        0
    }

    fn is_written(&self, at: usize, width: Width) -> bool;

    /// True only if every load gives the same from both.
    fn is_same(&self, other: &Self) -> bool;

    /// The memory that it takes.
    fn footprint(&self) -> u64;
}
