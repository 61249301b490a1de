//! Values that are bits.

use std::cell::Cell;

use affirun_ir::Position;

use super::{Content, Domain, Operation, Page, Supply, Symbols};
use crate::format::{Format, Width};
use crate::stop::Fallible;

#[derive(Clone, Default)]
pub(crate) struct Concrete;

/// Bits, or an undefined value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bits {
    bits: u64,
    /// The lowest bit is set if the value is undefined. The others hold its origin.
    tag: u64,
}

impl Domain for Concrete {
    type Scalar = Bits;
    type Page = Bytes;

    const UNDEFINED: Bits = Bits { bits: i64::MIN as u64, tag: 1 };

    #[inline]
    fn known(bits: u64) -> Bits {
        Bits { bits, tag: 0 }
    }

    #[inline]
    fn arbitrary(_: Symbols, _: u64, example: impl FnOnce() -> u64) -> Bits {
        Self::known(example())
    }

    #[inline(always)]
    fn content(scalar: Bits) -> Content {
        if scalar.tag & 1 == 0 { Content::Known(scalar.bits) } else { Content::Undefined }
    }

    /// An undefined value has the bits of `i64::MIN`, so there is nothing to test.
    #[inline(always)]
    fn index(scalar: Bits) -> i64 {
        scalar.bits as i64
    }

    fn symbols(&mut self, _: Supply, _: Format) -> Symbols {
        Symbols(0)
    }

    fn term(&mut self, _: Operation, _: &[Bits], _: bool) -> Fallible<Bits> {
        unreachable!("concrete values are never unknown")
    }

    fn may_trap(&mut self, _: Operation, _: &[Bits], _: Position) -> Fallible {
        unreachable!("concrete values are never unknown")
    }

    fn origin(scalar: Bits) -> u64 {
        scalar.tag >> 1
    }

    fn with_origin(scalar: Bits, origin: u64) -> Bits {
        Bits { tag: scalar.tag & 1 | origin << 1, ..scalar }
    }
}

/// A page of bytes, so that `memref.view` can read them as any type.
#[derive(Clone, Default)]
pub(crate) struct Bytes(Box<[Word]>);

/// Eight bytes, and two flags for each of them. It is packed so that flags add only a quarter.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(2))]
struct Word {
    bytes: u64,
    /// The low half says which bytes are defined, the high half which were written.
    flags: u16,
}

impl Page<Bits> for Bytes {
    fn blank(cells: usize, width: Width) -> Self {
        Self(vec![Word::default(); (cells * width.bytes as usize).div_ceil(8)].into())
    }

    #[inline]
    fn filled(cells: usize, width: Width, mut cell: impl FnMut(usize) -> Bits) -> Self {
        let mut page = Self::blank(cells, width);
        for number in 0..cells {
            if let Some(bits) = Concrete::bits(cell(number)) {
                let at = number * width.bytes as usize;
                let word = &mut page.0[at / 8];
                word.bytes |= bits << (at % 8 * 8);
                word.flags |= (width.byte_flags << (at % 8)) as u16;
            }
        }
        page
    }

    #[inline(always)]
    fn load(&self, at: usize, width: Width) -> Option<Bits> {
        let word = self.0.get(at / 8)?;
        if !u32::from(word.flags) >> (at % 8) & width.byte_flags != 0 {
            std::hint::cold_path();
            return Some(Concrete::UNDEFINED);
        }
        Some(Concrete::known(word.bytes >> (at % 8 * 8) & width.mask))
    }

    #[inline(always)]
    fn store(&mut self, at: usize, width: Width, value: Bits) -> Option<()> {
        let word = self.0.get_mut(at / 8)?;
        let (shift, flags) = (at % 8 * 8, width.byte_flags << (at % 8));
        word.flags |= (flags * 0x101) as u16;
        match Concrete::bits(value) {
            Some(bits) => word.bytes = word.bytes & !(width.mask << shift) | bits << shift,
            None => word.flags &= !flags as u16,
        }
        Some(())
    }

    #[inline]
    fn load_row(&self, at: usize, width: Width, cells: &[Cell<u64>]) -> usize {
        match (self.0.get(at / 8..), at % 8, width.bits()) {
            (Some(words), 0, 32) => unpack::<2>(words, cells),
            (Some(words), 0, 64) => unpack::<1>(words, cells),
            _ => 0,
        }
    }

    #[inline]
    fn store_row(&mut self, at: usize, width: Width, cells: &[Cell<u64>]) -> usize {
        match (self.0.get_mut(at / 8..), at % 8, width.bits()) {
            (Some(words), 0, 32) => pack::<2>(words, cells),
            (Some(words), 0, 64) => pack::<1>(words, cells),
            _ => 0,
        }
    }

    fn is_written(&self, at: usize, width: Width) -> bool {
        self.0.get(at / 8).is_some_and(|word| u32::from(word.flags) >> (8 + at % 8) & width.byte_flags != 0)
    }

    fn is_same(&self, other: &Self) -> bool {
        let state = |word: &Word| (word.bytes, word.flags as u8);
        self.0.iter().map(state).eq(other.0.iter().map(state))
    }

    fn footprint(&self) -> u64 {
        size_of_val(&*self.0) as u64
    }
}

/// Splits words into `N` cells each, up to the first that has an undefined byte. Gives the number of cells.
fn unpack<const N: usize>(words: &[Word], cells: &[Cell<u64>]) -> usize {
    let mut count = 0;
    for (word, cells) in words.iter().zip(cells.as_chunks::<N>().0) {
        if word.flags as u8 != u8::MAX {
            break;
        }
        for (lane, cell) in cells.iter().enumerate() {
            cell.set(word.bytes >> (lane * 64 / N) & u64::MAX >> (64 - 64 / N));
        }
        count += N;
    }
    count
}

/// Fills whole words with `N` cells each. Gives the number of cells.
fn pack<const N: usize>(words: &mut [Word], cells: &[Cell<u64>]) -> usize {
    let groups = cells.as_chunks::<N>().0;
    for (word, cells) in words.iter_mut().zip(groups) {
        let bytes = (0..N).fold(0, |bytes, lane| bytes | cells[lane].get() << (lane * 64 / N));
        *word = Word { bytes, flags: u16::MAX };
    }
    N * words.len().min(groups.len())
}
