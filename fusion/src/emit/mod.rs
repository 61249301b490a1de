//! Writes the tree out as a new body for its function.
//!
//! A value that the algebra defines needs no op of its own: where no op has defined it, its definition
//! is folded into the subscript that uses it, or computed just before the op that needs it.

mod jam;
mod loops;
mod maps;
mod temporaries;

use affirun_ir::{AffineOp, Block, ConstantOp, Literal, Op, OpKind, Region, Type, Value, ValueList, Values};
use rustc_hash::FxHashMap;

use crate::analysis::{Algebra, Body, Linear, Memory, Node, ValueMap, value_map};
use crate::transform::{Contraction, Contractions, Shrunk};

/// The new body; `None` if some index overflowed on the way.
pub(crate) fn emit<'a>(
    bodies: &[Body<'a>],
    contractions: &Contractions<'a>,
    memory: &Memory<'a>,
    values: &mut Values,
    algebra: &mut Algebra,
) -> Option<Region> {
    let mut private: FxHashMap<Value, Vec<_>> = FxHashMap::default();
    for (&buffer, contraction) in contractions {
        if let Contraction::Shrunk(shrunk @ Shrunk { owner: Some(iv), .. }) = contraction {
            private.entry(*iv).or_default().push((memory.allocation(buffer)?, shrunk));
        }
    }
    let (current, defined) = (value_map(values), value_map(values));
    let mut emitter = Emitter {
        values,
        algebra,
        memory,
        contractions,
        trail: None,
        private,
        current,
        defined,
        level: Level::Top,
        on_demand: Vec::new(),
        has_branches: false,
        overflowed: false,
    };
    let blocks = bodies.iter().map(|body| emitter.body(body)).collect();
    let mut body = Region { blocks };
    if emitter.has_branches || bodies.len() > 1 {
        // A block may use a value that a later block defines, and that has been replaced since.
        let replaced =
            |value: Value| emitter.current[value.into()].filter(|_| emitter.defined[value.into()].is_none());
        body.walk_mut(&mut |op| {
            op.operands.iter_mut().for_each(|operand| *operand = replaced(*operand).unwrap_or(*operand))
        });
    }
    (!emitter.overflowed).then_some(body)
}

struct Emitter<'f, 'a> {
    values: &'f mut Values,
    algebra: &'f mut Algebra,
    memory: &'f Memory<'a>,
    contractions: &'f Contractions<'a>,
    /// The buffers that each parallel loop owns, by its induction variable.
    private: FxHashMap<Value, Vec<(&'a Op, &'f Shrunk)>>,
    /// What each value of the tree is in the new body.
    current: ValueMap<Option<Value>>,
    /// The values that have been bound in the present copy of a jammed body, if there is one.
    trail: Option<Vec<Value>>,
    /// Which values of the new body have been defined, and where.
    defined: ValueMap<Option<Level>>,
    level: Level,
    /// The values computed on demand, which are forgotten at the end of their block.
    on_demand: Vec<Value>,
    has_branches: bool,
    overflowed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    /// Directly in the function, where every value is a valid symbol.
    Top,
    Nested,
}

