//! Nests: the loops of a plan, and what stands at each of their levels.

use std::sync::Arc;

use affirun_ir::{
    AffineFor, AffineMap, AffineOp, AffineParallel, Op, OpKind, Reduction, Region, Type, Value, ValueList,
};
use smallvec::SmallVec;

use super::Generator;
use super::access::{Access, race_free};
use super::alias::ALIAS;
use super::function::{BufferId, Place, Storage};
use super::index::{Index, Span};
use super::plan::{Loop, PLAN, Plan};
use super::statement::{STATEMENT, Site};
use crate::Feature;

/// How many bytes [`Generator::nest`] takes.
pub(super) const NEST: usize = INPUT + ALIAS + PLAN + LAYOUT + 3 * STATEMENT;
const INPUT: usize = 24;
const LAYOUT: usize = 32;

/// What a nest has beside the one statement in its innermost loop.
struct Shape {
    plan: Plan,
    last: bool,
    /// The depth of the outermost loop that carries a value.
    carry: Option<usize>,
    /// Whether a nest that carries a value also stores it at each step.
    stores_carried: bool,
    second_store: bool,
    /// Something beside the loop of this depth.
    side: Option<(usize, Side)>,
    /// The depth of a call, which follows all else in its block.
    call: Option<usize>,
    /// The depths of the loops that are to be parallel if they can.
    parallel: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    StatementBefore,
    StatementAfter,
    SecondLoop,
}

