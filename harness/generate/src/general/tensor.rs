//! The `tensor` dialect. The cells of `tensor.empty` are all overwritten before any is read.

use super::function::{Value, declared};
use super::types::{Element, Kind, Ty, commas, joining, select};
use super::{Builder, Memory, Statement};
use crate::Feature;

pub(super) const STATEMENTS: &[Statement] = &[
    (Feature::Elements, Memory::Untouched, |this| this.keeping(Builder::elements)),
    (Feature::Sections, Memory::Untouched, |this| this.keeping(Builder::section)),
    (Feature::Reshapes, Memory::Untouched, |this| this.keeping(Builder::reshape)),
    (Feature::Padding, Memory::Untouched, |this| this.keeping(Builder::extension)),
    (Feature::DynamicShapes, Memory::Untouched, |this| this.keeping(Builder::dynamic_section)),
    (Feature::ForallLoops, Memory::Untouched, |this| this.keeping(Builder::tiles)),
    (Feature::Transfers, Memory::Untouched, |this| this.transfer()),
];

impl Builder<'_> {
    pub(super) fn empty(&mut self, ty: &Ty) -> Value {
        self.function.op(ty.clone(), format!("tensor.empty() : {ty}"))
    }

    pub(super) fn filled_tensor(&mut self, ty: &Ty) -> Value {
        let element = ty.element.into();
        let value = if self.choices.chance(50) {
            self.operand(&element)
        } else {
            self.function.constant(&element, 0)
        };
        let empty = self.empty(ty);
        let filled = self
            .function
            .op(ty.clone(), format!("linalg.fill ins({value} : {element}) outs({empty} : {ty}) -> {ty}"));
        self.function.mark_used(&filled);
        self.keep(filled.clone());
        filled
    }

    fn elements(&mut self) -> Value {
        if self.choices.chance(30) {
            let ty = Ty::new(Kind::Tensor, [self.size()], self.element());
            let elements = commas((0..ty.count()).map(|_| self.value(&ty.element.into())));
            return self.function.op(ty.clone(), format!("tensor.from_elements {elements} : {ty}"));
        }
        let tensor = self.any(Kind::Tensor);
        let (ty, element) = (&tensor.ty, self.sample(tensor.clone()));
        if self.choices.chance(35) {
            return element;
        }
        let (value, indices) = (self.absorb(&element), self.indices(&ty.shape));
        self.function.op(ty.clone(), format!("tensor.insert {value} into {tensor}[{indices}] : {ty}"))
    }

    /// Extracts a slice, inserts one, or changes one in place.
    fn section(&mut self) -> Value {
        let tensor = self.any(Kind::Tensor);
        let (ty, slice) = (&tensor.ty, self.slice(&tensor.ty.shape));
        let part = ty.shaped(select(&slice.sizes, &self.kept_dimensions(&slice.sizes)));
        let extract = format!("tensor.extract_slice {tensor}{slice} : {ty} to {part}");
        let value = match self.choices.below(3) {
            0 => return self.function.op(part, extract),
            1 => self.value(&part),
            _ => {
                let old = self.function.op(part.clone(), extract);
                self.update_tensor(&old, &part.to_string())
            }
        };
        self.function
            .op(ty.clone(), format!("tensor.insert_slice {value} into {tensor}{slice} : {part} into {ty}"))
    }

    /// Changes the first few rows or columns, where the input decides how many.
    fn dynamic_section(&mut self) -> Value {
        let tensor = self.any(Kind::Tensor);
        let (ty, dim) = (&tensor.ty, self.choices.below(tensor.ty.rank()));
        let count = self.unknown_within(Element::Index, 1, ty.shape[dim]);
        let sizes = commas(
            ty.shape
                .iter()
                .enumerate()
                .map(|(at, size)| if at == dim { count.to_string() } else { size.to_string() }),
        );
        let (slice, part) =
            (format!("{:?} [{sizes}] {:?}", vec![0; ty.rank()], vec![1; ty.rank()]), ty.hiding(dim));
        let old =
            self.function.op(ty.clone(), format!("tensor.extract_slice {tensor}{slice} : {ty} to {part}"));
        let mut new = self.update_tensor(&old, &part);
        if self.choices.chance(50) {
            new = self.update_tensor(&new, &part);
        }
        self.function
            .op(ty.clone(), format!("tensor.insert_slice {new} into {tensor}{slice} : {part} into {ty}"))
    }

    fn reshape(&mut self) -> Value {
        let tensor = self.any(Kind::Tensor);
        let (ty, rank) = (&tensor.ty, tensor.ty.rank());
        let (op, shape) = if rank + self.choices.below(2) > 2 {
            let (at, shape) = self.join_dimensions(&ty.shape);
            (format!("collapse_shape {tensor} {}", joining(rank, at)), shape)
        } else {
            let (at, shape) = self.split_dimension(&ty.shape);
            (format!("expand_shape {tensor} {} output_shape {shape:?}", joining(rank + 1, at)), shape)
        };
        let to = ty.shaped(shape);
        self.function.op(to.clone(), format!("tensor.{op} : {ty} into {to}"))
    }

    /// A region that gives an element for any indices.
    fn element_region(&mut self, ty: &Ty, is_uniform: bool) -> String {
        let indices: Vec<_> =
            ty.shape.iter().map(|size| self.function.fresh(Element::Index).within(0, size - 1)).collect();
        let start = self.operand(&ty.element.into());
        let body = self.region(&indices, |this| {
            this.context.scalars_only = true;
            let value = if is_uniform { start } else { this.absorb(&start) };
            this.function.line(format!("tensor.yield {value} : {}", ty.element));
        });
        format!("{{\n^bb0({}):\n{body}}}", declared(&indices))
    }

    fn extension(&mut self) -> Value {
        let tensor = self.any(Kind::Tensor);
        let (ty, mut shape) = (&tensor.ty, tensor.ty.shape.clone());
        match self.choices.below(5) {
            0..3 => {
                let [low, high] = [(); 2]
                    .map(|()| shape.iter().map(|_| self.choices.one_of(&[0, 0, 1, 2])).collect::<Vec<_>>());
                (0..shape.len()).for_each(|dim| shape[dim] += low[dim] + high[dim]);
                let (to, is_uniform) = (ty.shaped(shape), self.choices.chance(80));
                let region = self.element_region(&to, is_uniform);
                self.function.op(
                    to.clone(),
                    format!("tensor.pad {tensor} low{low:?} high{high:?} {region} : {ty} to {to}"),
                )
            }
            3 => {
                let dim = self.choices.below(shape.len());
                shape[dim] = self.size();
                let other = self.value(&ty.shaped(shape.clone()));
                shape[dim] += ty.shape[dim];
                let to = ty.shaped(shape);
                self.function.op(
                    to.clone(),
                    format!("tensor.concat dim({dim}) {tensor}, {other} : ({ty}, {}) -> {to}", other.ty),
                )
            }
            _ => {
                let region = self.element_region(ty, false);
                let generated = self.function.op(ty.clone(), format!("tensor.generate {region} : {ty}"));
                self.mix(&tensor, &generated)
            }
        }
    }

    /// An `scf.forall` whose iterations each give their own tile of a shared tensor.
    fn tiles(&mut self) -> Value {
        let tensor = self.any(Kind::Tensor);
        let (ty, (dim, split)) = (&tensor.ty, self.split_dimension(&tensor.ty.shape));
        let (whole, size, mut sizes) = (ty.shape[dim], split[dim + 1], ty.shape.clone());
        sizes[dim] = size;
        let (counter, shared) =
            (self.function.fresh(Element::Index).within(0, whole - size), self.function.fresh(ty.clone()));
        let offsets =
            commas((0..ty.rank()).map(|at| if at == dim { counter.to_string() } else { "0".into() }));
        let (slice, part) = (format!("[{offsets}] {sizes:?} {:?}", vec![1; ty.rank()]), ty.shaped(sizes));
        let body = self.region(std::slice::from_ref(&counter), |this| {
            this.context.memory = Memory::Untouched;
            let from = if this.choices.chance(60) { shared.clone() } else { this.value(ty) };
            let old = this
                .function
                .op(part.clone(), format!("tensor.extract_slice {from}{slice} : {ty} to {part}"));
            let new = this.update_tensor(&old, &part.to_string());
            let insert =
                format!("tensor.parallel_insert_slice {new} into {shared}{slice} : {part} into {ty}");
            this.function.line(format!("scf.forall.in_parallel {{\n{insert}\n}}"));
        });
        let header = format!(
            "scf.forall ({counter}) = (0) to ({whole}) step ({size}) shared_outs({shared} = {tensor}) -> ({ty})"
        );
        self.function.op(ty.clone(), format!("{header} {{\n{body}}}"))
    }
}
