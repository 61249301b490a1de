//! Bytes read as choices.
//!
//! Each part of a program reads from a section of fixed length, so a part that makes more or fewer choices
//! does not shift those of the next. A zero byte is always the plainest choice, and is what input that
//! ends early is padded with.

use std::ops::RangeInclusive;

use crate::{Feature, Features};

/// The input, and the swarm configuration that its first bytes stand for.
pub(super) struct Choices<'a> {
    bytes: &'a [u8],
    position: usize,
    section_end: usize,
    allowed: Features,
    enabled: Features,
    /// The features that the program has so far.
    pub used: Features,
}

impl<'a> Choices<'a> {
    /// How many bytes the swarm configuration of an affine program takes.
    pub const SWARM: usize = 64;

    /// Draws which of `features` are enabled. Those that are `favoured` always are, if they are `allowed`.
    pub fn new(bytes: &'a [u8], features: &[Feature], allowed: Features, favoured: Features) -> Self {
        let (enabled, used) = (Features::NONE, Features::NONE);
        let mut choices = Self { bytes, position: 0, section_end: usize::MAX, allowed, enabled, used };
        // Sparse programs are where a pass goes furthest, and dense ones are where features meet.
        let density = choices.one_of(&[50, 50, 75, 100, 100, 125]);
        for &feature in features {
            let share = u16::from(feature.share()) * density / 100;
            if (choices.chance(share as u8) || favoured.contains(feature)) && allowed.contains(feature) {
                choices.enable(feature);
            }
        }
        choices.position = choices.position.max(Self::SWARM);
        choices
    }

    /// Starts a section of `length` bytes, and gives what [`Choices::leave`] needs.
    pub fn enter(&mut self, length: usize) -> usize {
        debug_assert!(self.position + length <= self.section_end, "a section is too short for its parts");
        std::mem::replace(&mut self.section_end, self.position + length)
    }

    /// Skips the bytes that the section has left.
    pub fn leave(&mut self, outer_end: usize) {
        self.position = std::mem::replace(&mut self.section_end, outer_end);
    }

    pub fn byte(&mut self) -> u8 {
        debug_assert!(self.position < self.section_end, "a section is too short for its choices");
        self.position += 1;
        self.bytes.get(self.position - 1).copied().unwrap_or(0)
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.below(100) + usize::from(percent) >= 100
    }

    /// A number below `count`, or 0 if there is none.
    pub fn below(&mut self, count: usize) -> usize {
        usize::from(self.byte()) * count / 256
    }

    /// A number in `range`, or its start if it is empty.
    pub fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        let count = (range.end() - range.start() + 1).max(0);
        range.start() + self.below(count as usize) as i64
    }

    pub fn one_of<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// The numbers below `count`, in some order.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        (1..count).rev().for_each(|last| order.swap(last, last - self.below(last + 1)));
        order
    }

    pub fn enable(&mut self, feature: Feature) {
        self.enabled = self.enabled.with(feature);
    }

    /// Whether the user has left `feature` on, whatever the swarm configuration says.
    pub fn allows(&self, feature: Feature) -> bool {
        self.allowed.contains(feature)
    }

    pub fn enabled(&self, feature: Feature) -> bool {
        self.enabled.contains(feature)
    }

    /// Whether to try `feature` here. The caller calls [`Choices::note`] if it works out.
    pub fn wants(&mut self, feature: Feature, percent: u8) -> bool {
        self.chance(percent) && self.enabled(feature)
    }

    /// Whether to use `feature` here, where that cannot fail.
    pub fn takes(&mut self, feature: Feature, percent: u8) -> bool {
        let wanted = self.wants(feature, percent);
        if wanted {
            self.note(feature);
        }
        wanted
    }

    /// The first of `options` that is wanted. Each has its own byte, so the fewer are enabled, the more
    /// often each of those is chosen.
    pub fn first_wanted(&mut self, options: &[(Feature, u8)]) -> Option<Feature> {
        options.iter().fold(None, |first, &(feature, percent)| {
            let wanted = self.wants(feature, percent);
            first.or(wanted.then_some(feature))
        })
    }

    pub fn note(&mut self, feature: Feature) {
        self.used = self.used.with(feature);
    }
}
