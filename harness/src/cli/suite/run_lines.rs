//! Checking lit tests by their own RUN lines.
//!
//! The compiler prints both sides in generic form, all parts of a file in one process. So a part is unchanged
//! exactly when the two texts are equal, and no custom syntax stands in the way.

use std::collections::BTreeMap;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use affirun::lit::{self, Run, Skip};
use affirun::{Outcome, Settings, Source, Verdict, compare};
use affirun_campaign::Judged;
use affirun_driver::{Command, GENERIC, Parsed, Unread, quoted, without_chatter};
use affirun_ir::{Module, Visibility};
use anyhow::anyhow;
use rayon::prelude::*;

use super::untouched::{hide, symbols, untouched_functions};
use super::{Checked, Entry, Origin, op_on};
use crate::cli::STACK_BYTES;
use crate::cli::reader::Reader;

const TARGET: &str = "<target>";
const UNREGISTERED: &str = "--allow-unregistered-dialect";

/// What checks lit tests.
pub struct RunLines<'a> {
    pub compiler: &'a Command,
    pub reader: Reader<'a>,
    pub lowering: Option<&'a Command>,
    pub settings: &'a Settings,
    /// Whether a file is split into parts whatever its RUN lines say.
    pub splits_all: bool,
}

/// A text in generic form, or why the compiler gave none.
type Printed = Result<String, Box<Outcome>>;

