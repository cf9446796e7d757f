//! The cluster's live facts, kept from call to call while they stay true.
//!
//! Slurm does not say when its accounting changes. So a call takes a digest of the short lists, and copies them only
//! if that differs. A large site has too many associations for that: a call checks their number, the owner's own
//! and the accounts above those, and any change that this misses is noticed within [`TREE_TTL`]. Usage changes
//! all the time, and is read afresh for the owner. The nodes have a digest of their own, and are read only when
//! that changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use jobweir_policy::hardware::{Inventory, SelectFacts};
use jobweir_policy::limits::{Allocations, Enforced, Millionths};
use jobweir_policy::{
    AccountFacts, AssociationFacts, ClusterFacts, Input, PartitionFacts, QosFacts, Release, ReservationFacts,
    Text, UserFacts,
};
use rustc_hash::FxHashMap;

use crate::tree::{Association, Tree};

const TREE_TTL: Duration = Duration::from_secs(60);

/// Slurm's own lists.
pub trait Lists {
    fn short_lists(&self, with_limits: bool) -> ShortLists;
    /// The digest that those would have, without the copying.
    fn digest(&self, with_limits: bool) -> u64;
    fn nodes(&self) -> Inventory;
    fn associations(&self, visit: impl FnMut(Association));
    fn association(&self, id: u32) -> Option<Association>;
    fn association_count(&self) -> usize;
    /// The usage of an association, followed by that of each of its ancestors.
    fn usage(&self, id: u32) -> Vec<AssociationUsage>;
    fn user(&self, uid: u32, as_coordinator: bool) -> Option<User>;
}

/// The lists that are cheap enough to check for every job.
#[derive(Default)]
pub struct ShortLists {
    /// Without their nodes.
    pub partitions: BTreeMap<Text, PartitionFacts>,
    pub qos: Vec<Qos>,
    pub reservations: BTreeMap<Text, ReservationFacts>,
    pub select: Option<SelectFacts>,
    /// Empty if limits and usage are not wanted.
    pub enforced: BTreeSet<Enforced>,
    pub nodes_digest: u64,
    /// The digest of all the other members.
    pub digest: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Qos {
    pub id: u32,
    /// In lower case.
    pub name: Text,
    pub facts: QosFacts,
}

/// An association's current allocation, usage and fair share.
#[derive(Clone, Debug, Default)]
pub struct AssociationUsage {
    pub account: Text,
    pub allocation: Allocations,
    /// The ids of the QOS that a user's association may use.
    pub qos: Option<Vec<u32>>,
    pub fair_share: Option<Millionths>,
}

/// A user whom accounting knows.
#[derive(Clone, Debug)]
pub struct User {
    pub name: Text,
    pub default_account: Option<Text>,
    pub coordinates: Vec<Text>,
}

pub struct Facts {
    name: Option<Text>,
    release: Release,
    latest: ArcSwapOption<FactsSnapshot>,
}

/// The facts as they were read at one time.
#[derive(Clone)]
pub struct FactsSnapshot {
    /// An input that has the cluster's facts and release, but nothing about a call.
    pub blank: Input,
    digest: u64,
    nodes_digest: u64,
    with_limits: bool,
    /// The name of each QOS by its id. Id 0 means `normal`, if that QOS exists.
    qos_names: FxHashMap<u32, Text>,
    tree: Arc<Tree>,
    tree_expiry: Instant,
}

impl Facts {
    pub fn new(name: Option<Text>, release: Release) -> Self {
        Self { name, release, latest: ArcSwapOption::empty() }
    }

    /// The facts for a job of this user. If calls race, each gets a valid snapshot and any may be cached.
    pub fn read(&self, slurm: &impl Lists, uid: u32, with_limits: bool, now: Instant) -> Arc<FactsSnapshot> {
        let latest = self.latest.load_full();
        let is_fresh =
            |latest: &Arc<FactsSnapshot>| now < latest.tree_expiry && latest.tree.is_current_for(slurm, uid);
        match latest.filter(is_fresh) {
            Some(latest)
                if (latest.with_limits, latest.digest) == (with_limits, slurm.digest(with_limits)) =>
            {
                latest
            }
            trusted => self.read_again(slurm, with_limits, trusted, now),
        }
    }

