//! Source files.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use affirun_ir::{Module, Position};

use crate::Diagnostic;

/// MLIR text, with the name and line numbers that messages give it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    /// How many lines of the file come before the text.
    skipped_lines: u32,
}

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system refused.
    #[error("cannot read {name}: {error}")]
    Io {
        /// The file.
        name: String,
        /// What the system said.
        error: io::Error,
    },
    /// It is past the limit on size.
    #[error("{name} is larger than the limit of {limit} bytes; --max-file-size raises it")]
    TooLarge {
        /// The file.
        name: String,
        /// The limit, in bytes.
        limit: u64,
    },
    /// It is not text.
    #[error("{0} is MLIR bytecode; `mlir-opt` turns it into text")]
    Bytecode(String),
}

impl Source {
    /// The default limit on the size of a file, in bytes.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// The line that separates the programs of a lit test.
    pub const MARKER: &str = "// -----";

    /// Text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), skipped_lines: 0 }
    }

    /// Reads a file of at most `limit` bytes, or standard input if the path is `-`.
    pub fn read(path: &Path, limit: u64) -> Result<Self, ReadError> {
        let piped = path == Path::new("-");
        let name = if piped { "<stdin>".into() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let mut slurp = |reader: &mut dyn Read| reader.take(limit.saturating_add(1)).read_to_end(&mut bytes);
        let read = if piped {
            slurp(&mut io::stdin())
        } else {
            File::open(path).and_then(|mut file| slurp(&mut file))
        };
        match read {
            Err(error) => Err(ReadError::Io { name, error }),
            Ok(length) if length as u64 > limit => Err(ReadError::TooLarge { name, limit }),
            Ok(_) if bytes.starts_with(b"ML\xefR") => Err(ReadError::Bytecode(name)),
            Ok(_) => Ok(Self::new(name, encoding_rs::UTF_8.decode(&bytes).0)),
        }
    }

    /// The name that messages give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number, in the whole file, of the text's first line.
    pub fn first_line(&self) -> u32 {
        self.skipped_lines + 1
    }

    /// `file:line:column` for a position in this text.
    pub fn locate(&self, position: Position) -> String {
        format!("{}:{}:{}", self.name, position.line + self.skipped_lines, position.column)
    }

    /// Parses and verifies it.
    pub fn parse(&self) -> Result<Module, Diagnostic> {
        Err(Diagnostic::error("the parser has not landed"))
    }

    /// The parts between markers, as `--split-input-file` takes them. A longer row of dashes is no marker.
    pub fn split(&self, marker: &str) -> Vec<Self> {
        let (mut parts, mut start, mut skipped_lines) = (Vec::new(), 0, self.skipped_lines);
        let is_marker =
            |&at: &usize| !(marker.ends_with('-') && self.text[at + marker.len()..].starts_with('-'));
        let markers = self.text.match_indices(marker).map(|(at, _)| at).filter(|_| !marker.is_empty());
        for end in markers.filter(is_marker).chain([self.text.len()]) {
            let text = &self.text[start..end];
            parts.push(Self { name: self.name.clone(), text: text.into(), skipped_lines });
            skipped_lines += text.matches('\n').count() as u32;
            start = end + marker.len();
        }
        parts
    }

    /// The bytes from a position to the end of its line, less any comment and trailing space.
    pub(crate) fn span(&self, position: Position) -> Option<Range<usize>> {
        let before = position.line.checked_sub(1)? as usize;
        let line_start: usize = self.text.split_inclusive('\n').take(before).map(str::len).sum();
        let line = self.text[line_start..].lines().next().unwrap_or("");
        let column = line.char_indices().nth(position.column.saturating_sub(1) as usize);
        let column = column.map_or(line.len(), |(at, _)| at);
        let code = line[column..].split(" //").next().unwrap_or("").trim_end();
        Some(line_start + column..line_start + column + code.len())
    }
}
