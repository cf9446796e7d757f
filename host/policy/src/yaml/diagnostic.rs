//! Mistakes in a file, each with its place.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

/// A stretch of one line of a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The index of its file.
    pub source: usize,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 0.
    pub column: usize,
    /// In characters.
    pub length: usize,
}

impl Span {
    /// The first line of the first source, for what is said of a policy as a whole.
    pub fn start() -> Self {
        Self { line: 1, ..Self::default() }
    }
}

/// Whether a finding stops the file from being used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// One finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    #[serde(skip)]
    span: Span,
    #[serde(skip)]
    line_text: String,
}

/// The findings in a file and the files that it names, in the order of their lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Diagnostics(Vec<Diagnostic>);

/// The texts that spans point into.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

#[derive(Clone, Debug)]
struct Source {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Sources {
    /// Adds a file, and gives its index for spans.
    pub fn add(&mut self, name: &str, text: &str) -> usize {
        let breaks = text.match_indices(['\r', '\n']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        let line_starts = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect();
        self.0.push(Source { name: name.to_owned(), text: text.to_owned(), line_starts });
        self.0.len() - 1
    }

    /// The file and line of a span: `policy.yaml:14`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.name(span), span.line)
    }

    /// A finding at a span.
    pub fn diagnostic(
        &self,
        severity: Severity,
        span: Span,
        message: String,
        help: Option<String>,
    ) -> Diagnostic {
        // A generated file may be one huge line, of which the start says enough.
        let line_text = self.line(span).chars().take(4096).collect();
        let (file, line, column) = (self.name(span).to_owned(), span.line, span.column + 1);
        Diagnostic { severity, message, help, file, line, column, span, line_text }
    }

    /// The text of the line that a span is in.
    pub fn line(&self, span: Span) -> &str {
        let line = self.0.get(span.source).and_then(|source| {
            let start = *source.line_starts.get(span.line.checked_sub(1)?)?;
            source.text.get(start..source.line_starts.get(span.line).copied().unwrap_or(source.text.len()))
        });
        line.unwrap_or_default().trim_end_matches(['\r', '\n'])
    }

    fn name(&self, span: Span) -> &str {
        self.0.get(span.source).map_or("", |source| &source.name)
    }
}

impl Diagnostic {
    fn render(&self, renderer: &Renderer) -> String {
        let byte =
            |column| self.line_text.char_indices().nth(column).map_or(self.line_text.len(), |(at, _)| at);
        let range = byte(self.span.column)..byte(self.span.column.saturating_add(self.span.length));
        let mut underline = AnnotationKind::Primary.span(range);
        if let Some(help) = &self.help {
            underline = underline.label(help);
        }
        let snippet =
            Snippet::source(&self.line_text).path(&self.file).line_start(self.line).annotation(underline);
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        renderer.render(&[level.primary_title(&self.message).element(snippet)])
    }
}

impl Diagnostics {
    /// The findings.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any is an error.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|found| found.severity == Severity::Error)
    }

    /// The findings with their lines underlined, for a person.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        self.0.iter().map(|found| found.render(&renderer)).collect::<Vec<_>>().join("\n\n")
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    /// Sorts the findings, and drops the repeats that come from reading an anchor more than once.
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(findings: I) -> Self {
        let mut findings = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(findings));
        findings.sort_by_key(|found| found.span);
        Self(findings)
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}
