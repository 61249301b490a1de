//! The three transforms of a Winograd convolution. Each takes every tile `X` to `M X Mᵀ`, for a matrix of its own.
//! A dimension of size 1 is not transformed.

use affirun_ir::{Compute, Op, Winograd};
use smallvec::SmallVec;

use crate::dialect::prelude::*;

/// The rows of a matrix, and what all its entries are divided by.
#[derive(Clone, Copy)]
struct Matrix(&'static [&'static [i8]], f32);

/// The matrices of the filter, the input and the output. The documentation gives none, so these are those of
/// MLIR's decomposition.
#[rustfmt::skip]
fn matrices(sizes: Winograd) -> [Matrix; 3] {
    match sizes {
        Winograd::F2x3 => [
            Matrix(&[&[-2, 0, 0], &[1, -1, 1], &[1, 1, 1], &[0, 0, 2]], 2.0),
            Matrix(&[&[-1, 0, 1, 0], &[0, -1, 1, 0], &[0, 1, 1, 0], &[0, -1, 0, 1]], 1.0),
            Matrix(&[&[1, 1, 1, 0], &[0, -1, 1, 1]], 1.0),
        ],
        Winograd::F4x3 => [
            Matrix(&[&[12, 0, 0], &[-4, 4, -4], &[-4, -4, -4], &[1, -2, 4], &[1, 2, 4], &[0, 0, 12]], 12.0),
            Matrix(&[
                &[4, 0, -5, 0, 1, 0], &[0, 4, -4, -1, 1, 0], &[0, -4, -4, 1, 1, 0],
                &[0, 4, -2, -4, 2, 0], &[0, -4, -2, 4, 2, 0], &[0, 4, 0, -5, 0, 1],
            ], 16.0),
            Matrix(&[&[1, 2, 2, 1, 1, 0], &[0, -2, 2, -2, 2, 0], &[0, 2, 2, 4, 4, 0], &[0, -2, 2, -8, 8, 4]], 8.0),
        ],
        _ => [
            Matrix(&[
                &[60, 0, 0, 0, 0], &[10, -10, 10, -10, 10], &[-10, -10, -10, -10, -10],
                &[-16, 8, -4, 2, -1], &[1, 2, 4, 8, 16], &[0, 0, 0, 0, 60],
            ], 60.0),
            Matrix(&[
                &[2, 3, -4, -3, 2, 0], &[0, 2, 1, -5, 2, 0], &[0, -2, -5, -1, 2, 0],
                &[0, 4, -2, -4, 2, 0], &[0, -2, -4, 2, 4, 0], &[0, 2, 3, -4, -3, 2],
            ], 16.0),
            Matrix(&[&[1, 2, 2, 4, 2, 0], &[0, -2, 2, -2, 4, 1]], 2.0),
        ],
    }
}

impl Matrix {
    /// How many cells it makes of a dimension that has so many.
    fn rows_for(self, size: i64) -> i64 {
        if size == 1 { 1 } else { self.0.len() as i64 }
    }

    /// How many cells it needs to make a dimension of so many.
    fn columns_for(self, size: i64) -> i64 {
        if size == 1 { 1 } else { self.0[0].len() as i64 }
    }
}

