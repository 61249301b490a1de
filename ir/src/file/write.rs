//! Prints the top level of a file.

use std::fmt;

use rustc_hash::FxHashSet;

use crate::text::{AliasNames, Mode, Printer, Quoted, Word, continues_name};
use crate::{Alias, Module};

impl fmt::Display for Module {
    /// Prints a file that `mlir-opt` reads as this module. With `{:#}`, maps, sets and types are
    /// written in place, as under `--mlir-print-local-scope`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, Mode::Custom)
    }
}

impl Module {
    /// Prints the file with every op in generic form, which changes least between releases of MLIR.
    /// Only the ops of a transform schedule that were read in custom form stay so.
    #[doc(hidden)]
    pub fn generic(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write(f, Mode::Generic))
    }

    /// Prints a module that passes [`verify`](crate::verify), without checking each op again. Another may panic.
    #[doc(hidden)]
    pub fn assume_verified(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write(f, Mode::Verified))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, mode: Mode) -> fmt::Result {
        let names = (!f.alternate()).then(|| AliasNames::of(&self.aliases));
        let mut printer = Printer {
            aliases: names.as_ref(),
            resources: &self.resources,
            mode,
            out: String::with_capacity(4096),
            ..Printer::default()
        };
        if mode == Mode::Generic {
            printer.generic_file(self);
        } else {
            printer.module(self, &self.attributes);
        }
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

impl<'a> Printer<'a> {
    fn generic_file(&mut self, file: &'a Module) {
        put!(self, "\"builtin.module\"()");
        file.name.iter().for_each(|name| put!(self, " <{sym_name = ", Quoted(name), "}>"));
        put!(self, " (");
        self.generic_body(file);
        put!(self, ")");
        self.attributes(&file.attributes);
        put!(self, " : () -> ()");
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
}