impl Generator<'_> {
    /// Adds a nest. What the `last` one of a scope writes, the caller sees.
    pub(super) fn nest(&mut self, last: bool) {
        self.section(NEST, |this| {
            let numbered = this.function.loops.len();
            let input = this.section(INPUT, Self::nest_input);
            let input = this.perhaps_alias(input, 25);
            let plan = this.plan(input);
            let shape = this.section(LAYOUT / 2, |this| this.shape(plan, last));
            this.touches.clear();
            this.last_store = None;
            this.block(&shape, 0, None);
            this.function.loops.truncate(numbered);
            this.function.last_read = Some(input);
            while let Some(id) = this.unfinished.pop() {
                this[id].live = true;
            }
        });
    }

    /// The buffer that a nest walks over: as a rule what the last one wrote.
    fn nest_input(&mut self) -> BufferId {
        let live = |id: Option<BufferId>| id.filter(|&id| self[id].live);
        let (written, read) = (live(self.function.last_written), live(self.function.last_read));
        // A sibling would leave a temporary unread, unless a later nest goes back to it.
        let strands =
            written.is_some_and(|id| !self[id].observed) && !self.choices.enabled(Feature::Diamonds);
        let sibling = if strands { 10 } else { 55 };
        let way = self.choices.first_wanted(&[(Feature::Siblings, sibling), (Feature::Diamonds, 20)]);
        let any = self.pick(|_, _| true);
        let stranger = self.choices.chance(4);
        // A single cell is no shape to walk over. It comes in as a second operand.
        let written = written.map(|id| read.filter(|_| self[id].defined.is_empty()).unwrap_or(id));
        match (way, written, read, any) {
            (_, None, Some(first), _) => first,
            (Some(way @ Feature::Siblings), _, Some(input), _)
            | (Some(way @ Feature::Diamonds), _, _, Some(input)) => {
                self.choices.note(way);
                input
            }
            (_, Some(input), ..) if !stranger => input,
            _ => self.first_input(),
        }
    }

    fn shape(&mut self, plan: Plan, last: bool) -> Shape {
        let (choices, loops) = (&mut self.choices, plan.loops.len());
        let carry = choices.below(loops);
        let carry = choices.takes(Feature::IterArgs, if last { 60 } else { 40 }).then_some(carry);
        let stores_carried = choices.chance(35);
        let second_store = choices.wants(Feature::SeveralStores, 40) && carry.is_none();
        let side = choices.one_of(&[Side::StatementBefore, Side::StatementAfter, Side::SecondLoop]);
        let side = (1 + choices.below(loops - 1), side);
        let side = (choices.wants(Feature::ImperfectNests, 55) && loops > 1).then_some(side);
        let call = 1 + choices.below(loops);
        let call = choices.takes(Feature::CallsInLoops, 40).then_some(call);
        let parallel = choices.one_of(&[u8::MAX, u8::MAX, u8::MAX, 1, 2]);
        let parallel = if choices.wants(Feature::Parallel, 75) { parallel } else { 0 };
        Shape { plan, last, carry, stores_carried, second_store, side, call, parallel }
    }

    /// Fills the block that has `depth` loops around it, and gives the next value of `carried`.
    fn block(&mut self, shape: &Shape, depth: usize, carried: Option<Value>) -> Option<Value> {
        let site = Site::new(&shape.plan, depth, shape.last);
        let next = if depth < shape.plan.loops.len() {
            self.around_loop(shape, &site, carried)
        } else {
            self.innermost(shape, &site, carried)
        };
        if shape.call == Some(depth) {
            self.section(LAYOUT / 2, |this| this.call_in_loop(&site.coordinates));
        }
        next
    }

    fn innermost(&mut self, shape: &Shape, site: &Site, carried: Option<Value>) -> Option<Value> {
        let Some(total) = carried else {
            self.statement(site);
            if shape.second_store {
                self.choices.note(Feature::SeveralStores);
                self.statement(site);
            }
            return None;
        };
        self.section(STATEMENT, |this| {
            let term = this.expression(site);
            let next = this.accumulate(total, term);
            if shape.stores_carried {
                let stored = this.choices.one_of(&[term, next, total]);
                this.assign(site, stored);
            }
            Some(next)
        })
    }

    fn around_loop(&mut self, shape: &Shape, site: &Site, carried: Option<Value>) -> Option<Value> {
        let depth = site.depth;
        let side = shape.side.filter(|&(at, _)| at == depth).map(|(_, side)| side);
        if side.is_some() {
            self.choices.note(Feature::ImperfectNests);
        }
        if side == Some(Side::StatementBefore) {
            self.statement(site);
        }
        let next = if shape.carry == Some(depth) {
            let total = self.reduce(shape, depth);
            self.use_result(site, total, side == Some(Side::SecondLoop));
            None
        } else {
            self.affine_loop(
                &shape.plan.loops[depth],
                carried,
                shape.parallel >> depth & 1 == 1,
                |this, carried| this.block(shape, depth + 1, carried),
            )
        };
        match side {
            Some(Side::StatementAfter) => self.statement(site),
            Some(Side::SecondLoop) => self.second_loop(shape, depth),
            _ => {}
        }
        next
    }

    /// Adds the loop at which a carried value starts, and gives its result.
    fn reduce(&mut self, shape: &Shape, depth: usize) -> Value {
        let (each, element) = (&shape.plan.loops[depth], self.element.clone());
        // Only integers add up to the same in every order, and a body that only loads has no races.
        let only_loads = depth + 1 == shape.plan.loops.len() && shape.call != Some(depth + 1);
        if shape.parallel != 0 && only_loads && matches!(element, Type::Int(_)) {
            let (opened, variable) = self.open_loop(each);
            let term = self.expression(&Site::new(&shape.plan, depth + 1, false));
            let term = self.convert(term, &element);
            let body = self.function.close(opened, &[variable], Op::new(AffineOp::Yield, &[term], &[]));
            let total = self.function.values.add_named(element, "total");
            self.push_parallel(each, body, &[total]);
            return total;
        }
        let start = self.function.scalars.last().copied().filter(|_| depth > 0 && shape.stores_carried);
        let start = start.unwrap_or_else(|| self.function.constant(&element, 1.0));
        let total =
            self.affine_loop(each, Some(start), false, |this, carried| this.block(shape, depth + 1, carried));
        total.expect("a loop that carries a value has a result")
    }

    fn use_result(&mut self, site: &Site, total: Value, used_next: bool) {
        if site.depth == 0 && self.function.scope == 0 {
            self.function.results.push(total);
        } else if !(used_next && self.choices.chance(50)) {
            self.assign(site, total);
        }
        self.function.scalars.push(total);
    }

    /// Repeats the loops from `depth` on, around a statement that reads what the first ones just wrote.
    fn second_loop(&mut self, shape: &Shape, depth: usize) {
        let mut plan = shape.plan.clone();
        if let Some(written) =
            self.last_store.take().filter(|written| written.lanes == plan.lanes && shape.carry.is_none())
        {
            (plan.input, plan.subscripts) = (written.buffer, written.subscripts);
            plan.taps.clear();
        }
        self.perfect_nest(&plan.loops[depth..], &mut |this| {
            this.statement(&Site::new(&plan, plan.loops.len(), shape.last));
        });
    }

    fn perfect_nest(&mut self, loops: &[Loop], body: &mut dyn FnMut(&mut Self)) {
        let Some((outer, inner)) = loops.split_first() else { return body(self) };
        self.affine_loop(outer, None, false, |this, _| {
            this.perfect_nest(inner, body);
            None
        });
    }

    fn open_loop(&mut self, each: &Loop) -> (usize, Value) {
        let name = ["i", "j", "k", "l", "p", "q"][self.function.nesting() % 6];
        let variable = self.function.values.add_named(Type::Index, name);
        self.function.loops[each.number as usize] = Some(variable);
        (self.function.open(), variable)
    }

    /// Adds a loop. `body` is given the carried value, if there is one, and gives the next.
    pub(super) fn affine_loop(
        &mut self,
        each: &Loop,
        start: Option<Value>,
        parallel: bool,
        body: impl FnOnce(&mut Self, Option<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let (touched, (opened, variable)) = (self.touches.len(), self.open_loop(each));
        let mut like_start =
            |name| start.map(|start| self.function.values.add_named(self.function.ty(start), name));
        let (carried, result) = (like_start("acc"), like_start("total"));
        let next = body(self, carried);
        let arguments: SmallVec<[Value; 2]> = [variable].into_iter().chain(carried).collect();
        let body = self.function.close(opened, &arguments, Op::new(AffineOp::Yield, next.as_slice(), &[]));
        if parallel && start.is_none() && race_free(&self.touches[touched..], each.number) {
            self.push_parallel(each, body, &[]);
            return None;
        }
        let ([lower, upper], mut operands) = self.bounds(each);
        operands.extend(start);
        let op =
            Op::new(AffineOp::For(AffineFor { lower, upper, step: each.step }), &operands, result.as_slice());
        self.function.push(Place::Here, op.with_region(body));
        result
    }

    fn bounds(&mut self, each: &Loop) -> ([AffineMap; 2], ValueList) {
        let (lower, mut operands) = self.function.map(each.lower.iter().cloned());
        let (upper, more) = self.function.map(each.upper.iter().cloned());
        operands.extend(more);
        ([lower, upper], operands)
    }

    fn push_parallel(&mut self, each: &Loop, body: Region, sums: &[Value]) {
        self.choices.note(Feature::Parallel);
        let ([lower, upper], operands) = self.bounds(each);
        let parallel = AffineParallel {
            lower_groups: vec![lower.results.len() as u32],
            upper_groups: vec![upper.results.len() as u32],
            lower,
            upper,
            steps: vec![each.step],
            reductions: vec![Reduction::AddI; sums.len()],
        };
        let mut op = Op::new(AffineOp::Parallel(Arc::new(parallel)), &operands, sums).with_region(body);
        // Both forms should occur, and the parity of the loop's number is as good a coin as any.
        if each.number.is_multiple_of(2) {
            absorb_inner_parallel(&mut op);
        }
        self.function.push(Place::Here, op);
    }

    /// Makes sure that no cell of a new temporary is read before it is written, now that the store to
    /// `target` is known. It writes the cells of `written`, after reading at the offsets `reads`, if any.
    pub(super) fn initialise(
        &mut self,
        site: &Site,
        target: &Access,
        written: &[Span],
        reads: Option<&[i64]>,
    ) {
        let id = target.buffer;
        if !matches!(self[id].storage, Storage::Heap(_) | Storage::Stack) {
            return;
        }
        let value = self.function.constant(&self[id].element.clone(), self.choices.one_of(&[1.0, 2.0, 29.0]));
        let (nest, touched) = (self.function.suspend(), self.touches.len());
        let ascends = |index: &Index| index.is_loop() && index.span.length().least() >= 0;
        let defined = match (reads, written) {
            _ if !site.covers(target) => None,
            (None, _) => Some(written.into()),
            (Some(&[lag @ ..0]), &[span]) if target.lanes == 1 && ascends(&target.subscripts[0]) => {
                for cell in span.start + lag..span.start {
                    self.store(
                        value,
                        &Access {
                            buffer: id,
                            subscripts: [Index::constant(cell)].into_iter().collect(),
                            lanes: 1,
                        },
                    );
                }
                Some([span.trim(lag, 0)].into_iter().collect())
            }
            _ => None,
        };
        if let Some(defined) = defined {
            self[id].filled = self[id].defined == defined;
            (self[id].defined, self[id].live) = (defined, false);
            self.unfinished.push(id);
        } else {
            let plan = self.sweep(id);
            let cell = Access { buffer: id, subscripts: plan.subscripts.clone(), lanes: 1 };
            self.perfect_nest(&plan.loops, &mut |this| this.store(value, &cell));
        }
        self.function.resume(nest);
        self.touches.truncate(touched);
    }
}

