//! `vector.contract`.

use super::super::linalg::IteratorKind;
use super::*;

/// The iteration domain of a `vector.contract`, and how it combines products.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contraction {
    /// For each of the three operands, the dimensions of the domain that it runs along.
    pub maps: Vec<AffineMap>,
    /// The kind of each dimension of the domain.
    pub iterators: Vec<IteratorKind>,
    /// How products are combined; they are added unless a kind is named.
    pub combiner: Option<Combiner>,
}

payload!(Contraction { maps, iterators, combiner });

/// Its properties come first, in a dictionary of their own.
pub(super) fn read<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.through_aliases(|p| p.dictionary(&mut op.entries, true))?;
    p.formatted(op).map(simplified)
}

pub(super) fn simplified(mut kind: OpKind) -> OpKind {
    if let OpKind::Vector(VectorOp::Contract(contraction)) = &mut kind {
        Arc::make_mut(contraction).maps.iter_mut().for_each(|map| *map = map.with_plain_leaves());
    }
    kind
}

impl Contraction {
    pub(super) fn write(&self, op: &View, printer: &mut Printer) {
        put!(printer, " {");
        printer.properties(op, |place| place != 1);
        put!(printer, "iterator_types = [");
        printer.separated(&self.iterators, |printer, iterator| put!(printer, Quoted(iterator.name())));
        put!(printer, "]} ", op.operands[..]);
        printer.types(op, &op.operands[..2]);
        put!(printer, " into ", op.result());
    }

    /// The size of each dimension of the domain, on which the operands must agree.
    pub(super) fn domain(&self, op: &View) -> Rule<Vec<Size>> {
        op.count("indexing maps", 3, self.maps.len())?;
        let mut domain = vec![None; self.iterators.len()];
        for (place, map) in self.maps.iter().enumerate() {
            let (own, mut unused) = (sizes(op.operand(place)), vec![true; domain.len()]);
            let fits = (map.dims as usize, map.symbols, map.results.len()) == (domain.len(), 0, own.len());
            ensure!(fits, "needs a map from its iterators to the dimensions of operand {place}");
            for (result, size) in map.results.iter().zip(own) {
                let dim = match *result {
                    AffineExpr::Dim(dim) if unused.get_mut(dim as usize).is_some_and(std::mem::take) => {
                        dim as usize
                    }
                    _ => return Err("needs maps that pick distinct dimensions".into()),
                };
                let known = if place < 2 { domain[dim].or(Some(size)) } else { domain[dim] };
                ensure!(
                    known.is_some_and(|known: Size| known.least == size.least),
                    "has operands that disagree on the size of dimension {dim}"
                );
                domain[dim] = known;
            }
        }
        domain
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| "has a dimension that no operand runs along".into())
    }

    pub(super) fn check(&self, op: &View) -> Rule {
        self.domain(op)?;
        op.makes(op.operand(0).any_lane() == op.operand(1).any_lane())?;
        self.combiner.unwrap_or(Combiner::Add).check(op.result().any_lane())
    }
}
