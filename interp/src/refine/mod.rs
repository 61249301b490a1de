//! The one definition of "same behaviour", over any kind of value. Trials apply it to bits, and proofs to terms.

mod paths;
mod place;
mod proof;
mod smt;

use std::fmt;
use std::ops::ControlFlow::{self, Continue};

use affirun_ir::{Text, Type};
use place::Place;
pub use proof::{Attempt, Proof, Unknown, attempt_proof, changed_constant, prove};
pub use smt::Prover;

use crate::domain::{Concrete, Content, Domain};
use crate::execution::{Observations, Overlap, Seen, SeenEvent};
use crate::format::lane_shape;
use crate::memory::{Indices, Snapshot};
use crate::{Execution, Observed, Provenance};

/// One way in which a target's observations fail to refine its source's. `S` is a scalar.
#[allow(missing_docs, reason = "`source` and `target` say what each side has")]
pub enum Mismatch<'a, S> {
    /// The traces part ways at the event of this number.
    Calls { event: usize },
    /// An attribute of an event differs. Unless that `is_certain`, these may be two spellings of one value.
    Attribute {
        event: usize,
        name: &'a Text,
        source: Option<&'a Text>,
        target: Option<&'a Text>,
        is_certain: bool,
    },
    /// Only one of the two aborts.
    Abort { in_source: bool },
    /// Something differs in more than its cells.
    Unlike { subject: Observed, source: String, target: String },
    /// The position and both values of each cell that the source defines and the target may not give. There is one
    /// at least. Of terms, these are the cells that are left to be proved.
    Cells {
        subject: Observed,
        element: &'a Type,
        shape: &'a [i64],
        cells: &'a mut dyn Iterator<Item = (u64, S, S)>,
    },
}

