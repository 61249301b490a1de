//! What comes out of a run.

use affirun_ir::{Position, Text, Type};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::attributes::CallAttributes;
use crate::domain::{Concrete, Domain};
use crate::memory::Snapshot;
use crate::openness::{Liberties, unlicensed};
use crate::{Buffer, EarlyStop, Element, OpId, Openness};

/// Everything that a run was seen to do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// Why it ended early, if it did. There are then no results, and the rest is as it was at the stop.
    pub stop: Option<EarlyStop>,
    /// What the function returned.
    pub results: Vec<Datum>,
    /// Every argument as it was at the end.
    pub arguments: Vec<Datum>,
    /// The writable globals at the end, less private ones that nothing reads.
    pub globals: Vec<(Text, Buffer)>,
    /// The external calls and prints, in order.
    pub trace: Vec<Event>,
    /// What `mlir-runner` would have printed, with U+FFFD for bytes that are not UTF-8.
    pub printed: String,
    /// Those bytes, if there are any such.
    raw: Option<Vec<u8>>,
    /// How many ops were executed, as [`Limits::steps`](crate::Limits::steps) counts them.
    pub steps: u64,
    /// About how long the run took, in units of one step of the fast path. It does not depend on the machine.
    #[doc(hidden)]
    pub work: u64,
    /// The first thing that it did and that a strict reading of MLIR's documentation makes undefined.
    #[doc(hidden)]
    pub tolerated: Option<EarlyStop>,
    /// Each kind of result that MLIR leaves open and that the run met, with the first op that met it.
    pub open: Vec<(Openness, Position)>,
    /// The blocks that were entered, each by the id of its first op.
    #[doc(hidden)]
    pub blocks: FixedBitSet,
    liberties: Liberties,
}

impl Execution {
    /// The first use of a freedom that no value shows, and that this run makes and that of its source does not.
    #[doc(hidden)]
    pub fn unlicensed(&self, source: &Self) -> Option<(Openness, Position)> {
        unlicensed(&source.liberties, &self.liberties)
    }

    /// Exactly what `mlir-runner` would have printed.
    pub fn printed_bytes(&self) -> &[u8] {
        self.raw.as_deref().unwrap_or(self.printed.as_bytes())
    }
}

/// An observed value. Its bits are `None` where it is undefined.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Datum {
    /// An integer, index or float; a value of an unknown type is a 64-bit token.
    Scalar(Type, Option<u64>),
    /// A vector, with its lanes in row-major order, or a complex number, with its real and imaginary parts.
    Vector(Type, Vec<Option<u64>>),
    /// A memref or a tensor.
    Buffer(Buffer),
}

impl Datum {
    /// The scalar, if this is a defined one of a type that `T` stands for.
    pub fn to_scalar<T: Element>(&self) -> Option<T> {
        match self {
            Self::Scalar(ty, Some(bits)) if T::stands_for(ty) => Some(T::from_bits(*bits, ty)),
            _ => None,
        }
    }

    /// The buffer, if this is one.
    pub fn as_buffer(&self) -> Option<&Buffer> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            _ => None,
        }
    }
}

/// An external call, an unknown op or a print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// The name of the callee or op. That of a `vector.print` includes its string or punctuation.
    pub name: Text,
    /// Whether it is a built-in print, and not a stub.
    pub is_print: bool,
    /// The op.
    #[doc(hidden)]
    pub op: OpId,
    /// Where the op stands.
    pub position: Position,
    /// The operands as they were handed over, then the buffers that `retain` stubs have kept.
    pub operands: Vec<Datum>,
    /// The public globals, which the callee may read too.
    globals: Vec<Datum>,
    attributes: CallAttributes,
    overlaps: Vec<Overlap>,
}

impl Event {
    /// What [`Observed::Event`](crate::Observed::Event) numbers: the operands, and then the public globals.
    #[doc(hidden)]
    pub fn inputs(&self) -> impl Iterator<Item = &Datum> {
        self.operands.iter().chain(&self.globals)
    }
}

/// Two operands of a call that share memory which the callee may write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Overlap {
    pub earlier: usize,
    pub later: usize,
    /// The bytes from the first cell of the earlier one to that of the later.
    pub distance: i64,
}