    /// Copies what has changed. `trusted` is the latest snapshot, if its tree is still current.
    fn read_again(
        &self,
        slurm: &impl Lists,
        with_limits: bool,
        trusted: Option<Arc<FactsSnapshot>>,
        now: Instant,
    ) -> Arc<FactsSnapshot> {
        let tree_expiry = trusted.as_ref().map_or(now + TREE_TTL, |latest| latest.tree_expiry);
        let is_due = |latest: &Arc<FactsSnapshot>| now >= latest.tree_expiry;
        let snapshot = match trusted.or_else(|| {
            self.latest.load_full().filter(|latest| is_due(latest) && latest.tree.is_current(slurm))
        }) {
            Some(latest)
                if (latest.with_limits, latest.digest) == (with_limits, slurm.digest(with_limits)) =>
            {
                FactsSnapshot { tree_expiry, ..(*latest).clone() }
            }
            Some(latest) => self.copy(slurm, with_limits, Arc::clone(&latest.tree), tree_expiry),
            None => self.copy(slurm, with_limits, Arc::new(Tree::read(slurm)), tree_expiry),
        };
        let snapshot = Arc::new(snapshot);
        self.latest.store(Some(Arc::clone(&snapshot)));
        snapshot
    }

    fn copy(
        &self,
        slurm: &impl Lists,
        with_limits: bool,
        tree: Arc<Tree>,
        tree_expiry: Instant,
    ) -> FactsSnapshot {
        let ShortLists { mut partitions, qos, reservations, select, enforced, nodes_digest, digest } =
            slurm.short_lists(with_limits);
        let latest = self.latest.load_full();
        let mut kinds = match latest.as_ref().filter(|latest| latest.nodes_digest == nodes_digest) {
            Some(latest) => {
                let partitions = latest.blank.cluster.partitions.iter();
                partitions.map(|(name, facts)| (name.clone(), facts.nodes.clone())).collect()
            }
            None => slurm.nodes().into_kinds(),
        };
        for (name, facts) in &mut partitions {
            facts.nodes = kinds.remove(name).unwrap_or_default();
        }
        let mut qos_names = FxHashMap::from_iter(qos.iter().map(|qos| (qos.id, qos.name.clone())));
        qos_names.extend(qos.iter().find(|qos| qos.name == "normal").map(|qos| (0, qos.name.clone())));
        let mut cluster = ClusterFacts::default();
        (cluster.name, cluster.release) = (self.name.clone(), Some(self.release));
        (cluster.partitions, cluster.reservations, cluster.enforce) = (partitions, reservations, enforced);
        cluster.select = select;
        cluster.qos = qos.into_iter().map(|qos| (qos.name, qos.facts)).collect();
        for account in tree.accounts() {
            let mut facts = AccountFacts::default();
            facts.parent = tree.parent(account).map(|parent| parent.account.clone());
            cluster.accounts.insert(account.account.clone(), facts);
        }
        // A digest may change where no fact does, and the journal knows facts by their address.
        let same = latest.map(|latest| Arc::clone(&latest.blank.cluster)).filter(|old| **old == cluster);
        let mut blank = Input::default();
        (blank.cluster, blank.release) = (same.unwrap_or_else(|| Arc::new(cluster)), self.release);
        FactsSnapshot { blank, digest, nodes_digest, with_limits, qos_names, tree, tree_expiry }
    }
}

impl FactsSnapshot {
    /// Adds the user's associations to their facts and, if the snapshot has limits, their current usage.
    pub fn fill_in_owner(&self, slurm: &impl Lists, uid: u32, user: &mut UserFacts) {
        let facts = |association: &Association| {
            let mut facts = AssociationFacts::default();
            facts.account = association.account.clone();
            facts.partition =
                association.partition.as_ref().map(|name| self.blank.cluster.partition_meant(name));
            facts.default_qos = self.qos_names.get(&association.default_qos_id).cloned();
            facts
        };
        user.associations.extend(self.tree.of_user(uid).map(facts));
        if self.with_limits {
            self.add_usage(slurm, uid, user);
        }
    }

