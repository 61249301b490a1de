//! The runner's functions, with the text that `mlir-runner` gives.

use affirun_ir::{Op, Text, Value};

use super::*;
use crate::stub::runner::{Builtin, cell_in_brackets, is_close, number, punctuation};
use crate::{Havoc, Stream};

impl<D: Domain> Machine<'_, D> {
    pub fn print(&mut self, text: &str) -> Fallible {
        self.print_bytes(text.as_bytes())
    }

    fn print_bytes(&mut self, text: &[u8]) -> Fallible {
        // The text grows by doubling.
        self.memory.budget.spend(2 * text.len() as u64)?;
        self.seen.printed.extend(text);
        Ok(())
    }

    /// Whether a call has the operands and results of the runner's function, and not only its name.
    pub fn suits(&self, builtin: Builtin, arguments: &[Value], results: &[Value]) -> bool {
        let is_memref = |value: &Value| self.stack.shaped(*value).is_some();
        let is_number = |value: &Value| self.stack.ty(*value).bits().is_some();
        match (builtin, arguments, results) {
            (Builtin::Punctuation(_), [], []) => true,
            (Builtin::Number { .. } | Builtin::Flops, [value], []) | (Builtin::Clock, [], [value]) => {
                is_number(value)
            }
            (Builtin::MemRef { .. }, [memref], []) => is_memref(memref),
            (Builtin::Verify, [_, _], [count]) => arguments.iter().all(is_memref) && is_number(count),
            _ => false,
        }
    }

    pub fn runner_function(
        &mut self,
        op: &Op,
        name: &Text,
        builtin: Builtin,
        arguments: &[Value],
    ) -> Fallible {
        let handed = if builtin == (Builtin::MemRef { with_data: false }) { &[] } else { arguments };
        self.record(op, name, handed, true)?;
        match builtin {
            Builtin::Punctuation(mark) => self.print(punctuation(mark)),
            Builtin::Number { unsigned } => {
                let format = match self.format(arguments[0])? {
                    _ if unsigned => Format::Index,
                    Format::Index => Format::Int(64),
                    format => format,
                };
                self.print(&number(format, D::bits(self.stack.get(arguments[0]))))
            }
            Builtin::MemRef { with_data } => self.print_memref(arguments[0], with_data),
            Builtin::Verify => self.verify(op.results[0], arguments[0], arguments[1]),
            Builtin::Clock => {
                // A run reads 0 unless it is given a time, and a proof any time.
                let (havoc, calls) = (Havoc::new(0, name, Stream::Result(0)), self.seen.trace.len() as u64);
                let supply = Supply::Stub { callee: name.clone(), havoc, calls, retained: 0 };
                let format = self.format(op.results[0])?;
                let symbols = self.domain.symbols(supply, format);
                let given =
                    self.run.environment.and_then(|it| it.stub(name, &format.ty(), 1, havoc.seed(calls)));
                let time = D::arbitrary(symbols, 0, || given.map_or(0, |fill| fill.at(format, 0)));
                self.set_lanes(op.results[0], |_| time)
            }
            Builtin::Flops => Ok(()),
        }
    }

    fn print_memref(&mut self, memref: Value, with_data: bool) -> Fallible {
        let view = self.view(memref)?;
        let (shape, cells) = (view.shape(), view.cells());
        let strides: Indices = view.dims.iter().map(|dim| dim.stride).collect();
        let unranked = if self.memref_type(memref)?.shape.is_none() { "Unranked " } else { "" };
        let (pointer, rank, offset) = (view.pointer(), shape.len(), view.offset);
        self.print(&format!(
            "{unranked}Memref base@ = {pointer:#x} rank = {rank} offset = {offset} \
             sizes = {shape:?} strides = {strides:?}"
        ))?;
        if !with_data {
            return self.print("\n");
        }
        self.print(if cells.geometry.len() == 0 { " data = \n[]" } else { " data = \n" })?;
        let full: Indices = cells.geometry.shape().collect();
        self.for_each_point(&full, |this, _, point| {
            let contents = &this.memory.allocations[cells.allocation.place()].contents;
            let bits = D::bits(contents.peek(cells.geometry.address(point), cells.format.width()));
            let cell = match (cells.format, bits) {
                (Format::Int(8), Some(byte)) => char::from(byte as u8).to_string(),
                _ => number(cells.format, bits),
            };
            // Each character stands for one byte.
            let text = cell_in_brackets(&cell, point, &full, rank);
            this.print_bytes(&text.chars().map(|byte| byte as u8).collect::<Vec<_>>())
        })?;
        self.print("\n")
    }

    /// Counts the cells that differ, floats by more than the runner's tolerance; -1 if the shapes do.
    fn verify(&mut self, count: Value, actual: Value, expected: Value) -> Fallible {
        let (actual, expected) = (self.cells(actual)?, self.cells(expected)?);
        if actual.format != expected.format {
            return Err(Halt::unsupported("comparing memrefs of different element types"));
        }
        let shape: Indices = actual.geometry.shape().collect();
        let mut differences = -1;
        if expected.geometry.shape().eq(shape.iter().copied()) {
            differences = 0;
            self.for_each_point(&shape, |this, _, point| {
                let (found, wanted) = (this.read(&actual, point)?, this.read(&expected, point)?);
                let (found, wanted) =
                    (this.require(found, Use::Condition)?, this.require(wanted, Use::Condition)?);
                differences += i64::from(!is_close(actual.format, found, wanted));
                Ok(())
            })?;
        }
        let bits = differences as u64 & self.format(count)?.mask();
        self.set_lanes(count, |_| D::known(bits))
    }
}
