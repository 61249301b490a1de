//! Operations. Each kind's documentation gives the order of its operands.

mod affine;
mod compute;
mod control;
mod effect;
mod memref;
mod name;
mod operands;
mod vector;

use std::sync::Arc;

pub use affine::{AffineFor, AffineOp, AffineParallel, DmaMaps, Prefetch, Reduction};
pub use compute::{Compute, Flags, FloatPredicate, IntPredicate, Rounding};
pub use control::{CfOp, FuncOp, ScfOp, Successor, Switch};
pub use effect::Effect;
pub use memref::{MemRefOp, Reshape, Slice};
pub use vector::{Combiner, Print, Punctuation, Transfer, VectorOp};

use crate::{Attributes, Block, BlockId, Func, Global, Literal, Module, Region, Text, Value, ValueList};

/// Where an op stands in the text that it was parsed from. Both count from 1; line 0 means nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column, in characters.
    pub column: u32,
}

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

/// What an op is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum OpKind {
    /// A nested `builtin.module`.
    Module(Box<Module>),
    /// `func.func`.
    Func(Box<Func>),
    /// `memref.global`.
    Global(Box<Global>),
    /// A constant.
    Constant(ConstantOp, Literal),
    /// `ub.poison`.
    Poison,
    /// `llvm.mlir.undef`.
    Undef,
    /// A function of its operands alone, lane by lane on vectors.
    Compute(Compute, Flags),
    /// An op of the `affine` dialect.
    Affine(AffineOp),
    /// An op of the `memref` dialect, or `bufferization.clone`.
    MemRef(MemRefOp),
    /// An op of the `vector` dialect.
    Vector(VectorOp),
    /// An op of the `scf` dialect.
    Scf(ScfOp),
    /// An op of the `cf` dialect.
    Cf(CfOp),
    /// An op of the `func` dialect that stands in a body.
    Call(FuncOp),
    /// Any other op, read in generic form and carried through untouched.
    Unknown(Arc<UnknownOp>),
}

/// Which dialect's op a constant is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstantOp {
    /// `arith.constant`.
    Arith,
    /// `index.constant`.
    Index,
    /// `index.bool.constant`.
    IndexBool,
    /// `llvm.mlir.constant`.
    Llvm,
}

/// An op whose meaning is not known.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnknownOp {
    /// Its full name.
    pub name: Text,
    /// What stands inside `<{...}>`.
    pub properties: Attributes,
    /// The blocks that it may branch to.
    pub successors: Vec<BlockId>,
}

impl UnknownOp {
    /// An op with no properties or successors.
    pub fn new(name: impl Into<Text>) -> Self {
        Self { name: name.into(), properties: Vec::new(), successors: Vec::new() }
    }
}

impl Op {
    /// An op with no regions, attributes or position.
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

macro_rules! kind_from {
    ($($variant:ident($op:ty)),*) => {$(
        impl From<$op> for OpKind {
            fn from(op: $op) -> Self {
                Self::$variant(op.into())
            }
        }
    )*};
}

kind_from!(
    Module(Module),
    Func(Func),
    Global(Global),
    Affine(AffineOp),
    MemRef(MemRefOp),
    Vector(VectorOp),
    Scf(ScfOp),
    Cf(CfOp),
    Call(FuncOp),
    Unknown(UnknownOp)
);

impl From<Compute> for OpKind {
    fn from(op: Compute) -> Self {
        Self::Compute(op, Flags::NONE)
    }
}

/// Declares an enum whose variants each have one spelling in MLIR.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $variant),*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// How MLIR spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }

            /// The variant that MLIR spells so.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
use spelled;
