//! `vector.transfer_read` and `vector.transfer_write`, whose properties have defaults that depend on types.

use super::*;

/// How a transfer's vector lies in its memref.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// For each vector dimension, the memref dimension that it runs along, or 0 for a broadcast.
    pub permutation: AffineMap,
    /// For each vector dimension, whether it is promised to stay inside the memref.
    pub in_bounds: Vec<bool>,
}

payload!(Transfer { in_bounds, permutation });

/// `%base[indices], %more {attributes} : type,`, where the type is the first operand's.
fn read_access<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed {
    p.push(op)?;
    p.push_indices("[]", op)?;
    while p.eat(",") {
        p.push(op)?;
    }
    p.colon(op)?;
    p.type_of(op, 0)?;
    p.expect(",")
}

pub(super) fn read_read<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    read_access(p, op)?;
    op.types.push(p.ty()?);
    finish_read(p, op)
}

pub(super) fn read_write<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.push(op)?;
    p.expect(",")?;
    read_access(p, op)?;
    let base = p.type_of(op, 1)?;
    op.types.extend(base.as_memref().is_none().then_some(base));
    finish_write(p, op)
}

pub(super) fn finish_read<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let vector = op.types.first().and_then(Shaped::of);
    Ok(VectorOp::TransferRead(Transfer::read(p, op, 0, vector)?).into())
}

pub(super) fn finish_write<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let vector = op.operands.first().and_then(|&vector| Shaped::of(p.scope.values.ty(vector)));
    Ok(VectorOp::TransferWrite(Transfer::read(p, op, 1, vector)?).into())
}

impl Transfer {
    /// By default it runs along the last dimensions of the operand at `base`, and may leave them.
    fn read<'a>(
        p: &mut Parser<'a>,
        op: &mut Draft<'a>,
        base: usize,
        vector: Option<Shaped>,
    ) -> Parsed<Arc<Self>> {
        let base = op.operands.get(base).and_then(|&base| Shaped::of(p.scope.values.ty(base)));
        let permutation = match (p.optional(op, "permutation_map", Parser::map)?, base.zip(vector)) {
            (Some(map), _) => map.with_plain_leaves(),
            (None, Some((Shaped { rank: 0, element_rank: 0 }, Shaped { rank: 1, .. }))) => {
                AffineMap::constant(0)
            }
            (None, Some((base, vector))) => {
                let dims = base.rank.saturating_sub(vector.rank.saturating_sub(base.element_rank))..base.rank;
                AffineMap::new(base.rank as u32, 0, dims.map(|dim| AffineExpr::Dim(dim as u32)))
            }
            (None, None) => return p.op_error("a transfer needs a ranked memref or tensor, and a vector"),
        };
        let in_bounds = p.optional(op, "in_bounds", Parser::payload)?;
        let in_bounds = in_bounds.unwrap_or_else(|| vec![false; permutation.results.len()]);
        Ok(Arc::new(Self { permutation, in_bounds }))
    }

    pub(super) fn write(&self, op: &View, printer: &mut Printer, typed: [Value; 2]) {
        let (indices, results) = (op.group("indices"), &self.permutation.results);
        let rest = op.operands.len() - op.group("mask").len() - usize::from(typed[0] == op.group("base")[0]);
        put!(printer, " ", op.group("base"), "[", indices, "]");
        op.operands[rest..].iter().for_each(|operand| put!(printer, ", ", operand));
        let last_dims = (0..self.permutation.dims).rev().map(AffineExpr::Dim).take(results.len());
        let is_stated = [self.in_bounds.contains(&true), !results.iter().rev().cloned().eq(last_dims)];
        printer.enclosed(" {", "}", |printer| {
            printer.properties(op, |place| is_stated[place]);
            op.attributes.iter().for_each(|attribute| put!(printer, attribute, ", "));
        });
        put!(printer, " : ", TypesOf(&typed));
    }

    pub(super) fn check(&self, op: &View) -> Rule {
        let (Self { permutation, in_bounds }, rank) = (self, op.group("indices").len());
        let mut unused = vec![true; rank];
        let is_projection = permutation.results.iter().all(|result| match result {
            AffineExpr::Dim(dim) => unused.get_mut(*dim as usize).is_some_and(std::mem::take),
            other => *other == AffineExpr::Const(0),
        });
        let fits = (permutation.dims as usize, permutation.symbols) == (rank, 0) && is_projection;
        ensure!(fits, "needs a permutation map that picks distinct dimensions of its source, or 0");
        ensure!(
            in_bounds.len() == permutation.results.len(),
            "needs one `in_bounds` entry for each result of its map"
        );
        Ok(())
    }

    pub(super) fn check_types(&self, op: &View) -> Rule {
        let (base, vector) = (op.ty(op.group("base")[0]), op.ty(op.group("vector")[0]));
        let cell = base.element().unwrap_or(vector.any_lane());
        ensure!(
            self.permutation.results.len() + sizes(cell).len() == sizes(vector).len(),
            "needs one result of its map for each dimension of its vector"
        );
        let [row, unit] = [vector, cell].map(|ty| rows_of_bits(ty).2);
        ensure!(row.checked_rem(unit).is_none_or(|rest| rest == 0), "cannot move `{vector}` in a `{base}`");
        op.all_are(op.group("mask"), &vector_of(&self.mask(op), &Type::Int(1)))
    }

    /// The sizes of a mask, which follows the order of the source's dimensions, and has none for a broadcast.
    pub(super) fn mask(&self, op: &View) -> Vec<Size> {
        let mut dims = Vec::new();
        for (result, size) in self.permutation.results.iter().zip(sizes(op.ty(op.group("vector")[0]))) {
            dims.extend(if let AffineExpr::Dim(dim) = result { Some((dim, size)) } else { None });
        }
        dims.sort_unstable_by_key(|&(dim, _)| dim);
        if dims.is_empty() { vec![ONE] } else { dims.iter().map(|&(_, size)| size).collect() }
    }
}
