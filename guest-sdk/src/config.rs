//! Builders for generated queues, rules and tables. Whatever text is given to them stays text.

use std::fmt::{self, Display, Formatter, Write};

use crate::{Megabytes, Minutes};

/// What a [`SiteConfig`](crate::SiteConfig) adds to the policy. It displays as the YAML that the host reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Config {
    tables: Keys,
    preprocess: Vec<Term>,
    queues: Keys,
    postprocess: Vec<Term>,
}

/// The body of a queue or a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Body {
    settings: Keys,
    criteria: Vec<Term>,
    requirements: Vec<Term>,
    actions: Vec<Term>,
}

/// A map of tests, of actions or of a table's entries, in the order given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Keys(Vec<(String, Term)>);

/// A value in a policy, made from text, a number, a flag, a time, a size, a list or [`Keys`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term(Node);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Node {
    /// A number or a keyword of ours, which needs no quotes.
    Bare(String),
    Text(String),
    Template(String),
    List(Vec<Term>),
    Map(Keys),
}

impl Config {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a queue with its `EvaluationPriority`.
    pub fn queue(mut self, name: &str, priority: i64, body: Body) -> Self {
        self.queues = self.queues.with(name, body.into_keys().with("EvaluationPriority", priority));
        self
    }

    /// Adds a rule to `preprocess`.
    pub fn preprocess(mut self, label: &str, body: Body) -> Self {
        self.preprocess.push(body.into_rule(label));
        self
    }

    /// Adds a rule to `postprocess`.
    pub fn postprocess(mut self, label: &str, body: Body) -> Self {
        self.postprocess.push(body.into_rule(label));
        self
    }

    /// Adds a table: a list for a set, or [`Keys`] for a map.
    pub fn table(mut self, name: &str, entries: impl Into<Term>) -> Self {
        self.tables = self.tables.with(name, entries.into().verbatim());
        self
    }
}

impl Body {
    /// A body that matches every job and does nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `Description`.
    pub fn describe(mut self, description: &str) -> Self {
        self.settings = self.settings.with("Description", Term::from(description).verbatim());
        self
    }

    /// Sets a queue's `Class`: the extension whose keys override the built-in ones.
    pub fn class(mut self, extension: &str) -> Self {
        self.settings = self.settings.with("Class", Term::from(extension).verbatim());
        self
    }

    /// Adds one set to `MatchingCriteria`; any set may match.
    pub fn matching(mut self, tests: Keys) -> Self {
        self.criteria.push(tests.into());
        self
    }

    /// Adds one map to `Requirements`.
    pub fn require(mut self, tests: Keys) -> Self {
        self.requirements.push(tests.into());
        self
    }

    /// Adds one map to `Apply`.
    pub fn apply(mut self, actions: Keys) -> Self {
        self.actions.push(actions.into());
        self
    }

    fn into_keys(self) -> Keys {
        (self.settings.with_any("MatchingCriteria", self.criteria))
            .with_any("Requirements", self.requirements)
            .with_any("Apply", self.actions)
    }

    fn into_rule(self, label: &str) -> Term {
        self.into_keys().with("Label", Term::from(label).verbatim()).into()
    }
}

impl Keys {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a key.
    pub fn with(mut self, key: &str, value: impl Into<Term>) -> Self {
        self.0.push((key.to_owned(), value.into()));
        self
    }

    fn with_any(self, key: &str, items: Vec<Term>) -> Self {
        if items.is_empty() { self } else { self.with(key, items) }
    }
}

impl Term {
    /// `None`: the field is not set.
    pub fn none() -> Self {
        Self(Node::Bare("None".into()))
    }

    /// Text in which `${…}` is filled in. Do not build it from names that others chose.
    pub fn template(text: &str) -> Self {
        Self(Node::Template(text.to_owned()))
    }

    /// The scalars that the host would hand to a guest for this value.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn leaves(self, path: &[String]) -> Vec<crate::yaml::Leaf> {
        let member = |(key, value): (String, Self)| value.leaves(&[path, &[key]].concat());
        match self.0 {
            Node::Bare(text) | Node::Text(text) | Node::Template(text) => {
                vec![crate::yaml::Leaf { path: path.to_vec(), text }]
            }
            Node::List(items) => {
                (0..).map(|index: usize| index.to_string()).zip(items).flat_map(member).collect()
            }
            Node::Map(Keys(keys)) => keys.into_iter().flat_map(member).collect(),
        }
    }

    /// The same value for a place where the host reads no templates, and so nothing is to be escaped.
    fn verbatim(self) -> Self {
        Self(match self.0 {
            Node::Text(text) => Node::Template(text),
            Node::List(items) => Node::List(items.into_iter().map(Self::verbatim).collect()),
            Node::Map(Keys(keys)) => {
                Node::Map(Keys(keys.into_iter().map(|(key, value)| (key, value.verbatim())).collect()))
            }
            other => other,
        })
    }
}

macro_rules! term_from {
    ($($type:ty => $node:expr;)*) => {$(
        impl From<$type> for Term {
            fn from(value: $type) -> Self {
                Self($node(value))
            }
        }
    )*};
}

term_from! {
    &str => |text: &str| Node::Text(text.to_owned());
    String => Node::Text;
    i64 => |number: i64| Node::Bare(number.to_string());
    bool => |flag: bool| Node::Bare(flag.to_string());
    Minutes => |Minutes(minutes)| bounded(minutes, "unlimited");
    Megabytes => |Megabytes(size)| bounded(size, "all");
    Keys => Node::Map;
}

impl<T: Into<Self>> From<Vec<T>> for Term {
    fn from(items: Vec<T>) -> Self {
        Self(Node::List(items.into_iter().map(Into::into).collect()))
    }
}

fn bounded(number: i64, top: &str) -> Node {
    Node::Bare(if number == i64::MAX { top.to_owned() } else { number.to_string() })
}

/// One line for each table, rule and queue, so that an error in one shows it alone.
impl Display for Config {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut sections = 0;
        for (section, Keys(members)) in [("tables", &self.tables), ("queues", &self.queues)] {
            if !members.is_empty() {
                sections += 1;
                writeln!(f, "{section}:")?;
                members.iter().try_for_each(|(name, value)| writeln!(f, "  {}: {value}", Quoted(name)))?;
            }
        }
        for (section, rules) in [("preprocess", &self.preprocess), ("postprocess", &self.postprocess)] {
            if !rules.is_empty() {
                sections += 1;
                writeln!(f, "{section}:")?;
                rules.iter().try_for_each(|rule| writeln!(f, "  - {rule}"))?;
            }
        }
        if sections == 0 { writeln!(f, "{{}}") } else { Ok(()) }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Node::Bare(word) => f.write_str(word),
            Node::Text(text) => Quoted(&text.replace("${", "$${")).fmt(f),
            Node::Template(text) => Quoted(text).fmt(f),
            Node::List(items) => write!(f, "[{}]", joined(items.iter().map(Self::to_string))),
            Node::Map(Keys(keys)) => {
                write!(
                    f,
                    "{{{}}}",
                    joined(keys.iter().map(|(key, value)| format!("{}: {value}", Quoted(key))))
                )
            }
        }
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// A YAML scalar in double quotes, with all but printable ASCII escaped.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                ' '..='~' => f.write_char(character)?,
                _ => write!(f, "\\U{:08x}", u32::from(character))?,
            }
        }
        f.write_char('"')
    }
}
