//! The page of a folder or a split file.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::{Comparison, badge, figures, page};
use crate::Verdict;

/// The programs of a suite so far.
#[derive(Default)]
pub struct Suite {
    /// Each one's part of the page, with its verdict if it could be checked.
    entries: Vec<(Option<Verdict>, Markup)>,
}

impl Suite {
    /// Adds a program. Only findings get grids and pictures, which keeps the page of a large suite small.
    pub fn add(&mut self, name: &str, comparison: Comparison<'_>) {
        let verdict = comparison.report.verdict();
        let entry = html! {
            details.entry {
                summary { (badge(verdict)) " " b { (name) } " " span.quiet { (comparison.report.headline()) } }
                (comparison.account())
                @if verdict.is_finding() { (comparison.illustrations()) }
            }
        };
        self.entries.push((Some(verdict), entry));
    }

    /// Adds a program of which nothing was run. One without a verdict has an error.
    pub fn add_unjudged(&mut self, name: &str, verdict: Option<Verdict>, message: &str) {
        let entry = html! {
            details.entry {
                summary { span.badge.unsure { (verdict.map_or("not checked", Verdict::name)) } " " b { (name) } }
                pre { (message) }
            }
        };
        self.entries.push((verdict, entry));
    }

    /// The whole page: the counts and notes of the summary, then the programs, the worst first.
    pub fn page(
        mut self,
        verdict: Verdict,
        title: &str,
        command: Option<String>,
        counts: Vec<(u64, String)>,
        notes: &[String],
    ) -> String {
        let rank = |verdict: Option<Verdict>| (verdict.unwrap_or(Verdict::Inconclusive), verdict.is_none());
        self.entries.sort_by_key(|&(verdict, _)| Reverse(rank(verdict)));
        let headline = |what: &str| what.split([',', '(']).next().unwrap_or_default().trim_end().to_owned();
        let body = html! {
            (figures(counts.iter().rev().map(|(count, what)| (count.to_string(), headline(what)))))
            @for (count, what) in counts.iter().filter(|(_, what)| what.contains('(')) { p.quiet { (count) " " (what) } }
            @for note in notes { p.quiet { (note) } }
            @for (_, entry) in &self.entries { (entry) }
        };
        page(verdict, title, command.as_slice(), body)
    }
}
