//! The rules of the `vector` dialect. For carried types, such as scalable vectors, only counts are checked.

use std::iter;

use super::Rule;
use super::op::{Check, Regions};
use crate::shape::{Shaped, dynamic, element_count, shuffled};
use crate::{
    AffineExpr, Combiner, Extent, Flags, OpKind, Punctuation, Transfer, Type, Value, VectorOp, VectorType,
};

fn lanes(vector: &VectorType) -> usize {
    element_count(vector.shape.iter().copied().map(Some))
}

impl<'a> Check<'a> {
    pub(super) fn vector(&self, kind: &VectorOp) -> Regions {
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        let optional = |required: usize| operands.len().clamp(required, required + 1);
        match kind {
            VectorOp::Print(print) => {
                let has_more = !operands.is_empty() || print.punctuation != Punctuation::NewLine;
                ensure!(
                    !(print.text.is_some() && has_more),
                    "cannot print a string with a value or punctuation"
                );
                return self.counts(optional(0), 0).map(|()| 0);
            }
            VectorOp::Mask => {
                return self.counts(optional(1), results.len()).and_then(|()| self.mask()).map(|()| 1);
            }
            VectorOp::Yield => return self.result_count(0).map(|()| 0),
            VectorOp::Load => self.counts(self.access(0)?.1, 1),
            VectorOp::Store => self.counts(self.access(1)?.1, 0),
            VectorOp::MaskedLoad => self.counts(self.access(0)?.1 + 2, 1),
            VectorOp::MaskedStore => self.counts(self.access(0)?.1 + 2, 0),
            VectorOp::TransferRead(transfer) => self.counts(optional(self.transferred(0, transfer)? + 1), 1),
            VectorOp::TransferWrite(transfer) => {
                let end = self.transferred(1, transfer)?;
                let is_tensor = self.ty(operands[1]).as_memref().is_none();
                self.counts(optional(end), is_tensor.into())
                    .and_then(|()| self.all_are(results, self.ty(operands[1])))
            }
            VectorOp::Broadcast | VectorOp::ShapeCast | VectorOp::Transpose(_) => self.counts(1, 1),
            VectorOp::Extract(position) => self.counts(1 + dynamic(position), 1),
            VectorOp::Insert(position) => {
                self.counts(2 + dynamic(position), 1).and_then(|()| self.is(results[0], self.ty(operands[1])))
            }
            VectorOp::FromElements | VectorOp::CreateMask => self.result_count(1),
            VectorOp::Shuffle(mask) => self
                .counts(2, 1)
                .and_then(|()| self.is(results[0], &shuffled(self.ty(operands[0]), mask.len()))),
            VectorOp::Step | VectorOp::ConstantMask(_) => self.counts(0, 1),
            VectorOp::Fma => self.counts(3, 1).and_then(|()| self.all_are(operands, self.ty(results[0]))),
            VectorOp::Reduction(..) => self.counts(optional(1), 1),
        }?;
        if self.types(operands).chain(self.types(results)).any(Type::is_carried) {
            Ok(0)
        } else {
            self.vector_types(kind).map(|()| 0)
        }
    }

