//! The `builtin` dialect.

use affirun_ir::{Op, OpKind, Type};
use rustc_hash::FxHashSet;

use crate::dialect::prelude::*;

/// An `unrealized_conversion_cast` has a meaning only where a chain of them ends at the types that it began with,
/// or at types that differ from those only in the signedness of their integers.
pub(super) fn lower_cast<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op) {
    let types = |values: &'m [_]| values.iter().map(|&value| lowering.func.values.ty(value));
    let earlier = |cast: &&'m Op| {
        lowering.casts.get(cast.operands.first()?).copied().filter(|earlier| earlier.results == cast.operands)
    };
    let mut chain = std::iter::successors(Some(op), earlier).take(LONGEST_CHAIN);
    let undone = chain.find(|cast| {
        cast.operands.len() == op.results.len()
            && types(&cast.operands).zip(types(&op.results)).all(|(from, to)| has_bits_of(from, to))
    });
    match undone {
        Some(first) => lowering.pass(&first.operands, &op.results, |_, _| false),
        None if feeds_only_casts(lowering, op) => lowering.emit(Instruction::Charge(0)),
        None => lowering.emit(Instruction::Op),
    }
    lowering.casts.extend(op.results.first().map(|&result| (result, op)));
}

const LONGEST_CHAIN: usize = 64;

fn has_bits_of(from: &Type, to: &Type) -> bool {
    use Type::*;
    match (from, to) {
        (Int(from) | Signed(from) | Unsigned(from), Int(to) | Signed(to) | Unsigned(to)) => from == to,
        (Vector(from), Vector(to)) => from.shape == to.shape && has_bits_of(&from.element, &to.element),
        (Tensor(from), Tensor(to)) => from.shape == to.shape && has_bits_of(&from.element, &to.element),
        (MemRef(from), MemRef(to)) => {
            (&from.shape, &from.layout) == (&to.shape, &to.layout) && has_bits_of(&from.element, &to.element)
        }
        _ => from == to,
    }
}

fn feeds_only_casts(lowering: &mut Lowering, cast: &Op) -> bool {
    let used = lowering.used_beyond_casts.get_or_insert_with(|| {
        let mut used = FxHashSet::default();
        let is_cast = |op: &Op| matches!(op.kind, OpKind::UnrealizedCast);
        lowering.func.body.walk(&mut |op| used.extend(op.operands.iter().filter(|_| !is_cast(op))));
        used
    });
    !cast.results.iter().any(|result| used.contains(result))
}
