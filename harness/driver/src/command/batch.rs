//! Many programs to one `mlir-opt`, whose start takes as long as twenty of them.
//!
//! The output has a chunk for each program, empty where it failed. When the process dies, the chunks before
//! the last marker are whole. Whether the next program is to blame depends on the tool: MLIR 22 has
//! written all that it finished, but MLIR 19 only full blocks.

use affirun_ir::Module;

use super::{Command, EMPTY_MODULE, Failure, NO_VERIFIER};
use crate::crash::{MESSAGE, clipped};
use crate::process::decode;
use crate::{Crash, Outcome, Parsed, read_valid};

const MARKER: &str = "// -----\n";
const FLAGS: [&str; 2] = ["--split-input-file", "--mlir-disable-threading"];
/// The size of the blocks in which a buffering tool writes.
const BLOCK: usize = 4096;

/// Whether the command gives one chunk of output for each of input. A filter that only copies the marker
/// copies the comment too.
pub(super) fn is_understood_by(command: &Command) -> bool {
    let input = format!("// comment\nmodule {{\n}}\n{MARKER}module {{\n}}\n");
    // Its passes may refuse an empty module, which leaves the marker all the same.
    let output = command.start(&FLAGS, input.as_bytes(), 1, false).map(|finished| decode(&finished.output));
    output.is_ok_and(|output| output.split(MARKER).count() == 2 && !output.contains("comment"))
}

/// How far into its programs a batch goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    All,
    ToFirstDeath,
}

pub(crate) fn apply(command: &Command, sources: &[Module], extent: Extent) -> Vec<Outcome> {
    let inputs: Vec<String> = sources.iter().map(|source| command.spelling(source)).collect();
    let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
    if sources.len() < 2 || !command.takes_flags() {
        let count = if extent == Extent::All { sources.len() } else { sources.len().min(1) };
        return (0..count).map(|index| command.apply(&sources[index], inputs[index])).collect();
    }
    let printed = print(command, &[], &inputs, extent);
    let mut parsed: Vec<_> = printed.iter().map(|text| read_valid(text.as_ref().ok()?).ok()).collect();
    // What we cannot read is asked for again in generic form.
    let unread = (0..printed.len()).filter(|&index| printed[index].is_ok() && parsed[index].is_none());
    let unread: Vec<&str> = unread.map(|index| inputs[index]).collect();
    let mut generic = command.parse_all(&unread).into_iter();
    let judge = |(index, printed): (usize, Result<String, Box<Outcome>>)| {
        let (source, parsed) = (&sources[index], parsed[index].take());
        match (printed, parsed) {
            (Err(outcome), _) => *outcome,
            (Ok(text), Some(module)) => Outcome::of_valid(source, module, text),
            (Ok(text), None) => match generic.next() {
                Some(Ok(Parsed { module, text })) => Outcome::of_valid(source, module, text),
                _ => command.read(source, inputs[index], text),
            },
        }
    };
    printed.into_iter().enumerate().map(judge).collect()
}

impl Command {
    /// As [`Command::print`] for each input, in as few processes as can be.
    pub fn print_all(&self, flags: &[&str], inputs: &[&str]) -> Vec<Result<String, Box<Outcome>>> {
        if inputs.len() < 2 || !self.takes_flags() {
            return inputs.iter().map(|input| self.print(flags, input)).collect();
        }
        print(self, flags, inputs, Extent::All)
    }
}

