//! Applies unroll-and-jam and tiles where they are legal and pay.

use super::blocking::{Blocking, FACTORS, MARGIN, best_blocking, jam_level, suits};
use super::{MAX_NODES, MIN_GAIN, Scheduler};
use crate::analysis::cost::{Levels, Statements, levels};
use crate::analysis::{Form, Nest, Node, ScopeId};
use crate::remark::{Change, Cycles};
use crate::transform::Editor;

/// Merging counts on a jam to let chains overlap again, so in a merged loop a gain of this share is enough.
const MIN_GAIN_AFTER_MERGE: f64 = 0.05;

impl<'a> Scheduler<'_, '_, 'a> {
    /// For each loop of a perfect nest but the innermost, whether it can be jammed.
    fn jammable(&mut self, nest: &Nest<'a>, scope: ScopeId) -> Vec<bool> {
        let is_jammable = |depth: usize| {
            let (range, inner) = (&nest.band[depth], &nest.band[depth + 1..]);
            range.bounds().count() == 2
                && inner.iter().all(|range| !range.parallel)
                && self.are_independent(&nest.band[depth..], range.iv)
                && self.may_sink(nest, depth, scope)
        };
        (0..nest.band.len() - 1).map(is_jammable).collect()
    }

    /// The best legal way to block a perfect nest under these levels, and its cycles.
    fn plan(
        &mut self,
        nest: &Nest<'a>,
        statements: &Statements,
        levels: &Levels,
        jammable: &[bool],
    ) -> (Blocking, f64) {
        let may_tile = nest.band.iter().all(|range| !range.parallel)
            && nest.band.last().is_some_and(|range| range.lower.len() == 1);
        best_blocking(&self.machine, statements, levels, jammable, may_tile)
    }

    pub(super) fn jam_perfect(&mut self, nest: &mut Nest<'a>, scope: ScopeId, inside: ScopeId) -> Option<()> {
        let (statements, levels) =
            (self.editor.estimator(self.machine).statements(nest), levels(self.editor.space, inside));
        (!statements.is_at_best(&self.machine, &levels)).then_some(())?;
        let jammable = self.jammable(nest, scope);
        let (blocking, after) = self.plan(nest, &statements, &levels, &jammable);
        let cycles = Cycles(statements.cycles(&self.machine, &levels), after);
        self.pays(cycles).then_some(())?;
        let mut changes = Vec::new();
        self.block(nest, &blocking, &mut changes);
        self.note(nest, changes, Some(cycles));
        Some(())
    }

