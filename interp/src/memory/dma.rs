//! The DMA transfers that have started and have not been waited for.

use affirun_ir::Position;
use rustc_hash::FxHashMap;

use super::{Budget, Cells, Touch};
use crate::AllocationId;
use crate::stop::Fallible;

/// A cell, by its allocation and address.
type Cell = (AllocationId, u64);

/// What one cell of a transfer takes, in tables that grow by doubling.
const FOOTPRINT: u64 = 192;

pub(crate) struct Transfer {
    pub source: Cells,
    pub target: Cells,
    /// For each cell that it moves, the row-major position in the source and in the target.
    pub moves: Vec<[u64; 2]>,
}

/// What the transfers do with a cell.
struct Claim {
    /// How many of them use it.
    count: u64,
    writes: bool,
    by: Position,
}

#[derive(Default)]
pub(crate) struct Transfers {
    by_tag: FxHashMap<Cell, Vec<Transfer>>,
    claims: FxHashMap<Cell, Claim>,
}

impl Transfers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    /// Where the transfer starts that an access races with.
    pub fn conflict(&self, cell: Cell, touch: Touch) -> Option<Position> {
        self.claims.get(&cell).filter(|claim| claim.writes || touch != Touch::Read).map(|claim| claim.by)
    }

    /// Reserves a cell for a transfer that is starting.
    pub fn claim(&mut self, cell: Cell, touch: Touch, by: Position, budget: &mut Budget) -> Fallible {
        self.claims.entry(cell).or_insert(Claim { count: 0, writes: touch != Touch::Read, by }).count += 1;
        budget.spend(FOOTPRINT)
    }

    pub fn start(&mut self, tag: Cell, source: Cells, target: Cells, moves: Vec<[u64; 2]>) {
        if !moves.is_empty() {
            self.by_tag.entry(tag).or_default().push(Transfer { source, target, moves });
        }
    }

    /// Gives the transfers that have this tag, and releases their cells.
    pub fn finish(&mut self, tag: Cell, budget: &mut Budget) -> Vec<Transfer> {
        let finished = self.by_tag.remove(&tag).unwrap_or_default();
        for Transfer { source, target, moves } in &finished {
            for (cells, &position) in moves.iter().flat_map(|ends| [source, target].into_iter().zip(ends)) {
                let cell = (cells.allocation, cells.geometry.address_at(position) as u64);
                let claim = self.claims.get_mut(&cell).expect("a transfer has claimed its cells");
                claim.count -= 1;
                if claim.count == 0 {
                    self.claims.remove(&cell);
                }
                budget.refund(FOOTPRINT);
            }
        }
        finished
    }
}
