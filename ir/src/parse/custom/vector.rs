//! The custom forms of the `vector` dialect.

use std::sync::Arc;

use super::{Draft, Parsed, Parser};
use crate::shape::{Shaped, shuffled};
use crate::{AffineExpr, AffineMap, Combiner, OpKind, Print, Punctuation, Transfer, Type, VectorOp};

impl<'a> Parser<'a> {
    pub(super) fn vector_op(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let kind = match name {
            "vector.print" => self.vector_print(op)?,
            "vector.yield" => self.terminator(op).map(|()| VectorOp::Yield)?,
            // Releases before 22 spell the broadcast of a scalar so.
            "vector.splat" => {
                self.push(op).and_then(|()| self.typed_result(op)).map(|()| VectorOp::Broadcast)?
            }
            "vector.broadcast" => {
                self.push(op).and_then(|()| self.conversion("to", op)).map(|()| VectorOp::Broadcast)?
            }
            "vector.shape_cast" => {
                self.push(op).and_then(|()| self.conversion("to", op)).map(|()| VectorOp::ShapeCast)?
            }
            "vector.step" => self.typed_result(op).map(|()| VectorOp::Step)?,
            "vector.from_elements" => self.operands_and_result(op).map(|()| VectorOp::FromElements)?,
            "vector.create_mask" => self.operands_and_result(op).map(|()| VectorOp::CreateMask)?,
            "vector.fma" => self.operands_and_result(op).map(|()| VectorOp::Fma)?,
            "vector.constant_mask" => {
                let sizes = self.list("[]", Self::integer)?;
                self.typed_result(op).map(|()| VectorOp::ConstantMask(sizes.into()))?
            }
            "vector.extract" => {
                self.push(op)?;
                let position = self.mixed("[]", op)?;
                self.typed_result(op)?;
                self.expect("from")?;
                self.type_of(op, 0).map(|_| VectorOp::Extract(position.into()))?
            }
            "vector.insert" => {
                self.push(op)?;
                self.push_next(op)?;
                let position = self.mixed("[]", op)?;
                self.conversion("into", op)?;
                self.check_type(op.operands[1], &op.types[0]).map(|()| VectorOp::Insert(position.into()))?
            }
            "vector.transpose" => {
                self.push(op)?;
                self.expect(",")?;
                let permutation = self.list("[]", Self::integer)?;
                self.conversion("to", op).map(|()| VectorOp::Transpose(permutation.into()))?
            }
            "vector.shuffle" => {
                self.push(op)?;
                self.push_next(op)?;
                let mask = self.list("[]", Self::integer)?;
                self.types_of(op, &[0, 1])?;
                op.types.push(shuffled(self.scope.values.ty(op.operands[0]), mask.len()));
                VectorOp::Shuffle(mask.into())
            }
            "vector.reduction" => {
                let combiner = self.combiner()?;
                self.expect(",")?;
                self.commas(|p| p.push(op))?;
                let flags = self.written_flags()?;
                self.conversion("into", op)?;
                VectorOp::Reduction(combiner, flags | self.flag_attributes(op)?)
            }
            _ => self.vector_access(name, op)?,
        };
        Ok(kind.into())
    }

