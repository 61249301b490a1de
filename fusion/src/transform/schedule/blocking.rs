//! Finds the best jams and tiles for a perfect nest, by the cost model alone.
//!
//! Jamming a loop gives the innermost one several independent chains of arithmetic, and lets its copies share
//! loads and stores. Tiling the innermost loop keeps what the loops around it reuse in the cache.

use smallvec::SmallVec;

use crate::analysis::cost::{Iteration, Level, Levels, Machine, Statements};

pub(super) const FACTORS: [i64; 4] = [2, ODD_FACTOR, 4, 8];
/// The most ordered chains that LLVM never packs. Other loops gain nothing by it.
const ODD_FACTOR: i64 = 3;
/// The sizes of tiles, in vectors.
const TILES: [f64; 3] = [2.0, 8.0, 32.0];
/// The most copies of a body, and the most ops of the jammed one.
const MAX_COPIES: f64 = 16.0;
const MAX_OPS: f64 = 400.0;
/// Only so many loops around the innermost are jammed.
const MAX_DEPTH: usize = 3;
/// A plan with more copies or loops has to be faster by this share.
pub(super) const MARGIN: f64 = 0.93;

/// What to do with the loops of a perfect nest.
#[derive(Clone, Default)]
pub(in crate::transform) struct Blocking {
    /// How far out from the innermost loop each jammed one is, and its factor. Inner ones come first.
    pub jams: SmallVec<[(usize, i64); 2]>,
    /// The size of the innermost loop's tiles. The loop over them becomes the nest's first.
    pub tile: Option<i64>,
}

/// Jams one of the levels, and gives the share of the iterations that lie in full groups.
pub(super) fn jam_level(levels: &mut Levels, at: usize, factor: i64) -> Option<f64> {
    let (level, left, factor) = (levels[at], (levels[at].trips as i64 % factor) as f64, factor as f64);
    levels[at] = Level { step: level.step * factor, trips: level.trips / factor, ..level };
    levels.push(Level { trips: factor, is_unrolled: true, ..level });
    (level.trips >= factor).then(|| 1.0 - left / level.trips)
}

pub(super) fn suits(factor: i64, iteration: &Iteration) -> bool {
    factor != ODD_FACTOR || iteration.is_ordered_chain()
}

/// The fastest way to block a perfect nest, and its cycles. `jammable` is about the loops around the
/// innermost, which is the last of the levels that is not unrolled.
pub(in crate::transform) fn best_blocking(
    machine: &Machine,
    statements: &Statements,
    levels: &Levels,
    jammable: &[bool],
    may_tile: bool,
) -> (Blocking, f64) {
    let inner = levels.iter().rposition(|level| !level.is_unrolled).expect("a nest has a loop");
    let plain = statements.cycles(machine, levels);
    if statements.is_narrow(machine, &levels[inner]) {
        return (Blocking::default(), plain);
    }
    // Gives nothing for a plan that is not below `limit`.
    let price = |blocking: &Blocking, limit: f64| {
        let (mut levels, mut share, mut at) = (Levels::from_slice(levels), 1.0, inner);
        for &(out, factor) in &blocking.jams {
            share *= jam_level(&mut levels, inner - out, factor)?;
        }
        let copies: f64 = levels.iter().filter(|level| level.is_unrolled).map(|level| level.trips).product();
        (copies <= MAX_COPIES).then_some(())?;
        if let Some(tile) = blocking.tile.map(|tile| tile as f64) {
            let level = Some(levels[inner]).filter(|level| level.trips >= 2.0 * tile)?;
            levels[inner] =
                Level { trips: tile, is_constant: level.is_constant && level.trips % tile == 0.0, ..level };
            levels.insert(
                inner - jammable.len(),
                Level { step: level.step * tile, trips: level.trips / tile, ..level },
            );
            at += 1;
        }
        let iteration = Some(statements.iteration(&levels[at], &levels)).filter(|one| one.ops <= MAX_OPS)?;
        let doubt = iteration.doubt(machine, &levels[at]);
        let below =
            |cycles: f64| Some(doubt * share * cycles + (1.0 - share) * plain).filter(|&all| all < limit);
        let core = statements.core_cycles_of(machine, &levels, at, &iteration);
        below(core)?;
        below(core + statements.traffic_cycles(machine, &levels))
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
    let lanes = (machine.vector / iteration.element.max(1.0)).max(1.0);
    for tile in
        TILES.into_iter().rev().filter(|_| may_tile && !jammable.is_empty() && !jammable.contains(&false))
    {
        for jams in [best.0.jams.clone(), SmallVec::new()] {
            consider(&mut best, Blocking { jams, tile: Some((tile * lanes) as i64) });
        }
    }
    best
}
