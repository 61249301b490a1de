//! The lines that a loop body moves through each cache.
//!
//! A cache keeps what one iteration of a loop touches for the next, if all of that fits. So the misses are
//! the lines of the outermost loop whose iterations fit, times the runs of that loop.

use smallvec::SmallVec;

use super::machine::Cache;
use super::statements::Reference;
use super::{Level, Machine, iterations};

/// The lines that a cache can hold whose addresses fall into one set.
const WAYS: f64 = 8.0;
/// The lines of a run that are read before the prefetcher has caught up.
const RAMP: f64 = 4.0;

/// The memory that some loops touch through one reference.
struct Footprint {
    /// The runs of neighbouring lines, and the lines of each.
    runs: f64,
    lines: f64,
    /// The bytes from its first cell to its last.
    extent: f64,
    /// The room that it takes, given that runs at a round stride crowd into a few sets.
    room: f64,
}

impl Footprint {
    fn new(machine: &Machine, cache: &Cache, cell: &Reference, levels: &[Level]) -> Self {
        let moves = levels.iter().map(|level| (cell.stride(level).abs(), level.trips.max(1.0)));
        let mut moves: SmallVec<[(f64, f64); 6]> = moves.filter(|&(stride, _)| stride > 0.0).collect();
        moves.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut run, mut runs, mut extent, mut spacing) = (cell.element, 1.0, cell.element, 0.0);
        for (stride, trips) in moves {
            let further = extent + stride * (trips - 1.0);
            if runs == 1.0 && stride <= run + machine.vector {
                run = further;
            } else {
                runs *= trips.min(further / extent);
                let alignment = 2_f64.powi((stride as u64).trailing_zeros() as i32).min(cache.bytes / WAYS);
                spacing = if spacing == 0.0 { alignment } else { alignment.min(spacing) };
            }
            extent = further;
        }
        let lines = (run / machine.vector).ceil();
        Self { runs, lines, extent, room: runs * (lines * machine.vector).max(spacing) }
    }
}

pub(super) fn cycles(machine: &Machine, references: &[Reference], levels: &[Level]) -> f64 {
    // From the whole nest down to one iteration: the room that it takes, the lines that no prefetcher
    // foresees, and all its lines.
    let totals = |depth: usize, cache: &Cache| {
        let mut totals = [0.0; 3];
        for (at, cell) in references.iter().enumerate() {
            let footprint = Footprint::new(machine, cache, cell, &levels[depth..]);
            let reach = footprint.extent.max(machine.vector);
            let is_near = |other: &Reference| {
                let apart = cell.address.offset_from(&other.address).filter(|_| other.buffer == cell.buffer);
                apart.is_some_and(|apart| (apart.abs() as f64) < reach)
            };
            if !references[..at].iter().any(is_near) {
                // What is written has to go back too, and stores that miss hold up all the later ones.
                let lines = footprint.runs * footprint.lines * if cell.writes { 1.5 } else { 1.0 };
                let unforeseen =
                    footprint.runs * footprint.lines.min(RAMP) * if cell.writes { 3.0 } else { 1.0 };
                totals = [totals[0] + footprint.room, totals[1] + unforeseen, totals[2] + lines];
            }
        }
        totals
    };
    let misses = machine.caches.iter().map_while(|cache| {
        let (mut depth, mut outer) = (0, Some(totals(0, cache)).filter(|whole| whole[0] > cache.bytes)?);
        while depth + 1 < levels.len()
            && let inner = totals(depth + 1, cache)
            && inner[0] > cache.bytes
        {
            (depth, outer) = (depth + 1, inner);
        }
        Some(iterations(&levels[..depth]) * (outer[1] * cache.first_line + outer[2] * cache.next_line))
    });
    misses.sum()
}
