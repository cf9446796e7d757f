//! QOS and the account tree, as a policy declares them or as slurmdbd holds them.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;

use crate::{Subject, Value};

/// The account at the top of every tree, and the user that Slurm puts in it.
pub(crate) const ROOT: &str = "root";

/// The most levels in a tree of accounts.
pub(crate) const DEEPEST: usize = 100;

/// Options by their name in [`crate::setting`]. What slurmdbd holds lacks those that are not set or only
/// inherited; what a policy declares lacks those that it does not mention.
pub type Settings = BTreeMap<&'static str, Value>;

/// The QOS, and one cluster's accounts. Names of QOS and accounts are in lower case, as Slurm keeps them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accounting {
    /// Each QOS.
    pub qos: BTreeMap<Text, Settings>,
    /// Each account.
    pub accounts: BTreeMap<Text, Account>,
    /// Each user's default account.
    pub default_accounts: BTreeMap<Text, Text>,
}

/// An account and its users.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// The account above. If a policy names none, the account stays where it is, or is new under `root`.
    pub parent: Option<Text>,
    /// Its description, share, limits and QOS.
    pub settings: Settings,
    /// Its own coordinators, without those of the accounts above.
    pub coordinators: BTreeSet<Text>,
    /// Its users' associations.
    pub users: BTreeMap<Member, Settings>,
}

/// A user in an account, for one partition or for all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    /// The user's name.
    pub user: Text,
    /// The partition, if the association is for one only.
    pub partition: Option<Text>,
}

/// An association's `Fairshare`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// This many, relative to its siblings.
    Raw(u32),
    /// It counts as its parent.
    Parent,
}

impl Share {
    /// The share that these settings state, if any. Slurm gives a new association 1.
    pub(crate) fn stated_in(settings: &Settings) -> Option<Self> {
        settings.get("Fairshare").map(|value| match value {
            Value::Count(count) => Self::Raw(u32::try_from(*count).unwrap_or(u32::MAX)),
            Value::Word(_) => Self::Parent,
            _ => Self::Raw(1),
        })
    }
}

impl Accounting {
    /// An account and those above it, as far as they are known. It ends even if parents form a circle.
    pub fn lineage<'a>(&'a self, account: &'a Text) -> impl Iterator<Item = &'a Text> {
        std::iter::successors(Some(account), |name| self.accounts.get(*name)?.parent.as_ref())
            .take(DEEPEST + 1)
    }

    /// Whether an account is in or under a circle of parents, or absurdly deep.
    pub(crate) fn is_rootless(&self, account: &Text) -> bool {
        self.lineage(account).count() > DEEPEST
    }

    /// The accounts, each followed by those under it.
    pub(crate) fn top_down(&self) -> Vec<(&Text, &Account)> {
        let mut accounts = Vec::from_iter(&self.accounts);
        accounts.sort_by_cached_key(|(name, _)| {
            let mut path = Vec::from_iter(self.lineage(name));
            path.reverse();
            path
        });
        accounts
    }

    /// The accounts of each user.
    pub(crate) fn memberships(&self) -> BTreeMap<&Text, BTreeSet<&Text>> {
        let mut users = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, account) in &self.accounts {
            for member in account.users.keys() {
                users.entry(&member.user).or_default().insert(name);
            }
        }
        users
    }

    /// Everything that has settings: the QOS, then each account and its users, from the top down.
    pub(crate) fn subjects(&self) -> impl Iterator<Item = (Subject, &Settings)> {
        let qos = self.qos.iter().map(|(name, settings)| (Subject::Qos(name.clone()), settings));
        qos.chain(self.associations())
    }

    /// Each account and its users, from the top down.
    pub(crate) fn associations(&self) -> impl DoubleEndedIterator<Item = (Subject, &Settings)> {
        self.top_down().into_iter().flat_map(|(name, account)| {
            let users = account.users.iter();
            std::iter::once((Subject::Account(name.clone()), &account.settings))
                .chain(users.map(move |(member, own)| (Subject::User(name.clone(), member.clone()), own)))
        })
    }

    /// The account from which an association inherits.
    pub(crate) fn above<'a>(&'a self, subject: &'a Subject) -> Option<&'a Text> {
        match subject {
            Subject::Account(name) => self.accounts.get(name)?.parent.as_ref(),
            Subject::User(account, _) => Some(account),
            Subject::Qos(_) | Subject::Coordinator(..) => None,
        }
    }
}