impl RunLines<'_> {
    /// Checks the files on `jobs` threads, or one for each core if that is 0. `add` gets the entries in order.
    pub fn check(
        &self,
        files: &[PathBuf],
        jobs: usize,
        mut add: impl FnMut(Entry) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build()?;
        pool.in_place_scope_fifo(|scope| {
            let start = |path| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn_fifo(move |_| _ = sender.send(self.file(path)));
                receiver
            };
            let results: Vec<_> = files.iter().map(PathBuf::as_path).map(start).collect();
            Ok(results.into_iter().flatten().flatten().try_for_each(&mut add)?)
        })
    }

    fn file(&self, path: &Path) -> Vec<Entry> {
        let whole = |result| Entry { name: path.display().to_string(), origin: None, result };
        let file = match self.reader.read(path) {
            Ok(file) => file,
            Err(error) => return vec![whole(Checked::Error(error))],
        };
        let name = Path::new(&self.compiler.words()[0]).file_name().unwrap_or_default().to_string_lossy();
        let (mut entries, mut by_marker) = (Vec::new(), BTreeMap::<_, Vec<Run>>::new());
        for run in lit::runs(file.text(), path, &name) {
            match run {
                Ok(run) => {
                    let marker = run.marker.clone().or(self.splits_all.then(|| Source::MARKER.into()));
                    by_marker.entry(marker).or_default().push(run);
                }
                Err(skip) => entries.push(whole(Checked::Skipped(skip))),
            }
        }
        for (marker, runs) in by_marker {
            let parts = marker.map_or_else(|| vec![file.clone()], |marker| file.split(&marker));
            let (failing, parts): (Vec<_>, Vec<_>) =
                parts.into_iter().partition(|part| lit::is_meant_to_fail(part.text()));
            let texts: Vec<&str> = parts.iter().map(Source::text).collect();
            let sources = self.print(&[UNREGISTERED.into()], &texts);
            for run in &runs {
                let skipped = failing
                    .iter()
                    .map(|part| entry(path, part, run, false, Checked::Skipped(Skip::MeantToFail)));
                entries.extend(skipped.chain(self.run(path, run, &parts, &sources)));
            }
        }
        entries
    }

    fn with_flags(&self, flags: &[String]) -> Command {
        self.compiler.with_words([self.compiler.words(), flags].concat())
    }

    fn print(&self, flags: &[String], texts: &[&str]) -> Vec<Printed> {
        let command = self.with_flags(flags);
        let settle = |(printed, text): (Printed, &&str)| match printed {
            // Another part may be to blame for a death in a batch.
            Err(outcome)
                if texts.len() > 1 && matches!(*outcome, Outcome::Crash(_) | Outcome::Timeout(_)) =>
            {
                command.print(&[GENERIC], text).and(Err(Outcome::Refused(format!(
                    "it fails among the other parts ({}), but not alone",
                    outcome.complaint().unwrap_or_default()
                ))
                .into()))
            }
            printed => printed.map(|text| without_chatter(&text).trim().into()),
        };
        command.print_all(&[GENERIC], texts).into_iter().zip(texts).map(settle).collect()
    }

    /// An entry for each part. `sources` are the parts as the compiler reads them.
    fn run(&self, path: &Path, run: &Run, parts: &[Source], sources: &[Printed]) -> Vec<Entry> {
        let written = |(part, source): (&Source, &Printed)| source.clone().map(|_| part.text().into());
        let mut targets: Vec<Printed> = parts.iter().zip(sources).map(written).collect();
        for flags in &run.stages {
            let printed =
                self.print(flags, &targets.iter().flatten().map(String::as_str).collect::<Vec<_>>());
            targets.iter_mut().filter(|target| target.is_ok()).zip(printed).for_each(|(old, new)| *old = new);
        }
        // A line that the compiler refuses whatever it is given, as for a flag that it lacks, is told once.
        let complaint = |target: &Printed| match target.as_ref().err().map(|outcome| &**outcome) {
            Some(Outcome::Refused(why)) => Some(why.clone()),
            _ => None,
        };
        let read = sources.iter().zip(&targets).filter(|(source, _)| source.is_ok());
        let complaints: Vec<_> = read.map(|(_, target)| complaint(target)).collect();
        if let [Some(message), others @ ..] = &complaints[..]
            && !others.is_empty()
            && others.iter().all(|other| other.as_ref() == Some(message))
        {
            let refused = Checked::Unjudged { reason: "refused", message: message.clone(), op: None };
            return vec![Entry {
                name: path.display().to_string(),
                ..entry(path, &parts[0], run, false, refused)
            }];
        }
        let check = |(part, source, target): (&Source, &Printed, &Printed)| {
            let unjudged = |reason, outcome: &Outcome| Checked::Unjudged {
                reason,
                message: outcome.complaint().unwrap_or_default(),
                op: None,
            };
            let (is_changed, result) = match (source, target) {
                (Err(outcome), _) => (false, unjudged("rejected-source", outcome)),
                (_, Err(outcome)) if matches!(**outcome, Outcome::Refused(_)) => {
                    (false, unjudged("refused", outcome))
                }
                (_, Err(outcome)) => {
                    let judged = Judged::of(part, &Module::default(), outcome, TARGET, self.settings);
                    (true, Checked::Judged(judged.into()))
                }
                (Ok(source), Ok(target)) if source == target => (false, Checked::Unchanged),
                // A fault of ours in one part is told, and does not cost the rest of the suite.
                (Ok(source), Ok(target)) => {
                    let judged = panic::catch_unwind(AssertUnwindSafe(|| self.judge(part, source, target)));
                    (
                        true,
                        judged.unwrap_or_else(|_| {
                            Checked::Error(anyhow!("affirun panicked, which is its own bug"))
                        }),
                    )
                }
            };
            entry(path, part, run, is_changed, result)
        };
        (parts, sources, &targets).into_par_iter().with_max_len(1).map(check).collect()
    }

    fn judge(&self, part: &Source, source: &str, target: &str) -> Checked {
        if let Some(lowering) = self.lowering {
            return Checked::Judged(
                Judged::lowered(lowering, part, &Source::new(TARGET, target), self.settings).into(),
            );
        }
        let read = |text: &str| {
            Parsed::from_generic(text).map_err(|error| {
                let op = text.lines().nth((error.position.line as usize).saturating_sub(1)).and_then(op_on);
                Checked::Unjudged { reason: "unreadable", message: Unread::Unreadable(error).to_string(), op }
            })
        };
        let (mut before, mut after) = match (read(source), read(target)) {
            (Ok(before), Ok(after)) => (before, after),
            (Ok(_), Err(_)) if let Some(invalid) = self.unreadable_by_compiler(target) => {
                return Checked::Judged(
                    Judged::of(part, &Module::default(), &invalid, TARGET, self.settings).into(),
                );
            }
            (Err(unjudged), _) | (_, Err(unjudged)) => return unjudged,
        };
        if let Some(judged) = self.judge_private(&before, &after) {
            return Checked::Judged(judged.into());
        }
        let untouched = untouched_functions(&before.module, &after.module);
        hide(&mut before.module, &untouched);
        hide(&mut after.module, &untouched);
        let mut judged = Judged {
            report: compare(&before.module, &after.module, self.settings),
            source: Source::new(format!("{}:{}, respelt", part.name(), part.first_line()), before.text),
            target: Some(Source::new(TARGET, after.text)),
        };
        // A finding is shown in the test's own lines, if we can read those.
        if judged.report.verdict().is_finding()
            && let Ok(mut module) = self.reader.files.parse(part)
        {
            hide(&mut module, &untouched);
            let report = compare(&module, &after.module, self.settings);
            if report.verdict() == judged.report.verdict() {
                (judged.report, judged.source) = (report, part.clone());
            }
        }
        Checked::Judged(judged.into())
    }

    /// The outcome for an output that passed the compiler's verifier, if its parser refuses that.
    fn unreadable_by_compiler(&self, output: &str) -> Option<Outcome> {
        let Outcome::Refused(why) = *self.compiler.print(&[UNREGISTERED], output).err()? else { return None };
        Some(Outcome::invalid(format!("the output cannot be read back: {why}"), Some(output.into())))
    }

    /// The agreement of a part whose functions are all private. A difference would show nothing, since a pass
    /// may do as it likes with what nobody calls.
    fn judge_private(&self, before: &Parsed, after: &Parsed) -> Option<Judged> {
        if before.module.funcs().any(|func| func.has_body() && func.visibility == Visibility::Public) {
            return None;
        }
        let [source, target] = [before, after].map(|side| {
            let mut module = side.module.clone();
            module
                .funcs_mut()
                .filter(|func| func.has_body())
                .for_each(|func| func.visibility = Visibility::Public);
            module
        });
        let report =
            Some(compare(&source, &target, self.settings)).filter(|it| it.verdict() == Verdict::Agree)?;
        Some(Judged {
            report,
            source: Source::new("<source>", &before.text),
            target: Some(Source::new(TARGET, &after.text)),
        })
    }
}

fn entry(path: &Path, part: &Source, run: &Run, is_changed: bool, result: Checked) -> Entry {
    let stage = |flags: &Vec<String>| {
        let flag = |flag: &String| {
            flag.split_once('=').map_or(flag.clone(), |(name, value)| format!("{name}={}", quoted(value)))
        };
        flags.iter().map(flag).collect::<Vec<_>>().join(" ")
    };
    let folder =
        Path::new(".").join(path).parent().map(|folder| format!("{}/", folder.display())).unwrap_or_default();
    let flags = run.stages.iter().map(stage).collect::<Vec<_>>().join(" | ").replace(&folder, "%S/");
    let mut code = part.text().lines().filter(|line| !line.trim_start().starts_with("//"));
    let function = code.find_map(|line| symbols(line.split_once("func.func")?.1).next()).unwrap_or_default();
    let origin = Origin { file: path.into(), function: function.into(), flags, is_changed };
    Entry { name: format!("{}:{}", part.name(), part.first_line()), origin: Some(origin), result }
}
