//! What a program and a transform's output say of a miscompile, whatever the pass. In a reduced program,
//! all that is left is needed for the fault.

use std::collections::{BTreeMap, BTreeSet};

use affirun_ir::{Effect, Func, Module, Op, OpKind, Region, Value};
use enumset::{EnumSet, EnumSetType};
use rustc_hash::FxHashMap;

/// The names of hazards, of rewritten ops and of damages.
pub(crate) type Traits = BTreeSet<String>;

/// A way to touch memory other than by a plain load or store, which a pass that moves code may overlook.
/// A later one is often only the access that shows an earlier one, as a call is that writes through a view.
#[derive(Debug, EnumSetType, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Hazard {
    AliasedArguments,
    ChosenBuffer,
    GlobalTwice,
    CallThroughAlias,
    Free,
    Copy,
    View,
    CallInLoop,
    Call,
    MixedAccesses,
    Vector,
}

impl Hazard {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::AliasedArguments => "arguments that a caller in the module makes overlap",
            Self::CallInLoop => "a call inside a region",
            Self::CallThroughAlias => "a call that is handed a cast or view",
            Self::Call => "a call",
            Self::ChosenBuffer => "a buffer that comes out of a select, region or call",
            Self::GlobalTwice => "a global that is fetched twice",
            Self::View => "a buffer reached through a cast or view",
            Self::Copy => "an op that both reads and writes",
            Self::Free => "a buffer that is freed",
            Self::MixedAccesses => "loads and stores of several dialects",
            Self::Vector => "a vector access",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Evidence {
    pub hazards: EnumSet<Hazard>,
    /// The ops of which the output has fewer, apart from those that only carry values about.
    pub rewritten: BTreeSet<String>,
    /// Whether no op is added but constants, and none with regions is lost. Most passes fold ops on their way.
    pub is_fold: bool,
    /// Whether it allocates other buffers than the input: more, fewer or of other types.
    pub changes_buffers: bool,
}

impl Evidence {
    pub fn of(input: &Module, output: &Module) -> Self {
        let (before, after) = (census(input), census(output));
        let more = |one: &Census, other: &Census| -> Vec<Form> {
            let has_more = |(form, count): &(&Form, &usize)| *count > other.get(form).unwrap_or(&0);
            one.iter().filter(has_more).map(|(form, _)| form.clone()).collect()
        };
        let (lost, gained) = (more(&before, &after), more(&after, &before));
        // What stands inside a rewritten region, or only changes a rewritten op's types, comes along with it.
        let role = lost.iter().map(|form| form.role).filter(|&role| role > Role::Carrier).max();
        Self {
            hazards: input.funcs().flat_map(|func| hazards(input, func)).collect(),
            changes_buffers: lost.iter().chain(&gained).any(|form| form.allocates),
            rewritten: lost
                .into_iter()
                .filter(|form| Some(form.role) == role)
                .map(|form| form.name)
                .collect(),
            is_fold: gained.is_empty() && role != Some(Role::Region),
        }
    }

    pub fn traits(&self) -> Traits {
        self.hazards.iter().map(|hazard| hazard.name().into()).chain(self.rewritten.iter().cloned()).collect()
    }
}

/// Whether the output has more of some op. Folding and the removal of dead code, which many passes do to any
/// program on their way, add none but constants.
pub(crate) fn adds_ops(input: &Module, output: &Module) -> bool {
    let mut balance = FxHashMap::<&str, i64>::default();
    for (module, step) in [(input, -1), (output, 1)] {
        each_op(module, |_, op| *balance.entry(op.name()).or_default() += step);
    }
    balance.values().any(|&more| more > 0)
}

fn each_op<'a>(module: &'a Module, mut visit: impl FnMut(&'a Func, &'a Op)) {
    for func in module.funcs() {
        func.body.walk(&mut |op| {
            if !matches!(op.kind, OpKind::Constant(..) | OpKind::Poison | OpKind::Undef) {
                visit(func, op);
            }
        });
    }
}

type Census = BTreeMap<Form, usize>;

/// What two ops share if a transform has only moved or copied one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Form {
    name: String,
    detail: String,
    role: Role,
    allocates: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// Plain accesses, allocations, terminators, calls, and the loops and maps of the affine dialect.
    Carrier,
    Conversion,
    Computation,
    Region,
}

