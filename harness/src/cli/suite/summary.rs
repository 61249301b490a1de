//! A line for each program of a suite, and the table at its end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

use affirun::html::{Comparison, Suite};
use affirun::{Conclusion, Doubt, Settings, Side, Verdict};
use affirun_campaign::Judged;
use affirun_driver::Command;
use serde::Serialize;
use serde_json::{Value, json};

use super::changed::Changed;
use super::{Checked, Entry, Expected, op_on};
use crate::cli::reader::lowering_note;
use crate::cli::{Status, fail, output};

/// How many ops the table names.
const LISTED_OPS: usize = 20;

/// A suite so far.
pub struct Summary<'a> {
    pub expected: Option<Expected>,
    settings: &'a Settings,
    lowering: Option<&'a Command>,
    is_json: bool,
    page: Option<Suite>,
    totals: Totals,
    programs: Vec<Value>,
}

#[derive(Default, Serialize)]
struct Totals {
    counts: BTreeMap<Verdict, u64>,
    proved_count: u64,
    reasons: BTreeMap<&'static str, u64>,
    ops: BTreeMap<String, u64>,
    unchanged: u64,
    skipped: BTreeMap<&'static str, u64>,
    #[serde(flatten)]
    changed: Changed,
    expected: u64,
    errors: u64,
}

impl<'a> Summary<'a> {
    pub fn new(settings: &'a Settings, lowering: Option<&'a Command>, is_json: bool, has_page: bool) -> Self {
        let page = has_page.then(Suite::default);
        Self {
            expected: None,
            settings,
            lowering,
            is_json,
            page,
            totals: Totals::default(),
            programs: Vec::new(),
        }
    }

    pub fn add(&mut self, Entry { name, origin, result }: Entry) -> io::Result<()> {
        let title = origin.as_ref().map_or(name.clone(), |origin| format!("{name} {}", origin.flags));
        let is_changed = origin.as_ref().is_some_and(|origin| origin.is_changed);
        let totals = &mut self.totals;
        if is_changed {
            totals.changed.note(&name, &result);
        }
        let headed = |verdict: Verdict, text: &str| format!("{0}{verdict}{0:#}: {text}", verdict.style());
        let (mut object, line) = match &result {
            Checked::Unchanged => {
                totals.unchanged += 1;
                (json!({ "unchanged": true }), None)
            }
            Checked::Skipped(why) => {
                *totals.skipped.entry(why.name()).or_default() += 1;
                (json!({ "skipped": why.name() }), None)
            }
            Checked::Error(error) => {
                totals.errors += 1;
                fail(error);
                let message = format!("{error:#}");
                self.page.iter_mut().for_each(|page| page.add_unjudged(&title, None, &message));
                (json!({ "error": message }), Some("not checked".into()))
            }
            Checked::Unjudged { reason, message, op } => {
                let verdict = Verdict::Inconclusive;
                totals.count(verdict, Some(reason), op.iter().cloned());
                self.page.iter_mut().for_each(|page| page.add_unjudged(&title, Some(verdict), message));
                let object = json!({ "verdict": verdict, "proved": false, "message": message, "reason": reason, "ops": op.as_slice() });
                (object, Some(headed(verdict, message)))
            }
            Checked::Judged(judged) => {
                let Judged { report, source, target } = &**judged;
                let (verdict, ops, target) = (report.verdict(), stopping_ops(judged), target.as_ref());
                totals.count(verdict, report.doubt().map(Doubt::name), ops.iter().cloned());
                totals.proved_count += u64::from(report.proved());
                let list = self.expected.as_mut().zip(origin.as_ref()).filter(|_| verdict.is_finding());
                let is_expected = list.map(|(list, origin)| list.note(origin, report));
                totals.expected += u64::from(is_expected == Some(true));
                let comparison = Comparison { report, source, target, settings: self.settings };
                self.page.iter_mut().for_each(|page| page.add(&title, comparison));
                let mut object = if self.is_json { json!(report) } else { json!({}) };
                (object["ops"], object["expected"]) = (json!(ops), json!(is_expected));
                let line = match is_expected {
                    Some(true) => headed(verdict, &format!("(expected) {}", report.headline())),
                    _ if verdict.is_finding() => report.render_styled(source, target) + "\n",
                    _ => headed(verdict, &report.headline()),
                };
                (object, Some(line))
            }
        };
        if self.is_json {
            object["name"] = name.into();
            if let Some(origin) = origin {
                (object["flags"], object["changed"]) = (origin.flags.into(), is_changed.into());
            }
            self.programs.push(object);
            return Ok(());
        }
        line.map_or(Ok(()), |line| output::say(format_args!("{title}: {line}")))
    }

