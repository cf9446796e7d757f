//! What an expression can ask about a partition, a QOS or an association, and the answer that the facts give.

use crate::cluster::{Allocation, Limit, QosFlag, Tres};
use crate::{AssociationFacts, ClusterFacts, MILLION, PartitionFacts, QosFacts, Text, UserFacts, Value};

/// Something about a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartitionFact {
    /// The QOS whose limits it has.
    Qos,
    /// What one unit of a resource is billed, in millionths; none if nothing. For memory the unit is a GB.
    Weight(Tres),
    /// True if a job is billed only for its most expensive resource: `PriorityFlags=MAX_TRES`.
    BillsDearest,
}

/// Something about a QOS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QosFact {
    /// True if it has the flag.
    Has(QosFlag),
    /// True if it has this limit on any resource.
    Sets(Limit),
    /// A limit.
    Limit(Limit, Tres),
    /// Its UsageFactor in millionths, unless that is 1.
    UsageFactor,
}

/// Something about the owner's association.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AssociationFact {
    /// The QOS that it may use, between commas.
    Qos,
    /// Its fair-share factor, in millionths.
    FairShare,
    /// The minutes left in the tightest GrpTRESMins, of the association's own and those of the accounts above it.
    Left(Tres),
    /// The minutes that this allocation was granted.
    Granted(Tres),
    /// The highest share that is used of any of those allocations, in millionths.
    UsedShare(Tres),
    /// The account that it was granted to; none if it is the user's own.
    Holder(Tres),
}

impl PartitionFact {
    /// The answer.
    pub fn of(self, partition: &PartitionFacts) -> Option<Value> {
        let weights = &partition.billing_weights;
        match self {
            Self::Qos => partition.qos.clone().map(Value::from),
            Self::Weight(Tres::Cpu) if weights.is_empty() => Some(MILLION.into()),
            Self::Weight(tres) => {
                weights.get(&tres).filter(|weight| weight.0 > 0).map(|weight| weight.0.into())
            }
            Self::BillsDearest => partition.bills_dearest.then_some(true.into()),
        }
    }
}

impl QosFact {
    /// The answer.
    pub fn of(self, qos: &QosFacts) -> Option<Value> {
        match self {
            Self::Has(flag) => qos.flags.contains(&flag).then_some(true.into()),
            Self::Sets(limit) => {
                Tres::ALL.iter().find_map(|tres| qos.limit(limit, *tres)).map(|_| true.into())
            }
            Self::Limit(limit, tres) => qos.limit(limit, tres).map(Value::from),
            Self::UsageFactor => qos.usage_factor.map(|factor| factor.0.into()),
        }
    }
}

impl AssociationFact {
    /// The answer for one of a user's associations.
    pub fn of(
        self,
        association: &AssociationFacts,
        user: &UserFacts,
        cluster: &ClusterFacts,
    ) -> Option<Value> {
        // In a tie, the one nearest to the user wins.
        let tightest = |tres| allocations(tres, association, user, cluster).min_by_key(|(_, it)| it.left());
        Some(match self {
            Self::Qos => association.allowed_qos(cluster)?.clone().into(),
            Self::FairShare => association.fair_share?.0.into(),
            Self::Left(tres) => tightest(tres)?.1.left().into(),
            Self::Granted(tres) => tightest(tres)?.1.limit.into(),
            Self::UsedShare(tres) => {
                allocations(tres, association, user, cluster).map(|(_, it)| it.used_share()).max()?.into()
            }
            Self::Holder(tres) => tightest(tres)?.0?.clone().into(),
        })
    }
}

/// The allocations over an association, from its own up, each with its account.
fn allocations<'f>(
    tres: Tres,
    association: &'f AssociationFacts,
    user: &'f UserFacts,
    cluster: &'f ClusterFacts,
) -> impl Iterator<Item = (Option<&'f Text>, Allocation)> {
    let of_account = move |account: &'f Text| {
        let allocations =
            user.allocations.get(account).or_else(|| Some(&cluster.accounts.get(account)?.allocation));
        Some((Some(account), *allocations?.get(&tres)?))
    };
    let own = association.allocation.get(&tres).map(|own| (None, *own));
    let above = cluster.lineage(&association.account).filter_map(of_account);
    own.into_iter().chain(above)
}
