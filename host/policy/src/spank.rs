//! The options of SPANK plugins that a policy declares, and how each travels from a command line to the note.

use std::collections::BTreeMap;

use crate::yaml::Span;
use crate::{Note, Text};

/// The family of fields that reads them: `Spank[NAME]`.
pub const FAMILY: &str = "Spank";

/// What Slurm's commands send for an option that was given without a value.
pub const NO_VALUE: &str = "(null)";

/// The options of one request, each by its [`SpankOption::key`].
pub type Given = BTreeMap<Text, Text>;

/// Whether an option has a value: the `has_arg` of its `struct spank_option`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// It has none.
    None,
    /// In the same word or the next.
    Required,
    /// In the same word, if at all.
    Optional,
}

/// One entry of the `spank` section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpankOption {
    /// Its name, without the dashes.
    pub name: Text,
    /// Its place.
    pub span: Span,
    /// What the site says of it.
    pub description: Option<Text>,
    /// Whether it has a value.
    pub argument: Argument,
    /// Whether the note holds its value, and not just what the rules found in it.
    pub is_recorded: bool,
    /// Whether its value is treated like a variable of the environment.
    pub is_secret: bool,
    /// Its name in `spank_job_env`.
    pub variable: Text,
    /// What an input and an expression call it: `--name=`, or `--name` if it has no value. A value follows
    /// the former as it would on a command line.
    pub key: Text,
}

impl SpankOption {
    pub(crate) fn new(plugin: &str, name: &str, argument: Argument, span: Span) -> Self {
        let tail = format!("{plugin}_{name}").replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        Self {
            name: name.into(),
            span,
            description: None,
            argument,
            is_recorded: false,
            is_secret: false,
            variable: format!("_SLURM_SPANK_OPTION_{tail}").into(),
            key: format!("--{name}{}", if argument == Argument::None { "" } else { "=" }).into(),
        }
    }

    /// What a policy reads when a command sends this. An empty value still counts as giving the option, since
    /// the SPANK plugin is called for it.
    pub fn value(&self, sent: &str) -> Text {
        let is_bare = self.argument == Argument::None || sent.is_empty() || sent == NO_VALUE;
        if is_bare { Text::new_static("true") } else { sent.into() }
    }

    /// The value that a job's note recorded.
    pub fn recorded_in<'n>(&self, note: &'n Note) -> Option<&'n Text> {
        note.captured.get(field(&self.name).as_str())?.as_text()
    }
}

/// Whether the name of an [`Expr::Variable`](crate::ir::Expr::Variable) is an option's key.
pub fn is_key(name: &str) -> bool {
    name.starts_with("--")
}

/// The field that reads an option, which is also its name in the note.
pub fn field(option: &str) -> String {
    format!("{FAMILY}[{option}]")
}

/// The option that a field reads, in whichever view.
pub(crate) fn option_of(field: &str) -> Option<&str> {
    field.split_once("Spank[")?.1.strip_suffix(']')
}
