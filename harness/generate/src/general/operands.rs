//! Operands: values from the scope, new ones, and indices and divisors that are safe to use.

use super::function::Value;
use super::types::{Element, Kind, Layout, Ty, commas};
use super::{Builder, Family};
use crate::Feature;

/// Part of a shape.
pub(super) struct Slice {
    pub offsets: Vec<Offset>,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

pub(super) enum Offset {
    Static(i64),
    Dynamic(Value),
}

impl std::fmt::Display for Slice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let offsets = self.offsets.iter().map(|offset| match offset {
            Offset::Static(number) => number.to_string(),
            Offset::Dynamic(value) => value.to_string(),
        });
        write!(f, "[{}] {:?} {:?}", commas(offsets), self.sizes, self.strides)
    }
}

impl Builder<'_> {
    pub(super) fn element(&mut self) -> Element {
        self.choices.one_of(&self.elements)
    }

    pub(super) fn size(&mut self) -> i64 {
        self.choices.one_of(&[self.sizes[0], self.sizes[0], self.sizes[1], self.sizes[1], self.sizes[2]])
    }

    fn draw_type(&mut self, kind: Kind) -> Ty {
        let rank = if kind == Kind::Scalar { 0 } else { self.choices.one_of(&[1, 1, 2, 2, 2, 3]) };
        let shape: Vec<_> = (0..rank).map(|dim| if dim + 2 < rank { 2 } else { self.size() }).collect();
        Ty::new(kind, shape, self.element())
    }

    /// A value in scope that passes `test`. Most likely it is a recent one, since folds match chains of ops.
    pub(super) fn pick(&mut self, test: impl Fn(&Value) -> bool) -> Option<Value> {
        let context = &self.context;
        let is_visible = |value: &&Value| {
            let is_private = context.private.as_ref().is_some_and(|private| private.may_alias(value));
            !is_private && (!context.scalars_only || value.ty.kind == Kind::Scalar) && test(value)
        };
        let all = self.function.arguments.iter().chain(&self.function.scope);
        let found: Vec<_> = all.rev().filter(is_visible).collect();
        let unused = found.iter().position(|value| !self.function.is_used(value));
        let recent = self.choices.below(found.len()).min(self.choices.below(found.len()));
        let place = self.choices.one_of(&[unused, unused, Some(0), None, None]).unwrap_or(recent);
        let value = (*found.get(place)?).clone();
        self.function.mark_used(&value);
        Some(value)
    }

    /// A value of this kind that passes `test`, or else a new one whose shape `test` accepts.
    pub(super) fn pick_or_make(&mut self, kind: Kind, test: impl Fn(&Ty) -> bool) -> Value {
        let elements = self.elements.clone();
        let fits =
            |value: &Value| value.ty.kind == kind && elements.contains(&value.ty.element) && test(&value.ty);
        // Large values would make a program slow to check, and its findings long.
        let picked =
            self.choices.chance(85).then(|| self.pick(|value| fits(value) && value.ty.count() <= 128));
        picked.flatten().unwrap_or_else(|| {
            let drawn = self.draw_type(kind);
            let [long, short, _] = self.sizes;
            let shapes = [drawn.clone(), drawn.shaped([short, long]), drawn.shaped([long])];
            let ty = shapes.into_iter().find(test).expect("a row or a matrix will do");
            self.make(&ty)
        })
    }

    pub(super) fn any(&mut self, kind: Kind) -> Value {
        self.pick_or_make(kind, |ty| kind == Kind::Scalar || ty.rank() > 0)
    }

    /// A value of exactly this type.
    pub(super) fn value(&mut self, ty: &Ty) -> Value {
        let picked = self.choices.chance(75) || ty.layout != Layout::Identity;
        picked.then(|| self.pick(|value| value.ty == *ty)).flatten().unwrap_or_else(|| self.make(ty))
    }

    /// A value of this type, which is often a constant.
    pub(super) fn operand(&mut self, ty: &Ty) -> Value {
        if self.choices.chance(40) { self.edge_constant(ty) } else { self.value(ty) }
    }

    /// A new value: an argument, a constant or a temporary.
    pub(super) fn make(&mut self, ty: &Ty) -> Value {
        match (ty.kind, self.choices.below(10)) {
            (Kind::Buffer, 6..) => self.temporary(ty),
            (Kind::Tensor, 6..8) => self.filled_tensor(ty),
            (Kind::Vector | Kind::Tensor, 8..) => self.edge_constant(ty),
            _ => self.argument(ty),
        }
    }

    pub(super) fn argument(&mut self, ty: &Ty) -> Value {
        if self.elements.contains(&ty.element) && ![8, 16, 32, 64].contains(&ty.element.bits()) {
            self.choices.note(Feature::OddWidths);
        }
        let argument = self.function.fresh(ty.clone()).allocated();
        self.function.mark_used(&argument);
        self.function.arguments.push(argument.clone());
        argument
    }

    /// A number at which integer ops of this width change their ways.
    pub(super) fn edge_integer(&mut self, element: Element) -> i64 {
        let bits = i64::from(element.bits());
        let (least, power) = (-1i64 << (bits - 1), 1i64 << self.choices.within(0..=bits - 1));
        let (most, below_power) = (!least, power.wrapping_sub(1));
        let small = self.choices.within(-9..=9);
        let edges = [
            1,
            0,
            -1,
            2,
            small,
            small,
            small,
            power,
            power,
            below_power,
            least,
            least + 1,
            most,
            most - 1,
            bits,
        ];
        element.wrap(self.choices.one_of(&edges))
    }

    fn edge_literal(&mut self, element: Element) -> String {
        if !element.is_float() {
            return element.literal(self.edge_integer(element));
        }
        let mut numbers = vec![1.0, 0.0, -0.0, -1.0, 2.0, 0.5, -0.5, 3.0, -2.5, 0.25, 7.0];
        // Elsewhere an infinity would spread to all that is observed.
        if self.family == Family::Scalar {
            numbers.extend([0.0, -0.0, 1.0, 0.1, 1e-40, 16_777_217.0, f64::INFINITY, f64::NEG_INFINITY]);
        }
        element.float_literal(self.choices.one_of(&numbers))
    }

    pub(super) fn edge_constant(&mut self, ty: &Ty) -> Value {
        let is_splat = ty.count() > 16 || self.choices.chance(50);
        let literal = self.nested_literal(if is_splat { &[] } else { &ty.shape }, ty.element);
        self.function.literal(ty, &literal)
    }

    pub(super) fn nested_literal(&mut self, shape: &[i64], element: Element) -> String {
        match shape {
            [] => self.edge_literal(element),
            [size, inner @ ..] => {
                format!("[{}]", commas((0..*size).map(|_| self.nested_literal(inner, element))))
            }
        }
    }

    /// A scalar integer of this type that is never undefined, and that no pass can work out.
    pub(super) fn unknown(&mut self, element: Element) -> Value {
        let picked = self.pick(|value| value.ty.kind == Kind::Scalar && !value.ty.element.is_float());
        match picked.filter(|_| !self.may_overflow && self.choices.chance(70)) {
            Some(value) => self.convert(value, element),
            None => self.argument(&element.into()),
        }
    }

    /// An integer that depends on the input, from `least` to `most`.
    pub(super) fn unknown_within(&mut self, element: Element, least: i64, most: i64) -> Value {
        let unknown = self.unknown(element);
        let count = self.function.constant(&unknown.ty, most - least + 1);
        let mut value = self.function.apply("arith.remui", &[&unknown, &count]);
        if least != 0 {
            let least = self.function.constant(&unknown.ty, least);
            value = self.function.apply("arith.addi", &[&value, &least]);
        }
        value.within(least, most)
    }

    pub(super) fn index_below(&mut self, count: i64) -> Value {
        let counter =
            self.choices.chance(80).then(|| self.pick(|value| is_index_below(value, count))).flatten();
        counter.unwrap_or_else(|| match self.choices.chance(30) && count > 1 {
            true => self.unknown_within(Element::Index, 0, count - 1),
            false => self.function.index(self.choices.within(0..=count - 1)),
        })
    }

    /// An index into each dimension: as a rule the counters of the innermost loops, where they fit.
    pub(super) fn indices(&mut self, shape: &[i64]) -> String {
        let counters = if self.choices.chance(75) { self.context.counters.clone() } else { Vec::new() };
        let index = |(dim, &size)| {
            let counter: Option<&Value> = counters.get(dim);
            counter
                .filter(|counter| is_index_below(counter, size))
                .cloned()
                .unwrap_or_else(|| self.index_below(size))
        };
        commas(shape.iter().enumerate().map(index))
    }

    pub(super) fn condition(&mut self) -> Value {
        let known =
            self.choices.chance(50).then(|| self.pick(|value| value.ty == Element::BOOL.into())).flatten();
        known.unwrap_or_else(|| {
            let subject = self.subject(Kind::Scalar);
            let condition = self.comparison(&subject);
            self.function.mark_used(&condition);
            self.keep(condition.clone());
            condition
        })
    }

    pub(super) fn slice(&mut self, shape: &[i64]) -> Slice {
        let mut slice = Slice { offsets: Vec::new(), sizes: Vec::new(), strides: Vec::new() };
        for &whole in shape {
            let stride = if self.choices.takes(Feature::Strides, 50) { 2 } else { 1 };
            let most = (whole - 1) / stride + 1;
            let size = most - self.choices.within(-1..=most - 1).max(0);
            let starts = whole - (size - 1) * stride;
            slice.offsets.push(match self.choices.chance(30) {
                true => Offset::Dynamic(self.index_below(starts)),
                false => Offset::Static(self.choices.within(0..=starts - 1)),
            });
            slice.sizes.push(size);
            slice.strides.push(stride);
        }
        slice
    }

    /// A dimension, and the shape in which it is split in two.
    pub(super) fn split_dimension(&mut self, shape: &[i64]) -> (usize, Vec<i64>) {
        let at = self.choices.below(shape.len());
        let factors: Vec<_> = (1..=shape[at]).filter(|factor| shape[at] % factor == 0).collect();
        let outer = self.choices.one_of(&factors);
        (at, [&shape[..at], &[outer, shape[at] / outer], &shape[at + 1..]].concat())
    }

    /// A dimension, and the shape in which it is joined with the next.
    pub(super) fn join_dimensions(&mut self, shape: &[i64]) -> (usize, Vec<i64>) {
        let at = self.choices.below(shape.len() - 1);
        (at, [&shape[..at], &[shape[at] * shape[at + 1]], &shape[at + 2..]].concat())
    }

    /// One element of a scalar, vector or tensor.
    pub(super) fn sample(&mut self, value: Value) -> Value {
        let ty = &value.ty;
        match ty.kind {
            Kind::Scalar => value,
            Kind::Vector => {
                let lane = commas(ty.shape.iter().map(|&size| size - 1 - self.choices.within(0..=size - 1)));
                self.function
                    .op(ty.element, format!("vector.extract {value}[{lane}] : {} from {ty}", ty.element))
            }
            Kind::Tensor => {
                let indices = self.indices(&ty.shape);
                self.function.op(ty.element, format!("tensor.extract {value}[{indices}] : {ty}"))
            }
            Kind::Buffer => self.load_from(&value),
        }
    }

    /// A function of two values of one type that tells them apart, and that stays finite when it is fed back.
    pub(super) fn mix(&mut self, left: &Value, right: &Value) -> Value {
        let is_float = left.ty.element.is_float();
        let weight = self
            .function
            .literal(&left.ty, &left.ty.element.float_literal(if is_float { -0.5 } else { 3.0 }));
        let scaled =
            self.function.apply(if is_float { "arith.mulf" } else { "arith.muli" }, &[left, &weight]);
        self.function.apply(if is_float { "arith.addf" } else { "arith.addi" }, &[&scaled, right])
    }

    /// `value`, changed by another in scope. It is how the work of a region reaches what the region yields.
    pub(super) fn absorb(&mut self, value: &Value) -> Value {
        let other = self.pick(|other| other.ty.kind != Kind::Buffer && !other.is(value));
        let ty = &value.ty;
        let other = match other.unwrap_or_else(|| self.argument(&ty.element.into())) {
            other if other.ty == *ty => return self.mix(value, &other),
            other => self.sample(other),
        };
        let scalar = self.convert(other, ty.element);
        match ty.kind {
            Kind::Scalar => self.mix(value, &scalar),
            Kind::Vector => {
                let lanes = self.function.cast("vector.broadcast", &scalar, ty.clone());
                self.mix(value, &lanes)
            }
            _ => {
                let indices = self.indices(&ty.shape);
                self.function.op(ty.clone(), format!("tensor.insert {scalar} into {value}[{indices}] : {ty}"))
            }
        }
    }

    /// A value of this type for a region to yield.
    pub(super) fn outcome(&mut self, ty: &Ty) -> Value {
        let value = self.value(ty);
        if ty.kind == Kind::Buffer || self.choices.chance(40) { value } else { self.absorb(&value) }
    }
}

fn is_index_below(value: &Value, count: i64) -> bool {
    value.ty == Element::Index.into() && value.range.is_some_and(|(least, most)| least >= 0 && most < count)
}
