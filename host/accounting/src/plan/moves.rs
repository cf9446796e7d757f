//! The steps that give accounts another parent.

use std::collections::BTreeMap;

use jobweir_policy::Text;

use super::order::{StepBuilder, with};
use super::step::{Action, Edit};
use crate::access::Access;
use crate::setting::{DEFAULT_QOS, QOS};
use crate::{Accounting, Subject, Value, fault};

impl StepBuilder<'_> {
    /// Moves accounts from the top down, so that a new parent is never under its child. A missing parent is added.
    /// Returns the tree that results.
    pub fn moves(&mut self) -> Accounting {
        let (target, mut tree) = (self.target, self.live.accounting.clone());
        for (name, account) in target.top_down() {
            let (Some(old), Some(parent)) = (tree.accounts.get(name), &account.parent) else { continue };
            if old.parent == account.parent {
                continue;
            }
            for above in Vec::from_iter(target.lineage(parent)).into_iter().rev() {
                let subject = Subject::Account(above.clone());
                if let Some(new) = target.accounts.get(above).filter(|_| !self.now.contains_key(&subject)) {
                    self.add(&subject, &with(&with(&new.settings, QOS, None), DEFAULT_QOS, None));
                    tree.accounts.entry(above.clone()).or_default().parent.clone_from(&new.parent);
                }
            }
            // When an account moves, 24.11 files what its subaccounts hold, now or later, under the old ancestors.
            // So the subaccounts go ahead one by one, and come back in their turn.
            for each in subaccounts(&tree, name).iter().chain([name]) {
                self.move_under(parent, each, &mut tree);
            }
        }
        tree
    }

    fn move_under(&mut self, parent: &Text, name: &Text, tree: &mut Accounting) {
        let (subject, before) = (Subject::Account(name.clone()), self.access_in(tree, name));
        let old = tree.accounts.entry(name.clone()).or_default().parent.replace(parent.clone());
        let after = self.access_in(tree, name);
        // sacctmgr allows a move that makes a default QOS unusable, but then refuses changes above it. So such an
        // account takes what it has with it.
        if after != before && self.strands_a_default(tree, name, after) {
            let list = with(&self.now[&subject], QOS, Some(Value::list(before.allowed)));
            self.change(&subject, &with(&list, DEFAULT_QOS, before.default.map(Value::Word)));
        }
        self.push(Action::Change, subject, vec![Edit::account("Parent", old.as_ref(), parent)]);
    }

    /// What an account has after the steps so far, with the parents of `tree`.
    pub fn access_in(&self, tree: &Accounting, account: &Text) -> Access {
        let lineage = Vec::from_iter(tree.lineage(account)).into_iter().rev();
        let settings = lineage.filter_map(|name| self.now.get(&Subject::Account(name.clone())));
        settings.fold(Access::default(), |above, own| above.under(own))
    }

    /// Whether the account, or anything below it, could not use its default if the account had this access.
    fn strands_a_default(&self, tree: &Accounting, account: &Text, access: Access) -> bool {
        let mut is_stranded = access.stranded_default().is_some();
        let mut accounts = BTreeMap::from([(account.clone(), access)]);
        for (subject, _) in tree.associations() {
            let Some(inherited) = tree.above(&subject).and_then(|above| accounts.get(above)) else {
                continue;
            };
            let access = inherited.under(&self.now[&subject]);
            is_stranded |= access.stranded_default().is_some();
            if let Subject::Account(name) = subject {
                accounts.insert(name, access);
            }
        }
        is_stranded
    }
}

/// The accounts below one, from the bottom up.
fn subaccounts(tree: &Accounting, top: &Text) -> Vec<Text> {
    let is_below = |name: &&Text| tree.lineage(name).skip(1).any(|above| above == top);
    let names = tree.top_down().into_iter().rev().map(|(name, _)| name);
    names.filter(is_below).filter(|name| fault::is_name(name)).cloned().collect()
}
