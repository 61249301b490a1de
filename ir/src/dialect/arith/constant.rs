//! Constants, and the ops that give no value in particular.

use super::*;

/// Which dialect's op a constant is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstantOp {
    /// `arith.constant`.
    Arith,
    /// `index.constant`.
    Index,
    /// `index.bool.constant`.
    IndexBool,
    /// `llvm.mlir.constant`.
    Llvm,
    /// `complex.constant`.
    Complex,
}

const CONSTANT: Row = row!(OpKind::Constant(_, literal),
    signature: "-> %result", effects: [],
    check: |op| check_literal(op, literal),
    write_generic: |op, printer| if op.attributes.iter().all(|(name, _)| &**name != "value") {
        put!(printer, "value = ");
        printer.literal(literal, op.results.first().map_or(&Type::Index, |&result| op.ty(result)));
        put!(printer, ", ");
    },
);

/// In the order of [`ConstantOp`].
pub(crate) static CONSTANTS: [Definition; 5] = [
    definition! { OpKind::Constant(_, literal) => "arith.constant" {
        ..CONSTANT,
        read: |p, op| {
            p.attributes(op)?;
            let (literal, Some(ty)) = p.typed_literal()? else {
                return p.op_error("the value of `arith.constant` needs a type");
            };
            op.types.push(ty);
            Ok(OpKind::Constant(ConstantOp::Arith, literal))
        },
        write: |op, printer| {
            printer.attributes(&op.attributes);
            put!(printer, " ");
            printer.literal(literal, op.result());
        },
        read_generic: |p, op| read_generic(p, op, ConstantOp::Arith),
        check: |op| {
            ensure!(!matches!(literal, Literal::Opaque(_)) || op.result().bits().is_none(), "needs a number");
            check_literal(op, literal)
        },
    }},
    definition! { OpKind::Constant(_, literal) => "index.constant" {
        ..CONSTANT, signature: "-> %result: index",
        read: |p, op| read_untyped(p, op, ConstantOp::Index, Type::Index),
        write: |op, printer| write_untyped(op, printer, literal),
        read_generic: |p, op| read_generic(p, op, ConstantOp::Index),
    }},
    definition! { OpKind::Constant(_, literal) => "index.bool.constant" {
        ..CONSTANT, signature: "-> %result: i1",
        read: |p, op| read_untyped(p, op, ConstantOp::IndexBool, Type::Int(1)),
        write: |op, printer| write_untyped(op, printer, literal),
        read_generic: |p, op| read_generic(p, op, ConstantOp::IndexBool),
    }},
    definition! { OpKind::Constant(_, literal) => "llvm.mlir.constant" {
        ..CONSTANT,
        read: |p, op| {
            let span = p.within("()", |p| p.span(Parser::skip_attribute))?;
            p.typed_result(op)?;
            read_llvm(p, span, op)
        },
        write: |op, printer| {
            let (written, others): (Vec<_>, Vec<_>) =
                op.attributes.iter().cloned().partition(|(name, _)| &**name == "value");
            put!(printer, "(");
            match written.first() {
                Some((_, value)) => put!(printer, *value.0),
                None => printer.literal(literal, op.result()),
            }
            put!(printer, ")");
            printer.attributes(&others);
            put!(printer, " : ", op.result());
        },
        read_generic: |p, op| match op.take("value") {
            Some(entry) => read_llvm(p, entry.span, op),
            None => p.lacks("value"),
        },
    }},
    definition! { OpKind::Constant(_, literal) => "complex.constant" {
        signature: "-> %result: complex", effects: [],
        read: |p, op| {
            let span = p.span(Parser::skip_attribute)?;
            p.typed_result(op).and_then(|()| complex::read_constant(p, span, op))
        },
        write: |op, printer| {
            put!(printer, " ");
            complex::write_constant(op, printer, literal);
            printer.types(op, &op.results);
        },
        read_generic: |p, op| match op.take("value") {
            Some(entry) => complex::read_constant(p, entry.span, op),
            None => p.lacks("value"),
        },
        write_generic: |op, printer| {
            put!(printer, "value = ");
            complex::write_constant(op, printer, literal);
            put!(printer, ", ");
        },
        check: |op| complex::check_constant(op, literal),
    }},
];

pub(crate) static UNDEF: Definition = definition! { @fields [] [OpKind::Undef] "llvm.mlir.undef"
    signature: "-> %result", effects: [], format: " attr-dict : type(result)",
};

