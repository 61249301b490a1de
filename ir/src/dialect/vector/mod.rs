//! The `vector` dialect.

mod contract;
mod mask;
mod rules;
mod scalable;
mod transfer;

pub use contract::Contraction;
pub use transfer::Transfer;

use super::memref::check_alignment;
use super::*;
use rules::*;

const CAST: &str = " %source attr-dict : type(source) to type(result)";
const MASKED_LOAD: Row = row!(_,
    signature: "%base: memref, %indices[base]: index, %mask: bool(value), %value: vector -> %result: type(value)",
    effects: [Read("base")],
    format: " %base[%indices], %mask, %value attr-dict : type(base, mask, value) into type(result)",
    check: check_alignment, check_types: Some(check_masked_access),
);
const MASKED_STORE: Row = row!(_,
    signature: "%base: memref, %indices[base]: index, %mask: bool(value), %value: vector", effects: [Write("base")],
    format: " %base[%indices], %mask, %value attr-dict : type(base, mask, value)",
    check: check_alignment, check_types: Some(check_masked_access),
);

ops! {
    /// An op of the `vector` dialect.
    VectorOp in Vector;

    /// `vector.print`: the value, unless it prints a string or only punctuation.
    Print(print: Print) = "vector.print" {
        signature: "%value?, punctuation: #vector.punctuation, stringLiteral?", effects: [Ordered],
        read: read_print, write: |op, printer| print.write(op, printer),
        read_generic: |p, op| print_with_attributes(p, op, None, Punctuation::NewLine),
        check: |op| {
            let has_more = !op.operands.is_empty() || print.punctuation != Punctuation::NewLine;
            ensure!(!(print.text.is_some() && has_more), "cannot print a string with a value or punctuation");
            match op.operands.first().map(|&value| op.ty(value).any_lane()) {
                None => Ok(()),
                Some(lane) if lane.may_be_scalar() => Ok(()),
                Some(_) => op.wrong_type(op.operands[0], "a number or a vector"),
            }
        },
    }
    /// `vector.load`: memref, indices.
    Load = "vector.load" {
        signature: "%base: memref, %indices[base]: index -> %result: vector", effects: [Read("base")],
        format: " %base[%indices] attr-dict : type(base, result)", check: check_alignment,
        check_types: |op| check_contiguous(op, op.operands[0], op.results[0]),
    }
    /// `vector.store`: value, memref, indices.
    Store = "vector.store" {
        signature: "%value: vector, %base: memref, %indices[base]: index", effects: [Write("base")],
        format: " %value, %base[%indices] attr-dict : type(base, value)", check: check_alignment,
        check_types: |op| check_contiguous(op, op.operands[1], op.operands[0]),
    }
    /// `vector.maskedload`: memref, indices, mask, pass-through.
    MaskedLoad = "vector.maskedload" { ..MASKED_LOAD }
    /// `vector.maskedstore`: memref, indices, mask, value.
    MaskedStore = "vector.maskedstore" { ..MASKED_STORE }
    /// `vector.transfer_read`: memref, indices, padding, and perhaps a mask.
    TransferRead(transfer: Arc<Transfer>) = "vector.transfer_read" {
        signature: "%base: ranked, %indices[base]: index, %padding: element(base), %mask?, in_bounds, permutation_map \
            -> %vector: vector",
        effects: [Read("base")], segments: true,
        read: transfer::read_read, read_generic: transfer::finish_read,
        write: |op, printer| transfer.write(op, printer, [op.operands[0], op.results[0]]),
        check: |op| transfer.check(op), check_types: |op| transfer.check_types(op),
    }
    /// `vector.transfer_write`: value, memref, indices, and perhaps a mask.
    TransferWrite(transfer: Arc<Transfer>) = "vector.transfer_write" {
        signature: "%vector: vector, %base: ranked, %indices[base]: index, %mask?, in_bounds, permutation_map \
            -> %result?: type(base)",
        effects: [Write("base")], segments: true,
        read: transfer::read_write, read_generic: transfer::finish_write,
        write: |op, printer| {
            put!(printer, " ", op.operands[0], ",");
            transfer.write(op, printer, [op.operands[0], op.operands[1]]);
        },
        check: |op| {
            op.count("results", op.operand(1).as_memref().is_none().into(), op.results.len())?;
            transfer.check(op)
        },
        check_types: |op| {
            ensure!(!transfer.permutation.results.contains(&AffineExpr::Const(0)), "cannot broadcast");
            transfer.check_types(op)
        },
    }
    /// `vector.broadcast`: a scalar or vector.
    Broadcast = "vector.broadcast" {
        signature: "%source -> %result: vector", effects: [], format: CAST,
        check_types: |op| {
            let (from, to) = (sizes(op.operand(0)), sizes(op.result()));
            let stretches = from.iter().rev().zip(to.iter().rev()).all(|(&from, &to)| from == ONE || from == to);
            op.makes(op.operand(0).any_lane() == op.result().any_lane() && from.len() <= to.len() && stretches)
        },
    }
    /// `vector.extract` at a position: the vector, the position's dynamic entries.
    Extract(position: Arc<[Extent]>) = "vector.extract" {
        signature: "%source: vector, static_position: mixed[] -> %result", effects: [],
        format: " %source$static_position attr-dict : type(result) from type(source)",
        check_types: |op| check_extracted(op, part(op.operand(0), position)?),
    }
    /// `vector.insert` at a position: value, vector, the position's dynamic entries.
    Insert(position: Arc<[Extent]>) = "vector.insert" {
        signature: "%value, %target: type(result), static_position: mixed[] -> %result: vector", effects: [],
        format: " %value, %target $static_position attr-dict : type(value) into type(result)",
        check_types: |op| check_inserted(op, part(op.result(), position)?),
    }
    /// `vector.from_elements`: the lanes.
    FromElements = "vector.from_elements" {
        signature: "%lanes*: element(result) -> %result: vector", effects: [],
        format: "{ %lanes} attr-dict : type(result)",
        check_types: |op| op.makes((op.operands.len(), 0) == lanes(op.result())),
    }
    /// `vector.shape_cast`: the vector.
    ShapeCast = "vector.shape_cast" {
        signature: "%source: vector -> %result: vector", effects: [], format: CAST,
        check_types: |op| {
            op.makes(op.operand(0).any_lane() == op.result().any_lane() && lanes(op.operand(0)) == lanes(op.result()))
        },
    }
    /// `vector.transpose` by a permutation: the vector.
    Transpose(permutation: Arc<[i64]>) = "vector.transpose" {
        signature: "%source: vector, permutation: array -> %result: vector", effects: [],
        format: " %source, $permutation attr-dict : type(source) to type(result)",
        check_types: |op| {
            let fits = permuted(&sizes(op.operand(0)), permutation).is_some_and(|to| to == sizes(op.result()));
            op.makes(fits && op.operand(0).any_lane() == op.result().any_lane())
        },
    }
    /// `vector.shuffle` by a mask: two vectors.
    Shuffle(mask: Arc<[i64]>) = "vector.shuffle" {
        signature: "%first: vector, %second: vector, mask: array -> %result", effects: [],
        format: " %first, %second $mask attr-dict : type(first, second)",
        infer: |op| vec![shuffled(op.operand(0), mask.len())],
        check: |op| op.is(op.results[0], &shuffled(op.operand(0), mask.len())),
        check_types: |op| {
            let (first, second) = (op.operand(0), op.operand(1));
            let rows = |vector| sizes(vector).first().map_or(1, |size| size.least);
            ensure!(!mask.is_empty() && lanes(first).1 + lanes(second).1 == 0, "needs a mask and vectors of fixed size");
            let is_in_range = mask.iter().all(|row| (-1..rows(first).saturating_add(rows(second))).contains(row));
            op.makes(is_in_range && (first.any_lane(), sizes(first).get(1..)) == (second.any_lane(), sizes(second).get(1..)))
        },
    }
    /// `vector.step`.
    Step = "vector.step" {
        signature: "-> %result: vector", effects: [], format: " attr-dict : type(result)",
        check_types: |op| op.makes(*op.result().any_lane() == Type::Index && sizes(op.result()).len() == 1),
    }
    /// `vector.fma`: three vectors.
    Fma = "vector.fma" {
        signature: "%a: type(result), %b: type(result), %c: type(result) -> %result: vector", effects: [],
        format: " %a, %b, %c attr-dict : type(result)",
        check_types: |op| op.makes(matches!(op.result().any_lane(), Type::Float(_))),
    }
    /// `vector.reduction`: the vector, and perhaps an accumulator.
    Reduction(combiner: Combiner, flags: Flags) = "vector.reduction" {
        signature: "kind: #vector.kind, %source: vector, %initial?: type(result), flags: flags \
            -> %result: element(source)",
        effects: [], flags: Flags::FAST,
        format: " $kind, %source{, %initial}$flags attr-dict : type(source) into type(result)",
        check_types: |op| {
            ensure!(sizes(op.operand(0)).len() <= 1, "needs a vector of rank 0 or 1");
            combiner.check(op.result())
        },
    }
    /// `vector.create_mask`: how many lanes are set along each dimension.
    CreateMask = "vector.create_mask" {
        signature: "%sizes*: index -> %result: vector", effects: [], format: "{ %sizes} attr-dict : type(result)",
        check_types: |op| op.makes(is_mask(op.result(), op.operands.len())),
    }
    /// `vector.constant_mask` with this many lanes set along each dimension.
    ConstantMask(set: Arc<[i64]>) = "vector.constant_mask" {
        signature: "mask_dim_sizes: array -> %result: vector", effects: [],
        format: " $mask_dim_sizes attr-dict : type(result)",
        check_types: |op| {
            let mut bounds = set.iter().zip(sizes(op.result()).into_iter().chain([ONE]));
            let fits = bounds.all(|(&set, size)| set == 0 || set == size.least || !size.scales && (0..size.least).contains(&set));
            op.makes(is_mask(op.result(), set.len()) && fits && (!set.contains(&0) || set.iter().all(|&set| set == 0)))
        },
    }
    /// `vector.mask`: the mask, and perhaps a pass-through. Its region holds the masked op.
    Mask = "vector.mask" {
        signature: "%mask: vector, %passed?, ^body -> %results*", effects: [],
        read: mask::read,
        write: |op, printer| {
            put!(printer, " ", op.operands[..], " ");
            printer.region(&op.op.regions[0], Omit::Arguments);
            printer.types(op, &op.operands[..1]);
            printer.arrow_results(op);
        },
        check: mask::check, check_types: |op| mask::check_types(op),
    }
    /// `vector.yield`.
    Yield = "vector.yield" {
        signature: "%values*", effects: [], format: YIELD, ends: _,
    }
    /// `vector.expandload`: memref, indices, mask, pass-through.
    ExpandLoad = "vector.expandload" { ..MASKED_LOAD }
    /// `vector.compressstore`: memref, indices, mask, value.
    CompressStore = "vector.compressstore" { ..MASKED_STORE }
    /// `vector.gather`: memref or tensor, indices, a vector of offsets, mask, pass-through.
    Gather = "vector.gather" {
        signature: "%base: ranked, %indices[base]: index, %offsets: any_integer, %mask: bool(value), %value: vector \
            -> %result: type(value)",
        effects: [Read("base")],
        format: " %base[%indices] [%offsets], %mask, %value attr-dict : type(base, offsets, mask, value) into type(result)",
        check: check_alignment, check_types: |op| check_scattered(op),
    }
    /// `vector.scatter`: memref or tensor, indices, a vector of offsets, mask, value.
    Scatter = "vector.scatter" {
        signature: "%base: ranked, %indices[base]: index, %offsets: any_integer, %mask: bool(value), %value: vector \
            -> %result?: type(base)",
        effects: [Write("base")],
        format: " %base[%indices] [%offsets], %mask, %value attr-dict : type(base, offsets, mask, value){ -> type(result)}",
        check: check_alignment, check_types: |op| check_scattered(op),
    }
    /// `vector.type_cast`: a memref, whose last dimensions become those of its elements or the reverse.
    TypeCast = "vector.type_cast" {
        signature: "%source: memref -> %result: memref", effects: [Forward], format: CAST,
        check_types: |op| op.converts(cells(op.operand(0)).is_some_and(|from| Some(from) == cells(op.result()))),
    }
    /// `vector.bitcast`: the vector.
    BitCast = "vector.bitcast" {
        signature: "%source: vector -> %result: vector", effects: [], format: CAST,
        check_types: |op| op.converts(rows_of_bits(op.operand(0)) == rows_of_bits(op.result())),
    }
    /// `vector.to_elements`: the vector. It gives each lane.
    ToElements = "vector.to_elements" {
        signature: "%source: vector -> %lanes*: element(source)", effects: [], format: " %source attr-dict : type(source)",
        infer: |op| vec![op.operand(0).any_lane().clone(); lanes(op.operand(0)).0.min(MOST_RESULTS)],
        check_types: |op| op.count("results", lanes(op.operand(0)).0, op.results.len()),
    }
    /// `vector.interleave`: the vectors of the even and of the odd lanes.
    Interleave = "vector.interleave" {
        signature: "%even: vector, %odd: type(even) -> %result: vector", effects: [],
        format: " %even, %odd attr-dict : type(even) -> type(result)",
        check_types: |op| op.is(op.results[0], &doubled(op.operand(0))),
    }
    /// `vector.deinterleave`: the vector. It gives the even lanes and the odd ones.
    Deinterleave = "vector.deinterleave" {
        signature: "%source: vector -> %even: vector, %odd: type(even)", effects: [],
        format: " %source attr-dict : type(source) -> type(even)",
        check_types: |op| op.makes(!sizes(op.result()).is_empty() && doubled(op.result()) == *op.operand(0)),
    }
    /// `vector.extract_strided_slice`: the vector.
    ExtractStridedSlice {
        /// Where the slice begins along the first dimensions. It spans the others.
        offsets: Arc<[i64]>,
        /// Its sizes along those.
        sizes: Arc<[i64]>,
        /// Its strides along those, which are all 1.
        strides: Arc<[i64]>,
    } = "vector.extract_strided_slice" {
        signature: "%source: vector, offsets, sizes, strides -> %result: vector", effects: [], format: CAST,
        check_types: |op| {
            ensure!(sizes.len() == offsets.len(), "needs a size for each offset");
            check_strides(strides, offsets.len())?;
            check_slice(op.result(), op.operand(0), offsets, Some(sizes))
        },
    }
    /// `vector.insert_strided_slice`: the slice, and the vector along whose last dimensions it runs.
    InsertStridedSlice {
        /// Where the slice begins.
        offsets: Arc<[i64]>,
        /// The stride of each of the slice's dimensions, which are all 1.
        strides: Arc<[i64]>,
    } = "vector.insert_strided_slice" {
        signature: "%value: vector, %target: type(result), offsets, strides -> %result: vector", effects: [],
        format: " %value, %target attr-dict : type(value) into type(result)",
        check_types: |op| {
            op.count("offsets", sizes(op.result()).len(), offsets.len())?;
            check_strides(strides, sizes(op.operand(0)).len())?;
            check_slice(op.operand(0), op.result(), offsets, None)
        },
    }
    /// `vector.multi_reduction` along these dimensions: the vector, the accumulator.
    MultiReduction(combiner: Combiner, dims: Arc<[i64]>) = "vector.multi_reduction" {
        signature: "kind: #vector.kind, %source: vector, %initial: type(result), reduction_dims: array -> %result",
        effects: [], format: " $kind, %source, %initial attr-dict $reduction_dims : type(source) to type(result)",
        check_types: |op| op.is(op.results[0], &scalar_or_vector(&without(op.operand(0), dims), op.operand(0).any_lane())),
    }
    /// `vector.scan`: the vector, the initial values. It gives the running totals and the last ones.
    Scan {
        /// How lanes are combined.
        combiner: Combiner,
        /// The dimension that it runs along.
        dim: i64,
        /// Whether a total includes its own lane.
        inclusive: bool,
    } = "vector.scan" {
        signature: "kind: #vector.kind, %source: vector, %initial: vector, reduction_dim: i64, inclusive \
            -> %totals: type(source), %last: type(initial)",
        effects: [], format: " $kind, %source, %initial attr-dict : type(source, initial)",
        check_types: |op| {
            let (source, initial) = (op.operand(0), sizes(op.operand(1)));
            ensure!((0..sizes(source).len() as i64).contains(dim), "has no dimension {dim}");
            op.makes(without(source, &[*dim]) == initial && source.any_lane() == op.operand(1).any_lane())?;
            combiner.check(source.any_lane())
        },
    }
    /// `vector.outerproduct`, which adds unless it names a kind: a vector, a vector or scalar, and perhaps an accumulator.
    OuterProduct(combiner: Option<Combiner>) = "vector.outerproduct" {
        signature: "%left: vector, %right, %initial?: type(result), kind?: #vector.kind -> %result: vector", effects: [],
        format: " %left, %right{, %initial} attr-dict : type(left, right)", infer: |op| vec![outer_product(op)],
        check: |op| op.is(op.results[0], &outer_product(op)),
        check_types: |op| {
            let (left, right) = (op.operand(0), op.operand(1));
            op.makes(sizes(left).len() == 1 && (right == left.any_lane() || sizes(right).len() == 1 && right.any_lane() == left.any_lane()))
        },
    }
    /// `vector.contract`: two vectors, and the accumulator.
    Contract(contraction: Arc<Contraction>) = "vector.contract" {
        signature: "%left: vector, %right: vector, %initial: type(result), indexing_maps, \
            iterator_types: #vector.iterator_type, kind?: #vector.kind -> %result",
        effects: [], format: " %left, %right, %initial attr-dict : type(left, right){, type(initial)} into type(result)",
        read: contract::read, write: |op, printer| contraction.write(op, printer),
        read_generic: |p, op| p.generic_kind(op).map(contract::simplified),
        check_types: |op| contraction.check(op),
    }
    /// `vector.vscale`.
    VScale = "vector.vscale" { signature: "-> %result: index", effects: [], format: " attr-dict", }
    /// `vector.scalable.extract` at a position: the scalable vector.
    ScalableExtract(position: i64) = "vector.scalable.extract" {
        signature: "%source: vector, pos: i64 -> %result: vector", effects: [],
        format: " %source[$pos] attr-dict : type(result) from type(source)",
        check_types: |op| check_scalable_part(op.result(), op.operand(0), *position),
    }
    /// `vector.scalable.insert` at a position: a vector, and the scalable vector that it goes into.
    ScalableInsert(position: i64) = "vector.scalable.insert" {
        signature: "%value: vector, %target: type(result), pos: i64 -> %result: vector", effects: [],
        format: " %value, %target[$pos] attr-dict : type(value) into type(result)",
        check_types: |op| check_scalable_part(op.operand(0), op.result(), *position),
    }
}

