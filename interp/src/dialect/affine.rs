//! The `affine` dialect.

use affirun_ir::{AffineExpr, AffineMap, AffineOp, AffineParallel, DmaMaps, Extent, Op, Reduction, Value};

use super::arith::reduction;
use super::memref::Endpoint;
use crate::dialect::prelude::*;
use crate::domain::affine::{AffineFault, evaluate, holds};

pub(super) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op, affine: &AffineOp) {
    match affine {
        AffineOp::For(_) => lowering.sequential_loop(op),
        AffineOp::Parallel(_) => lowering.parallel_loop(op, &[]),
        AffineOp::If(_) => lowering.alternatives(op, |first| Instruction::Choose { first }),
        AffineOp::Yield => lowering.leave(&op.operands),
        _ => lowering.emit(Instruction::Op),
    }
}

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn affine(&mut self, op: &'p Op, affine: &AffineOp) -> Fallible {
        let operands = &op.operands[..];
        match affine {
            AffineOp::For(range) => {
                let [lower, upper, _] = range.split(operands);
                let (lower, upper) =
                    (self.map(&range.lower, lower, Use::Bound)?, self.map(&range.upper, upper, Use::Bound)?);
                self.enter_loop(op.body().arguments[0], Trips::between(&lower, &upper, range.step)?)
            }
            AffineOp::Parallel(parallel) => {
                let dimensions = self.begin_affine_parallel(op, parallel)?;
                self.enter_parallel(op, dimensions)
            }
            AffineOp::If(set) => {
                let holds = holds(set, &self.inputs(operands));
                let holds = holds.map_err(|fault| self.fault(fault, operands, Use::Condition))?;
                self.choose(usize::from(!holds))
            }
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
            AffineOp::Prefetch(..) => Ok(()),
            AffineOp::DmaWait(map) => {
                let indices = self.map(map, &operands[1..], Use::Address)?;
                self.dma_wait(Endpoint { memref: operands[0], indices })
            }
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

    /// Starts each result at its reduction's identity, and gives the loop's dimensions.
    fn begin_affine_parallel(&mut self, op: &Op, parallel: &AffineParallel) -> Fallible<Dimensions> {
        for (&result, &kind) in op.results.iter().zip(&parallel.reductions) {
            let identity =
                reduction(kind, self.format(result)?).map_or(D::UNDEFINED, |(_, bits)| D::known(bits));
            self.set_lanes(result, |_| identity)?;
        }
        let (lower, upper) = op.operands.split_at(parallel.lower.inputs());
        let (lower, upper) =
            (self.map(&parallel.lower, lower, Use::Bound)?, self.map(&parallel.upper, upper, Use::Bound)?);
        let (mut lower, mut upper) = (&lower[..], &upper[..]);
        let groups = parallel.lower_groups.iter().zip(&parallel.upper_groups).zip(&parallel.steps);
        let dimension = |((&lowers, &uppers), &step): ((&u32, &u32), &i64)| {
            let (from, to);
            ((from, lower), (to, upper)) = (lower.split_at(lowers as usize), upper.split_at(uppers as usize));
            Trips::between(from, to, step)
        };
        groups.map(dimension).collect()
    }

    /// Adds what an iteration of an `affine.parallel` yields to the results.
    pub(super) fn resume_affine(&mut self, op: &Op, affine: &AffineOp) -> Fallible {
        let (AffineOp::Parallel(parallel), Some(end)) = (affine, op.body().ops.last()) else {
            return Err(unsupported(op));
        };
        for ((&total, &value), &kind) in op.results.iter().zip(&end.operands).zip(&parallel.reductions) {
            let format = self.format(total)?;
            match reduction(kind, format) {
                Some((combine, _)) => {
                    self.lanewise(Operation::plain(combine, format), &[total, value], total)?
                }
                None => self.assign(total, value),
            }
            match kind {
                _ if !self.is_last_of_several() => {}
                Reduction::AddF => self.leave_order_open(total, Some(affirun_ir::Compute::AddF), u64::MAX),
                Reduction::MulF => self.leave_order_open(total, None, u64::MAX),
                Reduction::Assign => self.set_poison(total)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// If an operand is undefined, makes the op's results so too.
    pub(super) fn spreads(&mut self, op: &Op, operand: Value) -> bool {
        let scalar = self.stack.get(operand);
        let undefined = D::content(scalar) == Content::Undefined;
        if undefined {
            op.results.iter().for_each(|&result| self.stack.lanes_mut(result).fill(scalar));
        }
        undefined
    }

    /// The operands of a map or set, by number.
    #[inline]
    fn inputs(&mut self, inputs: &[Value]) -> impl Fn(usize) -> Option<i64> {
        if self.tracer.is_some() {
            inputs.iter().for_each(|&input| self.note_use(self.stack.get(input)));
        }
        |number| Some(D::bits(self.stack.get(inputs[number]))? as i64)
    }

    #[inline]
    fn evaluate(&mut self, expr: &AffineExpr, dims: u32, inputs: &[Value]) -> Result<i64, AffineFault> {
        match expr {
            AffineExpr::Const(constant) => Ok(*constant),
            _ => evaluate(expr, dims, &self.inputs(inputs)),
        }
    }

    #[cold]
    fn fault(&mut self, fault: AffineFault, inputs: &[Value], usage: Use) -> Halt {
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

    fn affine_dma(&mut self, operands: &[Value], maps: &DmaMaps) -> Fallible {
        let mut rest = operands;
        let mut endpoint = |map: &AffineMap| -> Fallible<Endpoint> {
            let own;
            (own, rest) = rest.split_at(1 + map.inputs());
            Ok(Endpoint { memref: own[0], indices: self.map(map, &own[1..], Use::Address)? })
        };
        let ends = [endpoint(&maps.source)?, endpoint(&maps.destination)?, endpoint(&maps.tag)?];
        self.dma_start(ends, rest[0], &rest[1..])
    }

    /// MLIR does not compute with the outer bound, but may rely on it.
    fn linearize(&mut self, op: &Op, basis: &[Extent], disjoint: bool) -> Fallible {
        let dynamic = basis.iter().filter(|size| size.is_none()).count();
        let (indices, dynamic) = op.operands.split_at(op.operands.len() - dynamic);
        let (indices, basis) =
            (self.indices(indices, Use::Address)?, self.mixed(basis, &mut dynamic.iter(), Use::Size)?);
        let (outer, inner) = basis.split_at(basis.len() + 1 - indices.len());
        let mut terms = indices[1..].iter().zip(inner);
        let is_disjoint = outer.iter().all(|&bound| bound >= 0 && indices[0] < bound)
            && terms.clone().all(|(index, &size)| (0..size).contains(index));
        if disjoint && !is_disjoint {
            return self.set_poison(op.results[0]);
        }
        let linear =
            terms.try_fold(indices[0], |sum, (&index, &size)| sum.checked_mul(size)?.checked_add(index));
        self.set_index(op.results[0], linear.ok_or(UndefinedBehaviour::AffineOverflow)?);
        if outer.iter().any(|&bound| indices[0] >= bound) {
            self.leave_lanes_open(op.results[0], Openness::OuterBound);
        }
        Ok(())
    }

    /// The first result takes what is left. MLIR does not compute with the outer bound, but may rely on it.
    fn delinearize(&mut self, op: &Op, basis: &[Extent]) -> Fallible {
        let mut rest = self.index(op.operands[0], Use::Address)?;
        let basis = self.mixed(basis, &mut op.operands[1..].iter(), Use::Size)?;
        if let Some(&size) = basis.iter().find(|&&size| size < 1) {
            return Err(UndefinedBehaviour::AffineDivisor(size).into());
        }
        let (outer, inner) = basis.split_at(basis.len() + 1 - op.results.len());
        basis
            .iter()
            .try_fold(1i64, |size, &more| size.checked_mul(more))
            .ok_or(UndefinedBehaviour::AffineOverflow)?;
        for (&result, &size) in op.results[1..].iter().zip(inner).rev() {
            self.set_index(result, rest.rem_euclid(size));
            rest = rest.div_euclid(size);
        }
        self.set_index(op.results[0], rest);
        if outer.iter().any(|&bound| !(0..bound).contains(&rest)) {
            op.results.iter().for_each(|&result| self.leave_lanes_open(result, Openness::OuterBound));
        }
        Ok(())
    }
}
