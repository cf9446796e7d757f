//! The keys of `scontrol update` for a job.

use jobweir_policy::{Field, Release};

use crate::releases::{ALWAYS, V23_02, V25_05};
use crate::values::after;

/// How a key's value is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reads {
    /// Says which job is meant, and changes nothing.
    Selector,
    Text,
    /// Text that may well have spaces in it.
    Prose,
    /// A number that fits 16 bits.
    Short,
    /// A number that fits 32 bits.
    Long,
    Offset,
    Minutes,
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
pub(super) struct Key {
    pub(super) name: &'static str,
    /// The fewest letters that it can be cut to.
    shortest: usize,
    pub(super) reads: Reads,
    pub(super) field: Option<Field>,
    since: Release,
}

/// A key that changes nothing that a policy can see.
const fn unseen(name: &'static str, shortest: usize, reads: Reads) -> Key {
    Key { name, shortest, reads, field: None, since: ALWAYS }
}

const fn key(name: &'static str, shortest: usize, reads: Reads, field: Field) -> Key {
    Key { field: Some(field), ..unseen(name, shortest, reads) }
}

/// In scontrol's order: an abbreviation means the first key that it fits.
static KEYS: &[Key] = &[
    unseen("JobId", 3, Reads::Selector),
    key("AdminComment", 6, Reads::Prose, Field::AdminComment),
    // The controller clears this before it calls the plugin.
    unseen("SiteFactor", 5, Reads::Offset),
    unseen("ArrayTaskThrottle", 10, Reads::Throttle),
    key("Comment", 3, Reads::Prose, Field::Comment),
    unseen("Clusters", 8, Reads::Text),
    unseen("ClusterFeatures", 8, Reads::Text),
    key("DelayBoot", 5, Reads::Minutes, Field::DelayBoot),
    Key { since: V23_02, ..unseen("Extra", 3, Reads::Prose) },
    key("TimeLimit", 5, Reads::TimeLimit, Field::TimeLimit),
    key("TimeMin", 5, Reads::Minutes, Field::TimeMin),
    key("Priority", 2, Reads::Priority, Field::Hold),
    key("Nice", 2, Reads::Offset, Field::Nice),
    key("CPUsPerTask", 9, Reads::Short, Field::CpusPerTask),
    key("CpusPerTres", 9, Reads::PerGpu, Field::CpusPerGpu),
    key("NumCPUs", 6, Reads::Cpus, Field::CpusAtLeast),
    key("NumTasks", 8, Reads::Long, Field::Tasks),
    key("ReqProcs", 8, Reads::Long, Field::Tasks),
    key("Requeue", 4, Reads::Requeue, Field::Requeue),
    key("ReqNodes", 8, Reads::Nodes, Field::Nodes),
    key("NumNodes", 8, Reads::Nodes, Field::Nodes),
    key("ReqSockets", 4, Reads::Short, Field::SocketsPerNode),
    key("ReqCores", 4, Reads::Short, Field::CoresPerSocket),
    key("TasksPerNode", 2, Reads::Short, Field::TasksPerNode),
    key("ReqThreads", 4, Reads::Short, Field::ThreadsPerCore),
    key("MinCPUsNode", 4, Reads::Short, Field::CpusPerNodeAtLeast),
    key("MinMemoryNode", 10, Reads::Megabytes, Field::Memory),
    key("MinMemoryCPU", 10, Reads::Megabytes, Field::MemoryPerCpu),
    unseen("MinTmpDiskNode", 5, Reads::Long),
    key("Partition", 2, Reads::Text, Field::Partition),
    key("QOS", 2, Reads::Text, Field::Qos),
    key("ReservationName", 3, Reads::Text, Field::Reservation),
    key("Name", 2, Reads::Prose, Field::Name),
    key("JobName", 4, Reads::Prose, Field::Name),
    key("WCKey", 1, Reads::Text, Field::Wckey),
    Key { since: V23_02, ..key("StdErr", 6, Reads::Text, Field::Error) },
    Key { since: V23_02, ..unseen("StdIn", 5, Reads::Text) },
    key("StdOut", 6, Reads::Text, Field::Output),
    unseen("Switches", 5, Reads::Text),
    unseen("wait-for-switch", 5, Reads::Long),
    unseen("OverSubscribe", 2, Reads::Sharing),
    unseen("Shared", 2, Reads::Sharing),
    unseen("Contiguous", 3, Reads::Switch),
    key("CoreSpec", 4, Reads::Reserved, Field::CoreSpec),
    key("MemPerTres", 5, Reads::PerGpu, Field::MemoryPerGpu),
    key("ThreadSpec", 4, Reads::Reserved, Field::ThreadSpec),
    unseen("TresBind", 5, Reads::Text),
    unseen("TresFreq", 5, Reads::Text),
    key("TresPerJob", 8, Reads::Tres, Field::GresPerJob),
    key("TresPerNode", 8, Reads::Tres, Field::Gres),
    key("TresPerSocket", 8, Reads::Tres, Field::GresPerSocket),
    key("TresPerTask", 8, Reads::Tres, Field::GresPerTask),
    key("ExcNodeList", 3, Reads::Hosts, Field::ExcludeNodes),
    key("NodeList", 8, Reads::Hosts, Field::NodeList),
    key("ReqNodeList", 8, Reads::Hosts, Field::NodeList),
    key("Features", 1, Reads::Text, Field::Features),
    key("Prefer", 3, Reads::Text, Field::Prefer),
    key("Gres", 2, Reads::Gres, Field::Gres),
    key("Account", 1, Reads::Text, Field::Account),
    unseen("BurstBuffer", 1, Reads::Text),
    key("Dependency", 1, Reads::Text, Field::Dependency),
    key("Licenses", 1, Reads::Text, Field::Licenses),
    unseen("EligibleTime", 2, Reads::Moment),
    unseen("StartTime", 2, Reads::Moment),
    key("EndTime", 2, Reads::Moment, Field::EndTime),
    key("Reboot", 3, Reads::Switch, Field::Reboot),
    unseen("UserID", 3, Reads::Selector),
    key("Deadline", 3, Reads::Moment, Field::Deadline),
    key("WorkDir", 2, Reads::Text, Field::WorkDir),
    unseen("MailType", 5, Reads::MailType),
    key("MailUser", 5, Reads::Text, Field::MailUser),
    Key { since: V25_05, ..unseen("MCSLabel", 4, Reads::Text) },
];