fn print(
    command: &Command,
    flags: &[&str],
    inputs: &[&str],
    extent: Extent,
) -> Vec<Result<String, Box<Outcome>>> {
    let chunks = run_all(command, flags, inputs, extent);
    let failed = chunks.iter().zip(inputs).filter(|(chunk, _)| matches!(chunk, Chunk::Failed(Some(_))));
    let failed: Vec<&str> = failed.map(|(_, text)| *text).collect();
    let mut unverified =
        run_all(command, &[flags, &[NO_VERIFIER]].concat(), &failed, Extent::All).into_iter();
    let judge = |(chunk, input): (Chunk, &&str)| match chunk {
        Chunk::Text(text) => Ok(text),
        Chunk::Died(outcome) => Err(outcome),
        Chunk::Failed(None) => command.print(flags, input),
        Chunk::Failed(Some(error)) => match unverified.next() {
            Some(Chunk::Text(text)) => Err(Outcome::invalid(error, Some(text)).into()),
            Some(Chunk::Failed(Some(again))) if again == error => Err(super::refusal(&error).into()),
            _ => command.print(flags, input),
        },
    };
    chunks.into_iter().zip(inputs).map(judge).collect()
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
    // A crash of a batch that no program has shown alone so far, and the first program that may have caused it.
    let mut unexplained = None;
    while chunks.len() < inputs.len() {
        let rest = &inputs[chunks.len()..];
        let ending = if rest.len() > 1 { run_once(command, flags, rest, &mut chunks) } else { Err(None) };
        let blamed = ending.is_ok();
        if let Err(Some(crash)) = ending {
            unexplained.get_or_insert((chunks.len().min(inputs.len() - 1), crash));
        }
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
    if let Some((index, crash)) = unexplained
        && !chunks[index..].iter().any(|chunk| matches!(chunk, Chunk::Died(_)))
    {
        chunks[index] = Chunk::Died(Outcome::Crash(crash).into());
    }
    chunks
}

/// Adds the chunks that one process gives. It is an error if they do not include the one that ended it,
/// with the crash if that is how it ended.
fn run_once(
    command: &Command,
    flags: &[&str],
    inputs: &[&str],
    chunks: &mut Vec<Chunk>,
) -> Result<(), Option<Crash>> {
    // An empty module goes first, so that a tool that hides nothing has always written something.
    let mut joined = String::from(EMPTY_MODULE);
    let mut last_lines = Vec::new();
    let mut line = 2;
    for input in inputs {
        joined.extend([MARKER, input, if input.ends_with('\n') { "" } else { "\n" }]);
        line += 1 + input.lines().count().max(1);
        last_lines.push(line);
    }
    let count = u32::try_from(inputs.len()).unwrap_or(u32::MAX);
    let mut finished =
        command.start(&[&FLAGS, flags].concat(), joined.as_bytes(), count, false).or(Err(None))?;
    let output = decode(&std::mem::take(&mut finished.output));
    let mut errors = vec![None; inputs.len()];
    let is_on_a_program = |&(line, _): &(usize, &str)| line > EMPTY_MODULE.lines().count();
    for (line, message) in finished.log.lines().filter_map(located_error).filter(is_on_a_program) {
        if let Some(error) = errors.get_mut(last_lines.partition_point(|&last| last < line)) {
            error.get_or_insert_with(|| clipped(message, MESSAGE));
        }
    }
    let mut texts: Vec<&str> = output.split(MARKER).skip(1).collect();
    let death = match command.ending(Ok(finished)) {
        Err(Failure::Other(outcome)) => Some((outcome, texts.pop())),
        _ if texts.len() == inputs.len() => None,
        // It refuses whatever it is given, as when it does not know a flag.
        Err(Failure::Error(error))
            if output.is_empty()
                && matches!(command.output(flags, EMPTY_MODULE), Err(Failure::Error(again)) if again == error) =>
        {
            chunks.extend(inputs.iter().map(|_| Chunk::Failed(Some(error.clone()))));
            return Ok(());
        }
        _ => return Err(None),
    };
    if death.is_none() || texts.len() < inputs.len() {
        chunks.extend(texts.iter().zip(errors).map(|(text, error)| match text.trim() {
            "" => Chunk::Failed(error),
            _ => Chunk::Text((*text).to_owned()),
        }));
    }
    match death {
        None => Ok(()),
        Some((outcome, Some(""))) if texts.len() < inputs.len() && !output.len().is_multiple_of(BLOCK) => {
            chunks.push(Chunk::Died(outcome));
            Ok(())
        }
        Some((outcome, _)) => Err(if let Outcome::Crash(crash) = *outcome { Some(crash) } else { None }),
    }
}

/// The line and message of `<stdin>:7:3: error: …`, or of `within split at <stdin>:5 offset :3:3: error: …`.
pub(super) fn located_error(line: &str) -> Option<(usize, &str)> {
    let (place, message) = line.split_once(": error: ")?;
    // A split starts on its marker's line, which counts as the program's first.
    let number = place.split_once("<stdin>:")?.1.split([':', ' ']).next()?;
    Some((number.parse().ok()?, message))
}
