//! The one table of sacctmgr's options. The reader, the plan, the import and the editor schema all use it.

use crate::Kind::{self, Count, Factor, Minutes, Tres};
use crate::Value;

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
    /// What sacctmgr shows when it is not set, if anything.
    usual: Option<&'static str>,
    /// The spelling that every release takes, as an option and as a column.
    pub(crate) word: &'static str,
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
    Setting { name, aliases, kind, about, usual: None, word: name }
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
    row("MinPrioThreshold", &["MinPrioThresh"], Count, "The least priority at which a job reserves resources").sent_as("MinPrioThresh"),
];

#[rustfmt::skip]
static OF_QOS: [Setting; 21] = [
    DESCRIPTION,
    row("Priority", &[], Count, "Its priority, which PriorityWeightQOS weighs").usually("0"),
    row("Flags", &[], Kind::Flags, "How its limits are enforced, and which of a partition's it overrides"),
    row("Preempt", &[], Kind::QosList, "The QOS whose jobs it may preempt"),
    row("PreemptMode", &[], Kind::PreemptMode, "What happens to its jobs when they are preempted").usually("cluster"),
    row("PreemptExemptTime", &[], Kind::Time, "How long its jobs run before they can be preempted"),
    row("GraceTime", &[], Kind::Seconds, "The seconds of notice that a preempted job gets").usually("0"),
    row("UsageFactor", &[], Factor, "The charge rate: usage is multiplied by this").usually("1"),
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
    row("MaxTRESRunMinsPerUser", &["MaxTRESRunMinsPU"], Tres, "The most resource-minutes that a user's running jobs have left").sent_as("MaxTRESRunMinsPU"),
    row("MaxTRESRunMinsPerAccount", &["MaxTRESRunMinsPA"], Tres, "The most resource-minutes that an account's running jobs have left").sent_as("MaxTRESRunMinsPA"),
    row("MinTRESPerJob", &["MinTRES"], Tres, "The least resources for a job"),
];

#[rustfmt::skip]
static OF_ASSOCIATION: [Setting; 7] = [
    row("Fairshare", &["Share", "Shares"], Kind::Share, "Its shares, relative to its siblings', or `parent`").usually("1"),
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

/// sacctmgr's older names, each for one resource of an option: the name, the option and the resource.
pub const SHORTHANDS: [(&str, &str, &str); 16] = [
    ("GrpCPUs", "GrpTRES", "cpu"),
    ("GrpNodes", "GrpTRES", "node"),
    ("GrpMem", "GrpTRES", "mem"),
    ("GrpMemory", "GrpTRES", "mem"),
    ("GrpCPUMins", "GrpTRESMins", "cpu"),
    ("GrpCPURunMins", "GrpTRESRunMins", "cpu"),
    ("MaxCPUs", "MaxTRESPerJob", "cpu"),
    ("MaxCPUsPerJob", "MaxTRESPerJob", "cpu"),
    ("MaxNodes", "MaxTRESPerJob", "node"),
    ("MaxNodesPerJob", "MaxTRESPerJob", "node"),
    ("MaxCPUMins", "MaxTRESMinsPerJob", "cpu"),
    ("MaxCPUMinsPerJob", "MaxTRESMinsPerJob", "cpu"),
    ("MaxCPUsPerUser", "MaxTRESPerUser", "cpu"),
    ("MaxNodesPerUser", "MaxTRESPerUser", "node"),
    ("MinCPUs", "MinTRESPerJob", "cpu"),
    ("MinCPUsPerJob", "MinTRESPerJob", "cpu"),
];

/// The name of the option that lists an association's QOS.
pub(crate) const QOS: &str = "Qos";
/// The name of the option that gives its default.
pub(crate) const DEFAULT_QOS: &str = "DefaultQos";
/// The name of the option that lists whom a QOS preempts.
pub(crate) const PREEMPT: &str = "Preempt";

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

    /// Reads a value as a policy or sacctmgr spells it. Slurm's default counts as not set.
    pub(crate) fn read(&self, text: &str) -> Option<Value> {
        let value = self.kind.read(text)?;
        let is_usual = self.usual.and_then(|usual| self.kind.read(usual)).as_ref() == Some(&value);
        Some(if is_usual { Value::Unset } else { value })
    }

    /// The argument with which sacctmgr takes this option from one value to another.
    pub(crate) fn argument(&self, from: Option<&Value>, to: Option<&Value>) -> String {
        let value = match (to, self.usual) {
            (None, Some(usual)) => usual.to_owned(),
            _ => self.kind.argument(from, to),
        };
        format!("{}={value}", self.word)
    }

    const fn usually(self, usual: &'static str) -> Self {
        Self { usual: Some(usual), ..self }
    }

    const fn sent_as(self, word: &'static str) -> Self {
        Self { word, ..self }
    }
}
