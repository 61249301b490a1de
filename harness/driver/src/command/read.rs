//! Reading what a command prints, and the command as a front end for what we cannot read ourselves.

use affirun_ir::{AffineOp, ErrorKind, Module, OpKind};

use super::{Command, Failure};
use crate::crash::{LOG, clipped};
use crate::outcome::lost_function;
use crate::{Outcome, read_valid};

/// The flag that has a tool print what can be read whatever its dialects and its release.
pub const GENERIC: &str = "--mlir-print-op-generic";

/// Well formed, but refused by any verifier.
const INVALID_MODULE: &str = "func.func @f() -> i32 {\n  return\n}\n";

/// A verified module, and the text that its positions point into.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The module.
    pub module: Module,
    /// Its text.
    pub text: String,
}

/// Why a command gave no module.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unread {
    /// It failed, in this way.
    #[error("{0}")]
    Failed(String),
    /// It holds its output valid, and we cannot read that.
    #[error("MLIR accepts it, but affirun does not: {}", .0.message)]
    Unreadable(affirun_ir::Error),
}

impl Parsed {
    /// Reads a tool's generic form, and respells it in custom form, which people can follow.
    pub fn from_generic(printed: &str) -> Result<Self, affirun_ir::Error> {
        let generic = without_chatter(printed);
        let module = read_valid(generic)?;
        let text = module.to_string();
        Ok(match read_valid(&text) {
            Ok(module) => Self { module, text },
            Err(_) => Self { module, text: generic.into() },
        })
    }
}

/// The module at the end of a tool's output in generic form. A pass may print what it likes before that.
pub fn without_chatter(printed: &str) -> &str {
    let before = printed.rfind("\n\"builtin.module\"(").map_or("", |at| &printed[..=at]);
    let is_alias =
        |line: &&str| line.starts_with(['#', '!']) && line.contains(" = ") || line.trim().is_empty();
    let aliases: usize = before.split_inclusive('\n').rev().take_while(is_alias).map(str::len).sum();
    &printed[before.len() - aliases..]
}

impl Command {
    /// What it makes of each text, which may be in any syntax that it reads.
    pub fn parse_all(&self, inputs: &[&str]) -> Vec<Result<Parsed, Unread>> {
        let flags: &[&str] = if self.takes_flags() { &[GENERIC] } else { &[] };
        let parse = |printed: Result<String, Box<Outcome>>| match printed {
            Ok(printed) if printed.trim().is_empty() => Err(Unread::Failed("the output is empty".into())),
            Ok(printed) => Parsed::from_generic(&printed).map_err(Unread::Unreadable),
            Err(outcome) => Err(Unread::Failed(outcome.complaint().unwrap_or_default())),
        };
        self.print_all(flags, inputs).into_iter().map(parse).collect()
    }

    /// As [`Command::parse_all`], for one text.
    pub fn parse(&self, input: &str) -> Result<Parsed, Unread> {
        self.parse_all(&[input]).swap_remove(0)
    }

    /// The tool's own text for a module in bytecode, or what it says against it.
    pub fn disassemble(&self, bytecode: &[u8]) -> Result<String, String> {
        let tool =
            self.without_passes().ok_or_else(|| format!("`{self}` cannot be run without its passes"))?;
        let finished = tool.start(&[], bytecode, 1, false).map_err(|error| error.to_string())?;
        match String::from_utf8(finished.output) {
            Ok(text) if !text.trim().is_empty() => Ok(text),
            _ => Err(clipped(finished.log.trim(), LOG)),
        }
    }

    /// Judges the text that the command gave for `input`.
    pub(super) fn read(&self, source: &Module, input: &str, text: String) -> Outcome {
        if text.trim().is_empty() {
            return Outcome::invalid("the output is empty", None);
        }
        let mut error = match read_valid(&text) {
            Ok(module) => return Outcome::of_valid(source, module, text),
            Err(error) => error,
        };
        if error.kind == ErrorKind::Invalid && self.is_invalid(&text) {
            return Outcome::invalid(error.to_string(), Some(text));
        }
        let generic = self.takes_flags().then(|| self.output(&[GENERIC], input).ok()).flatten();
        match generic.as_deref().map(Parsed::from_generic) {
            Some(Ok(Parsed { module, text })) => return Outcome::of_valid(source, module, text),
            Some(Err(in_generic_form)) if !is_mangled(source, &text) => error = in_generic_form,
            _ => {}
        }
        if error.kind == ErrorKind::Invalid {
            Outcome::Refused(format!("MLIR accepts its output, but affirun does not: {error}"))
        } else if is_mangled(source, &text) {
            Outcome::invalid(format!("the output is not MLIR: {error}"), Some(text))
        } else {
            Outcome::Refused(format!("affirun cannot read its output: {error}"))
        }
    }

    /// Whether a text that our verifier refuses is invalid. The command has the last word, if it verifies at all.
    fn is_invalid(&self, text: &str) -> bool {
        let tool = self.without_passes().unwrap_or_else(|| self.clone());
        let rejects = |text| matches!(tool.output(&[], text), Err(Failure::Error(_)));
        affirun_ir::parse(text).is_ok_and(|module| has_loop_without_bound(&module))
            || rejects(text)
            || tool.output(&[], INVALID_MODULE).is_ok()
    }
}

/// The verifier of MLIR 19 lets such a loop through, but it has no meaning in any release.
fn has_loop_without_bound(module: &Module) -> bool {
    let mut found = false;
    for func in module.funcs() {
        func.body.walk(&mut |op| {
            if let OpKind::Affine(AffineOp::For(range)) = &op.kind {
                found |= range.lower.results.is_empty() || range.upper.results.is_empty();
            }
        });
    }
    found
}

/// Whether no parser could make `text` a form of `source`: it is cut short, or lacks a function's name.
fn is_mangled(source: &Module, text: &str) -> bool {
    // MLIR writes a quote inside a string as `\22`, so every other piece is outside strings.
    let count = |brace| text.split('"').step_by(2).map(|code| code.matches(brace).count()).sum::<usize>();
    let is_plain = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let is_bytecode = text.starts_with("ML\u{fffd}R");
    !is_bytecode
        && (count('{') != count('}')
            || lost_function(source, |name| !is_plain(name) || text.contains(name)).is_some())
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_a_pass_prints_is_not_part_of_the_module() {
        let module = "#map = affine_map<() -> (0)>\n\"builtin.module\"() ({\n}) : () -> ()\n";
        assert_eq!(super::without_chatter(module), module);
        assert_eq!(super::without_chatter(&format!("IR: \n{module}# of ops: 3\n{module}")), module);
    }
}
