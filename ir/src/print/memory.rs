//! The custom forms of the `memref` and `vector` dialects.

use super::piece::{Quoted, TypeOf, TypesOf};
use super::{Omit, Printer, Word};
use crate::shape::Shaped;
use crate::{AffineExpr, MemRefOp, Op, Prefetch, Punctuation, Transfer, Value, VectorOp};

impl<'a> Printer<'a> {
    /// ` %memref[indices]`, from the first of `operands`. Gives the others.
    fn access<'v>(&mut self, operands: &'v [Value]) -> &'v [Value] {
        let rank = Shaped::of(self.names.values.ty(operands[0])).map_or(0, |shaped| shaped.rank);
        let (indices, rest) = operands[1..].split_at(rank);
        put!(self, " ", operands[0], "[", indices, "]");
        rest
    }

    /// ` %value, %memref[indices]`.
    fn stored<'v>(&mut self, operands: &'v [Value]) -> &'v [Value] {
        put!(self, " ", operands[0], ",");
        self.access(&operands[1..])
    }

    fn more(&mut self, operands: &[Value]) {
        operands.iter().for_each(|operand| put!(self, ", ", operand));
    }

    pub(super) fn prefetch(&mut self, op: &Op, hints: &Prefetch) {
        put!(self, if hints.write { ", write" } else { ", read" }, ", locality<", u32::from(hints.locality));
        put!(self, if hints.data { ">, data" } else { ">, instr" });
        self.types(op, &op.operands[..1]);
    }

    pub(super) fn memref_op(&mut self, op: &'a Op, kind: &MemRefOp) {
        let operands = &op.operands[..];
        match kind {
            MemRefOp::Alloc | MemRefOp::Alloca => {
                let memref = self.names.values.ty(op.results[0]).as_memref();
                let (sizes, symbols) = operands.split_at(memref.map_or(0, |memref| memref.dynamic_sizes()));
                put!(self, "(", sizes, ")");
                if !symbols.is_empty() {
                    put!(self, "[", symbols, "]");
                }
                self.types(op, &op.results);
            }
            MemRefOp::AllocaScope => {
                self.arrow_results(op);
                self.body(op);
            }
            MemRefOp::AllocaScopeReturn => self.terminator(op),
            MemRefOp::GetGlobal(global) => {
                put!(self, " @", Word(global), " : ", TypeOf(op.results[0]));
                self.attributes(&op.attributes);
            }
            MemRefOp::Load => {
                self.access(operands);
                self.types(op, &operands[..1]);
            }
            MemRefOp::Store => {
                self.stored(operands);
                self.types(op, &operands[1..2]);
            }
            MemRefOp::AtomicRmw(reduction) => {
                put!(self, " ", reduction.name());
                self.stored(operands);
                self.attributes(&op.attributes);
                self.signature(&operands[..2], &op.results);
            }
            MemRefOp::Prefetch(hints) => {
                self.access(operands);
                self.prefetch(op, hints);
            }
            MemRefOp::DmaStart => {
                let destination = self.access(operands);
                put!(self, ",");
                let count = self.access(destination);
                put!(self, ", ", count[0], ",");
                let strides = self.access(&count[1..]);
                self.more(strides);
                self.types(op, &[operands[0], destination[0], count[1]]);
            }
            MemRefOp::DmaWait => {
                let count = self.access(operands);
                self.more(count);
                self.types(op, &operands[..1]);
            }
            MemRefOp::Dim => {
                self.attributes(&op.attributes);
                put!(self, " ", operands, " : ", TypeOf(operands[0]));
            }
            _ => {
                put!(self, " ", operands[0]);
                self.after_memref(op, kind, &operands[1..]);
            }
        }
    }

    fn after_memref(&mut self, op: &Op, kind: &MemRefOp, mut rest: &[Value]) {
        let memref = &op.operands[..1];
        let mut part = |printer: &mut Self, before: &str, extents| {
            put!(printer, before);
            printer.mixed("[]", extents, &mut rest);
        };
        match kind {
            MemRefOp::Dealloc | MemRefOp::Rank => return self.types(op, memref),
            MemRefOp::Copy => {
                self.more(rest);
                self.types(op, memref);
                return put!(self, " to ", TypesOf(rest));
            }
            MemRefOp::ExpandShape(reshape) | MemRefOp::CollapseShape(reshape) => {
                put!(self, " ", reshape.groups);
                if matches!(kind, MemRefOp::ExpandShape(_)) {
                    part(self, " output_shape ", &reshape.output_shape);
                }
                return self.conversion(op, " into ");
            }
            MemRefOp::Reshape => {
                put!(self, "(", rest, ")");
                self.attributes(&op.attributes);
                return self.signature(&op.operands, &op.results);
            }
            MemRefOp::ExtractStridedMetadata | MemRefOp::ExtractAlignedPointer => {
                put!(self, " : ", TypesOf(memref), " -> ", TypesOf(&op.results));
                return self.attributes(&op.attributes);
            }
            MemRefOp::AssumeAlignment(alignment) => {
                put!(self, ", ", alignment);
                return self.types(op, memref);
            }
            MemRefOp::SubView(slice) => {
                part(self, "", &slice.offsets);
                part(self, " ", &slice.sizes);
                part(self, " ", &slice.strides);
            }
            MemRefOp::ReinterpretCast(slice) => {
                part(self, " to offset: ", &slice.offsets);
                part(self, ", sizes: ", &slice.sizes);
                part(self, ", strides: ", &slice.strides);
            }
            MemRefOp::View => put!(self, "[", rest[0], "][", rest[1..], "]"),
            MemRefOp::Realloc if !rest.is_empty() => put!(self, "(", rest, ")"),
            MemRefOp::Transpose(permutation) => {
                put!(self, " ");
                self.bare_map(permutation);
            }
            _ => {}
        }
        self.conversion(op, " to ");
    }

    pub(super) fn vector_op(&mut self, op: &'a Op, kind: &VectorOp) {
        let operands = &op.operands[..];
        match kind {
            VectorOp::Print(print) => {
                operands.iter().for_each(|&value| put!(self, " ", value, " : ", TypeOf(value)));
                print.text.iter().for_each(|text| put!(self, " str ", Quoted(text)));
                // A bare `vector.print` would take the next op's result for its operand.
                if print.punctuation != Punctuation::NewLine || operands.is_empty() && print.text.is_none() {
                    put!(self, " punctuation <", print.punctuation.name(), ">");
                }
                self.attributes(&op.attributes);
            }
            VectorOp::Broadcast | VectorOp::ShapeCast => {
                put!(self, " ", operands);
                self.conversion(op, " to ");
            }
            VectorOp::Extract(position) => {
                put!(self, " ", operands[0]);
                self.mixed("[]", position, &mut &operands[1..]);
                self.types(op, &op.results);
                put!(self, " from ", TypeOf(operands[0]));
            }
            VectorOp::Insert(position) => {
                put!(self, " ", operands[..2], " ");
                self.mixed("[]", position, &mut &operands[2..]);
                self.conversion(op, " into ");
            }
            VectorOp::FromElements | VectorOp::Fma | VectorOp::CreateMask | VectorOp::Step => {
                put!(self, if operands.is_empty() { "" } else { " " }, operands);
                self.types(op, &op.results);
            }
            VectorOp::ConstantMask(sizes) => {
                put!(self, " [", sizes[..], "]");
                self.types(op, &op.results);
            }
            VectorOp::Transpose(permutation) => {
                put!(self, " ", operands, ", [", permutation[..], "]");
                self.conversion(op, " to ");
            }
            VectorOp::Shuffle(mask) => {
                put!(self, " ", operands, " [", mask[..], "]");
                self.types(op, operands);
            }
            VectorOp::Reduction(combiner, flags) => {
                put!(self, " <", combiner.name(), ">, ", operands);
                self.flags(*flags);
                self.conversion(op, " into ");
            }
            VectorOp::Mask => {
                put!(self, " ", operands, " ");
                self.region(&op.regions[0], Omit::Arguments);
                self.types(op, &operands[..1]);
                self.arrow_results(op);
            }
            VectorOp::Yield => self.terminator(op),
            _ => self.vector_access(op, kind),
        }
    }

    fn vector_access(&mut self, op: &Op, kind: &VectorOp) {
        let operands = &op.operands[..];
        let is_stored = matches!(kind, VectorOp::Store | VectorOp::TransferWrite(_));
        let rest = if is_stored { self.stored(operands) } else { self.access(operands) };
        self.more(rest);
        match kind {
            VectorOp::Load => self.conversion(op, ", "),
            VectorOp::Store => self.types(op, &[operands[1], operands[0]]),
            VectorOp::TransferRead(transfer) => self.transfer(op, transfer, [operands[0], op.results[0]]),
            VectorOp::TransferWrite(transfer) => self.transfer(op, transfer, [operands[0], operands[1]]),
            _ => {
                self.types(op, &[operands[0], rest[0], rest[1]]);
                op.results.iter().for_each(|&result| put!(self, " into ", TypeOf(result)));
            }
        }
    }

    fn transfer(&mut self, op: &Op, Transfer { permutation, in_bounds }: &Transfer, typed: [Value; 2]) {
        let last_dims = (0..permutation.dims).rev().map(AffineExpr::Dim).take(permutation.results.len());
        let mut separator = " {";
        let mut next = || std::mem::replace(&mut separator, ", ");
        if in_bounds.contains(&true) {
            put!(self, next(), "in_bounds = ", in_bounds);
        }
        if !permutation.results.iter().rev().cloned().eq(last_dims) {
            put!(self, next(), "permutation_map = ", permutation);
        }
        op.attributes.iter().for_each(|attribute| put!(self, next(), attribute));
        put!(self, if separator == ", " { "} : " } else { " : " }, TypesOf(&typed));
    }
}
