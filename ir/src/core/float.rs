//! Floating-point formats, and the numbers that their bits stand for.

use crate::Type;

/// What a format makes of the bits that are no finite number in IEEE 754.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The greatest exponent is that of the infinities and NaNs.
    Ieee,
    /// No infinities; the greatest magnitude is NaN.
    GreatestIsNan,
    /// No infinities; what would be `-0` is NaN.
    NegativeZeroIsNan,
    /// All bits are finite numbers.
    None,
    /// As `GreatestIsNan`, with no sign and no zero: the numbers are powers of two.
    Unsigned,
}

struct Encoding {
    exponent: u32,
    fraction: u32,
    bias: i32,
    specials: Specials,
}

macro_rules! floats {
    ($($variant:ident = $name:literal: $exponent:literal, $fraction:literal, $bias:literal, $specials:ident;)*) => {
        /// A floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatType {
            $(#[doc = concat!("`", $name, "`.")] $variant),*
        }

        impl FloatType {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// How MLIR spells it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The format that MLIR spells so.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub(crate) fn as_type(self) -> &'static Type {
                match self { $(Self::$variant => &Type::Float(Self::$variant)),* }
            }

            #[inline(always)]
            fn encoding(self) -> Encoding {
                match self {$(
                    Self::$variant => Encoding {
                        exponent: $exponent, fraction: $fraction, bias: $bias, specials: Specials::$specials,
                    }
                ),*}
            }
        }
    };
}

// The bits of the exponent, those of the fraction, and the exponent's bias.
floats! {
    F16 = "f16": 5, 10, 15, Ieee;
    BF16 = "bf16": 8, 7, 127, Ieee;
    F32 = "f32": 8, 23, 127, Ieee;
    F64 = "f64": 11, 52, 1023, Ieee;
    TF32 = "tf32": 8, 10, 127, Ieee;
    F8E5M2 = "f8E5M2": 5, 2, 15, Ieee;
    F8E4M3 = "f8E4M3": 4, 3, 7, Ieee;
    F8E3M4 = "f8E3M4": 3, 4, 3, Ieee;
    F8E4M3FN = "f8E4M3FN": 4, 3, 7, GreatestIsNan;
    F8E5M2FNUZ = "f8E5M2FNUZ": 5, 2, 16, NegativeZeroIsNan;
    F8E4M3FNUZ = "f8E4M3FNUZ": 4, 3, 8, NegativeZeroIsNan;
    F8E4M3B11FNUZ = "f8E4M3B11FNUZ": 4, 3, 11, NegativeZeroIsNan;
    F8E8M0FNU = "f8E8M0FNU": 8, 0, 127, Unsigned;
    F6E2M3FN = "f6E2M3FN": 2, 3, 1, None;
    F6E3M2FN = "f6E3M2FN": 3, 2, 3, None;
    F4E2M1FN = "f4E2M1FN": 2, 1, 1, None;
}

impl FloatType {
    /// The width in bits.
    #[inline]
    pub fn bits(self) -> u32 {
        let Encoding { exponent, fraction, specials, .. } = self.encoding();
        exponent + fraction + u32::from(specials != Specials::Unsigned)
    }

