//! Turns linear forms back into affine maps and sets.

use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, Constraint, IntegerSet, Op, OpKind, Type, Value, ValueList,
};

use super::{Emitter, Level, derived};
use crate::analysis::{Bounds, Linear, Var};

#[derive(Default)]
struct Inputs {
    dims: ValueList,
    symbols: ValueList,
}

impl Inputs {
    fn leaf(&mut self, value: Value, is_symbol: bool) -> AffineExpr {
        let list = if is_symbol { &mut self.symbols } else { &mut self.dims };
        let position = list.iter().position(|&known| known == value).unwrap_or_else(|| {
            list.push(value);
            list.len() - 1
        });
        if is_symbol { AffineExpr::Symbol(position as u32) } else { AffineExpr::Dim(position as u32) }
    }
}

/// The map of an affine load, store or apply, and how many operands stand before the map's.
fn map_of(op: &Op) -> Option<(&AffineMap, usize)> {
    match &op.kind {
        OpKind::Affine(AffineOp::Apply(map)) => Some((map, 0)),
        OpKind::Affine(AffineOp::Load(map) | AffineOp::VectorLoad(map)) => Some((map, 1)),
        OpKind::Affine(AffineOp::Store(map) | AffineOp::VectorStore(map)) => Some((map, 2)),
        _ => None,
    }
}

impl Emitter<'_, '_> {
    /// A map that gives the resolved forms, and its operands.
    pub(super) fn map(&mut self, forms: impl IntoIterator<Item = Linear>) -> (AffineMap, ValueList) {
        let mut inputs = Inputs::default();
        let results = forms.into_iter().map(|form| self.expr(&form, false, &mut inputs)).collect();
        let map = AffineMap { dims: inputs.dims.len() as u32, symbols: inputs.symbols.len() as u32, results };
        inputs.dims.extend(inputs.symbols);
        (map, inputs.dims)
    }

    /// The set in which no form is negative, and its operands.
    pub(super) fn set(&mut self, conditions: Vec<Linear>) -> (IntegerSet, ValueList) {
        let (AffineMap { dims, symbols, results }, operands) = self.map(conditions);
        let constraints =
            results.iter().map(|expr| Constraint { expr: expr.clone(), equality: false }).collect();
        (IntegerSet { dims, symbols, constraints }, operands)
    }

    fn expr(&mut self, form: &Linear, symbolic: bool, inputs: &mut Inputs) -> AffineExpr {
        self.overflowed |= form.overflowed();
        let terms = |positive: bool| form.terms().iter().filter(move |term| (term.1 > 0) == positive);
        let sum = terms(true).chain(terms(false)).fold(AffineExpr::Const(0), |sum, &(var, coefficient)| {
            let term = match var {
                Var::Value(value) => {
                    let value = self.current[value.into()].unwrap_or(value);
                    inputs.leaf(value, symbolic || self.defined[value.into()] == Some(Level::Top))
                }
                Var::Atom(id) => {
                    let atom = self.algebra.atom(id);
                    AffineExpr::binary(
                        atom.operator,
                        self.expr(&atom.left, symbolic, inputs),
                        self.expr(&atom.right, true, inputs),
                    )
                }
            };
            sum + term * coefficient
        });
        sum + form.constant()
    }

    /// The results of an op's map as forms.
    fn subscripts(&self, op: &Op) -> Option<Vec<Linear>> {
        let (map, before) = map_of(op)?;
        map.results.iter().map(|expr| self.algebra.expr(expr, map.dims, &op.operands[before..])).collect()
    }

    /// Writes an op out with absent operands folded into its map. False if that is not called for.
    pub(super) fn folded(&mut self, op: &Op, out: &mut Vec<Op>) -> bool {
        let needs_folding =
            |&value: &Value| self.is_absent(value) && self.algebra.value(value).as_value().is_none();
        if !map_of(op).is_some_and(|(_, before)| op.operands[before..].iter().any(needs_folding)) {
            return false;
        }
        self.subscripts(op).map(|forms| self.with_subscripts(op, forms, out)).is_some()
    }

    fn with_subscripts(&mut self, op: &Op, forms: Vec<Linear>, out: &mut Vec<Op>) {
        let (map, inputs) = self.map(forms);
        let (kind, before) = match op.kind {
            OpKind::Affine(AffineOp::Load(_)) => (AffineOp::Load(map), 1),
            OpKind::Affine(AffineOp::VectorLoad(_)) => (AffineOp::VectorLoad(map), 1),
            OpKind::Affine(AffineOp::Store(_)) => (AffineOp::Store(map), 2),
            OpKind::Affine(AffineOp::VectorStore(_)) => (AffineOp::VectorStore(map), 2),
            _ => (AffineOp::Apply(map), 0),
        };
        let operands = op.operands[..before]
            .iter()
            .map(|&operand| self.operand(operand, op, out))
            .chain(inputs)
            .collect();
        self.like(op, kind, operands, out);
    }

    pub(super) fn latest_end(&mut self, value: Value, ends: &[Bounds], origin: &Op, out: &mut Vec<Op>) {
        let mut forms = Vec::new();
        for bounds in ends {
            let mut bounds: Vec<Linear> = bounds.iter().map(|bound| self.algebra.resolve(bound)).collect();
            if bounds.len() > 1 {
                let ((map, operands), end) = (self.map(bounds), self.values.add(Type::Index));
                out.push(derived(origin, AffineOp::Min(map), &operands, &[self.define(end)]));
                bounds = vec![end.into()];
            }
            forms.extend(bounds);
        }
        let (map, operands) = self.map(forms);
        out.push(derived(origin, AffineOp::Max(map), &operands, &[self.define(value)]));
    }
}
