//! Whole files, and the modules, functions and globals in them.

use std::fmt;

use rustc_hash::FxHashSet;

use super::piece::Quoted;
use super::{Omit, Printer, Word};
use crate::module::Meaning;
use crate::syntax::continues_name;
use crate::{Alias, Attributes, Func, Global, GlobalInit, MemRefOp, Module, Op, OpKind, Value, Visibility};

impl fmt::Display for Module {
    /// Prints a file that `mlir-opt` reads as this module. With `{:#}`, maps, sets and types are
    /// written in place, as under `--mlir-print-local-scope`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer =
            Printer { file: Some(self), out: String::with_capacity(4096), ..Printer::default() };
        if !f.alternate() {
            printer.prefer_aliases(self);
        }
        printer.module(self, &self.attributes);
        printer.location(self.location.as_deref());
        put!(&mut printer, "\n");
        let aliases =
            if f.alternate() { used_aliases(self, &printer.out) } else { self.aliases.iter().collect() };
        for alias in aliases {
            if alias.trails {
                put!(&mut printer, *alias.name, " = ", *alias.definition, "\n");
            } else {
                writeln!(f, "{} = {}", alias.name, alias.definition)?;
            }
        }
        printer.resources(self);
        f.write_str(&printer.out)
    }
}

/// The aliases that carried attributes and locations in `text` still name, directly or not.
fn used_aliases<'a: 't, 't>(file: &'a Module, text: &'t str) -> Vec<&'a Alias> {
    let names_in = |text: &'t str| {
        text.match_indices(['#', '!']).map(|(at, _)| {
            &text[at..=at + text.bytes().skip(at + 1).take_while(|&byte| continues_name(byte)).count()]
        })
    };
    let mut names: FxHashSet<_> = names_in(text).collect();
    let mut used = Vec::new();
    for alias in file.aliases.iter().rev() {
        if names.contains(&*alias.name) {
            names.extend(names_in(&alias.definition));
            used.push(alias);
        }
    }
    used.reverse();
    used
}

/// `memref.assume_alignment` has no result in MLIR 19, so one that is not needed must not be named.
fn silent_results(func: &Func) -> FxHashSet<Value> {
    let mut silent = FxHashSet::default();
    func.body.walk(&mut |op| {
        if let (OpKind::MemRef(MemRefOp::AssumeAlignment(_)), &[result]) = (&op.kind, &op.results[..]) {
            silent.extend(
                (result.index() < func.values.len() && func.values.name(result).is_none()).then_some(result),
            );
        }
    });
    if !silent.is_empty() {
        func.body.walk(&mut |op| op.operands.iter().for_each(|operand| _ = silent.remove(operand)));
    }
    silent
}

impl<'a> Printer<'a> {
    fn prefer_aliases(&mut self, file: &'a Module) {
        for alias in &file.aliases {
            match &alias.meaning {
                Meaning::Type(ty) if ty.bits().is_none() => {
                    _ = self.type_aliases.entry(ty).or_insert(&alias.name)
                }
                Meaning::Map(map) => _ = self.map_aliases.entry(map).or_insert(&alias.name),
                Meaning::Set(set) => _ = self.set_aliases.entry(set).or_insert(&alias.name),
                _ => {}
            }
        }
    }

    fn resources(&mut self, file: &Module) {
        if file.resources.is_empty() {
            return;
        }
        put!(self, "\n{-#");
        self.lines(
            2,
            file.resources.chunk_by(|left, right| left.section == right.section),
            |printer, groups| {
                put!(printer, Word(&groups[0].section), ": {");
                printer.lines(4, groups, |printer, group| {
                    put!(printer, Word(&group.group), ": {");
                    printer.lines(6, &group.entries, |printer, (name, value)| {
                        put!(printer, Word(name), ": ", **value)
                    });
                    put!(printer, "\n    }");
                });
                put!(printer, "\n  }");
            },
        );
        put!(self, "\n#-}\n");
    }

    fn lines<T>(
        &mut self,
        indent: usize,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (place, item) in items.into_iter().enumerate() {
            put!(self, if place > 0 { ",\n" } else { "\n" }, "      "[..indent]);
            print(self, item);
        }
    }

    pub(super) fn module(&mut self, module: &'a Module, attributes: &Attributes) {
        put!(self, if self.indent > 2 { "builtin.module" } else { "module" });
        if let Some(name) = &module.name {
            put!(self, " @", Word(name));
        }
        self.keyword_attributes(attributes);
        if self.omits_regions {
            return put!(self, " {...}");
        }
        put!(self, " {");
        self.isolated(&module.values, |printer| printer.ops(&module.ops, Omit::Nothing));
        self.new_line();
        put!(self, "}");
    }

    pub(super) fn keyword_attributes(&mut self, attributes: &Attributes) {
        if !attributes.is_empty() {
            put!(self, " attributes");
            self.attributes(attributes);
        }
    }

    pub(super) fn func(&mut self, op: &Op, func: &'a Func) {
        if func.visibility != Visibility::Public || op.spelling.states_visibility {
            put!(self, " ", func.visibility.name());
        }
        put!(self, " @", Word(&func.name), "(");
        self.isolated(&func.values, |printer| {
            printer.separated(func.ty.inputs.iter().enumerate(), |printer, (place, ty)| {
                let attributes = func.argument_attributes.get(place);
                match func.body.blocks.first() {
                    Some(entry) => printer.typed_argument(entry.arguments[place], attributes),
                    None => printer.attributed_type(ty, attributes),
                }
            });
            put!(printer, ")");
            printer.func_results(func);
            printer.keyword_attributes(&op.attributes);
            if func.has_body() {
                put!(printer, " ");
                let outer = std::mem::replace(&mut printer.silent_results, silent_results(func));
                printer.region(&func.body, Omit::Dialect);
                printer.silent_results = outer;
            }
        });
    }

    fn func_results(&mut self, func: &Func) {
        if func.result_attributes.iter().any(|attributes| !attributes.is_empty()) {
            put!(self, " -> (");
            let results = func.ty.results.iter().zip(&func.result_attributes);
            self.separated(results, |printer, (ty, attributes)| {
                printer.attributed_type(ty, Some(attributes))
            });
            put!(self, ")");
        } else if !func.ty.results.is_empty() {
            put!(self, " -> ");
            self.result_types(&func.ty.results);
        }
    }

    fn attributed_type(&mut self, ty: &crate::Type, attributes: Option<&Attributes>) {
        put!(self, ty);
        self.attributes(attributes.map_or(&[], |attributes| attributes));
    }

    pub(super) fn global(&mut self, op: &Op, global: &Global) {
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
}
