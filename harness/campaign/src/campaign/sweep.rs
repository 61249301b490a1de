//! Lists of pipelines for one tool.

use affirun_driver::{Command, CommandError, Stop};

/// MLIR's passes that are meant to keep a program's meaning, and whose output can be run.
pub const MLIR_PASSES: &str = include_str!("mlir-passes.txt");

/// The pipelines of a list, one on each line that is no `#` comment, with the numbers of their lines.
pub fn pipelines_in(list: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(list.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// The tool with a line of a list: flags, or a pipeline with or without `builtin.module(…)` around it.
/// It is tried on an empty module, until `stop`.
pub fn with_pipeline(tool: &Command, line: &str, stop: &Stop) -> Result<Command, CommandError> {
    let mut command = if line.starts_with('-') {
        let flags = shell_words::split(line).map_err(|_| CommandError::Quote(line.into()))?;
        tool.with_words([tool.words(), &flags].concat())
    } else if line.starts_with("builtin.module(") {
        tool.running(line)
    } else {
        tool.running(format_args!("builtin.module({line})"))
    };
    command.stop = stop.clone();
    let mut command = command.probed()?;
    command.stop = tool.stop.clone();
    Ok(command)
}
