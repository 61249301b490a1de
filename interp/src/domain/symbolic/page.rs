//! Memory that holds terms.

use super::Expression;
use crate::domain::Page;
use crate::format::Width;

/// A page with one entry for each cell of the type that it was allocated with. A wider value, stored
/// through a `memref.view`, is kept in the first entry that it covers.
#[derive(Clone, Default)]
pub(crate) struct Expressions {
    entries: Box<[Entry]>,
    /// The logarithm of the bytes that an entry covers.
    shift: u32,
}

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    value: Expression,
    /// The width in bits of the value that begins here; 0 inside one that began earlier.
    bits: u8,
    written: bool,
}

impl Expressions {
    #[inline]
    fn covered(&self, at: usize, width: Width) -> std::ops::Range<usize> {
        at >> self.shift..(at + width.bytes as usize) >> self.shift
    }
}

impl Page<Expression> for Expressions {
    fn blank(cells: usize, width: Width) -> Self {
        Self::filled(cells, width, |_| Expression::Undefined)
    }

    fn filled(cells: usize, width: Width, cell: impl FnMut(usize) -> Expression) -> Self {
        let entry = |value| Entry { value, bits: width.bits(), written: false };
        Self { entries: (0..cells).map(cell).map(entry).collect(), shift: width.bytes.ilog2() }
    }

    #[inline]
    fn load(&self, at: usize, width: Width) -> Option<Expression> {
        let entries = self.entries.get(self.covered(at, width))?;
        let (first, rest) = entries.split_first()?;
        Some(if first.bits == width.bits() && rest.iter().all(|entry| entry.bits == 0) {
            first.value
        } else if entries.iter().any(|entry| entry.value == Expression::Undefined) {
            Expression::Undefined
        } else {
            Expression::Fragments
        })
    }

    #[inline]
    fn store(&mut self, at: usize, width: Width, value: Expression) -> Option<()> {
        let covered = self.covered(at, width);
        let (first, rest) = self.entries.get_mut(covered)?.split_first_mut()?;
        *first = Entry { value, bits: width.bits(), written: true };
        let inside = if value == Expression::Undefined { value } else { Expression::Fragments };
        rest.fill(Entry { value: inside, bits: 0, written: true });
        Some(())
    }

    fn is_written(&self, at: usize, width: Width) -> bool {
        self.entries
            .get(self.covered(at, width))
            .is_some_and(|entries| entries.iter().any(|entry| entry.written))
    }

    fn is_same(&self, other: &Self) -> bool {
        self.entries == other.entries && self.entries.iter().all(|entry| entry.value != Expression::Fragments)
    }

    fn footprint(&self) -> u64 {
        size_of_val(&*self.entries) as u64
    }
}
