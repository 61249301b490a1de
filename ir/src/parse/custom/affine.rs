//! The custom forms of the `affine` dialect.

use std::sync::Arc;

use smallvec::smallvec;

use super::{Arguments, Draft, Parsed, Parser};
use crate::{AffineExpr, AffineFor, AffineMap, AffineOp, AffineParallel, DmaMaps, OpKind, Reduction, Type};

impl<'a> Parser<'a> {
    pub(super) fn affine_op(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let kind = match name {
            "affine.load" => {
                let map = self.affine_access(op)?;
                let element = self.element_of(op, 0)?;
                op.types.push(element);
                AffineOp::Load(map)
            }
            "affine.store" => {
                let map = self.stored_access(op)?;
                let element = self.element_of(op, 1)?;
                self.check_type(op.operands[0], &element)?;
                AffineOp::Store(map)
            }
            "affine.vector_load" => {
                let map = self.affine_access(op)?;
                self.conversion(",", op)?;
                AffineOp::VectorLoad(map)
            }
            "affine.vector_store" => {
                let map = self.stored_access(op)?;
                self.types_of(op, &[1, 0])?;
                AffineOp::VectorStore(map)
            }
            "affine.yield" => self.terminator(op).map(|()| AffineOp::Yield)?,
            "affine.apply" => AffineOp::Apply(self.map_op(op)?),
            "affine.min" => AffineOp::Min(self.map_op(op)?),
            "affine.max" => AffineOp::Max(self.map_op(op)?),
            "affine.prefetch" => AffineOp::Prefetch(self.affine_access(op)?, self.prefetch(op)?),
            "affine.dma_start" => self.affine_dma_start(op)?,
            "affine.dma_wait" => {
                let map = self.affine_access(op)?;
                self.expect(",")?;
                self.push_index(op)?;
                self.types_of(op, &[0])?;
                AffineOp::DmaWait(map)
            }
            "affine.linearize_index" => {
                let disjoint = self.eat("disjoint");
                self.push_indices("[]", op)?;
                self.expect("by")?;
                let basis = self.mixed("()", op)?.into();
                self.typed_result(op)?;
                AffineOp::Linearize { basis, disjoint }
            }
            "affine.delinearize_index" => {
                self.push_index(op)?;
                self.expect("into")?;
                let basis = self.mixed("()", op)?.into();
                self.colon(op)?;
                self.results(op)?;
                AffineOp::Delinearize { basis }
            }
            _ => return self.unknown_op(name),
        };
        Ok(kind.into())
    }

    /// `%memref[subscripts]`.
    fn affine_access(&mut self, op: &mut Draft<'a>) -> Parsed<AffineMap> {
        self.push(op)?;
        self.subscripts(&mut op.operands)
    }

    /// `%value, %memref[subscripts]`.
    fn stored_access(&mut self, op: &mut Draft<'a>) -> Parsed<AffineMap> {
        self.push(op)?;
        self.expect(",")?;
        self.affine_access(op)
    }

    fn affine_dma_start(&mut self, op: &mut Draft<'a>) -> Parsed<AffineOp> {
        let mut places = Vec::new();
        let mut access = |p: &mut Self| {
            places.push(op.operands.len());
            let map = p.affine_access(op)?;
            p.expect(",").map(|()| map)
        };
        let maps = DmaMaps { source: access(self)?, destination: access(self)?, tag: access(self)? };
        self.push_index(op)?;
        // MLIR lets a comma trail here.
        while self.eat(",") && self.peek() == b'%' {
            self.push_index(op)?;
        }
        self.types_of(op, &places)?;
        Ok(AffineOp::DmaStart(Arc::new(maps)))
    }

    fn map_op(&mut self, op: &mut Draft<'a>) -> Parsed<AffineMap> {
        let map = self.map()?;
        self.map_operands(map.dims, map.symbols, op)?;
        op.types.push(Type::Index);
        self.attributes(op).map(|()| map)
    }

    /// `(dims)[symbols]`.
    fn map_operands(&mut self, dims: u32, symbols: u32, op: &mut Draft<'a>) -> Parsed {
        let start = self.at;
        let given = (
            self.push_indices("()", op)?,
            if self.peek() == b'[' { self.push_indices("[]", op)? } else { 0 },
        );
        if given != (dims as usize, symbols as usize) {
            let (given_dims, given_symbols) = given;
            let message = format!(
                "expected {dims} dimensions and {symbols} symbols, found {given_dims} and {given_symbols}"
            );
            return self.error_at(start, message);
        }
        Ok(())
    }

    fn bound(&mut self, keyword: &str, op: &mut Draft<'a>) -> Parsed<AffineMap> {
        let (start, has_keyword) = (self.at, self.eat(keyword));
        match self.peek() {
            b'-' | b'0'..=b'9' => self.integer().map(|constant| self.constant_map(constant)),
            b'%' => self.push_index(op).map(|()| AffineMap::new(0, 1, [AffineExpr::Symbol(0)])),
            b'#' | b'a' => {
                let map = self.map()?;
                if map.results.len() > 1 && !has_keyword {
                    return self.error_at(
                        start,
                        format!("a bound with several results needs `{keyword}` before it"),
                    );
                }
                self.map_operands(map.dims, map.symbols, op).map(|()| map)
            }
            _ => self.expected("a loop bound"),
        }
    }

    pub(super) fn affine_for(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let mut arguments: Arguments = smallvec![self.argument(Type::Index)?];
        self.expect("=")?;
        let lower = self.bound("max", op)?;
        self.expect("to")?;
        let upper = self.bound("min", op)?;
        let step = if self.eat("step") { self.integer()? } else { 1 };
        self.iter_args(op, &mut arguments)?;
        self.body(op, arguments, AffineOp::Yield)?;
        self.attributes(op)?;
        Ok(AffineOp::For(AffineFor { lower, upper, step }).into())
    }

    pub(super) fn affine_if(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let set = self.set()?;
        self.map_operands(set.dims, set.symbols, op)?;
        self.branches(op, AffineOp::Yield.into())?;
        Ok(AffineOp::If(set).into())
    }

    pub(super) fn affine_parallel(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let arguments = self.list("()", |p| p.argument(Type::Index))?;
        self.expect("=")?;
        let (lower, lower_groups) = self.bound_groups("max", &mut op.operands)?;
        self.expect("to")?;
        let (upper, upper_groups) = self.bound_groups("min", &mut op.operands)?;
        let steps = if self.eat("step") { self.list("()", Self::integer)? } else { vec![1; arguments.len()] };
        let reduction = |p: &mut Self| p.spelled("a reduction such as \"addf\"", Reduction::from_name);
        let reductions = if self.eat("reduce") { self.list("()", reduction)? } else { Vec::new() };
        self.arrow_results(op)?;
        self.body(op, arguments, AffineOp::Yield)?;
        self.attributes(op)?;
        let parallel = AffineParallel { lower, lower_groups, upper, upper_groups, steps, reductions };
        Ok(AffineOp::Parallel(Arc::new(parallel)).into())
    }
}
