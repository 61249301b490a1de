//! Integer ops. Each is worked out exactly in 128 bits, then cut to the result's width.

use affirun_ir::{Compute, Flags, IntPredicate};

use super::{Computed, Operation, Trap};

pub(super) fn apply(operation: Operation, left: u64, right: u64) -> Computed {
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

        _ if operation.divides() && right == 0 => Computed::Trap(Trap::DivisionByZero),
        _ if operation.divides_signed() && b == -1 && left == 1 << (width - 1) => {
            Computed::Trap(Trap::DivisionOverflow)
        }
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

        AbsI => cut(a.abs()),
        Ctlz => cut((left.leading_zeros() - (64 - width)).into()),
        Cttz => cut(left.trailing_zeros().min(width).into()),
        CtPop => cut(left.count_ones().into()),
        IPowI if b >= 0 || a.abs() == 1 => cut(wrapping_power(left, b.unsigned_abs()).into()),
        IPowI if a == 0 => Computed::Trap(Trap::DivisionByZero),
        IPowI => cut(0),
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

fn wrapping_power(mut base: u64, mut exponent: u128) -> u64 {
    let mut power = 1u64;
    while exponent != 0 {
        if exponent & 1 != 0 {
            power = power.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        exponent >>= 1;
    }
    power
}
