//! The cluster's live facts, kept from call to call while they stay true.
//!
//! Slurm does not say when its accounting changes, and a large site has too many associations to read for
//! each job. So a call checks their number, the owner's own and the accounts above those. Any change that
//! this misses is noticed within [`TRUSTED_FOR`]. Usage changes all the time, and is read afresh for the owner.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use jobweir_policy::limits::{Allocations, Enforced, Millionths};
use jobweir_policy::{
    AccountFacts, AssociationFacts, ClusterFacts, PartitionFacts, QosFacts, Release, ReservationFacts, Text,
    UserFacts,
};

const TRUSTED_FOR: Duration = Duration::from_secs(60);

/// Slurm's own lists.
pub trait Lists {
    fn partitions(&self, with_limits: bool) -> Vec<(Text, PartitionFacts)>;
    fn qos(&self, with_limits: bool) -> Vec<Qos>;
    fn maintenance(&self) -> Vec<(Text, ReservationFacts)>;
    fn associations(&self) -> Vec<Association>;
    fn association(&self, id: u32) -> Option<Association>;
    fn association_count(&self) -> usize;
    /// Of an association, and then of each above it.
    fn standing(&self, id: u32) -> Vec<Standing>;
    fn enforced(&self) -> BTreeSet<Enforced>;
    fn user(&self, uid: u32, as_coordinator: bool) -> Option<User>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Qos {
    pub id: u32,
    /// In lower case.
    pub name: Text,
    pub facts: QosFacts,
}

/// A place in the account tree: an account's own, or a user's in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Association {
    pub id: u32,
    pub parent_id: u32,
    pub uid: Option<u32>,
    pub account: Text,
    pub partition: Option<Text>,
    /// 0 stands for the QOS named `normal`.
    pub default_qos_id: u32,
}

/// How an association stands at this moment.
#[derive(Clone, Debug, Default)]
pub struct Standing {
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
    latest: ArcSwapOption<Reading>,
}

/// The facts as they were read at one time.
pub struct Reading {
    pub cluster: Arc<ClusterFacts>,
    short_lists: ShortLists,
    qos_names: HashMap<u32, Text>,
    tree: Arc<Tree>,
}

/// What is cheap enough to read for every job.
#[derive(PartialEq)]
struct ShortLists {
    partitions: Vec<(Text, PartitionFacts)>,
    qos: Vec<Qos>,
    maintenance: Vec<(Text, ReservationFacts)>,
    /// Absent if limits and usage are not wanted.
    enforced: Option<BTreeSet<Enforced>>,
}

struct Tree {
    by_id: HashMap<u32, Association>,
    by_user: HashMap<u32, Vec<u32>>,
    read_at: Instant,
}

impl Facts {
    pub fn new(name: Option<Text>, release: Release) -> Self {
        Self { name, release, latest: ArcSwapOption::empty() }
    }

    /// The facts for a job of this user. Calls that race each make a true reading, and any may be kept.
    pub fn read(&self, slurm: &impl Lists, uid: u32, with_limits: bool) -> Arc<Reading> {
        let short_lists = ShortLists {
            partitions: slurm.partitions(with_limits),
            qos: slurm.qos(with_limits),
            maintenance: slurm.maintenance(),
            enforced: with_limits.then(|| slurm.enforced()),
        };
        let tree = match self.latest.load_full().filter(|latest| latest.tree.holds_for(slurm, uid)) {
            Some(latest) if latest.short_lists == short_lists => return latest,
            Some(latest) => Arc::clone(&latest.tree),
            None => Arc::new(Tree::read(slurm)),
        };
        let cluster = Arc::new(self.cluster(&short_lists, &tree));
        let qos_names = short_lists.qos.iter().map(|qos| (qos.id, qos.name.clone())).collect();
        let reading = Arc::new(Reading { cluster, short_lists, qos_names, tree });
        self.latest.store(Some(Arc::clone(&reading)));
        reading
    }

    fn cluster(&self, lists: &ShortLists, tree: &Tree) -> ClusterFacts {
        let mut cluster = ClusterFacts::default();
        cluster.name.clone_from(&self.name);
        cluster.release = Some(self.release);
        cluster.partitions = lists.partitions.iter().cloned().collect();
        cluster.reservations = lists.maintenance.iter().cloned().collect();
        cluster.enforce = lists.enforced.clone().unwrap_or_default();
        cluster.qos = lists.qos.iter().map(|qos| (qos.name.clone(), qos.facts.clone())).collect();
        for account in tree.by_id.values().filter(|association| association.uid.is_none()) {
            let mut facts = AccountFacts::default();
            facts.parent = tree.by_id.get(&account.parent_id).map(|parent| parent.account.clone());
            cluster.accounts.insert(account.account.clone(), facts);
        }
        cluster
    }
}

impl Reading {
    /// Gives a user's facts the associations and, in a reading with limits, how they stand at this moment.
    pub fn fill_in_owner(&self, slurm: &impl Lists, uid: u32, user: &mut UserFacts) {
        let with_limits = self.short_lists.enforced.is_some();
        // Staff may be in every account, and most of those allow the same QOS.
        let mut lists = HashMap::new();
        for association in self.tree.of_user(uid) {
            let mut facts = AssociationFacts::default();
            facts.account = association.account.clone();
            facts.partition = association.partition.as_ref().map(|name| self.cluster.partition_meant(name));
            facts.default_qos = match association.default_qos_id {
                0 => self.cluster.qos.get_key_value("normal").map(|(name, _)| name.clone()),
                id => self.qos_names.get(&id).cloned(),
            };
            let mut lineage =
                if with_limits { slurm.standing(association.id) } else { Vec::new() }.into_iter();
            if let Some(own) = lineage.next() {
                facts.qos =
                    own.qos.map(|ids| lists.entry(ids).or_insert_with_key(|ids| self.qos_list(ids)).clone());
                (facts.allocation, facts.fair_share) = (own.allocation, own.fair_share);
            }
            let limited = lineage.filter(|above| !above.allocation.is_empty());
            user.allocations.extend(limited.map(|above| (above.account, above.allocation)));
            user.associations.push(facts);
        }
    }

