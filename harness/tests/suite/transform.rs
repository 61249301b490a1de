//! Outside commands, played by shell scripts and by MLIR itself.

use std::time::Duration;

use affirun::{Case, CommandError, Outcome, Transform};
use affirun_ir::Module;

const PROGRAM: &str = "func.func @kernel(%a: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[1 + %i + %i - 1] : memref<8xi32>
  }
  return
}";

fn program() -> Module {
    affirun_ir::parse(PROGRAM).unwrap()
}

fn case(name: &str) -> Module {
    Case::find(name)[0].source().parse().unwrap()
}

/// A command that passes the empty module through, and runs `script` with any other in `$ir`.
fn script(script: &str) -> Transform {
    let whole = format!("ir=$(cat); case $ir in *kernel*) {script};; *) echo \"$ir\";; esac");
    Transform::command(&shell_words::join(["sh", "-c", &whole])).unwrap()
}

fn kind(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Output(output) if output.changed => "changed",
        Outcome::Output(_) => "unchanged",
        Outcome::Crash(_) => "crash",
        Outcome::InvalidOutput(_) => "invalid",
        Outcome::Timeout(_) => "timeout",
        _ => "refused",
    }
}

#[test]
fn a_command_that_cannot_work_is_refused_at_once() {
    assert!(matches!(Transform::command(" "), Err(CommandError::Empty)));
    assert!(matches!(Transform::command("cat 'x"), Err(CommandError::Quote(_))));
    assert!(matches!(Transform::command("/nowhere/mlir-opt"), Err(CommandError::Start { .. })));
    assert!(matches!(Transform::command("false"), Err(CommandError::Probe { .. })));
}

#[test]
fn each_way_of_ending_has_its_outcome() {
    for (text, expected) in [
        (r#"echo "$ir" | sed s/%y/%renamed/g"#, "unchanged"),
        (r#"echo "$ir" | sed s/addi/muli/"#, "changed"),
        ("kill -s ABRT $$", "crash"),
        ("exit 139", "crash"),
        ("exit 245", "crash"),
        ("exit 255", "refused"),
        ("echo 'LLVM ERROR: out of luck' >&2; exit 1", "crash"),
        ("echo 'x.mlir:1:1: error: cannot tile this' >&2; exit 1", "refused"),
        ("echo 'x.mlir:1:1: error: operand #0 does not dominate this use' >&2; exit 1", "invalid"),
        ("true", "invalid"),
        ("echo 'module {}'", "invalid"),
        ("echo nonsense", "invalid"),
        (r#"echo "$ir" | head -n 4"#, "invalid"),
        (r#"echo "$ir" | sed s/arith.addi/exotic.add/"#, "refused"),
    ] {
        assert_eq!(kind(&script(text).apply(&program())), expected, "{text}");
    }
}

#[test]
fn huge_messages_are_cut() {
    let huge = "head -c 3000000 /dev/zero | tr '\\0' a";
    let dies = script(&format!(
        "{{ printf 'x.cpp:1: Assertion `'; {huge}; echo \"' failed.\"; }} >&2; kill -s ABRT $$"
    ));
    let Outcome::Crash(crash) = dies.apply(&program()) else { panic!("the crash was lost") };
    let assertion = crash.assertion.unwrap();
    assert!(assertion.len() < 1000 && assertion.starts_with("x.cpp:1:") && assertion.ends_with("failed."));
    assert!(crash.log.len() < 20_000 && crash.log.contains("Assertion"));
    let refuses = script(&format!("{{ printf 'error: '; {huge}; }} >&2; exit 1"));
    assert!(matches!(refuses.apply(&program()), Outcome::Refused(why) if why.len() < 1000));
}

#[test]
fn a_crash_that_only_a_batch_shows_is_kept_with_its_output() {
    let whole = "ir=$(grep -v comment); case $ir in *kernel*kernel*) echo worn out >&2; exit 139;; esac; echo \"$ir\"";
    let transform = Transform::command(&shell_words::join(["sh", "-c", whole])).unwrap();
    let outcomes = transform.apply_batch(&[program(), program(), program()]);
    assert_eq!(outcomes.iter().map(kind).collect::<Vec<_>>(), ["crash", "unchanged", "unchanged"]);
    assert!(matches!(&outcomes[0], Outcome::Crash(crash) if crash.log.contains("worn out")));
}

#[test]
fn a_command_that_verifies_is_the_judge_of_its_output() {
    let breaks = r#"echo "$ir" | sed 's/addi %x, %x : i32/addf %x, %x : i32/'"#;
    assert_eq!(kind(&script(breaks).apply(&program())), "invalid");
    let whole = format!("ir=$(cat); case $ir in *'-> i32'*) exit 1;; esac; {breaks}");
    let verifies = Transform::command(&shell_words::join(["sh", "-c", &whole])).unwrap();
    assert_eq!(kind(&verifies.apply(&program())), "refused");
}

#[test]
fn a_timeout_kills_what_the_command_started() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let transform = script(&format!("sleep 600 > {} & wait", pipe.display()));
    // The read ends only when the `sleep` that holds the pipe is dead.
    let reader = std::thread::spawn(move || std::fs::read(pipe).unwrap());
    assert_eq!(kind(&transform.with_timeout(Duration::from_secs(1)).apply(&program())), "timeout");
    assert!(reader.join().unwrap().is_empty());
}

#[test]
fn a_pass_in_this_process_may_panic_or_break_the_module() {
    let Outcome::Crash(crash) = Transform::function("panics", |_| panic!("no {}", "luck")).apply(&program())
    else {
        panic!("the panic was lost");
    };
    assert_eq!(crash.assertion.as_deref(), Some("no luck"));
    let drops_a_definition = Transform::function("breaks", |module| {
        module.funcs_mut().for_each(|func| _ = func.body.blocks[0].ops[0].body_mut().ops.remove(0));
        true
    });
    assert_eq!(kind(&drops_a_definition.apply(&program())), "invalid");
}

#[test]
#[ignore = "needs mlir-opt-22 and mlir-opt-19"]
fn a_batch_gives_each_program_the_outcome_that_it_has_alone() {
    let rejected = affirun_ir::parse(r#"func.func @kernel() { "foo"() : () -> ()  return }"#).unwrap();
    let odd = [case("sibling-with-used-result-erased"), case("licm-region-captures-loop-value"), rejected];
    let mut modules = vec![odd[0].clone()];
    for module in odd {
        modules.extend(std::iter::repeat_n(program(), 20).chain([module]));
    }
    for tool in ["mlir-opt-22", "mlir-opt-19"] {
        let transform =
            Transform::command(&format!("{tool} --affine-loop-fusion --affine-loop-invariant-code-motion"));
        let kinds: Vec<_> = transform.unwrap().apply_batch(&modules).iter().map(kind).collect();
        let odd: Vec<_> = kinds.iter().copied().enumerate().filter(|&(_, kind)| kind != "changed").collect();
        assert_eq!(odd, [(0, "crash"), (21, "crash"), (42, "invalid"), (63, "refused")], "{tool}");
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn printing_anew_is_no_change() {
    let modules: Vec<_> =
        (0..200).map(|index| affirun::Program::seeded(1, index, Default::default()).module).collect();
    for outcome in Transform::command("mlir-opt-22").unwrap().apply_batch(&modules) {
        assert_eq!(kind(&outcome), "unchanged", "{}", outcome.text().unwrap_or_default());
    }
}
