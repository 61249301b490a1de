//! What is known of a function's index values.
//!
//! A value may be *defined* as a linear form of others: by the source (`affine.apply`, a constant) or
//! by the pass, which moves a loop by defining its induction variable in terms of a new one. No op is
//! touched until the function is written out again.

use std::cell::RefCell;
use std::rc::Rc;

use affirun_ir::{AffineBinary, AffineExpr, Value, Values};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Linear, ValueMap, Var, value_map};
use crate::analysis::integer::{Interval, ceil_div};

/// Larger atoms stay unknown, since a chain of applies can double their size at each step.
const MAX_ATOM_SIZE: usize = 64;

/// `left operator right`, where that is not linear. `right` is made of symbols.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Atom {
    pub operator: AffineBinary,
    pub left: Linear,
    pub right: Linear,
    size: usize,
}

impl Atom {
    /// The divisor of a `floordiv` or `mod` by a positive constant.
    pub fn divisor(&self) -> Option<i64> {
        let divides = matches!(self.operator, AffineBinary::FloorDiv | AffineBinary::Mod);
        self.right.as_constant().filter(|&divisor| divides && divisor > 0)
    }
}

#[derive(Default)]
pub(crate) struct Algebra {
    definitions: ValueMap<Option<Box<Linear>>>,
    intervals: FxHashMap<Value, Interval>,
    atoms: RefCell<IndexSet<Rc<Atom>, FxBuildHasher>>,
}

impl Algebra {
    pub fn new(values: &Values) -> Self {
        Self { definitions: value_map(values), ..Self::default() }
    }

    pub fn define(&mut self, value: Value, definition: Linear) {
        self.definitions[value.into()] = Some(Box::new(definition));
    }

    pub fn undefine(&mut self, value: Value) {
        self.definitions[value.into()] = None;
    }

    pub fn is_defined(&self, value: Value) -> bool {
        self.definitions[value.into()].is_some()
    }

    /// The value that this one is defined to be, as it was given.
    pub fn alias(&self, value: Value) -> Option<Value> {
        self.definitions[value.into()].as_ref()?.as_value()
    }

    /// Records where a value lies wherever it is used.
    pub fn confine(&mut self, value: Value, interval: Interval) {
        self.intervals.insert(value, interval);
    }

    pub fn confinement(&self, value: Value) -> Interval {
        self.intervals.get(&value).copied().unwrap_or(Interval::ALL)
    }

    pub fn atom(&self, id: u32) -> Rc<Atom> {
        self.atoms.borrow()[id as usize].clone()
    }

    /// The value as a form of values that have no definition.
    pub fn value(&self, value: Value) -> Linear {
        self.definitions[value.into()]
            .as_ref()
            .map_or_else(|| value.into(), |definition| self.resolve(definition))
    }

    /// The form with every defined value replaced by its definition.
    #[inline]
    pub fn resolve(&self, linear: &Linear) -> Linear {
        let settled = |term: &(Var, i64)| matches!(term.0, Var::Value(value) if !self.is_defined(value));
        if linear.terms().iter().all(settled) {
            return linear.clone();
        }
        match linear.as_value() {
            Some(value) => self.value(value),
            None => self.substitute(linear, &|value| self.value(value)),
        }
    }

    pub fn substitute(&self, linear: &Linear, replace: &impl Fn(Value) -> Linear) -> Linear {
        linear.terms().iter().fold(linear.without_terms(), |sum, &(var, coefficient)| {
            let term = match var {
                Var::Value(value) => replace(value),
                Var::Atom(id) => {
                    let atom = self.atom(id);
                    let [left, right] = [&atom.left, &atom.right].map(|side| self.substitute(side, replace));
                    self.binary(atom.operator, left, right)
                }
            };
            sum.plus_times(&term, coefficient)
        })
    }

    /// An expression of a map or set with `dims` dimensions, applied to `operands`.
    #[inline]
    pub fn expr(&self, expr: &AffineExpr, dims: u32, operands: &[Value]) -> Option<Linear> {
        match *expr {
            AffineExpr::Dim(dim) if !self.is_defined(operands[dim as usize]) => {
                Some(operands[dim as usize].into())
            }
            _ => self.any_expr(expr, dims, operands),
        }
    }

    fn any_expr(&self, expr: &AffineExpr, dims: u32, operands: &[Value]) -> Option<Linear> {
        let linear = match expr {
            AffineExpr::Const(constant) => (*constant).into(),
            AffineExpr::Dim(dim) => self.value(operands[*dim as usize]),
            AffineExpr::Symbol(symbol) => self.value(operands[(dims + symbol) as usize]),
            AffineExpr::Binary(operator, sides) => {
                let (mut left, mut right) = (&sides[0], &sides[1]);
                if *operator == AffineBinary::Mul && has_dim(right) {
                    (left, right) = (right, left);
                }
                self.binary(*operator, self.expr(left, dims, operands)?, self.expr(right, dims, operands)?)
            }
        };
        self.is_manageable(&linear).then_some(linear)
    }

    pub fn is_manageable(&self, linear: &Linear) -> bool {
        !linear.overflowed() && self.size(linear) <= MAX_ATOM_SIZE
    }

