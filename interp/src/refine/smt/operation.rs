//! What each scalar op means in SMT-LIB. A wrong row here is a false proof, so a test holds every one to the
//! interpreter, and an op, a type or a flag that has no row is left uninterpreted.

use affirun_ir::{Compute, Flags, FloatPredicate, FloatType, IntPredicate, Rounding};

use crate::domain::Operation;
use crate::format::Format;

pub(super) enum Encoding {
    /// The value, and when it is poison though no operand is. `nnan` and `ninf` are not part of that.
    Exact { value: String, poison: String },
    /// One of two values. The interpreter gives the `usual` one, unless it `is_any` of them.
    Choice { usual: String, other: String, is_any: bool },
    /// The bits of the operand, as the result's type.
    Bits,
}

/// The bits of the exponent and of the significand.
fn precision(format: Format) -> Option<&'static str> {
    match format {
        Format::Float(FloatType::F16) => Some("5 11"),
        Format::Float(FloatType::BF16) => Some("8 8"),
        Format::Float(FloatType::F32) => Some("8 24"),
        Format::Float(FloatType::F64) => Some("11 53"),
        _ => None,
    }
}

pub(super) fn is_float(format: Format) -> bool {
    precision(format).is_some()
}

pub(super) fn sort(format: Format) -> String {
    match precision(format) {
        Some(precision) => format!("(_ FloatingPoint {precision})"),
        None => format!("(_ BitVec {})", format.bits()),
    }
}

pub(super) fn from_bits(format: Format, bits: &str) -> String {
    precision(format).map_or_else(|| bits.into(), |precision| format!("((_ to_fp {precision}) {bits})"))
}

pub(super) fn constant(format: Format, bits: u64) -> String {
    from_bits(format, &format!("(_ bv{} {})", bits & format.mask(), format.bits()))
}

/// `result` names the value, for the poison to refer to.
pub(super) fn encode(operation: Operation, operands: &[&str], result: &str) -> Option<Encoding> {
    let operands = [0, 1, 2].map(|number| operands.get(number).copied().unwrap_or_default());
    match [operation.operand, operation.result]
        .map(|format| (matches!(format, Format::Float(_)), is_float(format)))
    {
        [(false, _), (false, _)] => integer(operation, operands, result),
        [(true, false), _] | [_, (true, false)] => None,
        _ => float(operation, operands).filter(|_| Flags::FAST.contains(operation.flags)),
    }
}

fn truth(condition: String) -> String {
    format!("(ite {condition} #b1 #b0)")
}

