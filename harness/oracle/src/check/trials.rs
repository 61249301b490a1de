//! The check of one function: plain trials until there is evidence, special values, a proof, and a search for a fault.

use affirun_interp::{Datum, EarlyStop, Execution, Limit, Reason};
use affirun_ir::Func;

use super::difference::{Difference, differences};
use super::evidence::Evidence;
use super::freedom::{Freedom, Runs};
use super::pair::Pair;
use super::proof::Fixed;
use super::reach::{Reach, has_live_loop};
use super::report::{Conclusion, Doubt, FunctionReport, Miscompile, Side};
use crate::inputs::{Conditioning, Draft, EXACT, Maker, Recipe, is_steered, returns_constants};
use crate::loops::least_steps;
use crate::{Effort, Inputs};

/// The cost after which no further plain trial begins, once there is evidence and the first sizes are tried.
const PLAIN_BUDGET: u64 = 20_000_000;
/// The steps that a further trial may take, if the earlier ones were cheap.
pub(super) const LEAST_STEP_LIMIT: u64 = 4_000_000;
/// What setting up a trial costs, in steps.
const TRIAL_COST: u64 = 10_000;
/// What comparing a cell of a result or of a call's operand costs.
const COMPARISON_COST: u64 = 10;
/// How many times [`Settings::budget`](crate::Settings::budget) a run may cost if no cheaper one can be had.
const PATIENCE: u64 = 32;
/// How many more trials are made for want of evidence.
const SPARE_TRIALS: u32 = 6;
/// How many plain trials can tell anything new when only the data varies, and when sizes do.
const DATA_TRIALS: u32 = 10;
const SIZE_TRIALS: u32 = 32;

/// A trial on which the two agreed.
pub(super) struct Passed {
    pub draft: Draft,
    pub inputs: Inputs,
    /// The source's steps.
    pub steps: u64,
    /// What the trial cost, in steps of either side.
    pub cost: u64,
    pub evidence: Evidence,
    /// Whether it entered a block that no trial had.
    pub is_new: bool,
}

/// What came of running both programs on one input.
pub(super) enum Attempt {
    Agreed(Passed),
    /// The source did not finish. If it aborted, so did the target.
    Stopped(EarlyStop, Inputs, Box<Execution>),
    /// The target alone met a limit or something unsupported.
    Unfinished(EarlyStop, Inputs),
    Wrong(Box<Miscompile>),
}

/// What ends the check of a function early.
pub(super) type Step<T = ()> = Result<T, Conclusion>;

pub(super) struct Trials<'a> {
    pub pair: Pair<'a>,
    pub name: &'a str,
    pub func: &'a Func,
    pub maker: Maker<'a>,
    /// The trials that are listed in the report.
    pub passed: Vec<Passed>,
    /// How many agreed, listed or not.
    pub count: u64,
    pub reach: Reach<'a>,
    pub freedom: Freedom,
    /// What a proof kept as it was.
    pub fixed: Vec<Fixed>,
    /// The undefined behaviour that kept the source from a loop, or else the first, with its inputs.
    obstacle: Option<(EarlyStop, Inputs)>,
    /// How many trials no repair made the source defined on.
    useless: u32,
    steps: u64,
    /// What a run of the source may cost.
    allowance: u64,
    /// What was spent on runs, their comparisons, probes and proofs.
    pub spent: u64,
}

impl<'a> Trials<'a> {
    pub fn new(pair: Pair<'a>, name: &'a str, func: &'a Func, maker: Maker<'a>) -> Self {
        let (passed, count, freedom, fixed, obstacle, useless, steps, spent) = Default::default();
        let reach = Reach::new(pair);
        Self {
            pair,
            name,
            func,
            maker,
            passed,
            count,
            reach,
            freedom,
            fixed,
            obstacle,
            useless,
            steps,
            allowance: pair.settings.budget,
            spent,
        }
    }

    pub fn conclude(mut self) -> FunctionReport {
        let conclusion = self.decide().unwrap_or_else(|conclusion| conclusion);
        let mut report = FunctionReport::new(self.name, conclusion);
        if self.pair.settings.explain && !matches!(report.conclusion, Conclusion::Miscompile(_)) {
            (report.idle_stores, report.unreached) = (self.reach.idle_stores(), self.reach.gaps());
        }
        if let Conclusion::Proved(_) = report.conclusion {
            report.fixed = self.fixed;
        }
        // Trials with evidence come first.
        self.passed.sort_by_key(|passed| passed.evidence != Evidence::Enough);
        let trials = self.passed.into_iter().map(|passed| passed.inputs).collect();
        FunctionReport { trials, tried: self.count, freedom: self.freedom.used, steps: self.steps, ..report }
    }

