//! What a lit test, or a crash reproducer, asks `mlir-opt` to do.
//!
//! A RUN line is shell text from a file that may be anyone's. It is only read here, never run: all that is
//! taken from it is the flags that it gives the compiler, less those that write files or load code.

use std::path::Path;

use affirun_driver::flag;

/// Flags that bear only on what is printed or saved, by their start.
const IGNORED: &[&str] = &[
    "debug",
    "dump-",
    "emit-bytecode",
    "info-output-file",
    "log-",
    "mlir-elide-",
    "mlir-generate-reproducer",
    "mlir-output-format",
    "mlir-pass-pipeline-",
    "mlir-pass-statistics",
    "mlir-pretty-",
    "mlir-print-",
    "mlir-timing",
    "mlir-use-nameloc",
    "output-split-marker",
    "profile-actions-to",
    "remark",
    "stats",
    "verify-diagnostics",
    "verify-roundtrip",
];
/// What loads code, or has a pass write a file.
const UNSAFE: &[&str] = &["load-pass-plugin", "load-dialect-plugin", "snapshot-op-locations", "dump-path"];
/// Flags whose value may be the next word.
const WITH_VALUE: &[&str] = &["o", "p", "pass-pipeline"];
/// How deep, and to how many bytes, `DEFINE`d names may expand.
const MOST_EXPANSIONS: usize = 16;
const LONGEST_LINE: usize = 1 << 16;

/// One way in which a test is transformed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// The flags of each compiler in a chain of pipes.
    pub stages: Vec<Vec<String>>,
    /// The line between the test's parts, if it is split.
    pub marker: Option<String>,
}

/// Why a file, a RUN line or a part is not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    /// `not`, `XFAIL` or `expected-error`.
    MeantToFail,
    /// No RUN line gives the file to the compiler.
    NoRunLine,
    /// The line has the compiler read another file, or needs a shell or a substitution that we do not know.
    NotUnderstood,
    /// The line would load code or write a file.
    Unsafe,
}

impl Skip {
    /// How summaries spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::MeantToFail => "meant-to-fail",
            Self::NoRunLine => "no-run-line",
            Self::NotUnderstood => "not-understood",
            Self::Unsafe => "loads-or-writes-files",
        }
    }
}

/// Whether the text has a RUN line.
pub fn has_run_lines(text: &str) -> bool {
    text.lines().any(|line| directive(line).is_some_and(|(keyword, _)| keyword == "RUN"))
}

/// Whether a part of a test expects the compiler to refuse it.
pub fn is_meant_to_fail(part: &str) -> bool {
    part.contains("expected-error")
}

/// The distinct runs that the test at `path` asks for. `compiler` is one more name for `mlir-opt`.
pub fn runs(text: &str, path: &Path, compiler: &str) -> Vec<Result<Run, Skip>> {
    if text.lines().filter_map(directive).any(|(keyword, rest)| keyword == "XFAIL" && rest == "*") {
        return vec![Err(Skip::MeantToFail)];
    }
    let folder = Path::new(".").join(path).parent().map(Path::to_path_buf).unwrap_or_default();
    let test = Test { folder: &folder.to_string_lossy(), compiler };
    let mut runs = Vec::new();
    for line in run_lines(text) {
        let commands = pieces(&line, &["&&", "||", ";"]).into_iter();
        for run in commands.filter_map(|command| test.run(command).transpose()) {
            if run.is_err() || !runs.contains(&run) {
                runs.push(run);
            }
        }
    }
    if runs.is_empty() {
        runs.push(reproducer(text).unwrap_or(Err(Skip::NoRunLine)));
    }
    runs
}

/// The keyword and the rest of a line such as `// RUN: rest`.
fn directive(line: &str) -> Option<(&str, &str)> {
    let (keyword, rest) = line.trim_start_matches(['/', ' ', '\t']).split_once(':')?;
    let is_known = matches!(keyword, "RUN" | "DEFINE" | "REDEFINE" | "XFAIL") && line.contains("//");
    is_known.then(|| (keyword, rest.trim()))
}

