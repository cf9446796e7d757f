//! Reads the YAML that people type, collecting every mistake with its place.

mod diagnostic;
mod tree;

use jiff::tz::TimeZone;

use std::collections::HashSet;

pub use self::diagnostic::{Diagnostic, Diagnostics, Severity, Sources, Span};
pub use self::tree::{Entry, LARGEST_FILE, Node, Shape};
use crate::job::value::clipped;
use crate::{Kind, Text, Value};

/// All the YAML of a policy: its own, and what it includes, generates and has as tables. Loading takes up to a hundred
/// times as much memory.
const LARGEST_POLICY: usize = 4 << 20;

/// After this many findings, more would only be noise.
const MAX_FINDINGS: usize = 200;

/// The most names that help spells out. It is enough for the sections of a policy.
const MAX_LISTED: usize = 24;

/// A message may quote a value of any length.
const MAX_MESSAGE_LEN: usize = 2000;

/// Turns nodes into values. A method that meets a mistake records it and returns nothing, so that reading
/// goes on and all mistakes are reported at once.
#[derive(Default)]
pub struct Reader {
    /// The zone of a date that names none. Unless it is set, that is this machine's.
    pub time_zone: Option<TimeZone>,
    sources: Sources,
    found: Vec<Diagnostic>,
    reported: HashSet<(Span, String)>,
    errors: usize,
    /// The values that aliases have added.
    aliased: usize,
    /// For a policy, the bytes of YAML that it may yet have.
    bytes_left: Option<usize>,
}

impl Reader {
    /// A reader for nodes that were parsed from these sources.
    pub(crate) fn over(sources: Sources) -> Self {
        Self { sources, ..Self::default() }
    }

    /// A reader for a policy, which slurmctld must have the memory for.
    pub(crate) fn for_a_policy() -> Self {
        Self { bytes_left: Some(LARGEST_POLICY), ..Self::default() }
    }

    /// Reads a file's text.
    pub fn parse(&mut self, name: &str, text: &str) -> Option<Node> {
        let (start, text) = self.open(name, text)?;
        if let Some(bytes_left) = &mut self.bytes_left {
            let Some(left) = bytes_left.checked_sub(text.len()) else {
                let message = format!("this takes the policy's YAML past {} MiB", LARGEST_POLICY >> 20);
                return self.fail_with(
                    start,
                    message,
                    "keep a large table in a file with one entry on each line",
                );
            };
            *bytes_left = left;
        }
        tree::parse(self, start.source, text)
    }

