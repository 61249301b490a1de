//! Integer reasoning that knows nothing of MLIR: intervals for the common case, a solver for the rest.

mod interval;
pub mod self_check;
mod solver;

pub(crate) use interval::Interval;
pub(crate) use solver::{Answer, Row, System};

/// The greatest common divisor of the magnitudes; 1 where that does not fit.
pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    i64::try_from(num_integer::gcd(a.unsigned_abs(), b.unsigned_abs())).unwrap_or(1)
}

/// `a / b` rounded up, for a positive `b`.
pub(crate) fn ceil_div(a: i64, b: i64) -> i64 {
    a.div_euclid(b) + i64::from(a.rem_euclid(b) != 0)
}
