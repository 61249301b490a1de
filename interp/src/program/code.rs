//! The flat form that a function is lowered to.
//!
//! Lowering removes regions, so that running needs no recursion, and gives every value its registers.
//! It does not decide what ops mean: the machine reads that from the ops themselves.

use std::ops::Range;

use affirun_ir::{AffineExpr, Value};

use super::OpId;
use crate::format::Width;
use crate::scalar::Operation;

/// A register, counted from the start of its frame.
pub(crate) type Register = u32;

/// The register that always holds 0.
pub(crate) const ZERO: Register = 0;

/// How a sequential loop's progress lies in registers.
pub(crate) struct Counter;

impl Counter {
    /// The trips that are left, the current one included.
    pub const LEFT: usize = 0;
    pub const STEP: usize = 1;
    /// Strips are not tried while more trips than this are left.
    pub const NEXT_STRIP: usize = 2;
    pub const LEN: u32 = 3;
}

/// The fewest trips that repay the checks which come before a strip.
pub(crate) const LEAST_TRIPS: u64 = 32;

/// A place in the code, as an index into [`Code::labels`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label(pub u32);

#[derive(Default)]
pub(crate) struct Code<'m> {
    pub instructions: Vec<Instruction<'m>>,
    /// For each instruction, the op that it belongs to, and whether it is that op's first.
    pub ops: Vec<(OpId, bool)>,
    pub labels: Vec<u32>,
    /// Where the registers of each value begin, and then where those of the last one end.
    pub registers: Vec<Register>,
    /// How many registers a call needs.
    pub frame: u64,
}

impl Code<'_> {
    #[inline(always)]
    pub fn register(&self, value: Value) -> Register {
        self.registers[value.index()]
    }

    /// One register for a scalar, one for each lane of a vector, a descriptor for a memref.
    #[inline]
    pub fn registers_of(&self, value: Value) -> Range<usize> {
        self.registers[value.index()] as usize..self.registers[value.index() + 1] as usize
    }

    #[inline(always)]
    pub fn target(&self, label: Label) -> usize {
        self.labels[label.0 as usize] as usize
    }
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Instruction<'m> {
    /// Executes the op, which has no regions.
    Op,

    // These stand for `Op`, with what its common case needs worked out beforehand.
    Constant {
        result: Register,
        bits: u64,
    },
    AddF32(Binary),
    SubF32(Binary),
    MulF32(Binary),
    DivF32(Binary),
    AddF64(Binary),
    SubF64(Binary),
    MulF64(Binary),
    DivF64(Binary),
    /// With the mask of the result's bits.
    AddI(Binary, u64),
    SubI(Binary, u64),
    MulI(Binary, u64),
    Compute {
        operation: Operation,
        operands: [Register; 3],
        result: Register,
    },
    Apply(Formula<'m>),
    Load1(Access<1>),
    Load2(Access<2>),
    Load(Box<Access>),
    Store1(Access<1>),
    Store2(Access<2>),
    Store(Box<Access>),
    /// Works out a subscript for the access that follows, or leaves it undefined.
    Subscript(Formula<'m>),

    /// Counts the ops of a block as steps.
    Charge(u32),
    Copy {
        from: Register,
        to: Register,
        len: u32,
    },
    Jump(Label),
    /// Goes on if the condition is true, and to the label if not.
    Branch {
        condition: Value,
        otherwise: Label,
    },
    /// Goes on if the `affine.if`'s set holds, and to the label if not.
    Guard {
        otherwise: Label,
    },
    /// Goes to the first label by default, and to those after it for the op's cases.
    Switch {
        first: Label,
    },
    /// Begins a sequential loop, and sets its [`Counter`].
    EnterLoop {
        counter: Register,
        exit: Label,
    },
    /// Begins the body of an innermost loop that may be long. It means nothing, but lets `strip` take over.
    Strips {
        counter: Register,
    },
    /// Ends an iteration, which took `steps`.
    Repeat {
        variable: Register,
        mask: u64,
        counter: Register,
        body: u32,
        steps: u32,
    },
    EnterParallel {
        exit: Label,
    },
    RepeatParallel {
        body: u32,
        steps: u32,
    },
    /// Begins a scope whose `memref.alloca`s end at the matching `LeaveScope`.
    EnterScope,
    LeaveScope,
    /// The end of a block whose terminator is not known.
    DeadEnd,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Binary {
    pub left: Register,
    pub right: Register,
    pub result: Register,
}

#[derive(Debug)]
pub(crate) struct Formula<'m> {
    pub expr: &'m AffineExpr,
    pub dims: u32,
    pub inputs: &'m [Value],
    pub result: Register,
}

/// The highest rank that an [`Access`] has room for.
pub(crate) const MAX_RANK: usize = 8;

/// A load or store of a scalar.
#[derive(Debug)]
pub(crate) struct Access<const ROOM: usize = MAX_RANK> {
    pub memref: Register,
    pub value: Register,
    pub width: Width,
    pub rank: u8,
    pub subscripts: [Subscript; ROOM],
}

/// A register plus a constant.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Subscript {
    pub register: Register,
    pub plus: i32,
}

impl Access {
    /// The access with room for exactly its rank.
    pub fn narrow<const RANK: usize>(&self) -> Access<RANK> {
        let Self { memref, value, width, rank, subscripts } = *self;
        Access { memref, value, width, rank, subscripts: std::array::from_fn(|dim| subscripts[dim]) }
    }
}
