//! `report.md`: what LLVM's maintainers ask of a bug report. Its commands run in the finding's folder.

use std::collections::BTreeSet;

use affirun_driver::quoted;
use affirun_ir::OpKind;
use affirun_oracle::{Settings, StandaloneError, StubKind, Symptom, Verdict};

use super::Finding;
use crate::Runner;

const EXPLANATION: &str = "## What goes wrong";

pub(super) fn report(finding: &Finding, standalone: Option<&StandaloneError>) -> String {
    let command = finding.transform.to_string();
    let version = match finding.transform.as_command() {
        Some(command) => command.version().unwrap_or_else(|| "unknown".into()),
        None => concat!("affirun ", env!("CARGO_PKG_VERSION")).into(),
    };
    let mut parts = vec![
        format!("# {}: {}", finding.verdict(), escaped(&finding.cause().title)),
        fenced("text", &format!("command  {command}\nversion  {version}")),
        format!("## Input{}", if finding.is_reduced { "" } else { " (not reduced)" }),
        fenced("mlir", finding.input()),
    ];
    if let Some(output) = finding.outcome.text() {
        parts.extend(["## Output".into(), fenced("mlir", &output)]);
    }
    parts.extend([EXPLANATION.into(), fenced("text", &finding.explanation())]);
    parts.push("## Reproducing it".into());
    match (finding.verdict(), standalone) {
        (Verdict::Miscompile, None) => parts.extend(with_runner(finding, &command)),
        (Verdict::Miscompile, Some(error)) => {
            parts.push(format!("There is no `standalone.mlir`: {}.", escaped(&error.to_string())));
        }
        _ => parts.extend(["In this folder:".into(), fenced("sh", &format!("{command} < input.mlir"))]),
    }
    parts.extend(["With affirun:".into(), fenced("sh", &check_command(finding))]);
    parts.join("\n\n") + "\n"
}

/// The explanation that a finding's `report.md` holds.
pub fn explanation_in(report: &str) -> Option<&str> {
    let (_, section) = report.split_once(&format!("\n{EXPLANATION}\n\n"))?;
    let (fence, rest) = section.split_once("text\n")?;
    Some(rest.split_once(fence)?.0.trim_end())
}

fn with_runner(finding: &Finding, command: &str) -> Vec<String> {
    let words = finding.transform.as_command().map(|command| command.words()).unwrap_or_default();
    let own = words.iter().map(String::as_str).find(|word| word.contains("mlir-opt") && !word.contains(' '));
    let runner = own.into_iter().chain(["mlir-opt", "mlir-opt-22"]).find_map(|opt| Runner::beside(opt).ok());
    let run = runner.map_or_else(|| Runner::generic_commands("mlir-opt"), |runner| runner.commands());
    let script = format!(
        "run() {{\n  {}\n}}\nrun < standalone.mlir > expected.txt\n{command} < standalone.mlir | run > actual.txt\n\
         diff expected.txt actual.txt",
        run.replace(" | ", " |\n  ")
    );
    let mut parts = vec![
        "`standalone.mlir` is the input with a `main` that prints what a caller can see. In this folder, this \
         runs it without the transform and with it:"
            .into(),
        fenced("sh", &script),
    ];
    parts.extend(caveat(finding).map(Into::into));
    parts
}

/// What a reader must know if the fault need not change what compiled code prints.
pub(super) fn caveat(finding: &Finding) -> Option<&'static str> {
    match finding.report.symptom()? {
        Symptom::WrongValue | Symptom::WrongCalls => None,
        Symptom::UndefinedValue => {
            Some("The output reads memory that nothing stored, so a run may not show the fault.")
        }
        Symptom::WrongBuffer => {
            Some("The difference is in which buffers are shared or freed, so a run may not show it.")
        }
        _ => Some("The output has undefined behaviour, so a run may not show the fault."),
    }
}

/// The `affirun check` that finds the same, on the input that showed it.
fn check_command(finding: &Finding) -> String {
    let Finding { transform, settings, report, .. } = finding;
    let mut line = match transform.as_function().and_then(|function| function.flags.as_ref()) {
        Some(flags) => format!("affirun check input.mlir {flags}"),
        None if transform.as_command().is_some() => {
            format!("affirun check input.mlir --against {}", quoted(&transform.to_string()))
        }
        None => "affirun check input.mlir output.mlir".into(),
    };
    line.extend(
        transform.lowering().map(|lowering| format!(" --lower-with {}", quoted(&lowering.to_string()))),
    );
    if let Some(miscompile) = report.miscompile() {
        let Settings { stubs, tolerance, alias_args, .. } = settings;
        line += &format!(" {}", miscompile.inputs);
        let mut externals = BTreeSet::new();
        for func in finding.module.funcs() {
            externals.extend((!func.has_body()).then_some(&*func.name));
            func.body
                .walk(&mut |op| externals.extend(matches!(op.kind, OpKind::Unknown(_)).then(|| op.name())));
        }
        for name in externals {
            let kind = stubs.kind(name).filter(|&kind| kind != StubKind::default());
            line.extend(kind.map(|kind| format!(" --stub {}", quoted(&format!("{name}={kind}")))));
        }
        line.extend(stubs.bodies().map(|_| " --stubs stubs.mlir"));
        line.extend((*tolerance > 0.0).then(|| format!(" --tolerance {tolerance}")));
        line.extend(alias_args.then_some(" --alias-args"));
    }
    line
}

/// A code block whose fence is longer than any run of backticks in `text`.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// A compiler's words, kept from being read as markup.
fn escaped(text: &str) -> String {
    let escape =
        |character| "\\`*_[]<>&!#|~".contains(character).then_some('\\').into_iter().chain([character]);
    text.replace('\n', " ").chars().flat_map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_text_cannot_break_out() {
        assert_eq!(fenced("text", "a\n```\n# b\n"), "````text\na\n```\n# b\n````");
        assert_eq!(escaped("<b>[x](y)\n# z"), r"\<b\>\[x\](y) \# z");
    }
}
