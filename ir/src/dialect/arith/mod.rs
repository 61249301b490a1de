//! Ops that are functions of their operands: `arith`, and with it `math`, `index` and a few LLVM
//! intrinsics, since [`Compute`] is one enum for them all.

mod constant;
mod rows;

pub use constant::ConstantOp;
pub(crate) use constant::{CONSTANTS, POISON, UNDEF, UNREACHABLE, check_elements};

use super::*;

macro_rules! compute {
    (
        { $($(#[$doc:meta])* $with:ident($field:ident: $ty:ty) = $with_name:literal $with_row:ident,)* }
        $($variant:ident = $name:literal $row:ident,)*
    ) => {
        /// An op whose results depend on its operands alone. On vectors it works lane by lane.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Compute {
            $($(#[$doc])* $with($ty),)*
            $(#[doc = concat!("`", $name, "`.")] $variant),*
        }

        pub(crate) static OPS: [Definition; [$($with_name,)* $($name),*].len()] = [
            $(definition!(@fields [$field flags] [OpKind::Compute(Compute::$with($field), flags)]
                $with_name ..rows::$with_row),)*
            $(definition!(@fields [flags] [OpKind::Compute(Compute::$variant, flags)] $name ..rows::$row),)*
        ];

        impl Compute {
            /// Every op that has no predicate or rounding mode.
            pub const PLAIN: &[Self] = &[$(Self::$variant),*];

            /// The op of this name among [`Compute::PLAIN`].
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[inline]
            pub(crate) fn definition(self) -> &'static Definition {
                enum Place { $($with,)* $($variant),* }
                &OPS[match self {
                    $(Self::$with(_) => Place::$with as usize,)*
                    $(Self::$variant => Place::$variant as usize),*
                }]
            }
        }
    };
}

compute! {
    {
        /// `arith.cmpi`.
        CmpI(predicate: IntPredicate) = "arith.cmpi" COMPARE_INTS,
        /// `arith.cmpf`.
        CmpF(predicate: FloatPredicate) = "arith.cmpf" COMPARE_FLOATS,
        /// `index.cmp`.
        IndexCmp(predicate: IntPredicate) = "index.cmp" COMPARE_INDICES,
        /// `arith.truncf`, with its rounding mode if it names one.
        TruncF(rounding: Option<Rounding>) = "arith.truncf" TRUNCATE_FLOAT,
        /// `arith.scaling_truncf`, likewise.
        ScalingTruncF(rounding: Option<Rounding>) = "arith.scaling_truncf" SCALE_DOWN,
    }
    AddI = "arith.addi" OVERFLOWING, SubI = "arith.subi" OVERFLOWING, MulI = "arith.muli" OVERFLOWING,
    DivSI = "arith.divsi" EXACT, DivUI = "arith.divui" EXACT, RemSI = "arith.remsi" INT_BINARY,
    RemUI = "arith.remui" INT_BINARY, CeilDivSI = "arith.ceildivsi" INT_BINARY,
    CeilDivUI = "arith.ceildivui" INT_BINARY, FloorDivSI = "arith.floordivsi" INT_BINARY,
    AndI = "arith.andi" INT_BINARY, OrI = "arith.ori" INT_BINARY, XOrI = "arith.xori" INT_BINARY,
    ShLI = "arith.shli" OVERFLOWING, ShRSI = "arith.shrsi" EXACT, ShRUI = "arith.shrui" EXACT,
    MaxSI = "arith.maxsi" INT_BINARY, MaxUI = "arith.maxui" INT_BINARY, MinSI = "arith.minsi" INT_BINARY,
    MinUI = "arith.minui" INT_BINARY, AddUIExtended = "arith.addui_extended" CARRYING,
    MulSIExtended = "arith.mulsi_extended" WIDE_PRODUCT, MulUIExtended = "arith.mului_extended" WIDE_PRODUCT,
    AddF = "arith.addf" BINARY, SubF = "arith.subf" BINARY, MulF = "arith.mulf" BINARY,
    DivF = "arith.divf" BINARY, RemF = "arith.remf" BINARY, NegF = "arith.negf" UNARY,
    MaximumF = "arith.maximumf" BINARY, MinimumF = "arith.minimumf" BINARY, MaxNumF = "arith.maxnumf" BINARY,
    MinNumF = "arith.minnumf" BINARY, Select = "arith.select" SELECT, ExtSI = "arith.extsi" EXTEND,
    ExtUI = "arith.extui" EXTEND, TruncI = "arith.trunci" TRUNCATE, ExtF = "arith.extf" EXTEND_FLOAT,
    SIToFP = "arith.sitofp" TO_FLOAT, UIToFP = "arith.uitofp" TO_FLOAT, FPToSI = "arith.fptosi" TO_INT,
    FPToUI = "arith.fptoui" TO_INT, IndexCast = "arith.index_cast" INDEX_CAST,
    IndexCastUI = "arith.index_castui" INDEX_CAST, Bitcast = "arith.bitcast" BITCAST,
    ScalingExtF = "arith.scaling_extf" SCALE_UP,

    AbsF = "math.absf" UNARY, AbsI = "math.absi" INT_UNARY, CopySign = "math.copysign" BINARY,
    ClampF = "math.clampf" CLAMP, Ceil = "math.ceil" UNARY, Floor = "math.floor" UNARY,
    Round = "math.round" UNARY, RoundEven = "math.roundeven" UNARY, Trunc = "math.trunc" UNARY,
    Fma = "math.fma" TERNARY, Sqrt = "math.sqrt" UNARY, Rsqrt = "math.rsqrt" UNARY, Cbrt = "math.cbrt" UNARY,
    Exp = "math.exp" UNARY, Exp2 = "math.exp2" UNARY, ExpM1 = "math.expm1" UNARY, Log = "math.log" UNARY,
    Log2 = "math.log2" UNARY, Log10 = "math.log10" UNARY, Log1p = "math.log1p" UNARY,
    PowF = "math.powf" BINARY, FPowI = "math.fpowi" INT_POWER, IPowI = "math.ipowi" INT_BINARY,
    Sin = "math.sin" UNARY, Cos = "math.cos" UNARY, SinCos = "math.sincos" SINCOS, Tan = "math.tan" UNARY,
    Asin = "math.asin" UNARY, Acos = "math.acos" UNARY, Atan = "math.atan" UNARY, Atan2 = "math.atan2" BINARY,
    Sinh = "math.sinh" UNARY, Cosh = "math.cosh" UNARY, Tanh = "math.tanh" UNARY, Asinh = "math.asinh" UNARY,
    Acosh = "math.acosh" UNARY, Atanh = "math.atanh" UNARY, Erf = "math.erf" UNARY, Erfc = "math.erfc" UNARY,
    Ctlz = "math.ctlz" INT_UNARY, Cttz = "math.cttz" INT_UNARY, CtPop = "math.ctpop" INT_UNARY,
    IsNaN = "math.isnan" CLASSIFY, IsInf = "math.isinf" CLASSIFY, IsFinite = "math.isfinite" CLASSIFY,
    IsNormal = "math.isnormal" CLASSIFY,

    IndexAdd = "index.add" INDEX, IndexSub = "index.sub" INDEX, IndexMul = "index.mul" INDEX,
    IndexDivS = "index.divs" INDEX, IndexDivU = "index.divu" INDEX, IndexRemS = "index.rems" INDEX,
    IndexRemU = "index.remu" INDEX, IndexCeilDivS = "index.ceildivs" INDEX,
    IndexCeilDivU = "index.ceildivu" INDEX, IndexFloorDivS = "index.floordivs" INDEX,
    IndexMaxS = "index.maxs" INDEX, IndexMaxU = "index.maxu" INDEX, IndexMinS = "index.mins" INDEX,
    IndexMinU = "index.minu" INDEX, IndexShL = "index.shl" INDEX, IndexShRS = "index.shrs" INDEX,
    IndexShRU = "index.shru" INDEX, IndexAnd = "index.and" INDEX, IndexOr = "index.or" INDEX,
    IndexXOr = "index.xor" INDEX, IndexCastS = "index.casts" SCALAR_CAST,
    IndexCastU = "index.castu" SCALAR_CAST, IndexSizeOf = "index.sizeof" SIZE_OF,

    LlvmSMin = "llvm.intr.smin" INTRINSIC, LlvmSMax = "llvm.intr.smax" INTRINSIC,
    LlvmUMin = "llvm.intr.umin" INTRINSIC, LlvmUMax = "llvm.intr.umax" INTRINSIC,
}

impl Compute {
    /// The op's full name.
    pub fn name(self) -> &'static str {
        self.definition().name
    }
}

impl From<Compute> for OpKind {
    fn from(op: Compute) -> Self {
        Self::Compute(op, Flags::NONE)
    }
}

spelled! {
    /// How two integers are compared.
    IntPredicate {
        Eq = "eq", Ne = "ne", Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
}

spelled! {
    /// How two floats are compared.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one",
        Ord = "ord", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une",
        Uno = "uno", True = "true",
    }
}

spelled! {
    /// How `arith.truncf` rounds.
    Rounding {
        NearestEven = "to_nearest_even", Downward = "downward", Upward = "upward",
        TowardZero = "toward_zero", NearestAway = "to_nearest_away",
    }
}

spelled! {
    /// How `affine.parallel` or `memref.atomic_rmw` combines two values.
    Reduction {
        AddF = "addf", AddI = "addi", AndI = "andi", Assign = "assign", MaximumF = "maximumf",
        MaxNumF = "maxnumf", MaxS = "maxs", MaxU = "maxu", MinimumF = "minimumf", MinNumF = "minnumf",
        MinS = "mins", MinU = "minu", MulF = "mulf", MulI = "muli", OrI = "ori", XOrI = "xori",
    }
}

impl Reduction {
    pub(crate) fn check(self, op: &View, value: Value) -> Rule {
        match (op.ty(value), self.name().ends_with('f')) {
            (Type::Float(_) | Type::Opaque(_), true) => Ok(()),
            (ty, false) if ty.may_be_integer() => Ok(()),
            _ if self == Self::Assign => Ok(()),
            _ => op.wrong_type(value, format!("of a type that `{}` can combine", self.name())),
        }
    }
}
