//! Scalar replacement in innermost loops, after unrolling, jamming or merging a reduction. LLVM cannot do it for
//! arguments, which may overlap for all that it knows.
//!
//! A load of a cell that the iteration has already loaded or stored goes, and so does a store that is
//! overwritten unread. A cell that is the same in every iteration is loaded before the loop and stored after it.

use affirun_ir::{AffineOp, MemRefOp, Op, OpKind, Value};

use super::Editor;
use crate::analysis::cost::{Machine, iterations, levels};
use crate::analysis::{Access, Algebra, Carried, Nest, Node, Root, ScopeId, Start};

/// Every pair of a body's accesses is compared.
const MAX_ACCESSES: usize = 256;

/// Says whether anything changed.
pub(crate) fn keep_in_registers<'a>(
    editor: &mut Editor<'_, 'a>,
    machine: &Machine,
    nodes: &mut Vec<Node<'a>>,
    scope: ScopeId,
) -> bool {
    let mut changed = false;
    for mut node in std::mem::take(nodes) {
        let mut after = Vec::new();
        match &mut node {
            Node::Nest(nest) => {
                let is_changed = if nest.is_perfect() {
                    replace(editor, machine, nest, scope, nodes, &mut after).is_some()
                } else {
                    let inside = editor.space.enter_nest(nest, scope);
                    keep_in_registers(editor, machine, &mut nest.body, inside)
                };
                nest.untouched &= !is_changed;
                changed |= is_changed;
            }
            Node::Region(op, bodies) => {
                for body in bodies {
                    let inside = editor.space.enter_region(op, body, scope);
                    changed |= keep_in_registers(editor, machine, &mut body.nodes, inside);
                }
            }
            _ => {}
        }
        nodes.push(node);
        nodes.append(&mut after);
    }
    changed
}

fn is_same_cell(a: &Access, b: &Access) -> bool {
    a.base == b.base && a.subscripts == b.subscripts
}

#[inline]
fn may_overlap(algebra: &Algebra, a: &Access, b: &Access) -> bool {
    let mut dims = a.subscripts.iter().flatten().zip(b.subscripts.iter().flatten());
    a.root == b.root && !(a.base == b.base && dims.any(|(a, b)| algebra.always_differ(a, b)))
}

