//! In a pool of threads, or streamed, a long module is read, verified and printed just as it is whole on one thread.

use affirun_ir::{Chunk, Error, Limits, OpKind, Position};

const FUNCTIONS: usize = 1200;
const ALIASES: &str = "!row = memref<8xf32>\n#next = affine_map<(i) -> (i + 1)>\n";

/// So many functions, each with `extra` of its number among its ops.
fn functions(extra: impl Fn(usize) -> &'static str) -> String {
    let function = |number| {
        format!(
            "  func.func @f{number}(%a: !row) {{
    // func.func, in a comment
    affine.for %i = 0 to 8 {{
      %x = affine.load %a[%i] : !row
      %j = affine.apply #next(%i)
    }}
    {}
    return
  }}\n",
            extra(number)
        )
    };
    (0..FUNCTIONS).map(function).collect()
}

/// The printed text and the place of every op in a function.
fn outcome(text: &str, limits: &Limits) -> Result<(String, Vec<Position>), Error> {
    let module = affirun_ir::parse_with(text, limits)?;
    affirun_ir::verify(&module)?;
    let mut positions = Vec::new();
    for op in &module.ops {
        positions.push(op.position);
        if let OpKind::Func(func) = &op.kind {
            func.body.walk(&mut |op| positions.push(op.position));
        }
    }
    Ok((format!("{module}{}", module.generic()), positions))
}

#[track_caller]
fn assert_same(body: &str, limits: &Limits, is_valid: bool) {
    let text = format!("{ALIASES}{body}");
    let alone = outcome(&text, limits);
    assert_eq!(alone.is_ok(), is_valid, "{:?}", alone.err());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(pool.install(|| outcome(&text, limits)) == alone);
}

#[test]
fn valid_modules_come_out_the_same() {
    let plain = functions(|_| "");
    let between = |text: &str| plain.replace("  func.func @f700(", &format!("{text}\n  func.func @f700("));
    let bodies = [
        plain.clone(),
        format!("module {{\n{plain}}}\n"),
        format!("module @a {{\n{plain}}}\nmodule @b {{\n{plain}}}\n"),
        plain.replace('\n', "\r\n"),
        between("memref.global @g : memref<f32>"),
        between("%a = arith.constant 1 : i32"),
        between("!later = memref<4xf32>\nfunc.func private @later(!later)"),
        functions(|_| "\"foo.table\"() ({\n  func.func private @inner()\n}) : () -> ()"),
        functions(|number| match number {
            ..400 => "",
            400..800 => "%t = \"foo.make\"() : () -> !foo.pair<1, 2>",
            _ => "%t = \"foo.make\"() : () -> !foo.pair<1,2>",
        }),
        functions(|number| if number == 900 { "%c = arith.constant 1 : i32 loc(#here)" } else { "" })
            + "#here = loc(\"a.c\":1:2)\n",
    ];
    bodies.iter().for_each(|body| assert_same(body, &Limits::default(), true));
}

#[test]
fn the_first_error_is_the_same() {
    let faults =
        ["%c = arith.constant", "%c = arith.constant 1 : i32 loc(#nowhere)", "func.call @none() : () -> ()"];
    for fault in faults {
        let body = functions(|number| if number % 500 == 499 { fault } else { "" });
        assert_same(&body, &Limits::default(), false);
    }
}

#[test]
fn limits_count_over_the_whole_text() {
    let body = functions(|_| "%c = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>");
    let mut limits = Limits::default();
    for (elements, is_valid) in [(4 * FUNCTIONS, true), (4 * FUNCTIONS - 1, false)] {
        limits.elements = elements;
        assert_same(&body, &limits, is_valid);
    }
}

/// What streaming prints, which is the same in a pool and is nothing if it declines.
fn streamed(text: &str) -> Option<String> {
    let stream = || {
        let mut out = String::new();
        let done = Chunk::new(text, 1).stream(&Limits::default(), |_| {}, &mut out);
        assert_eq!(done.is_none(), out.is_empty());
        done.map(|()| out)
    };
    let alone = stream();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(pool.install(stream) == alone);
    alone
}

#[test]
fn unrelated_functions_are_streamed_to_the_same_text() {
    let plain = functions(|number| if number == 900 { "%c = arith.constant 1 : i32 loc(#here)" } else { "" });
    let aliases = format!("#here = loc(\"a.c\":1:2)\n{ALIASES}");
    for body in [format!("module {{\n{plain}}} // end"), plain.replace('\n', "\r\n"), plain] {
        let text = format!("\u{feff}{aliases}{body}");
        assert!(streamed(&text) == Some(affirun_ir::parse(&text).unwrap().to_string()));
    }
}

#[test]
fn streaming_declines_what_takes_the_whole_module_to_tell() {
    let plain = functions(|_| "");
    let one_with = |op: &str| plain.replacen("    return", &format!("{op}\nreturn"), 1);
    let bodies = [
        one_with("func.call @f1(%a) : (!row) -> ()"),
        one_with("\"foo.launch\"() {kernel = @f900} : () -> ()"),
        one_with("%c = arith.constant 1 : i32 loc(#nowhere)"),
        one_with("%c = arith.constant dense_resource<blob> : vector<4xi32>"),
        one_with("return"),
        one_with("%c = arith.constant"),
        plain.replace("@f900(", "@\"f1\"("),
        format!("{plain}!later = memref<4xf32>"),
        format!("{plain}}}"),
        format!("module {{\n{plain}"),
        format!("module attributes {{foo.a}} {{\n{plain}}}"),
    ];
    for (number, body) in bodies.iter().enumerate() {
        assert!(streamed(&format!("{ALIASES}{body}")).is_none(), "body {number}");
    }
}
