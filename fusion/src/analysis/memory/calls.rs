//! What the functions of a module do to each other: callees' effects, and what callers pass.

use affirun_ir::{Effect, Func, FuncOp, MemRefOp, Module, Op, OpKind, Text, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::views::may_overlap_itself;
use super::{Memory, Root};
use crate::threads::for_functions;

/// What callers may pass for one argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Parameter {
    /// The first argument that it may overlap.
    pub class: usize,
    pub escaped: bool,
    /// It may be a global, or come from code that we cannot see.
    pub ambient: bool,
}

impl Parameter {
    pub fn distinct(position: usize) -> Self {
        Self { class: position, escaped: false, ambient: false }
    }

    const ANYTHING: Self = Self { class: 0, escaped: true, ambient: true };
}

/// The facts about a module that the analysis of one function needs.
#[derive(Default)]
pub(crate) struct Callees {
    /// A function that is missing here, such as an external or recursive one, may do anything.
    summaries: FxHashMap<Text, Summary>,
    constants: FxHashSet<Text>,
    /// Whether one function may hand another a buffer in which two indices name one cell.
    pub(super) passes_overlapping_views: bool,
}

#[derive(Default)]
struct Summary {
    arguments: Vec<Usage>,
    outside: bool,
    ordered: bool,
    /// It returns one buffer, which it made and nothing else can reach.
    returns_new: bool,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    read: bool,
    written: bool,
    escapes: bool,
}

impl Callees {
    pub(super) fn is_constant(&self, global: &Text) -> bool {
        self.constants.contains(global)
    }

    /// Reports the op's effects, with those of a callee in place of `Call`. `Unknown` then only stands for
    /// accesses to what has escaped: the escapes and the order that it implies are reported apart.
    pub fn effects<'a>(&self, op: &'a Op, values: &Values, report: &mut impl FnMut(Effect<'a>)) {
        op.effects(values, &mut |effect| match effect {
            Effect::Call(name) if let Some(summary) = self.summaries.get(name) => {
                for (usage, &operand) in summary.arguments.iter().zip(&op.operands) {
                    usage.read.then(|| report(Effect::Read(operand)));
                    usage.written.then(|| report(Effect::Write(operand)));
                    usage.escapes.then(|| report(Effect::Escape(operand)));
                }
                summary.outside.then(|| report(Effect::Unknown));
                summary.ordered.then(|| report(Effect::Ordered));
                summary.returns_new.then(|| report(Effect::Allocate));
            }
            Effect::Call(_) | Effect::Unknown => {
                // Its regions may run at any later time.
                op.walk(&mut |op| {
                    let buffers = op.operands.iter().filter(|&&value| values.ty(value).as_memref().is_some());
                    buffers.for_each(|&value| report(Effect::Escape(value)));
                });
                report(Effect::Unknown);
                report(Effect::Ordered);
            }
            effect => report(effect),
        });
    }

    fn summarise(&self, func: &Func) -> Summary {
        let memory = Memory::new(&func.body, &func.values, &[], self);
        let mut summary = Summary::default();
        let mut usages = vec![Usage::default(); memory.root_count()];
        let mut returned: Vec<Root> = Vec::new();
        func.body.walk(&mut |op| {
            if matches!(op.kind, OpKind::Call(FuncOp::Return)) {
                returned.extend(op.operands.iter().flat_map(|&value| memory.roots(value)));
            }
            self.effects(op, &func.values, &mut |effect| match effect {
                Effect::Read(value) | Effect::Write(value) | Effect::Free(value) => {
                    for &root in memory.roots(value) {
                        let usage = &mut usages[root.index()];
                        *(if effect == Effect::Read(value) { &mut usage.read } else { &mut usage.written }) =
                            true;
                        summary.outside |= memory.has_escaped(root) || memory.is_ambient(root);
                    }
                }
                Effect::Unknown | Effect::Call(_) => summary.outside = true,
                Effect::Ordered => summary.ordered = true,
                Effect::Escape(_) | Effect::Allocate | Effect::Forward | Effect::Global(_) => {}
            });
        });
        let arguments = &func.body.blocks[0].arguments;
        let passed: Vec<Option<Root>> =
            arguments.iter().map(|&value| memory.roots(value).first().copied()).collect();
        let usage = |root: Root| Usage {
            escapes: memory.has_escaped(root) || returned.contains(&root),
            ..usages[root.index()]
        };
        summary.arguments = passed.iter().map(|root| root.map_or_else(Usage::default, usage)).collect();
        let is_new = |&root: &Root| {
            !memory.has_escaped(root) && !memory.is_ambient(root) && !passed.contains(&Some(root))
        };
        summary.returns_new = func.ty.results.iter().filter(|ty| ty.as_memref().is_some()).count() == 1
            && returned.iter().all(is_new);
        summary
    }
}

