//! Whether a baseline gets wrong what the transform under test does.

use affirun_driver::{Outcome, Stop, Transform};
use affirun_ir::Module;
use affirun_oracle::{Settings, Verdict};

use crate::finding::Finding;
use crate::judge;

/// How often a flaky crash must recur while the baseline has none. Were the two alike, that would happen once
/// in 128 times. Any other crash has come three times already.
const FLAKY_RECURRENCES: u32 = 7;
const RECURRENCES: u32 = 2;
/// After so many runs in a row in which neither fails, a flaky crash cannot be laid to either.
const MOST_MISSES: u32 = 100;

/// Whether an outcome is a failure of the same sort. Two builds crash at different sites for one reason,
/// and a damaged heap may end in a crash, a hang or invalid output.
pub(super) fn fails_too(verdict: Verdict, module: &Module, outcome: &Outcome, settings: &Settings) -> bool {
    let other = judge(module, outcome, settings).verdict();
    other.is_finding() && (other == Verdict::Miscompile) == (verdict == Verdict::Miscompile)
}

/// Runs the two in turn, since a failure that depends on the heap may spare either by chance.
/// The answer means nothing once `stop` is reached.
pub(super) fn is_shared(finding: &Finding, baseline: &Transform, stop: &Stop) -> bool {
    let fails = |transform: &Transform| {
        let outcome = transform.clone().with_stop(stop.clone()).apply_text(finding.module(), finding.input());
        fails_too(finding.verdict(), finding.module(), &outcome, finding.settings())
    };
    let mut wanted = match finding.verdict() {
        Verdict::Timeout | Verdict::Miscompile => 0,
        _ if finding.is_flaky() => FLAKY_RECURRENCES,
        _ => RECURRENCES,
    };
    let mut misses = 0;
    while !fails(baseline) && misses < MOST_MISSES && !stop.is_reached() {
        if wanted == 0 {
            return false;
        }
        (wanted, misses) = if fails(finding.transform()) { (wanted - 1, 0) } else { (wanted, misses + 1) };
    }
    true
}
