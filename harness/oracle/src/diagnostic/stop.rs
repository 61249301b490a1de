//! A stopped run, shown in its source.

use affirun_interp::{Cause, Limit, Location, Origin, Reason, Stop, UndefinedBehaviour};
use affirun_ir::Position;

use crate::number::joined;
use crate::{Diagnostic, Source};

impl Diagnostic {
    /// Shows why a run stopped: the op, its loop values and callers, and where the buffer was made or freed.
    ///
    /// `stubs` is the text of the stub bodies, and `origin` that of an undefined value whose use was the stop.
    pub fn of_stop(stop: &Stop, origin: Option<&Origin>, source: &Source, stubs: Option<&Source>) -> Self {
        let mut diagnostic = Self::error(stop.reason.to_string());
        if let (Some(stubs), Some(frame)) =
            (stubs, stop.location.frames.first().filter(|frame| frame.in_stub))
        {
            diagnostic = diagnostic
                .excerpt(stubs, [(frame.position, format!("in this stub{}", loops(&stop.location)))]);
        }
        let origin = origin.map(|origin| {
            let what = match &origin.cause {
                Cause::NeverStored { indices, .. } => {
                    format!("nothing had stored cell {indices:?} when this read it")
                }
                _ => "this gave the undefined value".into(),
            };
            (origin.location.position(), what + &loops(&origin.location))
        });
        diagnostic.excerpt(source, labels(stop).into_iter().chain(origin)).note_all(advice(stop))
    }
}

/// The places that have a part in a stop, the op first.
pub(crate) fn labels(stop: &Stop) -> Vec<(Position, String)> {
    use UndefinedBehaviour::{BadFree, DoubleFree, OutOfBounds, OutsideAllocation, Race, UseAfterFree};
    let mut labels = Vec::new();
    for (depth, frame) in stop.location.frames.iter().enumerate().filter(|(_, frame)| !frame.in_stub).take(6)
    {
        let what = match &stop.reason {
            _ if depth > 0 => "called from here".into(),
            Reason::Undefined(OutOfBounds { indices, shape, .. }) => {
                format!("index {indices:?}, shape {shape:?}")
            }
            _ => "here".into(),
        };
        if labels.iter().all(|(position, _)| *position != frame.position) {
            labels.push((frame.position, what + &at(frame.loops.iter())));
        }
    }
    let Reason::Undefined(behaviour) = &stop.reason else { return labels };
    let buffer = match behaviour {
        UseAfterFree { buffer, freed } | DoubleFree { buffer, freed } => {
            labels.push((*freed, "it was freed here".into()));
            buffer
        }
        Race { buffer, other, other_writes, parallel, .. } => {
            labels.push((
                *other,
                format!("another iteration {} it here", if *other_writes { "writes" } else { "reads" }),
            ));
            labels.push((*parallel, "the iterations of this loop may run in any order".into()));
            buffer
        }
        OutOfBounds { buffer, .. } | OutsideAllocation { buffer, .. } | BadFree { buffer } => buffer,
        _ => return labels,
    };
    if let affirun_interp::Source::Heap(made) | affirun_interp::Source::Stack(made) = buffer {
        labels.push((*made, "the buffer was made here".into()));
    }
    labels
}

/// `, at %i = 2, %j = 0`, or nothing outside loops.
pub fn loops(location: &Location) -> String {
    at(location.frames.iter().rev().flat_map(|frame| &frame.loops))
}

fn at(loops: impl Iterator<Item = impl std::fmt::Display>) -> String {
    let values = joined(loops, ", ");
    if values.is_empty() { values } else { format!(", at {values}") }
}

/// What the user can do about a stop.
pub(crate) fn advice(stop: &Stop) -> Option<&'static str> {
    match stop.reason {
        Reason::Limit(Limit::Steps(_)) => Some("--max-steps raises the limit"),
        Reason::Limit(Limit::Work(_)) => Some("--budget raises the limit"),
        Reason::Limit(Limit::Memory(_)) => Some("--max-memory raises the limit"),
        Reason::Limit(Limit::CallDepth(_)) => Some("--max-call-depth raises the limit"),
        Reason::Limit(Limit::Terms(_)) => Some("--max-terms raises the limit"),
        Reason::Unsupported(ref what) if what.starts_with("the op ") => {
            Some("--lower-with names a command that lowers it first")
        }
        _ => None,
    }
}
