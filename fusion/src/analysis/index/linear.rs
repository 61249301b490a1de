//! Linear forms.

use affirun_ir::Value;
use smallvec::SmallVec;

/// What a linear form is linear in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Var {
    Value(Value),
    /// A quotient, remainder or product that the [`Algebra`](super::Algebra) has named.
    Atom(u32),
}

/// A constant plus multiples of variables.
///
/// Overflow is sticky, like a NaN: such a form is unrelated to every other, and cannot be written out.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Linear {
    /// Sorted by variable, with no zero coefficient.
    terms: SmallVec<[(Var, i64); 2]>,
    constant: i64,
    overflowed: bool,
}

impl Clone for Linear {
    #[inline]
    fn clone(&self) -> Self {
        // Most forms are this short, and then no call of `memcpy` is needed.
        match self.terms[..] {
            [] => self.without_terms(),
            [term] => Self { terms: SmallVec::from_buf_and_len([term; 2], 1), ..*self },
            _ => Self { terms: SmallVec::from_slice(&self.terms), ..*self },
        }
    }
}

impl Linear {
    pub fn terms(&self) -> &[(Var, i64)] {
        &self.terms
    }

    pub fn constant(&self) -> i64 {
        self.constant
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.terms.is_empty() && !self.overflowed).then_some(self.constant)
    }

    pub fn as_value(&self) -> Option<Value> {
        match self.terms[..] {
            [(Var::Value(value), 1)] if self.constant == 0 && !self.overflowed => Some(value),
            _ => None,
        }
    }

    /// `self - other`, if that is a constant.
    pub fn offset_from(&self, other: &Self) -> Option<i64> {
        let related = self.terms == other.terms && !self.overflowed && !other.overflowed;
        self.constant.checked_sub(other.constant).filter(|&offset| related && offset != i64::MIN)
    }

    /// The form with its constant and its overflow, but no terms.
    pub fn without_terms(&self) -> Self {
        Self { terms: SmallVec::new(), ..*self }
    }

    pub fn add_term(&mut self, var: Var, coefficient: i64) {
        if coefficient != 0 && self.terms.last().is_none_or(|last| last.0 < var) {
            return self.terms.push((var, coefficient));
        }
        match self.terms.binary_search_by_key(&var, |term| term.0) {
            Ok(at) => match self.checked(self.terms[at].1.checked_add(coefficient)) {
                0 => drop(self.terms.remove(at)),
                sum => self.terms[at].1 = sum,
            },
            Err(at) if coefficient != 0 => self.terms.insert(at, (var, coefficient)),
            Err(_) => {}
        }
    }

    /// `self + other * factor`.
    pub fn plus_times(mut self, other: &Self, factor: i64) -> Self {
        self.overflowed |= other.overflowed;
        for &(var, coefficient) in &other.terms {
            let scaled = self.checked(coefficient.checked_mul(factor));
            self.add_term(var, scaled);
        }
        let scaled = self.checked(other.constant.checked_mul(factor));
        self.plus(scaled)
    }

    pub fn plus(mut self, constant: i64) -> Self {
        self.constant = self.checked(self.constant.checked_add(constant));
        self
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.clone().plus_times(other, -1)
    }

    pub fn times(&self, factor: i64) -> Self {
        Self::default().plus_times(self, factor)
    }

    /// Splits the terms into `quotient * divisor + rest`; the constant stays with the rest.
    pub fn split_multiples(&self, divisor: i64) -> (Self, Self) {
        let (mut quotient, mut rest) = (Self::default(), self.without_terms());
        for &(var, coefficient) in &self.terms {
            match coefficient % divisor {
                0 => quotient.add_term(var, coefficient / divisor),
                _ => rest.add_term(var, coefficient),
            }
        }
        (quotient, rest)
    }

    /// `i64::MIN` counts as overflow, so that every entry can be negated.
    fn checked(&mut self, result: Option<i64>) -> i64 {
        let result = result.filter(|&result| result != i64::MIN);
        self.overflowed |= result.is_none();
        result.unwrap_or(0)
    }
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self::default().plus(constant)
    }
}

impl From<Var> for Linear {
    fn from(var: Var) -> Self {
        Self { terms: SmallVec::from_buf_and_len([(var, 1); 2], 1), constant: 0, overflowed: false }
    }
}

impl From<Value> for Linear {
    fn from(value: Value) -> Self {
        Var::Value(value).into()
    }
}
