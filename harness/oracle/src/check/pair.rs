//! The two programs, and running both on one input.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use affirun_interp::{Argument, EarlyStop, Execution, Interpreter, Limit, Limits, Reason};
use affirun_ir::{GlobalInit, Text};

use crate::inputs::{globals, reachable};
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
    /// `expected` is about how long the source takes, or 0.
    pub fn run(
        self,
        inputs: &Inputs,
        arguments: &[Argument],
        steps: u64,
        expected: u64,
    ) -> (Execution, Option<Execution>) {
        let is_observed = |source: &Execution| source.stop.as_ref().is_none_or(EarlyStop::is_abort);
        let within = |steps: u64| {
            let mut limits = self.settings.limits;
            limits.steps = limits.steps.min(steps);
            limits
        };
        if expected < LONG / 2 || steps < LONG {
            let first = if steps > 8 * LONG { LONG } else { steps };
            let run = self.settings.run(inputs, arguments);
            let source = self.source.run(&run.limits(within(first)));
            let is_cut =
                matches!(&source.stop, Some(stop) if matches!(stop.reason, Reason::Limit(Limit::Steps(_))));
            if !is_cut || first == steps {
                // A target that never ends is not waited for as long as a large kernel is.
                let limits =
                    if self.settings.is_extended() { Limits::default() } else { self.settings.limits };
                let target = is_observed(&source).then(|| self.target.run(&run.limits(within(limits.steps))));
                return (source, target);
            }
        }
        let limits = [within(steps), within(steps.saturating_mul(16))];
        let [source, target] =
            self.both(inputs, arguments, |side, program, run| program.run(&run.limits(limits[side])));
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
        [[self.source, self.target], [self.target, self.source]].into_iter().find_map(|[one, other]| {
            let (name, func) = one.functions().find(|function| function.0 == name)?;
            let is_elided = |init: &GlobalInit| matches!(init, GlobalInit::Opaque(_));
            let mut elided =
                globals(one, &reachable(one, name, func)).into_iter().filter(|it| is_elided(&it.1.init));
            let lone = elided.find(|(name, global, _)| {
                !other
                    .globals()
                    .any(|(own, twin, _)| own == *name && twin.ty == global.ty && is_elided(&twin.init))
            });
            lone.map(|(name, ..)| name.clone())
        })
    }
}
