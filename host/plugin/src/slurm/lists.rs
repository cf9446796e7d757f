//! Copies of slurmctld's lists of partitions, nodes, QOS, reservations, associations and users.

use std::ffi::c_void;

use jobweir_policy::hardware::Inventory;
use jobweir_policy::limits::Enforced;
use jobweir_policy::{PartitionFacts, ReservationFacts, Text, UNLIMITED};

use super::digest::Digest;
use super::usage::{billing_weights, qos_facts, usage};
use super::{Call, abi, array, hardware, text};
use crate::facts::{AssociationUsage, Lists, Qos, ShortLists, User};
use crate::tree::Association;

/// Shows `$see` each fact in one of the adapter's lists. It needs `unsafe`, as [`walk`] does.
macro_rules! visit {
    ($adapter:expr, $list:ident($($argument:expr),*), $see:expr) => {
        $crate::slurm::lists::walk(|each, sink| ($adapter.$list)($($argument,)* each, sink), $see)
    };
}
pub(super) use visit;

impl Lists for Call<'_> {
    fn short_lists(&self, with_limits: bool) -> ShortLists {
        let mut lists = ShortLists::default();
        lists.digest = self.walk_short_lists(with_limits, Some(&mut lists));
        lists
    }

    fn digest(&self, with_limits: bool) -> u64 {
        self.walk_short_lists(with_limits, None)
    }

    fn nodes(&self) -> Inventory {
        let mut inventory = Inventory::default();
        // SAFETY: as for associations.
        unsafe { visit!(self.host.adapter, nodes(), |fact| hardware::add_node(&mut inventory, fact)) };
        inventory
    }

    fn associations(&self, mut visit: impl FnMut(Association)) {
        // SAFETY: during a call, the adapter hands the visitor a whole fact with live strings.
        unsafe { visit!(self.host.adapter, associations(), |fact| visit(association(fact))) }
    }

    fn association(&self, id: u32) -> Option<Association> {
        let mut found = None;
        // SAFETY: as for associations.
        unsafe { visit!(self.host.adapter, association(id), |fact| found = Some(association(fact))) };
        found
    }

    fn association_count(&self) -> usize {
        // SAFETY: this is during a call.
        unsafe { (self.host.adapter.association_count)() as usize }
    }

    fn usage(&self, id: u32) -> Vec<AssociationUsage> {
        let mut lineage = Vec::new();
        // SAFETY: as for associations.
        unsafe { visit!(self.host.adapter, usage(id), |fact| lineage.push(usage(fact))) };
        lineage
    }

    fn user(&self, uid: u32, as_coordinator: bool) -> Option<User> {
        let mut found = None;
        // SAFETY: as for associations.
        unsafe { visit!(self.host.adapter, user(uid, as_coordinator), |fact| found = user(fact)) };
        found
    }
}

impl Call<'_> {
    /// Gives the lists' digest. A copy is made in the same pass, so that the digest is that of the copy.
    fn walk_short_lists(&self, with_limits: bool, mut copy: Option<&mut ShortLists>) -> u64 {
        let (adapter, mut digest) = (self.host.adapter, Digest::default());
        // SAFETY: during a call, the adapter hands each visitor a whole fact with live strings.
        unsafe {
            visit!(adapter, partitions(with_limits), |fact| {
                digest.partition(fact);
                copy.iter_mut().for_each(|copy| copy.partitions.extend(partition(fact)));
            });
            visit!(adapter, qos(with_limits), |fact| {
                digest.qos(fact, with_limits);
                copy.iter_mut().for_each(|copy| copy.qos.extend(qos(fact, with_limits)));
            });
            visit!(adapter, reservations(), |fact| {
                digest.reservation(fact);
                copy.iter_mut().for_each(|copy| copy.reservations.extend(reservation(fact)));
            });
            visit!(adapter, select(), |fact| {
                digest.select(fact);
                copy.iter_mut().for_each(|copy| copy.select = Some(hardware::select(fact)));
            });
        }
        // SAFETY: this is during a call.
        let bits = if with_limits { unsafe { (adapter.enforced)() } } else { 0 };
        digest.word(bits.into());
        // SAFETY: this is during a call.
        let nodes_digest = unsafe { (adapter.nodes_digest)() };
        digest.word(nodes_digest);
        if let Some(copy) = copy {
            copy.nodes_digest = nodes_digest;
            copy.enforced.extend(Enforced::ALL.into_iter().filter(|what| bits & (1 << *what as u32) != 0));
        }
        digest.0
    }
}

