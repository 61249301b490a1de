//! Decides whether a buffer can be replaced by the values that are stored in it.

use affirun_ir::{AffineOp, OpKind};

use crate::dependence::{Access, FrameKind};
use crate::function::Function;

/// Whether each load always sees the store that stands last before it. The accesses are in program order.
pub(super) fn every_load_has_one_store(function: &Function, accesses: &[Access], has_one_cell: bool) -> bool {
    let frames = &function.frames;
    let mut last_store: Option<&Access> = None;
    accesses.iter().enumerate().all(|(at, access)| match access.op.kind {
        OpKind::Affine(AffineOp::Store(_)) => {
            last_store = Some(access);
            true
        }
        OpKind::Affine(AffineOp::Load(_)) => last_store.is_some_and(|store| {
            // A loop around the load alone brings its later stores back to it.
            let repeats = |kind: &FrameKind| !matches!(kind, FrameKind::Condition(_) | FrameKind::Branch);
            let widest_loop =
                frames.between(access.frame, store.frame).filter(|(_, kind)| repeats(kind)).last();
            let is_quiet = |(outer, _)| {
                let mut inside =
                    accesses[at..].iter().take_while(|later| frames.encloses(outer, later.frame));
                inside.all(|later| !later.touch.writes)
            };
            (has_one_cell || store.subscripts == access.subscripts)
                && frames.encloses(store.frame, access.frame)
                && widest_loop.is_none_or(is_quiet)
        }),
        _ => false,
    })
}