/// The RUN lines, with continuations joined and `DEFINE`d names expanded.
fn run_lines(text: &str) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    let mut names: Vec<(String, String)> = Vec::new();
    for (keyword, rest) in text.lines().filter_map(directive).filter(|&(keyword, _)| keyword != "XFAIL") {
        line += rest;
        if line.ends_with('\\') {
            line.pop();
            // Only a definition has a space put in.
            line += if keyword == "RUN" { "" } else { " " };
            continue;
        }
        let mut whole = std::mem::take(&mut line);
        if keyword == "RUN" {
            for (name, value) in names.iter().cycle().take(names.len() * MOST_EXPANSIONS) {
                if whole.len() + whole.matches(name.as_str()).count() * value.len() < LONGEST_LINE {
                    whole = whole.replace(name, value);
                }
            }
            lines.push(whole);
        } else if let Some((name, value)) = whole.split_once('=').filter(|_| whole.starts_with("%{")) {
            names.retain(|(known, _)| known != name.trim());
            names.push((name.trim().into(), value.trim().into()));
        }
    }
    lines
}

/// The pieces between the operators that stand outside quotes.
fn pieces<'a>(line: &'a str, operators: &[&str]) -> Vec<&'a str> {
    let (mut pieces, mut start, mut quote) = (Vec::new(), 0, None);
    for (at, letter) in line.char_indices() {
        match (quote, letter) {
            _ if at < start || line[..at].ends_with('\\') => {}
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) => quote = (open != letter).then_some(open),
            (None, _) => {
                if let Some(operator) = operators.iter().find(|operator| line[at..].starts_with(**operator)) {
                    pieces.push(&line[start..at]);
                    start = at + operator.len();
                }
            }
        }
    }
    pieces.push(&line[start..]);
    pieces
}

struct Test<'a> {
    folder: &'a str,
    compiler: &'a str,
}

impl Test<'_> {
    /// The compilers at the start of a chain of pipes; `None` if it starts with none.
    fn run(&self, command: &str) -> Result<Option<Run>, Skip> {
        let (mut run, mut is_fed) = (Run::default(), false);
        for stage in pieces(command, &["|"]) {
            let words = shell_words::split(stage).or(Err(Skip::NotUnderstood))?;
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            match words[..] {
                ["cat", "%s"] if !is_fed => {}
                ["not", ..] if !is_fed && words.iter().any(|word| self.is_compiler(word)) => {
                    return Err(Skip::MeantToFail);
                }
                [program, ref flags @ ..] if self.is_compiler(program) => {
                    let (flags, reads_test) = self.flags(flags, &mut run.marker)?;
                    if reads_test == is_fed {
                        return Err(Skip::NotUnderstood);
                    }
                    run.stages.push(flags);
                }
                _ => break,
            }
            is_fed = true;
        }
        Ok(Some(run).filter(|run| !run.stages.is_empty()))
    }

    fn is_compiler(&self, word: &str) -> bool {
        let name = word
            .rsplit('/')
            .next()
            .unwrap_or(word)
            .trim_end_matches(|it: char| it.is_ascii_digit() || it == '-');
        !word.starts_with('-') && (name.ends_with("-opt") || word == self.compiler)
    }

    /// The flags to pass on, and whether the input is the test's own file.
    fn flags(&self, words: &[&str], marker: &mut Option<String>) -> Result<(Vec<String>, bool), Skip> {
        let (mut flags, mut reads_test, mut words) = (Vec::new(), false, words.iter().copied());
        while let Some(word) = words.next() {
            let Some((name, value)) = flag(word) else {
                match word.trim_start_matches(['1', '2', '&']) {
                    "%s" | "<%s" => reads_test = true,
                    "<" => {}
                    ">" | ">>" => _ = words.next(),
                    other if other.starts_with('>') => {}
                    _ => return Err(Skip::NotUnderstood),
                }
                continue;
            };
            let value = value.or_else(|| WITH_VALUE.contains(&name).then(|| words.next()).flatten());
            if name == "split-input-file" {
                marker
                    .get_or_insert(value.filter(|it| !it.is_empty()).unwrap_or(crate::Source::MARKER).into());
            } else if !matches!(name, "" | "o") && !IGNORED.iter().any(|start| name.starts_with(start)) {
                flags.push(self.substituted(name, value)?);
            }
        }
        Ok((flags, reads_test))
    }

    fn substituted(&self, name: &str, value: Option<&str>) -> Result<String, Skip> {
        let word = value.map_or(format!("--{name}"), |value| format!("--{name}={value}"));
        if name == "load" || UNSAFE.iter().any(|text| word.contains(text)) {
            return Err(Skip::Unsafe);
        }
        let expand = |piece: &str| match piece.replace("%S", "").replace("%p", "").contains('%') {
            true => Err(Skip::NotUnderstood),
            false => Ok(piece.replace("%S", "%p").replace("%p", self.folder)),
        };
        Ok(word.split("%%").map(expand).collect::<Result<Vec<_>, _>>()?.join("%"))
    }
}