    /// Jams the last loop of a band into those of the nests in its body that gain by it.
    pub(super) fn jam_outer(&mut self, nest: &mut Nest<'a>, scope: ScopeId) -> Option<()> {
        // Only the first copy of a loop with guards would be peeled.
        let has_guards = |node: &Node| matches!(node, Node::Nest(nest) if !nest.band.is_empty() && !nest.has_inner_loops() && !nest.is_perfect());
        let is_plain = nest.band.last()?.bounds().count() == 2
            && nest.carried.is_empty()
            && nest.body.iter().map(Node::size).sum::<usize>() <= MAX_NODES
            && nest.body.iter().all(|node| node.can_be_copied() && !node.any(&has_guards));
        is_plain.then_some(())?;
        let around = self.editor.space.enter_nest(nest, scope);
        let (depth, before) = (
            levels(self.editor.space, around).len() - 1,
            self.editor.estimator(self.machine).nest(nest, &nest.band, scope),
        );
        self.pays(Cycles(before, 0.0)).then_some(())?;

        // For each nest, the cycles that its best plan saves when it is on its own, and when shared by each factor.
        let mut plans: Vec<(usize, [(Blocking, f64); FACTORS.len() + 1])> = Vec::new();
        let has_several = nest.body.iter().filter(|node| node.has_loops()).nth(1).is_some();
        let mut margin = MARGIN;
        let stores_neighbours = self.stores_neighbours(nest, around);
        for (at, node) in nest.body.iter().enumerate() {
            let Node::Nest(inner) = node else { continue };
            if !self.is_uniform(nest, inner) {
                continue;
            }
            let inside = self.editor.space.enter_nest(inner, around);
            let (mut statements, levels) =
                (self.editor.estimator(self.machine).statements(inner), levels(self.editor.space, inside));
            statements.has_siblings = has_several && inner.band.len() == 1;
            statements.has_lone_results = !stores_neighbours && inner.band.len() == 1;
            let last = &levels[levels.len() - 1];
            let is_long = last.trips >= self.machine.long_loop() as f64;
            if statements.is_narrow(&self.machine, last)
                || is_long && statements.is_at_best(&self.machine, &levels)
            {
                continue;
            }
            let (jammable, plain) = (self.jammable(inner, around), statements.cycles(&self.machine, &levels));
            let iteration = statements.iteration(last, &[]);
            if iteration.is_ordered_chain() && statements.stays_unpacked(last) {
                // More chains than their latency calls for still hide more misses.
                margin = 1.0;
            }
            let savings = std::array::from_fn(|choice| {
                let mut levels = Levels::from_slice(&levels);
                let share =
                    if choice == 0 { Some(1.0) } else { jam_level(&mut levels, depth, FACTORS[choice - 1]) };
                let is_suited = |_: &f64| choice == 0 || suits(FACTORS[choice - 1], &iteration);
                share.filter(is_suited).map_or((Blocking::default(), 0.0), |share| {
                    let (blocking, cycles) = self.plan(inner, &statements, &levels, &jammable);
                    let doubt = if choice == 0 { 1.0 } else { statements.doubt(&self.machine, &levels) };
                    (blocking, share * (plain - cycles * doubt))
                })
            });
            plans.push((at, savings));
        }
        let is_shared = |savings: &[(Blocking, f64)], choice: usize| {
            savings[choice].1 - savings[0].1 > (1.0 - MARGIN) / 4.0 * before
        };
        let cycles = |choice: usize| {
            let savings = plans
                .iter()
                .map(|(_, savings)| savings[if is_shared(savings, choice) { choice } else { 0 }].1);
            before - savings.sum::<f64>()
        };
        let choice = (1..=FACTORS.len())
            .fold(0, |best, choice| if cycles(choice) < margin * cycles(best) { choice } else { best });
        let (last, cycles) = (nest.band.len() - 1, Cycles(before, cycles(choice)));
        let gain =
            if self.history.merged.contains(&nest.band[last].iv) { MIN_GAIN_AFTER_MERGE } else { MIN_GAIN };
        (choice > 0 && self.gains(cycles, gain) && self.may_sink(nest, last, scope)).then_some(())?;

        let mut changes = Vec::new();
        self.jam(nest, last, FACTORS[choice - 1], &mut changes);
        for (at, savings) in &plans {
            if let Node::Nest(inner) = &mut nest.body[*at]
                && is_shared(savings, choice)
            {
                (inner.is_shared, inner.untouched) = (true, false);
                self.block(inner, &savings[choice].0, &mut changes);
            }
        }
        self.note(nest, changes, Some(cycles));
        let inside = self.editor.space.enter_nest(nest, scope);
        self.visit(&mut nest.body, inside);
        Some(())
    }

    /// Whether the iterations of the last loop of a band store neighbouring cells of a buffer that is not contracted.
    fn stores_neighbours(&mut self, nest: &Nest<'a>, inside: ScopeId) -> bool {
        let accesses = self.editor.collector().accesses(&nest.body, inside);
        let (Editor { memory, space, .. }, iv) = (&*self.editor, nest.band[nest.band.len() - 1].iv);
        let is_contracted = |buffer| {
            let own = accesses.iter().filter(|access| access.temporary == Some(buffer));
            memory.temporary_accesses(buffer) == Some(own.count())
        };
        accesses.iter().filter(|access| access.kind.writes).any(|store| {
            let column = store.subscripts.last().and_then(Option::as_ref);
            column.is_some_and(|column| space.algebra.mentions(column, &mut |value| value == iv))
                && !store.temporary.is_some_and(is_contracted)
        })
    }

    fn block(&mut self, nest: &mut Nest<'a>, blocking: &Blocking, changes: &mut Vec<Change>) {
        let inner = nest.band.len() - 1;
        for &(out, factor) in &blocking.jams {
            self.jam(nest, inner - out, factor, changes);
        }
        if let Some(tile) = blocking.tile {
            let inner = nest.band.len() - 1;
            changes.push(Change::Tiled(self.name(&nest.band[inner]), tile));
            self.strip_mine(nest, inner, tile);
            nest.band[..=inner].rotate_right(1);
        }
    }

    fn jam(&mut self, nest: &mut Nest<'a>, depth: usize, factor: i64, changes: &mut Vec<Change>) {
        changes.push(Change::Jammed(self.name(&nest.band[depth]), factor));
        self.strip_mine(nest, depth, factor);
        (nest.band[depth + 1].form, nest.band[depth + 1].parallel) = (Form::Jammed, false);
        self.done.has_grown = true;
    }

    fn strip_mine(&mut self, nest: &mut Nest<'a>, depth: usize, size: i64) {
        let old = nest.band[depth].resolved(&self.editor.space.algebra);
        let (loops, definition) = self.editor.recount(&old, size, false);
        if self.history.merged.contains(&old.iv) {
            self.history.merged.insert(loops[0].iv);
        }
        self.editor.space.algebra.define(old.iv, definition);
        nest.band.splice(depth..=depth, loops);
    }
}
