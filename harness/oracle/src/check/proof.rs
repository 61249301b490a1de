//! Proofs at the sizes of the trials, and what they cover.

use std::collections::BTreeSet;
use std::fmt;

use affirun_interp::{Proof, Unknown, attempt_proof};
use rustc_hash::FxHashMap;

use super::evidence::Evidence;
use super::pair::Pair;
use super::report::Conclusion;
use super::trials::{Passed, Step, Trials};
use crate::Inputs;
use crate::inputs::Supplier;

/// The steps of the trials that are proved, after the first.
const PROOF_BUDGET: u64 = 1_000_000;
/// A run of more steps than this for each term that is allowed has too many terms.
const STEPS_PER_TERM: u64 = 8;
/// How many plain steps a step on terms costs, and a question to a solver.
const SLOWDOWN: u64 = 100;
const QUESTION_COST: u64 = 2_000_000;

/// An input that a proof keeps as the trials had it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Fixed {
    /// The scalar or vector argument of this number, which decides what runs or was given in the settings.
    Value(usize),
    /// The sizes, strides and offset that the type of this argument leaves open.
    Layout(usize),
    /// Which buffer arguments overlap, and how.
    Overlap,
    /// The sizes and strides that the types of what stubs return leave open.
    StubSizes,
    /// What scalable vectors are multiplied by.
    VScale,
}

impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(argument) => write!(f, "argument {argument}"),
            Self::Layout(argument) => write!(f, "the shape and layout of argument {argument}"),
            Self::Overlap => f.write_str("the overlap of buffers"),
            Self::StubSizes => f.write_str("the shape and layout of what stubs return"),
            Self::VScale => f.write_str("vscale"),
        }
    }
}

impl Trials<'_> {
    /// Proves the trials' sizes for all other inputs. A solver's counterexample is only one more trial.
    pub fn prove(&mut self) -> Step<Conclusion> {
        let Pair { source, target, settings, .. } = self.pair;
        let is_too_long = |base: &Passed| {
            base.steps > (settings.limits.terms as u64).max(1 << 20).saturating_mul(STEPS_PER_TERM)
                || base.steps > settings.budget / SLOWDOWN
        };
        if !settings.prove || self.base().or(self.passed.first()).is_none_or(is_too_long) {
            return Ok(Conclusion::Tested(None));
        }
        let mut order: Vec<&Passed> = self.passed.iter().collect();
        let first = order.iter().position(|passed| passed.evidence == Evidence::Enough).unwrap_or(0);
        order.swap(0, first);
        order[1..].sort_by_key(|passed| passed.steps);
        let is_given = |number: &usize| settings.args.iter().any(|given| given.0 == *number);
        let mut kept: Vec<usize> = order[0].inputs.scalars().filter(is_given).collect();
        // A solver would only find the differences that a tolerance, or a freedom in use, allows.
        let solver =
            settings.solver.as_ref().filter(|_| settings.tolerance == 0.0 && self.freedom.used.is_none());
        let (mut proved, mut fixed, mut spent) = (Vec::<&Inputs>::new(), BTreeSet::new(), 0);
        let mut answers = FxHashMap::default();
        for Passed { draft, inputs, steps, .. } in order {
            let scope = |inputs: &Inputs| inputs.naming_only(&kept).sizes(true);
            if proved.iter().any(|done| scope(done) == scope(inputs)) {
                continue;
            }
            spent += if proved.is_empty() { 0 } else { *steps };
            if spent > PROOF_BUDGET.min(settings.budget / SLOWDOWN / 2) {
                break;
            }
            let arguments = inputs.to_arguments();
            // A path that no trial took may never end.
            let mut limits = settings.limits;
            limits.steps = limits.steps.min(steps.saturating_mul(16).max(4 * PROOF_BUDGET));
            let run = settings.run(inputs, &arguments).limits(limits);
            let attempt = match solver {
                Some(solver) => solver.lend(&mut answers, settings.budget / QUESTION_COST, |solver| {
                    attempt_proof(source, target, &run, kept, Some(solver))
                }),
                None => attempt_proof(source, target, &run, kept, None),
            };
            if let Some(cells) = attempt.counterexample {
                let has_stubs = cells.iter().any(|cell| matches!(cell.0, Unknown::Stub(..)));
                let cells =
                    cells.into_iter().map(|(unknown, position, bits)| (supplier(unknown), position, bits));
                let (draft, deadline) =
                    (self.maker.with_cells(draft, &Vec::from_iter(cells)), self.cost() + PROOF_BUDGET);
                for turn in 0..if has_stubs { 256 } else { 1 } {
                    if self.cost() <= deadline {
                        self.trial(draft.redrawn(turn))?;
                    }
                }
                return Ok(Conclusion::Tested(Some(attempt.proof)));
            }
            if attempt.proof != Proof::Proved {
                return Ok(Conclusion::Tested(Some(attempt.proof)));
            }
            if proved.is_empty() && !attempt.has_symbols && !attempt.fixed.is_empty() {
                return Ok(Conclusion::Tested(Some(Proof::AllFixed)));
            }
            kept = attempt.fixed;
            fixed.extend(inputs.open_layouts().map(Fixed::Layout));
            fixed.extend(attempt.fixes_stub_sizes.then_some(Fixed::StubSizes));
            let may_overlap = inputs.has_overlap() || settings.alias_args && self.maker.may_overlap();
            fixed.extend(may_overlap.then_some(Fixed::Overlap));
            proved.push(inputs);
        }
        proved[1..].reverse();
        let proved = proved.iter().map(|inputs| inputs.naming_only(&kept)).collect();
        self.fixed = kept.into_iter().map(Fixed::Value).chain(fixed).collect();
        Ok(Conclusion::Proved(proved))
    }
}

fn supplier(unknown: Unknown) -> Supplier {
    match unknown {
        Unknown::Argument(number) => Supplier::Argument(number),
        Unknown::Global(name) => Supplier::Global(name),
        Unknown::Stub(callee, ty) => Supplier::Stub(callee, ty),
    }
}
