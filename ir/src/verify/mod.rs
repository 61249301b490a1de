//! The verifier. Each op's row has its own rules; the walk here adds dominance, symbol tables,
//! and which values may be affine dimensions and symbols.
//!
//! Where a rule depends on something that is only carried through, the benefit of the doubt is given.

mod dominance;
mod roles;

use std::collections::hash_map::Entry;

use rayon::prelude::*;
use roles::Role;

use crate::dialect::cf::check_branch;
use crate::dialect::op::{Context, Rule, Symbols, View, describe};
use crate::{Block, Error, ErrorKind, Module, Op, OpKind, Region, Type, Value, Values};

/// Checks the rules of the IR as `mlir-opt` 22 does, and gives the first one that is broken.
///
/// In a module that passes, every op has the operands, results, regions and block arguments that
/// its kind's documentation lists, of fitting types and ranks.
pub fn verify(module: &Module) -> Result<(), Error> {
    verify_module(module).map_err(|error| *error)
}

type Verified = Result<(), Box<Error>>;

#[cold]
fn blame(op: &Op, fault: String) -> Box<Error> {
    Box::new(Error {
        kind: ErrorKind::Invalid,
        position: op.position,
        message: format!("`{}` {fault}", op.name()),
    })
}

fn verify_module(module: &Module) -> Verified {
    let symbols = symbols_of(&module.ops)?;
    let place = Place { parent: None, symbols: &symbols, is_top_level: true, is_graph: true };
    let Some(length) = module.run_length() else { return Walk::new(&module.values).ops(&module.ops, place) };
    let ops = module.ops.par_iter().enumerate().with_max_len(length);
    ops.find_map_first(|(at, op)| Walk::new(&module.values).op(op, at + 1 == module.ops.len(), place).err())
        .map_or(Ok(()), Err)
}

fn symbols_of(ops: &[Op]) -> Result<Symbols<'_>, Box<Error>> {
    let mut symbols = Symbols::default();
    for op in ops {
        let name = match &op.kind {
            OpKind::Func(func) => Some(&func.name),
            OpKind::Global(global) => Some(&global.name),
            OpKind::Module(module) => module.name.as_ref(),
            _ => None,
        };
        match name.map(|name| symbols.entry(name)) {
            Some(Entry::Occupied(taken)) => {
                return Err(blame(op, format!("redefines the symbol `@{}`", taken.key())));
            }
            Some(Entry::Vacant(free)) => _ = free.insert(&op.kind),
            None => {}
        }
    }
    Ok(symbols)
}

/// What surrounds a block.
#[derive(Clone, Copy)]
struct Place<'p> {
    /// The op that holds it; none in a module.
    parent: Option<&'p Op>,
    symbols: &'p Symbols<'p>,
    /// Whether it stands directly in an affine scope, such as a function.
    is_top_level: bool,
    /// Whether its ops may use each other's results in any order.
    is_graph: bool,
}

/// What the walk has learnt of a value.
#[derive(Clone, Copy, Default)]
struct Fact<'a> {
    is_defined: bool,
    is_visible: bool,
    is_top_level: bool,
    role: Role,
    /// How many affine scopes are around it.
    scopes: u32,
    definition: Option<&'a Op>,
}

/// A pass over one function or module.
struct Walk<'a> {
    values: &'a Values,
    facts: Vec<Fact<'a>>,
    /// The values that are visible, in the order in which they became so.
    visible: Vec<Value>,
    /// How many affine scopes are open inside the function.
    scopes: u32,
}

impl<'a> Walk<'a> {
    fn new(values: &'a Values) -> Self {
        Self {
            values,
            facts: vec![Fact::default(); values.len()],
            visible: Vec::with_capacity(values.len()),
            scopes: 0,
        }
    }

    fn region(&mut self, region: &'a Region, owner: &'a Op, place: Place) -> Verified {
        let outer = self.visible.len();
        match &region.blocks[..] {
            [] => {}
            [block] => self.block(block, region, owner, place)?,
            _ => self.control_flow(region, owner, Place { is_graph: false, ..place })?,
        }
        self.hide_from(outer);
        Ok(())
    }

