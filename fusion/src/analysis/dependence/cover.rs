//! Finds the iteration of a store that wrote what a load reads.

use affirun_ir::Value;

use super::proves_non_negative;
use crate::analysis::{Access, Linear, Scope, ScopeId, Space, Var};

/// The values of the store's induction variables, in terms of the load's, at which the store writes the
/// cell that the load reads. `None` unless there is exactly one such iteration for every run of the load.
/// The two stand in different nodes of one block, whose scope is `block`.
pub(crate) fn covering_iteration(
    space: &Space,
    store: &Access,
    load: &Access,
    block: ScopeId,
) -> Option<Vec<(Value, Linear)>> {
    let (mut ivs, mut conditions) = (Vec::new(), Vec::new());
    for (_, kind) in space.between(store.scope, block) {
        match kind {
            Scope::Loop(range, _) if range.step == 1 => {
                ivs.push(range.iv);
                conditions.extend(range.conditions(&range.iv.into()));
            }
            Scope::Condition(condition) => conditions.push(condition.clone()),
            _ => return None,
        }
    }
    if store.base? != load.base? || !store.is_one_cell() || !load.is_one_cell() {
        return None;
    }

    let mut solved: Vec<(Value, Linear)> = Vec::new();
    let substitute = |linear: &Linear, solved: &[(Value, Linear)]| {
        let replace =
            |value| solved.iter().find(|(iv, _)| *iv == value).map_or(value.into(), |(_, form)| form.clone());
        space.algebra.substitute(linear, &replace)
    };
    // What is computed inside the store's nest has no meaning at the load.
    let is_inner = |linear: &Linear, allowed: &[Value]| {
        space.algebra.mentions(linear, &mut |value| !allowed.contains(&value) && space.home(value) > block)
    };
    if conditions.iter().any(|condition| is_inner(condition, &ivs)) {
        return None;
    }
    for (written, read) in store.subscripts.iter().zip(&load.subscripts) {
        let written = written.as_ref().filter(|written| !is_inner(written, &ivs))?;
        let mismatch = substitute(written, &solved).minus(read.as_ref()?);
        let unsolved = mismatch.terms().iter().find_map(|&(var, coefficient)| match var {
            Var::Value(iv) if ivs.contains(&iv) && coefficient.abs() == 1 => Some((iv, coefficient)),
            _ => None,
        });
        if let Some((iv, sign)) = unsolved {
            let form = Linear::from(iv).plus_times(&mismatch, -sign);
            if space.algebra.mentions(&form, &mut |value| ivs.contains(&value)) {
                return None;
            }
            solved.push((iv, form));
        } else {
            conditions.extend([mismatch.times(-1), mismatch]);
        }
    }
    let holds = |condition: &Linear| proves_non_negative(space, &substitute(condition, &solved), load.scope);
    (solved.len() == ivs.len() && conditions.iter().all(holds)).then_some(solved)
}
