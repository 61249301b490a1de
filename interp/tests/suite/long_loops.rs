//! Long innermost loops are vectorized. An observed run never is, so the two must give the same.

use affirun_interp::{Argument, Distribution, Execution, Fill, Input, Interpreter, Limits, Run, Stubs};
use fastrand::Rng;

use crate::support::{Idle, bits, module, stop_reason};

/// Each buffer and its type. `%v` is part of `%a`, `%s` is one cell many times over, `%t` is partly undefined.
const BUFFERS: [(&str, &str); 7] = [
    ("%a", "memref<2000xT>"),
    ("%b", "memref<2000xT>"),
    ("%c", "memref<2000xT>"),
    ("%v", "memref<1000xT, strided<[2], offset: 1>>"),
    ("%s", "memref<2000xT, strided<[0], offset: 7>>"),
    ("%t", "memref<2000xT>"),
    ("%k", "memref<2000xT>"),
];
const SUBSCRIPTS: [&str; 12] = [
    "%i", "%i", "%i", "%i + 1", "%i + 901", "%i * 3", "%i * 7", "300 - %i", "%i + %o", "%o", "7", "%i mod 5",
];

fn body(random: &mut Rng, ops: &[&str]) -> String {
    let mut values: Vec<String> = ["%x", "%p", "%q"].map(String::from).into();
    let mut text = String::new();
    // Few cells, so that they are often both read and written.
    let mut cell = || {
        let choices = if random.u8(..4) == 0 { BUFFERS.len() } else { 3 };
        let (buffer, ty) = BUFFERS[random.usize(..choices)];
        format!("{buffer}[{}] : {ty}", SUBSCRIPTS[random.usize(..SUBSCRIPTS.len())])
    };
    let cells = [cell(), cell(), cell()];
    for number in 0..random.usize(2..10) {
        let [a, b] = [(); 2].map(|()| &values[random.usize(values.len().saturating_sub(4)..values.len())]);
        let cell = &cells[random.usize(..cells.len())];
        let op = match random.u8(..10) {
            0..3 => format!("affine.load {cell}"),
            3..5 => {
                text += &format!("affine.store {a}, {cell}\n");
                continue;
            }
            5 => (*random.choice(&ops[..2]).unwrap()).into(),
            _ => format!("{} {a}, {b} : T", random.choice(&ops[2..]).unwrap()),
        };
        text += &format!("%{number} = {op}\n");
        values.push(format!("%{number}"));
    }
    let [a, b, c] = [(); 3].map(|()| random.choice(&values).unwrap());
    format!(
        "{text}%np = {0} {a}, %p : T\n%nq = {0} {b}, {c} : T\naffine.store {b}, {1}\naffine.yield %np, {2} : T, T",
        ops[2],
        cells[0],
        if random.u8(..6) == 0 { random.choice(["%np", "%p", "%q", a]).unwrap() } else { "%nq" },
    )
}

fn program(random: &mut Rng) -> String {
    const FLOAT: &[&str] = &[
        "arith.constant 0.5 : T",
        "math.exp %x : T",
        "arith.addf",
        "arith.subf",
        "arith.mulf",
        "arith.divf",
    ];
    const INTEGER: &[&str] = &[
        "arith.constant -3 : T",
        "arith.index_cast %i : index to T",
        "arith.addi",
        "arith.muli",
        "arith.xori",
        "arith.divsi",
        "arith.shli",
    ];
    let (ty, ops) = random
        .choice([
            ("f32", FLOAT),
            ("f64", FLOAT),
            ("f16", FLOAT),
            ("i8", INTEGER),
            ("i32", INTEGER),
            ("i64", INTEGER),
        ])
        .unwrap();
    let (lower, upper, step) = (random.u8(..3), random.u32(30..320), random.u8(1..3));
    let text = format!(
        "memref.global constant @k : memref<2000xT> = dense<{}>
         func.func @f(%a: memref<2000xT>, %b: memref<2000xT>, %c: memref<2000xT>, %x: T) -> (T, T, memref<2000xT>) {{
           %v = memref.subview %a[1] [1000] [2] : memref<2000xT> to {}
           %s = memref.reinterpret_cast %b to offset: [7], sizes: [2000], strides: [0] : memref<2000xT> to {}
           %k = memref.get_global @k : memref<2000xT>
           %t = memref.alloc() : memref<2000xT>
           affine.for %i = 0 to 200 {{ affine.store %x, %t[%i] : memref<2000xT> }}
           %r:2 = affine.for %o = 0 to 2 iter_args(%u = %x, %w = %x) -> (T, T) {{
             %r:2 = affine.for %i = {lower} to {upper} step {step} iter_args(%p = %u, %q = %w) -> (T, T) {{
               {}
             }}
             affine.yield %r#0, %r#1 : T, T
           }}
           return %r#0, %r#1, %t : T, T, memref<2000xT>
         }}",
        if ops == FLOAT { "1.0" } else { "1" },
        BUFFERS[3].1,
        BUFFERS[4].1,
        body(random, ops)
    );
    text.replace('T', ty)
}