    fn block(&mut self, block: &'a Block, region: &Region, owner: &'a Op, place: Place) -> Verified {
        for (position, &argument) in block.arguments.iter().enumerate() {
            let role = if roles::is_induction_variable(owner, position) { Role::Dim } else { Role::None };
            self.define(argument, role, None, place).map_err(|fault| blame(owner, fault))?;
        }
        self.ops(&block.ops, place)?;
        match block.ops.last() {
            Some(last) => check_branch(last, region, self.values).map_err(|fault| blame(last, fault)),
            None => Ok(()),
        }
    }

    fn ops(&mut self, ops: &'a [Op], place: Place) -> Verified {
        if place.is_graph {
            ops.iter().flat_map(|op| &op.results).for_each(|&result| self.show(result));
        }
        ops.iter().enumerate().try_for_each(|(at, op)| self.op(op, at + 1 == ops.len(), place))
    }

    fn op(&mut self, op: &'a Op, is_last: bool, place: Place) -> Verified {
        self.check(op, is_last, place).map_err(|fault| blame(op, fault))?;
        self.inside(op, place)?;
        for &result in &op.results {
            let role = if place.is_top_level { Role::Symbol } else { self.role_of_result(op, result) };
            self.define(result, role, Some(op), place).map_err(|fault| blame(op, fault))?;
        }
        Ok(())
    }

    fn inside(&mut self, op: &'a Op, place: Place) -> Verified {
        let inner = Place { parent: Some(op), is_top_level: false, is_graph: false, ..place };
        match &op.kind {
            OpKind::Module(module) => verify_module(module),
            OpKind::Func(func) => {
                Walk::new(&func.values).region(&func.body, op, Place { is_top_level: true, ..inner })
            }
            OpKind::Unknown(unknown) => op.regions.iter().try_for_each(|region| {
                // It may be a symbol table or an affine scope, as `gpu.module` and `gpu.launch` are.
                let own = symbols_of(region.blocks.first().map_or(&[], |block| &block.ops))?;
                let symbols = if own.is_empty() { place.symbols } else { &own };
                let is_top_level = unknown.is_in_mlir() || &*unknown.name == "test.affine_scope";
                self.scopes += u32::from(is_top_level);
                self.region(region, op, Place { symbols, is_top_level, is_graph: true, ..inner })?;
                self.scopes -= u32::from(is_top_level);
                Ok(())
            }),
            _ => op.regions.iter().try_for_each(|region| self.region(region, op, inner)),
        }
    }

    #[inline(never)]
    fn check(&self, op: &Op, is_last: bool, place: Place) -> Rule {
        let view = View::new(op, self.values);
        view.check()?;
        for &operand in &op.operands {
            let is_visible = self.facts[operand.index()].is_visible;
            ensure!(is_visible, "uses {}, whose definition does not dominate it", self.describe(operand));
        }
        view.check_context(is_last, &Context { parent: place.parent, symbols: place.symbols })?;
        self.check_roles(op)
    }

    fn define(&mut self, value: Value, role: Role, definition: Option<&'a Op>, place: Place) -> Rule {
        ensure!(value.index() < self.facts.len(), "defines a value of another function");
        ensure!(!self.facts[value.index()].is_defined, "defines {} a second time", self.describe(value));
        let role = match self.values.ty(value) {
            Type::Index if place.is_top_level => Role::Symbol,
            Type::Index => role,
            Type::Float(_) => Role::None,
            ty => ty.fault().map_or(Ok(Role::None), |fault| Err(format!("has an invalid type: {fault}")))?,
        };
        let fact = &mut self.facts[value.index()];
        *fact = Fact {
            is_defined: true,
            is_top_level: place.is_top_level,
            role,
            scopes: self.scopes,
            definition,
            ..*fact
        };
        self.show(value);
        Ok(())
    }

    fn show(&mut self, value: Value) {
        if let Some(fact) = self.facts.get_mut(value.index()).filter(|fact| !fact.is_visible) {
            fact.is_visible = true;
            self.visible.push(value);
        }
    }

    fn hide_from(&mut self, kept: usize) {
        self.visible.drain(kept..).for_each(|value| self.facts[value.index()].is_visible = false);
    }

    fn describe(&self, value: Value) -> String {
        describe(value, self.values)
    }
}
