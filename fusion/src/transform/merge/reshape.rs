//! Other ways to write one nest, which may line up with a partner where the nest itself does not.

use affirun_ir::{AffineBinary, Value};

use super::axis::Axis;
use super::group::{Group, Shape};
use crate::analysis::{Access, Algebra, Bounds, Linear, Loop, Nest, ScopeId, Space, may_interchange};
use crate::remark::Reshaping;
use crate::transform::Editor;

/// Each tiling adds a level of loops that may be tiled in turn. That stops this many scopes down.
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
    pub moved: usize,
    pub reshaping: Reshaping,
}

/// A new count for a loop's iterations: from zero, in steps of one, perhaps backwards, perhaps in tiles.
#[derive(Clone, Copy)]
pub(super) struct Reindexing {
    pub reversed: bool,
    pub tile: i64,
}

impl<'a> Variant<'a> {
    pub fn adopt(self, group: &mut Group<'a>, algebra: &mut Algebra) {
        (group.nests[0].band, group.shape) = (self.band, self.shape);
        if let Some((iv, definition)) = self.definition {
            algebra.define(iv, definition);
        }
    }

    /// The nest with its loop number `moved` outermost. [`Self::is_legal`] says whether that is legal.
    pub fn interchanged(
        editor: &mut Editor<'_, 'a>,
        nest: &Nest<'a>,
        moved: usize,
        scope: ScopeId,
    ) -> Option<Self> {
        let passed = &nest.band[..moved];
        let is_passed = &mut |value| passed.iter().any(|range| range.iv == value);
        let is_movable = |bound: &Linear| {
            !editor.space.algebra.mentions(bound, is_passed) && !editor.space.algebra.may_trap(bound)
        };
        let bounds: Bounds =
            nest.band[moved].bounds().map(|bound| editor.space.algebra.resolve(bound)).collect();
        if !nest.carried.is_empty() || !bounds.iter().all(is_movable) {
            return None;
        }
        let mut band = nest.band.clone();
        band[..=moved].rotate_right(1);
        let shape = shape_with(editor, nest, &band, scope);
        let reshaping = Reshaping { interchanged: true, ..Reshaping::default() };
        Some(Self { band, definition: None, shape, moved, reshaping })
    }

    /// The nest, or an interchanged variant of it, with its outermost loop reversed or tiled.
    pub fn reindexed(
        editor: &mut Editor<'_, 'a>,
        nest: &Nest<'a>,
        from: Option<&Variant<'a>>,
        reindexing: Reindexing,
        scope: ScopeId,
    ) -> Option<Self> {
        let mut band = from.map_or(&nest.band, |variant| &variant.band).clone();
        let old = band[0].resolved(&editor.space.algebra);
        let [start] = &old.lower[..] else { return None };
        let most_trips = Axis::common_trips(&[&Axis::new(&old)], editor.space, scope);
        let has_room = editor.space.outwards(scope).count() < MAX_TILING_DEPTH;
        let fills_a_tile =
            reindexing.tile == 1 || has_room && most_trips.is_none_or(|trips| trips > reindexing.tile);
        if nest.has_reductions() || reindexing.reversed && old.upper.len() > 1 || !fills_a_tile {
            return None;
        }
        let divide =
            |length: Linear, by: i64| editor.space.algebra.binary(AffineBinary::CeilDiv, length, by.into());
        let trips: Bounds = old.upper.iter().map(|upper| divide(upper.minus(start), old.step)).collect();
        let counter = |iv, upper| Loop { iv, lower: [0.into()].into(), upper, step: 1, ..old };

        let outer = editor.values.duplicate(old.iv);
        band[0] = counter(outer, trips.iter().map(|trips| divide(trips.clone(), reindexing.tile)).collect());
        let mut count = Linear::from(outer).times(reindexing.tile);
        if reindexing.tile > 1 {
            let inner = editor.values.duplicate(old.iv);
            let has_partial_tile =
                |trips: &&Linear| trips.as_constant().is_none_or(|trips| trips % reindexing.tile != 0);
            let left = trips.iter().filter(has_partial_tile).map(|trips| trips.minus(&count));
            band.insert(1, counter(inner, [reindexing.tile.into()].into_iter().chain(left).collect()));
            count = count.plus_times(&inner.into(), 1);
        }
        if reindexing.reversed {
            count = trips[0].minus(&count).plus(-1);
        }
        let definition = start.clone().plus_times(&count, old.step);
        editor.space.algebra.define(old.iv, definition.clone());
        let shape = shape_with(editor, nest, &band, scope);
        editor.space.algebra.undefine(old.iv);
        let moved = from.map_or(0, |variant| variant.moved);
        let reshaping =
            Reshaping { interchanged: moved > 0, reversed: reindexing.reversed, tiled: reindexing.tile > 1 };
        Some(Self { band, definition: Some((old.iv, definition)), shape, moved, reshaping })
    }

    /// Whether its interchange is legal.
    pub fn is_legal(&self, space: &Space, scope: ScopeId) -> bool {
        let member = &self.shape.members[0];
        may_interchange(space, &member.accesses, member.outer, &self.band[1..=self.moved], scope)
    }
}

fn shape_with<'a>(
    editor: &mut Editor<'_, 'a>,
    nest: &Nest<'a>,
    band: &[Loop<'a>],
    scope: ScopeId,
) -> Shape<'a> {
    let (outer, accesses) = editor.collector().nest(nest, band, scope);
    Shape::new(editor.space, nest, band.len(), outer, accesses)
}

/// Whether an interchange makes a large nest stride through more buffers in its innermost loop.
/// A nest of unknown size counts as large if `when_unknown`.
pub(super) fn hurts_locality(algebra: &Algebra, group: &Group, moved: usize, when_unknown: bool) -> bool {
    let (nest, accesses) = (&group.nests[0], &group.shape.members[0].accesses);
    if moved + 1 != nest.band.len() || nest.has_inner_loops() {
        return false;
    }
    let size = nest.band.iter().try_fold(1_i64, |size, range| Some(size.saturating_mul(range.trips()?)));
    let strides_by = |iv: Value| {
        let moves_across_rows = |access: &&Access| {
            let mut rows = access.subscripts.iter().rev().skip(1).flatten();
            rows.any(|row| algebra.mentions(row, &mut |value| value == iv))
        };
        accesses.iter().filter(moves_across_rows).count()
    };
    size.map_or(when_unknown, |size| size >= LARGE_NEST)
        && strides_by(nest.band[moved - 1].iv) > strides_by(nest.band[moved].iv)
}
