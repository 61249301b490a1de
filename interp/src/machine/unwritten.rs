//! The buffers that a parallel loop only reads. No access to them can race, so none need be recorded.

use affirun_ir::{Effect, Op, OpKind, ScfOp, Type, Value, Values};

use super::*;

impl<D: Domain> Machine<'_, D> {
    /// The allocations that an op which is about to run reads, and is sure to leave as they are.
    pub(super) fn unwritten_by(&self, op: &Op) -> Vec<AllocationId> {
        let mut uses = Uses {
            values: &self.stack.top.function.func.values,
            roots: Default::default(),
            outer: Vec::new(),
            carried: Vec::new(),
        };
        let mut is_plain = true;
        op.walk(&mut |op| is_plain &= uses.note(op));
        is_plain &= uses.carried.iter().all(|&(start, next)| uses.root(start) == uses.root(next));
        let allocation = |buffer| D::bits(self.stack.lanes(buffer)[Descriptor::ALLOCATION]).map(AllocationId);
        let touched = |is_written| {
            uses.outer.iter().filter(move |it| it.1 == is_written).filter_map(|it| allocation(it.0))
        };
        touched(false).filter(|read| is_plain && touched(true).all(|written| written != *read)).collect()
    }
}

struct Uses<'f> {
    values: &'f Values,
    /// For each buffer that is defined inside, the one from outside that it is a view of.
    roots: FxHashMap<Value, Option<Value>>,
    /// The buffers from outside that are touched, each with whether it is written.
    outer: Vec<(Value, bool)>,
    /// Each buffer that a loop starts with, and the one that it yields for it. They are taken to have one root.
    carried: Vec<(Value, Value)>,
}

impl Uses<'_> {
    fn root(&self, buffer: Value) -> Option<Value> {
        self.roots.get(&buffer).copied().unwrap_or(Some(buffer))
    }

    /// False if the op may reach memory in a way that is not followed here.
    fn note(&mut self, op: &Op) -> bool {
        let values = self.values;
        // Updating a tensor may write the buffer that it came from.
        let is_memory = |value: &&Value| matches!(values.ty(**value), Type::MemRef(_) | Type::Tensor(_));
        let is_buffer = |value: &Value| values.ty(*value).as_memref().is_some();
        match op.kind {
            OpKind::Scf(ScfOp::For { .. }) if op.results.iter().filter(is_memory).all(is_buffer) => {
                let (body, count) = (op.body(), op.results.len());
                let (starts, yielded) =
                    (&op.operands[op.operands.len() - count..], &body.ops[body.ops.len() - 1]);
                for at in (0..count).filter(|&at| is_buffer(&starts[at])) {
                    let root = self.root(starts[at]);
                    self.roots.extend([(body.arguments[1 + at], root), (op.results[at], root)]);
                    self.carried.push((starts[at], yielded.operands[at]));
                }
                return true;
            }
            OpKind::Scf(ScfOp::Yield) => return true,
            _ => {}
        }
        let buffers = smallvec::SmallVec::<[_; 4]>::from_iter(op.operands.iter().filter(is_memory));
        let mut is_plain = buffers.iter().all(|buffer| is_buffer(buffer))
            && op.regions.iter().all(|region| match &region.blocks[..] {
                [block] => !block.arguments.iter().any(|argument| is_memory(&argument)),
                blocks => blocks.is_empty(),
            });
        let mut root = None;
        op.effects(values, &mut |effect| match effect {
            Effect::Read(buffer) | Effect::Write(buffer) | Effect::Free(buffer) if is_buffer(&buffer) => {
                let used = self.root(buffer).map(|root| (root, !matches!(effect, Effect::Read(_))));
                self.outer.extend(used.filter(|used| !self.outer.contains(used)));
            }
            Effect::Allocate => root = Some(None),
            Effect::Forward if let ([source], []) = (&buffers[..], &op.regions[..]) => {
                root = Some(self.root(**source))
            }
            Effect::Escape(value) if !is_buffer(&value) => {}
            Effect::Forward | Effect::Ordered => {}
            _ => is_plain = false,
        });
        for &result in op.results.iter().filter(is_memory) {
            self.roots.insert(result, root.flatten());
            is_plain &= root.is_some();
        }
        is_plain
    }
}
