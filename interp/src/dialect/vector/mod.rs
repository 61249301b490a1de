//! The `vector` dialect.

mod arrange;
mod bitcast;
mod reduce;
mod transfer;

use affirun_ir::{Compute, Flags, Op, OpKind, Print, Punctuation, Value, VectorOp};

use crate::dialect::prelude::*;
use crate::stub::runner::{edges, number, punctuation};

/// The operands of the `vector.mask` around an op, if there is one.
#[derive(Clone, Copy, Default)]
struct Masking {
    mask: Option<Value>,
    pass_through: Option<Value>,
}

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn vector(&mut self, op: &'p Op, vector: &VectorOp) -> Fallible {
        self.masked(op, vector, Masking::default())
    }

    /// The verifier lets only those ops be masked whose arms here take the mask.
    fn masked(&mut self, op: &'p Op, vector: &VectorOp, masking: Masking) -> Fallible {
        use VectorOp::*;
        let mut vectors =
            op.operands.iter().filter(|&&operand| self.stack.ty(operand).any_vector().is_some());
        vectors.try_for_each(|&vector| self.format(vector).map(drop))?;
        match vector {
            Print(print) => self.vector_print(op, print),
            Mask => self.mask(op),
            Fma => self.compute(op, Compute::Fma, Flags::NONE),
            BitCast => self.reinterpret_bits(op.operands[0], op.results[0]),
            TypeCast => self.type_cast(op),
            Extract(place) | Insert(place) => self.extract_or_insert(op, vector, place),

            Load => self.vector_load(op),
            Store => self.vector_store(op),
            MaskedLoad | MaskedStore => self.masked_access(op, false),
            ExpandLoad | CompressStore => self.masked_access(op, true),
            Gather => self.gather(op, masking),
            Scatter => self.scatter(op),
            TransferRead(transfer) => self.transfer_read(op, transfer, masking),
            TransferWrite(transfer) => self.transfer_write(op, transfer, masking.mask),

            Reduction(kind, flags) => self.reduce(op, *kind, *flags, masking.mask),
            MultiReduction(kind, dims) => self.multi_reduce(op, *kind, dims, masking.mask),
            Contract(contraction) => self.contract(op, contraction, masking.mask),
            OuterProduct(kind) => self.outer_product(op, *kind, masking),
            Scan { combiner, dim, inclusive } => self.scan(op, *combiner, *dim as usize, *inclusive),

            CreateMask if op.operands.iter().any(|&size| self.spreads(op, size)) => Ok(()),
            ToElements => {
                (0..op.results.len())
                    .for_each(|lane| self.stack.set(op.results[lane], self.lane(op.operands[0], lane)));
                self.charge(op.results.len() as u64)
            }
            VScale | ScalableExtract(_) | ScalableInsert(_) => {
                Err(Halt::unsupported("a `vscale` that is not fixed"))
            }
            _ => (0..op.results.len()).try_for_each(|result| self.arrange(op, vector, result)),
        }
    }

    fn lane(&self, vector: Value, lane: usize) -> D::Scalar {
        self.stack.lanes(vector)[lane]
    }

    /// The sizes of a vector. They are not known for one of a type that is only carried.
    fn shape_of(&self, vector: Value) -> Fallible<&'p [i64]> {
        self.format(vector).map(|_| lane_shape(self.stack.ty(vector)))
    }

    fn mask(&mut self, op: &'p Op) -> Fallible {
        let masking = Masking { mask: Some(op.operands[0]), pass_through: op.operands.get(1).copied() };
        let end = match &op.body().ops[..] {
            [end] if let Some(other) = masking.pass_through => {
                if self.shape_of(other)? != self.shape_of(op.operands[0])? {
                    return Err(Halt::unsupported("a mask of another shape than its vector"));
                }
                let select = Operation::plain(Compute::Select, self.format(other)?);
                return self.lanewise(select, &[op.operands[0], end.operands[0], other], op.results[0]);
            }
            [end] => end,
            [inner @ Op { kind: OpKind::Vector(vector), .. }, end] => {
                self.masked(inner, vector, masking)?;
                end
            }
            ops => return Err(Halt::unsupported(format!("`{}` inside `vector.mask`", ops[0].name()))),
        };
        op.results.iter().zip(&end.operands).for_each(|(&result, &value)| self.assign(result, value));
        Ok(())
    }

    fn mask_bit(&self, mask: Option<Value>, lane: usize) -> Fallible<D::Scalar> {
        let bit = mask.map_or(Some(D::known(1)), |mask| self.stack.lanes(mask).get(lane).copied());
        bit.ok_or_else(|| Halt::unsupported("a mask of another shape than its vector"))
    }

    fn is_set(&mut self, mask: Option<Value>, lane: usize) -> Fallible<bool> {
        Ok(self.require(self.mask_bit(mask, lane)?, Use::Condition)? != 0)
    }

    /// Both memrefs must have the same cells at the same places, which padded elements can prevent.
    fn type_cast(&mut self, op: &Op) -> Fallible {
        let (source, ty) = (self.view(op.operands[0])?, self.memref_type(op.results[0])?);
        let sizes: Indices = ty.shape.iter().flatten().flatten().copied().collect();
        let view =
            View { allocation: source.allocation, base: source.start(), ..View::laid_out(ty, &sizes, &[])? };
        let steps = |view: &View| {
            view.cells().geometry.dims.into_iter().filter(|dim| dim.size != 1).collect::<Dims>()
        };
        if steps(&view) != steps(&source) {
            return Err(Halt::unsupported(
                "a `vector.type_cast` between memrefs whose cells lie differently",
            ));
        }
        self.set_view(op.results[0], &view)
    }

    fn vector_print(&mut self, op: &Op, print: &Print) -> Fallible {
        let name = match (&print.text, print.punctuation) {
            (Some(text), _) => format!("vector.print str {text:?}").into(),
            (None, Punctuation::NewLine) => "vector.print".into(),
            (None, mark) => format!("vector.print <{}>", mark.name()).into(),
        };
        self.record(op, &name, &op.operands, true)?;
        if let Some(text) = &print.text {
            return self.print(text);
        }
        if let Some(&value) = op.operands.first() {
            let (ty, format) = (self.stack.ty(value), self.format(value)?);
            let shape =
                if ty.as_vector().is_some() && lane_shape(ty).is_empty() { &[1] } else { lane_shape(ty) };
            self.for_each_point(shape, |this, lane, point| {
                let (opened, closed) = edges(point, shape);
                let lane = number(format, D::bits(this.stack.lanes(value)[lane as usize]));
                let comma = if closed < shape.len() { ", " } else { "" };
                this.print(&format!("{}{lane}{}{comma}", "( ".repeat(opened), " )".repeat(closed)))
            })?;
        }
        self.print(punctuation(print.punctuation))
    }
}