    fn vector_access(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<VectorOp> {
        Ok(match name {
            "vector.load" => {
                self.push_access(op).and_then(|_| self.conversion(",", op)).map(|()| VectorOp::Load)?
            }
            "vector.store" => {
                self.push_stored(op).and_then(|()| self.types_of(op, &[1, 0])).map(|()| VectorOp::Store)?
            }
            "vector.maskedload" => {
                self.masked_access(op)?;
                self.result("into", op).map(|()| VectorOp::MaskedLoad)?
            }
            "vector.maskedstore" => self.masked_access(op).map(|()| VectorOp::MaskedStore)?,
            "vector.transfer_read" => {
                self.push_access(op)?;
                self.expect(",")?;
                self.commas(|p| p.push(op))?;
                self.conversion(",", op)?;
                let (source, vector) = (self.scope.values.ty(op.operands[0]).clone(), op.types[0].clone());
                VectorOp::TransferRead(self.transfer(&source, &vector, op)?)
            }
            "vector.transfer_write" => {
                self.push_stored(op)?;
                if self.eat(",") {
                    self.push(op)?;
                }
                self.types_of(op, &[0, 1])?;
                let [vector, target] = [0, 1].map(|place| self.scope.values.ty(op.operands[place]).clone());
                let transfer = self.transfer(&target, &vector, op)?;
                op.types.extend(target.as_memref().is_none().then_some(target));
                VectorOp::TransferWrite(transfer)
            }
            _ => return self.unknown_op(name),
        })
    }

    fn operands_and_result(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.push_any(op)?;
        self.typed_result(op)
    }

    /// `%memref[indices], %mask, %vector : types`.
    fn masked_access(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.push_access(op)?;
        let mask = op.operands.len();
        self.push_next(op)?;
        self.push_next(op)?;
        self.types_of(op, &[0, mask, mask + 1])
    }

    /// Takes a transfer's attributes. By default it runs along the last dimensions, and may leave them.
    pub(in crate::parse) fn transfer(
        &mut self,
        source: &Type,
        vector: &Type,
        op: &mut Draft<'a>,
    ) -> Parsed<Arc<Transfer>> {
        let permutation = match self.optional(op, "permutation_map", Self::map)? {
            Some(map) => map,
            None => {
                let (Some(source), Some(vector)) = (Shaped::of(source), Shaped::of(vector)) else {
                    return self.op_error("a transfer needs a ranked memref or tensor, and a vector");
                };
                let moved = vector.rank.saturating_sub(source.element_rank);
                let dims = source.rank.saturating_sub(moved)..source.rank;
                AffineMap::new(source.rank as u32, 0, dims.map(|dim| AffineExpr::Dim(dim as u32)))
            }
        };
        let in_bounds = self.optional(op, "in_bounds", |p| p.list("[]", Self::boolean))?;
        let in_bounds = in_bounds.unwrap_or_else(|| vec![false; permutation.results.len()]);
        Ok(Arc::new(Transfer { permutation, in_bounds }))
    }

    fn vector_print(&mut self, op: &mut Draft<'a>) -> Parsed<VectorOp> {
        self.push_typed(op)?;
        let mut print = Print { text: None, punctuation: Punctuation::NewLine };
        loop {
            if self.eat("str") {
                print.text = Some(self.text()?);
            } else if self.eat("punctuation") {
                print.punctuation = self.punctuation()?;
            } else {
                self.attributes(op)?;
                return self.print_attributes(print, op);
            }
        }
    }

    pub(in crate::parse) fn print_attributes(
        &mut self,
        print: Print,
        op: &mut Draft<'a>,
    ) -> Parsed<VectorOp> {
        let text = self.optional(op, "stringLiteral", Self::text)?.or(print.text);
        let punctuation = self.optional(op, "punctuation", Self::punctuation)?.unwrap_or(print.punctuation);
        Ok(VectorOp::Print(Print { text, punctuation }))
    }

    fn punctuation(&mut self) -> Parsed<Punctuation> {
        self.eat("#vector.punctuation");
        self.within("<>", |p| p.spelled("punctuation such as `comma`", Punctuation::from_name))
    }

    pub(in crate::parse) fn combiner(&mut self) -> Parsed<Combiner> {
        self.eat("#vector.kind");
        self.within("<>", |p| p.spelled("a kind such as `add`", Combiner::from_name))
    }

    pub(super) fn vector_mask(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.commas(|p| p.push(op))?;
        self.body(op, [], VectorOp::Yield)?;
        // A yield that was left out passes on the results of the masked op.
        if let [masked, end] = &mut op.regions[0].blocks[0].ops[..]
            && end.position == op.position
        {
            end.operands = masked.results.clone();
        }
        self.types_of(op, &[0])?;
        self.arrow_results(op).map(|()| VectorOp::Mask.into())
    }
}
