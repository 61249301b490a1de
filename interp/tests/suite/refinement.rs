//! What counts as the same behaviour. Each pair is judged on bits and on terms, which must agree.

use affirun_interp::{Argument, Interpreter, Mismatch, Proof, Run, Stubs, mismatches, prove};

use crate::support::{iota, module};

/// The mismatches of `@f`, in whose text `M` stands for a buffer's type. Those that are not certain end in `?`.
fn judge(source: &str, target: &str, arguments: &[Argument]) -> Vec<String> {
    let modules = [source, target].map(|text| module(&text.replace(" M", " memref<2xi32>")));
    let (stubs, run) = (Stubs::new(), Run::new("f", arguments));
    let [ours, theirs] = modules.each_ref().map(|module| Interpreter::new(module, &stubs));
    let mut found = Vec::new();
    mismatches(&ours.run(&run), &theirs.run(&run), |mismatch| {
        let doubt = if let Mismatch::Attribute { is_certain: false, .. } = mismatch { "?" } else { "" };
        found.push(format!("{mismatch}{doubt}"));
    });
    assert_eq!(prove(&ours, &theirs, &run) == Proof::Proved, found.is_empty(), "{source}\n{target}");
    found
}

#[test]
fn an_abort_is_observed_with_the_calls_before_it() {
    let program = |steps: &str| {
        let op = |step| match step {
            'a' => "cf.assert %no, \"stop\"\n",
            'c' => "\"x.call\"() : () -> ()\n",
            _ => "memref.store %k, %m[] : memref<i32>\n",
        };
        let ops: String = steps.chars().map(op).collect();
        format!(
            "func.func @f(%m: memref<i32>) {{ %no = arith.constant false\n%k = arith.constant 7 : i32\n{ops}return }}"
        )
    };
    for (source, target, expected) in [
        ("csac", "ca", &[][..]),
        ("ac", "c", &["only the source aborts"]),
        ("c", "ac", &["only the target aborts"]),
        ("ca", "ac", &["they make different calls"]),
        ("ca", "", &["they make different calls", "only the source aborts"]),
    ] {
        assert_eq!(judge(&program(source), &program(target), &[iota(&[])]), expected, "{source} {target}");
    }
}

#[test]
fn which_memory_a_result_is_is_observed() {
    let program = |results: &str| {
        format!(
            r#"memref.global @g : M = dense<[0, 1]>
               memref.global "private" constant @c : M = dense<[0, 1]>
               memref.global "private" constant @d : M = dense<[0, 1]>
               func.func @f(%a: M) -> ( M, M) {{
                 %g = memref.get_global @g : M
                 %c = memref.get_global @c : M
                 %d = memref.get_global @d : M
                 %t = bufferization.clone %c : M to M
                 %u = bufferization.clone %c : M to M
                 %dead = memref.alloca() : M
                 return {results} : M, M
               }}"#
        )
    };
    let judge = |source, target| judge(&program(source), &program(target), &[iota(&[2])]);
    for (source, target) in [("%t, %u", "%u, %t"), ("%c, %c", "%d, %t"), ("%dead, %t", "%u, %t")] {
        assert_eq!(judge(source, target), [""; 0], "{source}");
    }
    for (source, target, expected) in [
        (
            "%t, %u",
            "%t, %t",
            "has memory of its own in the source and lies in the memory that the results [0, 1]",
        ),
        ("%t, %t", "%t, %u", "lies in the memory"),
        ("%g, %u", "%t, %u", "lies in the global @g"),
        ("%t, %u", "%c, %u", "has memory of its own in the source and lies in a constant global"),
        ("%a, %u", "%g, %u", "lies in argument 0"),
        ("%t, %u", "%dead, %u", "is live"),
    ] {
        let found = judge(source, target);
        assert!(found[0].starts_with(&format!("result 0 {expected}")), "{found:?}");
    }
}

#[test]
fn attributes_are_observed_by_value() {
    let program = |text: &str| {
        let (aliases, attributes) = text.rsplit_once('|').unwrap_or(("", text));
        format!("{aliases}\nfunc.func @f() {{ \"x.y\"() {attributes} : () -> ()\nreturn }}")
    };
    let judge = |source, target| judge(&program(source), &program(target), &[]);
    for (source, target) in [
        ("{z, p = 0x10, b = 1.0}", "<{p = 16 : i64}> {b = 1.000000e+00 : f64, z = unit}"),
        ("{k = [0.123456789 : f32, 255 : i8, 1 : i1]}", "{k = [0.123456791 : f32, -1 : i8, true]}"),
        (r#"{k = "a\n\"é\\", s = @"g"}"#, r#"{k = "a\0A\22\C3\A9\\", s = @g}"#),
        ("{k = array<f32: 1.5,-2.0>}", "{k = array<f32: 1.500000e+00, -2.000000e+00>}"),
        ("#m = affine_map<(d0)->(d0)>\n#n = [#m]|{k = #n}", "{k = [affine_map<(d0) -> (d0)>]}"),
    ] {
        assert_eq!(judge(source, target), [""; 0], "{source}");
    }
    for (source, target, doubt) in [
        (r#"{k = "add"}"#, r#"{k = "sub"}"#, ""),
        ("{k = 1 : i32}", "{k = 1 : i64}", ""),
        ("{k = array<i32: 1, 2>}", "{k = array<i32: 2, 1>}", ""),
        ("{k = 0.0}", "{k = -0.0}", ""),
        ("#v = 1|{k = #v}", "#v = 2|{k = #v}", ""),
        ("{k}", "", ""),
        ("", "<{k = false}>", "?"),
        ("{k = dense<[1, 1]> : tensor<2xi32>}", "{k = dense<1> : tensor<2xi32>}", "?"),
    ] {
        assert_eq!(
            judge(source, target),
            [format!("the attribute \"k\" of call 0 differs{doubt}")],
            "{source}"
        );
    }
}
