//! The bodies that named ops imply.
//!
//! A body is written in postfix form, over a stack that starts with the inputs and ends with the result on top.
//! `%0` is an input, `out` the output, `#0` a loop's index, and a number a constant of 64 bits. `cast` converts to
//! the output's type, and `i32` and `f64` to those. All other words are [`FUNCTIONS`].

use super::*;

/// Each function's name, its number of operands, and its op on floats, integers, `i1` and complex numbers.
pub(super) const FUNCTIONS: &[(&str, usize, [&str; 4])] = &[
    ("exp", 1, ["math.exp", "", "", ""]),
    ("log", 1, ["math.log", "", "", ""]),
    ("abs", 1, ["math.absf", "", "", ""]),
    ("ceil", 1, ["math.ceil", "", "", ""]),
    ("floor", 1, ["math.floor", "", "", ""]),
    ("negf", 1, ["arith.negf", "", "", ""]),
    ("reciprocal", 1, ["arith.divf", "", "", ""]),
    ("round", 1, ["math.round", "", "", ""]),
    ("sqrt", 1, ["math.sqrt", "", "", ""]),
    ("rsqrt", 1, ["math.rsqrt", "", "", ""]),
    ("square", 1, ["arith.mulf", "", "", ""]),
    ("tanh", 1, ["math.tanh", "", "", ""]),
    ("erf", 1, ["math.erf", "", "", ""]),
    ("add", 2, ["arith.addf", "arith.addi", "arith.ori", "complex.add"]),
    ("sub", 2, ["arith.subf", "arith.subi", "", "complex.sub"]),
    ("mul", 2, ["arith.mulf", "arith.muli", "arith.andi", "complex.mul"]),
    ("div", 2, ["arith.divf", "arith.divsi", "", "complex.div"]),
    ("div_unsigned", 2, ["", "arith.divui", "", ""]),
    ("max_signed", 2, ["arith.maximumf", "arith.maxsi", "arith.maxsi", ""]),
    ("min_signed", 2, ["arith.minimumf", "arith.minsi", "arith.minsi", ""]),
    ("max_unsigned", 2, ["arith.maximumf", "arith.maxui", "arith.maxui", ""]),
    ("min_unsigned", 2, ["arith.minimumf", "arith.minui", "arith.minui", ""]),
    ("powf", 2, ["math.powf", "", "", ""]),
    ("select", 3, ["arith.select"; 4]),
];

/// A body that has no values yet. They are numbered: the arguments, then the result of each op.
pub(super) struct Body {
    types: Vec<Type>,
    /// Each op with its operands. The last is the yield.
    ops: Vec<(OpKind, Vec<usize>)>,
}

