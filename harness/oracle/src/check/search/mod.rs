//! Trials that seek a fault: first inputs that are aimed at one kind of fault each, and then changes of the
//! inputs that reached something new in either program.

mod calls;
mod guided;
mod probe;
mod tiles;

use affirun_interp::{Limit, Reason};
use fastrand::Rng;
use probe::Probe;

use super::Side;
use super::trials::{Attempt, LEAST_STEP_LIMIT, Passed, Step, Trials, inconclusive};
use crate::Effort;
use crate::inputs::{Draft, Recipe};

// What each stage may cost, in steps.
/// Special values, outliers and a second call, which even a large kernel gets.
const FIRST_BUDGET: u64 = 1_000_000_000;
/// The first of those, whatever the others get.
const SPECIAL_BUDGET: u64 = 4_000_000_000;
const FURTHER_BUDGET: u64 = 150_000_000;
const GUIDED_BUDGET: u64 = 40_000_000;

/// The longest runs that are probed: once for the cells that they read, and in every guided trial.
const LONGEST_PROBE: u64 = 2_000_000;
const GUIDED_PROBE: u64 = 50_000;

/// What came of a trial that found no fault.
enum Tried {
    /// The draft as it was repaired, the source's steps, and whether it entered a new block.
    Agreed(Draft, u64, bool),
    /// Both aborted.
    Aborted(Draft),
    Undefined,
    TooLong,
}

impl<'a> Trials<'a> {
    /// Looks for an input on which the source is defined and runs its loops.
    pub fn seek_evidence(&mut self) -> Step {
        let first = self.maker.draft(Recipe::of_trial(0, self.pair.settings.seed));
        match self.pair.settings.effort == Effort::Quick || !self.maker.has_inputs() {
            true => Ok(()),
            false => self.guide(vec![first], &[], GUIDED_BUDGET / 8, true),
        }
    }

    /// The trial that the search varies, unless there is to be no search.
    fn origin(&self) -> Option<&Passed> {
        let settings = self.pair.settings;
        let is_quick = settings.effort == Effort::Quick && (settings.trials <= 2 || self.is_over());
        self.base().or(self.passed.first()).filter(|_| !is_quick)
    }

    /// Tries the first variant of the data, which has special values all over.
    pub fn try_special_values(&mut self) -> Step {
        let varies_data = self.pair.settings.tolerance == 0.0 && self.maker.has_data();
        let Some(base) = self.origin().filter(|_| varies_data) else { return Ok(()) };
        let special = self.maker.first_variants(&base.draft).into_iter().take(1).collect();
        // This one trial may overdraw its budget, since no other tells as much.
        self.try_all(special, base.cost / 8, SPECIAL_BUDGET)
    }

