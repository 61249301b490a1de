//! Exact questions about accesses, put to the solver.

use affirun_ir::AffineBinary;

use crate::analysis::integer::{Answer, Row, System};
use crate::analysis::{Access, Interval, Linear, Scope, ScopeId, Space, Var};

/// A set of constraints on up to two executions, which agree on everything outside their outer loops.
/// A constraint that overflows is dropped, which can only add solutions.
#[derive(Clone)]
pub(crate) struct Query<'f, 'a> {
    space: &'f Space<'a>,
    outer: [Option<ScopeId>; 2],
    system: System,
    /// The variable of each column, and the execution that it belongs to unless it is shared.
    columns: Vec<Option<(Unknown, Option<usize>)>>,
}

#[derive(Clone, PartialEq)]
enum Unknown {
    Var(Var),
    Quotient(Linear, i64),
}

impl<'f, 'a> Query<'f, 'a> {
    /// Both accesses run, and touch one cell. Each comes with its outer loop.
    pub fn conflict(space: &'f Space<'a>, sides: [(&Access, ScopeId); 2]) -> Self {
        let mut query = Self::new(space, sides.map(|(_, outer)| Some(outer)));
        let [(a, _), (b, _)] = sides;
        query.enter(0, a.scope);
        query.enter(1, b.scope);
        let [base, other_base] = sides.map(|(access, outer)| access.invariant_base(space, outer));
        if base.is_none() || base != other_base {
            return query;
        }
        for dim in 0..a.subscripts.len() {
            if let (Some(first), Some(second)) = (&a.subscripts[dim], &b.subscripts[dim]) {
                query = query
                    .with_difference([first, second], Interval::between(1 - a.width(dim), b.width(dim) - 1));
            }
        }
        query
    }

    fn new(space: &'f Space<'a>, outer: [Option<ScopeId>; 2]) -> Self {
        Self { space, outer, system: System::default(), columns: Vec::new() }
    }

    /// Requires that the first execution's form less the second's lies in `interval`.
    pub fn with_difference(mut self, forms: [&Linear; 2], interval: Interval) -> Self {
        let rows = self.row(0, forms[0]).zip(self.row(1, forms[1]));
        if let Some(row) = rows.and_then(|(first, second)| plus_times(first, &second, -1)) {
            self.confine(row, interval);
        }
        self
    }

    pub fn proves_impossible(self) -> bool {
        self.system.solve() == Answer::No
    }

    fn confine(&mut self, row: Row, interval: Interval) {
        let above = interval.low().and_then(|low| plus_times(row.clone(), &[low], -1));
        if interval.count() == Some(1) {
            return above.into_iter().for_each(|row| self.system.zero(row));
        }
        let below = interval.high().and_then(|high| plus_times(Row::from_slice(&[high]), &row, -1));
        above.into_iter().chain(below).for_each(|row| self.system.non_negative(row));
    }

    fn non_negative(&mut self, side: usize, linear: &Linear) {
        if let Some(row) = self.row(side, linear) {
            self.system.non_negative(row);
        }
    }

    fn enter(&mut self, side: usize, scope: ScopeId) {
        for (_, kind) in self.space.outwards(scope) {
            match kind {
                Scope::Condition(condition) => self.non_negative(side, condition),
                Scope::Loop(range, _) => {
                    let iv = Linear::from(range.iv);
                    range.conditions(&iv).for_each(|condition| self.non_negative(side, &condition));
                    if let ([lower], 2..) = (&range.lower[..], range.step)
                        && let Some(travelled) = self.row(side, &iv.minus(lower))
                        && let Some(row) = plus_times(travelled, &self.fresh(None), -range.step)
                    {
                        self.system.zero(row);
                    }
                }
                Scope::Branch | Scope::Repeated | Scope::Concurrent => {}
            }
        }
    }

    fn row(&mut self, side: usize, linear: &Linear) -> Option<Row> {
        let start = (!linear.overflowed()).then(|| Row::from_slice(&[linear.constant()]))?;
        linear
            .terms()
            .iter()
            .try_fold(start, |row, &(var, coefficient)| plus_times(row, &self.var(side, var)?, coefficient))
    }

    fn var(&mut self, side: usize, var: Var) -> Option<Row> {
        let algebra = &self.space.algebra;
        let varies = |outer| algebra.mentions(&var.into(), &mut |value| self.space.varies(value, outer));
        let owner = self.outer[side].is_some_and(varies).then_some(side);
        if let Var::Atom(id) = var
            && let atom = algebra.atom(id)
            && let Some(divisor) = atom.divisor()
        {
            let dividend = self.row(side, &atom.left)?;
            let (quotient, is_new) = self.column(Unknown::Quotient(atom.left.clone(), divisor), owner);
            let remainder = plus_times(dividend, &quotient, -divisor)?;
            if is_new {
                self.confine(remainder.clone(), Interval::between(0, divisor - 1));
            }
            return Some(if atom.operator == AffineBinary::Mod { remainder } else { quotient });
        }
        let (row, is_new) = self.column(Unknown::Var(var), owner);
        if let (Var::Value(value), true) = (var, is_new) {
            self.confine(row.clone(), algebra.confinement(value));
        }
        Some(row)
    }

    fn column(&mut self, unknown: Unknown, owner: Option<usize>) -> (Row, bool) {
        let key = Some((unknown, owner));
        match self.columns.iter().position(|column| *column == key) {
            Some(column) => (unit(column), false),
            None => (self.fresh(key), true),
        }
    }

    fn fresh(&mut self, key: Option<(Unknown, Option<usize>)>) -> Row {
        self.columns.push(key);
        unit(self.columns.len() - 1)
    }
}

/// Whether a resolved form is never negative inside a scope.
pub(crate) fn proves_non_negative(space: &Space, linear: &Linear, scope: ScopeId) -> bool {
    if space.interval(linear, scope).is_non_negative() {
        return true;
    }
    if linear.terms().is_empty() || scope == ScopeId::FUNCTION {
        return false;
    }
    let mut query = Query::new(space, [None; 2]);
    query.enter(0, scope);
    query.non_negative(0, &linear.times(-1).plus(-1));
    query.proves_impossible()
}

fn unit(column: usize) -> Row {
    let mut row = Row::from_elem(0, column + 2);
    row[column + 1] = 1;
    row
}

fn plus_times(mut row: Row, other: &[i64], factor: i64) -> Option<Row> {
    row.resize(row.len().max(other.len()), 0);
    for (entry, other) in row.iter_mut().zip(other) {
        *entry = entry.checked_add(other.checked_mul(factor)?)?;
    }
    Some(row)
}