    /// The bits of the number of this format that is nearest to `value`. Where there is no infinity, NaN stands
    /// for it. Where there is no NaN either, the largest number does, and 0 for NaN.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            _ => self.encode_narrow(value),
        }
    }

    /// The number that `bits` stand for.
    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.decode_narrow(bits),
        }
    }

    /// Whether processors compute in it, so that MLIR can compile its arithmetic.
    #[doc(hidden)]
    pub fn is_native(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether some bits stand for NaN.
    #[doc(hidden)]
    #[inline(always)]
    pub fn has_nan(self) -> bool {
        self.encoding().specials != Specials::None
    }

    /// The bits of the largest finite number.
    #[doc(hidden)]
    pub fn largest(self) -> u64 {
        let Encoding { fraction, specials, .. } = self.encoding();
        match specials {
            Specials::Ieee => self.magnitudes() - (1 << fraction),
            Specials::GreatestIsNan | Specials::Unsigned => self.magnitudes() - 1,
            Specials::NegativeZeroIsNan | Specials::None => self.magnitudes(),
        }
    }

    /// The bits of the least positive number that is not subnormal.
    #[doc(hidden)]
    pub fn least_normal(self) -> u64 {
        let Encoding { fraction, specials, .. } = self.encoding();
        u64::from(specials != Specials::Unsigned) << fraction
    }

    /// Whether the sign bit is set.
    #[doc(hidden)]
    #[inline]
    pub fn is_negative(self, bits: u64) -> bool {
        bits > self.magnitudes()
    }

    /// The same magnitude with this sign, if the format has that number.
    #[doc(hidden)]
    #[inline]
    pub fn with_sign(self, bits: u64, is_negative: bool) -> u64 {
        let magnitude = bits & self.magnitudes();
        match self.encoding().specials {
            Specials::Unsigned => bits,
            Specials::NegativeZeroIsNan if magnitude == 0 => bits,
            _ => magnitude | u64::from(is_negative) << (self.bits() - 1),
        }
    }

    /// The mask of all bits but the sign.
    #[inline]
    fn magnitudes(self) -> u64 {
        let Encoding { exponent, fraction, .. } = self.encoding();
        (1 << (exponent + fraction)) - 1
    }

    fn encode_narrow(self, value: f64) -> u64 {
        let (Encoding { fraction, bias, specials, .. }, largest) = (self.encoding(), self.largest());
        let magnitude = if value.is_nan() {
            match specials {
                Specials::Ieee => value.to_bits() >> (52 - fraction) | (largest + 1) | 1 << (fraction - 1),
                Specials::None => return 0,
                _ => u64::MAX,
            }
        } else {
            // The bits of one sign count the numbers: so many for each exponent below, then the steps within this one.
            let least = i32::from(specials != Specials::Unsigned) - bias;
            let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least, 256);
            let steps = (value.abs() * power_of_two(fraction as i32 - exponent)).round_ties_even();
            let below = f64::from((exponent + bias - 1) << fraction);
            ((below + steps) as u64).min(largest + u64::from(self.has_nan()))
        };
        match specials {
            Specials::NegativeZeroIsNan if magnitude > largest => largest + 1,
            _ => self.with_sign(magnitude & self.magnitudes(), value.is_sign_negative()),
        }
    }

    fn decode_narrow(self, bits: u64) -> f64 {
        let (Encoding { fraction, bias, specials, .. }, magnitude) =
            (self.encoding(), bits & self.magnitudes());
        let (exponent, steps) = ((magnitude >> fraction) as i32, magnitude & ((1 << fraction) - 1));
        let scaled =
            |steps: u64, exponent: i32| steps as f64 * power_of_two(exponent - bias - fraction as i32);
        let value = match specials {
            Specials::NegativeZeroIsNan if bits == self.largest() + 1 => return f64::NAN,
            _ if magnitude < self.least_normal() => scaled(steps, 1),
            _ if magnitude <= self.largest() => scaled(steps | 1 << fraction, exponent),
            Specials::Ieee if steps == 0 => f64::INFINITY,
            _ => f64::from_bits(f64::NAN.to_bits() | steps << (52 - fraction)),
        };
        if self.is_negative(bits) { -value } else { value }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

#[test]
fn narrow_formats_round_to_the_nearest_and_ties_to_even() {
    for &float in FloatType::ALL.iter().filter(|float| float.bits() < 32) {
        for bits in 0..float.largest() {
            let (low, high) = (float.decode(bits), float.decode(bits + 1));
            let middle = low.midpoint(high);
            // With no fraction, every tie goes up.
            let even = if float == FloatType::F8E8M0FNU { bits + 1 } else { bits + bits % 2 };
            let found = [low, middle.next_down(), middle, middle.next_up()].map(|it| float.encode(it));
            assert_eq!(found, [bits, bits, even, bits + 1], "{float:?}");
            assert_eq!(float.encode(-high), float.with_sign(bits + 1, true), "{float:?}");
        }
        assert_eq!(float.decode(float.encode(f64::NAN)).is_nan(), float.has_nan());
        assert_eq!(float.decode(float.encode(f64::MAX)).is_finite(), !float.has_nan());
    }
}
