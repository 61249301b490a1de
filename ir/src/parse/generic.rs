//! The generic form of ops, in which properties say what the custom forms spell out.

use std::sync::Arc;

use super::op::Draft;
use super::{Parsed, Parser};
use crate::syntax::DYNAMIC;
use crate::*;

impl<'a> Parser<'a> {
    pub(super) fn generic_op(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let name = self.string()?;
        if name.is_empty() {
            return self.op_error("an op's name must not be empty");
        }
        self.each("()", |p| p.operand().map(|value| op.operands.push(value)))?;
        let successors = if self.peek() == b'[' { self.list("[]", Self::label)? } else { Vec::new() };
        if self.peek() == b'<' {
            self.within("<>", |p| p.through_aliases(|p| p.dictionary(&mut op.entries, true)))?;
        }
        let regions =
            |p: &mut Self| if p.peek() == b'(' { p.list("()", |p| p.region([])) } else { Ok(Vec::new()) };
        let mut values = None;
        if name == "func.func" || name == "builtin.module" {
            (op.regions, values) = self.isolated(regions).map(|(regions, values)| (regions, Some(values)))?;
        } else {
            op.regions = regions(self)?;
        }
        self.generic_rest(&name, successors, values, op)
    }

    #[inline(never)]
    fn generic_rest(
        &mut self,
        name: &str,
        successors: Vec<BlockId>,
        values: Option<Values>,
        op: &mut Draft<'a>,
    ) -> Parsed<OpKind> {
        self.optional_dictionary(&mut op.entries)?;
        self.expect(":")?;
        let signature = self.signature()?;
        self.check_types(&op.operands, &signature.inputs)?;
        op.types.extend(signature.results);
        op.spelling.generic = true;

        let known = match (values, name.split('.').next()) {
            (Some(values), _) => Some(self.generic_symbol(name, values, op)?),
            (_, Some("affine")) => self.generic_affine(name, op)?.map(OpKind::from),
            (_, Some("memref")) if name == "memref.global" => Some(self.generic_global(op)?),
            (_, Some("memref")) => self.generic_memref(name, op)?.map(OpKind::from),
            (_, Some("vector")) => self.generic_vector(name, op)?.map(OpKind::from),
            (_, Some("cf")) => self.generic_cf(name, &successors, op)?.map(OpKind::from),
            (_, Some("scf" | "func")) => self.generic_control(name, op)?,
            _ => self.generic_compute(name, op)?,
        };
        let holds_ops = |op: &Draft| {
            op.regions.iter().flat_map(|region| &region.blocks).any(|block| !block.ops.is_empty())
        };
        let plain = || {
            OpKind::plain(name)
                .filter(|kind| !(matches!(kind, OpKind::Scf(ScfOp::InParallel)) && holds_ops(op)))
        };
        let Some(kind) = known.or_else(plain) else {
            let (properties, attributes) = op.entries.drain(..).partition(|entry| entry.is_property);
            op.entries = attributes;
            return Ok(UnknownOp { name: name.into(), properties: self.keep(properties)?, successors }.into());
        };
        if kind.successors().len() != successors.len() {
            return self.op_error(format!("`{name}` cannot have {} successors", successors.len()));
        }
        self.check_segments(&kind, op)?;
        if matches!(kind, OpKind::Poison) {
            self.drop_default(op, "value", "#ub.poison");
        }
        Ok(kind)
    }

    /// The data model works out how operands are grouped, so the stated grouping has to agree.
    fn check_segments(&mut self, kind: &OpKind, op: &mut Draft<'a>) -> Parsed {
        let Some(implied) = kind.segments(&op.operands, &op.types, &op.regions, &self.scope.values) else {
            return Ok(());
        };
        match self.optional(op, "operandSegmentSizes", Self::integers::<usize>)? {
            Some(stated) if stated != implied => {
                self.op_error(format!("expected operand segments {implied:?}, found {stated:?}"))
            }
            _ => Ok(()),
        }
    }