    pub fn binary(&self, operator: AffineBinary, left: Linear, right: Linear) -> Linear {
        use AffineBinary::{Add, CeilDiv, FloorDiv, Mod, Mul};
        match (operator, left.as_constant(), right.as_constant()) {
            (Add, ..) => left.plus_times(&right, 1),
            (Mul, _, Some(factor)) => left.times(factor),
            (Mul, Some(factor), _) => right.times(factor),
            (CeilDiv, Some(dividend), Some(divisor @ 1..)) => ceil_div(dividend, divisor).into(),
            (CeilDiv, _, Some(divisor @ 1..)) => self.binary(FloorDiv, left.plus(divisor - 1), right),
            (FloorDiv | Mod, _, Some(divisor @ 1..)) => {
                let (quotient, rest) = left.split_multiples(divisor);
                match (operator, rest.as_constant()) {
                    (Mod, Some(rest)) => rest.rem_euclid(divisor).into(),
                    (Mod, None) => self.intern(Mod, rest, right),
                    (_, Some(rest)) => quotient.plus(rest.div_euclid(divisor)),
                    (_, None) => quotient.plus_times(&self.intern(FloorDiv, rest, right), 1),
                }
            }
            _ => self.intern(operator, left, right),
        }
    }

    /// Whether two forms plainly differ: by a constant, or as remainders of forms that do.
    pub fn always_differ(&self, a: &Linear, b: &Linear) -> bool {
        let remainder = |form: &Linear| match *form.terms() {
            [(Var::Atom(id), 1)] if form.constant() == 0 && !form.overflowed() => {
                Some(self.atom(id)).filter(|atom| atom.operator == AffineBinary::Mod)
            }
            _ => None,
        };
        let apart = a.offset_from(b).or_else(|| {
            let (a, b) = (remainder(a)?, remainder(b)?);
            Some(a.left.offset_from(&b.left)? % a.divisor().filter(|_| a.right == b.right)?)
        });
        apart.is_some_and(|apart| apart != 0)
    }

    /// The same form, with each `n * (x floordiv n) + x mod n` as `x`.
    pub fn recombined(&self, linear: Linear) -> Linear {
        let recombine = |&(var, coefficient): &(Var, i64)| {
            let Var::Atom(id) = var else { return None };
            let atom = self.atom(id);
            let divisor = atom.divisor().filter(|_| atom.operator == AffineBinary::Mod)?;
            let quotient = self.binary(AffineBinary::FloorDiv, atom.left.clone(), divisor.into());
            let zero = atom.left.minus(&var.into()).plus_times(&quotient, -divisor);
            let sum = linear.clone().plus_times(&zero, coefficient);
            (self.size(&sum) < self.size(&linear)
                && quotient.terms().iter().all(|term| sum.terms().iter().all(|left| left.0 != term.0)))
            .then_some(sum)
        };
        match linear.terms().iter().find_map(recombine) {
            Some(shorter) => self.recombined(shorter),
            None => linear,
        }
    }

    fn intern(&self, operator: AffineBinary, left: Linear, right: Linear) -> Linear {
        if let Some(side) = [&left, &right].into_iter().find(|side| side.overflowed()) {
            return side.without_terms();
        }
        let size = self.size(&left) + self.size(&right) + 1;
        let atom = Rc::new(Atom { operator, left, right, size });
        Var::Atom(self.atoms.borrow_mut().insert_full(atom).0 as u32).into()
    }

    fn size(&self, linear: &Linear) -> usize {
        let sizes = linear.terms().iter().map(|term| match term.0 {
            Var::Value(_) => 1,
            Var::Atom(id) => self.atom(id).size,
        });
        sizes.sum()
    }

    /// Whether `test` holds for a value in the form, inside atoms too.
    pub fn mentions(&self, linear: &Linear, test: &mut impl FnMut(Value) -> bool) -> bool {
        linear.terms().iter().any(|term| match term.0 {
            Var::Value(value) => test(value),
            Var::Atom(id) => {
                let atom = self.atom(id);
                self.mentions(&atom.left, test) || self.mentions(&atom.right, test)
            }
        })
    }

    pub fn visit(&self, linear: &Linear, visit: &mut impl FnMut(Value)) {
        self.mentions(linear, &mut |value| {
            visit(value);
            false
        });
    }

    /// Whether working the form out may divide by something that is not positive.
    pub fn may_trap(&self, linear: &Linear) -> bool {
        linear.terms().iter().any(|term| {
            let Var::Atom(id) = term.0 else { return false };
            let atom = self.atom(id);
            (atom.operator != AffineBinary::Mul && atom.divisor().is_none())
                || self.may_trap(&atom.left)
                || self.may_trap(&atom.right)
        })
    }

    /// Where the form lies, given where its values do.
    pub fn interval(&self, linear: &Linear, of_value: &impl Fn(Value) -> Interval) -> Interval {
        if linear.overflowed() {
            return Interval::ALL;
        }
        linear.terms().iter().fold(Interval::point(linear.constant()), |sum, &(var, coefficient)| {
            let term = match var {
                Var::Value(value) => of_value(value),
                Var::Atom(id) => {
                    let atom = self.atom(id);
                    match (atom.operator, atom.divisor()) {
                        (AffineBinary::Mod, Some(divisor)) => Interval::between(0, divisor - 1),
                        (_, Some(divisor)) => self.interval(&atom.left, of_value).floor_div(divisor),
                        (_, None) => Interval::ALL,
                    }
                }
            };
            sum + term.times(coefficient)
        })
    }
}

fn has_dim(expr: &AffineExpr) -> bool {
    match expr {
        AffineExpr::Dim(_) => true,
        AffineExpr::Binary(_, sides) => sides.iter().any(has_dim),
        _ => false,
    }
}
