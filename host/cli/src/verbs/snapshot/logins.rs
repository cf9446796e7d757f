//! Users' ids and groups, from the system's name service.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jobweir_explain::count;
use jobweir_snapshot::Snapshot;

/// How many names go on one command line.
const BATCH: usize = 1000;

/// getent's exit status if some of the names were not found.
const NOT_FOUND: i32 = 2;

/// Adds each user's id and groups. With `lists_all`, the users are all that the system will list.
pub fn complete(snapshot: &mut Snapshot, lists_all: bool) -> Result<()> {
    let users = &mut snapshot.facts.users;
    let mut passwd = look_up("passwd", users.keys().map(|name| name.as_str()))?;
    if lists_all {
        passwd += &getent("passwd", &[])?;
    }
    let mut group_ids: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for line in passwd.lines() {
        // getent takes a name of digits for an id, and so may answer with another user.
        if let [name, _, uid, gid, ..] = line.split(':').collect::<Vec<_>>()[..]
            && (users.contains_key(name) || lists_all)
        {
            users.entry(name.into()).or_default().uid = uid.parse().ok();
            group_ids.insert(name, vec![gid]);
        }
    }
    let memberships = look_up("initgroups", group_ids.keys().copied())?;
    for mut words in memberships.lines().map(str::split_whitespace) {
        if let Some(ids) = words.next().and_then(|name| group_ids.get_mut(name)) {
            let primary = ids[0];
            ids.extend(words.filter(|id| *id != primary));
        }
    }
    let groups = look_up("group", group_ids.values().flatten().copied().collect::<BTreeSet<_>>())?;
    let names: BTreeMap<_, _> = groups.lines().filter_map(id_and_name).collect();
    for (user, ids) in group_ids {
        // As in the plugin, a group without a name goes by its number.
        users.entry(user.into()).or_default().groups =
            ids.iter().map(|id| (*names.get(id).unwrap_or(id)).into()).collect();
    }

    let unknown = users.values().filter(|facts| facts.uid.is_none()).count();
    if unknown > 0 {
        snapshot.notices.push(format!(
            "Uid and Groups are left out for {} unknown to this machine",
            count(unknown, "user")
        ));
    }
    Ok(())
}

fn id_and_name(group: &str) -> Option<(&str, &str)> {
    let mut columns = group.split(':');
    let name = columns.next()?;
    Some((columns.nth(1)?, name))
}

fn look_up<'a>(database: &str, keys: impl IntoIterator<Item = &'a str>) -> Result<String> {
    keys.into_iter().collect::<Vec<_>>().chunks(BATCH).map(|batch| getent(database, batch)).collect()
}

fn getent(database: &str, keys: &[&str]) -> Result<String> {
    let output =
        Command::new("getent").args(["--", database]).args(keys).output().context("cannot run `getent`")?;
    ensure!(
        matches!(output.status.code(), Some(0 | NOT_FOUND)),
        "`getent {database}` failed: {} ({})",
        String::from_utf8_lossy(&output.stderr).trim(),
        output.status
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
