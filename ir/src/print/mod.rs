//! The printer. It writes custom form, except for ops that are unknown or invalid, or that custom
//! form would change.

/// Prints each of its arguments in turn.
macro_rules! put {
    ($printer:expr, $($piece:expr),+ $(,)?) => {{ $($crate::print::Piece::print(&$piece, $printer);)+ }};
}

mod affine;
mod custom;
mod file;
mod generic;
mod literal;
mod memory;
mod names;
mod piece;
mod types;

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use piece::Piece;
pub(crate) use piece::{Listed, Word};

use crate::{
    AffineExpr, AffineMap, Attributes, Block, IntegerSet, Module, Op, OpKind, Region, ScfOp, Type, Value,
    Values,
};

#[derive(Default)]
pub(crate) struct Printer<'a> {
    out: String,
    indent: usize,
    names: names::Names<'a>,
    /// The file's module, for its resources.
    file: Option<&'a Module>,
    type_aliases: FxHashMap<&'a Type, &'a str>,
    map_aliases: FxHashMap<&'a AffineMap, &'a str>,
    set_aliases: FxHashMap<&'a IntegerSet, &'a str>,
    /// Results of the current function that get no name.
    silent_results: FxHashSet<Value>,
    omits_regions: bool,
}

macro_rules! display_by_printer {
    ($($ty:ty => $print:expr),*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut printer = Printer::default();
                $print(&mut printer, self);
                f.pad(&printer.out)
            }
        }
    )*};
}

display_by_printer! {
    Type => Printer::ty,
    crate::MemRefType => Printer::memref_type,
    crate::FunctionType => Printer::function_type,
    AffineExpr => Printer::bare_expr,
    AffineMap => Printer::bare_map,
    IntegerSet => Printer::bare_set
}

impl Op {
    /// The op on one line, with `{...}` for each region. `values` are those of its function.
    pub fn summary(&self, values: &Values) -> String {
        let mut printer = Printer { omits_regions: true, ..Printer::default() };
        printer.isolated(values, |printer| printer.op(self, Omit::Dialect));
        printer.out
    }
}

/// What a region's custom form leaves out.
#[derive(Clone, Copy, PartialEq)]
enum Omit {
    Nothing,
    /// The entry block's arguments, which are printed before the region.
    Arguments,
    /// Those, and a terminator that says nothing.
    ArgumentsAndTerminator,
    /// The arguments, and the dialect of `return`, as in a function's body.
    Dialect,
}

impl<'a> Printer<'a> {
    fn new_line(&mut self) {
        const SPACES: &str = "\n                                ";
        self.out.push_str(&SPACES[..SPACES.len().min(1 + self.indent)]);
        self.out.extend(std::iter::repeat_n(' ', (1 + self.indent).saturating_sub(SPACES.len())));
    }

    fn op(&mut self, op: &'a Op, omit: Omit) {
        if op.results.first().is_some_and(|result| !self.silent_results.contains(result)) {
            op.results.iter().for_each(|&result| self.define(result));
            put!(self, op.results[..], " = ");
        }
        if generic::is_needed(op, self.names.values) {
            self.generic_op(op);
        } else if omit == Omit::Dialect && matches!(op.kind, OpKind::Call(crate::FuncOp::Return)) {
            put!(self, "return");
            self.terminator(op);
        } else {
            self.custom_op(op);
        }
        self.location(op.location.as_deref().filter(|_| !self.omits_regions));
    }

    fn location(&mut self, location: Option<&str>) {
        if let Some(location) = location {
            put!(self, " loc(", location, ")");
        }
    }

    fn region(&mut self, region: &'a Region, omit: Omit) {
        if self.omits_regions {
            return put!(self, "{...}");
        }
        put!(self, "{");
        self.scoped(|printer| {
            for (place, block) in region.blocks.iter().enumerate() {
                let is_needed =
                    omit == Omit::Nothing && (!block.arguments.is_empty() || block.ops.is_empty());
                if place > 0 || is_needed {
                    printer.block_header(place, block);
                }
                let ops = match block.ops.split_last() {
                    Some((last, rest)) if omit == Omit::ArgumentsAndTerminator && is_implied(last, rest) => {
                        rest
                    }
                    _ => &block.ops,
                };
                printer.ops(ops, omit);
            }
        });
        self.new_line();
        put!(self, "}");
    }

    fn ops(&mut self, ops: &'a [Op], omit: Omit) {
        self.indent += 2;
        for op in ops {
            self.new_line();
            self.op(op, omit);
        }
        self.indent -= 2;
    }

    fn block_header(&mut self, place: usize, block: &Block) {
        self.new_line();
        put!(self, "^bb", place);
        if !block.arguments.is_empty() {
            put!(self, "(");
            self.separated(&block.arguments, |printer, &argument| printer.typed_argument(argument, None));
            put!(self, ")");
        }
        put!(self, ":");
    }

    fn typed_argument(&mut self, argument: Value, attributes: Option<&Attributes>) {
        self.define(argument);
        put!(self, argument, ": ", piece::TypeOf(argument));
        self.attributes(attributes.map_or(&[], |attributes| attributes));
        self.location(self.argument_location(argument));
    }

    /// An argument whose type is implied.
    fn argument(&mut self, argument: Value) {
        self.define(argument);
        put!(self, argument);
        self.location(self.argument_location(argument));
    }

    fn argument_location(&self, argument: Value) -> Option<&'a str> {
        let values = self.names.values;
        (argument.index() < values.len() && !self.omits_regions)
            .then(|| values.location(argument).map(|text| &**text))?
    }

    fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (place, item) in items.into_iter().enumerate() {
            if place > 0 {
                put!(self, ", ");
            }
            print(self, item);
        }
    }

    /// ` {name = value}`, unless there are none.
    #[inline]
    fn attributes(&mut self, attributes: &[(crate::Text, crate::Attribute)]) {
        if !attributes.is_empty() {
            put!(self, " {", attributes, "}");
        }
    }
}

/// Whether a parser would put back just this terminator.
fn is_implied(terminator: &Op, before: &[Op]) -> bool {
    let holds_nothing =
        matches!(terminator.kind, OpKind::Scf(ScfOp::InParallel)) || terminator.regions.is_empty();
    terminator.kind.is_terminator()
        && holds_nothing
        && terminator.operands.is_empty()
        && terminator.attributes.is_empty()
        && terminator.location.is_none()
        && !before.last().is_some_and(|op| op.kind.is_terminator())
}
