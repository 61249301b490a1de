//! The `complex` dialect.

use super::*;

macro_rules! complex {
    ($($variant:ident = $name:literal $row:ident,)*) => {
        /// An op of the `complex` dialect, but for its constant.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ComplexOp {
            $(#[doc = concat!("`", $name, "`.")] $variant),*
        }

        /// In the order of [`ComplexOp`].
        pub(crate) static OPS: [Definition; [$($name),*].len()] =
            [$(definition!(@fields [flags] [OpKind::Complex(ComplexOp::$variant, flags)] $name ..$row)),*];
    };
}

complex! {
    Create = "complex.create" CREATE, Bitcast = "complex.bitcast" BITCAST,
    Re = "complex.re" REAL, Im = "complex.im" REAL, Abs = "complex.abs" REAL, Angle = "complex.angle" REAL,
    Eq = "complex.eq" COMPARE, Neq = "complex.neq" COMPARE,
    Add = "complex.add" BINARY, Sub = "complex.sub" BINARY, Mul = "complex.mul" BINARY, Div = "complex.div" BINARY,
    Pow = "complex.pow" BINARY, PowI = "complex.powi" INT_POWER, Atan2 = "complex.atan2" BINARY,
    Neg = "complex.neg" UNARY, Conj = "complex.conj" UNARY, Sign = "complex.sign" UNARY,
    Sqrt = "complex.sqrt" UNARY, Rsqrt = "complex.rsqrt" UNARY, Exp = "complex.exp" UNARY,
    ExpM1 = "complex.expm1" UNARY, Log = "complex.log" UNARY, Log1p = "complex.log1p" UNARY,
    Sin = "complex.sin" UNARY, Cos = "complex.cos" UNARY, Tan = "complex.tan" UNARY, Tanh = "complex.tanh" UNARY,
}

const fn row(signature: &'static str, format: &'static str, flags: Flags) -> Row {
    Row { format, flags, ..Row::new(signature, &[]) }
}

const UNARY: Row =
    row("%a: complex, flags: flags -> %result: type(a)", " %a$flags attr-dict : type(a)", Flags::FAST);
const BINARY: Row = row(
    "%a: complex, %b: type(a), flags: flags -> %result: type(a)",
    " %a, %b$flags attr-dict : type(a)",
    Flags::FAST,
);
const COMPARE: Row = row("%a: complex, %b: type(a), flags: flags -> %result: i1", BINARY.format, Flags::NONE);
const REAL: Row = Row {
    signature: "%a: complex, flags: flags -> %result",
    infer: |op| vec![part(op.operand(0))],
    check: |op| op.is(op.results[0], &part(op.operand(0))),
    ..UNARY
};
const CREATE: Row = Row {
    check: |op| op.all_are(&op.operands, &part(op.result())),
    ..row("%re, %im, flags: flags -> %result: complex", " %re, %im attr-dict : type(result)", Flags::NONE)
};
const INT_POWER: Row = Row {
    check: |op| op.makes(op.operand(1).element().is_none()),
    ..row(
        "%a: complex, %b: int, flags: flags -> %result: type(a)",
        " %a, %b$flags attr-dict : type(a, b)",
        Flags::FAST,
    )
};
const BITCAST: Row = Row {
    check_types: Some(|op| match (op.operand(0), op.result()) {
        (Type::Complex(part), other) | (other, Type::Complex(part))
            if other.bits() == Some(2 * part.bits()) =>
        {
            Ok(())
        }
        (from, to) => op.converts(from == to),
    }),
    ..row("%a, flags: flags -> %result", " %a attr-dict : type(a) to type(result)", Flags::NONE)
};

/// The type of the real and of the imaginary part.
fn part(ty: &Type) -> Type {
    match ty {
        Type::Opaque(text) => Type::Opaque(text.trim_start_matches("complex<").trim_end_matches('>').into()),
        _ => ty.lane().clone(),
    }
}

/// Makes a `complex.constant` whose value, `[re, im]`, has this span.
pub(super) fn read_constant<'a>(p: &mut Parser<'a>, span: (usize, usize), op: &Draft<'a>) -> Parsed<OpKind> {
    let literal = match op.types[..] {
        [Type::Complex(part)] => {
            let parts = p.revisit(span.0, |p| p.through_aliases(|p| p.list("[]", Parser::typed_literal)))?;
            match parts[..] {
                [
                    (Literal::Scalar(re), Some(Type::Float(first))),
                    (Literal::Scalar(im), Some(Type::Float(second))),
                ] if [first, second] == [part; 2] => Literal::Dense(Elements::new(vec![re, im]).into()),
                _ => {
                    return p
                        .error_at(span.0, format!("expected two numbers of type `{}`", Type::Float(part)));
                }
            }
        }
        _ => Literal::Opaque(Attribute(p.text_of(span)?)),
    };
    Ok(OpKind::Constant(ConstantOp::Complex, literal))
}

pub(super) fn write_constant(op: &View, printer: &mut Printer, literal: &Literal) {
    let ty = op.results.first().map_or(&Type::F64, |&result| op.ty(result));
    let Literal::Dense(parts) = literal else { return printer.literal(literal, ty) };
    put!(printer, "[");
    printer.separated(&parts.bits, |printer, &bits| printer.literal(&Literal::Scalar(bits), ty.lane()));
    put!(printer, "]");
}

pub(super) fn check_constant(op: &View, literal: &Literal) -> Rule {
    op.makes(match literal {
        Literal::Dense(parts) => {
            parts.bits.len() == 2
                && parts.bits.iter().all(|bits| bits & !op.result().lane().mask() == 0)
                && !op.result().is_carried()
        }
        _ => op.result().is_carried(),
    })
}
