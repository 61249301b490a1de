//! The ops. Each dialect's folder has a table with a row for each op; `op/` is what all rows share.
//!
//! An op's kind is an enum over the dialects, and their ops hold regions of ops, so both live here.

#[macro_use]
pub mod op;

pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod builtin;
pub mod cf;
pub mod complex;
pub mod func;
pub mod linalg;
pub mod memref;
pub mod scf;
pub mod tensor;
pub mod transform;
pub mod vector;

use std::iter;
use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::core::*;
use crate::text::*;
use affine::AffineOp;
use arith::{Compute, ConstantOp};
use bufferization::BufferizationOp;
use builtin::{Module, Visibility};
use cf::CfOp;
use complex::ComplexOp;
use func::{Func, FuncOp};
use linalg::{LinalgOp, Structured};
use memref::{Global, MemRefOp, Reshape, Slice};
use op::*;
use scf::ScfOp;
use tensor::TensorOp;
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
    /// An op of the `tensor` dialect.
    Tensor(TensorOp),
    /// A structured op of `linalg`, generic or named: the inputs, then the outputs. Its region has one block,
    /// with an element of each operand as its arguments, also where custom form leaves it out.
    Structured(Arc<Structured>),
    /// Any other op of `linalg`.
    Linalg(LinalgOp),
    /// An op of the `bufferization` dialect, but for `clone`.
    Bufferization(BufferizationOp),
    /// `builtin.unrealized_conversion_cast`: any values.
    UnrealizedCast,
    /// `ub.unreachable`.
    Unreachable,
    /// An op of the `complex` dialect, with its fastmath flags.
    Complex(ComplexOp, Flags),
}

/// The names that ops had in earlier releases.
const RENAMED: [(&str, &str); 3] = [
    ("bufferization.to_memref", "bufferization.to_buffer"),
    ("tensor.pack", "linalg.pack"),
    ("tensor.unpack", "linalg.unpack"),
];

/// The op of this name. Those of `builtin` and `func` are also found without their dialect.
fn definition_of(name: &str) -> Option<&'static Definition> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Definition>> = LazyLock::new(|| {
        let short = |op: &'static Definition| {
            let name = op.name.strip_prefix("builtin.").or(op.name.strip_prefix("func."));
            Some((name.filter(|&name| name != "func")?, op))
        };
        let mut all: FxHashMap<_, _> =
            definitions().map(|op| (op.name, op)).chain(definitions().filter_map(short)).collect();
        all.extend(RENAMED.map(|(old, new)| (old, all[new])));
        all
    });
    BY_NAME.get(name).copied()
}

fn definitions() -> impl Iterator<Item = &'static Definition> {
    let tables: [&[_]; _] = [
        &affine::OPS,
        &arith::OPS,
        &arith::CONSTANTS,
        &bufferization::OPS,
        &cf::OPS,
        &complex::OPS,
        &linalg::OPS,
        &linalg::STRUCTURED,
        &tensor::OPS,
        &func::OPS,
        &memref::OPS,
        &scf::OPS,
        &vector::OPS,
    ];
    let others = [
        &builtin::MODULE,
        &builtin::UNREALIZED_CAST,
        &func::FUNC,
        &memref::GLOBAL,
        &arith::POISON,
        &arith::UNDEF,
        &arith::UNREACHABLE,
        &vector::SPLAT,
    ];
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
            Self::Unreachable => &arith::UNREACHABLE,
            Self::Undef => &arith::UNDEF,
            Self::Compute(op, _) => op.definition(),
            Self::Affine(op) => op.definition(),
            Self::MemRef(op) => op.definition(),
            Self::Vector(op) => op.definition(),
            Self::Scf(op) => op.definition(),
            Self::Cf(op) => op.definition(),
            Self::Complex(op, _) => &complex::OPS[*op as usize],
            Self::Call(op) => op.definition(),
            Self::Unknown(_) => &UNKNOWN,
            Self::Tensor(op) => op.definition(),
            Self::Structured(op) => op.definition(),
            Self::Linalg(op) => op.definition(),
            Self::Bufferization(op) => op.definition(),
            Self::UnrealizedCast => &builtin::UNREALIZED_CAST,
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
    /// For an op that is carried in custom form, the lines of its text.
    pub(crate) lines: Vec<String>,
}

static UNKNOWN: Definition = definition! { OpKind::Unknown(unknown) => "" {
    signature: "%operands*, ^regions* -> %results*", effects: [Unknown],
    needs_generic: |op| true,
    write_generic: |op, printer| unknown.properties.iter().for_each(|entry| put!(printer, entry, ", ")),
}};

impl UnknownOp {
    /// An op with no properties or successors.
    pub fn new(name: impl Into<Text>) -> Self {
        Self { name: name.into(), properties: Vec::new(), successors: Vec::new(), lines: Vec::new() }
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
    let is_older = |name: &str| name == "vector.splat" || name.contains("matmul_");
    for definition in definitions() {
        definition.compiled();
        assert!(std::ptr::eq(definition, definition_of(definition.name).unwrap()), "{}", definition.name);
        assert!(used.contains(definition.name) || is_older(definition.name), "{}", definition.name);
    }
}
