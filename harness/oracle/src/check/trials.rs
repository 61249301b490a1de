//! The check of one function: trials on made-up inputs, then a proof or a harder search.

use affirun_interp::{Argument, Limit, Outcome, Program, Proof, Reason, Stop, prove};
use affirun_ir::Func;

use super::difference::{Difference, differences};
use super::evidence::Evidence;
use super::reach::Reach;
use super::report::{Conclusion, Doubt, FunctionReport, Miscompile, Side};
use super::{explain, permitted};
use crate::inputs::{Data, Draft, Maker, Recipe, Sizes};
use crate::{Inputs, Settings};

/// The steps after which no further trial begins, once there is evidence and the plain sizes are tried.
const TRIAL_BUDGET: u64 = 20_000_000;
/// The steps that a further trial may take, if the earlier ones were cheap.
const LEAST_STEP_LIMIT: u64 = 4_000_000;
/// The steps of the trials that are proved, after the first.
const PROOF_BUDGET: u64 = 1_000_000;
/// How many more trials are made for want of evidence.
const SPARE_TRIALS: u32 = 6;
/// How many trials can tell anything new when only the data varies.
const DATA_TRIALS: u32 = 10;
/// How many unusual inputs are tried when a proof fails.
const SEARCH_TRIALS: u64 = 96;
/// How many inputs with extreme scalars are tried.
const EXTREME_TRIALS: u64 = 48;

/// The two programs, and the settings that they are compared under.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub source: &'a Program<'a>,
    /// `None` if it is the source itself, which then need not run twice.
    pub target: Option<&'a Program<'a>>,
    pub settings: &'a Settings,
}

/// A trial on which the two agreed.
struct Passed {
    draft: Draft,
    inputs: Inputs,
    steps: u64,
    evidence: Evidence,
}

/// A run of the source that finished.
struct Ran {
    inputs: Inputs,
    arguments: Vec<Argument>,
    outcome: Outcome,
}

/// What ends the check of a function early.
type Step<T = ()> = Result<T, Conclusion>;

pub(super) struct Trials<'a> {
    pair: Pair<'a>,
    name: &'a str,
    maker: Maker<'a>,
    passed: Vec<Passed>,
    reach: Reach<'a>,
    /// The undefined behaviour that kept the source from a loop, or else the first, with its inputs.
    obstacle: Option<(Stop, Inputs)>,
    /// How many trials no repair made the source defined on.
    useless: u32,
    /// What forbids agreement, though a later trial may still find a miscompile.
    doubt: Option<Doubt>,
    steps: u64,
}

impl<'a> Trials<'a> {
    pub fn new(pair: Pair<'a>, name: &'a str, func: &'a Func, maker: Maker<'a>) -> Self {
        let reach = Reach::new(pair.source, name, func, pair.settings);
        Self {
            pair,
            name,
            maker,
            passed: Vec::new(),
            reach,
            obstacle: None,
            useless: 0,
            doubt: None,
            steps: 0,
        }
    }

    pub fn conclude(mut self) -> FunctionReport {
        let conclusion = self
            .test()
            .and_then(|()| self.probe())
            .and_then(|()| self.prove())
            .unwrap_or_else(|conclusion| conclusion);
        let is_wrong = matches!(conclusion, Conclusion::Miscompile(_));
        let idle_stores =
            if self.pair.settings.explain && !is_wrong { self.reach.idle_stores() } else { Vec::new() };
        // Trials with evidence come first.
        self.passed.sort_by_key(|passed| passed.evidence != Evidence::Enough);
        let trials = self.passed.into_iter().map(|passed| passed.inputs).collect();
        FunctionReport { name: self.name.into(), conclusion, trials, idle_stores, steps: self.steps }
    }