fn integer(operation: Operation, [a, b, _]: [&str; 3], v: &str) -> Option<Encoding> {
    use Compute::*;
    let Operation { op, flags, operand, result, second } = operation;
    let (width, number) = (operand.bits(), |bits| constant(operand, bits));
    let (zero, one) = (number(0), number(1));
    let both = |name: &str| format!("({name} {a} {b})");
    let pick = |name| format!("(ite {} {a} {b})", both(name));
    let extend = |kind: &str, by: u32, value: &str| format!("((_ {kind}_extend {by}) {value})");
    let wide = |name: &str, kind, by| format!("({name} {} {})", extend(kind, by, a), extend(kind, by, b));
    let high = |kind| format!("((_ extract {} {width}) {})", 2 * width - 1, wide("bvmul", kind, width));
    let resize = |kind| match result.bits().checked_sub(width) {
        Some(by) => extend(kind, by, a),
        None => format!("((_ extract {} 0) {a})", result.bits() - 1),
    };
    let bit = |number: u32| format!("((_ extract {number} {number}) {a})");
    // The place in this order of the first bit that is set.
    let first_set = |place: &dyn Fn(u32) -> u32| {
        let test =
            |rest, count: u32| format!("(ite (= {} #b1) {} {rest})", bit(place(count)), number(count.into()));
        (0..width).rev().fold(number(width.into()), test)
    };
    let leaves_rest = |name| format!("(distinct {} {zero})", both(name));
    let signs_differ = format!("(bvslt {} {zero})", both("bvxor"));
    let step_if = |name, quotient, test| format!("({name} {} (ite {test} {one} {zero}))", both(quotient));

    let value = match op {
        AddUIExtended if second => truth(format!("(bvult {} {a})", both("bvadd"))),
        MulSIExtended if second => high("sign"),
        MulUIExtended if second => high("zero"),
        AddI | AddUIExtended => both("bvadd"),
        SubI => both("bvsub"),
        MulI | MulSIExtended | MulUIExtended => both("bvmul"),
        AndI => both("bvand"),
        OrI => both("bvor"),
        XOrI => both("bvxor"),
        MaxSI => pick("bvsgt"),
        MinSI => pick("bvslt"),
        MaxUI => pick("bvugt"),
        MinUI => pick("bvult"),
        CmpI(IntPredicate::Eq) => truth(both("=")),
        CmpI(IntPredicate::Ne) => truth(both("distinct")),
        CmpI(predicate) => truth(both(&format!("bv{}", predicate.name()))),
        ShLI => both("bvshl"),
        ShRSI => both("bvashr"),
        ShRUI => both("bvlshr"),
        DivSI => both("bvsdiv"),
        DivUI => both("bvudiv"),
        RemSI => both("bvsrem"),
        RemUI => both("bvurem"),
        FloorDivSI => step_if("bvsub", "bvsdiv", format!("(and {} {signs_differ})", leaves_rest("bvsrem"))),
        CeilDivSI => {
            step_if("bvadd", "bvsdiv", format!("(and {} (not {signs_differ}))", leaves_rest("bvsrem")))
        }
        CeilDivUI => step_if("bvadd", "bvudiv", leaves_rest("bvurem")),
        ExtSI | IndexCast => resize("sign"),
        ExtUI | IndexCastUI | TruncI | Bitcast => resize("zero"),
        AbsI => format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})"),
        Ctlz => first_set(&|count| width - 1 - count),
        Cttz => first_set(&|count| count),
        CtPop => (0..width)
            .fold(zero.clone(), |sum, at| format!("(bvadd {sum} {})", extend("zero", width - 1, &bit(at)))),
        _ => return None,
    };

    // Each promise that the op can make, and when it is broken.
    let wraps = |broken: &dyn Fn(&'static str) -> String| {
        vec![(Flags::NSW, broken("sign")), (Flags::NUW, broken("zero"))]
    };
    let overflows =
        |name, by| wraps(&|kind| format!("(distinct {} {})", wide(name, kind, by), extend(kind, by, v)));
    let loses_bits = |inverse| format!("(distinct ({inverse} {v} {b}) {a})");
    let promises = match op {
        AddI => overflows("bvadd", 1),
        SubI => overflows("bvsub", 1),
        MulI => overflows("bvmul", width),
        TruncI => {
            wraps(&|kind| format!("(distinct {} {a})", extend(kind, width.saturating_sub(result.bits()), v)))
        }
        ShLI => vec![(Flags::NSW, loses_bits("bvashr")), (Flags::NUW, loses_bits("bvlshr"))],
        ShRSI | ShRUI => vec![(Flags::EXACT, loses_bits("bvshl"))],
        DivSI => vec![(Flags::EXACT, leaves_rest("bvsrem"))],
        DivUI => vec![(Flags::EXACT, leaves_rest("bvurem"))],
        _ => Vec::new(),
    };
    let is_shift = matches!(op, ShLI | ShRSI | ShRUI);
    let mut poison = if is_shift { format!("(bvuge {b} {})", number(width.into())) } else { "false".into() };
    let mut covered = Flags::NONE;
    for (flag, broken) in promises.into_iter().filter(|promise| flags.contains(promise.0)) {
        (poison, covered) = (format!("(or {poison} {broken})"), covered | flag);
    }
    (covered == flags).then_some(Encoding::Exact { value, poison })
}

