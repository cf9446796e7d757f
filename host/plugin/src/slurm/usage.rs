//! Turns the adapter's arrays of limits, weights and usage into facts.

use std::collections::BTreeMap;

use jobweir_policy::limits::{Allocation, Limit, Millionths, QosFlag, Tres};
use jobweir_policy::{QosFacts, UNLIMITED};

use super::{abi, array, text};
use crate::facts::AssociationUsage;

pub(super) fn qos_facts(qos: &abi::Qos, with_limits: bool) -> QosFacts {
    let mut facts = QosFacts::default();
    facts.max_wall = super::lists::limit(qos.max_wall);
    if !with_limits {
        return facts;
    }
    facts
        .flags
        .extend(QosFlag::ALL.into_iter().zip(qos.flags).filter_map(|(flag, is_set)| is_set.then_some(flag)));
    facts.set_usage_factor(qos.usage_factor.into());
    for (limit, amounts) in Limit::ALL.into_iter().zip(&qos.limits) {
        for (tres, amount) in Tres::ALL.into_iter().zip(amounts).filter(|(_, amount)| **amount != UNLIMITED) {
            facts.set_limit(limit, tres, *amount);
        }
    }
    facts
}

/// The weights above 0. That of CPUs is kept even if 0, to show that the partition has weights.
pub(super) fn billing_weights(partition: &abi::Partition) -> BTreeMap<Tres, Millionths> {
    if !partition.has_weights {
        return BTreeMap::new();
    }
    let weight = |(tres, weight): (Tres, f64)| {
        (tres, Millionths::weight(if tres == Tres::Memory { weight * 1024.0 } else { weight }))
    };
    let weights = Tres::ALL.into_iter().zip(partition.weights).map(weight);
    weights.filter(|(tres, weight)| *tres == Tres::Cpu || weight.0 > 0).collect()
}

/// # Safety
/// The fact's string and list are live.
pub(super) unsafe fn usage(fact: &abi::AssociationUsage) -> AssociationUsage {
    // SAFETY: the caller's promise.
    let (account, qos) = unsafe { (text(fact.account), array(fact.qos, fact.qos_count)) };
    let allocations = fact.granted.into_iter().zip(fact.used).map(|(limit, used)| Allocation { limit, used });
    AssociationUsage {
        account: account.unwrap_or_default(),
        allocation: Tres::ALL
            .into_iter()
            .zip(allocations)
            .filter(|(_, granted)| granted.limit != UNLIMITED)
            .collect(),
        qos: (!fact.qos.is_null()).then(|| qos.to_vec()),
        fair_share: (0.0..=1.0).contains(&fact.fair_share).then(|| fact.fair_share.into()),
    }
}
