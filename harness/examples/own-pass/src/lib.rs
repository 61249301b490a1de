//! Two passes, of which the second is wrong.

use affirun::Transform;
use affirun_ir::{Compute, Module, OpKind};

/// Swaps the operands of integer additions and multiplications.
pub fn commute() -> Transform {
    Transform::function("commute", |module| swap_operands(module, &[Compute::AddI, Compute::MulI]))
}

/// Takes subtraction to commute too.
pub fn commute_too_much() -> Transform {
    Transform::function("commute-too-much", |module| swap_operands(module, &[Compute::SubI, Compute::SubF]))
}

fn swap_operands(module: &mut Module, of: &[Compute]) -> bool {
    let mut changed = false;
    for func in module.funcs_mut() {
        func.body.walk_mut(&mut |op| {
            if matches!(&op.kind, OpKind::Compute(compute, _) if of.contains(compute)) {
                op.operands.swap(0, 1);
                changed = true;
            }
        });
    }
    changed
}
