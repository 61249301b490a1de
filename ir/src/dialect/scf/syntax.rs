//! The custom forms of `scf` that name the arguments of their regions, or that have many regions.

use super::*;

pub(super) fn read_for<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let unsigned = p.eat("unsigned");
    let mut arguments: Arguments = smallvec![p.argument(Type::Index)?];
    for separator in ["=", "to", "step"] {
        p.expect(separator)?;
        p.push(op)?;
    }
    p.iter_args(op, &mut arguments)?;
    if p.eat(":") {
        arguments[0].ty = p.ty()?;
    }
    op.operands[..3].iter().try_for_each(|&bound| p.check_type(bound, &arguments[0].ty))?;
    p.body(op, arguments, ScfOp::Yield)?;
    p.attributes(op)?;
    Ok(ScfOp::For { unsigned: unsigned | op.take("unsignedCmp").is_some() }.into())
}

pub(super) fn write_for<'a>(printer: &mut Printer<'a>, op: &View<'a>, unsigned: bool) {
    let (counter, operands) = (op.body().arguments[0], &op.operands);
    printer.define(counter);
    put!(printer, if unsigned { " unsigned " } else { " " }, counter);
    put!(printer, " = ", operands[0], " to ", operands[1], " step ", operands[2]);
    printer.iter_args(op, &operands[3..]);
    if *op.operand(0) != Type::Index {
        put!(printer, " : ", op.operand(0));
    }
    printer.body(op.op);
}

pub(super) fn read_while<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let mut arguments = Arguments::new();
    if p.peek() == b'(' {
        p.assignments(op, &mut arguments)?;
    }
    p.expect(":")?;
    let signature = p.signature()?;
    p.bind(op, &mut arguments, &signature.inputs)?;
    op.types.extend(signature.results);
    op.regions.push(p.region(arguments)?);
    p.expect("do")?;
    op.regions.push(p.region([])?);
    p.keyword_attributes(op).map(|()| ScfOp::While.into())
}

pub(super) fn write_while<'a>(printer: &mut Printer<'a>, op: &'a Op) {
    printer.scoped(|printer| {
        if !op.operands.is_empty() {
            put!(printer, " ");
            printer.assignments(&op.body().arguments, &op.operands);
        }
        put!(printer, " : ");
        printer.functional(&op.operands, &op.results);
        put!(printer, " ");
        printer.region(&op.regions[0], Omit::Arguments);
    });
    put!(printer, " do ");
    printer.region(&op.regions[1], Omit::Nothing);
    printer.keyword_attributes(&op.attributes);
}

pub(super) fn read_parallel<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let arguments = p.list("()", |p| p.argument(Type::Index))?;
    for separator in ["=", "to", "step"] {
        p.expect(separator)?;
        if p.push_indices("()", op)? != arguments.len() {
            return p.op_error("each induction variable needs a lower bound, an upper bound and a step");
        }
    }
    if p.eat("init") {
        p.each("()", |p| p.push(op))?;
    }
    p.arrow_results(op)?;
    p.check_types(&op.operands[3 * arguments.len()..], &op.types)?;
    p.body(op, arguments, ScfOp::Reduce)?;
    p.attributes(op).map(|()| ScfOp::Parallel.into())
}

pub(super) fn write_parallel<'a>(printer: &mut Printer<'a>, op: &'a Op) {
    let rank = op.body().arguments.len();
    let (ranges, initial) = op.operands.split_at(3 * rank);
    printer.induction_variables(&op.body().arguments);
    for (separator, part) in [" = (", " to (", " step ("].into_iter().zip(ranges.chunks(rank)) {
        put!(printer, separator, part, ")");
    }
    if !initial.is_empty() {
        put!(printer, " init (", initial, ")");
    }
    printer.arrow_results(op);
    printer.body(op);
}

pub(super) fn read_reduce<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    if p.peek() == b'(' {
        p.within("()", |p| p.push_typed(op))?;
    }
    if !op.operands.is_empty() {
        p.commas(|p| p.region([]).map(|region| op.regions.push(region)))?;
    }
    p.attributes(op).map(|()| ScfOp::Reduce.into())
}

pub(super) fn read_execute_region<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.arrow_results(op)?;
    if p.eat("no_inline") {
        op.attributes.push(("no_inline".into(), Attribute("unit".into())));
    }
    op.regions.push(p.region([])?);
    p.attributes(op).map(|()| ScfOp::ExecuteRegion.into())
}

pub(super) fn read_index_switch<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.push_index(op)?;
    p.attributes(op)?;
    if p.eat("->") {
        p.results(op)?;
    }
    let mut cases = Vec::new();
    op.regions.push(Region::default());
    while p.eat("case") {
        cases.push(p.integer()?);
        p.body(op, [], ScfOp::Yield)?;
    }
    p.expect("default")?;
    p.body(op, [], ScfOp::Yield)?;
    op.regions.swap_remove(0);
    Ok(ScfOp::IndexSwitch(cases.into()).into())
}

pub(super) fn write_index_switch<'a>(printer: &mut Printer<'a>, op: &'a Op, cases: &[i64]) {
    put!(printer, " ", op.operands[0]);
    printer.attributes(&op.attributes);
    if !op.results.is_empty() {
        put!(printer, " -> ", TypesOf(&op.results));
    }
    for (case, region) in cases.iter().zip(&op.regions[1..]) {
        put!(printer, " case ", case, " ");
        printer.region(region, Omit::Arguments);
    }
    put!(printer, " default ");
    printer.region(&op.regions[0], Omit::Arguments);
}
