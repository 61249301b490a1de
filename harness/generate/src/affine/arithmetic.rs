//! Arithmetic that shows a wrong operand or order, and never traps or leaves the finite numbers.
//!
//! Integer steps are one-to-one in each operand. Float steps are weighted means, which cannot grow however
//! often a result is fed back.

use std::sync::Arc;

use affirun_ir::{Compute, FloatPredicate, FloatType, IntPredicate, Type, Value, VectorOp};
use smallvec::SmallVec;

use super::Generator;
use super::function::Place;
use crate::Feature;

impl Generator<'_> {
    /// Draws a scalar type.
    pub(super) fn draw_element(&mut self) -> Type {
        use FloatType::{BF16, F16, F64};
        let (float, other) =
            (self.choices.takes(Feature::Floats, 100), self.choices.takes(Feature::OtherWidths, 100));
        self.element_of_kind(float, other, &[F64, F64, F64, F16, BF16])
    }

    fn element_of_kind(&mut self, float: bool, other_width: bool, floats: &[FloatType]) -> Type {
        match (float, other_width) {
            (false, false) => Type::Int(32),
            (true, false) => Type::F32,
            (true, true) => Type::Float(self.choices.one_of(floats)),
            (false, true) => match self.choices.one_of(&[64, 64, 64, 0, 0, 16, 16, 8, 8, 1]) {
                0 => Type::Index,
                bits => Type::Int(bits),
            },
        }
    }

    /// The element type of a new buffer: the program's, unless it mixes types.
    pub(super) fn next_element(&mut self) -> Type {
        if !self.choices.wants(Feature::MixedTypes, 50) {
            return self.element.clone();
        }
        let (float, other) =
            (self.choices.takes(Feature::Floats, 50), self.choices.takes(Feature::OtherWidths, 50));
        let element = self.element_of_kind(float, other, &[FloatType::F64]);
        if element != self.element {
            self.choices.note(Feature::MixedTypes);
        }
        element
    }

    fn compute(&mut self, op: Compute, operands: &[Value]) -> Value {
        let ty = self.function.ty(operands[0]);
        self.function.define(Place::Here, "", op, operands, ty)
    }

    /// `value op number`.
    fn compute_with(&mut self, op: Compute, value: Value, number: f64) -> Value {
        let ty = self.function.ty(value);
        let constant = self.function.constant(ty.lane(), number);
        let constant = self.convert(constant, &ty);
        self.compute(op, &[value, constant])
    }

    fn is_float(&self, value: Value) -> bool {
        matches!(self.function.values.ty(value).lane(), Type::Float(_))
    }

    /// A function of one value that differs from itself applied twice.
    pub(super) fn stir(&mut self, value: Value) -> Value {
        let (is_float, is_wide) = (self.is_float(value), self.function.ty(value).lane().bits() > Some(1));
        let extras =
            [(Feature::Quotients, is_wide), (Feature::Shifts, is_wide && !is_float), (Feature::Math, true)];
        let extras: SmallVec<[Feature; 3]> = extras
            .iter()
            .filter(|&&(feature, fits)| fits && self.choices.enabled(feature))
            .map(|row| row.0)
            .collect();
        let variant = self.choices.below(3 + extras.len());
        if let Some(&feature) = variant.checked_sub(3).map(|extra| &extras[extra]) {
            self.choices.note(feature);
            let other = match (feature, is_float) {
                (Feature::Quotients, true) => self.compute_with(Compute::DivF, value, -1.25),
                (Feature::Quotients, false) => self.compute_with(Compute::DivSI, value, 7.0),
                (Feature::Shifts, _) => self.compute_with(Compute::ShRUI, value, 3.0),
                (_, true) => self.compute(Compute::Floor, &[value]),
                (_, false) => self.compute(Compute::CtPop, &[value]),
            };
            return self.weigh(value, other, is_float && feature == Feature::Quotients);
        }
        let (op, number) = match is_float {
            true => [(Compute::AddF, 1.5), (Compute::MulF, 0.75), (Compute::MulF, -0.875)][variant],
            false => [(Compute::AddI, 7.0), (Compute::MulI, 3.0), (Compute::MulI, 5.0)][variant],
        };
        self.compute_with(op, value, number)
    }

    /// A function of two values that tells them apart. It has the type of the first.
    pub(super) fn mix(&mut self, left: Value, right: Value) -> Value {
        let right = self.convert(right, &self.function.ty(left));
        let subtract = self.choices.chance(40);
        self.weigh(left, right, subtract)
    }

    fn weigh(&mut self, left: Value, right: Value, subtract: bool) -> Value {
        if self.is_float(left) {
            let half = self.compute_with(Compute::MulF, left, 0.75);
            let sum = self.compute(if subtract { Compute::SubF } else { Compute::AddF }, &[half, right]);
            self.compute_with(Compute::MulF, sum, 0.5625)
        } else {
            let scaled = self.compute_with(Compute::MulI, left, 3.0);
            self.compute(if subtract { Compute::XOrI } else { Compute::AddI }, &[scaled, right])
        }
    }

    /// One step of a reduction: either of the commutative kind that passes recognise, or of one that shows
    /// the order of its steps.
    pub(super) fn accumulate(&mut self, total: Value, term: Value) -> Value {
        let term = self.convert(term, &self.function.ty(total));
        match (self.is_float(total), self.choices.below(8)) {
            (true, 0..5) => self.compute(Compute::AddF, &[total, term]),
            (true, 5) => self.compute(Compute::MaximumF, &[total, term]),
            (true, _) => self.compute(Compute::SubF, &[term, total]),
            (false, 0..4) => self.compute(Compute::AddI, &[total, term]),
            (false, 4) => self.compute(Compute::MaxSI, &[total, term]),
            (false, _) => self.mix(total, term),
        }
    }

    /// A condition on a scalar that holds for some values and not for others.
    pub(super) fn test(&mut self, value: Value) -> Value {
        let ty = self.function.ty(value);
        let (op, value, number) = match self.is_float(value) {
            true => (Compute::CmpF(FloatPredicate::Ogt), value, 0.25),
            false => (Compute::CmpI(IntPredicate::Ne), self.compute_with(Compute::AndI, value, 3.0), 0.0),
        };
        let operands = [value, self.function.constant(&ty, number)];
        self.function.define(Place::Here, "flag", op, &operands, Type::Int(1))
    }

    /// An index below `count` that depends on a scalar.
    pub(super) fn scatter(&mut self, value: Value, count: i64) -> Value {
        let index = self.convert(value, &Type::Index);
        self.compute_with(Compute::RemUI, index, count as f64)
    }

    /// `value` as a scalar or vector of any other type.
    pub(super) fn convert(&mut self, value: Value, to: &Type) -> Value {
        let from = self.function.ty(value);
        match (from.as_vector(), to.as_vector()) {
            _ if from == *to => value,
            (None, None) => self.convert_scalar(value, to),
            (None, Some(vector)) => {
                let lane = self.convert(value, &vector.element);
                self.function.define(Place::Here, "", VectorOp::Broadcast, &[lane], to.clone())
            }
            (Some(vector), _) => {
                // The outer lanes are those that a pass gets wrong if it mistakes the width.
                let [first, last] = [0, vector.shape[0] - 1].map(|lane| {
                    let extract = VectorOp::Extract(Arc::new([Some(lane)]));
                    self.function.define(Place::Here, "lane", extract, &[value], vector.element.clone())
                });
                let both = self.weigh(first, last, false);
                self.convert(both, to)
            }
        }
    }

    /// Floats become integers by their bits, and integers floats by their low byte: neither can overflow.
    fn convert_scalar(&mut self, value: Value, to: &Type) -> Value {
        let from = self.function.ty(value);
        let (op, next) = match (&from, to) {
            (Type::Index, Type::Int(_)) | (Type::Int(_), Type::Index) => (Compute::IndexCast, to.clone()),
            (Type::Index, _) => (Compute::IndexCast, Type::Int(8)),
            (Type::Int(9..), Type::Float(_)) => (Compute::TruncI, Type::Int(8)),
            (Type::Int(_), Type::Float(_)) => (Compute::SIToFP, to.clone()),
            (Type::Int(_), _) if from.bits() < to.bits() => (Compute::ExtUI, to.clone()),
            (Type::Int(_), _) => (Compute::TruncI, to.clone()),
            (Type::Float(FloatType::F32), Type::Float(FloatType::F64)) => (Compute::ExtF, Type::F64),
            (Type::Float(FloatType::F32), Type::Float(_)) => (Compute::TruncF(None), to.clone()),
            (Type::Float(FloatType::F32), _) => (Compute::Bitcast, Type::Int(32)),
            (Type::Float(FloatType::F64), _) => (Compute::TruncF(None), Type::F32),
            _ => (Compute::ExtF, Type::F32),
        };
        let value = self.function.define(Place::Here, "", op, &[value], next);
        self.convert(value, to)
    }
}
