//! `scf.forall` and its terminator.

use super::*;

pub(super) fn read<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let mut arguments: Arguments = p.list("()", |p| p.argument(Type::Index))?.into();
    let rank = arguments.len();
    let mut after = |p: &mut Parser<'a>, separator| p.expect(separator).and_then(|()| p.mixed("()", op));
    let ranges = if p.sees("in") {
        Slice { offsets: vec![Some(0); rank], sizes: after(p, "in")?, strides: vec![Some(1); rank] }
    } else {
        Slice { offsets: after(p, "=")?, sizes: after(p, "to")?, strides: after(p, "step")? }
    };
    if p.eat("shared_outs") {
        p.assignments(op, &mut arguments)?;
        p.arrow_results(op)?;
        p.bind(op, &mut arguments[rank..], &op.types)?;
    }
    p.body(op, arguments, ScfOp::InParallel)?;
    p.attributes(op).map(|()| ScfOp::Forall(Arc::new(ranges)).into())
}

pub(super) fn write<'a>(printer: &mut Printer<'a>, op: &View<'a>, ranges: &Slice) {
    let (counters, shared) = op.body().arguments.split_at(ranges.sizes.len());
    printer.induction_variables(counters);
    let mut dynamic = &op.operands[..];
    for (separator, part) in [(" = ", &ranges.offsets), (" to ", &ranges.sizes), (" step ", &ranges.strides)]
    {
        put!(printer, separator);
        printer.mixed("()", part.iter().copied(), &mut dynamic);
    }
    if !shared.is_empty() {
        put!(printer, " shared_outs");
        printer.assignments(shared, dynamic);
        printer.arrow_results(op);
    }
    printer.body(op.op);
}

pub(super) fn check(op: &View, Slice { offsets, sizes, strides }: &Slice) -> Rule {
    let rank = sizes.len();
    ensure!(
        offsets.len() == rank && strides.len() == rank,
        "needs a lower bound, an upper bound and a step for each dimension"
    );
    let outputs = op.types(op.group("outputs"));
    op.same_types(&op.results, outputs.clone(), "has the results", "its shared outputs are")?;
    let end = op.block(0, iter::repeat_n(&Type::Index, rank).chain(outputs), "scf.forall.in_parallel")?;
    let shared: FxHashSet<_> = op.body().arguments[rank..].iter().collect();
    for insert in end.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.ops) {
        if let (OpKind::Tensor(TensorOp::ParallelInsertSlice(_)), Some(target)) =
            (&insert.kind, insert.operands.get(1))
        {
            ensure!(shared.contains(target), "may insert only into its shared outputs");
        }
    }
    Ok(())
}

pub(super) fn read_in_parallel<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let region = p.region([])?;
    op.regions.push(if region.blocks.is_empty() { Block::default().into() } else { region });
    p.attributes(op).map(|()| ScfOp::InParallel.into())
}

pub(super) fn check_in_parallel(op: &View) -> Rule {
    let [block] = &op.regions[0].blocks[..] else { return Err("needs one block".into()) };
    ensure!(block.arguments.is_empty(), "needs a block without arguments");
    let inserts =
        |op: &&Op| matches!(op.kind, OpKind::Tensor(TensorOp::ParallelInsertSlice(_)) | OpKind::Unknown(_));
    block
        .ops
        .iter()
        .find(|op| !inserts(op))
        .map_or(Ok(()), |other| Err(format!("cannot hold `{}`", other.name())))
}
