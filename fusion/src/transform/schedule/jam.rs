//! Unroll-and-jam, and tiles.
//!
//! Jamming a loop gives the innermost one several independent chains of arithmetic, and lets its copies share
//! loads and stores. Tiling the innermost loop keeps what the loops around it reuse in the cache.

use smallvec::SmallVec;

use super::{MAX_NODES, MIN_GAIN, Scheduler};
use crate::analysis::cost::{Iteration, Level, Levels, Statements, iterations, levels};
use crate::analysis::{Form, Nest, Node, ScopeId};
use crate::remark::{Change, Cycles};

const FACTORS: [i64; 4] = [2, ODD_FACTOR, 4, 8];
/// The most ordered chains that LLVM never packs. Other loops gain nothing by it.
const ODD_FACTOR: i64 = 3;
/// The sizes of tiles, in vectors.
const TILES: [f64; 3] = [2.0, 8.0, 32.0];
/// The most copies of a body, and the most ops of the jammed one.
const MAX_COPIES: f64 = 16.0;
const MAX_OPS: f64 = 400.0;
/// LLVM may pack so many chains into one vector.
const MIN_PACKED: f64 = 4.0;
/// Only so many loops around the innermost are jammed.
const MAX_DEPTH: usize = 3;
/// A plan with more copies or loops has to be faster by this share.
const MARGIN: f64 = 0.93;
/// Merging counts on a jam to let chains overlap again, so in a merged loop a gain of this share is enough.
const MIN_GAIN_AFTER_MERGE: f64 = 0.05;

/// What to do with the loops of a perfect nest.
#[derive(Clone, Default)]
pub(super) struct Blocking {
    /// How far out from the innermost loop each jammed one is, and its factor. Inner ones come first.
    jams: SmallVec<[(usize, i64); 2]>,
    /// The size of the innermost loop's tiles. The loop over them becomes the nest's first.
    tile: Option<i64>,
}

/// Jams one of the levels, and gives the share of the iterations that lie in full groups.
fn jam_level(levels: &mut Levels, at: usize, factor: i64) -> Option<f64> {
    let (level, left, factor) = (levels[at], (levels[at].trips as i64 % factor) as f64, factor as f64);
    levels[at] = Level { step: level.step * factor, trips: level.trips / factor, ..level };
    levels.push(Level { trips: factor, is_unrolled: true, ..level });
    (level.trips >= factor).then(|| 1.0 - left / level.trips)
}

fn suits(factor: i64, iteration: &Iteration) -> bool {
    factor != ODD_FACTOR || iteration.is_ordered_chain()
}

