//! Runs the steps over a module.
//!
//! Each *round* lifts a function to a tree, decides on it, and writes a new body, so that no analysis
//! outlives the ops that it describes. Most functions need one round.

use affirun_ir::{Func, Module, OpKind};

use crate::contract::contract;
use crate::function::{Function, History};
use crate::lower::lower;
use crate::memory::{Callees, Memory, Parameter, analyse_calls};
use crate::merge::{Fit, Outcome, merge};
use crate::peel::peel;
use crate::recompute::recompute;
use crate::remark::Remarks;
use crate::tree::lift;
use crate::{Options, Remark};

/// Every round takes time in proportion to the function, so their number is bounded.
const MAX_ROUNDS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Merge(Fit),
    Recompute,
    Peel,
}

/// Says whether the module changed.
pub(crate) fn run(module: &mut Module, options: &Options, mut remarks: Option<&mut Vec<Remark>>) -> bool {
    let (callees, parameters) = analyse_calls(module, options.args_may_alias);
    let mut parameters = parameters.iter();
    let mut changed = false;
    for op in &mut module.ops {
        match &mut op.kind {
            OpKind::Module(inner) => changed |= run(inner, options, remarks.as_deref_mut()),
            OpKind::Func(func) => {
                let parameters = parameters.next().expect("parameters for each function");
                let wanted = if remarks.is_some() { Remarks::wanted() } else { Remarks::default() };
                let history = History { remarks: wanted, ..History::default() };
                let mut pass = Pass { options, callees: &callees, parameters, history, changed: false };
                if func.has_body() {
                    pass.fuse(func);
                }
                changed |= pass.changed;
                remarks
                    .iter_mut()
                    .for_each(|all| all.extend(std::mem::take(&mut pass.history.remarks).in_source_order()));
            }
            _ => {}
        }
    }
    changed
}

struct Pass<'p> {
    options: &'p Options,
    callees: &'p Callees,
    parameters: &'p [Parameter],
    history: History,
    changed: bool,
}

impl Pass<'_> {
    /// The best fusions go first: merging that keeps cells in the cache, then recomputation, then any merging.
    fn fuse(&mut self, func: &mut Func) {
        let mut step = Step::Merge(Fit::Tight);
        let (mut left, mut try_peeling) = (Outcome::default(), false);
        for _ in 0..MAX_ROUNDS {
            let outcome = self.round(func, step);
            try_peeling |= outcome.try_peeling;
            if step != Step::Recompute {
                left = outcome;
            }
            step = match step {
                Step::Merge(fit) if outcome.changed && outcome.try_again => Step::Merge(fit),
                Step::Merge(Fit::Tight) if outcome.try_recomputing => Step::Recompute,
                Step::Recompute if outcome.changed => Step::Merge(Fit::Tight),
                Step::Merge(Fit::Tight) | Step::Recompute if left.try_loosely => Step::Merge(Fit::Loose),
                _ => break,
            };
        }
        if try_peeling {
            self.round(func, Step::Peel);
        }
    }

    fn round(&mut self, func: &mut Func, step: Step) -> Outcome {
        if matches!(step, Step::Merge(_)) {
            self.history.remarks.forget_refusals();
        }
        let remarks_before = self.history.remarks.len();
        let mut function = Function {
            options: self.options,
            callees: self.callees,
            memory: Memory::new(&func.body, &func.values, self.parameters, self.callees),
            values: &mut func.values,
            history: &mut self.history,
            algebra: Default::default(),
            frames: Default::default(),
            contractions: Default::default(),
        };
        let mut bodies = lift(&func.body, function.values, &function.memory, &mut function.algebra);
        let only = |changed| Outcome { changed, ..Outcome::default() };
        let outcome = match step {
            Step::Merge(fit) => merge(&mut function, &mut bodies, fit),
            Step::Recompute => only(recompute(&mut function, &mut bodies)),
            Step::Peel => only(
                bodies.iter_mut().fold(false, |changed, body| peel(&mut function, &mut body.nodes) | changed),
            ),
        };
        if !outcome.changed {
            return outcome;
        }
        if matches!(step, Step::Merge(_)) {
            contract(&mut function, &mut bodies);
        }
        let body = lower(&mut function, &bodies);
        drop((bodies, function));
        let Some(body) = body else {
            self.history.remarks.truncate(remarks_before);
            return Outcome::default();
        };
        (func.body, self.changed) = (body, true);
        outcome
    }
}
