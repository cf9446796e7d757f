//! Which of the QOS that a policy does not declare can go. They are shared by every cluster of a slurmdbd.

use std::collections::{BTreeMap, BTreeSet};

use jobweir_policy::Text;

use crate::live::qos_named;
use crate::setting::{DEFAULT_QOS, QOS};
use crate::{Accounting, Error, Live, Run, Value, access, fault};

/// The QOS that the policy does not declare, if it declares any. Slurm's own `normal` is none of them.
pub(super) fn undeclared(declared: &Accounting, target: &Accounting) -> BTreeSet<Text> {
    let is_undeclared = |name: &&Text| !declared.qos.is_empty() && !declared.qos.contains_key(*name);
    target.qos.keys().filter(is_undeclared).filter(|name| *name != "normal").cloned().collect()
}

/// Those of `going` that have to stay, each with the reason.
pub(super) fn needed(
    going: &BTreeSet<Text>,
    [declared, target]: [&Accounting; 2],
    live: &Live,
    run: Run<'_>,
) -> Result<BTreeMap<Text, String>, Error> {
    let mut needed = BTreeMap::new();
    let mut keep = |name: &Text, reason: &dyn Fn() -> String| {
        if going.contains(name) {
            needed.entry(name.clone()).or_insert_with(reason);
        }
    };
    for name in going.iter().filter(|name| !fault::is_name(name)) {
        keep(name, &|| "its name cannot be given to sacctmgr safely".to_owned());
    }
    if live.stopped.is_none() {
        live.partition_qos(run)?.iter().for_each(|name| keep(name, &|| "a partition names it".to_owned()));
    }
    live.elsewhere.qos.iter().for_each(|name| keep(name, &|| "another cluster uses it".to_owned()));
    for (subject, stated) in declared.subjects() {
        qos_named(stated).for_each(|name| keep(&name, &|| format!("the policy names it for {subject}")));
    }
    for (subject, own) in target.associations() {
        for name in own.get(DEFAULT_QOS).into_iter().flat_map(|default| default.names()) {
            keep(name, &|| format!("it is the default of {subject}"));
        }
        // With its last QOS gone, an association would get all those of the account above it.
        let list = own.get(QOS).filter(|list| access::replaces(Some(list)));
        if let Some(list) = list.filter(|list| list.names().all(|name| going.contains(name))) {
            list.names()
                .for_each(|name| keep(name, &|| format!("{subject} would have no QOS of its own left")));
        }
    }
    if let Some(cluster) = &live.stopped {
        let reason = || format!("a partition of `{cluster}` may name it, and its controller is down");
        going.iter().for_each(|name| keep(name, &reason));
    }
    Ok(needed)
}

/// Takes QOS out of the target and out of its associations' lists, which 22.05 would garble if it had to do that.
pub(super) fn remove(going: &BTreeSet<Text>, target: &mut Accounting) {
    target.qos.retain(|name, _| !going.contains(name));
    for account in target.accounts.values_mut() {
        for own in account.users.values_mut().chain([&mut account.settings]) {
            if let Some(Value::Names(mut items)) = own.remove(QOS) {
                items.retain(|item| !going.contains(access::name_in(item)));
                own.extend((!items.is_empty()).then_some((QOS, Value::Names(items))));
            }
        }
    }
}
