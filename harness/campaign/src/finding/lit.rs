//! A finding as a test for LLVM's `lit` and `FileCheck`, with the substitutions of MLIR's own test suite.

use affirun_oracle::{Standalone, Verdict};

use super::{Finding, markdown};
use crate::Runner;

pub(super) fn test(finding: &Finding) -> String {
    let run = format!("// RUN: {} < %s", command(finding).replace('%', "%%").replace('\n', " "));
    let title = format!("// {}: {}", finding.verdict(), finding.cause().title.replace('\n', " "));
    if finding.verdict() == Verdict::Miscompile
        && let Ok(inputs) = finding.trial()
        && let Ok(standalone) = Standalone::new(&finding.module, &inputs, &finding.settings)
    {
        let runner =
            Runner::generic_commands("mlir-opt").replace("$LLVM_LIB/lib", "%").replace("_utils.so", "_utils");
        let runner = runner.replace(" | ", " \\\n// RUN: | ");
        let caveat = markdown::caveat(finding).map(|caveat| format!("// {caveat}\n")).unwrap_or_default();
        let checks: String =
            standalone.expected().lines().map(|line| format!("// CHECK: {}\n", line.trim_end())).collect();
        let program = standalone.around(&finding.module);
        return format!(
            "{run} \\\n// RUN: | {runner} \\\n// RUN: | FileCheck %s --implicit-check-not='call '\n\n{title}\n{caveat}\n{checks}\n{program}"
        );
    }
    let checks: String = match (finding.verdict(), finding.outcome.text()) {
        // With nothing to run, the test can only say that the output is no longer this one.
        (Verdict::Miscompile, Some(wrong)) => {
            let lines = wrong.lines().filter(|line| !line.trim().is_empty());
            let checks: String = lines.map(|line| format!("// WRONG{{LITERAL}}: {line}\n")).collect();
            return format!(
                "{run} > %t\n// RUN: not FileCheck %s --check-prefix=WRONG < %t\n\n{title}\n\n{checks}\n{}",
                finding.input()
            );
        }
        _ => {
            let defined = finding
                .module
                .funcs()
                .filter(|func| func.has_body() && func.visibility == Default::default());
            defined.map(|func| format!("// CHECK{{LITERAL}}: {}\n", func.name.escape_default())).collect()
        }
    };
    format!("{run} | FileCheck %s\n\n{title}\n\n{checks}{}", finding.input())
}

/// The transform's command line, with the name by which `lit` finds the `mlir-opt` under test.
fn command(finding: &Finding) -> String {
    let Some(command) = finding.transform.as_command() else { return finding.transform.to_string() };
    let mut words = command.words().to_vec();
    if words[0].rsplit('/').next().is_some_and(|name| name.starts_with("mlir-opt")) {
        words[0] = "mlir-opt".into();
    }
    command.with_words(words).to_string()
}
