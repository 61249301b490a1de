//! Shrinking a program that a transform gets wrong.

use std::time::Duration;

use affirun_driver::{Outcome, Stop, Transform};
use affirun_ir::Module;
use affirun_oracle::{Settings, Verdict};
use affirun_reduce::reduce_with;

use crate::{Report, compare, judge};

/// A hang is told from slowness by the whole timeout only at the end: each step would cost that long.
const HANG_TIMEOUT: Duration = Duration::from_secs(1);

/// Shrinks `module`, which fails with `verdict`, keeping it valid, defined and failing as `is_alike` wants, until `stop`.
///
/// The result comes first, then a few of the steps that led to it, ever larger. A fault that depends on the
/// state of a compiler's heap may show in a batch and not alone.
pub(crate) fn reduce(
    module: &Module,
    verdict: Verdict,
    is_alike: &dyn Fn(&Outcome, &Report) -> bool,
    transform: &Transform,
    settings: &Settings,
    stop: &Stop,
) -> Vec<Module> {
    let mut transform = transform.clone().with_stop(stop.clone());
    if verdict == Verdict::Timeout {
        transform = transform.with_timeout(HANG_TIMEOUT);
    }
    let mut settings = settings.clone();
    (settings.prove, settings.explain) = (false, false);
    let is_defined = |module: &Module| compare(module, module, &settings).verdict() == Verdict::Agree;
    // A compiler may crash on an undefined source, and asking it costs more than running the source twice.
    let is_screened =
        (verdict != Verdict::Miscompile || transform.as_command().is_some()) && is_defined(module);
    let fails_alike = |module: &Module, outcome: &Outcome| {
        let is_unchanged = matches!(outcome, Outcome::Output(output) if !output.changed);
        !is_unchanged && is_alike(outcome, &judge(module, outcome, &settings))
    };
    let mut trail = Vec::new();
    let smallest = reduce_with(module, |candidates| {
        let wanted: Vec<bool> = candidates.iter().map(|module| !is_screened || is_defined(module)).collect();
        let sent = candidates.iter().zip(&wanted).filter(|(_, wanted)| **wanted);
        let sent: Vec<Module> = sent.map(|(module, _)| module.clone()).collect();
        let outcomes = match verdict {
            Verdict::Crash | Verdict::Timeout => transform.apply_while_alive(&sent),
            _ => transform.apply_batch(&sent),
        };
        let mut answers = sent.iter().zip(&outcomes).map(|(module, outcome)| fails_alike(module, outcome));
        let wanted = wanted.into_iter().take_while(|_| !stop.is_reached());
        let answers: Vec<bool> =
            wanted.map_while(|wanted| if wanted { answers.next() } else { Some(false) }).collect();
        trail.extend(answers.iter().rposition(|&passed| passed).map(|at| candidates[at].clone()));
        answers
    });
    let steps = trail.into_iter().rev().zip(1_usize..).filter(|(_, back)| back.is_power_of_two());
    [smallest].into_iter().chain(steps.map(|(module, _)| module)).collect()
}
