//! Bodies for functions that have none.

mod c_math;
mod call;
pub(crate) mod runner;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use affirun_ir::{Compute, FunctionType, Module, Text};
use rustc_hash::{FxHashMap, FxHashSet};

pub use call::{Call, StubError};

/// A built-in stub.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StubKind {
    /// Records the call, overwrites the buffers that it is handed and the public globals, and returns
    /// fresh values.
    #[default]
    Havoc,
    /// Records the call and returns fresh values.
    Read,
    /// As `Havoc`, and keeps the buffers: later calls record and overwrite them too.
    Retain,
}

impl StubKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Havoc, Self::Read, Self::Retain];

    /// `havoc`, `read` or `retain`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Havoc => "havoc",
            Self::Read => "read",
            Self::Retain => "retain",
        }
    }
}

impl fmt::Display for StubKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for StubKind {
    type Err = StubError;

    fn from_str(name: &str) -> Result<Self, StubError> {
        let kind = Self::ALL.iter().copied().find(|kind| kind.name() == name);
        kind.ok_or_else(|| StubError::new(format!("`{name}` is not a stub kind: use havoc, read or retain")))
    }
}

pub(crate) type Closure = dyn Fn(&mut Call<'_>) -> Result<(), StubError> + Send + Sync;

/// What stands in for each function that has no body, and for each unknown op. Names have no `@`.
///
/// A stub given by name comes first, then a body in MLIR, then the functions of the runner and of C's math
/// library, then the default.
#[derive(Clone, Default)]
pub struct Stubs {
    default: StubKind,
    named: FxHashMap<Text, Named>,
    bodies: Option<Arc<Module>>,
}

#[derive(Clone)]
pub(crate) enum Named {
    Kind(StubKind),
    Closure(Arc<Closure>),
}

impl Stubs {
    /// `havoc` for everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses `kind` for whatever has no other stub.
    pub fn with_default(self, kind: StubKind) -> Self {
        Self { default: kind, ..self }
    }

    /// Uses `kind` for one function or unknown op.
    pub fn with_kind(mut self, name: &str, kind: StubKind) -> Self {
        self.named.insert(name.into(), Named::Kind(kind));
        self
    }

    /// Uses a closure for one function or unknown op. Runs are repeated to explain a difference,
    /// so what it does should depend on its [`Call`] alone.
    pub fn with_closure(
        mut self,
        name: &str,
        stub: impl Fn(&mut Call<'_>) -> Result<(), StubError> + Send + Sync + 'static,
    ) -> Self {
        self.named.insert(name.into(), Named::Closure(Arc::new(stub)));
        self
    }

    /// Uses the functions of a verified module as bodies for those of the same name and type.
    pub fn with_bodies(self, module: impl Into<Arc<Module>>) -> Self {
        Self { bodies: Some(module.into()), ..self }
    }

    /// The module given to [`Stubs::with_bodies`].
    pub fn bodies(&self) -> Option<&Module> {
        self.bodies.as_deref()
    }

    /// The built-in stub for a name; `None` if a closure, a body in MLIR or a runner's function serves it.
    pub fn kind(&self, name: &str) -> Option<StubKind> {
        let has_body =
            || self.bodies().and_then(|module| module.func(name)).is_some_and(|func| func.has_body());
        match self.named(name) {
            Some(Named::Kind(kind)) => Some(*kind),
            Some(Named::Closure(_)) => None,
            None => (!has_body() && runner::Builtin::named(name).is_none()).then_some(self.default),
        }
    }

    /// Whether the name is that of one of the runner's clocks.
    #[doc(hidden)]
    pub fn is_clock(&self, name: &str) -> bool {
        self.named(name).is_none() && runner::Builtin::named(name) == Some(runner::Builtin::Clock)
    }

    /// As [`Stubs::kind`], for a function of this type: also `None` if it is one of C's math library.
    #[doc(hidden)]
    pub fn kind_of_function(&self, name: &str, ty: &FunctionType) -> Option<StubKind> {
        self.kind(name).filter(|_| self.math(name, ty).is_none())
    }

    /// The op that a function of C's math library is, unless it has been given a stub.
    pub(crate) fn math(&self, name: &str, ty: &FunctionType) -> Option<Compute> {
        c_math::op(name, ty).filter(|_| self.named(name).is_none() && self.kind(name).is_some())
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Named> {
        self.named.get(name)
    }

    pub(crate) fn default_kind(&self) -> StubKind {
        self.default
    }
}

impl fmt::Debug for Stubs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stubs")
            .field("default", &self.default)
            .field("named", &self.named.keys())
            .field("bodies", &self.bodies.is_some())
            .finish()
    }
}

/// The dialects that MLIR ships, less `test`. Passes know their ops, and may fold or move them.
const MLIR_DIALECTS: &str = "\
    acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bufferization builtin cf complex dlti emitc \
    func gpu index irdl linalg llvm math memref mesh ml_program mpi nvgpu nvvm omp pdl pdl_interp \
    polynomial ptr quant rocdl scf shape shard smt sparse_tensor spirv std tensor tosa transform ub vector \
    wasmssa x86 x86vector xegpu xevm";

/// The ops of MLIR's `test` dialect that passes take for pure, or for a promise about a value.
const KNOWN_TEST_OPS: &str =
    "constant elementwise_mappable increment reflect_bounds value_with_bounds with_bounds without_bounds";

/// Whether an unknown op of this name, if it has no regions or successors, acts as a call of a stub.
pub fn acts_as_call(op_name: &str) -> bool {
    static DIALECTS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| MLIR_DIALECTS.split(' ').collect());
    static TEST_OPS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| KNOWN_TEST_OPS.split(' ').collect());
    op_name.split_once('.').is_none_or(|(dialect, name)| {
        !(DIALECTS.contains(dialect) || dialect == "test" && TEST_OPS.contains(name))
    })
}
