//! Decides whether linear constraints have an integer solution, after Pugh's Omega test.
//!
//! Equalities are removed by unimodular changes of variable. Inequalities are projected one variable
//! at a time. Where a projection may hold points with no integer above them, the solver tries the
//! narrower "dark" projection, and then the few planes that lie between the two. The method is exact;
//! it answers [`Answer::Unknown`] only when arithmetic overflows or the work budget runs out.

use smallvec::SmallVec;

use super::gcd;

/// How many rows one question may touch.
const BUDGET: usize = 20_000;

/// Whether there is a solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Yes,
    No,
    Unknown,
}

/// A constant, then a coefficient for each variable. Missing coefficients are zero.
pub(crate) type Row = SmallVec<[i64; 12]>;

/// A conjunction of constraints over integer variables.
#[derive(Clone, Debug, Default)]
pub(crate) struct System {
    zero: Vec<Row>,
    non_negative: Vec<Row>,
}

impl System {
    /// Requires `row == 0`.
    pub fn zero(&mut self, row: Row) {
        self.zero.push(row);
    }

    /// Requires `row >= 0`.
    pub fn non_negative(&mut self, row: Row) {
        self.non_negative.push(row);
    }

    pub fn solve(mut self) -> Answer {
        let width = self.zero.iter().chain(&self.non_negative).map(Row::len).max().unwrap_or(0).max(1);
        self.zero.iter_mut().chain(&mut self.non_negative).for_each(|row| row.resize(width, 0));
        let mut budget = BUDGET;
        match self.search(&mut budget) {
            Some(true) => Answer::Yes,
            Some(false) => Answer::No,
            None => Answer::Unknown,
        }
    }

    fn search(mut self, budget: &mut usize) -> Option<bool> {
        loop {
            *budget = budget.checked_sub(1 + self.non_negative.len())?;
            if let Some(row) = self.zero.pop() {
                if !self.remove_equality(row, budget)? {
                    return Some(false);
                }
                continue;
            }
            if !self.tighten()? {
                return Some(false);
            }
            if !self.zero.is_empty() {
                continue;
            }
            let Some((column, exact)) = self.best_column() else { return Some(true) };
            let shadow = self.project(column, false, budget)?;
            if !exact {
                return Some(shadow.search(budget)? && self.search_inexact(column, budget)?);
            }
            self = shadow;
        }
    }

    /// Substitutes one variable away. False if the equality has no solution.
    fn remove_equality(&mut self, mut row: Row, budget: &mut usize) -> Option<bool> {
        loop {
            let used = (1..row.len()).filter(|&column| row[column] != 0);
            let Some(pivot) = used.clone().min_by_key(|&column| row[column].unsigned_abs()) else {
                return Some(row[0] == 0);
            };
            let alone = used.count() == 1;
            if alone && row[0].checked_rem(row[pivot])? != 0 {
                return Some(false);
            }
            // A step of Euclid's algorithm on the columns. It leaves the pivot as the only term,
            // and so equal to zero, or else smaller coefficients beside it.
            let mut quotients: Row =
                row.iter().map(|entry| entry.checked_div(row[pivot])).collect::<Option<_>>()?;
            quotients[pivot] = 0;
            *budget = budget.checked_sub(1 + self.zero.len())?;
            for other in self.zero.iter_mut().chain(&mut self.non_negative).chain([&mut row]) {
                let factor = other[pivot];
                if factor != 0 {
                    for (entry, quotient) in other.iter_mut().zip(&quotients) {
                        *entry = entry.checked_sub(factor.checked_mul(*quotient)?)?;
                    }
                }
            }
            if row.iter().filter(|&&entry| entry != 0).count() == 1 {
                self.zero.iter_mut().chain(&mut self.non_negative).for_each(|other| other[pivot] = 0);
                return Some(true);
            }
        }
    }

