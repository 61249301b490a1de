//! What all structured ops share: their data, how it follows from a row, and their rules.

use super::body::{Body, FUNCTIONS};
use super::named::{FORMS, Form, pattern_maps, windows};
use super::*;

/// A nest of loops over a body. Each loop runs over the size of an operand's dimension that it alone subscripts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Structured {
    /// How many of the operands are inputs. The others are outputs, and each that is a tensor has a result.
    pub inputs: usize,
    /// For each operand, from the loops' indices to its subscripts. That of a scalar has no results.
    pub maps: Vec<AffineMap>,
    /// The loops, outermost first.
    pub iterators: Vec<IteratorKind>,
    /// Its place in the table.
    pub(super) row: usize,
    /// The body that it implies, in postfix form.
    pub(super) body: &'static str,
    pub(super) is_unsigned: bool,
    /// Whether it states its maps.
    pub(super) states_maps: bool,
    /// Its `dimensions` or `permutation`.
    pub(super) dims: Vec<i64>,
    /// Its `strides`, `dilations` and `cast`, as they were written.
    pub(super) written: Attributes,
}

spelled! {
    /// Whether the iterations of a structured op's loop are independent.
    IteratorKind { Parallel = "parallel", Reduction = "reduction" }
}

pub(super) const ROW: Row = row!(OpKind::Structured(structured),
    signature: "inputs: count, %inputs[inputs], %outputs*: ranked, ^body -> %results*",
    effects: [Read("inputs"), Read("outputs"), Write("outputs")],
    read: syntax::read, write: |op, printer| syntax::write(structured, op, printer),
    read_generic: syntax::read_generic, write_generic: |op, printer| syntax::write_generic(structured, op, printer),
    needs_generic: |op| op.operands.is_empty() || (structured.hides_body() && !structured.has_implied_body(op)),
    check: |op| structured.check(op),
);

pub(super) fn count_inputs(kind: &OpKind, properties: &mut Properties) {
    if let OpKind::Structured(structured) = kind {
        properties.push(Property::Int(structured.inputs as i128));
    }
}

/// What an operand gives the body in each iteration.
pub(super) fn element(operand: &Type) -> &Type {
    operand.shape().and(operand.element()).unwrap_or(operand)
}

fn rank(operand: &Type) -> usize {
    operand.shape().map_or(0, <[_]>::len)
}

/// The expression without `+ 0`, `* 1` and the like, so that a loop that MLIR sees alone stands alone.
fn simplified(expr: &AffineExpr) -> AffineExpr {
    let AffineExpr::Binary(operator, operands) = expr else { return expr.clone() };
    match (operator, operands.each_ref().map(simplified)) {
        (AffineBinary::Add, [left, right]) => left + right,
        (AffineBinary::Mul, [AffineExpr::Const(0), _] | [_, AffineExpr::Const(0)]) => 0.into(),
        (AffineBinary::Mul, [left, right]) => left * right,
        (AffineBinary::FloorDiv | AffineBinary::CeilDiv, [left, AffineExpr::Const(1)]) => left,
        (_, [left, right]) => AffineExpr::binary(*operator, left, right),
    }
}

fn evaluate(expr: &AffineExpr, point: &[i64]) -> Option<i64> {
    match expr {
        AffineExpr::Const(constant) => Some(*constant),
        AffineExpr::Dim(dim) => point.get(*dim as usize).copied(),
        AffineExpr::Symbol(_) => None,
        AffineExpr::Binary(operator, operands) => {
            operator.evaluate(evaluate(&operands[0], point)?, evaluate(&operands[1], point)?)
        }
    }
}

