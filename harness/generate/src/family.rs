//! The kinds of program.

use std::fmt;
use std::str::FromStr;

/// A kind of generated program, made for the passes over one part of MLIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Affine loop nests over buffers.
    Affine,
    /// `arith`, `math` and `index` expressions, over edge values and all widths.
    Scalar,
    /// `scf` and `cf` control flow.
    Control,
    /// Views of buffers, and accesses through them.
    Views,
    /// The `vector` dialect.
    Vector,
    /// Tensors and `linalg`.
    Tensor,
    /// A program of another family, with a schedule for `--transform-interpreter`.
    Schedule,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] =
        &[Self::Affine, Self::Scalar, Self::Control, Self::Views, Self::Vector, Self::Tensor, Self::Schedule];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ["affine", "scalar", "control", "views", "vector", "tensor", "schedule"][self as usize]
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that no [`Family`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no family `{0}`; there are {names}", names = itertools::join(Family::ALL, ", "))]
pub struct UnknownFamily(String);

impl FromStr for Family {
    type Err = UnknownFamily;

    fn from_str(name: &str) -> Result<Self, UnknownFamily> {
        Self::ALL
            .iter()
            .copied()
            .find(|family| family.name() == name)
            .ok_or_else(|| UnknownFamily(name.into()))
    }
}
