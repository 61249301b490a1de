//! The `vector` dialect.

use super::function::Value;
use super::types::{Element, Kind, Ty, commas, dims_to, projection, select};
use super::{Builder, Family, Memory, Statement};
use crate::Feature;

pub(super) const STATEMENTS: &[Statement] = &[
    (Feature::Elements, Memory::Untouched, |this| this.keeping(Builder::lanes)),
    (Feature::Splats, Memory::Untouched, |this| this.keeping(Builder::broadcast)),
    (Feature::Sections, Memory::Untouched, |this| this.keeping(Builder::strided_slice)),
    (Feature::Reshapes, Memory::Untouched, |this| this.keeping(Builder::shape_cast)),
    (Feature::Permutations, Memory::Untouched, |this| this.keeping(Builder::transpose)),
    (Feature::Shuffles, Memory::Untouched, |this| this.keeping(Builder::shuffle)),
    (Feature::Folds, Memory::Untouched, |this| this.keeping(Builder::fold)),
    (Feature::Contractions, Memory::Untouched, |this| this.keeping(Builder::contract)),
    (Feature::Masks, Memory::Untouched, |this| this.keeping(Builder::masked_select)),
    (Feature::Masks, Memory::Written, |this| this.masked_access()),
    (Feature::Vectors, Memory::Written, |this| this.row_access()),
    (Feature::Transfers, Memory::Read, |this| this.transfer()),
    (Feature::Transfers, Memory::Written, |this| this.transfer()),
];

