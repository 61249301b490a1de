//! The kinds of value that the machine can run on.

mod concrete;

pub(crate) use concrete::Concrete;

use crate::format::Width;

/// A family of symbols, one for each cell of an input or of something that a stub writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbols(pub u32);

pub(crate) trait Domain: Sized {
    type Scalar: Copy;
    type Page: Page<Self::Scalar>;
    const UNDEFINED: Self::Scalar;
    fn known(bits: u64) -> Self::Scalar;
    fn arbitrary(symbols: Symbols, cell: u64, example: impl FnOnce() -> u64) -> Self::Scalar;
    fn bits(scalar: Self::Scalar) -> Option<u64>;
    fn with_origin(scalar: Self::Scalar, origin: u64) -> Self::Scalar;
}

/// Part of an allocation. The default page has no cells, and stands for one that has not been made.
pub(crate) trait Page<Scalar>: Clone + Default {
    /// A page of undefined cells.
    fn blank(cells: usize, width: Width) -> Self;

    fn filled(cells: usize, width: Width, cell: impl FnMut(usize) -> Scalar) -> Self;

    /// The cell that begins `at` bytes into the page, which must be a multiple of its width.
    fn load(&self, at: usize, width: Width) -> Option<Scalar>;

    fn store(&mut self, at: usize, width: Width, value: Scalar) -> Option<()>;

    fn is_written(&self, at: usize, width: Width) -> bool;

    /// True only if every load gives the same from both.
    fn is_same(&self, other: &Self) -> bool;

    /// The memory that it takes.
    fn footprint(&self) -> u64;
}