    fn decide(&mut self) -> Step<Conclusion> {
        self.test()?;
        if !self.has_evidence() {
            self.seek_evidence()?;
        }
        // One more trial is far cheaper than a proof, let alone a solver, and finds most faults that are left.
        self.try_special_values()?;
        let is_doubtful = self.doubt().is_some();
        let mut conclusion = if is_doubtful { Conclusion::Tested(None) } else { self.prove()? };
        self.search(matches!(conclusion, Conclusion::Proved(_)))?;
        if is_doubtful && self.doubt().is_none() {
            conclusion = self.prove()?;
        }
        // NaNs hide nothing where they are proved to be what the source gives for every input.
        let target = self.pair.target.functions().find(|function| function.0 == self.name);
        if matches!(self.doubt(), Some(Doubt::NotFinite))
            && target.is_some_and(|(_, func)| returns_constants(func))
            && let proved @ Conclusion::Proved(_) = self.prove()?
        {
            return Ok(proved);
        }
        // That the target may round differently excuses nothing unless the two match where nothing is rounded.
        let is_exact = |maker: &Maker, draft: &Draft| maker.conditioning(draft) == Conditioning::Exact;
        if let (Some(base), Some(close)) = (self.base(), self.freedom.close.clone())
            && !self.passed.iter().any(|passed| is_exact(&self.maker, &passed.draft))
        {
            let (draft, count) = (self.maker.with_fills(&base.draft, |_| EXACT), self.count);
            let is_exact = is_exact(&self.maker, &draft);
            self.trial(draft)?;
            if !is_exact || self.count == count {
                return Ok(Conclusion::Inconclusive(close));
            }
        }
        Ok(self.doubt().map_or(conclusion, Conclusion::Inconclusive))
    }

    /// What has been spent, in steps.
    pub fn cost(&self) -> u64 {
        self.spent + self.freedom.cost
    }

    /// The cost at which a stage with this budget of its own ends, if it begins now.
    pub fn deadline(&self, budget: u64) -> u64 {
        self.cost().saturating_add(budget.min(self.pair.settings.budget))
    }

    /// The first trial that is evidence for agreement.
    pub fn base(&self) -> Option<&Passed> {
        self.passed.iter().find(|passed| passed.evidence == Evidence::Enough)
    }

    /// The plain trials.
    fn test(&mut self) -> Step {
        let settings = self.pair.settings;
        let overlaps = settings.alias_args && self.maker.may_overlap();
        let planned = match (self.maker.has_sizes() || overlaps, settings.trials) {
            (true, trials) => trials.min(SIZE_TRIALS),
            (false, ..=2) if settings.effort == Effort::Quick => 1,
            (false, trials) => trials.min(DATA_TRIALS),
        };
        for number in 0..planned + SPARE_TRIALS {
            let first_sizes = if self.maker.has_sizes() { 6 } else { 1 } + u32::from(overlaps);
            let is_spent = settings.effort != Effort::Exact
                && self.cost()
                    > PLAIN_BUDGET.min(settings.budget) * if number < first_sizes { 16 } else { 1 };
            let is_hopeless = self.passed.is_empty() && self.useless >= planned.clamp(3, 12);
            if self.has_evidence() && (number >= planned || is_spent)
                || is_hopeless
                || is_spent && number >= 3 + first_sizes
            {
                break;
            }
            let mut recipe = Recipe::of_trial(number, settings.seed);
            recipe.overlap = overlaps && number % 2 == 1;
            let mut draft = self.maker.draft(recipe);
            // Reassociation turns wild data into any difference at all.
            if settings.tolerance > 0.0 && !recipe.data.is_well_conditioned() {
                draft = draft.with_data(Recipe::of_trial(number % 3, 0).data, recipe.seed);
            }
            self.trial(draft)?;
        }
        Ok(())
    }

    pub fn has_evidence(&self) -> bool {
        self.base().is_some() && !self.reach.misses_a_loop()
    }

    /// What forbids agreement.
    fn doubt(&self) -> Option<Doubt> {
        if let Some(doubt) = self.freedom.doubt() {
            return Some(doubt);
        } else if self.has_evidence() {
            return self.reach.clamp().map(Doubt::Clamped);
        }
        let is_blocked = self.passed.is_empty() || self.reach.misses_a_loop();
        Some(match (self.obstacle.clone(), self.passed.iter().map(|passed| passed.evidence).max()) {
            (Some((stop, inputs)), evidence) if is_blocked || evidence == Some(Evidence::NoLoopRan) => {
                Doubt::stopped(Side::Source, stop, inputs)
            }
            (_, Some(Evidence::Nothing)) => Doubt::NothingObservable,
            (_, Some(Evidence::Undefined)) => Doubt::AllUndefined,
            (_, Some(Evidence::NotFinite)) => Doubt::NotFinite,
            _ => Doubt::NoLoopRan,
        })
    }

