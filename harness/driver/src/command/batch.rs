//! Many programs to one `mlir-opt`, whose start takes as long as twenty of them.
//!
//! The output has a chunk for each program, empty where it failed. When the process dies, the chunks before
//! the last marker are whole. Whether the next program is to blame depends on the tool: MLIR 22 has
//! written all that it finished, but MLIR 19 only full blocks.

use affirun_ir::Module;

use super::{Command, Failure, NO_VERIFIER};
use crate::Outcome;

const MARKER: &str = "// -----\n";
const FLAGS: [&str; 2] = ["--split-input-file", "--mlir-disable-threading"];
/// The size of the blocks in which a buffering tool writes.
const BLOCK: usize = 4096;

/// Whether the command gives one chunk of output for each of input. A filter that only copies the marker
/// copies the comment too.
pub(super) fn is_understood_by(command: &Command) -> bool {
    let input = format!("// comment\nmodule {{\n}}\n{MARKER}module {{\n}}\n");
    command
        .output(&FLAGS, &input)
        .is_ok_and(|output| output.split(MARKER).count() == 2 && !output.contains("comment"))
}

/// How far into its programs a batch goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    All,
    ToFirstDeath,
}

pub(crate) fn apply(command: &Command, sources: &[Module], extent: Extent) -> Vec<Outcome> {
    let inputs: Vec<String> = sources.iter().map(Module::to_string).collect();
    let alone = |index: usize| command.apply(&sources[index], &inputs[index]);
    if sources.len() < 2 || !command.takes_flags() {
        let count = if extent == Extent::All { sources.len() } else { sources.len().min(1) };
        return (0..count).map(alone).collect();
    }
    let texts: Vec<&str> = inputs.iter().map(String::as_str).collect();
    let chunks = run_all(command, &[], &texts, extent);
    let failed = chunks.iter().zip(&texts).filter(|(chunk, _)| matches!(chunk, Chunk::Failed(Some(_))));
    let failed: Vec<&str> = failed.map(|(_, text)| *text).collect();
    let mut unverified = run_all(command, &[NO_VERIFIER], &failed, Extent::All).into_iter();
    let judge = |(index, chunk): (usize, Chunk)| match chunk {
        Chunk::Text(text) => command.read(&sources[index], &inputs[index], text),
        Chunk::Died(outcome) => *outcome,
        Chunk::Failed(None) => alone(index),
        Chunk::Failed(Some(error)) => match unverified.next() {
            Some(Chunk::Text(text)) => Outcome::invalid(error, Some(text)),
            Some(Chunk::Failed(Some(again))) if again == error => super::refusal(&error),
            _ => alone(index),
        },
    };
    chunks.into_iter().enumerate().map(judge).collect()
}

/// What became of one program.
enum Chunk {
    Text(String),
    /// It gave no output; the error, if one names its lines.
    Failed(Option<String>),
    Died(Box<Outcome>),
}

/// A chunk for each input, from as few processes as crashes allow.
fn run_all(command: &Command, flags: &[&str], inputs: &[&str], extent: Extent) -> Vec<Chunk> {
    let mut chunks = Vec::with_capacity(inputs.len());
    while chunks.len() < inputs.len() {
        let rest = &inputs[chunks.len()..];
        let blamed = rest.len() > 1 && run_once(command, flags, rest, &mut chunks);
        // The culprit is among the programs whose output fitted into the block that was lost.
        let mut lost = if blamed { 0 } else { 2 * BLOCK };
        while lost > 0 && chunks.len() < inputs.len() {
            let chunk = match command.output(flags, inputs[chunks.len()]) {
                Ok(printed) => Chunk::Text(printed),
                Err(Failure::Error(error)) => Chunk::Failed(Some(error)),
                Err(Failure::Other(outcome)) => Chunk::Died(outcome),
            };
            lost = match &chunk {
                Chunk::Text(text) => lost.saturating_sub(text.len()),
                Chunk::Failed(_) => lost,
                Chunk::Died(_) => 0,
            };
            chunks.push(chunk);
        }
        if extent == Extent::ToFirstDeath && matches!(chunks.last(), Some(Chunk::Died(_))) {
            break;
        }
    }
    chunks
}

/// Adds the chunks that one process gives, and says whether they include the one that ended it.
fn run_once(command: &Command, flags: &[&str], inputs: &[&str], chunks: &mut Vec<Chunk>) -> bool {
    // An empty module goes first, so that a tool that hides nothing has always written something.
    let mut joined = String::from("module {\n}\n");
    let mut last_lines = Vec::new();
    let mut line = 2;
    for input in inputs {
        joined.extend([MARKER, input]);
        line += 1 + input.matches('\n').count();
        last_lines.push(line);
    }
    let count = u32::try_from(inputs.len()).unwrap_or(u32::MAX);
    let Ok(mut finished) = command.start(&[&FLAGS, flags].concat(), &joined, count, false) else {
        return false;
    };
    let output = std::mem::take(&mut finished.output);
    let mut errors = vec![None; inputs.len()];
    for (line, message) in finished.log.lines().filter_map(located_error) {
        if let Some(error) = errors.get_mut(last_lines.partition_point(|&last| last < line)) {
            error.get_or_insert_with(|| message.to_owned());
        }
    }
    let mut texts: Vec<&str> = output.split(MARKER).skip(1).collect();
    let death = match command.ending(Ok(finished)) {
        Err(Failure::Other(outcome)) => Some((outcome, texts.pop())),
        _ if texts.len() == inputs.len() => None,
        _ => return false,
    };
    if death.is_some() && texts.len() >= inputs.len() {
        return false;
    }
    chunks.extend(texts.iter().zip(errors).map(|(text, error)| match text.trim() {
        "" => Chunk::Failed(error),
        _ => Chunk::Text((*text).to_owned()),
    }));
    match death {
        None => true,
        Some((outcome, Some(""))) if !output.len().is_multiple_of(BLOCK) => {
            chunks.push(Chunk::Died(outcome));
            true
        }
        Some(_) => false,
    }
}

/// The line and message of `<stdin>:7:3: error: …`, or of `within split at <stdin>:5 offset :3:3: error: …`.
fn located_error(line: &str) -> Option<(usize, &str)> {
    let (place, message) = line.split_once(": error: ")?;
    // A split starts on its marker's line, which counts as the program's first.
    let number = place.split_once("<stdin>:")?.1.split([':', ' ']).next()?;
    Some((number.parse().ok()?, message))
}
