//! The `arith` dialect.

use affirun_ir::{Compute, Flags, FloatPredicate, FloatType, IntPredicate, Literal, Op, Reduction, Rounding};

use crate::dialect::prelude::*;

impl<D: Domain> Machine<'_, D> {
    pub(super) fn constant(&mut self, op: &Op, literal: &Literal) -> Fallible {
        let mask = self.format(op.results[0])?.mask();
        match literal {
            Literal::Scalar(bits) => self.set_lanes(op.results[0], |_| D::known(bits & mask)),
            Literal::Dense(lanes) => self.set_lanes(op.results[0], |lane| D::known(lanes.get(lane) & mask)),
            _ => Err(Halt::unsupported("a constant whose value cannot be read")),
        }
    }

    /// The casts that scale. The scale is cut to a power of two, and applied in the wider of the two types.
    pub(super) fn scale(&mut self, op: &Op, compute: Compute, flags: Flags) -> Fallible {
        const POWER: Format = Format::Float(FloatType::F8E8M0FNU);
        let format = |value| {
            let ty = self.stack.ty(value);
            Format::of(ty.element().unwrap_or(ty)).ok_or_else(|| unsupported(op))
        };
        let (result, from, scale) = (op.results[0], format(op.operands[0])?, format(op.operands[1])?);
        let scaled = |this: &mut Self, to: Format, scalars: &[D::Scalar]| {
            let mut apply =
                |op, from, to, operands: &[_]| this.apply(Operation::new(op, flags, from, to), operands);
            let mut power = scalars[1];
            if scale != POWER {
                power = apply(Compute::TruncF(None), scale, POWER, &[power])?;
            }
            if let Compute::ScalingTruncF(rounding) = compute {
                let divisor = apply(Compute::ExtF, POWER, from, &[power])?;
                let quotient = apply(Compute::DivF, from, from, &[scalars[0], divisor])?;
                return apply(Compute::TruncF(rounding), from, to, &[quotient]);
            }
            let factors =
                [apply(Compute::ExtF, from, to, &scalars[..1])?, apply(Compute::ExtF, POWER, to, &[power])?];
            apply(Compute::MulF, to, to, &factors)
        };
        if self.stack.is_tensor(result) {
            let shape = self.view(op.operands[0])?.shape();
            return self.map_tensors(&op.operands, &shape, result, scaled);
        }
        let (to, lanes) = (self.format(result)?, self.stack.lanes(result).len());
        self.charge(lanes as u64)?;
        (0..lanes).try_for_each(|lane| {
            let scalars = [0, 1].map(|operand| self.stack.lanes(op.operands[operand])[lane]);
            scaled(self, to, &scalars).map(|value| self.stack.lanes_mut(result)[lane] = value)
        })
    }
}

/// Each op is worked out exactly in 128 bits, then cut to the result's width.
#[inline(always)]
pub(super) fn integer(operation: Operation, left: u64, right: u64) -> Computed {
    use Compute::*;
    let Operation { op, flags, operand, result, second } = operation;
    let width = operand.bits();
    let (a, b) = (i128::from(operand.signed(left)), i128::from(operand.signed(right)));
    let (ua, ub) = (i128::from(left), i128::from(right));
    let cut = |exact: i128| Computed::Exact(exact as u64 & result.mask());
    // The exact results of reading the operands as signed and as unsigned, which `nsw` and `nuw` say fit.
    let promised = |signed: i128, unsigned: i128| {
        let bits = signed as u64 & result.mask();
        let broken = (flags.contains(Flags::NSW) && i128::from(result.signed(bits)) != signed)
            || (flags.contains(Flags::NUW) && i128::from(bits) != unsigned);
        if broken { Computed::Poison } else { Computed::Exact(bits) }
    };
    match op {
        AddI => promised(a + b, ua + ub),
        SubI => promised(a - b, ua - ub),
        MulI => promised(a * b, ua.wrapping_mul(ub)),
        AndI => cut(a & b),
        OrI => cut(a | b),
        XOrI => cut(a ^ b),
        MaxSI => cut(a.max(b)),
        MinSI => cut(a.min(b)),
        MaxUI => cut(ua.max(ub)),
        MinUI => cut(ua.min(ub)),
        CmpI(predicate) => compare(predicate, (a, b), (ua, ub)),

        ShLI | ShRSI | ShRUI if right >= u64::from(width) => Computed::Poison,
        ShRSI | ShRUI if flags.contains(Flags::EXACT) && left & ((1 << right) - 1) != 0 => Computed::Poison,
        ShLI => promised(a << right, ua << right),
        ShRSI => cut(a >> right),
        ShRUI => cut(ua >> right),

        _ if operation.divides() && right == 0 => Computed::DivisionByZero,
        _ if operation.may_overflow() && b == -1 && left == 1 << (width - 1) => Computed::DivisionOverflow,
        DivSI if flags.contains(Flags::EXACT) && a % b != 0 => Computed::Poison,
        DivUI if flags.contains(Flags::EXACT) && ua % ub != 0 => Computed::Poison,
        DivSI => cut(a / b),
        DivUI => cut(ua / ub),
        RemSI => cut(a % b),
        RemUI => cut(ua % ub),
        FloorDivSI => cut(floor_div(a, b)),
        CeilDivSI => cut(-floor_div(-a, b)),
        CeilDivUI => cut(-floor_div(-ua, ub)),

        AddUIExtended if second => cut((ua + ub) >> width),
        MulSIExtended if second => cut((a * b) >> width),
        MulUIExtended if second => cut(ua.wrapping_mul(ub) >> width),
        AddUIExtended => cut(a + b),
        MulSIExtended | MulUIExtended => cut(a * b),

        ExtSI | IndexCast => cut(a),
        ExtUI | IndexCastUI | Bitcast => cut(ua),
        TruncI => promised(a, ua),
        IndexSizeOf => cut(64),
        _ => Computed::Unsupported,
    }
}

