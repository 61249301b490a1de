//! What a closure sees of the call that it stands in for.

use ndarray::{ArrayD, ArrayViewMutD};

use crate::{Argument, Datum, Element};

/// A closure's failure, or a name that is no [`StubKind`](crate::StubKind).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StubError(String);

impl StubError {
    /// An error with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// A call of a stub that is a closure. In its arrays, `None` is an undefined cell.
#[derive(Debug)]
pub struct Call<'a> {
    operands: &'a [Datum],
    calls_before: u64,
    /// The operand, position and new bits of each changed cell.
    pub(crate) writes: Vec<(usize, u64, Option<u64>)>,
    pub(crate) results: Vec<Argument>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(operands: &'a [Datum], calls_before: u64) -> Self {
        Self { operands, calls_before, writes: Vec::new(), results: Vec::new() }
    }

    /// The operands as they were handed over.
    pub fn operands(&self) -> &[Datum] {
        self.operands
    }

    /// How many calls of any stub came before this one in the run.
    pub fn calls_before(&self) -> u64 {
        self.calls_before
    }

    /// The scalar operand of this number.
    pub fn scalar<T: Element>(&self, operand: usize) -> Result<T, StubError> {
        let scalar = self.operands.get(operand).and_then(Datum::to_scalar);
        scalar.ok_or_else(|| mismatch::<T>(operand, "a defined scalar"))
    }

    /// The cells of the buffer operand of this number, with the changes made through that operand.
    pub fn read<T: Element>(&self, operand: usize) -> Result<ArrayD<Option<T>>, StubError> {
        let buffer = self.operands.get(operand).and_then(Datum::as_buffer);
        let read = buffer.and_then(|buffer| Some((buffer.to_array()?, buffer.element())));
        let (mut array, element) = read.ok_or_else(|| mismatch::<T>(operand, "a buffer"))?;
        let cells = array.as_slice_mut().expect("a new array is in row-major order");
        for &(_, position, bits) in self.writes.iter().filter(|write| write.0 == operand) {
            cells[position as usize] = bits.map(|bits| T::from_bits(bits, &element));
        }
        Ok(array)
    }

    /// Lets `change` work on the cells of a buffer operand. Those that it changes are stored.
    pub fn update<T: Element>(
        &mut self,
        operand: usize,
        change: impl FnOnce(ArrayViewMutD<'_, Option<T>>),
    ) -> Result<(), StubError> {
        let before = self.read::<T>(operand)?;
        let mut after = before.clone();
        change(after.view_mut());
        for (position, (before, after)) in (0..).zip(before.iter().zip(&after)) {
            if before.map(T::to_bits) != after.map(T::to_bits) {
                self.writes.push((operand, position, after.map(T::to_bits)));
            }
        }
        Ok(())
    }

    /// Gives the call's next result: a number, or an array for a new buffer.
    pub fn give(&mut self, result: impl Into<Argument>) {
        self.results.push(result.into());
    }
}

fn mismatch<T>(operand: usize, what: &str) -> StubError {
    StubError::new(format!("operand {operand} is not {what} of {}", std::any::type_name::<T>()))
}