    /// Takes an attribute from the draft, and reads it.
    pub(super) fn optional<T>(
        &mut self,
        op: &mut Draft<'a>,
        name: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        op.take(name).map(|entry| self.revisit(entry.span.0, |p| p.through_aliases(read))).transpose()
    }

    fn required<T>(
        &mut self,
        op: &mut Draft<'a>,
        name: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.optional(op, name, read)?
            .map_or_else(|| self.op_error(format!("this op needs the attribute `{name}`")), Ok)
    }

    pub(super) fn drop_default(&self, op: &mut Draft<'a>, name: &str, default: &str) {
        op.entries.retain(|entry| entry.name != name || self.text[entry.span.0..entry.span.1] != *default);
    }

    pub(super) fn text(&mut self) -> Parsed<Text> {
        self.string().map(Text::from)
    }

    pub(super) fn boolean(&mut self) -> Parsed<bool> {
        self.spelled("`true` or `false`", |word| word.parse().ok())
    }

    /// `1` or `1 : i64`.
    pub(super) fn typed_integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let integer = self.integer()?;
        if self.eat(":") {
            self.ty()?;
        }
        Ok(integer)
    }

    /// `array<i64: 1, 2>`, `[1, 2]` or `dense<[1, 2]> : tensor<2xi32>`.
    fn integers<T: TryFrom<i128> + Clone>(&mut self) -> Parsed<Vec<T>> {
        let integer = |p: &mut Self| match (p.eat("true"), p.eat("false")) {
            (false, false) => p.typed_integer(),
            (truth, _) => T::try_from(truth.into()).or_else(|_| p.expected("an integer")),
        };
        let mut integers = Vec::new();
        if self.eat("array") {
            self.expect("<")?;
            self.ty()?;
            if self.eat(":") {
                self.commas(|p| integer(p).map(|integer| integers.push(integer)))?;
            }
            return self.expect(">").map(|()| integers);
        }
        if self.eat("dense") {
            self.expect("<")?;
        }
        match self.peek() {
            b'[' => self.list("[]", integer),
            b'>' => Ok(integers),
            _ => {
                let splat = integer(self)?;
                self.expect_all(&[">", ":"])?;
                self.word("a type")?;
                self.expect("<")?;
                let count = self.take_to(self.scan(self.at, |byte| byte.is_ascii_digit()));
                // Each entry stands for something else in the text, so there cannot be more of them than bytes.
                match count.parse() {
                    Ok(count) if count <= self.text.len() => {
                        self.charge_elements(count).map(|()| vec![splat; count])
                    }
                    _ => self.op_error("this op has a list of an impossible length"),
                }
            }
        }
    }

    fn extents(&mut self) -> Parsed<Vec<Extent>> {
        Ok(self.integers()?.into_iter().map(|size: i64| (size != DYNAMIC).then_some(size)).collect())
    }

    /// An enum's variant, given by its number.
    fn numbered<T: Copy>(&mut self, all: &[T]) -> Parsed<T> {
        let start = self.at;
        all.get(self.typed_integer::<usize>()?)
            .map_or_else(|| self.error_at(start, "no kind has this number"), |&kind| Ok(kind))
    }

    fn slice(&mut self, [offsets, sizes, strides]: [&str; 3], op: &mut Draft<'a>) -> Parsed<Arc<Slice>> {
        let mut part = |name| self.required(op, name, Self::extents);
        Ok(Arc::new(Slice { offsets: part(offsets)?, sizes: part(sizes)?, strides: part(strides)? }))
    }

    fn generic_prefetch(&mut self, op: &mut Draft<'a>) -> Parsed<Prefetch> {
        Ok(Prefetch {
            write: self.required(op, "isWrite", Self::boolean)?,
            locality: self.required(op, "localityHint", Self::typed_integer)?,
            data: self.required(op, "isDataCache", Self::boolean)?,
        })
    }

    fn generic_visibility(&mut self, op: &mut Draft<'a>) -> Parsed<Visibility> {
        let Some(entry) = op.take("sym_visibility") else { return Ok(Visibility::Public) };
        self.revisit(entry.span.0, |p| p.through_aliases(|p| p.stated_visibility(op)))
    }

    fn generic_symbol(&mut self, name: &str, values: Values, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let (Some(body), true) =
            (op.regions.pop(), op.regions.is_empty() && op.operands.is_empty() && op.types.is_empty())
        else {
            return self.op_error(format!("`{name}` must have one region, and no operands or results"));
        };
        if name == "builtin.module" {
            return self.module_of(None, body, values, op);
        }
        let (name, ty) = (
            self.required(op, "sym_name", Self::text)?,
            self.required(op, "function_type", Self::signature)?,
        );
        let mut func = Func { body, values, ..Func::new(name, self.generic_visibility(op)?, ty) };
        self.signature_attributes(&mut func, op)?;
        Ok(func.into())
    }

    fn generic_global(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let (name, ty) = (self.required(op, "sym_name", Self::text)?, self.required(op, "type", Self::ty)?);
        let init = match op.take("initial_value").map(|entry| entry.span) {
            None => GlobalInit::External,
            Some((start, end)) if matches!(&self.text[start..end], "" | "unit") => GlobalInit::Uninitialized,
            Some((start, _)) => self.revisit(start, |p| p.global_init(&ty))?,
        };
        let constant = op.take("constant").is_some();
        Ok(Global { name, visibility: self.generic_visibility(op)?, ty, constant, init }.into())
    }

    fn generic_compute(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<Option<OpKind>> {
        let compute = match name {
            "arith.constant" => return self.generic_constant(ConstantOp::Arith, op).map(Some),
            "index.constant" => return self.generic_constant(ConstantOp::Index, op).map(Some),
            "index.bool.constant" => return self.generic_constant(ConstantOp::IndexBool, op).map(Some),
            "llvm.mlir.constant" => match op.take("value") {
                Some(entry) => return self.llvm_constant(entry.span, op).map(Some),
                None => return self.op_error("this op needs the attribute `value`"),
            },
            "arith.cmpi" => Compute::CmpI(self.required(op, "predicate", |p| p.numbered(IntPredicate::ALL))?),
            "arith.cmpf" => {
                Compute::CmpF(self.required(op, "predicate", |p| p.numbered(FloatPredicate::ALL))?)
            }
            "arith.truncf" => {
                Compute::TruncF(self.optional(op, "roundingmode", |p| p.numbered(Rounding::ALL))?)
            }
            "index.cmp" => Compute::IndexCmp(self.required(op, "pred", |p| {
                p.expect_all(&["#index", "<", "cmp_predicate"])?;
                p.spelled("a predicate such as `slt`", IntPredicate::from_name)
            })?),
            _ => match Compute::from_name(name) {
                Some(compute) => compute,
                None => return Ok(None),
            },
        };
        Ok(Some(OpKind::Compute(compute, self.flag_attributes(op)?)))
    }

    fn generic_constant(&mut self, constant: ConstantOp, op: &mut Draft<'a>) -> Parsed<OpKind> {
        match self.required(op, "value", Self::typed_literal)? {
            (literal, Some(ty)) if op.types[..] == [ty.clone()] => Ok(OpKind::Constant(constant, literal)),
            _ => self.op_error("a constant must have one result, of its value's type"),
        }
    }

    fn generic_affine(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<Option<AffineOp>> {
        let mut map = |name| self.required(op, name, Self::map);
        Ok(Some(match name {
            "affine.apply" => AffineOp::Apply(map("map")?),
            "affine.min" => AffineOp::Min(map("map")?),
            "affine.max" => AffineOp::Max(map("map")?),
            "affine.load" => AffineOp::Load(map("map")?),
            "affine.store" => AffineOp::Store(map("map")?),
            "affine.vector_load" => AffineOp::VectorLoad(map("map")?),
            "affine.vector_store" => AffineOp::VectorStore(map("map")?),
            "affine.prefetch" => AffineOp::Prefetch(map("map")?, self.generic_prefetch(op)?),
            "affine.dma_wait" => AffineOp::DmaWait(map("tag_map")?),
            "affine.dma_start" => AffineOp::DmaStart(Arc::new(DmaMaps {
                source: map("src_map")?,
                destination: map("dst_map")?,
                tag: map("tag_map")?,
            })),
            "affine.for" => AffineOp::For(AffineFor {
                lower: map("lowerBoundMap")?,
                upper: map("upperBoundMap")?,
                step: self.required(op, "step", Self::typed_integer)?,
            }),
            "affine.parallel" => AffineOp::Parallel(Arc::new(AffineParallel {
                lower: map("lowerBoundsMap")?,
                upper: map("upperBoundsMap")?,
                lower_groups: self.required(op, "lowerBoundsGroups", Self::integers)?,
                upper_groups: self.required(op, "upperBoundsGroups", Self::integers)?,
                steps: self.required(op, "steps", Self::integers)?,
                reductions: self
                    .required(op, "reductions", |p| p.list("[]", |p| p.numbered(Reduction::ALL)))?,
            })),
            "affine.if" => AffineOp::If(self.required(op, "condition", Self::set)?),
            "affine.linearize_index" => AffineOp::Linearize {
                basis: self.required(op, "static_basis", Self::extents)?.into(),
                disjoint: op
                    .take("disjoint")
                    .is_some_and(|entry| &self.text[entry.span.0..entry.span.1] != "false"),
            },
            "affine.delinearize_index" => {
                // Releases before 20 have no static basis.
                let basis = self.optional(op, "static_basis", Self::extents)?;
                AffineOp::Delinearize { basis: basis.unwrap_or_else(|| vec![None; op.types.len()]).into() }
            }
            _ => return Ok(None),
        }))
    }

    fn generic_memref(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<Option<MemRefOp>> {
        const SLICE: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];
        Ok(Some(match name {
            "memref.get_global" => MemRefOp::GetGlobal(self.required(op, "name", Self::symbol)?),
            "memref.atomic_rmw" => {
                MemRefOp::AtomicRmw(self.required(op, "kind", |p| p.numbered(Reduction::ALL))?)
            }
            "memref.prefetch" => MemRefOp::Prefetch(self.generic_prefetch(op)?),
            "memref.subview" => MemRefOp::SubView(self.slice(SLICE, op)?),
            "memref.reinterpret_cast" => MemRefOp::ReinterpretCast(self.slice(SLICE, op)?),
            "memref.transpose" => MemRefOp::Transpose(self.required(op, "permutation", Self::map)?),
            "memref.expand_shape" => MemRefOp::ExpandShape(Arc::new(Reshape {
                groups: self.required(op, "reassociation", Self::groups)?,
                output_shape: self.required(op, "static_output_shape", Self::extents)?,
            })),
            "memref.collapse_shape" => {
                let groups = self.required(op, "reassociation", Self::groups)?;
                MemRefOp::CollapseShape(Arc::new(Reshape { groups, output_shape: Vec::new() }))
            }
            "memref.assume_alignment" => {
                // Releases before 21 give it no result.
                if let ([], &[memref]) = (&op.types[..], &op.operands[..]) {
                    op.types.push(self.scope.values.ty(memref).clone());
                }
                MemRefOp::AssumeAlignment(self.required(op, "alignment", Self::typed_integer)?)
            }
            _ => return Ok(None),
        }))
    }

    fn generic_vector(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<Option<VectorOp>> {
        let ty = |place: usize| {
            op.operands.get(place).map_or(Type::Index, |&value| self.scope.values.ty(value).clone())
        };
        let (first, second, result) = (ty(0), ty(1), op.types.first().cloned().unwrap_or(Type::Index));
        Ok(Some(match name {
            "vector.print" => {
                self.print_attributes(Print { text: None, punctuation: Punctuation::NewLine }, op)?
            }
            "vector.splat" => VectorOp::Broadcast,
            "vector.transfer_read" => VectorOp::TransferRead(self.transfer(&first, &result, op)?),
            "vector.transfer_write" => VectorOp::TransferWrite(self.transfer(&second, &first, op)?),
            "vector.extract" => {
                VectorOp::Extract(self.required(op, "static_position", Self::extents)?.into())
            }
            "vector.insert" => VectorOp::Insert(self.required(op, "static_position", Self::extents)?.into()),
            "vector.transpose" => {
                VectorOp::Transpose(self.required(op, "permutation", Self::integers)?.into())
            }
            "vector.shuffle" => VectorOp::Shuffle(self.required(op, "mask", Self::integers)?.into()),
            "vector.constant_mask" => {
                VectorOp::ConstantMask(self.required(op, "mask_dim_sizes", Self::integers)?.into())
            }
            "vector.reduction" => {
                VectorOp::Reduction(self.required(op, "kind", Self::combiner)?, self.flag_attributes(op)?)
            }
            _ => return Ok(None),
        }))
    }

    fn generic_control(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<Option<OpKind>> {
        Ok(Some(match name {
            "func.call" => FuncOp::Call(self.required(op, "callee", Self::symbol)?).into(),
            "func.constant" => FuncOp::Constant(self.required(op, "value", Self::symbol)?).into(),
            "scf.for" => ScfOp::For { unsigned: op.take("unsignedCmp").is_some() }.into(),
            "scf.index_switch" => {
                ScfOp::IndexSwitch(self.required(op, "cases", Self::integers)?.into()).into()
            }
            "scf.forall" if op.types.is_empty() => {
                ScfOp::Forall(self.slice(["staticLowerBound", "staticUpperBound", "staticStep"], op)?).into()
            }
            _ => return Ok(None),
        }))
    }

    fn generic_cf(&mut self, name: &str, blocks: &[BlockId], op: &mut Draft<'a>) -> Parsed<Option<CfOp>> {
        let kind = match (name, blocks) {
            ("cf.assert", _) => Some(CfOp::Assert(self.required(op, "msg", Self::text)?)),
            ("cf.br", &[block]) => Some(CfOp::Br(block)),
            ("cf.cond_br", &[yes, no]) => match self.required(op, "operandSegmentSizes", Self::integers)?[..]
            {
                [1, first, second] => Some(CfOp::CondBr([
                    Successor { block: yes, operands: first },
                    Successor { block: no, operands: second },
                ])),
                _ => None,
            },
            ("cf.switch", &[default, ref blocks @ ..]) => self.generic_switch(default, blocks, op)?,
            ("cf.br" | "cf.cond_br" | "cf.switch", _) => None,
            _ => return Ok(None),
        };
        kind.map_or_else(
            || self.op_error(format!("the successors of `{name}` do not match its attributes")),
            |kind| Ok(Some(kind)),
        )
    }

    fn generic_switch(
        &mut self,
        block: BlockId,
        blocks: &[BlockId],
        op: &mut Draft<'a>,
    ) -> Parsed<Option<CfOp>> {
        let values = self.optional(op, "case_values", Self::integers::<i128>)?.unwrap_or_default();
        let counts = self.required(op, "case_operand_segments", Self::integers::<u32>)?;
        let (&[1, operands, _], Some(&selector)) =
            (&self.required(op, "operandSegmentSizes", Self::integers)?[..], op.operands.first())
        else {
            return Ok(None);
        };
        let mask = self.scope.values.ty(selector).mask();
        let case = |((&value, &operands), &block)| (value as u64 & mask, Successor { block, operands });
        let cases = values.iter().zip(&counts).zip(blocks).map(case).collect();
        let switch = Switch { default: Successor { block, operands }, cases };
        Ok((values.len() == blocks.len() && counts.len() == blocks.len())
            .then(|| CfOp::Switch(Arc::new(switch))))
    }
}