fn compare(predicate: IntPredicate, (a, b): (i128, i128), (ua, ub): (i128, i128)) -> Computed {
    let holds = match predicate {
        IntPredicate::Eq => a == b,
        IntPredicate::Ne => a != b,
        IntPredicate::Slt => a < b,
        IntPredicate::Sle => a <= b,
        IntPredicate::Sgt => a > b,
        IntPredicate::Sge => a >= b,
        IntPredicate::Ult => ua < ub,
        IntPredicate::Ule => ua <= ub,
        IntPredicate::Ugt => ua > ub,
        IntPredicate::Uge => ua >= ub,
        _ => return Computed::Unsupported,
    };
    Computed::Exact(holds.into())
}

fn floor_div(a: i128, b: i128) -> i128 {
    if b > 0 { a.div_euclid(b) } else { (-a).div_euclid(-b) }
}

/// Each op is worked out in `f64` and rounded to its type. For `+`, `-`, `*` and `/` that is correctly
/// rounded, since `f64` has more than twice the digits of every narrower format.
#[inline(always)]
pub(super) fn float(operation: Operation, float: FloatType, bits: [u64; 3], [a, b, _]: [f64; 3]) -> Computed {
    use Compute::*;
    let exact = |number| Computed::float(float, number);
    match operation.op {
        AddF => exact(a + b),
        SubF => exact(a - b),
        MulF => exact(a * b),
        DivF => exact(a / b),
        RemF => exact(libm::fmod(a, b)),
        NegF => Computed::Exact(float.with_sign(bits[0], !float.is_negative(bits[0]))),

        MaximumF => exact(maximum(a, b)),
        MinimumF => exact(minimum(a, b)),
        MaxNumF | MinNumF if a == b && bits[0] != bits[1] => {
            Computed::Open(float.with_sign(0, operation.op == MinNumF), Openness::SignedZeros)
        }
        MaxNumF => exact(if a.is_nan() || b > a { b } else { a }),
        MinNumF => exact(if a.is_nan() || b < a { b } else { a }),
        CmpF(predicate) => compare_floats(predicate, a, b).map_or(Computed::Unsupported, Computed::truth),

        // MLIR's lowering keeps just the exponent.
        TruncF(None) if float == FloatType::F8E8M0FNU => directed(float, a.abs(), Rounding::TowardZero),
        ExtF | TruncF(None) => exact(a),
        TruncF(Some(rounding)) => directed(float, a, rounding),
        SIToFP => Computed::Exact(from_integer(float, operation.operand.signed(bits[0]).into())),
        UIToFP => Computed::Exact(from_integer(float, bits[0].into())),
        FPToSI => to_integer(a, operation.result, true),
        FPToUI => to_integer(a, operation.result, false),
        Bitcast if a.is_nan() && !matches!(operation.result, Format::Float(_)) => {
            Computed::Open(bits[0], Openness::NanBits)
        }
        Bitcast => Computed::Exact(bits[0]),
        _ => Computed::Unsupported,
    }
}

fn compare_floats(predicate: FloatPredicate, a: f64, b: f64) -> Option<bool> {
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

pub(super) fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_ge()) { a } else { b }
}

pub(super) fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_le()) { a } else { b }
}

fn to_integer(number: f64, format: Format, is_signed: bool) -> Computed {
    let values = 2f64.powi(format.bits() as i32);
    let least = if is_signed { -values / 2.0 } else { 0.0 };
    match (least..least + values).contains(&number.trunc()) {
        true => Computed::Exact(number as i128 as u64 & format.mask()),
        false => Computed::Poison,
    }
}

