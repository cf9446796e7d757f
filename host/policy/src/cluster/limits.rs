//! The terms in which Slurm's accounting limits a job.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::QosFacts;
pub use super::job_limits::JobLimit;
use crate::MILLION;

/// Declares a set of Slurm's own words.
macro_rules! words {
    ($(#[$doc:meta] $name:ident { $($variant:ident = $word:literal,)* })*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// Every one, in order.
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$variant),*];

            /// Slurm's word for it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            /// The one that Slurm calls so, in any letter case.
            pub fn named(word: &str) -> Option<Self> {
                Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(word.trim()))
            }
        }
    )*};
}

words! {
    /// A trackable resource of which a request tells how much the job needs. Memory is in MB.
    Tres {
        Node = "node",
        Cpu = "cpu",
        Gpu = "gres/gpu",
        Memory = "mem",
        Billing = "billing",
    }
    /// A limit of a QOS that one job alone can break.
    Limit {
        PerJob = "MaxTRESPerJob",
        PerUser = "MaxTRESPerUser",
        PerAccount = "MaxTRESPerAccount",
        Group = "GrpTRES",
        PerNode = "MaxTRESPerNode",
        Least = "MinTRESPerJob",
        MinutesPerJob = "MaxTRESMinsPerJob",
        RunningMinutes = "GrpTRESRunMins",
        GroupMinutes = "GrpTRESMins",
    }
    /// A limit on the number of unfinished jobs.
    JobLimitName {
        PerUser = "MaxSubmitJobsPerUser",
        PerAccount = "MaxSubmitJobsPerAccount",
        Group = "GrpSubmitJobs",
        Own = "MaxSubmitJobs",
    }
    /// A flag of a QOS that bears on whether a job can start.
    QosFlag {
        DenyOnLimit = "DenyOnLimit",
        OverPartQos = "OverPartQOS",
        Relative = "Relative",
        RequiresReservation = "RequiresReservation",
        UsageFactorSafe = "UsageFactorSafe",
    }
    /// A word of AccountingStorageEnforce that affects whether a job can start.
    Enforced {
        Limits = "limits",
        Qos = "qos",
        Safe = "safe",
    }
}

/// So much of each resource that is named.
pub type Amounts = BTreeMap<Tres, i64>;

/// The allocation of each resource that has one.
pub type Allocations = BTreeMap<Tres, Allocation>;

/// One resource's GrpTRESMins, and the minutes that count against it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Allocation {
    /// The minutes granted.
    pub limit: i64,
    /// The minutes used, after decay.
    pub used: i64,
}

impl Allocation {
    /// The minutes that remain.
    pub fn left(self) -> i64 {
        self.limit.saturating_sub(self.used).max(0)
    }

    /// The share that is used, in millionths. Of an allocation of nothing, that is all.
    pub fn used_share(self) -> i64 {
        let share = (i128::from(self.used) * i128::from(MILLION)).checked_div(self.limit.into());
        share.map_or(MILLION, |share| share.clamp(0, i128::from(u32::MAX)) as i64)
    }
}

/// A decimal of six places, as Slurm prints its factors. Files hold it as a plain number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Millionths(pub i64);

impl From<f64> for Millionths {
    fn from(number: f64) -> Self {
        Self((number * MILLION as f64).round() as i64)
    }
}

impl From<Millionths> for f64 {
    fn from(parts: Millionths) -> Self {
        parts.0 as f64 / MILLION as f64
    }
}

impl Millionths {
    /// A billing weight. It is rounded down, so that no job is taken to cost more than it does.
    pub fn weight(number: f64) -> Self {
        // The margin keeps 0.29, which is a little less in binary, from losing a millionth.
        Self((number * MILLION as f64 + 0.001).floor() as i64)
    }
}

impl QosFacts {
    /// One of its limits. Those of a relative QOS are percentages, and so are not kept.
    #[doc(hidden)]
    pub fn limit(&self, limit: Limit, tres: Tres) -> Option<i64> {
        let own = match (limit, tres) {
            (Limit::PerJob, Tres::Node) => self.max_nodes,
            (Limit::PerJob, Tres::Cpu) => self.max_cpus,
            _ => None,
        };
        own.or_else(|| self.limits.get(&limit)?.get(&tres).copied())
    }

    /// Sets one of its limits. Its flags must have been set.
    #[doc(hidden)]
    pub fn set_limit(&mut self, limit: Limit, tres: Tres, amount: i64) {
        match (limit, tres) {
            _ if self.flags.contains(&QosFlag::Relative) => {}
            (Limit::PerJob, Tres::Node) => self.max_nodes = Some(amount),
            (Limit::PerJob, Tres::Cpu) => self.max_cpus = Some(amount),
            _ => self.limits.entry(limit).or_default().extend([(tres, amount)]),
        }
    }

    /// Sets its UsageFactor, which is left out if it is 1.
    #[doc(hidden)]
    pub fn set_usage_factor(&mut self, factor: Millionths) {
        self.usage_factor = Some(factor).filter(|factor| factor.0 != MILLION && factor.0 >= 0);
    }
}