    /// Takes in a file that is not YAML. Returns the place of its start and its text.
    pub(crate) fn open<'t>(&mut self, name: &str, text: &'t str) -> Option<(Span, &'t str)> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let fits = text.len() <= LARGEST_FILE;
        let start = Span { source: self.sources.add(name, if fits { text } else { "" }), ..Span::start() };
        if !fits {
            return self.fail(start, format!("the file is larger than {} MiB", LARGEST_FILE >> 20));
        }
        Some((start, text))
    }

    /// The warnings and the sources if there was no error, and otherwise all findings.
    pub fn finish(self) -> Result<(Diagnostics, Sources), Diagnostics> {
        let found = self.found.into_iter().collect();
        if self.errors == 0 { Ok((found, self.sources)) } else { Err(found) }
    }

    /// The file and line of a span.
    pub fn place(&self, span: Span) -> String {
        self.sources.place(span)
    }

    /// Adds the findings about a file that is not YAML.
    pub(crate) fn add(&mut self, found: &Diagnostics) {
        self.errors += usize::from(found.has_errors());
        self.found.extend(found.iter().cloned());
    }

    /// Records a finding.
    pub fn report(&mut self, severity: Severity, span: Span, message: String, help: Option<String>) {
        let message = clipped(&message, MAX_MESSAGE_LEN);
        if !self.has_room_for(severity, span, &message) {
            return;
        }
        self.reported.insert((span, message.clone()));
        self.found.push(self.sources.diagnostic(severity, span, message, help));
        self.errors += usize::from(severity == Severity::Error);
        if severity == Severity::Error && self.errors == MAX_FINDINGS {
            let message = format!("stopping after {MAX_FINDINGS} mistakes");
            self.found.push(self.sources.diagnostic(severity, span, message, None));
        }
    }

    /// A mistake in an anchor is met at each alias, and must not crowd out the others.
    fn has_room_for(&self, severity: Severity, span: Span, message: &str) -> bool {
        let count = if severity == Severity::Error { self.errors } else { self.found.len() };
        count < MAX_FINDINGS && !self.reported.contains(&(span, message.to_owned()))
    }

    /// How many errors have been recorded.
    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    /// Records an error.
    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Severity::Error, span, message.into(), None);
    }

    /// Records an error, and what to do about it.
    pub fn error_with(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.report(Severity::Error, span, message.into(), Some(help.into()));
    }

    /// Records a warning, and what to do about it.
    pub fn warn(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.report(Severity::Warning, span, message.into(), Some(help.into()));
    }

    /// Records an error and returns nothing.
    pub fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.error(span, message);
        None
    }

    /// Records an error with its help, and returns nothing.
    pub fn fail_with<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.error_with(span, message, help);
        None
    }

    /// Records that a name is unknown, with the nearest of those that are known.
    pub fn unknown<S: AsRef<str>>(
        &mut self,
        span: Span,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) {
        let message = format!("unknown {what} `{}`", clipped(name, 200));
        if self.has_room_for(Severity::Error, span, &message) {
            self.report(Severity::Error, span, message, suggest(name, known));
        }
    }

    /// The entries of a map. A value that was left out is an empty map.
    pub fn map<'n>(&mut self, node: &'n Node, what: &str) -> &'n [Entry] {
        match &node.shape {
            Shape::Map(entries) => return entries,
            _ if node.is_none() => {}
            _ => self.error(node.span, format!("{what} must be a map of keys to values")),
        }
        &[]
    }

    /// The items of a list. One item may stand without the list, and a value that was left out is an empty list.
    pub fn list<'n>(&self, node: &'n Node) -> &'n [Node] {
        if node.is_none() { &[] } else { node.items() }
    }

    /// The values of a map with a fixed set of keys, in the order of `keys`. Any other key is an error.
    pub fn members<'n, const N: usize>(
        &mut self,
        node: &'n Node,
        what: &str,
        keys: [&str; N],
    ) -> [Option<&'n Node>; N] {
        let entries = self.map(node, what);
        self.pick(entries.iter(), keys)
    }

    /// Like [`Self::members`], for the top of a file, where keys that start with `x-` may hold anchors.
    pub fn sections<'n, const N: usize>(
        &mut self,
        root: &'n Node,
        what: &str,
        keys: [&str; N],
    ) -> [Option<&'n Node>; N] {
        let entries = self.map(root, what);
        self.pick(entries.iter().filter(|entry| !entry.key.starts_with("x-")), keys)
    }

    fn pick<'n, const N: usize>(
        &mut self,
        entries: impl Iterator<Item = &'n Entry>,
        keys: [&str; N],
    ) -> [Option<&'n Node>; N] {
        let mut values = [None; N];
        for entry in entries {
            match keys.iter().position(|key| *key == entry.key) {
                Some(index) => values[index] = Some(&entry.value),
                None => self.unknown(entry.span, "key", &entry.key, keys),
            }
        }
        values
    }

    /// The text of a scalar that must be there.
    pub fn text<'n>(&mut self, node: &'n Node) -> Option<&'n Text> {
        match &node.shape {
            _ if node.is_none() => self.fail(node.span, "a value is needed here"),
            Shape::Scalar { text, .. } => Some(text),
            Shape::List(_) => self.fail(node.span, "expected one value, found a list"),
            Shape::Map(_) => {
                self.fail_with(node.span, "expected one value, found a map", "if it is text, quote it")
            }
        }
    }

    /// A scalar, read as a kind.
    pub fn value(&mut self, node: &Node, kind: Kind) -> Option<Value> {
        let text = self.text(node)?;
        self.parse_as(text, node.span, kind)
    }

    pub(crate) fn parse_as(&mut self, text: &str, span: Span, kind: Kind) -> Option<Value> {
        let help = match kind {
            Kind::Minutes => "write 30, 4:00:00, 2-0, 90m, 4h, 2d or unlimited",
            Kind::Megabytes => "write 4096, 512M, 4G, 1T or all",
            Kind::Fraction => "write a decimal such as 0.5, with at most six places",
            Kind::Flag => "write true or false",
            Kind::Clock => "write 08:00, 17:30 or 5pm",
            Kind::Moment => {
                let read =
                    crate::syntax::dates::moment(text, self.time_zone.get_or_insert_with(TimeZone::system));
                return read.map_or_else(
                    |help| self.fail_with(span, format!("`{text}` is not a date"), help),
                    |at| Some(at.into()),
                );
            }
            Kind::Count if text == "unlimited" => return Some(crate::UNLIMITED.into()),
            _ => "write digits alone",
        };
        kind.parse(text)
            .or_else(|| self.fail_with(span, format!("`{text}` is not {}", kind.describe()), help))
    }

    /// A scalar that is true or false.
    pub fn flag(&mut self, node: &Node) -> Option<bool> {
        self.value(node, Kind::Flag).map(|value| value == Value::Flag(true))
    }

    /// A scalar that is a number of this kind.
    pub fn number(&mut self, node: &Node, kind: Kind) -> Option<i64> {
        self.value(node, kind)?.as_number()
    }

    /// Checks the `version` key of a file whose only format so far is 1.
    pub fn version(&mut self, node: Option<&Node>) {
        if let Some(node) = node
            && let Some(version) = self.number(node, Kind::Count).filter(|version| *version != 1)
        {
            self.error_with(
                node.span,
                format!("this file has format version {version}"),
                "this jobweir reads version 1",
            );
        }
    }
}

/// Help for a name that is not known: the nearest that is, or all of them if they are few.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let known = Vec::from_iter(known);
    let name: String = name.chars().take(80).flat_map(char::to_lowercase).collect();
    let distance = |other: &&S| strsim::osa_distance(&name, &other.as_ref().to_lowercase());
    match known.iter().min_by_key(distance) {
        Some(nearest) if distance(&nearest) <= name.len().div_ceil(3) => {
            Some(format!("did you mean `{}`?", nearest.as_ref()))
        }
        Some(_) if known.len() <= MAX_LISTED => Some(format!(
            "expected one of {}",
            known.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ")
        )),
        _ => None,
    }
}
