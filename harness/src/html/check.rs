//! The page of one check.

use maud::{Markup, html};

use super::{badge, grid, listing, order, page};
use crate::{Conclusion, Diagnostic, FunctionReport, Report, Settings, Source, Verdict};

/// How many functions get grids and pictures, the worst first.
const ILLUSTRATED: usize = 4;

/// A report, with what it was made from.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    /// What the check found.
    pub report: &'a Report,
    /// The text that the source was parsed from.
    pub source: &'a Source,
    /// The target's text, if there is one.
    pub target: Option<&'a Source>,
    /// The settings of the check.
    pub settings: &'a Settings,
}

impl Comparison<'_> {
    /// The whole page. `command` is the transform, unless the target was given.
    pub fn page(self, command: Option<String>) -> String {
        let body = html! { (self.account()) (self.illustrations()) };
        page(self.report.verdict(), self.source.name(), command.as_slice(), body)
    }

    /// What was concluded, and the programs with the ops that had a part in it.
    pub(super) fn account(self) -> Markup {
        let Self { report, source, target, .. } = self;
        let messages = report.messages(source, target);
        let pane = |title, text| {
            let labels = messages.iter().flat_map(|(_, message)| message.labels_in(text));
            listing::listing(title, text, labels)
        };
        html! {
            @if let Some(failure) = report.failure_text() {
                @let (first, rest) = failure.split_once('\n').unwrap_or((&failure, ""));
                section.card {
                    p.headline { (first) }
                    @if !rest.is_empty() { pre { (rest) } }
                }
            }
            @for (function, message) in &messages { (conclusion(function, message, messages.len() > 1)) }
            h2 { "Programs" }
            div.pair {
                (pane("Source", source))
                @if let Some(target) = target { (pane("Target", target)) }
            }
        }
    }

    /// The buffers and the order of iterations.
    pub(super) fn illustrations(self) -> Markup {
        let functions = self.report.worst_first();
        let is_worst = |function: &&&FunctionReport| function.verdict() == self.report.verdict();
        let modules = self.target.and_then(|target| Some([self.source.parse().ok()?, target.parse().ok()?]));
        html! {
            @for function in functions.iter().filter(is_worst).take(ILLUSTRATED) {
                @let of = if functions.len() > 1 { format!(" in @{}", function.name) } else { String::new() };
                @let (inputs, explanation) = match &function.conclusion {
                    Conclusion::Miscompile(wrong) => (Some(&wrong.inputs), wrong.explanation.as_ref().filter(|it| !it.is_sliced)),
                    _ => (function.trials.first().filter(|_| function.verdict() == Verdict::Agree), None),
                };
                @if let Conclusion::Miscompile(wrong) = &function.conclusion {
                    @if let Some(grids) = grid::grids(wrong, self.settings.tolerance) {
                        h2 { "Values that differ" (of) }
                        (grids)
                    }
                }
                @if let (Some(modules), Some(inputs)) = (&modules, inputs) {
                    @if let Some(pictures) = order::pictures(modules, inputs, self.settings, explanation) {
                        h2 { "Order of iterations" (of) }
                        (pictures)
                    }
                }
            }
        }
    }
}

fn conclusion(function: &FunctionReport, message: &Diagnostic, is_one_of_many: bool) -> Markup {
    html! {
        section.card {
            p.headline { @if is_one_of_many { (badge(function.verdict())) " " } (message.title()) }
            ul.notes {
                @for note in message.notes() {
                    @match note.split_once(": ") {
                        Some(("cause", cause)) => li { b { "Cause: " } (cause) },
                        Some(("inputs", inputs)) => li { b { "Inputs: " } code { (inputs) } },
                        _ => li.quiet { (note) },
                    }
                }
            }
        }
    }
}
