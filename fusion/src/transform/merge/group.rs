//! Nests that are to become one loop.

use std::cell::OnceCell;
use std::collections::VecDeque;

use affirun_ir::{Type, Value, Values};

use super::axis::Axis;
use super::benefit::{merged_isolation, merged_iteration};
use super::search::Plan;
use crate::analysis::cost::{Isolation, Iteration, Level, Machine, UNKNOWN_SIZE, iterations, levels, share};
use crate::analysis::{
    Access, Algebra, Carried, Form, Linear, Loop, Nest, Node, ScopeId, Space, Start, Summary,
    proves_non_negative,
};
use crate::transform::Editor;
use crate::transform::schedule::best_blocking;

/// Inner loops with so few iterations are priced as copies of their body.
const MAX_COPIES: i64 = 4;
/// Only so many accesses of a nest are compared with all the others.
const MAX_COMPARED: usize = 64;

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
    /// The resolved conditions that the guards of all its nests have.
    pub guard: Vec<Linear>,
    /// Whether all its nests have the same range and guard.
    pub uniform: bool,
    pub innermost: bool,
    pub carries: bool,
    pub reduces: bool,
    /// The iterations of its nests' outer loops in one run of the block, before they were merged.
    pub iterations: f64,
    /// The most iterations of the merged loop in which some nest does not run.
    pub idle: f64,
    /// The most iterations that one of its nests has.
    pub trips: f64,
    /// For the cost model, if it is innermost.
    pub iteration: Option<Iteration>,
    /// For the cost model, if it is not.
    pub isolation: Isolation,
}

pub(super) struct Member<'a> {
    /// Its iteration `i` runs at the group's iteration `i + shift`.
    pub shift: i64,
    pub outer: ScopeId,
    pub accesses: Vec<Access<'a>>,
    /// What its nest costs as it stands, once that has been asked.
    cycles: OnceCell<f64>,
    jammed: OnceCell<Option<Jammed>>,
}

/// The cycles of a nest after its best jam, which is taken to be legal.
#[derive(Clone, Copy)]
pub(super) struct Jammed {
    /// If that may be of any loop around its innermost, and if only of those inside its first.
    pub any: f64,
    pub inner: f64,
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
        let guard: Vec<_> = nest.guard.iter().map(|condition| space.algebra.resolve(condition)).collect();
        let axis = Axis::new(range);
        let trips = Axis::common_trips(&[&axis], space, outer).unwrap_or(UNKNOWN_SIZE) as f64;
        Self {
            iterations: trips * share(space, &guard, space.around(outer, guard.len())),
            idle: 0.0,
            trips,
            iteration: None,
            isolation: Isolation::default(),
            axis,
            summary: Summary::new(space, &accesses, outer),
            members: VecDeque::from([Member {
                shift: 0,
                outer,
                accesses,
                cycles: OnceCell::new(),
                jammed: OnceCell::new(),
            }]),
            parallel: range.parallel,
            guard,
            uniform: true,
            innermost: depth == 1 && !nest.has_inner_loops(),
            carries: !nest.carried.is_empty(),
            reduces: nest.has_reductions(),
        }
    }

    /// Whether its iterations may run in any order, on any thread. Even a lone call stays on its thread.
    pub fn is_unordered(&self, space: &Space, scope: ScopeId) -> bool {
        let Self { summary, axis, .. } = self;
        self.parallel
            || !self.carries && !summary.has_ordered_ops() && summary.is_parallel(space, axis.step, scope)
    }

    pub fn may_need_peeling(&self, space: &Space, machine: &Machine) -> bool {
        let is_large = |access: &Access| iterations(&levels(space, access.scope)) > machine.negligible;
        let is_long =
            || self.axis.fixed_length().is_some_and(|length| length / self.axis.step >= machine.long_loop());
        !self.uniform
            && if self.innermost {
                is_long()
            } else {
                self.members.iter().flat_map(|member| &member.accesses).any(is_large)
            }
    }

    /// Lets the cost model read the nest, if its first loop is innermost or will be once LLVM has unrolled the others.
    /// Otherwise it reads the loop inside, if that is.
    pub fn price(
        &mut self,
        editor: &mut Editor<'_, 'a>,
        machine: Machine,
        nest: &Nest<'a>,
        band: &[Loop<'a>],
    ) {
        let copies = band[1..].iter().try_fold(1_i64, |copies, range| copies.checked_mul(range.reach()?));
        if !nest.has_inner_loops() && copies.is_some_and(|copies| copies <= MAX_COPIES) {
            let level = |range: &Loop, trips| Level {
                iv: range.iv,
                step: range.step as f64,
                trips,
                is_constant: true,
                is_unrolled: true,
            };
            let mut others = levels(editor.space, self.members[0].outer);
            others
                .extend(band[1..].iter().map(|range| level(range, range.reach().unwrap_or(1).max(1) as f64)));
            self.iteration = Some(
                editor.estimator(machine).statements(nest).iteration(&level(&band[0], self.trips), &others),
            );
            self.isolation.is_flat = true;
        } else {
            let Member { outer, accesses, .. } = &self.members[0];
            let reads = |root| accesses.iter().any(|access| access.root == root && !access.kind.writes);
            let updates =
                accesses.iter().take(MAX_COMPARED).any(|access| access.kind.writes && reads(access.root));
            self.isolation = editor.estimator(machine).isolation(nest, &band[1..], *outer, updates);
        }
    }
}

