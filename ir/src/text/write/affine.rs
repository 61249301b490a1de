//! Affine expressions, maps and sets.

use super::{Piece, Printer};
use crate::{AffineBinary, AffineExpr, AffineMap, IntegerSet, Value};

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
        if let Some(&alias) = printer.aliases.and_then(|aliases| aliases.maps.get(self)) {
            return put!(printer, alias);
        }
        put!(printer, "affine_map<");
        printer.bare_map(self);
        put!(printer, ">");
    }
}

impl Piece for IntegerSet {
    fn print(&self, printer: &mut Printer<'_>) {
        if let Some(&alias) = printer.aliases.and_then(|aliases| aliases.sets.get(self)) {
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
    pub fn bare_expr(&mut self, expr: &AffineExpr) {
        self.expr(expr, Leaves::Numbered, Binding::Sum);
    }

    pub fn bare_map(&mut self, map: &AffineMap) {
        self.declarations(map.dims, map.symbols);
        put!(self, " -> (");
        self.separated(&*map.results, Self::bare_expr);
        put!(self, ")");
    }

    pub fn bare_set(&mut self, set: &IntegerSet) {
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

    /// Expressions with the operands written in place, as in subscripts.
    pub fn inline(&mut self, results: &[AffineExpr], dims: u32, operands: &[Value]) {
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

    /// `(dims)[symbols]`.
    pub fn map_operands(&mut self, dims: u32, operands: &[Value]) {
        let (dims, symbols) = operands.split_at(dims as usize);
        put!(self, "(", dims, ")");
        if !symbols.is_empty() {
            put!(self, "[", symbols, "]");
        }
    }
}
