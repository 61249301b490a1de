//! `report.md`: what LLVM's maintainers ask of a bug report.

use affirun_driver::Outcome;
use affirun_oracle::{StandaloneError, Symptom, Verdict};

use super::{Citation, Finding, script};

const EXPLANATION: &str = "## What goes wrong";

pub(super) fn report(finding: &Finding, standalone: &Result<String, StandaloneError>) -> String {
    let command = finding.transform.to_string();
    let version = match finding.transform.as_command() {
        Some(command) => command.version().unwrap_or_else(|| "unknown".into()),
        None => concat!("affirun ", env!("CARGO_PKG_VERSION")).into(),
    };
    let mut parts = vec![
        format!("# {}: {}", finding.verdict(), escaped(&finding.cause().title)),
        fenced("text", &format!("command  {command}\nversion  {version}")),
    ];
    if let Some(Citation { name, issue }) = &finding.citation {
        let reported = issue.as_ref().map(|issue| format!(", reported as <{issue}>")).unwrap_or_default();
        parts.push(format!(
            "It looks like the known case `{name}`{reported}. `affirun repro {name}` shows that."
        ));
    }
    if finding.is_flaky {
        parts.push("It is flaky: the crash did not recur every time that the program was run alone.".into());
    }
    parts.push(format!("## Input{}", if finding.is_reduced { "" } else { " (not reduced)" }));
    parts.push(fenced("mlir", finding.input()));
    if let Some(output) = finding.outcome.text() {
        parts.extend(["## Output".into(), fenced("mlir", &output)]);
    }
    parts.extend([EXPLANATION.into(), fenced("text", &finding.explanation())]);
    if let Outcome::Crash(crash) = &finding.outcome
        && !crash.log.trim().is_empty()
    {
        parts.extend(["## What the command wrote".into(), fenced("text", &crash.log)]);
    }
    parts.push("## Reproducing it".into());
    let folded = |label: &str, script: String| {
        format!("<details><summary>{label}</summary>\n\n{}\n\n</details>", fenced("sh", &script))
    };
    match (finding.verdict(), standalone) {
        (Verdict::Miscompile, Ok(text)) => {
            let label = "This runs the input under mlir-runner without the transform and with it, and shows what differs";
            parts.extend(script::with_runner(finding, text).map(|script| folded(label, script)));
            parts.extend(caveat(finding).map(Into::into));
        }
        (Verdict::Miscompile, Err(error)) => {
            parts.push(format!("There is no `standalone.mlir`: {}.", escaped(&error.to_string())));
        }
        _ => parts.extend(script::alone(finding).map(|script| folded("With the command alone", script))),
    }
    parts.extend(script::check(finding).map(|script| folded("With affirun", script)));
    parts.join("\n\n") + "\n"
}

/// The explanation that a finding's `report.md` holds.
pub fn explanation_in(report: &str) -> Option<&str> {
    let (_, section) = report.split_once(&format!("\n{EXPLANATION}\n\n"))?;
    let (fence, rest) = section.split_once("text\n")?;
    Some(rest.split_once(fence)?.0.trim_end())
}

/// What a reader must know if the fault need not change what compiled code prints.
fn caveat(finding: &Finding) -> Option<&'static str> {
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
