//! Decides whether a buffer can be replaced by the values that are stored in it.

use affirun_ir::{AffineOp, MemRefOp, OpKind};

use crate::analysis::{Access, Scope, Space};

/// Whether each load always sees the store that stands last before it. The accesses are in program order.
pub(super) fn every_load_has_one_store(space: &Space, accesses: &[Access], has_one_cell: bool) -> bool {
    let mut last_store: Option<&Access> = None;
    accesses.iter().enumerate().all(|(at, access)| match access.op.kind {
        OpKind::Affine(AffineOp::Store(_)) | OpKind::MemRef(MemRefOp::Store) => {
            last_store = Some(access);
            true
        }
        OpKind::Affine(AffineOp::Load(_)) | OpKind::MemRef(MemRefOp::Load) => {
            last_store.is_some_and(|store| {
                // A loop around the load alone brings its later stores back to it.
                let repeats = |kind: &Scope| !matches!(kind, Scope::Condition(_) | Scope::Branch);
                let widest_loop =
                    space.between(access.scope, store.scope).filter(|(_, kind)| repeats(kind)).last();
                let is_quiet = |(outer, _)| {
                    let mut inside =
                        accesses[at..].iter().take_while(|later| space.encloses(outer, later.scope));
                    inside.all(|later| !later.kind.writes)
                };
                (has_one_cell || store.subscripts == access.subscripts)
                    && space.encloses(store.scope, access.scope)
                    && widest_loop.is_none_or(is_quiet)
            })
        }
        _ => false,
    })
}
