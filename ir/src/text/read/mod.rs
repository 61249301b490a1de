//! The parser: recursive descent straight over the bytes, with no token stream.
//!
//! Attributes are first only skipped. Those that give an op its meaning are then read by going
//! back to them, which is also how an alias is expanded.

mod affine;
mod attribute;
mod lexer;
mod literal;
mod scope;
mod types;

use rustc_hash::FxHashMap;

pub(crate) use attribute::Entry;
pub(crate) use scope::Argument;

use crate::{AffineMap, Error, ErrorKind, Limit, Position, Text, Type};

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

/// The error is boxed to keep results in registers.
pub(crate) type Parsed<T = ()> = Result<T, Box<Error>>;

#[derive(Default)]
pub(crate) struct Parser<'a> {
    pub text: &'a str,
    /// The start of the next token.
    pub at: usize,
    /// The end of the last token.
    pub end: usize,
    start: Position,
    /// The last offset whose position was worked out.
    known: (usize, Position),
    /// The start of the op being read.
    pub op_start: usize,

    pub limits: Limits,
    pub region_depth: usize,
    syntax_depth: usize,
    alias_bytes: usize,
    elements: usize,

    pub scope: scope::Scope<'a>,
    /// The span of each alias's definition.
    pub aliases: FxHashMap<&'a str, (usize, usize)>,
    /// Aliases that locations use, which may be defined further down, and where each is first used.
    pub location_aliases: FxHashMap<&'a str, usize>,
    pub uses_resources: bool,
    pub has_read_function: bool,

    /// Types by their spelling, each with the alias bytes that it costs.
    types: FxHashMap<&'a str, (Type, usize)>,
    last_type: Option<(&'a str, Type)>,
    /// Dialect types and encodings, by their text without spaces.
    spellings: FxHashMap<String, Text>,
    aliased_maps: FxHashMap<usize, AffineMap>,
    constant_maps: FxHashMap<i64, AffineMap>,
    identity_maps: FxHashMap<usize, AffineMap>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, start: Position, limits: Limits) -> Self {
        Self { text, limits, start, known: (0, start), ..Self::default() }
    }

    /// One of `forks` parsers for ops that stand further on in this block. They share what is left of the limits.
    pub fn fork(&mut self, at: usize, forks: usize) -> Self {
        let limits = Limits {
            alias_bytes: (self.limits.alias_bytes - self.alias_bytes) / forks,
            elements: (self.limits.elements - self.elements) / forks,
            ..self.limits
        };
        Self {
            at,
            known: (at, self.position(at)),
            region_depth: self.region_depth,
            aliases: self.aliases.clone(),
            spellings: self.spellings.clone(),
            has_read_function: true,
            ..Self::new(self.text, self.start, limits)
        }
    }

    /// Goes on from where a fork has stopped, unless that has given a type another spelling than ours.
    pub fn join(&mut self, fork: Self) -> bool {
        if fork.spellings.iter().any(|(key, text)| self.spellings.get(key).is_some_and(|ours| ours != text)) {
            return false;
        }
        (self.at, self.end, self.known) = (fork.at, fork.end, fork.known);
        self.alias_bytes += fork.alias_bytes;
        self.elements += fork.elements;
        self.uses_resources |= fork.uses_resources;
        self.spellings.extend(fork.spellings);
        for (name, offset) in fork.location_aliases {
            self.location_aliases.entry(name).or_insert(offset);
        }
        true
    }

    #[cold]
    pub fn refuse(&mut self, kind: ErrorKind, offset: usize, message: String) -> Box<Error> {
        Box::new(Error { kind, position: self.position(offset), message })
    }

    #[cold]
    pub fn error_at<T>(&mut self, offset: usize, message: impl Into<String>) -> Parsed<T> {
        Err(self.refuse(ErrorKind::Syntax, offset, message.into()))
    }

    /// An error about the op as a whole.
    #[cold]
    pub fn op_error<T>(&mut self, message: impl Into<String>) -> Parsed<T> {
        self.error_at(self.op_start, message)
    }

    #[cold]
    pub fn expected<T>(&mut self, what: &str) -> Parsed<T> {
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
    pub fn past_limit<T>(&mut self, limit: Limit) -> Parsed<T> {
        let (what, most) = match limit {
            Limit::Nesting => ("the depth of nesting", self.limits.nesting),
            Limit::ExpressionDepth => ("the depth of an affine expression", self.limits.expression_depth),
            Limit::AliasBytes => ("the number of bytes that aliases expand to", self.limits.alias_bytes),
            Limit::Elements => ("the number of constant elements", self.limits.elements),
        };
        Err(self.refuse(ErrorKind::Limit(limit), self.at, format!("{what} is past the limit of {most}")))
    }

    /// Reads something that may hold more of its kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.syntax_depth >= self.limits.nesting {
            return self.past_limit(Limit::Nesting);
        }
        self.syntax_depth += 1;
        let result = read(self);
        self.syntax_depth -= 1;
        result
    }
}
