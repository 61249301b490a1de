//! Made-up contents. A cell is a pure function of its position, so a huge buffer need never be filled.

use std::fmt;

use affirun_ir::{FloatType, Type};

use super::dictionary::edge;
use crate::number::truncate;

/// A rule that gives every cell a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// 0, 1, 2, ... in row-major order.
    Iota,
    /// Both signs and moderate sizes. Floats use every bit, so that a changed order changes a sum.
    Random,
    /// Floats from 0.25 to 1 and integers from 1 to 100: safe under roots and as divisors.
    Positive,
    /// As `Positive`, with a diagonal that outweighs its row: safe to factorise.
    Dominant,
    /// Whole numbers from the first up to, and without, the second.
    Range(i64, i64),
    /// Any integer, and floats of very different sizes.
    Wide,
    /// Zeros of both signs, infinities, NaN and extremes, among ordinary numbers.
    Special,
    /// The ends of the type and of narrower ones, and floats that are ties of rounding.
    Edges,
}

const NAMES: [(&str, Pattern); 7] = [
    ("iota", Pattern::Iota),
    ("random", Pattern::Random),
    ("positive", Pattern::Positive),
    ("dominant", Pattern::Dominant),
    ("wide", Pattern::Wide),
    ("special", Pattern::Special),
    ("edges", Pattern::Edges),
];

impl Pattern {
    pub(super) fn from_name(text: &str) -> Option<Self> {
        if let Some((low, high)) = text.split_once("..") {
            let (low, high) = (low.parse().ok()?, high.parse().ok()?);
            return (low < high).then_some(Self::Range(low, high));
        }
        NAMES.iter().find(|(name, _)| *name == text).map(|&(_, pattern)| pattern)
    }

    /// Whether a change in rounding stays small on such data.
    pub fn is_well_conditioned(self) -> bool {
        matches!(self, Self::Random | Self::Positive | Self::Dominant)
    }

    /// The bits of the scalar of type `ty` at a row-major position of an array of this shape.
    #[inline]
    pub(super) fn bits(self, ty: &Type, shape: &[i64], seed: u64, position: u64) -> u64 {
        let noise = noise(seed, position);
        let weight = if self == Self::Dominant { diagonal_weight(shape, position) } else { 0 };
        match ty {
            _ if self == Self::Edges => edge(ty, noise),
            // Adding a weight of 0 would lose the sign of a zero.
            Type::Float(format) if weight == 0 => format.encode(self.float(*format, noise, position)),
            Type::Float(format) => format.encode(self.float(*format, noise, position) + weight as f64),
            _ => {
                let width = ty.bits().unwrap_or(64);
                truncate(self.integer(width, noise, position).wrapping_add(weight.wrapping_mul(100)), width)
            }
        }
    }

    fn float(self, format: FloatType, noise: u64, position: u64) -> f64 {
        let unit = (noise >> 11) as f64 / (1u64 << 53) as f64;
        let sign = if noise & 1 == 0 { 1.0 } else { -1.0 };
        match self {
            Self::Iota | Self::Range(..) => self.integer(64, noise, position) as f64,
            Self::Random => sign * (0.125 + 1.875 * unit),
            Self::Positive | Self::Dominant => 0.25 + 0.75 * unit,
            Self::Wide => {
                let reach = match format.decode(format.largest()) {
                    ..1e4 => 2,
                    ..1e5 => 6,
                    _ => 24,
                };
                let exponent = 1023 - reach + (noise >> 1 & 0x3ff) % (2 * reach + 1);
                sign * (1.0 + unit) * f64::from_bits(exponent << 52)
            }
            Self::Special | Self::Edges => {
                let largest = format.decode(format.largest());
                let special =
                    [0.0, 0.0, 0.0, 1.0, 1.0, 0.5, f64::INFINITY, f64::NAN, largest, format.decode(1)];
                sign * special.get((noise >> 1 & 15) as usize).copied().unwrap_or(4.0 * unit)
            }
        }
    }

    fn integer(self, width: u32, noise: u64, position: u64) -> i64 {
        let below = |count: u64| ((u128::from(noise) * u128::from(count)) >> 64) as i64;
        match self {
            Self::Iota => position as i64,
            Self::Random | Self::Positive | Self::Dominant if width < 8 => noise as i64,
            Self::Random => below(2001) - 1000,
            Self::Positive | Self::Dominant => 1 + below(100),
            Self::Range(low, high) => low.wrapping_add(below(high.abs_diff(low))),
            Self::Wide => noise as i64,
            Self::Special | Self::Edges => {
                let (min, max) = (i64::MIN >> (64 - width), i64::MAX >> (64 - width));
                [0, 0, 1, -1, 2, -2, min, max, min + 1, max - 1, width.into(), 3][below(12) as usize]
            }
        }
    }
}

/// What a dominant matrix adds to a cell: more than the rest of its row holds, if it is on the diagonal.
fn diagonal_weight(shape: &[i64], position: u64) -> i64 {
    match *shape {
        [.., rows, columns] if rows > 0 && columns > 0 => {
            let (row, column) = (position / columns as u64 % rows as u64, position % columns as u64);
            if row == column { columns } else { 0 }
        }
        _ => 0,
    }
}

#[inline]
pub(super) fn noise(seed: u64, position: u64) -> u64 {
    mix(seed.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// Scrambles a number, so that neighbours give unrelated results.
#[inline]
pub(crate) fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Range(low, high) => write!(f, "{low}..{high}"),
            _ => NAMES
                .iter()
                .filter(|(_, pattern)| pattern == self)
                .try_for_each(|(name, _)| f.write_str(name)),
        }
    }
}
