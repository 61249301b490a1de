//! The `linalg` dialect.

use std::collections::HashMap;

use itertools::Itertools;

use super::function::{Value, declared, typed};
use super::types::{Element, Kind, Ty, dims_to, select};
use super::vector::iteration_space;
use super::{Builder, Memory, Statement};
use crate::Feature;

pub(super) const STATEMENTS: &[Statement] = &[
    (Feature::Generics, Memory::Untouched, |this| this.generic(Kind::Tensor)),
    (Feature::Generics, Memory::Untouched, |this| this.generic(Kind::Tensor)),
    (Feature::BufferSemantics, Memory::Written, |this| this.generic(Kind::Buffer)),
    (Feature::NamedElementwise, Memory::Untouched, |this| this.keeping(Builder::named_elementwise)),
    (Feature::Contractions, Memory::Untouched, |this| this.named(CONTRACTIONS)),
    (Feature::Convolutions, Memory::Untouched, |this| this.named(CONVOLUTIONS)),
    (Feature::Folds, Memory::Untouched, |this| this.keeping(Builder::reduce)),
    (Feature::Splats, Memory::Untouched, |this| this.keeping(Builder::broadcast_tensor)),
    (Feature::Permutations, Memory::Untouched, |this| this.keeping(Builder::transpose_tensor)),
    (Feature::Packing, Memory::Untouched, |this| this.keeping(Builder::pack)),
];

/// An op's name, and a letter for each dimension of its two inputs and its output. `W` is what the window
/// `x` covers as it slides along `w`, and `H` the same for `y` and `h`.
type Named = (&'static str, [&'static str; 3]);

const CONTRACTIONS: &[Named] = &[
    ("matmul", ["mk", "kn", "mn"]),
    ("matmul", ["mk", "kn", "mn"]),
    ("matvec", ["mk", "k", "m"]),
    ("vecmat", ["k", "kn", "n"]),
    ("dot", ["k", "k", ""]),
    ("batch_matmul", ["bmk", "bkn", "bmn"]),
    ("batch_matvec", ["bmk", "bk", "bm"]),
    ("batch_reduce_matmul", ["bmk", "bkn", "mn"]),
];

const CONVOLUTIONS: &[Named] = &[
    ("conv_1d", ["W", "x", "w"]),
    ("conv_2d", ["HW", "yx", "hw"]),
    ("conv_1d_nwc_wcf", ["bWc", "xcf", "bwf"]),
    ("conv_1d_ncw_fcw", ["bcW", "fcx", "bfw"]),
    ("conv_2d_nhwc_hwcf", ["bHWc", "yxcf", "bhwf"]),
    ("conv_2d_nchw_fchw", ["bcHW", "fcyx", "bfhw"]),
    ("depthwise_conv_1d_nwc_wc", ["bWc", "xc", "bwc"]),
    ("depthwise_conv_2d_nhwc_hwc", ["bHWc", "yxc", "bhwc"]),
    ("pooling_nwc_sum", ["bWc", "x", "bwc"]),
    ("pooling_nhwc_max", ["bHWc", "yx", "bhwc"]),
    ("pooling_nchw_sum", ["bcHW", "yx", "bchw"]),
];

/// The maps and iterators of a named op, and the number of its loops.
fn spelt_out(letters: [&str; 3], stride: i64, dilation: i64) -> (String, usize) {
    let loops: Vec<char> = [letters[2], letters[1], letters[0]]
        .concat()
        .chars()
        .filter(char::is_ascii_lowercase)
        .unique()
        .collect();
    let dim = |letter| loops.iter().position(|&other| other == letter).expect("each letter has a loop");
    let subscript = |letter| match letter {
        'W' => format!("d{} * {stride} + d{} * {dilation}", dim('w'), dim('x')),
        'H' => format!("d{} * {stride} + d{} * {dilation}", dim('h'), dim('y')),
        _ => format!("d{}", dim(letter)),
    };
    let maps = letters.map(|it| format!("affine_map<{}>", dims_to(loops.len(), it.chars().map(subscript))));
    let iterators: Vec<_> =
        loops.iter().map(|&it| if letters[2].contains(it) { "parallel" } else { "reduction" }).collect();
    (format!("indexing_maps = [{}], iterator_types = {iterators:?}", maps.join(", ")), loops.len())
}