/// Releases before 22 spell the broadcast of a scalar so.
pub(crate) static SPLAT: Definition = definition! { @fields [] [OpKind::Vector(VectorOp::Broadcast)] "vector.splat"
    signature: "%source -> %result", effects: [], format: " %source attr-dict : type(result)",
};

/// What `vector.print` prints beside its operand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Print {
    /// A string, with its escapes resolved.
    pub text: Option<Text>,
    /// What follows.
    pub punctuation: Punctuation,
}

payload!(Print { punctuation, text });

spelled! {
    /// What `vector.print` ends with.
    Punctuation {
        None = "no_punctuation", NewLine = "newline", Comma = "comma", Open = "open", Close = "close",
    }
}

spelled! {
    /// How a reduction combines lanes.
    Combiner {
        Add = "add", Mul = "mul", MinUI = "minui", MinSI = "minsi", MinNumF = "minnumf",
        MaxUI = "maxui", MaxSI = "maxsi", MaxNumF = "maxnumf", And = "and", Or = "or", Xor = "xor",
        MinimumF = "minimumf", MaximumF = "maximumf",
    }
}

impl Combiner {
    fn check(self, lane: &Type) -> Rule {
        let suits = matches!(self, Self::Add | Self::Mul)
            || self.name().ends_with('f') == matches!(lane, Type::Float(_));
        ensure!(suits, "cannot combine `{lane}` by `{}`", self.name());
        Ok(())
    }
}

