//! Affine expressions, and the custom forms of the `affine` dialect.

use super::piece::{Quoted, TypeOf, TypesOf};
use super::{Piece, Printer};
use crate::shape::dynamic;
use crate::{
    AffineBinary, AffineExpr, AffineFor, AffineMap, AffineOp, AffineParallel, IntegerSet, Op, Value,
};

/// What dimensions and symbols are printed as.
#[derive(Clone, Copy)]
enum Leaves<'v> {
    /// `d0` and `s0`.
    Numbered,
    /// The values themselves, as in subscripts. `both` are dimensions that the same list uses as symbols.
    Inline { dims: &'v [Value], symbols: &'v [Value], both: &'v [Value] },
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Factor,
}

impl Piece for AffineMap {
    fn print(&self, printer: &mut Printer<'_>) {
        if let Some(&alias) = printer.map_aliases.get(self) {
            return put!(printer, alias);
        }
        put!(printer, "affine_map<");
        printer.bare_map(self);
        put!(printer, ">");
    }
}

impl Piece for IntegerSet {
    fn print(&self, printer: &mut Printer<'_>) {
        if let Some(&alias) = printer.set_aliases.get(self) {
            return put!(printer, alias);
        }
        put!(printer, "affine_set<");
        printer.bare_set(self);
        put!(printer, ">");
    }
}

/// The `x` of `x * -1`, unless it is a constant, whose sign a parser would fold.
fn negated(expr: &AffineExpr) -> Option<&AffineExpr> {
    match expr {
        AffineExpr::Binary(AffineBinary::Mul, operands) => match &**operands {
            [AffineExpr::Const(_), _] => None,
            [operand, AffineExpr::Const(-1)] => Some(operand),
            _ => None,
        },
        _ => None,
    }
}

