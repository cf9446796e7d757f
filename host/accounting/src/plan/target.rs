//! What slurmdbd is to hold: what it holds now, less what is pruned, with the policy's declarations applied.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jobweir_policy::Text;

use crate::setting::QOS;
use crate::{Account, Accounting, Kind, Live, Member, ROOT, Settings, Subject, Value, fault, tres};

/// The same declarations, with each user's name spelled as slurmdbd spells it.
pub(super) fn respelled(declared: &Accounting, live: &Live) -> Accounting {
    let known = HashMap::<_, _>::from_iter(live.users.iter().map(|user| (user.to_ascii_lowercase(), user)));
    let spell = |user: &Text| known.get(&user.to_ascii_lowercase()).copied().unwrap_or(user).clone();
    let mut respelled = declared.clone();
    for account in respelled.accounts.values_mut() {
        let users = std::mem::take(&mut account.users).into_iter();
        account.users =
            users.map(|(member, own)| (Member { user: spell(&member.user), ..member }, own)).collect();
        account.coordinators = account.coordinators.iter().map(spell).collect();
    }
    let defaults = declared.default_accounts.iter();
    respelled.default_accounts = defaults.map(|(user, account)| (spell(user), account.clone())).collect();
    respelled
}

/// The target, but for the pruning of whole QOS. A section that is absent or empty prunes nothing.
pub(super) fn merged(declared: &Accounting, live: &Live, prune: bool) -> Accounting {
    let mut target = live.accounting.clone();
    for (name, stated) in &declared.qos {
        merge(&Subject::Qos(name.clone()), target.qos.entry(name.clone()).or_default(), stated, prune);
    }
    for (name, stated) in &declared.accounts {
        let fresh = || live.other_accounts.get(name).cloned().unwrap_or_default();
        let account = target.accounts.entry(name.clone()).or_insert_with(fresh);
        merge_account(name, account, stated, prune);
        // Coordinators are those of every cluster, so another cluster's policy may be the one that lists them.
        if prune && !(stated.coordinators.is_empty() && live.elsewhere.accounts.contains(name)) {
            account.coordinators.retain(|user| !fault::is_name(user));
        }
        account.coordinators.extend(stated.coordinators.iter().cloned());
    }
    if prune && !declared.accounts.is_empty() {
        prune_accounts(&mut target, declared);
    }
    target.default_accounts = default_accounts(&target, declared);
    target
}

fn merge_account(name: &Text, account: &mut Account, stated: &Account, prune: bool) {
    let stays = account.parent.take().filter(|parent| !prune || !fault::is_name(parent));
    account.parent = stated.parent.clone().or(stays).or_else(|| (name != ROOT).then(|| ROOT.into()));
    merge(&Subject::Account(name.clone()), &mut account.settings, &stated.settings, prune);
    let subject = |member: &Member| Subject::User(name.clone(), member.clone());
    account.users.retain(|member, _| {
        let is_slurms = name == ROOT && member.user == ROOT;
        !prune || is_slurms || stated.users.contains_key(member) || !subject(member).can_be_named()
    });
    for (member, own) in &stated.users {
        merge(&subject(member), account.users.entry(member.clone()).or_default(), own, prune);
    }
}

fn merge(subject: &Subject, settings: &mut Settings, stated: &Settings, prune: bool) {
    if prune {
        let is_root = matches!(subject, Subject::Account(name) if name == ROOT);
        for setting in subject.options() {
            // Slurm makes up descriptions, and `root` has no list of QOS to fall back on.
            let is_needed = setting.kind == Kind::Text || (is_root && setting.name == QOS);
            let is_foreign = |value| fault::in_value(setting, value).is_some();
            if !is_needed && !settings.get(setting.name).is_some_and(is_foreign) {
                settings.remove(setting.name);
            }
        }
    }
    for (name, value) in stated {
        let is_resources = matches!(value, Value::Tres(_));
        settings
            .insert(name, if is_resources { tres::merged(settings.get(name), value) } else { value.clone() });
    }
    settings.retain(|_, value| *value != Value::Unset);
}

/// An account above one that stays is left as it is, since removing it would remove both.
fn prune_accounts(target: &mut Accounting, declared: &Accounting) {
    let staying = target.accounts.iter().filter(|(name, account)| {
        let is_foreign = |member: &Member| !Subject::User((*name).clone(), member.clone()).can_be_named();
        declared.accounts.contains_key(*name) || !fault::is_name(name) || account.users.keys().any(is_foreign)
    });
    let staying = BTreeSet::from_iter(staying.flat_map(|(name, _)| target.lineage(name)).cloned());
    target.accounts.retain(|name, _| name == ROOT || staying.contains(name));
}

/// A user whose default account goes, and who is given none, gets the first of those that stay.
fn default_accounts(target: &Accounting, declared: &Accounting) -> BTreeMap<Text, Text> {
    let chosen = target.memberships().into_iter().filter_map(|(user, accounts)| {
        let kept = || {
            let current = target.default_accounts.get(user)?;
            let mut others = accounts.iter().copied().filter(|account| fault::is_name(account));
            if accounts.contains(current) { Some(current) } else { others.next() }
        };
        Some((user.clone(), declared.default_accounts.get(user).or_else(kept)?.clone()))
    });
    chosen.collect()
}
