//! The ops. Each dialect's folder has a table with a row for each op; `op/` is what all rows share.
//!
//! An op's kind is an enum over the dialects, and their ops hold regions of ops, so both live here.

#[macro_use]
pub mod op;

pub mod affine;
pub mod arith;
pub mod builtin;
pub mod cf;
pub mod func;
pub mod memref;
pub mod scf;
pub mod vector;

use std::iter;
use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::core::*;
use crate::text::*;
use affine::AffineOp;
use arith::{Compute, ConstantOp};
use builtin::{Module, Visibility};
use cf::CfOp;
use func::{Func, FuncOp};
use memref::{Global, MemRefOp, Slice};
use op::*;
use scf::ScfOp;
use vector::VectorOp;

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

/// The op of this name. Those of `builtin` and `func` are also found without their dialect.
fn definition_of(name: &str) -> Option<&'static Definition> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Definition>> = LazyLock::new(|| {
        let short = |op: &'static Definition| {
            let name = op.name.strip_prefix("builtin.").or(op.name.strip_prefix("func."));
            Some((name.filter(|&name| name != "func")?, op))
        };
        definitions().map(|op| (op.name, op)).chain(definitions().filter_map(short)).collect()
    });
    BY_NAME.get(name).copied()
}

fn definitions() -> impl Iterator<Item = &'static Definition> {
    let tables: [&[_]; _] = [
        &affine::OPS,
        &arith::OPS,
        &arith::CONSTANTS,
        &cf::OPS,
        &func::OPS,
        &memref::OPS,
        &scf::OPS,
        &vector::OPS,
    ];
    let others =
        [&builtin::MODULE, &func::FUNC, &memref::GLOBAL, &arith::POISON, &arith::UNDEF, &vector::SPLAT];
    tables.into_iter().flatten().chain(others)
}

impl OpKind {
    #[inline]
    pub(crate) fn definition(&self) -> &'static Definition {
        match self {
            Self::Module(_) => &builtin::MODULE,
            Self::Func(_) => &func::FUNC,
            Self::Global(_) => &memref::GLOBAL,
            Self::Constant(op, _) => &arith::CONSTANTS[*op as usize],
            Self::Poison => &arith::POISON,
            Self::Undef => &arith::UNDEF,
            Self::Compute(op, _) => op.definition(),
            Self::Affine(op) => op.definition(),
            Self::MemRef(op) => op.definition(),
            Self::Vector(op) => op.definition(),
            Self::Scf(op) => op.definition(),
            Self::Cf(op) => op.definition(),
            Self::Call(op) => op.definition(),
            Self::Unknown(_) => &UNKNOWN,
        }
    }

    /// The op's full name, such as `affine.for`.
    pub fn name(&self) -> &str {
        match self {
            Self::Unknown(unknown) => &unknown.name,
            _ => self.definition().name,
        }
    }

    /// Whether it is known to end a block.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        self.definition().row.ends.is_some()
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

kind_from!(Module(Module), Func(Func), Global(Global), Unknown(UnknownOp));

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

static UNKNOWN: Definition = definition! { OpKind::Unknown(unknown) => "" {
    signature: "%operands*, ^regions* -> %results*", effects: [Unknown],
    needs_generic: |op| true,
    write_generic: |op, printer| unknown.properties.iter().for_each(|entry| put!(printer, entry, ", ")),
}};

impl UnknownOp {
    /// An op with no properties or successors.
    pub fn new(name: impl Into<Text>) -> Self {
        Self { name: name.into(), properties: Vec::new(), successors: Vec::new() }
    }

    /// Whether it is in one of MLIR's own dialects, where it may have traits that cannot be seen here.
    pub(crate) fn is_in_mlir(&self) -> bool {
        const DIALECTS: &str = "acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bufferization builtin cf \
            complex dlti emitc func gpu index irdl linalg llvm math memref mesh ml_program mpi nvgpu nvvm omp pdl \
            pdl_interp ptr quant rocdl scf shape shard smt sparse_tensor spirv tensor tosa transform ub vector \
            wasmssa x86vector xegpu xevm";
        self.name.split_once('.').is_some_and(|(own, _)| DIALECTS.split(' ').any(|dialect| dialect == own))
    }
}

#[test]
fn every_row_compiles_and_is_in_a_fixture() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap();
    let read =
        |entry: std::io::Result<std::fs::DirEntry>| std::fs::read_to_string(entry.unwrap().path()).unwrap();
    let fixtures: String = folder.map(read).collect();
    let used: FxHashSet<_> = fixtures
        .split(|c: char| !continues_word(c as u8))
        .filter_map(definition_of)
        .map(|op| op.name)
        .collect();
    for definition in definitions() {
        definition.compiled();
        assert!(std::ptr::eq(definition, definition_of(definition.name).unwrap()), "{}", definition.name);
        assert!(used.contains(definition.name) || definition.name == "vector.splat", "{}", definition.name);
    }
}
