//! Joining modules: a program with what is added to it, and several programs for one process.

use std::sync::Arc;

use affirun_interp::{Environment, Program, Run, StubKind, acts_as_call};
use affirun_ir::{
    Elements, Func, FuncOp, FunctionType, GlobalInit, MemRefOp, MemRefType, Module, Op, OpKind, Text, Type,
    Value, Values, Visibility,
};
use rustc_hash::FxHashSet;

use super::{MOST_VALUES, Result, StandaloneError, Trial};

/// A function or unknown op that a built-in stub stands in for.
#[derive(Clone, Debug)]
pub(super) struct Callee {
    /// The name that the interpreter knows it by.
    pub name: Text,
    /// The name of the function written for it. An unknown op has one for each type that it is used with.
    pub symbol: Text,
    pub ty: FunctionType,
    pub kind: StubKind,
}

/// The symbols that make a module runnable. They take the place of any of the same name.
#[derive(Clone, Debug, Default)]
pub(super) struct Additions {
    ops: Vec<Op>,
    callees: Vec<Callee>,
}

impl Additions {
    /// The stubs' bodies in MLIR, and the globals whose contents the module leaves open.
    pub fn new(trial: &Trial) -> Result<Self> {
        let mut additions = Self::default();
        let defined = |name: &str| trial.module.func(name).is_some_and(Func::has_body);
        let overridden = |name: &str| trial.stubs.kind(name).is_some();
        let bodies = trial.stubs.bodies().into_iter().flat_map(|bodies| &bodies.ops);
        let needed = |op: &&Op| match &op.kind {
            OpKind::Func(func) if func.has_body() => !defined(&func.name) && !overridden(&func.name),
            _ => name_of(op).is_some_and(|name| trial.module.ops.iter().all(|op| name_of(op) != Some(name))),
        };
        additions.ops.extend(bodies.filter(needed).cloned());
        additions.fill_globals(trial)?;
        let mut joined = trial.module.clone();
        replace_symbols(&mut joined, &additions.ops);
        for func in joined.funcs() {
            if !func.has_body() {
                additions.note(trial, &func.name, func.name.clone(), &func.ty);
            }
            func.body.walk(&mut |op| {
                if let Some((name, ty)) = unknown_call(op, &func.values) {
                    let symbol = format!("affirun.op{}", additions.callees.len());
                    additions.note(trial, &name, symbol.into(), &ty);
                }
            });
        }
        Ok(additions)
    }

    fn note(&mut self, trial: &Trial, name: &Text, symbol: Text, ty: &FunctionType) {
        let ty = signature_without_spaces(ty);
        if let Some(kind) =
            trial.stubs.kind_of_function(name, &ty).filter(|_| self.callee(name, &ty).is_none())
        {
            self.callees.push(Callee { name: name.clone(), symbol, ty, kind });
        }
    }

    fn callee(&self, name: &Text, ty: &FunctionType) -> Option<&Callee> {
        self.callees.iter().find(|callee| callee.name == *name && callee.ty == *ty)
    }

    pub fn callees(&self) -> &[Callee] {
        &self.callees
    }

    /// Asks the interpreter what it puts in each global that has no contents, by running a function that returns it.
    fn fill_globals(&mut self, trial: &Trial) -> Result<()> {
        for op in &trial.module.ops {
            let OpKind::Global(global) = &op.kind else { continue };
            let given = trial.inputs.global(&global.name);
            if given.is_none() && matches!(global.init, GlobalInit::Dense(_) | GlobalInit::Uninitialized) {
                continue;
            }
            let (name, ty) = (symbol(&global.name), &global.ty);
            let mut probe = parse(&format!(
                "func.func @affirun.probe() -> {ty} {{\n%0 = memref.get_global {name} : {ty}\nreturn %0 : {ty}\n}}"
            ))?;
            probe.ops.push(op.clone());
            let outcome = Program::new(&probe, trial.stubs)
                .run(&Run::new("affirun.probe", &[]).seed(trial.inputs.seed()));
            let buffer = outcome.results.first().and_then(|result| result.as_buffer());
            let buffer =
                buffer.filter(|buffer| buffer.len() <= MOST_VALUES).ok_or(StandaloneError::TooLarge)?;
            let cell = |(at, own): (u64, Option<u64>)| {
                given.as_ref().map_or(own.unwrap_or(0), |it| it.bits(&buffer.element(), at))
            };
            let mut global = (**global).clone();
            global.init =
                GlobalInit::Dense(Arc::new(Elements::new((0..).zip(buffer.cells()).map(cell).collect())));
            self.ops.push(Op::new(global, &[], &[]));
        }
        Ok(())
    }

    pub fn add(&mut self, text: &str) -> Result<()> {
        let mut all = Module::default();
        all.ops = std::mem::take(&mut self.ops);
        replace_symbols(&mut all, &parse(text)?.ops);
        self.ops = all.ops;
        Ok(())
    }

