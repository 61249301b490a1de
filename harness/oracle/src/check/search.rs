//! Trials that seek a fault: first inputs that are aimed at one kind of fault each, and then changes of the
//! inputs that reached something new in either program.

use affirun_interp::{Limit, Reason};
use affirun_ir::Visibility;
use fastrand::Rng;

use super::Side;
use super::pair::Pair;
use super::probe::Probe;
use super::trials::{Attempt, LEAST_STEP_LIMIT, Passed, Step, Trials, inconclusive};
use crate::inputs::{Draft, EXACT, Hints, Maker, Recipe, globals, reachable};
use crate::{Effort, Inputs};

// What each stage may cost, in steps.
/// Special values, outliers and a second call, which even a large kernel gets.
const FIRST_BUDGET: u64 = 1_000_000_000;
/// The first of those, whatever the others get.
const SPECIAL_BUDGET: u64 = 4_000_000_000;
const FURTHER_BUDGET: u64 = 150_000_000;
const TILE_BUDGET: u64 = 400_000_000;
const GUIDED_BUDGET: u64 = 40_000_000;

/// The steps of a trial that crosses the step of a loop in every dimension.
const TILE_STEP_LIMIT: u64 = 128_000_000;
/// How many guided trials there are for each one of [`Settings::trials`](crate::Settings::trials).
const GUIDED_SHARE: u64 = 32;
/// The longest runs that are probed: once for the cells that they read, and in every guided trial.
const LONGEST_PROBE: u64 = 2_000_000;
const GUIDED_PROBE: u64 = 50_000;
/// How many calls may come before the one that is compared, and how many where a constant suggests more.
const EARLIER_CALLS: usize = 40;
const MOST_EARLIER_CALLS: usize = 1100;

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
        // It goes by steps alone, so that it is made whenever the plain trial could be.
        self.try_all(special, base.steps.min(self.pair.settings.budget), SPECIAL_BUDGET)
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
        if !callers.is_empty() {
            let after = |calls: Vec<Inputs>| draft.after(calls);
            first.insert(0, after(vec![inputs.clone()]));
            let others: Vec<Inputs> = callers.iter().map(|(maker, draft)| maker.inputs(draft)).collect();
            further.extend(others.iter().map(|other| after(vec![other.clone()])));
            // A counter goes wrong just past a constant, or past the end of its type.
            let far = self.maker.constants.counts(EARLIER_CALLS..MOST_EARLIER_CALLS);
            let counts = [2, 3, 4, 7, 9, 16, 31, EARLIER_CALLS].into_iter().chain(far);
            further.extend(counts.map(|count| after(vec![inputs.clone(); count])));
            further.push(after(others.iter().chain(&others).take(EARLIER_CALLS).cloned().collect()));
        }
        self.try_all(first, cost, FIRST_BUDGET)?;
        if varies_data && cost < FURTHER_BUDGET.min(settings.budget) && !self.is_over() {
            let suspects = match steps <= LONGEST_PROBE {
                true => Probe::default().watch(self.pair, &inputs, LONGEST_PROBE, &mut self.spent).0.cells,
                false => Vec::new(),
            };
            further.extend(self.maker.further_variants(&draft, &suspects));
        }
        self.try_all(further, cost, FURTHER_BUDGET)?;
        let mut corpus = self.cross_tiles(&draft)?;
        let varies = self.maker.has_sizes() || self.maker.has_layouts() || self.maker.has_data_scalars();
        if settings.effort == Effort::Exact || varies || varies_data || !callers.is_empty() {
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

    /// Takes sets of sizes past each tile of either program, as far as their cost, foreseen from the smaller
    /// sizes, allows. It gives the drafts that are worth varying.
    fn cross_tiles(&mut self, base: &Draft) -> Step<Vec<Draft>> {
        let (deadline, constants) = (self.deadline(TILE_BUDGET), &self.maker.constants);
        let is_exact = self.pair.settings.tolerance > 0.0;
        let mut sizes: Vec<i64> = constants.tiles.iter().map(|tile| tile + 2).chain([8, 16]).collect();
        sizes.extend(
            constants.tiles.iter().filter(|tile| constants.steps.contains(tile)).map(|tile| 2 * tile + 3),
        );
        sizes.retain(|&size| !is_exact || size < 600);
        sizes.sort_unstable();
        sizes.dedup();
        let widest = constants.steps.iter().max().map_or(0, |step| step.saturating_add(2));
        // At large sizes, only exact data tells a wrong sum from one in another order.
        let base = if is_exact || self.freedom.rounds() {
            self.maker.with_fills(base, |_| EXACT)
        } else {
            base.clone()
        };
        let (mut corpus, mut crossed) = (Vec::new(), 0);
        for (number, set) in self.maker.large_sets(&base).iter().enumerate() {
            let (mut measured, mut failures) = (Vec::<[f64; 2]>::new(), 0);
            for &size in sizes.iter().filter(move |&&size| size > crossed || size == 8 || size == 16) {
                let limit = self.step_limit(if number == 0 && size <= widest {
                    TILE_STEP_LIMIT
                } else {
                    LEAST_STEP_LIMIT
                });
                let foreseen = match (
                    measured.iter().rfind(|it| measured.last().is_some_and(|last| last[0] >= 1.9 * it[0])),
                    measured.last(),
                ) {
                    (Some([x0, y0]), Some([x1, y1])) => {
                        y1 * (size as f64 / x1).powf((y1 / y0).ln() / (x1 / x0).ln())
                    }
                    _ => 0.0,
                } as u64;
                if foreseen > limit || failures > 2 || !self.may_try(foreseen.saturating_mul(2), deadline) {
                    break;
                }
                let limit = limit.min(self.step_limit(self.pair.settings.budget / 8));
                match self.try_one(self.maker.with_size(&base, set, size), limit)? {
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
        Ok(corpus)
    }

    /// Changes inputs at random, and goes on from those that reach a new block or take a comparison a new way.
    fn guide(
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
        let (mut solved, mut aimed, mut known) = (0, Vec::new(), rustc_hash::FxHashSet::default());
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
            let mut watch = |probe: &mut Probe, draft: &Draft| {
                probe.watch(self.pair, &self.maker.inputs(draft), GUIDED_PROBE, &mut self.spent).0
            };
            let hints = hints.get_or_insert_with(|| watch(&mut probe, parent));
            if solves {
                solved += 1;
                aimed = self.maker.solve(parent, hints, |draft| watch(&mut Probe::default(), draft));
                aimed.extend(self.maker.substitute(parent, hints));
                aimed.retain(|draft| known.insert(self.maker.inputs(draft).to_string()));
                rng.shuffle(&mut aimed);
                aimed.truncate(32);
            }
            let next = aimed.pop_if(|_| turn % 4 != 1);
            let caller = rng.choice(callers).filter(|_| next.is_none() && rng.bool());
            let mut draft = next.unwrap_or_else(|| self.maker.mutate(parent, hints, is_exact, &mut rng));
            if let Some((maker, first)) = caller {
                let call = maker.inputs(&maker.mutate(first, hints, is_exact, &mut rng));
                draft = draft.after_also(call, &mut rng);
            }
            let (draft, steps, is_new) = match self.try_one(draft, limit)? {
                Tried::Agreed(draft, steps, is_new) => (draft, steps, is_new),
                Tried::Aborted(draft) => (draft, 0, false),
                _ => continue,
            };
            // Probing costs many times what running does, so it thins out while it finds nothing.
            if steps <= GUIDED_PROBE && (turn - last_news < 64 || steps < 200 || turn % 8 == 0) {
                let (hints, is_news) =
                    probe.watch(self.pair, &self.maker.inputs(&draft), GUIDED_PROBE, &mut self.spent);
                if is_new || is_news {
                    corpus.push((draft, Some(hints)));
                    last_news = turn;
                }
            } else if is_new {
                corpus.push((draft, None));
            }
        }
        Ok(())
    }

    /// If the function depends on what earlier calls leave in globals: the functions that may leave something,
    /// each with an input on which the source is defined.
    fn stateful_functions(&mut self) -> Vec<(Maker<'a>, Draft)> {
        let Pair { source, target, settings, .. } = self.pair;
        let has_state = |name: &str| {
            [source, target].into_iter().any(|program| {
                let function = program.functions().find(|function| function.0 == name);
                function.is_some_and(|(name, func)| {
                    globals(program, &reachable(program, name, func)).iter().any(|it| !it.1.constant)
                })
            })
        };
        if !settings.earlier_calls.is_empty()
            || source.globals().chain(target.globals()).all(|it| it.1.constant)
            || !has_state(self.name)
        {
            return Vec::new();
        }
        let callable = source.functions().filter(|&(name, func)| {
            let is_in_target = || target.functions().any(|other| other.0 == name && other.1.ty == func.ty);
            (func.visibility == Visibility::Public || name == self.name) && is_in_target() && has_state(name)
        });
        let mut limits = settings.limits;
        limits.steps = limits.steps.min(self.step_limit(LEAST_STEP_LIMIT));
        let mut found = Vec::new();
        for (name, func) in callable.take(8) {
            let args = if name == self.name { &settings.args[..] } else { &[] };
            let Ok(mut maker) = Maker::new(name, func, func, args, limits.memory) else { continue };
            maker.survey(&[(source, reachable(source, name, func))], None);
            let mut draft = maker.draft(Recipe::of_trial(0, settings.seed));
            // The function's own input is known to serve, however long it takes to find that out again.
            while name != self.name || maker.has_sizes() {
                let inputs = maker.inputs(&draft);
                let run = source.run(&settings.run(&inputs, &inputs.to_arguments()).limits(limits));
                self.spent += run.steps;
                if run.stop.is_none_or(|stop| !maker.repair(&mut draft, &stop.reason)) {
                    break;
                }
            }
            found.push((maker, draft));
        }
        found
    }
}
