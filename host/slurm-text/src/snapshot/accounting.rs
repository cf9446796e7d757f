//! What slurmdbd knows: QOS, accounts, users and their associations.

use jobweir_policy::syntax::resources;
use jobweir_policy::{AssociationFacts, ClusterFacts, QosFacts, Text};

use super::{Run, SnapshotError, output, rows, time_limit};

const SACCTMGR: &str = "sacctmgr";

pub(super) fn read(run: Run<'_>, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    let show =
        |what: &[&str]| output(run, &[&[SACCTMGR, "--noheader", "--parsable2", "show"], what].concat());
    let cluster = format!("cluster={}", facts.name.as_deref().unwrap_or_default());
    qos(&show(&["qos", "format=Name,MaxWall,MaxTRESPerJob"])?, facts)?;
    let columns = "format=Account,User,Partition,ParentName,DefaultQOS,QOS";
    associations(&show(&["associations", &cluster, columns])?, facts)?;
    let defaults = show(&["associations", &cluster, "onlydefaults", "format=User,Account"])?;
    default_accounts(&defaults, facts)?;
    administrators(&show(&["users", "format=User,AdminLevel"])?, facts)
}

fn qos(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for [name, wall, per_job] in rows(SACCTMGR, text)? {
        let most =
            |resource| resources::terms(per_job).find(|term| term.name == resource).map(|term| term.count);
        let mut qos = QosFacts::default();
        qos.max_wall = time_limit(SACCTMGR, wall)?;
        qos.max_nodes = most("node");
        qos.max_cpus = most("cpu");
        facts.qos.insert(folded(name), qos);
    }
    Ok(())
}

/// A row without a user is an account. sacctmgr has already filled in what each row inherits.
fn associations(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    let rows = rows::<6>(SACCTMGR, text)?;
    let root = rows.iter().find(|[account, user, ..]| *account == "root" && user.is_empty());
    let last_resort = root.and_then(|[.., default, _]| given(default)).unwrap_or("normal");
    for [account, user, partition, parent, default, allowed] in rows.iter().copied() {
        if user.is_empty() {
            facts.accounts.entry(folded(account)).or_default().parent = given(parent).map(folded);
            continue;
        }
        let only = given(allowed).filter(|list| !list.contains(','));
        let mut association = AssociationFacts::default();
        association.account = folded(account);
        association.partition = given(partition).map(Text::from);
        association.default_qos = Some(folded(given(default).or(only).unwrap_or(last_resort)));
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

/// These are such on every cluster, whether or not they have an association on this one.
fn administrators(text: &str, facts: &mut ClusterFacts) -> Result<(), SnapshotError> {
    for [user, level] in rows(SACCTMGR, text)? {
        if matches!(level, "Operator" | "Administrator") {
            facts.users.entry(user.into()).or_default().admin = true;
        }
    }
    Ok(())
}

fn given(column: &str) -> Option<&str> {
    Some(column).filter(|column| !column.is_empty())
}

fn folded(name: &str) -> Text {
    name.to_ascii_lowercase().into()
}