/// # Safety
/// The fact's strings are live.
unsafe fn partition(fact: &abi::Partition) -> Option<(Text, PartitionFacts)> {
    // SAFETY: the caller's promise.
    let (name, qos, alternate) = unsafe { (text(fact.name)?, text(fact.qos), text(fact.alternate)) };
    let mut facts = PartitionFacts::default();
    facts.default = fact.is_default;
    facts.max_time = limit(fact.max_time);
    facts.default_time = limit(fact.default_time);
    facts.cpus_per_node = (fact.cpus_per_node > 0).then_some(fact.cpus_per_node.into());
    facts.qos = qos.map(|name| name.to_ascii_lowercase().into());
    facts.billing_weights = billing_weights(fact);
    facts.bills_dearest = fact.has_weights && fact.max_tres;
    facts.over_subscribe = hardware::over_subscribe(fact.over_subscribe);
    facts.min_nodes = limit(fact.min_nodes).filter(|nodes| *nodes > 1);
    facts.max_nodes = limit(fact.max_nodes);
    facts.max_cpus_per_node = limit(fact.max_cpus_per_node);
    facts.max_cpus_per_socket = limit(fact.max_cpus_per_socket);
    (facts.closed, facts.alternate) = (fact.closed, alternate);
    facts.sizes = hardware::sizes(&fact.sizes);
    Some((name, facts))
}

/// # Safety
/// The fact's string is live.
unsafe fn qos(fact: &abi::Qos, with_limits: bool) -> Option<Qos> {
    // SAFETY: the caller's promise.
    let name = unsafe { text(fact.name)? };
    Some(Qos { id: fact.id, name: name.to_ascii_lowercase().into(), facts: qos_facts(fact, with_limits) })
}

/// # Safety
/// The fact's strings are live.
unsafe fn reservation(fact: &abi::Reservation) -> Option<(Text, ReservationFacts)> {
    // SAFETY: the caller's promise.
    let (name, partition) = unsafe { (text(fact.name)?, text(fact.partition)) };
    let mut facts = ReservationFacts::default();
    (facts.start, facts.end, facts.partition) = (fact.start, limit(fact.end), partition);
    (facts.maintenance, facts.magnetic) = (fact.maintenance, fact.magnetic);
    Some((name, facts))
}

/// # Safety
/// The fact's strings and list are live.
unsafe fn user(fact: &abi::User) -> Option<User> {
    // SAFETY: the caller's promise.
    unsafe {
        let accounts = array(fact.coordinates, fact.coordinates_count).iter();
        Some(User {
            name: text(fact.name)?,
            default_account: text(fact.default_account),
            coordinates: accounts.filter_map(|account| text(*account)).collect(),
        })
    }
}

pub(super) fn limit(number: i64) -> Option<i64> {
    (number != UNLIMITED).then_some(number)
}

/// # Safety
/// The fact's strings are live.
unsafe fn association(fact: &abi::Association) -> Association {
    // SAFETY: the caller's promise.
    let (account, partition) = unsafe { (text(fact.account), text(fact.partition)) };
    Association {
        id: fact.id,
        parent_id: fact.parent_id,
        uid: fact.is_user.then_some(fact.uid),
        account: account.unwrap_or_default(),
        partition,
        default_qos_id: fact.default_qos_id,
    }
}

/// Shows `see` each fact that `list` visits. `see` must not panic, since C is on the stack.
///
/// # Safety
/// `list` calls the visitor only before it returns, with the sink that it was given and a valid fact.
pub(super) unsafe fn walk<Fact, See: FnMut(&Fact)>(
    list: impl FnOnce(abi::Visit<Fact>, *mut c_void),
    mut see: See,
) {
    unsafe extern "C" fn visit<Fact, See: FnMut(&Fact)>(sink: *mut c_void, fact: *const Fact) {
        // SAFETY: the sink is `see` below, and the fact is valid.
        unsafe { (*sink.cast::<See>())(&*fact) }
    }
    list(visit::<Fact, See>, (&raw mut see).cast());
}
