//! Second names for a buffer's memory.

use std::sync::Arc;

use affirun_ir::{
    AffineExpr, AffineMap, Block, Compute, FuncOp, IntPredicate, Layout, MemRefOp, MemRefType, Op, OpKind,
    Reshape, ScfOp, Slice, Type, Value, Visibility, row_major_strides,
};

use super::Generator;
use super::buffer::Role;
use super::function::{Buffer, BufferId, Function, Place, Storage};
use super::index::{Span, Symbol, sizes};
use crate::Feature;

/// How many bytes [`Generator::perhaps_alias`] takes.
pub(super) const ALIAS: usize = 16;

/// The geometry of a view, in cells.
struct Strided {
    shape: Vec<i64>,
    strides: Vec<i64>,
    offset: i64,
}

impl Strided {
    fn layout(&self) -> Layout {
        Layout::Strided { strides: known(&self.strides), offset: Some(self.offset) }
    }
}

fn known(numbers: &[i64]) -> Vec<Option<i64>> {
    numbers.iter().copied().map(Some).collect()
}

/// The `reinterpret_cast` that shows the first cells of a row-major buffer in another shape.
pub(super) fn reinterpret(shape: &[i64]) -> MemRefOp {
    let slice = Slice {
        offsets: vec![Some(0)],
        sizes: known(shape),
        strides: row_major_strides(shape).map(Some).collect(),
    };
    MemRefOp::ReinterpretCast(Arc::new(slice))
}