/// The bits of the value nearest to an integer of at most 64 bits.
pub fn from_integer(float: FloatType, integer: i128) -> u64 {
    if float == FloatType::F64 {
        return (integer as f64).to_bits();
    }
    let magnitude = integer.unsigned_abs();
    let lost = (128 - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let to_odd = (magnitude >> lost | u128::from(magnitude & ((1 << lost) - 1) != 0)) << lost;
    float.encode((to_odd as f64).copysign(integer as f64))
}

/// `exact`, rounded in the given direction.
fn directed(float: FloatType, exact: f64, rounding: Rounding) -> Computed {
    // The bits of positive floats are in the order of their values.
    let (magnitude, nearest) = (exact.abs(), float.encode(exact.abs()).min(float.largest()));
    let inner = nearest.saturating_sub((float.decode(nearest) > magnitude).into());
    let (low, high) = (float.decode(inner), float.decode(inner + 1));
    let high = if inner == float.largest() { f64::INFINITY } else { high };
    let rounded = match rounding {
        _ if !exact.is_finite() || low >= magnitude => magnitude,
        Rounding::Upward if exact > 0.0 => high,
        Rounding::Downward if exact < 0.0 => high,
        Rounding::Upward | Rounding::Downward | Rounding::TowardZero => low,
        Rounding::NearestAway if magnitude - low == high - magnitude => high,
        _ => magnitude,
    };
    Computed::float(float, rounded.copysign(exact))
}

/// `nnan` and `ninf` are promises; the other flags are licences to give another result.
pub(super) fn under_fastmath(operation: Operation, operands: &[f64], computed: Computed) -> Computed {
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

impl Operation {
    /// Whether its second operand is an integer divisor.
    pub fn divides(self) -> bool {
        self.may_overflow()
            || matches!(self.op, Compute::RemSI | Compute::DivUI | Compute::RemUI | Compute::CeilDivUI)
    }

    /// Whether it is a signed quotient, which has no value for the least integer and -1.
    fn may_overflow(self) -> bool {
        matches!(self.op, Compute::DivSI | Compute::CeilDivSI | Compute::FloorDivSI)
    }

    /// Whether some first operand makes it trap, given its second if that is known.
    pub fn may_trap(self, second: Option<u64>) -> bool {
        match (self.op, second) {
            (Compute::IPowI, _) => second.is_none_or(|exponent| self.operand.signed(exponent) < 0),
            (_, Some(divisor)) if divisor != 0 => self.may_overflow() && divisor == self.operand.mask(),
            _ => self.divides(),
        }
    }

    /// Whether swapping its two operands leaves every bit of the result, given one of them if it is known.
    pub fn commutes(self, known: Option<u64>) -> bool {
        use Compute::*;
        match (self.op, self.operand) {
            (AddI | MulI | AndI | OrI | XOrI | MaxSI | MaxUI | MinSI | MinUI, _) => true,
            // Of two NaNs, the first gives its payload.
            (AddF | MulF, Format::Float(float)) => known.is_some_and(|bits| !float.decode(bits).is_nan()),
            _ => false,
        }
    }
}

/// Whether combining many values by an op gives the same in any order.
pub(super) fn is_order_free(op: Compute) -> bool {
    use Compute::*;
    matches!(op, MaximumF | MinimumF | MaxNumF | MinNumF)
        || Operation::plain(op, Format::Index).commutes(None)
}

/// The op that a reduction combines with, and the bits that it starts from. `assign` has neither.
pub(super) fn reduction(kind: Reduction, format: Format) -> Option<(Compute, u64)> {
    let (ones, sign) = (format.mask(), 1 << (format.bits() - 1));
    Some(match kind {
        Reduction::AddF => (Compute::AddF, 0),
        Reduction::MulF => (Compute::MulF, format.encode(1.0)),
        Reduction::MaximumF => (Compute::MaximumF, format.encode(f64::NEG_INFINITY)),
        Reduction::MinimumF => (Compute::MinimumF, format.encode(f64::INFINITY)),
        Reduction::MaxNumF => (Compute::MaxNumF, format.encode(f64::NAN)),
        Reduction::MinNumF => (Compute::MinNumF, format.encode(f64::NAN)),
        Reduction::AddI => (Compute::AddI, 0),
        Reduction::MulI => (Compute::MulI, 1),
        Reduction::AndI => (Compute::AndI, ones),
        Reduction::OrI => (Compute::OrI, 0),
        Reduction::XOrI => (Compute::XOrI, 0),
        Reduction::MaxS => (Compute::MaxSI, sign),
        Reduction::MinS => (Compute::MinSI, sign - 1),
        Reduction::MaxU => (Compute::MaxUI, 0),
        Reduction::MinU => (Compute::MinUI, ones),
        _ => return None,
    })
}
