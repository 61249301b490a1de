//! Why a run ended early, and where.

use std::fmt;

use affirun_ir::{Position, Text};

use crate::OpId;

/// Why and where a run stopped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{reason}{location}")]
#[non_exhaustive]
pub struct EarlyStop {
    /// Why.
    pub reason: Reason,
    /// Where. It has no frames if the run never began.
    pub location: Location,
}

impl EarlyStop {
    /// Whether a `cf.assert` failed. Unlike other stops, that is behaviour which a transform must keep.
    pub fn is_abort(&self) -> bool {
        matches!(self.reason, Reason::Undefined(UndefinedBehaviour::Assertion(_)))
    }
}

/// Whose fault a stop is.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The program's.
    #[error("undefined behaviour: {0}")]
    Undefined(UndefinedBehaviour),
    /// The interpreter's: it does not know what this means.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// Nobody's: the run needs more than it was allowed.
    #[error("{0}")]
    Limit(Limit),
    /// The caller's: the entry, an argument or a stub does not fit the program.
    #[error("{0}")]
    BadInput(String),
    /// A proof's run needed to know a value that depends on the buffers' contents or on a stub.
    #[error("{0} depends on data")]
    DataDependent(Use),
}

/// What a program did that has no meaning.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum UndefinedBehaviour {
    #[error("index {indices:?} is outside the shape {shape:?} of {buffer}")]
    OutOfBounds { indices: Vec<i64>, shape: Vec<i64>, buffer: Provenance },
    #[error(
        "index {indices:?} of a view of shape {shape:?} is at byte {address}, \
         outside the {bytes} bytes of {buffer}"
    )]
    OutsideAllocation { indices: Vec<i64>, shape: Vec<i64>, address: i64, bytes: u64, buffer: Provenance },
    #[error("{buffer} is used after it was freed{}", At(*.freed))]
    UseAfterFree { buffer: Provenance, freed: Position },
    #[error("{buffer} is freed again after it was freed{}", At(*.freed))]
    DoubleFree { buffer: Provenance, freed: Position },
    #[error("{buffer} cannot be freed")]
    BadFree { buffer: Provenance },
    #[error("a store to {buffer}, which is constant")]
    StoreToConstant { buffer: Provenance },
    #[error("integer division by zero")]
    DivisionByZero,
    #[error("division of the least integer by -1")]
    DivisionOverflow,
    #[error("the affine divisor {0} is below 1")]
    AffineDivisor(i64),
    #[error("an affine expression overflows")]
    AffineOverflow,
    #[error("an undefined value is used as {0}")]
    UndefinedValue(Use),
    #[error("assertion failed: {0}")]
    Assertion(Text),
    /// A size of a shaped operand that does not fit the op or another operand.
    #[error("{what} is {size}, where {needed}{} is needed", if *.or_more { " or more" } else { "" })]
    SizeMismatch { what: String, size: i64, needed: i64, or_more: bool },
    /// A size, step, cast or reshape that breaks what its op requires.
    #[error("{0}")]
    BrokenPromise(String),
    #[error("index {indices:?} of {buffer} is also {} in another iteration of the parallel loop{}{}",
        if *.other_writes { "written" } else { "read" }, At(*.parallel),
        if .other.line == 0 { String::new() } else { format!(", by the op{}", At(*.other)) })]
    Race { indices: Vec<i64>, buffer: Provenance, other: Position, other_writes: bool, parallel: Position },
    #[error("index {indices:?} of {buffer} is in use by the unfinished DMA transfer{}", At(*.dma))]
    DmaRace { indices: Vec<i64>, buffer: Provenance, dma: Position },
}

/// A place where a value must be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Use {
    #[error("a branch condition")]
    Condition,
    #[error("a loop bound")]
    Bound,
    #[error("an address")]
    Address,
    #[error("a size")]
    Size,
    #[error("a divisor")]
    Divisor,
    #[error("a callee")]
    Callee,
}

/// Where an allocation came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provenance {
    /// The entry function's argument of this number; the first, if several share the allocation.
    Argument(usize),
    /// The global of this name.
    Global(Text),
    /// The `memref.alloc`, `memref.realloc`, `bufferization.clone` or stubbed call that stands here.
    Heap(Position),
    /// The `memref.alloca` that stands here.
    Stack(Position),
    /// The op that stands here made it, to hold a tensor.
    Tensor(Position),
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(number) => write!(f, "argument {number}"),
            Self::Global(name) => write!(f, "the global @{name}"),
            Self::Heap(position) => write!(f, "the buffer allocated{}", At(*position)),
            Self::Tensor(position) => write!(f, "the tensor made{}", At(*position)),
            Self::Stack(position) => write!(f, "the stack buffer allocated{}", At(*position)),
        }
    }
}

