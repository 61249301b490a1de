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
    /// Asks the tool for the passes; `None` if it lists none.
    pub fn of(command: &Command) -> Option<Self> {
        let whole = command.with_words(without_files(command.words()));
        let mut passes = dump(&whole)?;
        let mut words = whole.words().to_vec();
        for at in (1..words.len()).rev() {
            let Some(flag) = words[at].strip_prefix('-') else { continue };
            let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
            if matches!(flag.trim_start_matches('-'), "pass-pipeline" | "p") {
                words.drain(at..words.len().min(at + 2));
            } else if matches!(name, "pass-pipeline" | "p")
                || passes.iter().any(|pass| pass.name() == name)
                || adds_passes(&whole, &words[at], &passes)
            {
                words.remove(at);
            }
        }
        let tool = whole.with_words(words);
        drop_default_options(&tool, &mut passes);
        Some(Self { tool, whole, passes })
    }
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

/// Whether a flag stands for a whole pipeline.
fn adds_passes(whole: &Command, flag: &str, passes: &[Pass]) -> bool {
    let others = whole.words().iter().filter(|word| *word != flag).cloned().collect();
    dump(&whole.with_words(others)).is_some_and(|fewer| fewer.len() < passes.len())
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
