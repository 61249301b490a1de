//! The custom forms of constants and of `arith`, `math` and `index`.

use super::{Draft, Parsed, Parser};
use crate::parse::attribute::Entry;
use crate::syntax::{FASTMATH_FLAGS, OVERFLOW_FLAGS};
use crate::{Compute, ConstantOp, Flags, FloatPredicate, IntPredicate, Literal, OpKind, Rounding, Type};

impl<'a> Parser<'a> {
    pub(super) fn compute_op(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let compute = match name {
            "arith.constant" => {
                self.attributes(op)?;
                let (literal, Some(ty)) = self.typed_literal()? else {
                    return self.op_error("the value of `arith.constant` needs a type");
                };
                op.types.push(ty);
                return Ok(OpKind::Constant(ConstantOp::Arith, literal));
            }
            "index.constant" => return self.untyped_constant(ConstantOp::Index, Type::Index, op),
            "index.bool.constant" => return self.untyped_constant(ConstantOp::IndexBool, Type::Int(1), op),
            "llvm.mlir.constant" => {
                let span = self.within("()", |p| p.span(Self::skip_attribute))?;
                self.typed_result(op)?;
                return self.llvm_constant(span, op);
            }
            "llvm.mlir.undef" => return self.typed_result(op).map(|()| OpKind::Undef),
            "ub.poison" => {
                self.attributes(op)?;
                if self.peek() == b'<' {
                    let span = self.within("<>", |p| p.span(Self::skip_attribute))?;
                    op.entries.push(Entry { name: "value".into(), span, is_property: true });
                }
                self.drop_default(op, "value", "#ub.poison");
                return self.typed_result(op).map(|()| OpKind::Poison);
            }
            "arith.cmpi" => {
                Compute::CmpI(self.spelled("a predicate such as `slt`", IntPredicate::from_name)?)
            }
            "arith.cmpf" => {
                Compute::CmpF(self.spelled("a predicate such as `olt`", FloatPredicate::from_name)?)
            }
            "index.cmp" => {
                Compute::IndexCmp(self.spelled("a predicate such as `slt`", IntPredicate::from_name)?)
            }
            "arith.truncf" => Compute::TruncF(None),
            _ => Compute::from_name(name).map_or_else(|| self.unknown_op(name), Ok)?,
        };
        let compute = self.compute_operands(compute, op)?;
        let flags = self.written_flags()?;
        self.compute_types(compute, op)?;
        Ok(OpKind::Compute(
            compute,
            if op.entries.is_empty() { flags } else { flags | self.flag_attributes(op)? },
        ))
    }

    fn untyped_constant(&mut self, constant: ConstantOp, ty: Type, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.attributes(op)?;
        let bits = self.scalar(&ty)?;
        self.attributes(op)?;
        op.types.push(ty);
        Ok(OpKind::Constant(constant, Literal::Scalar(bits)))
    }

    /// The value's own type may differ from the result's, as in `(1 : index) : i64`. Its text is then kept too.
    pub(in crate::parse) fn llvm_constant(
        &mut self,
        span: (usize, usize),
        op: &mut Draft<'a>,
    ) -> Parsed<OpKind> {
        let (literal, written) = self.revisit(span.0, Self::typed_literal)?;
        let literal = match (literal, written, op.types.first()) {
            (literal, written, ty) if written.as_ref() == ty => literal,
            (
                Literal::Scalar(bits),
                Some(written @ (Type::Int(_) | Type::Index)),
                Some(ty @ Type::Int(_)),
            ) => {
                op.entries.push(Entry { name: "value".into(), span, is_property: true });
                let bits = if written == Type::Int(1) { bits } else { written.signed(bits) as u64 };
                Literal::Scalar(bits & ty.mask())
            }
            _ => Literal::Opaque(crate::Attribute(self.text_of(span)?)),
        };
        Ok(OpKind::Constant(ConstantOp::Llvm, literal))
    }

