//! The rules of the `affine` dialect.

use super::Rule;
use super::op::{Check, Regions};
use crate::shape::dynamic;
use crate::{
    AffineBinary, AffineExpr, AffineFor, AffineMap, AffineOp, AffineParallel, Extent, MemRefType, OpKind,
    Prefetch, Reduction, Type, Value,
};

/// Why a map is not one that MLIR could read.
pub(crate) fn map_fault(map: &AffineMap) -> Option<&'static str> {
    map.results.iter().find_map(|result| has_dims(result, map.dims, map.symbols).err())
}

fn has_dims(expr: &AffineExpr, dims: u32, symbols: u32) -> Result<bool, &'static str> {
    match expr {
        AffineExpr::Const(_) => Ok(false),
        AffineExpr::Dim(dim) if *dim < dims => Ok(true),
        AffineExpr::Symbol(symbol) if *symbol < symbols => Ok(false),
        AffineExpr::Dim(_) | AffineExpr::Symbol(_) => Err("names an input that it does not declare"),
        AffineExpr::Binary(operator, operands) => {
            match (operator, has_dims(&operands[0], dims, symbols)?, has_dims(&operands[1], dims, symbols)?) {
                (AffineBinary::Mul, true, true) => Err("multiplies two dimensions"),
                (AffineBinary::Mod | AffineBinary::FloorDiv | AffineBinary::CeilDiv, _, true) => {
                    Err("divides by a dimension")
                }
                (_, left, right) => Ok(left || right),
            }
        }
    }
}

fn is_yield(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Affine(AffineOp::Yield))
}

impl<'a> Check<'a> {
    pub(super) fn affine(&self, kind: &AffineOp) -> Regions {
        let (operands, results) = (&self.op.operands[..], &self.op.results[..]);
        match kind {
            AffineOp::For(range) => return self.affine_for(range).map(|()| 1),
            AffineOp::Parallel(parallel) => return self.affine_parallel(parallel).map(|()| 1),
            AffineOp::If(set) => {
                let fault = set
                    .constraints
                    .iter()
                    .find_map(|constraint| has_dims(&constraint.expr, set.dims, set.symbols).err());
                fault.map_or(Ok(()), |fault| Err(format!("has a set that {fault}")))?;
                self.counts(set.inputs(), results.len())?;
                self.indices(operands)?;
                return self.branches(is_yield);
            }
            AffineOp::Yield => self.result_count(0),
            AffineOp::Apply(map) | AffineOp::Min(map) | AffineOp::Max(map) => {
                let most = if matches!(kind, AffineOp::Apply(_)) { 1 } else { usize::MAX };
                ensure!(
                    (1..=most).contains(&map.results.len()),
                    "cannot have a map of {} results",
                    map.results.len()
                );
                self.counts(self.map_operands(map, 0)?, 1)?;
                self.indices(results)
            }
            AffineOp::Load(map) | AffineOp::VectorLoad(map) => {
                let (memref, end) = self.subscripts(map, 0)?;
                self.counts(end, 1)?;
                self.moved(results[0], memref, matches!(kind, AffineOp::VectorLoad(_)))
            }
            AffineOp::Store(map) | AffineOp::VectorStore(map) => {
                let (memref, end) = self.subscripts(map, 1)?;
                self.counts(end, 0)?;
                self.moved(operands[0], memref, matches!(kind, AffineOp::VectorStore(_)))
            }
            AffineOp::Prefetch(map, hints) => {
                self.counts(self.subscripts(map, 0)?.1, 0).and_then(|()| check_hints(hints))
            }
            AffineOp::DmaStart(maps) => {
                let all = [&maps.source, &maps.destination, &maps.tag];
                self.dma_sizes(
                    all.into_iter()
                        .try_fold(0, |place, map| self.subscripts(map, place).map(|(_, end)| end))?,
                )
            }
            AffineOp::DmaWait(map) => {
                let (_, end) = self.subscripts(map, 0)?;
                self.counts(end + 1, 0).and_then(|()| self.indices(&operands[end..]))
            }
            AffineOp::Linearize { basis, .. } => {
                self.result_count(1)?;
                self.basis(basis, operands.len().checked_sub(dynamic(basis)))
            }
            AffineOp::Delinearize { basis } => {
                self.counts(1 + dynamic(basis), results.len())?;
                ensure!(basis.iter().flatten().all(|&size| size > 0), "needs a positive basis");
                self.basis(basis, Some(results.len()))
            }
        }
        .map(|()| 0)
    }