    fn vector_of(&self, value: Value) -> Rule<&'a VectorType> {
        self.ty(value).as_vector().map_or_else(|| self.wrong_type(value, "a vector"), Ok)
    }

    fn vector_types(&self, kind: &VectorOp) -> Rule {
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        match kind {
            VectorOp::Load => self.contiguous(0, results[0]),
            VectorOp::Store => self.contiguous(1, operands[0]),
            VectorOp::MaskedLoad | VectorOp::MaskedStore => {
                let (mask, vector) = (operands[operands.len() - 2], operands[operands.len() - 1]);
                self.is(mask, &Type::vector(self.vector_of(vector)?.shape.clone(), Type::Int(1)))?;
                self.is(vector, &self.ty(mask).with_lane(self.any_memref(operands[0])?.element.clone()))?;
                self.all_are(results, self.ty(vector))
            }
            VectorOp::TransferRead(transfer) => {
                let (memref, end) = self.access(0)?;
                self.is(operands[end], &memref.element)?;
                self.transfer(transfer, &memref.element, results[0], operands.get(end + 1))
            }
            VectorOp::TransferWrite(transfer) => {
                ensure!(!transfer.permutation.results.contains(&AffineExpr::Const(0)), "cannot broadcast");
                let (memref, end) = self.access(1)?;
                self.transfer(transfer, &memref.element, operands[0], operands.get(end))
            }
            VectorOp::Extract(position) => self.part(operands[0], position, results[0], &operands[1..]),
            VectorOp::Insert(position) => self.part(operands[1], position, operands[0], &operands[2..]),
            VectorOp::Reduction(combiner, flags) => self.reduction(*combiner, *flags),
            _ => self.made_vector(kind, self.vector_of(results[0])?),
        }
    }

    /// An op that makes the vector `to` without touching memory.
    fn made_vector(&self, kind: &VectorOp, to: &VectorType) -> Rule {
        let operands = &self.op.operands[..];
        let source = |place: usize| self.vector_of(operands[place]);
        let is_mask = to.element == Type::Int(1);
        let is_possible = match kind {
            VectorOp::Broadcast => {
                let from = self.ty(operands[0]);
                let shape = from.as_vector().map_or(&[][..], |from| &from.shape);
                let stretches =
                    shape.iter().rev().zip(to.shape.iter().rev()).all(|(&from, &to)| from == 1 || from == to);
                *from.lane() == to.element && shape.len() <= to.shape.len() && stretches
            }
            VectorOp::FromElements => {
                self.all_are(operands, &to.element).map(|()| operands.len() == lanes(to))?
            }
            VectorOp::ShapeCast => source(0)?.element == to.element && lanes(source(0)?) == lanes(to),
            VectorOp::Transpose(permutation) => {
                let from = source(0)?;
                let mut unused: Vec<_> = from.shape.iter().map(Some).collect();
                let sizes = permutation.iter().map(|&dim| unused.get_mut(usize::try_from(dim).ok()?)?.take());
                from.element == to.element
                    && from.shape.len() == to.shape.len()
                    && sizes.eq(to.shape.iter().map(Some))
            }
            VectorOp::Shuffle(mask) => {
                let (first, second) = (source(0)?, source(1)?);
                let rows = |vector: &VectorType| vector.shape.first().copied().unwrap_or(1);
                let is_in_range =
                    mask.iter().all(|row| (-1..rows(first).saturating_add(rows(second))).contains(row));
                (&first.element, first.shape.get(1..)) == (&second.element, second.shape.get(1..))
                    && is_in_range
            }
            VectorOp::Step => to.element == Type::Index && to.shape.len() == 1,
            VectorOp::CreateMask => {
                self.indices(operands).map(|()| is_mask && operands.len() == to.shape.len().max(1))?
            }
            VectorOp::ConstantMask(sizes) => {
                let mut bounds = sizes.iter().zip(to.shape.iter().chain(&[1]));
                is_mask
                    && sizes.len() == to.shape.len().max(1)
                    && bounds.all(|(size, &bound)| (0..=bound).contains(size))
            }
            _ => matches!(to.element, Type::Float(_)),
        };
        ensure!(is_possible, "cannot make a `{}` of its operands", self.ty(self.op.results[0]));
        Ok(())
    }

    fn contiguous(&self, place: usize, value: Value) -> Rule {
        let ((memref, shape), vector) = (self.ranked(self.op.operands[place])?, self.vector_of(value)?);
        if memref.element.as_vector().is_some() {
            return self.is(value, &memref.element);
        }
        ensure!(vector.element == memref.element, "cannot move `{}` in a `{memref}`", self.ty(value));
        ensure!(
            vector.shape.len() <= shape.len() || lanes(vector) == 1,
            "has a vector of higher rank than its memref"
        );
        let last_stride = memref.strides().and_then(|(strides, _)| strides.last().copied());
        ensure!(
            lanes(vector) == 1 || last_stride.is_none_or(|stride| stride == Some(1)),
            "needs a last stride of 1"
        );
        Ok(())
    }

    /// Checks the memref or tensor at `place`, its indices and the permutation. Gives the place after the indices.
    fn transferred(&self, place: usize, Transfer { permutation, in_bounds }: &Transfer) -> Rule<usize> {
        let source = self.operand(place)?;
        let rank = Shaped::of(self.ty(source))
            .map_or_else(|| self.wrong_type(source, "a ranked memref or tensor"), Ok)?
            .rank;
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
        self.operand(place + rank)?;
        self.indices(&self.op.operands[place + 1..][..rank]).map(|()| place + 1 + rank)
    }

    fn transfer(
        &self,
        Transfer { permutation, .. }: &Transfer,
        element: &Type,
        value: Value,
        mask: Option<&Value>,
    ) -> Rule {
        let vector = self.vector_of(value)?;
        let cell_rank = element.as_vector().map_or(0, |cell| cell.shape.len());
        ensure!(
            permutation.results.len() + cell_rank == vector.shape.len(),
            "needs one result of its map for each dimension of its vector"
        );
        let Some(&mask) = mask else { return Ok(()) };
        // The mask follows the order of the source's dimensions, and has none for a broadcast.
        let mut dims = Vec::new();
        for (result, &size) in permutation.results.iter().zip(&vector.shape) {
            dims.extend(if let AffineExpr::Dim(dim) = result { Some((dim, size)) } else { None });
        }
        dims.sort_unstable();
        let shape: Vec<_> =
            if dims.is_empty() { vec![1] } else { dims.iter().map(|&(_, size)| size).collect() };
        self.is(mask, &Type::vector(shape, Type::Int(1)))
    }

    /// `part` is what stands at `position` in `whole`. A position of -1 is poison.
    fn part(&self, whole: Value, position: &[Extent], part: Value, dynamic: &[Value]) -> Rule {
        let whole = self.vector_of(whole)?;
        let is_inside = position
            .iter()
            .zip(&whole.shape)
            .all(|(index, &size)| index.is_none_or(|index| (-1..size).contains(&index)));
        ensure!(position.len() <= whole.shape.len() && is_inside, "has a position outside its vector");
        self.indices(dynamic)?;
        let rest = &whole.shape[position.len()..];
        match self.ty(part) {
            Type::Vector(single)
                if rest.is_empty() && lanes(single) == 1 && single.element == whole.element =>
            {
                Ok(())
            }
            _ if rest.is_empty() => self.is(part, &whole.element),
            _ => self.is(part, &Type::vector(rest, whole.element.clone())),
        }
    }

    fn reduction(&self, combiner: Combiner, flags: Flags) -> Rule {
        let vector = self.vector_of(self.op.operands[0])?;
        ensure!(vector.shape.len() <= 1, "needs a vector of rank 0 or 1");
        ensure!(Flags::FAST.contains(flags), "has flags that it cannot take");
        let suits = matches!(combiner, Combiner::Add | Combiner::Mul)
            || combiner.name().ends_with('f') == matches!(vector.element, Type::Float(_));
        ensure!(suits, "cannot combine `{}` by `{}`", vector.element, combiner.name());
        self.all_are(&self.op.operands[1..], &vector.element)?;
        self.all_are(&self.op.results, &vector.element)
    }

    fn mask(&self) -> Rule {
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        self.yields(0, iter::empty(), |kind| matches!(kind, OpKind::Vector(VectorOp::Yield)), results)?;
        let mask = self.ty(operands[0]);
        ensure!(
            mask.is_carried() || self.vector_of(operands[0])?.element == Type::Int(1),
            "needs a vector of `i1` as its mask"
        );
        match &self.op.body().ops[..] {
            [_] => {}
            [masked, end] => {
                use VectorOp::{Reduction, TransferRead, TransferWrite};
                let is_maskable = matches!(
                    masked.kind,
                    OpKind::Vector(Reduction(..) | TransferRead(_) | TransferWrite(_)) | OpKind::Unknown(_)
                );
                ensure!(is_maskable, "cannot mask `{}`", masked.name());
                ensure!(masked.results == end.operands, "must yield the results of the masked op");
            }
            _ => return Err("can mask only one op".into()),
        }
        if operands.len() > 1 {
            self.same_types(&operands[1..], self.types(results), "passes through", "gives")
        } else {
            Ok(())
        }
    }
}
