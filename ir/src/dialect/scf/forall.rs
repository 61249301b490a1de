//! `scf.forall` and its terminator.

use super::*;

/// Whether a generic op is one of these with shared outputs, which is only carried through.
pub(crate) fn is_on_tensors(op: &Draft) -> bool {
    let mut blocks = op.regions.iter().flat_map(|region| &region.blocks);
    match op.definition.name {
        "scf.forall" => !op.types.is_empty(),
        "scf.forall.in_parallel" => blocks.any(|block| !block.ops.is_empty()),
        _ => false,
    }
}

pub(super) fn read<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let arguments = p.list("()", |p| p.argument(Type::Index))?;
    let mut after = |p: &mut Parser<'a>, separator| p.expect(separator).and_then(|()| p.mixed("()", op));
    let ranges = if p.sees("in") {
        let rank = arguments.len();
        Slice { offsets: vec![Some(0); rank], sizes: after(p, "in")?, strides: vec![Some(1); rank] }
    } else {
        Slice { offsets: after(p, "=")?, sizes: after(p, "to")?, strides: after(p, "step")? }
    };
    if p.sees("shared_outs") {
        return p.unknown_op("scf.forall with shared_outs");
    }
    p.body(op, arguments, ScfOp::InParallel)?;
    p.attributes(op).map(|()| ScfOp::Forall(Arc::new(ranges)).into())
}

pub(super) fn write<'a>(printer: &mut Printer<'a>, op: &View<'a>, ranges: &Slice) {
    printer.induction_variables(op);
    let mut dynamic = &op.operands[..];
    for (separator, part) in [(" = ", &ranges.offsets), (" to ", &ranges.sizes), (" step ", &ranges.strides)]
    {
        put!(printer, separator);
        printer.mixed("()", part.iter().copied(), &mut dynamic);
    }
    printer.body(op.op);
}

pub(super) fn check(op: &View, Slice { offsets, sizes, strides }: &Slice) -> Rule {
    let rank = sizes.len();
    ensure!(
        offsets.len() == rank && strides.len() == rank,
        "needs a lower bound, an upper bound and a step for each dimension"
    );
    op.count("shared outputs", 0, op.group("outputs").len())?;
    op.yields(0, iter::repeat_n(&Type::Index, rank), "scf.forall.in_parallel", &[])
}

pub(super) fn read_in_parallel<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let region = p.region([])?;
    op.regions.push(if region.blocks.is_empty() { Block::default().into() } else { region });
    p.attributes(op).map(|()| ScfOp::InParallel.into())
}

pub(super) fn check_in_parallel(op: &View) -> Rule {
    let is_empty =
        matches!(&op.regions[0].blocks[..], [block] if block.ops.is_empty() && block.arguments.is_empty());
    ensure!(is_empty, "needs one empty block");
    Ok(())
}
