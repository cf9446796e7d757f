//! What an extension says of itself: its name, its version, and the types of its settings and keys.

use std::collections::BTreeMap;
use std::fmt;

use crate::yaml::{Node, Reader, Shape, Span};
use crate::{Diagnostics, Kind, Text};

/// The key under which a description stands.
pub const HEADING: &str = "jobweir extension";

const KINDS: [(&str, Kind); 6] = [
    ("text", Kind::Text),
    ("count", Kind::Count),
    ("minutes", Kind::Minutes),
    ("megabytes", Kind::Megabytes),
    ("fraction", Kind::Fraction),
    ("flag", Kind::Flag),
];

/// An extension's description. Every part may be left out.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// `Name`.
    pub name: Option<Text>,
    /// `Version`.
    pub version: Option<Text>,
    /// The type of its `Settings`.
    pub settings: Type,
    /// The type of each key's value.
    pub keys: BTreeMap<Text, Type>,
}

/// What a value in the policy must be.
#[derive(Clone, Debug, Default)]
pub enum Type {
    /// `any`.
    #[default]
    Any,
    /// Such as `count`.
    Scalar(Kind),
    /// `[TYPE]`. One item may stand without the list.
    List(Box<Self>),
    /// `{"*": TYPE}`.
    Map(Box<Self>),
    /// A map with these keys and no others.
    Record(Vec<Member>),
}

/// A key of a [`Type::Record`].
#[derive(Clone, Debug)]
pub struct Member {
    /// Its name.
    pub key: Text,
    /// Whether that was followed by `?`.
    pub is_optional: bool,
    /// The type of its value.
    pub holds: Type,
}

impl Description {
    /// Reads one. `name` is what messages call the text.
    pub fn from_yaml(name: &str, text: &str) -> Result<Self, Diagnostics> {
        let mut reader = Reader::default();
        let description = Self::read(&mut reader, name, text);
        reader.finish().map(|_| description.unwrap_or_default())
    }

    pub(crate) fn read(reader: &mut Reader, name: &str, text: &str) -> Option<Self> {
        let document = reader.parse(name, text)?;
        let [body] = reader.members(&document, "a description", [HEADING]);
        let [name, version, settings, keys] =
            reader.members(body?, "a description", ["Name", "Version", "Settings", "Keys"]);
        let [name, version] = [name, version].map(|node| reader.text(node?).cloned());
        let keys = keys.map_or(&[][..], |node| reader.map(node, "`Keys`"));
        let keys = keys.iter().map(|entry| (entry.key.clone(), Type::read(reader, &entry.value))).collect();
        Some(Self {
            name,
            version,
            settings: settings.map(|node| Type::read(reader, node)).unwrap_or_default(),
            keys,
        })
    }
}

impl Type {
    fn read(reader: &mut Reader, node: &Node) -> Self {
        match &node.shape {
            Shape::Scalar { text, .. } if text == "any" => Self::Any,
            Shape::Scalar { text, .. } => {
                let kind = KINDS.iter().find(|(name, _)| name == text);
                if kind.is_none() {
                    reader.unknown(
                        node.span,
                        "type",
                        text,
                        KINDS.iter().map(|(name, _)| *name).chain(["any"]),
                    );
                }
                kind.map_or(Self::Any, |(_, kind)| Self::Scalar(*kind))
            }
            Shape::List(items) if items.len() == 1 => Self::List(Self::read(reader, &items[0]).into()),
            Shape::List(_) => {
                reader.fail(node.span, "a list has one type, as in `[text]`").unwrap_or_default()
            }
            Shape::Map(entries) if entries.len() == 1 && entries[0].key == "*" => {
                Self::Map(Self::read(reader, &entries[0].value).into())
            }
            Shape::Map(entries) => Self::Record(Vec::from_iter(entries.iter().map(|entry| Member {
                key: entry.key.trim_end_matches('?').into(),
                is_optional: entry.key.ends_with('?'),
                holds: Self::read(reader, &entry.value),
            }))),
        }
    }

    /// Reports how a value does not fit, and returns whether it does. `what` is what messages call a map's keys, and
    /// `place` is where a missing value would be.
    pub(crate) fn check(&self, reader: &mut Reader, node: Option<&Node>, what: &str, place: Span) -> bool {
        let mut fits = true;
        match (self, node) {
            (Self::Record(members), _) => {
                let entries = node.map_or(&[][..], |node| reader.map(node, "this"));
                for entry in entries {
                    if let Some(member) = members.iter().find(|member| member.key == entry.key) {
                        fits &= member.holds.check(reader, Some(&entry.value), "key", entry.span);
                    } else {
                        reader.unknown(
                            entry.span,
                            what,
                            &entry.key,
                            members.iter().map(|member| &member.key),
                        );
                        fits = false;
                    }
                }
                let is_missing =
                    |it: &&Member| !it.is_optional && entries.iter().all(|entry| entry.key != it.key);
                // One that is misspelt is missing too.
                if let Some(member) = members.iter().find(is_missing).filter(|_| fits) {
                    reader.error(place, format!("the {what} `{}` is missing", member.key));
                    fits = false;
                }
            }
            (Self::Any, _) | (_, None) => {}
            (Self::Scalar(kind), Some(node)) => {
                fits = node.summary().contains("${") || reader.value(node, *kind).is_some();
            }
            (Self::List(item), Some(node)) => {
                reader.list(node).iter().for_each(|it| fits &= item.check(reader, Some(it), "key", it.span));
            }
            (Self::Map(value), Some(node)) => {
                reader
                    .map(node, "this")
                    .iter()
                    .for_each(|it| fits &= value.check(reader, Some(&it.value), "key", it.span));
            }
        }
        fits
    }
}

/// As a description spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::Scalar(own) => {
                f.write_str(KINDS.iter().find(|(_, kind)| kind == own).map_or("any", |(name, _)| name))
            }
            Self::List(item) => write!(f, "[{item}]"),
            Self::Map(value) => write!(f, "{{\"*\": {value}}}"),
            Self::Record(members) => {
                let shown = |it: &Member| {
                    format!("{}{}: {}", it.key, if it.is_optional { "?" } else { "" }, it.holds)
                };
                write!(f, "{{{}}}", Vec::from_iter(members.iter().map(shown)).join(", "))
            }
        }
    }
}
