//! Proofs at the sizes of the trials.

use affirun_interp::{Proof, prove};

use super::evidence::Evidence;
use super::pair::Pair;
use super::report::Conclusion;
use super::trials::{Passed, Step, Trials};

/// The steps of the trials that are proved, after the first.
const PROOF_BUDGET: u64 = 1_000_000;
/// A run of more steps than this for each term that is allowed has too many terms.
const STEPS_PER_TERM: u64 = 8;

impl Trials<'_> {
    /// Proves the trials' sizes for all contents.
    pub fn prove(&mut self) -> Step<Conclusion> {
        let Pair { source, target, settings, .. } = self.pair;
        let is_too_long = |base: &Passed| {
            base.steps > (settings.limits.terms as u64).max(1 << 20).saturating_mul(STEPS_PER_TERM)
        };
        if !settings.prove || self.base().is_none_or(is_too_long) {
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
            match prove(source, target, &settings.run(&passed.inputs, &arguments)) {
                Proof::Proved => proved.push(passed),
                failure => return Ok(Conclusion::Tested(Some(failure))),
            }
        }
        proved[1..].reverse();
        Ok(Conclusion::Proved(proved.iter().map(|passed| passed.inputs.clone()).collect()))
    }
}