    /// Repairs the draft until the source finishes on it, and compares the two.
    pub fn trial(&mut self, mut draft: Draft) -> Step {
        let settings = self.pair.settings;
        let mut limit = settings.limits.steps;
        let is_optional = self.has_evidence();
        // The limit for large kernels is not for made-up sizes, once smaller ones are known to run.
        if let Some(most) = self.passed.iter().map(|passed| passed.steps).max()
            && (is_optional || settings.is_extended())
        {
            let least = if is_optional { LEAST_STEP_LIMIT } else { 16 * PLAIN_BUDGET };
            limit = limit.min(least.max(most.saturating_mul(2)));
        }
        // Waiting for a limit that the text shows will be reached tells nothing.
        let is_too_long = least_steps(self.func) > limit;
        if is_too_long {
            limit = limit.min(LEAST_STEP_LIMIT);
        }
        let mut met_limit = is_too_long;
        // Nor is it for the first made-up sizes, unless they cannot shrink.
        let is_held_back = settings.is_extended() && self.passed.is_empty() && self.maker.has_sizes();
        let mut whole = is_held_back.then_some(limit).filter(|&limit| limit > 16 * PLAIN_BUDGET);
        limit = whole.map_or(limit, |_| 16 * PLAIN_BUDGET);
        loop {
            let (mut stop, inputs, run) = match self.attempt(&draft, limit) {
                Attempt::Agreed(passed) => {
                    self.keep(passed);
                    return Ok(());
                }
                Attempt::Stopped(stop, inputs, run) => (stop, inputs, run),
                Attempt::Unfinished(stop, inputs) => return Err(inconclusive(Side::Target, stop, inputs)),
                Attempt::Wrong(miscompile) => return Err(self.condemn(miscompile, draft)),
            };
            if let (true, Reason::Limit(Limit::Steps(limit))) = (is_too_long, &mut stop.reason) {
                *limit = settings.limits.steps;
            }
            if let (Some(steps), Reason::Limit(Limit::Steps(_))) = (whole, &stop.reason) {
                if !self.maker.repair(&mut draft, &stop.reason) {
                    (limit, whole) = (steps, None);
                }
                continue;
            }
            let may_end = self.pair.loops.are_counted && least_steps(self.func) / PATIENCE < settings.budget;
            let most = settings.budget.saturating_mul(if may_end { PATIENCE } else { 2 });
            if matches!(stop.reason, Reason::Limit(Limit::Work(_))) && !is_optional && self.allowance < most {
                if !self.maker.repair(&mut draft, &stop.reason) {
                    self.allowance = most;
                }
                continue;
            }
            let is_undefined = matches!(stop.reason, Reason::Undefined(_));
            let is_limit = matches!(stop.reason, Reason::Limit(_));
            // A run into the user's own limit is slow, so it gets one more try and no third.
            let may_retry = is_undefined
                || is_limit
                    && (is_optional || run.work < PLAIN_BUDGET || !std::mem::replace(&mut met_limit, true));
            let is_repaired = may_retry && self.maker.repair(&mut draft, &stop.reason);
            if !(is_repaired || is_undefined || is_limit && is_optional) {
                return Err(inconclusive(Side::Source, stop, inputs));
            }
            // That a `?` had to grow is no obstacle worth reporting.
            if is_undefined && !(is_repaired && draft.only_grew()) && (settings.explain || !is_optional) {
                let is_new = self.reach.failed(&run);
                if is_new || self.obstacle.is_none() {
                    self.obstacle = Some((stop, inputs));
                }
            }
            if !is_repaired {
                self.useless += 1;
                return Ok(());
            }
        }
    }

    /// Counts a trial, and lists it if there is room or it is the first evidence.
    pub fn keep(&mut self, passed: Passed) {
        self.count += 1;
        let is_first = passed.evidence == Evidence::Enough && self.base().is_none();
        if is_first || self.passed.len() < self.pair.settings.trials as usize {
            self.passed.push(passed);
        }
    }

