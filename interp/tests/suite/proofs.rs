//! Proofs over symbolic inputs.

use std::process::Command;

use affirun_interp::{
    Argument, Attempt, Distribution, Fill, Input, Interpreter, Limits, Observed, Proof, Prover, Run, Stubs,
    Unknown, attempt_proof, mismatches, prove,
};

use crate::support::{bits, iota, module, pipe, run};

/// A function of two buffers of four `i32`, in whose ops `M` stands for their type.
fn function(ops: &str) -> String {
    let text = format!(
        "func.func private @use(M)\nfunc.func @f(%a: M, %b: M) {{ %k = arith.constant 3 : i32\n{ops}\nreturn\n}}"
    );
    text.replace('M', "memref<4xi32>")
}

fn attempt(source: &str, target: &str, limits: Limits) -> Proof {
    let (modules, stubs) = ([source, target].map(|ops| module(&function(ops))), Stubs::new());
    let [source, target] = modules.each_ref().map(|module| Interpreter::new(module, &stubs));
    prove(&source, &target, &Run::new("f", &[iota(&[4]), iota(&[4])]).limits(limits))
}

fn proof(source: &str, target: &str) -> Proof {
    attempt(source, target, Limits::default())
}

const LOAD: &str = "%x = affine.load %a[0] : M\n";

fn stores(op: &str) -> String {
    format!("{LOAD}%y = {op} : i32\naffine.store %y, %b[1] : M")
}

#[test]
fn a_legal_fusion_is_proved_and_an_illegal_one_is_not() {
    let produce = "%x = affine.load %a[%i] : M\n%y = arith.muli %x, %k : i32\naffine.store %y, %a[%i] : M\n";
    let unequal = Proof::Unequal(Observed::Argument { argument: 1, cell: 0 });
    for (read, expected) in [("%i", Proof::Proved), ("3 - %i", unequal)] {
        let consume = format!("%z = affine.load %a[{read}] : M\naffine.store %z, %b[%i] : M\n");
        let nest = |ops: &str| format!("affine.for %i = 0 to 4 {{\n{ops}}}\n");
        assert_eq!(
            proof(&(nest(produce) + &nest(&consume)), &nest(&format!("{produce}{consume}"))),
            expected
        );
    }
}

#[test]
fn a_division_hoisted_out_of_an_empty_loop_is_not_proved() {
    let divide = |by| format!("arith.divsi %k, {by} : i32\n");
    let inside = |trips| format!("{LOAD}affine.for %i = 0 to {trips} {{ {} }}", divide("%x"));
    let hoisted = format!("{LOAD}{}", divide("%x"));
    assert!(matches!(proof(&inside(0), &hoisted), Proof::MayTrap(at) if at.line == 4));
    assert_eq!(proof(&inside(1), &hoisted), Proof::Proved);
    assert_eq!(proof(&hoisted, &inside(0)), Proof::Proved);
    assert_eq!(proof("", &format!("{LOAD}arith.divsi %x, %k : i32")), Proof::Proved);
    let by_minus_one = format!("{LOAD}%n = arith.constant -1 : i32\narith.divsi %x, %n : i32");
    assert!(matches!(proof("", &by_minus_one), Proof::MayTrap(_)));
    let asserts = format!("{LOAD}%c = arith.cmpi ne, %x, %k : i32\ncf.assert %c, \"\"");
    assert!(matches!(proof("", &asserts), Proof::MayTrap(_)));
}

#[test]
fn flags_are_part_of_a_term_and_the_order_of_commuting_operands_is_not() {
    assert_eq!(proof(&stores("arith.addi %x, %k"), &stores("arith.addi %k, %x")), Proof::Proved);
    assert!(matches!(proof(&stores("arith.subi %x, %k"), &stores("arith.subi %k, %x")), Proof::Unequal(_)));
    assert!(matches!(
        proof(&stores("arith.addi %x, %k"), &stores("arith.addi %x, %k overflow<nsw>")),
        Proof::Unequal(_)
    ));
}

