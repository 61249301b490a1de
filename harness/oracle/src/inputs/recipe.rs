//! What each trial aims at.

use fastrand::Rng;

use super::Pattern;

/// The aim of one trial. Where the source is undefined on it, the inputs are repaired.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    pub seed: u64,
    pub sizes: Sizes,
    pub data: Pattern,
    /// Whether buffers may be laid over each other.
    pub overlap: bool,
}

/// How steering scalars and `?` sizes are chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sizes {
    /// From the first up to, and without, the second; different from each other where there is room.
    Between(i64, i64),
    All(i64),
    /// Each one empty, single, negative, ordinary or near a constant of the program.
    Mixed,
    /// At and beside the program's constants, which successive numbers go through in turn.
    Near(u32),
}

impl Recipe {
    /// The recipe of a function's `number`th trial, from 0. The earlier ones are the likelier to find a fault.
    pub fn of_trial(number: u32, seed: u64) -> Self {
        use Pattern::{Dominant, Positive, Random, Range, Special, Wide};
        let sizes = match number {
            0 => Sizes::Between(5, 11),
            1 => Sizes::Mixed,
            2 => Sizes::Between(9, 14),
            3 => Sizes::Between(2, 6),
            4 => Sizes::All(0),
            5 => Sizes::All(1),
            _ if number % 8 == 7 => Sizes::Between(2, 20),
            _ if number % 4 == 3 => Sizes::Mixed,
            _ => Sizes::Near(number - 6 - (number - 4) / 4),
        };
        let data = [Random, Positive, Dominant, Range(0, 4), Random, Random, Wide, Random, Dominant, Special];
        let data = data[number as usize % data.len()];
        Self { seed: seed.wrapping_add(number.into()), sizes, data, overlap: false }
    }
}

impl Sizes {
    pub(super) fn draw(self, count: usize, constants: &[i64], rng: &mut Rng) -> Vec<i64> {
        match self {
            _ if count == 0 => Vec::new(),
            Self::Between(low, high) => {
                let mut sizes: Vec<i64> = (low..high).collect();
                rng.shuffle(&mut sizes);
                sizes.into_iter().cycle().take(count).collect()
            }
            Self::All(size) => vec![size; count],
            Self::Mixed => (0..count).map(|_| mixed(constants, rng)).collect(),
            Self::Near(turn) => {
                // Other trials have 0, 1 and 2 already.
                let far: Vec<i64> = constants.iter().copied().filter(|size| !(0..2).contains(size)).collect();
                let (constant, lap) = match far.len() as u32 {
                    0 => return Self::Mixed.draw(count, constants, rng),
                    length => (far[(turn / 3 % length) as usize], turn / 3 / length),
                };
                let near = constant.saturating_add([1, 0, -1][turn as usize % 3]);
                let past_two = constant.saturating_mul(2).saturating_add(3);
                let vary = |_| match rng.u8(..6) {
                    _ if lap == 0 => near,
                    0..2 => near,
                    2 => past_two,
                    _ => mixed(constants, rng),
                };
                (0..count).map(vary).collect()
            }
        }
    }
}

fn mixed(constants: &[i64], rng: &mut Rng) -> i64 {
    match (rng.u8(..16), rng.choice(constants)) {
        (0..3, _) => 0,
        (3..5, _) => 1,
        (5, _) => -rng.i64(1..8),
        (6..12, Some(constant)) => constant.saturating_add(rng.i64(-1..=1)),
        _ => rng.i64(2..14),
    }
}
