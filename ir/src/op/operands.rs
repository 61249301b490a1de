//! How an op's one list of operands falls into groups, and where it may branch.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{AffineOp, CfOp, MemRefOp, OpKind, ScfOp, Slice, VectorOp};
use crate::shape::{Shaped, dynamic};
use crate::{BlockId, Region, Type, Value, Values};

impl OpKind {
    pub(crate) fn successors(&self) -> SmallVec<[BlockId; 4]> {
        match self {
            Self::Cf(CfOp::Br(block)) => smallvec![*block],
            Self::Cf(CfOp::CondBr(arms)) => arms.iter().map(|arm| arm.block).collect(),
            Self::Cf(CfOp::Switch(switch)) => [switch.default.block]
                .into_iter()
                .chain(switch.cases.iter().map(|case| case.1.block))
                .collect(),
            Self::Unknown(unknown) => SmallVec::from_slice(&unknown.successors),
            _ => SmallVec::new(),
        }
    }

    pub(crate) fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        match self {
            Self::Cf(CfOp::Br(block)) => visit(block),
            Self::Cf(CfOp::CondBr(arms)) => arms.iter_mut().for_each(|arm| visit(&mut arm.block)),
            Self::Cf(CfOp::Switch(switch)) => {
                let switch = Arc::make_mut(switch);
                visit(&mut switch.default.block);
                switch.cases.iter_mut().for_each(|case| visit(&mut case.1.block));
            }
            Self::Unknown(unknown) => Arc::make_mut(unknown).successors.iter_mut().for_each(visit),
            _ => {}
        }
    }

    /// MLIR's `operandSegmentSizes`, for the ops that have them. The op need not be valid.
    pub(crate) fn segments(
        &self,
        operands: &[Value],
        results: &[Type],
        regions: &[Region],
        values: &Values,
    ) -> Option<Vec<usize>> {
        let rank = |place: usize| {
            let operand = operands.get(place).filter(|operand| operand.index() < values.len());
            operand.and_then(|&operand| Shaped::of(values.ty(operand))).map_or(0, |shaped| shaped.rank)
        };
        let parts = |slice: &Slice| [&slice.offsets, &slice.sizes, &slice.strides].map(|part| dynamic(part));
        // The last group takes what the others leave.
        let mut segments = match self {
            Self::Affine(AffineOp::For(range)) => vec![range.lower.inputs(), range.upper.inputs()],
            Self::Affine(AffineOp::Linearize { basis, .. }) => {
                vec![operands.len().saturating_sub(dynamic(basis))]
            }
            Self::MemRef(MemRefOp::Alloc | MemRefOp::Alloca) => {
                vec![results.first().and_then(Type::as_memref).map_or(0, |memref| memref.dynamic_sizes())]
            }
            Self::MemRef(MemRefOp::SubView(slice) | MemRefOp::ReinterpretCast(slice)) => {
                vec![1, dynamic(&slice.offsets), dynamic(&slice.sizes)]
            }
            Self::Vector(VectorOp::TransferRead(_)) => vec![1, rank(0), 1],
            Self::Vector(VectorOp::TransferWrite(_)) => vec![1, 1, rank(1)],
            Self::Scf(ScfOp::Parallel) => {
                vec![
                    regions
                        .first()
                        .and_then(|region| region.blocks.first())
                        .map_or(0, |body| body.arguments.len());
                    3
                ]
            }
            Self::Scf(ScfOp::Forall(ranges)) => parts(ranges).to_vec(),
            Self::Cf(CfOp::CondBr(arms)) => vec![1, arms[0].operands as usize],
            Self::Cf(CfOp::Switch(switch)) => vec![1, switch.default.operands as usize],
            _ => return None,
        };
        segments.push(operands.len().saturating_sub(segments.iter().sum()));
        Some(segments)
    }
}
