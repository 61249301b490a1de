//! Loads and stores: finding subscripts that fit a buffer, and the ops that use them.

use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, Layout, MemRefOp, OpKind, Type, Value, ValueList, VectorOp,
};
use smallvec::SmallVec;

use super::Generator;
use super::function::{BufferId, Place, Roots};
use super::index::{Index, Span, Subscripts};
use crate::Feature;

/// Some adjacent cells of a buffer, all of them defined and in bounds.
#[derive(Clone)]
pub(super) struct Access {
    pub buffer: BufferId,
    pub subscripts: Subscripts,
    pub lanes: i64,
}

/// What is kept of an access or call to tell whether a loop around it has races.
pub(super) struct Touch {
    roots: Roots,
    writes: bool,
    /// The subscripts that are a loop plus a constant: loop, buffer, dimension and constant.
    pinned: SmallVec<[(u32, BufferId, usize, i64); 3]>,
}

impl Touch {
    /// That of an op which may do anything.
    pub fn anything() -> Self {
        Self { roots: Roots::MAX, writes: true, pinned: SmallVec::new() }
    }
}

/// Whether different iterations of a loop with these touches are sure to keep to different cells.
pub(super) fn race_free(touches: &[Touch], number: u32) -> bool {
    touches.iter().filter(|touch| touch.writes).all(|write| {
        let mut rivals = touches.iter().filter(|other| other.roots & write.roots != 0);
        rivals.all(|other| write.pinned.iter().any(|pin| pin.0 == number && other.pinned.contains(pin)))
    })
}

