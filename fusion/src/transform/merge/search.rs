//! Looks for a way to line two groups up: as they stand, then interchanged, then reversed or tiled.

use affirun_ir::Value;

use super::Place;
use super::align::{Alignment, Conflicts, align};
use super::benefit::Proposal;
use super::group::{Group, Shape};
use super::reshape::{Reindexing, Variant};
use crate::Options;
use crate::analysis::cost::Machine;
use crate::remark::{Refusal, Reshaping};
use crate::transform::Editor;

/// Only so many loops of a band are tried as its outermost.
const MAX_BAND: usize = 6;

pub(super) struct Plan<'a> {
    /// What to make of the earlier and of the later group first.
    pub variants: [Option<Box<Variant<'a>>>; 2],
    pub alignment: Alignment,
}

impl Plan<'_> {
    pub fn reshapings(&self) -> [Reshaping; 2] {
        [0, 1].map(|side| self.variants[side].as_ref().map(|variant| variant.reshaping).unwrap_or_default())
    }
}

struct Search<'g, 'a> {
    options: &'g Options,
    groups: [&'g Group<'a>; 2],
    /// For each side, the group as it stands (`None`) and its interchanged variants.
    orders: [Vec<Option<Box<Variant<'a>>>>; 2],
    buffer: Value,
    place: Place,
    refusal: Refusal,
}

pub(super) fn search<'a>(
    editor: &mut Editor<'_, 'a>,
    options: &Options,
    groups: [&Group<'a>; 2],
    buffer: Value,
    place: Place,
) -> Result<Plan<'a>, Refusal> {
    let shapes = groups.map(|group| &group.shape);
    let refusal = match align(editor.space, options, shapes, place) {
        Ok(alignment) => {
            Proposal { groups, variants: [None; 2], alignment: &alignment, buffer, place }
                .weigh(editor, options)?;
            return Ok(Plan { variants: [None, None], alignment });
        }
        Err(refusal) if refusal.is_misalignment() => refusal,
        Err(refusal) => return Err(refusal),
    };
    let orders = groups.map(|group| {
        // A group of several nests has no band to reshape until it has been written out.
        let depth = if group.len() == 1 { group.nests[0].band.len().min(MAX_BAND) } else { 1 };
        let variants =
            (1..depth).filter_map(|moved| Variant::interchanged(editor, &group.nests[0], moved, place.scope));
        [None].into_iter().chain(variants.map(Some)).collect::<Vec<_>>()
    });
    let mut pairs: Vec<[usize; 2]> =
        (0..orders[0].len()).flat_map(|a| (0..orders[1].len()).map(move |b| [a, b])).collect();
    pairs.sort_by_key(|[a, b]| a + b);
    let mut search = Search { options, groups, orders, buffer, place, refusal };
    let plan = pairs[1..].iter().find_map(|&pair| search.attempt(editor, pair, [None, None]));
    plan.or_else(|| pairs.iter().find_map(|&pair| search.reindex(editor, pair))).ok_or(search.refusal)
}

impl<'a> Search<'_, 'a> {
    fn shape(&self, side: usize, pair: [usize; 2]) -> &Shape<'a> {
        self.orders[side][pair[side]].as_ref().map_or(&self.groups[side].shape, |variant| &variant.shape)
    }

    fn attempt(
        &mut self,
        editor: &mut Editor<'_, 'a>,
        pair: [usize; 2],
        reindexed: [Option<Box<Variant<'a>>>; 2],
    ) -> Option<Plan<'a>> {
        let shapes = [0, 1]
            .map(|side| reindexed[side].as_ref().map_or(self.shape(side, pair), |variant| &variant.shape));
        let alignment = align(editor.space, self.options, shapes, self.place).ok()?;
        let interchanged = [0, 1].map(|side| self.orders[side][pair[side]].as_deref());
        interchanged
            .iter()
            .flatten()
            .all(|variant| variant.is_legal(editor.space, self.place.scope))
            .then_some(())?;
        let variants = [0, 1].map(|side| reindexed[side].as_deref().or(interchanged[side]));
        let proposal = Proposal {
            groups: self.groups,
            variants,
            alignment: &alignment,
            buffer: self.buffer,
            place: self.place,
        };
        if let Err(refusal) = proposal.weigh(editor, self.options) {
            self.refusal = refusal;
            return None;
        }
        let [first, second] = reindexed;
        let variants = [(0, first), (1, second)]
            .map(|(side, reindexed)| reindexed.or_else(|| self.orders[side][pair[side]].take()));
        Some(Plan { variants, alignment })
    }

    /// Makes the two outermost loops move through the buffer that they conflict on at one rate.
    fn reindex(&mut self, editor: &mut Editor<'_, 'a>, pair: [usize; 2]) -> Option<Plan<'a>> {
        let (scope, shapes) = (self.place.scope, [0, 1].map(|side| self.shape(side, pair)));
        let steps = shapes.map(|shape| shape.axis.step);
        let rates = match Conflicts::new(editor.space, shapes, scope).worst {
            Some((a, b)) => a.rates(b, steps)?,
            None => [1, 1],
        };
        let is_single = |side: usize| self.groups[side].len() == 1;
        let reversed = match rates[0].signum() == rates[1].signum() {
            true => None,
            false => Some(
                [1, 0]
                    .into_iter()
                    .find(|&side| is_single(side) && shapes[side].is_unordered(editor.space, scope))?,
            ),
        };
        let reindexings = [0, 1].map(|side| Reindexing {
            reversed: reversed == Some(side),
            tile: rates[1 - side].saturating_abs(),
        });
        let starts_are_related = shapes[0].axis.start_after(&shapes[1].axis).is_some();
        let mut reindexed = [None, None];
        for side in [0, 1] {
            let has_plain_start =
                matches!(&shapes[side].axis.lower[..], [start] if start.as_constant().is_some());
            let is_changed = reindexings[side].reversed || reindexings[side].tile > 1 || steps[side] > 1;
            if is_changed || !starts_are_related && !has_plain_start {
                let from = self.orders[side][pair[side]].as_deref();
                let nest = is_single(side).then(|| &self.groups[side].nests[0])?;
                reindexed[side] = Some(Variant::reindexed(
                    editor,
                    Machine::new(self.options),
                    nest,
                    from,
                    reindexings[side],
                    scope,
                )?);
            }
        }
        reindexed.iter().any(Option::is_some).then(|| self.attempt(editor, pair, reindexed))?
    }
}
