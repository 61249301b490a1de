//! The page of a campaign.

use affirun_campaign::explanation_in;
use affirun_oracle::joined;
use maud::{Markup, html};

use super::listing::listing;
use super::{badge, counted, figures, page};
use crate::{Feature, Listed, Refusal, Source, Summary};

/// Far more than any file of a finding takes.
const FILE_SIZE: u64 = 16 << 20;

/// The totals, the findings and the features covered. The findings' programs are read from their folders.
pub fn campaign_page(summary: &Summary) -> String {
    let body = html! {
        (totals(summary))
        @for Refusal { command, message, sample, .. } in &summary.refusals {
            p { code { (command) } " refused most programs: " (message) }
            pre { (sample) }
        }
        h2 { "Findings" }
        @if summary.findings.is_empty() { p.quiet { "None." } }
        @for (number, listed) in summary.findings.iter().enumerate() { (finding(listed, number == 0)) }
        @for (title, paths) in [("Fixed", &summary.fixed), ("Known, and not judged", &summary.unjudged)] {
            @if !paths.is_empty() { h2 { (title) } ul { @for path in paths { li { code { (path) } } } } }
        }
        h2 { "Features covered" }
        p.quiet { "Families: " (joined(summary.families.iter().map(|(name, count)| format!("{count} {name}")), ", ")) "." }
        (features(summary))
    };
    let title = format!(
        "{} in {}",
        counted(summary.findings.len() as u64, "finding"),
        counted(summary.programs, "program")
    );
    page(summary.verdict(), &title, &summary.commands, body)
}

fn percent(count: u64, summary: &Summary) -> f64 {
    100.0 * count as f64 / summary.programs.max(1) as f64
}

fn totals(summary: &Summary) -> Markup {
    let totals = [
        (summary.programs.to_string(), "programs"),
        (format!("{:.1} s", summary.seconds), "on the clock"),
        (format!("{:.0}%", percent(summary.changed, summary)), "changed by the transform"),
        (summary.failed.to_string(), "failed"),
        (summary.inconclusive.to_string(), "inconclusive"),
        (format!("{:.0}", summary.ops_per_program), "ops run per program"),
    ];
    let reasons = summary.inconclusive_reasons.iter().map(|(reason, count)| format!("{count} {reason}"));
    html! {
        (figures(totals.map(|(figure, what)| (figure, what.into()))))
        @if summary.inconclusive > 0 { p.quiet { "Inconclusive: " (joined(reasons, ", ")) "." } }
        @if summary.unconfirmed > 0 {
            p.quiet { (summary.unconfirmed) " of the failures did not recur when run alone, and are no findings." }
        }
        @if summary.changed == 0 && summary.programs > summary.failed {
            p { "The transform changed no program, so little of it was tested." }
        }
    }
}

fn finding(
    Listed { verdict, count, dir, title, reduced, new, command, case, issue, .. }: &Listed,
    is_open: bool,
) -> Markup {
    let read = |name| Source::read(&dir.join(name), FILE_SIZE).map(|file| Source::new(name, file.text()));
    let report = read("report.md").ok();
    html! {
        details.entry open[is_open] {
            summary { (badge(*verdict)) " " b { (title) } " " span.quiet { (counted(*count, "program")) @if !new { ", not new" } } }
            p.quiet { "Command: " code { (command) } br; "Folder: " code { (dir.display()) } }
            @if let Some(case) = case {
                p { "It looks like the known case " code { (case) } @if let Some(issue) = issue { ", reported as " (issue) } "." }
            }
            @if let Some(explanation) = report.as_ref().and_then(|report| explanation_in(report.text())) {
                pre { (explanation) }
            }
            div.pair {
                @match read("input.mlir") {
                    Ok(input) => (listing(if *reduced { "Source, reduced" } else { "Source, not reduced" }, &input, [])),
                    Err(error) => p { (error) },
                }
                @if let Ok(output) = read("output.mlir") { (listing("Target", &output, [])) }
            }
        }
    }
}

fn features(summary: &Summary) -> Markup {
    html! {
        div.scroll { table.features {
            tr { th { "Feature" } th.number { "Programs" } th colspan="2" { "Share" } th { "What it adds" } }
            @for feature in Feature::ALL {
                @let count = summary.features.get(feature.name()).copied().unwrap_or(0);
                @let share = format!("{:.1}%", percent(count, summary));
                tr.absent[count == 0] {
                    td { code { (feature.name()) } }
                    td.number { @if count == 0 { "none" } @else { (count) } }
                    td.number { (share) }
                    td { div.bar { div style={ "width:" (share) } {} } }
                    td.quiet {
                        @for (nth, part) in feature.description().split('`').enumerate() {
                            @if nth % 2 == 1 { code { (part) } } @else { (part) }
                        }
                    }
                }
            }
        } }
    }
}
