//! The two programs, and running both on one input.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use affirun_interp::{Argument, EarlyStop, Execution, Interpreter, Limit, Limits, Reason, elided_name};
use affirun_ir::{GlobalInit, Text};

use super::Side;
use crate::inputs::{elided, globals, reachable};
use crate::loops::Loops;
use crate::{Inputs, Settings};

/// The steps from which the two runs are worth a thread each.
const LONG: u64 = 4_000_000;
/// As much as a deep affine expression needs.
const STACK_BYTES: usize = 256 << 20;

/// The two programs, and the settings that they are compared under.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub source: &'a Interpreter<'a>,
    pub target: &'a Interpreter<'a>,
    /// The source's loops.
    pub loops: &'a Loops,
    pub settings: &'a Settings,
}

impl Pair<'_> {
    /// The source's run of at most `steps`, and the target's if there is something to compare it with.
    /// `expected` is about how long the source takes, or 0. `work` is what each side may cost.
    pub fn run(
        self,
        inputs: &Inputs,
        arguments: &[Argument],
        steps: u64,
        expected: u64,
        work: [u64; 2],
    ) -> (Execution, Option<Execution>) {
        let is_observed = |source: &Execution| source.stop.as_ref().is_none_or(EarlyStop::is_abort);
        let within = |side: Side, steps: u64| {
            let mut limits = self.settings.limits;
            (limits.steps, limits.work) = (limits.steps.min(steps), work[side as usize]);
            limits
        };
        // Under a budget, nothing is spent on the target of a source that may not finish.
        let is_budgeted = self.settings.budget < u64::MAX;
        if is_budgeted || expected < LONG / 2 || steps < LONG {
            let first = if steps > 8 * LONG && !is_budgeted { LONG } else { steps };
            let run = self.settings.run(inputs, arguments);
            let source = self.source.run(&run.limits(within(Side::Source, first)));
            let is_cut =
                matches!(&source.stop, Some(stop) if matches!(stop.reason, Reason::Limit(Limit::Steps(_))));
            if !is_cut || first == steps {
                // A target that never ends is not waited for as long as a large kernel is.
                let limits =
                    if self.settings.is_extended() { Limits::default() } else { self.settings.limits };
                let target = is_observed(&source)
                    .then(|| self.target.run(&run.limits(within(Side::Target, limits.steps))));
                return (source, target);
            }
        }
        let limits = [within(Side::Source, steps), within(Side::Target, steps.saturating_mul(16))];
        let cap = AtomicU64::new(u64::MAX);
        let [source, target] = self.both(inputs, arguments, |side, program, run| {
            let run = program.run(&run.limits(limits[side]).cap(&cap));
            // The target is waited for only if there is something to compare it with, and not for ever.
            if side == Side::Source as usize {
                let most = run.steps.saturating_mul(16).max(Limits::default().steps);
                cap.store(if is_observed(&run) { most } else { 0 }, Ordering::Relaxed);
            }
            run
        });
        let target = is_observed(&source).then_some(target);
        (source, target)
    }

    /// Does a job for the source, side 0, and at the same time for the target. Their steps are shown as one sum.
    pub fn both<T: Send>(
        self,
        inputs: &Inputs,
        arguments: &[Argument],
        job: impl Fn(usize, &Interpreter<'_>, affirun_interp::Run<'_>) -> T + Sync,
    ) -> [T; 2] {
        let done = [AtomicU64::new(0), AtomicU64::new(0)];
        let side = |side: usize| {
            let progress = |steps| {
                done[side].store(steps, Ordering::Relaxed);
                self.settings.report(steps + done[1 - side].load(Ordering::Relaxed));
            };
            job(
                side,
                [self.source, self.target][side],
                self.settings.run(inputs, arguments).progress(&progress),
            )
        };
        thread::scope(|scope| {
            let target = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || side(1));
            let source = side(0);
            match target {
                Ok(target) => {
                    [source, target.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))]
                }
                Err(_) => [source, side(1)],
            }
        })
    }

    /// A constant that a function uses, and whose contents only one program leaves out. Nothing says then
    /// what the other must make of it.
    pub fn unpaired_constant(self, name: &str) -> Option<Text> {
        // Each has a name, and a name that it shares with the tensors of its spelling.
        let [ours, theirs] = [self.source, self.target].map(|program| {
            let function = program.functions().find(|function| function.0 == name);
            let functions = function.map(|(name, func)| reachable(program, name, func)).unwrap_or_default();
            let used = globals(program, &functions);
            let globals = program.globals().filter_map(|(name, global, _)| {
                let GlobalInit::Opaque(text) = &global.init else { return None };
                let is_used = used.iter().any(|it| it.0 == name);
                Some((Some((name.clone(), &global.ty)), Text::from(elided_name(text, &global.ty)), is_used))
            });
            Vec::from_iter(globals.chain(elided(&functions).into_iter().map(|(name, _)| (None, name, true))))
        });
        [(&ours, &theirs), (&theirs, &ours)].into_iter().find_map(|(one, other)| {
            let (global, shared, _) = one.iter().find(|(global, shared, is_used)| {
                *is_used
                    && !other.iter().any(|twin| {
                        if global.is_some() && twin.0.is_some() {
                            twin.0 == *global
                        } else {
                            twin.1 == *shared
                        }
                    })
            })?;
            Some(global.as_ref().map_or(shared.clone(), |(name, _)| format!("@{name}").into()))
        })
    }
}
