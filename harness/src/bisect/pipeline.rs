//! The passes behind a command line, as the tool itself lists them.

use std::fmt;

use affirun_driver::Command;

use super::BisectError;

/// One pass of a pipeline. It prints as a value for `--pass-pipeline` that runs it alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    name: String,
    options: Vec<String>,
    /// The ops that it is nested under, outermost first.
    anchors: Vec<String>,
}

impl Pass {
    /// Its name, such as `affine-loop-fusion`.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.anchors.iter().try_for_each(|anchor| write!(f, "{anchor}("))?;
        f.write_str(&self.name)?;
        if !self.options.is_empty() {
            write!(f, "{{{}}}", self.options.join(" "))?;
        }
        f.write_str(&")".repeat(self.anchors.len()))
    }
}

/// A command taken apart.
pub(super) struct Pipeline {
    /// The command without its passes, its input file and `-o`.
    pub tool: Command,
    pub whole: Command,
    pub passes: Vec<Pass>,
}

impl Pipeline {
    pub fn of(command: &Command) -> Result<Self, BisectError> {
        let whole = command.with_words(without_files(command.words()));
        let mut passes = dump(&whole).ok_or_else(|| match Command::new(&whole.to_string()) {
            Ok(_) => BisectError::NoPipeline(command.to_string()),
            Err(error) => error.into(),
        })?;
        let mut words = whole.words().to_vec();
        for at in (1..words.len()).rev() {
            let Some(flag) = words[at].strip_prefix('-') else { continue };
            let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
            if matches!(flag.trim_start_matches('-'), "pass-pipeline" | "p") {
                words.drain(at..words.len().min(at + 2));
            } else if matches!(name, "pass-pipeline" | "p")
                || passes.iter().any(|pass| pass.name == name)
                || adds_passes(&whole, &words[at], &passes)
            {
                words.remove(at);
            }
        }
        let tool = whole.with_words(words);
        drop_default_options(&tool, &mut passes);
        Ok(Self { tool, whole, passes })
    }
}

pub(super) fn running(tool: &Command, pipeline: impl fmt::Display) -> Command {
    tool.with_words([tool.words(), &[format!("--pass-pipeline={pipeline}")]].concat())
}

/// The value for `--pass-pipeline` that runs these passes in turn.
pub(super) fn joined(passes: &[Pass]) -> String {
    let inner =
        |pass: &Pass| Pass { anchors: pass.anchors.iter().skip(1).cloned().collect(), ..pass.clone() };
    let list: Vec<_> = passes.iter().map(|pass| inner(pass).to_string()).collect();
    format!("builtin.module({})", list.join(","))
}

/// A command copied from a bug report names its own input and output.
fn without_files(words: &[String]) -> Vec<String> {
    let is_file = |at: usize| {
        let word = &words[at];
        word == "-o"
            || words[at - 1] == "-o"
            || word.starts_with("-o=")
            || !word.starts_with('-') && word.ends_with(".mlir")
    };
    (0..words.len()).filter(|&at| at == 0 || !is_file(at)).map(|at| words[at].clone()).collect()
}

/// Whether a flag stands for a whole pipeline.
fn adds_passes(whole: &Command, flag: &str, passes: &[Pass]) -> bool {
    let others = whole.words().iter().filter(|word| *word != flag).cloned().collect();
    dump(&whole.with_words(others)).is_some_and(|fewer| fewer.len() < passes.len())
}

/// The tool lists every option of every pass, and a pass may mind whether one was given at all.
fn drop_default_options(tool: &Command, passes: &mut [Pass]) {
    let bare: Vec<_> = passes.iter().map(|pass| Pass { options: Vec::new(), ..pass.clone() }).collect();
    for (pass, default) in passes.iter_mut().zip(dump(&running(tool, joined(&bare))).unwrap_or_default()) {
        pass.options.retain(|option| pass.name != default.name || !default.options.contains(option));
    }
}

fn dump(command: &Command) -> Option<Vec<Pass>> {
    let log = command.log(&["--dump-pass-pipeline"], "module {\n}\n");
    let listing = log.split_once("Pass Manager with ")?.1.split_once('\n')?.1;
    let mut passes = Vec::new();
    read_list(split_outside_brackets(listing.trim_start(), '\n').first()?, &[], &mut passes);
    Some(passes)
}

fn read_list(list: &str, anchors: &[String], passes: &mut Vec<Pass>) {
    for item in split_outside_brackets(list, ',') {
        let (name, rest) = item.split_at(item.find(['(', '{']).unwrap_or(item.len()));
        let inside = rest.get(1..rest.len().saturating_sub(1)).unwrap_or_default();
        if rest.starts_with('(') {
            read_list(inside, &[anchors, &[name.to_owned()]].concat(), passes);
        } else {
            let options = split_outside_brackets(inside, ' ').into_iter().map(Into::into).collect();
            passes.push(Pass { name: name.into(), options, anchors: anchors.to_vec() });
        }
    }
}

/// The trimmed, non-empty pieces between the separators that stand outside all brackets and quotes.
fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut quoted) = (0, false);
    let pieces = text.split(|character| {
        match character {
            '"' => quoted = !quoted,
            '(' | '{' if !quoted => depth += 1,
            ')' | '}' if !quoted => depth -= 1,
            _ => {}
        }
        character == separator && depth == 0 && !quoted
    });
    pieces.map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_keeps_its_anchors_and_options() {
        let mut passes = Vec::new();
        read_list(
            "builtin.module(\n  cse,\n  func.func(\n tile{ sizes={2,3} x=1},inline{p=f(a,b)}\n ))",
            &[],
            &mut passes,
        );
        let alone: Vec<_> = passes.iter().map(Pass::to_string).collect();
        let expected = ["cse", "func.func(tile{sizes={2,3} x=1})", "func.func(inline{p=f(a,b)})"];
        assert_eq!(alone, expected.map(|pass| format!("builtin.module({pass})")));
    }
}
