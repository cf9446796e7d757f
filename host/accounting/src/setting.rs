//! The one table of sacctmgr's options. The reader, the plan, the import and the editor schema all use it.

use crate::Kind::{self, Count, Factor, Minutes, Tres};

/// An option of a QOS, an account or an association.
#[derive(Debug)]
pub struct Setting {
    /// The name that sacctmgr takes.
    pub name: &'static str,
    /// The other names that its manual and its headings use.
    pub aliases: &'static [&'static str],
    /// What it takes.
    pub kind: Kind,
    /// What it means, in a line.
    pub about: &'static str,
}

/// The flags of a QOS.
pub const FLAGS: [&str; 11] = [
    "DenyOnLimit",
    "EnforceUsageThreshold",
    "NoDecay",
    "NoReserve",
    "OverPartQOS",
    "PartitionMaxNodes",
    "PartitionMinNodes",
    "PartitionTimeLimit",
    "Relative",
    "RequiresReservation",
    "UsageFactorSafe",
];

/// The words of `PreemptMode`.
pub const PREEMPT_MODES: [&str; 7] = ["cluster", "off", "cancel", "requeue", "suspend", "gang", "within"];

const fn row(
    name: &'static str,
    aliases: &'static [&'static str],
    kind: Kind,
    about: &'static str,
) -> Setting {
    Setting { name, aliases, kind, about }
}

const DESCRIPTION: Setting = row("Description", &[], Kind::Text, "What it is for");

/// The options that QOS and associations share.
#[rustfmt::skip]
static LIMITS: [Setting; 12] = [
    row("GrpJobs", &[], Count, "The most jobs running, in all"),
    row("GrpJobsAccrue", &[], Count, "The most pending jobs that gain priority with age, in all"),
    row("GrpSubmitJobs", &["GrpSubmit"], Count, "The most jobs pending or running, in all"),
    row("GrpTRES", &[], Tres, "The most resources in use, in all"),
    row("GrpTRESMins", &[], Tres, "The allocation: resource-minutes for past, running and future jobs"),
    row("GrpTRESRunMins", &[], Tres, "The most resource-minutes that running jobs have left, in all"),
    row("GrpWall", &[], Minutes, "The most running time, in all"),
    row("MaxTRESPerJob", &["MaxTRES", "MaxTRESPJ"], Tres, "The most resources for a job"),
    row("MaxTRESPerNode", &["MaxTRESPN"], Tres, "The most resources for a job on each node"),
    row("MaxTRESMinsPerJob", &["MaxTRESMins", "MaxTRESMinsPJ"], Tres, "The most resource-minutes for a job"),
    row("MaxWall", &["MaxWallDurationPerJob"], Minutes, "The longest time limit of a job"),
    row("MinPrioThreshold", &["MinPrioThresh"], Count, "The least priority at which a job reserves resources"),
];

#[rustfmt::skip]
static OF_QOS: [Setting; 21] = [
    DESCRIPTION,
    row("Priority", &[], Count, "Its priority, which PriorityWeightQOS weighs"),
    row("Flags", &[], Kind::Flags, "How its limits are enforced, and which of a partition's it overrides"),
    row("Preempt", &[], Kind::QosList, "The QOS whose jobs it may preempt"),
    row("PreemptMode", &[], Kind::PreemptMode, "What happens to its jobs when they are preempted"),
    row("PreemptExemptTime", &[], Kind::Time, "How long its jobs run before they can be preempted"),
    row("GraceTime", &[], Kind::Seconds, "The seconds of notice that a preempted job gets"),
    row("UsageFactor", &[], Factor, "The charge rate: usage is multiplied by this"),
    row("UsageThreshold", &["UsageThres"], Factor, "The effective usage past which an association's jobs wait"),
    row("LimitFactor", &[], Factor, "Associations' limits on resources are multiplied by this"),
    row("MaxJobsPerUser", &["MaxJobsPU", "MaxJobs"], Count, "The most jobs running, for each user"),
    row("MaxJobsPerAccount", &["MaxJobsPA"], Count, "The most jobs running, for each account"),
    row("MaxJobsAccruePerUser", &["MaxJobsAccruePU"], Count, "The most jobs gaining priority, for each user"),
    row("MaxJobsAccruePerAccount", &["MaxJobsAccruePA"], Count, "The most jobs gaining priority, for each account"),
    row("MaxSubmitJobsPerUser", &["MaxSubmitJobsPU", "MaxSubmitPU", "MaxSubmitJobs"], Count, "The most jobs pending or running, for each user"),
    row("MaxSubmitJobsPerAccount", &["MaxSubmitJobsPA", "MaxSubmitPA"], Count, "The most jobs pending or running, for each account"),
    row("MaxTRESPerUser", &["MaxTRESPU"], Tres, "The most resources in use, for each user"),
    row("MaxTRESPerAccount", &["MaxTRESPA"], Tres, "The most resources in use, for each account"),
    row("MaxTRESRunMinsPerUser", &["MaxTRESRunMinsPU"], Tres, "The most resource-minutes that a user's running jobs have left"),
    row("MaxTRESRunMinsPerAccount", &["MaxTRESRunMinsPA"], Tres, "The most resource-minutes that an account's running jobs have left"),
    row("MinTRESPerJob", &["MinTRES"], Tres, "The least resources for a job"),
];

#[rustfmt::skip]
static OF_ASSOCIATION: [Setting; 7] = [
    row("Fairshare", &["Share", "Shares"], Kind::Share, "Its shares, relative to its siblings', or `parent`"),
    row("Qos", &["QosLevel"], Kind::QosAccess, "The QOS allowed, or `+name` and `-name` to change those inherited"),
    row("DefaultQos", &[], Kind::Qos, "The QOS of a job that names none"),
    row("Priority", &[], Count, "Its priority, which PriorityWeightAssoc weighs"),
    row("MaxJobs", &[], Count, "The most jobs running, for each user"),
    row("MaxJobsAccrue", &[], Count, "The most jobs gaining priority, for each user"),
    row("MaxSubmitJobs", &["MaxSubmit"], Count, "The most jobs pending or running, for each user"),
];

/// These belong to the account itself, on every cluster.
pub(crate) static OF_ACCOUNT: [Setting; 2] =
    [DESCRIPTION, row("Organization", &[], Kind::Text, "The organisation that it belongs to")];

/// The options of a QOS.
pub fn of_qos() -> impl Iterator<Item = &'static Setting> + Clone {
    OF_QOS.iter().chain(&LIMITS)
}

/// The options of a user in an account, besides `Partition` and `Default`.
pub fn of_user() -> impl Iterator<Item = &'static Setting> + Clone {
    OF_ASSOCIATION.iter().chain(&LIMITS)
}

/// The options of an account, besides `Parent`, `Coordinators` and `Users`.
pub fn of_account() -> impl Iterator<Item = &'static Setting> + Clone {
    OF_ACCOUNT.iter().chain(of_user())
}

impl Setting {
    /// Its name, then the others. A policy may write them in any letter case.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }
}
