//! The parser: recursive descent straight over the bytes, with no token stream.
//!
//! Attributes are first only skipped. Those that give an op its meaning are then read by going
//! back to them, which is also how an alias is expanded.

mod affine;
mod attribute;
mod custom;
mod file;
mod generic;
mod lexer;
mod literal;
mod op;
mod scope;
mod types;

use rustc_hash::FxHashMap;

use crate::{AffineMap, Error, ErrorKind, Limit, Module, Position, Text, Type};

/// How much the parser takes on. The defaults are far above real use, and are safe on a 2 MiB stack.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How deep regions may nest, and how deep types, attributes and parentheses may.
    pub nesting: usize,
    /// How deep the tree of an affine expression may be. A sum of `n` terms is `n` deep.
    pub expression_depth: usize,
    /// How many bytes the uses of aliases may expand to, over the whole text.
    pub alias_bytes: usize,
    /// How many elements of constants may be spelled out, over the whole text. A splat counts as one.
    pub elements: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { nesting: 128, expression_depth: 1024, alias_bytes: 1 << 26, elements: 1 << 26 }
    }
}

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
        let text = self.text.strip_prefix('\u{feff}').unwrap_or(self.text);
        let start = Position { line: self.first_line, column: 1 };
        let mut parser =
            Parser { text, limits: limits.clone(), start, known: (0, start), ..Parser::default() };
        parser.file().map_err(|error| *error)
    }
}

/// Cuts a file at each `// -----` line, as `--split-input-file` does. There is always at least one chunk.
pub fn split(text: &str) -> Vec<Chunk<'_>> {
    let mut chunks = Vec::new();
    let (mut start, mut end, mut first_line) = (0, 0, 1);
    for (line, next_line) in text.split_inclusive('\n').zip(2..) {
        let marker = line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix("// -----");
        if marker.is_some_and(|rest| !rest.starts_with('-')) {
            chunks.push(Chunk { text: &text[start..end], first_line });
            (start, first_line) = (end + line.len(), next_line);
        }
        end += line.len();
    }
    chunks.push(Chunk { text: &text[start..], first_line });
    chunks
}

/// The error is boxed to keep results in registers.
type Parsed<T = ()> = Result<T, Box<Error>>;

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    /// The start of the next token.
    at: usize,
    /// The end of the last token.
    end: usize,
    start: Position,
    /// The last offset whose position was worked out.
    known: (usize, Position),
    /// The start of the op being read.
    op_start: usize,

    limits: Limits,
    region_depth: usize,
    syntax_depth: usize,
    alias_bytes: usize,
    elements: usize,

    scope: scope::Scope<'a>,
    /// The span of each alias's definition.
    aliases: FxHashMap<&'a str, (usize, usize)>,
    /// Aliases that locations use, which may be defined further down, and where each is first used.
    location_aliases: FxHashMap<&'a str, usize>,
    uses_resources: bool,

    /// Types by their spelling, each with the alias bytes that it costs.
    types: FxHashMap<&'a str, (Type, usize)>,
    /// Dialect types by their spelling without spaces.
    dialect_types: FxHashMap<String, Text>,
    aliased_maps: FxHashMap<usize, AffineMap>,
    constant_maps: FxHashMap<i64, AffineMap>,
    identity_maps: FxHashMap<usize, AffineMap>,
}

impl Parser<'_> {
    #[cold]
    fn refuse(&mut self, kind: ErrorKind, offset: usize, message: String) -> Box<Error> {
        Box::new(Error { kind, position: self.position(offset), message })
    }

    #[cold]
    fn error_at<T>(&mut self, offset: usize, message: impl Into<String>) -> Parsed<T> {
        Err(self.refuse(ErrorKind::Syntax, offset, message.into()))
    }

    /// An error about the op as a whole.
    #[cold]
    fn op_error<T>(&mut self, message: impl Into<String>) -> Parsed<T> {
        self.error_at(self.op_start, message)
    }

    #[cold]
    fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let token: String =
            self.text[self.at..].chars().take_while(|c| !c.is_ascii_whitespace()).take(24).collect();
        if token.is_empty() {
            return self.error_at(self.end, format!("expected {what}, but the input ends"));
        }
        let printable = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
        let token: String = token.chars().map(printable).collect();
        self.error_at(self.at, format!("expected {what}, found `{token}`"))
    }

    #[cold]
    fn past_limit<T>(&mut self, limit: Limit) -> Parsed<T> {
        let (what, most) = match limit {
            Limit::Nesting => ("the depth of nesting", self.limits.nesting),
            Limit::ExpressionDepth => ("the depth of an affine expression", self.limits.expression_depth),
            Limit::AliasBytes => ("the number of bytes that aliases expand to", self.limits.alias_bytes),
            Limit::Elements => ("the number of constant elements", self.limits.elements),
        };
        Err(self.refuse(ErrorKind::Limit(limit), self.at, format!("{what} is past the limit of {most}")))
    }

    /// Reads something that may hold more of its kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.syntax_depth >= self.limits.nesting {
            return self.past_limit(Limit::Nesting);
        }
        self.syntax_depth += 1;
        let result = read(self);
        self.syntax_depth -= 1;
        result
    }
}
