#![allow(missing_docs)]
use crate::*;
use affirun_ir::{Func, Module, Op};
/// An op of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(pub(crate) u32);
impl OpId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
pub struct Program<'m> {
    module: &'m Module,
}
impl<'m> Program<'m> {
    pub fn new(module: &'m Module, _stubs: &'m Stubs) -> Self {
        Self { module }
    }
    /// The module's functions that have a body; those of nested modules are named `inner::f`.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &'m Func)> {
        self.module.funcs().filter(|f| f.has_body()).map(|f| (&*f.name, f))
    }
    /// Every op in a function of the module, in the order of the text, with that function's name.
    pub fn ops(&self) -> impl Iterator<Item = (OpId, &'m Op, &str)> {
        std::iter::empty()
    }
    pub fn op(&self, id: OpId) -> &'m Op {
        &self.module.ops[id.index()]
    }
    pub fn run(&self, run: &Run<'_>) -> Outcome {
        let mut seen = outcome::Observations::<domain::Concrete>::default();
        seen.stop =
            Some(Stop { reason: Reason::Unsupported(run.entry.into()), location: Location::default() });
        seen.into_outcome()
    }
    pub fn observe(&self, run: &Run<'_>, _observer: &mut dyn Observer) -> Outcome {
        self.run(run)
    }
    pub fn origin(&self, _run: &Run<'_>, _observed: &Observed) -> Option<Origin> {
        None
    }
}
pub fn prove(source: &Program<'_>, _target: &Program<'_>, run: &Run<'_>) -> Proof {
    Proof::SourceStopped(source.run(run).stop.unwrap())
}
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Proof {
    Proved,
    Unequal(Observed),
    Unlike(String),
    MayTrap(affirun_ir::Position),
    SourceStopped(Stop),
    TargetStopped(Stop),
}
impl std::fmt::Display for Proof {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}
