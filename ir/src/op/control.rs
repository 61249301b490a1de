//! Control flow: the `func`, `scf` and `cf` dialects.

use std::sync::Arc;

use crate::{BlockId, Text};

/// An op of the `func` dialect that stands in a body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum FuncOp {
    /// `func.call` of the named function: the arguments.
    Call(Text),
    /// `func.call_indirect`: the callee, the arguments.
    CallIndirect,
    /// `func.constant`: the named function as a value.
    Constant(Text),
    /// `func.return`.
    Return,
}

/// An op of the `scf` dialect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ScfOp {
    /// `scf.for`: lower bound, upper bound, step, initial `iter_args`.
    For {
        /// Whether the bounds are compared as unsigned.
        unsigned: bool,
    },
    /// `scf.if`: the condition. It has two regions; the second may have no block.
    If,
    /// `scf.while`: the initial values. Its regions are "before" and "after".
    While,
    /// `scf.condition`: the condition, the forwarded values.
    Condition,
    /// `scf.parallel`: lower bounds, upper bounds and steps (one for each body argument), initial values.
    Parallel,
    /// `scf.reduce`, which ends a parallel body: the values, each with a region that combines two.
    Reduce,
    /// `scf.reduce.return`.
    ReduceReturn,
    /// `scf.forall` without shared outputs: the dynamic ones among lower bounds, upper bounds and steps,
    /// which stand in the slice's offsets, sizes and strides.
    Forall(Arc<super::Slice>),
    /// `scf.forall.in_parallel`, which ends a `forall` body. Its region has one empty block.
    InParallel,
    /// `scf.execute_region`.
    ExecuteRegion,
    /// `scf.index_switch`: the selector. Its regions are the default, then one for each case.
    IndexSwitch(Arc<[i64]>),
    /// `scf.yield`.
    Yield,
}

/// An op of the `cf` dialect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CfOp {
    /// `cf.br`: the block's arguments.
    Br(BlockId),
    /// `cf.cond_br`: the condition, the true successor's arguments, the false one's.
    CondBr([Successor; 2]),
    /// `cf.switch`: the selector, the default's arguments, each case's arguments.
    Switch(Arc<Switch>),
    /// `cf.assert` with its message: the condition.
    Assert(Text),
}

/// Where a branch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor {
    /// The block.
    pub block: BlockId,
    /// How many of the op's operands it is handed.
    pub operands: u32,
}

/// The arms of a `cf.switch`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Switch {
    /// Where it goes when no case matches.
    pub default: Successor,
    /// The zero-extended bits of each case, and where it goes.
    pub cases: Vec<(u64, Successor)>,
}
