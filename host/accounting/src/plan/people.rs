//! The steps that concern who is in an account: default accounts, coordinators and removals.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;

use super::order::StepBuilder;
use super::step::{Action, Edit};
use crate::{Account, Accounting, Live, Member, Subject, fault};

impl StepBuilder<'_> {
    /// A new user's first association makes their default account.
    pub fn default_accounts(&mut self) {
        let mut current = self.live.accounting.default_accounts.clone();
        let known = self.live.accounting.memberships();
        for step in self.steps.iter().filter(|step| step.action == Action::Add) {
            if let Subject::User(account, member) = &step.subject
                && !known.contains_key(&member.user)
            {
                current.entry(member.user.clone()).or_insert_with(|| account.clone());
            }
        }
        self.removed_from_default_accounts(&mut current);
        let defaults = self.target.default_accounts.iter().map(|(user, account)| (account, user));
        for (account, user) in BTreeSet::from_iter(defaults) {
            self.default_account(user, account, &mut current);
        }
    }

    fn default_account(&mut self, user: &Text, account: &Text, current: &mut BTreeMap<Text, Text>) {
        let before = current.insert(user.clone(), account.clone());
        if before.as_ref() != Some(account) {
            let subject = Subject::User(account.clone(), Member { user: user.clone(), partition: None });
            let edit = Edit::account("DefaultAccount", before.as_ref(), account);
            self.steps.push(
                self.step(Action::Change, subject, vec![edit]).regardless_of(&["account", "partition"]),
            );
        }
    }

    /// 24.11 removes no partition of a user's default account, so another account is the default meanwhile.
    fn removed_from_default_accounts(&mut self, current: &mut BTreeMap<Text, Text>) {
        let (live, target) = (self.live, self.target);
        let memberships = [target.memberships(), live.accounting.memberships()];
        for (name, member) in going(live, target).filter(|(name, member)| is_in_default(target, name, member))
        {
            if current.get(&member.user) == Some(name)
                && let Some(other) = other_account(&memberships, name, &member.user)
            {
                self.default_account(&member.user, other, current);
            }
            self.push(Action::Remove, Subject::User(name.clone(), member.clone()), Vec::new());
        }
    }

    /// sacctmgr does not show whether one who coordinates an account above is also named for this one. So they
    /// are not added here, and when they are removed above they are removed here too.
    pub fn coordinators(&mut self) {
        let (live, target) = (self.live, self.target);
        let record = |name: &Text| live.accounting.accounts.get(name).or(live.other_accounts.get(name));
        let coordinates = |account: Option<&Account>, user: &Text| {
            account.is_some_and(|account| account.coordinators.contains(user))
        };
        let lasts = |name: &Text, user: &Text| {
            coordinates(record(name), user) && coordinates(target.accounts.get(name), user)
        };
        let mut removed = BTreeMap::<(&Text, &Text), Vec<&str>>::new();
        for (name, account) in target.top_down() {
            for user in &account.coordinators {
                if !target.lineage(name).any(|above| lasts(above, user)) {
                    self.push(Action::Add, Subject::Coordinator(name.clone(), user.clone()), Vec::new());
                }
            }
            let mut highest = BTreeMap::new();
            for above in target.lineage(name).filter(|_| fault::is_name(name)) {
                let before = record(above).into_iter().flat_map(|account| &account.coordinators);
                let going =
                    before.filter(|user| !lasts(above, user) && !account.coordinators.contains(*user));
                highest.extend(going.map(|user| (user, above)));
            }
            highest
                .into_iter()
                .for_each(|(user, above)| removed.entry((above, user)).or_default().push(name));
        }
        for ((name, user), accounts) in removed {
            let step =
                self.step(Action::Remove, Subject::Coordinator(name.clone(), user.clone()), Vec::new());
            self.steps.push(step.in_accounts(&accounts));
        }
    }

    /// A user who leaves the cluster loses their default account last, with all its partitions at once.
    pub fn removed_users(&mut self) {
        let (live, target, staying) = (self.live, self.target, self.target.memberships());
        let mut last = BTreeSet::new();
        for (name, member) in
            going(live, target).filter(|(name, member)| !is_in_default(target, name, member))
        {
            let is_default = live.marked_default.contains(&(name.clone(), member.clone()));
            if is_default && !staying.contains_key(&member.user) {
                last.insert((name, &member.user));
            } else {
                self.push(Action::Remove, Subject::User(name.clone(), member.clone()), Vec::new());
            }
        }
        for (name, user) in last {
            let subject = Subject::User(name.clone(), Member { user: user.clone(), partition: None });
            self.steps.push(self.step(Action::Remove, subject, Vec::new()).regardless_of(&["partition"]));
        }
    }

    /// An account that another cluster has goes only from this one.
    pub fn removed_accounts(&mut self) {
        for (name, _) in self.live.accounting.top_down().into_iter().rev() {
            if !self.target.accounts.contains_key(name) {
                let step = self.step(Action::Remove, Subject::Account(name.clone()), Vec::new());
                let is_shared = self.live.elsewhere.accounts.contains(name);
                self.steps.push(if is_shared { step } else { step.regardless_of(&["cluster"]) });
            }
        }
    }
}

/// Puts back the associations that are a part of their user's only account, and says so of each.
pub(super) fn keep_irremovable(target: &mut Accounting, live: &Live) -> Vec<String> {
    let memberships = [target.memberships(), live.accounting.memberships()];
    let stuck = going(live, target).filter(|(name, member)| {
        is_in_default(target, name, member) && other_account(&memberships, name, &member.user).is_none()
    });
    let mut kept = Vec::new();
    for (name, member) in Vec::from_iter(stuck.map(|(name, member)| (name.clone(), member.clone()))) {
        let own = live.accounting.accounts[&name].users[&member].clone();
        target.accounts.entry(name.clone()).or_default().users.insert(member.clone(), own);
        let why = "a part of a user's only account can go only if they have another for a moment";
        kept.push(format!("{}: {why}", Subject::User(name, member)));
    }
    kept
}

/// The users' associations that the target lacks, each with its account.
fn going<'g>(live: &'g Live, target: &'g Accounting) -> impl Iterator<Item = (&'g Text, &'g Member)> {
    let accounts = live.accounting.accounts.iter();
    let each = accounts.flat_map(|(name, account)| account.users.keys().map(move |member| (name, member)));
    each.filter(|(name, member)| !target.accounts.get(*name).is_some_and(|to| to.users.contains_key(*member)))
}

fn is_in_default(target: &Accounting, account: &Text, member: &Member) -> bool {
    target.default_accounts.get(&member.user) == Some(account)
}

fn other_account<'m>(
    memberships: &[BTreeMap<&Text, BTreeSet<&'m Text>>],
    account: &Text,
    user: &Text,
) -> Option<&'m Text> {
    let mut accounts = memberships.iter().filter_map(|each| each.get(user)).flatten().copied();
    accounts.find(|other| *other != account && fault::is_name(other))
}