    fn test(&mut self) -> Step {
        let settings = self.pair.settings;
        let overlaps = settings.alias_args && self.maker.may_overlap();
        let planned = match (self.maker.has_sizes() || overlaps, settings.trials) {
            (true, trials) => trials,
            (false, ..=2) => 1,
            (false, trials) => trials.min(DATA_TRIALS),
        };
        for number in 0..planned.saturating_add(SPARE_TRIALS) {
            let plain_sizes = if self.maker.has_sizes() { 6 } else { 1 } + u32::from(overlaps);
            let is_spent =
                self.steps + self.reach.cost() > TRIAL_BUDGET * if number < plain_sizes { 16 } else { 1 };
            let is_hopeless = self.passed.is_empty() && self.useless >= planned.clamp(3, 12);
            if self.has_evidence() && (number >= planned || is_spent)
                || is_hopeless
                || is_spent && number >= 3 + plain_sizes
            {
                break;
            }
            let mut recipe = Recipe::of_trial(number, settings.seed);
            recipe.overlap = overlaps && number % 2 == 1;
            let draft = self.maker.draft(recipe);
            // Reassociation turns wild data into any difference at all.
            let conditioned = Recipe::of_trial(number % 3, 0).data;
            self.trial(if settings.tolerance > 0.0 && !draft.is_well_conditioned() {
                draft.with_data(conditioned, recipe.seed)
            } else {
                draft
            })?;
        }
        self.doubt
            .take()
            .or_else(|| self.shortfall())
            .map_or(Ok(()), |doubt| Err(Conclusion::Inconclusive(doubt)))
    }

    fn has_evidence(&self) -> bool {
        self.best_evidence() == Some(Evidence::Enough) && !self.reach.misses_a_loop()
    }

    fn best_evidence(&self) -> Option<Evidence> {
        self.passed.iter().map(|passed| passed.evidence).max()
    }

    /// Why the evidence falls short, if it does.
    fn shortfall(&mut self) -> Option<Doubt> {
        if self.has_evidence() {
            return self.reach.clamp().map(Doubt::Clamped);
        }
        let is_blocked = self.passed.is_empty() || self.reach.misses_a_loop();
        Some(match (self.obstacle.take(), self.best_evidence()) {
            (Some((stop, inputs)), evidence) if is_blocked || evidence == Some(Evidence::NoLoopRan) => {
                Doubt::stopped(Side::Source, stop, inputs)
            }
            (_, Some(Evidence::Nothing)) => Doubt::NothingObservable,
            (_, Some(Evidence::Undefined)) => Doubt::AllUndefined,
            (_, Some(Evidence::NotFinite)) => Doubt::NotFinite,
            _ => Doubt::NoLoopRan,
        })
    }

    fn trial(&mut self, mut draft: Draft) -> Step {
        let Some(ran) = self.run_source(&mut draft)? else {
            self.useless += 1;
            return Ok(());
        };
        let run = self.pair.settings.run(&ran.inputs, &ran.arguments);
        let (steps, has_evidence) = (ran.outcome.steps, self.has_evidence());
        let ran_a_loop = self.reach.finished(&run, steps, has_evidence);
        let evidence = match ran_a_loop {
            false => Evidence::NoLoopRan,
            // Only a proof cares which of the later trials tell much.
            true if has_evidence && !self.pair.settings.prove => Evidence::Nothing,
            true => Evidence::of(&ran.outcome),
        };
        let inputs = ran.inputs.clone();
        if let Some(miscompile) = self.run_target(&draft, ran)? {
            return Err(Conclusion::Miscompile(self.finish(miscompile, &draft)));
        }
        self.passed.push(Passed { draft, inputs, steps, evidence });
        Ok(())
    }

