//! Ops that are functions of their operands: `arith`, `math`, `index` and a few LLVM intrinsics.

use std::ops::BitOr;

use super::spelled;

macro_rules! compute {
    ($($variant:ident = $text:literal),* $(,)?) => {
        /// An op whose results depend on its operands alone. On vectors it works lane by lane.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Compute {
            /// `arith.cmpi`.
            CmpI(IntPredicate),
            /// `arith.cmpf`.
            CmpF(FloatPredicate),
            /// `index.cmp`.
            IndexCmp(IntPredicate),
            /// `arith.truncf`, with its rounding mode if it names one.
            TruncF(Option<Rounding>),
            $(#[doc = concat!("`", $text, "`.")] $variant),*
        }

        impl Compute {
            /// Every op that has no predicate or rounding mode.
            pub const PLAIN: &[Self] = &[$(Self::$variant),*];

            /// The op's full name.
            pub fn name(self) -> &'static str {
                match self {
                    Self::CmpI(_) => "arith.cmpi",
                    Self::CmpF(_) => "arith.cmpf",
                    Self::IndexCmp(_) => "index.cmp",
                    Self::TruncF(_) => "arith.truncf",
                    $(Self::$variant => $text),*
                }
            }

            /// The op of this name among [`Compute::PLAIN`].
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

compute! {
    AddI = "arith.addi", SubI = "arith.subi", MulI = "arith.muli",
    DivSI = "arith.divsi", DivUI = "arith.divui", RemSI = "arith.remsi", RemUI = "arith.remui",
    CeilDivSI = "arith.ceildivsi", CeilDivUI = "arith.ceildivui", FloorDivSI = "arith.floordivsi",
    AndI = "arith.andi", OrI = "arith.ori", XOrI = "arith.xori",
    ShLI = "arith.shli", ShRSI = "arith.shrsi", ShRUI = "arith.shrui",
    MaxSI = "arith.maxsi", MaxUI = "arith.maxui", MinSI = "arith.minsi", MinUI = "arith.minui",
    AddUIExtended = "arith.addui_extended", MulSIExtended = "arith.mulsi_extended",
    MulUIExtended = "arith.mului_extended",
    AddF = "arith.addf", SubF = "arith.subf", MulF = "arith.mulf", DivF = "arith.divf",
    RemF = "arith.remf", NegF = "arith.negf", MaximumF = "arith.maximumf", MinimumF = "arith.minimumf",
    MaxNumF = "arith.maxnumf", MinNumF = "arith.minnumf", Select = "arith.select",
    ExtSI = "arith.extsi", ExtUI = "arith.extui", TruncI = "arith.trunci", ExtF = "arith.extf",
    SIToFP = "arith.sitofp", UIToFP = "arith.uitofp", FPToSI = "arith.fptosi", FPToUI = "arith.fptoui",
    IndexCast = "arith.index_cast", IndexCastUI = "arith.index_castui", Bitcast = "arith.bitcast",

    AbsF = "math.absf", AbsI = "math.absi", CopySign = "math.copysign", ClampF = "math.clampf",
    Ceil = "math.ceil", Floor = "math.floor", Round = "math.round", RoundEven = "math.roundeven",
    Trunc = "math.trunc", Fma = "math.fma", Sqrt = "math.sqrt", Rsqrt = "math.rsqrt", Cbrt = "math.cbrt",
    Exp = "math.exp", Exp2 = "math.exp2", ExpM1 = "math.expm1", Log = "math.log", Log2 = "math.log2",
    Log10 = "math.log10", Log1p = "math.log1p", PowF = "math.powf", FPowI = "math.fpowi",
    IPowI = "math.ipowi", Sin = "math.sin", Cos = "math.cos", SinCos = "math.sincos", Tan = "math.tan",
    Asin = "math.asin", Acos = "math.acos", Atan = "math.atan", Atan2 = "math.atan2",
    Sinh = "math.sinh", Cosh = "math.cosh", Tanh = "math.tanh", Asinh = "math.asinh",
    Acosh = "math.acosh", Atanh = "math.atanh", Erf = "math.erf", Erfc = "math.erfc",
    Ctlz = "math.ctlz", Cttz = "math.cttz", CtPop = "math.ctpop", IsNaN = "math.isnan",
    IsInf = "math.isinf", IsFinite = "math.isfinite", IsNormal = "math.isnormal",

    IndexAdd = "index.add", IndexSub = "index.sub", IndexMul = "index.mul",
    IndexDivS = "index.divs", IndexDivU = "index.divu", IndexRemS = "index.rems", IndexRemU = "index.remu",
    IndexCeilDivS = "index.ceildivs", IndexCeilDivU = "index.ceildivu", IndexFloorDivS = "index.floordivs",
    IndexMaxS = "index.maxs", IndexMaxU = "index.maxu", IndexMinS = "index.mins", IndexMinU = "index.minu",
    IndexShL = "index.shl", IndexShRS = "index.shrs", IndexShRU = "index.shru",
    IndexAnd = "index.and", IndexOr = "index.or", IndexXOr = "index.xor",
    IndexCastS = "index.casts", IndexCastU = "index.castu", IndexSizeOf = "index.sizeof",

    LlvmSMin = "llvm.intr.smin", LlvmSMax = "llvm.intr.smax",
    LlvmUMin = "llvm.intr.umin", LlvmUMax = "llvm.intr.umax",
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

/// The overflow, exactness and fastmath flags of an op.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

impl Flags {
    /// No flags.
    pub const NONE: Self = Self(0);
    /// No signed overflow.
    pub const NSW: Self = Self(1);
    /// No unsigned overflow.
    pub const NUW: Self = Self(1 << 1);
    /// A division or right shift loses nothing.
    pub const EXACT: Self = Self(1 << 2);
    /// It may be reassociated.
    pub const REASSOC: Self = Self(1 << 3);
    /// No NaN among operands and result.
    pub const NNAN: Self = Self(1 << 4);
    /// No infinity among operands and result.
    pub const NINF: Self = Self(1 << 5);
    /// The sign of a zero does not matter.
    pub const NSZ: Self = Self(1 << 6);
    /// A reciprocal may replace a division.
    pub const ARCP: Self = Self(1 << 7);
    /// It may be contracted, as into a fused multiply-add.
    pub const CONTRACT: Self = Self(1 << 8);
    /// It may be approximated.
    pub const AFN: Self = Self(1 << 9);
    /// Every fastmath flag.
    pub const FAST: Self = Self(0x7f << 3);

    /// Whether any of `flags` is set.
    #[inline]
    pub fn intersects(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    /// Whether all of `flags` are set.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
