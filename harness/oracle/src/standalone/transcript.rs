//! What the standalone program should print, worked out from the interpreter's outcome.

use std::fmt::Write;

use affirun_interp::{Buffer, Datum, Event};
use affirun_ir::Type;

use super::{MOST_VALUES, Result, StandaloneError, Trial};
use crate::number::integer;

/// What is printed for every NaN.
pub(super) const NAN: i64 = -1;

pub(super) struct Transcript {
    pub text: String,
    /// For each value in turn, whether it is defined.
    pub defined: Vec<bool>,
}

impl Trial<'_> {
    pub(super) fn calls(&self) -> impl Iterator<Item = &Event> {
        self.outcome.trace.iter().filter(|event| !event.is_print)
    }

    /// The buffer arguments that are left at the end, with their numbers.
    pub(super) fn live_arguments(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        let arguments = self.outcome.arguments.iter().enumerate();
        arguments.filter_map(|(number, datum)| {
            Some((number, datum.as_buffer().filter(|buffer| !buffer.is_freed() && !buffer.is_tensor())?))
        })
    }

    /// The returned buffers that a later one could share its memory with, if that has cells.
    pub(super) fn earlier_buffers(&self, result: usize) -> impl Iterator<Item = (usize, &Buffer)> {
        let filled = |at: usize| {
            self.outcome.results[at]
                .as_buffer()
                .filter(|it| !it.is_empty() && !it.is_freed() && !it.is_tensor())
        };
        (0..result).filter_map(move |at| filled(result).and(filled(at)).map(|buffer| (at, buffer)))
    }

    /// The arguments whose memory a returned buffer is compared with: one for each allocation.
    pub(super) fn possible_aliases(&self, result: &Buffer) -> Vec<usize> {
        let owns = |number, buffer: &Buffer| buffer.alias().is_some_and(|alias| alias.argument == number);
        let owners =
            self.live_arguments().filter(|&(number, buffer)| owns(number, buffer) && !buffer.is_empty());
        owners.map(|(number, _)| number).filter(|_| !result.is_empty() && !result.is_tensor()).collect()
    }
}

impl Transcript {
    pub fn new(trial: &Trial) -> Result<Self> {
        let mut transcript = Self { text: String::new(), defined: Vec::new() };
        for call in trial.calls() {
            transcript
                .line(&format!("call {}", label(&call.name)), &Vec::from_iter(call.inputs().cloned()))?;
        }
        if trial.outcome.stop.is_some() {
            return Ok(transcript);
        }
        for (number, result) in trial.outcome.results.iter().enumerate() {
            if result.as_buffer().is_some_and(Buffer::is_freed) {
                continue;
            }
            transcript.line(&format!("result {number}"), std::slice::from_ref(result))?;
            let Some(buffer) = result.as_buffer() else { continue };
            for argument in trial.possible_aliases(buffer) {
                let same = buffer.alias().is_some_and(|alias| alias.argument == argument);
                let flag = Datum::Scalar(Type::Int(1), Some(same.into()));
                transcript.line(&format!("result {number} lies in argument {argument}"), &[flag])?;
            }
            for (other, earlier) in trial.earlier_buffers(number) {
                let flag =
                    Datum::Scalar(Type::Int(1), Some((earlier.address(0).0 == buffer.address(0).0).into()));
                transcript.line(&format!("result {number} lies in result {other}"), &[flag])?;
            }
        }
        for (number, buffer) in trial.live_arguments() {
            transcript.line(&format!("argument {number}"), &[Datum::Buffer(buffer.clone())])?;
        }
        for (name, buffer) in &trial.outcome.globals {
            transcript.line(&format!("global {}", label(name)), &[Datum::Buffer(buffer.clone())])?;
        }
        Ok(transcript)
    }

    fn line(&mut self, label: &str, data: &[Datum]) -> Result<()> {
        self.text.extend([label, ": "]);
        for datum in data {
            match datum {
                Datum::Scalar(ty, bits) => self.value(ty, *bits),
                Datum::Vector(ty, lanes) => lanes.iter().for_each(|&bits| self.value(ty.lane(), bits)),
                Datum::Buffer(buffer) if buffer.len() + self.defined.len() as u64 <= MOST_VALUES => {
                    let element = buffer.element();
                    buffer.cells().for_each(|bits| self.value(&element, bits));
                }
                _ => return Err(StandaloneError::TooLarge),
            }
        }
        self.text.push('\n');
        if self.text.len() as u64 > 32 * MOST_VALUES { Err(StandaloneError::TooLarge) } else { Ok(()) }
    }

    fn value(&mut self, ty: &Type, bits: Option<u64>) {
        self.defined.push(bits.is_some());
        let number = bits.map(|bits| match ty {
            Type::Float(float) if float.decode(bits).is_nan() => NAN,
            Type::Float(_) => bits.cast_signed(),
            _ => integer(ty, bits),
        });
        match number {
            Some(number) => write!(self.text, "{number}, ").expect("a string takes all text"),
            None => self.text.push_str("?, "),
        }
    }
}

/// A name as it is printed: on one line, and with nothing that needs an escape.
pub(super) fn label(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() || "_.$".contains(c) { c } else { '_' }).collect()
}
