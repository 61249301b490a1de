//! What a proof says it covers, and the solver as an outside program.

use std::fs;
use std::process::Command;

use affirun::{Effort, Settings, Source, Symptom};
use affirun_ir::{AffineOp, Func, Module, OpKind, ScfOp, Type};
use serde_json::{Value, json};

use crate::support::{affirun, mlir_files, parse, shared};

/// The report on a program and itself after one replacement.
fn check(source: &str, old: &str, new: &str, flags: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("target.mlir");
    assert!(source.contains(old), "{old}");
    fs::write(&target, source.replacen(old, new, 1)).unwrap();
    affirun(&[&["check", "-", target.to_str().unwrap(), "--json", "--trials", "4"], flags].concat(), source)
        .json()
}

fn message(report: &Value) -> &str {
    report["functions"][0]["message"].as_str().unwrap()
}

const SCALE: &str = "func.func @f(%a: memref<?xi32>, %n: index, %k: i32) {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xi32>
      %y = arith.muli %x, %k : i32
      affine.store %y, %a[%i] : memref<?xi32>
    }
    return
  }";

const DOUBLE: &str = "func.func @f(%x: i32) -> i32 {
    %two = arith.constant 2 : i32
    %y = arith.muli %x, %two : i32
    return %y : i32
  }";

#[test]
fn a_proof_names_what_stayed_fixed() {
    let itself = |source, flags: &[&str]| check(source, "", "", &[&["--solver", "none"], flags].concat());
    let report = itself(DOUBLE, &[]);
    assert_eq!([&report["proved_for"], &report["functions"][0]["proved_for"]], ["all inputs"; 2]);

    let report = itself(SCALE, &[]);
    assert_eq!(report["functions"][0]["fixed"], json!(["argument 1", "the shape and layout of argument 0"]));
    let scope = report["proved_for"].as_str().unwrap();
    assert!(scope.contains(" fixed at (0=") && scope.contains(" 1=") && !scope.contains(" 2="), "{scope}");
    assert!(itself(SCALE, &["--arg", "2=7"])["proved_for"].as_str().unwrap().contains(" 2=7)"));

    let stubbed =
        "func.func @f() -> memref<?xi8> { %m = \"x.get\"() : () -> memref<?xi8>\nreturn %m : memref<?xi8> }";
    assert_eq!(
        itself(stubbed, &[])["functions"][0]["fixed"],
        json!(["the shape and layout of what stubs return"])
    );
}

#[test]
fn a_function_whose_only_inputs_were_fixed_is_not_proved() {
    let sum = "func.func @f(%n: index) -> index {
        %r = affine.for %i = 0 to %n iter_args(%s = %n) -> index {
          %t = arith.addi %s, %i : index
          affine.yield %t : index
        }
        return %r : index
      }";
    for report in [check(sum, "", "", &[]), check(DOUBLE, "", "", &["--arg", "0=3"])] {
        assert_eq!((&report["verdict"], &report["proved"]), (&json!("agree"), &json!(false)));
        assert!(
            report["proved_for"].is_null() && message(&report).ends_with("all its inputs fixed"),
            "{report}"
        );
    }
}

#[test]
fn a_named_solver_that_does_not_start_is_bad_usage() {
    assert_eq!(affirun(&["check", "-", "--solver", "no-such-solver"], DOUBLE).status, 2);
}

#[test]
#[cfg(unix)]
fn a_solver_that_does_not_work_proves_nothing() {
    for (solver, note) in [
        ("none", "an SMT solver might have helped"),
        ("false", "`false` failed: exit status: 1"),
        ("cat", "answer makes no sense"),
        ("echo unsat", "answer makes no sense"),
        ("echo 'sat ((x #x06))'", "its answer to a test is wrong"),
        ("echo 'sat ((x #x07))'", "answer makes no sense"),
    ] {
        let report = check(DOUBLE, "muli %x, %two", "addi %x, %x", &["--solver", solver]);
        assert_eq!((&report["verdict"], &report["proved"]), (&json!("agree"), &json!(false)), "{solver}");
        assert!(message(&report).contains(note), "{solver}: {}", message(&report));
    }
}

#[test]
#[ignore = "needs z3"]
fn z3_proves_and_its_counterexamples_are_run() {
    assert_eq!(check(DOUBLE, "muli %x, %two", "addi %x, %x", &[])["proved_for"], "all inputs");
    let starved = check(DOUBLE, "muli %x, %two", "addi %x, %x", &["--max-solver-work", "1"]);
    assert!(message(&starved).ends_with("the solver reached its limit"), "{starved}");

    // The hash is one to one, so this is wrong for one value of a cell, which no constant gives away.
    let rare = "%p = arith.constant 0x9e3779b1 : i32
                %h = arith.muli %x, %p : i32
                %q = arith.constant 0x7feb352d : i32
                %hit = arith.cmpi eq, %h, %q : i32
                %z = arith.muli %x, %k : i32
                %y = arith.select %hit, %h, %z";
    let verdict = |flags: &[&str]| check(SCALE, "%y = arith.muli %x, %k", rare, flags)["verdict"].clone();
    assert_eq!([verdict(&[]), verdict(&["--solver", "none"])], ["miscompile", "agree"]);
    assert_eq!(verdict(&["--arg", "0=positive"]), "agree");
}