    /// The ids of a user's associations.
    pub fn associations(&self, uid: u32) -> Vec<u32> {
        self.tree.of_user(uid).map(|association| association.id).collect()
    }

    fn add_usage(&self, slurm: &impl Lists, uid: u32, user: &mut UserFacts) {
        // Staff may be in every account, and most of those allow the same QOS.
        let mut lists = FxHashMap::default();
        for (association, facts) in self.tree.of_user(uid).zip(&mut user.associations) {
            let mut lineage = slurm.usage(association.id).into_iter();
            if let Some(own) = lineage.next() {
                facts.qos =
                    own.qos.map(|ids| lists.entry(ids).or_insert_with_key(|ids| self.qos_list(ids)).clone());
                (facts.allocation, facts.fair_share) = (own.allocation, own.fair_share);
            }
            let limited = lineage.filter(|above| !above.allocation.is_empty());
            user.allocations.extend(limited.map(|above| (above.account, above.allocation)));
        }
    }

    fn qos_list(&self, ids: &[u32]) -> Text {
        let mut names: Vec<_> = ids
            .iter()
            .filter(|id| **id != 0)
            .filter_map(|id| self.qos_names.get(id))
            .map(Text::as_str)
            .collect();
        names.sort_unstable();
        names.join(",").into()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use jobweir_policy::hardware::NodeKind;
    use jobweir_policy::limits::{Allocation, Tres};

    use super::*;

    const ALICE: u32 = 5001;

    /// root > physics > alice, and root > chemistry.
    struct Site {
        associations: Vec<Association>,
        qos: Vec<Qos>,
        used: i64,
        full_readings: Cell<u32>,
        cpus: i64,
        nodes_digest: u64,
        node_readings: Cell<u32>,
    }

    fn association(id: u32, parent_id: u32, account: &str, uid: Option<u32>) -> Association {
        Association { id, parent_id, uid, account: account.into(), partition: None, default_qos_id: 0 }
    }

    impl Site {
        fn new() -> Self {
            Self {
                associations: vec![
                    association(1, 0, "root", None),
                    association(2, 1, "physics", None),
                    association(3, 1, "chemistry", None),
                    association(4, 2, "physics", Some(ALICE)),
                ],
                qos: vec![Qos { id: 1, name: "normal".into(), facts: QosFacts::default() }],
                used: 0,
                full_readings: Cell::new(0),
                cpus: 8,
                nodes_digest: 0,
                node_readings: Cell::new(0),
            }
        }

        fn alice(&self, facts: &Facts) -> UserFacts {
            let mut user = UserFacts::default();
            facts.read(self, ALICE, true, Instant::now()).fill_in_owner(self, ALICE, &mut user);
            user
        }
    }

    impl Lists for Site {
        fn short_lists(&self, with_limits: bool) -> ShortLists {
            ShortLists {
                partitions: [("main".into(), PartitionFacts::default())].into(),
                nodes_digest: self.nodes_digest,
                qos: self.qos.clone(),
                digest: self.digest(with_limits),
                ..ShortLists::default()
            }
        }
        fn digest(&self, _: bool) -> u64 {
            self.qos[0].facts.max_wall.unwrap_or(0).unsigned_abs() + (self.nodes_digest << 32)
        }
        fn nodes(&self) -> Inventory {
            self.node_readings.set(self.node_readings.get() + 1);
            let (mut inventory, mut kind) = (Inventory::default(), NodeKind::default());
            kind.cpus = self.cpus;
            inventory.add(&"n1".into(), kind, ["main".into()].into_iter());
            inventory
        }
        fn associations(&self, visit: impl FnMut(Association)) {
            self.full_readings.set(self.full_readings.get() + 1);
            self.associations.iter().cloned().for_each(visit);
        }
        fn association(&self, id: u32) -> Option<Association> {
            self.associations.iter().find(|association| association.id == id).cloned()
        }
        fn association_count(&self) -> usize {
            self.associations.len()
        }
        fn usage(&self, _: u32) -> Vec<AssociationUsage> {
            let allocation = [(Tres::Cpu, Allocation { limit: 100, used: self.used })].into();
            vec![
                AssociationUsage { qos: Some(vec![1, 9]), ..AssociationUsage::default() },
                AssociationUsage { account: "physics".into(), allocation, ..AssociationUsage::default() },
            ]
        }
        fn user(&self, _: u32, _: bool) -> Option<User> {
            None
        }
    }

    #[test]
    fn the_tree_is_read_once_while_it_stays_the_same() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert!(Arc::ptr_eq(
            &facts.read(&site, ALICE, true, Instant::now()),
            &facts.read(&site, ALICE, true, Instant::now())
        ));
        site.qos[0].facts.max_wall = Some(30);
        assert_eq!(
            facts.read(&site, ALICE, true, Instant::now()).blank.cluster.qos["normal"].max_wall,
            Some(30)
        );
        assert_eq!(site.full_readings.get(), 1);
    }

