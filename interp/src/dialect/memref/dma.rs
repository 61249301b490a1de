//! DMA, for `memref` and `affine` alike. A transfer claims its cells when it starts, and moves them when it
//! is waited for. Until then those of its target are undefined.

use affirun_ir::Value;

use crate::dialect::prelude::*;

/// A memref and the indices of one of its elements.
pub(in crate::dialect) struct Endpoint {
    pub memref: Value,
    pub indices: Indices,
}

impl<D: Domain> Machine<'_, D> {
    /// Takes a memref and its indices from the front of `operands`.
    pub(super) fn endpoint(&mut self, operands: &mut &[Value]) -> Fallible<Endpoint> {
        let own;
        (own, *operands) = operands.split_at(1 + self.view(operands[0])?.dims.len());
        Ok(Endpoint { memref: own[0], indices: self.indices(&own[1..], Use::Address)? })
    }

    pub(super) fn memref_dma(&mut self, mut operands: &[Value]) -> Fallible {
        let (from, to) = (self.endpoint(&mut operands)?, self.endpoint(&mut operands)?);
        let (count, mut rest) = (operands[0], &operands[1..]);
        let tag = self.endpoint(&mut rest)?;
        self.dma_start([from, to, tag], count, rest)
    }

    /// Starts to move `count` elements that follow each other in row-major order. `striding`, the stride and
    /// the elements per stride, makes it skip some on the side whose memory space has the lower number.
    pub(in crate::dialect) fn dma_start(
        &mut self,
        [from, to, tag]: [Endpoint; 3],
        count: Value,
        striding: &[Value],
    ) -> Fallible {
        let count = self.index(count, Use::Size)?;
        let (stride, chunk) = match self.indices(striding, Use::Size)?[..] {
            [stride, chunk] => (stride, chunk),
            _ => (1, 1),
        };
        if count < 0 || chunk < 1 || count % chunk != 0 {
            return Err(Halt::broken(format!("a transfer of {count} elements in chunks of {chunk}")));
        }
        let space = |memref| -> Fallible<u64> {
            let space = self.memref_type(memref)?.space.as_ref();
            Ok(space.map_or(0, |space| {
                space.0.split([' ', ':']).next().and_then(|n| n.parse().ok()).unwrap_or(1)
            }))
        };
        let strides =
            if space(from.memref)? <= space(to.memref)? { [stride, chunk] } else { [chunk, stride] };
        let element = &self.memref_type(from.memref)?.element;
        let lanes = lane_count(element) as i64;
        if *element != self.memref_type(to.memref)?.element {
            return Err(Halt::unsupported("a transfer between memrefs of different element types"));
        }
        let (source, target, tag) = (self.cells(from.memref)?, self.cells(to.memref)?, self.tag(tag)?);
        let mut moves = Vec::new();
        self.for_each_point(&[count / chunk, chunk.saturating_mul(lanes)], |this, _, point| {
            let [read, written] = strides
                .map(|stride| stride.saturating_mul(point[0]).saturating_mul(lanes).saturating_add(point[1]));
            moves.push([
                this.claim(&source, &further(&source, &from.indices, read)?, Touch::Read)?,
                this.claim(&target, &further(&target, &to.indices, written)?, Touch::Write)?,
            ]);
            Ok(())
        })?;
        self.races.transfers.start(tag, source, target, moves);
        Ok(())
    }

    /// Gives the row-major position of the cell.
    fn claim(&mut self, cells: &Cells, indices: &[i64], touch: Touch) -> Fallible<u64> {
        let address = self.locate(cells, indices, touch)?;
        if touch == Touch::Write {
            let unfinished = self.poison();
            self.store(cells, indices, address, unfinished)?;
        }
        let at = self.program.op(self.stack.top.op()).position;
        self.races.transfers.claim((cells.allocation, address), touch, at, &mut self.memory.budget)?;
        Ok(position(indices.iter().copied(), &cells.geometry.shape().collect::<Indices>()) as u64)
    }

    pub(in crate::dialect) fn dma_wait(&mut self, tag: Endpoint) -> Fallible {
        let tag = self.tag(tag)?;
        for transfer in self.races.transfers.finish(tag, &mut self.memory.budget) {
            let (source, target) = (&transfer.source, &transfer.target);
            for [from, to] in transfer.moves {
                let value = self.read(source, &source.geometry.indices_at(from))?;
                self.write(target, &target.geometry.indices_at(to), value)?;
            }
        }
        Ok(())
    }

    fn tag(&mut self, tag: Endpoint) -> Fallible<(AllocationId, u64)> {
        let cells = self.cells(tag.memref)?;
        Ok((cells.allocation, self.locate(&cells, &tag.indices, Touch::Read)?))
    }
}

/// The indices that come `distance` cells after the element at `start` in row-major order.
/// The first may leave its dimension.
pub(in crate::dialect) fn further(cells: &Cells, start: &[i64], mut distance: i64) -> Fallible<Indices> {
    let mut indices = Indices::from_slice(start);
    indices.resize(cells.geometry.dims.len(), 0);
    if !cells.geometry.contains(&indices) {
        return Ok(indices);
    }
    for (dim, (index, Dim { size, .. })) in indices.iter_mut().zip(&cells.geometry.dims).enumerate().rev() {
        let reach = index.saturating_add(distance);
        (*index, distance) =
            if dim == 0 { (reach, 0) } else { (reach.rem_euclid(*size), reach.div_euclid(*size)) };
    }
    if distance == 0 { Ok(indices) } else { Err(Halt::broken("a memref of rank 0 has only one element")) }
}
