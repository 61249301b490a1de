//! Finds the temporaries that a loop's body fills anew each time, though they are allocated outside it.
//! This is plain before the body's nests are merged, and hard to see afterwards.

use affirun_ir::Value;
use rustc_hash::FxHashMap;

use crate::dependence::{Access, FrameId, FrameKind, covering_iteration};
use crate::function::Function;

/// Each load is tried against this many of the stores before it.
const MAX_STORES: usize = 4;

/// `nodes` are the accesses of each node of the block whose frame is `block`.
pub(crate) fn fresh_temporaries<'s, 'a: 's>(
    function: &Function,
    nodes: impl Iterator<Item = &'s [Access<'a>]>,
    block: FrameId,
) -> Vec<Value> {
    // Iterations that run at once could not share the smaller buffer.
    let runs_in_turn = function.frames.outwards(block).all(|(_, kind)| match kind {
        FrameKind::Loop(range, _) => !range.parallel,
        kind => !matches!(kind, FrameKind::Concurrent),
    });
    if block == FrameId::FUNCTION || !runs_in_turn {
        return Vec::new();
    }
    let mut by_buffer: FxHashMap<Value, Vec<(usize, &Access)>> = FxHashMap::default();
    for (node, access) in
        nodes.enumerate().flat_map(|(node, accesses)| accesses.iter().map(move |access| (node, access)))
    {
        let is_outer_temporary =
            |&base: &Value| function.memory.is_temporary(base) && function.frames.home(base) < block;
        if let Some(buffer) = access.base.filter(is_outer_temporary) {
            by_buffer.entry(buffer).or_default().push((node, access));
        }
    }
    by_buffer.retain(|&buffer, accesses| {
        let is_filled = |&(node, load): &(usize, &Access)| {
            let stores = accesses
                .iter()
                .take_while(|(earlier, _)| *earlier < node)
                .filter(|(_, access)| access.touch.writes);
            stores
                .take(MAX_STORES)
                .any(|(_, store)| covering_iteration(function, store, load, block).is_some())
        };
        function.memory.temporary_accesses(buffer) == Some(accesses.len())
            && accesses.iter().filter(|(_, access)| !access.touch.writes).all(is_filled)
    });
    by_buffer.into_keys().collect()
}