    /// Repairs the draft until the source finishes on it.
    fn run_source(&mut self, draft: &mut Draft) -> Step<Option<Ran>> {
        let Pair { source, settings, .. } = self.pair;
        let mut limits = settings.limits;
        let is_optional = self.has_evidence();
        if is_optional {
            let most = self.passed.iter().map(|passed| passed.steps).max().unwrap_or(0);
            limits.steps = limits.steps.min(LEAST_STEP_LIMIT.max(most.saturating_mul(2)));
        }
        // Waiting for a limit that the text shows will be reached tells nothing.
        let is_too_long = self.reach.least_steps() > limits.steps;
        if is_too_long {
            limits.steps = limits.steps.min(LEAST_STEP_LIMIT);
        }
        let mut met_limit = is_too_long;
        loop {
            let inputs = self.maker.inputs(draft);
            let arguments = inputs.to_arguments();
            let run = settings.run(&inputs, &arguments).limits(limits);
            let mut outcome = source.run(&run);
            self.steps += outcome.steps;
            let Some(mut stop) = outcome.stop.take() else {
                return Ok(Some(Ran { inputs, arguments, outcome }));
            };
            if let (true, Reason::Limit(Limit::Steps(limit))) = (is_too_long, &mut stop.reason) {
                *limit = settings.limits.steps;
            }
            let is_undefined = matches!(stop.reason, Reason::Undefined(_));
            let is_limit = matches!(stop.reason, Reason::Limit(_));
            // A run into the user's own limit is slow, so it gets one more try and no third.
            let may_retry =
                is_undefined || is_limit && (is_optional || !std::mem::replace(&mut met_limit, true));
            let is_repaired = may_retry && self.maker.repair(draft, &stop.reason);
            if !(is_repaired || is_undefined || is_limit && is_optional) {
                return Err(Conclusion::Inconclusive(Doubt::stopped(Side::Source, stop, inputs)));
            }
            // That a `?` had to grow is no obstacle worth reporting.
            if is_undefined && !(is_repaired && draft.only_grew()) && (settings.explain || !is_optional) {
                let is_news = self.reach.failed(&run, outcome.steps);
                if is_news || self.obstacle.is_none() {
                    self.obstacle = Some((stop, inputs));
                }
            }
            if !is_repaired {
                return Ok(None);
            }
        }
    }

    fn run_target(&mut self, draft: &Draft, ran: Ran) -> Step<Option<Box<Miscompile>>> {
        let Ran { ref inputs, ref arguments, outcome: ours } = ran;
        let Pair { source, target: Some(target), settings } = self.pair else { return Ok(None) };
        let run = settings.run(inputs, arguments);
        let theirs = target.run(&run);
        self.steps += theirs.steps;
        let found = match &theirs.stop {
            None => differences(&ours, &theirs, settings.tolerance),
            Some(stop @ Stop { reason: Reason::Undefined(_), .. }) => {
                vec![vec![Difference::Undefined(stop.clone())]]
            }
            Some(stop) => {
                return Err(Conclusion::Inconclusive(Doubt::stopped(
                    Side::Target,
                    stop.clone(),
                    inputs.clone(),
                )));
            }
        };
        let mut is_wrong = |difference: &Difference| {
            let Some((freedom, position)) =
                permitted::excuse(difference, source, &run, &ours, draft.is_well_conditioned())
            else {
                return true;
            };
            let difference = Box::new(difference.clone());
            self.doubt.get_or_insert(Doubt::Permitted {
                freedom,
                position,
                difference,
                inputs: inputs.clone(),
            });
            false
        };
        let wrong = found.into_iter().filter_map(|samples| samples.into_iter().find(&mut is_wrong));
        let mut wrong = wrong.take(8).collect::<Vec<_>>().into_iter();
        Ok(wrong.next().map(|difference| {
            let others = wrong.collect();
            Box::new(Miscompile {
                inputs: inputs.clone(),
                difference,
                others,
                explanation: None,
                source: ours,
                target: theirs,
            })
        }))
    }

    /// Looks for smaller sizes that show the same symptom, and explains it.
    fn finish(&mut self, mut miscompile: Box<Miscompile>, draft: &Draft) -> Box<Miscompile> {
        let Pair { source, target: Some(target), settings: settings @ Settings { explain: true, .. } } =
            self.pair
        else {
            return miscompile;
        };
        for size in (1..=4).filter(|_| self.maker.has_sizes()).collect::<Vec<_>>() {
            let mut small = self.maker.draft(Recipe { sizes: Sizes::All(size), ..draft.recipe() });
            let Ok(Some(ran)) = self.run_source(&mut small) else { break };
            if ran.outcome.steps >= miscompile.source.steps {
                break;
            }
            let found = self.run_target(&small, ran).ok().flatten();
            if let Some(smaller) =
                found.filter(|found| found.difference.symptom() == miscompile.difference.symptom())
            {
                miscompile = smaller;
                break;
            }
        }
        let arguments = miscompile.inputs.to_arguments();
        let run = settings.run(&miscompile.inputs, &arguments);
        miscompile.explanation = explain::explain([source, target], &run, &miscompile);
        miscompile
    }

