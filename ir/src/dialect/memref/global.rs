//! `memref.global`.

use super::super::arith::check_elements;
use super::*;

/// A `memref.global`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    /// Its symbol name, without `@`.
    pub name: Text,
    /// Who may refer to it.
    pub visibility: Visibility,
    /// A memref type with a static shape.
    pub ty: Type,
    /// Whether a store to it is undefined behaviour.
    pub constant: bool,
    /// What it holds at the start.
    pub init: GlobalInit,
}

impl Global {
    /// A global that may be written.
    pub fn new(name: impl Into<Text>, visibility: Visibility, ty: Type, init: GlobalInit) -> Self {
        Self { name: name.into(), visibility, ty, constant: false, init }
    }
}

pub(crate) static GLOBAL: Definition = definition! { OpKind::Global(global) => "memref.global" {
    signature: "", effects: [Unknown],
    read: |p, op| p.global(op), write: |op, printer| printer.global(op, global),
    read_generic: |p, op| p.generic_global(op), write_generic: |op, printer| printer.global_properties(op, global),
    check: |op| check_alignment(op).and_then(|()| check_global(global)), check_context: builtin::check_in_module,
}};

pub(super) fn name_of(kind: &OpKind) -> Option<&Text> {
    if let OpKind::MemRef(MemRefOp::GetGlobal(name)) = kind { Some(name) } else { None }
}

fn check_global(global: &Global) -> Rule {
    let (Some(memref), None) = (global.ty.as_memref(), global.ty.fault()) else {
        return Err(format!("needs a valid memref type, not `{}`", global.ty));
    };
    ensure!(
        memref.shape.is_some() && memref.dynamic_sizes() == 0,
        "needs a static shape, not `{}`",
        global.ty
    );
    match &global.init {
        GlobalInit::Dense(elements) => check_elements(elements, &global.ty),
        GlobalInit::Opaque(attribute) => {
            ensure!(
                attribute.0.starts_with(['d', 's', '#']) && attribute.0.ends_with('>'),
                "needs elements as its initial value"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

impl<'a> Parser<'a> {
    fn global(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let visibility = if self.peek() == b'"' { self.stated_visibility(op)? } else { Visibility::Public };
        let constant = self.eat("constant");
        let name = self.symbol()?;
        self.expect(":")?;
        let ty = self.ty()?;
        let init = match self.eat("=") {
            false => GlobalInit::External,
            true if self.eat("uninitialized") => GlobalInit::Uninitialized,
            true => self.global_init(&ty)?,
        };
        self.attributes(op)?;
        Ok(Global { name, visibility, ty, constant, init }.into())
    }

    fn generic_global(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let (name, ty) = (self.required(op, "sym_name", Self::text)?, self.required(op, "type", Self::ty)?);
        let init = match op.take("initial_value").map(|entry| entry.span) {
            None => GlobalInit::External,
            Some((start, end)) if matches!(&self.text[start..end], "" | "unit") => GlobalInit::Uninitialized,
            Some((start, _)) => self.revisit(start, |p| p.global_init(&ty))?,
        };
        let constant = op.take("constant").is_some();
        Ok(Global { name, visibility: self.generic_visibility(op)?, ty, constant, init }.into())
    }
}

impl Printer<'_> {
    fn global(&mut self, op: &Op, global: &Global) {
        if global.visibility != Visibility::Public || op.spelling.states_visibility {
            put!(self, " ", Quoted(global.visibility.name()));
        }
        put!(self, if global.constant { " constant @" } else { " @" }, Word(&global.name), " : ", global.ty);
        if !matches!(global.init, GlobalInit::External) {
            put!(self, " = ");
            self.global_init(global);
        }
        self.attributes(&op.attributes);
    }

    fn global_properties(&mut self, op: &Op, global: &Global) {
        self.symbol_properties(op, &global.name, global.visibility);
        put!(self, "type = ", global.ty, ", ");
        put!(self, if global.constant { "constant, " } else { "" });
        match (&global.init, global.ty.as_memref()) {
            (GlobalInit::External, _) => {}
            (GlobalInit::Uninitialized, _) | (_, None) => put!(self, "initial_value, "),
            (_, Some(memref)) => {
                put!(self, "initial_value = ");
                self.global_init(global);
                put!(self, " : tensor<");
                memref.shape.iter().flatten().for_each(|size| put!(self, size, "x"));
                put!(self, memref.element, ">, ");
            }
        }
    }

    /// The contents of a global, without a type.
    fn global_init(&mut self, global: &Global) {
        match &global.init {
            GlobalInit::Dense(elements) => self.elements(elements, &global.ty),
            GlobalInit::Opaque(attribute) => put!(self, *attribute.0),
            _ => put!(self, "uninitialized"),
        }
    }
}
