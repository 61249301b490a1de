//! Finds the temporaries that a loop's body fills anew each time, though they are allocated outside it.
//! This is plain before the body's nests are merged, and hard to see afterwards.

use affirun_ir::Value;
use rustc_hash::FxHashMap;

use crate::analysis::{Access, Memory, Scope, ScopeId, Space, covering_iteration};

/// Each load is tried against this many of the stores before it.
const MAX_STORES: usize = 4;

/// `nodes` are the accesses of each node of the block whose scope is `block`.
pub(crate) fn fresh_temporaries<'s, 'a: 's>(
    memory: &Memory,
    space: &Space,
    nodes: impl Iterator<Item = &'s [Access<'a>]>,
    block: ScopeId,
) -> Vec<Value> {
    // Iterations that run at once could not share the smaller buffer.
    let runs_in_turn = space.outwards(block).all(|(_, kind)| match kind {
        Scope::Loop(range, _) => !range.parallel,
        kind => !matches!(kind, Scope::Concurrent),
    });
    if block == ScopeId::FUNCTION || !runs_in_turn {
        return Vec::new();
    }
    let mut by_buffer: FxHashMap<Value, Vec<(usize, &Access)>> = FxHashMap::default();
    for (node, access) in
        nodes.enumerate().flat_map(|(node, accesses)| accesses.iter().map(move |access| (node, access)))
    {
        if let Some(buffer) = access.base.and(access.temporary).filter(|&base| space.home(base) < block) {
            by_buffer.entry(buffer).or_default().push((node, access));
        }
    }
    by_buffer.retain(|&buffer, accesses| {
        let is_filled = |&(node, load): &(usize, &Access)| {
            let stores = accesses
                .iter()
                .take_while(|(earlier, _)| *earlier < node)
                .filter(|(_, access)| access.kind.writes);
            stores.take(MAX_STORES).any(|(_, store)| covering_iteration(space, store, load, block).is_some())
        };
        memory.temporary_accesses(buffer) == Some(accesses.len())
            && accesses.iter().filter(|(_, access)| !access.kind.writes).all(is_filled)
    });
    by_buffer.into_keys().collect()
}