/// All that a run shows. The NaNs of these types are made one value.
fn seen(outcome: &Execution, text: &str) -> impl PartialEq + std::fmt::Debug + use<> {
    let infinities = [("f16", 0x7C00_u64), ("f32", 0x7F80_0000), ("f64", 0x7FF0 << 48)];
    let infinity = infinities.into_iter().find(|(ty, _)| text.contains(ty)).map(|(_, bits)| bits);
    let is_nan = |bits: u64| infinity.is_some_and(|it| bits & (it.next_power_of_two() - 1) > it);
    let cells = outcome.results.iter().chain(&outcome.arguments).flat_map(bits);
    let cells: Vec<_> =
        cells.map(|cell| cell.map(|bits| if is_nan(bits) { u64::MAX } else { bits })).collect();
    (outcome.stop.clone(), outcome.steps, outcome.open.clone(), cells)
}

/// A loop as the lowerings leave it, with its subscripts worked out by ops, perhaps inside a parallel loop.
fn lowered_program(random: &mut Rng) -> String {
    let mut indices: Vec<String> = ["%i", "%i", "%o", "%c1", "%c3", "%big"].map(String::from).into();
    let mut body = String::new();
    for number in 0..random.usize(1..4) {
        let [a, b] = [(); 2].map(|()| random.choice(&indices).unwrap());
        let op = random.choice(["addi", "addi", "subi", "muli", "muli"]).unwrap();
        body += &match random.u8(..8) {
            0 => format!("%j{number} = arith.remui {a}, {b} : index\n"),
            1 => format!("%j{number} = arith.{op} {a}, {b} overflow<nuw> : index\n"),
            2 => format!("%j{number} = arith.{op} {a}, {b} overflow<nsw> : index\n"),
            _ => format!("%j{number} = arith.{op} {a}, {b} : index\n"),
        };
        indices.push(format!("%j{number}"));
    }
    let [from, to, data] =
        [0, 0, 2].map(|skip| random.choice(&indices[skip..]).unwrap().replace("%big", "%i"));
    let [source, target] = [(); 2].map(|()| random.choice(["%a", "%b", "%c"]).unwrap());
    body += &format!(
        "%v = memref.load {source}[{from}] : M %w = arith.index_cast {data} : index to i64 %t = arith.xori %v, %w : i64
         %sum = arith.addi %p, %t : i64 memref.store %t, {target}[{to}] : M"
    );
    let (upper, step) = (random.u32(10..600), random.choice(["%c1", "%c3"]).unwrap());
    let inner = match random.bool() {
        true => format!("scf.for %i = %c1 to %n step {step} iter_args(%p = %x) -> i64 {{ {body} scf.yield %sum : i64 }}"),
        false => format!(
            "scf.execute_region -> i64 {{ cf.br ^test(%c1, %x : index, i64)
             ^test(%i: index, %p: i64): %more = arith.cmpi slt, %i, %n : index cf.cond_br %more, ^body, ^end
             ^body: {body} %next = arith.addi %i, {step} : index cf.br ^test(%next, %sum : index, i64)
             ^end: %end = arith.index_cast %i : index to i64 %both = arith.addi %p, %end : i64 scf.yield %both : i64 }}"
        ),
    };
    let outer = random
        .choice(["affine.for %o = 0 to 1400 step 700", "affine.parallel (%o) = (0) to (1400) step (700)"])
        .unwrap();
    let text = format!(
        "func.func @f(%a: M, %b: M, %c: M, %x: i64) {{
           %c1 = arith.constant 1 : index %c3 = arith.constant 3 : index %n = arith.constant {upper} : index
           %big = arith.constant 0x4000000000000000 : index
           {outer} {{ %r = {inner} memref.store %r, %c[%o] : M }}
           return
         }}"
    );
    text.replace('M', "memref<2000xi64>")
}

#[test]
fn vectorized_loops_give_what_single_steps_give() {
    let samples = std::env::var("AFFIRUN_SAMPLES").map_or(1500, |count| count.parse().unwrap());
    let (mut random, stubs, mut finished) = (Rng::with_seed(1), Stubs::new(), 0);
    for _ in 0..samples {
        let text = if random.bool() { program(&mut random) } else { lowered_program(&mut random) };
        let buffer = |seed| Input::new([2000], Fill::random(seed, Distribution::Positive)).into();
        let arguments = [buffer(1), buffer(2), buffer(3), Argument::Scalar(0x3F00_0000_3F00_3803)];
        let mut limits = Limits::default();
        limits.steps = if random.u8(..8) == 0 { random.u64(..3000) } else { limits.steps };
        let (module, run) = (module(&text), Run::new("f", &arguments).limits(limits));
        let program = Interpreter::new(&module, &stubs);
        let (fast, watched) = (program.run(&run), program.observe(&run, &mut Idle));
        assert!(seen(&fast, &text) == seen(&watched, &text), "{}\n{text}", stop_reason(&watched));
        finished += usize::from(fast.stop.is_none());
    }
    assert!(finished > samples / 2 && finished < samples, "{finished} of {samples} ran to their end");
}
