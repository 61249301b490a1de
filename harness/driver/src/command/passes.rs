//! The passes behind a command line, as the tool itself lists them.

use crate::pipeline::split_outside_brackets;
use crate::{Command, Pass};

/// A command taken apart.
pub struct Pipeline {
    /// The command without its passes, its input file and `-o`.
    pub tool: Command,
    /// The command without its input file and `-o`.
    pub whole: Command,
    /// Its passes, without the options that have their default values.
    pub passes: Vec<Pass>,
}

impl Pipeline {
    /// Asks the tool for the passes; `None` if it does not list them.
    pub fn of(command: &Command) -> Option<Self> {
        let whole = command.with_words(without_files(command.words()));
        let (mut passes, tool) = (dump(&whole)?, whole.without_passes()?);
        drop_default_options(&tool, &mut passes);
        Some(Self { tool, whole, passes })
    }
}

impl Command {
    /// The same tool with no pass, which only reads, verifies and prints text. It is `None` unless the tool
    /// says that it has no pass left: a wrapper may have some of its own.
    pub fn without_passes(&self) -> Option<Self> {
        self.remembered(&self.without_passes, words_without_passes).map(|words| self.with_words(words))
    }
}

fn words_without_passes(command: &Command) -> Option<Vec<String>> {
    let mut words = without_files(command.words());
    let listed = |words: &[String]| dump(&command.with_words(words.into()));
    let mut passes = listed(&words)?;
    for at in (1..words.len()).rev() {
        let Some((name, value)) = flag(&words[at]) else { continue };
        if matches!(name, "pass-pipeline" | "p") && value.is_none() {
            words.drain(at..words.len().min(at + 2));
        } else if matches!(name, "pass-pipeline" | "p" | "run-reproducer" | "emit-bytecode")
            || passes.iter().any(|pass| pass.name() == name)
        {
            words.remove(at);
        }
    }
    if !passes.is_empty() {
        passes = listed(&words)?;
    }
    // What is left comes from flags that stand for whole pipelines.
    for at in (1..words.len()).rev() {
        let others = [&words[..at], &words[at + 1..]].concat();
        if !passes.is_empty()
            && flag(&words[at]).is_some()
            && let Some(fewer) = listed(&others).filter(|fewer| fewer.len() < passes.len())
        {
            (words, passes) = (others, fewer);
        }
    }
    passes.is_empty().then_some(words)
}

/// The name and the value in `-name`, `--name` or `--name=value`.
pub fn flag(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))))
}

/// A command copied from a bug report names its own input and output.
pub fn without_files(words: &[String]) -> Vec<String> {
    let is_file = |at: usize| {
        let word = &words[at];
        word == "-o"
            || words[at - 1] == "-o"
            || word.starts_with("-o=")
            || !word.starts_with('-') && word.ends_with(".mlir")
    };
    (0..words.len()).filter(|&at| at == 0 || !is_file(at)).map(|at| words[at].clone()).collect()
}

/// The tool lists every option of every pass, and a pass may mind whether one was given at all.
fn drop_default_options(tool: &Command, passes: &mut [Pass]) {
    let mut bare = passes.to_vec();
    bare.iter_mut().for_each(|pass| pass.options.clear());
    for (pass, default) in passes.iter_mut().zip(dump(&tool.running(Pass::join(&bare))).unwrap_or_default()) {
        if pass.name() == default.name() {
            pass.options.retain(|option| !default.options.contains(option));
        }
    }
}

fn dump(command: &Command) -> Option<Vec<Pass>> {
    let log = command.log(&["--dump-pass-pipeline"], "module {\n}\n");
    let listing = log.split_once("Pass Manager with ")?.1.split_once('\n')?.1;
    Pass::parse_all(split_outside_brackets(listing.trim_start(), '\n').next()?).ok()
}
