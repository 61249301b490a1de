//! A module made ready to run: its symbols resolved, and its functions lowered to flat code.

mod instruction;
mod liveness;
mod lower;

use affirun_ir::{
    AffineOp, Func, Global, GlobalInit, MemRefOp, Module, Op, OpKind, Text, Value, VectorOp, Visibility,
};
pub(crate) use instruction::{Code, Counter, Element, Instruction, Label, Nest, Register, Repeat};
pub(crate) use lower::{LowerOp, Lowering};
use rustc_hash::FxHashMap;

use crate::attributes::{self, CallAttributes};
use crate::{OpId, Stubs};

/// A module and its stubs, prepared once for any number of runs.
pub(crate) struct Executable<'m> {
    pub stubs: &'m Stubs,
    pub functions: Vec<Function<'m>>,
    pub globals: Vec<GlobalCell<'m>>,
    /// The place in `functions` or `globals` of each name in each scope.
    symbols: FxHashMap<(Scope, &'m str), Symbol>,
    pub sites: Vec<Site<'m>>,
    /// Those of each call and unknown op that has any.
    pub call_attributes: FxHashMap<OpId, CallAttributes>,
    scopes: u32,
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
    /// Its place in [`Executable::functions`].
    pub number: usize,
    /// Its name after those of the modules around it.
    pub name: Text,
    pub func: &'m Func,
    pub scope: Scope,
    pub code: Code,
}

impl<'m> Function<'m> {
    /// The text of an attribute of the argument of this number.
    pub fn attribute_of(&self, argument: usize, name: &str) -> Option<&'m str> {
        Some(&self.func.argument_attributes.get(argument)?.iter().find(|(key, _)| &**key == name)?.1.0)
    }
}

pub(crate) struct GlobalCell<'m> {
    /// Its name after those of the modules around it.
    pub name: Text,
    pub global: &'m Global,
    pub scope: Scope,
    /// Whether some op may read it.
    pub is_read: bool,
    /// Whether some op may write it.
    pub is_written: bool,
}

impl GlobalCell<'_> {
    /// Whether code outside the module may write it.
    pub fn is_exposed(&self) -> bool {
        self.global.visibility == Visibility::Public && !self.global.constant && self.scope != Scope::STUBS
    }

    /// Whether the module leaves its first contents open.
    pub fn is_input(&self) -> bool {
        self.is_exposed() || !matches!(self.global.init, GlobalInit::Dense(_) | GlobalInit::Uninitialized)
    }

    pub fn is_observed(&self) -> bool {
        self.is_exposed() || (self.is_read && !self.global.constant && self.scope != Scope::STUBS)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Site<'m> {
    pub op: &'m Op,
    pub function: usize,
    /// The first op of its block.
    pub block: OpId,
    pub innermost_loop: Option<OpId>,
    /// Its own loops, if it visits the points of a box.
    pub nest: Option<Nest>,
}

impl<'m> Executable<'m> {
    pub fn new(module: &'m Module, stubs: &'m Stubs, lower_op: LowerOp<'m>) -> Self {
        let (functions, globals, symbols, sites, call_attributes) = Default::default();
        let mut program = Self { stubs, functions, globals, symbols, sites, call_attributes, scopes: 2 };
        program.add_module(module, Scope::ROOT, "", lower_op);
        if let Some(bodies) = stubs.bodies() {
            program.add_module(bodies, Scope::STUBS, "", lower_op);
        }
        program.call_attributes = attributes::of_calls(module, program.sites.iter().map(|site| site.op));
        if program.globals.iter().any(|cell| !cell.is_exposed() && !cell.global.constant) {
            program.find_uses_of_globals();
        }
        program
    }

    fn add_module(&mut self, module: &'m Module, scope: Scope, prefix: &str, lower_op: LowerOp<'m>) {
        let qualified =
            |name: &Text| if prefix.is_empty() { name.clone() } else { format!("{prefix}{name}").into() };
        let mut nested = 0..;
        for op in &module.ops {
            match &op.kind {
                OpKind::Func(func) => {
                    let number = self.functions.len();
                    let code = lower::lower(func, number, &mut self.sites, lower_op);
                    self.functions.push(Function { number, name: qualified(&func.name), func, scope, code });
                    self.symbols.insert((scope, &func.name), Symbol::Function(number));
                }
                OpKind::Global(global) => {
                    // Stubs reach a global of the module by declaring it.
                    let declares = scope == Scope::STUBS && matches!(global.init, GlobalInit::External);
                    let declared = self.global(Scope::ROOT, &global.name);
                    let shared =
                        declared.filter(|&number| declares && self.globals[number].global.ty == global.ty);
                    let number = shared.unwrap_or_else(|| {
                        let name = qualified(&global.name);
                        self.globals.push(GlobalCell {
                            name,
                            global,
                            scope,
                            is_read: false,
                            is_written: false,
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
                    self.add_module(inner, Scope(self.scopes - 1), &format!("{prefix}{name}::"), lower_op);
                }
                _ => {}
            }
        }
    }

    /// A global counts as read unless it and its views are only ever written, and the other way round.
    fn find_uses_of_globals(&mut self) {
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
                } else {
                    self.globals[global].is_read |= !does_not_read(op, place);
                    self.globals[global].is_written |= !does_not_write(op, place);
                }
            }
        }
    }

    pub fn global(&self, scope: Scope, name: &str) -> Option<usize> {
        match self.symbols.get(&(scope, name))? {
            Symbol::Global(number) => Some(*number),
            Symbol::Function(_) => None,
        }
    }

    pub fn function(&self, scope: Scope, name: &str) -> Option<usize> {
        match self.symbols.get(&(scope, name))? {
            Symbol::Function(number) => Some(*number),
            Symbol::Global(_) => None,
        }
    }

    /// The function that a run of this name starts at.
    pub fn entry(&self, name: &str) -> Option<&Function<'m>> {
        let at_root = self.function(Scope::ROOT, name).map(|number| &self.functions[number]);
        let nested = || {
            self.functions.iter().find(|function| &*function.name == name && function.scope != Scope::STUBS)
        };
        at_root.or_else(nested).filter(|function| function.func.has_body())
    }

    #[inline]
    pub fn site(&self, id: OpId) -> &Site<'m> {
        &self.sites[id.index()]
    }

    pub fn op(&self, id: OpId) -> &'m Op {
        self.site(id).op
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

fn does_not_write(op: &Op, place: usize) -> bool {
    use {AffineOp as A, MemRefOp as M};
    place == 0 && matches!(op.kind, OpKind::Affine(A::Load(_)) | OpKind::MemRef(M::Load | M::Copy | M::Dim))
}
