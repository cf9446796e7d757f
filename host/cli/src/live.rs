//! What `explain` asks the running cluster, so that it gives the controller's answer.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
use jobweir_history::{Options, PastJob, Reader};
use jobweir_policy::ir::JobState;
use jobweir_policy::syntax::array;
use jobweir_policy::{ClusterFacts, Field, Input, Job, Policy, Text, counted_in};
use jobweir_scenario::{Played, Scenario};
use jobweir_snapshot::Snapshot;

use crate::site::{self, SiteOptions};
use crate::slurm;
use crate::slurm_conf::SlurmConf;
use crate::verbs::note;
use crate::verbs::snapshot::logins;

/// The facts that bear on these users. They are live on a machine of the cluster, unless `--cluster` names a file or
/// there is one beside a policy that is not the controller's.
pub fn facts(site: &SiteOptions, users: &[&str]) -> Result<Option<Arc<ClusterFacts>>> {
    let Some(conf) = SlurmConf::find().filter(|path| site.cluster.is_none() && path.exists()) else {
        return Ok(None);
    };
    let is_installed = site::installed_policy()
        .zip(site.policy_path().ok())
        .is_some_and(|(installed, own)| fs::canonicalize(installed).ok() == fs::canonicalize(own).ok());
    let file = site.cluster();
    if file.is_some() && !is_installed {
        return Ok(None);
    }
    if is_installed && SlurmConf::read(&conf).is_ok_and(|conf| conf.settings().observes) {
        note("the controller only observes for now, so it would pass this job on as it is");
    }
    let mut snapshot = match Snapshot::take_for(&slurm::ask, users) {
        Ok(snapshot) => snapshot,
        Err(error) => {
            let instead = file.map_or("no facts".to_owned(), |file| format!("`{}`", file.display()));
            note(&format!("going by {instead}, since {error}"));
            return Ok(None);
        }
    };
    logins::complete(&mut snapshot, false)?;
    // slurmdbd.conf has a PrivateData of its own, which shows only in that accounts have no parents.
    let accounts = &snapshot.facts.accounts;
    let lacks_accounts = snapshot.has_accounting
        && (accounts.is_empty() || accounts.iter().any(|(name, it)| name != "root" && it.parent.is_none()));
    let is_a_stranger =
        |user: &&&str| snapshot.facts.users.get(**user).is_some_and(|it| it.associations.is_empty());
    if let Some(user) = users.first().filter(is_a_stranger).filter(|_| snapshot.has_accounting) {
        note(&format!("accounting shows no association of `{user}`, so Slurm itself may refuse the job"));
    }
    if !snapshot.private.is_empty() || lacks_accounts {
        let published = file.as_deref().map(|file| site::facts(Some(file))).transpose()?;
        fill_in(&mut snapshot, published.as_deref(), lacks_accounts);
    }
    Ok(Some(Arc::new(snapshot.facts)))
}

/// Takes what `PrivateData` hides from the file that the site has published.
fn fill_in(snapshot: &mut Snapshot, published: Option<&ClusterFacts>, lacks_accounts: bool) {
    let (facts, is_private) =
        (&mut snapshot.facts, |kind: &str| snapshot.private.iter().any(|hidden| hidden == kind));
    let lacks_nodes =
        is_private("nodes") && facts.partitions.values().all(|partition| partition.nodes.is_empty());
    let lacking =
        [("partitions", facts.partitions.is_empty()), ("nodes", lacks_nodes), ("accounts", lacks_accounts)];
    let Some(published) = published else {
        let kinds =
            Vec::from_iter(lacking.into_iter().filter(|(_, is_lacking)| *is_lacking).map(|(kind, _)| kind));
        if !kinds.is_empty() {
            note(&format!(
                "PrivateData hides the {}, so the controller may answer otherwise",
                kinds.join(" and ")
            ));
        }
        return;
    };
    if facts.partitions.is_empty() {
        facts.partitions.clone_from(&published.partitions);
    }
    for (name, partition) in facts.partitions.iter_mut().filter(|_| lacks_nodes) {
        if let Some(saved) = published.partitions.get(name) {
            (partition.nodes, partition.cpus_per_node) = (saved.nodes.clone(), saved.cpus_per_node);
        }
    }
    for (name, saved) in published.accounts.iter().filter(|_| lacks_accounts) {
        let account = facts.accounts.entry(name.clone()).or_insert_with(|| saved.clone());
        account.parent.clone_from(&saved.parent);
    }
    for (name, saved) in published.reservations.iter().filter(|_| is_private("reservations")) {
        facts.reservations.entry(name.clone()).or_insert_with(|| saved.clone());
    }
}