impl Generator<'_> {
    /// Whether a vector can lie along the buffer's last dimension. Vectors of `i1` are packed, and cannot.
    pub(super) fn has_lanes(&self, id: BufferId) -> bool {
        let contiguous = match &self.memref(id).layout {
            Layout::Strided { strides, .. } => strides.last() == Some(&Some(1)),
            _ => !self[id].defined.is_empty(),
        };
        contiguous && self[id].element != Type::Int(1)
    }

    /// Subscripts for `buffer` made from `coordinates`, if there are any that stay in bounds.
    /// It takes at most 8 bytes.
    pub(super) fn fit(&mut self, buffer: BufferId, coordinates: &[Index], lanes: i64) -> Option<Access> {
        let lanes = if self.has_lanes(buffer) { lanes } else { 1 };
        let mut spans = self[buffer].defined.clone();
        if let Some(last) = spans.last_mut() {
            *last = last.trim(0, lanes - 1);
        }
        let mut unused: Vec<&Index> = coordinates.iter().collect();
        let transposed = self.choices.wants(Feature::Transposes, 25) && unused.len() > 1;
        let reversed = self.choices.wants(Feature::Reversals, 20);
        let shifted = self.choices.wants(Feature::Stencils, 60);
        if transposed {
            unused.reverse();
        }
        if self.choices.chance(50) && !spans.is_empty() {
            unused.truncate(spans.len());
        }
        let mut subscripts = Subscripts::new();
        let mut used = SmallVec::<[_; 4]>::new();
        for &span in spans.iter().rev() {
            let luck = i64::from(self.choices.byte());
            let length = span.length().least();
            let fixed = self.choices.enabled(Feature::Slices) && luck >= 216 && length > 0;
            let fitting = unused.iter().rposition(|index| !fixed && !index.span.shifts_into(span).is_empty());
            subscripts.push(if let Some(position) = fitting {
                let index = unused.remove(position);
                let (least, most) = index.span.shifts_into(span).into_inner();
                let plain = 0.clamp(least, most);
                let shift = if shifted { (luck % 5 - 2).clamp(least, most) } else { plain };
                used.extend([(shift != plain, Feature::Stencils), (reversed, Feature::Reversals)]);
                if reversed { index.reversed() } else { index.clone() }.shifted(shift)
            } else if length < 1 {
                return None;
            } else if self.choices.enabled(Feature::Divisions) && !fixed && !unused.is_empty() {
                used.push((true, Feature::Divisions));
                unused.pop()?.wrapped(span.start, length)
            } else {
                Index::constant(span.start + luck % length)
            });
        }
        used.push((transposed, Feature::Transposes));
        used.into_iter().filter(|&(is, _)| is).for_each(|(_, feature)| self.choices.note(feature));
        subscripts.reverse();
        Some(Access { buffer, subscripts, lanes })
    }

    /// The access moved by `offsets`, if that stays among the defined cells.
    pub(super) fn moved(&self, access: &Access, offsets: &[i64]) -> Option<Access> {
        let subscripts: Subscripts =
            access.subscripts.iter().zip(offsets).map(|(index, &offset)| index.shifted(offset)).collect();
        let moved = Access { subscripts, ..*access };
        let inside = |(span, &defined): (Span, &Span)| span.shifts_into(defined).contains(&0);
        let fits = moved.spans().zip(&self[access.buffer].defined).all(inside);
        fits.then_some(moved)
    }

    /// The type of what the access loads or stores.
    pub(super) fn accessed_type(&self, access: &Access) -> Type {
        let element = self[access.buffer].element.clone();
        if access.lanes > 1 { Type::vector([access.lanes], element) } else { element }
    }

    /// It takes at most 2 bytes, as does [`Generator::store`].
    pub(super) fn load(&mut self, access: &Access) -> Value {
        let (kind, operands) = self.address(access, false);
        self.function.define(Place::Here, "v", kind, &operands, self.accessed_type(access))
    }

    pub(super) fn store(&mut self, value: Value, access: &Access) {
        let value = self.convert(value, &self.accessed_type(access));
        let (kind, mut operands) = self.address(access, true);
        operands.insert(0, value);
        self.function.effect(kind, &operands);
    }

    /// Loads the cell of `buffer` that the scalar `key` selects.
    pub(super) fn gather(&mut self, buffer: BufferId, key: Value) -> Option<Value> {
        let mut operands = ValueList::from_slice(&[self[buffer].value]);
        for size in self.whole_shape(buffer)? {
            operands.push(self.scatter(key, size));
        }
        self.choices.note(Feature::Gathers);
        self.touches.push(Touch { roots: self[buffer].roots, writes: false, pinned: SmallVec::new() });
        Some(self.function.define(Place::Here, "v", MemRefOp::Load, &operands, self[buffer].element.clone()))
    }

    /// The op for an access, and its operands from the memref on.
    fn address(&mut self, access: &Access, writes: bool) -> (OpKind, ValueList) {
        self.record(access, writes);
        let vector = access.lanes > 1;
        let plain = self.choices.takes(Feature::PlainAccesses, 25);
        let applied = self.choices.wants(Feature::Applies, 50);
        let exprs = access.subscripts.iter().map(Index::expr);
        let compound = |index: &Index| index.loops != 0 && matches!(index.expr(), AffineExpr::Binary(..));
        let applied = applied && !plain && access.subscripts.iter().any(compound);
        let (map, mut operands) = if plain || applied {
            let indices = exprs.map(|expr| self.function.evaluate(Place::Here, expr)).collect();
            (AffineMap::identity(access.subscripts.len() as u32), indices)
        } else {
            self.function.map(exprs)
        };
        if applied {
            self.choices.note(Feature::Applies);
        }
        operands.insert(0, self[access.buffer].value);
        let kind = match (plain, vector, writes) {
            (false, false, false) => AffineOp::Load(map).into(),
            (false, false, true) => AffineOp::Store(map).into(),
            (false, true, false) => AffineOp::VectorLoad(map).into(),
            (false, true, true) => AffineOp::VectorStore(map).into(),
            (true, false, false) => MemRefOp::Load.into(),
            (true, false, true) => MemRefOp::Store.into(),
            (true, true, false) => VectorOp::Load.into(),
            (true, true, true) => VectorOp::Store.into(),
        };
        (kind, operands)
    }

    fn record(&mut self, access: &Access, writes: bool) {
        let (id, roots) = (access.buffer, self[access.buffer].roots);
        let scalar_dimensions = access.subscripts.len() - usize::from(access.lanes > 1);
        let subscripts = access.subscripts[..scalar_dimensions].iter().enumerate();
        let pinned = subscripts.filter_map(|(dimension, index)| match index.base {
            AffineExpr::Dim(number) => Some((number, id, dimension, index.offset)),
            _ => None,
        });
        self.touches.push(Touch { roots, writes, pinned: pinned.collect() });
        if access.lanes > 1 {
            self.choices.note(Feature::Vectors);
        }
        for buffer in self.function.buffers.iter_mut().filter(|buffer| buffer.roots & roots != 0) {
            buffer.unread = writes;
        }
    }
}

impl Access {
    /// The range of cells that it covers along each dimension.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        let last = self.subscripts.len().wrapping_sub(1);
        let extra = move |dimension| if dimension == last { self.lanes - 1 } else { 0 };
        self.subscripts
            .iter()
            .enumerate()
            .map(move |(dimension, index)| index.span.trim(0, -extra(dimension)))
    }
}
