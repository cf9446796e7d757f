//! The cluster's live facts, kept from call to call while they stay true.
//!
//! Slurm does not say when its accounting changes, and a large site has too many associations to read for
//! each job. So a call checks their number, the owner's own and the accounts above those. Any change that
//! this misses is noticed within [`TRUSTED_FOR`].

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use jobweir_policy::{
    AccountFacts, AssociationFacts, ClusterFacts, PartitionFacts, QosFacts, Release, ReservationFacts, Text,
};

const TRUSTED_FOR: Duration = Duration::from_secs(60);

/// Slurm's own lists.
pub trait Lists {
    fn partitions(&self) -> Vec<(Text, PartitionFacts)>;
    fn qos(&self) -> Vec<Qos>;
    fn maintenance(&self) -> Vec<(Text, ReservationFacts)>;
    fn associations(&self) -> Vec<Association>;
    fn association(&self, id: u32) -> Option<Association>;
    fn association_count(&self) -> usize;
    fn user(&self, uid: u32) -> Option<User>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Qos {
    pub id: u32,
    pub name: Text,
    pub max_wall: Option<i64>,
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

/// A user whom accounting knows.
#[derive(Clone, Debug)]
pub struct User {
    pub name: Text,
    pub default_account: Option<Text>,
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
    tree: Arc<Tree>,
}

/// What is cheap enough to read for every job.
#[derive(PartialEq)]
struct ShortLists {
    partitions: Vec<(Text, PartitionFacts)>,
    qos: Vec<Qos>,
    maintenance: Vec<(Text, ReservationFacts)>,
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
    pub fn read(&self, slurm: &impl Lists, uid: u32) -> Arc<Reading> {
        let short_lists =
            ShortLists { partitions: slurm.partitions(), qos: slurm.qos(), maintenance: slurm.maintenance() };
        let tree = match self.latest.load_full().filter(|latest| latest.tree.holds_for(slurm, uid)) {
            Some(latest) if latest.short_lists == short_lists => return latest,
            Some(latest) => Arc::clone(&latest.tree),
            None => Arc::new(Tree::read(slurm)),
        };
        let reading =
            Arc::new(Reading { cluster: Arc::new(self.cluster(&short_lists, &tree)), short_lists, tree });
        self.latest.store(Some(Arc::clone(&reading)));
        reading
    }

    fn cluster(&self, lists: &ShortLists, tree: &Tree) -> ClusterFacts {
        let mut cluster = ClusterFacts::default();
        cluster.name.clone_from(&self.name);
        cluster.release = Some(self.release);
        cluster.partitions = lists.partitions.iter().cloned().collect();
        cluster.reservations = lists.maintenance.iter().cloned().collect();
        for qos in &lists.qos {
            let mut facts = QosFacts::default();
            facts.max_wall = qos.max_wall;
            cluster.qos.insert(qos.name.to_ascii_lowercase().into(), facts);
        }
        for account in tree.by_id.values().filter(|association| association.uid.is_none()) {
            let mut facts = AccountFacts::default();
            facts.parent = tree.by_id.get(&account.parent_id).map(|parent| parent.account.clone());
            cluster.accounts.insert(account.account.clone(), facts);
        }
        cluster
    }
}

impl Reading {
    pub fn associations(&self, uid: u32) -> Vec<AssociationFacts> {
        let to_facts = |association: &Association| {
            let mut facts = AssociationFacts::default();
            facts.account = association.account.clone();
            facts.partition.clone_from(&association.partition);
            facts.default_qos = self.qos_name(association.default_qos_id);
            facts
        };
        self.tree.of_user(uid).map(to_facts).collect()
    }

    fn qos_name(&self, id: u32) -> Option<Text> {
        let is_meant = |qos: &&Qos| if id == 0 { qos.name == "normal" } else { qos.id == id };
        self.short_lists.qos.iter().find(is_meant).map(|qos| qos.name.to_ascii_lowercase().into())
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
        // The bound keeps a damaged tree, with a cycle in it, from hanging the controller.
        let lineage = |leaf| {
            iter::successors(Some(leaf), |child: &&Association| self.by_id.get(&child.parent_id))
                .take(self.by_id.len())
        };
        self.read_at.elapsed() < TRUSTED_FOR
            && slurm.association_count() == self.by_id.len()
            && self
                .of_user(uid)
                .flat_map(lineage)
                .all(|known| slurm.association(known.id).as_ref() == Some(known))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const ALICE: u32 = 5001;

    /// root > physics > alice, and root > chemistry.
    struct Site {
        associations: Vec<Association>,
        qos: Vec<Qos>,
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
                qos: vec![Qos { id: 1, name: "normal".into(), max_wall: None }],
                full_readings: Cell::new(0),
            }
        }
    }

    impl Lists for Site {
        fn partitions(&self) -> Vec<(Text, PartitionFacts)> {
            Vec::new()
        }
        fn qos(&self) -> Vec<Qos> {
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
        fn user(&self, _: u32) -> Option<User> {
            None
        }
    }

    #[test]
    fn the_tree_is_read_once_while_it_stays_the_same() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert!(Arc::ptr_eq(&facts.read(&site, ALICE), &facts.read(&site, ALICE)));
        site.qos[0].max_wall = Some(30);
        assert_eq!(facts.read(&site, ALICE).cluster.qos["normal"].max_wall, Some(30));
        assert_eq!(site.full_readings.get(), 1);
    }

    #[test]
    fn a_change_above_or_beside_the_owner_is_seen_at_once() {
        let (mut site, facts) = (Site::new(), Facts::new(None, Release::default()));
        assert_eq!(facts.read(&site, ALICE).associations(ALICE)[0].default_qos.as_deref(), Some("normal"));
        site.associations[1].parent_id = 3;
        assert_eq!(facts.read(&site, ALICE).cluster.accounts["physics"].parent.as_deref(), Some("chemistry"));
        site.associations.push(association(5, 3, "chemistry", Some(ALICE)));
        assert_eq!(facts.read(&site, ALICE).associations(ALICE).len(), 2);
    }
}
