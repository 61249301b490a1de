//! Source files, and messages that point into them.

mod source;
pub mod stop;

use std::fmt;

use affirun_ir::Position;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

pub use self::source::{ReadError, Source, op_name};
use crate::Verdict;

/// A message with the source lines that it is about.
///
/// It prints as plain text, and with `{:#}` in a terminal's colours.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    level: Level<'static>,
    title: String,
    excerpts: Vec<Excerpt>,
    notes: Vec<String>,
    is_limit: bool,
}

/// Labelled places in one file. The first is the main one.
#[derive(Clone, Debug)]
struct Excerpt {
    source: Source,
    labels: Vec<(Position, String)>,
}

impl Diagnostic {
    pub(crate) fn error(title: impl Into<String>) -> Self {
        Self {
            level: Level::ERROR,
            title: title.into(),
            excerpts: Vec::new(),
            notes: Vec::new(),
            is_limit: false,
        }
    }

    /// A message that is headed by a verdict.
    pub(crate) fn of_verdict(verdict: Verdict, title: impl Into<String>) -> Self {
        let level = match verdict {
            Verdict::Agree => Level::NOTE,
            Verdict::Inconclusive => Level::WARNING,
            _ => Level::ERROR,
        };
        Self { level: level.with_name(verdict.name()), ..Self::error(title) }
    }

    /// Shows the labelled lines of a file.
    pub(crate) fn excerpt(
        mut self,
        source: &Source,
        labels: impl IntoIterator<Item = (Position, String)>,
    ) -> Self {
        self.excerpts.push(Excerpt { source: source.clone(), labels: labels.into_iter().collect() });
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn note_all(self, notes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        notes.into_iter().fold(self, Self::note)
    }

    /// Whether it is a refusal to go past a limit.
    #[doc(hidden)]
    pub fn is_limit(&self) -> bool {
        self.is_limit
    }

    pub(crate) fn at_limit(self, is_limit: bool) -> Self {
        Self { is_limit, ..self }
    }

    /// The labels that point into this text.
    #[doc(hidden)]
    pub fn labels_in(&self, source: &Source) -> impl Iterator<Item = &(Position, String)> {
        self.excerpts.iter().filter(|excerpt| excerpt.source.is(source)).flat_map(|excerpt| &excerpt.labels)
    }

    #[doc(hidden)]
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The message without its source lines.
    pub fn title(&self) -> &str {
        &self.title
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut group = Group::with_title(self.level.clone().primary_title(&self.title));
        let mut unplaced = Vec::new();
        for Excerpt { source, labels } in &self.excerpts {
            let mut annotations = Vec::new();
            for (position, label) in labels {
                let kind =
                    if annotations.is_empty() { AnnotationKind::Primary } else { AnnotationKind::Context };
                match source.span(*position) {
                    Some(span) => {
                        annotations.push(kind.span(span).label((!label.is_empty()).then_some(label)))
                    }
                    None => unplaced.extend((!label.is_empty()).then_some(label)),
                }
            }
            if !annotations.is_empty() {
                let snippet = Snippet::source(source.text()).line_start(source.first_line() as usize);
                group = group.element(snippet.path(source.name()).annotations(annotations));
            }
        }
        let group =
            group.elements(unplaced.into_iter().chain(&self.notes).map(|note| Level::NOTE.message(note)));
        let renderer = if f.alternate() { Renderer::styled() } else { Renderer::plain() };
        f.write_str(&renderer.term_width(200).render(&[group]))
    }
}

impl std::error::Error for Diagnostic {}
