//! The shell commands of a report. They hold their own input, so they work from any folder and when pasted
//! into a tracker.

use std::collections::BTreeSet;
use std::path::Path;

use affirun_driver::{Command, quoted};
use affirun_ir::OpKind;
use affirun_oracle::{Settings, StubKind};

use super::Finding;
use crate::Runner;

/// The command, with an absolute path for each file that it names by a relative one.
pub(super) fn anchored(command: &Command) -> Command {
    let anchor = |(place, word): (usize, &String)| {
        let value =
            word.split_once('=').filter(|_| word.starts_with('-')).map_or(&word[..], |(_, value)| value);
        // A program's bare name is looked up on the `PATH`.
        let is_file = Path::new(value).is_file() && (place > 0 || value.contains('/'));
        match std::path::absolute(value) {
            Ok(path) if is_file => format!("{}{}", &word[..word.len() - value.len()], path.display()),
            _ => word.clone(),
        }
    };
    command.with_words(command.words().iter().enumerate().map(anchor).collect())
}

/// `line` with `text` on its standard input.
fn fed(line: &str, text: &str) -> String {
    let mut end = String::from("END_OF_MLIR");
    while text.contains(&end) {
        end.push('_');
    }
    format!("{line} <<'{end}'\n{}\n{end}", text.trim_end())
}

/// The transform as a command line, unless it is a pass of another program.
fn transform(finding: &Finding) -> Option<String> {
    match finding.transform.as_function() {
        Some(function) => function.flags.as_ref().map(|_| function.name.to_string()),
        None => finding.transform.as_command().map(|command| anchored(command).to_string()),
    }
}

/// Runs the transform on the input.
pub(super) fn alone(finding: &Finding) -> Option<String> {
    Some(fed(&transform(finding)?, finding.input()))
}

/// Runs a standalone program without the transform and with it.
pub(super) fn with_runner(finding: &Finding, standalone: &str) -> Option<String> {
    let command = finding.transform.as_command().map(anchored);
    let words = command.iter().flat_map(|command| command.words()).map(String::as_str);
    let own = words.filter(|word| word.contains("mlir-opt") && !word.contains(' ')).take(1);
    let runner = own.chain(["mlir-opt", "mlir-opt-22"]).find_map(|opt| Runner::beside(opt).ok());
    let run = runner.map_or_else(
        || Runner::generic_commands_for("mlir-opt", standalone),
        |runner| runner.commands_for(standalone),
    );
    Some(format!(
        "run() {{\n  {}\n}}\ncompare() {{\n  program=$(cat)\n  printf '%s\\n' \"$program\" | run > expected.txt\n  \
         printf '%s\\n' \"$program\" | {} | run > actual.txt\n  diff expected.txt actual.txt\n}}\n{}",
        run.replace(" | ", " |\n  "),
        transform(finding)?,
        fed("compare", standalone)
    ))
}

/// The `affirun check` that finds the same, on the input that showed it.
pub(super) fn check(finding: &Finding) -> Option<String> {
    let Finding { transform, settings, report, .. } = finding;
    let flag = |name: &str, command: &Command| format!("--{name} {}", quoted(&anchored(command).to_string()));
    let mut lines = Vec::new();
    let mut words =
        vec![match (transform.as_command(), transform.as_function().and_then(|it| it.flags.clone())) {
            (Some(command), _) => flag("against", command),
            (_, Some(flags)) => flags,
            _ => {
                lines.push(fed("cat > affirun-output.mlir", &finding.outcome.text()?));
                "affirun-output.mlir".into()
            }
        }];
    words.extend(transform.lowering().map(|lowering| flag("lower-with", lowering)));
    if let Some(miscompile) = report.miscompile() {
        let Settings { stubs, tolerance, alias_args, .. } = settings;
        words.push(miscompile.inputs.to_string());
        let mut externals = BTreeSet::new();
        for func in finding.module.funcs() {
            externals.extend((!func.has_body()).then_some(&*func.name));
            func.body
                .walk(&mut |op| externals.extend(matches!(op.kind, OpKind::Unknown(_)).then(|| op.name())));
        }
        for name in externals {
            let kind = stubs.kind(name).filter(|&kind| kind != StubKind::default());
            words.extend(kind.map(|kind| format!("--stub {}", quoted(&format!("{name}={kind}")))));
        }
        if let Some(bodies) = stubs.bodies() {
            lines.push(fed("cat > affirun-stubs.mlir", &bodies.to_string()));
            words.push("--stubs affirun-stubs.mlir".into());
        }
        words.extend((*tolerance > 0.0).then(|| format!("--tolerance {tolerance}")));
        words.extend(alias_args.then(|| "--alias-args".into()));
    }
    lines.push(fed(&format!("affirun check - {}", words.join(" ")), finding.input()));
    Some(lines.join("\n"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_ends_its_own_here_document() {
        assert_eq!(super::fed("cat", "END_OF_MLIR\n"), "cat <<'END_OF_MLIR_'\nEND_OF_MLIR\nEND_OF_MLIR_");
    }
}
