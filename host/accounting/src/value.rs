//! The values of sacctmgr's options: how they are read, shown and handed to it.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::syntax::units;
use jobweir_policy::{Text, UNLIMITED};

use crate::setting::FLAGS;
use crate::tres;

/// What an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A whole number.
    Count,
    /// A whole number, or `parent`.
    Share,
    /// A time, as sbatch spells it.
    Minutes,
    /// A number of seconds, or a time with colons or a unit.
    Seconds,
    /// A time as sbatch spells it, kept to the second.
    Time,
    /// A decimal.
    Factor,
    /// Amounts of trackable resources: `cpu=8,mem=4G`, or a map.
    Tres,
    /// Some of [`crate::setting::FLAGS`].
    Flags,
    /// Some of [`crate::setting::PREEMPT_MODES`].
    PreemptMode,
    /// The name of a QOS.
    Qos,
    /// Names of QOS.
    QosList,
    /// Names of QOS, or changes (`+name`, `-name`) to those inherited.
    QosAccess,
    /// Free text.
    Text,
}

/// An option's value, in one form however it was spelled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// Not set: no limit, or Slurm's default, or whatever is inherited.
    Unset,
    /// A number.
    Count(u64),
    /// A time.
    Seconds(u64),
    /// A decimal.
    Millionths(i64),
    /// Amounts by TRES. Sizes are in MB. In a policy, `u64::MAX` clears one.
    Tres(BTreeMap<Text, u64>),
    /// Names.
    Names(BTreeSet<Text>),
    /// A name, or text.
    Word(Text),
}

impl Value {
    /// A list, which Slurm cannot tell from none if it is empty.
    pub(crate) fn list(names: impl IntoIterator<Item = Text>) -> Self {
        let names = BTreeSet::from_iter(names);
        if names.is_empty() { Self::Unset } else { Self::Names(names) }
    }

    /// The names of a list, or the one name.
    pub(crate) fn names(&self) -> impl Iterator<Item = &Text> {
        let (list, word) = match self {
            Self::Names(names) => (Some(names), None),
            Self::Word(word) => (None, Some(word)),
            _ => (None, None),
        };
        list.into_iter().flatten().chain(word)
    }
}

impl Kind {
    /// Reads a value. Whether Slurm can take it is a further question.
    pub(crate) fn read(self, text: &str) -> Option<Value> {
        let folded = text.trim().to_ascii_lowercase();
        let items = || folded.split(',').map(str::trim).filter(|item| !item.is_empty());
        let is_endless = matches!(folded.as_str(), "unlimited" | "infinite" | "none");
        Some(match self {
            _ if folded.is_empty() => Value::Unset,
            Self::Text => Value::Word(as_slurm_keeps(&folded)),
            _ if folded == "-1" => Value::Unset,
            Self::Qos => Value::Word(folded.into()),
            Self::QosList | Self::QosAccess => Value::list(items().map(Text::from)),
            _ if is_endless => Value::Unset,
            Self::Share if folded == "parent" => Value::Word(folded.into()),
            Self::Count | Self::Share => Value::Count(folded.parse().ok()?),
            Self::Minutes => Value::Seconds(seconds(&folded)?.checked_next_multiple_of(60)?),
            Self::Seconds => Value::Seconds(folded.parse().ok().or_else(|| seconds(&folded))?),
            Self::Time => Value::Seconds(seconds(&folded)?),
            Self::Factor => Value::Millionths(units::fraction(&folded)?),
            Self::Tres => tres::read(items())?,
            Self::Flags => Value::list(items().map(|item| {
                FLAGS.into_iter().find(|flag| flag.eq_ignore_ascii_case(item)).unwrap_or(item).into()
            })),
            // Slurm stores both as no mode at all.
            Self::PreemptMode => {
                Value::list(items().filter(|item| !matches!(*item, "cluster" | "off")).map(Text::from))
            }
        })
    }

    /// Spells a value so that it reads back the same.
    pub(crate) fn show(self, value: &Value) -> String {
        match value {
            Value::Unset => "-1".to_owned(),
            Value::Seconds(total) if self != Self::Seconds => clock(*total),
            Value::Count(count) | Value::Seconds(count) => count.to_string(),
            Value::Millionths(parts) => units::show_fraction(*parts),
            Value::Tres(amounts) => tres::show(amounts),
            Value::Names(_) | Value::Word(_) => Vec::from_iter(value.names().map(Text::as_str)).join(","),
        }
    }

    /// What follows `=` for sacctmgr to go from one value to another.
    pub(crate) fn argument(self, from: Option<&Value>, to: Option<&Value>) -> String {
        match (self, to) {
            (Self::Tres, _) => tres::argument(from, to),
            // The text has no quotes of its own, and within these sacctmgr gives nothing a meaning.
            (Self::Text, _) => format!("\"{}\"", to.map(|to| self.show(to)).unwrap_or_default()),
            (Self::QosList | Self::QosAccess, None) => String::new(),
            (_, to) => self.show(to.unwrap_or(&Value::Unset)),
        }
    }
}

/// sacctmgr turns quotes into backticks. A line break would cut its listings short, so it becomes a space.
fn as_slurm_keeps(text: &str) -> Text {
    text.replace(['"', '\''], "`").replace(char::is_control, " ").trim().into()
}

/// A time as a policy spells it, without rounding to minutes.
fn seconds(text: &str) -> Option<u64> {
    if let Some(count) = text.strip_suffix('s') {
        return count.trim_end().parse().ok();
    }
    let has_seconds = text.matches(':').count() > usize::from(text.contains('-'));
    let (whole, rest) = match text.rsplit_once(':') {
        Some((whole, rest)) if has_seconds => (format!("{whole}:00"), rest.parse().ok()?),
        _ => (text.to_owned(), 0),
    };
    let minutes = units::minutes(&whole).filter(|minutes| *minutes != UNLIMITED)?;
    u64::try_from(minutes).ok()?.checked_mul(60)?.checked_add(rest)
}

fn clock(total: u64) -> String {
    let minutes = units::show_minutes(i64::try_from(total / 60).unwrap_or_default());
    format!("{}{:02}", minutes.strip_suffix("00").unwrap_or(&minutes), total % 60)
}