/// Makes one loop of two dimensions from a parallel loop that holds nothing but another, if all their
/// bounds are constant.
fn absorb_inner_parallel(outer: &mut Op) {
    let (OpKind::Affine(AffineOp::Parallel(first)), [inner, _]) = (&outer.kind, &outer.body().ops[..]) else {
        return;
    };
    let OpKind::Affine(AffineOp::Parallel(second)) = &inner.kind else { return };
    if !(outer.operands.is_empty() && inner.operands.is_empty() && inner.results.is_empty()) {
        return;
    }
    let join =
        |a: &AffineMap, b: &AffineMap| AffineMap::new(0, 0, a.results.iter().chain(&*b.results).cloned());
    let both = AffineParallel {
        lower: join(&first.lower, &second.lower),
        upper: join(&first.upper, &second.upper),
        lower_groups: [&first.lower_groups[..], &second.lower_groups].concat(),
        upper_groups: [&first.upper_groups[..], &second.upper_groups].concat(),
        steps: [&first.steps[..], &second.steps].concat(),
        reductions: Vec::new(),
    };
    outer.kind = AffineOp::Parallel(Arc::new(both)).into();
    let body = outer.body_mut();
    let inner = std::mem::take(body.ops[0].body_mut());
    body.arguments.extend(inner.arguments);
    body.ops = inner.ops;
}
