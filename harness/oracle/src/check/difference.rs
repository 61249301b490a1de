//! Where the target's observations fail to refine the source's.

use std::fmt;

use affirun_interp::{Alias, Buffer, Datum, Event, Observed, Outcome, Reason, Stop, UndefinedBehaviour};
use affirun_ir::{FloatType, Position, Text, Type};

use crate::Symptom;
use crate::number::{Number, integer, joined};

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
    /// The target has undefined behaviour.
    Undefined(Stop),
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

/// The differences between two runs that finished, earliest subject first.
pub(super) fn differences(source: &Outcome, target: &Outcome, tolerance: f64) -> Vec<Samples> {
    let mut found = Finder { tolerance, is_open: !source.open.is_empty(), found: Vec::new() };
    for event in 0..source.trace.len().max(target.trace.len()) {
        match (source.trace.get(event), target.trace.get(event)) {
            (Some(ours), Some(theirs))
                if ours.name == theirs.name && ours.operands.len() == theirs.operands.len() =>
            {
                // A wrong value is often handed to every later call.
                if found.found.len() < 4 {
                    let subject = |operand| Subject::Operand { event, callee: ours.name.clone(), operand };
                    found.compare_all(&ours.operands, &theirs.operands, subject);
                }
            }
            (ours, theirs) => {
                let site = |event: &Event| (event.name.clone(), event.position);
                let [source, target] = [ours, theirs].map(|event| event.map(site));
                found.found.push(vec![Difference::Calls { event, source, target }]);
                break;
            }
        }
    }
    found.compare_all(&source.results, &target.results, Subject::Result);
    found.compare_all(&source.arguments, &target.arguments, Subject::Argument);
    for (name, ours) in &source.globals {
        if let Some((_, theirs)) = target.globals.iter().find(|(other, _)| other == name) {
            found.compare_buffers(ours, theirs, Subject::Global(name.clone()));
        }
    }
    found.found
}

struct Finder {
    tolerance: f64,
    /// Whether the source left any result open.
    is_open: bool,
    found: Vec<Samples>,
}

impl Finder {
    fn compare_all(&mut self, source: &[Datum], target: &[Datum], subject: impl Fn(usize) -> Subject) {
        for (number, pair) in source.iter().zip(target).enumerate() {
            let subject = subject(number);
            match pair {
                (Datum::Buffer(ours), Datum::Buffer(theirs)) => self.compare_buffers(ours, theirs, subject),
                (Datum::Scalar(ty, ours), Datum::Scalar(other, theirs)) if ty == other => {
                    self.compare_cells(subject, ty, [(0, *ours, *theirs)], Vec::new);
                }
                (Datum::Vector(ty, ours), Datum::Vector(other, theirs)) if ty == other => {
                    let lanes = (0..)
                        .zip(ours.iter().zip(theirs))
                        .map(|(lane, (ours, theirs))| (lane, *ours, *theirs));
                    let shape = || ty.as_vector().map(|vector| vector.shape.clone()).unwrap_or_default();
                    self.compare_cells(subject, ty.lane(), lanes, shape);
                }
                (ours, theirs) => self.unlike(subject, [ours, theirs].map(describe_type)),
            }
        }
    }

    fn compare_buffers(&mut self, ours: &Buffer, theirs: &Buffer, subject: Subject) {
        let both = [ours, theirs];
        let is_operand = matches!(subject, Subject::Operand { .. });
        if ours.is_freed() != theirs.is_freed() && !(is_operand && ours.is_freed()) {
            self.unlike(
                subject,
                both.map(|buffer| if buffer.is_freed() { "is freed" } else { "is live" }.into()),
            );
        } else if ours.element() != theirs.element() || ours.shape() != theirs.shape() {
            self.unlike(subject, both.map(|buffer| describe_type(&Datum::Buffer(buffer.clone()))));
        } else if matches!(subject, Subject::Result(_)) && ours.alias() != theirs.alias() {
            self.unlike(subject, both.map(|buffer| describe_alias(buffer.alias())));
        } else if !ours.is_freed() {
            self.compare_cells(subject, &ours.element(), ours.differences(theirs), || ours.shape());
        }
    }