impl<'a> Emitter<'_, 'a> {
    /// A value keeps its id where it is first written out.
    fn define(&mut self, value: Value) -> Value {
        let new = if self.defined[value.into()].is_some() { self.values.duplicate(value) } else { value };
        self.defined[new.into()] = Some(self.level);
        self.bind(value, Some(new));
        new
    }

    fn bind(&mut self, value: Value, new: Option<Value>) {
        self.current[value.into()] = new;
        self.trail.iter_mut().for_each(|trail| trail.push(value));
    }

    fn define_like(&mut self, value: Value) -> Value {
        let new = self.values.duplicate(value);
        self.define(new)
    }

    fn is_absent(&self, value: Value) -> bool {
        self.current[value.into()].is_none() && self.algebra.is_defined(value)
    }

    fn operand(&mut self, value: Value, user: &Op, out: &mut Vec<Op>) -> Value {
        if !self.is_absent(value) {
            return self.current[value.into()].unwrap_or(value);
        }
        if let Some(same) = self.algebra.alias(value) {
            return self.operand(same, user, out);
        }
        let definition = self.algebra.value(value);
        if let Some(same) = definition.as_value() {
            return self.current[same.into()].unwrap_or(same);
        }
        let result = self.values.add_named(Type::Index, "at");
        self.define(result);
        out.push(match definition.as_constant() {
            Some(constant) => derived(
                user,
                OpKind::Constant(ConstantOp::Arith, Literal::Scalar(constant as u64)),
                &[],
                &[result],
            ),
            None => {
                let (map, operands) = self.map([definition]);
                derived(user, AffineOp::Apply(map), &operands, &[result])
            }
        });
        self.current[value.into()] = Some(result);
        self.on_demand.push(value);
        result
    }

    fn scoped<T>(&mut self, level: Level, write: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, mark) = (std::mem::replace(&mut self.level, level), self.on_demand.len());
        let result = write(self);
        self.on_demand.drain(mark..).for_each(|value| self.current[value.into()] = None);
        self.level = outer;
        result
    }

    /// Writes something out in place, with some induction variables standing for forms.
    fn at_iteration<T>(&mut self, ivs: &[(Value, Linear)], write: impl FnOnce(&mut Self) -> T) -> T {
        for (iv, form) in ivs {
            self.current[(*iv).into()] = None;
            self.algebra.define(*iv, form.clone());
        }
        let result = self.scoped(self.level, write);
        ivs.iter().for_each(|(iv, _)| self.algebra.undefine(*iv));
        result
    }

    fn body(&mut self, body: &Body<'a>) -> Block {
        self.block(body.block, |this, out| {
            this.nodes(&body.nodes, out);
            body.terminator.into_iter().for_each(|last| this.op(last, out));
        })
    }

    fn block(&mut self, original: &Block, fill: impl FnOnce(&mut Self, &mut Vec<Op>)) -> Block {
        let arguments = original.arguments.iter().map(|&argument| self.define(argument)).collect();
        let mut ops = Vec::with_capacity(original.ops.len());
        self.scoped(self.level, |this| fill(this, &mut ops));
        Block { arguments, ops }
    }

    fn nodes(&mut self, nodes: &[Node<'a>], out: &mut Vec<Op>) {
        for node in nodes {
            match node {
                Node::Op(op) => self.op(op, out),
                Node::Nest(nest) if nest.untouched => self.op(nest.origin, out),
                Node::Nest(nest) => self.nest(nest, out),
                Node::Region(op, bodies) => {
                    let mut bodies = bodies.iter();
                    self.copy(op, out, |this, _| this.body(bodies.next().expect("a body for each block")));
                }
                Node::LatestEnd(value, ends, origin) => self.latest_end(*value, ends, origin, out),
                Node::Same(load, same) => {
                    let same = self.operand(*same, load, out);
                    self.bind(load.results[0], Some(same));
                }
                Node::Fresh(_) => {}
            }
        }
    }

    fn op(&mut self, op: &'a Op, out: &mut Vec<Op>) {
        if matches!(op.kind, OpKind::Compute(..)) || !self.op_on_temporary(op, out) && !self.folded(op, out) {
            self.copy(op, out, |this, block| {
                this.block(block, |this, out| block.ops.iter().for_each(|op| this.op(op, out)))
            });
        }
    }

    fn copy(&mut self, op: &'a Op, out: &mut Vec<Op>, mut block: impl FnMut(&mut Self, &'a Block) -> Block) {
        let mut operands = ValueList::new();
        op.operands.iter().for_each(|&operand| operands.push(self.operand(operand, op, out)));
        let new = self.like(op, op.kind.clone(), operands, out);
        if !op.regions.is_empty() {
            self.has_branches |= op.regions.iter().any(|region| region.blocks.len() > 1);
            new.regions = self.scoped(Level::Nested, |this| {
                let region = |region: &'a Region| Region {
                    blocks: region.blocks.iter().map(|old| block(this, old)).collect(),
                };
                op.regions.iter().map(region).collect()
            });
        }
    }

    /// Writes an op that takes the place of `op`, and defines its results.
    fn like<'o>(
        &mut self,
        op: &Op,
        kind: impl Into<OpKind>,
        operands: ValueList,
        out: &'o mut Vec<Op>,
    ) -> &'o mut Op {
        let new = out.push_mut(Op::new(kind, &[], &[]));
        (new.operands, new.position, new.location) = (operands, op.position, op.location.clone());
        op.results.iter().for_each(|&result| new.results.push(self.define(result)));
        new.attributes.clone_from(&op.attributes);
        new
    }
}

/// A new op with the source location of `origin`.
#[inline(always)]
fn derived(origin: &Op, kind: impl Into<OpKind>, operands: &[Value], results: &[Value]) -> Op {
    let mut op = Op::new(kind, operands, results);
    (op.position, op.location) = (origin.position, origin.location.clone());
    op
}