#[test]
#[ignore = "needs z3"]
fn z3_finds_the_one_input_on_which_the_target_never_ends() {
    let source = "func.func @f(%x: i32) -> i32 {
        %p = arith.constant 0x9e3779b1 : i32
        %h = arith.muli %x, %p : i32
        %q = arith.constant 0x7feb352d : i32
        %hit = arith.cmpi eq, %h, %q : i32
        cf.br ^end
      ^end:
        return %x : i32
      ^spin:
        cf.br ^spin
      }";
    let report = check(source, "br ^end", "cond_br %hit, ^spin, ^end", &["--max-steps", "5M"]);
    assert_eq!(report["functions"][0]["reason"], "limit", "{report}");
}

#[test]
#[ignore = "needs z3"]
fn a_model_may_need_two_values_from_one_stub() {
    let source = "func.func private @next() -> i32
      func.func @f() -> i32 {
        %a = call @next() : () -> i32
        %b = call @next() : () -> i32
        %p = arith.constant 0x9e3779b1 : i32
        %q = arith.constant 0x7feb352d : i32
        %x = arith.muli %a, %p : i32
        %y = arith.muli %b, %q : i32
        %first = arith.cmpi eq, %x, %q : i32
        %second = arith.cmpi eq, %y, %p : i32
        %both = arith.andi %first, %second : i1
        %r = arith.select %both, %b, %a : i32
        return %r : i32
      }";
    assert_eq!(check(source, "return %r", "return %a", &[])["verdict"], "miscompile");
}

/// Whether a function has no loop, and no value that has a shape.
fn is_loop_free_and_scalar(func: &Func) -> bool {
    let is_scalar =
        |ty: &Type| !["vector<", "tensor<", "memref<"].iter().any(|it| ty.to_string().starts_with(it));
    let mut qualifies = func.ty.inputs.iter().all(is_scalar);
    func.body.walk(&mut |op| {
        let is_loop = matches!(
            op.kind,
            OpKind::Affine(AffineOp::For(_) | AffineOp::Parallel(_))
                | OpKind::Scf(ScfOp::For { .. } | ScfOp::While | ScfOp::Parallel | ScfOp::Forall(_))
        );
        qualifies &= !is_loop && op.results.iter().all(|&result| is_scalar(func.values.ty(result)));
    });
    qualifies
}

/// What `mlir-opt-22` makes of each part: no text if it cannot read it, and `None` if it crashes.
fn through_mlir(flags: &[&str], parts: &[&str]) -> Vec<Option<String>> {
    let mut modules = Vec::new();
    while modules.len() < parts.len() {
        let input = tempfile::NamedTempFile::new().unwrap();
        fs::write(&input, parts[modules.len()..].join(Source::MARKER)).unwrap();
        let mut command = Command::new("mlir-opt-22");
        command.args(["--allow-unregistered-dialect", "--split-input-file", "--mlir-print-op-generic"]);
        let ran =
            command.args(flags).arg(input.path()).env("LLVM_DISABLE_SYMBOLIZATION", "1").output().unwrap();
        modules.extend(
            String::from_utf8(ran.stdout).unwrap().split(Source::MARKER).map(|part| Some(part.into())),
        );
        if ran.status.code().is_none() {
            *modules.last_mut().unwrap() = None;
        }
    }
    modules
}

/// Prints each function that is not proved, and the counts. Every function is a part of its own, so that one which
/// MLIR 22 cannot read does not take others with it.
#[test]
#[ignore = "needs MLIR, z3 and the shared folder"]
fn what_canonicalize_makes_of_arith_is_proved_or_refuted() {
    let files = mlir_files(&shared().join("suites/llvm/Arith"));
    let text =
        Vec::from_iter(files.iter().map(|path| fs::read_to_string(path).unwrap())).join("\n// -----\n");
    let text = text.replace("\nfunc.func @", "\n// -----\nfunc.func @");
    let parts = Vec::from_iter(text.split(Source::MARKER));
    let (mut settings, mut changed, mut proved, mut refuted) = (Settings::default(), 0, 0, 0);
    (settings.solver, settings.effort) = (Some(affirun::solver("z3", &[])), Effort::Quick);
    for (source, target) in
        through_mlir(&[], &parts).into_iter().zip(through_mlir(&["--canonicalize"], &parts))
    {
        let source = &parse(&source.unwrap());
        for func in source.funcs().filter(|func| func.has_body() && is_loop_free_and_scalar(func)) {
            let Some(target) = &target.as_deref().filter(|text| !text.trim().is_empty()).map(parse) else {
                println!("no output: @{}", func.name);
                continue;
            };
            let alone = |module: &Module| {
                let mut module = module.clone();
                module.ops.retain(|op| matches!(&op.kind, OpKind::Func(it) if it.name == func.name));
                module.to_string()
            };
            if alone(source) == alone(target) {
                continue;
            }
            settings.entry = Some(func.name.to_string());
            let report = affirun::compare(source, target, &settings);
            changed += 1;
            if report.proved_for().as_deref() == Some("all inputs") {
                proved += 1;
            } else {
                // An op of MLIR's test dialect is a call to us, though MLIR knows that it is pure.
                refuted +=
                    usize::from(report.symptom().is_some_and(|symptom| symptom != Symptom::WrongCalls));
                println!("{}", report.to_string().lines().next().unwrap());
            }
        }
    }
    println!("of {changed} functions, {proved} are proved for all inputs and {refuted} refuted");
    assert!(changed > 200 && 10 * (proved + refuted) >= 9 * changed);
}