    /// Runs both programs once, the source for at most `limit` steps.
    pub fn attempt(&mut self, draft: &Draft, limit: u64) -> Attempt {
        let (pair, before) = (self.pair, self.cost());
        let inputs = self.maker.inputs(draft);
        let arguments = inputs.to_arguments();
        let expected = self.base().filter(|base| base.draft.has_sizes_of(draft)).map_or(0, |base| base.steps);
        let allowance = self.allowance.saturating_mul(1 + draft.earlier_calls() as u64);
        let work =
            [allowance, allowance.max(pair.settings.budget.saturating_mul(PATIENCE)).saturating_mul(2)];
        let (mut source, target) = pair.run(&inputs, &arguments, limit, expected, work);
        self.steps += source.steps + target.as_ref().map_or(0, |target| target.steps);
        self.spent += TRIAL_COST + source.work + target.as_ref().map_or(0, |target| target.work);
        let Some(target) = target else {
            let stop = source.stop.take().expect("only a stop leaves nothing to compare");
            return Attempt::Stopped(stop, inputs, source.into());
        };
        if self.base().is_none() && source.stop.is_none() {
            self.allowance = pair.settings.budget.max(source.work.saturating_mul(2));
        }
        let shown = source.results.iter().chain(source.trace.iter().flat_map(|event| &event.operands));
        let cells = shown.filter_map(Datum::as_buffer).map(|buffer| buffer.len().min(1 << 32));
        self.spent += COMPARISON_COST * cells.sum::<u64>();
        // A target may copy an argument that was made huge, and of which the source reads a few cells.
        let is_inflated =
            self.base().is_some_and(|base| inputs.cells() / 16 > base.inputs.cells().max(source.steps));
        let found = match &target.stop {
            Some(stop) if !stop.is_abort() => match stop.reason {
                Reason::Undefined(_) => vec![vec![Difference::Undefined(stop.clone())]],
                Reason::Limit(_) if is_inflated => {
                    return Attempt::Stopped(stop.clone(), inputs, source.into());
                }
                _ => return Attempt::Unfinished(stop.clone(), inputs),
            },
            _ => differences(&source, &target, pair.settings.tolerance),
        };
        // A pass may take the source's doubtful behaviour for undefined, and make it so.
        let is_undefined = |difference: &Difference| match difference {
            Difference::Value(wrong) => wrong.target.bits().is_none(),
            other => matches!(other, Difference::Undefined(_)),
        };
        if let Some(stop) = source.tolerated.take_if(|_| found.iter().flatten().any(is_undefined)) {
            return Attempt::Stopped(stop, inputs, source.into());
        }
        let (run, conditioning) = (pair.settings.run(&inputs, &arguments), self.maker.conditioning(draft));
        let runs = Runs { inputs: &inputs, run: &run, source: &source, target: &target, conditioning };
        let mut is_wrong = |difference: &Difference| !self.freedom.excuses(pair.source, runs, difference);
        let wrong = found.into_iter().filter_map(|samples| samples.into_iter().find(&mut is_wrong));
        let mut others: Vec<_> = wrong.take(8).collect();
        if !others.is_empty() {
            let difference = others.remove(0);
            return Attempt::Wrong(Box::new(Miscompile {
                inputs,
                difference,
                others,
                explanation: None,
                source,
                target,
            }));
        }
        self.freedom.inspect(pair, runs);
        let is_new = self.reach.agreed([&source, &target]);
        if let Some(stop) = source.stop.take() {
            return Attempt::Stopped(stop, inputs, source.into());
        }
        let evidence = match pair.loops.entered(&source).is_clear() && has_live_loop(self.func) {
            // No other input can give a loop an iteration if nothing that steers is an input.
            true if is_steered(self.func) => Evidence::NoLoopRan,
            // Nothing asks how much the later trials show.
            _ if self.base().is_some() => Evidence::Nothing,
            _ => match Evidence::of(&source) {
                // A NaN hides nothing where no input went into it.
                Evidence::NotFinite
                    if self.func.ty.inputs.is_empty()
                        && !self.maker.has_inputs()
                        && pair.settings.effort != Effort::Quick
                        || returns_constants(self.func) =>
                {
                    Evidence::Enough
                }
                evidence => evidence,
            },
        };
        let cost = self.cost() - before;
        Attempt::Agreed(Passed { draft: draft.clone(), inputs, steps: source.steps, cost, evidence, is_new })
    }

    /// The conclusion from an input on which the two differ.
    pub fn condemn(&mut self, miscompile: Box<Miscompile>, draft: Draft) -> Conclusion {
        match self.pair.unpaired_constant(self.name) {
            Some(name) => Conclusion::Inconclusive(Doubt::Unpaired(name)),
            None if self.pair.settings.explain => Conclusion::Miscompile(self.simplify(miscompile, draft)),
            None => Conclusion::Miscompile(miscompile),
        }
    }
}

pub(super) fn inconclusive(side: Side, stop: EarlyStop, inputs: Inputs) -> Conclusion {
    Conclusion::Inconclusive(Doubt::stopped(side, stop, inputs))
}
