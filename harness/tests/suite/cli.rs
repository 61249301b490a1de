//! What holds for every command.

use std::process::{Command, Stdio};

use crate::support::affirun;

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
