//! Where the target's observations fail to refine the source's, as a report tells it.

use std::fmt;

use affirun_interp::{
    Buffer, Datum, Mismatch, Observed, Outcome, Provenance, Reason, Stop, UndefinedBehaviour, mismatches,
};
use affirun_ir::{FloatType, Position, Text, Type};

use crate::Symptom;
use crate::number::{Number, integer};

/// One thing that the target does and the source does not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Difference {
    /// Scalars differ.
    Value(WrongValue),
    /// A buffer differs in something other than its cells.
    #[non_exhaustive]
    Buffer {
        /// Which.
        subject: Subject,
        /// What it is in the source, such as `is freed`.
        source: String,
        /// What it is in the target.
        target: String,
    },
    /// The traces part ways.
    #[non_exhaustive]
    Calls {
        /// How many calls and prints they have in common before that.
        event: usize,
        /// What the source calls next and where, unless its trace ends.
        source: Option<(Text, Position)>,
        /// The same for the target.
        target: Option<(Text, Position)>,
    },
    /// The target has undefined behaviour, or aborts.
    Undefined(Stop),
    /// The source aborts here, and the target goes on.
    NoAbort(Stop),
    /// An external call or an unknown op has another attribute.
    #[non_exhaustive]
    Attribute {
        /// Its number in the trace.
        event: usize,
        /// The callee or the op.
        callee: Text,
        /// The attribute's name.
        name: Text,
        /// Its value in the source, if it has one, and where the op stands.
        source: (Option<Text>, Position),
        /// The same for the target.
        target: (Option<Text>, Position),
        /// Whether the two cannot be spellings of one value, or a default that was filled in.
        is_certain: bool,
    },
}

/// Something that is observed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The result of this number.
    Result(usize),
    /// The argument of this number, at the end.
    Argument(usize),
    /// The global of this name, at the end.
    Global(Text),
    /// What an external call or a print was handed.
    #[non_exhaustive]
    Operand {
        /// Its number in the trace.
        event: usize,
        /// The callee.
        callee: Text,
        /// The operand's number.
        operand: usize,
        /// If it is no operand but a public global, which the callee may read too, its name.
        global: Option<Text>,
    },
}

/// A scalar, lane or cell that differs.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct WrongValue {
    /// What it is part of.
    #[serde(rename = "in", serialize_with = "as_text")]
    pub subject: Subject,
    /// Its row-major position there.
    #[serde(skip)]
    pub position: u64,
    /// Its indices there; none for a scalar.
    #[serde(rename = "cell")]
    pub indices: Vec<i64>,
    /// Its value in the source.
    pub source: Number,
    /// Its value in the target.
    pub target: Number,
    /// How many cells of the subject differ.
    #[serde(skip)]
    pub count: u64,
}

fn as_text<S: serde::Serializer>(subject: &Subject, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(subject)
}

/// The differences of one subject. The first is the one to show; all are tried against what MLIR permits.
pub(super) type Samples = Vec<Difference>;

/// The differences between two runs that finished or aborted, earliest subject first.
pub(super) fn differences(source: &Outcome, target: &Outcome, tolerance: f64) -> Vec<Samples> {
    let mut found: Vec<Samples> = Vec::new();
    mismatches(source, target, |mismatch| {
        let difference = match mismatch {
            // What is wrong in one call often is in every later one.
            Mismatch::Cells { subject: Observed::Event { .. }, .. } if found.len() >= 4 => return,
            Mismatch::Cells { subject, element, shape, cells } => {
                let subject = Subject::of(subject, source);
                let may_round = !source.open.is_empty() || matches!(element, Type::Float(_));
                let far = cells.filter(|&(_, ours, theirs)| {
                    !ours.zip(theirs).is_some_and(|(ours, theirs)| is_close(element, ours, theirs, tolerance))
                });
                let (samples, count) =
                    sample(far, |ours, theirs| may_round && is_rounding(element, ours, theirs));
                let wrong = |(position, ours, theirs)| {
                    let [source, target] = [ours, theirs].map(|bits| Number::new(element, bits));
                    let (subject, indices) = (subject.clone(), indices(shape, position));
                    Difference::Value(WrongValue { subject, position, indices, source, target, count })
                };
                return found.extend((count > 0).then(|| samples.into_iter().map(wrong).collect()));
            }
            Mismatch::Calls { event } => {
                let site = |run: &Outcome| run.trace.get(event).map(|it| (it.name.clone(), it.position));
                Difference::Calls { event, source: site(source), target: site(target) }
            }
            Mismatch::Attribute { event, name, source: ours, target: theirs, is_certain } => {
                let is_repeated = |samples: &Samples| matches!(samples[0], Difference::Attribute { is_certain: earlier, .. } if earlier >= is_certain);
                if found.iter().any(is_repeated) {
                    return;
                }
                Difference::Attribute {
                    event,
                    callee: source.trace[event].name.clone(),
                    name: name.clone(),
                    source: (ours.cloned(), source.trace[event].position),
                    target: (theirs.cloned(), target.trace[event].position),
                    is_certain,
                }
            }
            Mismatch::Abort { .. } => match (&source.stop, &target.stop) {
                (Some(abort), _) => Difference::NoAbort(abort.clone()),
                (_, Some(abort)) => Difference::Undefined(abort.clone()),
                _ => unreachable!("one of the two aborted"),
            },
            Mismatch::Unlike { subject, source: ours, target: theirs } => {
                Difference::Buffer { subject: Subject::of(subject, source), source: ours, target: theirs }
            }
        };
        found.push(vec![difference]);
    });
    found
}

