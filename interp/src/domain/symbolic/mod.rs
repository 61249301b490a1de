//! Values that are hash-consed terms over a run's unknown inputs.
//!
//! Equal terms have equal values, poison included, whatever the symbols stand for. Nothing is simplified
//! but the order of operands that commute exactly. A branch on a term goes the way that a schedule says.

mod page;

use affirun_ir::{Flags, Position};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Content, Domain, Operation, Supply, Symbols};
use crate::format::Format;
use crate::stop::{Fallible, Halt};
use crate::{Limit, Openness};

/// The most branches on different terms that one path may take.
pub(crate) const MOST_DECISIONS: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expression {
    Known(u64),
    Undefined,
    Symbol(Symbols, u64),
    Term(TermId),
    /// Bytes of values that were stored at another width. No term describes them.
    Fragments,
}

/// A term's place in the arena, which is after those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TermId(pub u32);

/// Up to three terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operands([TermId; 3]);

impl Operands {
    const ABSENT: TermId = TermId(u32::MAX);

    pub fn iter(self) -> impl Iterator<Item = TermId> {
        self.0.into_iter().take_while(|&id| id != Self::ABSENT)
    }
}

impl FromIterator<TermId> for Operands {
    fn from_iter<I: IntoIterator<Item = TermId>>(ids: I) -> Self {
        let mut ids = ids.into_iter();
        Self(std::array::from_fn(|_| ids.next().unwrap_or(Self::ABSENT)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Known(u64),
    Undefined,
    Symbol(Symbols, u64),
    Apply(Operation, Operands),
    /// Any value that MLIR allows in place of this one.
    Open(Openness, TermId),
}

/// Something that is undefined behaviour for some values of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Trap {
    /// `None` is a branch, whose condition may be poison.
    pub operation: Option<Operation>,
    pub operands: Operands,
}

/// The traps of a run, each with where it was first met.
pub(crate) type Traps = IndexMap<Trap, Position, FxBuildHasher>;

/// The way that a branch on a term went.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decision {
    pub condition: TermId,
    pub holds: bool,
    pub in_target: bool,
}

/// The arena of terms that all runs of a proof share, and the path that the present two take.
#[derive(Clone, Default)]
pub(crate) struct Symbolic {
    supplies: IndexSet<(Supply, Format), FxBuildHasher>,
    terms: IndexSet<Term, FxBuildHasher>,
    limit: usize,
    /// The scalar arguments that keep their values.
    pub fixed: Vec<usize>,
    /// The ways that the first branches are to go. Later ones go as if their conditions held.
    pub schedule: Vec<bool>,
    pub path: Vec<Decision>,
    pub traps: Traps,
    /// The term that a run could not go on without.
    pub needed: Option<TermId>,
    /// Whether it is the target that runs.
    pub in_target: bool,
    /// What the target does on any path. A proof may not choose how their freedom is used.
    pub target_operations: FxHashSet<Operation>,
    pub target_openness: FxHashSet<Openness>,
}

impl Symbolic {
    pub fn new(limit: usize, fixed: Vec<usize>) -> Self {
        Self { limit: limit.min(u32::MAX as usize / 2), fixed, ..Self::default() }
    }

    pub fn get(&self, id: TermId) -> Term {
        self.terms[id.0 as usize]
    }

    pub fn supply(&self, symbols: Symbols) -> &(Supply, Format) {
        &self.supplies[symbols.0 as usize]
    }

    /// A constant has none: it takes the type of its use.
    pub fn format(&self, id: TermId) -> Option<Format> {
        match self.get(id) {
            Term::Known(_) | Term::Undefined => None,
            Term::Symbol(symbols, _) => Some(self.supply(symbols).1),
            Term::Apply(operation, _) => Some(operation.result),
            Term::Open(_, inner) => self.format(inner),
        }
    }

    pub fn operands(&self, id: TermId) -> Operands {
        match self.get(id) {
            Term::Apply(_, operands) => operands,
            Term::Open(_, inner) => Operands::from_iter([inner]),
            _ => Operands::from_iter([]),
        }
    }

