//! The thing under test. The driver knows nothing of the in-repo pass, which is added here.

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

use affirun_campaign::{Report, judge};
use affirun_driver::{CommandError, Function, Outcome, Stop, quoted};
use affirun_fusion::Options;
use affirun_ir::Module;
use affirun_oracle::Settings;

/// A function from modules to modules that ought to keep their behaviour. Cloning one is cheap.
#[derive(Clone)]
pub struct Transform {
    inner: affirun_driver::Transform,
    options: Option<Options>,
}

impl Transform {
    /// The in-repo fusion pass.
    pub fn fusion(options: Options) -> Self {
        let (text, used) = (quoted(&options.to_string()), options.clone());
        let name = format!("affirun opt --affine-loop-fusion={text}");
        let mut function = Function::new(&name, move |module| affirun_fusion::fuse(module, &used));
        function.flags = Some(format!("--fusion {text}"));
        function.args_may_alias = options.args_may_alias;
        Self { inner: function.into(), options: Some(options) }
    }

    /// A pass written in Rust, which returns whether it changed the module.
    pub fn function(name: &str, pass: impl Fn(&mut Module) -> bool + Send + Sync + 'static) -> Self {
        affirun_driver::Transform::function(name, pass).into()
    }

    /// A command that reads MLIR on its standard input and writes it on its standard output.
    /// `line` is split into words and run without a shell; it is tried at once on an empty module.
    pub fn command(line: &str) -> Result<Self, CommandError> {
        affirun_driver::Transform::command(line).map(Self::from)
    }

    /// How long it may take over one module. The default is a minute for a command, and no limit for a pass in
    /// this process. Given one, such a pass runs on another thread, which cannot be stopped if it hangs.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { inner: self.inner.with_timeout(timeout), ..self }
    }

    /// Has a command killed when `stop` is reached. What it had not finished is [`Outcome::Refused`].
    pub fn with_stop(self, stop: Stop) -> Self {
        Self { inner: self.inner.with_stop(stop), ..self }
    }

    /// The options, if this is the in-repo pass.
    pub fn fusion_options(&self) -> Option<&Options> {
        self.options.as_ref()
    }

    /// Transforms a verified module.
    pub fn apply(&self, source: &Module) -> Outcome {
        self.inner.apply(source)
    }

    /// As [`Transform::apply`], but a command is handed `text`, which `source` was parsed from, so that its
    /// diagnostics name the user's own lines.
    pub fn apply_text(&self, source: &Module, text: &str) -> Outcome {
        self.inner.apply_text(source, text)
    }

    /// Transforms each of the modules. A command that knows `--split-input-file` gets many in one process,
    /// and a crash or a hang costs only the module that caused it.
    pub fn apply_batch(&self, sources: &[Module]) -> Vec<Outcome> {
        self.inner.apply_batch(sources)
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::fusion(Options::default())
    }
}

#[doc(hidden)]
impl From<affirun_driver::Transform> for Transform {
    fn from(inner: affirun_driver::Transform) -> Self {
        Self { inner, options: None }
    }
}

#[doc(hidden)]
impl From<Transform> for affirun_driver::Transform {
    fn from(transform: Transform) -> Self {
        transform.inner
    }
}

/// So that the inner crates' functions take it as it is.
#[doc(hidden)]
impl Deref for Transform {
    type Target = affirun_driver::Transform;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

/// The command line that does the same in a shell, or a Rust pass's name.
impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

/// Transforms a verified module and compares it with what comes out.
pub fn check(source: &Module, transform: &Transform, settings: &Settings) -> Report {
    judge(source, &transform.apply(source), settings)
}
