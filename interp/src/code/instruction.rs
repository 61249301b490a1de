//! The flat form that a function is lowered to.
//!
//! Lowering removes regions, so that running needs no recursion, and gives every value its registers.
//! It does not decide what ops mean: the dialects read that from the ops themselves.

use std::ops::Range;

use affirun_ir::{AffineMap, MemRefType, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::OpId;

/// A register, counted from the start of its frame.
pub(crate) type Register = u32;

/// How a sequential loop's progress lies in registers.
pub(crate) struct Counter;

impl Counter {
    /// The trips that are left, the current one included.
    pub const LEFT: usize = 0;
    pub const STEP: usize = 1;
    pub const LEN: u32 = 2;
}

/// A place in the code, as an index into [`Code::labels`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label(pub u32);

#[derive(Default)]
pub(crate) struct Code {
    pub instructions: Vec<Instruction>,
    /// For each instruction, the op that it belongs to, and whether it is that op's first.
    pub ops: Vec<(OpId, bool)>,
    pub labels: Vec<u32>,
    /// Where the registers of each value begin, and then where those of the last one end.
    pub registers: Vec<Register>,
    /// How many registers a call needs.
    pub frame: u64,
    pub elements: Vec<Element>,
    /// For each tensor, the type of the row-major buffer that could hold it.
    pub tensors: FxHashMap<Value, MemRefType>,
    /// The tensors that an op may take for its own, since nothing uses them afterwards.
    pub consumed: FxHashSet<(OpId, Value)>,
}

impl Code {
    #[inline(always)]
    pub fn register(&self, value: Value) -> Register {
        self.registers[value.index()]
    }

    /// One register for a scalar, one for each lane of a vector, a descriptor for a memref or tensor.
    #[inline]
    pub fn registers_of(&self, value: Value) -> Range<usize> {
        self.registers[value.index()] as usize..self.registers[value.index() + 1] as usize
    }

    #[inline(always)]
    pub fn target(&self, label: Label) -> usize {
        self.labels[label.0 as usize] as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Instruction {
    /// Executes the op.
    Op,
    /// Goes on with the op after one of its regions has run.
    Resume,
    /// Executes the op, which picks one of the consecutive labels from `first` on.
    Choose { first: Label },
    /// Executes the op, which begins a sequential loop and sets its [`Counter`].
    EnterLoop { counter: Register, exit: Label },
    /// Executes the op, which begins a parallel loop.
    EnterParallel { exit: Label },
    /// Begins a loop of a [`Nest`], which has as many trips as a register says.
    Count { variable: Register, trips: Register, counter: Register, exit: Label },
    /// Loads the one of [`Code::elements`] that has this number.
    Load(u32),
    /// Stores it.
    Store(u32),
    /// Ends a trip of a sequential loop.
    Repeat(Repeat),
    /// Ends an iteration of a parallel loop, which took `steps`.
    RepeatParallel { body: u32, steps: u32 },
    /// Enters a block, and counts its ops as steps.
    Charge(u32),
    /// Copies consecutive registers.
    Copy { from: Register, to: Register, len: u32 },
    /// Copies a tensor's descriptor, which gives the tensor one more holder.
    Share { from: Register, to: Register, len: u32 },
    /// Lets go of the tensor whose descriptor begins here, if there is one.
    Release(Register),
    /// Goes to the label.
    Jump(Label),
    /// Goes on if the condition is true, and to the label if not.
    Branch { condition: Value, otherwise: Label },
    /// Begins a scope whose `memref.alloca`s end with it.
    EnterScope,
    /// Ends the innermost scope.
    LeaveScope,
    /// The end of a block whose terminator is not known.
    DeadEnd,
}

/// The end of a trip of a sequential loop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Repeat {
    pub variable: Register,
    /// The bits that the variable has.
    pub mask: u64,
    pub counter: Register,
    /// The first instruction of the body.
    pub body: u32,
    /// What a trip costs.
    pub steps: u32,
}

/// The loops of an op that visits each point of a box, in row-major order.
#[derive(Clone, Copy)]
pub(crate) struct Nest {
    /// The first of the loops' variables. Their trip counts follow the last.
    pub first: Register,
    pub rank: u32,
}

impl Nest {
    pub fn variables(self) -> Range<Register> {
        self.first..self.first.saturating_add(self.rank)
    }

    pub fn trips(self) -> Range<Register> {
        self.variables().end..self.variables().end.saturating_add(self.rank)
    }
}

/// The element of a tensor or memref that a point of a nest maps to, and the value that it is or becomes.
pub(crate) struct Element {
    pub value: Value,
    pub shaped: Value,
    pub map: AffineMap,
    pub nest: Nest,
}