    fn qos_list(&self, ids: &[u32]) -> Text {
        let mut names: Vec<_> =
            ids.iter().filter_map(|id| self.qos_names.get(id)).map(Text::as_str).collect();
        names.sort_unstable();
        names.join(",").into()
    }
}

impl Tree {
    fn read(slurm: &impl Lists) -> Self {
        let associations = slurm.associations();
        let mut by_user = HashMap::<_, Vec<_>>::new();
        for association in &associations {
            if let Some(uid) = association.uid {
                by_user.entry(uid).or_default().push(association.id);
            }
        }
        let by_id = associations.into_iter().map(|association| (association.id, association)).collect();
        Self { by_id, by_user, read_at: Instant::now() }
    }

    fn of_user(&self, uid: u32) -> impl Iterator<Item = &Association> {
        self.by_user.get(&uid).into_iter().flatten().filter_map(|id| self.by_id.get(id))
    }

    fn holds_for(&self, slurm: &impl Lists, uid: u32) -> bool {
        // Each is checked once, which also keeps a damaged tree, with a cycle in it, from hanging the controller.
        let mut checked = HashSet::new();
        self.read_at.elapsed() < TRUSTED_FOR
            && slurm.association_count() == self.by_id.len()
            && self.of_user(uid).all(|leaf| {
                iter::successors(Some(leaf), |child| self.by_id.get(&child.parent_id))
                    .take_while(|known| checked.insert(known.id))
                    .all(|known| slurm.association(known.id).as_ref() == Some(known))
            })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use jobweir_policy::limits::{Allocation, Tres};

    use super::*;

    const ALICE: u32 = 5001;

    /// root > physics > alice, and root > chemistry.
    struct Site {
        associations: Vec<Association>,
        qos: Vec<Qos>,
        used: i64,
        full_readings: Cell<u32>,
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
            }
        }

        fn alice(&self, facts: &Facts) -> UserFacts {
            let mut user = UserFacts::default();
            facts.read(self, ALICE, true).fill_in_owner(self, ALICE, &mut user);
            user
        }
    }

    impl Lists for Site {
        fn partitions(&self, _: bool) -> Vec<(Text, PartitionFacts)> {
            Vec::new()
        }
        fn qos(&self, _: bool) -> Vec<Qos> {
            self.qos.clone()
        }
        fn maintenance(&self) -> Vec<(Text, ReservationFacts)> {
            Vec::new()
        }
        fn associations(&self) -> Vec<Association> {
            self.full_readings.set(self.full_readings.get() + 1);
            self.associations.clone()
        }
        fn association(&self, id: u32) -> Option<Association> {
            self.associations.iter().find(|association| association.id == id).cloned()
        }
        fn association_count(&self) -> usize {
            self.associations.len()
        }
        fn standing(&self, _: u32) -> Vec<Standing> {
            let allocation = [(Tres::Cpu, Allocation { limit: 100, used: self.used })].into();
            vec![
                Standing { qos: Some(vec![1, 9]), ..Standing::default() },
                Standing { account: "physics".into(), allocation, ..Standing::default() },
            ]
        }
        fn enforced(&self) -> BTreeSet<Enforced> {
            BTreeSet::new()
        }
        fn user(&self, _: u32, _: bool) -> Option<User> {
            None
        }
    }

    #[test]
    fn the_tree_is_read_once_while_it_stays_the_same() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert!(Arc::ptr_eq(&facts.read(&site, ALICE, true), &facts.read(&site, ALICE, true)));
        site.qos[0].facts.max_wall = Some(30);
        assert_eq!(facts.read(&site, ALICE, true).cluster.qos["normal"].max_wall, Some(30));
        assert_eq!(site.full_readings.get(), 1);
    }

    #[test]
    fn a_change_above_or_beside_the_owner_is_seen_at_once() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert_eq!(site.alice(&facts).associations[0].default_qos.as_deref(), Some("normal"));
        site.associations[1].parent_id = 3;
        assert_eq!(
            facts.read(&site, ALICE, true).cluster.accounts["physics"].parent.as_deref(),
            Some("chemistry")
        );
        site.associations.push(association(5, 3, "chemistry", Some(ALICE)));
        assert_eq!(site.alice(&facts).associations.len(), 2);
    }

    #[test]
    fn a_tree_with_a_cycle_is_still_checked_to_the_end() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        site.associations[0].parent_id = 2;
        assert!(Arc::ptr_eq(&facts.read(&site, ALICE, true), &facts.read(&site, ALICE, true)));
    }

    #[test]
    fn usage_is_left_out_unless_limits_are_wanted() {
        let (site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert!(!site.alice(&facts).allocations.is_empty());
        let mut alice = UserFacts::default();
        facts.read(&site, ALICE, false).fill_in_owner(&site, ALICE, &mut alice);
        assert!(alice.allocations.is_empty() && alice.associations[0].qos.is_none());
    }

    #[test]
    fn usage_is_read_afresh_and_leaves_the_shared_facts_alone() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        let before = facts.read(&site, ALICE, true);
        site.used = 60;
        let alice = site.alice(&facts);
        assert_eq!(alice.allocations["physics"][&Tres::Cpu].left(), 40);
        assert_eq!(alice.associations[0].qos.as_deref(), Some("normal"));
        assert!(Arc::ptr_eq(&before, &facts.read(&site, ALICE, true)));
    }
}
