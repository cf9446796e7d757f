//! Tries a few ordinary jobs, to find a script or an extension that can only fail.

use std::sync::Arc;

use jobweir_policy::{ClusterFacts, Field, Input, Job, Policy, Text, Value, decide};

/// Says how the policy fails, if it does so alike for jobs that have nothing in common.
pub fn try_on(policy: &Policy, cluster: &Arc<ClusterFacts>) -> Result<(), String> {
    if !policy.has_guests() {
        return Ok(());
    }
    let failure = |input: &Input| {
        let decision = decide(policy, input);
        decision.refusal.filter(|refusal| refusal.is_fault)?;
        let failure = decision.messages.concat().lines().next()?.to_owned();
        let saw_job = decision.script.is_some_and(|script| script.saw_job);
        (!may_spare_real_jobs(&failure, saw_job)).then_some(failure)
    };
    let [bare, full] = submissions(cluster);
    match failure(&bare).filter(|first| failure(&full).as_ref() == Some(first)) {
        Some(how) => Err(format!("it fails on every job that was tried, so it would refuse them all: {how}")),
        None => Ok(()),
    }
}

/// Whether real jobs might not fail like this. The trial jobs are made up, so a script's own tables may lack their
/// users.
fn may_spare_real_jobs(failure: &str, saw_job: bool) -> bool {
    let lacks_code = failure.contains("global") || failure.contains("module '");
    !lacks_code && (failure.contains("nil") || saw_job && failure.contains(".lua:"))
}

/// A job that gives nothing, and one that gives all the usual options.
fn submissions(cluster: &Arc<ClusterFacts>) -> [Input; 2] {
    let or = |name: Option<&Text>, otherwise: &str| Value::from(name.map_or(otherwise, Text::as_str));
    let bare = Job::new()
        .with(Field::Name, "job.sh")
        .with(Field::WorkDir, "/tmp")
        .with(Field::Script, "#!/bin/sh\ntrue\n");
    let texts = [
        (Field::Name, "trial".into()),
        (Field::Comment, "trial".into()),
        (Field::Account, or(cluster.accounts.keys().find(|name| *name != "root"), "project")),
        (Field::Partition, or(cluster.partitions.keys().next(), "batch")),
        (Field::Qos, or(cluster.qos.keys().next(), "normal")),
    ];
    let counts = [Field::Nodes, Field::NodesUpTo, Field::Tasks, Field::CpusPerTask].map(|field| (field, 1));
    let numbers = counts.into_iter().chain([(Field::TimeLimit, 10), (Field::Memory, 1024)]);
    let mut full = bare.clone();
    for (field, value) in
        texts.into_iter().chain(numbers.map(|(field, number)| (field, Value::Number(number))))
    {
        full.put(field, Some(value));
    }
    let known = cluster.users.iter().find(|(name, facts)| !facts.admin && *name != "root");
    [(bare, "nobody", 65534), (full, known.map_or("user", |(name, _)| name), 1000)].map(|(job, user, uid)| {
        let mut input = Input::submission(job, user, Arc::clone(cluster));
        input.user_facts.uid.get_or_insert(uid);
        input.now = crate::status::now();
        input
    })
}
