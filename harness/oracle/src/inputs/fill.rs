//! What the cells of one input hold.

use std::path::PathBuf;
use std::sync::Arc;

use affirun_ir::Type;

use super::pattern::{Pattern, noise};
use crate::number::{Number, joined};

/// A rule for contents, which `--arg` can spell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fill {
    Constant(u64),
    Pattern(Pattern),
    /// Any of these in each cell.
    OneOf(Arc<[u64]>),
    File {
        path: PathBuf,
        cells: Arc<[u64]>,
    },
    /// The cells of an earlier argument.
    Shared(usize),
    /// Another fill, but for single cells. A negative position counts from the end.
    Except(Arc<Self>, Vec<(i64, u64)>),
}

impl Fill {
    /// This fill, with other bits at one position.
    pub fn except(self, position: i64, bits: u64) -> Self {
        match self {
            Self::Except(base, mut cells) => {
                cells.retain(|cell| cell.0 != position);
                cells.push((position, bits));
                Self::Except(base, cells)
            }
            base => Self::Except(base.into(), vec![(position, bits)]),
        }
    }

    /// The scalar at a row-major position of an array of this shape and cell type.
    #[inline]
    pub(super) fn bits(&self, element: &Type, shape: &[i64], seed: u64, position: u64) -> u64 {
        match self {
            Self::Constant(bits) => *bits,
            Self::Pattern(pattern) => pattern.bits(element.lane(), shape, seed, position),
            Self::OneOf(values) => values[(noise(seed, position) % values.len() as u64) as usize],
            Self::File { cells, .. } => cells.get(position as usize).copied().unwrap_or(0),
            Self::Shared(_) => Pattern::Positive.bits(element.lane(), shape, 0, position),
            Self::Except(base, cells) => {
                let lanes = element.lane_shape().unwrap_or_default();
                let length = shape.iter().chain(lanes).copied().fold(1, i64::saturating_mul);
                let own = cells
                    .iter()
                    .rfind(|cell| [cell.0, cell.0.wrapping_add(length)].contains(&(position as i64)));
                own.map_or_else(|| base.bits(element, shape, seed, position), |cell| cell.1)
            }
        }
    }

    /// As `--arg` spells it for scalars of this type.
    pub(super) fn spelling(&self, ty: &Type) -> String {
        let number = |&bits: &u64| Number::spelling(ty, bits);
        match self {
            Self::Constant(bits) => number(bits),
            Self::Pattern(pattern) => pattern.to_string(),
            Self::OneOf(values) => joined(values.iter().map(number), "|"),
            Self::File { path, .. } => path.display().to_string(),
            Self::Shared(argument) => format!("arg{argument}"),
            Self::Except(base, cells) => {
                let cells = cells.iter().map(|(position, bits)| format!("{position}={}", number(bits)));
                format!("{},{}", base.spelling(ty), joined(cells, ","))
            }
        }
    }
}
