//! Other ways to write one nest, which may line up with a partner where the nest itself does not.

use affirun_ir::{AffineBinary, Value};

use super::axis::Axis;
use super::group::{Group, Shape};
use crate::dependence::{Access, FrameId, Query};
use crate::function::Function;
use crate::index::Linear;
use crate::integer::Interval;
use crate::remark::Reshaping;
use crate::tree::{Bounds, Loop, Nest};

/// The solver is asked about at most this many pairs of accesses for one interchange.
const EXACT_PAIRS: usize = 64;
/// Each tiling adds a level of loops that may be tiled in turn. That stops this many frames down.
const MAX_TILING_DEPTH: usize = 24;
/// A nest with this many iterations is taken to outgrow the cache.
const LARGE_NEST: i64 = 1 << 16;

/// A nest with another band, and the same body.
pub(super) struct Variant<'a> {
    band: Vec<Loop<'a>>,
    /// The old first induction variable in terms of the new ones.
    definition: Option<(Value, Linear)>,
    pub shape: Shape<'a>,
    /// Which of the nest's loops is now outermost.
    pub lead: usize,
    pub reshaping: Reshaping,
}

/// A new count for a loop's iterations: from zero, in steps of one, perhaps backwards, perhaps in tiles.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub reversed: bool,
    pub tile: i64,
}

impl<'a> Variant<'a> {
    pub fn adopt(self, group: &mut Group<'a>, function: &mut Function) {
        (group.nests[0].band, group.shape) = (self.band, self.shape);
        if let Some((iv, definition)) = self.definition {
            function.algebra.define(iv, definition);
        }
    }
}

