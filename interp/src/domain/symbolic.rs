//! Values that are hash-consed terms over the unknown contents of buffers.
//!
//! Equal terms have equal values, poison included, whatever the symbols stand for. Nothing is simplified
//! but the order of operands that commute exactly.

use affirun_ir::Position;
use rustc_hash::FxHashMap;

use super::{Content, Domain, Operation, Page, Supply, Symbols};
use crate::Limit;
use crate::format::{Format, Width};
use crate::stop::{Fallible, Halt};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expression {
    Known(u64),
    Undefined,
    Symbol(Symbols, u64),
    Term(TermId),
    /// Bytes of values that were stored at another width. No term describes them.
    Fragments,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TermId(u32);

type Operands = [TermId; 3];

/// The operations on unknown values that may have stopped a run, each with where it was first met.
pub(crate) type Traps = FxHashMap<(Option<Operation>, Operands), Position>;

/// The arena of terms that the two runs of a proof share.
#[derive(Clone, Default)]
pub(crate) struct Symbolic {
    supplies: FxHashMap<(Supply, Format), Symbols>,
    leaves: FxHashMap<Expression, TermId>,
    terms: FxHashMap<(Operation, Operands), TermId>,
    traps: Traps,
    limit: usize,
}

impl Symbolic {
    pub fn new(limit: usize) -> Self {
        Self { limit: limit.min(u32::MAX as usize), ..Self::default() }
    }

    /// The traps of the run that has just ended.
    pub fn take_traps(&mut self) -> Traps {
        std::mem::take(&mut self.traps)
    }

    fn next_id(&self) -> Fallible<TermId> {
        match self.leaves.len() + self.terms.len() {
            count if count + self.traps.len() + self.supplies.len() < self.limit => Ok(TermId(count as u32)),
            _ => Err(Limit::Terms(self.limit).into()),
        }
    }

    fn intern(&mut self, operands: &[Expression]) -> Fallible<Operands> {
        let mut ids = Operands::default();
        for (id, &operand) in ids.iter_mut().zip(operands) {
            *id = match operand {
                Expression::Term(id) => id,
                Expression::Fragments => {
                    return Err(Halt::unsupported("a proof over bytes that are read at another width"));
                }
                leaf => {
                    let next = self.next_id()?;
                    *self.leaves.entry(leaf).or_insert(next)
                }
            };
        }
        Ok(ids)
    }
}

impl Domain for Symbolic {
    type Scalar = Expression;
    type Page = Expressions;

    const UNDEFINED: Expression = Expression::Undefined;

    fn known(bits: u64) -> Expression {
        Expression::Known(bits)
    }

    #[inline]
    fn content(scalar: Expression) -> Content {
        match scalar {
            Expression::Known(bits) => Content::Known(bits),
            Expression::Undefined => Content::Undefined,
            _ => Content::Unknown,
        }
    }

    fn is_same_term(one: Expression, other: Expression) -> bool {
        one == other && one != Expression::Fragments
    }

    fn symbols(&mut self, supply: Supply, format: Format) -> Symbols {
        let next = Symbols(self.supplies.len() as u32);
        *self.supplies.entry((supply, format)).or_insert(next)
    }

    fn arbitrary(symbols: Symbols, cell: u64, _: impl FnOnce() -> u64) -> Expression {
        Expression::Symbol(symbols, cell)
    }

    fn term(
        &mut self,
        operation: Operation,
        operands: &[Expression],
        commutes: bool,
    ) -> Fallible<Expression> {
        let mut ids = self.intern(operands)?;
        if commutes {
            ids[..2].sort_unstable();
        }
        let next = self.next_id()?;
        Ok(Expression::Term(*self.terms.entry((operation, ids)).or_insert(next)))
    }

    fn may_trap(&mut self, operation: Option<Operation>, operands: &[Expression], at: Position) -> Fallible {
        let ids = self.intern(operands)?;
        self.next_id()?;
        self.traps.entry((operation, ids)).or_insert(at);
        Ok(())
    }
}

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