/// The pipeline that MLIR writes into a crash reproducer.
fn reproducer(text: &str) -> Option<Result<Run, Skip>> {
    let (_, resource) = text.rsplit_once("mlir_reproducer:")?;
    let line = resource.split_once("pipeline: \"")?.1.lines().next()?;
    let pipeline = line.rsplit_once('"')?.0.replace("\\22", "\"").replace("\\\"", "\"").replace("\\0A", " ");
    let flags = vec![format!("--pass-pipeline={pipeline}"), "--allow-unregistered-dialect".into()];
    let is_safe = !UNSAFE.iter().any(|text| pipeline.contains(text));
    Some(if is_safe { Ok(Run { stages: vec![flags], marker: None }) } else { Err(Skip::Unsafe) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Vec<String> {
        let show = |run: Result<Run, Skip>| match run {
            Ok(Run { stages, marker }) => {
                let stages: Vec<_> = stages.iter().map(|flags| flags.join(" ")).collect();
                stages.join(" | ") + marker.map_or("", |_| " (split)")
            }
            Err(skip) => skip.name().into(),
        };
        runs(text, Path::new("/my tests/a.mlir"), "mine").into_iter().map(show).collect()
    }

    #[test]
    fn only_the_compilers_flags_are_taken() {
        for (line, expected) in [
            ("mlir-opt %s -cse -split-input-file| FileCheck %s", "--cse (split)"),
            ("mlir-opt -p 'a(b{c=|;})' < %s 2>&1 > %t -o %t.2 -verify-diagnostics", "--p=a(b{c=|;})"),
            ("cat %s | mine -a \\\n// RUN: | iree-opt -b | mlir-runner | mlir-opt -c", "--a | --b"),
            ("rm -rf / && mlir-opt %s -lib=%p/x%%.mlir; reboot", "--lib=/my tests/x%.mlir"),
            ("mlir-opt %s -cse --mlir-print-ir-tree-dir=x\n// RUN: mlir-opt --cse %s", "--cse"),
            ("not --crash mlir-opt %s -cse", "meant-to-fail"),
            ("mlir-opt %s -cse\n// XFAIL: *", "meant-to-fail"),
            ("mlir-opt %s --load-pass-plugin=evil.so", "loads-or-writes-files"),
            ("mlir-opt %s @flags.txt", "not-understood"),
            ("mlir-opt %s $(reboot)", "not-understood"),
            ("mlir-opt %t -cse", "not-understood"),
            ("python %s", "no-run-line"),
        ] {
            assert_eq!(shown(&format!("// RUN: {line}\r\n")), [expected], "{line}");
        }
    }

    #[test]
    fn definitions_are_expanded_as_they_stand_at_each_line() {
        let text = "// DEFINE: %{run} = mlir-opt %s \\\n// DEFINE: %{pass}\n// DEFINE: %{pass} = -a\n// RUN: %{run}\n\
            // REDEFINE: %{pass} = -b\n// RUN: %{run}\n// REDEFINE: %{pass} = %{pass}%{pass}%{pass}\n// RUN: %{run}";
        assert_eq!(shown(text), ["--a", "--b", "not-understood"]);
    }

    #[test]
    fn a_reproducer_gives_its_pipeline() {
        let text =
            "{-# external_resources: { mlir_reproducer: {\n pipeline: \"m(a{b=\\22c\\22})\",\n } } #-}";
        assert_eq!(shown(text), ["--pass-pipeline=m(a{b=\"c\"}) --allow-unregistered-dialect"]);
    }
}
