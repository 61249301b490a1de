//! The shapes that the transforms of a Winograd convolution give. A dimension of size 1 is not transformed.

use super::*;

spelled! {
    /// The sizes of a Winograd convolution's output tiles and of its filter.
    Winograd { F2x3 = "F_2_3", F4x3 = "F_4_3", F2x5 = "F_2_5" }
}

/// From the shapes of the two operands to the one that the output should have.
type OutputShape = fn(Winograd, &[Extent], &[Extent]) -> Option<Vec<Extent>>;

impl Winograd {
    /// The size of an output tile, of the filter, and of an input tile.
    fn sizes(self) -> [i64; 3] {
        match self {
            Self::F2x3 => [2, 3, 4],
            Self::F4x3 => [4, 3, 6],
            Self::F2x5 => [2, 5, 6],
        }
    }

    pub(super) fn check(self, op: &View, expected: OutputShape) -> Rule {
        let (from, to) = (op.shape(op.operands[0])?, op.shape(op.operands[1])?);
        let fits = expected(self, from, to).is_some_and(|expected| compatible(&expected, to));
        op.converts(fits && op.operand(0).element() == op.result().element())
    }

    pub(super) fn of_filter(self, from: &[Extent], _: &[Extent]) -> Option<Vec<Extent>> {
        let (&[filters, height, width, channels], [_, filter, tile]) = (from, self.sizes()) else {
            return None;
        };
        let transformed =
            |size: Extent| if size == Some(filter) { Some(tile) } else { size.filter(|&size| size == 1) };
        Some(vec![Some(transformed(height)?), Some(transformed(width)?), channels, filters])
    }

    pub(super) fn of_input(self, from: &[Extent], to: &[Extent]) -> Option<Vec<Extent>> {
        let (&[batch, height, width, channels], [output, filter, tile]) = (from, self.sizes()) else {
            return None;
        };
        let cut = |size: Extent, dim: usize| match size {
            Some(_) if to.get(dim) == Some(&Some(1)) => (Some(1), size),
            _ => (Some(tile), size.map(|size| (size - (filter - 1)) / output)),
        };
        let (rows, columns) = (cut(height, 0), cut(width, 1));
        Some(vec![rows.0, columns.0, rows.1, columns.1, batch, channels])
    }

    pub(super) fn of_output(self, from: &[Extent], _: &[Extent]) -> Option<Vec<Extent>> {
        let (&[height, width, rows, columns, batch, filters], [output, _, tile]) = (from, self.sizes())
        else {
            return None;
        };
        let joined = |size: Extent, tiles: Extent| match size.zip(tiles) {
            Some((1, _)) => Some(tiles),
            Some((size, tiles)) => (size == tile).then(|| tiles.checked_mul(output)),
            None => Some(None),
        };
        Some(vec![batch, joined(height, rows)?, joined(width, columns)?, filters])
    }
}
