//! A counterexample made easy to follow: fewer parts, smaller sizes, and small whole numbers.

use std::mem::discriminant;

use super::explain::{Explanation, explain};
use super::trials::{Attempt, Trials};
use super::{Difference, Miscompile};
use crate::inputs::{Draft, Pattern};

/// What smaller sizes may cost, in steps, and then what simpler data may.
const SIZE_BUDGET: u64 = 50_000_000;
const DATA_BUDGET: u64 = 2_000_000_000;
/// The longest run for which each candidate is explained.
const EXPLAINED_STEPS: u64 = 200_000;
/// How many earlier calls are weighed one by one.
const FEW_CALLS: usize = 40;

/// The simplest failing input so far.
struct Simplifier<'t, 'a> {
    trials: &'t mut Trials<'a>,
    draft: Draft,
    best: Box<Miscompile>,
    deadline: u64,
}

impl Trials<'_> {
    /// A simpler input that shows the same symptom, explained.
    pub fn simplify(&mut self, best: Box<Miscompile>, draft: Draft) -> Box<Miscompile> {
        let mut simplifier = Simplifier { deadline: self.deadline(SIZE_BUDGET), trials: self, draft, best };
        simplifier.drop_parts();
        simplifier.shrink_sizes();
        simplifier.deadline = simplifier.trials.deadline(DATA_BUDGET);
        simplifier.simplify_data();
        let mut best = simplifier.best;
        best.explanation = best.explanation.take().or_else(|| explain(self.pair, &best));
        best
    }
}

impl Simplifier<'_, '_> {
    /// Takes a draft if it fails alike and, once its buffers have grown to fit, is still `better`.
    fn offer(&mut self, mut draft: Draft, better: impl Fn(&Draft) -> bool) -> bool {
        let steps = self.best.source.steps;
        while self.trials.cost() + steps + self.best.target.steps <= self.deadline && better(&draft) {
            match self.trials.attempt(&draft, steps.saturating_mul(2) + 1000) {
                Attempt::Wrong(mut found) if found.difference.symptom() == self.best.difference.symptom() => {
                    // Small numbers are equal by chance, which can mislead the search for the cause.
                    if let Some(Explanation { cause, .. }) = &self.best.explanation {
                        found.explanation = explain(self.trials.pair, &found);
                        if found
                            .explanation
                            .as_ref()
                            .is_none_or(|it| discriminant(&it.cause) != discriminant(cause))
                        {
                            return false;
                        }
                    }
                    (self.best, self.draft) = (found, draft);
                    return true;
                }
                Attempt::Stopped(stop, ..) if self.trials.maker.make_room(&mut draft, &stop.reason) => {}
                _ => break,
            }
        }
        false
    }

    fn drop_parts(&mut self) {
        // The least number of earlier calls, and then which of those matter.
        let calls = self.draft.earlier_calls();
        let fewer = (0..calls).filter(|&count| count <= FEW_CALLS || count + 4 > calls);
        fewer.into_iter().any(|count| self.offer(self.draft.with_calls(|at| at < count), |_| true));
        for dropped in (0..self.draft.earlier_calls().min(FEW_CALLS)).rev().filter(|_| calls > 1) {
            self.offer(self.draft.with_calls(|at| at != dropped), |_| true);
        }
        for at in 0..self.trials.maker.slot_count() {
            self.draft.without_fill(at).map(|draft| self.offer(draft, |_| true));
        }
        self.draft.without_layout().map(|draft| self.offer(draft, |_| true));
    }

    fn shrink_sizes(&mut self) {
        let count = self.draft.values().len();
        for size in 1..=4 {
            let (total, small) = (
                self.draft.magnitude(),
                self.trials.maker.with_sizes(&self.draft, &[(&vec![true; count], size)]),
            );
            if self.offer(small, |draft| draft.magnitude() < total) {
                return;
            }
        }
        // Equal sizes may have to stay so.
        for (at, is_joint) in
            [true, false].into_iter().flat_map(|is_joint| (0..count).map(move |at| (at, is_joint)))
        {
            let (mut passes, mut tries) = (0, 0);
            while let fails = self.draft.values()[at]
                && fails.abs_diff(passes) > 1
                && fails.signum() * (fails - passes).signum() > 0
                && tries < 70
            {
                let middle = if tries < 2 { passes + fails.signum() } else { passes.midpoint(fails) };
                let total = self.draft.magnitude();
                let draft = self.draft.with_values(|other, value| {
                    if other == at || is_joint && value == fails { middle } else { value }
                });
                if !self.offer(draft, |draft| draft.magnitude() < total) {
                    passes = middle;
                }
                tries += 1;
            }
        }
    }

    fn simplify_data(&mut self) {
        use Pattern::Range;
        let is_short = self.best.source.steps + self.best.target.steps <= EXPLAINED_STEPS;
        if is_short {
            self.best.explanation = explain(self.trials.pair, &self.best);
        }
        let patterns = [Range(1, 10), Range(-9, 10), Range(1, 100), Range(-99, 100), Range(1, 1000)];
        if !self.trials.maker.has_data()
            || patterns[if is_short { 0..5 } else { 2..4 }].iter().any(|&pattern| {
                self.offer(self.trials.maker.with_whole_numbers(&self.draft, pattern), |_| true)
            })
        {
            return;
        }
        self.deadline = self.deadline.min(self.trials.cost() + SIZE_BUDGET);
        for at in Vec::from_iter(self.trials.maker.data()) {
            let cell = if let Difference::Value(wrong) = &self.best.difference { wrong.position } else { 0 };
            let fills = self.trials.maker.simpler_fills(&self.draft, at, cell);
            fills.into_iter().any(|fill| self.offer(self.draft.with_fill(at, fill), |_| true));
        }
    }
}
