//! The `memref` dialect.

mod global;
mod view;

pub(crate) use global::GLOBAL;
pub use global::Global;
pub(crate) use view::{COLLAPSE, EXPAND, holds_shape};
pub use view::{Reshape, Slice};

use super::arith::Reduction;
use super::*;
use view::*;

const ALLOCATION: Row = row!(_,
    signature: "%sizes[result]: index, %symbols*: index -> %result: memref", effects: [Allocate],
    format: "(%sizes){[%symbols]} attr-dict : type(result)", segments: true, check: check_allocation,
);
const CAST: &str = " %source attr-dict : type(source) to type(result)";
const SLICE: &str = "%source: any_memref, static_offsets: mixed[], static_sizes: mixed[], static_strides: mixed[] \
    -> %result: memref";

ops! {
    /// An op of the `memref` dialect, or `bufferization.clone`.
    MemRefOp in MemRef;

    /// `memref.alloc`: one size for each `?` of the shape, then the layout's symbols.
    Alloc = "memref.alloc" { ..ALLOCATION }
    /// `memref.alloca`: as [`MemRefOp::Alloc`].
    Alloca = "memref.alloca" { ..ALLOCATION }
    /// `memref.alloca_scope`.
    AllocaScope = "memref.alloca_scope" {
        signature: "^body -> %results*", effects: [Forward],
        read: |p, op| {
            p.arrow_results(op)?;
            p.body(op, [], MemRefOp::AllocaScopeReturn)?;
            p.attributes(op).map(|()| MemRefOp::AllocaScope.into())
        },
        write: |op, printer| {
            printer.arrow_results(op);
            printer.body(op.op);
        },
        check: |op| op.yields(0, iter::empty(), "memref.alloca_scope.return", &op.op.results),
    }
    /// `memref.alloca_scope.return`.
    AllocaScopeReturn = "memref.alloca_scope.return" {
        signature: "%values*", effects: [], format: YIELD, ends: OpKind::MemRef(MemRefOp::AllocaScope),
    }
    /// `memref.realloc`: the memref, and the new size if that is dynamic.
    Realloc = "memref.realloc" {
        signature: "%source: memref, %sizes[result]: index -> %result: memref",
        effects: [Read("source"), Free("source"), Forward],
        format: " %source{(%sizes)} attr-dict : type(source) to type(result)",
        check: |op| check_alignment(op).and_then(|()| check_view(op, |from, to| is_flat(from) && is_flat(to))),
    }
    /// `memref.dealloc`: the memref.
    Dealloc = "memref.dealloc" {
        signature: "%memref: any_memref", effects: [Free("memref")], format: " %memref attr-dict : type(memref)",
    }
    /// `bufferization.clone`: the memref.
    Clone = "bufferization.clone" {
        signature: "%source: any_memref -> %result: any_memref", effects: [Read("source"), Forward], format: CAST,
        check: |op| check_view(op, |from, to| from.shape.is_none() && to.shape.is_none() || is_cast(from, to)),
    }
    /// `memref.get_global` of the named global.
    GetGlobal(name: Text) = "memref.get_global" {
        signature: "name: symbol -> %result", effects: [Global(global::name_of)],
        format: " $name : type(result) attr-dict",
        check_context: |op, context| match context.symbols.get(&**name) {
            Some(OpKind::Global(global)) => op.is(op.results[0], &global.ty),
            _ => Err(format!("names `@{name}`, which is no global of this module")),
        },
    }
    /// `memref.load`: memref, indices.
    Load = "memref.load" {
        signature: "%memref: memref, %indices[memref]: index -> %result: element(memref)", effects: [Read("memref")],
        format: " %memref[%indices] attr-dict : type(memref)", check: check_alignment,
    }
    /// `memref.store`: value, memref, indices.
    Store = "memref.store" {
        signature: "%value: element(memref), %memref: memref, %indices[memref]: index",
        effects: [Write("memref"), Escape("value")],
        format: " %value, %memref[%indices] attr-dict : type(memref)", check: check_alignment,
    }
    /// `memref.atomic_rmw`: value, memref, indices.
    AtomicRmw(kind: Reduction) = "memref.atomic_rmw" {
        signature: "kind: i64, %value: element(memref), %memref: memref, %indices[memref]: index \
            -> %result: element(memref)",
        effects: [Read("memref"), Write("memref")],
        format: " $kind %value, %memref[%indices] attr-dict : functional(value, memref)",
        check: |op| check_atomic(op).and_then(|()| kind.check(op, op.results[0])),
    }
    /// `memref.generic_atomic_rmw`: memref, indices. Its body makes the cell's new value of its old one.
    GenericAtomicRmw = "memref.generic_atomic_rmw" {
        signature: "%memref: memref, %indices[memref]: index, ^body -> %result: element(memref)",
        effects: [Read("memref"), Write("memref")],
        format: " %memref[%indices] : type(memref) ^body attr-dict",
        check: |op| {
            check_atomic(op)?;
            op.yields(0, iter::once(op.result()), "memref.atomic_yield", &op.op.results)
        },
    }
    /// `memref.atomic_yield`: the new value.
    AtomicYield = "memref.atomic_yield" {
        signature: "%value", effects: [], format: " %value attr-dict : type(value)",
        ends: OpKind::MemRef(MemRefOp::GenericAtomicRmw),
    }
    /// `memref.prefetch`: memref, indices.
    Prefetch(hints: Prefetch) = "memref.prefetch" {
        signature: "%memref: memref, %indices[memref]: index, isDataCache: data/instr, isWrite: write/read, \
            localityHint: i32",
        effects: [],
        format: " %memref[%indices], $isWrite, locality<$localityHint>, $isDataCache attr-dict : type(memref)",
        check: |op| hints.check(), needs_generic: |op| !op.attributes.is_empty(),
    }
    /// `memref.copy`: source, destination.
    Copy = "memref.copy" {
        signature: "%source: any_memref, %target: any_memref", effects: [Read("source"), Write("target")],
        format: " %source, %target attr-dict : type(source) to type(target)",
        check: |op| {
            let (from, to) = (op.operand(0), op.operand(1));
            let shapes = op.shape(op.operands[0]).ok().zip(op.shape(op.operands[1]).ok());
            let fits = from.element() == to.element() && shapes.is_none_or(|(from, to)| compatible(from, to));
            ensure!(fits, "cannot copy `{from}` to `{to}`");
            Ok(())
        },
    }
    /// `memref.dma_start`: source and its indices, destination and its indices, the number of
    /// elements, tag and its indices; optionally the stride and the elements per stride.
    DmaStart = "memref.dma_start" {
        signature: "%source: memref, %from[source]: index, %target: memref, %to[target]: index, %count: index, \
            %tag: memref, %at[tag]: index, %strides*: index",
        effects: [Unknown],
        format: " %source[%from], %target[%to], %count, %tag[%at]{, %strides} attr-dict : type(source, target, tag)",
        check: check_dma_strides, needs_generic: |op| !op.attributes.is_empty(),
    }
    /// `memref.dma_wait`: tag, its indices, the number of elements.
    DmaWait = "memref.dma_wait" {
        signature: "%tag: memref, %at[tag]: index, %count: index", effects: [Unknown],
        format: " %tag[%at], %count attr-dict : type(tag)",
    }
    /// `memref.dim`: memref, the dimension's number.
    Dim = "memref.dim" {
        signature: "%memref: any_memref, %dimension: index -> %result: index", effects: [],
        format: " attr-dict %memref, %dimension : type(memref)",
        check: |op| {
            ensure!(Shaped::of(op.operand(0)).is_none_or(|shaped| shaped.rank > 0), "cannot take a memref of rank 0");
            Ok(())
        },
    }
    /// `memref.rank`: the memref.
    Rank = "memref.rank" {
        signature: "%memref: any_memref -> %result: index", effects: [], format: " %memref attr-dict : type(memref)",
    }
    /// `memref.cast`: the memref.
    Cast = "memref.cast" {
        signature: "%source: any_memref -> %result: any_memref", effects: [Forward], format: CAST,
        check: |op| check_view(op, is_cast),
    }
    /// `memref.memory_space_cast`: the memref.
    MemorySpaceCast = "memref.memory_space_cast" {
        signature: "%source: any_memref -> %result: any_memref", effects: [Forward], format: CAST,
        check: |op| {
            let (from, to) = memrefs(op)?;
            op.converts(Type::from(MemRefType { space: to.space.clone(), ..from.clone() }).matches(op.result()))
        },
    }
    /// `memref.subview`: the memref, then the dynamic offsets, sizes and strides.
    SubView(slice: Arc<Slice>) = "memref.subview" {
        signature: SLICE, effects: [Forward], segments: true,
        format: " %source$static_offsets $static_sizes $static_strides attr-dict : type(source) to type(result)",
        check: |op| check_view(op, |from, to| is_subview(from, to, slice)),
    }
    /// `memref.reinterpret_cast`: as [`MemRefOp::SubView`], with one offset.
    ReinterpretCast(slice: Arc<Slice>) = "memref.reinterpret_cast" {
        signature: SLICE, effects: [Forward], segments: true,
        format: " %source to offset: $static_offsets, sizes: $static_sizes, strides: $static_strides attr-dict \
            : type(source) to type(result)",
        check: |op| check_view(op, |_, to| is_reinterpretation(to, slice)),
    }
    /// `memref.view`: a memref of bytes, the byte offset, one size for each `?` of the result.
    View = "memref.view" {
        signature: "%source: memref, %offset: index, %sizes[result]: index -> %result: memref", effects: [Forward],
        format: " %source[%offset][%sizes] attr-dict : type(source) to type(result)",
        check: |op| {
            let (from, to) = memrefs(op)?;
            let is_bytes = from.element == Type::Int(8) && is_flat(from);
            op.converts(is_bytes && to.layout == Layout::Identity && from.space == to.space)
        },
    }
    /// `memref.expand_shape`: the memref, then the dynamic entries of the output shape.
    ExpandShape(reshape: Arc<Reshape>) = "memref.expand_shape" {
        signature: "%source: memref, reassociation, static_output_shape: mixed[] -> %result: memref",
        effects: [Forward], format: EXPAND,
        check: |op| {
            let (from, to) = (op.shape(op.operands[0])?, op.shape(op.results[0])?);
            check_view(op, |_, _| states_only(to, &reshape.output_shape) && reshape.joins(to, from))
        },
    }
    /// `memref.collapse_shape`: the memref.
    CollapseShape(reshape: Arc<Reshape>) = "memref.collapse_shape" {
        signature: "%source: memref, reassociation, static_output_shape?: array -> %result: memref",
        effects: [Forward], format: COLLAPSE,
        check: |op| {
            let (from, to) = (op.shape(op.operands[0])?, op.shape(op.results[0])?);
            check_view(op, |_, _| reshape.joins(from, to))
        },
    }
    /// `memref.reshape`: the memref, and a memref that holds the new shape.
    Reshape = "memref.reshape" {
        signature: "%source: any_memref, %shape: memref -> %result: any_memref", effects: [Read("shape"), Forward],
        format: " %source(%shape) attr-dict : functional(source, shape)",
        check: |op| {
            let (from, to) = memrefs(op)?;
            let are_plain = from.layout == Layout::Identity && to.layout == Layout::Identity;
            op.converts(are_plain && from.element == to.element && holds_shape(op, to.shape.as_deref())?)
        },
    }
    /// `memref.transpose` by a permutation: the memref.
    Transpose(permutation: AffineMap) = "memref.transpose" {
        signature: "%source: memref, permutation: bare -> %result: memref", effects: [Forward],
        format: " %source $permutation attr-dict : type(source) to type(result)",
        check: |op| check_view(op, |from, to| is_transposition(from, to, permutation)),
    }
    /// `memref.extract_strided_metadata`: the memref. It gives base, offset, sizes and strides.
    ExtractStridedMetadata = "memref.extract_strided_metadata" {
        signature: "%source: memref -> %base: memref, %numbers*: index", effects: [Forward],
        format: " %source : type(source) -> type(base, numbers) attr-dict",
        check: |op| {
            op.count("results", 2 + 2 * op.shape(op.operands[0])?.len(), op.results.len())?;
            let base = MemRefType { shape: Some(Vec::new()), layout: Layout::Identity, ..memrefs(op)?.0.clone() };
            op.is(op.results[0], &base.into())
        },
    }
    /// `memref.extract_aligned_pointer_as_index`: the memref.
    ExtractAlignedPointer = "memref.extract_aligned_pointer_as_index" {
        signature: "%source: any_memref -> %result: index", effects: [Escape("source")],
        format: " %source : type(source) -> type(result) attr-dict",
    }
    /// `memref.assume_alignment` to this many bytes: the memref, which is also its result.
    AssumeAlignment(alignment: u32) = "memref.assume_alignment" {
        signature: "%memref: type(result), alignment: i32 -> %result: memref", effects: [Forward],
        format: " %memref, $alignment attr-dict : type(result)",
        read_generic: |p, op| {
            // Releases before 21 give it no result.
            if let ([], &[memref]) = (&op.types[..], &op.operands[..]) {
                op.types.push(p.scope.values.ty(memref).clone());
            }
            p.generic_kind(op)
        },
        check: |op| {
            ensure!(alignment.is_power_of_two(), "needs a power of two");
            Ok(())
        },
    }
    /// `memref.distinct_objects`: memrefs that are promised not to overlap, which are also its results.
    DistinctObjects = "memref.distinct_objects" {
        signature: "%memrefs*: memref -> %results*", effects: [Forward],
        format: " %memrefs attr-dict : type(memrefs)", infer: |op| op.types(&op.op.operands).cloned().collect(),
        check: |op| {
            ensure!(!op.operands.is_empty(), "needs at least one memref");
            op.same_types(&op.results, op.types(&op.op.operands), "gives", "takes")
        },
    }
}