    /// Divides rows by their common factor, keeps the strongest of parallel rows, and turns opposite
    /// rows that meet into equalities. False on a contradiction.
    fn tighten(&mut self) -> Option<bool> {
        let mut kept: Vec<Row> = Vec::with_capacity(self.non_negative.len());
        for mut row in std::mem::take(&mut self.non_negative) {
            match row[1..].iter().fold(0, |divisor, &entry| gcd(divisor, entry)) {
                0 if row[0] < 0 => return Some(false),
                0 => continue,
                1 => {}
                divisor => row.iter_mut().for_each(|entry| *entry = entry.div_euclid(divisor)),
            }
            let opposite =
                |other: &&Row| other[1..].iter().zip(&row[1..]).all(|(a, b)| a.checked_add(*b) == Some(0));
            match kept.iter().find(opposite).map(|other| other[0].checked_add(row[0])) {
                Some(None) => return None,
                Some(Some(..0)) => return Some(false),
                Some(Some(0)) => self.zero.push(row.clone()),
                _ => {}
            }
            match kept.iter_mut().find(|other| other[1..] == row[1..]) {
                Some(parallel) => parallel[0] = parallel[0].min(row[0]),
                None => kept.push(row),
            }
        }
        self.non_negative = kept;
        Some(true)
    }

    /// The variable that is cheapest to project away, and whether that loses nothing.
    fn best_column(&self) -> Option<(usize, bool)> {
        let costs = (1..self.non_negative.first()?.len()).filter_map(|column| {
            let (mut counts, mut largest) = ([0_usize; 2], [0_u64; 2]);
            for entry in self.non_negative.iter().map(|row| row[column]).filter(|&entry| entry != 0) {
                let side = usize::from(entry < 0);
                counts[side] += 1;
                largest[side] = largest[side].max(entry.unsigned_abs());
            }
            let inexactness = largest[0].min(largest[1]).max(1);
            (counts != [0, 0]).then_some((inexactness, counts[0] * counts[1], column))
        });
        costs.min().map(|(inexactness, _, column)| (column, inexactness == 1))
    }

    /// The constraints on the other variables. The `dark` ones leave room for an integer.
    fn project(&self, column: usize, dark: bool, budget: &mut usize) -> Option<Self> {
        let rows = |sign: i64| self.non_negative.iter().filter(move |row| row[column].signum() == sign);
        let mut non_negative: Vec<Row> = rows(0).cloned().collect();
        for lower in rows(1) {
            for upper in rows(-1) {
                // Tightening compares every pair of rows, so a large system costs more.
                *budget = budget.checked_sub(1 + non_negative.len() / 16)?;
                let (a, b) = (lower[column], upper[column].checked_neg()?);
                let sum =
                    lower.iter().zip(upper).map(|(l, u)| l.checked_mul(b)?.checked_add(u.checked_mul(a)?));
                let mut row: Row = sum.collect::<Option<_>>()?;
                if dark {
                    row[0] = row[0].checked_sub((a - 1).checked_mul(b - 1)?)?;
                }
                non_negative.push(row);
            }
        }
        Some(Self { zero: Vec::new(), non_negative })
    }

    /// A solution outside the dark projection lies close to one of the variable's lower bounds.
    fn search_inexact(&self, column: usize, budget: &mut usize) -> Option<bool> {
        if self.project(column, true, budget)?.search(budget)? {
            return Some(true);
        }
        let steepest = self.non_negative.iter().map(|row| row[column]).min()?.checked_neg()?;
        for lower in self.non_negative.iter().filter(|row| row[column] > 0) {
            let reach =
                (steepest.checked_mul(lower[column])? - steepest - lower[column]).div_euclid(steepest);
            for distance in 0..=reach {
                let mut plane = lower.clone();
                plane[0] = plane[0].checked_sub(distance)?;
                if (Self { zero: vec![plane], non_negative: self.non_negative.clone() }).search(budget)? {
                    return Some(true);
                }
            }
        }
        Some(false)
    }
}