fn read_print<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.push_typed(op)?;
    let (mut text, mut punctuation) = (None, Punctuation::NewLine);
    loop {
        if p.eat("str") {
            text = Some(p.text()?);
        } else if p.eat("punctuation") {
            p.eat("#vector.punctuation");
            punctuation = p.within("<>", Parser::payload)?;
        } else {
            p.attributes(op)?;
            return print_with_attributes(p, op, text, punctuation);
        }
    }
}

fn print_with_attributes<'a>(
    p: &mut Parser<'a>,
    op: &mut Draft<'a>,
    text: Option<Text>,
    punctuation: Punctuation,
) -> Parsed<OpKind> {
    let text = p.optional(op, "stringLiteral", Parser::text)?.or(text);
    let punctuation = p.optional(op, "punctuation", Parser::payload)?.unwrap_or(punctuation);
    Ok(VectorOp::Print(Print { text, punctuation }).into())
}

impl Print {
    fn write(&self, op: &Op, printer: &mut Printer) {
        printer.typed_operands(" ", &op.operands, "");
        self.text.iter().for_each(|text| put!(printer, " str ", Quoted(text)));
        // A bare `vector.print` would take the next op's result for its operand.
        if self.punctuation != Punctuation::NewLine || op.operands.is_empty() && self.text.is_none() {
            put!(printer, " punctuation <", self.punctuation.name(), ">");
        }
        printer.attributes(&op.attributes);
    }
}

/// The type of a `vector.shuffle` of `first` by a mask of this length.
fn shuffled(first: &Type, length: usize) -> Type {
    let sizes: Vec<_> = iter::once(fixed(length as i64)).chain(sizes(first).into_iter().skip(1)).collect();
    vector_of(&sizes, first.any_lane())
}
