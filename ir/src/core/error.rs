//! Why a text or a module was refused.

use std::fmt;

use crate::Text;

/// Where an op stands in the text that it was parsed from. Both count from 1; line 0 means nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column, in characters.
    pub column: u32,
}

/// A refusal by the parser or the verifier. It displays as `line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// Where it is; line 0 for an op that was built in memory.
    pub position: Position,
    /// What is wrong, without the position.
    pub message: String,
}

/// The kinds of [`Error`]. Only `Syntax` and `Invalid` mean that MLIR would refuse the input too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not well formed.
    Syntax,
    /// The custom form of the named op cannot be read here. Its generic form can.
    UnknownOp(Text),
    /// The text goes past one of the [`Limits`](crate::Limits).
    Limit(Limit),
    /// The module breaks a rule of the IR.
    Invalid,
}

/// Names a field of [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::nesting`](crate::Limits::nesting).
    Nesting,
    /// [`Limits::expression_depth`](crate::Limits::expression_depth).
    ExpressionDepth,
    /// [`Limits::alias_bytes`](crate::Limits::alias_bytes).
    AliasBytes,
    /// [`Limits::elements`](crate::Limits::elements).
    Elements,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.position.line != 0 {
            write!(f, "{}:{}: ", self.position.line, self.position.column)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
