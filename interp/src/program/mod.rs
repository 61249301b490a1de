//! A module made ready to run.

pub(crate) mod code;
mod lower;
mod resolve;

use affirun_ir::{
    AffineOp, Func, Global, GlobalInit, MemRefOp, Module, Op, OpKind, Text, Value, VectorOp, Visibility,
};
use rustc_hash::FxHashMap;

use crate::domain::Concrete;
use crate::machine::{self, Unwatched};
use crate::{Observed, Observer, Origin, Outcome, Run, Stubs};
use code::Code;

/// A module and its stubs, prepared once for any number of runs.
pub struct Program<'m> {
    pub(crate) stubs: &'m Stubs,
    pub(crate) functions: Vec<Function<'m>>,
    pub(crate) globals: Vec<GlobalCell<'m>>,
    /// The place in `functions` or `globals` of each name in each scope.
    symbols: FxHashMap<(Scope, &'m str), Symbol>,
    sites: Vec<Site<'m>>,
    scopes: u32,
}

/// An op of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(pub(crate) u32);

impl OpId {
    /// The op's place in [`Program::ops`], for side tables kept as vectors. The ops of stubs come after those.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A module whose symbols see each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Scope(u32);

impl Scope {
    pub const ROOT: Self = Self(0);
    pub const STUBS: Self = Self(1);
}

#[derive(Clone, Copy)]
enum Symbol {
    Function(usize),
    Global(usize),
}

pub(crate) struct Function<'m> {
    /// Its name after those of the modules around it.
    pub name: Text,
    pub func: &'m Func,
    pub scope: Scope,
    pub code: Code<'m>,
}

pub(crate) struct GlobalCell<'m> {
    /// Its name after those of the modules around it.
    pub name: Text,
    pub global: &'m Global,
    pub scope: Scope,
    /// Whether some op may read it.
    pub is_read: bool,
}

impl GlobalCell<'_> {
    /// Whether code outside the module may write it.
    pub fn is_exposed(&self) -> bool {
        self.global.visibility == Visibility::Public && !self.global.constant && self.scope != Scope::STUBS
    }

    pub fn is_observed(&self) -> bool {
        self.is_exposed() || (self.is_read && !self.global.constant && self.scope != Scope::STUBS)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Site<'m> {
    pub op: &'m Op,
    function: usize,
    pub innermost_loop: Option<OpId>,
}

impl<'m> Program<'m> {
    /// Prepares a module, which must pass `affirun_ir::verify`.
    /// An op that is not supported stops only a run that reaches it.
    pub fn new(module: &'m Module, stubs: &'m Stubs) -> Self {
        let (functions, globals, symbols, sites) = Default::default();
        let mut program = Self { stubs, functions, globals, symbols, sites, scopes: 2 };
        program.add_module(module, Scope::ROOT, "");
        if let Some(bodies) = stubs.bodies() {
            program.add_module(bodies, Scope::STUBS, "");
        }
        if program.globals.iter().any(|cell| !cell.is_exposed() && !cell.global.constant) {
            program.find_read_globals();
        }
        program
    }

    fn add_module(&mut self, module: &'m Module, scope: Scope, prefix: &str) {
        let qualified =
            |name: &Text| if prefix.is_empty() { name.clone() } else { format!("{prefix}{name}").into() };
        let mut nested = 0..;
        for op in &module.ops {
            match &op.kind {
                OpKind::Func(func) => {
                    let number = self.functions.len();
                    let code = lower::lower(func, number, &mut self.sites);
                    self.functions.push(Function { name: qualified(&func.name), func, scope, code });
                    self.symbols.insert((scope, &func.name), Symbol::Function(number));
                }
                OpKind::Global(global) => {
                    // Stubs reach a global of the module by declaring it.
                    let declares = scope == Scope::STUBS && matches!(global.init, GlobalInit::External);
                    let declared = self.global(Scope::ROOT, &global.name);
                    let shared =
                        declared.filter(|&number| declares && self.globals[number].global.ty == global.ty);
                    let number = shared.unwrap_or_else(|| {
                        self.globals.push(GlobalCell {
                            name: qualified(&global.name),
                            global,
                            scope,
                            is_read: false,
                        });
                        self.globals.len() - 1
                    });
                    self.symbols.insert((scope, &global.name), Symbol::Global(number));
                }
                OpKind::Module(inner) if scope != Scope::STUBS => {
                    let name = inner
                        .name
                        .as_deref()
                        .map_or_else(|| nested.next().unwrap_or(0).to_string(), String::from);
                    self.scopes += 1;
                    self.add_module(inner, Scope(self.scopes - 1), &format!("{prefix}{name}::"));
                }
                _ => {}
            }
        }
    }

