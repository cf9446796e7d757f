//! What slurmdbd knows: QOS, accounts, users and their associations.

use jobweir_policy::syntax::names;
use jobweir_policy::{AssociationFacts, ClusterFacts, Text};

use super::{Run, SnapshotError, limits, output, rows};

pub(super) const SACCTMGR: &str = "sacctmgr";

/// `users` is a list of the only ones that are wanted.
pub(super) fn read(run: Run<'_>, facts: &mut ClusterFacts, users: Option<&str>) -> Result<(), SnapshotError> {
    let show =
        |what: &[&str]| output(run, &[&[SACCTMGR, "--noheader", "--parsable2", "show"], what].concat());
    let cluster = format!("cluster={}", facts.name.as_deref().unwrap_or_default());
    limits::qos(&show(&["qos", &limits::qos_columns()])?, facts)?;
    let columns = "format=Account,User,Partition,ParentName,DefaultQOS,QOS";
    let only = users.map(|users| format!("users={users}"));
    let of_users = |what: &[&str]| show(&[what, only.as_deref().as_slice()].concat());
    // With an empty name, sacctmgr shows the accounts.
    let accounts = users.map(|_| show(&["associations", &cluster, columns, "users="])).transpose()?;
    associations(&(accounts.unwrap_or_default() + &of_users(&["associations", &cluster, columns])?), facts)?;
    default_accounts(&of_users(&["associations", &cluster, "onlydefaults", "format=User,Account"])?, facts)?;
    administrators(&of_users(&["users", "withcoord", "format=User,AdminLevel,Coordinators"])?, facts)
}

/// A row without a user is an account. sacctmgr has already filled in what each row inherits.
fn associations(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    let rows = rows::<6>(SACCTMGR, text)?;
    let root = rows.iter().find(|[account, user, ..]| *account == "root" && user.is_empty());
    let last_resort = root.and_then(|[.., default, _]| given(default)).unwrap_or("normal");
    let (accounts, users): (Vec<[&str; 6]>, Vec<_>) = rows.iter().partition(|[_, user, ..]| user.is_empty());
    for [account, _, _, parent, _, allowed] in accounts {
        let account = facts.accounts.entry(folded(account)).or_default();
        (account.parent, account.qos) = (given(parent).map(folded), Some(sorted(allowed)));
    }
    for [account, user, partition, _, default, allowed] in users {
        let only = given(allowed).filter(|list| !list.contains(','));
        let mut association = AssociationFacts::default();
        association.account = folded(account);
        association.partition = given(partition).map(|name| facts.partition_meant(name));
        association.default_qos = Some(folded(given(default).or(only).unwrap_or(last_resort)));
        // Most users have their account's list, so it is left out to keep a large site's file small.
        association.qos = Some(sorted(allowed)).filter(|own| Some(own) != association.allowed_qos(facts));
        facts.users.entry(user.into()).or_default().associations.push(association);
    }
    Ok(())
}

fn default_accounts(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for [user, account] in rows(SACCTMGR, text)? {
        if let Some(user) = facts.users.get_mut(user) {
            user.default_account = Some(folded(account));
        }
    }
    Ok(())
}

/// Administrators and coordinators are such on every cluster, whether or not they have an association on this one.
fn administrators(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for [user, level, coordinated] in rows(SACCTMGR, text)? {
        if matches!(level, "Operator" | "Administrator") {
            facts.users.entry(user.into()).or_default().admin = true;
        }
        let coordinated =
            names::split(coordinated).map(folded).filter(|name| facts.accounts.contains_key(name));
        for account in Vec::from_iter(coordinated) {
            facts.users.entry(user.into()).or_default().coordinates.push(account);
        }
    }
    Ok(())
}

fn given(column: &str) -> Option<&str> {
    Some(column).filter(|column| !column.is_empty())
}

fn sorted(list: &str) -> Text {
    let mut names: Vec<_> = names::split(list).map(folded).collect();
    names.sort_unstable();
    names.join(",").into()
}

fn folded(name: &str) -> Text {
    name.to_ascii_lowercase().into()
}