/// A [`Datum`] over any kind of value.
#[derive(Clone)]
pub(crate) enum Seen<D: Domain> {
    Lanes(Type, SmallVec<[D::Scalar; 1]>),
    Buffer(Snapshot<D>),
}

/// An [`Event`] over any kind of value.
pub(crate) struct SeenEvent<D: Domain> {
    pub name: Text,
    pub is_print: bool,
    pub op: OpId,
    pub position: Position,
    /// The last `globals` of these are the public globals.
    pub operands: Vec<Seen<D>>,
    pub globals: usize,
    pub attributes: CallAttributes,
    pub overlaps: Vec<Overlap>,
}

/// An [`Execution`] over any kind of value.
#[derive(Default)]
pub(crate) struct Observations<D: Domain> {
    pub stop: Option<EarlyStop>,
    pub results: Vec<Seen<D>>,
    pub arguments: Vec<Seen<D>>,
    pub globals: Vec<(Text, Snapshot<D>)>,
    pub trace: Vec<SeenEvent<D>>,
    pub printed: Vec<u8>,
    pub steps: u64,
    pub work: u64,
    pub tolerated: Option<EarlyStop>,
    pub open: Vec<(Openness, Position)>,
    pub blocks: FixedBitSet,
    pub liberties: Liberties,
}

impl Seen<Concrete> {
    pub fn into_datum(self) -> Datum {
        match self {
            Self::Lanes(ty @ (Type::Vector(_) | Type::Complex(_)), lanes) => {
                Datum::Vector(ty, lanes.into_iter().map(Concrete::bits).collect())
            }
            Self::Lanes(ty, lanes) => Datum::Scalar(ty, Concrete::bits(lanes[0])),
            Self::Buffer(snapshot) => Datum::Buffer(Buffer(snapshot)),
        }
    }
}

impl Observations<Concrete> {
    pub fn into_execution(self) -> Execution {
        let data = |seen: Vec<Seen<Concrete>>| seen.into_iter().map(Seen::into_datum).collect();
        let event = |SeenEvent { name, is_print, op, position, operands, globals, attributes, overlaps }| {
            let mut operands: Vec<Datum> = data(operands);
            let globals = operands.split_off(operands.len() - globals);
            Event { name, is_print, op, position, operands, globals, attributes, overlaps }
        };
        let (printed, raw) = match String::from_utf8(self.printed) {
            Ok(printed) => (printed, None),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into(), Some(error.into_bytes())),
        };
        Execution {
            stop: self.stop,
            results: data(self.results),
            arguments: data(self.arguments),
            globals: self.globals.into_iter().map(|(name, snapshot)| (name, Buffer(snapshot))).collect(),
            trace: self.trace.into_iter().map(event).collect(),
            printed,
            raw,
            steps: self.steps,
            work: self.work,
            tolerated: self.tolerated,
            open: self.open,
            blocks: self.blocks,
            liberties: self.liberties,
        }
    }
}

impl Execution {
    /// What refinement looks at, in the form that is the same for every kind of value.
    pub(crate) fn observations(&self) -> Observations<Concrete> {
        let scalar = |bits: &Option<u64>| bits.map_or(Concrete::UNDEFINED, Concrete::known);
        let see = |datum: &Datum| match datum {
            Datum::Scalar(ty, bits) => Seen::Lanes(ty.clone(), [scalar(bits)].into()),
            Datum::Vector(ty, lanes) => Seen::Lanes(ty.clone(), lanes.iter().map(scalar).collect()),
            Datum::Buffer(buffer) => Seen::Buffer(buffer.0.clone()),
        };
        let event = |event: &Event| SeenEvent {
            name: event.name.clone(),
            operands: event.inputs().map(see).collect(),
            globals: event.globals.len(),
            overlaps: event.overlaps.clone(),
            attributes: event.attributes.clone(),
            is_print: event.is_print,
            op: event.op,
            position: event.position,
        };
        Observations {
            stop: self.stop.clone(),
            results: self.results.iter().map(see).collect(),
            arguments: self.arguments.iter().map(see).collect(),
            globals: self.globals.iter().map(|(name, buffer)| (name.clone(), buffer.0.clone())).collect(),
            trace: self.trace.iter().map(event).collect(),
            ..Observations::default()
        }
    }
}
