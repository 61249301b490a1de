//! Interchanges a loop with the reduction inside it, where statements stand between the two.
//!
//! `for j { a; for k { b }; c }` becomes `for j { a }; for k { for j { b } }; for j { c }`. Each entry of
//! `iter_args` gets a buffer with a cell for each iteration of the outer loops, which contraction then
//! shrinks to a row.

use affirun_ir::{AffineMap, AffineOp, MemRefOp, Op, OpKind, Type, Value};

use super::{MAX_NODES, Scheduler, best_blocking};
use crate::analysis::cost::{Machine, iterations, levels};
use crate::analysis::{Carried, Nest, Node, ScopeId, Start};
use crate::remark::{Change, Cycles};

impl<'a> Scheduler<'_, '_, 'a> {
    pub(super) fn split(
        &mut self,
        nest: &mut Nest<'a>,
        scope: ScopeId,
        around: &mut [Vec<Node<'a>>; 2],
    ) -> Option<()> {
        let at = nest.body.iter().position(Node::is_loop)?;
        let (first, [Node::Nest(inner), last @ ..]) = nest.body.split_at(at) else { return None };
        let is_plain = first.iter().chain(last).all(|node| matches!(node, Node::Op(_)))
            && nest.body.iter().all(Node::can_be_copied)
            && nest.body.len() + inner.body.len() <= MAX_NODES
            && nest.band.iter().all(|range| !range.parallel)
            && self.is_uniform(nest, inner);
        is_plain.then_some(())?;
        let cycles = self.price_split(nest, inner, scope).filter(|&cycles| self.pays(cycles))?;
        let constants = self.shared_constants(first, inner, last)?;
        let shape = if inner.carried.is_empty() { None } else { Some(self.accumulator_shape(nest, inner)?) };
        let range = nest.band.last()?.clone();
        (self.are_independent(std::slice::from_ref(&range), range.iv)
            && self.may_sink(nest, nest.band.len() - 1, scope))
        .then_some(())?;

        self.note(nest, vec![Change::Split(self.name(&range))], Some(cycles));
        let has_first = first.len() > constants.len() || !inner.carried.is_empty();
        let mut parts = [first.to_vec(), constants.clone(), constants];
        let mut updates = Vec::new();
        for &Carried { start, next, result } in &inner.carried {
            let (Start::Argument { argument, init }, (extents, sizes)) = (start, shape.as_ref()?) else {
                return None;
            };
            let ty = Type::memref(extents.clone(), self.editor.values.ty(result).clone());
            let (row, origin) = (self.editor.values.add_named(ty, "row"), inner.origin);
            let (editor, map) = (&*self.editor, AffineMap::identity(nest.band.len() as u32));
            let at = |first: &[Value]| {
                first.iter().copied().chain(nest.band.iter().map(|range| range.iv)).collect::<Vec<_>>()
            };
            let load =
                |value| Node::Op(editor.op(origin, AffineOp::Load(map.clone()), &at(&[row]), &[value]));
            let store =
                |value| Node::Op(editor.op(origin, AffineOp::Store(map.clone()), &at(&[value, row]), &[]));
            around[0].push(Node::Op(editor.op(origin, MemRefOp::Alloc, sizes, &[row])));
            around[1].push(Node::Op(editor.op(origin, MemRefOp::Dealloc, &[row], &[])));
            parts[0].push(store(init));
            parts[1].push(load(argument));
            updates.push(store(next));
            parts[2].push(load(result));
        }
        parts[1].extend(inner.body.iter().cloned().chain(updates));
        parts[2].extend_from_slice(last);

        let bands = [Vec::new(), inner.band.clone(), Vec::new()];
        let is_needed = [has_first, true, !last.is_empty()];
        let nests = parts.into_iter().zip(bands).zip(is_needed).filter(|(_, needed)| *needed).map(
            |((body, mut band), _)| {
                band.push(range.clone());
                Node::nest(Nest { band, body, untouched: false, ..Nest::empty(range.origin) })
            },
        );
        nest.body = nests.collect();
        nest.band.pop();
        self.history.merged.extend(nest.band.last().map(|range| range.iv));
        self.done.has_grown = true;
        Some(())
    }

    /// Compares the two orders, each with its loops jammed.
    fn price_split(&mut self, nest: &Nest<'a>, inner: &Nest<'a>, scope: ScopeId) -> Option<Cycles> {
        let around = self.editor.space.enter_nest(nest, scope);
        let inside = self.editor.space.enter_nest(inner, around);
        let mut order = levels(self.editor.space, inside);
        let (statements, at) =
            (self.editor.estimator(self.machine).statements(inner), order.len() - inner.band.len() - 1);
        let jammable = vec![true; inner.band.len() + usize::from(nest.band.len() > 1)];
        let before = best_blocking(&self.machine, &statements, &order, &jammable, false).1;
        let element = inner
            .carried
            .iter()
            .filter_map(|carried| self.editor.values.ty(carried.result).bytes(None))
            .max();
        let statements =
            statements.with_accumulators(&order[at], nest.band.last()?.iv, element.unwrap_or(0) as f64);
        let extra = iterations(&order[..=at]) / 4.0
            + iterations(&levels(self.editor.space, scope))
                * inner.carried.len() as f64
                * Machine::ALLOCATION;
        order[at..].rotate_left(1);
        Some(Cycles(
            before,
            extra
                + statements.doubt(&self.machine, &order).sqrt()
                    * best_blocking(&self.machine, &statements, &order, &jammable, false).1,
        ))
    }

    /// The constants among the first nodes, if no other value of theirs is used later, except to start `iter_args`.
    fn shared_constants(&self, first: &[Node<'a>], inner: &Nest, last: &[Node]) -> Option<Vec<Node<'a>>> {
        let (constants, others): (Vec<Node>, Vec<Node>) = first
            .iter()
            .cloned()
            .partition(|node| matches!(node, Node::Op(Op { kind: OpKind::Constant(..), .. })));
        let defined: Vec<Value> = others.iter().flat_map(Node::results).collect();
        let mut is_used = inner.carried.iter().any(|carried| defined.contains(&carried.next));
        for node in inner.body.iter().chain(last) {
            node.uses(&self.editor.space.algebra, &mut |value| is_used |= defined.contains(&value));
        }
        (!is_used).then_some(constants)
    }

    /// The shape of a buffer that the band's induction variables index, and its dynamic sizes.
    fn accumulator_shape(&self, nest: &Nest, inner: &Nest) -> Option<(Vec<Option<i64>>, Vec<Value>)> {
        let (algebra, mut sizes) = (&self.editor.space.algebra, Vec::new());
        inner
            .carried
            .iter()
            .all(|carried| self.editor.values.ty(carried.result).bits().is_some())
            .then_some(())?;
        let extents = nest.band.iter().map(|range| {
            let range = range.resolved(algebra);
            let ([lower], [upper], 1) = (&range.lower[..], &range.upper[..], range.step) else { return None };
            (0..=8).contains(&lower.as_constant()?).then_some(())?;
            if let Some(size) = upper.as_constant() {
                return (size > 0).then_some(Some(size));
            }
            // A loop may end below zero, but a buffer may not.
            let size = upper.as_value().filter(|&size| algebra.confinement(size).is_non_negative())?;
            sizes.push(size);
            Some(None)
        });
        let extents: Vec<Option<i64>> = extents.collect::<Option<_>>()?;
        let cells = extents.iter().flatten().try_fold(1_i64, |cells, &size| cells.checked_mul(size));
        cells.is_some_and(|cells| cells < 1 << 32).then_some((extents, sizes))
    }
}
