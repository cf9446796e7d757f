//! The values that fields hold, and the kinds that say how each is spelled.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize, Serializer};

use crate::syntax::dates;
use crate::syntax::units::{self, UNLIMITED};

/// Text that is cheap to clone. Bytes that are not UTF-8 are replaced at the edge; since only changed fields
/// are written back, Slurm keeps the originals.
pub type Text = smol_str::SmolStr;

/// The value of a field or an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// A yes or no.
    Flag(bool),
    /// A count, minutes or MB; or [`UNLIMITED`].
    Number(i64),
    /// Text, or a list in the syntax that a user would type.
    Text(Text),
}

impl Value {
    /// The text, if this is text.
    pub fn as_text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The number, if this is a number.
    pub fn as_number(&self) -> Option<i64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.as_text().is_some_and(|text| text.is_empty())
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Flag, i64 => Number, &str => Text, String => Text, Text => Text);

/// What a field holds, which decides the tests and actions that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Any text.
    Text,
    /// A path.
    Path,
    /// One name or several, between commas, of which Slurm will choose one.
    Choice,
    /// A whole number.
    Count,
    /// A time in minutes.
    Minutes,
    /// A size in MB.
    Megabytes,
    /// A share of a whole, in millionths.
    Fraction,
    /// A moment, in Unix seconds.
    Moment,
    /// A time of day, in minutes since midnight.
    Clock,
    /// True or false.
    Flag,
    /// Names between commas.
    Names,
    /// A `--constraint` expression.
    Features,
    /// Terms of the form `name[:type][:count]` between commas, without `gres:` or `gres/`.
    Resources,
    /// A Slurm host list.
    Hosts,
}

impl Kind {
    /// Whether values of this kind are numbers.
    pub fn is_number(self) -> bool {
        matches!(
            self,
            Self::Count | Self::Minutes | Self::Megabytes | Self::Fraction | Self::Moment | Self::Clock
        )
    }

    /// Whether a test on this kind looks at each member.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Names | Self::Features | Self::Resources | Self::Hosts)
    }

    /// Whether values of this kind are held as text.
    pub fn is_text(self) -> bool {
        !self.is_number() && self != Self::Flag
    }

    /// What to call this kind in a message.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Path => "a path",
            Self::Choice => "a name",
            Self::Count => "a whole number",
            Self::Minutes => "a time",
            Self::Megabytes => "a size",
            Self::Fraction => "a fraction",
            Self::Moment => "a date",
            Self::Clock => "a time of day",
            Self::Flag => "true or false",
            Self::Names => "a list of names",
            Self::Features => "a feature expression",
            Self::Resources => "a list of resources",
            Self::Hosts => "a host list",
        }
    }

    /// Reads a value as a policy spells it. Only the compiler reads dates, since they depend on the time zone.
    pub fn parse(self, text: &str) -> Option<Value> {
        match self {
            Self::Count | Self::Moment => {
                text.trim().parse().ok().filter(|count| *count != UNLIMITED).map(Value::Number)
            }
            Self::Clock => dates::time_of_day(text).map(Value::Number),
            Self::Minutes => units::minutes(text).map(Value::Number),
            Self::Megabytes => units::megabytes(text).map(Value::Number),
            Self::Fraction => units::fraction(text).map(Value::Number),
            Self::Flag => units::flag(text).map(Value::Flag),
            _ => Some(text.into()),
        }
    }

    /// Spells a value so that [`Kind::parse`] reads it back: numbers are bare minutes and MB.
    pub fn show(self, value: &Value) -> Text {
        match (self, value) {
            (_, Value::Text(text)) => text.clone(),
            (_, Value::Flag(flag)) => Text::new_static(if *flag { "true" } else { "false" }),
            (Self::Megabytes, Value::Number(UNLIMITED)) => Text::new_static("all"),
            (_, Value::Number(UNLIMITED)) => Text::new_static("unlimited"),
            (Self::Fraction, Value::Number(parts)) => units::show_fraction(*parts).into(),
            (Self::Clock, Value::Number(minutes)) => {
                format!("{:02}:{:02}", minutes / 60, minutes % 60).into()
            }
            (_, Value::Number(number)) => smol_str::format_smolstr!("{number}"),
        }
    }

    /// Spells a value for a person: times and sizes as sbatch takes them.
    pub fn show_with_unit(self, value: &Value) -> Text {
        match (self, value) {
            (_, Value::Number(UNLIMITED)) => self.show(value),
            (Self::Minutes, Value::Number(minutes)) => units::show_minutes(*minutes).into(),
            (Self::Megabytes, Value::Number(size)) => units::show_megabytes(*size).into(),
            (Self::Moment, Value::Number(seconds)) => dates::show(*seconds, &TimeZone::UTC).into(),
            _ => self.show(value),
        }
    }

    /// A value as JSON output holds it.
    pub fn to_json(self, value: &Value) -> serde_json::Value {
        serde_json::to_value(Json(self, value)).unwrap_or_default()
    }

    /// The value that [`Self::to_json`] gave.
    #[doc(hidden)]
    pub fn read_json(self, json: &serde_json::Value) -> Option<Value> {
        match json {
            serde_json::Value::String(text) if self == Self::Count && text == "unlimited" => {
                Some(UNLIMITED.into())
            }
            serde_json::Value::String(text) => self.parse(text),
            serde_json::Value::Bool(flag) => Some(Value::Flag(*flag)).filter(|value| self.admits(value)),
            other => other.as_i64().map(Value::Number).filter(|value| self.admits(value)),
        }
    }

    pub(crate) fn admits(self, value: &Value) -> bool {
        match value {
            Value::Flag(_) => self == Self::Flag,
            Value::Number(_) => self.is_number(),
            Value::Text(_) => self.is_text(),
        }
    }
}

/// A value of some kind, as JSON holds it.
pub(super) struct Json<'v>(pub Kind, pub &'v Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.1 {
            Value::Number(number) if *number == UNLIMITED || self.0 == Kind::Fraction => {
                self.0.show(self.1).serialize(serializer)
            }
            value => value.serialize(serializer),
        }
    }
}

/// No more than the first `most` characters of a text, with a mark where it was cut.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
