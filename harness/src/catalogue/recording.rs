//! What one build of MLIR did with a case, as a file: `// key: value` lines, and its output if it gave one.

use std::borrow::Cow;
use std::fmt;

use affirun_driver::read_valid;
use affirun_ir::Module;

use super::header;
use crate::{Crash, Outcome};

/// The line after which the program stands, if it is not run as it is written.
const PROGRAM: &str = "// The input, as it is run:\n";

/// An [`Outcome`] that needs no MLIR to be had again. It prints as the file that holds it.
#[derive(Clone, Debug)]
pub struct Recording(Cow<'static, str>);

impl Recording {
    pub(super) fn new(text: impl Into<Cow<'static, str>>) -> Self {
        Self(text.into())
    }

    /// Records an output, a crash or an invalid output of the build that calls itself `version`.
    pub fn of(outcome: &Outcome, version: &str, program: Option<&str>) -> Option<Self> {
        let mut fields = vec![("version", version)];
        match outcome {
            Outcome::Output(_) => {}
            Outcome::InvalidOutput(invalid) => fields.push(("invalid", &invalid.reason)),
            Outcome::Crash(crash) => {
                fields.push(("signal", &crash.signal));
                fields.extend(crash.assertion.as_deref().map(|assertion| ("assertion", assertion)));
                fields.extend(crash.stack.iter().map(|frame| ("frame", frame.as_str())));
            }
            _ => return None,
        }
        let header: String = fields.iter().map(|(key, value)| format!("// {key}: {value}\n")).collect();
        let body = outcome.text().map(|text| format!("{}\n", text.trim_end())).unwrap_or_default();
        Some(Self::new(
            header + &body + &program.map(|text| format!("\n{PROGRAM}{text}")).unwrap_or_default(),
        ))
    }

    /// What the build called itself.
    pub fn version(&self) -> Option<String> {
        self.fields("version").next()
    }

    /// The program as it was run, if that is not the case's own text.
    pub fn program(&self) -> Option<String> {
        Some(self.0.split_once(PROGRAM)?.1.into())
    }

    /// The outcome, for the module that was transformed.
    pub fn outcome(&self, source: &Module) -> Outcome {
        if let Some(signal) = self.fields("signal").next() {
            let (assertion, stack) = (self.fields("assertion").next(), self.fields("frame").collect());
            return Outcome::Crash(Crash::new(signal, assertion, stack));
        }
        let recorded = self.0.split_once(&format!("\n{PROGRAM}")).map_or(&*self.0, |(recorded, _)| recorded);
        let body: String =
            recorded.split_inclusive('\n').skip_while(|line| line.starts_with("// ")).collect();
        if let Some(reason) = self.fields("invalid").next() {
            return Outcome::invalid(reason, Some(body).filter(|body| !body.is_empty()));
        }
        match read_valid(&body) {
            Ok(module) => Outcome::of_valid(source, module, body),
            Err(error) => Outcome::Refused(format!("affirun cannot read the recorded output: {error}")),
        }
    }

    fn fields(&self, name: &str) -> impl Iterator<Item = String> {
        header(&self.0).filter(move |(key, _)| *key == name).map(|(_, value)| value.to_owned())
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
