//! The findings of one cause, as `finding.json` describes the best of them.

use std::path::Path;
use std::{fs, io};

use affirun_driver::Outcome;
use affirun_ir::Module;
use affirun_oracle::{Effort, Settings, Source, StubKind, Stubs, Verdict};
use serde::{Deserialize, Serialize};

use crate::finding::{Citation, Failure, Finding, GroupKey, Traits, passes_of, static_traits};
use crate::{Report, judge};

pub(super) const GROUP: &str = "finding.json";
/// The version of the rules by which causes are named. Release 0.1.0 wrote none.
const RULES: u32 = 2;
const FILE_SIZE: u64 = 16 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Group {
    /// The name of its folder.
    #[serde(skip)]
    pub name: String,
    /// The name that today's rules give its cause.
    #[serde(skip)]
    pub cause: String,
    pub title: String,
    #[serde(flatten)]
    pub failure: Failure,
    pub traits: Traits,
    pub reduced: bool,
    pub lines: usize,
    pub command: String,
    pub seed: u64,
    pub program: u64,
    #[serde(default)]
    rules: u32,
    /// As [`GroupKey::passes`].
    #[serde(default)]
    pub passes: Vec<String>,
    #[serde(default = "yes")]
    pub new: bool,
    /// Whether the baseline gets its program wrong too.
    #[serde(default)]
    pub shared: bool,
    #[serde(default)]
    pub flaky: bool,
    #[serde(default)]
    pub case: Option<Citation>,
}

fn yes() -> bool {
    true
}

impl Group {
    pub fn new(finding: &Finding, seed: u64, program: u64) -> Self {
        let cause = finding.cause();
        Self {
            name: cause.name(),
            cause: cause.name(),
            title: cause.title,
            failure: finding.failure().clone(),
            traits: cause.traits,
            reduced: finding.is_reduced(),
            lines: finding.input().lines().count(),
            command: finding.transform().to_string(),
            seed,
            program,
            rules: RULES,
            passes: cause.passes,
            new: true,
            shared: false,
            flaky: finding.is_flaky(),
            case: None,
        }
    }

    /// Completes one that was read from `folder`. If other rules named it, its files say what its cause is now.
    pub fn found_in(mut self, folder: &Path) -> Self {
        self.name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let from_files = || {
            let [input, output] = ["input.mlir", "output.mlir"].map(|name| read_program(&folder.join(name)));
            let (input, (source, output)) = (input?.1, output?);
            let outcome = Outcome::of_valid(&input, output, source.text().into());
            GroupKey::of(
                &self.command,
                &input,
                &outcome,
                &retry(&input, &outcome, self.seed ^ self.program, 0.0).1,
            )
        };
        let cause = match self.failure.verdict {
            _ if self.flaky => Some(GroupKey::flaky(&self.command, &self.failure)),
            Verdict::Miscompile
                if self.reduced && self.is_current() && self.name.starts_with("miscompile-") =>
            {
                None
            }
            Verdict::Miscompile if self.reduced => from_files(),
            _ => Some(GroupKey::unreduced(&self.command, &self.failure)),
        };
        self.cause = cause.as_ref().map_or_else(|| self.name.clone(), GroupKey::name);
        if let Some(cause) = cause {
            (self.passes, self.traits) = (cause.passes, cause.traits);
        }
        self
    }

    pub fn write(&self, file: &Path) -> io::Result<()> {
        fs::write(file, serde_json::to_string_pretty(self)? + "\n")
    }

    pub fn is_current(&self) -> bool {
        self.rules == RULES
    }

    /// Whether the way in which its program fails now may be its own fault, as another build or pipeline shows it.
    pub fn accounts_for(&self, now: &Finding) -> bool {
        let [was, is] = [&self.failure, now.failure()];
        let has_same_passes = passes_of(&self.command) == passes_of(&now.transform().to_string());
        match [was.verdict, is.verdict] {
            _ if was == is && is.verdict != Verdict::Miscompile => true,
            [Verdict::Miscompile, Verdict::Miscompile] => {
                !(self.reduced && has_same_passes)
                    || static_traits(&now.cause().traits).eq(static_traits(&self.traits))
            }
            [Verdict::Miscompile, _] | [_, Verdict::Miscompile] => false,
            // Where damaged IR comes to light depends on the build.
            _ => self.flaky || !now.has_assertion(),
        }
    }

    /// Whether a failure of an unreduced program with these traits could have this cause.
    pub fn could_explain(&self, failure: &Failure, traits: &Traits) -> bool {
        match failure.verdict {
            Verdict::Miscompile if self.reduced && self.failure.verdict == Verdict::Miscompile => {
                traits.is_superset(&self.traits) && (!self.traits.is_empty() || self.failure == *failure)
            }
            _ => self.failure == *failure,
        }
    }

    /// Whether it fails in this way, or could explain that in a program with these traits.
    pub fn shows(&self, failure: &Failure, traits: &Traits) -> bool {
        self.failure == *failure || self.could_explain(failure, traits)
    }

    /// It is a total order, so the best does not depend on which came first. What an earlier version
    /// wrote gives way only to its own reduced form.
    pub fn is_better_than(&self, other: &Self) -> bool {
        let rank = |it: &Self| (!it.new, !it.reduced, it.lines, it.seed, it.program, it.command.clone());
        match (self.is_current(), other.is_current()) {
            (true, false) => self.reduced && !other.reduced,
            (false, true) => self.reduced || !other.reduced,
            _ => rank(self) < rank(other),
        }
    }
}

/// The program in a file, if it is a valid one.
pub(super) fn read_program(path: &Path) -> Option<(Source, Module)> {
    let source = Source::read(path, FILE_SIZE).ok()?;
    source.parse().ok().map(|module| (source, module))
}

/// Judges a stored program under each stub and seed that may have shown its fault, until one does.
/// The last try is as thorough as `affirun check`.
pub(super) fn retry(module: &Module, outcome: &Outcome, seed: u64, tolerance: f64) -> (Settings, Report) {
    let attempt = |seed, kind, effort| {
        let mut settings = Settings::campaign();
        settings.effort = effort;
        (settings.seed, settings.trials, settings.tolerance) = (seed, Settings::default().trials, tolerance);
        (settings.stubs, settings.explain) = (Stubs::new().with_default(kind), true);
        let report = judge(module, outcome, &settings);
        (settings, report)
    };
    let all = [0, seed].into_iter().flat_map(|seed| StubKind::ALL.iter().map(move |&kind| (seed, kind)));
    let mut attempts = all.map(|(seed, kind)| attempt(seed, kind, Effort::Quick));
    attempts
        .find(|(_, report)| report.verdict().is_finding())
        .unwrap_or_else(|| attempt(0, StubKind::default(), Effort::Adaptive))
}
