//! Trials at sizes that cross the tiles of either program.

use itertools::Itertools;

use super::probe::Probe;
use super::{GUIDED_PROBE, Tried};
use crate::check::trials::{LEAST_STEP_LIMIT, Step, Trials};
use crate::inputs::{Draft, EXACT};

/// What the stage may cost, in steps.
const TILE_BUDGET: u64 = 400_000_000;
/// The steps of a trial that crosses the step of a loop in every dimension.
const TILE_STEP_LIMIT: u64 = 128_000_000;

impl Trials<'_> {
    /// Takes sets of sizes past each tile, as far as their cost allows. It gives the drafts that are worth varying.
    pub(super) fn cross_tiles(&mut self, base: &Draft) -> Step<Vec<Draft>> {
        let (deadline, constants) = (self.deadline(TILE_BUDGET), &self.maker.constants);
        let is_exact = self.pair.settings.tolerance > 0.0;
        let twice =
            constants.tiles.iter().filter(|tile| constants.steps.contains(tile)).map(|tile| 2 * tile + 3);
        let sizes = constants.tiles.iter().map(|tile| tile + 2).chain([8, 16]).chain(twice);
        let sizes = sizes.filter(|&size| !is_exact || size < 600).sorted().dedup().collect_vec();
        let widest = constants.steps.iter().max().map_or(0, |step| step.saturating_add(2));
        // At large sizes, only exact data tells a wrong sum from one in another order.
        let base = if is_exact || self.freedom.rounds() {
            self.maker.with_fills(base, |_| EXACT)
        } else {
            base.clone()
        };
        if self.maker.classes(&base).len() > 1 && self.may_try(0, deadline) {
            let draft = self.past_own_tiles(&base, &sizes, deadline);
            self.try_one(draft, self.tile_limit(TILE_STEP_LIMIT))?;
        }
        let (mut corpus, mut crossed) = (Vec::new(), 0);
        for (number, set) in self.maker.large_sets(&base).iter().enumerate() {
            let (mut measured, mut failures) = (Vec::new(), 0);
            for &size in sizes.iter().filter(move |&&size| size > crossed || size == 8 || size == 16) {
                let least = if number == 0 && size <= widest { TILE_STEP_LIMIT } else { LEAST_STEP_LIMIT };
                let foreseen = foresee(&measured, size as f64) as u64;
                if foreseen > self.step_limit(least)
                    || failures > 2
                    || !self.may_try(foreseen.saturating_mul(2), deadline)
                {
                    break;
                }
                match self.try_one(self.maker.with_sizes(&base, &[(set, size)]), self.tile_limit(least))? {
                    Tried::Agreed(draft, steps, is_new) => {
                        measured.push([size as f64, steps.max(1) as f64]);
                        corpus.extend((is_new || steps < GUIDED_PROBE && number == 0).then_some(draft));
                        crossed = if number == 0 { size } else { crossed };
                    }
                    Tried::TooLong => break,
                    _ => failures += 1,
                }
            }
            if sizes.last() == Some(&crossed) {
                break;
            }
        }
        // The others may have to grow together while one, such as an offset, stays at 0.
        let count = base.values().len();
        for one in (0..count.min(8)).filter(|_| crossed < widest && widest > 3) {
            let rest = Vec::from_iter((0..count).map(|at| at != one));
            if self.may_try(0, deadline) {
                let draft = self.maker.with_sizes(&base, &[(&rest, widest), (&vec![true; count], 0)]);
                self.try_one(draft, self.tile_limit(LEAST_STEP_LIMIT))?;
            }
        }
        Ok(corpus)
    }

    fn tile_limit(&self, least: u64) -> u64 {
        self.step_limit(least.min(self.pair.settings.budget / 8))
    }

    /// The draft with each dimension at the last of `sizes` at which it alone takes some op a new way.
    fn past_own_tiles(&mut self, base: &Draft, sizes: &[i64], deadline: u64) -> Draft {
        let (classes, mut needed) = (self.maker.classes(base), Vec::new());
        for class in &classes {
            let (mut probe, mut last) = (Probe::default(), None);
            for &size in [4].iter().chain(sizes) {
                let (mut draft, known) = (self.maker.with_sizes(base, &[(class, size)]), probe.ways());
                if !self.may_try(0, deadline)
                    || probe
                        .watch(self.pair, &self.maker, &mut draft, GUIDED_PROBE, &mut self.spent)
                        .is_none()
                {
                    break;
                }
                last = (probe.ways() > known).then_some(size).or(last);
            }
            needed.extend(last.map(|size| (&class[..], size)));
        }
        self.maker.with_sizes(base, &needed)
    }
}

/// The steps at a size, if they grow by the power that they did between two smaller sizes.
fn foresee(measured: &[[f64; 2]], size: f64) -> f64 {
    let Some([x1, y1]) = measured.last() else { return 0.0 };
    let earlier = measured.iter().rfind(|[x0, _]| *x1 >= 1.9 * x0);
    earlier.map_or(0.0, |[x0, y0]| y1 * (size / x1).powf((y1 / y0).ln() / (x1 / x0).ln()))
}