/// Whether a scalar is a float, and its width, also for one that is only carried.
fn number(ty: &Type) -> Option<(bool, u32)> {
    let Type::Opaque(text) = ty else { return Some((matches!(ty, Type::Float(_)), ty.bits()?)) };
    let (kind, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
    let bits = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    matches!(kind, "f" | "tf" | "i").then_some((kind != "i", bits))
}

/// The op of this name, without flags or other properties.
fn plain(name: &str) -> OpKind {
    let build = |definition: &Definition| {
        let slots = definition.compiled().0.properties.iter();
        let default =
            |style| if style == Style::Flags { Property::Flags(Flags::NONE) } else { Property::Absent };
        (definition.build)(&mut slots.map(|slot| default(slot.style)).collect::<Properties>().iter_mut())
    };
    definition_of(name).and_then(build).unwrap_or_else(|| UnknownOp::new(name).into())
}

impl Body {
    /// `arguments` are the types of the inputs and of the one output.
    pub fn new(postfix: &str, is_unsigned: bool, arguments: Vec<Type>) -> Rule<Self> {
        let out = arguments.len() - 1;
        let (mut body, mut stack) = (Self { types: arguments, ops: Vec::new() }, Vec::from_iter(0..out));
        for word in postfix.split_whitespace() {
            let top = stack[stack.len() - 1];
            let (taken, value) = match word.split_at(1) {
                ("o", "ut") => (0, out),
                ("%", input) => (0, input.parse().unwrap_or(0)),
                ("#", dim) => {
                    (0, body.push(LinalgOp::Index(dim.parse().unwrap_or(0)).into(), &[], Type::Index))
                }
                _ if word.starts_with("cast") => {
                    (1, body.cast(top, body.types[out].clone(), is_unsigned || word != "cast"))
                }
                _ if word == "i32" => (1, body.cast(top, Type::Int(32), false)),
                _ if word == "f64" => (1, body.cast(top, Type::F64, false)),
                _ if word.starts_with(|c: char| c.is_ascii_digit()) => (
                    0,
                    body.constant(
                        word.parse().unwrap_or(0.0),
                        if word.contains('.') { Type::F64 } else { Type::Int(64) },
                    ),
                ),
                _ => body.apply(word, &stack)?,
            };
            stack.truncate(stack.len() - taken);
            stack.push(value);
        }
        body.ops.push((LinalgOp::Yield.into(), stack.split_off(stack.len() - 1)));
        Ok(body)
    }

    fn push(&mut self, kind: OpKind, operands: &[usize], ty: Type) -> usize {
        self.ops.push((kind, operands.to_vec()));
        self.types.push(ty);
        self.types.len() - 1
    }

    fn constant(&mut self, number: f64, ty: Type) -> usize {
        let literal = match &ty {
            Type::Float(float) => Literal::Scalar(float.encode(number)),
            Type::Opaque(_) => Literal::Opaque(Attribute(format!("{number:.6}e+00 : {ty}").into())),
            _ => Literal::Scalar(number as u64),
        };
        self.push(OpKind::Constant(ConstantOp::Arith, literal), &[], ty)
    }

    /// Gives how many values it takes from the stack, and its result.
    fn apply(&mut self, name: &str, stack: &[usize]) -> Rule<(usize, usize)> {
        let &(_, count, ops) =
            FUNCTIONS.iter().find(|function| function.0 == name).ok_or("has no such function")?;
        let mut operands = stack[stack.len() - count..].to_vec();
        let ty = self.types[operands[count - 1]].clone();
        let op = match (&ty, number(&ty)) {
            (_, Some((true, _))) => ops[0],
            (Type::Int(1), _) => ops[2],
            (_, Some(_)) => ops[1],
            _ => ops[3],
        };
        ensure!(!op.is_empty(), "cannot compute `{name}` on `{ty}`");
        match name {
            "reciprocal" => operands.insert(0, self.constant(1.0, ty.clone())),
            "square" => operands.push(operands[0]),
            _ => {}
        }
        Ok((count, self.push(plain(op), &operands, ty)))
    }

    /// A value that cannot be converted stays as it is, for the verifier to refuse.
    fn cast(&mut self, value: usize, to: Type, is_unsigned: bool) -> usize {
        let from = self.types[value].clone();
        let sign = |signed, unsigned| if is_unsigned { unsigned } else { signed };
        let name = match (number(&from), number(&to), &from, &to) {
            _ if from == to => return value,
            (.., &Type::Complex(part)) => return self.cast_to_complex(value, part, is_unsigned),
            (_, Some((false, _)), Type::Index, _) => "arith.index_cast",
            (.., Type::Index, _) | (.., Type::Index) => return value,
            (Some((true, _)), Some((false, _)), ..) => sign("arith.fptosi", "arith.fptoui"),
            (Some((false, _)), Some((true, _)), ..) => sign("arith.sitofp", "arith.uitofp"),
            (Some((true, from)), Some((_, to)), ..) if from < to => "arith.extf",
            (Some((true, from)), Some((_, to)), ..) if from > to => "arith.truncf",
            (Some((false, from)), Some((_, to)), ..) if from < to => sign("arith.extsi", "arith.extui"),
            (Some((false, _)), Some(_), ..) => "arith.trunci",
            _ => return value,
        };
        self.push(plain(name), &[value], to)
    }

    fn cast_to_complex(&mut self, value: usize, part: FloatType, is_unsigned: bool) -> usize {
        let convert = |body: &mut Self, value| body.cast(value, Type::Float(part), is_unsigned);
        let parts = match self.types[value] {
            Type::Complex(from) => {
                let parts = ["complex.re", "complex.im"]
                    .map(|name| self.push(plain(name), &[value], Type::Float(from)));
                parts.map(|value| convert(self, value))
            }
            _ => [convert(self, value), self.constant(0.0, Type::Float(part))],
        };
        self.push(plain("complex.create"), &parts, Type::Complex(part))
    }

    /// The body as a block, with new values. Its ops stand at `position`.
    pub fn build(self, values: &mut Values, position: Position) -> Block {
        let count = self.types.len() + 1 - self.ops.len();
        let name =
            |place: usize| if place < count { ["in", "out"][usize::from(place + 1 == count)] } else { "" };
        let all: Vec<_> =
            self.types.into_iter().enumerate().map(|(place, ty)| values.add_named(ty, name(place))).collect();
        let op = |((kind, operands), result): ((OpKind, Vec<usize>), usize)| {
            let operands: ValueList = operands.iter().map(|&operand| all[operand]).collect();
            Op { position, ..Op::new(kind, &operands, all.get(result..=result).unwrap_or_default()) }
        };
        Block { arguments: all[..count].into(), ops: self.ops.into_iter().zip(count..).map(op).collect() }
    }

    /// Whether a block is this body and says nothing more.
    pub fn is(&self, block: &Block, op: &View) -> bool {
        let all: Vec<_> =
            block.arguments.iter().chain(block.ops.iter().flat_map(|op| &op.results)).copied().collect();
        let same_op = |((kind, operands), found): (&(OpKind, Vec<usize>), &Op)| {
            same_kind(kind, &found.kind)
                && operands.iter().map(|&operand| all[operand]).eq(found.operands.iter().copied())
                && (found.attributes.is_empty() && found.location.is_none() && found.regions.is_empty())
        };
        all.iter().map(|&value| op.ty(value)).eq(&self.types)
            && self.ops.len() == block.ops.len()
            && self.ops.iter().zip(&block.ops).all(same_op)
    }
}

fn same_kind(left: &OpKind, right: &OpKind) -> bool {
    let properties = |kind: &OpKind| {
        let mut properties = Properties::new();
        (kind.definition().properties)(kind, &mut properties);
        properties
    };
    match (left, right) {
        (OpKind::Constant(op, literal), OpKind::Constant(other, value)) => (op, literal) == (other, value),
        _ => left.name() == right.name() && properties(left) == properties(right),
    }
}
