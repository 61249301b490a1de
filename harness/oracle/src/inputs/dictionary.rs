//! Numbers at which programs tend to go wrong: the ends of types, and the programs' own constants.

use std::collections::BTreeSet;
use std::ops::Range;

use affirun_ir::{FloatType, Type};
use fastrand::Rng;
use itertools::Itertools;

use super::Constants;
use crate::number::{Number, beside, truncate};

/// The widths at whose ends a value that was narrowed on its way breaks, as signed and as unsigned.
const ENDS: [u32; 8] = [7, 8, 15, 16, 31, 32, 63, 64];
/// The binary digits of `bf16`, `f16`, `f32` and `f64`.
const PRECISIONS: [u32; 4] = [8, 11, 24, 53];

/// A number at an end of its own type or of a narrower one, or a tie of rounding. `noise` chooses it.
pub(super) fn edge(ty: &Type, noise: u64) -> u64 {
    let (choice, step, is_negative) =
        ((noise >> 8) as usize, (noise >> 1 & 0x7f) as i64 % 3 - 1, noise & 1 == 1);
    let &Type::Float(own) = ty else {
        let width = ty.bits().unwrap_or(64);
        let ends = ENDS.iter().filter(|&&end| end < width - 1).count();
        // A tie between two floats, which a conversion in two steps rounds the wrong way.
        if let Some(digits) = PRECISIONS.get(choice >> 16 & 15).filter(|&digits| digits + 3 < width) {
            return truncate((1_i64 << (width - 2)) + (1 << (width - 2 - digits)) + step, width);
        }
        let power = ENDS[..ends].get(choice % (ends + 2)).copied();
        let power = power.unwrap_or(if choice % (ends + 2) == ends { width - 1 } else { 0 });
        let number = (1_i64 << power).wrapping_add(step);
        return truncate(if is_negative { number.wrapping_neg() } else { number }, width);
    };
    let format = [FloatType::F16, FloatType::BF16, FloatType::F32, own][choice >> 8 & 3];
    let epsilon = format.decode(format.encode(1.0) + 1) - 1.0;

    let magnitude = match choice % 8 {
        0 => format.decode(format.largest()),
        // The least subnormal number, or the least normal one.
        1 => format.decode(if choice >> 10 & 1 == 0 { 1 } else { format.least_normal() }),
        // From there on every number is whole, or even.
        2 => [1.0, 2.0][choice >> 10 & 1] / epsilon,
        3 => 1.0 + epsilon * [0.5, 1.5][choice >> 10 & 1],
        4 | 5 => [0.0, 0.25, 0.5, 0.5, 1.0, 1.5, 2.5, 3.5][choice >> 10 & 7],
        _ => 2_f64.powi(ENDS[choice >> 10 & 7] as i32),
    };
    beside(ty, own.encode(if is_negative { -magnitude } else { magnitude }), step)
}

impl Constants {
    /// A few counts in a range, each just past a constant or the end of a byte.
    pub fn counts(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let own = self.scalars.iter().map(|number| number.to(&Type::Index) as i64);
        let past = own.chain([128, 256]).filter_map(|count| usize::try_from(count.checked_add(1)?).ok());
        BTreeSet::from_iter(past.filter(|count| range.contains(count))).into_iter().take(8)
    }

    /// The constants as numbers of one type, each moved by each of some steps.
    pub(super) fn around(&self, ty: &Type, steps: &[i64]) -> Vec<u64> {
        let own = self.scalars.iter().filter(|number| is_alike(number.ty(), ty)).map(|number| number.to(ty));
        let mut all: Vec<u64> =
            own.flat_map(|bits| steps.iter().map(move |&step| beside(ty, bits, step))).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The few values of a type that break the most rewrites, and some of the constants.
    pub(super) fn corners(&self, ty: &Type) -> Vec<u64> {
        let (width, mut all) = (ty.bits().unwrap_or(64), self.around(ty, &[0]));
        all.truncate(4);
        match ty {
            Type::Float(format) => {
                all.extend(
                    [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]
                        .map(|it| format.encode(it)),
                );
            }
            _ => all.extend(
                [0, 1, -1, i64::MIN >> (64 - width), i64::MAX >> (64 - width)].map(|it| truncate(it, width)),
            ),
        }
        all.into_iter().unique().collect()
    }

    /// A scalar that may well be special to the programs.
    pub(super) fn draw(&self, ty: &Type, rng: &mut Rng) -> u64 {
        let whole = |number| Number::whole(number).to(ty);
        let step = [0, 0, 0, 1, -1][rng.usize(..5)];
        let alike: Vec<_> = self.scalars.iter().filter(|number| is_alike(number.ty(), ty)).collect();
        let own = rng.choice(alike).or_else(|| rng.choice(&self.scalars));
        match (rng.u8(..16), own, rng.choice(&self.scalars), ty) {
            (0..4, Some(own), ..) => beside(ty, own.to(ty), step),
            (4, Some(own), Some(other), Type::Float(format)) => {
                let [x, y] = [own, other].map(|number| format.decode(number.to(ty)));
                format.encode([x + y, x - y, x * y, x / y, -x, 2.0 * x, x / 2.0][rng.usize(..7)])
            }
            (4, Some(own), Some(other), _) => {
                let [x, y] = [own, other].map(|number| number.to(&Type::Index) as i64);
                let quotient = x.checked_div(y).unwrap_or(0);
                let all =
                    [x.wrapping_add(y), x.wrapping_sub(y), x.wrapping_mul(y), quotient, x.wrapping_neg()];
                whole(all[rng.usize(..5)].wrapping_add(step))
            }
            (5..8, ..) => whole(rng.i64(-4..10)),
            (8..11, ..) => super::Pattern::Special.bits(ty, &[], rng.u64(..), 0),
            (11, ..) => {
                beside(ty, whole([1, -1][rng.usize(..2)] << rng.u32(..ty.bits().unwrap_or(64))), step)
            }
            (12, ..) => truncate(rng.i64(..) >> [0, rng.u32(..64)][rng.usize(..2)], ty.bits().unwrap_or(64)),
            _ => edge(ty, rng.u64(..)),
        }
    }

    /// A size, a bound or a subscript. They stay far from the end of `index`, where any correct rewriting
    /// of a bound may overflow.
    pub(super) fn draw_size(&self, rng: &mut Rng) -> i64 {
        let step = rng.i64(-1..=1);
        match (rng.u8(..16), rng.choice(&self.sizes), rng.choice(&self.tiles)) {
            (0..5, Some(size), _) => size.saturating_add(step),
            (5 | 6, Some(size), _) => size.saturating_mul(rng.i64(1..5)).saturating_add(rng.i64(-2..6)),
            (7 | 8, _, Some(&tile)) => rng.i64(0..2 * tile + 3),
            (9, ..) => -rng.i64(1..10),
            (10, ..) => (1 << ENDS[rng.usize(..6)]) + step,
            (11, ..) => rng.i64(10..70),
            _ => rng.i64(0..10),
        }
    }
}

/// Whether both are floats, or both integers.
pub(super) fn is_alike(one: &Type, other: &Type) -> bool {
    matches!(one, Type::Float(_)) == matches!(other, Type::Float(_))
}