    #[test]
    fn nodes_are_read_only_when_their_digest_changes_and_equal_facts_stay_shared() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        let read = |site: &Site| facts.read(site, ALICE, true, Instant::now()).blank.cluster.clone();
        read(&site);
        site.qos[0].facts.max_wall = Some(30);
        let before = read(&site);
        assert_eq!((before.partitions["main"].nodes[0].cpus, site.node_readings.get()), (8, 1));
        site.nodes_digest = 1;
        assert!(Arc::ptr_eq(&before, &read(&site)));
        (site.nodes_digest, site.cpus) = (2, 16);
        assert_eq!((read(&site).partitions["main"].nodes[0].cpus, site.node_readings.get()), (16, 3));
    }

    #[test]
    fn a_change_above_or_beside_the_owner_is_seen_at_once() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert_eq!(site.alice(&facts).associations[0].default_qos.as_deref(), Some("normal"));
        site.associations[1].parent_id = 3;
        assert_eq!(
            facts.read(&site, ALICE, true, Instant::now()).blank.cluster.accounts["physics"]
                .parent
                .as_deref(),
            Some("chemistry")
        );
        site.associations.push(association(5, 3, "chemistry", Some(ALICE)));
        assert_eq!(site.alice(&facts).associations.len(), 2);
    }

    #[test]
    fn any_other_change_is_seen_within_a_minute_and_none_leaves_the_facts_alone() {
        let (mut site, facts, start) = (Site::new(), Facts::new(None, Release::default()), Instant::now());
        let after = |site: &Site, time| facts.read(site, ALICE, true, start + time).blank.cluster.clone();
        let first = after(&site, Duration::ZERO);
        assert!(Arc::ptr_eq(&first, &after(&site, TREE_TTL)));
        site.associations[2].parent_id = 2;
        assert!(Arc::ptr_eq(&first, &after(&site, TREE_TTL * 3 / 2)));
        assert_eq!(after(&site, TREE_TTL * 2).accounts["chemistry"].parent.as_deref(), Some("physics"));
    }

    #[test]
    fn a_tree_with_a_cycle_is_still_checked_to_the_end() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        site.associations[0].parent_id = 2;
        assert!(Arc::ptr_eq(
            &facts.read(&site, ALICE, true, Instant::now()),
            &facts.read(&site, ALICE, true, Instant::now())
        ));
    }

    #[test]
    fn usage_is_left_out_unless_limits_are_wanted() {
        let (site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert!(!site.alice(&facts).allocations.is_empty());
        let mut alice = UserFacts::default();
        facts.read(&site, ALICE, false, Instant::now()).fill_in_owner(&site, ALICE, &mut alice);
        assert!(alice.allocations.is_empty() && alice.associations[0].qos.is_none());
    }

    #[test]
    fn usage_is_read_afresh_and_leaves_the_shared_facts_alone() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        let before = facts.read(&site, ALICE, true, Instant::now());
        site.used = 60;
        let alice = site.alice(&facts);
        assert_eq!(alice.allocations["physics"][&Tres::Cpu].left(), 40);
        assert_eq!(alice.associations[0].qos.as_deref(), Some("normal"));
        assert!(Arc::ptr_eq(&before, &facts.read(&site, ALICE, true, Instant::now())));
    }
}
