//! The keys of `scontrol update` for a job.

use std::sync::LazyLock;

use jobweir_policy::{Field, Release, Trait};

use crate::releases::{ALWAYS, V23_02, V25_05};
use crate::values::after;

/// How a key's value is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ValueKind {
    /// Says which job is meant, and changes nothing.
    Selector,
    Text,
    /// Text that may well have spaces in it.
    FreeText,
    /// A number that fits 16 bits.
    Short,
    /// A number that fits 32 bits.
    Long,
    Offset,
    Minutes,
    Seconds,
    /// A count, and perhaps `@` and a wait.
    Switches,
    /// Minutes, or a change to the present limit.
    TimeLimit,
    Moment,
    Megabytes,
    Nodes,
    Cpus,
    /// `yes`, `no` or a number.
    Switch,
    Sharing,
    Requeue,
    Priority,
    Throttle,
    /// A number, or `-1` or `*` for none.
    Reserved,
    MailType,
    Hosts,
    /// Resources without prefixes.
    Gres,
    /// Resources with Slurm's prefixes.
    Tres,
    /// Resources with prefixes, of which the count for GPUs is kept.
    PerGpu,
}

#[derive(Debug)]
pub(crate) struct Key {
    pub(crate) name: &'static str,
    /// The fewest letters that it can be cut to.
    shortest: usize,
    pub(super) reads: ValueKind,
    pub(super) field: Option<Field>,
    since: Release,
}

const fn key(name: &'static str, shortest: usize, reads: ValueKind) -> Key {
    Key { name, shortest, reads, field: None, since: ALWAYS }
}

/// The keys, each with the first field that has it in the field table, unless no update brings that to the plugin.
static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let has_key = |field: &Field, name| field.row().key == name || field.row().other_keys.contains(&name);
    let field = |name| {
        Field::stored()
            .find(|field| has_key(field, name) && !field.is(Trait::NoUpdate) && !field.is(Trait::Buffer))
    };
    ROWS.iter().map(|key| Key { field: field(key.name), ..*key }).collect()
});

