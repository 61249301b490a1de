//! `linalg.pack` and `linalg.unpack`. A packed tensor is a padded one with its dimensions split and reordered.

use affirun_ir::{Op, Packing, Value};

use crate::dialect::prelude::*;

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn pack(&mut self, op: &Op, packing: &Packing) -> Fallible {
        let source = self.view(op.operands[0])?;
        let (padded, tiles) = self.tiling(op, packing, &source, op.operands[1])?;
        let result = self.update(op.results[0], op.operands[1], false)?;
        let dynamic = packing.tiles.iter().filter(|tile| tile.is_none()).count();
        if padded == source.shape() || op.operands.len() == 2 + dynamic {
            check_shape("a tensor that is packed without padding", &source.shape(), &padded)?;
            return self.copy(&tiled(&source, packing, &tiles).cells(), &result.cells());
        }
        let whole = self.scratch(op.operands[0], &padded)?;
        self.fill_with(&whole.cells(), op.operands[2])?;
        self.copy(&source.cells(), &whole.window(&[], &source.shape()).cells())?;
        self.copy(&tiled(&whole, packing, &tiles).cells(), &result.cells())?;
        self.let_go(whole.allocation);
        Ok(())
    }

    pub(super) fn unpack(&mut self, op: &Op, packing: &Packing) -> Fallible {
        let (source, destination) = (self.view(op.operands[0])?, self.view(op.operands[1])?);
        let (padded, tiles) = self.tiling(op, packing, &destination, op.operands[0])?;
        self.clobber_backing(destination.allocation)?;
        let whole = self.scratch(op.results[0], &padded)?;
        self.copy(&source.cells(), &tiled(&whole, packing, &tiles).cells())?;
        self.set_tensor(op.results[0], &whole.window(&[], &destination.shape()))?;
        self.let_go(whole.allocation);
        Ok(())
    }

    /// The shape of `plain` in whole tiles, and the tiles' sizes. `packed` must have just those tiles.
    fn tiling(
        &mut self,
        op: &Op,
        packing: &Packing,
        plain: &View,
        packed: Value,
    ) -> Fallible<(Indices, Indices)> {
        let dynamic = packing.tiles.iter().filter(|tile| tile.is_none()).count();
        let tiles =
            self.mixed(&packing.tiles, &mut op.operands[op.operands.len() - dynamic..].iter(), Use::Size)?;
        let mut padded = plain.shape();
        for (&dim, &tile) in packing.inner_dims.iter().zip(&tiles) {
            if tile < 1 {
                return Err(Halt::broken(format!("the tile size {tile} is not positive")));
            }
            padded[dim as usize] =
                ((padded[dim as usize] as u64).div_ceil(tile as u64) as i64).saturating_mul(tile);
        }
        let needed = tiled(&plain.window(&[], &padded), packing, &tiles).shape();
        check_shape("the packed tensor", &self.view(packed)?.shape(), &needed)?;
        Ok((padded, tiles))
    }
}

/// The view of a tensor of whole tiles that has the packed order.
fn tiled<'t>(whole: &View<'t>, packing: &Packing, tiles: &[i64]) -> View<'t> {
    let (mut outer, mut inner) = (whole.dims.clone(), Dims::new());
    for (&dim, &tile) in packing.inner_dims.iter().zip(tiles) {
        let Dim { size, stride } = outer[dim as usize];
        outer[dim as usize] = Dim { size: size / tile, stride: stride.wrapping_mul(tile) };
        inner.push(Dim { size: tile, stride });
    }
    let place = |dim: usize| packing.outer_permutation.get(dim).map_or(dim, |&from| from as usize);
    View { dims: (0..outer.len()).map(|dim| outer[place(dim)]).chain(inner).collect(), ..*whole }
}
