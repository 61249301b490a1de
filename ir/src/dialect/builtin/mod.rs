//! The `builtin` dialect, and what the symbols of a module share.

use rayon::prelude::*;

use super::*;

/// A `builtin.module`: a whole file, or a module nested in one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// Its symbol name, without `@`.
    pub name: Option<Text>,
    /// Functions, globals, nested modules and any other ops.
    pub ops: Vec<Op>,
    /// The values that ops outside any function define.
    pub values: Values,
    /// The file's alias definitions; empty in a nested module.
    pub aliases: Vec<Alias>,
    /// The attributes of a file's own module. Those of a nested module are on its op.
    pub attributes: Attributes,
    /// What stands inside the `loc(...)` of a file's own module.
    pub location: Option<Text>,
    pub(crate) resources: Vec<Resources>,
}

impl Module {
    /// The functions that stand directly in this module.
    pub fn funcs(&self) -> impl Iterator<Item = &Func> {
        self.ops.iter().filter_map(|op| match &op.kind {
            OpKind::Func(func) => Some(&**func),
            _ => None,
        })
    }

    /// As [`Module::funcs`], with leave to change them.
    pub fn funcs_mut(&mut self) -> impl Iterator<Item = &mut Func> {
        self.ops.iter_mut().filter_map(|op| match &mut op.kind {
            OpKind::Func(func) => Some(&mut **func),
            _ => None,
        })
    }

    /// The function of this name, found by a linear search.
    pub fn func(&self, name: &str) -> Option<&Func> {
        self.funcs().find(|func| &*func.name == name)
    }

    /// The globals that stand directly in this module.
    pub fn globals(&self) -> impl Iterator<Item = &Global> {
        self.ops.iter().filter_map(|op| match &op.kind {
            OpKind::Global(global) => Some(&**global),
            _ => None,
        })
    }

    /// How many of its ops one thread verifies or prints at a time, if that is shared out. Without values, no op
    /// depends on another.
    pub(crate) fn run_length(&self) -> Option<usize> {
        let runs = threads::runs(self.ops.len(), 16);
        (runs > 1 && self.values.is_empty()).then(|| self.ops.len().div_ceil(runs))
    }
}

pub(crate) static MODULE: Definition = definition! { OpKind::Module(module) => "builtin.module" {
    signature: "", effects: [Unknown], is_isolated: true,
    read: |p, op| {
        let name = if p.peek() == b'@' { Some(p.symbol()?) } else { None };
        p.keyword_attributes(op)?;
        let body = p.isolated(|p| p.region([]))?;
        module_of(p, op, name, body)
    },
    write: |op, printer| printer.module(module, &op.attributes),
    read_generic: |p, op| p.isolated_body(op).and_then(|body| module_of(p, op, None, body)),
    write_generic: |op, printer| module.name.iter().for_each(|name| put!(printer, "sym_name = ", Quoted(name), ", ")),
}};

pub(crate) static UNREALIZED_CAST: Definition = definition! {
    @fields [] [OpKind::UnrealizedCast] "builtin.unrealized_conversion_cast"
    signature: "%inputs* -> %first, %others*", effects: [Escape("inputs")],
    format: "{ %inputs : type(inputs)} to type(first){, type(others)} attr-dict",
};

fn module_of<'a>(
    p: &mut Parser<'a>,
    op: &mut Draft<'a>,
    name: Option<Text>,
    (mut body, values): (Region, Values),
) -> Parsed<OpKind> {
    let name = p.optional(op, "sym_name", Parser::text)?.or(name);
    let block = body.blocks.pop().unwrap_or_default();
    if !body.blocks.is_empty() || !block.arguments.is_empty() {
        return p.op_error("a module must have one block, without arguments");
    }
    Ok(Module { name, ops: block.ops, values, ..Module::default() }.into())
}

/// Who may refer to a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// Anyone.
    #[default]
    Public,
    /// Only its own module.
    Private,
    /// Its own module and those around it.
    Nested,
}

impl Visibility {
    /// How MLIR spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Private => "private",
            Self::Nested => "nested",
        }
    }
}

/// The rule of functions and globals.
pub(crate) fn check_in_module(_: &View, context: &Context) -> Rule {
    ensure!(
        context.parent.is_none_or(|parent| matches!(parent.kind, OpKind::Unknown(_))),
        "must stand in a module"
    );
    Ok(())
}

impl<'a> Parser<'a> {
    /// MLIR tells a stated `public` from an implied one, so that is noted in the draft.
    pub(crate) fn stated_visibility(&mut self, op: &mut Draft<'a>) -> Parsed<Visibility> {
        op.spelling.states_visibility = true;
        let all = [Visibility::Public, Visibility::Private, Visibility::Nested];
        self.spelled("a symbol such as `@name`, or its visibility", |word| {
            all.into_iter().find(|known| known.name() == word)
        })
    }

    pub(crate) fn generic_visibility(&mut self, op: &mut Draft<'a>) -> Parsed<Visibility> {
        let Some(entry) = op.take("sym_visibility") else { return Ok(Visibility::Public) };
        self.revisit(entry.span.0, |p| p.through_aliases(|p| p.stated_visibility(op)))
    }
}

impl<'a> Printer<'a> {
    pub(crate) fn module(&mut self, module: &'a Module, attributes: &Attributes) {
        put!(self, if self.indent > 2 { "builtin.module" } else { "module" });
        if let Some(name) = &module.name {
            put!(self, " @", Word(name));
        }
        self.keyword_attributes(attributes);
        if self.omits_regions {
            return put!(self, " {...}");
        }
        put!(self, " {");
        match module.run_length().filter(|_| self.indent == 0) {
            Some(length) => {
                let runs = module.ops.par_chunks(length).with_max_len(1).map(|ops| {
                    let mut fork = self.fork();
                    fork.ops(ops, Omit::Nothing);
                    fork.out
                });
                let texts: Vec<String> = runs.collect();
                self.out.reserve(texts.iter().map(String::len).sum::<usize>() + 64);
                self.out.extend(texts);
            }
            None => self.isolated(&module.values, |printer| printer.ops(&module.ops, Omit::Nothing)),
        }
        self.new_line();
        put!(self, "}");
    }

    pub(crate) fn symbol_properties(&mut self, op: &Op, name: &str, visibility: Visibility) {
        put!(self, "sym_name = ", Quoted(name), ", ");
        if visibility != Visibility::Public || op.spelling.states_visibility {
            put!(self, "sym_visibility = ", Quoted(visibility.name()), ", ");
        }
    }
}
