//! The names of ops.

use super::{AffineOp, CfOp, Compute, ConstantOp, FuncOp, MemRefOp, Op, OpKind, ScfOp, UnknownOp, VectorOp};

/// Spells each kind once. The `plain` ones have no properties, so that a name alone makes them.
macro_rules! names {
    ($($group:ident($dialect:ident) {
        plain { $($plain:ident = $plain_name:literal),* $(,)? }
        $($other:ident = $other_name:literal),* $(,)?
    })*) => {
        impl OpKind {
            /// The op's full name, such as `affine.for`.
            pub fn name(&self) -> &str {
                match self {
                    Self::Module(_) => "builtin.module",
                    Self::Func(_) => "func.func",
                    Self::Global(_) => "memref.global",
                    Self::Constant(ConstantOp::Arith, _) => "arith.constant",
                    Self::Constant(ConstantOp::Index, _) => "index.constant",
                    Self::Constant(ConstantOp::IndexBool, _) => "index.bool.constant",
                    Self::Constant(ConstantOp::Llvm, _) => "llvm.mlir.constant",
                    Self::Poison => "ub.poison",
                    Self::Undef => "llvm.mlir.undef",
                    Self::Compute(compute, _) => compute.name(),
                    Self::Unknown(unknown) => &unknown.name,
                    $(
                        $(Self::$group($dialect::$plain) => $plain_name,)*
                        $(Self::$group($dialect::$other { .. }) => $other_name,)*
                    )*
                }
            }

            pub(crate) fn plain(name: &str) -> Option<Self> {
                Some(match name {
                    "ub.poison" => Self::Poison,
                    "llvm.mlir.undef" => Self::Undef,
                    $($($plain_name => Self::$group($dialect::$plain),)*)*
                    _ => return None,
                })
            }
        }
    };
}

names! {
    Affine(AffineOp) {
        plain { Yield = "affine.yield" }
        For = "affine.for", Parallel = "affine.parallel", If = "affine.if", Apply = "affine.apply",
        Min = "affine.min", Max = "affine.max", Load = "affine.load", Store = "affine.store",
        VectorLoad = "affine.vector_load", VectorStore = "affine.vector_store",
        Prefetch = "affine.prefetch", DmaStart = "affine.dma_start", DmaWait = "affine.dma_wait",
        Linearize = "affine.linearize_index", Delinearize = "affine.delinearize_index",
    }
    MemRef(MemRefOp) {
        plain {
            Alloc = "memref.alloc", Alloca = "memref.alloca", AllocaScope = "memref.alloca_scope",
            AllocaScopeReturn = "memref.alloca_scope.return", Realloc = "memref.realloc",
            Dealloc = "memref.dealloc", Clone = "bufferization.clone", Load = "memref.load",
            Store = "memref.store", Copy = "memref.copy", DmaStart = "memref.dma_start",
            DmaWait = "memref.dma_wait", Dim = "memref.dim", Rank = "memref.rank", Cast = "memref.cast",
            MemorySpaceCast = "memref.memory_space_cast", View = "memref.view", Reshape = "memref.reshape",
            ExtractStridedMetadata = "memref.extract_strided_metadata",
            ExtractAlignedPointer = "memref.extract_aligned_pointer_as_index",
        }
        GetGlobal = "memref.get_global", AtomicRmw = "memref.atomic_rmw", Prefetch = "memref.prefetch",
        SubView = "memref.subview", ReinterpretCast = "memref.reinterpret_cast",
        ExpandShape = "memref.expand_shape", CollapseShape = "memref.collapse_shape",
        Transpose = "memref.transpose", AssumeAlignment = "memref.assume_alignment",
    }
    Vector(VectorOp) {
        plain {
            Load = "vector.load", Store = "vector.store", MaskedLoad = "vector.maskedload",
            MaskedStore = "vector.maskedstore", Broadcast = "vector.broadcast",
            FromElements = "vector.from_elements", ShapeCast = "vector.shape_cast", Step = "vector.step",
            Fma = "vector.fma", CreateMask = "vector.create_mask", Mask = "vector.mask", Yield = "vector.yield",
        }
        Print = "vector.print", TransferRead = "vector.transfer_read", TransferWrite = "vector.transfer_write",
        Extract = "vector.extract", Insert = "vector.insert", Transpose = "vector.transpose",
        Shuffle = "vector.shuffle", Reduction = "vector.reduction", ConstantMask = "vector.constant_mask",
    }
    Scf(ScfOp) {
        plain {
            If = "scf.if", While = "scf.while", Condition = "scf.condition", Parallel = "scf.parallel",
            Reduce = "scf.reduce", ReduceReturn = "scf.reduce.return", InParallel = "scf.forall.in_parallel",
            ExecuteRegion = "scf.execute_region", Yield = "scf.yield",
        }
        For = "scf.for", Forall = "scf.forall", IndexSwitch = "scf.index_switch",
    }
    Cf(CfOp) {
        plain {}
        Br = "cf.br", CondBr = "cf.cond_br", Switch = "cf.switch", Assert = "cf.assert",
    }
    Call(FuncOp) {
        plain { CallIndirect = "func.call_indirect", Return = "func.return" }
        Call = "func.call", Constant = "func.constant",
    }
}

impl OpKind {
    /// Whether it is known to end a block.
    pub fn is_terminator(&self) -> bool {
        use ScfOp::{Condition, InParallel, Reduce, ReduceReturn, Yield};
        matches!(
            self,
            Self::Affine(AffineOp::Yield)
                | Self::Call(FuncOp::Return)
                | Self::Scf(Yield | Condition | Reduce | ReduceReturn | InParallel)
                | Self::Cf(CfOp::Br(_) | CfOp::CondBr(_) | CfOp::Switch(_))
                | Self::MemRef(MemRefOp::AllocaScopeReturn)
                | Self::Vector(VectorOp::Yield)
        )
    }
}

impl Op {
    /// The op's full name, such as `affine.for`.
    pub fn name(&self) -> &str {
        self.kind.name()
    }
}

impl UnknownOp {
    /// Whether it is in one of MLIR's own dialects, where it may have traits that cannot be seen here.
    pub(crate) fn is_in_mlir(&self) -> bool {
        const DIALECTS: &str = "acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bufferization builtin cf \
            complex dlti emitc func gpu index irdl linalg llvm math memref mesh ml_program mpi nvgpu nvvm omp pdl \
            pdl_interp ptr quant rocdl scf shape shard smt sparse_tensor spirv tensor tosa transform ub vector \
            wasmssa x86vector xegpu xevm";
        self.name.split_once('.').is_some_and(|(own, _)| DIALECTS.split(' ').any(|dialect| dialect == own))
    }
}

impl Compute {
    /// Whether its custom form ends in `: from to to`.
    pub(crate) fn is_cast(self) -> bool {
        use Compute::*;
        matches!(self, ExtSI | ExtUI | TruncI | ExtF | TruncF(_) | SIToFP | UIToFP | FPToSI | FPToUI)
            || matches!(self, IndexCast | IndexCastUI | Bitcast | IndexCastS | IndexCastU)
    }
}