    /// Whether anything has been computed from a symbol.
    pub fn has_terms(&self) -> bool {
        !self.terms.is_empty()
    }

    /// The arguments that a term is computed from, if it is computed from no others than those that `count`.
    pub fn arguments_of(&self, id: TermId, counts: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
        let (mut arguments, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), vec![id]);
        while let Some(id) = waiting.pop() {
            if let Term::Symbol(symbols, _) = self.get(id) {
                let Supply::Argument(number) = self.supply(symbols).0 else { return None };
                arguments.push(counts(number).then_some(number)?);
            }
            waiting.extend(self.operands(id).iter().filter(|&operand| seen.insert(operand)));
        }
        Some(arguments)
    }

    pub fn id(&mut self, expression: Expression) -> Fallible<TermId> {
        match expression {
            Expression::Known(bits) => self.intern(Term::Known(bits)),
            Expression::Undefined => self.intern(Term::Undefined),
            Expression::Symbol(symbols, cell) => self.intern(Term::Symbol(symbols, cell)),
            Expression::Term(id) => Ok(id),
            Expression::Fragments => {
                Err(Halt::unsupported("a proof over bytes that are read at another width"))
            }
        }
    }

    fn ids(&mut self, operands: &[Expression]) -> Fallible<Operands> {
        operands.iter().map(|&operand| self.id(operand)).collect()
    }

    fn intern(&mut self, term: Term) -> Fallible<TermId> {
        if self.terms.len() + self.traps.len() + self.supplies.len() >= self.limit {
            return Err(Limit::Terms(self.limit).into());
        }
        Ok(TermId(self.terms.insert_full(term).0 as u32))
    }
}

impl Domain for Symbolic {
    type Scalar = Expression;
    type Page = page::Expressions;

    const UNDEFINED: Expression = Expression::Undefined;
    const IS_SYMBOLIC: bool = true;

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

    fn keeps_argument(&self, number: usize) -> bool {
        self.fixed.contains(&number)
    }

    fn symbols(&mut self, supply: Supply, format: Format) -> Symbols {
        Symbols(self.supplies.insert_full((supply, format)).0 as u32)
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
        let mut operands = self.ids(operands)?;
        if commutes {
            operands.0[..2].sort_unstable();
        }
        if self.in_target {
            self.target_operations.insert(operation);
        }
        self.intern(Term::Apply(operation, operands)).map(Expression::Term)
    }

    fn may_trap(&mut self, operation: Operation, operands: &[Expression], at: Position) -> Fallible {
        let operation = Some(Operation { flags: Flags::NONE, ..operation });
        let operands = self.ids(operands)?;
        self.traps.entry(Trap { operation, operands }).or_insert(at);
        Ok(())
    }

    fn decide(&mut self, scalar: Expression, at: Position) -> Fallible<Option<bool>> {
        let condition = self.id(scalar)?;
        let earlier = self.path.iter().find(|decision| decision.condition == condition);
        let holds = match earlier {
            Some(decision) => decision.holds,
            None if self.format(condition) == Some(Format::Int(1)) && self.path.len() < MOST_DECISIONS => {
                let holds = self.schedule.get(self.path.len()).copied().unwrap_or(true);
                self.path.push(Decision { condition, holds, in_target: self.in_target });
                holds
            }
            None => {
                self.needed = Some(condition);
                return Ok(None);
            }
        };
        self.traps.entry(Trap { operation: None, operands: Operands::from_iter([condition]) }).or_insert(at);
        Ok(Some(holds))
    }

    fn open(&mut self, scalar: Expression, why: Openness) -> Expression {
        if self.in_target {
            self.target_openness.insert(why);
        }
        // Past the limit, no term describes the value.
        let open = self.id(scalar).and_then(|id| match self.get(id) {
            Term::Open(already, _) if already == why => Ok(id),
            _ => self.intern(Term::Open(why, id)),
        });
        open.map_or(Expression::Fragments, Expression::Term)
    }
}
