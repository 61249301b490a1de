//! Runs the steps over a module.
//!
//! Each *round* lifts a function to a tree, decides on it, and writes a new body, so that no analysis
//! outlives the ops that it describes. Most functions need one round.

use affirun_ir::{Func, Module, OpKind};

use crate::analysis::{Callees, Memory, Parameter, Space, analyse_calls, lift};
use crate::emit::emit;
use crate::remark::Remarks;
use crate::transform::{Contractions, Editor, Fit, History, Progress, contract, merge, peel, recompute};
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
                let mut history = History::default();
                history.remarks = Remarks::new(remarks.is_some());
                let mut pass = Pass { options, callees: &callees, parameters, history, changed: false };
                if func.has_body() {
                    pass.fuse(func);
                }
                changed |= pass.changed;
                if let Some(all) = &mut remarks {
                    all.extend(pass.history.remarks.in_source_order());
                }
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
        let (mut left, mut try_peeling) = (Progress::default(), false);
        for _ in 0..MAX_ROUNDS {
            let progress = self.round(func, step);
            try_peeling |= progress.try_peeling;
            if step != Step::Recompute {
                left = progress;
            }
            step = match step {
                Step::Merge(fit) if progress.changed && progress.try_again => Step::Merge(fit),
                Step::Merge(Fit::Tight) if progress.try_recomputing => Step::Recompute,
                Step::Recompute if progress.changed => Step::Merge(Fit::Tight),
                Step::Merge(Fit::Tight) | Step::Recompute if left.try_loosely => Step::Merge(Fit::Loose),
                _ => break,
            };
        }
        if try_peeling {
            self.round(func, Step::Peel);
        }
    }

    fn round(&mut self, func: &mut Func, step: Step) -> Progress {
        if matches!(step, Step::Merge(_)) {
            self.history.remarks.forget_refusals();
        }
        let remarks_before = self.history.remarks.len();
        let (options, history) = (self.options, &mut self.history);
        let memory = Memory::new(&func.body, &func.values, self.parameters, self.callees);
        let (mut space, mut contractions) = (Space::default(), Contractions::default());
        let mut bodies = lift(&func.body, &func.values, &memory, &mut space.algebra);
        let editor = &mut Editor { values: &mut func.values, memory: &memory, space: &mut space };
        let only = |changed| Progress { changed, ..Progress::default() };
        let progress = match step {
            Step::Merge(fit) => merge(editor, options, history, &mut bodies, fit),
            Step::Recompute => only(recompute(editor, options, history, &mut bodies, &mut contractions)),
            Step::Peel => only(
                bodies
                    .iter_mut()
                    .fold(false, |any, body| peel(editor.values, history, &mut body.nodes) | any),
            ),
        };
        if !progress.changed {
            return progress;
        }
        if matches!(step, Step::Merge(_)) {
            contractions = contract(editor.collector(), options, history, &mut bodies);
        }
        let body = emit(&bodies, &contractions, &memory, &mut func.values, &mut space.algebra);
        drop((bodies, contractions, space));
        drop(memory);
        let Some(body) = body else {
            self.history.remarks.truncate(remarks_before);
            return Progress::default();
        };
        (func.body, self.changed) = (body, true);
        progress
    }
}
