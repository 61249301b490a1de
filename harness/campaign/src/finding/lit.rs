//! A finding as a test for LLVM's `lit` and `FileCheck`, with the substitutions of MLIR's own test suite.

use affirun_oracle::{Standalone, Symptom, Verdict};

use super::{Finding, script};
use crate::{Runner, judge};

/// A test that runs the output under `mlir-runner`, if that is sure to show the fault.
pub(super) fn with_jit(finding: &Finding) -> Option<String> {
    let shows = |symptom| matches!(symptom, Some(Symptom::WrongValue | Symptom::WrongCalls));
    let inputs = finding.trial().ok().filter(|_| shows(finding.report.symptom()))?;
    let standalone = Standalone::new(&finding.module, &inputs, &finding.settings).ok()?;
    let program = standalone.around(&finding.module);
    // The callees' bodies and the constant inputs may keep the pass from its mistake.
    let mut settings = finding.settings.clone();
    (settings.entry, settings.args, settings.explain) = (Some("main".into()), Vec::new(), false);
    if !shows(judge(&program, &finding.transform.apply(&program), &settings).symptom()) {
        return None;
    }
    let runner = Runner::generic_commands_for("mlir-opt", &program.to_string())
        .replace("$LLVM_LIB/lib", "%")
        .replace("_utils.so", "_utils");
    let runner = runner.replace(" | ", " \\\n// RUN: | ");
    let check = |line: &str| format!("// CHECK: {}\n", line.trim_end());
    let checks: String = standalone.expected().lines().map(check).collect();
    let (run, title) = (run_line(finding), title(finding));
    let check = "FileCheck %s --match-full-lines --implicit-check-not='call '";
    Some(format!("{run} \\\n// RUN: | {runner} \\\n// RUN: | {check}\n\n{title}\n\n{checks}\n{program}"))
}

/// A test that only reads the output. Of a miscompile it can only say that the output is no longer this one.
pub(super) fn without_jit(finding: &Finding) -> String {
    let public =
        finding.module.funcs().filter(|func| func.has_body() && func.visibility == Default::default());
    let names = public
        .map(|func| format!("// CHECK{{LITERAL}}: {}\n", inert(&func.name.escape_default().to_string())));
    let (run, title, mut checks) = (run_line(finding), title(finding), names.collect::<String>());
    let Some(wrong) = finding.outcome.text().filter(|_| finding.verdict() == Verdict::Miscompile) else {
        return format!("{run} | FileCheck %s\n\n{title}\n\n{checks}\n{}", finding.input());
    };
    // Each line must follow the last, or a right output that only has more would pass for the wrong one.
    let mut follows = false;
    for line in wrong.lines().map(str::trim) {
        let is_checked = !line.is_empty() && inert(line) == line;
        let next = if std::mem::replace(&mut follows, is_checked) { "-NEXT" } else { "" };
        checks.extend(is_checked.then(|| format!("// WRONG{next}{{LITERAL}}: {line}\n")));
    }
    let runs = "// RUN: FileCheck %s < %t\n// RUN: not FileCheck %s --check-prefix=WRONG < %t";
    format!("{run} > %t\n{runs}\n\n{title}\n\n{checks}\n{}", finding.input())
}

/// The transform's command line, with the name by which `lit` finds the `mlir-opt` under test.
fn run_line(finding: &Finding) -> String {
    let line = finding.transform.as_command().map_or(finding.transform.to_string(), |command| {
        let mut words = script::anchored(command).words().to_vec();
        if words[0].rsplit('/').next().is_some_and(|name| name.starts_with("mlir-opt")) {
            words[0] = "mlir-opt".into();
        }
        command.with_words(words).to_string()
    });
    format!("// RUN: {} < %s", line.replace('%', "%%").replace('\n', " "))
}

fn title(finding: &Finding) -> String {
    format!("// {}: {}", finding.verdict(), inert(&finding.cause().title.replace('\n', " ")))
}

/// `text` with nothing that `lit` or `FileCheck` would take for a directive.
fn inert(text: &str) -> String {
    let directives = ["RUN:", "CHECK", "WRONG", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "DEFINE:", "END."];
    directives.iter().fold(text.into(), |text, word| text.replace(word, &word.to_lowercase()))
}