pub fn host() -> String {
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    name.split('.').next().unwrap_or_default().to_owned()
}

/// Counts the queue's jobs for a scenario that has lacked figures. Returns whether it had.
pub fn count_jobs(policy: &Policy, played: &Played, scenario: &mut Scenario) -> Result<bool> {
    if played.steps.iter().flat_map(|step| &step.calls).all(|call| call.decision.missing_counts.is_empty()) {
        return Ok(false);
    }
    let listed = slurm::ask(&["scontrol", "--all", "show", "job"]).context("cannot list the queue's jobs")?;
    let reads_logins = policy.reads(Field::Groups) || policy.reads(Field::Uid);
    if reads_logins && policy.ir().counts.iter().any(|count| !count.is_per_user()) {
        let mut owners = Snapshot::default();
        each_job(&listed, |job| _ = owners.facts.users.entry(job.user.into()).or_default())?;
        logins::complete(&mut owners, false)?;
        let known = &mut Arc::make_mut(&mut scenario.cluster).users;
        owners.facts.users.into_iter().for_each(|(name, facts)| _ = known.entry(name).or_insert(facts));
    }
    let mut figures = BTreeMap::<Text, i64>::new();
    each_job(&listed, |job| count(policy, scenario, job, &mut figures))?;
    for count in &policy.ir().counts {
        let name = &count.rule.label;
        // `--count` wins.
        if !scenario.counts.contains_key(name) {
            let own = figures.iter().filter(|(entry, _)| entry.split('[').next() == Some(name));
            for (entry, figure) in own.chain([(name, &0)]) {
                scenario.counts.entry(entry.clone()).or_insert(*figure);
            }
        }
    }
    Ok(true)
}

fn each_job(listed: &str, mut visit: impl FnMut(&PastJob<'_>)) -> Result<()> {
    for batch in Reader::new(listed.as_bytes(), &Options::default())? {
        batch?.parse(|job| job.iter().for_each(&mut visit));
    }
    Ok(())
}

fn count(policy: &Policy, scenario: &Scenario, job: &PastJob<'_>, figures: &mut BTreeMap<Text, i64>) {
    let Some(queued) = &job.queued else { return };
    let is_own = job.user == scenario.user;
    if !is_own && policy.ir().counts.iter().all(|count| count.is_per_user()) {
        return;
    }
    let mut owner = Input::submission(Job::new(), job.user, scenario.cluster.clone());
    owner.now = scenario.client.now;
    let tasks = job.id.split_once('_').and_then(|(_, indices)| array::tasks(indices)).unwrap_or(1);
    for (index, key) in counted_in(policy, &owner, &queued.record) {
        let count = &policy.ir().counts[index];
        let is_counted = match (count.within, count.state) {
            (Some(window), _) => job.submitted.is_some_and(|at| owner.now - at < window),
            (None, None) => !queued.has_ended,
            (None, Some(state)) => !queued.has_ended && queued.record.started == (state == JobState::Running),
        };
        if is_counted && (is_own || !count.is_per_user()) {
            *figures.entry(count.entry(&key)).or_default() += tasks;
        }
    }
}
