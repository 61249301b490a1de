//! The `math` dialect.

use affirun_ir::{Compute, FloatType};

use super::arith::{maximum, minimum};
use crate::dialect::prelude::*;

pub(super) fn integer(operation: Operation, left: u64, right: u64) -> Computed {
    use Compute::*;
    let format = operation.operand;
    let (a, b) = (format.signed(left), format.signed(right));
    let cut = |bits: u64| Computed::Exact(bits & operation.result.mask());
    match operation.op {
        AbsI => cut(a.unsigned_abs()),
        Ctlz => cut((left.leading_zeros() - (64 - format.bits())).into()),
        Cttz => cut(left.trailing_zeros().min(format.bits()).into()),
        CtPop => cut(left.count_ones().into()),
        IPowI if b >= 0 || a.unsigned_abs() == 1 => cut(power(left, b.unsigned_abs(), 1, u64::wrapping_mul)),
        IPowI if a == 0 => Computed::DivisionByZero,
        IPowI => cut(0),
        _ => Computed::Unsupported,
    }
}

/// Each op is worked out in `f64` and rounded to its type, which for `sqrt` is correctly rounded.
pub(super) fn float(operation: Operation, float: FloatType, bits: [u64; 3], [a, b, c]: [f64; 3]) -> Computed {
    use Compute::*;
    let exact = |number| Computed::float(float, number);
    let inexact = |number: f64| match number.is_nan() {
        true => exact(number),
        false => Computed::Open(float.encode(number), Openness::InexactMath),
    };
    let rounded = |number| float.decode(float.encode(number));
    let signed = |is_negative| float.with_sign(bits[0], is_negative);
    match operation.op {
        Sqrt => exact(a.sqrt()),
        Fma if float == FloatType::F64 => exact(a.mul_add(b, c)),
        Fma => exact(sum_to_odd(a * b, c)),

        AbsF => Computed::Exact(signed(false)),
        CopySign if b.is_nan() && !a.is_nan() => {
            Computed::Open(signed(float.is_negative(bits[1])), Openness::NanBits)
        }
        CopySign => Computed::Exact(signed(float.is_negative(bits[1]))),
        // MLIR 22 takes the minimum with the lower bound and the maximum with the upper, odd as that is.
        ClampF => exact(maximum(minimum(a, b), c)),

        Ceil => exact(a.ceil()),
        Floor => exact(a.floor()),
        Round => exact(a.round()),
        RoundEven => exact(a.round_ties_even()),
        Trunc => exact(a.trunc()),

        IsNaN => Computed::truth(a.is_nan()),
        IsInf => Computed::truth(a.is_infinite()),
        IsFinite => Computed::truth(a.is_finite()),
        IsNormal => Computed::truth(a.is_finite() && signed(false) >= float.least_normal()),

        Rsqrt => inexact(1.0 / rounded(a.sqrt())),
        PowF => inexact(libm::pow(a, b)),
        FPowI => {
            let exponent = operation.operand.signed(bits[1]);
            let power = power(a, exponent.unsigned_abs(), 1.0, |a, b| rounded(a * b));
            inexact(if exponent < 0 { 1.0 / power } else { power })
        }
        Atan2 => inexact(libm::atan2(a, b)),
        SinCos => inexact(if operation.second { libm::cos(a) } else { libm::sin(a) }),
        op => transcendental(op).map_or(Computed::Unsupported, |function| inexact(function(a))),
    }
}

/// These come from the `libm` crate, so that they give the same bits on every machine.
fn transcendental(op: Compute) -> Option<fn(f64) -> f64> {
    Some(match op {
        Compute::Cbrt => libm::cbrt,
        Compute::Exp => libm::exp,
        Compute::Exp2 => libm::exp2,
        Compute::ExpM1 => libm::expm1,
        Compute::Log => libm::log,
        Compute::Log2 => libm::log2,
        Compute::Log10 => libm::log10,
        Compute::Log1p => libm::log1p,
        Compute::Sin => libm::sin,
        Compute::Cos => libm::cos,
        Compute::Tan => libm::tan,
        Compute::Asin => libm::asin,
        Compute::Acos => libm::acos,
        Compute::Atan => libm::atan,
        Compute::Sinh => libm::sinh,
        Compute::Cosh => libm::cosh,
        Compute::Tanh => libm::tanh,
        Compute::Asinh => libm::asinh,
        Compute::Acosh => |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        Compute::Atanh => libm::atanh,
        Compute::Erf => libm::erf,
        Compute::Erfc => libm::erfc,
        _ => return None,
    })
}

/// `a + b`, with an odd last bit if it is inexact, so that rounding it again does no harm.
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    let error = small - (sum - large);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// By repeated squaring in the op's own type, as compiled code does.
fn power<T: Copy>(mut base: T, mut exponent: u64, one: T, times: impl Fn(T, T) -> T) -> T {
    let mut power = one;
    while exponent != 0 {
        if exponent & 1 != 0 {
            power = times(power, base);
        }
        (base, exponent) = (times(base, base), exponent >> 1);
    }
    power
}
