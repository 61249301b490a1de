//! Writes a nest out as `affine.if`, `affine.for` and `affine.parallel`.

use std::sync::Arc;

use affirun_ir::{
    AffineFor, AffineMap, AffineOp, AffineParallel, Block, Op, OpKind, Region, Value, ValueList,
};

use super::{Emitter, Level, derived};
use crate::analysis::{Bounds, Form, Loop, Nest, Node, Start};

impl<'a> Emitter<'_, 'a> {
    pub(super) fn nest(&mut self, nest: &Nest<'a>, out: &mut Vec<Op>) {
        let inits: ValueList =
            arguments(nest).map(|(_, init)| self.operand(init, nest.origin, out)).collect();
        let mut guard: Vec<_> = nest.guard.iter().map(|condition| self.algebra.resolve(condition)).collect();
        guard.retain(|condition| condition.as_constant().is_none_or(|constant| constant < 0));

        let results = if guard.is_empty() {
            self.loops(nest, 0, &inits, out)
        } else if guard.iter().any(|condition| condition.as_constant().is_some()) {
            inits
        } else {
            let (set, operands) = self.set(guard);
            let then = self.inner_block(nest, ValueList::new(), size(nest, 0), |this, out| {
                this.loops(nest, 0, &inits, out)
            });
            let otherwise =
                (!inits.is_empty()).then(|| self.inner_block(nest, ValueList::new(), 0, |_, _| inits));
            let results = self.results(nest);
            let mut op = derived(nest.origin, AffineOp::If(set), &operands, &results).with_region(then);
            if matches!(nest.origin.kind, OpKind::Affine(AffineOp::If(_))) {
                op.attributes.clone_from(&nest.origin.attributes);
            }
            out.push(op.with_region(Region { blocks: otherwise.into_iter().collect() }));
            results
        };
        nest.carried
            .iter()
            .zip(results)
            .for_each(|(carried, result)| self.bind(carried.result, Some(result)));
    }

    pub(super) fn results(&mut self, nest: &Nest) -> ValueList {
        nest.carried.iter().map(|carried| self.define_like(carried.result)).collect()
    }

    /// A block of about `size` ops that yields what `fill` gives.
    pub(super) fn inner_block(
        &mut self,
        nest: &Nest,
        arguments: ValueList,
        size: usize,
        fill: impl FnOnce(&mut Self, &mut Vec<Op>) -> ValueList,
    ) -> Block {
        let mut ops = Vec::with_capacity(size + 1);
        let yielded = self.scoped(Level::Nested, |this| fill(this, &mut ops));
        ops.push(derived(nest.origin, AffineOp::Yield, &yielded, &[]));
        Block { arguments, ops }
    }

    /// Writes the loops from `depth` on, and gives the carried values after them.
    fn loops(&mut self, nest: &Nest<'a>, depth: usize, inits: &[Value], out: &mut Vec<Op>) -> ValueList {
        let Some(range) = nest.band.get(depth).map(|range| range.resolved(self.algebra)) else {
            arguments(nest).zip(inits).for_each(|((argument, _), &init)| self.bind(argument, Some(init)));
            self.nodes(&nest.body, out);
            return nest.carried.iter().map(|carried| self.operand(carried.next, nest.origin, out)).collect();
        };
        match range.form {
            Form::Rolled => {}
            Form::Jammed => return self.jammed(nest, depth, &mut [Default::default()], &[], out),
            Form::Unrolled => {
                return (0..range.trips().unwrap_or(0)).fold(inits.into(), |inits: ValueList, trip| {
                    let at = [(range.iv, range.lower[0].clone().plus_times(&trip.into(), range.step))];
                    self.at_iteration(&at, |this| this.loops(nest, depth + 1, &inits, out))
                });
            }
        }
        let holds_one_nest =
            depth + 1 < nest.band.len() || nest.body.iter().filter(|node| node.has_loops()).count() <= 1;
        if range.trips() == Some(1)
            && holds_one_nest
            && !nest.has_reductions()
            && nest.body.iter().all(Node::can_be_copied)
        {
            let first = [(range.iv, range.lower[0].clone())];
            return self.at_iteration(&first, |this| {
                this.with_private_buffers(range.iv, out, |this, out| this.loops(nest, depth + 1, inits, out))
            });
        }

        let (kind, mut operands, ranges) = match range.parallel {
            true => self.parallel(nest, depth),
            false => {
                let ((lower, mut operands), (upper, more)) = (self.map(range.lower), self.map(range.upper));
                operands.extend(more);
                (AffineOp::For(AffineFor { lower, upper, step: range.step }), operands, 1)
            }
        };
        operands.extend_from_slice(inits);
        let ivs = nest.band[depth..][..ranges].iter().map(|range| range.iv);
        let block_arguments: ValueList = self.scoped(Level::Nested, |this| {
            let ivs: ValueList = ivs.map(|iv| this.define(iv)).collect();
            ivs.into_iter().chain(arguments(nest).map(|(argument, _)| this.define_like(argument))).collect()
        });
        let last_iv = nest.band[depth + ranges - 1].iv;
        let body =
            self.inner_block(nest, block_arguments.clone(), size(nest, depth + ranges), |this, out| {
                this.with_private_buffers(last_iv, out, |this, out| {
                    this.loops(nest, depth + ranges, &block_arguments[ranges..], out)
                })
            });
        let results = self.results(nest);
        let mut op = derived(range.origin, kind, &operands, &results).with_region(body);
        op.attributes.clone_from(&range.origin.attributes);
        out.push(op);
        results
    }

    /// One `affine.parallel` for as many loops from `depth` on as it can hold. Gives that number too.
    fn parallel(&mut self, nest: &Nest<'a>, depth: usize) -> (AffineOp, ValueList, usize) {
        let algebra = &*self.algebra;
        let mut ranges: Vec<Loop> = Vec::new();
        for range in nest.band[depth..].iter().map(|range| range.resolved(algebra)) {
            let is_outer = &mut |value| ranges.iter().any(|outer| outer.iv == value);
            let is_independent =
                range.bounds().all(|bound| !algebra.mentions(bound, is_outer) && !algebra.may_trap(bound));
            if ranges.last().is_some_and(|outer| {
                !range.parallel || !is_independent || self.private.contains_key(&outer.iv)
            }) {
                break;
            }
            ranges.push(range);
        }
        let mut bounds = |side: fn(&Loop) -> Bounds| -> (AffineMap, ValueList, Vec<u32>) {
            let (map, operands) = self.map(ranges.iter().flat_map(side));
            (map, operands, ranges.iter().map(|range| side(range).len() as u32).collect())
        };
        let (lower, mut operands, lower_groups) = bounds(|range| range.lower.clone());
        let (upper, more, upper_groups) = bounds(|range| range.upper.clone());
        operands.extend(more);
        let reductions = nest.carried.iter().filter_map(|carried| match carried.start {
            Start::Reduction(reduction) => Some(reduction),
            Start::Argument { .. } => None,
        });
        let steps = ranges.iter().map(|range| range.step).collect();
        let op = AffineParallel {
            lower,
            lower_groups,
            upper,
            upper_groups,
            steps,
            reductions: reductions.collect(),
        };
        (AffineOp::Parallel(Arc::new(op)), operands, ranges.len())
    }
}

/// The nodes that stand directly inside the first `depth` loops of a nest.
fn size(nest: &Nest, depth: usize) -> usize {
    if depth < nest.band.len() { 1 } else { nest.body.len() }
}

/// The nest's `iter_args`, each with its initial value.
pub(super) fn arguments(nest: &Nest) -> impl Iterator<Item = (Value, Value)> {
    nest.carried.iter().filter_map(|carried| match carried.start {
        Start::Argument { argument, init } => Some((argument, init)),
        Start::Reduction(_) => None,
    })
}
