//! Trials that are steered by the coverage of both programs.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::probe::Probe;
use super::{GUIDED_PROBE, Tried};
use crate::check::trials::{Step, Trials};
use crate::inputs::{Draft, Hints, Maker};

/// How many guided trials there are for each one of [`Settings::trials`](crate::Settings::trials).
const GUIDED_SHARE: u64 = 32;
/// How many drafts are tried of those that solve a single comparison of an input.
const SOLUTIONS: usize = 24;

impl<'a> Trials<'a> {
    /// Changes inputs at random, and goes on from those that reach a new block or take a comparison a new way.
    pub(super) fn guide(
        &mut self,
        seeds: Vec<Draft>,
        callers: &[(Maker<'a>, Draft)],
        budget: u64,
        until_evidence: bool,
    ) -> Step {
        let settings = self.pair.settings;
        let (deadline, is_exact) = (self.deadline(budget), settings.tolerance > 0.0);
        let (cost, limit) = (self.base().map_or(0, |base| base.cost), self.step_limit(8 * GUIDED_PROBE));
        let (mut rng, mut probe) = (Rng::with_seed(settings.seed ^ self.count), Probe::default());
        let mut corpus: Vec<(Draft, Option<Hints>)> = seeds.into_iter().map(|draft| (draft, None)).collect();
        let (most, mut last_news) =
            (GUIDED_SHARE * u64::from(settings.trials) / if until_evidence { 8 } else { 1 }, 0);
        let (mut solved, mut aimed, mut known) = (0, Vec::new(), FxHashSet::default());
        for turn in 0..most {
            let is_over = match until_evidence {
                true => self.has_evidence() || self.cost() > deadline,
                false => !self.may_try(cost, deadline),
            };
            if is_over {
                break;
            }
            // Each entry has its comparisons solved once. The later entries have come further.
            let solves = aimed.is_empty() && solved < corpus.len() && turn % 2 == 0 && !is_exact;
            let at = if solves { solved } else { rng.usize(..corpus.len()).max(rng.usize(..corpus.len())) };
            let (parent, hints) = &mut corpus[at];
            let mut watch = |probe: &mut Probe, draft: &mut Draft| {
                probe.watch(self.pair, &self.maker, draft, GUIDED_PROBE, &mut self.spent).unwrap_or_default()
            };
            let hints = hints.get_or_insert_with(|| watch(&mut probe, parent));
            if solves {
                solved += 1;
                let mut watch = |draft: &mut Draft| watch(&mut Probe::default(), draft);
                let mut is_new = |draft: &Draft| known.insert(self.maker.inputs(draft).to_string());
                aimed = self.maker.solve(parent, hints, &mut watch);
                aimed.extend(self.maker.substitute(parent, hints));
                rng.shuffle(&mut aimed);
                aimed = aimed.into_iter().filter(&mut is_new).take(SOLUTIONS).collect();
                aimed.extend(
                    self.maker.solve_together(parent, hints, &mut rng, watch).into_iter().filter(is_new),
                );
            }
            let next = aimed.pop_if(|_| turn % 4 != 1);
            let caller = rng.choice(callers).filter(|_| next.is_none() && rng.bool());
            let mut draft = next.unwrap_or_else(|| self.maker.mutate(parent, hints, is_exact, &mut rng));
            if let Some((maker, first)) = caller {
                let call = maker.inputs(&maker.mutate(first, hints, is_exact, &mut rng));
                draft = draft.after_also(call, &mut rng);
            }
            let (mut draft, steps, is_new) = match self.try_one(draft, limit)? {
                Tried::Agreed(draft, steps, is_new) => (draft, steps, is_new),
                Tried::Aborted(draft) => (draft, 0, false),
                _ => continue,
            };
            // Probing costs many times what running does, so it thins out while it finds nothing.
            if steps <= GUIDED_PROBE && (turn - last_news < 64 || steps < 200 || turn % 8 == 0) {
                let covered = probe.coverage();
                let hints = probe.watch(self.pair, &self.maker, &mut draft, GUIDED_PROBE, &mut self.spent);
                if is_new || probe.coverage() > covered {
                    corpus.push((draft, hints));
                    last_news = turn;
                }
            } else if is_new {
                corpus.push((draft, None));
            }
        }
        Ok(())
    }
}
