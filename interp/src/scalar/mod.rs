//! What `arith`, `math` and `index` ops and affine expressions compute from known bits.

pub(crate) mod affine;
mod float;
mod integer;
mod rounding;

use affirun_ir::{Combiner, Compute, Flags, Op, OpKind, Reduction, Values};

use crate::format::Format;
use crate::{Openness, UndefinedBehaviour};

/// One result of an op, with all but the operands that decides its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub op: Compute,
    pub flags: Flags,
    /// The type of the last operand, which for every op but `fpowi` and `select` is that of all.
    pub operand: Format,
    pub result: Format,
    /// Whether this is the second result of an op that has two.
    pub second: bool,
}

/// What an operation gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Computed {
    Exact(u64),
    /// These bits, though MLIR allows others.
    Open(u64, Openness),
    Poison,
    Trap(Trap),
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trap {
    DivisionByZero,
    DivisionOverflow,
}

impl From<Trap> for UndefinedBehaviour {
    fn from(trap: Trap) -> Self {
        match trap {
            Trap::DivisionByZero => Self::DivisionByZero,
            Trap::DivisionOverflow => Self::DivisionOverflow,
        }
    }
}

impl Operation {
    pub fn new(op: Compute, flags: Flags, operand: Format, result: Format) -> Self {
        Self { op: in_arith(op), flags, operand, result, second: false }
    }

    /// What `op` computes, if that is one scalar from scalars.
    pub fn of_scalars(op: &Op, values: &Values) -> Option<Self> {
        let (&OpKind::Compute(compute, flags), &[result]) = (&op.kind, &op.results[..]) else { return None };
        let format = |value| Format::of_scalar(values.ty(value));
        Some(Self::new(compute, flags, format(*op.operands.last()?)?, format(result)?))
    }

    /// An op without flags whose operands and result have one type.
    pub fn plain(op: Compute, format: Format) -> Self {
        Self::new(op, Flags::NONE, format, format)
    }

    /// The result for these operands. Those that the op does not have are ignored.
    pub fn apply(self, operands: [u64; 3]) -> Computed {
        match (self.op, self.operand, self.result) {
            (Compute::Select, ..) => Computed::Exact(operands[if operands[0] != 0 { 1 } else { 2 }]),
            (_, _, Format::Float(float)) | (_, Format::Float(float), _) => {
                float::apply(self, float, operands)
            }
            _ => integer::apply(self, operands[0], operands[1]),
        }
    }

    /// Whether its second operand is an integer divisor.
    pub fn divides(self) -> bool {
        self.divides_signed() || matches!(self.op, Compute::DivUI | Compute::RemUI | Compute::CeilDivUI)
    }

    fn divides_signed(self) -> bool {
        matches!(self.op, Compute::DivSI | Compute::RemSI | Compute::CeilDivSI | Compute::FloorDivSI)
    }

    /// Whether some first operand makes it trap, given its second if that is known.
    pub fn may_trap(self, second: Option<u64>) -> bool {
        match (self.op, second) {
            (Compute::IPowI, _) => second.is_none_or(|exponent| self.operand.signed(exponent) < 0),
            (_, Some(divisor)) if divisor != 0 => self.divides_signed() && divisor == self.operand.mask(),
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

/// The `arith` op that means the same as an `index` or `llvm` op.
fn in_arith(op: Compute) -> Compute {
    use Compute::*;
    match op {
        IndexAdd => AddI,
        IndexSub => SubI,
        IndexMul => MulI,
        IndexDivS => DivSI,
        IndexDivU => DivUI,
        IndexRemS => RemSI,
        IndexRemU => RemUI,
        IndexCeilDivS => CeilDivSI,
        IndexCeilDivU => CeilDivUI,
        IndexFloorDivS => FloorDivSI,
        IndexMaxS | LlvmSMax => MaxSI,
        IndexMaxU | LlvmUMax => MaxUI,
        IndexMinS | LlvmSMin => MinSI,
        IndexMinU | LlvmUMin => MinUI,
        IndexShL => ShLI,
        IndexShRS => ShRSI,
        IndexShRU => ShRUI,
        IndexAnd => AndI,
        IndexOr => OrI,
        IndexXOr => XOrI,
        IndexCastS => IndexCast,
        IndexCastU => IndexCastUI,
        IndexCmp(predicate) => CmpI(predicate),
        other => other,
    }
}

/// The op that a reduction combines with, and the bits that it starts from. `assign` has neither.
pub(crate) fn reduction(kind: Reduction, format: Format) -> Option<(Compute, u64)> {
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

/// As [`reduction`], for `vector.reduction`.
pub(crate) fn combiner(kind: Combiner, format: Format) -> Option<(Compute, u64)> {
    let kind = match (kind, format) {
        (Combiner::Add, Format::Float(_)) => Reduction::AddF,
        (Combiner::Mul, Format::Float(_)) => Reduction::MulF,
        (Combiner::Add, _) => Reduction::AddI,
        (Combiner::Mul, _) => Reduction::MulI,
        (Combiner::MinUI, _) => Reduction::MinU,
        (Combiner::MinSI, _) => Reduction::MinS,
        (Combiner::MaxUI, _) => Reduction::MaxU,
        (Combiner::MaxSI, _) => Reduction::MaxS,
        (Combiner::MinNumF, _) => Reduction::MinNumF,
        (Combiner::MaxNumF, _) => Reduction::MaxNumF,
        (Combiner::MinimumF, _) => Reduction::MinimumF,
        (Combiner::MaximumF, _) => Reduction::MaximumF,
        (Combiner::And, _) => Reduction::AndI,
        (Combiner::Or, _) => Reduction::OrI,
        (Combiner::Xor, _) => Reduction::XOrI,
        _ => return None,
    };
    reduction(kind, format)
}
