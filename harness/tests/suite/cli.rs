//! What holds for every command.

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
