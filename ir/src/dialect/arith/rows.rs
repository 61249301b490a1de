//! The rows that the ops of [`Compute`] share.

use std::cmp::Ordering;

use super::*;

const ONE: &str = " %a$flags attr-dict : type(a)";
const TWO: &str = " %a, %b$flags attr-dict : type(a)";
const CAST: &str = " %a$flags attr-dict : type(a) to type(result)";
const COMPARE: &str = " $predicate, %a, %b$flags attr-dict : type(a)";
const OVERFLOW: Flags = Flags::NSW.union(Flags::NUW);

/// Declares each `NAME: signature, format, field: value, ...;`. None of these ops touches memory.
macro_rules! rows {
    ($($name:ident: $signature:expr, $format:expr $(, $field:ident: $value:expr)*;)*) => {$(
        pub(super) const $name: Row =
            Row { format: $format, $($field: $value,)* ..Row::new($signature, &[Does::Forward]) };
    )*};
}

rows! {
    INT_UNARY: "%a: integer, flags: flags -> %result: type(a)", ONE;
    INT_BINARY: "%a: integer, %b: type(a), flags: flags -> %result: type(a)", TWO;
    OVERFLOWING: INT_BINARY.signature, TWO, flags: OVERFLOW;
    EXACT: INT_BINARY.signature, TWO, flags: Flags::EXACT;
    CARRYING: "%a: type(sum), %b: type(sum), flags: flags -> %sum: integer, %carry: bool(sum)",
        " %a, %b$flags attr-dict : type(sum, carry)";
    WIDE_PRODUCT: "%a: integer, %b: type(a), flags: flags -> %low: type(a), %high: type(a)", TWO;
    INTRINSIC: "%a: int, %b: type(a), flags: flags -> %result: type(a)", "(%a, %b)$flags attr-dict : functional(a, b)";
    INDEX: "%a: index, %b: index, flags: flags -> %result: index", " %a, %b$flags attr-dict";
    SIZE_OF: "flags: flags -> %result: index", " attr-dict";

    UNARY: "%a: float, flags: flags -> %result: type(a)", ONE, flags: Flags::FAST;
    BINARY: "%a: float, %b: type(a), flags: flags -> %result: type(a)", TWO, flags: Flags::FAST;
    TERNARY: "%a: float, %b: type(a), %c: type(a), flags: flags -> %result: type(a)",
        " %a, %b, %c$flags attr-dict : type(a)", flags: Flags::FAST;
    CLAMP: TERNARY.signature, " %a to [%b, %c]$flags attr-dict : type(a)", flags: Flags::FAST;
    SINCOS: "%a: float, flags: flags -> %sin: type(a), %cos: type(a)", ONE, flags: Flags::FAST;
    CLASSIFY: "%a: float, flags: flags -> %result: bool(a)", " %a attr-dict : type(a)", flags: Flags::FAST;
    INT_POWER: "%a: float, %b: integer, flags: flags -> %result: type(a)", " %a, %b$flags attr-dict : type(a, b)",
        flags: Flags::FAST, check: |op| same_shape(op, op.operands[1]);

    COMPARE_INTS: "predicate: i64, %a: integer, %b: type(a), flags: flags -> %result: bool(a)", COMPARE;
    COMPARE_FLOATS: "predicate: i64, %a: float, %b: type(a), flags: flags -> %result: bool(a)", COMPARE,
        flags: Flags::FAST;
    COMPARE_INDICES: "pred: #index<cmp_predicate, %a: index, %b: index, flags: flags -> %result: i1",
        " $pred(%a, %b)$flags attr-dict";
    SELECT: "%condition, %a: type(result), %b: type(result), flags: flags -> %result", "",
        read: read_select, write: write_select, check: check_select;

    EXTEND: "%a: int, flags: flags -> %result: int", CAST, check: |op| resizes(op, Ordering::Less);
    TRUNCATE: EXTEND.signature, CAST, flags: OVERFLOW, check: |op| resizes(op, Ordering::Greater);
    EXTEND_FLOAT: "%a: float, flags: flags -> %result: float", CAST,
        flags: Flags::FAST, check: |op| resizes(op, Ordering::Less);
    TRUNCATE_FLOAT: "%a: float, roundingmode?: i32, flags: flags -> %result: float",
        " %a{ $roundingmode}$flags attr-dict : type(a) to type(result)",
        flags: Flags::FAST, check: |op| resizes(op, Ordering::Greater);
    SCALE_UP: "%a: float, %scale: float, flags: flags -> %result: float",
        " %a, %scale$flags attr-dict : type(a, scale) to type(result)",
        flags: Flags::FAST, check: |op| same_shape(op, op.operands[1]).and_then(|()| resizes(op, Ordering::Less));
    SCALE_DOWN: "%a: float, %scale: float, roundingmode?: i32, flags: flags -> %result: float",
        " %a, %scale{ $roundingmode}$flags attr-dict : type(a, scale) to type(result)",
        flags: Flags::FAST, check: |op| same_shape(op, op.operands[1]).and_then(|()| resizes(op, Ordering::Greater));
    TO_FLOAT: "%a: int, flags: flags -> %result: float", CAST, check: |op| same_shape(op, op.results[0]);
    TO_INT: "%a: float, flags: flags -> %result: int", CAST, check: |op| same_shape(op, op.results[0]);
    BITCAST: "%a, flags: flags -> %result", CAST, check: check_bitcast;
    INDEX_CAST: BITCAST.signature, CAST, check: check_index_cast;
    SCALAR_CAST: "%a: any_integer, flags: flags -> %result: any_integer", CAST, check: |op| {
        let [from, to] = [op.operand(0), op.result()];
        op.converts(*from == Type::Index && to.may_be_integer() || from.may_be_integer() && *to == Type::Index)
    };
}