fn float(operation: Operation, [a, b, c]: [&str; 3]) -> Option<Encoding> {
    use Compute::*;
    let Operation { op, operand, result, .. } = operation;
    let nearest = |name| format!("({name} RNE {a} {b})");
    let whole = |mode| format!("(fp.roundToIntegral {mode} {a})");
    let convert = |name, mode| Some(format!("((_ {name} {}) {mode} {a})", precision(result)?));
    // The greater or the lesser of two numbers, where -0 is below +0.
    let is_above = format!("(or (fp.gt {a} {b}) (and (fp.isPositive {a}) (fp.isNegative {b})))");
    let (greater, lesser) = (format!("(ite {is_above} {a} {b})"), format!("(ite {is_above} {b} {a})"));
    let [extreme, opposite] =
        if matches!(op, MaximumF | MaxNumF) { [greater, lesser] } else { [lesser, greater] };
    let unless_nan = |[for_a, for_b]: [&str; 2], value: &str| {
        format!("(ite (fp.isNaN {a}) {for_a} (ite (fp.isNaN {b}) {for_b} {value}))")
    };

    let value = match op {
        AddF => nearest("fp.add"),
        SubF => nearest("fp.sub"),
        MulF => nearest("fp.mul"),
        DivF => nearest("fp.div"),
        Fma => format!("(fp.fma RNE {a} {b} {c})"),
        Sqrt => format!("(fp.sqrt RNE {a})"),
        NegF => format!("(fp.neg {a})"),
        AbsF => format!("(fp.abs {a})"),
        Ceil => whole("RTP"),
        Floor => whole("RTN"),
        Round => whole("RNA"),
        RoundEven => whole("RNE"),
        Trunc => whole("RTZ"),
        MaximumF | MinimumF => unless_nan([a, b], &extreme),
        MaxNumF | MinNumF => {
            let other = unless_nan([b, a], &format!("(ite (fp.eq {a} {b}) {opposite} {extreme})"));
            return Some(Encoding::Choice { usual: unless_nan([b, a], &extreme), other, is_any: false });
        }
        CopySign => {
            let signed = |is_negative| format!("(ite {is_negative} (fp.neg (fp.abs {a})) (fp.abs {a}))");
            let [usual, other] =
                [format!("(fp.isNegative {b})"), format!("(not (fp.isPositive {b}))")].map(signed);
            return Some(Encoding::Choice { usual, other, is_any: true });
        }
        CmpF(predicate) => truth(compare(predicate, a, b)?),
        IsNaN => truth(format!("(fp.isNaN {a})")),
        IsInf => truth(format!("(fp.isInfinite {a})")),
        IsFinite => truth(format!("(not (or (fp.isNaN {a}) (fp.isInfinite {a})))")),
        IsNormal => truth(format!("(fp.isNormal {a})")),
        ExtF | SIToFP | TruncF(None | Some(Rounding::NearestEven)) => convert("to_fp", "RNE")?,
        TruncF(Some(Rounding::NearestAway)) => convert("to_fp", "RNA")?,
        TruncF(Some(Rounding::Upward)) => convert("to_fp", "RTP")?,
        TruncF(Some(Rounding::Downward)) => convert("to_fp", "RTN")?,
        TruncF(Some(Rounding::TowardZero)) => convert("to_fp", "RTZ")?,
        UIToFP => convert("to_fp_unsigned", "RNE")?,
        FPToSI | FPToUI => {
            let (name, count) = (if op == FPToSI { "sbv" } else { "ubv" }, 2f64.powi(result.bits() as i32));
            let least = if op == FPToSI { -count / 2.0 } else { 0.0 };
            // A bound that the type cannot hold is an infinity.
            let [least, past] = [least, least + count].map(|bound| constant(operand, operand.encode(bound)));
            let whole = whole("RTZ");
            return Some(Encoding::Exact {
                value: format!("((_ fp.to_{name} {}) RTZ {whole})", result.bits()),
                poison: format!(
                    "(or (fp.isInfinite {a}) (not (and (fp.leq {least} {whole}) (fp.lt {whole} {past}))))"
                ),
            });
        }
        Bitcast => return Some(Encoding::Bits),
        _ => return None,
    };
    Some(Encoding::Exact { value, poison: "false".into() })
}

/// An unordered predicate is the negation of an ordered one.
fn compare(predicate: FloatPredicate, a: &str, b: &str) -> Option<String> {
    use FloatPredicate::*;
    let both = |name| format!("(fp.{name} {a} {b})");
    let ordered = match predicate {
        False | True => "false".into(),
        Oeq | Une => both("eq"),
        Ogt | Ule => both("gt"),
        Oge | Ult => both("geq"),
        Olt | Uge => both("lt"),
        Ole | Ugt => both("leq"),
        One | Ueq => format!("(or {} {})", both("lt"), both("gt")),
        Ord | Uno => format!("(not (or (fp.isNaN {a}) (fp.isNaN {b})))"),
        _ => return None,
    };
    let is_negated = matches!(predicate, True | Une | Ule | Ult | Uge | Ugt | Ueq | Uno);
    Some(if is_negated { format!("(not {ordered})") } else { ordered })
}
