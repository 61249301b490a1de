//! The `builtin` dialect.

use affirun_ir::{Op, OpKind};

use crate::dialect::prelude::*;

/// An `unrealized_conversion_cast` has a meaning only where a chain of them ends at the types that it began with.
pub(super) fn lower_cast<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op) {
    let types = |values: &'m [_]| values.iter().map(|&value| lowering.func.values.ty(value));
    let earlier = |cast: &&'m Op| {
        lowering.casts.get(cast.operands.first()?).copied().filter(|earlier| earlier.results == cast.operands)
    };
    let mut chain = std::iter::successors(Some(op), earlier).take(LONGEST_CHAIN);
    match chain.find(|cast| types(&cast.operands).eq(types(&op.results))) {
        Some(first) => lowering.pass(&first.operands, &op.results, |_, _| false),
        None if feeds_only_casts(lowering, op) => lowering.emit(Instruction::Charge(0)),
        None => lowering.emit(Instruction::Op),
    }
    lowering.casts.extend(op.results.first().map(|&result| (result, op)));
}

const LONGEST_CHAIN: usize = 64;

fn feeds_only_casts(lowering: &Lowering, cast: &Op) -> bool {
    let mut only_casts = true;
    lowering.func.body.walk(&mut |op| {
        only_casts &= matches!(op.kind, OpKind::UnrealizedCast)
            || !op.operands.iter().any(|it| cast.results.contains(it));
    });
    only_casts
}
