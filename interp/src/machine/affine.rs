//! The `affine` ops that have no regions, and the evaluation of maps and sets.

use affirun_ir::{AffineExpr, AffineMap, AffineOp, DmaMaps, Extent, Op, OpKind, Value};

use super::memref::Endpoint;
use super::{Machine, Watch, unsupported};
use crate::domain::{Content, Domain};
use crate::memory::Indices;
use crate::scalar::affine::{AffineFault, evaluate};
use crate::stop::Fallible;
use crate::{UndefinedBehaviour, Use};

impl<'p, D: Domain, W: Watch> Machine<'p, D, W> {
    pub(super) fn affine(&mut self, op: &'p Op, affine: &AffineOp) -> Fallible {
        let operands = &op.operands[..];
        match affine {
            AffineOp::Apply(map) | AffineOp::Min(map) | AffineOp::Max(map) => {
                let mut values = Indices::new();
                for expr in map.results.iter() {
                    match self.evaluate(expr, map.dims, operands) {
                        Err(AffineFault::Input(number)) if self.spreads(op, operands[number]) => {
                            return Ok(());
                        }
                        value => {
                            values.push(value.map_err(|fault| self.fault(fault, operands, Use::Address))?)
                        }
                    }
                }
                let value =
                    if let AffineOp::Min(_) = affine { values.iter().min() } else { values.iter().max() };
                self.set_index(op.results[0], *value.ok_or_else(|| unsupported(op))?);
                Ok(())
            }
            AffineOp::Load(map) | AffineOp::VectorLoad(map) => {
                let indices = self.map(map, &operands[1..], Use::Address)?;
                self.load_value(op.results[0], operands[0], &indices)
            }
            AffineOp::Store(map) | AffineOp::VectorStore(map) => {
                let indices = self.map(map, &operands[2..], Use::Address)?;
                self.store_value(operands[0], operands[1], &indices)
            }
            // A transfer is complete as soon as it starts.
            AffineOp::Prefetch(..) | AffineOp::DmaWait(_) => Ok(()),
            AffineOp::DmaStart(maps) => self.affine_dma(operands, maps),
            AffineOp::Linearize { .. } | AffineOp::Delinearize { .. }
                if operands.iter().any(|&operand| self.spreads(op, operand)) =>
            {
                Ok(())
            }
            AffineOp::Linearize { basis, disjoint } => self.linearize(op, basis, *disjoint),
            AffineOp::Delinearize { basis } => self.delinearize(op, basis),
            _ => Err(unsupported(op)),
        }
    }

    /// If an operand is undefined, makes the op's results so too.
    fn spreads(&mut self, op: &Op, operand: Value) -> bool {
        let scalar = self.stack.get(operand);
        let undefined = D::content(scalar) == Content::Undefined;
        if undefined {
            op.results.iter().for_each(|&result| self.stack.set(result, scalar));
        }
        undefined
    }

    #[inline]
    fn evaluate(&mut self, expr: &AffineExpr, dims: u32, inputs: &[Value]) -> Result<i64, AffineFault> {
        if let AffineExpr::Const(constant) = expr {
            return Ok(*constant);
        }
        if W::ON && self.tracer.is_some() {
            inputs.iter().for_each(|&input| self.note_use(self.stack.get(input)));
        }
        evaluate(expr, dims, &|number| Some(D::bits(self.stack.get(inputs[number]))? as i64))
    }

    #[cold]
    fn fault(&mut self, fault: AffineFault, inputs: &[Value], usage: Use) -> crate::stop::Halt {
        match fault {
            AffineFault::Input(number) => {
                self.known(inputs[number], usage).expect_err("the input is not known")
            }
            AffineFault::Divisor(divisor) => UndefinedBehaviour::AffineDivisor(divisor).into(),
            AffineFault::Overflow => UndefinedBehaviour::AffineOverflow.into(),
        }
    }

    /// The results of a map, which the run cannot go on without.
    #[inline]
    pub(super) fn map(&mut self, map: &AffineMap, inputs: &[Value], usage: Use) -> Fallible<Indices> {
        let mut values = Indices::new();
        for expr in map.results.iter() {
            values.push(
                self.evaluate(expr, map.dims, inputs).map_err(|fault| self.fault(fault, inputs, usage))?,
            );
        }
        Ok(values)
    }

    pub(super) fn guard_holds(&mut self, op: &Op) -> Fallible<bool> {
        let OpKind::Affine(AffineOp::If(set)) = &op.kind else { return Err(unsupported(op)) };
        set.constraints.iter().try_fold(true, |all, constraint| {
            let left = self.evaluate(&constraint.expr, set.dims, &op.operands);
            let left = left.map_err(|fault| self.fault(fault, &op.operands, Use::Condition))?;
            Ok(all && if constraint.equality { left == 0 } else { left >= 0 })
        })
    }

    fn affine_dma(&mut self, operands: &[Value], maps: &DmaMaps) -> Fallible {
        let mut rest = operands;
        let mut endpoint = |map: &AffineMap| -> Fallible<Endpoint> {
            let own;
            (own, rest) = rest.split_at(1 + map.inputs());
            Ok(Endpoint { memref: own[0], indices: self.map(map, &own[1..], Use::Address)? })
        };
        let (from, to, _tag) = (endpoint(&maps.source)?, endpoint(&maps.destination)?, endpoint(&maps.tag)?);
        self.dma(from, to, rest[0], &rest[1..])
    }

    fn basis(&mut self, basis: &[Extent], dynamic: &[Value]) -> Fallible<Indices> {
        let basis = self.mixed(basis, &mut dynamic.iter(), Use::Size)?;
        match basis.iter().find(|&&size| size < 1) {
            Some(&size) => Err(UndefinedBehaviour::AffineDivisor(size).into()),
            None => Ok(basis),
        }
    }

    fn linearize(&mut self, op: &Op, basis: &[Extent], disjoint: bool) -> Fallible {
        let dynamic = basis.iter().filter(|size| size.is_none()).count();
        let (indices, dynamic) = op.operands.split_at(op.operands.len() - dynamic);
        let (indices, basis) = (self.indices(indices, Use::Address)?, self.basis(basis, dynamic)?);
        let unbounded = indices.len() - basis.len();
        if disjoint
            && !indices[unbounded..].iter().zip(&basis).all(|(index, &size)| (0..size).contains(index))
        {
            let poison = self.poison();
            return self.set_lanes(op.results[0], |_| poison);
        }
        let mut linear = if unbounded == 0 { 0 } else { indices[0] };
        for (&index, &size) in indices[unbounded..].iter().zip(&basis) {
            let next = linear.checked_mul(size).and_then(|scaled| scaled.checked_add(index));
            linear = next.ok_or(UndefinedBehaviour::AffineOverflow)?;
        }
        self.set_index(op.results[0], linear);
        Ok(())
    }

    /// The outer bound, if there is one, is only advice: the first result takes what is left.
    fn delinearize(&mut self, op: &Op, basis: &[Extent]) -> Fallible {
        let (mut rest, basis) =
            (self.index(op.operands[0], Use::Address)?, self.basis(basis, &op.operands[1..])?);
        for (&result, &size) in op.results[1..].iter().rev().zip(basis.iter().rev()) {
            self.set_index(result, rest.rem_euclid(size));
            rest = rest.div_euclid(size);
        }
        self.set_index(op.results[0], rest);
        Ok(())
    }
}