fn census(module: &Module) -> Census {
    let mut census = Census::new();
    each_op(module, |func, op| {
        let types = |values: &[Value]| values.iter().map(|&it| func.values.ty(it)).collect::<Vec<_>>();
        let (name, results) = (op.name(), types(&op.results));
        let mut allocates = false;
        op.effects(&func.values, &mut |effect| allocates |= effect == Effect::Allocate);
        let carriers = ["yield", "return", "call", "condition", "reduce", "br", "load", "store", "dealloc"];
        let is_carrier = allocates
            || name.rsplit('.').next().is_some_and(|last| carriers.contains(&last)) && op.regions.is_empty()
            || [
                "affine.for",
                "affine.parallel",
                "affine.if",
                "affine.apply",
                "affine.vector_load",
                "affine.vector_store",
                "memref.copy",
                "tensor.empty",
            ]
            .contains(&name);
        let role = match &op.kind {
            _ if is_carrier => Role::Carrier,
            _ if !op.regions.is_empty() => Role::Region,
            _ if op.operands.len() == 1 && types(&op.operands) != results => Role::Conversion,
            _ => Role::Computation,
        };
        let detail = match &op.kind {
            OpKind::Compute(compute, flags) => format!("{compute:?} {flags:?} {results:?}"),
            _ => format!("{results:?}"),
        };
        *census.entry(Form { name: name.into(), detail, role, allocates }).or_default() += 1;
    });
    census
}

fn hazards(module: &Module, func: &Func) -> EnumSet<Hazard> {
    let (found, roots, globals, dialects) = Default::default();
    let mut survey = Survey { module, func, found, roots, globals, dialects };
    survey.region(&func.body, false);
    survey.found.extend((survey.dialects.len() > 1).then_some(Hazard::MixedAccesses));
    survey.found
}

struct Survey<'a> {
    module: &'a Module,
    func: &'a Func,
    found: EnumSet<Hazard>,
    /// For each cast or view, the buffer that it is of.
    roots: FxHashMap<Value, Value>,
    globals: BTreeSet<&'a str>,
    /// Whether the accesses so far were affine ones.
    dialects: BTreeSet<bool>,
}

impl<'a> Survey<'a> {
    fn region(&mut self, region: &'a Region, is_nested: bool) {
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            let found = self.op(op, is_nested);
            self.found.extend(found);
            op.regions.iter().for_each(|inner| self.region(inner, true));
        }
    }

    fn op(&mut self, op: &'a Op, is_nested: bool) -> Option<Hazard> {
        let values = &self.func.values;
        let buffers = |all: &[Value]| -> Vec<Value> {
            all.iter().copied().filter(|&value| values.ty(value).as_memref().is_some()).collect()
        };
        let (given, used) = (buffers(&op.results), buffers(&op.operands));
        let roots: Vec<Value> = used.iter().map(|buffer| *self.roots.get(buffer).unwrap_or(buffer)).collect();
        let mut effects = Vec::new();
        op.effects(values, &mut |effect| effects.push(effect));
        effects.retain(|effect| !matches!(effect, Effect::Escape(_)));
        Some(match effects[..] {
            [Effect::Global(name)] if !self.globals.insert(name) => Hazard::GlobalTwice,
            [Effect::Forward] if !given.is_empty() && used.len() == 1 && op.regions.is_empty() => {
                self.roots.insert(given[0], roots[0]);
                Hazard::View
            }
            [Effect::Forward | Effect::Call(_)] if !given.is_empty() => Hazard::ChosenBuffer,
            [Effect::Call(name)] if self.module.func(name).is_some_and(Func::has_body) => {
                let overlap = (1..roots.len()).any(|at| roots[..at].contains(&roots[at]));
                if overlap { Hazard::AliasedArguments } else { Hazard::Call }
            }
            [Effect::Call(_) | Effect::Unknown] if is_nested => Hazard::CallInLoop,
            [Effect::Call(_) | Effect::Unknown] if roots != used => Hazard::CallThroughAlias,
            [Effect::Call(_) | Effect::Unknown] => Hazard::Call,
            [Effect::Free(_)] => Hazard::Free,
            [Effect::Read(_), Effect::Write(_)] => Hazard::Copy,
            [Effect::Read(_) | Effect::Write(_)] => {
                self.dialects.insert(matches!(op.kind, OpKind::Affine(_)));
                let mut touched = op.results.iter().chain(&op.operands);
                touched.any(|&value| values.ty(value).as_vector().is_some()).then_some(Hazard::Vector)?
            }
            _ => return None,
        })
    }
}