pub(crate) static UNREACHABLE: Definition = definition! { @fields [] [OpKind::Unreachable] "ub.unreachable"
    signature: "", effects: [Ordered], format: " attr-dict", ends: _,
};

pub(crate) static POISON: Definition = definition! { OpKind::Poison => "ub.poison" {
    signature: "-> %result", effects: [], format: " attr-dict : type(result)",
    read: |p, op| {
        p.attributes(op)?;
        if p.peek() == b'<' {
            let span = p.within("<>", |p| p.span(Parser::skip_attribute))?;
            op.entries.push(Entry { name: "value".into(), span, is_property: true });
        }
        p.typed_result(op)?;
        (op.definition.row.read_generic)(p, op)
    },
    read_generic: |p, op| {
        op.entries.retain(|entry| entry.name != "value" || &p.text[entry.span.0..entry.span.1] != "#ub.poison");
        Ok(OpKind::Poison)
    },
    needs_generic: |op| op.attributes.iter().any(|(name, _)| &**name == "value"),
}};

fn read_untyped<'a>(
    p: &mut Parser<'a>,
    op: &mut Draft<'a>,
    constant: ConstantOp,
    ty: Type,
) -> Parsed<OpKind> {
    p.attributes(op)?;
    let bits = p.scalar(&ty)?;
    p.attributes(op)?;
    op.types.push(ty);
    Ok(OpKind::Constant(constant, Literal::Scalar(bits)))
}

fn write_untyped(op: &View, printer: &mut Printer, literal: &Literal) {
    printer.attributes(&op.attributes);
    put!(printer, " ");
    match literal {
        Literal::Scalar(bits) => printer.scalar(*bits, op.result()),
        _ => printer.literal(literal, op.result()),
    }
}

fn read_generic<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>, constant: ConstantOp) -> Parsed<OpKind> {
    match p.required(op, "value", Parser::typed_literal)? {
        (literal, Some(ty)) if op.types[..] == [ty.clone()] => Ok(OpKind::Constant(constant, literal)),
        _ => p.op_error("a constant must have one result, of its value's type"),
    }
}

/// The value's own type may differ from the result's, as in `(1 : index) : i64`. Its text is then kept too.
fn read_llvm<'a>(p: &mut Parser<'a>, span: (usize, usize), op: &mut Draft<'a>) -> Parsed<OpKind> {
    let (literal, written) = p.revisit(span.0, Parser::typed_literal)?;
    let literal = match (literal, written, op.types.first()) {
        (literal, written, ty) if written.as_ref() == ty => literal,
        (Literal::Scalar(bits), Some(written @ (Type::Int(_) | Type::Index)), Some(ty @ Type::Int(_))) => {
            op.entries.push(Entry { name: "value".into(), span, is_property: true });
            let bits = if written == Type::Int(1) { bits } else { written.signed(bits) as u64 };
            Literal::Scalar(bits & ty.mask())
        }
        _ => Literal::Opaque(Attribute(p.text_of(span)?)),
    };
    Ok(OpKind::Constant(ConstantOp::Llvm, literal))
}

fn check_literal(op: &View, literal: &Literal) -> Rule {
    let result = op.results[0];
    match (literal, op.result()) {
        (Literal::Scalar(_), ty) if ty.bits().is_none() => op.wrong_type(result, "a scalar"),
        (Literal::Scalar(bits), ty) if bits & !ty.mask() != 0 => {
            Err(format!("has bits beyond those of `{ty}`"))
        }
        (Literal::Dense(elements), ty @ (Type::Vector(_) | Type::Scalable(_) | Type::Tensor(_))) => {
            check_elements(elements, ty)
        }
        (Literal::Dense(_), _) => op.wrong_type(result, "a vector or a tensor"),
        _ => Ok(()),
    }
}

pub(crate) fn check_elements(Elements { bits, .. }: &Elements, ty: &Type) -> Rule {
    let Some((shape, (part, parts))) = ty.static_shape().zip(ty.element().and_then(Type::parts)) else {
        return Err(format!("cannot have elements of `{ty}`"));
    };
    let count = if ty.scalable_dims().is_empty() { element_count(shape.into_iter().map(Some)) } else { 1 };
    let fits = bits.len() == parts || bits.len() == count.saturating_mul(parts);
    ensure!(fits, "has {} elements, but its type has {count}", bits.len() / parts);
    let mask = part.mask();
    ensure!(bits.iter().all(|bits| bits & !mask == 0), "has elements that are no `{part}`");
    Ok(())
}