impl Generator<'_> {
    /// `id`, or with the given chance for each kind that is enabled, a new name for its memory.
    pub(super) fn perhaps_alias(&mut self, id: BufferId, percent: u8) -> BufferId {
        self.section(ALIAS, |this| {
            let global = matches!(this[id].storage, Storage::Global(_));
            let kind = this.choices.first_wanted(&[
                (Feature::Globals, if global { 50 } else { 0 }),
                (Feature::ChosenBuffers, percent),
                (Feature::Views, percent),
                (Feature::Casts, percent),
            ]);
            let early = this.choices.chance(50) && this[id].early;
            let place = if early { Place::Prologue } else { Place::Scope };
            let alias = kind.and_then(|kind| {
                let alias = match kind {
                    Feature::Globals => this.fetch_again(id, place),
                    Feature::ChosenBuffers => this.choose(id, place),
                    Feature::Views => this.view(id, place),
                    _ => this.cast(id, place),
                };
                alias.inspect(|_| this.choices.note(kind))
            });
            alias.unwrap_or(id)
        })
    }

    fn register_alias(&mut self, of: BufferId, value: Value, place: Place) -> BufferId {
        let (early, scope) = (place == Place::Prologue, self.function.scope);
        let storage = Storage::Borrowed;
        self.register(Buffer { value, storage, early, scope, unread: false, ..self[of].clone() })
    }

    fn fetch_again(&mut self, id: BufferId, place: Place) -> Option<BufferId> {
        let Storage::Global(name) = self[id].storage.clone() else { return None };
        let ty = self.function.ty(self[id].value);
        let value = self.function.define(place, &name, MemRefOp::GetGlobal(name.clone()), &[], ty);
        Some(self.register_alias(id, value, place))
    }

    fn cast(&mut self, id: BufferId, place: Place) -> Option<BufferId> {
        let mut ty = self.memref(id).clone();
        ty.shape.as_mut().filter(|shape| shape.iter().any(Option::is_some))?.fill(None);
        let value = self.function.define(place, "cast", MemRefOp::Cast, &[self[id].value], ty.into());
        Some(self.register_alias(id, value, place))
    }

    /// A buffer that is `id` or another of its type, depending on an argument.
    fn choose(&mut self, id: BufferId, place: Place) -> Option<BufferId> {
        let other = self.pick(|this, other| {
            let in_sight = this[other].early || place != Place::Prologue;
            in_sight
                && other != id
                && this.memref(other) == this.memref(id)
                && this[other].defined == this[id].defined
        });
        let other = other.or_else(|| self.twin(id)).unwrap_or(id);
        let (mut arms, ty) = ([self[id].value, self[other].value], self.function.ty(self[id].value));
        arms.rotate_left(self.choices.below(2));
        let value = self.function.values.add_named(ty.clone(), "either");
        let op = match self.choices.below(3) {
            0 => Op::new(Compute::Select, &[self.unless(Symbol::Shift, 0), arms[0], arms[1]], &[value]),
            1 => arms.iter().fold(
                Op::new(ScfOp::If, &[self.unless(Symbol::Shift, 0)], &[value]),
                |op, &arm| {
                    op.with_region(Block {
                        ops: vec![Op::new(ScfOp::Yield, &[arm], &[])],
                        ..Block::default()
                    })
                },
            ),
            _ => {
                let name = self.symbol_name("forward");
                let mut forward = Function::new();
                forward.results = vec![forward.argument(ty, "buffer")];
                self.module.ops.push(Op::new(forward.finish(&name, Visibility::Private), &[], &[]));
                Op::new(FuncOp::Call(name), &arms[..1], &[value])
            }
        };
        self.function.push(place, op);
        let (alias, other) = (self.register_alias(id, value, place), self[other].clone());
        let buffer = &mut self[alias];
        buffer.roots |= other.roots;
        buffer.filled &= other.filled;
        buffer.writable &= other.writable;
        buffer.observed &= other.observed;
        Some(alias)
    }

    /// A new input of the same type as `id`, if that is one which inputs can have.
    fn twin(&mut self, id: BufferId) -> Option<BufferId> {
        let ty = self.memref(id);
        let shape = self.whole_shape(id).filter(|_| ty.layout == Layout::Identity && ty.space.is_none())?;
        Some(self.new_buffer(Role::Input, &sizes(&shape), self[id].element.clone()))
    }

    /// The condition that `symbol` is not `number`.
    pub(super) fn unless(&mut self, symbol: Symbol, number: i64) -> Value {
        let operands = [self.function.symbol(symbol), self.function.index_constant(number)];
        self.function.define(
            Place::Prologue,
            "flag",
            Compute::CmpI(IntPredicate::Ne),
            &operands,
            Type::Int(1),
        )
    }

    fn geometry(&self, id: BufferId) -> Option<Strided> {
        let shape = self.whole_shape(id).filter(|shape| !shape.is_empty())?;
        match &self.memref(id).layout {
            Layout::Strided { strides, offset } => Some(Strided {
                shape,
                strides: strides.iter().copied().collect::<Option<_>>()?,
                offset: (*offset)?,
            }),
            _ => Some(Strided { strides: row_major_strides(&shape).collect(), shape, offset: 0 }),
        }
    }

    fn view(&mut self, id: BufferId, place: Place) -> Option<BufferId> {
        let mut whole = self.geometry(id)?;
        let (rank, cells) = (whole.shape.len(), whole.shape.iter().product::<i64>());
        let contiguous = self.memref(id).layout == Layout::Identity;
        let factor = (2..cells).find(|factor| cells % factor == 0);
        let reshape = |rank: usize, output: &[i64]| {
            Arc::new(Reshape { groups: vec![(0..rank as u32).collect()], output_shape: known(output) })
        };
        let (kind, shape, layout) = match (self.choices.below(6), factor) {
            (3, _) if rank > 1 => {
                whole.shape.reverse();
                whole.strides.reverse();
                let order = AffineMap::new(rank as u32, 0, (0..rank as u32).rev().map(AffineExpr::Dim));
                (MemRefOp::Transpose(order), whole.shape.clone(), whole.layout())
            }
            (4, _) if contiguous && rank > 1 => {
                (MemRefOp::CollapseShape(reshape(rank, &[])), vec![cells], Layout::Identity)
            }
            (4, Some(factor)) if contiguous => {
                let shape = vec![cells / factor, factor];
                (MemRefOp::ExpandShape(reshape(2, &shape)), shape, Layout::Identity)
            }
            (5, _) if contiguous => {
                whole.shape.reverse();
                (reinterpret(&whole.shape), whole.shape, Layout::Identity)
            }
            _ => (MemRefOp::SubView(Arc::new(self.narrow(&mut whole))), whole.shape.clone(), whole.layout()),
        };
        Some(self.define_view(id, place, kind, &shape, layout))
    }

    /// Narrows a view at random, and gives the slice that does so.
    fn narrow(&mut self, view: &mut Strided) -> Slice {
        let (mut offsets, mut steps) = (Vec::new(), Vec::new());
        for (size, stride) in view.shape.iter_mut().zip(&mut view.strides) {
            let offset = self.choices.within(0..=(*size / 2).min(2));
            let step = if self.choices.chance(15) { 2 } else { 1 };
            let left = (*size - offset - self.choices.within(0..=1)).max(1);
            view.offset += offset * *stride;
            (*size, *stride) = ((left + step - 1) / step, *stride * step);
            offsets.push(Some(offset));
            steps.push(Some(step));
        }
        Slice { offsets, sizes: known(&view.shape), strides: steps }
    }

    /// A subview of `id` that has the given shape, if there is room for one.
    pub(super) fn window(&mut self, id: BufferId, shape: &[i64]) -> Option<BufferId> {
        let mut view = self.geometry(id).filter(|view| view.shape.len() == shape.len())?;
        let mut offsets = Vec::new();
        for ((&outer, &inner), stride) in view.shape.iter().zip(shape).zip(&view.strides) {
            let offset = self.choices.within(0..=(outer >= inner).then_some(outer - inner)?);
            view.offset += offset * stride;
            offsets.push(Some(offset));
        }
        self.choices.note(Feature::Views);
        let slice = Slice { offsets, sizes: known(shape), strides: vec![Some(1); shape.len()] };
        Some(self.define_view(id, Place::Scope, MemRefOp::SubView(Arc::new(slice)), shape, view.layout()))
    }

    fn define_view(
        &mut self,
        of: BufferId,
        place: Place,
        kind: MemRefOp,
        shape: &[i64],
        layout: Layout,
    ) -> BufferId {
        let ty = MemRefType { shape: Some(known(shape)), layout, ..self.memref(of).clone() };
        let value = self.function.define(place, "view", OpKind::MemRef(kind), &[self[of].value], ty.into());
        let view = self.register_alias(of, value, place);
        self[view].defined = shape.iter().map(|&size| Span::new(0, size)).collect();
        view
    }
}