    pub fn link(&self, module: &Module) -> Module {
        let mut linked = module.clone();
        rename_symbols(&mut linked, &|name| renamed(name).into());
        replace_symbols(&mut linked, &self.ops);
        for op in &mut linked.ops {
            match &mut op.kind {
                OpKind::Global(global) => global.ty = without_space(&global.ty),
                OpKind::Func(func) => self.make_lowerable(func),
                _ => {}
            }
        }
        super::tensors::adapt_calls(&mut linked);
        super::tensors::add_decomposition(&mut linked);
        linked
    }

    fn make_lowerable(&self, func: &mut Func) {
        func.ty = signature_without_spaces(&func.ty);
        let values = &mut func.values;
        let strip = |values: &mut Values, defined: &[Value]| {
            defined.iter().for_each(|&value| values.set_type(value, without_space(values.ty(value))));
        };
        func.body.blocks.iter().for_each(|block| strip(values, &block.arguments));
        func.body.walk_mut(&mut |op| {
            strip(values, &op.results);
            op.regions
                .iter()
                .flat_map(|region| &region.blocks)
                .for_each(|block| strip(values, &block.arguments));
            let unknown = unknown_call(op, values).map(|(name, ty)| (name, signature_without_spaces(&ty)));
            if let Some(callee) = unknown.and_then(|(name, ty)| self.callee(&name, &ty)) {
                op.kind = FuncOp::Call(callee.symbol.clone()).into();
                op.attributes.clear();
            } else if matches!(op.kind, OpKind::MemRef(MemRefOp::MemorySpaceCast)) {
                op.kind = MemRefOp::Cast.into();
            }
        });
    }
}

/// One module whose `main` runs that of each program in turn, and prints `separator` after each.
pub fn concatenate(programs: &[Module], separator: &str) -> Result<Module> {
    let (mut all, mut calls) = (Module::default(), String::new());
    for (number, program) in programs.iter().enumerate() {
        let declared = |op: &&Op| matches!(&op.kind, OpKind::Func(func) if !func.has_body());
        let shared: FxHashSet<Text> =
            program.ops.iter().filter(declared).filter_map(name_of).cloned().collect();
        let mut program = program.clone();
        rename_symbols(&mut program, &|name| {
            if shared.contains(name) { name.into() } else { format!("p{number}.{name}").into() }
        });
        // The runner compiles a wrapper for each public function.
        program.funcs_mut().for_each(|func| func.visibility = Visibility::Private);
        replace_symbols(&mut all, &program.ops);
        calls += &format!("func.call @p{number}.main() : () -> ()\nvector.print str \"{separator}\"\n");
    }
    all.ops.extend(parse(&format!("func.func @main() {{\n{calls}return\n}}"))?.ops);
    Ok(all)
}

fn parse(text: &str) -> Result<Module> {
    affirun_ir::parse(text)
        .map_err(|error| StandaloneError::Unsupported(format!("what is added does not parse: {error}")))
}

fn name_of(op: &Op) -> Option<&Text> {
    match &op.kind {
        OpKind::Func(func) => Some(&func.name),
        OpKind::Global(global) => Some(&global.name),
        _ => None,
    }
}

fn replace_symbols(module: &mut Module, ops: &[Op]) {
    let replaced: FxHashSet<&Text> = ops.iter().filter_map(name_of).collect();
    module.ops.retain(|op| name_of(op).is_none_or(|name| !replaced.contains(name)));
    module.ops.extend_from_slice(ops);
}

fn rename_symbols(module: &mut Module, rename: &dyn Fn(&str) -> Text) {
    for op in &mut module.ops {
        match &mut op.kind {
            OpKind::Global(global) => global.name = rename(&global.name),
            OpKind::Func(func) => {
                func.name = rename(&func.name);
                func.body.walk_mut(&mut |op| {
                    if let OpKind::Call(FuncOp::Call(name) | FuncOp::Constant(name))
                    | OpKind::MemRef(MemRefOp::GetGlobal(name)) = &mut op.kind
                    {
                        *name = rename(name);
                    }
                });
            }
            _ => {}
        }
    }
}

/// The name that a symbol of the source has in the standalone program.
pub(super) fn renamed(name: &str) -> &str {
    if name == "main" { "affirun.original_main" } else { name }
}

/// A reference to a symbol of any name.
pub(super) fn symbol(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("@\"{}\"", name.bytes().map(escape).collect::<String>())
}

/// The name and type of an unknown op that acts as a call.
fn unknown_call(op: &Op, values: &Values) -> Option<(Text, FunctionType)> {
    let OpKind::Unknown(unknown) = &op.kind else { return None };
    let types = |list: &[Value]| list.iter().map(|&value| values.ty(value).clone()).collect();
    let ty = FunctionType { inputs: types(&op.operands), results: types(&op.results) };
    (op.regions.is_empty() && acts_as_call(&unknown.name)).then(|| (unknown.name.clone(), ty))
}

pub(super) fn without_space(ty: &Type) -> Type {
    match ty.as_memref() {
        Some(memref @ MemRefType { space: Some(_), .. }) => {
            MemRefType { space: None, ..memref.clone() }.into()
        }
        _ => ty.clone(),
    }
}

fn signature_without_spaces(ty: &FunctionType) -> FunctionType {
    let strip = |types: &[Type]| types.iter().map(without_space).collect();
    FunctionType { inputs: strip(&ty.inputs), results: strip(&ty.results) }
}
