//! Copies of slurmctld's lists of partitions, QOS, reservations, associations and users.

use std::collections::BTreeSet;
use std::ffi::c_void;

use jobweir_policy::limits::Enforced;
use jobweir_policy::{PartitionFacts, ReservationFacts, Text, UNLIMITED};

use super::standing::{billing_weights, qos_facts, standing};
use super::{Call, abi, array, text};
use crate::facts::{Association, Lists, Qos, Standing, User};

impl Lists for Call<'_> {
    fn partitions(&self, with_limits: bool) -> Vec<(Text, PartitionFacts)> {
        // SAFETY: during a call, the adapter hands the visitor a whole fact with live strings.
        unsafe {
            collect(
                |visit, sink| (self.host.adapter.partitions)(with_limits, visit, sink),
                |partition: &abi::Partition| {
                    let mut facts = PartitionFacts::default();
                    facts.default = partition.is_default;
                    facts.max_time = limit(partition.max_time);
                    facts.default_time = limit(partition.default_time);
                    facts.cpus_per_node =
                        (partition.cpus_per_node > 0).then_some(partition.cpus_per_node.into());
                    facts.qos = text(partition.qos).filter(|name| !name.is_empty()).map(folded);
                    facts.billing_weights = billing_weights(partition);
                    facts.bills_dearest = partition.has_weights && partition.bills_dearest;
                    Some((text(partition.name)?, facts))
                },
            )
        }
    }

    fn qos(&self, with_limits: bool) -> Vec<Qos> {
        // SAFETY: as for partitions.
        unsafe {
            collect(
                |visit, sink| (self.host.adapter.qos)(with_limits, visit, sink),
                |qos: &abi::Qos| {
                    Some(Qos {
                        id: qos.id,
                        name: folded(text(qos.name)?),
                        facts: qos_facts(qos, with_limits),
                    })
                },
            )
        }
    }

    fn maintenance(&self) -> Vec<(Text, ReservationFacts)> {
        // SAFETY: as for partitions.
        unsafe {
            collect(
                |visit, sink| (self.host.adapter.maintenance)(visit, sink),
                |reservation: &abi::Maintenance| {
                    let mut facts = ReservationFacts::default();
                    facts.start = reservation.start;
                    facts.end = Some(reservation.end);
                    facts.maintenance = true;
                    Some((text(reservation.name)?, facts))
                },
            )
        }
    }

    fn associations(&self) -> Vec<Association> {
        // SAFETY: as for partitions.
        unsafe {
            collect(|visit, sink| (self.host.adapter.associations)(visit, sink), |fact| association(fact))
        }
    }

    fn association(&self, id: u32) -> Option<Association> {
        // SAFETY: as for partitions.
        unsafe {
            collect(|visit, sink| (self.host.adapter.association)(id, visit, sink), |fact| association(fact))
        }
        .pop()
    }

    fn association_count(&self) -> usize {
        // SAFETY: this is during a call.
        unsafe { (self.host.adapter.association_count)() as usize }
    }

    fn standing(&self, id: u32) -> Vec<Standing> {
        // SAFETY: as for partitions.
        unsafe {
            collect(|visit, sink| (self.host.adapter.standing)(id, visit, sink), |fact| Some(standing(fact)))
        }
    }

    fn enforced(&self) -> BTreeSet<Enforced> {
        // SAFETY: this is during a call.
        let bits = unsafe { (self.host.adapter.enforced)() };
        Enforced::ALL.into_iter().filter(|what| bits & (1 << *what as u32) != 0).collect()
    }

    fn user(&self, uid: u32, as_coordinator: bool) -> Option<User> {
        // SAFETY: as for partitions.
        unsafe {
            collect(
                |visit, sink| (self.host.adapter.user)(uid, as_coordinator, visit, sink),
                |user: &abi::User| {
                    let accounts = array(user.coordinates, user.coordinates_count).iter();
                    Some(User {
                        name: text(user.name)?,
                        default_account: text(user.default_account),
                        coordinates: accounts.filter_map(|account| text(*account)).collect(),
                    })
                },
            )
        }
        .pop()
    }
}

fn folded(name: Text) -> Text {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name }
}

fn limit(minutes: i64) -> Option<i64> {
    (minutes != UNLIMITED).then_some(minutes)
}

/// # Safety
/// The fact's strings are live.
unsafe fn association(fact: &abi::Association) -> Option<Association> {
    // SAFETY: the caller's promise.
    let (account, partition) = unsafe { (text(fact.account), text(fact.partition)) };
    Some(Association {
        id: fact.id,
        parent_id: fact.parent_id,
        uid: fact.is_user.then_some(fact.uid),
        account: account.unwrap_or_default(),
        partition,
        default_qos_id: fact.default_qos_id,
    })
}

/// Gathers a copy of each fact that `walk` visits. `copy` must not panic, since C is on the stack.
///
/// # Safety
/// `walk` calls the visitor only before it returns, with the sink that it was given and a valid fact.
unsafe fn collect<Fact, T>(
    walk: impl FnOnce(abi::Visit<Fact>, *mut c_void),
    copy: impl Fn(&Fact) -> Option<T>,
) -> Vec<T> {
    unsafe extern "C" fn visit<Fact>(sink: *mut c_void, fact: *const Fact) {
        // SAFETY: the sink is `keep` below, and the fact is valid.
        unsafe { (*sink.cast::<&mut dyn FnMut(&Fact)>())(&*fact) }
    }
    let mut copies = Vec::new();
    let mut keep: &mut dyn FnMut(&Fact) = &mut |fact| copies.extend(copy(fact));
    walk(visit::<Fact>, (&raw mut keep).cast());
    copies
}
