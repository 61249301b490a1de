//! The ops of MLIR's `test` dialect that passes know the meaning of. They are read as unknown ops.

use affirun_ir::{Compute, Op, UnknownOp, Value};

use crate::dialect::prelude::*;
use crate::input::{mix, mix_name};

impl<D: Domain> Machine<'_, D> {
    pub(super) fn test_op(&mut self, op: &Op, unknown: &UnknownOp) -> Fallible {
        let is_like = |this: &Self, a: Value, b: Value| this.stack.ty(a) == this.stack.ty(b);
        let is_integer = |value| self.format(value).is_ok_and(|it| !matches!(it, Format::Float(_)));
        match (&*unknown.name, &op.operands[..], &op.results[..]) {
            _ if !op.regions.is_empty() || !unknown.successors.is_empty() => Err(unsupported(op)),
            ("test.reflect_bounds", &[value], &[result]) if is_like(self, value, result) => {
                self.assign(result, value);
                Ok(())
            }
            ("test.increment", &[value], &[result]) if is_like(self, value, result) && is_integer(value) => {
                self.set_lanes(result, |_| D::known(1))?;
                self.lanewise(Operation::plain(Compute::AddI, self.format(value)?), &[value, result], result)
            }
            // The others stand for many values, which a proof would have to cover.
            _ if D::IS_SYMBOLIC => Err(unsupported(op)),
            ("test.with_bounds" | "test.value_with_bounds", [], &[result]) if is_integer(result) => {
                self.within_bounds(op, unknown, result)
            }
            ("test.elementwise_mappable", operands, &[result]) => self.some_function(op, operands, result),
            _ => Err(unsupported(op)),
        }
    }

    /// A number that the seed picks, often at an end of the range. Ops with equal bounds give equal numbers, since
    /// a pass may merge them.
    fn within_bounds(&mut self, op: &Op, unknown: &UnknownOp, result: Value) -> Fallible {
        let format = self.format(result)?;
        let bound = |names: &[&str]| {
            let mut all = unknown.properties.iter().chain(&op.attributes);
            match all.find(|(name, _)| names.contains(&&**name))?.1.0.split(':').next()?.trim() {
                "true" => Some(1),
                "false" => Some(0),
                digits => digits.parse::<i128>().ok().map(|number| number as u64 & format.mask()),
            }
        };
        let signed = bound(&["smin", "min"]).zip(bound(&["smax", "max"])).ok_or_else(|| unsupported(op))?;
        let unsigned = (bound(&["umin"]).unwrap_or(0), bound(&["umax"]).unwrap_or(format.mask()));
        let seed = [signed.0, signed.1, unsigned.0, unsigned.1].iter().fold(self.run.seed, |a, b| mix(a) ^ b);
        let pick = |noise: u64| {
            let (least, most) = if noise & 1 == 0 { signed } else { unsigned };
            let span = most.wrapping_sub(least) & format.mask();
            let offsets = [0, span, (noise >> 8 & 15).min(span), mix(noise) % span.saturating_add(1)];
            least.wrapping_add(offsets[(noise >> 1 & 3) as usize]) & format.mask()
        };
        let fits = |bits: &u64| {
            (unsigned.0..=unsigned.1).contains(bits)
                && (format.signed(signed.0)..=format.signed(signed.1)).contains(&format.signed(*bits))
        };
        self.set_lanes(result, |lane| {
            let tries = (0..32).map(|turn| mix(seed.wrapping_add(32 * lane as u64 + turn)));
            tries.map(pick).find(fits).map_or(D::UNDEFINED, D::known)
        })
    }

    /// A pure function of the operands' elements that the seed picks. A scalar operand serves every element.
    fn some_function(&mut self, op: &Op, operands: &[Value], result: Value) -> Fallible {
        let seed = mix_name(self.run.seed, op.name());
        let image = |format: Format, arguments: &[D::Scalar]| {
            let noise = arguments.iter().try_fold(seed, |noise, &it| Some(mix(noise ^ D::bits(it)?)));
            noise.map_or(D::UNDEFINED, |noise| {
                D::known(format.encode(((noise >> 56) + 1) as f64) & format.mask())
            })
        };
        let Some(&first) = operands.iter().find(|&&operand| self.stack.is_tensor(operand)) else {
            let format = self.format(result)?;
            operands.iter().try_for_each(|&operand| self.format(operand).map(drop))?;
            for lane in 0..self.stack.lanes(result).len() {
                let lanes = operands.iter().map(|&operand| self.stack.lanes(operand));
                let arguments: Vec<_> = lanes.map(|lanes| lanes[lane.min(lanes.len() - 1)]).collect();
                self.stack.lanes_mut(result)[lane] = image(format, &arguments);
            }
            return Ok(());
        };
        if !self.stack.is_tensor(result) {
            return Err(unsupported(op));
        }
        let shape = self.view(first)?.shape();
        self.map_tensors(operands, &shape, result, |_, format, arguments| Ok(image(format, arguments)))
    }
}
