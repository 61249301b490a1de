//! What the pass did, and why it did no more.

use std::fmt;

use affirun_ir::{Position, Type, Value};

/// What the pass did, or why it did nothing, at one place in the source. It prints as one sentence.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The loop or allocation that it is about.
    pub position: Position,
    kind: Kind,
}

impl Remark {
    /// Whether it says why something was not done.
    pub fn is_refusal(&self) -> bool {
        matches!(self.kind, Kind::Refused { .. } | Kind::TooMuchWork { .. } | Kind::SlowerRecomputed { .. })
    }
}

/// A buffer's name in the source, if it has one.
pub(crate) type Name = Option<String>;

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Merged { with: Position, buffer: Name, shift: i64, reshaped: [Reshaping; 2], inner: bool },
    Refused { with: Position, refusal: Refusal, buffer: Name, inner: bool },
    Contracted { buffer: Name, from: Type, to: Option<Type>, saved: Option<u64> },
    Recomputed { buffer: Name, loads: usize, saved: Option<u64> },
    TooMuchWork { buffer: Name },
    SlowerRecomputed { buffer: Name, cycles: Cycles },
    Scheduled { changes: Vec<Change>, cycles: Option<Cycles> },
}

/// The cost model's estimates for the code as it is, and for a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cycles(pub f64, pub f64);

/// What scheduling did to a loop.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    Innermost(Name),
    Split(Name),
    Unrolled(Name),
    Jammed(Name, i64),
    Tiled(Name, i64),
}

/// Why merged code would be slower.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    Vectors,
    Guards,
    Strides,
    Crowding,
    Chains,
    Stalls,
}

/// What was done to a nest to line it up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reshaping {
    pub interchanged: bool,
    pub reversed: bool,
    pub tiled: bool,
}

/// Why two nests are not merged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Refusal {
    /// The two ops may touch one cell too many iterations apart. Their subscripts may be `comparable`.
    Dependence {
        ops: [Position; 2],
        buffer: Option<Value>,
        comparable: bool,
    },
    /// The order of the two ops can be observed.
    Ordered([Position; 2]),
    Between(Position),
    NeedsResult,
    TooFar,
    Ranges,
    LittleOverlap,
    NotSiblings,
    WouldSerialise,
    MoreIterations,
    Slower(Loss, Cycles),
}

impl Refusal {
    pub fn buffer(self) -> Option<Value> {
        if let Self::Dependence { buffer, .. } = self { buffer } else { None }
    }

    /// Whether other loops of the same nests might line up.
    pub fn is_misalignment(self) -> bool {
        matches!(self, Self::Dependence { comparable: true, .. } | Self::Ranges | Self::LittleOverlap)
    }
}

/// The remarks on one function, or nothing at all when nobody asked for them.
#[derive(Default)]
pub(crate) struct Remarks(Option<Vec<Remark>>);

impl Remarks {
    pub fn new(wanted: bool) -> Self {
        Self(wanted.then(Vec::new))
    }

    pub fn add(&mut self, position: Position, kind: impl FnOnce() -> Kind) {
        if let Some(remarks) = &mut self.0 {
            remarks.push(Remark { position, kind: kind() });
        }
    }

    /// A new round looks at every pair that is left, so the old refusals no longer stand.
    pub fn forget_refusals(&mut self) {
        self.0
            .iter_mut()
            .for_each(|remarks| remarks.retain(|remark| !matches!(remark.kind, Kind::Refused { .. })));
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, Vec::len)
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.iter_mut().for_each(|remarks| remarks.truncate(len));
    }

    pub fn in_source_order(self) -> Vec<Remark> {
        let mut remarks = self.0.unwrap_or_default();
        remarks.sort_by_key(|remark| remark.position);
        let mut seen = rustc_hash::FxHashSet::default();
        remarks.retain(|remark| seen.insert((remark.position, remark.to_string())));
        remarks
    }
}

struct Buffer<'r>(&'r Name);

