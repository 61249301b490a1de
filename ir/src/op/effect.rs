//! What an op may do to memory, and where the buffers that it defines come from.

use super::{AffineOp, CfOp, FuncOp, MemRefOp, Op, OpKind, ScfOp, VectorOp};
use crate::{Text, Value, Values};

/// One thing that an op may do. A buffer that an op defines without `Allocate`, `Forward`, `Global`
/// or `Call`, such as a loaded one, may be any buffer that has escaped.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect<'a> {
    /// It reads cells of the buffer.
    Read(Value),
    /// It writes cells of the buffer.
    Write(Value),
    /// It frees the buffer.
    Free(Value),
    /// From now on the buffer can be reached without a value that names it.
    Escape(Value),
    /// The buffers that it defines are new.
    Allocate,
    /// The buffers that it defines, its regions' arguments included, are its operands, what its regions
    /// yield, views of those, or new.
    Forward,
    /// Its result is the global of this name.
    Global(&'a Text),
    /// It does what the function of this name does with its operands.
    Call(&'a Text),
    /// Its place among the ops that have this effect can be observed.
    Ordered,
    /// It may do anything, now or later, to what it and its regions use and to all that has escaped.
    Unknown,
}

impl Op {
    /// Reports what the op may do, but not what the ops in its regions do. The op must be valid.
    #[doc(hidden)]
    pub fn effects<'a>(&'a self, values: &Values, report: &mut dyn FnMut(Effect<'a>)) {
        use Effect::*;
        let at = |place: usize| self.operands[place];
        let effects: &[Effect] = match &self.kind {
            OpKind::Constant(..) | OpKind::Poison | OpKind::Undef => &[],
            OpKind::Module(_) | OpKind::Func(_) | OpKind::Global(_) | OpKind::Unknown(_) => &[Unknown],
            OpKind::Compute(..) => &[Forward],
            OpKind::Affine(op) => {
                use AffineOp::*;
                match op {
                    For(_) | Parallel(_) | If(_) => &[Forward],
                    Load(_) | VectorLoad(_) => &[Read(at(0))],
                    Store(_) | VectorStore(_) => &[Write(at(1)), Escape(at(0))],
                    DmaStart(_) | DmaWait(_) => &[Unknown],
                    Yield | Apply(_) | Min(_) | Max(_) | Prefetch(..) => &[],
                    Linearize { .. } | Delinearize { .. } => &[],
                }
            }
            OpKind::MemRef(op) => {
                use MemRefOp::*;
                match op {
                    Alloc | Alloca => &[Allocate],
                    Realloc => &[Read(at(0)), Free(at(0)), Forward],
                    Dealloc => &[Free(at(0))],
                    Clone => &[Read(at(0)), Forward],
                    GetGlobal(name) => &[Global(name)],
                    Load => &[Read(at(0))],
                    Store => &[Write(at(1)), Escape(at(0))],
                    AtomicRmw(_) => &[Read(at(1)), Write(at(1))],
                    Copy => &[Read(at(0)), Write(at(1))],
                    DmaStart | DmaWait => &[Unknown],
                    Reshape => &[Read(at(1)), Forward],
                    ExtractAlignedPointer => &[Escape(at(0))],
                    AllocaScopeReturn | Prefetch(_) | Dim | Rank => &[],
                    AllocaScope | Cast | MemorySpaceCast | SubView(_) | ReinterpretCast(_) | View => {
                        &[Forward]
                    }
                    ExpandShape(_) | CollapseShape(_) | Transpose(_) => &[Forward],
                    ExtractStridedMetadata | AssumeAlignment(_) => &[Forward],
                }
            }
            OpKind::Vector(op) => {
                use VectorOp::*;
                match op {
                    Print(_) => &[Ordered],
                    Load | MaskedLoad | TransferRead(_) => &[Read(at(0))],
                    Store | TransferWrite(_) => &[Write(at(1))],
                    MaskedStore => &[Write(at(0))],
                    Broadcast | Extract(_) | Insert(_) | FromElements | ShapeCast | Transpose(_) => &[],
                    Shuffle(_) | Step | Fma | Reduction(..) | CreateMask | ConstantMask(_) | Mask | Yield => {
                        &[]
                    }
                }
            }
            OpKind::Scf(op) => {
                use ScfOp::*;
                match op {
                    For { .. } | If | While | Parallel | Reduce | Forall(_) => &[Forward],
                    ExecuteRegion | IndexSwitch(_) => &[Forward],
                    Condition | ReduceReturn | InParallel | Yield => &[],
                }
            }
            OpKind::Cf(CfOp::Assert(_)) => &[Ordered],
            OpKind::Cf(CfOp::Br(_) | CfOp::CondBr(_) | CfOp::Switch(_)) => &[],
            OpKind::Call(FuncOp::Call(name)) => &[Call(name)],
            OpKind::Call(FuncOp::CallIndirect) => &[Unknown],
            OpKind::Call(FuncOp::Constant(_) | FuncOp::Return) => &[],
        };
        for &effect in effects {
            match effect {
                Read(value) | Write(value) | Escape(value) if values.ty(value).as_memref().is_none() => {}
                _ => report(effect),
            }
        }
    }
}
