//! A program's text, with labels under the lines that matter.

use std::collections::BTreeMap;

use affirun_ir::Position;
use maud::{Markup, html};

use super::{clipped, counted};
use crate::Source;

/// A program of up to this many lines is shown whole. A longer one is folded away from its labels.
const WHOLE: usize = 70;
/// The lines that stay open on either side of a label.
const CONTEXT: usize = 12;
/// A fold holds at most this many lines, half from each end.
const FOLD_LINES: usize = 2000;
/// The characters that are shown of a line; a constant's can be millions.
const LINE_LENGTH: usize = 500;

struct Line<'a> {
    number: usize,
    text: &'a str,
    /// Each with its place in the story, which need not follow the order of the lines.
    labels: Vec<(usize, &'a str)>,
    is_open: bool,
}

pub(super) fn listing<'a>(
    title: &str,
    source: &'a Source,
    labels: impl IntoIterator<Item = &'a (Position, String)>,
) -> Markup {
    let mut labelled: BTreeMap<usize, Vec<(usize, &str)>> = BTreeMap::new();
    for (step, (position, label)) in (1..).zip(labels) {
        labelled.entry(position.line as usize).or_default().push((step, label));
    }
    let (first, text) = (source.first_line() as usize, source.text().trim_end());
    let is_short = text.lines().nth(WHOLE).is_none();
    let line = |(number, text): (usize, &'a str)| {
        let is_near = labelled.range(number.saturating_sub(CONTEXT)..=number + CONTEXT).next().is_some();
        let is_open = is_short || is_near || labelled.is_empty() && number < first + WHOLE;
        Line { number, text, labels: labelled.get(&number).cloned().unwrap_or_default(), is_open }
    };
    let lines: Vec<_> = (first..).zip(text.lines()).map(line).collect();
    html! {
        figure.pane {
            figcaption { b { (title) } " " span.quiet { (source.name()) } }
            div.listing {
                @for run in lines.chunk_by(|one, next| one.is_open == next.is_open) {
                    @if run[0].is_open || run.len() < 4 { (rows(run)) } @else { (fold(run)) }
                }
            }
        }
    }
}

fn fold(lines: &[Line<'_>]) -> Markup {
    let left_out = lines.len().saturating_sub(FOLD_LINES);
    let (head, rest) = lines.split_at((lines.len() - left_out) / 2);
    html! {
        details.fold {
            summary { (counted(lines.len() as u64, "line")) }
            (rows(head))
            @if left_out > 0 { p.gap { (counted(left_out as u64, "line")) " left out" } }
            (rows(&rest[left_out..]))
        }
    }
}

fn rows(lines: &[Line<'_>]) -> Markup {
    html! {
        @for Line { number, text, labels, .. } in lines {
            div.line.guilty[!labels.is_empty()].comment[text.trim_start().starts_with("//")] data-line=(number) {
                code { (clipped(text, LINE_LENGTH)) }
            }
            @for (step, label) in labels { p.label { b { (step) } " " (label) } }
        }
    }
}