impl<'a> Scheduler<'_, '_, 'a> {
    /// The fastest way to block a perfect nest, and its cycles. `jammable` is about the loops around the
    /// innermost, which is the last of the levels that is not unrolled.
    pub(super) fn best_blocking(
        &self,
        statements: &Statements,
        levels: &Levels,
        jammable: &[bool],
        may_tile: bool,
    ) -> (Blocking, f64) {
        let inner = levels.iter().rposition(|level| !level.is_unrolled).expect("a nest has a loop");
        let plain = statements.cycles(&self.machine, levels);
        if statements.is_narrow(&self.machine, &levels[inner]) {
            return (Blocking::default(), plain);
        }
        let doubt = statements.doubt(&self.machine, levels);
        // Gives nothing for a plan that is not below `limit`.
        let price = |blocking: &Blocking, limit: f64| {
            let (mut levels, mut share, mut at) = (Levels::from_slice(levels), 1.0, inner);
            for &(out, factor) in &blocking.jams {
                share *= jam_level(&mut levels, inner - out, factor)?;
            }
            let copies: f64 =
                levels.iter().filter(|level| level.is_unrolled).map(|level| level.trips).product();
            (copies <= MAX_COPIES).then_some(())?;
            if let Some(tile) = blocking.tile.map(|tile| tile as f64) {
                let level = Some(levels[inner]).filter(|level| level.trips >= 2.0 * tile)?;
                levels[inner] = Level {
                    trips: tile,
                    is_constant: level.is_constant && level.trips % tile == 0.0,
                    ..level
                };
                levels.insert(
                    inner - jammable.len(),
                    Level { step: level.step * tile, trips: level.trips / tile, ..level },
                );
                at += 1;
            }
            let iteration =
                Some(statements.iteration(&levels[at], &levels)).filter(|one| one.ops <= MAX_OPS)?;
            let below =
                |cycles: f64| Some(doubt * share * cycles + (1.0 - share) * plain).filter(|&all| all < limit);
            let core = statements.core_cycles_of(&self.machine, &levels, at, &iteration);
            below(core)?;
            below(core + statements.traffic_cycles(&self.machine, &levels)).filter(|_| {
                iteration.packed_cycles(copies) == 0.0 || self.is_safe(statements, &levels, plain)
            })
        };
        let mut best = (Blocking::default(), plain);
        let consider = |best: &mut (Blocking, f64), blocking: Blocking| {
            if let Some(cycles) = price(&blocking, MARGIN * best.1) {
                *best = (blocking, cycles);
            }
        };
        let outs = || (1..=jammable.len().min(MAX_DEPTH)).filter(|out| jammable[jammable.len() - out]);
        let iteration = statements.iteration(&levels[inner], &[]);
        let factors = FACTORS.into_iter().filter(|&factor| suits(factor, &iteration));
        for (factor, out) in factors.flat_map(|factor| outs().map(move |out| (factor, out))) {
            consider(&mut best, Blocking { jams: [(out, factor)].into_iter().collect(), tile: None });
        }
        for (near, far) in
            outs().flat_map(|near| outs().filter(move |&far| far > near).map(move |far| (near, far)))
        {
            for [first, second] in [[4, 2], [2, 4], [4, 4], [8, 2], [2, 8]] {
                consider(&mut best, Blocking { jams: [(near, first), (far, second)].into(), tile: None });
            }
        }
        let lanes = (self.machine.vector / iteration.element.max(1.0)).max(1.0);
        for tile in
            TILES.into_iter().rev().filter(|_| may_tile && !jammable.is_empty() && !jammable.contains(&false))
        {
            for jams in [best.0.jams.clone(), SmallVec::new()] {
                consider(&mut best, Blocking { jams, tile: Some((tile * lanes) as i64) });
            }
        }
        best
    }

    /// Whether jammed levels take less than `plain` even if LLVM makes the worst of them.
    fn is_safe(&self, statements: &Statements, levels: &[Level], plain: f64) -> bool {
        let copies: f64 = levels.iter().filter(|level| level.is_unrolled).map(|level| level.trips).product();
        let inner = levels.iter().rfind(|level| !level.is_unrolled).expect("a nest has a loop");
        let worst = iterations(levels) / copies * statements.iteration(inner, levels).packed_cycles(copies);
        copies < MIN_PACKED
            || worst == 0.0
            || worst + statements.traffic_cycles(&self.machine, levels) < plain
    }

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
        self.best_blocking(statements, levels, jammable, may_tile)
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
        for (at, node) in nest.body.iter().enumerate() {
            let Node::Nest(inner) = node else { continue };
            if !self.is_uniform(nest, inner) {
                continue;
            }
            let inside = self.editor.space.enter_nest(inner, around);
            let (mut statements, levels) =
                (self.editor.estimator(self.machine).statements(inner), levels(self.editor.space, inside));
            statements.has_siblings = has_several && inner.band.len() == 1;
            let last = &levels[levels.len() - 1];
            let is_long = last.trips >= self.machine.long_loop() as f64;
            if statements.is_narrow(&self.machine, last)
                || is_long && statements.is_at_best(&self.machine, &levels)
            {
                continue;
            }
            let (jammable, plain) = (self.jammable(inner, around), statements.cycles(&self.machine, &levels));
            let doubt = statements.doubt(&self.machine, &levels);
            let iteration = statements.iteration(last, &[]);
            let savings = std::array::from_fn(|choice| {
                let mut levels = Levels::from_slice(&levels);
                let share =
                    if choice == 0 { Some(1.0) } else { jam_level(&mut levels, depth, FACTORS[choice - 1]) };
                let is_safe = |_: &f64| {
                    choice == 0
                        || suits(FACTORS[choice - 1], &iteration) && self.is_safe(&statements, &levels, plain)
                };
                share.filter(is_safe).map_or((Blocking::default(), 0.0), |share| {
                    let (blocking, cycles) = self.plan(inner, &statements, &levels, &jammable);
                    (blocking, share * (plain - cycles * if choice == 0 { 1.0 } else { doubt }))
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
            .fold(0, |best, choice| if cycles(choice) < MARGIN * cycles(best) { choice } else { best });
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
