//! Input just within a limit works on a small stack, and input past one is refused.

use std::thread;

use affirun_ir::{ErrorKind, Limit, Limits, parse, parse_with};

use crate::{in_func, reprint};

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

fn attribute(value: &str) -> String {
    format!("\"a.b\"() {{a = {value}}} : () -> ()")
}

/// Texts that nest to a given depth, in each way that there is.
const NESTINGS: &[fn(usize) -> String] = &[
    |depth| in_func("", &nest("affine.if affine_set<() : ()>() {", "", "}", depth)),
    |depth| in_func("%c: i1", &nest("scf.if %c {", &attribute(&nest("{a = ", "1", "}", depth)), "}", depth)),
    |depth| in_func("", &nest("memref.alloca_scope {", "", "}", depth)),
    |depth| nest("\"a.b\"() ({", &attribute(&nest("memref<", "f32", ">", depth)), "}) : () -> ()", depth),
    |depth| {
        in_func("%x: f32", &nest("tensor.generate {", "", "tensor.yield %x : f32 } : tensor<f32>\n", depth))
    },
    |depth| {
        let map = "linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} \
            ins(%x : f32) { ^body(%y: f32):";
        let level = |number| map.replace("%y", &format!("%y{number}"));
        in_func("%x: f32", &((0..depth).map(level).collect::<String>() + &"linalg.yield }".repeat(depth)))
    },
    |depth| nest("transform.sequence {", "", "}", depth),
    |depth| nest("module {", "", "}", depth),
    |depth| attribute(&nest("[", "", "]", depth)),
    |depth| attribute(&nest("(", "", ") -> ()", depth)),
    |depth| attribute(&nest("tuple<", "", ">", depth)),
    |depth| attribute(&format!("affine_map<(i) -> ({})>", nest("(", "i", ")", depth))),
    |depth| attribute(&format!("affine_map<(i) -> ({})>", nest("- ", "i", "", depth))),
    |depth| format!("module {{}} loc({})", nest("\"name\"(", "unknown", ")", depth)),
    |depth| (0..depth).fold("!t0 = f32\n".into(), |text, n| text + &format!("!t{} = memref<!t{n}>\n", n + 1)),
];

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn sum(terms: usize) -> String {
    let load = format!("affine.load %a[%i{}] : memref<4xf32>", " + %i".repeat(terms - 1));
    in_func("%a: memref<4xf32>, %i: index", &nest("memref.alloca_scope {", &load, "}", 120))
}

#[track_caller]
fn assert_past(text: &str, limit: Limit) {
    assert_eq!(parse(text).map(drop).unwrap_err().kind, ErrorKind::Limit(limit));
}

#[test]
fn nesting() {
    on_small_stack(|| {
        for nesting in NESTINGS {
            reprint(&nesting(Limits::default().nesting - 2));
            assert_past(&nesting(20_000), Limit::Nesting);
        }
    });
}

#[test]
fn long_expressions() {
    on_small_stack(|| {
        reprint(&sum(Limits::default().expression_depth));
        assert_past(&sum(100_000), Limit::ExpressionDepth);
    });
}

#[test]
fn aliases_that_double() {
    let doubling = |n| format!("!t{} = tuple<!t{n}, !t{n}>\n", n + 1);
    let first = format!("!t0 = !a.b<\"{}\">\n", "x".repeat(10_000));
    assert_past(&(first + &(0..60).map(doubling).collect::<String>()), Limit::AliasBytes);
}

#[test]
fn a_limit_can_be_changed() {
    let (text, mut limits) = ("memref.global @g : memref<3xi8> = dense<[1, 2, 3]>", Limits::default());
    limits.elements = 2;
    assert_eq!(parse_with(text, &limits).unwrap_err().kind, ErrorKind::Limit(Limit::Elements));
    limits.nesting = 200;
    assert!(parse_with(&nest("module {", "", "}", 150), &limits).is_ok());
}

#[test]
fn a_huge_splat_is_one_element() {
    let text = "memref.global @g : memref<1000000000x1000000000xf32> = dense<0.0>";
    assert!(reprint(text).contains("dense<0.000000e+00>"));
}

#[test]
fn a_long_chain_of_blocks_needs_no_stack() {
    let blocks: String = (0..30_000).map(|n| format!("cf.br ^b{n}\n^b{n}:\n")).collect();
    on_small_stack(move || assert!(reprint(&in_func("", &blocks)).contains("^bb30000:")));
}
