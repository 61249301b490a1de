//! The list of a suite's known findings: `FILE @FUNCTION VERDICT FLAGS` on each line.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use affirun::{Report, Source};

use super::Origin;
use crate::cli::output;

const HEADING: &str =
    "# Known findings: file, function, verdict and flags. Lines that start with # are comments.\n";

/// The list, and the findings that have been held against it.
pub struct Expected {
    path: PathBuf,
    /// The folder that the files are named from.
    root: PathBuf,
    /// The part of it that is checked.
    suite: PathBuf,
    old: String,
    accepts_all: bool,
    found: BTreeSet<String>,
}

impl Expected {
    /// Reads the list for the suite at `suite`. One that is to be updated need not be there yet.
    pub fn open(path: &Path, suite: &Path, is_updated: bool) -> anyhow::Result<Self> {
        output::check_file(is_updated.then_some(path))?;
        let is_new = is_updated && !path.exists();
        let old: String = if is_new { HEADING.into() } else { Source::read(path, u64::MAX)?.text().into() };
        let suite = resolved(suite);
        let own = if suite.is_dir() { &suite } else { suite.parent().unwrap_or(&suite) };
        let holds_a_file =
            |root: &&Path| old.lines().any(|line| !is_comment(line) && root.join(file_of(line)).is_file());
        let root = own.ancestors().find(holds_a_file).unwrap_or(own).into();
        Ok(Self { path: path.into(), root, suite, old, accepts_all: is_updated, found: BTreeSet::new() })
    }

    /// Notes a finding, and says whether it is expected. Each function that is wrong has a line of its own.
    pub(super) fn note(&mut self, origin: &Origin, report: &Report) -> bool {
        let wrong = report.functions().iter().filter(|function| function.verdict().is_finding());
        let mut functions: Vec<&str> = wrong.map(|function| function.name.as_str()).collect();
        functions.extend(functions.is_empty().then_some(origin.function.as_str()));
        let file = resolved(&origin.file);
        let file = file.strip_prefix(&self.root).unwrap_or(&origin.file).display();
        let line = |function| plain(&format!("{file} @{function} {} {}", report.verdict(), origin.flags));
        let lines: Vec<_> = functions.into_iter().map(line).collect();
        let is_known = lines.iter().all(|line| self.listed().any(|known| known == *line));
        self.found.extend(lines);
        is_known || self.accepts_all
    }

    fn listed(&self) -> impl Iterator<Item = String> {
        self.old.lines().map(plain).filter(|line| !is_comment(line))
    }

    /// Whether a line is for a file that was checked, and no finding matched it.
    fn is_gone(&self, line: &str) -> bool {
        !is_comment(line)
            && self.root.join(file_of(line)).starts_with(&self.suite)
            && !self.found.contains(line)
    }

    /// The lines of the list that no longer hold.
    pub(super) fn gone(&self) -> Vec<String> {
        self.listed().filter(|line| self.is_gone(line)).collect()
    }

    /// Drops the findings that are gone and adds the new ones. Comments stay.
    pub fn write(&self) -> anyhow::Result<()> {
        let kept = self.old.lines().filter(|line| !self.is_gone(&plain(line)));
        let new = self.found.iter().filter(|line| self.listed().all(|known| known != **line));
        let text: String = kept.chain(new.map(String::as_str)).flat_map(|line| [line, "\n"]).collect();
        output::write(Some(&self.path), text.as_bytes())
    }
}

/// The absolute path without `..`. Links keep their names.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or(path.into());
    absolute.components().fold(PathBuf::new(), |mut resolved, part| {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved
    })
}

fn file_of(line: &str) -> &str {
    line.split(" @").next().unwrap_or(line)
}

fn plain(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with('#')
}
