//! Regions and blocks: owned trees of ops.

use crate::{Op, ValueList};

/// A block's place in its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

/// A list of blocks, of which the first is the entry. An absent `else` or body has none.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The blocks.
    pub blocks: Vec<Block>,
}

/// Ops that run in order. The terminator is always there, also where the text leaves it out.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The block's arguments.
    pub arguments: ValueList,
    /// The ops, terminator last.
    pub ops: Vec<Op>,
}

impl From<Block> for Region {
    fn from(block: Block) -> Self {
        Self { blocks: vec![block] }
    }
}

impl Region {
    /// Visits every op, each before those in its regions. Nested functions and modules are not entered.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        self.blocks.iter().flat_map(|block| &block.ops).for_each(|op| op.walk(visit));
    }

    /// As [`Region::walk`], with leave to change the ops.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        self.blocks.iter_mut().flat_map(|block| &mut block.ops).for_each(|op| op.walk_mut(visit));
    }
}
