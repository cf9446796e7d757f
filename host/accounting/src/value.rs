//! The values of sacctmgr's options.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;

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
    /// Amounts by TRES. Sizes are in MB.
    Tres(BTreeMap<Text, u64>),
    /// Names.
    Names(BTreeSet<Text>),
    /// A name, or text.
    Word(Text),
}
