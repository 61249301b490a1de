//! The `bufferization` dialect. Its `clone` is a row of `memref`, whose enum has it.

use super::*;

ops! {
    /// An op of the `bufferization` dialect, but for `clone`.
    BufferizationOp in Bufferization;

    /// `bufferization.alloc_tensor`: one size for each `?` of the result or else a tensor to copy; perhaps a hint.
    AllocTensor {
        /// Whether it copies a tensor.
        copy: bool,
        /// Whether its last operand is a hint of how many elements will not be zero.
        size_hint: bool,
    } = "bufferization.alloc_tensor" {
        signature: "%sizes*: index, copies: count, %source[copies]: type(result), hints: count, %hint[hints]: index \
            -> %result: tensor",
        effects: [], segments: true,
        format: "(%sizes){ copy(%source)}{ size_hint=%hint} attr-dict : type(result)",
        check: |op| op.count("sizes", if *copy { 0 } else { op.result().dynamic_sizes() }, op.group("sizes").len()),
    }
    /// `bufferization.dealloc_tensor`: the tensor.
    DeallocTensor = "bufferization.dealloc_tensor" {
        signature: "%tensor: any_tensor", effects: [Ordered], format: " %tensor attr-dict : type(tensor)",
    }
    /// `bufferization.to_tensor`: the memref.
    ToTensor {
        /// Whether no other tensor is promised to be made of the same memory.
        restrict: bool,
        /// Whether ops on the tensor may come to write to the memref.
        writable: bool,
    } = "bufferization.to_tensor" {
        signature: "%buffer, restrict: unit, writable: unit -> %result",
        // Once it is bufferized, the tensor's uses read and write the memref, wherever they stand.
        effects: [Unknown],
        format: " %buffer{ $restrict}{ $writable} attr-dict : type(buffer) to type(result)",
        check: |op| check_pair(op, op.result(), op.operand(0)),
    }
    /// `bufferization.to_buffer`: the tensor.
    ToBuffer {
        /// Whether the memref is promised not to be written.
        read_only: bool,
    } = "bufferization.to_buffer" {
        signature: "%tensor, read_only: unit -> %result", effects: [],
        format: " %tensor{ $read_only} attr-dict : type(tensor) to type(result)",
        check: |op| check_pair(op, op.operand(0), op.result()),
    }
    /// `bufferization.materialize_in_destination`: a tensor, and a memref, or a tensor whose type the result has.
    Materialize {
        /// Whether no tensor is promised to be made of the memref.
        restrict: bool,
        /// Whether the destination is a memref.
        writable: bool,
    } = "bufferization.materialize_in_destination" {
        signature: "%source: any_tensor, %target: shaped, restrict: unit, writable: unit -> %result?: type(target)",
        effects: [Write("target")],
        format: " %source in{ $restrict}{ $writable} %target attr-dict : functional(source, target)",
        check: |op| {
            let (from, to) = (op.operand(0), op.operand(1));
            let is_buffer = to.as_memref().is_some();
            op.count("results", (!is_buffer).into(), op.results.len())?;
            ensure!(*writable == is_buffer && (is_buffer || !restrict), "must be `writable` if and only if it fills a memref");
            let fits = from.shape().is_some() == to.shape().is_some() && compatible_shapes(from, to);
            ensure!(fits && from.element() == to.element(), "cannot put `{from}` in `{to}`");
            Ok(())
        },
    }
    /// `bufferization.dealloc`: this many memrefs, as many conditions, and the retained memrefs, each with a result.
    Dealloc(count: u32) = "bufferization.dealloc" {
        signature: "count: count, %memrefs[count]: any_memref, %conditions[count]: i1, %retained*: any_memref \
            -> %results*: i1",
        effects: [Free("memrefs")], segments: true,
        format: "{ (%memrefs : type(memrefs)) if (%conditions)}{ retain (%retained : type(retained))} attr-dict",
        infer: |op| vec![Type::Int(1); op.group("retained").len()],
        check: |op| op.count("results", op.group("retained").len(), op.results.len()),
    }
}

/// Other dialects may have their own kinds of tensor and buffer.
fn check_pair(op: &View, tensor: &Type, buffer: &Type) -> Rule {
    op.converts(match (tensor, buffer) {
        (Type::Tensor(_), Type::MemRef(_)) => {
            (tensor.element(), tensor.shape()) == (buffer.element(), buffer.shape())
        }
        _ => matches!((tensor, buffer), (Type::Opaque(_), _) | (_, Type::Opaque(_))),
    })
}