pub(super) fn all(release: Release) -> impl Iterator<Item = &'static Key> {
    KEYS.iter().filter(move |key| release >= key.since)
}

/// The key that a word names or abbreviates, in either case.
pub(super) fn find(word: &str, release: Release) -> Option<&'static Key> {
    all(release).find(|key| word.len() >= key.shortest && after(key.name, word).is_some())
}

impl Reads {
    /// What a message says that such a key takes.
    pub(super) fn expects(self) -> &'static str {
        match self {
            Self::Short | Self::Reserved => "a whole number below 65534",
            Self::Long | Self::Offset | Self::Priority | Self::Throttle => "a whole number",
            Self::Minutes | Self::TimeLimit => "a time such as 30, 4:00:00 or 2-0",
            Self::Moment => "a moment such as 2030-01-31T16:00, tomorrow or now+2hours",
            Self::Megabytes => "a whole number of MB, without a unit",
            Self::Nodes | Self::Cpus => "a count or a rising range, such as 4 or 2-4",
            Self::Switch | Self::Sharing => "yes or no",
            Self::Requeue => "0 or 1",
            Self::MailType => "events such as BEGIN, END, FAIL or ALL",
            Self::Hosts => "a list of at most 100000 hosts",
            Self::Gres | Self::Tres | Self::PerGpu => "a list of resources",
            Self::Selector | Self::Text | Self::Prose => "text",
        }
    }
}