    /// Checks a map whose operands start at `place`, and gives the place after them.
    pub(super) fn map_operands(&self, map: &AffineMap, place: usize) -> Rule<usize> {
        if let Some(fault) = map_fault(map) {
            return Err(format!("has a map that {fault}"));
        }
        let end = place + map.inputs();
        ensure!(end <= self.op.operands.len(), "has too few operands for a map of {} inputs", map.inputs());
        self.indices(&self.op.operands[place..end]).map(|()| end)
    }

    /// Checks the memref at `place` and its subscripts, and gives the place after them.
    fn subscripts(&self, map: &AffineMap, place: usize) -> Rule<(&'a MemRefType, usize)> {
        let (memref, shape) = self.ranked(self.operand(place)?)?;
        ensure!(
            map.results.len() == shape.len(),
            "has {} subscripts for a memref of rank {}",
            map.results.len(),
            shape.len()
        );
        Ok((memref, self.map_operands(map, place + 1)?))
    }

    fn moved(&self, value: Value, memref: &MemRefType, is_vector: bool) -> Rule {
        match self.ty(value) {
            _ if !is_vector => self.is(value, &memref.element),
            Type::Vector(vector) if vector.element == memref.element => Ok(()),
            Type::Opaque(_) => Ok(()),
            _ => self.wrong_type(value, &format!("a vector of `{}`", memref.element)),
        }
    }

    fn basis(&self, basis: &[Extent], indices: Option<usize>) -> Rule {
        let fits = indices
            .is_some_and(|indices| indices > 0 && (indices == basis.len() || indices == basis.len() + 1));
        ensure!(fits, "needs a basis with one entry for each index, or one fewer");
        self.indices(&self.op.operands)?;
        self.indices(&self.op.results)
    }

    fn affine_for(&self, range: &AffineFor) -> Rule {
        ensure!(range.step > 0, "needs a positive step, not {}", range.step);
        ensure!(
            !range.lower.results.is_empty() && !range.upper.results.is_empty(),
            "has a bound without results"
        );
        let initial = self.map_operands(&range.upper, self.map_operands(&range.lower, 0)?)?;
        self.loop_body(&Type::Index, &self.op.operands[initial..], is_yield)
    }

    fn affine_parallel(&self, parallel: &AffineParallel) -> Rule {
        let rank = parallel.steps.len();
        ensure!(parallel.steps.iter().all(|&step| step > 0), "needs positive steps");
        for (map, groups) in
            [(&parallel.lower, &parallel.lower_groups), (&parallel.upper, &parallel.upper_groups)]
        {
            let total: usize = groups.iter().map(|&size| size as usize).sum();
            let fits = groups.len() == rank && total == map.results.len() && !groups.contains(&0);
            ensure!(fits, "needs a lower bound, an upper bound and a step for each dimension");
        }
        self.counts(
            self.map_operands(&parallel.upper, self.map_operands(&parallel.lower, 0)?)?,
            parallel.reductions.len(),
        )?;
        self.op
            .results
            .iter()
            .zip(&parallel.reductions)
            .try_for_each(|(&result, &reduction)| self.reducible(result, reduction))?;
        self.yields(0, std::iter::repeat_n(&Type::Index, rank), is_yield, &self.op.results)
    }

    pub(super) fn reducible(&self, value: Value, reduction: Reduction) -> Rule {
        match (self.ty(value).lane(), reduction.name().ends_with('f')) {
            (Type::Float(_), true) | (Type::Int(_) | Type::Index, false) | (Type::Opaque(_), _) => Ok(()),
            _ if reduction == Reduction::Assign => Ok(()),
            _ => self.wrong_type(value, &format!("of a type that `{}` can combine", reduction.name())),
        }
    }
}

pub(super) fn check_hints(hints: &Prefetch) -> Rule {
    ensure!(hints.locality <= 3, "needs a locality from 0 to 3");
    Ok(())
}