/// The hints of a prefetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prefetch {
    /// `write`, and not `read`.
    pub write: bool,
    /// From 0 to 3.
    pub locality: u8,
    /// `data`, and not `instr`.
    pub data: bool,
}

payload!(Prefetch { data, write, locality });

impl Prefetch {
    pub(crate) fn check(&self) -> Rule {
        ensure!(self.locality <= 3, "needs a locality from 0 to 3");
        Ok(())
    }
}

pub(crate) fn check_dma_strides(op: &View) -> Rule {
    ensure!(
        matches!(op.group("strides").len(), 0 | 2),
        "needs a stride and the elements per stride, or neither"
    );
    Ok(())
}

impl Op {
    /// The `alignment` attribute of an allocation or an access, in bytes.
    #[doc(hidden)]
    #[inline]
    pub fn alignment(&self) -> Option<u64> {
        let (_, Attribute(text)) = self.attributes.iter().find(|(name, _)| &**name == "alignment")?;
        text.split([' ', ':']).next()?.parse().ok()
    }
}

pub(crate) fn check_alignment(op: &View) -> Rule {
    ensure!(op.alignment().is_none_or(u64::is_power_of_two), "needs a power of two as its alignment");
    Ok(())
}

fn check_atomic(op: &View) -> Rule {
    match op.result() {
        Type::Int(_) | Type::Float(_) | Type::Opaque(_) => Ok(()),
        _ => op.wrong_type(op.results[0], "a float or an integer of a stated width"),
    }
}

fn check_allocation(op: &View) -> Rule {
    check_alignment(op)?;
    let symbols = match op.result().as_memref().map(|memref| &memref.layout) {
        Some(Layout::Strided { strides, offset }) => dynamic(strides) + usize::from(offset.is_none()),
        Some(Layout::Map(map)) => map.symbols as usize,
        _ => 0,
    };
    op.count("symbols", symbols, op.group("symbols").len())
}
