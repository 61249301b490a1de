//! Rounding to a float format exactly once.

use affirun_ir::{FloatType, Rounding};
use half::{bf16, f16};

/// The bits of the value nearest to `exact`, ties to even.
#[inline]
pub(super) fn nearest(float: FloatType, exact: f64) -> u64 {
    match float {
        FloatType::F16 => f16::from_f32(to_odd_f32(exact)).to_bits().into(),
        FloatType::BF16 => bf16::from_f32(to_odd_f32(exact)).to_bits().into(),
        _ => float.encode(exact),
    }
}

/// Cuts off what does not fit, and sets the last bit if anything was lost.
/// Rounding that to a narrower format gives what rounding `exact` itself would.
fn to_odd_f32(exact: f64) -> f32 {
    let rounded = exact as f32;
    if f64::from(rounded) == exact || exact.is_nan() {
        return rounded;
    }
    let toward_zero = rounded.to_bits() - u32::from(f64::from(rounded).abs() > exact.abs());
    f32::from_bits(toward_zero | 1)
}

/// The bits of the value nearest to an integer of at most 64 bits.
pub(super) fn from_integer(float: FloatType, integer: i128) -> u64 {
    if float == FloatType::F64 {
        return (integer as f64).to_bits();
    }
    let magnitude = integer.unsigned_abs();
    let lost = (128 - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let to_odd = (magnitude >> lost | u128::from(magnitude & ((1 << lost) - 1) != 0)) << lost;
    nearest(float, (to_odd as f64).copysign(integer as f64))
}

/// The bits of `exact` rounded in the given direction.
pub(super) fn directed(float: FloatType, exact: f64, rounding: Rounding) -> u64 {
    let bits = nearest(float, exact);
    let rounded = float.decode(bits);
    if rounded == exact || exact.is_nan() {
        return bits;
    }
    // The bits of floats of one sign are in the order of their magnitudes.
    let inner = bits - u64::from(rounded.abs() > exact.abs());
    let outward = match rounding {
        Rounding::TowardZero => false,
        Rounding::Upward => exact > 0.0,
        Rounding::Downward => exact < 0.0,
        Rounding::NearestAway => bits > inner || exact - rounded == float.decode(inner + 1) - exact,
        _ => bits > inner,
    };
    inner + u64::from(outward)
}
