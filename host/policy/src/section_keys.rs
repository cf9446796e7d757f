//! The keys inside a policy's sections. The compiler reads them, and the schema describes them, in these orders.

/// Of one licence in `licenses`.
pub const LICENSE: [&str; 6] = ["Description", "Aliases", "Resource", "Paths", "Down", "Notice"];
/// Of one option in `spank`: three that declare it, and then those of its rule.
pub const SPANK_OPTION: [&str; 9] = [
    "Plugin",
    "Value",
    "Record",
    "Description",
    "MatchingCriteria",
    "Requirements",
    "Apply",
    "Enforce",
    "Class",
];
/// Of one architecture in `modes`.
pub const MODES: [&str; 6] =
    ["Groups", "Partition", "RebootPartition", "MayReboot", "DelayBoot", "SortPages"];
/// Of one of its `Groups`.
pub const MODE_GROUP: [&str; 3] = ["Default", "Others", "Unsupported"];
/// Of a QOS's `Access` or `DefaultFor`. A default from an earlier list wins.
pub const AUDIENCE: [&str; 4] = ["Users", "Groups", "Accounts", "Partitions"];
/// Of a QOS's `Reservations`.
pub const RESERVATIONS: [&str; 2] = ["Names", "Requirements"];
/// Of one item in `invariants`.
pub const INVARIANT: [&str; 4] = ["Label", "Description", "MatchingCriteria", "Requirements"];
/// Of one entry in `counts`.
pub const COUNT: [&str; 5] = ["Per", "Of", "State", "Within", "Description"];
/// Of one item in a rule's `Except`.
pub const EXCEPTION: [&str; 3] = ["MatchingCriteria", "Until", "Reason"];
/// Of a table that is a file.
pub const TABLE_FILE: [&str; 4] = ["File", "Key", "Column", "MaxAge"];
/// Of `settings`.
pub const SETTINGS: [&str; 5] = ["Waive", "TrustAdministrators", "Note", REFUSE_EARLY, TIME_ZONE];
pub(crate) const TIME_ZONE: &str = "TimeZone";
pub(crate) const REFUSE_EARLY: &str = "RefuseEarly";
/// Of `RefuseEarly`.
pub const EARLY_REFUSALS: [&str; 3] = ["Qos", "Limits", "Allocation"];
/// Of `Waive`: the properties that can be proved of one policy.
pub const PROPERTIES: [&str; 6] =
    ["reachable", "unambiguous", "update-safe", "update-consistent", "invariant", "qos-declared"];
