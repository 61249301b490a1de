//! What a transform made of a module.

use std::fmt;
use std::time::Duration;

use affirun_ir::{Func, Module, Op, OpKind, Visibility};

use crate::{Crash, shape};

/// What a transform made of one module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// A valid module that has every public function of the source.
    Output(Output),
    /// It died of a signal, an assertion or a panic.
    Crash(Crash),
    /// It gave something that is no valid form of the source.
    InvalidOutput(InvalidOutput),
    /// It did not finish within this time.
    Timeout(Duration),
    /// Nothing can be said, for this reason: it rejected the source, a pass declined, or its output is
    /// beyond our parser.
    Refused(String),
}

/// A transform's valid output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The module.
    pub module: Module,
    /// Whether it is another program than the source, and not the same one printed anew.
    pub changed: bool,
    /// The text that `module` was parsed from. A pass in this process gives none, and the ops that it
    /// leaves keep their positions in the source.
    pub text: Option<String>,
}

/// A transform's invalid output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InvalidOutput {
    /// What is wrong with it, in one line.
    pub reason: String,
    /// The output, where it can be had.
    pub text: Option<String>,
}

impl Outcome {
    /// The MLIR that the transform gave, valid or not.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Output(output) => Some(output.text.clone().unwrap_or_else(|| output.module.to_string())),
            Self::InvalidOutput(invalid) => invalid.text.clone(),
            _ => None,
        }
    }

    /// Why there is no output, in one line.
    #[doc(hidden)]
    pub fn complaint(&self) -> Option<String> {
        match self {
            Self::Output(_) => None,
            Self::Crash(crash) => Some(format!("crash: {}", crash.signal)),
            Self::InvalidOutput(invalid) => Some(format!("invalid output: {invalid}")),
            Self::Timeout(limit) => Some(format!("no end after {limit:?}")),
            Self::Refused(why) => Some(why.clone()),
        }
    }

    /// The outcome for a verified module that was parsed from `text`.
    #[doc(hidden)]
    pub fn of_valid(source: &Module, module: Module, text: String) -> Self {
        if let Some(reason) = lost_function(source, |name| is_defined(&module, name)) {
            return Self::invalid(reason, Some(text));
        }
        let changed = shape::of(source) != shape::of(&module);
        Self::Output(Output { module, changed, text: Some(text) })
    }

    #[doc(hidden)]
    pub fn invalid(reason: impl Into<String>, text: Option<String>) -> Self {
        Self::InvalidOutput(InvalidOutput { reason: reason.into(), text })
    }
}

impl fmt::Display for InvalidOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

/// The complaint about the first public function of `source` that `is_kept` denies.
pub(crate) fn lost_function(source: &Module, is_kept: impl Fn(&str) -> bool) -> Option<String> {
    let mut public = source.funcs().filter(|func| func.visibility == Visibility::Public && func.has_body());
    let lost = public.find(|func| !is_kept(&func.name))?;
    Some(format!("the output has no public function @{}", lost.name))
}

/// Whether a function of this name has a body, perhaps as another dialect's op.
fn is_defined(module: &Module, name: &str) -> bool {
    module.func(name).is_some_and(Func::has_body) || lowered_symbol(module, name).is_some()
}

/// The op of a dialect that we do not know, such as `llvm.func`, that defines the symbol of this name.
pub fn lowered_symbol<'m>(module: &'m Module, name: &str) -> Option<&'m Op> {
    module.ops.iter().find(|op| match &op.kind {
        OpKind::Unknown(unknown) => (unknown.properties.iter().chain(&op.attributes))
            .any(|(key, value)| &**key == "sym_name" && value.0.trim_matches('"') == name),
        _ => false,
    })
}

/// Parses and verifies.
pub fn read_valid(text: &str) -> Result<Module, affirun_ir::Error> {
    let module = affirun_ir::parse(text)?;
    affirun_ir::verify(&module).map(|()| module)
}