impl fmt::Display for Buffer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(name) => write!(f, "%{name}"),
            None => write!(f, "a buffer"),
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = |inner: bool| if inner { "inner loop" } else { "nest" };
        let saving =
            |saved: &Option<u64>| saved.map_or(String::new(), |bytes| format!(", which saves {bytes} bytes"));
        match &self.kind {
            Kind::Merged { with, buffer, shift, reshaped, inner } => {
                write!(
                    f,
                    "fused with the {} at line {}, which shares {}",
                    noun(*inner),
                    with.line,
                    Buffer(buffer)
                )?;
                for (reshaping, whose) in reshaped.iter().zip(["that", "this"]) {
                    let steps = [
                        (reshaping.interchanged, "interchanged"),
                        (reshaping.reversed, "reversed"),
                        (reshaping.tiled, "tiled"),
                    ];
                    steps
                        .iter()
                        .filter(|(done, _)| *done)
                        .try_for_each(|(_, step)| write!(f, "; {whose} one {step}"))?;
                }
                if *shift == 0 { Ok(()) } else { write!(f, "; shifted by {shift}") }
            }
            Kind::Refused { with, refusal, buffer, inner } => {
                write!(f, "not fused with the {} at line {}: ", noun(*inner), with.line)?;
                refusal.explain(Buffer(buffer), f)
            }
            Kind::Contracted { buffer, from, to: Some(to), saved } => {
                write!(f, "contracted {} from {from} to {to}{}", Buffer(buffer), saving(saved))
            }
            Kind::Contracted { buffer, saved, .. } => {
                write!(f, "contracted {} to a scalar{}", Buffer(buffer), saving(saved))
            }
            Kind::Recomputed { buffer, loads, saved } => {
                let places =
                    if *loads == 1 { "its one load".into() } else { format!("each of its {loads} loads") };
                write!(f, "fused by recomputing {} at {places}{}", Buffer(buffer), saving(saved))
            }
            Kind::SlowerRecomputed { buffer, cycles } => write!(
                f,
                "not recomputed at the loads of {}: that would be slower ({cycles})",
                Buffer(buffer)
            ),
            Kind::Scheduled { changes, cycles } => {
                let changes: Vec<String> = changes.iter().map(Change::to_string).collect();
                write!(f, "scheduled: {}", changes.join(", "))?;
                cycles.map_or(Ok(()), |cycles| write!(f, " ({cycles})"))
            }
            Kind::TooMuchWork { buffer } => {
                write!(
                    f,
                    "not recomputed at the loads of {}: that may add more work than compute-tolerance allows",
                    Buffer(buffer)
                )
            }
        }
    }
}

impl fmt::Display for Cycles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "about {:.1e} cycles for {:.1e}", self.1, self.0)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (iv, what) = match self {
            Self::Innermost(iv) => (iv, "made innermost".into()),
            Self::Split(iv) => (iv, "split around its inner loop and made innermost".into()),
            Self::Unrolled(iv) => (iv, "unrolled".into()),
            Self::Jammed(iv, by) => (iv, format!("unrolled and jammed by {by}")),
            Self::Tiled(iv, by) => (iv, format!("tiled by {by}")),
        };
        match iv {
            Some(iv) => write!(f, "%{iv} {what}"),
            None => write!(f, "a loop {what}"),
        }
    }
}

impl Refusal {
    fn explain(self, buffer: Buffer, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dependence { ops: [first, second], comparable, .. } => {
                let (first, second) = (first.line, second.line);
                return match comparable {
                    true => write!(f, "the dependence on {buffer} from line {first} to line {second} spans too many iterations to interleave them"),
                    false => write!(f, "the ops at lines {first} and {second} may touch the same cells of {buffer} in any two iterations, a dependence that fusion would reverse"),
                };
            }
            Self::Ordered([first, second]) => {
                return write!(f, "the effects of the ops at lines {} and {} have to stay in order", first.line, second.line);
            }
            Self::Between(op) => {
                return write!(f, "the op at line {} has to run between them, because of its effects or dependences", op.line);
            }
            Self::NeedsResult => "one needs the other's final result",
            Self::TooFar => "too many dependent ops stand between them",
            Self::Ranges => "no one loop covers both their ranges",
            Self::LittleOverlap => "their iterations would hardly interleave",
            Self::NotSiblings => "one reads what the other writes, and the mode is `sibling`",
            Self::WouldSerialise => "the fused loop could not be parallel",
            Self::MoreIterations => "the fused loop would run more iterations than the two together",
Self::Slower(loss, cycles) => {
let why = match loss {
Loss::Vectors => "the fused loop would not vectorise",
Loss::Chains => "the sums of neighbouring rows would no longer overlap",
                    Loss::Stalls => "a stencil would wait for the short row that has just been stored",
                    Loss::Guards => "the fused loop would need guards",
Loss::Strides => "lining them up would cost strided accesses",
Loss::Crowding => "the fused loop would hold too many buffers",
};
return write!(f, "{why} ({cycles})");
}
})
    }
}
