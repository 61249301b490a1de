//! Builds the tree of a function, and finds what its index values are.

use affirun_ir::{
    AffineExpr, AffineFor, AffineMap, AffineOp, AffineParallel, Block, IntegerSet, Op, OpKind, Reduction,
    Region, Type, Value, Values,
};

use super::indices::IndexReader;
use super::{Body, Bounds, Carried, Form, Loop, Nest, Node, Start};
use crate::analysis::{Algebra, Linear, Memory};

pub(crate) fn lift<'a>(
    body: &'a Region,
    values: &Values,
    memory: &Memory<'a>,
    algebra: &mut Algebra,
) -> Vec<Body<'a>> {
    let mut lifter = Lifter { values, memory, algebra, indices: IndexReader::default(), depth: 0 };
    let bodies = body.blocks.iter().map(|block| {
        let body = lifter.body(block);
        lifter.depth = 1;
        body
    });
    bodies.collect()
}

struct Lifter<'a, 'l> {
    values: &'l Values,
    memory: &'l Memory<'a>,
    algebra: &'l mut Algebra,
    indices: IndexReader,
    /// Zero in the function's entry block, whose values all later ops can see.
    depth: usize,
}

impl<'a> Lifter<'a, '_> {
    fn body(&mut self, block: &'a Block) -> Body<'a> {
        // A region of an unknown op may have no terminator. Unless its last op is a loop, it stays last anyway.
        let is_loop = |op: &Op| matches!(op.kind, OpKind::Affine(AffineOp::For(_) | AffineOp::Parallel(_)));
        let terminator = block.ops.last().filter(|last| !is_loop(last));
        let ops = &block.ops[..block.ops.len() - usize::from(terminator.is_some())];
        Body { block, nodes: ops.iter().map(|op| self.node(op)).collect(), terminator }
    }

    fn node(&mut self, op: &'a Op) -> Node<'a> {
        if op.regions.is_empty() {
            if op.results.first().is_some_and(|&result| *self.values.ty(result) == Type::Index) {
                self.indices.read(op, self.depth == 0, self.values, self.memory, self.algebra);
            }
            return Node::Op(op);
        }
        self.depth += 1;
        let header = match &op.kind {
            OpKind::Affine(AffineOp::For(range)) => self.sequential(op, range),
            OpKind::Affine(AffineOp::Parallel(ranges)) => self.parallel(op, ranges),
            OpKind::Affine(AffineOp::If(set)) => self.guarded(op, set),
            _ => None,
        };
        let node = match header {
            Some(nest) => Node::nest(self.fill(nest)),
            None => {
                let blocks = op.regions.iter().flat_map(|region| &region.blocks);
                Node::Region(op, blocks.map(|block| self.body(block)).collect())
            }
        };
        self.depth -= 1;
        node
    }

    fn fill(&mut self, mut nest: Nest<'a>) -> Nest<'a> {
        nest.body = self.body(nest.origin.body()).nodes;
        // An apply lives on in the algebra, and is written out again where it is needed.
        nest.body.retain(|node| match node {
            Node::Op(op @ Op { kind: OpKind::Affine(AffineOp::Apply(_)), .. }) => {
                !self.algebra.is_defined(op.results[0])
            }
            _ => true,
        });
        self.sink_constants(&mut nest);
        nest.absorb_inner_nest(self.algebra);
        while nest.band.len() > 1
            && let Some(once) = nest.band.iter().position(|range| range.trips() == Some(1))
        {
            let once = nest.band.remove(once);
            self.algebra.define(once.iv, once.lower[0].clone());
        }
        nest
    }

    /// Constants that stand between two loops would hide that the loops are perfectly nested.
    fn sink_constants(&self, nest: &mut Nest<'a>) {
        let is_constant = |node: &Node| matches!(node, Node::Op(Op { kind: OpKind::Constant(..), .. }));
        if let [constants @ .., Node::Nest(inner)] = &mut nest.body[..]
            && !constants.is_empty()
            && constants.iter().all(is_constant)
            && nest.carried.is_empty()
            && inner.carried.is_empty()
        {
            inner.body.splice(..0, constants.iter().cloned());
            inner.untouched = false;
            nest.body.drain(..nest.body.len() - 1);
        }
    }

    fn bounds(&self, exprs: &[AffineExpr], map: &AffineMap, operands: &[Value]) -> Option<Bounds> {
        let mut bounds = Bounds::new();
        for expr in exprs {
            bounds.push(self.algebra.expr(expr, map.dims, operands)?);
        }
        (!exprs.is_empty()).then_some(bounds)
    }

    /// An `affine.if` whose `else` does nothing but hand on values from outside.
    fn guarded(&self, op: &'a Op, set: &IntegerSet) -> Option<Nest<'a>> {
        let otherwise = match op.regions[1].blocks.first().map(|block| &block.ops[..]) {
            None => &[][..],
            Some([yielded]) => &yielded.operands,
            Some(_) => return None,
        };
        // The body has no arguments, and cannot see the results, so those can stand in.
        let starts =
            op.results.iter().zip(otherwise).map(|(&argument, &init)| Start::Argument { argument, init });
        let guard = conditions(set, &op.operands, self.algebra)?;
        // Guards are joined into one set, where none protects another from dividing by zero.
        if guard.iter().any(|condition| self.algebra.may_trap(condition)) {
            return None;
        }
        Some(Nest { guard, carried: carried(op, starts)?, ..Nest::empty(op) })
    }

    fn sequential(&self, op: &'a Op, range: &AffineFor) -> Option<Nest<'a>> {
        let [lower, upper, inits] = range.split(&op.operands);
        let (iv, arguments) = op.body().arguments.split_first()?;
        let starts = arguments.iter().zip(inits).map(|(&argument, &init)| Start::Argument { argument, init });
        let band = vec![Loop {
            iv: *iv,
            lower: self.bounds(&range.lower.results, &range.lower, lower)?,
            upper: self.bounds(&range.upper.results, &range.upper, upper)?,
            step: range.step,
            parallel: false,
            form: Form::Rolled,
            origin: op,
        }];
        Some(Nest { band, carried: carried(op, starts)?, ..Nest::empty(op) })
    }

    fn parallel(&self, op: &'a Op, ranges: &AffineParallel) -> Option<Nest<'a>> {
        // Taking the dimensions apart would regroup the terms of a floating-point reduction.
        let has_floats =
            op.results.iter().any(|&result| matches!(self.values.ty(result).lane(), Type::Float(_)));
        if ranges.steps.is_empty()
            || ranges.reductions.contains(&Reduction::Assign)
            || has_floats && ranges.steps.len() > 1
        {
            return None;
        }
        let (lower_operands, upper_operands) = op.operands.split_at(ranges.lower.inputs());
        let (mut lower, mut upper) = (&ranges.lower.results[..], &ranges.upper.results[..]);
        let band = op.body().arguments.iter().enumerate().map(|(dim, &iv)| {
            Some(Loop {
                iv,
                lower: self.bounds(
                    lower.split_off(..ranges.lower_groups[dim] as usize)?,
                    &ranges.lower,
                    lower_operands,
                )?,
                upper: self.bounds(
                    upper.split_off(..ranges.upper_groups[dim] as usize)?,
                    &ranges.upper,
                    upper_operands,
                )?,
                step: Some(ranges.steps[dim]).filter(|&step| step > 0)?,
                parallel: true,
                form: Form::Rolled,
                origin: op,
            })
        });
        let starts = ranges.reductions.iter().copied().map(Start::Reduction);
        Some(Nest { band: band.collect::<Option<_>>()?, carried: carried(op, starts)?, ..Nest::empty(op) })
    }
}

fn carried(op: &Op, starts: impl Iterator<Item = Start>) -> Option<Vec<Carried>> {
    let ends = op.body().ops.last()?.operands.iter().zip(&op.results);
    Some(starts.zip(ends).map(|(start, (&next, &result))| Carried { start, next, result }).collect())
}

/// Forms that are all non-negative exactly where the set holds.
pub(crate) fn conditions(set: &IntegerSet, operands: &[Value], algebra: &Algebra) -> Option<Vec<Linear>> {
    let mut conditions = Vec::new();
    for constraint in &*set.constraints {
        let linear = algebra.expr(&constraint.expr, set.dims, operands)?;
        conditions.extend(constraint.equality.then(|| linear.times(-1)));
        conditions.push(linear);
    }
    Some(conditions)
}
