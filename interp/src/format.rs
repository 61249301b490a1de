//! The types that a single number can have, and the Rust types that stand for them.

use affirun_ir::{FloatType, Type};
use half::{bf16, f16};

/// The type of a scalar, a lane or a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Index,
    Int(u8),
    /// The sign of these bears only on how their numbers are written.
    Signed(u8),
    Unsigned(u8),
    Float(FloatType),
}

impl Format {
    /// The format of a scalar type, or of a vector's lanes.
    pub fn of(ty: &Type) -> Option<Self> {
        match ty.lane() {
            Type::Index => Some(Self::Index),
            Type::Int(bits @ 1..=64) => Some(Self::Int(*bits)),
            Type::Signed(bits @ 1..=64) => Some(Self::Signed(*bits)),
            Type::Unsigned(bits @ 1..=64) => Some(Self::Unsigned(*bits)),
            Type::Float(float) => Some(Self::Float(*float)),
            _ => None,
        }
    }

    /// As [`Format::of`], but `None` for a vector.
    pub fn of_scalar(ty: &Type) -> Option<Self> {
        Self::of(ty).filter(|_| ty.lane_shape().is_none())
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Index => Type::Index,
            Self::Int(bits) => Type::Int(bits),
            Self::Signed(bits) => Type::Signed(bits),
            Self::Unsigned(bits) => Type::Unsigned(bits),
            Self::Float(float) => Type::Float(float),
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Index => 64,
            Self::Int(bits) | Self::Signed(bits) | Self::Unsigned(bits) => bits.into(),
            Self::Float(float) => float.bits(),
        }
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The number that `bits` stand for in two's complement.
    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    /// The bits of the value nearest to `number`; an integer wraps.
    #[inline]
    pub fn encode(self, number: f64) -> u64 {
        match self {
            Self::Float(float) => float.encode(number),
            _ => number as i64 as u64 & self.mask(),
        }
    }

    #[inline]
    pub fn width(self) -> Width {
        let bits = self.bits();
        let bytes = [1, 2, 4, 4, 8, 8, 8, 8][(bits as usize).saturating_sub(1) / 8 % 8];
        Width { mask: u64::MAX >> (64 - bits), bytes, byte_flags: (1 << bytes) - 1 }
    }
}

/// The room that a cell takes in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Width {
    /// The bits that hold the value.
    pub mask: u64,
    /// 1, 2, 4 or 8.
    pub bytes: u32,
    /// One bit for each of those bytes.
    pub byte_flags: u32,
}

impl Width {
    #[inline]
    pub fn bits(self) -> u8 {
        self.mask.trailing_ones() as u8
    }
}

/// The sizes of a vector, `[2]` for a complex number, and none for any other type.
pub(crate) fn lane_shape(ty: &Type) -> &[i64] {
    ty.lane_shape().unwrap_or_default()
}

/// How many lanes a vector has; one for any other type.
pub(crate) fn lane_count(ty: &Type) -> usize {
    lane_shape(ty).iter().fold(1, |count, &size| count.saturating_mul(size as usize))
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that holds the cells of an `ndarray` array going into or out of a run.
///
/// A float type stands for the MLIR type of its name, and `bool` for `i1`. An integer type stands for every
/// MLIR integer that takes as many bytes in memory, so `i64` also serves `index`.
pub trait Element: sealed::Sealed + Copy + Send + Sync + 'static {
    /// Whether this type stands for `ty`.
    fn stands_for(ty: &Type) -> bool;

    /// The value's bits.
    fn to_bits(self) -> u64;

    /// The value of type `ty` that has these bits.
    fn from_bits(bits: u64, ty: &Type) -> Self;
}

macro_rules! float_elements {
    ($($rust:ty => $float:ident),*) => {$(
        impl sealed::Sealed for $rust {}

        impl Element for $rust {
            fn stands_for(ty: &Type) -> bool {
                *ty == Type::Float(FloatType::$float)
            }

            fn to_bits(self) -> u64 {
                <$rust>::to_bits(self).into()
            }

            fn from_bits(bits: u64, _: &Type) -> Self {
                <$rust>::from_bits(bits as _)
            }
        }
    )*};
}

float_elements!(f16 => F16, bf16 => BF16, f32 => F32, f64 => F64);

macro_rules! integer_elements {
    ($($rust:ty),*) => {$(
        impl sealed::Sealed for $rust {}

        impl Element for $rust {
            fn stands_for(ty: &Type) -> bool {
                matches!(ty, Type::Index | Type::Int(_) | Type::Signed(_) | Type::Unsigned(_))
                    && Format::of(ty).is_some_and(|format| format.width().bytes * 8 == Self::BITS)
            }

            fn to_bits(self) -> u64 {
                self as u64 & (u64::MAX >> (64 - Self::BITS))
            }

            fn from_bits(bits: u64, ty: &Type) -> Self {
                match Format::of(ty) {
                    Some(Format::Unsigned(_)) => bits as Self,
                    Some(format) if Self::MIN != 0 && format.bits() > 1 => format.signed(bits) as Self,
                    _ => bits as Self,
                }
            }
        }
    )*};
}

integer_elements!(i8, i16, i32, i64, u8, u16, u32, u64);

impl sealed::Sealed for bool {}

impl Element for bool {
    fn stands_for(ty: &Type) -> bool {
        *ty == Type::Int(1)
    }

    fn to_bits(self) -> u64 {
        self.into()
    }

    fn from_bits(bits: u64, _: &Type) -> Self {
        bits != 0
    }
}