impl Builder<'_> {
    pub(super) fn keeping(&mut self, make: fn(&mut Self) -> Value) {
        let value = make(self);
        self.keep(value);
    }

    fn lanes(&mut self) -> Value {
        let vector = self.any(Kind::Vector);
        let ty = &vector.ty;
        let depth = self.choices.within(1..=ty.rank() as i64) as usize;
        let entry = |&size: &i64| match ty.rank() == 1 && self.choices.chance(30) {
            true => self.index_below(size).to_string(),
            false => self.choices.within(0..=size - 1).to_string(),
        };
        let (position, part) = (commas(ty.shape[..depth].iter().map(entry)), ty.shaped(&ty.shape[depth..]));
        match self.choices.below(5) {
            0 | 1 => self
                .function
                .op(part.clone(), format!("vector.extract {vector}[{position}] : {part} from {ty}")),
            2 | 3 => {
                let value = self.operand(&part);
                self.function
                    .op(ty.clone(), format!("vector.insert {value}, {vector}[{position}] : {part} into {ty}"))
            }
            _ => {
                let row = ty.shaped([self.size()]);
                let lane = |_| {
                    if self.choices.chance(50) {
                        self.sample(vector.clone())
                    } else {
                        self.operand(&ty.element.into())
                    }
                };
                let lanes = commas((0..row.count()).map(lane));
                self.function.op(row.clone(), format!("vector.from_elements {lanes} : {row}"))
            }
        }
    }

    fn broadcast(&mut self) -> Value {
        let source = match self.choices.chance(35) {
            true => self.any(Kind::Scalar),
            false => self.pick_or_make(Kind::Vector, |ty| ty.rank() < 3),
        };
        let mut shape: Vec<_> =
            source.ty.shape.iter().map(|&size| if size == 1 { self.size() } else { size }).collect();
        if shape == source.ty.shape || self.choices.chance(50) {
            shape.insert(0, self.size());
        }
        self.function.cast("vector.broadcast", &source, Ty::new(Kind::Vector, shape, source.ty.element))
    }

    fn strided_slice(&mut self) -> Value {
        let vector = self.any(Kind::Vector);
        let ty = &vector.ty;
        let mut sizes: Vec<_> = ty.shape.iter().map(|&size| self.choices.within(1..=size)).collect();
        let rank = self.choices.within(1..=ty.rank() as i64) as usize;
        let extracts = self.choices.chance(55);
        // An extraction may leave out inner dimensions, and an insertion outer ones.
        match extracts {
            true => sizes[rank..].copy_from_slice(&ty.shape[rank..]),
            false => sizes[..ty.rank() - rank].fill(1),
        }
        let offsets: Vec<_> =
            ty.shape.iter().zip(&sizes).map(|(whole, size)| self.choices.within(0..=whole - size)).collect();
        let strides = vec![1; rank];
        if extracts {
            let (part, offsets, sizes) = (ty.shaped(sizes.clone()), &offsets[..rank], &sizes[..rank]);
            let place = format!("{{offsets = {offsets:?}, sizes = {sizes:?}, strides = {strides:?}}}");
            return self
                .function
                .op(part.clone(), format!("vector.extract_strided_slice {vector} {place} : {ty} to {part}"));
        }
        let part = self.operand(&ty.shaped(&sizes[ty.rank() - rank..]));
        let place = format!("{{offsets = {offsets:?}, strides = {strides:?}}}");
        self.function.op(
            ty.clone(),
            format!("vector.insert_strided_slice {part}, {vector} {place} : {} into {ty}", part.ty),
        )
    }

    fn shape_cast(&mut self) -> Value {
        let vector = self.any(Kind::Vector);
        let (_, shape) = match vector.ty.rank() + self.choices.below(2) > 2 {
            true => self.join_dimensions(&vector.ty.shape),
            false => self.split_dimension(&vector.ty.shape),
        };
        self.function.cast("vector.shape_cast", &vector, vector.ty.shaped(shape))
    }

    fn transpose(&mut self) -> Value {
        let vector = self.pick_or_make(Kind::Vector, |ty| ty.rank() > 1);
        let mut order = self.choices.permutation(vector.ty.rank());
        order.reverse();
        let to = vector.ty.shaped(select(&vector.ty.shape, &order));
        self.function.op(to.clone(), format!("vector.transpose {vector}, {order:?} : {} to {to}", vector.ty))
    }

    fn shuffle(&mut self) -> Value {
        let vector = self.any(Kind::Vector);
        let (ty, last) = (&vector.ty, vector.ty.rank() - 1);
        let resized =
            |dim: usize, size| ty.shaped([&ty.shape[..dim], &[size], &ty.shape[dim + 1..]].concat());
        match (self.choices.below(6), ty.element) {
            (0, _) => {
                let (other, to) = (self.operand(ty), resized(last, 2 * ty.shape[last]));
                self.function.op(to.clone(), format!("vector.interleave {vector}, {other} : {ty} -> {to}"))
            }
            (1, _) if ty.shape[last] % 2 == 0 => {
                let [even, odd] = [(); 2].map(|()| self.function.fresh(resized(last, ty.shape[last] / 2)));
                self.function
                    .line(format!("{even}, {odd} = vector.deinterleave {vector} : {ty} -> {}", odd.ty));
                self.keep(even);
                odd
            }
            (2, Element::Int(bits @ 16..)) => {
                let halves = resized(last, 2 * ty.shape[last]).of(Element::Int(bits / 2));
                let cast = self.function.cast("vector.bitcast", &vector, halves.clone());
                let changed = if self.choices.chance(50) { self.absorb(&cast) } else { cast };
                if self.choices.chance(50) {
                    self.function.cast("vector.bitcast", &changed, ty.clone())
                } else {
                    changed
                }
            }
            _ => {
                let size = self.size();
                let other = self.operand(&resized(0, size));
                let mask: Vec<_> =
                    (0..self.size()).map(|_| self.choices.within(0..=ty.shape[0] + size - 1)).collect();
                let op = format!("vector.shuffle {vector}, {other} {mask:?} : {ty}, {}", other.ty);
                self.function.op(resized(0, mask.len() as i64), op)
            }
        }
    }

    fn combiner(&mut self, element: Element) -> &'static str {
        match element.is_float() {
            true => self.choices.one_of(&["add", "maximumf", "minimumf"]),
            false => self
                .choices
                .one_of(&["add", "add", "mul", "minsi", "maxsi", "minui", "maxui", "and", "or", "xor"]),
        }
    }

    /// Some dimensions of a shape, one at least, and the others.
    pub(super) fn reduced_dimensions(&mut self, rank: usize) -> (Vec<usize>, Vec<usize>) {
        let certain = self.choices.below(rank);
        (0..rank).partition(|&dim| dim == certain || self.choices.chance(30))
    }

    fn fold(&mut self) -> Value {
        let vector = self.any(Kind::Vector);
        let (ty, element, kind) = (&vector.ty, vector.ty.element, self.combiner(vector.ty.element));
        if ty.rank() == 1 && self.choices.chance(70) {
            if self.choices.chance(50) {
                return self
                    .function
                    .op(element, format!("vector.reduction <{kind}>, {vector} : {ty} into {element}"));
            }
            let start = self.operand(&element.into());
            let op = format!("vector.reduction <{kind}>, {vector}, {start} : {ty} into {element}");
            return self.perhaps_masked(&ty.shape, element.into(), op);
        }
        let (reduced, kept) = self.reduced_dimensions(ty.rank());
        let start = self.operand(&ty.shaped(select(&ty.shape, &kept)));
        if let ([dim], [_, ..], false) = (&reduced[..], &kept[..], element.is_float())
            && self.choices.chance(30)
        {
            let how = format!("{{inclusive = {}, reduction_dim = {dim} : i64}}", self.choices.chance(50));
            let results = self.function.like(&[vector.clone(), start.clone()]);
            self.function.bind(
                &results,
                format!("vector.scan <{kind}>, {vector}, {start} {how} : {ty}, {}", start.ty),
            );
            return results[0].clone();
        }
        let op =
            format!("vector.multi_reduction <{kind}>, {vector}, {start} {reduced:?} : {ty} to {}", start.ty);
        self.perhaps_masked(&ty.shape, start.ty, op)
    }

    fn perhaps_masked(&mut self, shape: &[i64], result: Ty, op: String) -> Value {
        if !self.choices.takes(Feature::Masks, 40) {
            return self.function.op(result, op);
        }
        let mask = self.mask(shape);
        self.function.op(result.clone(), format!("vector.mask {mask} {{ {op} }} : {} -> {result}", mask.ty))
    }

    fn contract(&mut self) -> Value {
        let left = self.pick_or_make(Kind::Vector, |ty| ty.rank() < 3);
        let (ty, columns) = (&left.ty, self.size());
        if ty.rank() == 1 && self.choices.chance(50) {
            let (right, start) =
                (self.value(&ty.shaped([columns])), self.operand(&ty.shaped([ty.shape[0], columns])));
            let op = format!("vector.outerproduct {left}, {right}, {start} : {ty}, {}", right.ty);
            return self.function.op(start.ty, op);
        }
        // The left operand's dimensions, of which one is summed over, and perhaps one that only the right has.
        let summed = self.choices.below(ty.rank());
        let sizes = [&ty.shape[..], &[columns][..self.choices.below(2)]].concat();
        let is_batch = self.choices.chance(20);
        let mut order = |keep: &dyn Fn(usize) -> bool| -> Vec<usize> {
            self.choices.permutation(sizes.len()).into_iter().filter(|&dim| keep(dim)).collect()
        };
        let maps = [
            (0..ty.rank()).collect(),
            order(&|dim| dim == summed || dim >= ty.rank() || is_batch),
            order(&|dim| dim != summed),
        ];
        let (right, start) = (
            self.value(&ty.shaped(select(&sizes, &maps[1]))),
            self.operand(&ty.shaped(select(&sizes, &maps[2]))),
        );
        let space = iteration_space(&maps, sizes.len(), &[summed]);
        let op = format!(
            "vector.contract {{{space}}} {left}, {right}, {start} : {ty}, {} into {}",
            right.ty, start.ty
        );
        self.function.op(start.ty, op)
    }

    fn mask(&mut self, shape: &[i64]) -> Value {
        let ty = Ty::new(Kind::Vector, shape, Element::BOOL);
        match self.choices.below(4) {
            0 => {
                let set: Vec<_> = shape.iter().map(|&size| self.choices.within(1..=size)).collect();
                self.function.op(ty.clone(), format!("vector.constant_mask {set:?} : {ty}"))
            }
            1 => self.operand(&ty),
            _ => {
                // Counts outside the vector are clamped.
                let count = |&size: &i64| match self.choices.chance(50) {
                    true => self.unknown_within(Element::Index, -1, size + 1),
                    false => self.function.index(self.choices.within(-1..=size + 1)),
                };
                let counts = commas(shape.iter().map(count));
                self.function.op(ty.clone(), format!("vector.create_mask {counts} : {ty}"))
            }
        }
    }

    fn masked_select(&mut self) -> Value {
        let vector = self.any(Kind::Vector);
        let (mask, other) = (self.mask(&vector.ty.shape), self.operand(&vector.ty));
        self.function.select(&mask, &vector, &other)
    }

    /// A vector type for part of a row of `buffer`, and a place at which it fits.
    fn place_in_row(&mut self, buffer: &Value) -> (Ty, String) {
        let mut starts = buffer.ty.shape.clone();
        let last = starts.last_mut().expect("a buffer with rows has dimensions");
        let lanes = self.choices.one_of(&[2, 2, self.sizes[0], self.sizes[1]]).min(*last);
        *last -= lanes - 1;
        (Ty::new(Kind::Vector, [lanes], buffer.ty.element), format!("{buffer}[{}]", self.indices(&starts)))
    }

    pub(super) fn load_row(&mut self, buffer: &Value) -> Value {
        let (row, place) = self.place_in_row(buffer);
        self.function.op(row.clone(), format!("vector.load {place} : {}, {row}", buffer.ty))
    }

    fn row_access(&mut self) {
        let buffer = self.pick_or_make(Kind::Buffer, Ty::has_rows);
        if self.choices.chance(50) {
            let row = self.load_row(&buffer);
            return self.keep(row);
        }
        let (row, place) = self.place_in_row(&buffer);
        let value = self.outcome(&row);
        self.function.line(format!("vector.store {value}, {place} : {}, {row}", buffer.ty));
    }

    fn masked_access(&mut self) {
        let buffer = self.pick_or_make(Kind::Buffer, Ty::has_rows);
        let (row, place) = self.place_in_row(&buffer);
        let (mask, value) = (self.mask(&row.shape), self.value(&row));
        let types = format!("{}, {}, {row}", buffer.ty, mask.ty);
        let op = match self.choices.one_of(&[
            "maskedload",
            "maskedstore",
            "expandload",
            "compressstore",
            "gather",
        ]) {
            name @ ("maskedstore" | "compressstore") => {
                return self.function.line(format!("vector.{name} {place}, {mask}, {value} : {types}"));
            }
            "gather" => {
                let offsets: Vec<_> =
                    (0..row.count()).map(|_| self.choices.within(0..=row.count() - 1)).collect();
                let offsets = self.function.literal(&row.of(Element::Int(32)), &format!("{offsets:?}"));
                format!(
                    "gather {place} [{offsets}], {mask}, {value} : {}, {}, {}, {row}",
                    buffer.ty, offsets.ty, mask.ty
                )
            }
            name => format!("{name} {place}, {mask}, {value} : {types}"),
        };
        let loaded = self.function.op(row.clone(), format!("vector.{op} into {row}"));
        self.keep(loaded);
    }

    /// A transfer that starts inside its buffer or tensor, along any of the dimensions, and may pass their ends.
    pub(super) fn transfer(&mut self) {
        let base = match self.family {
            Family::Tensor => self.any(Kind::Tensor),
            _ => self.pick_or_make(Kind::Buffer, Ty::has_rows),
        };
        let ty = &base.ty;
        let writes =
            (ty.kind == Kind::Tensor || self.context.memory == Memory::Written) && self.choices.chance(45);
        let order = if self.choices.chance(30) {
            self.choices.permutation(ty.rank())
        } else {
            (0..ty.rank()).collect()
        };
        let dims = &order[self.choices.below(ty.rank()).max(ty.rank().saturating_sub(2))..];
        let (mut starts, mut shape, mut in_bounds) = (ty.shape.clone(), Vec::new(), Vec::new());
        for &dim in dims {
            let lanes =
                self.choices.one_of(&[ty.shape[dim].min(8), self.sizes[0], self.sizes[1], self.sizes[2]]);
            let is_inside = lanes <= ty.shape[dim] && self.choices.chance(60);
            starts[dim] -= if is_inside { lanes - 1 } else { 0 };
            shape.push(lanes);
            in_bounds.push(is_inside && self.choices.chance(75));
        }
        let mut results: Vec<_> = dims.iter().map(|dim| format!("d{dim}")).collect();
        let is_masked = dims.is_sorted() && self.choices.takes(Feature::Masks, 40);
        let mask = if is_masked { format!(", {}", self.mask(&shape)) } else { String::new() };
        if !writes && self.choices.takes(Feature::Splats, 30) {
            results.insert(0, "0".into());
            shape.insert(0, self.sizes[1]);
            in_bounds.insert(0, true);
        }
        let how = format!(
            "{{in_bounds = {in_bounds:?}, permutation_map = affine_map<{}>}}",
            dims_to(ty.rank(), results)
        );
        let (place, vector) =
            (format!("{base}[{}]", self.indices(&starts)), Ty::new(Kind::Vector, shape, ty.element));
        let results = if writes {
            let value = self.value(&vector);
            let results =
                self.function.like(&std::slice::from_ref(&base)[..usize::from(ty.kind == Kind::Tensor)]);
            self.function.bind(
                &results,
                format!("vector.transfer_write {value}, {place}{mask} {how} : {vector}, {ty}"),
            );
            results
        } else {
            let padding = self.operand(&ty.element.into());
            vec![self.function.op(
                vector.clone(),
                format!("vector.transfer_read {place}, {padding}{mask} {how} : {ty}, {vector}"),
            )]
        };
        self.function.scope.extend(results);
    }
}

/// The attributes that `vector.contract` and `linalg.generic` share.
pub(super) fn iteration_space(maps: &[Vec<usize>], dims: usize, reduced: &[usize]) -> String {
    let iterators: Vec<_> =
        (0..dims).map(|dim| if reduced.contains(&dim) { "reduction" } else { "parallel" }).collect();
    format!(
        "indexing_maps = [{}], iterator_types = {iterators:?}",
        commas(maps.iter().map(|map| projection(dims, map)))
    )
}
