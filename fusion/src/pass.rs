//! Runs the steps over a module.
//!
//! Each *round* lifts a function to a tree, decides on it, and writes a new body, so that no analysis
//! outlives the ops that it describes. A step that changes nothing leaves the tree to the next, and most
//! functions need one round.

use affirun_ir::{Func, Module, OpKind};
use rustc_hash::FxHashSet;
use typed_arena::Arena;

use crate::analysis::cost::Machine;
use crate::analysis::{Body, Callees, Memory, Parameter, ScopeId, Space, analyse_calls, lift};
use crate::emit::emit;
use crate::remark::Remarks;
use crate::threads::for_functions;
use crate::transform::{
    Contractions, Editor, Fit, History, Progress, Stage, contract, expand_copies, has_candidates,
    keep_in_registers, merge, peel, recompute, regenerate, schedule,
};
use crate::{Options, Remark};

/// Every step takes time in proportion to the function, so merging and recomputing stop after so many.
const MAX_STEPS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    /// Gives each nest its best order. Unrolling may call for that `again`.
    Order {
        again: bool,
    },
    Merge(Fit),
    Recompute,
    /// Jams and tiles, then contracts.
    Block,
    Peel,
    KeepInRegisters,
}

/// Says whether the module changed.
pub(crate) fn run(module: &mut Module, options: &Options, mut remarks: Option<&mut Vec<Remark>>) -> bool {
    let (callees, parameters) = analyse_calls(module, options.args_may_alias);
    let wants_remarks = remarks.is_some();
    let fuse = |(func, parameters): (&mut Func, &Vec<Parameter>)| {
        let mut pass = Pass {
            options,
            history: History::default(),
            steps: 0,
            left: Progress::default(),
            to_do: ToDo::default(),
        };
        pass.history.remarks = Remarks::new(wants_remarks);
        (func.has_body() && pass.fuse(func, &callees, parameters), pass.history.remarks.in_source_order())
    };
    let funcs: Vec<_> = module.funcs_mut().zip(&parameters).collect();
    let (mut fused, mut changed) = (for_functions(funcs, fuse).into_iter(), false);
    for op in &mut module.ops {
        match &mut op.kind {
            OpKind::Module(inner) => changed |= run(inner, options, remarks.as_deref_mut()),
            OpKind::Func(_) => {
                let (is_changed, mut own) = fused.next().expect("a result for each function");
                changed |= is_changed;
                remarks.iter_mut().for_each(|all| all.append(&mut own));
            }
            _ => {}
        }
    }
    changed
}

/// The work on one function.
struct Pass<'p> {
    options: &'p Options,
    history: History,
    /// How often it has merged or recomputed, and what the latest merging left.
    steps: usize,
    left: Progress,
    to_do: ToDo,
}

/// The later steps that earlier ones have called for.
#[derive(Clone, Copy, Default)]
struct ToDo {
    schedule: bool,
    contract: bool,
    peel: bool,
    keep_in_registers: bool,
}

/// What a step has made of the tree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tree {
    Unchanged,
    Changed,
    /// It has to be written out before the next step.
    Spent,
}