impl Printer<'_> {
    pub(super) fn bare_expr(&mut self, expr: &AffineExpr) {
        self.expr(expr, Leaves::Numbered, Binding::Sum);
    }

    pub(super) fn bare_map(&mut self, map: &AffineMap) {
        self.declarations(map.dims, map.symbols);
        put!(self, " -> (");
        self.separated(&*map.results, Self::bare_expr);
        put!(self, ")");
    }

    pub(super) fn bare_set(&mut self, set: &IntegerSet) {
        self.declarations(set.dims, set.symbols);
        put!(self, " : (");
        self.separated(&*set.constraints, |printer, constraint| {
            printer.bare_expr(&constraint.expr);
            put!(printer, if constraint.equality { " == 0" } else { " >= 0" });
        });
        put!(self, ")");
    }

    fn declarations(&mut self, dims: u32, symbols: u32) {
        put!(self, "(");
        self.separated(0..dims, |printer, dim| put!(printer, "d", dim));
        put!(self, ")");
        if symbols > 0 {
            put!(self, "[");
            self.separated(0..symbols, |printer, symbol| put!(printer, "s", symbol));
            put!(self, "]");
        }
    }

    /// Keeps the shape of the tree, since what MLIR simplifies an expression to depends on it.
    fn expr(&mut self, expr: &AffineExpr, leaves: Leaves, context: Binding) {
        match (expr, leaves) {
            (AffineExpr::Const(i64::MIN), _) => put!(self, "(-9223372036854775807 - 1)"),
            (AffineExpr::Const(constant), _) => put!(self, constant),
            (AffineExpr::Dim(dim), Leaves::Numbered) => put!(self, "d", dim),
            (AffineExpr::Symbol(symbol), Leaves::Numbered) => put!(self, "s", symbol),
            // A value is only one of the two in subscripts, and a symbol can stand wherever a dimension can.
            (&AffineExpr::Dim(dim), Leaves::Inline { dims, both, .. })
                if both.contains(&dims[dim as usize]) =>
            {
                put!(self, "symbol(", dims[dim as usize], ")");
            }
            (&AffineExpr::Dim(dim), Leaves::Inline { dims, .. }) => put!(self, dims[dim as usize]),
            (&AffineExpr::Symbol(symbol), Leaves::Inline { symbols, .. }) => {
                put!(self, "symbol(", symbols[symbol as usize], ")")
            }
            (AffineExpr::Binary(operator, operands), _) => {
                if let Some(leaf @ (AffineExpr::Dim(_) | AffineExpr::Symbol(_))) = negated(expr) {
                    put!(self, "-");
                    return self.expr(leaf, leaves, Binding::Factor);
                }
                let binding = if *operator == AffineBinary::Add { Binding::Sum } else { Binding::Product };
                put!(self, if binding < context { "(" } else { "" });
                self.expr(&operands[0], leaves, binding);
                self.right_operand(*operator, &operands[1], leaves);
                put!(self, if binding < context { ")" } else { "" });
            }
        }
    }

    fn right_operand(&mut self, operator: AffineBinary, right: &AffineExpr, leaves: Leaves) {
        let (text, right, context) = match (operator, right, negated(right)) {
            (AffineBinary::Add, &AffineExpr::Const(constant @ -0x7fff_ffff_ffff_ffff..0), _) => {
                return put!(self, " - ", -constant);
            }
            (AffineBinary::Add, _, Some(operand)) => (" - ", operand, Binding::Product),
            (AffineBinary::Add, ..) => (" + ", right, Binding::Product),
            (AffineBinary::Mul, ..) => (" * ", right, Binding::Factor),
            (AffineBinary::Mod, ..) => (" mod ", right, Binding::Factor),
            (AffineBinary::FloorDiv, ..) => (" floordiv ", right, Binding::Factor),
            (AffineBinary::CeilDiv, ..) => (" ceildiv ", right, Binding::Factor),
        };
        put!(self, text);
        self.expr(right, leaves, context);
    }

    fn inline(&mut self, results: &[AffineExpr], dims: u32, operands: &[Value]) {
        let (dims, symbols) = operands.split_at(dims as usize);
        let mut both = Vec::new();
        for result in results.iter().filter(|_| !symbols.is_empty()) {
            result.for_each_leaf(&mut |leaf| match *leaf {
                AffineExpr::Symbol(symbol) if dims.contains(&symbols[symbol as usize]) => {
                    both.push(symbols[symbol as usize])
                }
                _ => {}
            });
        }
        self.separated(results, |printer, result| {
            printer.expr(result, Leaves::Inline { dims, symbols, both: &both }, Binding::Sum)
        });
    }

    /// ` %memref[subscripts]`, from the first of `operands`. Gives the others.
    fn affine_access<'v>(&mut self, map: &AffineMap, operands: &'v [Value]) -> &'v [Value] {
        let (own, rest) = operands.split_at(1 + map.inputs());
        put!(self, " ", own[0], "[");
        self.inline(&map.results, map.dims, &own[1..]);
        put!(self, "]");
        rest
    }

    fn map_operands(&mut self, dims: u32, operands: &[Value]) {
        let (dims, symbols) = operands.split_at(dims as usize);
        put!(self, "(", dims, ")");
        if !symbols.is_empty() {
            put!(self, "[", symbols, "]");
        }
    }

    fn bound(&mut self, keyword: &str, map: &AffineMap, operands: &[Value]) {
        match (&*map.results, operands) {
            ([AffineExpr::Const(constant)], []) => put!(self, constant),
            ([AffineExpr::Symbol(0)], [symbol]) => put!(self, symbol),
            (results, _) => {
                put!(self, if results.len() > 1 { keyword } else { "" }, map);
                self.map_operands(map.dims, operands);
            }
        }
    }

    fn bound_groups(&mut self, keyword: &str, map: &AffineMap, groups: &[u32], operands: &[Value]) {
        let mut results = &*map.results;
        put!(self, "(");
        self.separated(groups, |printer, &size| {
            let (open, close) = if size == 1 { ("", "") } else { (keyword, ")") };
            put!(printer, open);
            printer.inline(results.split_off(..size as usize).unwrap_or_default(), map.dims, operands);
            put!(printer, close);
        });
        put!(self, ")");
    }
}

