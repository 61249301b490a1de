//! Whole files: aliases, ops and resources.

mod read;
mod stream;
mod write;

use crate::text::Parser;
use crate::{Error, Limits, Module, Position};

/// Reads a module in custom or generic form, within the default [`Limits`]. It does not [`verify`](crate::verify) it.
pub fn parse(text: &str) -> Result<Module, Error> {
    parse_with(text, &Limits::default())
}

/// As [`parse`], within the given limits.
pub fn parse_with(text: &str, limits: &Limits) -> Result<Module, Error> {
    Chunk { text, first_line: 1 }.parse(limits)
}

/// A piece of a file that holds one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk<'a> {
    /// Its text.
    pub text: &'a str,
    /// The line of the file on which it starts.
    pub first_line: u32,
}

impl<'a> Chunk<'a> {
    /// A text that starts on the given line of its file.
    pub fn new(text: &'a str, first_line: u32) -> Self {
        Self { text, first_line }
    }

    /// As [`parse_with`], with positions that count the lines of the whole file.
    pub fn parse(&self, limits: &Limits) -> Result<Module, Error> {
        self.parser(limits).file().map_err(|error| *error)
    }

    fn parser(&self, limits: &Limits) -> Parser<'a> {
        let text = self.text.strip_prefix('\u{feff}').unwrap_or(self.text);
        Parser::new(text, Position { line: self.first_line, column: 1 }, limits.clone())
    }
}

/// Cuts a file at each `// -----`, as `--split-input-file` does. There is always at least one chunk.
pub fn split(text: &str) -> Vec<Chunk<'_>> {
    let mut chunks = Vec::new();
    let (mut start, mut line_start, mut first_line) = (0, 0, 1);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let is_in_string = |before: &str| before.matches('"').count() % 2 == 1;
        if let Some((before, after)) = line.split_once("// -----")
            && !after.starts_with('-')
            && !is_in_string(before)
        {
            // A marker that has its line to itself may be followed by a title.
            let starts_line = before.trim_start_matches(['\u{feff}', ' ', '\t']).is_empty();
            let end = line_start + if starts_line { 0 } else { before.len() };
            chunks.push(Chunk { text: &text[start..end], first_line });
            (start, first_line) = match starts_line || after.trim().is_empty() {
                true => (line_start + line.len(), number + 1),
                false => (line_start + line.len() - after.len(), number),
            };
        }
        line_start += line.len();
    }
    chunks.push(Chunk { text: &text[start..], first_line });
    chunks
}
