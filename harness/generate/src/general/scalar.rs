//! Ops of `arith`, `math`, `index` and `complex`. Most work on vectors and tensors too, element by element.

use affirun_ir::{FloatPredicate, FloatType, IntPredicate};

use super::function::Value;
use super::types::{Element, Kind, Ty, commas};
use super::{Builder, Family};
use crate::Feature;

/// Applies one op to a value, and gives the result.
type Operation = fn(&mut Builder<'_>, Value) -> Value;

const ELEMENTWISE: &[(Feature, Operation)] = &[
    (Feature::Bitwise, |this, value| this.bitwise(value)),
    (Feature::Quotients, |this, value| this.quotient(value)),
    (Feature::Shifts, |this, value| this.shift(value)),
    (Feature::Extrema, |this, value| this.extremum(value)),
    (Feature::Selects, |this, value| this.selection(value)),
    (Feature::Conversions, |this, value| this.conversion(value)),
    (Feature::ExtendedOps, |this, value| this.extended(value)),
    (Feature::Math, |this, value| this.math(value)),
];

const ON_SCALARS: &[(Feature, Operation)] = &[
    (Feature::IndexOps, |this, value| this.index_op(value)),
    (Feature::IndexMaps, |this, value| this.index_map(value)),
];

/// Those that need a float, and whose rounding may be left open. No other family has them, so that no branch
/// or subscript depends on it.
const ON_FLOATS: &[(Feature, Operation)] = &[
    (Feature::ComplexNumbers, |this, value| this.complex(value)),
    (Feature::InexactMath, |this, value| this.inexact_math(value)),
];

impl Builder<'_> {
    /// A statement of one operation.
    pub(super) fn operation(&mut self) {
        let kind = match self.family {
            _ if self.context.scalars_only || self.choices.chance(20) => Kind::Scalar,
            Family::Vector => Kind::Vector,
            Family::Tensor if self.choices.chance(40) => Kind::Tensor,
            _ => Kind::Scalar,
        };
        let subject = self.subject(kind);
        let result = self.operate_on(subject);
        self.keep(result);
    }

    /// The first operand of an operation: a value of any element type.
    pub(super) fn subject(&mut self, kind: Kind) -> Value {
        let picked = self.choices.chance(80).then(|| self.pick(|value| value.ty.kind == kind)).flatten();
        let subject = picked.unwrap_or_else(|| self.any(kind));
        // With constants on both sides, it is the op's folder that is tested.
        if self.family == Family::Scalar && self.choices.chance(12) {
            self.edge_constant(&subject.ty)
        } else {
            subject
        }
    }

    pub(super) fn operate_on(&mut self, value: Value) -> Value {
        let tables = [
            (ELEMENTWISE, true),
            (ON_SCALARS, value.ty.kind == Kind::Scalar && !self.context.scalars_only),
            (ON_FLOATS, value.ty.element.is_float() && self.family == Family::Scalar),
        ];
        let rows = tables.into_iter().filter(|table| table.1).flat_map(|table| table.0);
        let enabled: Vec<_> = rows.filter(|row| self.choices.enabled(row.0)).collect();
        match self.choices.below(enabled.len() + 1).checked_sub(1).map(|place| enabled[place]) {
            Some(&(feature, operation)) => {
                self.choices.note(feature);
                operation(self, value)
            }
            None => self.arithmetic(value),
        }
    }

    /// One of the named ops, on `value` and another operand in either order.
    fn binary(&mut self, names: &[&str], value: Value, flags: &str) -> Value {
        let (name, other) = (self.choices.one_of(names), self.operand(&value.ty));
        let [left, right] = if self.choices.chance(25) { [&other, &value] } else { [&value, &other] };
        self.function.op(value.ty.clone(), format!("arith.{name} {left}, {right} {flags} : {}", value.ty))
    }

    fn overflow_flags(&mut self) -> &'static str {
        if self.family != Family::Scalar || !self.choices.takes(Feature::OverflowFlags, 50) {
            return "";
        }
        self.may_overflow = true;
        self.choices.one_of(&["overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"])
    }

    fn arithmetic(&mut self, value: Value) -> Value {
        if !value.ty.element.is_float() {
            let flags = self.overflow_flags();
            return self.binary(&["addi", "subi", "muli"], value, flags);
        }
        match self.choices.chance(15) {
            true => self.function.apply("arith.negf", &[&value]),
            false => self.binary(&["addf", "subf", "mulf"], value, ""),
        }
    }

    pub(super) fn unary(&mut self, value: Value) -> Value {
        match value.ty.element.is_float() {
            _ if self.choices.allows(Feature::Math) && self.choices.chance(70) => {
                self.choices.note(Feature::Math);
                self.math(value)
            }
            true => self.function.apply("arith.negf", &[&value]),
            false => self.arithmetic(value),
        }
    }

    fn integer(&mut self, value: Value) -> Value {
        if value.ty.element.is_float() { self.convert(value, Element::Int(32)) } else { value }
    }

    fn bitwise(&mut self, value: Value) -> Value {
        let value = self.integer(value);
        self.binary(&["andi", "ori", "xori"], value, "")
    }

    fn extremum(&mut self, value: Value) -> Value {
        match value.ty.element.is_float() {
            true => self.binary(&["maximumf", "minimumf", "maxnumf", "minnumf"], value, ""),
            false => self.binary(&["maxsi", "minsi", "maxui", "minui"], value, ""),
        }
    }

    fn quotient(&mut self, value: Value) -> Value {
        let names: &[_] = match value.ty.element {
            Element::Float(_) => return self.binary(&["divf", "divf", "remf"], value, ""),
            // The only divisor of one bit is -1, by which the least number cannot be divided.
            Element::BOOL => &["divui", "remui", "ceildivui"],
            _ => &["divsi", "remsi", "divui", "remui", "ceildivsi", "ceildivui", "floordivsi"],
        };
        let name = self.choices.one_of(names);
        self.divide(&format!("arith.{name}"), value, Self::apply_typed)
    }

    fn apply_typed(&mut self, name: &str, operands: &[&Value]) -> Value {
        self.function.apply(name, operands)
    }

    fn apply_to_indices(&mut self, name: &str, operands: &[&Value]) -> Value {
        self.function.op(Element::Index, format!("{name} {}", commas(operands)))
    }

    /// Divides by anything but 0, and by -1 only what is odd and so not the least number.
    fn divide(&mut self, name: &str, value: Value, apply: fn(&mut Self, &str, &[&Value]) -> Value) -> Value {
        let ty = value.ty.clone();
        let one = self.function.constant(&ty, 1);
        let (value, divisor) = match (self.choices.chance(45), self.edge_integer(ty.element)) {
            (true, _) => {
                let any = if self.may_overflow { self.argument(&ty) } else { self.value(&ty) };
                let next = self.function.apply("arith.addi", &[&any, &one]);
                let is_unsafe = self.function.compare("ule", &next, &one);
                (value, self.function.select(&is_unsafe, &one, &any))
            }
            (_, -1) if !self.may_overflow => {
                (self.function.apply("arith.ori", &[&value, &one]), self.function.constant(&ty, -1))
            }
            (_, 0 | -1) => (value, one),
            (_, number) => (value, self.function.constant(&ty, number)),
        };
        // An undefined dividend might be the least number, but it is never divided by -1.
        apply(self, name, &[&value, &divisor])
    }

    /// A number below the width of `ty`.
    fn shift_amount(&mut self, ty: &Ty) -> Value {
        let widest = i64::from(ty.element.bits()) - 1;
        let some = self.choices.within(0..=widest);
        let most = self.function.constant(ty, self.choices.one_of(&[some, some, widest, widest.min(1)]));
        match self.choices.one_of(&[None, None, Some("arith.minui"), Some("arith.andi")]) {
            Some(clamp) => {
                let any = self.value(ty);
                self.function.apply(clamp, &[&any, &most])
            }
            None => most,
        }
    }

    fn shift(&mut self, value: Value) -> Value {
        let value = self.integer(value);
        let (name, amount) = (self.choices.one_of(&["shli", "shrsi", "shrui"]), self.shift_amount(&value.ty));
        let flags = if name == "shli" { self.overflow_flags() } else { "" };
        self.function.op(value.ty.clone(), format!("arith.{name} {value}, {amount} {flags} : {}", value.ty))
    }

    pub(super) fn comparison(&mut self, value: &Value) -> Value {
        let predicate = match value.ty.element.is_float() {
            true => self.choices.one_of(FloatPredicate::ALL).name(),
            false => self.choices.one_of(IntPredicate::ALL).name(),
        };
        let other = self.operand(&value.ty);
        let [left, right] = if self.choices.chance(20) { [&other, value] } else { [value, &other] };
        self.function.compare(predicate, left, right)
    }

    fn selection(&mut self, value: Value) -> Value {
        let condition = match self.choices.below(3) {
            0 => return self.comparison(&value),
            1 if value.ty.kind != Kind::Tensor => self.condition(),
            _ => self.comparison(&value),
        };
        let other = self.operand(&value.ty);
        let [then, otherwise] = if self.choices.chance(50) { [&other, &value] } else { [&value, &other] };
        self.function.select(&condition, then, otherwise)
    }

    fn conversion(&mut self, value: Value) -> Value {
        let mut others = [&self.elements[..], &self.elements, &[Element::Index, Element::Int(32)]].concat();
        if self.choices.takes(Feature::OtherWidths, 100) {
            others.extend([8, 16, 64].map(Element::Int));
        }
        others.retain(|&other| other != value.ty.element);
        let (from, to) = (value.ty.element, self.choices.one_of(&others));
        let converted = self.convert(value, to);
        if self.choices.chance(35) { self.convert(converted, from) } else { converted }
    }

    /// `value` with elements of another type, by steps that are defined for every number.
    pub(super) fn convert(&mut self, value: Value, to: Element) -> Value {
        use Element::{Float, Index, Int};
        let from = value.ty.element;
        let (names, step) = match (from, to) {
            _ if from == to => return value,
            (Index, Int(_)) | (Int(_), Index) => (["index_cast", "index_castui"], to),
            (Index, _) => (["index_cast"; 2], Int(32)),
            (Int(_), Int(_)) if from.bits() < to.bits() => (["extsi", "extui"], to),
            (Int(_), Int(_)) => (["trunci"; 2], to),
            // Large numbers would soon overflow in a loop or a product.
            (Int(9..), Float(_)) if self.family != Family::Scalar => (["trunci"; 2], Int(8)),
            (Int(_), Float(_)) => (["sitofp", "uitofp"], to),
            (Float(_), Float(_)) if from.bits() > to.bits() => (["truncf"; 2], to),
            (Float(_), Float(_)) if from.bits() < to.bits() => (["extf"; 2], to),
            (Float(_), Float(_)) => (["extf"; 2], Float(FloatType::F32)),
            (Float(_), _) => {
                let square = self.function.apply("arith.mulf", &[&value, &value]);
                let [limit, zero] = [30_000, 0].map(|number| self.function.constant(&value.ty, number));
                let fits = self.function.compare("olt", &square, &limit);
                let small = self.function.select(&fits, &value, &zero);
                let whole = self.function.cast("arith.fptosi", &small, value.ty.of(Int(32)));
                return self.convert(whole, to);
            }
        };
        let name = format!("arith.{}", self.choices.one_of(&names));
        let value = self.function.cast(&name, &value, value.ty.of(step));
        self.convert(value, to)
    }

    fn extended(&mut self, value: Value) -> Value {
        let value = if let Element::Int(_) = value.ty.element {
            value
        } else {
            self.convert(value, Element::Int(32))
        };
        let (ty, other) = (&value.ty, self.operand(&value.ty));
        let name = self.choices.one_of(&["addui", "mulsi", "mului"]);
        let high = if name == "addui" { ty.of(Element::BOOL) } else { ty.clone() };
        let carry = if name == "addui" { format!(", {high}") } else { String::new() };
        let results = [self.function.fresh(ty.clone()), self.function.fresh(high)];
        self.function.bind(&results, format!("arith.{name}_extended {value}, {other} : {ty}{carry}"));
        let [low, high] = results;
        // A half that nothing uses is dropped by folds of its own.
        if self.choices.chance(70) {
            self.keep(low);
        }
        high
    }

    fn math(&mut self, value: Value) -> Value {
        let ty = &value.ty;
        if !ty.element.is_float() {
            let name = self.choices.one_of(&["math.absi", "math.ctlz", "math.cttz", "math.ctpop"]);
            return self.function.apply(name, &[&value]);
        }
        let name = self.choices.one_of(&[
            "absf",
            "ceil",
            "floor",
            "round",
            "roundeven",
            "trunc",
            "sqrt",
            "copysign",
            "fma",
        ]);
        let operands = match name {
            "sqrt" => vec![self.function.apply("math.absf", &[&value])],
            // The sign of a computed NaN is left open.
            "copysign" => vec![value.clone(), self.edge_constant(ty)],
            "fma" => vec![value.clone(), self.operand(ty), self.operand(ty)],
            _ => vec![value],
        };
        self.function.apply(&format!("math.{name}"), &operands.iter().collect::<Vec<_>>())
    }

    /// The result is only returned: a later op could make much of a last bit. The operand is given back.
    fn inexact_math(&mut self, value: Value) -> Value {
        const UNARY: &[&str] = &[
            "exp", "exp2", "expm1", "log1p", "sin", "cos", "tan", "tanh", "sinh", "cosh", "atan", "erf",
            "cbrt",
        ];
        let leaf = match self.choices.chance(30) {
            true => {
                let exponent = value
                    .ty
                    .element
                    .float_literal(self.choices.one_of(&[2.0, 1.0, 0.0, 3.0, -1.0, -2.0, 0.5]));
                let exponent = self.function.literal(&value.ty, &exponent);
                self.function.apply("math.powf", &[&value, &exponent])
            }
            false => self.function.apply(&format!("math.{}", self.choices.one_of(UNARY)), &[&value]),
        };
        self.leaves.push(leaf);
        value
    }

    fn complex(&mut self, value: Value) -> Value {
        let (part, ty) = (value.ty.clone(), format!("complex<{}>", value.ty));
        // A complex number stays inside this statement, so only its name is needed.
        let pair = |this: &mut Self, real: Option<Value>| match real {
            Some(real) => {
                let imaginary = this.operand(&part);
                this.function.op(part.clone(), format!("complex.create {real}, {imaginary} : {ty}"))
            }
            None => {
                let parts = [(); 2].map(|()| format!("{} : {part}", this.nested_literal(&[], part.element)));
                this.function.op(part.clone(), format!("complex.constant [{}] : {ty}", commas(parts)))
            }
        };
        let mut number = pair(self, Some(value));
        for _ in 0..self.choices.within(1..=2) {
            let name = self.choices.one_of(&["add", "sub", "neg", "conj"]);
            let mut operands = vec![number];
            if matches!(name, "add" | "sub") {
                let real = self.choices.chance(45).then(|| self.value(&part));
                operands.push(pair(self, real));
            }
            number = self.function.op(part.clone(), format!("complex.{name} {} : {ty}", commas(operands)));
        }
        let [real, imaginary] = ["re", "im"]
            .map(|name| self.function.op(part.clone(), format!("complex.{name} {number} : {ty}")));
        self.keep(imaginary);
        real
    }

    fn index_op(&mut self, value: Value) -> Value {
        let value = match value.ty.element {
            Element::Int(_) => self.function.cast(
                self.choices.one_of(&["index.casts", "index.castu"]),
                &value,
                Element::Index.into(),
            ),
            _ => self.convert(value, Element::Index),
        };
        let (names, other): (&[&str], _) = match self.choices.below(6) {
            0..3 => (
                &["add", "sub", "mul", "and", "or", "xor", "maxs", "maxu", "mins", "minu"],
                self.operand(&value.ty),
            ),
            3 => (&["shl", "shrs", "shru"], self.shift_amount(&value.ty)),
            4 => {
                let name = self.choices.one_of(&[
                    "divs",
                    "divu",
                    "rems",
                    "remu",
                    "ceildivs",
                    "ceildivu",
                    "floordivs",
                ]);
                return self.divide(&format!("index.{name}"), value, Self::apply_to_indices);
            }
            _ => {
                let (predicate, other) =
                    (self.choices.one_of(IntPredicate::ALL).name(), self.operand(&value.ty));
                return self.function.op(Element::BOOL, format!("index.cmp {predicate}({value}, {other})"));
            }
        };
        let name = self.choices.one_of(names);
        self.apply_to_indices(&format!("index.{name}"), &[&value, &other])
    }

    fn affine_expression(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.choices.one_of(&["d0", "d0", "d1"]).into();
        }
        let inner = self.affine_expression(depth - 1);
        match self.choices.one_of(&["+", "-", "offset", "*", "mod", "floordiv", "ceildiv"]) {
            sign @ ("+" | "-") => format!("({inner} {sign} {})", self.affine_expression(depth - 1)),
            "offset" => format!("({inner} + {})", self.choices.within(-8..=8)),
            "*" => format!("({inner} * {})", self.choices.one_of(&[2, 3, 4, -1, -2, 6, 8])),
            operator => format!("({inner} {operator} {})", self.choices.one_of(&[2, 3, 4, 4, 6, 8, 1])),
        }
    }

    /// Affine ops may not overflow, so they work on small numbers. `value` is given back into the scope.
    fn index_map(&mut self, value: Value) -> Value {
        self.keep(value);
        let basis = [self.size(), self.size()];
        let name =
            self.choices.one_of(&["apply", "apply", "min", "max", "linearize_index", "delinearize_index"]);
        let op = match name {
            "linearize_index" => {
                let indices = basis.map(|size| self.index_below(size));
                let disjoint = self.choices.one_of(&["", "disjoint"]);
                format!("{disjoint} [{}] by ({})", commas(indices), commas(basis))
            }
            "delinearize_index" => {
                let linear = self.index_below(basis[0] * basis[1]);
                let digits = basis.map(|size| self.function.fresh(Element::Index).within(0, size - 1));
                self.function
                    .bind(&digits, format!("affine.{name} {linear} into ({}) : index, index", commas(basis)));
                let [high, low] = digits;
                self.keep(high);
                return low;
            }
            _ => {
                let dims = [(); 2].map(|()| self.small_index());
                let depth = self.choices.within(1..=3) as usize;
                let results =
                    commas((0..if name == "apply" { 1 } else { 2 }).map(|_| self.affine_expression(depth)));
                format!("affine_map<(d0, d1) -> ({results})>({})", commas(dims))
            }
        };
        let suffix = if name == "linearize_index" { " : index" } else { "" };
        let result = self.function.op(Element::Index, format!("affine.{name} {op}{suffix}"));
        if name == "linearize_index" { result.within(0, basis[0] * basis[1] - 1) } else { result }
    }

    fn small_index(&mut self) -> Value {
        let counter = self.pick(|value| value.ty == Element::Index.into() && value.range.is_some());
        counter
            .filter(|_| self.choices.chance(70))
            .unwrap_or_else(|| self.unknown_within(Element::Index, -20, 20))
    }
}
