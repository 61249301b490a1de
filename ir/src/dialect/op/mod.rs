//! Ops and regions, and what turns a dialect's rows into a parser, a printer and a verifier.

#[macro_use]
mod definition;
#[macro_use]
mod property;
#[macro_use]
mod view;
mod ahead;
mod effect;
mod format;
mod generic;
mod pieces;
mod read;
mod signature;
mod style;
mod write;

pub(crate) use definition::{Definition, Row};
pub(crate) use effect::Does;
pub use effect::Effect;
pub(crate) use format::YIELD;
pub(crate) use pieces::Arguments;
pub(crate) use property::{Payload, Properties, Property};
pub(crate) use read::Draft;
pub(crate) use style::Style;
pub(crate) use view::{Context, Rule, Symbols, View, check_terminated, describe};
pub(crate) use write::Omit;

use super::*;

/// An operation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Op {
    /// What it is, with the attributes that give it its meaning.
    pub kind: OpKind,
    /// Every value that it uses directly, those passed to successors included.
    pub operands: ValueList,
    /// The values that it defines.
    pub results: ValueList,
    /// Its regions.
    pub regions: Vec<Region>,
    /// All other attributes, `alignment` and the like included.
    pub attributes: Attributes,
    /// Where it was parsed. Rewrites keep this.
    pub position: Position,
    /// What stands inside its `loc(...)`.
    pub location: Option<Text>,
    pub(crate) spelling: Spelling,
}

/// Choices of the source text that have no bearing on meaning, but that MLIR can tell apart.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spelling {
    /// It was read in generic form, so its maps are to be kept exactly.
    pub generic: bool,
    /// Its visibility is written out, also if that is `public`.
    pub states_visibility: bool,
}

impl Op {
    /// An op with no regions, attributes or position.
    #[inline]
    pub fn new(kind: impl Into<OpKind>, operands: &[Value], results: &[Value]) -> Self {
        Self {
            kind: kind.into(),
            operands: ValueList::from_slice(operands),
            results: ValueList::from_slice(results),
            regions: Vec::new(),
            attributes: Vec::new(),
            position: Position::default(),
            location: None,
            spelling: Spelling::default(),
        }
    }

    /// The op's full name, such as `affine.for`.
    pub fn name(&self) -> &str {
        self.kind.name()
    }

    /// The op with one more region.
    pub fn with_region(mut self, region: impl Into<Region>) -> Self {
        self.regions.push(region.into());
        self
    }

    /// The entry block of the first region.
    ///
    /// # Panics
    /// If there is none.
    pub fn body(&self) -> &Block {
        &self.regions[0].blocks[0]
    }

    /// As [`Op::body`], with leave to change it.
    pub fn body_mut(&mut self) -> &mut Block {
        &mut self.regions[0].blocks[0]
    }

    /// Visits this op, then every op in its regions. Nested functions and modules are not entered.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        visit(self);
        self.regions.iter().for_each(|region| region.walk(visit));
    }

    /// As [`Op::walk`], with leave to change the ops.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        visit(self);
        self.regions.iter_mut().for_each(|region| region.walk_mut(visit));
    }
}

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

    /// The block of the op that a walk meets after `skip` others, and its place there.
    #[doc(hidden)]
    pub fn find_mut(&mut self, skip: &mut usize) -> Option<(&mut Block, usize)> {
        for block in &mut self.blocks {
            for at in 0..block.ops.len() {
                let mut size = 0;
                block.ops[at].walk(&mut |_| size += 1);
                if *skip == 0 {
                    return Some((block, at));
                } else if *skip < size {
                    *skip -= 1;
                    return block.ops[at].regions.iter_mut().find_map(|inner| inner.find_mut(skip));
                }
                *skip -= size;
            }
        }
        None
    }
}