impl<'a> Function<'a> {
    /// The nest with its loop number `lead` outermost. [`Function::may_interchange`] says whether that is legal.
    pub(super) fn interchanged(
        &mut self,
        nest: &Nest<'a>,
        lead: usize,
        frame: FrameId,
    ) -> Option<Variant<'a>> {
        let passed = &nest.band[..lead];
        let is_passed = &mut |value| passed.iter().any(|range| range.iv == value);
        let is_movable =
            |bound: &Linear| !self.algebra.mentions(bound, is_passed) && !self.algebra.may_trap(bound);
        let bounds: Bounds = nest.band[lead].bounds().map(|bound| self.algebra.resolve(bound)).collect();
        if !nest.carried.is_empty() || !bounds.iter().all(is_movable) {
            return None;
        }
        let mut band = nest.band.clone();
        band[..=lead].rotate_right(1);
        let shape = self.shape_with(nest, &band, frame);
        Some(Variant {
            band,
            definition: None,
            shape,
            lead,
            reshaping: Reshaping { interchanged: true, ..Reshaping::default() },
        })
    }

    /// The nest, or an interchanged variant of it, with its outermost loop at another pace.
    pub(super) fn repaced(
        &mut self,
        nest: &Nest<'a>,
        from: Option<&Variant<'a>>,
        pace: Pace,
        frame: FrameId,
    ) -> Option<Variant<'a>> {
        let mut band = from.map_or(&nest.band, |variant| &variant.band).clone();
        let old = band[0].resolved(&self.algebra);
        let [start] = &old.lower[..] else { return None };
        let most_trips = Axis::common_trips(&[&Axis::new(&old)], self, frame);
        let has_room = self.frames.outwards(frame).count() < MAX_TILING_DEPTH;
        let fills_a_tile = pace.tile == 1 || has_room && most_trips.is_none_or(|trips| trips > pace.tile);
        if nest.has_reductions() || pace.reversed && old.upper.len() > 1 || !fills_a_tile {
            return None;
        }
        let divide = |length: Linear, by: i64| self.algebra.binary(AffineBinary::CeilDiv, length, by.into());
        let trips: Bounds = old.upper.iter().map(|upper| divide(upper.minus(start), old.step)).collect();
        let counter = |iv, upper| Loop { iv, lower: [0.into()].into(), upper, step: 1, ..old };

        let outer = self.values.duplicate(old.iv);
        band[0] = counter(outer, trips.iter().map(|trips| divide(trips.clone(), pace.tile)).collect());
        let mut count = Linear::from(outer).times(pace.tile);
        if pace.tile > 1 {
            let inner = self.values.duplicate(old.iv);
            let has_partial_tile =
                |trips: &&Linear| trips.as_constant().is_none_or(|trips| trips % pace.tile != 0);
            let left = trips.iter().filter(has_partial_tile).map(|trips| trips.minus(&count));
            band.insert(1, counter(inner, [pace.tile.into()].into_iter().chain(left).collect()));
            count = count.plus_times(&inner.into(), 1);
        }
        if pace.reversed {
            count = trips[0].minus(&count).plus(-1);
        }
        let definition = start.clone().plus_times(&count, old.step);
        self.algebra.define(old.iv, definition.clone());
        let shape = self.shape_with(nest, &band, frame);
        self.algebra.undefine(old.iv);
        let lead = from.map_or(0, |variant| variant.lead);
        let reshaping = Reshaping { interchanged: lead > 0, reversed: pace.reversed, tiled: pace.tile > 1 };
        Some(Variant { band, definition: Some((old.iv, definition)), shape, lead, reshaping })
    }

    fn shape_with(&mut self, nest: &Nest<'a>, band: &[Loop<'a>], frame: FrameId) -> Shape<'a> {
        let (lead, inside) = self.enter(&nest.guard, band, frame);
        let mut accesses = Vec::new();
        self.survey_inside(nest, inside, &mut accesses);
        Shape::new(self, nest, band.len(), lead, accesses)
    }

    /// Whether an interchange keeps every dependence, and every parallel loop free of races.
    pub(super) fn may_interchange(&self, variant: &Variant, frame: FrameId) -> bool {
        let (lead, passed) = (&variant.band[0], &variant.band[1..=variant.lead]);
        if passed.iter().all(|range| range.parallel) && lead.parallel
            || variant.shape.summary.is_parallel(self, lead.step, frame)
        {
            return true;
        }
        let member = &variant.shape.members[0];
        let shared = || member.accesses.iter().filter(|access| !self.is_private(access, member.lead));
        let pairs = shared().flat_map(|a| shared().map(move |b| (a, b)));
        let mut conflicts =
            pairs.filter(|(a, b)| a.root == b.root && a.touch.conflicts_with(b.touch)).enumerate();
        // A dependence is reversed when it goes forwards in the first passed loop in which it moves,
        // and backwards in the new outermost loop.
        !lead.parallel
            && conflicts.all(|(count, (a, b))| {
                let mut query = Query::conflict(self, [(a, member.lead), (b, member.lead)]);
                query = apart(query, lead, Interval::new(Some(1), None));
                count < EXACT_PAIRS
                    && passed.iter().all(|range| {
                        let forwards = apart(query.clone(), range, Interval::new(None, Some(-1)));
                        query = apart(query.clone(), range, Interval::ZERO);
                        forwards.proves_impossible()
                    })
            })
    }

    /// Whether an interchange makes a large nest stride through more buffers in its innermost loop.
    /// A nest of unknown size counts as large if `when_unknown`.
    pub(super) fn hurts_locality(&self, group: &Group, lead: usize, when_unknown: bool) -> bool {
        let (nest, accesses) = (&group.nests[0], &group.shape.members[0].accesses);
        if lead + 1 != nest.band.len() || nest.has_inner_loops() {
            return false;
        }
        let size = nest.band.iter().try_fold(1_i64, |size, range| Some(size.saturating_mul(range.trips()?)));
        let strides_by = |iv: Value| {
            let moves_across_rows = |access: &&Access| {
                let mut rows = access.subscripts.iter().rev().skip(1).flatten();
                rows.any(|row| self.algebra.mentions(row, &mut |value| value == iv))
            };
            accesses.iter().filter(moves_across_rows).count()
        };
        size.map_or(when_unknown, |size| size >= LARGE_NEST)
            && strides_by(nest.band[lead - 1].iv) > strides_by(nest.band[lead].iv)
    }
}

/// Requires that the first execution's iteration of a loop less the second's lies in `interval`.
fn apart<'f, 'a>(query: Query<'f, 'a>, range: &Loop, interval: Interval) -> Query<'f, 'a> {
    query.with_difference([&range.iv.into(), &range.iv.into()], interval)
}
