//! Intervals that only ever grow when a bound does not fit.

use std::ops::{Add, Sub};

use super::ceil_div;

/// Bounds beyond this count as infinite, so that sums of finite bounds never overflow.
const LIMIT: i64 = 1 << 60;

/// The integers from `low` to `high`, both included. `i64::MIN` and `i64::MAX` are the infinities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    low: i64,
    high: i64,
}

impl Interval {
    pub const ALL: Self = Self { low: i64::MIN, high: i64::MAX };
    pub const ZERO: Self = Self { low: 0, high: 0 };

    /// `None` leaves a side open.
    pub fn new(low: Option<i64>, high: Option<i64>) -> Self {
        Self {
            low: low.filter(|&low| low >= -LIMIT).map_or(i64::MIN, |low| low.min(LIMIT)),
            high: high.filter(|&high| high <= LIMIT).map_or(i64::MAX, |high| high.max(-LIMIT)),
        }
    }

    pub fn between(low: i64, high: i64) -> Self {
        Self::new(Some(low), Some(high))
    }

    pub fn point(value: i64) -> Self {
        Self::between(value, value)
    }

    pub fn low(self) -> Option<i64> {
        (self.low != i64::MIN).then_some(self.low)
    }

    pub fn high(self) -> Option<i64> {
        (self.high != i64::MAX).then_some(self.high)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn is_non_negative(self) -> bool {
        self.low >= 0
    }

    /// How many integers it holds, if finitely many.
    pub fn count(self) -> Option<i64> {
        Some((self.high()? - self.low()? + 1).max(0))
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Where the smaller of two numbers lies.
    pub fn min(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.min(other.high) }
    }

    /// Where the larger of two numbers lies.
    pub fn max(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.max(other.high) }
    }

    pub fn times(self, factor: i64) -> Self {
        let scale = |bound: Option<i64>| bound?.checked_mul(factor);
        match factor {
            0 => Self::ZERO,
            1 => self,
            2.. => Self::new(scale(self.low()), scale(self.high())),
            _ => Self::new(scale(self.high()), scale(self.low())),
        }
    }

    /// The `x` for which `x * factor` lies in this interval.
    pub fn solve(self, factor: i64) -> Self {
        match factor {
            0 | i64::MIN => Self::ALL,
            1 => self,
            2.. => Self::new(
                self.low().map(|low| ceil_div(low, factor)),
                self.high().map(|high| high.div_euclid(factor)),
            ),
            _ => self.times(-1).solve(-factor),
        }
    }

    /// Where the quotients by a positive divisor lie, rounded down.
    pub fn floor_div(self, divisor: i64) -> Self {
        let divide = |bound: Option<i64>| Some(bound?.div_euclid(divisor));
        Self::new(divide(self.low()), divide(self.high()))
    }

    /// The smallest interval with the same members that are `phase` modulo a positive `step`.
    pub fn on_grid(self, phase: i64, step: i64) -> Self {
        let phase = Self::point(phase);
        (self - phase).solve(step).times(step) + phase
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |a: Option<i64>, b: Option<i64>| Some(a? + b?);
        Self::new(sum(self.low(), other.low()), sum(self.high(), other.high()))
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other.times(-1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(interval: Interval, value: i128) -> bool {
        interval.low().is_none_or(|low| i128::from(low) <= value)
            && interval.high().is_none_or(|high| value <= i128::from(high))
    }

    #[test]
    fn every_operation_keeps_the_true_result() {
        let edges = [i64::MIN, -LIMIT - 1, -LIMIT, -7, -1, 0, 1, 2, 9, LIMIT, LIMIT + 1, i64::MAX];
        for a in edges {
            for b in edges {
                let (left, right) = (Interval::point(a), Interval::point(b));
                let (wide_a, wide_b) = (i128::from(a), i128::from(b));
                assert!(holds(left + right, wide_a + wide_b), "{a} + {b}");
                assert!(holds(left - right, wide_a - wide_b), "{a} - {b}");
                assert!(holds(left.times(b), wide_a * wide_b), "{a} * {b}");
                assert!(holds(left.times(b).solve(b), wide_a), "{a} * {b} / {b}");
                if b > 0 {
                    assert!(holds(left.floor_div(b), wide_a.div_euclid(wide_b)), "{a} / {b}");
                }
            }
        }
    }

    #[test]
    fn a_grid_trims_both_ends() {
        assert_eq!(Interval::between(-3, 7).on_grid(2, 4), Interval::between(-2, 6));
        assert!(Interval::between(1, 3).on_grid(0, 4).is_empty());
    }
}
