//! The custom forms of `scf`, `cf` and calls.

use std::sync::Arc;

use smallvec::smallvec;

use super::{Arguments, Draft, Parsed, Parser};
use crate::print::Listed;
use crate::{Attribute, Block, CfOp, FuncOp, OpKind, Region, ScfOp, Slice, Successor, Switch, Type};

impl<'a> Parser<'a> {
    pub(super) fn control_op(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<OpKind> {
        Ok(match name.strip_prefix("func.").unwrap_or(name) {
            "return" => self.terminator(op).map(|()| FuncOp::Return)?.into(),
            "call" => {
                let callee = self.symbol()?;
                self.each("()", |p| p.push(op))?;
                self.functional(op, op.operands.len())?;
                FuncOp::Call(callee).into()
            }
            "call_indirect" => {
                self.push(op)?;
                self.each("()", |p| p.push(op))?;
                self.colon(op)?;
                let signature = self.signature()?;
                self.check_types(&op.operands[1..], &signature.inputs)?;
                op.types.extend(signature.results.iter().cloned());
                self.check_type(op.operands[0], &Type::Function(Arc::new(signature)))?;
                FuncOp::CallIndirect.into()
            }
            "constant" => {
                self.attributes(op)?;
                let function = self.symbol()?;
                self.typed_result(op)?;
                FuncOp::Constant(function).into()
            }
            "scf.yield" => self.terminator(op).map(|()| ScfOp::Yield)?.into(),
            "scf.condition" => {
                self.within("()", |p| p.push(op))?;
                self.terminator(op).map(|()| ScfOp::Condition)?.into()
            }
            "scf.reduce.return" => {
                self.push(op)?;
                self.types_of(op, &[0]).map(|()| ScfOp::ReduceReturn)?.into()
            }
            _ => {
                let kind = self.cf_op(name, op)?;
                self.attributes(op).map(|()| kind)?.into()
            }
        })
    }

    fn cf_op(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<CfOp> {
        Ok(match name {
            "cf.br" => CfOp::Br(self.successor(op)?.block),
            "cf.cond_br" => {
                self.push(op)?;
                if self.eat("weights") {
                    let weights = self.within("()", |p| p.list("[]", Self::integer::<i32>))?;
                    let text = format!("array<i32: {}>", Listed(&weights));
                    op.attributes.push(("branch_weights".into(), Attribute(text.into())));
                }
                let mut successor = |p: &mut Self| p.expect(",").and_then(|()| p.successor(op));
                CfOp::CondBr([successor(self)?, successor(self)?])
            }
            "cf.switch" => {
                self.push(op)?;
                self.expect(":")?;
                let ty = self.type_of(op, 0)?;
                self.expect_all(&[",", "[", "default", ":"])?;
                let mut switch = Switch { default: self.successor(op)?, cases: Vec::new() };
                while self.eat(",") && self.peek() != b']' {
                    let case = self.integer::<i128>()? as u64 & ty.mask();
                    self.expect(":")?;
                    switch.cases.push((case, self.successor(op)?));
                }
                self.expect("]")?;
                CfOp::Switch(Arc::new(switch))
            }
            "cf.assert" => {
                self.push(op)?;
                self.expect(",")?;
                CfOp::Assert(self.text()?)
            }
            _ => return self.unknown_op(name),
        })
    }

    fn successor(&mut self, op: &mut Draft<'a>) -> Parsed<Successor> {
        let (block, before) = (self.label()?, op.operands.len());
        if self.peek() == b'(' {
            self.within("()", |p| p.push_typed(op))?;
        }
        Ok(Successor { block, operands: (op.operands.len() - before) as u32 })
    }

    pub(super) fn scf_for(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let unsigned = self.eat("unsigned");
        let mut arguments: Arguments = smallvec![self.argument(Type::Index)?];
        for separator in ["=", "to", "step"] {
            self.expect(separator)?;
            self.push(op)?;
        }
        self.iter_args(op, &mut arguments)?;
        if self.eat(":") {
            arguments[0].ty = self.ty()?;
        }
        op.operands[..3].iter().try_for_each(|&bound| self.check_type(bound, &arguments[0].ty))?;
        self.body(op, arguments, ScfOp::Yield)?;
        self.attributes(op)?;
        Ok(ScfOp::For { unsigned: unsigned | op.take("unsignedCmp").is_some() }.into())
    }

    pub(super) fn scf_if(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.push(op)?;
        self.branches(op, ScfOp::Yield.into())?;
        Ok(ScfOp::If.into())
    }

    pub(super) fn scf_while(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let mut arguments = Arguments::new();
        if self.peek() == b'(' {
            self.assignments(op, &mut arguments)?;
        }
        self.expect(":")?;
        let signature = self.signature()?;
        self.bind(op, &mut arguments, &signature.inputs)?;
        op.types.extend(signature.results);
        op.regions.push(self.region(arguments)?);
        self.expect("do")?;
        op.regions.push(self.region([])?);
        if self.eat("attributes") {
            self.dictionary(&mut op.entries, false)?;
        }
        Ok(ScfOp::While.into())
    }

    pub(super) fn scf_parallel(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let arguments = self.list("()", |p| p.argument(Type::Index))?;
        for separator in ["=", "to", "step"] {
            self.expect(separator)?;
            if self.push_indices("()", op)? != arguments.len() {
                return self
                    .op_error("each induction variable needs a lower bound, an upper bound and a step");
            }
        }
        if self.eat("init") {
            self.each("()", |p| p.push(op))?;
        }
        self.arrow_results(op)?;
        self.check_types(&op.operands[3 * arguments.len()..], &op.types)?;
        self.body(op, arguments, ScfOp::Reduce)?;
        self.attributes(op).map(|()| ScfOp::Parallel.into())
    }

    pub(super) fn scf_reduce(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        if self.peek() == b'(' {
            self.within("()", |p| p.push_typed(op))?;
        }
        if !op.operands.is_empty() {
            self.commas(|p| p.region([]).map(|region| op.regions.push(region)))?;
        }
        self.attributes(op).map(|()| ScfOp::Reduce.into())
    }

    pub(super) fn scf_forall(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let arguments = self.list("()", |p| p.argument(Type::Index))?;
        let mut after = |p: &mut Self, separator| p.expect(separator).and_then(|()| p.mixed("()", op));
        let ranges = if self.sees("in") {
            let rank = arguments.len();
            Slice { offsets: vec![Some(0); rank], sizes: after(self, "in")?, strides: vec![Some(1); rank] }
        } else {
            Slice { offsets: after(self, "=")?, sizes: after(self, "to")?, strides: after(self, "step")? }
        };
        if self.sees("shared_outs") {
            return self.unknown_op("scf.forall with shared_outs");
        }
        self.body(op, arguments, ScfOp::InParallel)?;
        self.attributes(op).map(|()| ScfOp::Forall(Arc::new(ranges)).into())
    }

    pub(super) fn scf_in_parallel(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let region = self.region([])?;
        op.regions.push(if region.blocks.is_empty() { Block::default().into() } else { region });
        self.attributes(op).map(|()| ScfOp::InParallel.into())
    }

    pub(super) fn scf_execute_region(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.arrow_results(op)?;
        if self.eat("no_inline") {
            op.attributes.push(("no_inline".into(), Attribute("unit".into())));
        }
        op.regions.push(self.region([])?);
        self.attributes(op).map(|()| ScfOp::ExecuteRegion.into())
    }

    pub(super) fn scf_index_switch(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.push_index(op)?;
        self.attributes(op)?;
        if self.eat("->") {
            self.results(op)?;
        }
        let mut cases = Vec::new();
        op.regions.push(Region::default());
        while self.eat("case") {
            cases.push(self.integer()?);
            self.body(op, [], ScfOp::Yield)?;
        }
        self.expect("default")?;
        self.body(op, [], ScfOp::Yield)?;
        op.regions.swap_remove(0);
        Ok(ScfOp::IndexSwitch(cases.into()).into())
    }
}
