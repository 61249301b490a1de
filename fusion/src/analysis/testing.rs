//! Small nests for the unit tests.

use super::{Callees, Collector, Memory, Nest, Node, Space, lift};

/// Lifts nests over `%i` and `%j` in `1..9`, each of which reads one cell of a buffer and writes another.
pub fn with_nests(cells: &[(&str, &str)], test: impl for<'a> FnOnce(&mut Collector<'_, 'a>, &[Nest<'a>])) {
    let nests = cells.iter().map(|(read, written)| {
        format!(
            "affine.for %i = 1 to 9 {{ affine.for %j = 1 to 9 {{
               %x = affine.load %a[{read}] : !buffer
               affine.store %x, %a[{written}] : !buffer }} }}"
        )
    });
    let body: String = nests.collect();
    let text = format!("!buffer = memref<40x40xf32> func.func @f(%a: !buffer) {{ {body} return }}");
    let (module, callees) = (affirun_ir::parse(&text).unwrap(), Callees::default());
    let func = module.func("f").unwrap();
    let mut space = Space::new(&func.values);
    let memory = Memory::new(&func.body, &func.values, &[], &callees);
    let nodes = lift(&func.body, &func.values, &memory, &mut space.algebra).remove(0).nodes.into_iter();
    let nests: Vec<_> =
        nodes.filter_map(|node| if let Node::Nest(nest) = node { Some(*nest) } else { None }).collect();
    test(&mut Collector { values: &func.values, memory: &memory, space: &mut space }, &nests);
}