/// Summarises the module's callees, and finds the parameters of each function, in the module's order.
pub(crate) fn analyse_calls(module: &Module, args_may_alias: bool) -> (Callees, Vec<Vec<Parameter>>) {
    let funcs: Vec<&Func> = module.funcs().collect();
    let graph = CallGraph::new(module, &funcs);
    let mut callees = Callees {
        summaries: FxHashMap::default(),
        constants: module
            .globals()
            .filter(|global| global.constant)
            .map(|global| global.name.clone())
            .collect(),
        passes_overlapping_views: graph.has_overlapping_views
            && (graph.has_calls || graph.address_taken.contains(&true) || module.globals().next().is_some()),
    };
    for callee in graph.callees_first() {
        callees.summaries.insert(funcs[callee].name.clone(), callees.summarise(funcs[callee]));
    }

    let mut parameters: Vec<Vec<Parameter>> = (funcs.iter().zip(&graph.address_taken))
        .map(|(func, &address_taken)| {
            let unknown = args_may_alias || address_taken;
            (0..func.ty.inputs.len())
                .map(|at| if unknown { Parameter::ANYTHING } else { Parameter::distinct(at) })
                .collect()
        })
        .collect();
    let mut pending: Vec<usize> = (0..funcs.len()).rev().collect();
    while let Some(caller) = pending.pop() {
        if graph.calls[caller].is_empty() {
            continue;
        }
        let memory = Memory::new(&funcs[caller].body, &funcs[caller].values, &parameters[caller], &callees);
        for &(callee, call) in &graph.calls[caller] {
            if widen(&mut parameters[callee], &call.operands, &memory) {
                pending.push(callee);
            }
        }
    }
    (callees, parameters)
}

/// Makes the parameters allow for one more call, and says whether that changed them.
fn widen(parameters: &mut [Parameter], operands: &[Value], memory: &Memory) -> bool {
    let before = parameters.to_vec();
    let mut first_holders: FxHashMap<Root, usize> = FxHashMap::default();
    for (position, &operand) in operands.iter().enumerate() {
        for &root in memory.roots(operand) {
            parameters[position].escaped |= memory.has_escaped(root);
            parameters[position].ambient |= memory.is_ambient(root);
            let other = *first_holders.entry(root).or_insert(position);
            let classes = [parameters[position].class, parameters[other].class];
            if classes[0] != classes[1] {
                let joined = parameters.iter_mut().filter(|parameter| classes.contains(&parameter.class));
                joined.for_each(|parameter| parameter.class = classes[0].min(classes[1]));
            }
        }
    }
    // What one member of a class may be, all may be.
    for position in (0..parameters.len()).rev().chain(0..parameters.len()) {
        let class = parameters[position].class;
        let ambient = parameters[position].ambient || parameters[class].ambient;
        (parameters[position].ambient, parameters[class].ambient) = (ambient, ambient);
    }
    before != parameters
}

struct CallGraph<'a> {
    /// For each function, its calls of functions that have a body.
    calls: Vec<Vec<(usize, &'a Op)>>,
    address_taken: Vec<bool>,
    /// Whether there is a call of any function, with a body or without.
    has_calls: bool,
    has_overlapping_views: bool,
}

impl<'a> CallGraph<'a> {
    fn new(module: &'a Module, funcs: &[&'a Func]) -> Self {
        let with_bodies = funcs.iter().enumerate().filter(|(_, func)| func.has_body());
        let ids: FxHashMap<&str, usize> = with_bodies.map(|(id, func)| (&*func.name, id)).collect();
        let mut graph = Self {
            calls: vec![Vec::new(); funcs.len()],
            address_taken: vec![false; funcs.len()],
            has_calls: false,
            has_overlapping_views: false,
        };
        let mut visit = |op: &'a Op, caller: Option<usize>| match (&op.kind, caller) {
            (OpKind::Call(FuncOp::Call(name)), Some(caller)) => {
                graph.has_calls = true;
                graph.calls[caller].extend(ids.get(&**name).map(|&callee| (callee, op)));
            }
            (OpKind::Call(FuncOp::Call(name) | FuncOp::Constant(name)), _) => {
                ids.get(&**name).into_iter().for_each(|&id| graph.address_taken[id] = true);
            }
            (OpKind::Unknown(unknown), _) => {
                let texts =
                    unknown.properties.iter().chain(&op.attributes).map(|(_, attribute)| &attribute.0);
                for text in texts.filter(|text| text.contains('@')) {
                    let named = ids.iter().filter(|(name, _)| text.contains(**name));
                    named.for_each(|(_, &id)| graph.address_taken[id] = true);
                }
            }
            (OpKind::MemRef(_), Some(_)) => graph.has_overlapping_views = true,
            _ => {}
        };
        module.ops.iter().for_each(|op| op.walk(&mut |op| visit(op, None)));
        // The ops that name a function, and the views that may overlap themselves.
        let relevant = for_functions(funcs.to_vec(), |func| {
            let mut ops = Vec::new();
            func.body.walk(&mut |op| match op.kind {
                OpKind::Call(FuncOp::Return) | OpKind::MemRef(MemRefOp::Dealloc) => {}
                OpKind::MemRef(_) if !may_overlap_itself(op, &func.values) => {}
                OpKind::Call(_) | OpKind::Unknown(_) | OpKind::MemRef(_) => ops.push(op),
                _ => {}
            });
            ops
        });
        for (id, ops) in relevant.into_iter().enumerate() {
            ops.into_iter().for_each(|op| visit(op, Some(id)));
        }
        graph
    }

    /// The functions that are called, each after those that it calls. Recursive ones are left out.
    fn callees_first(&self) -> Vec<usize> {
        let mut waiting: Vec<usize> = self.calls.iter().map(Vec::len).collect();
        let mut callers = vec![Vec::new(); self.calls.len()];
        for (caller, calls) in self.calls.iter().enumerate() {
            calls.iter().for_each(|&(callee, _)| callers[callee].push(caller));
        }
        let mut order: Vec<usize> = (0..waiting.len()).filter(|&id| waiting[id] == 0).collect();
        let mut done = 0;
        while let Some(&callee) = order.get(done) {
            done += 1;
            for &caller in &callers[callee] {
                waiting[caller] -= 1;
                if waiting[caller] == 0 {
                    order.push(caller);
                }
            }
        }
        order.retain(|&id| !callers[id].is_empty());
        order
    }
}
