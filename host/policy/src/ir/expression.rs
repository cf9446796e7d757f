//! The expressions of the IR. Each evaluates to a value or to none; as a condition, only `true` holds.

use super::{AssociationFact, Binary, Granted, PartitionFact, QosFact, Size, Unary};
use crate::cluster::Enforced;
use crate::{Field, Kind, Text, Value};

/// An expression of a policy. Equal expressions have equal ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub(super) usize);

impl Id {
    /// The constant that has no value.
    pub const NONE: Self = Self(0);
    /// False.
    pub const FALSE: Self = Self(1);
    /// True.
    pub const TRUE: Self = Self(2);

    /// Its place in [`Ir::expressions`](super::Ir::expressions).
    pub fn index(self) -> usize {
        self.0
    }
}

/// A job that an expression can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The job with the rules' writes so far. A key with no view, such as `Qos`, reads this.
    Current,
    /// What the user has asked for, this call included.
    Asked,
    /// What this call carried.
    Request,
    /// Slurm's record.
    Record,
    /// What the user had asked for before this update.
    PreviouslyAsked,
    /// Slurm's record without the defaults that Slurm filled in.
    RecordWithoutDefaults,
}

/// What a call knows besides the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Context {
    /// The owner's name.
    User,
    /// The owner's id.
    Uid,
    /// The owner's groups, between commas.
    Groups,
    /// The caller's name.
    Actor,
    /// Whether the caller is an administrator.
    ActorIsAdmin,
    /// The cluster's name.
    Cluster,
    /// Whether this is an update.
    IsUpdate,
    /// Whether the job is no longer pending.
    HasStarted,
    /// Whether the controller's release is this one or later.
    Since(crate::Release),
    /// The time, in Unix seconds.
    Now,
    /// The seconds by which the site's clocks are ahead of UTC.
    UtcOffset,
    /// See [`Input::tasks`](crate::Input::tasks).
    Tasks,
    /// True. The prover can make it false, to leave out one of [`Ir::exceptions`](super::Ir::exceptions).
    ExceptionIsOpen(usize),
    /// Minutes until the next maintenance; none if there is none ahead.
    UntilMaintenance,
    /// The owner's default account.
    DefaultAccount,
    /// The default partition.
    DefaultPartition,
    /// Whether AccountingStorageEnforce has this.
    Enforces(Enforced),
    /// Whether any partition has a QOS.
    HasPartitionQos,
}

/// A look-up in the cluster's facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// Of a partition; unlimited if it is known and has none.
    MaxTime(Id),
    /// Of a partition.
    DefaultTime(Id),
    /// Of a partition.
    CpusPerNode(Id),
    /// The partition that takes the jobs of this one, if this one is closed.
    Alternate(Id),
    /// The partition of a reservation.
    ReservedPartition(Id),
    /// Of a QOS.
    MaxWall(Id),
    /// An account and all above it, between commas.
    Ancestors(Id),
    /// The owner's default QOS under an account, on a partition.
    DefaultQos(Id, Id),
    /// Something else about a partition.
    OfPartition(PartitionFact, Id),
    /// Something else about a QOS.
    OfQos(QosFact, Id),
    /// Something about the owner's association under an account, on a partition.
    OfAssociation(AssociationFact, Id, Id),
    /// Whether that association may use a QOS; none if its list is not known.
    MayUse(Id, Id, Id),
    /// Whether the caller is a coordinator of an account, or of one above it.
    Coordinates(Id),
    /// For an account, a partition, a QOS and a number of jobs: why Slurm's limits have no room for those.
    TooManyJobs([Id; 4]),
}

