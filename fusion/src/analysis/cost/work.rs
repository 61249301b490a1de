//! Counts the ops that a part of the tree runs.

use affirun_ir::{Op, OpKind};

use crate::analysis::{Node, Scope, ScopeId, Space, Var};

/// A lower bound: what runs an unknown number of times is left out.
pub(crate) struct Work {
    pub all: f64,
    pub arithmetic: f64,
    /// Whether nothing was left out.
    pub is_exact: bool,
}

impl Work {
    /// The work of nodes that stand in `scope`, for each run of the scope `outer`.
    pub fn of<'a>(space: &mut Space<'a>, nodes: &[Node<'a>], scope: ScopeId, outer: ScopeId) -> Self {
        let runs = runs(space, scope, outer);
        let mut work = Self { all: 0.0, arithmetic: 0.0, is_exact: runs.is_some() };
        let runs = runs.unwrap_or(0.0);
        for node in nodes {
            match node {
                Node::Op(Op { kind: OpKind::Constant(..), .. })
                | Node::Fresh(_)
                | Node::LatestEnd(..)
                | Node::Same(..) => {}
                Node::Op(op) => {
                    work.all += runs;
                    work.arithmetic += if matches!(op.kind, OpKind::Compute(..)) { runs } else { 0.0 };
                }
                Node::Nest(nest) => {
                    let inside = space.enter_nest(nest, scope);
                    let inner = Self::of(space, &nest.body, inside, outer);
                    work.all += inner.all;
                    work.arithmetic += inner.arithmetic;
                    work.is_exact &= inner.is_exact;
                }
                Node::Region(..) => work.is_exact = false,
            }
        }
        work
    }
}

/// How often a scope runs for each run of `outer`, if that is a constant.
pub(crate) fn runs(space: &Space, scope: ScopeId, outer: ScopeId) -> Option<f64> {
    let scopes = || space.between(scope, outer);
    let factors = scopes().map(|(_, kind)| match kind {
        Scope::Loop(range, _) => match range.constant_bounds() {
            Some((start, _)) => {
                let values = space.value_interval(range.iv, scope).on_grid(start, range.step).count()?;
                Some((values as f64 / range.step as f64).ceil())
            }
            None => Some(range.trips()? as f64),
        },
        // A condition on one loop with constant bounds is counted with that loop.
        Scope::Condition(condition) => {
            let [(Var::Value(iv), _)] = *condition.terms() else { return None };
            let counts_it = |kind: &Scope| matches!(kind, Scope::Loop(range, _) if range.iv == iv && range.constant_bounds().is_some());
            scopes().any(|(_, kind)| counts_it(kind)).then_some(1.0)
        }
        _ => None,
    });
    factors.product()
}
