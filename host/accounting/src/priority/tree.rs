//! A cluster's associations with their shares and usage, and what a policy would make of them.

use std::collections::{HashMap, HashSet};

use jobweir_policy::Text;

use super::Error;
use crate::{Accounting, ROOT, Share};

/// An account, or a user in one.
#[derive(Clone, Debug, PartialEq)]
pub struct Association {
    /// The account.
    pub account: Text,
    /// The user, unless this is the account itself.
    pub user: Option<Text>,
    /// The partition, if it is for one only.
    pub partition: Option<Text>,
    /// The place in the tree of the account above; for a user, of their account.
    pub parent: Option<usize>,
    /// Its `Fairshare`.
    pub share: Share,
    /// Its decayed usage, in billing-seconds. An account's holds that of all below it.
    pub usage: f64,
    /// The fair-share factor that sshare showed.
    pub reported: Option<f64>,
}

/// What tells one association from another: its account, user and partition.
pub(super) type Key = (Text, Option<Text>, Option<Text>);

impl Association {
    fn new((account, user, partition): Key, parent: Option<usize>) -> Self {
        Self { account, user, partition, parent, share: Share::Raw(1), usage: 0.0, reported: None }
    }

    pub(super) fn key(&self) -> Key {
        (self.account.clone(), self.user.clone(), self.partition.clone())
    }
}

/// The associations of a cluster. The first is the account `root`.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub(super) associations: Vec<Association>,
}

impl Default for Tree {
    /// The tree of a new cluster, where Slurm has put the user `root` in the account `root`.
    fn default() -> Self {
        let root = |user, parent| Association::new((ROOT.into(), user, None), parent);
        Self { associations: vec![root(None, None), root(Some(ROOT.into()), Some(0))] }
    }
}

impl Tree {
    /// Every association, by its place.
    pub fn associations(&self) -> &[Association] {
        &self.associations
    }

    /// Each place with its depth: an account, then its users, then the accounts below it.
    pub fn outline(&self) -> Vec<(usize, usize)> {
        let mut children = vec![Vec::new(); self.associations.len()];
        for (place, association) in self.associations.iter().enumerate() {
            if let Some(parent) = association.parent {
                children[parent].push(place);
            }
        }
        let (mut outline, mut pending) = (Vec::new(), vec![(0, 0)]);
        while let Some((place, depth)) = pending.pop() {
            outline.push((place, depth));
            children[place].sort_by_key(|child| self.associations[*child].user.is_none());
            pending.extend(children[place].iter().rev().map(|child| (*child, depth + 1)));
        }
        outline
    }

    /// The places of the accounts above one, from the nearest. It ends even in a circle.
    pub fn above(&self, place: usize) -> impl Iterator<Item = usize> {
        let parent = |place: &usize| self.associations[*place].parent;
        std::iter::successors(parent(&place), parent).take(self.associations.len())
    }

    pub(super) fn places(&self) -> HashMap<Key, usize> {
        self.associations.iter().map(Association::key).zip(0..).collect()
    }

    /// Refuses, as `apply` does, a parent that is neither here nor declared.
    pub fn check_parents(&self, declared: &Accounting) -> Result<(), Error> {
        let known: HashSet<_> =
            self.associations.iter().map(|one| &one.account).chain(declared.accounts.keys()).collect();
        let mut parents =
            declared.accounts.iter().filter_map(|(name, account)| Some((name, account.parent.as_ref()?)));
        match parents.find(|(_, parent)| !known.contains(parent)) {
            Some((account, parent)) => {
                Err(Error::NoParent { account: account.clone(), parent: parent.clone() })
            }
            None => Ok(()),
        }
    }

    /// The tree once a policy's accounts are applied, with nothing deleted. Every association keeps its place.
    pub fn with(&self, declared: &Accounting) -> Result<Self, Error> {
        let (mut tree, mut places) = (self.clone(), self.places());
        let mut place_of = |tree: &mut Self, key: Key, parent| {
            *places.entry(key).or_insert_with_key(|key| {
                tree.associations.push(Association::new(key.clone(), Some(parent)));
                tree.associations.len() - 1
            })
        };
        // As in `apply`, a user is known in any letter case.
        let users = self.associations.iter().filter_map(|one| one.user.as_ref());
        let spellings: HashMap<_, _> = users.map(|user| (user.to_ascii_lowercase(), user)).collect();
        let mut moves = Vec::new();
        for (name, account) in &declared.accounts {
            let place = place_of(&mut tree, (name.clone(), None, None), 0);
            if place != 0 {
                tree.set_share(place, Share::stated_in(&account.settings));
                if let Some(parent) = &account.parent {
                    moves.push((place, place_of(&mut tree, (parent.clone(), None, None), 0)));
                }
            }
            for (member, settings) in &account.users {
                let spelled =
                    spellings.get(&member.user.to_ascii_lowercase()).copied().unwrap_or(&member.user);
                let key = (name.clone(), Some(spelled.clone()), member.partition.clone());
                let user = place_of(&mut tree, key, place);
                tree.set_share(user, Share::stated_in(settings));
            }
        }
        moves.retain(|(place, parent)| tree.associations[*place].parent != Some(*parent));
        tree.move_accounts(&moves)?;
        Ok(tree)
    }

    fn set_share(&mut self, place: usize, share: Option<Share>) {
        if let Some(share) = share {
            self.associations[place].share = share;
        }
    }

    /// Moves accounts with their usage. All are detached before any is attached, so that two may swap places.
    fn move_accounts(&mut self, moves: &[(usize, usize)]) -> Result<(), Error> {
        for &(place, _) in moves {
            self.add_above(place, -self.associations[place].usage);
            self.associations[place].parent = None;
        }
        for &(place, parent) in moves {
            self.associations[place].parent = Some(parent);
            if self.above(place).any(|above| above == place) {
                return Err(Error::Circle(self.associations[place].account.clone()));
            }
            self.add_above(place, self.associations[place].usage);
        }
        Ok(())
    }

    fn add_above(&mut self, place: usize, usage: f64) {
        for above in self.above(place).collect::<Vec<_>>() {
            self.associations[above].usage = (self.associations[above].usage + usage).max(0.0);
        }
    }
}