impl Pass<'_> {
    /// Says whether the function changed.
    fn fuse(&mut self, func: &mut Func, callees: &Callees, parameters: &[Parameter]) -> bool {
        let (mut next, mut changed) = (Some(Step::Order { again: true }), false);
        while next.is_some() {
            let (new_ops, remarks_before) = (Arena::with_capacity(0), self.history.remarks.len());
            let memory = Memory::new(&func.body, &func.values, parameters, callees);
            let (mut space, mut contractions) = (Space::new(&func.values), Contractions::default());
            let mut bodies = lift(&func.body, &func.values, &memory, &mut space.algebra);
            let editor = &mut Editor {
                values: &mut func.values,
                memory: &memory,
                space: &mut space,
                new_ops: &new_ops,
            };
            bodies.iter_mut().for_each(|body| expand_copies(editor, &mut body.nodes));
            let mut tree = Tree::Unchanged;
            while let Some(step) = next.filter(|_| tree != Tree::Spent) {
                let made;
                (made, next) = self.step(step, editor, &mut bodies, &mut contractions);
                tree = tree.max(made);
            }
            if tree == Tree::Unchanged {
                break;
            }
            if !contractions.is_empty() {
                let owners: FxHashSet<_> =
                    contractions.values().filter_map(|contraction| contraction.owner()).collect();
                bodies
                    .iter_mut()
                    .for_each(|body| _ = regenerate(&mut body.nodes, &contractions, &owners, &memory));
            }
            let body = emit(&bodies, &contractions, &memory, &mut func.values, &mut space.algebra);
            drop((bodies, contractions, space));
            drop(memory);
            let Some(body) = body else {
                self.history.remarks.truncate(remarks_before);
                break;
            };
            (func.body, changed) = (body, true);
        }
        changed
    }

    /// Takes one step, and gives the next.
    fn step<'a>(
        &mut self,
        step: Step,
        editor: &mut Editor<'_, 'a>,
        bodies: &mut [Body<'a>],
        contractions: &mut Contractions<'a>,
    ) -> (Tree, Option<Step>) {
        let (options, history, to_do, machine) =
            (self.options, &mut self.history, &mut self.to_do, Machine::new(self.options));
        let spent_if = |changed| if changed { Tree::Spent } else { Tree::Unchanged };
        match step {
            Step::Order { again } => {
                to_do.schedule |=
                    options.schedule && bodies.iter().any(|body| has_candidates(editor, &body.nodes));
                let done = match to_do.schedule && !options.maximal {
                    true => schedule(editor, options, history, bodies, Stage::BeforeMerging),
                    false => Default::default(),
                };
                to_do.keep_in_registers |= done.has_grown;
                to_do.contract |= done.has_grown;
                let next = if again && done.has_grown {
                    Step::Order { again: false }
                } else {
                    Step::Merge(Fit::Tight)
                };
                (
                    spent_if(done.has_grown).max(if done.changed { Tree::Changed } else { Tree::Unchanged }),
                    Some(next),
                )
            }
            Step::Merge(fit) => {
                history.remarks.forget_refusals();
                self.left = merge(editor, options, history, bodies, fit);
                let Progress { changed, try_again, try_recomputing, try_loosely, try_peeling, try_registers } =
                    self.left;
                (to_do.peel, to_do.contract) = (to_do.peel || try_peeling, to_do.contract || changed);
                to_do.keep_in_registers |= try_registers;
                self.steps += 1;
                // The best fusions go first: merging that keeps cells in the cache, then recomputation, then any merging.
                let next = match fit {
                    _ if self.steps >= MAX_STEPS => Step::Block,
                    _ if changed && try_again => step,
                    Fit::Tight if try_recomputing => Step::Recompute,
                    Fit::Tight if try_loosely => Step::Merge(Fit::Loose),
                    _ => Step::Block,
                };
                if changed && next == Step::Block {
                    return (Tree::Changed, Some(next));
                } else if changed {
                    *contractions = contract(editor.collector(), options, history, bodies, false);
                }
                (spent_if(changed), Some(next))
            }
            Step::Recompute => {
                let changed = recompute(editor, options, history, bodies, contractions);
                self.steps += 1;
                let next = match self.steps < MAX_STEPS {
                    true if changed => Step::Merge(Fit::Tight),
                    true if self.left.try_loosely => Step::Merge(Fit::Loose),
                    _ => Step::Block,
                };
                (spent_if(changed), Some(next))
            }
            Step::Block => {
                let done = if to_do.schedule {
                    schedule(editor, options, history, bodies, Stage::AfterMerging)
                } else {
                    Default::default()
                };
                to_do.keep_in_registers |= done.has_grown;
                to_do.peel |= done.has_grown;
                if to_do.contract {
                    *contractions = contract(editor.collector(), options, history, bodies, true);
                }
                let next = to_do
                    .peel
                    .then_some(Step::Peel)
                    .or(to_do.keep_in_registers.then_some(Step::KeepInRegisters));
                (spent_if(done.changed || self.left.changed || !contractions.is_empty() || to_do.peel), next)
            }
            Step::Peel => {
                let changed = bodies.iter_mut().fold(false, |any, body| {
                    peel(editor, &machine, history, &mut body.nodes, ScopeId::FUNCTION) | any
                });
                (spent_if(changed), to_do.keep_in_registers.then_some(Step::KeepInRegisters))
            }
            Step::KeepInRegisters => {
                let changed = bodies.iter_mut().fold(false, |any, body| {
                    keep_in_registers(editor, &machine, &mut body.nodes, ScopeId::FUNCTION) | any
                });
                (spent_if(changed), None)
            }
        }
    }
}
