//! Regions of several blocks, which are walked along their dominator tree.

use super::{Place, Verified, Walk};
use crate::{Op, Region};

impl<'a> Walk<'a> {
    pub(super) fn control_flow(&mut self, region: &'a Region, owner: &'a Op, place: Place) -> Verified {
        let dominators = immediate_dominators(region);
        let mut children = vec![Vec::new(); region.blocks.len()];
        for (block, dominator) in dominators.iter().enumerate().skip(1).rev() {
            dominator.iter().for_each(|&dominator| children[dominator].push(block));
        }
        let mut pending = vec![(0, self.visible.len())];
        while let Some((block, visible)) = pending.pop() {
            self.hide_from(visible);
            self.block(&region.blocks[block], region, owner, place)?;
            pending.extend(children[block].iter().map(|&child| (child, self.visible.len())));
        }
        // Everything in the region dominates a block that cannot be reached.
        for block in &region.blocks {
            block
                .arguments
                .iter()
                .chain(block.ops.iter().flat_map(|op| &op.results))
                .for_each(|&value| self.show(value));
        }
        let mut unreachable =
            region.blocks.iter().zip(&dominators).filter(|(_, dominator)| dominator.is_none());
        unreachable.try_for_each(|(block, _)| self.block(block, region, owner, place))
    }
}

/// The iterative algorithm of Cooper, Harvey and Kennedy. The entry is its own dominator, and an
/// unreachable block has none.
fn immediate_dominators(region: &Region) -> Vec<Option<usize>> {
    let count = region.blocks.len();
    let successors = |block: usize| {
        let targets = region.blocks[block].ops.last().map(|op| op.kind.successors()).unwrap_or_default();
        targets.into_iter().map(|target| target.0 as usize).filter(move |&target| target < count)
    };
    let (mut postorder, mut number) = (Vec::new(), vec![0; count]);
    let mut predecessors = vec![Vec::new(); count];
    let mut path = vec![(0, successors(0))];
    while let Some((block, targets)) = path.last_mut() {
        if let Some(target) = targets.next() {
            predecessors[target].push(*block);
            if target != 0 && predecessors[target].len() == 1 {
                path.push((target, successors(target)));
            }
        } else {
            number[*block] = postorder.len();
            postorder.push(*block);
            path.pop();
        }
    }

    let mut dominators = vec![None; count];
    dominators[0] = Some(0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in postorder.iter().rev().skip(1) {
            let common = |mut left: usize, mut right: usize| {
                while left != right {
                    let lower = if number[left] < number[right] { &mut left } else { &mut right };
                    *lower = dominators[*lower].unwrap_or(0);
                }
                left
            };
            let found =
                predecessors[block].iter().copied().filter(|&from| dominators[from].is_some()).reduce(common);
            changed |= std::mem::replace(&mut dominators[block], found) != found;
        }
    }
    dominators
}