impl<D: Domain> Machine<'_, D> {
    /// From filters, height, width and channels to height, width, channels and filters.
    pub(super) fn winograd_filter(&mut self, op: &Op, sizes: Winograd) -> Fallible {
        let filter = self.view(op.operands[0])?;
        let tiles = View { dims: [1, 2, 3, 0].map(|dim| filter.dims[dim]).into(), ..filter };
        let result = self.update(op.results[0], op.operands[1], false)?;
        self.transform_tiles(op, &tiles, &result, matrices(sizes)[0], None)
    }

    pub(super) fn winograd_input(&mut self, op: &Op, sizes: Winograd) -> Fallible {
        let ([_, matrix, output], image) = (matrices(sizes), self.view(op.operands[0])?);
        let result = self.update(op.results[0], op.operands[1], false)?;
        let tiles = tiles_of(&image, &result, |size| [matrix.columns_for(size), output.rows_for(size)])?;
        self.transform_tiles(op, &tiles, &result, matrix, None)
    }

    /// It makes up for the scale of the other two matrices, and adds to its destination.
    pub(super) fn winograd_output(&mut self, op: &Op, sizes: Winograd) -> Fallible {
        let (matrix, value) = (matrices(sizes)[2], self.view(op.operands[0])?);
        let image = self.update(op.results[0], op.operands[1], true)?;
        let tiles = tiles_of(&image, &value, |size| [matrix.rows_for(size); 2])?;
        let gain = match sizes {
            Winograd::F2x3 => 1.0,
            Winograd::F4x3 => 32.0,
            _ => 16.0,
        };
        let transformed = value.dims[..2].iter().filter(|dim| dim.size != 1);
        self.transform_tiles(op, &value, &tiles, matrix, Some(transformed.map(|_| gain).product()))
    }

    /// The first two dimensions of both views are those of a tile. With a `gain`, that multiple is added to `to`.
    fn transform_tiles(
        &mut self,
        op: &Op,
        from: &View,
        to: &View,
        matrix: Matrix,
        gain: Option<f64>,
    ) -> Fallible {
        let (format, shape, made) = (from.format, from.shape(), to.shape());
        let Format::Float(float) = format else { return Err(unsupported(op)) };
        let tile = [shape[0], shape[1]];
        check_shape("a tile", &tile, &tile.map(|size| matrix.columns_for(size)))?;
        check_shape("the output", &made, &[&tile.map(|size| matrix.rows_for(size)), &shape[2..]].concat())?;
        let apply = |this: &mut Self, op, a, b| this.apply(Operation::plain(op, format), &[a, b]);
        let times_row = |this: &mut Self, row: i64, cells: &[D::Scalar]| match cells {
            &[only] => Ok(only),
            _ => matrix.0[row as usize].iter().zip(cells).try_fold(D::known(0), |sum, (&entry, &cell)| {
                let entry = D::known(float.encode((f32::from(entry) / matrix.1).into()));
                apply(this, Compute::MulF, entry, cell).and_then(|term| apply(this, Compute::AddF, sum, term))
            }),
        };
        let (from, to) = (from.cells(), to.cells());
        // Each point is one row of one transformed tile.
        self.for_each_point(&[&made[..1], &made[2..]].concat(), |this, _, point| {
            let (row, mut at) = (point[0], Indices::from_slice(&[&[0], point].concat()));
            this.charge((2 * (tile[0] + made[1]) * tile[1]) as u64)?;
            let mut halfway = SmallVec::<[_; 6]>::new();
            for column in 0..tile[1] {
                let cells = (0..tile[0]).map(|index| {
                    (at[0], at[1]) = (index, column);
                    this.read(&from, &at)
                });
                let cells = cells.collect::<Fallible<SmallVec<[_; 6]>>>()?;
                halfway.push(times_row(this, row, &cells)?);
            }
            (0..made[1]).try_for_each(|column| {
                (at[0], at[1]) = (row, column);
                let mut value = times_row(this, column, &halfway)?;
                if let Some(gain) = gain {
                    value = apply(this, Compute::MulF, D::known(float.encode(gain)), value)?;
                    value = this.read(&to, &at).and_then(|old| apply(this, Compute::AddF, old, value))?;
                }
                let value = this.leave_open(value, Openness::ReductionOrder);
                this.write(&to, &at, value)
            })
        })
    }
}

/// An image of batch, height, width and channels, seen as tiles: their height and width, their row and column,
/// the batch and the channel. `cut` gives a tile's size and its distance to the next, from its size in `transformed`.
fn tiles_of<'t>(image: &View<'t>, transformed: &View, cut: impl Fn(i64) -> [i64; 2]) -> Fallible<View<'t>> {
    let (mut within, mut between) = (Dims::new(), Dims::new());
    for dim in 0..2 {
        let ([size, step], count) = (cut(transformed.dims[dim].size), transformed.dims[dim + 2].size);
        let Dim { size: length, stride } = image.dims[dim + 1];
        let needed = if count == 0 { 0 } else { (count - 1).saturating_mul(step).saturating_add(size) };
        check_size(|| format!("dimension {} of the image", dim + 1), length, needed..=i64::MAX)?;
        within.push(Dim { size, stride });
        between.push(Dim { size: count, stride: stride.wrapping_mul(step) });
    }
    Ok(View {
        dims: within.into_iter().chain(between).chain([image.dims[0], image.dims[3]]).collect(),
        ..*image
    })
}
