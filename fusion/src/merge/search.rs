//! Looks for a way to line two groups up: as they stand, then interchanged, then at another pace.

use super::Place;
use super::align::{Alignment, Conflicts};
use super::group::{Group, Shape};
use super::reshape::{Pace, Variant};
use crate::function::Function;
use crate::remark::{Refusal, Reshaping};

/// Only so many loops of a band are tried as its outermost.
const MAX_LEADS: usize = 6;

pub(super) struct Plan<'a> {
    /// What to make of the earlier and of the later group first.
    pub variants: [Option<Variant<'a>>; 2],
    pub alignment: Alignment,
}

impl Plan<'_> {
    pub fn reshapings(&self) -> [Reshaping; 2] {
        [0, 1].map(|side| self.variants[side].as_ref().map(|variant| variant.reshaping).unwrap_or_default())
    }
}

struct Search<'g, 'a> {
    groups: [&'g Group<'a>; 2],
    /// For each side, the group as it stands (`None`) and its interchanged variants.
    leads: [Vec<Option<Variant<'a>>>; 2],
    place: Place,
    refusal: Refusal,
}

impl<'a> Function<'a> {
    pub(super) fn search(&mut self, groups: [&Group<'a>; 2], place: Place) -> Result<Plan<'a>, Refusal> {
        let shapes = groups.map(|group| &group.shape);
        let refusal = match self.align(shapes, &Conflicts::new(self, shapes, place.frame), place) {
            Ok(alignment) => return Ok(Plan { variants: [None, None], alignment }),
            Err(refusal) if refusal.is_misalignment() => refusal,
            Err(refusal) => return Err(refusal),
        };
        let leads = groups.map(|group| {
            // A group of several nests has no band to reshape until it has been written out.
            let depth = if group.len() == 1 { group.nests[0].band.len().min(MAX_LEADS) } else { 1 };
            let variants =
                (1..depth).filter_map(|lead| self.interchanged(&group.nests[0], lead, place.frame));
            [None].into_iter().chain(variants.map(Some)).collect::<Vec<_>>()
        });
        let mut pairs: Vec<[usize; 2]> =
            (0..leads[0].len()).flat_map(|a| (0..leads[1].len()).map(move |b| [a, b])).collect();
        pairs.sort_by_key(|[a, b]| a + b);
        let mut search = Search { groups, leads, place, refusal };
        let plan = pairs[1..].iter().find_map(|&pair| search.attempt(self, pair, [None, None]));
        plan.or_else(|| pairs.iter().find_map(|&pair| search.repace(self, pair))).ok_or(search.refusal)
    }
}

impl<'a> Search<'_, 'a> {
    fn shape(&self, side: usize, pair: [usize; 2]) -> &Shape<'a> {
        self.leads[side][pair[side]].as_ref().map_or(&self.groups[side].shape, |variant| &variant.shape)
    }

    fn attempt(
        &mut self,
        function: &Function<'a>,
        pair: [usize; 2],
        repaced: [Option<Variant<'a>>; 2],
    ) -> Option<Plan<'a>> {
        let shapes = [0, 1]
            .map(|side| repaced[side].as_ref().map_or(self.shape(side, pair), |variant| &variant.shape));
        let alignment =
            function.align(shapes, &Conflicts::new(function, shapes, self.place.frame), self.place).ok()?;
        for side in [0, 1] {
            let Some(variant) = &self.leads[side][pair[side]] else { continue };
            if !function.may_interchange(variant, self.place.frame) {
                return None;
            }
            // Strides are a fair price for a temporary as large as the nest.
            let pays = alignment.temporary_rank > Some(variant.lead) && !self.place.in_merged_loop;
            if !pays
                && !function.options.maximal
                && function.hurts_locality(self.groups[side], variant.lead, self.place.in_merged_loop)
            {
                self.refusal = Refusal::Locality;
                return None;
            }
        }
        let [first, second] = repaced;
        let variants = [(0, first), (1, second)]
            .map(|(side, repaced)| repaced.or_else(|| self.leads[side][pair[side]].take()));
        Some(Plan { variants, alignment })
    }

    /// Makes the two outermost loops move through the buffer that they conflict on at one speed.
    fn repace(&mut self, function: &mut Function<'a>, pair: [usize; 2]) -> Option<Plan<'a>> {
        let (frame, shapes) = (self.place.frame, [0, 1].map(|side| self.shape(side, pair)));
        let steps = shapes.map(|shape| shape.axis.step);
        let speeds = match Conflicts::new(function, shapes, frame).worst {
            Some((a, b)) => a.speeds(b, steps)?,
            None => [1, 1],
        };
        let is_single = |side: usize| self.groups[side].len() == 1;
        let reversed = match speeds[0].signum() == speeds[1].signum() {
            true => None,
            false => Some(
                [1, 0]
                    .into_iter()
                    .find(|&side| is_single(side) && shapes[side].is_unordered(function, frame))?,
            ),
        };
        let paces = [0, 1]
            .map(|side| Pace { reversed: reversed == Some(side), tile: speeds[1 - side].saturating_abs() });
        let starts_are_related = shapes[0].axis.start_after(&shapes[1].axis).is_some();
        let mut repaced = [None, None];
        for side in [0, 1] {
            let has_plain_start =
                matches!(&shapes[side].axis.lower[..], [start] if start.as_constant().is_some());
            let is_changed = paces[side].reversed || paces[side].tile > 1 || steps[side] > 1;
            if is_changed || !starts_are_related && !has_plain_start {
                let from = self.leads[side][pair[side]].as_ref();
                let nest = is_single(side).then(|| &self.groups[side].nests[0])?;
                repaced[side] = Some(function.repaced(nest, from, paces[side], frame)?);
            }
        }
        repaced.iter().any(Option::is_some).then(|| self.attempt(function, pair, repaced))?
    }
}
