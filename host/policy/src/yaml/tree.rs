//! YAML as a tree that keeps every scalar as it was typed, with its place.
//!
//! What a scalar means depends on its key (`4:00:00`, `no` and `007` are all fair names), so nothing is
//! resolved here but anchors and merge keys.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, Tag};

use super::{Reader, Severity, Span};
use crate::Text;

/// The largest file, in bytes.
pub const LARGEST_FILE: usize = 32 << 20;
const MAX_DEPTH: usize = 48;
/// How many values aliases may add to the files of one reader. A long scalar counts for several.
const ALIAS_BUDGET: usize = 1_000_000;

/// A value in a document.
#[derive(Clone, Debug)]
pub struct Node {
    /// Where it starts.
    pub span: Span,
    /// What it is.
    pub shape: Shape,
}

/// The forms of a value.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A scalar. A plain one had no quotes.
    Scalar {
        /// Its text.
        text: Text,
        /// Whether it had no quotes.
        plain: bool,
    },
    /// A list.
    List(Arc<[Node]>),
    /// A map, in file order.
    Map(Arc<[Entry]>),
}

/// A key and its value.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key.
    pub key: Text,
    /// The key's place.
    pub span: Span,
    /// The value.
    pub value: Node,
}

impl Node {
    /// Whether this is `None`, `null`, `~` or nothing, without quotes.
    pub fn is_none(&self) -> bool {
        self.plain().is_some_and(|text| matches!(text, "" | "~" | "None" | "null" | "Null" | "NULL"))
    }

    pub(crate) fn is_empty_map(&self) -> bool {
        matches!(&self.shape, Shape::Map(entries) if entries.is_empty())
    }

    /// The text of a scalar without quotes.
    pub fn plain(&self) -> Option<&str> {
        if let Shape::Scalar { text, plain: true } = &self.shape { Some(text) } else { None }
    }

    /// The items of a list, or else the value itself.
    pub fn items(&self) -> &[Self] {
        if let Shape::List(items) = &self.shape { items } else { std::slice::from_ref(self) }
    }

    /// The value on one line, to quote in a message.
    pub fn summary(&self) -> String {
        match &self.shape {
            Shape::Scalar { .. } if self.is_none() => "None".to_owned(),
            Shape::Scalar { text, .. } => text.to_string(),
            Shape::List(items) => {
                format!("[{}]", items.iter().map(Self::summary).collect::<Vec<_>>().join(", "))
            }
            Shape::Map(entries) => {
                format!("{{{}}}", entries.iter().map(Entry::summary).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Entry {
    /// The key and its value on one line. Do not change this text, or that of [`Node::summary`]: the notes of jobweir
    /// 0.1 use it as the key of a test of the script or the environment. `tests/policy/note.rs` pins it.
    pub fn summary(&self) -> String {
        format!("{}: {}", self.key, self.value.summary())
    }
}

/// A node with the size and depth that it has once aliases are expanded.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    depth: usize,
}

struct Builder<'a, 'r> {
    parser: Parser<'a, saphyr_parser::StrInput<'a>>,
    reader: &'r mut Reader,
    source: usize,
    anchors: HashMap<usize, Measured>,
}

/// Reads the one document of a source. Returns nothing after a mistake that leaves the rest unreadable.
pub(super) fn parse(reader: &mut Reader, source: usize, text: &str) -> Option<Node> {
    let mut builder = Builder { parser: Parser::new_from_str(text), reader, source, anchors: HashMap::new() };
    let start = Span { source, ..Span::start() };
    let mut root = Node { span: start, shape: Shape::Scalar { text: Text::default(), plain: true } };
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Some(root),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => match builder.node(event, span, 0)?.node {
                node if node.is_none() => {}
                node if root.is_none() => root = node,
                _ => {
                    return builder.reader.fail_with(
                        span,
                        "a second YAML document",
                        "remove the `---` before it",
                    );
                }
            },
        }
    }
}

impl<'a> Builder<'a, '_> {
    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        match self.parser.next_event()? {
            Ok((event, saphyr_parser::Span { start, end, .. })) => {
                let length = if end.line() == start.line() {
                    end.col().saturating_sub(start.col())
                } else {
                    usize::MAX
                };
                Some((event, Span { source: self.source, line: start.line(), column: start.col(), length }))
            }
            Err(error) => self.not_yaml(&error),
        }
    }

