//! What is known about the cluster: read live in the controller, and from a file offline.

mod file;
pub mod hardware;
mod inventory;
mod job_limits;
pub mod limits;
mod lookup;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::hardware::{NodeKind, OverSubscribe, SelectFacts, SizeSettings};
pub(crate) use self::limits::{Allocation, Allocations, Amounts, Enforced, Limit, Millionths, QosFlag, Tres};
use crate::{Release, Text};

/// The cluster's facts. Every part is optional. Names of QOS and accounts are in lower case, times are
/// minutes, and an absent limit is no limit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ClusterFacts {
    /// The ClusterName.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Text>,
    /// The release that the controller runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<Release>,
    /// What AccountingStorageEnforce has Slurm enforce.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub enforce: BTreeSet<Enforced>,
    /// How Slurm selects resources.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub select: Option<SelectFacts>,
    /// Partitions by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub partitions: BTreeMap<Text, PartitionFacts>,
    /// QOS by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub qos: BTreeMap<Text, QosFacts>,
    /// Accounts by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub accounts: BTreeMap<Text, AccountFacts>,
    /// Users by name. A decision reads only the copy in its [`Input`](crate::Input), so the controller leaves
    /// this empty.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub users: BTreeMap<Text, UserFacts>,
    /// Licences by name. Only `check` reads them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub licenses: BTreeMap<Text, LicenseFacts>,
    /// Reservations by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reservations: BTreeMap<Text, ReservationFacts>,
}

/// Declares a group of facts, each of which is left out of a file when it has its default.
macro_rules! facts {
    ($($(#[$meta:meta])+ $name:ident { $($(#[$member_meta:meta])+ $member:ident: $type:ty,)* })*) => {$(
        $(#[$meta])+
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, rename_all = "PascalCase")]
        #[non_exhaustive]
        pub struct $name {$(
            $(#[$member_meta])+
            #[serde(skip_serializing_if = "is_default")]
            pub $member: $type,
        )*}
    )*};
}
use facts;

facts! {
    /// A partition.
    PartitionFacts {
        /// Whether a job that names no partition gets this one.
        default: bool,
        /// Its MaxTime.
        max_time: Option<i64>,
        /// Its DefaultTime.
        default_time: Option<i64>,
        /// The CPUs of its largest node.
        cpus_per_node: Option<i64>,
        /// The QOS whose limits it has.
        qos: Option<Text>,
        /// Its TRESBillingWeights, with that of memory for a GB. Without any, a job is billed for its CPUs.
        #[doc(hidden)]
        billing_weights: BTreeMap<Tres, Millionths>,
        /// Whether a job is billed only for its most expensive resource: `PriorityFlags=MAX_TRES`.
        bills_dearest: bool,
        /// Its kinds of node. If there are none, nothing is known of its nodes.
        #[doc(hidden)]
        nodes: Vec<NodeKind>,
        /// Its OverSubscribe.
        #[doc(hidden)]
        over_subscribe: OverSubscribe,
        /// Its MinNodes, if that is above 1.
        #[doc(hidden)]
        min_nodes: Option<i64>,
        /// Its MaxNodes.
        #[doc(hidden)]
        max_nodes: Option<i64>,
        /// Its MaxCPUsPerNode.
        #[doc(hidden)]
        #[serde(rename = "MaxCPUsPerNode")]
        max_cpus_per_node: Option<i64>,
        /// Its MaxCPUsPerSocket.
        #[doc(hidden)]
        #[serde(rename = "MaxCPUsPerSocket")]
        max_cpus_per_socket: Option<i64>,
        /// Whether it takes no new jobs: its State is INACTIVE or DRAIN.
        #[doc(hidden)]
        closed: bool,
        /// The partition that gets its jobs while it is closed.
        #[doc(hidden)]
        alternate: Option<Text>,
        /// The defaults and limits that it sets itself.
        #[doc(hidden)]
        #[serde(flatten)]
        sizes: SizeSettings,
    }
    /// A QOS.
    QosFacts {
        /// Its MaxWall.
        max_wall: Option<i64>,
        /// The nodes in its MaxTRESPerJob.
        max_nodes: Option<i64>,
        /// The CPUs in its MaxTRESPerJob.
        max_cpus: Option<i64>,
        /// Its other limits.
        #[doc(hidden)]
        limits: BTreeMap<Limit, Amounts>,
        /// Its flags.
        #[doc(hidden)]
        flags: BTreeSet<QosFlag>,
        /// Its UsageFactor.
        #[doc(hidden)]
        usage_factor: Option<Millionths>,
    }
    /// An account.
    AccountFacts {
        /// The account above it.
        parent: Option<Text>,
        /// The QOS, between commas, of the associations under it that list none themselves.
        qos: Option<Text>,
        /// Its GrpTRESMins and usage. The controller leaves this empty, and fills in [`UserFacts::allocations`].
        #[doc(hidden)]
        allocation: Allocations,
    }
    /// A user.
    UserFacts {
        /// The user id.
        uid: Option<i64>,
        /// The Unix groups, the primary one included.
        groups: Vec<Text>,
        /// The account of a job that names none.
        default_account: Option<Text>,
        /// The QOS of a job that names none, unless one of the associations says otherwise.
        default_qos: Option<Text>,
        /// Whether this is root, SlurmUser, or a Slurm operator or administrator.
        admin: bool,
        /// The accounts of which the user is a coordinator. A decision reads the actor's, in its input.
        coordinates: Vec<Text>,
        /// The user's associations.
        associations: Vec<AssociationFacts>,
        /// The allocations of the accounts above those. Usage changes too often for the facts that calls share.
        #[doc(hidden)]
        allocations: BTreeMap<Text, Allocations>,
        /// Slurm's limits on the number of their jobs.
        #[doc(hidden)]
        job_limits: Vec<limits::JobLimit>,
    }
    /// A user's association with an account.
    AssociationFacts {
        /// The account.
        account: Text,
        /// The partition, if the association is for one alone.
        partition: Option<Text>,
        /// The QOS that Slurm gives a job that names none: the default, else the only one, else `normal`.
        default_qos: Option<Text>,
        /// The QOS that it may use, between commas.
        qos: Option<Text>,
        /// The user's own GrpTRESMins and usage.
        #[doc(hidden)]
        allocation: Allocations,
        /// The fair-share factor.
        #[doc(hidden)]
        fair_share: Option<Millionths>,
    }
    /// A licence.
    LicenseFacts {
        /// How many there are.
        count: Option<i64>,
    }
    /// A reservation.
    ReservationFacts {
        /// Its start, in Unix seconds.
        start: i64,
        /// Its end, in Unix seconds.
        end: Option<i64>,
        /// Whether it is for maintenance (MAINT) and holds all nodes (ALL_NODES).
        maintenance: bool,
        /// The partition of a job that names this reservation and no partition.
        #[doc(hidden)]
        partition: Option<Text>,
        /// Whether it draws in jobs that do not name it (MAGNETIC).
        #[doc(hidden)]
        magnetic: bool,
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