fn read_select<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.commas(|p| p.push(op))?;
    p.colon(op)?;
    let mut ty = p.ty()?;
    let condition = if p.eat(",") { std::mem::replace(&mut ty, p.ty()?) } else { Type::Int(1) };
    p.check_type(op.operands[0], &condition)?;
    op.operands[1..].iter().try_for_each(|&operand| p.check_type(operand, &ty))?;
    op.types.push(ty);
    Ok(Compute::Select.into())
}

fn write_select(op: &View, printer: &mut Printer) {
    put!(printer, " ", op.operands[..]);
    printer.types(op, if *op.operand(0) == Type::Int(1) { &op.results } else { &op.operands[..2] });
}

fn check_select(op: &View) -> Rule {
    match op.operand(0) {
        Type::Int(1) => Ok(()),
        _ => op.is(op.operands[0], &op.result().with_lane(Type::Int(1))),
    }
}

fn same_shape(op: &View, value: Value) -> Rule {
    let (ty, first) = (op.ty(value), op.operand(0));
    let fits = match (ty, first) {
        (Type::Opaque(_), _) | (_, Type::Opaque(_)) => true,
        (Type::Tensor(_), Type::Tensor(_)) => compatible_shapes(ty, first),
        _ => ty.with_lane(Type::Index) == first.with_lane(Type::Index),
    };
    if fits {
        return Ok(());
    }
    op.wrong_type(value, format!("of the same shape as `{first}`"))
}

/// A cast whose lanes must be as `is_possible` says.
fn casts(op: &View, is_possible: impl FnOnce(&Type, &Type) -> bool) -> Rule {
    let (from, to) = (op.operand(0), op.result());
    same_shape(op, op.results[0])?;
    op.converts(
        from.scalar().is_carried() || to.scalar().is_carried() || is_possible(from.scalar(), to.scalar()),
    )
}

fn resizes(op: &View, widths: Ordering) -> Rule {
    casts(op, |from, to| from.bits().cmp(&to.bits()) == widths)
}

/// MLIR lets this and the index casts name memrefs, which nothing can lower or run.
fn check_bitcast(op: &View) -> Rule {
    casts(op, |from, to| match (from, to) {
        (Type::Int(_) | Type::Float(_), Type::Int(_) | Type::Float(_)) => from.bits() == to.bits(),
        _ => matches!((from, to), (Type::MemRef(_), Type::MemRef(_))),
    })
}

fn check_index_cast(op: &View) -> Rule {
    use Type::{Index, Int, MemRef};
    casts(op, |from, to| matches!((from, to), (Index, Int(_)) | (Int(_), Index) | (MemRef(_), MemRef(_))))
}
