//! Views of buffers. No view has a cell twice, so a parallel loop may write through any.

use super::function::Value;
use super::operands::Offset;
use super::types::{Element, Kind, Layout, Ty, dims_to, joining, select};
use super::{Builder, Memory, Statement};
use crate::Feature;

pub(super) const VIEWS: &[Statement] = &[
    (Feature::Views, Memory::Read, |this| this.view(Builder::subview)),
    (Feature::Views, Memory::Read, |this| this.view(Builder::reshaped_view)),
    (Feature::Transposes, Memory::Read, |this| this.view(Builder::transposed_view)),
    (Feature::Casts, Memory::Read, |this| this.view(Builder::cast_view)),
    (Feature::Reinterpretations, Memory::Read, |this| this.view(Builder::reinterpreted_view)),
    (Feature::Metadata, Memory::Read, |this| this.metadata()),
    (Feature::LayoutMaps, Memory::Written, |this| this.mapped_temporary()),
];

impl Builder<'_> {
    fn strided_buffer(&mut self) -> (Value, Vec<i64>, Option<i64>) {
        let buffer = self.pick_or_make(Kind::Buffer, |ty| ty.strides().is_some());
        let (strides, offset) = buffer.ty.strides().expect("it was picked for its strides");
        (buffer, strides, offset)
    }

    /// Makes a view, and often uses it at once.
    fn view(&mut self, make: fn(&mut Self) -> Value) {
        let view = make(self);
        self.keep(view.clone());
        match self.choices.below(4) {
            0 | 1 if self.context.memory == Memory::Written => self.update_all(&view),
            3 => {}
            _ => {
                let value = self.load_from(&view);
                self.keep(value);
            }
        }
    }

    /// `op : from preposition to`, as a view of `buffer`.
    fn derive(&mut self, buffer: &Value, op: String, preposition: &str, to: Ty) -> Value {
        let mut view = self.function.op(to.clone(), format!("{op} : {} {preposition} {to}", buffer.ty));
        view.root = buffer.root;
        view
    }

    fn subview(&mut self) -> Value {
        let (buffer, outer, offset) = self.strided_buffer();
        let slice = self.slice(&buffer.ty.shape);
        let offset = slice.offsets.iter().zip(&outer).fold(offset, |sum, (offset, stride)| match offset {
            Offset::Static(offset) => Some(sum? + offset * stride),
            Offset::Dynamic(_) => None,
        });
        let strides: Vec<_> = outer.iter().zip(&slice.strides).map(|(outer, inner)| outer * inner).collect();
        let kept = self.kept_dimensions(&slice.sizes);
        let to = buffer.ty.strided(select(&slice.sizes, &kept), select(&strides, &kept), offset);
        self.derive(&buffer, format!("memref.subview {buffer}{slice}"), "to", to)
    }

    /// All dimensions, or those that are left when a slice drops the ones of size 1.
    pub(super) fn kept_dimensions(&mut self, sizes: &[i64]) -> Vec<usize> {
        let drops = self.choices.chance(50) && sizes.iter().any(|&size| size > 1);
        (0..sizes.len()).filter(|&dim| !drops || sizes[dim] > 1).collect()
    }

    fn reshaped_view(&mut self) -> Value {
        let (buffer, mut strides, offset) = self.strided_buffer();
        let (ty, rank) = (&buffer.ty, buffer.ty.rank());
        // MLIR takes the strides of a contiguous row for no layout at all.
        let is_plain = ty.layout == Layout::Identity || (strides == [1] && offset == Some(0));
        if is_plain && rank > 1 && self.choices.chance(50) {
            let (at, shape) = self.join_dimensions(&ty.shape);
            let op = format!("memref.collapse_shape {buffer} {}", joining(rank, at));
            return self.derive(&buffer, op, "into", ty.shaped(shape));
        }
        let (at, shape) = self.split_dimension(&ty.shape);
        strides.insert(at, strides[at] * shape[at + 1]);
        let op = format!("memref.expand_shape {buffer} {} output_shape {shape:?}", joining(rank + 1, at));
        self.derive(
            &buffer,
            op,
            "into",
            if is_plain { ty.shaped(shape) } else { ty.strided(shape, strides, offset) },
        )
    }

    fn transposed_view(&mut self) -> Value {
        let (buffer, strides, offset) = self.strided_buffer();
        let order = self.choices.permutation(strides.len());
        let to = buffer.ty.strided(select(&buffer.ty.shape, &order), select(&strides, &order), offset);
        let map = dims_to(order.len(), order.iter().map(|dim| format!("d{dim}")));
        self.derive(&buffer, format!("memref.transpose {buffer} {map}"), "to", to)
    }

    /// Hides the offset, or hides a size and reads it back.
    fn cast_view(&mut self) -> Value {
        let (buffer, strides, _) = self.strided_buffer();
        let ty = &buffer.ty;
        if self.choices.chance(50) {
            return self.function.cast("memref.cast", &buffer, ty.strided(ty.shape.clone(), strides, None));
        }
        let dim = self.choices.below(ty.rank());
        let (dynamic, place) = (ty.hiding(dim), self.function.index(dim as i64));
        let hidden = self.function.op(ty.clone(), format!("memref.cast {buffer} : {ty} to {dynamic}"));
        let size = self.function.op(Element::Index, format!("memref.dim {hidden}, {place} : {dynamic}"));
        self.keep(size);
        let mut view = self.function.op(ty.clone(), format!("memref.cast {hidden} : {dynamic} to {ty}"));
        view.root = buffer.root;
        view
    }

    /// A window with padded rows into a whole allocation.
    fn reinterpreted_view(&mut self) -> Value {
        let whole = self.pick(|value| {
            value.ty.kind == Kind::Buffer && value.is_root() && value.ty.layout == Layout::Identity
        });
        let buffer = whole.unwrap_or_else(|| {
            let ty = Ty::new(Kind::Buffer, [self.sizes[1], self.sizes[0]], self.element());
            self.make(&ty)
        });
        let cells = buffer.ty.count();
        let offset = self.choices.within(0..=cells / 3);
        let columns = self.choices.within(1..=(cells - offset).min(4));
        let pitch = columns + self.choices.within(0..=2);
        let rows = self.choices.within(1..=((cells - offset - columns) / pitch + 1).min(4));
        let (sizes, strides) = (vec![rows, columns], vec![pitch, 1]);
        let op = format!(
            "memref.reinterpret_cast {buffer} to offset: [{offset}], sizes: {sizes:?}, strides: {strides:?}"
        );
        self.derive(&buffer, op, "to", buffer.ty.strided(sizes, strides, Some(offset)))
    }

    fn metadata(&mut self) {
        let (buffer, ..) = self.strided_buffer();
        let base = self.function.fresh(buffer.ty.shaped([]));
        let numbers: Vec<_> =
            (0..=2 * buffer.ty.rank()).map(|_| self.function.fresh(Element::Index)).collect();
        let results = [&[base], &numbers[..]].concat();
        let op = format!(
            "memref.extract_strided_metadata {buffer} : {} -> {}",
            buffer.ty,
            super::function::types(&results)
        );
        self.function.bind(&results, op);
        let number = self.choices.one_of(&numbers);
        self.keep(number);
    }
}
