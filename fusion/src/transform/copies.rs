//! Shows each `memref.copy` as the nest that it stands for, so that it can be merged or recomputed.
//! It is written out as a copy again unless something changes that nest.

use affirun_ir::{AffineMap, AffineOp, MemRefOp, Op, OpKind, Type, Value};

use super::Editor;
use crate::analysis::{Form, Loop, Nest, Node, Root};

pub(crate) fn expand_copies<'a>(editor: &mut Editor<'_, 'a>, nodes: &mut [Node<'a>]) {
    for node in nodes {
        match node {
            Node::Op(op @ Op { kind: OpKind::MemRef(MemRefOp::Copy), .. }) => {
                if let Some(nest) = as_nest(editor, op) {
                    *node = Node::nest(nest);
                }
            }
            Node::Nest(nest) => expand_copies(editor, &mut nest.body),
            Node::Region(_, bodies) => {
                bodies.iter_mut().for_each(|body| expand_copies(editor, &mut body.nodes))
            }
            _ => {}
        }
    }
}

fn as_nest<'a>(editor: &mut Editor<'_, 'a>, copy: &'a Op) -> Option<Nest<'a>> {
    let [source, target] = copy.operands[..] else { return None };
    let [from, to] = [source, target].map(|buffer| editor.memory.roots(buffer));
    let may_overlap =
        from.iter().any(|root| to.contains(root)) || from.iter().chain(to).any(|&root| root == Root::OUTSIDE);
    let (from, to) = (editor.values.ty(source).as_memref()?, editor.values.ty(target).as_memref()?);
    let sizes = from.shape.as_ref()?.iter().zip(to.shape.as_ref()?).map(|(from, to)| from.or(*to));
    let (sizes, element) = (sizes.collect::<Option<Vec<i64>>>()?, from.element.clone());
    if may_overlap || sizes.is_empty() || element.bits().is_none() {
        return None;
    }
    let band = sizes.iter().map(|&size| {
        let (iv, lower, upper) =
            (editor.values.add_named(Type::Index, "i"), [0.into()].into(), [size.into()].into());
        Loop { iv, lower, upper, step: 1, parallel: false, form: Form::Rolled, origin: copy }
    });
    let mut band: Vec<Loop> = band.collect();
    let (cell, map) = (editor.values.add_named(element, "copied"), AffineMap::identity(sizes.len() as u32));
    let at =
        |first: &[Value]| first.iter().copied().chain(band.iter().map(|range| range.iv)).collect::<Vec<_>>();
    let load = editor.op(copy, AffineOp::Load(map.clone()), &at(&[source]), &[cell]);
    let store = editor.op(copy, AffineOp::Store(map), &at(&[cell, target]), &[]);
    while band.len() > 1
        && let Some(once) = band.iter().position(|range| range.trips() == Some(1))
    {
        editor.space.algebra.define(band.remove(once).iv, 0.into());
    }
    Some(Nest { band, body: vec![Node::Op(load), Node::Op(store)], ..Nest::empty(copy) })
}
