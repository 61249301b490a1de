//! Other ways to write one nest, which may line up with a partner where the nest itself does not.

use affirun_ir::Value;

use super::axis::Axis;
use super::group::{Group, Shape};
use crate::analysis::cost::Machine;
use crate::analysis::{Algebra, Bounds, Linear, Loop, Nest, ScopeId, Space, may_interchange};
use crate::remark::Reshaping;
use crate::transform::Editor;

/// Each tiling adds a level of loops that may be tiled in turn. That stops this many scopes down.
const MAX_TILING_DEPTH: usize = 24;
/// The cost of strides depends on more than the model knows, so an interchange has to pay with room to spare.
const INTERCHANGE_DOUBT: f64 = 1.4;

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
    ) -> Option<Box<Self>> {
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
        Some(Box::new(Self { band, definition: None, shape, moved, reshaping }))
    }

    /// The nest, or an interchanged variant of it, with its outermost loop reversed or tiled.
    pub fn reindexed(
        editor: &mut Editor<'_, 'a>,
        machine: Machine,
        nest: &Nest<'a>,
        from: Option<&Variant<'a>>,
        reindexing: Reindexing,
        scope: ScopeId,
    ) -> Option<Box<Self>> {
        let mut band = from.map_or(&nest.band, |variant| &variant.band).clone();
        let old = band[0].resolved(&editor.space.algebra);

        let most_trips = Axis::common_trips(&[&Axis::new(&old)], editor.space, scope);
        let has_room = editor.space.outwards(scope).count() < MAX_TILING_DEPTH;
        let fills_a_tile =
            reindexing.tile == 1 || has_room && most_trips.is_none_or(|trips| trips > reindexing.tile);
        if old.lower.len() > 1
            || nest.has_reductions()
            || reindexing.reversed && old.upper.len() > 1
            || !fills_a_tile
        {
            return None;
        }
        let (loops, definition) = editor.recount(&old, reindexing.tile, reindexing.reversed);
        band.splice(..1, loops);
        editor.space.algebra.define(old.iv, definition.clone());
        let mut shape = shape_with(editor, nest, &band, scope);
        shape.price(editor, machine, nest, &band);
        // LLVM seldom vectorises a loop over small tiles.
        shape.iteration.iter_mut().for_each(|iteration| iteration.is_scalar |= reindexing.tile > 1);
        editor.space.algebra.undefine(old.iv);
        let moved = from.map_or(0, |variant| variant.moved);
        let reshaping =
            Reshaping { interchanged: moved > 0, reversed: reindexing.reversed, tiled: reindexing.tile > 1 };
        Some(Box::new(Self { band, definition: Some((old.iv, definition)), shape, moved, reshaping }))
    }

    /// How much longer it takes than the nest itself, which takes `before`.
    pub fn extra_cycles(
        &self,
        editor: &mut Editor<'_, 'a>,
        machine: Machine,
        nest: &Nest<'a>,
        before: f64,
        scope: ScopeId,
    ) -> f64 {
        self.definition.iter().for_each(|(iv, form)| editor.space.algebra.define(*iv, form.clone()));
        let after = editor.estimator(machine).merged_nest(nest, &self.band, scope);
        self.definition.iter().for_each(|(iv, _)| editor.space.algebra.undefine(*iv));
        after * if self.reshaping.interchanged { INTERCHANGE_DOUBT } else { 1.0 } - before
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
