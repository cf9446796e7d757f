//! Makes a cluster into Cori: its accounting, its nodes and its policy.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use jobweir_policy::ClusterFacts;

use super::lab::Controller;
use crate::product::checkout;

fn file(name: &str) -> PathBuf {
    checkout("site-policies/cori").join(name)
}

/// Gives the cluster Cori's QOS and accounts and a reservation `myres`, and its nodes at the next restart.
pub fn furnish(controller: &Controller) {
    let facts =
        ClusterFacts::from_yaml("cluster.yaml", &fs::read_to_string(file("cluster.yaml")).unwrap()).unwrap();
    add_accounting(controller, &facts);
    if controller.run("root", "scontrol show reservation myres").status != 0 {
        let where_and_when = "nodes=hsw[0081-0090],knl[0381-0390] starttime=now+12hours duration=2-0";
        controller
            .must("root", &format!("scontrol create reservation=myres users=alice,bob {where_and_when}"));
    }
    controller.grow();
}

pub fn enforce(controller: &Controller) {
    furnish(controller);
    for name in ["data/projects.txt", "extension/cori.wasm"] {
        controller.copy(&file(name), &format!("etc/{name}"));
    }
    controller.enforce(&fs::read_to_string(file("policy.yaml")).unwrap());
}

fn add_accounting(controller: &Controller, facts: &ClusterFacts) {
    let sacctmgr = |words: String| controller.must("root", &format!("sacctmgr -inP {words}"));
    let listed =
        |words: &str| sacctmgr(format!("list {words}")).lines().map(str::to_owned).collect::<BTreeSet<_>>();

    let known = listed("qos format=name");
    let new: Vec<_> =
        facts.qos.keys().filter(|name| !known.contains(name.as_str())).map(|name| name.as_str()).collect();
    if !new.is_empty() {
        sacctmgr(format!("add qos {}", new.join(",")));
        sacctmgr(format!("modify account root set qos+={}", new.join(",")));
    }
    let mut known = listed("account format=account");
    while let Some((name, account)) = facts.accounts.iter().find(|(name, account)| {
        !known.contains(name.as_str())
            && account.parent.as_ref().is_some_and(|parent| known.contains(parent.as_str()))
    }) {
        sacctmgr(format!("add account {name} parent={}", account.parent.as_ref().unwrap()));
        known.insert(name.to_string());
    }
    let known = listed("association format=user,account");
    for (name, user) in &facts.users {
        for association in
            user.associations.iter().filter(|one| !known.contains(&format!("{name}|{}", one.account)))
        {
            sacctmgr(format!("add user {name} account={}", association.account));
        }
    }
}
