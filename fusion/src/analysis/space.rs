//! Iteration domains: the loops and guards that stand around each access.

use affirun_ir::{AffineOp, Op, OpKind, ScfOp, Value, Values};

use super::index::{Algebra, Linear, ValueMap, Var, value_map};
use super::integer::Interval;
use super::tree::{Body, Loop, Nest, conditions, runs_at_most_once};

/// A scope. One that is inside another has a larger id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ScopeId(u32);

impl ScopeId {
    pub const FUNCTION: Self = Self(0);
}

pub(crate) enum Scope<'a> {
    /// A loop with resolved bounds, and where its induction variable lies.
    Loop(Loop<'a>, Interval),
    /// This is not negative.
    Condition(Linear),
    /// A block that runs at most once each time that its parent does.
    Branch,
    /// A block that may run many times, in turn.
    Repeated,
    /// A block that may run many times at once.
    Concurrent,
}

/// The scopes that have been entered, and the meaning of the index values in them.
pub(crate) struct Space<'a> {
    pub algebra: Algebra,
    scopes: Vec<(ScopeId, Scope<'a>)>,
    /// Where each value was defined when its accesses were last collected.
    homes: ValueMap<ScopeId>,
}

impl<'a> Space<'a> {
    /// One with room for a function of these values.
    pub fn new(values: &Values) -> Self {
        Self {
            algebra: Algebra::new(values),
            scopes: Vec::with_capacity(values.len()),
            homes: value_map(values),
        }
    }

    pub fn push(&mut self, parent: ScopeId, kind: Scope<'a>) -> ScopeId {
        self.scopes.push((parent, kind));
        ScopeId(self.scopes.len() as u32)
    }

    pub fn kind(&self, scope: ScopeId) -> &Scope<'a> {
        &self.scopes[scope.0 as usize - 1].1
    }

    /// # Panics
    /// If the scope is no loop.
    pub fn range(&self, scope: ScopeId) -> (&Loop<'a>, Interval) {
        let Scope::Loop(range, interval) = self.kind(scope) else { panic!("not a loop") };
        (range, *interval)
    }

    /// The scope and those around it, innermost first.
    pub fn outwards(&self, mut scope: ScopeId) -> impl Iterator<Item = (ScopeId, &Scope<'a>)> {
        std::iter::from_fn(move || {
            let (parent, kind) = &self.scopes[scope.0.checked_sub(1)? as usize];
            Some((std::mem::replace(&mut scope, *parent), kind))
        })
    }

    /// The scopes from `scope` out to `outer`, which is left out.
    pub fn between(&self, scope: ScopeId, outer: ScopeId) -> impl Iterator<Item = (ScopeId, &Scope<'a>)> {
        self.outwards(scope).take_while(move |(id, _)| *id > outer)
    }

    /// The scope in which a nest stands, given that of its first loop and the length of its guard.
    pub fn around(&self, outer: ScopeId, conditions: usize) -> ScopeId {
        self.outwards(outer).nth(conditions + 1).map_or(ScopeId::FUNCTION, |(id, _)| id)
    }

    /// Whether the value is the induction variable of a loop around the scope.
    pub fn is_iv(&self, value: Value, scope: ScopeId) -> bool {
        self.outwards(scope).any(|(_, kind)| matches!(kind, Scope::Loop(range, _) if range.iv == value))
    }

    pub fn encloses(&self, outer: ScopeId, scope: ScopeId) -> bool {
        outer == ScopeId::FUNCTION || self.outwards(scope).any(|(id, _)| id == outer)
    }

    pub fn set_home(&mut self, value: Value, scope: ScopeId) {
        self.homes[value.into()] = scope;
    }

    pub fn home(&self, value: Value) -> ScopeId {
        self.homes[value.into()]
    }

    /// Whether a value that is visible inside `outer` may differ between its iterations.
    pub fn varies(&self, value: Value, outer: ScopeId) -> bool {
        self.homes[value.into()] >= outer
    }

    /// Adds the scopes of a guard and a band. Gives that of the first loop, and the innermost.
    pub fn enter(&mut self, guard: &[Linear], band: &[Loop<'a>], mut scope: ScopeId) -> (ScopeId, ScopeId) {
        for condition in guard {
            scope = self.push(scope, Scope::Condition(self.algebra.resolve(condition)));
        }
        let outer = ScopeId(self.scopes.len() as u32 + 1);
        for range in band {
            let range = range.resolved(&self.algebra);
            let (iv, interval) = (range.iv, self.loop_interval(&range, scope));
            scope = self.push(scope, Scope::Loop(range, interval));
            self.set_home(iv, scope);
        }
        (outer, scope)
    }

    /// The scope of a nest's body.
    pub fn enter_nest(&mut self, nest: &Nest<'a>, scope: ScopeId) -> ScopeId {
        self.enter(&nest.guard, &nest.band, scope).1
    }

    /// The scope of one block of an op that is no nest.
    pub fn enter_region(&mut self, op: &'a Op, body: &Body<'a>, scope: ScopeId) -> ScopeId {
        let in_turn = matches!(
            op.kind,
            OpKind::Scf(ScfOp::For { .. } | ScfOp::While | ScfOp::ExecuteRegion)
                | OpKind::Affine(AffineOp::For(_))
        );
        let kind = match runs_at_most_once(op) {
            true => Scope::Branch,
            false if in_turn => Scope::Repeated,
            false => Scope::Concurrent,
        };
        let scope = self.push(scope, kind);
        match &op.kind {
            OpKind::Affine(AffineOp::If(set)) if std::ptr::eq(body.block, op.body()) => {
                let guard = conditions(set, &op.operands, &self.algebra).unwrap_or_default();
                self.enter(&guard, &[], scope).1
            }
            _ => scope,
        }
    }

    fn loop_interval(&self, range: &Loop, scope: ScopeId) -> Interval {
        if let (Some((start, end)), 1) = (range.constant_bounds(), range.step) {
            return Interval::between(start, end - 1);
        }
        let low = range.lower.iter().filter_map(|lower| self.interval(lower, scope).low()).max();
        let high = range.upper.iter().filter_map(|upper| self.interval(upper, scope).high()).min();
        let interval = Interval::new(low, high.map(|high| high - 1));
        match &range.lower[..] {
            [lower]
                if range.step > 1
                    && let Some(first) = lower.as_constant() =>
            {
                interval.on_grid(first, range.step)
            }
            _ => interval,
        }
    }

    /// Where a resolved form lies inside a scope.
    pub fn interval(&self, linear: &Linear, scope: ScopeId) -> Interval {
        self.algebra.interval(linear, &|value| self.value_interval(value, scope))
    }

    pub fn value_interval(&self, value: Value, scope: ScopeId) -> Interval {
        let mut known = Interval::ALL;
        for (_, kind) in self.outwards(scope) {
            match kind {
                Scope::Loop(range, interval) if range.iv == value => return known.intersect(*interval),
                Scope::Condition(condition) if !condition.overflowed() => {
                    if let [(var, coefficient)] = *condition.terms()
                        && var == Var::Value(value)
                    {
                        known = known
                            .intersect(Interval::new(Some(-condition.constant()), None).solve(coefficient));
                    }
                }
                _ => {}
            }
        }
        known.intersect(self.algebra.confinement(value))
    }
}
