//! Whether a trial saw enough for its agreement to mean something.

use affirun_interp::{Buffer, Datum, Outcome, Source};
use affirun_ir::Type;

/// How much a trial shows, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// The function has loops, and none had an iteration.
    NoLoopRan,
    /// Nothing was returned, called, freed or stored where a caller sees it.
    Nothing,
    /// All that was observed is undefined, which any target refines.
    Undefined,
    /// Most of it is NaN or infinite, which hides what went into it.
    NotFinite,
    Enough,
}

/// About how many cells of a large tensor are counted.
const SAMPLED_CELLS: u64 = 1 << 14;

/// Counts of the scalars that a run produced.
#[derive(Default)]
struct Tally {
    undefined: u64,
    not_finite: u64,
    finite: u64,
}

impl Evidence {
    pub fn of(outcome: &Outcome) -> Self {
        let mut tally = Tally::default();
        outcome.results.iter().for_each(|result| tally.add_datum(result));
        for event in &outcome.trace {
            // That the call is made is itself observed.
            tally.finite += u64::from(event.operands.is_empty() || !event.is_print);
            event.operands.iter().for_each(|operand| tally.add_datum(operand));
        }
        let arguments = outcome.arguments.iter().filter_map(Datum::as_buffer);
        arguments
            .chain(outcome.globals.iter().map(|(_, buffer)| buffer))
            .for_each(|buffer| tally.add_written(buffer));
        match tally {
            Tally { undefined: 0, not_finite: 0, finite: 0 } => Self::Nothing,
            Tally { not_finite: 0, finite: 0, .. } => Self::Undefined,
            Tally { not_finite, finite, .. } if not_finite > finite => Self::NotFinite,
            _ => Self::Enough,
        }
    }
}

impl Tally {
    fn add(&mut self, ty: &Type, bits: Option<u64>) {
        match (ty, bits) {
            (_, None) => self.undefined += 1,
            (Type::Float(format), Some(bits)) if !format.decode(bits).is_finite() => self.not_finite += 1,
            _ => self.finite += 1,
        }
    }

    fn add_datum(&mut self, datum: &Datum) {
        match datum {
            Datum::Scalar(ty, bits) => self.add(ty, *bits),
            Datum::Vector(ty, lanes) => lanes.iter().for_each(|bits| self.add(ty.lane(), *bits)),
            // A tensor is its cells, whether the run wrote them or took them from a constant or an argument.
            Datum::Buffer(tensor) if tensor.is_tensor() => {
                let (ty, stride) = (tensor.element(), (tensor.len() / SAMPLED_CELLS) | 1);
                (0..tensor.len()).step_by(stride as usize).for_each(|cell| self.add(&ty, tensor.get(cell)));
                // One that was never filled is meant to show only its shape.
                let is_blank =
                    !tensor.is_empty() && tensor.get(0).is_none() && tensor.written().next().is_none();
                self.finite += u64::from(is_blank);
            }
            Datum::Buffer(buffer) => {
                // Which memory of the caller's it is, is observed; a new buffer shows only what it holds.
                let is_known = matches!(buffer.source(), Source::Argument(_) | Source::Global(_));
                self.finite += u64::from(is_known);
                self.undefined += u64::from(!is_known);
                self.add_written(buffer);
            }
            _ => {}
        }
    }

    fn add_written(&mut self, buffer: &Buffer) {
        if buffer.is_freed() {
            self.finite += 1;
            return;
        }
        let ty = buffer.element();
        buffer.written().for_each(|(_, bits)| self.add(&ty, bits));
    }
}