/// A position, with the bits that the source and the target have there.
type Cell = (u64, Option<u64>, Option<u64>);

/// The first and the last of the cells that are undefined, far off, and near; and how many there are in all.
fn sample(cells: impl Iterator<Item = Cell>, is_near: impl Fn(u64, u64) -> bool) -> (Vec<Cell>, u64) {
    let (mut classes, mut count) = ([None; 3], 0);
    for cell in cells {
        let class = cell.1.zip(cell.2).map_or(0, |(ours, theirs)| 1 + usize::from(is_near(ours, theirs)));
        classes[class].get_or_insert([cell; 2])[1] = cell;
        count += 1;
    }
    let mut samples: Vec<_> = classes.into_iter().flatten().flatten().collect();
    samples.dedup();
    (samples, count)
}

fn indices(shape: &[i64], mut position: u64) -> Vec<i64> {
    let mut indices = vec![0; shape.len()];
    for (index, &size) in indices.iter_mut().zip(shape).rev() {
        (*index, position) = ((position % size as u64) as i64, position / size as u64);
    }
    indices
}

/// Equal bits, two NaNs, or two finite floats within a tolerance above 0.
pub fn is_close(ty: &Type, ours: u64, theirs: u64, tolerance: f64) -> bool {
    let Type::Float(format) = ty else { return ours == theirs };
    let (x, y) = (format.decode(ours), format.decode(theirs));
    let within =
        || x.is_finite() && y.is_finite() && (x - y).abs() <= tolerance * x.abs().max(y.abs()).max(1.0);
    ours == theirs || x.is_nan() && y.is_nan() || tolerance > 0.0 && within()
}

/// Whether another rounding of many steps could lead from one to the other.
pub(super) fn is_rounding(ty: &Type, ours: u64, theirs: u64) -> bool {
    let reach = match ty {
        // A float that was cast or compared moves by a step, and the bits of one by a small fraction.
        Type::Int(_) | Type::Signed(_) | Type::Unsigned(_) | Type::Index => {
            let (x, y) = (integer(ty, ours), integer(ty, theirs));
            return x.abs_diff(y) <= 1 + x.unsigned_abs() / 100_000;
        }
        Type::Float(FloatType::F64) => 1e-6,
        Type::Float(FloatType::F32) => 1e-3,
        Type::Float(FloatType::F16) => 0.05,
        _ => 0.25,
    };
    is_close(ty, ours, theirs, reach)
}

impl Difference {
    /// The kind of thing that it is.
    pub fn symptom(&self) -> Symptom {
        use UndefinedBehaviour::{BadFree, DoubleFree, OutOfBounds, OutsideAllocation, Race, UseAfterFree};
        match self {
            Self::Value(wrong) if wrong.target.bits().is_none() => Symptom::UndefinedValue,
            Self::Value(_) => Symptom::WrongValue,
            Self::Buffer { .. } => Symptom::WrongBuffer,
            Self::Calls { .. } | Self::Attribute { .. } => Symptom::WrongCalls,
            Self::NoAbort(_) => Symptom::NoAbort,
            Self::Undefined(stop) => match stop.reason {
                Reason::Undefined(OutOfBounds { .. } | OutsideAllocation { .. }) => Symptom::OutOfBounds,
                Reason::Undefined(UseAfterFree { .. } | DoubleFree { .. } | BadFree { .. }) => {
                    Symptom::BadLifetime
                }
                Reason::Undefined(Race { .. }) => Symptom::Race,
                _ => Symptom::UndefinedBehaviour,
            },
        }
    }
}

