//! The values that the built-in stubs write and return.

use affirun_ir::{Extent, Type};

use super::{Input, mix, mix_name};
use crate::format::Format;

/// Which of the things that a call writes a value is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stream<'a> {
    /// The buffer that is the operand of this number, counting all operands.
    Operand(usize),
    /// The result of this number.
    Result(usize),
    /// The public global of this name.
    Global(&'a str),
    /// Any buffer that an earlier call retained.
    Retained,
}

/// The values of one stream of one callee. With wrapping 64-bit arithmetic, the cell or lane at row-major
/// position `cell`, in a call that `calls` stubbed calls came before, is drawn so:
///
/// ```text
/// x = base + calls * CALL_FACTOR + cell * CELL_FACTOR
/// r = ((x ^ (x >> 32)) * MIX_FACTOR) >> 56
/// ```
///
/// A float is `(r + 1) / 16`, an index `r >> 6`, and any other integer `(r >> 2) + 1` cut to its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Havoc {
    base: u64,
}

impl Havoc {
    /// See the formula above.
    pub const CALL_FACTOR: u64 = 0xd1b5_4a32_d192_ed03;
    /// See the formula above.
    pub const CELL_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    /// See the formula above.
    pub const MIX_FACTOR: u64 = 0xd6e8_feb8_6659_fd93;
    /// The size of each `?` dimension of a returned memref, unless an input gives it. An unranked one has one such dimension.
    pub const DYNAMIC_SIZE: i64 = 8;

    /// The stream of a callee, named without `@`, in a run with this seed.
    pub fn new(seed: u64, callee: &str, stream: Stream<'_>) -> Self {
        let callee = mix_name(seed, callee);
        let base = match stream {
            Stream::Operand(number) => mix(callee.wrapping_add(2 * number as u64 + 1)),
            Stream::Result(number) => mix(callee.wrapping_add(2 * number as u64 + 2)),
            Stream::Global(name) => mix_name(!callee, name),
            Stream::Retained => mix(callee),
        };
        Self { base }
    }

    /// The sizes of a returned buffer or tensor: those that its type states, and else those of `given`.
    #[doc(hidden)]
    pub fn sizes(stated: Option<&[Extent]>, given: Option<&Input>) -> Vec<i64> {
        let given = given.map(Input::shape);
        let Some(stated) = stated else { return given.unwrap_or(&[Self::DYNAMIC_SIZE]).into() };
        let open = |at: usize| given.and_then(|sizes| sizes.get(at).copied()).unwrap_or(Self::DYNAMIC_SIZE);
        stated.iter().enumerate().map(|(at, size)| size.unwrap_or_else(|| open(at))).collect()
    }

    /// `base` of the formula above.
    pub fn base(self) -> u64 {
        self.base
    }

    /// The bits of one value of type `element`.
    pub fn bits(self, element: &Type, calls: u64, cell: u64) -> u64 {
        self.at(Format::of(element).unwrap_or(Format::Int(64)), calls, cell)
    }

    #[inline]
    pub(crate) fn seed(self, calls: u64) -> u64 {
        self.base.wrapping_add(calls.wrapping_mul(Self::CALL_FACTOR))
    }

    #[inline]
    pub(crate) fn at(self, format: Format, calls: u64, cell: u64) -> u64 {
        let x = self.seed(calls).wrapping_add(cell.wrapping_mul(Self::CELL_FACTOR));
        let r = (x ^ (x >> 32)).wrapping_mul(Self::MIX_FACTOR) >> 56;
        match format {
            Format::Float(float) => float.encode((r + 1) as f64 / 16.0),
            Format::Index => r >> 6,
            _ => ((r >> 2) + 1) & format.mask(),
        }
    }
}
