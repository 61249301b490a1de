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

    /// Adds a program that could not be checked.
    pub fn add_error(&mut self, name: &str, error: &str) {
        let entry = html! {
            details.entry {
                summary { span.badge.unsure { "not checked" } " " b { (name) } }
                pre { (error) }
            }
        };
        self.entries.push((None, entry));
    }

    /// The whole page, with the worst programs first.
    pub fn page(mut self, title: &str, command: Option<String>) -> String {
        let rank = |verdict: Option<Verdict>| (verdict.unwrap_or(Verdict::Inconclusive), verdict.is_none());
        self.entries.sort_by_key(|&(verdict, _)| Reverse(rank(verdict)));
        let (worst, _) = rank(self.entries.first().and_then(|&(verdict, _)| verdict));
        let counts = self.entries.chunk_by(|one, next| one.0 == next.0).map(|alike| {
            (alike.len().to_string(), alike[0].0.map_or("not checked", Verdict::name).to_owned())
        });
        let body = html! {
            (figures(counts))
            @for (_, entry) in &self.entries { (entry) }
        };
        page(worst, title, command.as_slice(), body)
    }
}