impl Structured {
    pub(crate) fn definition(&self) -> &'static Definition {
        &STRUCTURED[self.row]
    }

    pub(super) fn form(&self) -> Form {
        FORMS[self.row].0
    }

    /// Whether custom form leaves out the body.
    pub(super) fn hides_body(&self) -> bool {
        !matches!(self.form(), Form::Generic | Form::Map | Form::Reduce)
    }

    pub(super) fn implied_body<'t>(&self, operands: impl Iterator<Item = &'t Type>) -> Rule<Body> {
        Body::new(self.body, self.is_unsigned, operands.map(element).cloned().collect())
    }

    /// Generic form may give a named op any body, and passes may change it.
    fn has_implied_body(&self, op: &View) -> bool {
        self.implied_body(op.types(&op.op.operands)).is_ok_and(|body| body.is(op.body(), op))
    }

    /// Takes the op's properties from its dictionaries, and derives its loops.
    pub(super) fn read<'a>(
        p: &mut Parser<'a>,
        op: &mut Draft<'a>,
        row: usize,
        inputs: usize,
    ) -> Parsed<Self> {
        let (form, body) = FORMS[row];
        let (maps, iterators, dims, written) = Default::default();
        let mut this = Self {
            inputs,
            maps,
            iterators,
            row,
            body,
            is_unsigned: false,
            states_maps: false,
            dims,
            written,
        };
        op.take("linalg.memoized_indexing_maps");
        if matches!(form, Form::Generic | Form::Contract | Form::Matmul(_) | Form::Elementwise) {
            let stated: Vec<AffineMap> =
                p.optional(op, "indexing_maps", Parser::payload)?.unwrap_or_default();
            let simplify =
                |map: &AffineMap| AffineMap::new(map.dims, map.symbols, map.results.iter().map(simplified));
            (this.maps, this.states_maps) = (stated.iter().map(simplify).collect(), !stated.is_empty());
        }
        if this.body.contains("cast") && !matches!(form, Form::Strided(_)) {
            this.is_unsigned = match this.keep(p, op, "cast")? {
                Property::Absent => false,
                Property::Word(word) if word == "cast_signed" || word == "cast_unsigned" => {
                    word == "cast_unsigned"
                }
                _ => return p.op_error("a `cast` is `cast_signed` or `cast_unsigned`"),
            };
        }
        let ranks: Vec<_> = op.operands.iter().map(|&operand| rank(p.scope.values.ty(operand))).collect();
        let implied = match form {
            Form::Generic => {
                this.iterators = p.required(op, "iterator_types", Parser::payload)?;
                return Ok(this);
            }
            Form::Contract if this.maps.len() == 3 => this.maps.clone(),
            Form::Contract => return p.op_error("a contraction needs three `indexing_maps`"),
            Form::Matmul(pattern) | Form::Fixed(pattern) => pattern_maps(pattern, |_| [1, 1]),
            Form::Strided(pattern) => {
                let count = windows(pattern).count();
                let (strides, dilations) =
                    (this.steps(p, op, "strides", count)?, this.steps(p, op, "dilations", count)?);
                pattern_maps(pattern, |dim| [strides[dim], dilations[dim]])
            }
            Form::Pointwise(count) => pointwise(count, &ranks),
            Form::Map => pointwise(inputs, &ranks),
            Form::Elementwise => {
                let kind = p.required(op, "kind", Parser::property)?;
                let function = FUNCTIONS.iter().find(|function| kind == Property::Word(function.0.into()));
                let &(name, count, _) =
                    function.map_or_else(|| p.op_error("this `kind` is no function"), Ok)?;
                this.body = name;
                match this.maps.first() {
                    Some(map) => vec![AffineMap::identity(map.dims); count + 1],
                    None => pointwise(count, &ranks),
                }
            }
            Form::Reduce | Form::Transpose | Form::Broadcast => {
                this.dims = p.required(op, this.dims_name(), Parser::payload)?;
                this.dimension_maps(&ranks)
                    .or_else(|fault| p.op_error(format!("`{}` {fault}", op.definition.name)))?
            }
        };
        let (Some(output), true) =
            (implied.last(), implied.len() == ranks.len() && inputs + this.outputs() == ranks.len())
        else {
            let needed = implied.len().saturating_sub(this.outputs());
            return p.op_error(format!(
                "`{}` needs {needed} inputs and {} outputs",
                op.definition.name,
                this.outputs()
            ));
        };
        let subscripts: FxHashSet<_> = output.results.iter().collect();
        let is_parallel = |dim| subscripts.contains(&AffineExpr::Dim(dim));
        let kind = |dim| if is_parallel(dim) { IteratorKind::Parallel } else { IteratorKind::Reduction };
        this.iterators = (0..output.dims).map(kind).collect();
        if !this.states_maps || (this.maps == implied && matches!(form, Form::Matmul(_))) {
            (this.maps, this.states_maps) = (implied, false);
        }
        Ok(this)
    }

    /// How many outputs a named op has.
    fn outputs(&self) -> usize {
        if self.form() == Form::Reduce { self.inputs } else { 1 }
    }

    pub(super) fn dims_name(&self) -> &'static str {
        if self.form() == Form::Transpose { "permutation" } else { "dimensions" }
    }

    /// Reads a property, and keeps its text.
    fn keep<'a>(&mut self, p: &mut Parser<'a>, op: &mut Draft<'a>, name: &str) -> Parsed<Property> {
        let Some(entry) = op.take(name) else { return Ok(Property::Absent) };
        let value = p.revisit(entry.span.0, Parser::property)?;
        self.written.extend(p.keep(vec![entry])?);
        Ok(value)
    }

    /// The strides or dilations.
    fn steps<'a>(
        &mut self,
        p: &mut Parser<'a>,
        op: &mut Draft<'a>,
        name: &str,
        count: usize,
    ) -> Parsed<Vec<i64>> {
        match Option::<Vec<i64>>::take_one(self.keep(p, op, name)?) {
            Some(None) => Ok(vec![1; count]),
            Some(Some(steps)) if steps.len() == count => Ok(steps),
            _ => p.op_error(format!("`{name}` needs {count} integers")),
        }
    }

    /// The maps of the ops that name dimensions. The loops are those of the operand that has them all.
    fn dimension_maps(&self, ranks: &[usize]) -> Rule<Vec<AffineMap>> {
        let rank = *if self.form() == Form::Reduce { ranks.first() } else { ranks.last() }
            .ok_or("needs operands")? as u32;
        let named: FxHashSet<_> =
            self.dims.iter().filter_map(|&dim| u32::try_from(dim).ok()).filter(|&dim| dim < rank).collect();
        ensure!(named.len() == self.dims.len(), "needs distinct dimensions below {rank}");
        let (all, others) =
            (AffineMap::identity(rank), (0..rank).filter(|dim| !named.contains(dim)).map(AffineExpr::Dim));
        Ok(match self.form() {
            Form::Reduce => {
                ensure!(self.dims.is_sorted(), "needs its dimensions in rising order");
                [vec![all; self.inputs], vec![AffineMap::new(rank, 0, others); self.inputs]].concat()
            }
            Form::Broadcast => vec![AffineMap::new(rank, 0, others), all],
            _ => {
                ensure!(self.dims.len() == rank as usize, "needs a permutation of {rank} dimensions");
                let mut loops: Vec<_> = (0..rank).collect();
                loops.sort_by_key(|&dim| self.dims[dim as usize]);
                vec![AffineMap::new(rank, 0, loops.into_iter().map(AffineExpr::Dim)), all]
            }
        })
    }

    fn check(&self, op: &View) -> Rule {
        let (operands, outputs) = (op.types(&op.op.operands), op.types(op.group("outputs")));
        let tensors = outputs.clone().filter(|output| output.as_tensor().is_some());
        op.same_types(&op.results, tensors, "has the results", "its outputs that are tensors are")?;
        let has = |is: fn(&Type) -> bool| operands.clone().any(is);
        let is_mixed = has(|ty| ty.as_tensor().is_some()) && has(|ty| ty.as_memref().is_some());
        ensure!(!is_mixed, "cannot have both tensors and memrefs");
        op.count("indexing maps", op.operands.len(), self.maps.len())?;
        for (map, &operand) in self.maps.iter().zip(&op.operands) {
            let fits = (map.dims as usize, map.symbols) == (self.iterators.len(), 0) && map.fault().is_none();
            ensure!(fits, "needs maps of its {} loops, without symbols", self.iterators.len());
            let is_unranked = matches!(op.ty(operand), Type::Tensor(_) | Type::MemRef(_))
                && op.ty(operand).shape().is_none();
            if is_unranked || map.results.len() != rank(op.ty(operand)) {
                return op.wrong_type(operand, format!("of rank {}", map.results.len()));
            }
        }
        self.check_sizes(op)?;
        let yielded = &op.block(0, operands.map(element), "linalg.yield")?.operands;
        op.same_types(yielded, outputs.map(element), "yields", "its outputs hold")
    }

    /// Each loop needs a size. Where all are static, the first and last iterations have to fit the operands.
    fn check_sizes(&self, op: &View) -> Rule {
        let dimensions = || {
            let operands = self.maps.iter().zip(&op.operands);
            operands.flat_map(|(map, &operand)| {
                map.results.iter().zip(op.ty(operand).shape().unwrap_or_default())
            })
        };
        let mut sizes = vec![None; self.iterators.len()];
        for (subscript, &size) in dimensions() {
            if let &AffineExpr::Dim(dim) = subscript {
                sizes[dim as usize].get_or_insert(size);
            }
        }
        ensure!(!sizes.contains(&None), "has a loop that is no operand's subscript, and so has no size");
        let Some(last): Option<Vec<_>> = sizes.iter().map(|size| Some(size.flatten()? - 1)).collect() else {
            return Ok(());
        };
        let first = vec![0; last.len()];
        for (subscript, size) in dimensions() {
            let ends = evaluate(subscript, &first).zip(evaluate(subscript, &last));
            if let (Some((first, last)), &Some(size @ 1..)) = (ends, size) {
                let fits = if matches!(subscript, AffineExpr::Dim(_)) {
                    last == size - 1
                } else {
                    first.max(last) < size
                };
                ensure!(
                    fits && first.min(last) >= 0,
                    "has `{subscript}` run from {first} to {last} in a dimension of size {size}"
                );
            }
        }
        Ok(())
    }
}

fn pointwise(inputs: usize, ranks: &[usize]) -> Vec<AffineMap> {
    let loops = ranks.last().map_or(0, |&rank| rank as u32);
    let map = |place| {
        if ranks.get(place) == Some(&0) { AffineMap::new(loops, 0, []) } else { AffineMap::identity(loops) }
    };
    (0..=inputs).map(map).collect()
}