    /// Prints the table or the JSON object, and gives the status that goes with it.
    pub fn print(&self) -> io::Result<Status> {
        let Totals { counts, errors, proved_count, .. } = &self.totals;
        let (worst, gone) = (self.totals.verdict(), self.expected.as_ref().map(Expected::gone));
        if self.is_json {
            let checked: u64 = counts.values().sum();
            let mut object = json!(self.totals);
            object["verdict"] = json!(worst);
            object["proved"] = (*errors == 0 && checked > 0 && *proved_count == checked).into();
            object["lowered_with"] = json!(self.lowering.map(Command::to_string));
            object["expected_but_gone"] = json!(gone);
            object["programs"] = json!(self.programs);
            output::json(&object)?;
        } else {
            output::say(format_args!("\n{}", counted(self.totals.programs(), "program")))?;
            for (count, what, verdict) in self.totals.rows() {
                let (style, (word, rest)) = (
                    verdict.map(Verdict::style).unwrap_or_default(),
                    what.split_at(what.find(' ').unwrap_or(what.len())),
                );
                output::say(format_args!("{count:>6} {style}{word}{style:#}{rest}"))?;
            }
            let lowering = self.lowering.map(|it| format!("Both sides were {}.", lowering_note(it)));
            let gone =
                gone.into_iter().flatten().map(|line| format!("Expected, but no longer found: {line}"));
            self.totals.notes().into_iter().chain(lowering).chain(gone).try_for_each(output::say)?;
        }
        let count = |wanted: fn(Verdict) -> bool| {
            counts.iter().filter(|(it, _)| wanted(**it)).map(|(_, count)| count).sum::<u64>()
        };
        Ok(match worst {
            _ if count(Verdict::is_finding) > self.totals.expected => Status::Finding,
            _ if *errors > 0 => Status::BadInput,
            _ if self.expected.is_some() && count(|it| it != Verdict::Inconclusive) > 0 => Status::Fine,
            worst => worst.into(),
        })
    }

    pub fn page(self, title: &str, command: Option<String>) -> String {
        let rows = self.totals.rows().into_iter().map(|(count, what, _)| (count, what)).collect();
        self.page.unwrap_or_default().page(self.totals.verdict(), title, command, rows, &self.totals.notes())
    }
}

impl Totals {
    fn count(&mut self, verdict: Verdict, reason: Option<&'static str>, ops: impl Iterator<Item = String>) {
        *self.counts.entry(verdict).or_default() += 1;
        reason.into_iter().for_each(|reason| *self.reasons.entry(reason).or_default() += 1);
        ops.for_each(|op| *self.ops.entry(op).or_default() += 1);
    }

    fn programs(&self) -> u64 {
        self.counts.values().chain(self.skipped.values()).sum::<u64>() + self.unchanged + self.errors
    }

    fn verdict(&self) -> Verdict {
        let unchanged = (self.unchanged > 0).then_some(Verdict::Agree);
        let unchecked = (self.errors > 0).then_some(Verdict::Inconclusive);
        self.counts.keys().copied().chain(unchanged).chain(unchecked).max().unwrap_or(Verdict::Inconclusive)
    }

    /// The table: how many, of what, and the verdict if they have one.
    fn rows(&self) -> Vec<(u64, String, Option<Verdict>)> {
        let mut rows = vec![(self.unchanged, "unchanged".into(), None)];
        rows.extend(self.counts.iter().map(|(&verdict, &count)| {
            let what = match verdict {
                Verdict::Agree => format!("{verdict} ({} proved)", self.proved_count),
                Verdict::Inconclusive => format!("{verdict} ({})", commonest(&self.reasons, usize::MAX)),
                _ => verdict.to_string(),
            };
            (count, what, Some(verdict))
        }));
        rows.push((
            self.skipped.values().sum(),
            format!("skipped ({})", commonest(&self.skipped, usize::MAX)),
            None,
        ));
        rows.push((self.errors, "not checked, for an error in the input".into(), None));
        rows.retain(|&(count, ..)| count > 0);
        rows
    }

    fn notes(&self) -> Vec<String> {
        let expected = self.expected;
        let notes = [
            (!self.ops.is_empty(), format!("Inconclusive, by op: {}.", commonest(&self.ops, LISTED_OPS))),
            (!self.changed.is_empty(), self.changed.to_string()),
            (expected > 0, format!("Expected: {}.", counted(expected, "finding"))),
        ];
        notes.into_iter().filter_map(|(is_due, note)| is_due.then_some(note)).collect()
    }
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn commonest(counts: &BTreeMap<impl AsRef<str>, u64>, most: usize) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let more = (counts.len() > most).then(|| format!("and {} more", counts.len() - most));
    let listed = counts.iter().take(most).map(|(what, count)| format!("{count} {}", what.as_ref()));
    listed.chain(more).collect::<Vec<_>>().join(", ")
}

/// The ops at which the runs of an inconclusive program stopped. A limit is no one op's fault.
fn stopping_ops(Judged { report, source, target }: &Judged) -> BTreeSet<String> {
    let op = |conclusion: &Conclusion| {
        let Conclusion::Inconclusive(doubt @ Doubt::Stopped { side, stop, .. }) = conclusion else {
            return None;
        };
        let text = target.as_ref().filter(|_| *side == Side::Target).unwrap_or(source);
        let line = stop.location.position().line.checked_sub(text.first_line())?;
        op_on(text.text().lines().nth(line as usize)?).filter(|_| doubt.name() != "limit")
    };
    let functions = report.functions().iter().filter(|_| report.verdict() == Verdict::Inconclusive);
    functions.filter_map(|function| op(&function.conclusion)).collect()
}