impl<'a> Group<'a> {
    pub fn new(
        space: &Space<'a>,
        nest: Box<Nest<'a>>,
        outer: ScopeId,
        accesses: Vec<Access<'a>>,
    ) -> Box<Self> {
        Box::new(Self {
            shape: Shape::new(space, &nest, nest.band.len(), outer, accesses),
            nests: [nest].into(),
        })
    }

    /// The cycles of one of its nests, as that stands.
    pub fn cycles(&self, at: usize, editor: &mut Editor<'_, 'a>, machine: Machine, scope: ScopeId) -> f64 {
        let nest = &self.nests[at];
        *self.shape.members[at].cycles.get_or_init(|| editor.estimator(machine).nest(nest, &nest.band, scope))
    }

    /// The same once it is jammed, if it is perfect and reduces.
    pub fn jammed_cycles(
        &self,
        at: usize,
        editor: &mut Editor<'_, 'a>,
        machine: Machine,
        scope: ScopeId,
    ) -> Option<Jammed> {
        let nest = &self.nests[at];
        *self.shape.members[at].jammed.get_or_init(|| {
            let inside =
                (nest.is_perfect() && nest.band.len() > 1).then(|| editor.space.enter_nest(nest, scope))?;
            let (statements, levels) =
                (editor.estimator(machine).statements(nest), levels(editor.space, inside));
            let best =
                |loops: usize| best_blocking(&machine, &statements, &levels, &vec![true; loops], false).1;
            let reduces = levels.iter().any(|level| statements.reduces_along(level));
            reduces.then(|| Jammed { any: best(levels.len() - 1), inner: best(nest.band.len() - 2) })
        })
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
        let both = earlier.shape.iteration.as_ref().zip(later.shape.iteration.as_ref());
        let iteration = both.map(|(earlier, later)| merged_iteration(earlier, later, &alignment));
        let isolation = merged_isolation([&earlier.shape, &later.shape], &alignment);
        let idle = |shape: &Shape| {
            shape.idle
                + alignment
                    .axis
                    .fixed_length()
                    .zip(shape.axis.fixed_length())
                    .map_or(0.0, |(all, own)| (all as f64 - own as f64) / shape.axis.step as f64)
        };
        let idle = idle(&earlier.shape).max(idle(&later.shape));
        let appends = later.len() <= earlier.len();
        let (mut kept, mut moved, shift, axis) = match appends {
            true => (earlier, later, alignment.shift, alignment.axis),
            false => (later, earlier, -alignment.shift, alignment.axis.shifted(-alignment.shift)),
        };
        let members =
            moved.shape.members.drain(..).map(|member| Member { shift: member.shift + shift, ..member });
        if appends {
            kept.nests.append(&mut moved.nests);
            kept.shape.members.extend(members);
        } else {
            moved.nests.drain(..).rev().for_each(|nest| kept.nests.push_front(nest));
            members.rev().for_each(|member| kept.shape.members.push_front(member));
        }
        let shape = &mut kept.shape;
        shape.summary.absorb(moved.shape.summary, shift);
        (shape.axis, shape.parallel, shape.uniform) = (axis, alignment.parallel, alignment.uniform);
        (shape.iteration, shape.isolation, shape.idle) = (iteration, isolation, idle);
        shape.trips = shape.trips.max(moved.shape.trips);
        shape.iterations += moved.shape.iterations;
        shape.guard.retain(|condition| moved.shape.guard.contains(condition));
        shape.innermost &= moved.shape.innermost;
        shape.carries |= moved.shape.carries;
        shape.reduces |= moved.shape.reduces;
        kept
    }

    /// Appends the group to a block, as one nest. Gives the induction variable if that is a merged loop.
    pub fn finish(
        mut self: Box<Self>,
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
        let range =
            Loop { iv, lower: axis.lower, upper, step: axis.step, parallel, form: Form::Rolled, origin };
        let mut guard = self.nests[0].guard.clone();
        guard.retain(|condition| self.nests.iter().all(|nest| nest.guard.contains(condition)));
        let origin = self.nests[0].origin;
        let mut merged = Nest { guard, untouched: false, ..Nest::empty(origin) };
        merged.band.push(range);
        merged.body.reserve(self.nests.iter().map(|nest| nest.body.len()).sum());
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
