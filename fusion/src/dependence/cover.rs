//! Finds the iteration of a store that wrote what a load reads.

use affirun_ir::Value;

use super::{Access, FrameId, FrameKind};
use crate::function::Function;
use crate::index::{Linear, Var};

/// The values of the store's induction variables, in terms of the load's, at which the store writes the
/// cell that the load reads. `None` unless there is exactly one such iteration for every run of the load.
/// The two stand in different nodes of one block, whose frame is `block`.
pub(crate) fn covering_iteration(
    function: &Function,
    store: &Access,
    load: &Access,
    block: FrameId,
) -> Option<Vec<(Value, Linear)>> {
    let (mut ivs, mut conditions) = (Vec::new(), Vec::new());
    for (_, kind) in function.frames.between(store.frame, block) {
        match kind {
            FrameKind::Loop(range, _) if range.step == 1 => {
                ivs.push(range.iv);
                conditions.extend(range.conditions(&range.iv.into()));
            }
            FrameKind::Condition(condition) => conditions.push(condition.clone()),
            _ => return None,
        }
    }
    if store.base? != load.base? || store.widths.iter().chain(&load.widths).any(|&width| width != 1) {
        return None;
    }

    let mut solved: Vec<(Value, Linear)> = Vec::new();
    let substitute = |linear: &Linear, solved: &[(Value, Linear)]| {
        let replace =
            |value| solved.iter().find(|(iv, _)| *iv == value).map_or(value.into(), |(_, form)| form.clone());
        function.algebra.substitute(linear, &replace)
    };
    // What is computed inside the store's nest has no meaning at the load.
    let is_inner = |linear: &Linear, allowed: &[Value]| {
        function
            .algebra
            .mentions(linear, &mut |value| !allowed.contains(&value) && function.frames.home(value) > block)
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
            if function.algebra.mentions(&form, &mut |value| ivs.contains(&value)) {
                return None;
            }
            solved.push((iv, form));
        } else {
            conditions.extend([mismatch.times(-1), mismatch]);
        }
    }
    let holds =
        |condition: &Linear| function.proves_non_negative(&substitute(condition, &solved), load.frame);
    (solved.len() == ivs.len() && conditions.iter().all(holds)).then_some(solved)
}