    fn not_yaml<T>(&mut self, error: &ScanError) -> Option<T> {
        let (line, column) = (error.marker().line(), error.marker().col());
        let mut span = Span { source: self.source, line, column, length: 1 };
        let mut help = None;
        if error.info().starts_with("simple key expect") {
            // The parser misses a colon only once it is past the line that lacks it.
            let mut earlier =
                (1..line).rev().map(|line| Span { line, column: 0, length: usize::MAX, ..span });
            let says_something = |span: &Span| {
                !matches!(self.reader.sources.line(*span).trim_start().chars().next(), None | Some('#'))
            };
            span = earlier.find(says_something).unwrap_or(span);
            help = Some("write `key: value`, with a space after the colon");
        }
        let help = hint(self.reader.sources.line(span)).or(help).map(String::from);
        self.reader.report(Severity::Error, span, format!("not valid YAML: {}", error.info()), help);
        None
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Option<Measured> {
        let (anchor, measured) = match event {
            Event::Alias(anchor) => (0, self.alias(anchor, span)?),
            Event::Scalar(text, style, anchor, tag) => {
                let plain = !self.is_tagged(tag.as_deref(), span) && style == ScalarStyle::Plain;
                let node = Node { span, shape: Shape::Scalar { text: text.as_ref().into(), plain } };
                (anchor, Measured { node, size: 1 + text.len() / 32, depth: 0 })
            }
            Event::SequenceStart(anchor, tag) if depth < MAX_DEPTH => {
                self.is_tagged(tag.as_deref(), span);
                (anchor, self.collection(span, depth, |_, items| Shape::List(items.into()))?)
            }
            Event::MappingStart(anchor, tag) if depth < MAX_DEPTH => {
                self.is_tagged(tag.as_deref(), span);
                (anchor, self.collection(span, depth, Self::map)?)
            }
            _ => return self.too_deep(span),
        };
        if depth + measured.depth > MAX_DEPTH {
            return self.too_deep(span);
        }
        if anchor != 0 {
            self.anchors.insert(anchor, measured.clone());
        }
        Some(measured)
    }

    fn too_deep(&mut self, span: Span) -> Option<Measured> {
        self.reader.fail(span, format!("values are nested more than {MAX_DEPTH} deep"))
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Option<Measured> {
        let Some(measured) = self.anchors.get(&anchor) else {
            return self.reader.fail(span, "an alias stands inside its own anchor");
        };
        self.reader.aliased += measured.size;
        if self.reader.aliased > ALIAS_BUDGET {
            return self.reader.fail(span, format!("aliases expand to more than {ALIAS_BUDGET} values"));
        }
        Some(measured.clone())
    }

    fn is_tagged(&mut self, tag: Option<&Tag>, span: Span) -> bool {
        if let Some(tag) = tag.filter(|tag| !tag.is_yaml_core_schema()) {
            self.reader.error_with(
                span,
                format!("unknown tag `{tag}`"),
                "quote a value that starts with `!`",
            );
        }
        tag.is_some_and(|tag| tag.suffix == "str")
    }

    fn collection(
        &mut self,
        mut span: Span,
        depth: usize,
        shape: fn(&mut Self, Vec<Node>) -> Shape,
    ) -> Option<Measured> {
        let (mut items, mut size, mut deepest) = (Vec::<Node>::new(), 1, 0);
        loop {
            let mut item = match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => break,
                (event, span) => self.node(event, span, depth + 1)?,
            };
            if item.node.span.length == 0 || item.node.plain() == Some("") {
                // A value that was left out has no place of its own.
                item.node.span = items.last().map_or(span, |before| before.span);
            }
            (size, deepest) = (size + item.size, deepest.max(item.depth));
            items.push(item.node);
        }
        span.length = usize::MAX;
        Some(Measured { node: Node { span, shape: shape(self, items) }, size, depth: deepest + 1 })
    }

    /// Pairs keys with values. Merged entries take the place of `<<`, unless the map has their keys itself.
    fn map(&mut self, items: Vec<Node>) -> Shape {
        let mut own = HashMap::new();
        for key in items.iter().step_by(2).filter(|key| key.plain() != Some("<<")) {
            let Shape::Scalar { text, .. } = &key.shape else {
                self.reader.error_with(key.span, "a key must be text", "quote it");
                continue;
            };
            if let Some(first) = own.insert(text, key.span) {
                self.reader.error_with(
                    key.span,
                    format!("duplicate key `{text}`"),
                    format!("already given on line {}", first.line),
                );
            }
        }
        let (mut entries, mut merged) = (Vec::new(), HashSet::new());
        for [key, value] in items.as_chunks().0 {
            if key.plain() == Some("<<") {
                let offered = value.items().iter().flat_map(|map| self.reader.map(map, "what `<<` merges"));
                entries.extend(
                    offered
                        .filter(|entry| !own.contains_key(&entry.key) && merged.insert(&entry.key))
                        .cloned(),
                );
            } else if let Shape::Scalar { text, .. } = &key.shape {
                entries.push(Entry { key: text.clone(), span: key.span, value: value.clone() });
            }
        }
        Shape::Map(entries.into())
    }
}

/// The likely cause of a syntax error on a line.
fn hint(line: &str) -> Option<&'static str> {
    let is_flow = line.replace("${", "").contains(['{', '[']);
    if line.contains('\u{a0}') {
        Some("this line has a no-break space: type an ordinary one")
    } else if line.contains("${") && is_flow {
        Some("inside `{}` or `[]`, put a value that holds `${…}` in quotes")
    } else if line.trim_start_matches(' ').starts_with('\t') {
        Some("indent with spaces, not tabs")
    } else if line.contains('{') && line.contains('[') {
        Some("inside `{}`, put a key or value that holds `[` in quotes")
    } else if line.matches(": ").count() > 1 && !is_flow {
        Some("put a value that holds `: ` in quotes")
    } else {
        None
    }
}
