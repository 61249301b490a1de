//! The pages of `--html`. Each is one file that needs no script and no network.
//!
//! All text reaches a page through `maud`, which escapes it. Only the style sheet goes in as it is.

mod campaign;
mod check;
mod grid;
mod listing;
mod order;
mod suite;

pub use campaign::campaign_page;
pub use check::Comparison;
use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use suite::Suite;

use crate::Verdict;

fn page(verdict: Verdict, title: &str, commands: &[String], body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (verdict) ": " (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (badge(verdict)) " " (title) }
                    @for command in commands { p.quiet { "Transform: " code { (command) } } }
                }
                main { (body) }
                footer.quiet { "affirun " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string()
}

fn badge(verdict: Verdict) -> Markup {
    let tone = match verdict {
        Verdict::Agree => "good",
        Verdict::Inconclusive => "unsure",
        _ => "bad",
    };
    html! { span.badge.(tone) { (verdict) } }
}

/// A row of large figures, each over what it counts.
fn figures(figures: impl IntoIterator<Item = (String, String)>) -> Markup {
    html! { ul.figures { @for (figure, what) in figures { li { b { (figure) } " " (what) } } } }
}

/// As in `1 cell` and `2 cells`.
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` characters of a text, and a sign if there are more.
fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}