/// In scontrol's order: an abbreviation means the first key that it fits.
static ROWS: &[Key] = &[
    key("JobId", 3, ValueKind::Selector),
    key("AdminComment", 6, ValueKind::FreeText),
    key("SiteFactor", 5, ValueKind::Offset),
    key("ArrayTaskThrottle", 10, ValueKind::Throttle),
    key("Comment", 3, ValueKind::FreeText),
    key("Clusters", 8, ValueKind::Text),
    key("ClusterFeatures", 8, ValueKind::Text),
    key("DelayBoot", 5, ValueKind::Minutes),
    Key { since: V23_02, ..key("Extra", 3, ValueKind::FreeText) },
    key("TimeLimit", 5, ValueKind::TimeLimit),
    key("TimeMin", 5, ValueKind::Minutes),
    key("Priority", 2, ValueKind::Priority),
    key("Nice", 2, ValueKind::Offset),
    key("CPUsPerTask", 9, ValueKind::Short),
    key("CpusPerTres", 9, ValueKind::PerGpu),
    key("NumCPUs", 6, ValueKind::Cpus),
    key("NumTasks", 8, ValueKind::Long),
    key("ReqProcs", 8, ValueKind::Long),
    key("Requeue", 4, ValueKind::Requeue),
    key("ReqNodes", 8, ValueKind::Nodes),
    key("NumNodes", 8, ValueKind::Nodes),
    key("ReqSockets", 4, ValueKind::Short),
    key("ReqCores", 4, ValueKind::Short),
    key("TasksPerNode", 2, ValueKind::Short),
    key("ReqThreads", 4, ValueKind::Short),
    key("MinCPUsNode", 4, ValueKind::Short),
    key("MinMemoryNode", 10, ValueKind::Megabytes),
    key("MinMemoryCPU", 10, ValueKind::Megabytes),
    key("MinTmpDiskNode", 5, ValueKind::Long),
    key("Partition", 2, ValueKind::Text),
    key("QOS", 2, ValueKind::Text),
    key("ReservationName", 3, ValueKind::Text),
    key("Name", 2, ValueKind::FreeText),
    key("JobName", 4, ValueKind::FreeText),
    key("WCKey", 1, ValueKind::Text),
    Key { since: V23_02, ..key("StdErr", 6, ValueKind::Text) },
    Key { since: V23_02, ..key("StdIn", 5, ValueKind::Text) },
    key("StdOut", 6, ValueKind::Text),
    key("Switches", 5, ValueKind::Switches),
    key("wait-for-switch", 5, ValueKind::Seconds),
    key("OverSubscribe", 2, ValueKind::Sharing),
    key("Shared", 2, ValueKind::Sharing),
    key("Contiguous", 3, ValueKind::Switch),
    key("CoreSpec", 4, ValueKind::Reserved),
    key("MemPerTres", 5, ValueKind::PerGpu),
    key("ThreadSpec", 4, ValueKind::Reserved),
    key("TresBind", 5, ValueKind::Text),
    key("TresFreq", 5, ValueKind::Text),
    key("TresPerJob", 8, ValueKind::Tres),
    key("TresPerNode", 8, ValueKind::Tres),
    key("TresPerSocket", 8, ValueKind::Tres),
    key("TresPerTask", 8, ValueKind::Tres),
    key("ExcNodeList", 3, ValueKind::Hosts),
    key("NodeList", 8, ValueKind::Hosts),
    key("ReqNodeList", 8, ValueKind::Hosts),
    key("Features", 1, ValueKind::Text),
    key("Prefer", 3, ValueKind::Text),
    key("Gres", 2, ValueKind::Gres),
    key("Account", 1, ValueKind::Text),
    key("BurstBuffer", 1, ValueKind::Text),
    key("Dependency", 1, ValueKind::Text),
    key("Licenses", 1, ValueKind::Text),
    key("EligibleTime", 2, ValueKind::Moment),
    key("StartTime", 2, ValueKind::Moment),
    key("EndTime", 2, ValueKind::Moment),
    key("Reboot", 3, ValueKind::Switch),
    key("UserID", 3, ValueKind::Selector),
    key("Deadline", 3, ValueKind::Moment),
    key("WorkDir", 2, ValueKind::Text),
    key("MailType", 5, ValueKind::MailType),
    key("MailUser", 5, ValueKind::Text),
    Key { since: V25_05, ..key("MCSLabel", 4, ValueKind::Text) },
];

pub(crate) fn all(release: Release) -> impl Iterator<Item = &'static Key> {
    KEYS.iter().filter(move |key| release >= key.since)
}

/// The key that a word names or abbreviates, in either case.
pub(super) fn find(word: &str, release: Release) -> Option<&'static Key> {
    all(release).find(|key| word.len() >= key.shortest && after(key.name, word).is_some())
}

impl ValueKind {
    /// What a message says that such a key takes.
    pub(super) fn expects(self) -> &'static str {
        match self {
            Self::Short | Self::Reserved => "a whole number below 65534",
            Self::Long | Self::Offset | Self::Priority | Self::Throttle | Self::Seconds | Self::Switches => {
                "a whole number"
            }
            Self::Minutes | Self::TimeLimit => "a time such as 30, 4:00:00 or 2-0",
            Self::Moment => "a moment such as 2030-01-31T16:00, tomorrow or now+2hours",
            Self::Megabytes => "a whole number of MB, without a unit",
            Self::Nodes | Self::Cpus => "a count or a rising range, such as 4 or 2-4",
            Self::Switch | Self::Sharing => "yes or no",
            Self::Requeue => "0 or 1",
            Self::MailType => "events such as BEGIN, END, FAIL or ALL",
            Self::Hosts => "a list of at most 100000 hosts",
            Self::Gres | Self::Tres | Self::PerGpu => "a list of resources",
            Self::Selector | Self::Text | Self::FreeText => "text",
        }
    }
}