    /// Tries large sizes and extreme scalars, as far as that is cheap. They can find a fault, and are no evidence.
    fn probe(&mut self) -> Step {
        let Pair { target: Some(_), settings, .. } = self.pair else { return Ok(()) };
        let base = self.passed.iter().find(|passed| passed.evidence == Evidence::Enough);
        let Some(base) = base.filter(|_| settings.prove && settings.tolerance == 0.0) else {
            return Ok(());
        };
        let extreme = (0..EXTREME_TRIALS)
            .map_while(|turn| self.maker.extreme_draft(&base.draft, settings.seed.wrapping_add(2000 + turn)));
        for drafts in [extreme.collect(), self.maker.large_drafts(settings.seed)] {
            let last_step = self.steps + TRIAL_BUDGET / 2;
            for mut draft in drafts {
                let Some(ran) = self.run_briefly(&mut draft, last_step) else { continue };
                if let Ok(Some(miscompile)) = self.run_target(&draft, ran) {
                    return Err(Conclusion::Miscompile(self.finish(miscompile, &draft)));
                }
            }
        }
        self.doubt.take().map_or(Ok(()), |doubt| Err(Conclusion::Inconclusive(doubt)))
    }

    /// Repairs the draft until the source finishes on it in few steps, or the steps are spent.
    fn run_briefly(&mut self, draft: &mut Draft, last_step: u64) -> Option<Ran> {
        let Pair { source, settings, .. } = self.pair;
        let mut limits = settings.limits;
        limits.steps = limits.steps.min(LEAST_STEP_LIMIT);
        while self.steps < last_step && self.reach.least_steps() < limits.steps {
            let inputs = self.maker.inputs(draft);
            let arguments = inputs.to_arguments();
            let outcome = source.run(&settings.run(&inputs, &arguments).limits(limits));
            self.steps += outcome.steps;
            match &outcome.stop {
                None => return Some(Ran { inputs, arguments, outcome }),
                Some(stop) if self.maker.repair(draft, &stop.reason) => {}
                Some(_) => break,
            }
        }
        None
    }

    /// Proves the trials' sizes for all contents. Where that fails, unusual contents may show why.
    fn prove(&mut self) -> Step<Conclusion> {
        let Pair { source, target, settings } = self.pair;
        if !settings.prove {
            return Ok(Conclusion::Tested(None));
        }
        let mut order: Vec<&Passed> = self.passed.iter().collect();
        let first = order.iter().position(|passed| passed.evidence == Evidence::Enough).unwrap_or(0);
        order.swap(0, first);
        order[1..].sort_by_key(|passed| passed.steps);
        let (mut proved, mut spent) = (Vec::<&Passed>::new(), 0);
        for passed in order {
            if proved.iter().any(|done| done.draft.has_sizes_of(&passed.draft)) {
                continue;
            }
            spent += if proved.is_empty() { 0 } else { passed.steps };
            if spent > PROOF_BUDGET {
                break;
            }
            let arguments = passed.inputs.to_arguments();
            match prove(source, target.unwrap_or(source), &settings.run(&passed.inputs, &arguments)) {
                Proof::Proved => proved.push(passed),
                failure => {
                    self.search(&passed.draft.clone())?;
                    return Ok(Conclusion::Tested(Some(failure)));
                }
            }
        }
        proved[1..].reverse();
        // A proof keeps the scalars as they are, so unusual ones are still worth a test.
        let (proved, draft) =
            (proved.iter().map(|passed| passed.inputs.clone()).collect(), proved[0].draft.clone());
        if self.maker.has_data_scalars() {
            self.search(&draft)?;
        }
        Ok(Conclusion::Proved(proved))
    }

    fn search(&mut self, draft: &Draft) -> Step {
        if self.pair.settings.tolerance > 0.0 {
            return Ok(());
        }
        let (before, kept) = (self.steps, self.passed.len());
        for turn in 0..SEARCH_TRIALS {
            if self.steps - before > TRIAL_BUDGET / 2 {
                break;
            }
            self.trial(draft.with_data(Data::Awkward, self.pair.settings.seed.wrapping_add(1000 + turn)))?;
        }
        self.passed.truncate(kept);
        self.doubt.take().map_or(Ok(()), |doubt| Err(Conclusion::Inconclusive(doubt)))
    }
}
