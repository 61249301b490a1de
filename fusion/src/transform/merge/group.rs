//! Nests that are to become one loop.

use std::collections::VecDeque;

use affirun_ir::{Type, Value, Values};

use super::LONG_LOOP;
use super::axis::Axis;
use super::search::Plan;
use crate::analysis::{
    Access, Algebra, Carried, Linear, Loop, Nest, Node, ScopeId, Space, Start, Summary, proves_non_negative,
};
use crate::transform::Editor;

pub(super) struct Group<'a> {
    /// In the order in which they run within an iteration.
    pub nests: VecDeque<Box<Nest<'a>>>,
    pub shape: Shape<'a>,
}

/// All that decides whether a group lines up with another.
pub(super) struct Shape<'a> {
    pub axis: Axis,
    pub summary: Summary<'a>,
    /// One for each nest.
    pub members: VecDeque<Member<'a>>,
    pub parallel: bool,
    /// The resolved guard of the first nest.
    pub guard: Vec<Linear>,
    /// Whether all its nests have the same range and guard.
    pub uniform: bool,
    pub innermost: bool,
    pub carries: bool,
    pub reduces: bool,
}

pub(super) struct Member<'a> {
    /// Its iteration `i` runs at the group's iteration `i + shift`.
    pub shift: i64,
    pub outer: ScopeId,
    pub accesses: Vec<Access<'a>>,
}

impl<'a> Shape<'a> {
    /// The shape of a nest that has `depth` loops in its band, of which `outer` is the first.
    pub fn new(
        space: &Space<'a>,
        nest: &Nest,
        depth: usize,
        outer: ScopeId,
        accesses: Vec<Access<'a>>,
    ) -> Self {
        let (range, _) = space.range(outer);
        Self {
            axis: Axis::new(range),
            summary: Summary::new(space, &accesses, outer),
            members: VecDeque::from([Member { shift: 0, outer, accesses }]),
            parallel: range.parallel,
            guard: nest.guard.iter().map(|condition| space.algebra.resolve(condition)).collect(),
            uniform: true,
            innermost: depth == 1 && !nest.has_inner_loops(),
            carries: !nest.carried.is_empty(),
            reduces: nest.has_reductions(),
        }
    }

    /// Whether its iterations may run in any order.
    pub fn is_unordered(&self, space: &Space, scope: ScopeId) -> bool {
        self.parallel || !self.carries && self.summary.is_parallel(space, self.axis.step, scope)
    }

    pub fn has_long_guarded_loop(&self) -> bool {
        self.innermost
            && !self.uniform
            && self.axis.fixed_length().is_some_and(|length| length / self.axis.step >= LONG_LOOP)
    }
}

impl<'a> Group<'a> {
    pub fn new(space: &Space<'a>, nest: Box<Nest<'a>>, outer: ScopeId, accesses: Vec<Access<'a>>) -> Self {
        Self {
            shape: Shape::new(space, &nest, nest.band.len(), outer, accesses),
            nests: VecDeque::from([nest]),
        }
    }

    pub fn len(&self) -> usize {
        self.nests.len()
    }

    /// Joins an earlier and a later group. The smaller is moved into the larger's count of iterations.
    pub fn join(mut groups: [Box<Self>; 2], plan: Plan<'a>, algebra: &mut Algebra) -> Box<Self> {
        for (group, variant) in groups.iter_mut().zip(plan.variants) {
            if let Some(variant) = variant {
                variant.adopt(group, algebra);
            }
        }
        let [earlier, later] = groups;
        let alignment = plan.alignment;
        let appends = later.len() <= earlier.len();
        let (mut kept, moved, shift, axis) = match appends {
            true => (earlier, *later, alignment.shift, alignment.axis),
            false => (later, *earlier, -alignment.shift, alignment.axis.shifted(-alignment.shift)),
        };
        let members =
            moved.shape.members.into_iter().map(|member| Member { shift: member.shift + shift, ..member });
        if appends {
            kept.nests.extend(moved.nests);
            kept.shape.members.extend(members);
        } else {
            moved.nests.into_iter().rev().for_each(|nest| kept.nests.push_front(nest));
            members.rev().for_each(|member| kept.shape.members.push_front(member));
        }
        let shape = &mut kept.shape;
        shape.summary.absorb(moved.shape.summary, shift);
        (shape.axis, shape.parallel, shape.uniform) = (axis, alignment.parallel, alignment.uniform);
        shape.innermost &= moved.shape.innermost;
        shape.carries |= moved.shape.carries;
        shape.reduces |= moved.shape.reduces;
        kept
    }

