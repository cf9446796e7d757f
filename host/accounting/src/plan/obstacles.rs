//! What sacctmgr would refuse, found before anything is changed.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;
use jobweir_policy::yaml::suggest;

use crate::access::Tree;
use crate::live::qos_named;
use crate::setting::PREEMPT;
use crate::{Accounting, Live, ROOT, Subject, tres};

/// Each thing that stands between slurmdbd and the target, in a line.
pub(super) fn all(declared: &Accounting, target: &Accounting, live: &Live) -> Vec<String> {
    let mut found = unknown_names(declared, target, live);
    if let Some(name) = declared.accounts.keys().find(|name| target.is_rootless(name)) {
        found.push(format!(
            "the parents of `{name}` would not lead to `{ROOT}`; give each of them a `Parent`"
        ));
    }
    if found.is_empty() {
        found.extend(stranded_defaults(target, &live.accounting));
    }
    found.extend(coordinators(declared, target, live));
    found.extend(preemption_loop(declared, target));
    found
}

fn unknown_names(declared: &Accounting, target: &Accounting, live: &Live) -> Vec<String> {
    // Each name is reported once, for the first subject that has it.
    let mut unknown = BTreeMap::new();
    for (subject, stated) in declared.subjects() {
        let mut missing = |what, name: &Text, known: &mut dyn Iterator<Item = &Text>| {
            unknown.entry((what, name.clone())).or_insert_with(|| {
                let help = suggest(name, known).map(|help| format!("; {help}")).unwrap_or_default();
                let place =
                    if what == "resource" { "AccountingStorageTRES" } else { "the policy or slurmdbd" };
                format!("{subject} names the {what} `{name}`, which is not in {place}{help}")
            });
        };
        for name in qos_named(stated).filter(|name| !target.qos.contains_key(name)) {
            missing("QOS", &name, &mut target.qos.keys());
        }
        for (name, _) in stated.values().flat_map(|value| tres::amounts(Some(value))) {
            if !live.tres.contains(name) {
                missing("resource", name, &mut live.tres.iter());
            }
        }
        if let Some(name) = target.above(&subject).filter(|name| !target.accounts.contains_key(*name)) {
            missing("parent", name, &mut target.accounts.keys());
        }
    }
    unknown.into_values().collect()
}

/// Skips associations that already cannot use their default QOS, and those under one that is reported.
fn stranded_defaults(target: &Accounting, live: &Accounting) -> Vec<String> {
    let stranded = |accounting: &Accounting| {
        let tree = Tree::of(accounting);
        BTreeSet::from_iter(accounting.associations().filter_map(|(subject, own)| {
            let above = tree.at(accounting.above(&subject));
            let access = above.under(own);
            let default = access.stranded_default().filter(|_| access != *above)?.clone();
            Some((subject, default))
        }))
    };
    let line = |(subject, default): &(Subject, Text)| {
        format!(
            "{subject} could not use its default QOS `{default}`; allow it in `Qos`, or give it a `DefaultQos`"
        )
    };
    stranded(target).difference(&stranded(live)).map(line).collect()
}

/// sacctmgr deletes a user with their last association.
fn coordinators(declared: &Accounting, target: &Accounting, live: &Live) -> Vec<String> {
    let (before, after) = (live.accounting.memberships(), target.memberships());
    let is_user = |user: &Text| {
        let is_untouched = live.users.contains(user) && !before.contains_key(user);
        after.contains_key(user) || live.elsewhere.users.contains(user) || is_untouched
    };
    let mut found = Vec::new();
    for (name, account) in &declared.accounts {
        for user in account.coordinators.iter().filter(|user| !is_user(user)) {
            let subject = Subject::Coordinator(name.clone(), user.clone());
            found.push(format!("{subject} would not be a user; add them to the `Users` of some account"));
        }
    }
    found
}

fn preemption_loop(declared: &Accounting, target: &Accounting) -> Option<String> {
    let victims = |name: &Text| target.qos.get(name).and_then(|own| own.get(PREEMPT));
    let preempts_itself = |start: &&Text| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![*start]);
        while let Some(name) = next.pop() {
            next.extend(
                victims(name).into_iter().flat_map(|list| list.names()).filter(|name| reached.insert(*name)),
            );
        }
        reached.contains(start)
    };
    let name = declared.qos.keys().find(preempts_itself)?;
    Some(format!("`Preempt` leads from QOS `{name}` back to itself, which Slurm forbids"))
}
