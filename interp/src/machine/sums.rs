//! Whether the float reductions of a run so far give the same in any order.

use affirun_ir::{Compute, FloatType};

use crate::domain::Operation;
use crate::format::Format;

/// What the operands of a run's float arithmetic were like. It is kept for the whole run, which errs on the side
/// of calling an order open.
#[derive(Default)]
pub(crate) struct Sums {
    /// Whether a fraction was added or multiplied, or a sum was -0.
    has_fractions: bool,
    has_negatives: bool,
    /// The largest finite term, as a share of the whole numbers that its type holds without gaps.
    largest: f64,
    additions: u64,
    /// Whether a comparison met a NaN or -0, between which and others a choice depends on the order.
    has_ties: bool,
}

/// The distance from 1 to the next number.
pub(super) fn epsilon(float: FloatType) -> f64 {
    float.decode(float.encode(1.0) + 1) - 1.0
}

impl Sums {
    pub fn note(&mut self, operation: Operation, operands: [u64; 2]) {
        let Format::Float(float) = operation.operand else { return };
        let numbers = operands.map(|bits| float.decode(bits));
        let is_negative_zero = |x: &f64| *x == 0.0 && x.is_sign_negative();
        let finite = || numbers.into_iter().filter(|x| x.is_finite());
        match operation.op {
            Compute::CmpF(_) => self.has_ties |= numbers.iter().any(|x| x.is_nan() || is_negative_zero(x)),
            Compute::MulF => self.has_fractions |= finite().any(|x| x.fract() != 0.0),
            Compute::AddF => {
                self.has_fractions |=
                    finite().any(|x| x.fract() != 0.0) || numbers.iter().all(is_negative_zero);
                self.has_negatives |= finite().any(|x| x < 0.0);
                self.largest =
                    finite().fold(self.largest, |largest, x| largest.max(x.abs() * epsilon(float)));
                self.additions += 1;
            }
            _ => {}
        }
    }

    /// Whether no sum of so many of the terms is rounded. An infinity or NaN among them decides it in any order.
    pub fn are_exact(&self, terms: u64) -> bool {
        let reach = if self.has_negatives { terms.min(self.additions).saturating_add(1) } else { 2 };
        !self.has_fractions && self.largest * reach as f64 <= 1.0
    }

    /// By how much one addition may have been rounded.
    pub fn rounding(&self) -> f64 {
        self.largest
    }

    pub fn has_ties(&self) -> bool {
        self.has_ties
    }
}