#[test]
fn anything_refines_an_undefined_value_but_not_the_reverse() {
    assert_eq!(proof(&stores("ub.poison"), &stores("arith.addi %x, %k")), Proof::Proved);
    assert!(matches!(proof(&stores("arith.addi %x, %k"), &stores("ub.poison")), Proof::Unequal(_)));
}

#[test]
fn stubs_give_fresh_symbols() {
    let (call, store) = ("call @use(%a) : (M) -> ()\n", "affine.store %x, %b[0] : M\n");
    assert_eq!(proof(&format!("{LOAD}{call}{store}"), &format!("{LOAD}{store}{call}")), Proof::Proved);
    assert!(matches!(
        proof(&format!("{LOAD}{call}{store}"), &format!("{call}{LOAD}{store}")),
        Proof::Unequal(_)
    ));
    assert!(matches!(proof(call, &call.repeat(2)), Proof::Unlike(_)));
    assert!(matches!(proof("", "memref.dealloc %a : M"), Proof::Unlike(_)));
}

#[test]
fn bytes_read_at_another_width_are_never_proved() {
    let through_bytes = |cell| {
        format!(
            "%c0 = arith.constant 0 : index
             %bytes = memref.alloc() : memref<8xi8>
             %words = memref.view %bytes[%c0][] : memref<8xi8> to memref<2xi32>
             %x = affine.load %a[{cell}] : M
             affine.store %x, %words[0] : memref<2xi32>
             %byte = affine.load %bytes[1] : memref<8xi8>
             %y = arith.extui %byte : i8 to i32
             affine.store %y, %b[0] : M"
        )
    };
    assert!(matches!(proof(&through_bytes(0), &through_bytes(1)), Proof::SourceStopped(_)));
}

#[test]
fn a_proof_says_why_it_gave_up() {
    let indexes = format!("{LOAD}%i = arith.index_cast %x : i32 to index\nmemref.load %b[%i] : M");
    assert_eq!(proof(&indexes, "").to_string(), "at line 5 of the source, an address depends on data");
    let branches = |count| {
        let compare = "%n = arith.index_cast %i : index to i32\n%c = arith.cmpi eq, %x, %n : i32";
        format!("{LOAD}affine.for %i = 0 to {count} {{ {compare}\nscf.if %c {{}} }}")
    };
    assert_eq!([proof(&branches(8), ""), proof(&branches(9), "")], [Proof::Proved, Proof::TooManyPaths]);
    let mut limits = Limits::default();
    limits.terms = 2;
    assert!(
        attempt("", &stores("arith.addi %x, %k"), limits)
            .to_string()
            .ends_with("the limit of 2 terms was reached")
    );
}

#[test]
fn what_is_proved_never_differs_on_concrete_inputs() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut proved = 0;
    for _ in 0..600 {
        let mut statements: Vec<String> = (0..4)
            .map(|n| {
                let [x, y, z] = [(); 3]
                    .map(|()| format!("{}[{}] : M", ["%a", "%b"][random.usize(..2)], random.usize(..4)));
                let ops = ["addi", "subi", "divsi", "remui", "shli", "maxsi"];
                match ops.get(random.usize(..7)) {
                    Some(op) => format!(
                        "%x{n} = affine.load {x}\n%y{n} = affine.load {y}\n\
                         %z{n} = arith.{op} %x{n}, %y{n} : i32\naffine.store %z{n}, {z}\n"
                    ),
                    None => "call @use(%a) : (M) -> ()\n".into(),
                }
            })
            .collect();
        let longer = statements.concat();
        statements.swap(random.usize(..4), random.usize(..4));
        statements.truncate(random.usize(3..=4));
        let mut sides = [longer, statements.concat()];
        random.shuffle(&mut sides);
        if sides[0] == sides[1] || proof(&sides[0], &sides[1]) != Proof::Proved {
            continue;
        }
        proved += 1;
        for distribution in
            [Distribution::Edges, Distribution::Signed, Distribution::Whole { low: 0, high: 3 }]
        {
            let arguments =
                [(); 2].map(|()| Input::new([4], Fill::random(random.u64(..), distribution)).into());
            let [source, target] = sides.each_ref().map(|ops| run(&function(ops), &arguments));
            if source.stop.is_none() {
                assert_eq!(target.stop, None, "{sides:?}");
                let [expected, found] = [source, target].map(|outcome| {
                    let handed = outcome.trace.iter().flat_map(|event| &event.operands);
                    handed.chain(&outcome.arguments).flat_map(bits).collect::<Vec<_>>()
                });
                assert_eq!(expected.len(), found.len(), "{sides:?}");
                assert!(
                    expected.iter().zip(&found).all(|(ours, theirs)| ours.is_none() || ours == theirs),
                    "{sides:?}"
                );
            }
        }
    }
    assert!(proved >= 30, "only {proved} pairs were proved");
}