/// Reports each way in which the target fails to refine the source, earliest first.
/// Each of the two runs must have finished or aborted.
pub fn mismatches(source: &Execution, target: &Execution, mut report: impl FnMut(Mismatch<'_, Option<u64>>)) {
    let mut report = |mismatch: Mismatch<_>| {
        report(mismatch);
        Continue::<std::convert::Infallible>(())
    };
    let Continue(()) = compare(&source.observations(), &target.observations(), Concrete::bits, &mut report);
}

/// As [`mismatches`], for any kind of value, until `report` breaks. It is handed scalars through `show`.
fn compare<D: Domain, S, B>(
    source: &Observations<D>,
    target: &Observations<D>,
    show: fn(D::Scalar) -> S,
    report: &mut dyn FnMut(Mismatch<S>) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let mut comparison = Comparison { runs: [source, target], show, report };
    comparison.traces()?;
    match (&source.stop, &target.stop) {
        (None, None) => comparison.ends(),
        (Some(_), Some(_)) => Continue(()),
        (stop, _) => (comparison.report)(Mismatch::Abort { in_source: stop.is_some() }),
    }
}

/// Whether the target's scalar is the source's wherever that is defined. All NaNs are one value.
#[inline]
fn refines<D: Domain>(element: &Type, source: D::Scalar, target: D::Scalar) -> bool {
    let is_nan = |bits| matches!(element, Type::Float(float) if float.decode(bits).is_nan());
    match (D::content(source), D::content(target)) {
        (Content::Undefined, _) => true,
        (Content::Known(ours), Content::Known(theirs)) => ours == theirs || is_nan(ours) && is_nan(theirs),
        (Content::Unknown, Content::Unknown) => D::is_same_term(source, target),
        _ => false,
    }
}

struct Comparison<'a, D: Domain, S, B> {
    runs: [&'a Observations<D>; 2],
    show: fn(D::Scalar) -> S,
    report: &'a mut dyn FnMut(Mismatch<S>) -> ControlFlow<B>,
}

impl<D: Domain, S, B> Comparison<'_, D, S, B> {
    fn traces(&mut self) -> ControlFlow<B> {
        let [source, target] = self.runs;
        for (event, (ours, theirs)) in source.trace.iter().zip(&target.trace).enumerate() {
            let handed = ours.operands.len() - ours.globals;
            if ours.name != theirs.name || handed != theirs.operands.len() - theirs.globals {
                return (self.report)(Mismatch::Calls { event });
            }
            self.attributes(event, ours, theirs)?;
            for (operand, seen) in ours.operands.iter().enumerate() {
                let is_same_global = |other: &&Seen<D>| matches!((seen, other), (Seen::Buffer(ours), Seen::Buffer(theirs)) if ours.source == theirs.source);
                let counterpart = match operand < handed {
                    true => theirs.operands.get(operand),
                    false => theirs.operands[handed..].iter().find(is_same_global),
                };
                if let Some(counterpart) = counterpart {
                    self.value(Observed::Event { event, operand, cell: 0 }, seen, counterpart)?;
                }
            }
            self.overlaps(event, [ours, theirs])?;
        }
        let (shorter, longer) =
            if source.trace.len() < target.trace.len() { (source, target) } else { (target, source) };
        // A trace that a lone abort cut short is reported as that abort.
        if shorter.trace.len() == longer.trace.len() || shorter.stop.is_some() && longer.stop.is_none() {
            return Continue(());
        }
        (self.report)(Mismatch::Calls { event: shorter.trace.len() })
    }

    /// A callee sees which operands share memory by writing to one. A tensor may come to lie anywhere.
    fn overlaps(&mut self, event: usize, both @ [ours, theirs]: [&SeenEvent<D>; 2]) -> ControlFlow<B> {
        let is_memref = |at: usize| matches!(&ours.operands[at], Seen::Buffer(buffer) if !buffer.is_tensor);
        let differs = |overlap: &&Overlap| {
            is_memref(overlap.earlier)
                && is_memref(overlap.later)
                && both.iter().any(|it| !it.overlaps.contains(overlap))
        };
        let Some(&Overlap { earlier, later, .. }) =
            ours.overlaps.iter().chain(&theirs.overlaps).find(differs)
        else {
            return Continue(());
        };
        let describe = |it: &SeenEvent<D>| match it
            .overlaps
            .iter()
            .find(|it| (it.earlier, it.later) == (earlier, later))
        {
            Some(Overlap { distance, .. }) => format!("overlaps operand {earlier} from byte {distance}"),
            None => format!("is apart from operand {earlier}"),
        };
        self.unlike(Observed::Event { event, operand: later, cell: 0 }, both.map(describe))
    }

    fn attributes(&mut self, event: usize, ours: &SeenEvent<D>, theirs: &SeenEvent<D>) -> ControlFlow<B> {
        let added = theirs.attributes.names().filter(|name| ours.attributes.get(name).is_none());
        for name in ours.attributes.names().chain(added) {
            let values = [ours, theirs].map(|event| event.attributes.get(name));
            let is_certain = match values {
                [Some(ours), Some(theirs)] if ours.canonical == theirs.canonical => continue,
                [Some(ours), Some(theirs)] => ours.has_one_form && theirs.has_one_form,
                // A compiler that knows the op fills in the defaults that its source leaves out.
                [ours, _] => ours.is_some(),
            };
            let [source, target] = values.map(|value| value.map(|value| &value.written));
            (self.report)(Mismatch::Attribute { event, name, source, target, is_certain })?;
        }
        Continue(())
    }

    /// What is left when both have returned.
    fn ends(&mut self) -> ControlFlow<B> {
        let [source, target] = self.runs;
        if source.results.len() != target.results.len() {
            let subject =
                Observed::Result { result: source.results.len().min(target.results.len()), cell: 0 };
            return self.unlike(subject, self.runs.map(|run| format!("is one of {}", run.results.len())));
        }
        for (result, (ours, theirs)) in source.results.iter().zip(&target.results).enumerate() {
            self.value(Observed::Result { result, cell: 0 }, ours, theirs)?;
        }
        for (argument, (ours, theirs)) in source.arguments.iter().zip(&target.arguments).enumerate() {
            self.value(Observed::Argument { argument, cell: 0 }, ours, theirs)?;
        }
        for (name, ours) in &source.globals {
            if let Some((_, theirs)) = target.globals.iter().find(|global| global.0 == *name) {
                self.buffer(Observed::Global { name: name.clone(), cell: 0 }, ours, theirs)?;
            }
        }
        Continue(())
    }

    fn value(&mut self, subject: Observed, source: &Seen<D>, target: &Seen<D>) -> ControlFlow<B> {
        match (source, target) {
            (Seen::Buffer(ours), Seen::Buffer(theirs)) => self.buffer(subject, ours, theirs),
            (Seen::Lanes(ty, ours), Seen::Lanes(other, theirs)) if ty == other => {
                let lanes =
                    (0..).zip(ours.iter().zip(theirs)).map(|(lane, (&ours, &theirs))| (lane, ours, theirs));
                self.cells(subject, ty.lane(), lane_shape(ty), lanes)
            }
            _ => self.unlike(
                subject,
                [source, target].map(|seen| match seen {
                    Seen::Lanes(ty, _) => format!("has type {ty}"),
                    Seen::Buffer(buffer) => describe(buffer),
                }),
            ),
        }
    }

    fn buffer(&mut self, subject: Observed, ours: &Snapshot<D>, theirs: &Snapshot<D>) -> ControlFlow<B> {
        let (both, shape) = ([ours, theirs], ours.geometry.shape().collect::<Indices>());
        if ours.is_tensor && !ours.is_constant && matches!(subject, Observed::Argument { .. }) {
            // A buffer that takes a tensor's place may be overwritten, but is still the caller's.
            let is_freed = theirs.freed && !theirs.is_tensor;
            return if is_freed { self.unlike(subject, ["is live", "is freed"]) } else { Continue(()) };
        }
        if ours.freed && (theirs.freed || !matches!(subject, Observed::Argument { .. })) {
            // Nothing can be done with a dangling result, so anything refines it.
            return Continue(());
        }
        if ours.freed != theirs.freed {
            return self
                .unlike(subject, both.map(|buffer| if buffer.freed { "is freed" } else { "is live" }));
        }
        if ours.format != theirs.format || !theirs.geometry.shape().eq(shape.iter().copied()) {
            return self.unlike(subject, both.map(describe));
        }
        if let (Observed::Result { .. }, true, Provenance::Global(name)) =
            (&subject, ours.is_tensor, &theirs.source)
            && !theirs.is_constant
            && self.runs[0].globals.iter().all(|global| global.0 != *name)
        {
            return self.unlike(
                subject,
                ["is a value".into(), format!("lies in @{name}, which the next call may overwrite,")],
            );
        }
        // Otherwise a tensor may come to lie anywhere, and so may the buffer that is made of one.
        if let Observed::Result { result, .. } = subject
            && !ours.is_tensor
            && !matches!(ours.source, Provenance::Tensor(_))
        {
            let [source, target] = self.runs;
            let places = [Place::of(result, ours, source, target), Place::of(result, theirs, target, source)];
            if !places[0].admits(&places[1]) {
                return self.unlike(subject, places);
            }
        }
        self.cells(subject, &ours.format.ty(), &shape, ours.pairs(theirs))
    }

    fn cells(
        &mut self,
        subject: Observed,
        element: &Type,
        shape: &[i64],
        pairs: impl Iterator<Item = (u64, D::Scalar, D::Scalar)>,
    ) -> ControlFlow<B> {
        let show = self.show;
        let wrong = pairs.filter(|&(_, ours, theirs)| !refines::<D>(element, ours, theirs));
        let cells =
            &mut wrong.map(|(position, ours, theirs)| (position, show(ours), show(theirs))).peekable();
        match cells.peek() {
            Some(_) => (self.report)(Mismatch::Cells { subject, element, shape, cells }),
            None => Continue(()),
        }
    }

    fn unlike(&mut self, subject: Observed, descriptions: [impl fmt::Display; 2]) -> ControlFlow<B> {
        let [source, target] = descriptions.map(|description| description.to_string());
        (self.report)(Mismatch::Unlike { subject, source, target })
    }
}

fn describe<D: Domain>(buffer: &Snapshot<D>) -> String {
    format!("is a {:?} buffer of {}", Vec::from_iter(buffer.geometry.shape()), buffer.format.ty())
}

impl<S> fmt::Display for Mismatch<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Calls { .. } => f.write_str("they make different calls"),
            Self::Attribute { event, name, .. } => {
                write!(f, "the attribute {name:?} of call {event} differs")
            }
            Self::Abort { in_source: true } => f.write_str("only the source aborts"),
            Self::Abort { in_source: false } => f.write_str("only the target aborts"),
            Self::Unlike { subject, source, target } => {
                write!(f, "{subject} {source} in the source and {target} in the target")
            }
            Self::Cells { subject, .. } => write!(f, "{subject} differs"),
        }
    }
}
