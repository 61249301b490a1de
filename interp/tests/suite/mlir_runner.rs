//! Whole programs whose printed text is that of `mlir-runner`.
//!
//! Each `programs/NAME.txt` was printed by `mlir-runner-22`, with addresses masked. The plain test holds the
//! interpreter to it and the ignored test holds the runner to it; `AFFIRUN_RECORD=1` makes the latter write it.

use std::path::PathBuf;

use affirun_interp::{Interpreter, Run, Stubs};

use crate::support::{Idle, mlir_runner, module};

fn programs() -> Vec<(PathBuf, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs")).unwrap();
    let paths = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|e| e == "mlir"));
    let programs: Vec<_> =
        paths.map(|path| (path.with_extension("txt"), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!programs.is_empty());
    programs
}

fn without_addresses(text: &str) -> String {
    text.split(' ')
        .map(|word| if word.starts_with("0x") { "ADDRESS" } else { word })
        .collect::<Vec<_>>()
        .join(" ")
}

fn assert_prints(printed: &str, record: &PathBuf) {
    let (printed, recorded) = (without_addresses(printed), std::fs::read_to_string(record).unwrap());
    assert!(!recorded.is_empty(), "{}", record.display());
    for (line, (printed, recorded)) in (1..).zip(printed.lines().zip(recorded.lines())) {
        assert_eq!(printed, recorded, "{}:{line}", record.display());
    }
    assert_eq!(printed.lines().count(), recorded.lines().count(), "{}", record.display());
}

/// Being watched, a run leaves the fast path, so this tests both ways of executing.
#[test]
fn the_interpreter_prints_what_the_runner_did() {
    for (record, text) in programs() {
        let (module, stubs, run) = (module(&text), Stubs::new(), Run::new("main", &[]));
        let program = Interpreter::new(&module, &stubs);
        let (fast, watched) = (program.run(&run), program.observe(&run, &mut Idle));
        assert_eq!(fast.stop, None, "{}", record.display());
        assert_prints(&fast.printed, &record);
        assert_prints(&watched.printed, &record);
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_runner_prints_what_is_recorded() {
    for (record, text) in programs() {
        let printed = mlir_runner(&text);
        if std::env::var_os("AFFIRUN_RECORD").is_some() {
            std::fs::write(&record, without_addresses(&printed)).unwrap();
        }
        assert_prints(&printed, &record);
    }
}
