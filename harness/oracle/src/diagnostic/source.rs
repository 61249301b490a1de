//! Source files.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use affirun_ir::{Chunk, ErrorKind, Limit, Limits, Module, Position};

use crate::Diagnostic;

/// MLIR text, with the name and line numbers that messages give it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: Arc<str>,
    /// The line of the file on which the text starts.
    first_line: u32,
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
    /// The line that separates the programs of a lit test.
    pub const MARKER: &str = "// -----";

    /// Text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into().into(), first_line: 1 }
    }

    /// Reads a file of at most `limit` bytes, or standard input if the path is `-`.
    pub fn read(path: &Path, limit: u64) -> Result<Self, ReadError> {
        Self::read_with(path, limit, |name, _| Err(ReadError::Bytecode(name.into())))
    }

    /// As [`Source::read`], with a function from the name and bytes of a file in bytecode to its text.
    #[doc(hidden)]
    pub fn read_with<E: From<ReadError>>(
        path: &Path,
        limit: u64,
        disassemble: impl FnOnce(&str, &[u8]) -> Result<String, E>,
    ) -> Result<Self, E> {
        let piped = path == Path::new("-");
        let name = if piped { "<stdin>".into() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let mut slurp = |reader: &mut dyn Read, size: u64| {
            bytes.try_reserve_exact(size.min(limit) as usize)?;
            reader.take(limit.saturating_add(1)).read_to_end(&mut bytes)
        };
        let read = if piped {
            slurp(&mut io::stdin(), 0)
        } else {
            File::open(path).and_then(|file| slurp(&mut &file, file.metadata()?.len()))
        };
        match read {
            Err(error) => Err(ReadError::Io { name, error }.into()),
            Ok(length) if length as u64 > limit => Err(ReadError::TooLarge { name, limit }.into()),
            Ok(_) if bytes.starts_with(b"ML\xefR") => Ok(Self::new(&name, disassemble(&name, &bytes)?)),
            Ok(_) => Ok(Self { name, text: encoding_rs::UTF_8.decode(&bytes).0.into(), first_line: 1 }),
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
    #[doc(hidden)]
    pub fn first_line(&self) -> u32 {
        self.first_line
    }

    /// `file:line:column` for a position in this text.
    #[doc(hidden)]
    pub fn locate(&self, position: Position) -> String {
        format!("{}:{}:{}", self.name, position.line, position.column)
    }

    /// Parses and verifies it. Positions count the lines of the whole file.
    pub fn parse(&self) -> Result<Module, Diagnostic> {
        self.parse_with(&Limits::default())
    }

    /// As [`Source::parse`], within other limits.
    pub fn parse_with(&self, limits: &Limits) -> Result<Module, Diagnostic> {
        let chunk = Chunk::new(&self.text, self.first_line);
        let verified = chunk.parse(limits).and_then(|module| affirun_ir::verify(&module).map(|()| module));
        verified.map_err(|error| {
            let advice = match error.kind {
                ErrorKind::Limit(Limit::Nesting) => Some("--max-nesting raises the limit"),
                ErrorKind::Limit(Limit::ExpressionDepth) => Some("--max-expression-depth raises the limit"),
                ErrorKind::Limit(_) => Some("--max-file-size raises the limit"),
                ErrorKind::UnknownOp(_) => Some("a compiler that is named with --against reads the file too"),
                _ if affirun_ir::split(&self.text).len() > 1 => {
                    Some("the file has `// -----` lines; `opt` and `check` take --split-input-file")
                }
                _ => None,
            };
            let newer = self.custom_op_at(error.position).filter(|_| error.kind == ErrorKind::Syntax).map(|op| {
                format!("if this is newer syntax of `{op}`, name a compiler that reads it with --against or --lower-with")
            });
            Diagnostic::error(error.message)
                .excerpt(self, [(error.position, String::new())])
                .note_all(advice)
                .note_all(newer)
                .at_limit(matches!(error.kind, ErrorKind::Limit(_)))
        })
    }

    /// The name of an op in custom form that begins the line of a position.
    fn custom_op_at(&self, position: Position) -> Option<&str> {
        let (name, is_generic) =
            op_name(self.text.lines().nth(position.line.checked_sub(self.first_line)? as usize)?);
        (!is_generic && name.contains('.') && name.len() < 80).then_some(name)
    }

    /// The parts between lines that start with the marker, as `--split-input-file` takes them.
    pub fn split(&self, marker: &str) -> Vec<Self> {
        let text =
            if marker.is_empty() { self.text.to_string() } else { self.text.replace(marker, Self::MARKER) };
        let part = |chunk: Chunk<'_>| Self {
            name: self.name.clone(),
            text: chunk.text.into(),
            first_line: self.first_line + chunk.first_line - 1,
        };
        affirun_ir::split(&text).into_iter().map(part).collect()
    }

    /// Whether the two are clones of one, and not merely alike.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.text, &other.text)
    }

    /// The bytes from a position to the end of its line, less any comment and trailing space.
    pub(crate) fn span(&self, position: Position) -> Option<Range<usize>> {
        let before = position.line.checked_sub(self.first_line)? as usize;
        let line_start: usize = self.text.split_inclusive('\n').take(before).map(str::len).sum();
        let line = self.text[line_start..].lines().next().unwrap_or("");
        let column = line.char_indices().nth(position.column.saturating_sub(1) as usize);
        let column = column.map_or(line.len(), |(at, _)| at);
        let code = line[column..].split(" //").next().unwrap_or("").trim_end();
        Some(line_start + column..line_start + column + code.len())
    }
}

/// The name of the op that starts on a line, as it is written, and whether the op is in generic form.
pub fn op_name(line: &str) -> (&str, bool) {
    let line = line.trim_start();
    let code = line.split_once(" = ").filter(|_| line.starts_with('%')).map_or(line, |(_, code)| code);
    let mut words =
        code.trim_start_matches('"').split(|it: char| !it.is_alphanumeric() && !"._".contains(it));
    (words.next().unwrap_or_default(), code.starts_with('"'))
}
