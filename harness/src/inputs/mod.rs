//! The inputs of a run: those that a user asks for, and those that are made up.

mod pattern;
mod spec;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use affirun_ir::{Text, Type};
pub(crate) use pattern::{Pattern, mix};
pub use spec::Spec;

use crate::number::{Number, joined};

/// Everything that a run starts from. It prints as the flags that make `affirun run` repeat it.
#[derive(Clone, Debug, PartialEq)]
pub struct Inputs {
    entry: Text,
    seed: u64,
    arguments: Vec<Input>,
}

/// One argument.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    /// An integer, index or float.
    Scalar(Number),
    /// A vector; its lanes are the cells.
    Vector(Array),
    /// A memref.
    Buffer(Array),
}

/// The layout and first contents of a buffer or vector.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    element: Type,
    shape: Vec<i64>,
    /// The strides and offset, where the type leaves some of them open.
    layout: Option<(Vec<i64>, i64)>,
    fill: Fill,
    /// Whether the type leaves any of the shape or layout open.
    dynamic: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Fill {
    Constant(u64),
    Pattern { pattern: Pattern, seed: u64 },
    File { path: PathBuf, cells: Arc<[u64]> },
    Shared { argument: usize, shift: i64 },
}

/// Why an argument cannot be as it was asked for.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The text is no [`Spec`].
    #[error(
        "`{0}` is not a number, iota, random, positive, dominant, wide, special, a range like 0..4 \
         or a .npy file (a shape may come first, as in 8x16:iota)"
    )]
    Syntax(String),
}

impl Inputs {
    /// The function that is run, without `@`.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// The seed of the made-up contents and of the stubs.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The arguments, in order.
    pub fn arguments(&self) -> &[Input] {
        &self.arguments
    }

    /// The flags that make `affirun run` repeat this, one word each.
    pub fn flags(&self) -> Vec<String> {
        let mut flags =
            vec!["--entry".into(), self.entry.to_string(), "--seed".into(), self.seed.to_string()];
        for (number, argument) in self.arguments.iter().enumerate() {
            flags.extend(["--arg".into(), format!("{number}={argument}")]);
        }
        flags
    }
}

impl Array {
    /// The type of a cell.
    pub fn element(&self) -> &Type {
        &self.element
    }

    /// The sizes, outermost first.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// The strides and the offset, in cells, if the type has a strided layout.
    pub fn strided(&self) -> Option<(&[i64], i64)> {
        self.layout.as_ref().map(|(strides, offset)| (&strides[..], *offset))
    }

    /// The earlier argument whose allocation this one lies in, and how many cells into it.
    pub fn shares(&self) -> Option<(usize, i64)> {
        match self.fill {
            Fill::Shared { argument, shift } => Some((argument, shift)),
            _ => None,
        }
    }

    /// The bits of the scalar at a row-major position, where the lanes of a vector cell count one by one.
    /// An array that [shares](Array::shares) another's memory has no contents of its own, and gives 0.
    #[inline]
    pub fn cell(&self, position: usize) -> u64 {
        match &self.fill {
            Fill::Constant(bits) => *bits,
            Fill::Pattern { pattern, seed } => {
                pattern.bits(self.element.lane(), &self.shape, *seed, position as u64)
            }
            Fill::File { cells, .. } => cells[position],
            Fill::Shared { .. } => 0,
        }
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `N=SPEC` needs no quotes unless SPEC is a path, though the shell library would add them.
        let plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "=:+-./_".contains(c));
        let quoted = |word: String| if plain(&word) { word } else { shell_words::quote(&word).into_owned() };
        f.write_str(&joined(self.flags().into_iter().map(quoted), " "))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let array = match self {
            Self::Scalar(number) => return number.fmt(f),
            Self::Vector(array) | Self::Buffer(array) => array,
        };
        if array.dynamic {
            f.write_str(&joined(&array.shape, "x"))?;
            if let Some((strides, offset)) = &array.layout {
                write!(f, "/{}+{offset}", joined(strides, "x"))?;
            }
            f.write_str(":")?;
        }
        match &array.fill {
            Fill::Constant(bits) => Number::new(array.element.lane(), Some(*bits)).fmt(f),
            Fill::Pattern { pattern, .. } => pattern.fmt(f),
            Fill::File { path, .. } => path.display().fmt(f),
            Fill::Shared { argument, shift: 0 } => write!(f, "arg{argument}"),
            Fill::Shared { argument, shift } => write!(f, "arg{argument}+{shift}"),
        }
    }
}
