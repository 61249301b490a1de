//! Reading the bits of lanes as lanes of another width. The first lane has the lowest bits.

use affirun_ir::{Compute, Flags, Value};

use crate::dialect::prelude::*;

const WIDE: Format = Format::Int(64);

impl<D: Domain> Machine<'_, D> {
    /// A lane is undefined if any of its bits is.
    pub(in crate::dialect) fn reinterpret_bits(&mut self, source: Value, result: Value) -> Fallible {
        let (from, to) = (self.format(source)?, self.format(result)?);
        let (had, has, lanes) =
            (u64::from(from.bits()), u64::from(to.bits()), self.stack.lanes(result).len());
        self.for_each_point(&[lanes as i64], |this, lane, _| {
            let (start, mut bits) = (lane * has, None);
            if had == has {
                this.stack.lanes_mut(result)[lane as usize] =
                    this.recast(this.lane(source, lane as usize), from, to)?;
                return Ok(());
            }
            for piece in start / had..(start + has).div_ceil(had) {
                let whole = this.recast(this.lane(source, piece as usize), from, WIDE)?;
                let shift = if piece * had < start { Compute::ShRUI } else { Compute::ShLI };
                let moved = this
                    .apply(Operation::plain(shift, WIDE), &[whole, D::known(start.abs_diff(piece * had))])?;
                let join = Operation::plain(Compute::OrI, WIDE);
                bits = Some(bits.map_or(Ok(moved), |bits| this.apply(join, &[bits, moved]))?);
            }
            this.stack.lanes_mut(result)[lane as usize] =
                this.recast(bits.unwrap_or(D::UNDEFINED), WIDE, to)?;
            Ok(())
        })
    }

    /// The lowest bits of a scalar, extended with zeros, as another type.
    fn recast(&mut self, mut value: D::Scalar, from: Format, to: Format) -> Fallible<D::Scalar> {
        let integer = |format: Format| Format::Int(format.bits() as u8);
        let formats = [from, integer(from), integer(to), to];
        for [from, to] in formats.array_windows().copied().filter(|[one, next]| one != next && from != to) {
            let cast = match from.bits().cmp(&to.bits()) {
                _ if from == Format::Index || to == Format::Index => Compute::IndexCastUI,
                std::cmp::Ordering::Less => Compute::ExtUI,
                std::cmp::Ordering::Equal => Compute::Bitcast,
                std::cmp::Ordering::Greater => Compute::TruncI,
            };
            value = self.apply(Operation::new(cast, Flags::NONE, from, to), &[value])?;
        }
        Ok(value)
    }
}