impl Builder<'_> {
    /// An output whose cells are not read: an empty tensor, or one that is still in use.
    fn destination(&mut self, ty: &Ty) -> Value {
        if self.choices.chance(25) { self.value(ty) } else { self.empty(ty) }
    }

    /// An output that is accumulated into.
    fn accumulator(&mut self, ty: &Ty) -> Value {
        if self.choices.chance(50) { self.value(ty) } else { self.filled_tensor(ty) }
    }

    /// A region that takes an element of each operand, and yields what `compute` makes of them.
    fn payload(
        &mut self,
        operands: &[Value],
        compute: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> (String, String) {
        let elements: Vec<_> =
            operands.iter().map(|operand| self.function.fresh(operand.ty.element)).collect();
        let body = self.region(&[], |this| {
            this.context.scalars_only = true;
            let value = compute(this, &elements);
            this.function.line(format!("linalg.yield {value} : {}", value.ty));
        });
        (declared(&elements), body)
    }

    /// `value`, perhaps after an operation that keeps its type.
    fn vary(&mut self, value: Value, percent: u8) -> Value {
        if !self.choices.chance(percent) {
            return value;
        }
        let element = value.ty.element;
        // Patterns that match a body are apt to look through an op that has one operand.
        let varied = if self.choices.chance(40) { self.unary(value) } else { self.operate_on(value) };
        self.convert(varied, element)
    }

    fn combine(&mut self, names: [&[&str]; 2], left: &Value, right: &Value) -> Value {
        let name = self.choices.one_of(names[usize::from(left.ty.element.is_float())]);
        self.function.apply(&format!("arith.{name}"), &[left, right])
    }

    /// One step of a reduction, of the kinds that passes may reorder.
    fn accumulate(&mut self, total: &Value, term: &Value) -> Value {
        self.combine(
            [&["addi", "addi", "addi", "muli", "maxsi", "minui", "xori"], &["addf", "addf", "maximumf"]],
            total,
            term,
        )
    }

    /// Changes each element of a tensor in place. `spelling` is its type, which may hide a size.
    pub(super) fn update_tensor(&mut self, tensor: &Value, spelling: &str) -> Value {
        let rank = tensor.ty.rank();
        let (arguments, body) =
            self.payload(std::slice::from_ref(tensor), |this, elements| this.absorb(&elements[0]));
        let space = iteration_space(&[(0..rank).collect()], rank, &[]);
        let op = format!(
            "linalg.generic {{{space}}} outs({tensor} : {spelling}) {{\n^bb0({arguments}):\n{body}}} -> {spelling}"
        );
        self.function.op(tensor.ty.clone(), op)
    }

    /// Loops over the dimensions of an earlier value and perhaps one more, of which some may be reduced.
    fn generic(&mut self, kind: Kind) {
        let first = self.pick_or_make(kind, |ty| (1..=3).contains(&ty.rank()));
        let (ty, rank) = (first.ty.shaped(first.ty.shape.clone()), first.ty.rank());
        let dims = rank + usize::from(rank < 3 && self.choices.chance(35));
        let order = |this: &mut Self| {
            if this.choices.chance(35) { this.choices.permutation(dims) } else { (0..dims).collect() }
        };
        let (mut maps, mut sizes) = (vec![order(self)], vec![self.size(); dims]);
        let extra = maps[0].split_off(rank);
        maps[0].iter().zip(&ty.shape).for_each(|(&dim, &size)| sizes[dim] = size);
        let reduced = if self.choices.chance(45) { self.reduced_dimensions(dims).0 } else { Vec::new() };
        let mut operands = vec![first.clone()];
        for _ in 0..self.choices.one_of(&[0, 1, 1, 2]).max(extra.len()) {
            let is_needed = |dim: &usize| extra.contains(dim) || reduced.contains(dim);
            let share = if extra.is_empty() { 85 } else { 25 };
            maps.push(
                order(self).into_iter().filter(|dim| is_needed(dim) || self.choices.chance(share)).collect(),
            );
            let ty = ty.shaped(select(&sizes, &maps[maps.len() - 1]));
            operands.push(if kind == Kind::Buffer && ty.rank() == 0 {
                self.argument(&ty)
            } else {
                self.value(&ty)
            });
        }
        maps.push(order(self).into_iter().filter(|dim| !reduced.contains(dim)).collect());
        let (out, updates) = (
            ty.shaped(select(&sizes, &maps[maps.len() - 1])),
            !reduced.is_empty() || self.choices.chance(15),
        );
        let output = match kind {
            Kind::Buffer => {
                let apart = self
                    .pick(|other| other.ty == out && operands.iter().all(|input| !input.may_alias(other)));
                apart.unwrap_or_else(|| self.argument(&out))
            }
            _ if updates => self.accumulator(&out),
            _ => self.destination(&out),
        };
        self.generic_over(&iteration_space(&maps, dims, &reduced), dims, &operands, &output, updates);
    }

    /// A `linalg.generic` with these maps and iterators, and a body of its own, which `updates` the output or overwrites it.
    fn generic_over(&mut self, space: &str, dims: usize, operands: &[Value], output: &Value, updates: bool) {
        let (inputs, out) = (typed(operands), &output.ty);
        let operands = [operands, std::slice::from_ref(output)].concat();
        let (arguments, body) = self.payload(&operands, |this, elements| {
            let (old, inputs) = elements.split_last().expect("there is an output");
            let mut terms: Vec<_> = inputs.iter().map(|input| this.vary(input.clone(), 30)).collect();
            if this.choices.chance(20) {
                let counter = this
                    .function
                    .op(Element::Index, format!("linalg.index {} : index", this.choices.below(dims)));
                terms.push(this.convert(counter, old.ty.element));
            }
            let names: [&[&str]; 2] =
                [&["muli", "muli", "muli", "addi", "subi"], &["mulf", "mulf", "mulf", "addf", "subf"]];
            let value = terms
                .into_iter()
                .reduce(|left, right| this.combine(names, &left, &right))
                .expect("there is an input");
            let value = this.vary(value, 25);
            if updates { this.accumulate(old, &value) } else { value }
        });
        let op = format!(
            "linalg.generic {{{space}}} ins({inputs}) outs({output} : {out}) {{\n^bb0({arguments}):\n{body}}}"
        );
        if out.kind == Kind::Buffer {
            return self.function.line(op);
        }
        let result = self.function.op(out.clone(), format!("{op} -> {out}"));
        self.keep(result);
    }

    fn named_elementwise(&mut self) -> Value {
        let first = self.any(Kind::Tensor);
        let (ty, name) =
            (first.ty.clone(), self.choices.one_of(&["add", "sub", "mul", "max", "min", "copy", "map"]));
        let inputs = if name == "copy" { vec![first] } else { vec![first, self.value(&ty)] };
        let operands = format!("ins({}) outs({} : {ty})", typed(&inputs), self.destination(&ty));
        let op = match name {
            "map" => format!(
                "linalg.map {{ arith.sub{} }} {operands}",
                if ty.element.is_float() { 'f' } else { 'i' }
            ),
            _ => format!("linalg.{name} {operands} -> {ty}"),
        };
        self.function.op(ty, op)
    }

    fn named(&mut self, table: &[Named]) {
        let (name, letters) = self.choices.one_of(table);
        let is_window = letters[0].contains('W');
        let mut sizes: HashMap<char, i64> =
            "mnkbhwxycf".chars().map(|letter| (letter, self.choices.within(1..=3))).collect();
        // Only the ops whose names give a layout take strides and dilations.
        let takes_strides = is_window && letters[0].contains('b');
        let [stride, dilation] =
            [(); 2].map(|()| if takes_strides { self.choices.one_of(&[1, 1, 2]) } else { 1 });
        for (whole, position, window) in [('W', 'w', 'x'), ('H', 'h', 'y')] {
            sizes.insert(whole, (sizes[&position] - 1) * stride + (sizes[&window] - 1) * dilation + 1);
        }
        let elements = self.elements.clone();
        let fits = |value: &Value| {
            value.ty.kind == Kind::Tensor
                && value.ty.rank() == letters[0].len()
                && elements.contains(&value.ty.element)
        };
        let earlier = self.pick(|value| !is_window && fits(value) && value.ty.count() <= 64);
        sizes.extend(earlier.iter().flat_map(|value| letters[0].chars().zip(value.ty.shape.clone())));
        let element = self.element();
        let [left, right, out] = letters.map(|letters| {
            Ty::new(Kind::Tensor, letters.chars().map(|letter| sizes[&letter]).collect::<Vec<_>>(), element)
        });
        let inputs = [earlier.unwrap_or_else(|| self.value(&left)), self.value(&right)];
        if self.choices.chance(45) && self.choices.allows(Feature::Generics) {
            self.choices.note(Feature::Generics);
            let (output, (space, dims)) = (self.accumulator(&out), spelt_out(letters, stride, dilation));
            return self.generic_over(&space, dims, &inputs, &output, true);
        }
        let each =
            |number| format!("dense<{number}> : tensor<{}xi64>", 1 + usize::from(letters[0].contains('H')));
        let attributes = if takes_strides {
            format!("{{strides = {}, dilations = {}}}", each(stride), each(dilation))
        } else {
            String::new()
        };
        let op = format!(
            "linalg.{name} {attributes} ins({}) outs({} : {out}) -> {out}",
            typed(&inputs),
            self.accumulator(&out)
        );
        let result = self.function.op(out, op);
        self.keep(result);
    }

    fn reduce(&mut self) -> Value {
        let tensor = self.any(Kind::Tensor);
        let (reduced, kept) = self.reduced_dimensions(tensor.ty.rank());
        let output = self.accumulator(&tensor.ty.shaped(select(&tensor.ty.shape, &kept)));
        let operands = format!("ins({tensor} : {}) outs({output} : {})", tensor.ty, output.ty);
        let (arguments, body) =
            self.payload(&[tensor, output.clone()], |this, pair| this.accumulate(&pair[0], &pair[1]));
        self.function.op(
            output.ty,
            format!("linalg.reduce {operands} dimensions = {reduced:?} ({arguments}) {{\n{body}}}"),
        )
    }

    /// `linalg.name ins(tensor) outs(a destination of this shape) attribute`.
    fn rearrange(&mut self, name: &str, tensor: &Value, shape: Vec<i64>, attribute: String) -> Value {
        let to = tensor.ty.shaped(shape);
        let output = self.destination(&to);
        self.function.op(
            to.clone(),
            format!("linalg.{name} ins({tensor} : {}) outs({output} : {to}) {attribute}", tensor.ty),
        )
    }

    fn broadcast_tensor(&mut self) -> Value {
        let tensor = self.pick_or_make(Kind::Tensor, |ty| ty.rank() < 3);
        let (mut shape, dim) = (tensor.ty.shape.clone(), self.choices.below(tensor.ty.rank() + 1));
        shape.insert(dim, self.size());
        self.rearrange("broadcast", &tensor, shape, format!("dimensions = [{dim}]"))
    }

    fn transpose_tensor(&mut self) -> Value {
        let tensor = self.pick_or_make(Kind::Tensor, |ty| ty.rank() > 1);
        let mut order = self.choices.permutation(tensor.ty.rank());
        order.reverse();
        self.rearrange(
            "transpose",
            &tensor,
            select(&tensor.ty.shape, &order),
            format!("permutation = {order:?}"),
        )
    }

    /// Packs some dimensions into tiles. Often the tiles are changed and unpacked again.
    fn pack(&mut self) -> Value {
        let tensor = self.pick_or_make(Kind::Tensor, |ty| (1..=2).contains(&ty.rank()));
        let (ty, mut outer) = (&tensor.ty, tensor.ty.shape.clone());
        let tiled = self.choices.permutation(ty.rank()).split_off(self.choices.below(ty.rank()));
        let tiles: Vec<_> = tiled.iter().map(|_| self.choices.one_of(&[2, 2, 3, 4, 1])).collect();
        let is_ragged = tiled.iter().zip(&tiles).any(|(&dim, tile)| outer[dim] % tile != 0);
        tiled.iter().zip(&tiles).for_each(|(&dim, tile)| outer[dim] = (outer[dim] + tile - 1) / tile);
        let order = self.choices.permutation(ty.rank());
        let packed = ty.shaped([select(&outer, &order), tiles.clone()].concat());
        let how = format!("outer_dims_perm = {order:?} inner_dims_pos = {tiled:?} inner_tiles = {tiles:?}");
        let padding = if is_ragged {
            format!("padding_value({} : {})", self.operand(&ty.element.into()), ty.element)
        } else {
            String::new()
        };
        let output = self.empty(&packed);
        let mut value = self.function.op(
            packed.clone(),
            format!("linalg.pack {tensor} {padding} {how} into {output} : {ty} -> {packed}"),
        );
        if self.choices.chance(40) {
            return value;
        }
        if self.choices.chance(60) {
            value = self.update_tensor(&value, &packed.to_string());
        }
        let output = self.destination(ty);
        self.function.op(ty.clone(), format!("linalg.unpack {value} {how} into {output} : {packed} -> {ty}"))
    }
}