/// What is loaded before the nest and stored after it goes to `before` and `after`.
fn replace<'a>(
    editor: &mut Editor<'_, 'a>,
    machine: &Machine,
    nest: &mut Nest<'a>,
    scope: ScopeId,
    before: &mut Vec<Node<'a>>,
    after: &mut Vec<Node<'a>>,
) -> Option<()> {
    let inside = editor.space.enter_nest(nest, scope);
    (iterations(&levels(editor.space, inside)) > machine.negligible).then_some(())?;
    let mut accesses: Vec<(usize, Access)> = Vec::with_capacity(nest.body.len());
    nest.carried.iter().for_each(|carried| {
        if let Start::Argument { argument, .. } = carried.start {
            editor.space.set_home(argument, inside)
        }
    });
    let mut own = Vec::new();
    for (at, node) in nest.body.iter().enumerate() {
        editor.collector().nodes(std::slice::from_ref(node), inside, &mut own);
        accesses.extend(own.drain(..).filter(|access| !access.kind.by_proxy).map(|access| (at, access)));
    }
    let is_plain = |access: &Access| {
        matches!(
            access.op.kind,
            OpKind::Affine(AffineOp::Load(_) | AffineOp::Store(_))
                | OpKind::MemRef(MemRefOp::Load | MemRefOp::Store)
        ) && access.root != Root::OUTSIDE
            && access.base.is_some()
            && access
                .subscripts
                .iter()
                .all(|subscript| subscript.as_ref().is_some_and(|subscript| !subscript.overflowed()))
    };
    let have_one_root = accesses.windows(2).all(|pair| pair[0].0 != pair[1].0);
    (accesses.len() <= MAX_ACCESSES && have_one_root && accesses.iter().all(|(_, access)| is_plain(access)))
        .then_some(())?;

    let mut body: Vec<Option<Node>> = nest.body.iter().cloned().map(Some).collect();
    let is_gone = forward(&editor.space.algebra, &accesses, &mut body);
    let left: Vec<&(usize, Access)> =
        accesses.iter().zip(&is_gone).filter(|(_, gone)| !**gone).map(|(access, _)| access).collect();

    let (mut loads, mut stores, mut carried) = (Vec::new(), Vec::new(), Vec::new());
    let range = nest.band.last()?.clone();
    let is_alone = nest.band.len() == 1 && nest.guard.is_empty() && range.trips().is_some();
    let may_trap = range.bounds().any(|bound| editor.space.algebra.may_trap(bound));
    if range.trips().is_none_or(|trips| trips > 1)
        && !range.parallel
        && !may_trap
        && (is_alone || nest.carried.is_empty())
    {
        let is_invariant = |op: &Op, from: usize| {
            let mut varies = false;
            for &operand in &op.operands[from..] {
                varies |= editor.space.varies(operand, inside);
                varies |= editor.space.algebra.mentions(&editor.space.algebra.value(operand), &mut |value| {
                    editor.space.varies(value, inside)
                });
            }
            !varies
        };
        for (at, load) in left.iter().filter(|(_, access)| !access.kind.writes && is_invariant(access.op, 0))
        {
            let overlaps = |(other, access): &&&(usize, Access)| {
                other != at && may_overlap(&editor.space.algebra, load, access)
            };
            let mut others = left.iter().filter(overlaps);
            if !left.iter().any(|other| other.1.kind.writes && overlaps(&other)) {
                loads.extend(body[*at].take());
            } else if let (Some((stored_at, store)), None) = (others.next(), others.next())
                && stored_at > at
                && is_same_cell(load, store)
                && is_invariant(store.op, 1)
            {
                let (argument, next) = (load.op.results[0], store.op.operands[0]);
                let [init, result] = [argument, next].map(|value| editor.values.duplicate(value));
                loads.push(Node::Op(editor.op(load.op, load.op.kind.clone(), &load.op.operands, &[init])));
                let operands: Vec<Value> =
                    [result].into_iter().chain(store.op.operands[1..].iter().copied()).collect();
                stores.push(Node::Op(editor.op(store.op, store.op.kind.clone(), &operands, &[])));
                carried.push(Carried { start: Start::Argument { argument, init }, next, result });
                (body[*at], body[*stored_at]) = (None, None);
            }
        }
    }
    (is_gone.contains(&true) || !loads.is_empty()).then_some(())?;
    nest.body = body.into_iter().flatten().collect();
    if is_alone {
        nest.carried.append(&mut carried);
        before.append(&mut loads);
        after.append(&mut stores);
    } else if !loads.is_empty() {
        let (band, body) = (Vec::from_iter(nest.band.pop()), std::mem::take(&mut nest.body));
        let inner = Nest { band, carried, body, untouched: false, ..Nest::empty(nest.origin) };
        let body = loads.into_iter().chain([Node::nest(inner)]).chain(stores).collect();
        // The cells need not exist if the loop does not run.
        let guard = range
            .lower
            .iter()
            .flat_map(|lower| range.upper.iter().map(|upper| upper.minus(lower).plus(-1)))
            .collect();
        nest.body = vec![Node::nest(Nest { guard, body, untouched: false, ..Nest::empty(nest.origin) })];
    }
    Some(())
}

/// Drops the loads and stores that one iteration does not need, and says which those are.
fn forward<'a>(
    algebra: &Algebra,
    accesses: &[(usize, Access<'a>)],
    body: &mut [Option<Node<'a>>],
) -> Vec<bool> {
    let mut is_gone = vec![false; accesses.len()];
    for (number, (at, access)) in accesses.iter().enumerate() {
        let mut earlier =
            (0..number).rev().filter(|&other| !is_gone[other] && accesses[other].1.root == access.root);
        if access.kind.writes {
            if let Some(last) = earlier.find(|&other| may_overlap(algebra, access, &accesses[other].1))
                && let (stored_at, store) = &accesses[last]
                && store.kind.writes
                && is_same_cell(access, store)
            {
                (is_gone[last], body[*stored_at]) = (true, None);
            }
        } else if let Some((_, source)) = earlier.map(|other| &accesses[other]).find(|(_, other)| {
            is_same_cell(access, other) || other.kind.writes && may_overlap(algebra, access, other)
        }) && is_same_cell(access, source)
        {
            let value = if source.kind.writes { source.op.operands[0] } else { source.op.results[0] };
            (is_gone[number], body[*at]) = (true, Some(Node::Same(access.op, value)));
        }
    }
    is_gone
}