impl WrongValue {
    /// The same scalar as the interpreter names it.
    pub(super) fn observed(&self) -> Observed {
        let cell = self.position;
        match self.subject {
            Subject::Result(result) => Observed::Result { result, cell },
            Subject::Argument(argument) => Observed::Argument { argument, cell },
            Subject::Global(ref name) => Observed::Global { name: name.clone(), cell },
            Subject::Operand { event, operand, .. } => Observed::Event { event, operand, cell },
        }
    }
}

impl Subject {
    /// What an observed scalar of this run is a part of.
    fn of(observed: Observed, run: &Outcome) -> Self {
        match observed {
            Observed::Result { result, .. } => Self::Result(result),
            Observed::Argument { argument, .. } => Self::Argument(argument),
            Observed::Global { name, .. } => Self::Global(name),
            Observed::Event { event, operand, .. } => {
                let call = &run.trace[event];
                let global = match call.inputs().nth(operand).and_then(Datum::as_buffer).map(Buffer::source) {
                    Some(Provenance::Global(name)) if operand >= call.operands.len() => Some(name.clone()),
                    _ => None,
                };
                Self::Operand { event, callee: call.name.clone(), operand, global }
            }
            _ => unreachable!("only values are compared"),
        }
    }

    /// The buffer that this is in a run, if it is one.
    pub fn buffer<'a>(&self, outcome: &'a Outcome) -> Option<&'a Buffer> {
        match self {
            Self::Result(number) => outcome.results.get(*number)?.as_buffer(),
            Self::Argument(number) => outcome.arguments.get(*number)?.as_buffer(),
            Self::Global(name) => {
                outcome.globals.iter().find(|(other, _)| other == name).map(|(_, buffer)| buffer)
            }
            Self::Operand { event, operand, .. } => {
                outcome.trace.get(*event)?.inputs().nth(*operand)?.as_buffer()
            }
        }
    }
}

/// A function gets its `@`; an op has a dot or stands as it is.
fn callee(name: &str) -> String {
    if name.contains('.') { format!("`{}`", name.escape_debug()) } else { format!("@{name}") }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result(number) => write!(f, "result {number}"),
            Self::Argument(number) => write!(f, "argument {number}"),
            Self::Global(name) => write!(f, "the global @{name}"),
            Self::Operand { event, callee: name, global: Some(global), .. } => {
                write!(f, "the global @{global} at external call {event} ({})", callee(name))
            }
            Self::Operand { event, callee: name, operand, .. } => {
                write!(f, "operand {operand} of external call {event} ({})", callee(name))
            }
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(WrongValue { subject, indices, source, target, .. }) => {
                if !indices.is_empty() {
                    write!(f, "cell {indices:?} of ")?;
                }
                write!(f, "{subject} is {source} in the source and {target} in the target")
            }
            Self::Buffer { subject, source, target } => {
                write!(f, "{subject} {source} in the source and {target} in the target")
            }
            Self::Calls { event, source, target } => {
                let [source, target] =
                    [source, target].map(|site| site.as_ref().map(|(name, _)| callee(name)));
                if source == target {
                    return write!(
                        f,
                        "external call {event} ({}) sees other buffers in the target",
                        source.unwrap_or_default()
                    );
                }
                let [source, target] = [source, target].map(|name| name.unwrap_or("never made".into()));
                write!(f, "external call {event} is {source} in the source and {target} in the target")
            }
            Self::Undefined(stop) | Self::NoAbort(stop) => {
                let side = if let Self::NoAbort(_) = self { "source" } else { "target" };
                match &stop.reason {
                    Reason::Undefined(failure) if stop.is_abort() => {
                        write!(f, "only the {side} aborts: {failure}")
                    }
                    reason => write!(f, "only the {side} has {reason}"),
                }
            }
            Self::Attribute { event, callee: op, name, source, target, .. } => {
                let [source, target] =
                    [source, target].map(|(value, _)| value.as_deref().unwrap_or("absent"));
                write!(
                    f,
                    "the attribute `{}` of external call {event} ({}) ",
                    name.escape_debug(),
                    callee(op)
                )?;
                write!(f, "is {source:.80} in the source and {target:.80} in the target")
            }
        }
    }
}
