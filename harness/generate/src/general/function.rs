//! A function's text as it grows, and the values that are in scope.

use std::fmt::{self, Display, Write};

use super::types::{Element, Kind, Ty, commas};

#[derive(Clone)]
pub(super) struct Value {
    id: usize,
    pub ty: Ty,
    /// The least and greatest signed number that an integer can be, where that is known.
    pub range: Option<(i64, i64)>,
    /// The allocation that a buffer is a view of; `None` if it may be any.
    pub root: Option<usize>,
}

impl Value {
    pub fn within(self, least: i64, most: i64) -> Self {
        Self { range: Some((least, most)), ..self }
    }

    /// The buffer, known to be an allocation of its own.
    pub fn allocated(self) -> Self {
        Self { root: Some(self.id), ..self }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }

    pub fn is_root(&self) -> bool {
        self.root == Some(self.id)
    }

    pub fn may_alias(&self, other: &Self) -> bool {
        let buffers = self.ty.kind == Kind::Buffer && other.ty.kind == Kind::Buffer;
        buffers && self.root.zip(other.root).is_none_or(|(mine, theirs)| mine == theirs)
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.id)
    }
}

pub(super) fn types(values: &[Value]) -> String {
    commas(values.iter().map(|value| &value.ty))
}

/// `%a, %b : A, B`, or nothing.
pub(super) fn typed(values: &[Value]) -> String {
    if values.is_empty() { String::new() } else { format!("{} : {}", commas(values), types(values)) }
}

/// `%a: A, %b: B`.
pub(super) fn declared(values: &[Value]) -> String {
    commas(values.iter().map(|value| format!("{value}: {}", value.ty)))
}

/// `%argument = %initial, ...`.
pub(super) fn assigned(arguments: &[Value], initial: &[Value]) -> String {
    commas(arguments.iter().zip(initial).map(|(argument, initial)| format!("{argument} = {initial}")))
}

#[derive(Default)]
pub(super) struct Function {
    pub arguments: Vec<Value>,
    /// The values that later statements may use, oldest first, beside the arguments.
    pub scope: Vec<Value>,
    /// Each constant stands once, at the top, since passes tell equal bounds by their being one value.
    constants: Vec<(String, Value)>,
    /// The text of the innermost open region.
    pub text: String,
    /// For each value, whether a statement has chosen it.
    used: Vec<bool>,
}

impl Function {
    /// A value that the caller defines, as a block argument or a result.
    pub fn fresh(&mut self, ty: impl Into<Ty>) -> Value {
        self.used.push(false);
        Value { id: self.used.len() - 1, ty: ty.into(), range: None, root: None }
    }

    /// Fresh values with the types of `values`.
    pub fn like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.fresh(value.ty.clone())).collect()
    }

    pub fn line(&mut self, text: impl Display) {
        writeln!(self.text, "{text}").expect("a string takes any text");
    }

    /// Adds an op that defines `results`.
    pub fn bind(&mut self, results: &[Value], op: impl Display) {
        let equals = if results.is_empty() { "" } else { " = " };
        self.line(format_args!("{}{equals}{op}", commas(results)));
    }

    /// Adds an op with one result.
    pub fn op(&mut self, ty: impl Into<Ty>, op: impl Display) -> Value {
        let result = self.fresh(ty);
        self.line(format_args!("{result} = {op}"));
        result
    }

    /// `name operands : type`, for the first operand's type, which the result has too.
    pub fn apply(&mut self, name: &str, operands: &[&Value]) -> Value {
        let ty = &operands[0].ty;
        self.op(ty.clone(), format_args!("{name} {} : {ty}", commas(operands)))
    }

    /// `name value : from to to`.
    pub fn cast(&mut self, name: &str, value: &Value, to: Ty) -> Value {
        let result = self.op(to.clone(), format_args!("{name} {value} : {} to {to}", value.ty));
        Value { root: value.root, ..result }
    }

    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        let name = if left.ty.element.is_float() { "arith.cmpf" } else { "arith.cmpi" };
        self.op(left.ty.of(Element::BOOL), format_args!("{name} {predicate}, {left}, {right} : {}", left.ty))
    }

    pub fn select(&mut self, condition: &Value, then: &Value, otherwise: &Value) -> Value {
        let mask =
            if condition.ty.kind == Kind::Scalar { String::new() } else { format!("{}, ", condition.ty) };
        self.op(
            then.ty.clone(),
            format_args!("arith.select {condition}, {then}, {otherwise} : {mask}{}", then.ty),
        )
    }

    /// A constant: one literal for every element, or a nested list of them.
    pub fn literal(&mut self, ty: &Ty, literal: &str) -> Value {
        let text = if ty.kind == Kind::Scalar {
            format!("{literal} : {ty}")
        } else {
            format!("dense<{literal}> : {ty}")
        };
        if let Some((_, known)) = self.constants.iter().find(|(known, _)| *known == text) {
            return known.clone();
        }
        let value = self.fresh(ty.clone());
        self.constants.push((text, value.clone()));
        value
    }

    pub fn constant(&mut self, ty: &Ty, number: i64) -> Value {
        let wrapped = ty.element.wrap(number);
        self.literal(ty, &ty.element.literal(number)).within(wrapped, wrapped)
    }

    pub fn index(&mut self, number: i64) -> Value {
        self.constant(&Element::Index.into(), number)
    }

    pub fn is_used(&self, value: &Value) -> bool {
        self.used[value.id]
    }

    pub fn mark_used(&mut self, value: &Value) {
        self.used[value.id] = true;
    }

    /// The whole function. `symbol` is its visibility and name.
    pub fn finish(&self, symbol: &str, results: &[Value]) -> String {
        let constants: String =
            self.constants.iter().map(|(text, name)| format!("{name} = arith.constant {text}\n")).collect();
        let signature = format!("({}) -> ({})", declared(&self.arguments), types(results));
        format!("func.func {symbol}{signature} {{\n{constants}{}return {}\n}}\n", self.text, typed(results))
    }
}
