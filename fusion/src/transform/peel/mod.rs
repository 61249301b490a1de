//! Splits the range of a loop, so that its main part needs no guards.

mod inner;
mod outer;

pub(super) use inner::MAX_UNROLLED_TRIPS;

use super::{Editor, History};
use crate::analysis::cost::Machine;
use crate::analysis::{Node, ScopeId};

/// Says whether anything was peeled.
pub(crate) fn peel<'a>(
    editor: &mut Editor<'_, 'a>,
    machine: &Machine,
    history: &History,
    nodes: &mut [Node<'a>],
    scope: ScopeId,
) -> bool {
    nodes.iter_mut().fold(false, |changed, node| match node {
        Node::Nest(nest) => {
            let is_changed = if nest.has_inner_loops() {
                let inside = editor.space.enter_nest(nest, scope);
                let is_needed = outer::needs_peeling(editor, machine, nest, inside);
                peel(editor, machine, history, &mut nest.body, inside)
                    | (is_needed && outer::peel(&editor.space.algebra, nest).is_some())
            } else {
                history.is_merged(nest) && inner::peel(editor.values, machine, nest).is_some()
            };
            nest.untouched &= !is_changed;
            changed || is_changed
        }
        Node::Region(op, bodies) => bodies.iter_mut().fold(changed, |changed, body| {
            let inside = editor.space.enter_region(op, body, scope);
            peel(editor, machine, history, &mut body.nodes, inside) | changed
        }),
        _ => changed,
    })
}
