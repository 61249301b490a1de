//! Ops that take or give a float.
//!
//! They are worked out in `f64` and rounded to their type. For `+`, `-`, `*`, `/` and `sqrt` that is
//! correctly rounded, since `f64` has more than twice the digits of every narrower format.

use affirun_ir::{Compute, Flags, FloatPredicate, FloatType};

use super::rounding::{directed, from_integer, nearest};
use super::{Computed, Operation};
use crate::Openness;
use crate::format::Format;

/// `float` is the result's type, or the operands' if the result is an integer.
pub(super) fn apply(operation: Operation, float: FloatType, bits: [u64; 3]) -> Computed {
    let source = match operation.operand {
        Format::Float(source) => source,
        _ => float,
    };
    let numbers = bits.map(|bits| source.decode(bits));
    let computed = match operation.result {
        Format::Float(_) => to_float(operation, float, bits, numbers),
        _ => to_integer(operation, float, bits[0], numbers),
    };
    if operation.flags.intersects(Flags::FAST) {
        under_fastmath(operation, &numbers[..float_operands(operation.op)], computed)
    } else {
        computed
    }
}

fn to_float(operation: Operation, float: FloatType, bits: [u64; 3], [a, b, c]: [f64; 3]) -> Computed {
    use Compute::*;
    let exact = |number| Computed::Exact(nearest(float, number));
    let inexact = |number: f64| match number.is_nan() {
        true => exact(number),
        false => Computed::Open(nearest(float, number), Openness::InexactMath),
    };
    let sign = 1 << (float.bits() - 1);
    match operation.op {
        AddF => exact(a + b),
        SubF => exact(a - b),
        MulF => exact(a * b),
        DivF => exact(a / b),
        RemF => exact(libm::fmod(a, b)),
        Sqrt => exact(a.sqrt()),
        Fma if float == FloatType::F64 => exact(a.mul_add(b, c)),
        Fma => exact(sum_to_odd(a * b, c)),

        NegF => Computed::Exact(bits[0] ^ sign),
        AbsF => Computed::Exact(bits[0] & !sign),
        CopySign if b.is_nan() && !a.is_nan() => {
            Computed::Open(bits[0] & !sign | bits[1] & sign, Openness::NanBits)
        }
        CopySign => Computed::Exact(bits[0] & !sign | bits[1] & sign),

        MaximumF => exact(maximum(a, b)),
        MinimumF => exact(minimum(a, b)),
        MaxNumF | MinNumF if a == b && bits[0] != bits[1] => {
            Computed::Open(if operation.op == MaxNumF { 0 } else { sign }, Openness::SignedZeros)
        }
        MaxNumF => exact(if a.is_nan() || b > a { b } else { a }),
        MinNumF => exact(if a.is_nan() || b < a { b } else { a }),
        // MLIR 22 takes the minimum with the lower bound and the maximum with the upper, odd as that is.
        ClampF => exact(maximum(minimum(a, b), c)),

        Ceil => exact(a.ceil()),
        Floor => exact(a.floor()),
        Round => exact(a.round()),
        RoundEven => exact(a.round_ties_even()),
        Trunc => exact(a.trunc()),

        ExtF | TruncF(None) => exact(a),
        TruncF(Some(rounding)) => Computed::Exact(directed(float, a, rounding)),
        SIToFP => Computed::Exact(from_integer(float, operation.operand.signed(bits[0]).into())),
        UIToFP => Computed::Exact(from_integer(float, bits[0].into())),
        Bitcast => Computed::Exact(bits[0]),

        Rsqrt => inexact(1.0 / float.decode(nearest(float, a.sqrt()))),
        PowF => inexact(libm::pow(a, b)),
        FPowI => inexact(integer_power(float, a, operation.operand.signed(bits[1]))),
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

fn to_integer(operation: Operation, float: FloatType, bits: u64, [a, b, _]: [f64; 3]) -> Computed {
    let truth = |holds: bool| Computed::Exact(holds.into());
    let values = 2f64.powi(operation.result.bits() as i32);
    let within = |range: std::ops::Range<f64>| match range.contains(&a.trunc()) {
        true => Computed::Exact(a as i128 as u64 & operation.result.mask()),
        false => Computed::Poison,
    };
    match operation.op {
        Compute::CmpF(predicate) => compare(predicate, a, b).map_or(Computed::Unsupported, truth),
        Compute::FPToSI => within(-values / 2.0..values / 2.0),
        Compute::FPToUI => within(0.0..values),
        Compute::Bitcast if a.is_nan() => Computed::Open(bits, Openness::NanBits),
        Compute::Bitcast => Computed::Exact(bits),
        Compute::IsNaN => truth(a.is_nan()),
        Compute::IsInf => truth(a.is_infinite()),
        Compute::IsFinite => truth(a.is_finite()),
        Compute::IsNormal => truth(a.is_finite() && bits & float.encode(f64::INFINITY) != 0),
        _ => Computed::Unsupported,
    }
}

fn compare(predicate: FloatPredicate, a: f64, b: f64) -> Option<bool> {
    let unordered = a.is_nan() || b.is_nan();
    Some(match predicate {
        FloatPredicate::False => false,
        FloatPredicate::Oeq => a == b,
        FloatPredicate::Ogt => a > b,
        FloatPredicate::Oge => a >= b,
        FloatPredicate::Olt => a < b,
        FloatPredicate::Ole => a <= b,
        FloatPredicate::One => !unordered && a != b,
        FloatPredicate::Ord => !unordered,
        FloatPredicate::Ueq => unordered || a == b,
        FloatPredicate::Ugt => unordered || a > b,
        FloatPredicate::Uge => unordered || a >= b,
        FloatPredicate::Ult => unordered || a < b,
        FloatPredicate::Ule => unordered || a <= b,
        FloatPredicate::Une => a != b,
        FloatPredicate::Uno => unordered,
        FloatPredicate::True => true,
        _ => return None,
    })
}

/// How many of an op's first operands are floats.
fn float_operands(op: Compute) -> usize {
    use Compute::*;
    match op {
        SIToFP | UIToFP => 0,
        Fma | ClampF => 3,
        AddF | SubF | MulF | DivF | RemF | MaximumF | MinimumF | MaxNumF | MinNumF | CmpF(_) | CopySign
        | PowF | Atan2 => 2,
        _ => 1,
    }
}

/// `nnan` and `ninf` are promises; the other flags are licences to give another result.
fn under_fastmath(operation: Operation, operands: &[f64], computed: Computed) -> Computed {
    let (Computed::Exact(bits) | Computed::Open(bits, _)) = computed else { return computed };
    let result = match operation.result {
        Format::Float(float) => Some(float.decode(bits)),
        _ => None,
    };
    let meets = |flag, test: fn(f64) -> bool| {
        operation.flags.contains(flag) && operands.iter().copied().chain(result).any(test)
    };
    let licences = Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN;
    if meets(Flags::NNAN, f64::is_nan) || meets(Flags::NINF, f64::is_infinite) {
        Computed::Poison
    } else if result.is_some() && (operation.flags.intersects(licences) || meets(Flags::NSZ, |x| x == 0.0)) {
        Computed::Open(bits, Openness::FastMath)
    } else {
        computed
    }
}

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_ge()) { a } else { b }
}

fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_le()) { a } else { b }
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
fn integer_power(float: FloatType, mut base: f64, exponent: i64) -> f64 {
    let times = |a: f64, b: f64| float.decode(nearest(float, a * b));
    let (mut power, mut rest) = (1.0, exponent.unsigned_abs());
    while rest != 0 {
        if rest & 1 != 0 {
            power = times(power, base);
        }
        (base, rest) = (times(base, base), rest >> 1);
    }
    if exponent < 0 { 1.0 / power } else { power }
}
