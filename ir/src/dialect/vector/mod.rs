//! The `vector` dialect.

mod transfer;

pub use transfer::Transfer;

use super::*;

const CAST: &str = " %source attr-dict : type(source) to type(result)";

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
            Ok(())
        },
    }
    /// `vector.load`: memref, indices.
    Load = "vector.load" {
        signature: "%base: memref, %indices[base]: index -> %result: vector", effects: [Read("base")],
        format: " %base[%indices] attr-dict : type(base, result)",
        check_types: |op| check_contiguous(op, op.operands[0], op.results[0]),
    }
    /// `vector.store`: value, memref, indices.
    Store = "vector.store" {
        signature: "%value: vector, %base: memref, %indices[base]: index", effects: [Write("base")],
        format: " %value, %base[%indices] attr-dict : type(base, value)",
        check_types: |op| check_contiguous(op, op.operands[1], op.operands[0]),
    }
    /// `vector.maskedload`: memref, indices, mask, pass-through.
    MaskedLoad = "vector.maskedload" {
        signature: "%base: memref, %indices[base]: index, %mask: bool(value), %value: vector -> %result: type(value)",
        effects: [Read("base")],
        format: " %base[%indices], %mask, %value attr-dict : type(base, mask, value) into type(result)",
        check_types: |op| check_lanes(op, op.operands[0], op.results[0]),
    }
    /// `vector.maskedstore`: memref, indices, mask, value.
    MaskedStore = "vector.maskedstore" {
        signature: "%base: memref, %indices[base]: index, %mask: bool(value), %value: vector", effects: [Write("base")],
        format: " %base[%indices], %mask, %value attr-dict : type(base, mask, value)",
        check_types: |op| check_lanes(op, op.operands[0], op.group("value")[0]),
    }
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
            let (from, to) = (shape(op.operand(0)), shape(op.result()));
            let stretches = from.iter().rev().zip(to.iter().rev()).all(|(&from, &to)| from == 1 || from == to);
            op.makes(op.operand(0).lane() == op.result().lane() && from.len() <= to.len() && stretches)
        },
    }
    /// `vector.extract` at a position: the vector, the position's dynamic entries.
    Extract(position: Arc<[Extent]>) = "vector.extract" {
        signature: "%source: vector, static_position: mixed[] -> %result", effects: [],
        format: " %source$static_position attr-dict : type(result) from type(source)",
        check_types: |op| check_part(op, op.operand(0), position, op.results[0]),
    }
    /// `vector.insert` at a position: value, vector, the position's dynamic entries.
    Insert(position: Arc<[Extent]>) = "vector.insert" {
        signature: "%value, %target: type(result), static_position: mixed[] -> %result: vector", effects: [],
        format: " %value, %target $static_position attr-dict : type(value) into type(result)",
        check_types: |op| check_part(op, op.result(), position, op.operands[0]),
    }
    /// `vector.from_elements`: the lanes.
    FromElements = "vector.from_elements" {
        signature: "%lanes*: element(result) -> %result: vector", effects: [],
        format: "{ %lanes} attr-dict : type(result)",
        check_types: |op| op.makes(op.operands.len() == lanes(op.result())),
    }
    /// `vector.shape_cast`: the vector.
    ShapeCast = "vector.shape_cast" {
        signature: "%source: vector -> %result: vector", effects: [], format: CAST,
        check_types: |op| {
            op.makes(op.operand(0).lane() == op.result().lane() && lanes(op.operand(0)) == lanes(op.result()))
        },
    }
    /// `vector.transpose` by a permutation: the vector.
    Transpose(permutation: Arc<[i64]>) = "vector.transpose" {
        signature: "%source: vector, permutation: array -> %result: vector", effects: [],
        format: " %source, $permutation attr-dict : type(source) to type(result)",
        check_types: |op| {
            let fits = permuted(shape(op.operand(0)), permutation).is_some_and(|to| to == shape(op.result()));
            op.makes(fits && op.operand(0).lane() == op.result().lane())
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
            let rows = |vector| shape(vector).first().copied().unwrap_or(1);
            let is_in_range = mask.iter().all(|row| (-1..rows(first).saturating_add(rows(second))).contains(row));
            op.makes(is_in_range && (first.lane(), shape(first).get(1..)) == (second.lane(), shape(second).get(1..)))
        },
    }
    /// `vector.step`.
    Step = "vector.step" {
        signature: "-> %result: vector", effects: [], format: " attr-dict : type(result)",
        check_types: |op| op.makes(*op.result().lane() == Type::Index && shape(op.result()).len() == 1),
    }
    /// `vector.fma`: three vectors.
    Fma = "vector.fma" {
        signature: "%a: type(result), %b: type(result), %c: type(result) -> %result: vector", effects: [],
        format: " %a, %b, %c attr-dict : type(result)",
        check_types: |op| op.makes(matches!(op.result().lane(), Type::Float(_))),
    }
    /// `vector.reduction`: the vector, and perhaps an accumulator.
    Reduction(combiner: Combiner, flags: Flags) = "vector.reduction" {
        signature: "kind: #vector.kind, %source: vector, %initial?: type(result), flags: flags \
            -> %result: element(source)",
        effects: [], flags: Flags::FAST,
        format: " $kind, %source{, %initial}$flags attr-dict : type(source) into type(result)",
        check_types: |op| {
            ensure!(shape(op.operand(0)).len() <= 1, "needs a vector of rank 0 or 1");
            combiner.check(op.result())
        },
    }
    /// `vector.create_mask`: how many lanes are set along each dimension.
    CreateMask = "vector.create_mask" {
        signature: "%sizes*: index -> %result: vector", effects: [], format: "{ %sizes} attr-dict : type(result)",
        check_types: |op| op.makes(is_mask(op.result(), op.operands.len())),
    }
    /// `vector.constant_mask` with this many lanes set along each dimension.
    ConstantMask(sizes: Arc<[i64]>) = "vector.constant_mask" {
        signature: "mask_dim_sizes: array -> %result: vector", effects: [],
        format: " $mask_dim_sizes attr-dict : type(result)",
        check_types: |op| {
            let mut bounds = sizes.iter().zip(shape(op.result()).iter().chain(&[1]));
            op.makes(is_mask(op.result(), sizes.len()) && bounds.all(|(size, &bound)| (0..=bound).contains(size)))
        },
    }
    /// `vector.mask`: the mask, and perhaps a pass-through. Its region holds the masked op.
    Mask = "vector.mask" {
        signature: "%mask: vector, %passed?, ^body -> %results*", effects: [],
        read: read_mask,
        write: |op, printer| {
            put!(printer, " ", op.operands[..], " ");
            printer.region(&op.op.regions[0], Omit::Arguments);
            printer.types(op, &op.operands[..1]);
            printer.arrow_results(op);
        },
        check: check_mask,
    }
    /// `vector.yield`.
    Yield = "vector.yield" {
        signature: "%values*", effects: [], format: YIELD, ends: OpKind::Vector(_) | OpKind::Unknown(_),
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
    /// How `vector.reduction` combines lanes.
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

/// The sizes of a vector; none for a scalar.
fn shape(ty: &Type) -> &[i64] {
    ty.as_vector().map_or(&[], |vector| &vector.shape)
}

fn lanes(ty: &Type) -> usize {
    element_count(shape(ty).iter().copied().map(Some))
}

fn is_mask(ty: &Type, sizes: usize) -> bool {
    *ty.lane() == Type::Int(1) && sizes == shape(ty).len().max(1)
}

/// The type of a `vector.shuffle` of `first` by a mask of this length.
fn shuffled(first: &Type, length: usize) -> Type {
    let Some(vector) = first.as_vector() else { return first.clone() };
    let shape: Vec<_> = [length as i64].into_iter().chain(vector.shape.iter().skip(1).copied()).collect();
    Type::vector(shape, vector.element.clone())
}

fn check_lanes(op: &View, base: Value, vector: Value) -> Rule {
    let (base, vector) = (op.ty(base), op.ty(vector));
    ensure!(base.element() == vector.element(), "cannot move `{vector}` in a `{base}`");
    Ok(())
}

fn check_contiguous(op: &View, base: Value, value: Value) -> Rule {
    if let Some(cell @ Type::Vector(_)) = op.ty(base).element() {
        return op.is(value, cell);
    }
    check_lanes(op, base, value)?;
    let (vector, strides) = (op.ty(value), op.ty(base).as_memref().and_then(MemRefType::strides));
    if lanes(vector) > 1 {
        ensure!(shape(vector).len() <= op.shape(base)?.len(), "has a vector of higher rank than its memref");
        ensure!(
            strides.is_none_or(|(strides, _)| strides.last() == Some(&Some(1))),
            "needs a last stride of 1"
        );
    }
    Ok(())
}

/// `part` is what stands at `position` in `whole`. A position of -1 is poison.
fn check_part(op: &View, whole: &Type, position: &[Extent], part: Value) -> Rule {
    let mut indices = position.iter().zip(shape(whole));
    let is_inside = indices.all(|(index, &size)| index.is_none_or(|index| (-1..size).contains(&index)));
    match shape(whole).get(position.len()..).filter(|_| is_inside) {
        None => Err("has a position outside its vector".into()),
        Some([]) if lanes(op.ty(part)) == 1 && op.ty(part).lane() == whole.lane() => Ok(()),
        Some([]) => op.is(part, whole.lane()),
        Some(rest) => op.is(part, &Type::vector(rest, whole.lane().clone())),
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

fn read_mask<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.commas(|p| p.push(op))?;
    p.body(op, [], VectorOp::Yield)?;
    // A yield that was left out passes on the results of the masked op.
    if let [masked, end] = &mut op.regions[0].blocks[0].ops[..]
        && end.position == op.position
    {
        end.operands = masked.results.clone();
    }
    p.colon(op)?;
    p.type_of(op, 0)?;
    p.arrow_results(op).map(|()| VectorOp::Mask.into())
}

fn check_mask(op: &View) -> Rule {
    op.yields(0, iter::empty(), "vector.yield", &op.op.results)?;
    let mask = op.operand(0);
    ensure!(mask.is_carried() || *mask.lane() == Type::Int(1), "needs a vector of `i1` as its mask");
    match &op.body().ops[..] {
        [_] => {}
        [masked, end] => {
            use VectorOp::{Reduction, TransferRead, TransferWrite};
            let is_maskable = matches!(
                masked.kind,
                OpKind::Vector(Reduction(..) | TransferRead(_) | TransferWrite(_)) | OpKind::Unknown(_)
            );
            ensure!(is_maskable, "cannot mask `{}`", masked.name());
            ensure!(masked.results == end.operands, "must yield the results of the masked op");
        }
        _ => return Err("can mask only one op".into()),
    }
    match op.group("passed") {
        [] => Ok(()),
        passed => op.same_types(passed, op.types(&op.op.results), "passes through", "gives"),
    }
}
