//! What holds for every command.

use std::process::{Command, Stdio};

use crate::support::{affirun, script, terminated};

#[test]
fn every_help_has_an_example() {
    let help = affirun(&["--help"], "").stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"completions"));
    for command in commands.into_iter().filter(|&command| command != "help") {
        let help = affirun(&[command, "--help"], "").stdout;
        let examples = help.split_once("\nExample").unwrap_or_else(|| panic!("{command} has no example")).1;
        assert!(examples.contains(&format!("affirun {command}")), "{help}");
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_affirun"));
    let mut child = command
        .arg("opt")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It writes only once its input has ended, and by then nobody reads.
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn colour_follows_the_environment() {
    let has_colour = |variables: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_affirun"));
        command.args(["run", "missing.mlir"]).env_clear().envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stderr.contains(&0x1b)
    };
    assert_eq!(
        [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(has_colour),
        [false, true, false]
    );
}

#[test]
fn the_first_try_of_a_command_obeys_the_timeout_and_a_signal() {
    let folder = tempfile::tempdir().unwrap();
    let started = folder.path().join("started");
    let hangs = script(folder.path(), "hangs", &format!("touch '{}'; exec sleep 9999", started.display()));
    assert_eq!(
        terminated(&["fuzz", "--against", &hangs, "--timeout", "1h", "--time", "1h"], &started),
        Some(2)
    );
    let sleeps = "sh -c 'sleep 5; cat'";
    for command in [&["check", "-"][..], &["reduce", "-"], &["fuzz", "--runs", "1"]] {
        let ran = affirun(&[command, &["--against", sleeps, "--timeout", "100ms"]].concat(), "");
        assert!(ran.status == 2 && ran.stderr.contains("does not finish"), "{ran:?}");
    }
}

#[test]
fn a_path_that_cannot_be_written_fails_before_the_work() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let marks = script(folder.path(), "marks", &format!("touch '{}'; cat", path("ran")));
    for args in [
        ["check", "-", "--html", &path("missing/page.html")],
        ["check", "-", "--html", &path("")],
        ["fuzz", "--runs=1", "--html", &path("missing/page.html")],
        ["reduce", "-", "-o", &path("missing/small.mlir")],
        ["reduce", "-", "--finding", &path("marks/found")],
        ["bisect", "-", "--out", &path("marks/found")],
    ] {
        let ran = affirun(&[&args[..], &["--against", &marks]].concat(), "");
        assert!(ran.status == 2 && ran.stderr.contains("cannot write"), "{args:?}: {ran:?}");
        assert!(!folder.path().join("ran").exists(), "{args:?}");
    }
    assert_eq!(
        affirun(&["fuzz", "--runs=1", "--out", &path("new"), "--html", &path("new/page.html")], "").status,
        0
    );
}