/// One node of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A constant.
    Constant(Option<Value>),
    /// A stored field, as [`Field::normal`] reads it.
    Stored(Source, Field),
    /// Whether the request names a field, even if only to clear it.
    Carries(Field),
    /// Which of the listed partitions or QOS the rule is being tried for.
    Chosen(Field),
    /// The first partition that the job lists; it may have no value if the job lists only one.
    FirstPartition,
    /// A value that Slurm chooses after the plugin has run, such as the node count of `-n 64`. The rules first run on
    /// the inner expression, an estimate. Their decision is then checked for every value that Slurm can choose.
    Granted(Granted, Id),
    /// The total size of a heterogeneous job's earlier components, as counted for the rule with this label.
    Earlier(Text, Size),
    /// A variable of the job's environment, or by its [key](crate::spank::is_key) an option of a SPANK plugin.
    Variable(Text),
    /// What the rules have set a variable to; an empty text if they have unset it.
    Written(Text),
    /// How many other jobs with this key are in one of [`Ir::counts`](super::Ir::counts).
    Others(usize, Id),
    /// Something about the call.
    Context(Context),
    /// Something about the cluster.
    Fact(Fact),
    /// Whether all hold.
    All(Box<[Id]>),
    /// Whether any holds.
    Any(Box<[Id]>),
    /// The value beside the first condition that holds, or else the last.
    Cases(Box<[(Id, Id)]>, Id),
    /// The first that has a value.
    First(Box<[Id]>),
    /// Texts, end to end; none if one has no value.
    Join(Box<[Id]>),
    /// An operation on one value.
    Unary(Unary, Id),
    /// An operation on two.
    Binary(Binary, Id, Id),
    /// The first member of a list of this kind for which a condition on [`Expr::Member`] holds.
    Find(Kind, Id, Id),
    /// The member that the innermost [`Expr::Find`] is trying.
    Member,
    /// One of [`Rule::captures`](super::Rule::captures), as it was before the rule's first action.
    Capture(usize),
    /// The answer of one of [`Ir::calls`](super::Ir::calls).
    Guest(usize),
    /// A value from the script or the environment. It is saved in the note under this key, where an update finds it.
    CapturedAtSubmit(Text, Id),
    /// The default for a field that the job does not give. It has the inner value, and `explain` reports the
    /// assumption.
    Assumed(Field, Id),
    /// The inner value, cached in this slot until a field that it reads changes.
    Memoized(usize, Id),
}

impl Expr {
    /// The expressions directly inside this one. Those of a guest's call are in the call.
    pub fn operands(&self) -> Vec<Id> {
        match self {
            Self::All(ids) | Self::Any(ids) | Self::First(ids) | Self::Join(ids) => ids.to_vec(),
            Self::Cases(cases, otherwise) => {
                cases.iter().flat_map(|(when, then)| [*when, *then]).chain([*otherwise]).collect()
            }
            Self::Binary(_, a, b)
            | Self::Find(_, a, b)
            | Self::Fact(Fact::DefaultQos(a, b) | Fact::OfAssociation(_, a, b)) => vec![*a, *b],
            Self::Fact(Fact::MayUse(account, partition, qos)) => vec![*account, *partition, *qos],
            Self::Fact(Fact::TooManyJobs(ids)) => ids.to_vec(),
            Self::Unary(_, id)
            | Self::CapturedAtSubmit(_, id)
            | Self::Assumed(_, id)
            | Self::Memoized(_, id)
            | Self::Others(_, id)
            | Self::Granted(_, id) => vec![*id],
            Self::Fact(
                Fact::MaxTime(id)
                | Fact::DefaultTime(id)
                | Fact::CpusPerNode(id)
                | Fact::Alternate(id)
                | Fact::ReservedPartition(id)
                | Fact::MaxWall(id)
                | Fact::Ancestors(id)
                | Fact::OfPartition(_, id)
                | Fact::OfQos(_, id)
                | Fact::Coordinates(id),
            ) => vec![*id],
            Self::Constant(_)
            | Self::Stored(..)
            | Self::Carries(_)
            | Self::Chosen(_)
            | Self::FirstPartition
            | Self::Earlier(..)
            | Self::Variable(_)
            | Self::Written(_)
            | Self::Context(_)
            | Self::Member
            | Self::Capture(_)
            | Self::Guest(_) => Vec::new(),
        }
    }
}
