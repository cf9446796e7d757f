//! The built-in keys that an extension can override: those of the first release, for ever.
//!
//! An extension's key with such a name acts only under its `Class`. With any other name it is the extension's own
//! everywhere, so a key that jobweir gains later cannot change a site's policy. Nothing may be added to these lists.

use super::key::{self, Bound, Suffix, View};

#[rustfmt::skip]
const FIELDS: [&str; 94] = [
    "Account", "AccountAncestor", "Actor", "ActorIsAdmin", "ActorIsCoordinator", "AdminComment",
    "AdvancedReservation", "Arch", "ArgumentCount", "Arguments", "Array", "BillingBalance", "BufferCapacity",
    "BufferPool", "BufferSwap", "BurstBuffer", "Cluster", "Comment", "CpuBalance", "CpuPerNodeFraction",
    "Cpus", "CpusAtLeast", "CpusPerGpu", "CpusPerNode", "CpusPerNodeAtLeast", "CpusPerTask", "Deadline",
    "DelayBoot", "Dependency", "DestroysPersistentBuffer", "Error", "Event", "ExcludeNodes", "Exclusive",
    "FairShare", "Features", "GpuBalance", "GpuType", "Gpus", "GpusPerJob", "GpusPerNode", "Gres",
    "GresPerJob", "GresPerSocket", "GresPerTask", "Groups", "Hold", "Interactive", "JobBufferCapacity",
    "Licenses", "MailUser", "Memory", "MemoryBinding", "MemoryPerCpu", "MemoryPerGpu", "MemoryPerNode",
    "Name", "Network", "Nice", "NodeBalance", "NodeList", "Nodes", "NodesUpTo", "Now", "Output", "Overcommit",
    "Oversubscribe", "Partition", "PartitionCpusPerNode", "PartitionMaxTime", "PersistentBufferCapacity",
    "Prefer", "Qos", "Reboot", "Requeue", "Reservation", "Script", "SiteFactor", "SocketsPerNode",
    "SortPages", "StagesIn", "StagesOut", "Tasks", "TasksPerGpu", "TasksPerNode", "ThreadsPerCore",
    "TimeLimit", "TimeMin", "TimeUntilMaintenance", "Uid", "User", "UsesPersistentBuffer", "Wckey", "WorkDir",
];

const VERBS: [&str; 6] = ["Execution", "Default", "Add", "Remove", "Cap", "Floor"];

/// The keys that are spelled from these fields' names.
pub(super) struct Overridable {
    fields: Vec<&'static str>,
}

impl Default for Overridable {
    fn default() -> Self {
        Self { fields: FIELDS.into() }
    }
}

impl Overridable {
    /// Whether it is such a test, without `Require`, or the like of an extension's field.
    pub fn has_test(&self, key: &str, is_guest_field: impl Fn(&str) -> bool) -> bool {
        use Suffix::{Bare, Glob, Length, MultipleOf, RegexMatch, Specified, Under};
        let parts =
            key::test(key, |name| (self.fields.contains(&name) || is_guest_field(name)).then_some(()));
        matches!(key, "Not" | "AnyOf" | "Holds")
            || parts.is_some_and(|parts| {
                matches!(parts.bound, Bound::Exact | Bound::Min | Bound::Max)
                    && matches!(parts.view, View::Plain | View::Asked | View::Request | View::Record)
                    && matches!(
                        parts.suffix,
                        Bare | Specified | RegexMatch | Glob | Under | MultipleOf | Length
                    )
            })
    }

    pub fn has_action(&self, key: &str) -> bool {
        matches!(key, "Warn" | "Reject" | "ExecutionQosAppendAccount")
            || VERBS.iter().filter_map(|verb| key.strip_prefix(verb)).any(|name| self.fields.contains(&name))
    }
}

#[cfg(test)]
mod tests;
