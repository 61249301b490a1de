//! Sequences of calls, which give private globals their states.

use affirun_ir::Visibility;
use fastrand::Rng;

use crate::Inputs;
use crate::check::pair::Pair;
use crate::check::trials::{LEAST_STEP_LIMIT, Trials};
use crate::inputs::{Draft, Maker, Recipe, globals, reachable};

/// How many calls may come before the one that is compared, and how many where a constant suggests more.
const EARLIER_CALLS: usize = 40;
const MOST_EARLIER_CALLS: usize = 1100;
/// How many sequences are drawn where several functions share state.
const RANDOM_SEQUENCES: usize = 64;

impl<'a> Trials<'a> {
    /// The calls that may come first: each caller alone, the function's `own` call many times, and mixtures.
    pub(super) fn sequences(
        &self,
        own: &Inputs,
        callers: &[(Maker<'a>, Draft)],
        rng: &mut Rng,
    ) -> Vec<Vec<Inputs>> {
        let others = Vec::from_iter(callers.iter().map(|(maker, draft)| maker.inputs(draft)));
        // A counter goes wrong just past a constant, or past the end of its type.
        let far = self.maker.constants.counts(EARLIER_CALLS..MOST_EARLIER_CALLS);
        let repeated = [2, 3, 4, 7, 9, 16, 31, EARLIER_CALLS]
            .into_iter()
            .chain(far)
            .map(|count| vec![own.clone(); count]);
        let mixed = (0..RANDOM_SEQUENCES)
            .filter(|_| others.len() > 1)
            .map(|number| (0..2 + number / 8).filter_map(|_| rng.choice(&others).cloned()).collect());
        others.iter().map(|other| vec![other.clone()]).chain(repeated).chain(mixed).collect()
    }

    /// If the function depends on what earlier calls leave in globals: the functions that may leave something,
    /// each with an input on which the source is defined.
    pub(super) fn stateful_functions(&mut self) -> Vec<(Maker<'a>, Draft)> {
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
