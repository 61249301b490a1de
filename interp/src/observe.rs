//! Watching a run.

use std::fmt;

use affirun_ir::{Func, Op, Text, Type, Value};

use crate::{AllocationId, Location, OpId, Openness, Provenance};

/// Is told what a run does as it goes. An observed run takes no fast path.
#[allow(unused_variables)]
pub trait Observer {
    /// An op is about to be executed.
    fn op(&mut self, place: &Place<'_>) {}

    /// An iteration of the loop at `place` begins; its own induction variables are the last of the place's.
    fn iteration(&mut self, place: &Place<'_>) {}

    /// A cell was read or written, whether by a load, a store, a copy, a print or a stub.
    fn access(&mut self, access: &Access<'_>, place: &Place<'_>) {}

    /// The event that has this number in the trace is recorded. What its stub writes comes next.
    fn event(&mut self, number: usize, place: &Place<'_>) {}
}

/// A read or write of one cell, or of one lane of a cell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access<'a> {
    /// Whether it is a write.
    pub is_write: bool,
    /// The allocation.
    pub allocation: AllocationId,
    /// Where the allocation came from.
    pub source: &'a Provenance,
    /// How many bytes into the allocation the cell is.
    pub address: u64,
    /// The cell's indices in the memref that was used, which may be a view.
    pub indices: &'a [i64],
    /// The sizes of that memref.
    pub shape: &'a [i64],
    /// The cell's type.
    pub element: Type,
    /// The bits that were read or written; `None` if undefined.
    pub bits: Option<u64>,
    /// For an op that visits the points of a box: the value that is loaded or stored, and the tensor or memref.
    pub operands: Option<(Value, Value)>,
}

/// Where a run is. Nothing is worked out until it is asked for.
pub type Place<'a> = dyn Whereabouts + 'a;

/// What can be asked of a [`Place`].
pub trait Whereabouts {
    /// The op's id in its program.
    fn id(&self) -> OpId;

    /// The op.
    fn op(&self) -> &Op;

    /// The function that the op stands in.
    fn func(&self) -> &Func;

    /// The induction variables around the op in its function, outermost first.
    fn loop_values(&self) -> Vec<i64>;

    /// The bits that a scalar value of the function has now; `None` if it is undefined.
    fn bits(&self, value: Value) -> Option<u64>;

    /// The op with its named loop values and the calls that led to it.
    fn location(&self) -> Location;
}

/// One scalar of an [`Execution`](crate::Execution). `cell` is a position in a buffer or vector, or 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields index the outcome's lists")]
pub enum Observed {
    /// Part of a result.
    Result { result: usize, cell: u64 },
    /// Part of an argument at the end.
    Argument { argument: usize, cell: u64 },
    /// Part of a global at the end.
    Global { name: Text, cell: u64 },
    /// Part of an operand in the trace.
    Event { event: usize, operand: usize, cell: u64 },
    /// The undefined value whose use stopped the run.
    Stop,
}

impl Observed {
    /// Another cell of the same whole.
    pub(crate) fn at(mut self, position: u64) -> Self {
        if let Self::Result { cell, .. }
        | Self::Argument { cell, .. }
        | Self::Global { cell, .. }
        | Self::Event { cell, .. } = &mut self
        {
            *cell = position;
        }
        self
    }

    /// The name of what it is a part of.
    pub(crate) fn whole(&self) -> String {
        match self {
            Self::Result { result, .. } => format!("result {result}"),
            Self::Argument { argument, .. } => format!("argument {argument}"),
            Self::Global { name, .. } => format!("the global @{name}"),
            Self::Event { event, operand, .. } => format!("operand {operand} of call {event}"),
            Self::Stop => "the value that stopped the run".into(),
        }
    }
}

impl fmt::Display for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result { cell, .. }
            | Self::Argument { cell, .. }
            | Self::Global { cell, .. }
            | Self::Event { cell, .. }
                if *cell > 0 =>
            {
                write!(f, "cell {cell} of {}", self.whole())
            }
            _ => f.write_str(&self.whole()),
        }
    }
}

/// What depends, in one run, on something that MLIR leaves open.
#[derive(Clone, Debug, Default)]
pub struct OpenValues {
    /// The observed values that do, NaNs aside.
    pub values: Vec<Observed>,
    /// Whether the path of the run does.
    pub steers: bool,
}

/// Where a value became undefined, or became one of several that MLIR allows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Origin {
    /// What happened.
    pub cause: Cause,
    /// Where.
    pub location: Location,
}

/// What made a value undefined or open.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// A cell that nothing had stored was read.
    NeverStored {
        /// The cell's indices in the memref that was used.
        indices: Vec<i64>,
        /// Where its allocation came from.
        buffer: Provenance,
    },
    /// The op gave poison: it is `ub.poison`, or it broke a promise or left a range.
    Poison,
    /// The op gave one of several results that MLIR allows.
    Open(Openness),
}
