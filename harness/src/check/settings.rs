//! What a check may assume, try and spend.

use std::sync::Arc;

use affirun_ir::Module;

use crate::Spec;

/// How to run and compare. The default is that of `affirun check`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What made-up inputs and stubs draw from.
    pub seed: u64,
    /// How many inputs to try on each function. More are tried while agreement is not yet earned.
    pub trials: u32,
    /// The only function to compare; `None` for every public one.
    pub entry: Option<String>,
    /// Arguments that are not to be made up, by their number from 0.
    pub args: Vec<(usize, Spec)>,
    /// What functions without a body do.
    pub stubs: Stubs,
    /// What one run may spend.
    pub limits: Limits,
    /// How far floats may differ, as a fraction of the larger one, or of 1 if that is more.
    pub tolerance: f64,
    /// Whether buffer arguments may overlap.
    pub alias_args: bool,
    /// Whether to try for a proof.
    pub prove: bool,
    /// Whether to follow a difference back to its cause.
    pub explain: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { trials: 16, prove: true, explain: true, ..Self::campaign() }
    }
}

impl Settings {
    /// The cheap form, for many small programs: two trials at most, no proof and no explanation.
    pub fn campaign() -> Self {
        Self {
            seed: 0,
            trials: 2,
            entry: None,
            args: Vec::new(),
            stubs: Stubs::default(),
            limits: Limits::default(),
            tolerance: 0.0,
            alias_args: false,
            prove: false,
            explain: false,
        }
    }
}

/// What functions without a body do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stubs {
    /// The kind of every function that is not named below.
    pub default: StubKind,
    /// Kinds by the function's name, without `@`.
    pub named: Vec<(String, StubKind)>,
    /// Bodies written in MLIR.
    pub bodies: Option<Arc<Module>>,
}

impl Stubs {
    /// The kind of the function of this name, if it has no body in [`Stubs::bodies`].
    pub fn kind(&self, name: &str) -> StubKind {
        self.named.iter().rev().find(|(named, _)| named == name).map_or(self.default, |&(_, kind)| kind)
    }
}

/// A built-in stub.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum StubKind {
    /// Records and overwrites.
    #[default]
    Havoc,
    /// Records.
    Read,
    /// Keeps the buffers.
    Retain,
}

/// What one run may spend.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Ops executed.
    pub steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 1 << 32 }
    }
}
