//! The rules of `arith`, `math` and `index`.

use super::Rule;
use super::op::Check;
use crate::{Compute, Flags, Type, Value};

/// The lanes that an operand or result may have.
#[derive(Clone, Copy, PartialEq)]
enum Lanes {
    Float,
    /// An integer of a stated width.
    Int,
    IntOrIndex,
    IntOrFloat,
    /// `index` itself, and no vector of it.
    Index,
    Any,
}

impl Compute {
    /// How many operands it takes, and of what kind the first is.
    fn inputs(self) -> (usize, Lanes) {
        use Compute::*;
        match self {
            IndexSizeOf => (0, Lanes::Index),
            Select => (3, Lanes::Any),
            Fma | ClampF => (3, Lanes::Float),
            AddF | SubF | MulF | DivF | RemF | MaximumF | MinimumF | MaxNumF | MinNumF | CmpF(_) => {
                (2, Lanes::Float)
            }
            CopySign | PowF | FPowI | Atan2 => (2, Lanes::Float),
            AddI | SubI | MulI | DivSI | DivUI | RemSI | RemUI | CeilDivSI | CeilDivUI | FloorDivSI
            | AndI | OrI | XOrI | ShLI | ShRSI | ShRUI | MaxSI | MaxUI | MinSI | MinUI | AddUIExtended
            | MulSIExtended | MulUIExtended | CmpI(_) | IPowI => (2, Lanes::IntOrIndex),
            LlvmSMin | LlvmSMax | LlvmUMin | LlvmUMax => (2, Lanes::Int),
            ExtSI | ExtUI | TruncI | SIToFP | UIToFP => (1, Lanes::Int),
            AbsI | Ctlz | Cttz | CtPop | IndexCast | IndexCastUI | IndexCastS | IndexCastU => {
                (1, Lanes::IntOrIndex)
            }
            Bitcast => (1, Lanes::IntOrFloat),
            _ if self.name().starts_with("index.") => (2, Lanes::Index),
            _ => (1, Lanes::Float),
        }
    }

    fn allowed_flags(self) -> Flags {
        use Compute::*;
        match self {
            AddI | SubI | MulI | ShLI | TruncI => Flags::NSW | Flags::NUW,
            DivSI | DivUI | ShRSI | ShRUI => Flags::EXACT,
            FPToSI | FPToUI => Flags::NONE,
            _ if self.inputs().1 == Lanes::Float => Flags::FAST,
            _ => Flags::NONE,
        }
    }
}

impl Check<'_> {
    pub(super) fn compute(&self, compute: Compute, flags: Flags) -> Rule {
        use Compute::*;
        let (count, lanes) = compute.inputs();
        self.counts(
            count,
            1 + usize::from(matches!(compute, AddUIExtended | MulSIExtended | MulUIExtended | SinCos)),
        )?;
        ensure!(
            flags == Flags::NONE || compute.allowed_flags().contains(flags),
            "has flags that it cannot take"
        );
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        if compute.is_cast() {
            return self.cast(compute, lanes);
        }
        let Some(&last) = operands.last() else { return self.indices(results) };
        let ty = self.ty(if compute == Select { last } else { operands[0] });
        self.lanes(operands[0], lanes)?;
        let truth = || ty.with_lane(Type::Int(1));
        match compute {
            Select if *self.ty(operands[0]) != Type::Int(1) => self.is(operands[0], &truth())?,
            FPowI => self.lanes(last, Lanes::IntOrIndex).and_then(|()| self.same_shape(last, operands[0]))?,
            _ => {}
        }
        self.all_are(if compute == FPowI { &[] } else { &operands[1..] }, ty)?;
        match compute {
            CmpI(_) | CmpF(_) | IndexCmp(_) | IsNaN | IsInf | IsFinite | IsNormal => {
                self.is(results[0], &truth())
            }
            AddUIExtended => self.is(results[0], ty).and_then(|()| self.is(results[1], &truth())),
            _ => self.all_are(results, ty),
        }
    }

    fn lanes(&self, value: Value, lanes: Lanes) -> Rule {
        let needed = match (lanes, self.ty(value).lane()) {
            (Lanes::Index, _) => return self.is(value, &Type::Index),
            (Lanes::Any, _) | (_, Type::Opaque(_)) => return Ok(()),
            (Lanes::Float | Lanes::IntOrFloat, Type::Float(_)) | (Lanes::IntOrIndex, Type::Index) => {
                return Ok(());
            }
            (Lanes::Int | Lanes::IntOrIndex | Lanes::IntOrFloat, Type::Int(_)) => return Ok(()),
            (Lanes::Float, _) => "a float",
            (Lanes::Int, _) => "an integer of a stated width",
            (Lanes::IntOrIndex, _) => "an integer or an index",
            (Lanes::IntOrFloat, _) => "an integer or a float",
        };
        self.wrong_type(value, needed)
    }

    fn same_shape(&self, value: Value, other: Value) -> Rule {
        let shape = |value| self.ty(value).as_vector().map(|vector| &vector.shape);
        let is_carried = |value| matches!(self.ty(value), Type::Opaque(_));
        if shape(value) == shape(other) || is_carried(value) || is_carried(other) {
            return Ok(());
        }
        self.wrong_type(value, &format!("of the same shape as `{}`", self.ty(other)))
    }

    fn cast(&self, compute: Compute, lanes: Lanes) -> Rule {
        use Compute::*;
        let (operand, result) = (self.op.operands[0], self.op.results[0]);
        let (from, to) = (self.ty(operand), self.ty(result));
        // MLIR lets these name memrefs, which nothing can lower or run.
        if matches!(
            (compute, from, to),
            (IndexCast | IndexCastUI | Bitcast, Type::MemRef(_), Type::MemRef(_))
        ) {
            return Ok(());
        }
        self.lanes(operand, lanes)?;
        self.same_shape(result, operand)?;
        let (from_bits, to_bits) = (from.lane().bits(), to.lane().bits());
        let (lanes, is_possible) = match compute {
            ExtSI | ExtUI | ExtF => (lanes, from_bits < to_bits),
            TruncI | TruncF(_) => (lanes, from_bits > to_bits),
            Bitcast => (lanes, from_bits == to_bits),
            SIToFP | UIToFP => (Lanes::Float, true),
            FPToSI | FPToUI => (Lanes::Int, true),
            IndexCastS | IndexCastU if from.as_vector().is_some() => (lanes, false),
            _ => (lanes, (*from.lane() == Type::Index) != (*to.lane() == Type::Index)),
        };
        self.lanes(result, lanes)?;
        ensure!(is_possible || from.is_carried() || to.is_carried(), "cannot turn `{from}` into `{to}`");
        Ok(())
    }
}