    /// Appends the group to a block, as one nest. Gives the induction variable if that is a merged loop.
    pub fn finish(
        mut self,
        editor: &mut Editor<'_, 'a>,
        scope: ScopeId,
        nodes: &mut Vec<Node<'a>>,
    ) -> Option<Value> {
        let Editor { values, space, .. } = editor;
        if self.len() == 1 {
            nodes.extend(self.nests.pop_front().map(Node::Nest));
            return None;
        }
        let Shape { axis, members, parallel, .. } = self.shape;
        let base = members.iter().position(|member| member.shift == 0).expect("one member is never moved");
        let Loop { iv, origin, .. } = self.nests[base].band[0];
        let upper = match &axis.ends[..] {
            [end] => end.clone(),
            ends => {
                let latest = values.add_named(Type::Index, "end");
                nodes.push(Node::LatestEnd(latest, ends.to_vec(), origin));
                [latest.into()].into()
            }
        };
        let range = Loop { iv, lower: axis.lower, upper, step: axis.step, parallel, origin };
        let mut guard = self.nests[0].guard.clone();
        guard.retain(|condition| self.nests.iter().all(|nest| nest.guard.contains(condition)));
        let origin = self.nests[0].origin;
        let mut merged = Nest { guard, band: vec![range], untouched: false, ..Nest::empty(origin) };
        let inside = (!self.shape.uniform).then(|| space.enter_nest(&merged, scope));

        for (mut nest, member) in self.nests.into_iter().zip(members) {
            let own = nest.band.remove(0);
            let own_iv = Linear::from(iv).plus(-member.shift);
            nest.guard.retain(|condition| !merged.guard.contains(condition));
            if let Some(inside) = inside {
                let conditions = own.conditions(&own_iv).map(|condition| space.algebra.resolve(&condition));
                nest.guard
                    .extend(conditions.filter(|condition| !merged.band[0].implies(condition, space, inside)));
            }
            if own.iv != iv {
                space.algebra.define(own.iv, own_iv);
            }
            nest.untouched = false;
            merged.take_in(nest, values);
        }
        nodes.push(Node::nest(merged));
        Some(iv)
    }
}

impl Loop<'_> {
    /// Whether a condition holds in every iteration.
    fn implies(&self, condition: &Linear, space: &Space, inside: ScopeId) -> bool {
        self.conditions(&self.iv.into())
            .any(|known| condition.offset_from(&known).is_some_and(|margin| margin >= 0))
            || proves_non_negative(space, condition, inside)
    }
}

impl<'a> Nest<'a> {
    /// Appends what is left of a member once its outermost loop has become this nest's.
    fn take_in(&mut self, mut rest: Box<Self>, values: &mut Values) {
        if rest.band.is_empty() && rest.guard.is_empty() {
            self.carried.append(&mut rest.carried);
            return self.body.append(&mut rest.body);
        }
        for inner in &mut rest.carried {
            let next = values.duplicate(inner.result);
            let mut outer = Carried { next, ..*inner };
            inner.result = next;
            if let (Start::Argument { argument, init }, Start::Argument { argument: outer, .. }) =
                (&mut inner.start, &mut outer.start)
            {
                *outer = values.duplicate(*argument);
                *init = *outer;
            }
            self.carried.push(outer);
        }
        if !rest.band.is_empty() {
            return self.body.push(Node::Nest(rest));
        }
        let stands_alone = |node: &Node| matches!(node, Node::Nest(nest) if nest.carried.is_empty());
        if rest.carried.is_empty() && rest.body.iter().all(stands_alone) {
            // With the guard on each of them, the inner loops can still be merged.
            for mut node in rest.body {
                if let Node::Nest(nest) = &mut node {
                    nest.guard.splice(..0, rest.guard.iter().cloned());
                    nest.untouched = false;
                }
                self.body.push(node);
            }
        } else if let Some(Node::Nest(last)) = self.body.last_mut()
            && last.band.is_empty()
            && !last.untouched
            && last.guard == rest.guard
        {
            last.carried.append(&mut rest.carried);
            last.body.append(&mut rest.body);
        } else {
            self.body.push(Node::Nest(rest));
        }
    }
}
