//! Writes out a jammed loop: its iterations are copies that go through the body together, part by part.
//! They share the loops of some nests, and each gets its own copy of every other part.

use affirun_ir::{AffineFor, AffineOp, Op, Region, Value, ValueList};

use super::loops::arguments;
use super::{Emitter, Level, derived};
use crate::analysis::{Form, Linear, Loop, Nest, Node};

/// One iteration of the jammed loops.
#[derive(Clone, Default)]
pub(super) struct Copy {
    ivs: Vec<(Value, Linear)>,
    /// What the values of the tree have become in it.
    values: Vec<(Value, Option<Value>)>,
}

impl<'a> Emitter<'_, 'a> {
    /// Writes the loops from `depth` on once for all the copies. `inits` has the carried values of one copy
    /// after another, and so has the result.
    pub(super) fn jammed(
        &mut self,
        nest: &Nest<'a>,
        depth: usize,
        copies: &mut [Copy],
        inits: &[Value],
        out: &mut Vec<Op>,
    ) -> ValueList {
        let Some(range) = nest.band.get(depth).map(|range| range.resolved(self.algebra)) else {
            return self.jammed_body(nest, copies, inits, out);
        };
        if range.form != Form::Jammed {
            self.shared_loop(nest, range, inits, out, |this, inits, out| {
                this.jammed(nest, depth + 1, copies, inits, out)
            })
        } else {
            self.jam(nest, depth, range, copies, out);
            ValueList::new()
        }
    }

    fn jam(&mut self, nest: &Nest<'a>, depth: usize, range: Loop<'a>, copies: &[Copy], out: &mut Vec<Op>) {
        let factor = range.upper[0].constant();
        let full = |this: &mut Self, out: &mut Vec<Op>| {
            let at = |copy: &Copy, trip: i64| Copy {
                ivs: [&copy.ivs[..], &[(range.iv, trip.into())]].concat(),
                ..copy.clone()
            };
            let mut more: Vec<Copy> =
                copies.iter().flat_map(|copy| (0..factor).map(move |trip| at(copy, trip))).collect();
            this.jammed(nest, depth + 1, &mut more, &[], out)
        };
        if range.upper.len() == 1 {
            return drop(full(self, out));
        }
        // The last group may not be full, and then its iterations run in turn.
        let spare = range.upper[1].clone().plus(-factor);
        self.guarded(nest, spare.clone(), out, full);
        self.guarded(nest, spare.times(-1).plus(-1), out, |this, out| {
            this.shared_loop(nest, range.clone(), &[], out, |this, _, out| {
                this.jammed(nest, depth + 1, &mut copies.to_vec(), &[], out)
            })
        });
    }

    fn guarded(
        &mut self,
        nest: &Nest,
        condition: Linear,
        out: &mut Vec<Op>,
        fill: impl FnOnce(&mut Self, &mut Vec<Op>) -> ValueList,
    ) {
        let (set, operands) = self.set(vec![condition]);
        let then = self.inner_block(nest, ValueList::new(), 1, fill);
        out.push(
            derived(nest.origin, AffineOp::If(set), &operands, &[])
                .with_region(then)
                .with_region(Region::default()),
        );
    }

    fn shared_loop(
        &mut self,
        nest: &Nest<'a>,
        range: Loop<'a>,
        inits: &[Value],
        out: &mut Vec<Op>,
        fill: impl FnOnce(&mut Self, &[Value], &mut Vec<Op>) -> ValueList,
    ) -> ValueList {
        let ((lower, mut operands), (upper, more)) = (self.map(range.lower), self.map(range.upper));
        operands.extend(more.into_iter().chain(inits.iter().copied()));
        let carried = || nest.carried.iter().cycle().take(inits.len());
        let block_arguments: ValueList = self.scoped(Level::Nested, |this| {
            let iv = this.define(range.iv);
            [iv].into_iter().chain(carried().map(|carried| this.define_like(carried.result))).collect()
        });
        let body = self.inner_block(nest, block_arguments.clone(), nest.body.len(), |this, out| {
            fill(this, &block_arguments[1..], out)
        });
        let results: ValueList = carried().map(|carried| self.define_like(carried.result)).collect();
        let kind = AffineOp::For(AffineFor { lower, upper, step: range.step });
        let mut op = derived(range.origin, kind, &operands, &results).with_region(body);
        op.attributes.clone_from(&range.origin.attributes);
        out.push(op);
        results
    }

    fn jammed_body(
        &mut self,
        nest: &Nest<'a>,
        copies: &mut [Copy],
        inits: &[Value],
        out: &mut Vec<Op>,
    ) -> ValueList {
        let mut inits = inits.iter();
        self.in_each(copies, |this| {
            arguments(nest).for_each(|(argument, _)| this.bind(argument, inits.next().copied()))
        });
        for part in nest.parts() {
            match part {
                [Node::Nest(inner)] if inner.is_shared => {
                    let mut inits = Vec::new();
                    self.in_each(copies, |this| {
                        inits.extend(arguments(inner).map(|(_, init)| this.operand(init, inner.origin, out)))
                    });
                    let mut results = self.jammed(inner, 0, copies, &inits, out).into_iter();
                    self.in_each(copies, |this| {
                        inner.carried.iter().for_each(|carried| this.bind(carried.result, results.next()))
                    });
                }
                _ => self.in_each(copies, |this| this.nodes(part, out)),
            }
        }
        let mut nexts = ValueList::new();
        self.in_each(copies, |this| {
            nexts.extend(nest.carried.iter().map(|carried| this.operand(carried.next, nest.origin, out)))
        });
        nexts
    }

    /// Writes something for one copy after another.
    fn in_each(&mut self, copies: &mut [Copy], mut write: impl FnMut(&mut Self)) {
        for copy in copies {
            copy.values.iter().for_each(|&(value, new)| self.current[value.into()] = new);
            let outer = self.trail.replace(Vec::new());
            self.at_iteration(&copy.ivs, &mut write);
            let bound = std::mem::replace(&mut self.trail, outer).into_iter().flatten();
            copy.values.extend(bound.map(|value| (value, self.current[value.into()])));
        }
    }
}
