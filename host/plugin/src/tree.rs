//! A copy of the account tree, and the checks that it is still Slurm's.

use std::collections::BTreeSet;
use std::iter;
use std::sync::OnceLock;

use jobweir_policy::Text;
use rustc_hash::FxHashMap;

use crate::facts::Lists;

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

pub struct Tree {
    /// In Slurm's order. The other members hold indices into it.
    all: Vec<Association>,
    by_id: FxHashMap<u32, usize>,
    by_user: FxHashMap<u32, UserAssociations>,
}

#[derive(Default)]
struct UserAssociations {
    own: Vec<usize>,
    /// The user's own associations and their ancestors, worked out at the user's first job.
    lineage: OnceLock<Vec<usize>>,
}

impl Tree {
    pub fn read(slurm: &impl Lists) -> Self {
        let mut all = Vec::new();
        slurm.associations(|association| all.push(association));
        let (mut by_id, mut by_user) = (FxHashMap::default(), FxHashMap::<_, UserAssociations>::default());
        for (place, association) in all.iter().enumerate() {
            by_id.insert(association.id, place);
            if let Some(uid) = association.uid {
                by_user.entry(uid).or_default().own.push(place);
            }
        }
        Self { all, by_id, by_user }
    }

    /// The accounts' own associations.
    pub fn accounts(&self) -> impl Iterator<Item = &Association> {
        self.all.iter().filter(|association| association.uid.is_none())
    }

    pub fn parent(&self, child: &Association) -> Option<&Association> {
        self.by_id.get(&child.parent_id).map(|place| &self.all[*place])
    }

    pub fn of_user(&self, uid: u32) -> impl ExactSizeIterator<Item = &Association> {
        self.by_user.get(&uid).map_or(&[][..], |user| &user.own).iter().map(|place| &self.all[*place])
    }

    /// Whether Slurm still has exactly these associations.
    pub fn is_current(&self, slurm: &impl Lists) -> bool {
        let (mut known, mut is_same) = (self.all.iter(), true);
        slurm.associations(|found| is_same &= known.next() == Some(&found));
        is_same && known.next().is_none()
    }

    /// Whether the number of associations is unchanged, and so are this user's and their ancestors.
    pub fn is_current_for(&self, slurm: &impl Lists, uid: u32) -> bool {
        let lineage = self.by_user.get(&uid).map(|user| user.lineage.get_or_init(|| self.above(&user.own)));
        let mut known = lineage.into_iter().flatten().map(|place| &self.all[*place]);
        slurm.association_count() == self.all.len()
            && known.all(|known| slurm.association(known.id).as_ref() == Some(known))
    }

    /// These associations and their ancestors. Each is visited once, so a cycle cannot hang the controller.
    fn above(&self, leaves: &[usize]) -> Vec<usize> {
        let mut found = BTreeSet::new();
        for leaf in leaves {
            let parent = |place: &usize| self.by_id.get(&self.all[*place].parent_id).copied();
            iter::successors(Some(*leaf), parent).all(|place| found.insert(place));
        }
        found.into_iter().collect()
    }
}