    pub fn search(&mut self, is_proved: bool) -> Step {
        let settings = self.pair.settings;
        let Some(base) = self.origin() else { return Ok(()) };
        let (draft, inputs, steps, cost) = (base.draft.clone(), base.inputs.clone(), base.steps, base.cost);
        let callers = self.stateful_functions();
        let is_exact = settings.tolerance > 0.0;
        // A proof has covered the contents, at these sizes.
        let varies_data =
            !is_exact && self.maker.has_data() && (!is_proved || settings.effort == Effort::Exact);
        let mut first = if varies_data { self.maker.first_variants(&draft) } else { Vec::new() };
        first.drain(..first.len().min(1));
        let mut further = self.maker.layout_variants(&draft);
        // On other data a fault may hide behind the target's own rounding.
        if varies_data && self.freedom.used.is_some() {
            further.splice(..0, self.maker.whole_variants(&draft));
        }
        let mut rng = Rng::with_seed(settings.seed);
        if !callers.is_empty() {
            first.insert(0, draft.after(vec![inputs.clone()]));
            further.extend(
                self.sequences(&inputs, &callers, &mut rng).into_iter().map(|calls| draft.after(calls)),
            );
        }
        self.try_all(first, cost, FIRST_BUDGET)?;
        if !is_exact && (varies_data || self.maker.has_sizes()) {
            further.extend(self.maker.corners(&draft, &mut rng));
        }
        if varies_data && cost < FURTHER_BUDGET.min(settings.budget) && !self.is_over() {
            let watch = || {
                Probe::default().watch(
                    self.pair,
                    &self.maker,
                    &mut draft.clone(),
                    LONGEST_PROBE,
                    &mut self.spent,
                )
            };
            let suspects = (steps <= LONGEST_PROBE).then(watch).flatten().unwrap_or_default().cells;
            further.extend(self.maker.further_variants(&draft, &suspects));
        }
        further.extend(self.maker.empty_variants(&draft));
        self.try_all(further, cost, FURTHER_BUDGET)?;
        let mut corpus = self.cross_tiles(&draft)?;
        let varies = self.maker.has_sizes() || self.maker.has_layouts() || self.maker.has_data_scalars();
        if settings.effort == Effort::Exact || varies || varies_data || !callers.is_empty() {
            corpus.splice(..0, varies_data.then(|| self.maker.with_ones(&draft)));
            corpus.extend(self.passed.iter().filter(|it| it.is_new).map(|it| it.draft.clone()));
            corpus.push(draft);
            self.guide(corpus, &callers, if is_proved { GUIDED_BUDGET / 2 } else { GUIDED_BUDGET }, false)?;
        }
        Ok(())
    }

    /// Whether there have been as many trials as were asked for.
    fn is_over(&self) -> bool {
        self.pair.settings.effort != Effort::Adaptive && self.count >= self.pair.settings.trials.into()
    }

    /// Whether a trial that costs about so much may begin, if the stage is to end at `deadline`.
    fn may_try(&self, cost: u64, deadline: u64) -> bool {
        !self.is_over() && (self.pair.settings.effort == Effort::Exact || self.cost() + cost <= deadline)
    }

    /// The steps that a variant of the first trials may take.
    fn step_limit(&self, least: u64) -> u64 {
        self.base().map_or(0, |base| base.steps).saturating_mul(2).max(least)
    }

    fn try_all(&mut self, drafts: Vec<Draft>, cost: u64, budget: u64) -> Step {
        let deadline = self.deadline(budget);
        for draft in drafts {
            let calls = 1 + draft.earlier_calls() as u64;
            if self.may_try(cost * calls, deadline) {
                self.try_one(draft, self.step_limit(LEAST_STEP_LIMIT).saturating_mul(calls))?;
            }
        }
        Ok(())
    }

    /// Tries a draft, whose buffers may grow but whose other choices are the point of it.
    fn try_one(&mut self, mut draft: Draft, limit: u64) -> Step<Tried> {
        loop {
            return Ok(match self.attempt(&draft, limit) {
                Attempt::Agreed(passed) => {
                    let tried = Tried::Agreed(draft, passed.steps, passed.is_new);
                    self.keep(passed);
                    tried
                }
                Attempt::Wrong(miscompile) => return Err(self.condemn(miscompile, draft)),
                Attempt::Stopped(stop, ..) if stop.is_abort() => Tried::Aborted(draft),
                Attempt::Stopped(stop, ..) if matches!(stop.reason, Reason::Limit(_)) => Tried::TooLong,
                Attempt::Stopped(stop, ..) if self.maker.make_room(&mut draft, &stop.reason) => continue,
                Attempt::Stopped(..) => Tried::Undefined,
                // At sizes that were made up, a target may well need more memory than its source.
                Attempt::Unfinished(stop, _) if matches!(stop.reason, Reason::Limit(Limit::Memory(_))) => {
                    Tried::TooLong
                }
                Attempt::Unfinished(stop, inputs) => return Err(inconclusive(Side::Target, stop, inputs)),
            });
        }
    }
}