    fn compute_operands(&mut self, compute: Compute, op: &mut Draft<'a>) -> Parsed<Compute> {
        use Compute::*;
        match compute {
            IndexSizeOf => {}
            IndexCmp(_) | LlvmSMin | LlvmSMax | LlvmUMin | LlvmUMax => self.each("()", |p| p.push(op))?,
            CmpI(_) | CmpF(_) => (0..2).try_for_each(|_| self.push_next(op))?,
            ClampF => {
                self.push(op)?;
                self.expect("to")?;
                self.each("[]", |p| p.push(op))?;
            }
            TruncF(_) => {
                self.push(op)?;
                return Ok(TruncF(Rounding::ALL.iter().copied().find(|rounding| self.eat(rounding.name()))));
            }
            _ => self.commas(|p| p.push(op))?,
        }
        Ok(compute)
    }

    fn compute_types(&mut self, compute: Compute, op: &mut Draft<'a>) -> Parsed {
        use Compute::*;
        let count = op.operands.len();
        let (shared, result) = match compute {
            _ if compute.is_cast() => return self.conversion("to", op),
            LlvmSMin | LlvmSMax | LlvmUMin | LlvmUMax => return self.functional(op, count),
            _ if compute.name().starts_with("index.") => {
                self.attributes(op)?;
                (Type::Index, if matches!(compute, IndexCmp(_)) { Type::Int(1) } else { Type::Index })
            }
            FPowI if count == 2 => {
                self.colon(op)?;
                let base = self.type_of(op, 0)?;
                op.types.push(base);
                self.expect(",")?;
                return self.type_of(op, 1).map(drop);
            }
            _ => {
                self.colon(op)?;
                let mut ty = self.ty()?;
                if compute == Select {
                    let condition =
                        if self.eat(",") { std::mem::replace(&mut ty, self.ty()?) } else { Type::Int(1) };
                    self.check_type(op.operands[0], &condition)?;
                }
                let is_test = matches!(compute, CmpI(_) | CmpF(_) | IsNaN | IsInf | IsFinite | IsNormal);
                (ty.clone(), if is_test { ty.with_lane(Type::Int(1)) } else { ty })
            }
        };
        for &operand in &op.operands[usize::from(compute == Select)..] {
            self.check_type(operand, &shared)?;
        }
        op.types.push(result);
        match compute {
            AddUIExtended => self.result(",", op)?,
            MulSIExtended | MulUIExtended | SinCos => op.types.push(shared),
            _ => {}
        }
        Ok(())
    }

    /// `exact`, `overflow<...>` and `fastmath<...>`, where they are next.
    pub(super) fn written_flags(&mut self) -> Parsed<Flags> {
        let mut flags = if self.eat("exact") { Flags::EXACT } else { Flags::NONE };
        if self.eat("overflow") {
            flags = flags | self.flag_list(OVERFLOW_FLAGS)?;
        }
        if self.eat("fastmath") {
            flags = flags | self.flag_list(FASTMATH_FLAGS)?;
        }
        Ok(flags)
    }

    /// The flags that stand among an op's attributes.
    pub(in crate::parse) fn flag_attributes(&mut self, op: &mut Draft<'a>) -> Parsed<Flags> {
        let mut flags = if op.take("isExact").is_some() { Flags::EXACT } else { Flags::NONE };
        let kinds = [
            ("overflowFlags", "#arith.overflow", OVERFLOW_FLAGS),
            ("fastmath", "#arith.fastmath", FASTMATH_FLAGS),
        ];
        for (name, attribute, spellings) in kinds {
            let listed =
                self.optional(op, name, |p| p.expect(attribute).and_then(|()| p.flag_list(spellings)))?;
            flags = flags | listed.unwrap_or_default();
        }
        Ok(flags)
    }

    fn flag_list(&mut self, spellings: &[(&str, Flags)]) -> Parsed<Flags> {
        let flag = |word: &str| match word {
            "none" => Some(Flags::NONE),
            _ => spellings.iter().find(|(name, _)| *name == word).map(|&(_, flag)| flag),
        };
        Ok(self
            .list("<>", |p| p.spelled("a flag", flag))?
            .into_iter()
            .fold(Flags::NONE, |all, flag| all | flag))
    }
}
