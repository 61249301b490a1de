//! `vector.mask`, and the ops that it can hold.

use super::*;

pub(super) fn read<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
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

pub(super) fn check(op: &View) -> Rule {
    use VectorOp::*;
    op.yields(0, iter::empty(), "vector.yield", &op.op.results)?;
    match &op.body().ops[..] {
        [_] => {}
        [masked, end] => {
            let is_maskable = matches!(
                masked.kind,
                OpKind::Vector(
                    Reduction(..)
                        | MultiReduction(..)
                        | Contract(_)
                        | OuterProduct(_)
                        | TransferRead(_)
                        | TransferWrite(_)
                        | Gather
                ) | OpKind::Unknown(_)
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

pub(super) fn check_types(op: &View) -> Rule {
    let (mask, masked) = (op.operand(0), View::new(&op.op.body().ops[0], op.values));
    ensure!(
        *mask.any_lane() == Type::Int(1) && !sizes(mask).is_empty(),
        "needs a vector of `i1` as its mask"
    );
    // An op that is wrong in itself is reported in its turn.
    if masked.check().is_err() || masked.types(&masked.op.operands).any(Type::is_carried) {
        return Ok(());
    }
    let needed = match &masked.kind {
        OpKind::Vector(VectorOp::Reduction(..) | VectorOp::MultiReduction(..)) => sizes(masked.operand(0)),
        OpKind::Vector(VectorOp::OuterProduct(_) | VectorOp::Gather) => sizes(masked.result()),
        OpKind::Vector(VectorOp::Contract(contraction)) => contraction.domain(&masked)?,
        OpKind::Vector(VectorOp::TransferRead(transfer) | VectorOp::TransferWrite(transfer)) => {
            transfer.mask(&masked)
        }
        _ => return Ok(()),
    };
    op.is(op.operands[0], &vector_of(&needed, &Type::Int(1)))
}