impl<'a> Printer<'a> {
    pub(super) fn affine_op(&mut self, op: &'a Op, kind: &AffineOp) {
        let operands = &op.operands[..];
        match kind {
            AffineOp::For(range) => self.affine_for(op, range),
            AffineOp::Parallel(parallel) => self.affine_parallel(op, parallel),
            AffineOp::If(set) => {
                put!(self, " ", set);
                self.map_operands(set.dims, operands);
                self.branches(op);
            }
            AffineOp::Yield => self.terminator(op),
            AffineOp::Apply(map) | AffineOp::Min(map) | AffineOp::Max(map) => {
                put!(self, " ", map);
                self.map_operands(map.dims, operands);
                self.attributes(&op.attributes);
            }
            AffineOp::Load(map) | AffineOp::VectorLoad(map) => {
                self.affine_access(map, operands);
                self.types(op, &operands[..1]);
                if matches!(kind, AffineOp::VectorLoad(_)) {
                    put!(self, ", ", TypeOf(op.results[0]));
                }
            }
            AffineOp::Store(map) | AffineOp::VectorStore(map) => {
                put!(self, " ", operands[0], ",");
                self.affine_access(map, &operands[1..]);
                self.types(op, &operands[1..2]);
                if matches!(kind, AffineOp::VectorStore(_)) {
                    put!(self, ", ", TypeOf(operands[0]));
                }
            }
            AffineOp::Prefetch(map, hints) => {
                self.affine_access(map, operands);
                self.prefetch(op, hints);
            }
            AffineOp::DmaStart(maps) => {
                let mut rest = operands;
                let memrefs = [&maps.source, &maps.destination, &maps.tag].map(|map| {
                    let memref = rest[0];
                    rest = self.affine_access(map, rest);
                    put!(self, ",");
                    memref
                });
                put!(self, " ", rest, " : ", TypesOf(&memrefs));
            }
            AffineOp::DmaWait(map) => {
                let count = self.affine_access(map, operands);
                put!(self, ", ", count, " : ", TypeOf(operands[0]));
            }
            AffineOp::Linearize { basis, disjoint } => {
                let (indices, mut sizes) = operands.split_at(operands.len() - dynamic(basis));
                put!(self, if *disjoint { " disjoint [" } else { " [" }, indices, "] by ");
                self.mixed("()", basis, &mut sizes);
                self.types(op, &op.results);
            }
            AffineOp::Delinearize { basis } => {
                put!(self, " ", operands[0], " into ");
                self.mixed("()", basis, &mut &operands[1..]);
                self.types(op, &op.results);
            }
        }
    }

    fn affine_for(&mut self, op: &'a Op, range: &AffineFor) {
        let [lower, upper, initial] = range.split(&op.operands);
        self.scoped(|printer| {
            put!(printer, " ");
            printer.argument(op.body().arguments[0]);
            put!(printer, " = ");
            printer.bound("max ", &range.lower, lower);
            put!(printer, " to ");
            printer.bound("min ", &range.upper, upper);
            if range.step != 1 {
                put!(printer, " step ", range.step);
            }
            printer.iter_args(op, initial);
            printer.body(op);
        });
    }

    fn affine_parallel(&mut self, op: &'a Op, parallel: &AffineParallel) {
        let (lower, upper) = op.operands.split_at(parallel.lower.inputs());
        self.scoped(|printer| {
            printer.induction_variables(op);
            put!(printer, " = ");
            printer.bound_groups("max(", &parallel.lower, &parallel.lower_groups, lower);
            put!(printer, " to ");
            printer.bound_groups("min(", &parallel.upper, &parallel.upper_groups, upper);
            if parallel.steps.iter().any(|&step| step != 1) {
                put!(printer, " step (", parallel.steps[..], ")");
            }
            if !parallel.reductions.is_empty() {
                put!(printer, " reduce (");
                printer.separated(&parallel.reductions, |printer, reduction| {
                    put!(printer, Quoted(reduction.name()))
                });
                put!(printer, ")");
            }
            printer.arrow_results(op);
            printer.body(op);
        });
    }
}
