//! Chooses the innermost loop of a perfect nest.

use std::cell::LazyCell;

use super::{MIN_GAIN, Scheduler, best_blocking};
use crate::analysis::cost::{Levels, levels};
use crate::analysis::{Form, Nest, ScopeId};
use crate::remark::{Change, Cycles};

/// The longest loop that is unrolled, and the most copies of a body that unrolling makes.
const MAX_UNROLLED_TRIPS: i64 = 7;
const MAX_COPIES: i64 = 49;

impl<'a> Scheduler<'_, '_, 'a> {
    /// Unrolls short innermost loops that reduce, such as those over a filter, so that the next can be vectorised.
    pub(super) fn unroll(&mut self, nest: &mut Nest<'a>, inside: ScopeId) -> Option<()> {
        let (statements, levels) =
            (self.editor.estimator(self.machine).statements(nest), levels(self.editor.space, inside));
        let (mut copies, mut changes) = (1, Vec::new());
        let most =
            MAX_COPIES.min(self.machine.unroll_threshold.max(64.0) as i64 / nest.body.len().max(1) as i64);
        let with_a_loop_outside = levels.iter().skip(1).rev();
        for (depth, level) in (0..nest.band.len()).rev().zip(with_a_loop_outside) {
            let range = &nest.band[depth];
            match range.trips() {
                Some(trips @ 2..=MAX_UNROLLED_TRIPS)
                    if copies * trips <= most && !range.parallel && statements.reduces_along(level) =>
                {
                    copies *= trips
                }
                _ => break,
            }
            changes.push(Change::Unrolled(self.name(range)));
            nest.band[depth].form = Form::Unrolled;
        }
        (copies > 1).then(|| {
            self.done.has_grown = true;
            self.note(nest, changes, None);
        })
    }

    /// Makes another loop innermost, if that is faster once each order has been jammed and tiled.
    pub(super) fn interchange(&mut self, nest: &mut Nest<'a>, scope: ScopeId, inside: ScopeId) -> Option<()> {
        let (statements, levels) =
            (self.editor.estimator(self.machine).statements(nest), levels(self.editor.space, inside));
        let (first, last) = (levels.len() - nest.band.len(), nest.band.len() - 1);
        if statements.is_at_best(&self.machine, &levels) {
            return None;
        }
        let price =
            |levels: &Levels| best_blocking(&self.machine, &statements, levels, &vec![true; last], true).1;
        // The present order may be better than it seems, too.
        let trust = statements.doubt(&self.machine, &levels).sqrt().recip();
        let (before, blocked) =
            (statements.cycles(&self.machine, &levels), LazyCell::new(|| trust * price(&levels)));
        let sunk = (0..last).map(|depth| {
            let mut order = levels.clone();
            order[first + depth..].rotate_left(1);
            // A jammed plan, which nearly all of these are, holds the doubt once already.
            (depth, Cycles(before, statements.doubt(&self.machine, &order).sqrt() * price(&order)))
        });
        let mut sunk: Vec<_> =
            sunk.filter(|&(_, cycles)| self.pays(cycles) && cycles.1 < (1.0 - MIN_GAIN) * *blocked).collect();
        sunk.sort_by(|(_, a), (_, b)| a.1.total_cmp(&b.1));
        let (depth, cycles) = sunk.into_iter().find(|&(depth, _)| {
            self.are_independent(&nest.band[depth..], nest.band[depth].iv)
                && self.may_sink(nest, depth, scope)
        })?;
        self.note(nest, vec![Change::Innermost(self.name(&nest.band[depth]))], Some(cycles));
        nest.band[depth..].rotate_left(1);
        Some(())
    }
}
