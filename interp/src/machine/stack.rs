//! The calls in progress and their registers.

use std::ops::Range;

use affirun_ir::{AffineOp, Func, MemRefType, Op, OpKind, ScfOp, Type, Value};

use super::*;
use crate::observe::Whereabouts;

/// How many calls a [`Location`] lists.
const LISTED_FRAMES: usize = 32;

/// One call in progress.
#[derive(Clone, Copy)]
pub(crate) struct Activation<'p> {
    pub function: &'p Function<'p>,
    /// Where its registers begin.
    pub base: usize,
    /// The instruction being executed, and the one to follow it.
    pub at: usize,
    pub next: usize,
}

impl Activation<'_> {
    pub fn op(&self) -> OpId {
        self.function.code.ops[self.at].0
    }

    pub fn registers_of(&self, value: Value) -> Range<usize> {
        let registers = self.function.code.registers_of(value);
        self.base + registers.start..self.base + registers.end
    }
}

pub(crate) struct Stack<'p, D: Domain> {
    pub program: &'p Executable<'p>,
    pub top: Activation<'p>,
    pub callers: Vec<Activation<'p>>,
    pub registers: Vec<D::Scalar>,
}

impl<'p, D: Domain> Stack<'p, D> {
    #[inline]
    pub fn code(&self) -> &'p Code {
        &self.top.function.code
    }

    /// The instruction being executed.
    pub fn instruction(&self) -> Instruction {
        self.code().instructions[self.top.at]
    }

    /// What the instruction being executed loads or stores, if it belongs to a nest.
    pub fn element(&self) -> Option<&'p Element> {
        match self.instruction() {
            Instruction::Load(number) | Instruction::Store(number) => {
                Some(&self.code().elements[number as usize])
            }
            _ => None,
        }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> &'p Type {
        self.top.function.func.values.ty(value)
    }

    #[inline]
    pub fn is_tensor(&self, value: Value) -> bool {
        self.ty(value).as_tensor().is_some()
    }

    /// The type of a memref, or of the row-major buffer that could hold a tensor.
    #[inline]
    pub fn shaped(&self, value: Value) -> Option<&'p MemRefType> {
        self.ty(value).as_memref().or_else(|| self.code().tensors.get(&value))
    }

    #[inline]
    pub fn frame_mut(&mut self) -> &mut [D::Scalar] {
        &mut self.registers[self.top.base..]
    }

    #[inline]
    pub fn get(&self, value: Value) -> D::Scalar {
        self.registers[self.top.base + self.code().register(value) as usize]
    }

    #[inline]
    pub fn set(&mut self, value: Value, scalar: D::Scalar) {
        let register = self.top.base + self.code().register(value) as usize;
        self.registers[register] = scalar;
    }

    /// All the registers of a value.
    #[inline]
    pub fn lanes(&self, value: Value) -> &[D::Scalar] {
        &self.registers[self.top.registers_of(value)]
    }

    #[inline]
    pub fn lanes_mut(&mut self, value: Value) -> &mut [D::Scalar] {
        &mut self.registers[self.top.registers_of(value)]
    }

    /// Gives `to` the value of `from`, which is no tensor.
    pub fn assign(&mut self, to: Value, from: Value) {
        assert!(!self.is_tensor(from), "the holders of a tensor are counted");
        self.registers.copy_within(self.top.registers_of(from), self.top.registers_of(to).start);
    }

    /// The op being executed.
    pub fn here(&self) -> Here<'_, 'p, D> {
        Here { stack: self, in_body: false }
    }

    /// The loop being executed, at the start of its body.
    pub fn in_body(&self) -> Here<'_, 'p, D> {
        Here { stack: self, in_body: true }
    }

    /// Whether some nest in progress has left its first point. MLIR does not fix the order of those.
    pub fn is_past_first_point(&self) -> bool {
        self.callers.iter().rev().take(LISTED_FRAMES).chain([&self.top]).any(|activation| {
            let around = |id: &OpId| self.program.site(*id).innermost_loop;
            let loops = std::iter::successors(around(&activation.op()), around);
            let mut variables =
                loops.filter_map(|id| self.program.site(id).nest).flat_map(|nest| nest.variables());
            variables.any(|variable| D::index(self.registers[activation.base + variable as usize]) > 0)
        })
    }

    /// Each induction variable around an activation's op with its loop and value, outermost first.
    /// Those of a nest are no values of the function.
    fn loops(&self, activation: &Activation<'p>, in_body: bool) -> Vec<(&'p Op, Option<Value>, i64)> {
        let around = |id: &OpId| self.program.site(*id).innermost_loop;
        let instruction = activation.function.code.instructions[activation.at];
        let in_body = in_body || matches!(instruction, Instruction::Load(_) | Instruction::Store(_));
        let innermost = if in_body { Some(activation.op()) } else { around(&activation.op()) };
        let (types, mut loops) = (&activation.function.func.values, Vec::new());
        for &Site { op, nest, .. } in std::iter::successors(innermost, around).map(|id| self.program.site(id))
        {
            let bits = |register: u32| D::index(self.registers[activation.base + register as usize]);
            let arguments = &op.body().arguments[..];
            let (variables, unsigned) = match (&op.kind, nest) {
                (_, Some(nest)) => {
                    loops.extend(nest.variables().rev().map(|variable| (op, None, bits(variable))));
                    continue;
                }
                (OpKind::Affine(AffineOp::For(_)), _) => (&arguments[..1], false),
                (OpKind::Scf(ScfOp::For { unsigned }), _) => (&arguments[..1], *unsigned),
                _ => (arguments, false),
            };
            for &variable in variables.iter().rev() {
                let Some(format) = Format::of(types.ty(variable)) else { continue };
                let bits = bits(activation.function.code.register(variable));
                loops.push((op, Some(variable), if unsigned { bits } else { format.signed(bits as u64) }));
            }
        }
        loops.reverse();
        loops
    }

    fn describe(&self, activation: &Activation<'p>, in_body: bool) -> Frame {
        let function = activation.function;
        let named = |(depth, (op, variable, value)): (usize, (&Op, Option<Value>, i64))| LoopValue {
            name: variable
                .and_then(|it| function.func.values.name(it))
                .map_or_else(|| format!("iv{depth}"), String::from),
            position: op.position,
            value,
        };
        Frame {
            function: function.name.clone(),
            in_stub: function.scope == Scope::STUBS,
            op: activation.op(),
            position: self.program.op(activation.op()).position,
            loops: self.loops(activation, in_body).into_iter().enumerate().map(named).collect(),
        }
    }
}

pub(crate) struct Here<'s, 'p, D: Domain> {
    stack: &'s Stack<'p, D>,
    in_body: bool,
}

impl<D: Domain> Whereabouts for Here<'_, '_, D> {
    fn id(&self) -> OpId {
        self.stack.top.op()
    }

    fn op(&self) -> &Op {
        self.stack.program.op(self.id())
    }

    fn func(&self) -> &Func {
        self.stack.top.function.func
    }

    fn loop_values(&self) -> Vec<i64> {
        self.stack.loops(&self.stack.top, self.in_body).into_iter().map(|(_, _, value)| value).collect()
    }

    fn bits(&self, value: Value) -> Option<u64> {
        let in_function = value.index() < self.func().values.len();
        D::bits(*in_function.then(|| self.stack.lanes(value))?.first()?)
    }

    fn location(&self) -> Location {
        let top = self.stack.describe(&self.stack.top, self.in_body);
        let callers = self.stack.callers.iter().rev().map(|caller| self.stack.describe(caller, false));
        Location { frames: [top].into_iter().chain(callers).take(LISTED_FRAMES).collect() }
    }
}
