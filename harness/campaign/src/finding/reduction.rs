//! Shrinking a program that a transform gets wrong.

use std::borrow::Cow;
use std::time::Duration;

use affirun_driver::{Outcome, Stop, Transform};
use affirun_ir::Module;
use affirun_oracle::{Effort, Settings, Verdict};
use affirun_reduce::reduce_with;

use crate::{Report, compare, judge};

/// A hang is told from slowness by the whole timeout only at the end: each step would cost that long.
const HANG_TIMEOUT: Duration = Duration::from_secs(1);
/// The steps that a candidate may take at first, and by how much that grows while none that is so quick fails.
const FIRST_STEPS: u64 = 1 << 21;
const GROWTH: u64 = 16;

/// Shrinks a module that fails with `verdict`, keeping it valid, defined and failing as `is_alike` wants, until `stop`.
pub(super) struct Reduction<'a> {
    pub verdict: Verdict,
    pub is_alike: &'a dyn Fn(&Outcome, &Report) -> bool,
    /// A further test of the candidates that fail alike.
    pub is_wanted: &'a dyn Fn(&Module) -> bool,
    pub transform: &'a Transform,
    pub settings: &'a Settings,
    pub stop: &'a Stop,
    pub on_step: &'a dyn Fn(String),
}

impl Reduction<'_> {
    /// The result comes first, then a few of the steps that led to it, ever larger. A fault that depends on the
    /// state of a compiler's heap may show in a batch and not alone.
    pub fn run(&self, module: &Module) -> Vec<Module> {
        let mut transform = self.transform.clone().with_stop(self.stop.clone());
        if self.verdict == Verdict::Timeout {
            transform = transform.with_timeout(HANG_TIMEOUT);
        }
        let mut settings = self.settings.clone();
        (settings.prove, settings.explain) = (false, false);
        settings.limits.steps = FIRST_STEPS.min(self.settings.limits.steps);
        // A search costs many times what the first trials do, on every candidate that passes.
        let needs_search = self.verdict == Verdict::Miscompile && settings.effort != Effort::Quick && {
            let outcome = transform.apply(module);
            !(self.is_alike)(&outcome, &judge(module, &outcome, &quick(&settings)))
        };
        settings = if needs_search { settings } else { quick(&settings) };
        let (mut smallest, mut trail) = (module.clone(), Vec::new());
        loop {
            let round = Reduction { transform: &transform, settings: &settings, ..*self };
            smallest = round.search(&smallest, &mut trail);
            let may_grow =
                self.verdict == Verdict::Miscompile && settings.limits.steps < self.settings.limits.steps;
            if !may_grow
                || self.stop.is_reached()
                || !round.on_itself(&smallest).is_some_and(|it| is_limit(&it))
            {
                break;
            }
            settings.limits.steps =
                settings.limits.steps.saturating_mul(GROWTH).min(self.settings.limits.steps);
        }
        let steps = trail.into_iter().rev().zip(1_usize..).filter(|(_, back)| back.is_power_of_two());
        [smallest].into_iter().chain(steps.map(|(module, _)| module)).collect()
    }

    fn search(&self, module: &Module, trail: &mut Vec<Module>) -> Module {
        let is_miscompile = self.verdict == Verdict::Miscompile;
        let is_defined =
            |report: Report| report.verdict() == Verdict::Agree || !is_miscompile && is_limit(&report);
        // A compiler may crash on an undefined source, and asking it costs more than running the source twice.
        let is_screened = (!is_miscompile || self.transform.as_command().is_some())
            && self.on_itself(module).is_some_and(is_defined);
        reduce_with(module, |candidates| {
            let mut sources = self.runnable(candidates.iter());
            for source in sources.iter_mut().filter(|_| is_screened && !self.stop.is_reached()) {
                source.take_if(|source| !is_defined(compare(source, source, &quick(self.settings))));
            }
            let sent = candidates.iter().zip(&sources).filter(|(_, source)| source.is_some());
            let sent: Vec<Module> = sent.map(|(module, _)| module.clone()).collect();
            let outcomes = match self.verdict {
                Verdict::Crash | Verdict::Timeout => self.transform.apply_while_alive(&sent),
                _ => self.transform.apply_batch(&sent),
            };
            let mut targets = self.runnable(outcomes.iter().filter_map(changed)).into_iter();
            let mut outcomes = outcomes.iter();
            let mut fails_alike = |source: &Module| {
                let outcome = outcomes.next()?;
                let report = match outcome {
                    Outcome::Output(_) => changed(outcome)
                        .and_then(|_| targets.next().flatten())
                        .map(|target| compare(source, &target, self.settings)),
                    _ => Some(judge(source, outcome, self.settings)),
                };
                Some(
                    report
                        .is_some_and(|report| (self.is_alike)(outcome, &report) && (self.is_wanted)(source)),
                )
            };
            let sources = sources.iter().take_while(|_| !self.stop.is_reached());
            let answers: Vec<bool> =
                sources.map_while(|source| source.as_deref().map_or(Some(false), &mut fails_alike)).collect();
            if let Some(at) = answers.iter().rposition(|&passed| passed) {
                (self.on_step)(self.spelling(&candidates[at]));
                trail.push(candidates[at].clone());
            }
            answers
        })
    }

    fn on_itself(&self, module: &Module) -> Option<Report> {
        let runnable = self.runnable([module].into_iter()).pop()??;
        Some(compare(&runnable, &runnable, &quick(self.settings)))
    }

    /// The modules as the interpreter gets them; `None` for one that the lowering refuses.
    fn runnable<'m>(&self, modules: impl Iterator<Item = &'m Module>) -> Vec<Option<Cow<'m, Module>>> {
        let Some(lowering) = self.transform.lowering().filter(|_| self.verdict == Verdict::Miscompile) else {
            return modules.map(|module| Some(Cow::Borrowed(module))).collect();
        };
        let texts: Vec<String> = modules.map(|module| lowering.spelling(module)).collect();
        let lowered = lowering.parse_all(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        lowered.into_iter().map(|parsed| Some(Cow::Owned(parsed.ok()?.module))).collect()
    }

    fn spelling(&self, module: &Module) -> String {
        self.transform.as_command().map_or_else(|| module.to_string(), |command| command.spelling(module))
    }
}

fn quick(settings: &Settings) -> Settings {
    let mut quick = settings.clone();
    quick.effort = Effort::Quick;
    quick
}

fn changed(outcome: &Outcome) -> Option<&Module> {
    if let Outcome::Output(output) = outcome { output.changed.then_some(&output.module) } else { None }
}

fn is_limit(report: &Report) -> bool {
    report.doubt().is_some_and(|doubt| doubt.name() == "limit")
}