    /// A global counts as read unless it and its views are only ever written.
    fn find_read_globals(&mut self) {
        let mut views = FxHashMap::<(usize, Value), usize>::default();
        // A use may come before its definition in the text, so the second pass sees what the first found.
        for &Site { op, function, .. } in self.sites.iter().chain(&self.sites) {
            if let OpKind::MemRef(MemRefOp::GetGlobal(name)) = &op.kind
                && let Some(global) = self.global(self.functions[function].scope, name)
            {
                views.insert((function, op.results[0]), global);
            }
            for (place, &operand) in op.operands.iter().enumerate() {
                let Some(&global) = views.get(&(function, operand)) else { continue };
                if gives_view(op) && place == 0 {
                    views.insert((function, op.results[0]), global);
                } else if !does_not_read(op, place) {
                    self.globals[global].is_read = true;
                }
            }
        }
    }

    pub(crate) fn global(&self, scope: Scope, name: &str) -> Option<usize> {
        match self.symbols.get(&(scope, name))? {
            Symbol::Global(number) => Some(*number),
            Symbol::Function(_) => None,
        }
    }

    pub(crate) fn function(&self, scope: Scope, name: &str) -> Option<usize> {
        match self.symbols.get(&(scope, name))? {
            Symbol::Function(number) => Some(*number),
            Symbol::Global(_) => None,
        }
    }

    /// The function that a run of this name starts at.
    pub(crate) fn entry(&self, name: &str) -> Option<&Function<'m>> {
        let at_root = self.function(Scope::ROOT, name).map(|number| &self.functions[number]);
        let nested = || {
            self.functions.iter().find(|function| &*function.name == name && function.scope != Scope::STUBS)
        };
        at_root.or_else(nested).filter(|function| function.func.has_body())
    }

    #[inline]
    pub(crate) fn site(&self, id: OpId) -> &Site<'m> {
        &self.sites[id.index()]
    }

    /// The module's functions that have a body. Those of a nested module are named `inner::f`,
    /// with a number for a module that has no name.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &'m Func)> {
        let own = self.functions.iter().filter(|function| function.scope != Scope::STUBS);
        own.filter(|function| function.func.has_body()).map(|function| (&*function.name, function.func))
    }

    /// Every op in a function of the module, in the order of the text, with that function's name.
    /// Those inside `vector.mask` and unknown ops are left out.
    #[doc(hidden)]
    pub fn ops(&self) -> impl Iterator<Item = (OpId, &'m Op, &str)> {
        (0..).zip(&self.sites).filter_map(|(id, site)| {
            let function = &self.functions[site.function];
            (function.scope != Scope::STUBS).then_some((OpId(id), site.op, &*function.name))
        })
    }

    /// The op that has an id of this program.
    #[doc(hidden)]
    pub fn op(&self, id: OpId) -> &'m Op {
        self.site(id).op
    }

    /// Runs a function.
    pub fn run(&self, run: &Run<'_>) -> Outcome {
        machine::run(self, run, &mut Concrete, Unwatched).into_outcome()
    }

    /// Runs a function, and tells `observer` what it does.
    #[doc(hidden)]
    pub fn observe(&self, run: &Run<'_>, observer: &mut dyn Observer) -> Outcome {
        machine::run(self, run, &mut Concrete, observer).into_outcome()
    }

    /// Repeats a run to find where an observed value became undefined or, if it is defined, where it came to
    /// depend on something that MLIR leaves open. It is `None` for a value that is neither, and for a cell
    /// that nothing stored.
    #[doc(hidden)]
    pub fn origin(&self, run: &Run<'_>, observed: &Observed) -> Option<Origin> {
        machine::origin(self, run, observed)
    }
}

fn gives_view(op: &Op) -> bool {
    use MemRefOp::*;
    matches!(
        op.kind,
        OpKind::MemRef(
            Cast | MemorySpaceCast
                | SubView(_)
                | ReinterpretCast(_)
                | View
                | ExpandShape(_)
                | CollapseShape(_)
                | Transpose(_)
                | AssumeAlignment(_)
        )
    )
}

/// Whether an op leaves the contents of its memref operand at `place` unread.
fn does_not_read(op: &Op, place: usize) -> bool {
    match op.kind {
        OpKind::Affine(AffineOp::Store(_) | AffineOp::VectorStore(_))
        | OpKind::MemRef(MemRefOp::Store | MemRefOp::Copy)
        | OpKind::Vector(VectorOp::Store | VectorOp::TransferWrite(_)) => place == 1,
        OpKind::MemRef(MemRefOp::Dim | MemRefOp::Rank) | OpKind::Vector(VectorOp::MaskedStore) => true,
        _ => false,
    }
}