    /// Whether another rounding could change a value of this type.
    fn rounds(&self, ty: &Type) -> bool {
        self.is_open || matches!(ty, Type::Float(_))
    }

    fn unlike(&mut self, subject: Subject, [source, target]: [String; 2]) {
        self.found.push(vec![Difference::Buffer { subject, source, target }]);
    }

    fn compare_cells(
        &mut self,
        subject: Subject,
        ty: &Type,
        cells: impl IntoIterator<Item = (u64, Option<u64>, Option<u64>)>,
        shape: impl FnOnce() -> Vec<i64>,
    ) {
        // The first and the last of those that are undefined, far off, and within reach of rounding.
        let mut classes = [None; 3];
        let mut count = 0;
        for cell in cells {
            let class = match cell {
                (_, None, _) => continue,
                (_, _, None) => 0,
                (_, Some(ours), Some(theirs)) if is_close(ty, ours, theirs, self.tolerance) => continue,
                (_, Some(ours), Some(theirs)) => {
                    1 + usize::from(self.rounds(ty) && is_rounding(ty, ours, theirs))
                }
            };
            classes[class].get_or_insert([cell; 2])[1] = cell;
            count += 1;
        }
        if count == 0 {
            return;
        }
        let mut samples: Vec<_> = classes.into_iter().flatten().flatten().collect();
        samples.dedup();
        let shape = shape();
        let sample = |(position, ours, theirs)| {
            let [source, target] = [ours, theirs].map(|bits| Number::new(ty, bits));
            let (subject, indices) = (subject.clone(), indices(&shape, position));
            Difference::Value(WrongValue { subject, position, indices, source, target, count })
        };
        self.found.push(samples.into_iter().map(sample).collect());
    }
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
        Type::Int(_) | Type::Index => {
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

fn describe_type(datum: &Datum) -> String {
    match datum {
        Datum::Scalar(ty, _) | Datum::Vector(ty, _) => format!("has type {ty}"),
        Datum::Buffer(buffer) => {
            format!("is a [{}] buffer of {}", joined(buffer.shape(), ", "), buffer.element())
        }
        _ => "has another type".into(),
    }
}

fn describe_alias(alias: Option<Alias>) -> String {
    alias.map_or("lies in no argument".into(), |alias| {
        format!(
            "lies in argument {} at offset {} with strides {:?}",
            alias.argument, alias.offset, alias.strides
        )
    })
}

impl Difference {
    /// The kind of thing that it is.
    pub fn symptom(&self) -> Symptom {
        use UndefinedBehaviour::{BadFree, DoubleFree, OutOfBounds, OutsideAllocation, Race, UseAfterFree};
        match self {
            Self::Value(wrong) if wrong.target.bits().is_none() => Symptom::UndefinedValue,
            Self::Value(_) => Symptom::WrongValue,
            Self::Buffer { .. } => Symptom::WrongBuffer,
            Self::Calls { .. } => Symptom::WrongCalls,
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
    /// The buffer that this is in a run, if it is one.
    pub fn buffer<'a>(&self, outcome: &'a Outcome) -> Option<&'a Buffer> {
        match self {
            Self::Result(number) => outcome.results.get(*number)?.as_buffer(),
            Self::Argument(number) => outcome.arguments.get(*number)?.as_buffer(),
            Self::Global(name) => {
                outcome.globals.iter().find(|(other, _)| other == name).map(|(_, buffer)| buffer)
            }
            Self::Operand { event, operand, .. } => {
                outcome.trace.get(*event)?.operands.get(*operand)?.as_buffer()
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
            Self::Operand { event, callee: name, operand } => {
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
            Self::Undefined(stop) => write!(f, "only the target has {}", stop.reason),
        }
    }
}