/// The verdict and title of each pair of `proofs.txt`, with its two modules.
fn listed_pairs() -> impl Iterator<Item = (&'static str, &'static str, [String; 2])> {
    let program = |ops: &str| {
        let types =
            ops.rsplit_once("return").unwrap().1.split_once(':').map_or("", |(_, types)| types.trim());
        let constants = [("zero", 0), ("one", 1), ("two", 2), ("ones", -1)]
            .map(|(name, value)| format!("%{name} = arith.constant {value} : i8\n"))
            .concat();
        format!(
            "memref.global \"private\" @count : memref<i8> = dense<0>
             func.func @f(%x: i8, %y: i8, %c: i1, %a: f32, %b: f32, %m: memref<2xi8>) -> ({types}) {{
               %i0 = arith.constant 0 : index\n{constants}{ops}\n}}"
        )
    };
    include_str!("../programs/proofs.txt").split("\n== ").skip(1).map(move |pair| {
        let ((verdict, title), (source, target)) = pair
            .split_once('\n')
            .and_then(|(head, ops)| head.split_once(": ").zip(ops.split_once("\n--")))
            .unwrap();
        (verdict, title, [source, target].map(program))
    })
}

fn listed_arguments() -> Vec<Argument> {
    vec![3i8.into(), 2i8.into(), true.into(), 1.5f32.into(), 2f32.into(), iota(&[2])]
}

fn attempt_listed(texts: &[String; 2], solver: Option<Prover>) -> Attempt {
    let (modules, stubs) = (texts.each_ref().map(|text| module(text)), Stubs::new());
    let [source, target] = modules.each_ref().map(|module| Interpreter::new(module, &stubs));
    attempt_proof(&source, &target, &Run::new("f", &listed_arguments()), Vec::new(), solver)
}

#[test]
fn without_a_solver_only_like_terms_are_proved() {
    for (verdict, title, texts) in listed_pairs() {
        let Attempt { proof, fixed, .. } = attempt_listed(&texts, None);
        assert_eq!((proof == Proof::Proved, fixed), (verdict == "same", vec![]), "{title}: {proof}");
    }
}

#[test]
#[ignore = "needs z3"]
fn z3_proves_the_right_pairs_and_refutes_the_wrong() {
    for (verdict, title, texts) in listed_pairs() {
        let z3 = &mut |script: &str| Ok(pipe(Command::new("z3").arg("-in"), script));
        let Attempt { proof, counterexample, .. } =
            attempt_listed(&texts, Some(Prover { run: z3, limit: 10_000_000 }));
        assert_eq!(proof == Proof::Proved, matches!(verdict, "same" | "right"), "{title}: {proof}");
        if verdict != "wrong" {
            continue;
        }
        let mut arguments = listed_arguments();
        for (unknown, _, bits) in counterexample.unwrap_or_else(|| panic!("{title}: {proof}")) {
            let Unknown::Argument(number) = unknown else { panic!("{title}: {unknown:?}") };
            arguments[number] = Argument::Scalar(bits);
        }
        let [source, target] = texts.each_ref().map(|text| run(text, &arguments));
        assert!(source.stop.as_ref().is_none_or(|stop| stop.is_abort()), "{title}: {arguments:?}");
        let mut is_wrong = target.stop.as_ref().is_some_and(|stop| !stop.is_abort());
        if !is_wrong {
            mismatches(&source, &target, |_| is_wrong = true);
        }
        assert!(is_wrong, "{title}: {arguments:?}");
    }
}
