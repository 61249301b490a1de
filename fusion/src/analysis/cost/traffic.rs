//! The lines that a loop body moves through each cache.
//!
//! A cache keeps what one iteration of a loop touches for the next, if all of that fits. So the misses are
//! the lines of the outermost loop whose iterations fit, times the runs of that loop.

use smallvec::{SmallVec, smallvec};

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
    /// The largest power of two that divides the distances between its runs.
    alignment: f64,
}

impl Footprint {
    /// `moves` has the stride, trips and depth of each loop that moves it, by stride. Those from `depth` on count.
    fn new(machine: &Machine, element: f64, moves: &[(f64, f64, usize)], depth: usize) -> Self {
        let (mut run, mut runs, mut extent, mut strides) = (element, 1.0, element, 0);
        for &(stride, trips, _) in moves.iter().filter(|(.., own)| *own >= depth) {
            let further = extent + stride * (trips - 1.0);
            if runs == 1.0 && stride <= run + machine.vector {
                run = further;
            } else {
                runs *= trips.min(further / extent);
                strides |= stride as u64;
            }
            extent = further;
        }
        let alignment = (strides & strides.wrapping_neg()) as f64;
        Self { runs, lines: (run / machine.vector).ceil(), extent, alignment }
    }

    /// The room that it takes, given that runs at a round stride crowd into a few sets.
    fn room(&self, machine: &Machine, cache: &Cache) -> f64 {
        self.runs * (self.lines * machine.vector).max(self.alignment.min(cache.bytes / WAYS))
    }
}

/// What all references touch in the loops from some depth on.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// In each cache.
    room: [f64; 3],
    lines: f64,
    /// The lines that no prefetcher foresees.
    unforeseen: f64,
}

pub(super) fn cycles(machine: &Machine, references: &[Reference], levels: &[Level]) -> f64 {
    let mut totals: SmallVec<[Totals; 8]> = smallvec![Totals::default(); levels.len().max(1)];
    let mut moves = SmallVec::<[(f64, f64, usize); 8]>::new();
    for (at, cell) in references.iter().enumerate() {
        moves.clear();
        for (depth, level) in levels.iter().enumerate() {
            let stride = cell.stride(level).abs();
            if stride > 0.0 {
                moves.push((stride, level.trips.max(1.0), depth));
            }
        }
        moves.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let distances = references[..at].iter().filter_map(|other| cell.offset_from(other));
        let nearest = distances.fold(f64::INFINITY, |nearest, apart| nearest.min(apart.abs()));
        for (depth, total) in totals.iter_mut().enumerate() {
            let footprint = Footprint::new(machine, cell.element, &moves, depth);
            if nearest < footprint.extent.max(machine.vector) {
                continue;
            }
            // What is written has to go back too, and stores that miss hold up all the later ones.
            let [back, held_up] = if cell.writes { [1.5, 3.0] } else { [1.0, 1.0] };
            total.lines += footprint.runs * footprint.lines * back;
            total.unforeseen += footprint.runs * footprint.lines.min(RAMP) * held_up;
            for (room, cache) in total.room.iter_mut().zip(&machine.caches) {
                *room += footprint.room(machine, cache);
            }
        }
    }
    let misses = machine.caches.iter().enumerate().map_while(|(number, cache)| {
        let depth =
            totals.iter().take_while(|total| total.room[number] > cache.bytes).count().checked_sub(1)?;
        let Totals { lines, unforeseen, .. } = totals[depth];
        Some(iterations(&levels[..depth]) * (unforeseen * cache.first_line + lines * cache.next_line))
    });
    misses.sum()
}