/// How much a run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Ops executed. An op that handles many cells or lanes counts once for each.
    pub steps: u64,
    /// Bytes of touched memory, live values, trace and printed text.
    pub memory: u64,
    /// Calls in progress.
    pub call_depth: usize,
    /// Distinct terms in the two runs of a proof.
    pub terms: usize,
    /// As [`Execution::work`](crate::Execution::work) counts it.
    #[doc(hidden)]
    pub work: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 1_000_000_000,
            memory: 768 << 20,
            call_depth: 100_000,
            terms: 4_000_000,
            work: u64::MAX,
        }
    }
}

/// The one of the [`Limits`] that was reached, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Limit {
    #[error("the limit of {0} steps was reached")]
    Steps(u64),
    #[error("the limit of {0} bytes of memory was reached")]
    Memory(u64),
    #[error("the limit of {0} nested calls was reached")]
    CallDepth(usize),
    #[error("the limit of {0} terms was reached")]
    Terms(usize),
    #[doc(hidden)]
    #[error("the run would cost more than {0} steps")]
    Work(u64),
}

/// A moment in a run: the op being executed, and the calls and loops around it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The calls in progress, innermost first; at most the innermost 32.
    pub frames: Vec<Frame>,
}

/// Where one function is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub function: Text,
    /// Whether the function, and so the positions, belong to the module of stub bodies.
    pub in_stub: bool,
    /// The op.
    pub op: OpId,
    /// Where the op stands.
    pub position: Position,
    /// The induction variables around the op, outermost first.
    pub loops: Vec<LoopValue>,
}

/// An induction variable and its value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopValue {
    /// Its name without `%`; `iv` and its depth if it has none.
    pub name: String,
    /// Where its loop stands.
    pub position: Position,
    /// Its value.
    pub value: i64,
}

impl Location {
    /// Where the op that was being executed stands.
    pub fn position(&self) -> Position {
        self.frames.first().map(|frame| frame.position).unwrap_or_default()
    }
}

/// One indented line for each frame, each after a line break.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frames.iter().try_for_each(|frame| write!(f, "\n  {frame}"))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stub = if self.in_stub { "the stub " } else { "" };
        write!(f, "in {stub}@{}{}", self.function, At(self.position))?;
        for (depth, value) in self.loops.iter().enumerate() {
            write!(f, "{}{value}", if depth == 0 { " with " } else { ", " })?;
        }
        Ok(())
    }
}

impl fmt::Display for LoopValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{} = {}", self.name, self.value)
    }
}

/// " at line:column", or nothing for an op that was not parsed from text.
struct At(Position);

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Position { line: 0, .. } => Ok(()),
            Position { line, column } => write!(f, " at {line}:{column}"),
        }
    }
}

/// A [`Reason`] on its way out of the machine, boxed so that results stay small.
#[derive(Debug)]
pub(crate) struct Halt(Box<Reason>);

pub(crate) type Fallible<T = ()> = Result<T, Halt>;

impl Halt {
    pub fn at(self, location: Location) -> EarlyStop {
        EarlyStop { reason: *self.0, location }
    }

    pub fn unsupported(what: impl Into<String>) -> Self {
        Reason::Unsupported(what.into()).into()
    }

    pub fn bad_input(what: impl Into<String>) -> Self {
        Reason::BadInput(what.into()).into()
    }

    pub fn broken(promise: impl Into<String>) -> Self {
        UndefinedBehaviour::BrokenPromise(promise.into()).into()
    }
}

impl From<Reason> for Halt {
    #[cold]
    fn from(reason: Reason) -> Self {
        Self(Box::new(reason))
    }
}

impl From<UndefinedBehaviour> for Halt {
    fn from(behaviour: UndefinedBehaviour) -> Self {
        Reason::Undefined(behaviour).into()
    }
}

impl From<Limit> for Halt {
    fn from(limit: Limit) -> Self {
        Reason::Limit(limit).into()
    }
}
