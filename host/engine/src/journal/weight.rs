//! Estimates the memory that a waiting decision holds, without serialising it.

use jobweir_policy::script::{Bytes, Conduct};
use jobweir_policy::{ClusterFacts, Decision, Field, Input, Job, Text, Value};

/// One small record, with its share of the list or map that holds it.
const MEMBER: usize = 128;

/// The weight of a call and its decision, but for the cluster's facts, which calls share.
pub(super) fn of_call(input: &Input, decision: &Decision) -> usize {
    let record = input.record.as_ref();
    let notes = [record.and_then(|record| record.note.as_ref()), decision.note.as_ref()];
    let jobs = [&input.request, &decision.job]
        .into_iter()
        .chain(record.map(|record| &record.job))
        .chain(notes.into_iter().flatten().map(|note| note.asked()));
    let members = input.user_facts.groups.len()
        + input.user_facts.associations.len()
        + input.user_facts.allocations.len()
        + input.actor_coordinates.len()
        + input.environment.len()
        + input.spank.len()
        + decision.changes.len()
        + decision.writes.len();
    jobs.map(of_job).sum::<usize>()
        + members * MEMBER
        + input.user_facts.associations.iter().flat_map(|facts| &facts.qos).map(Text::len).sum::<usize>()
        + input.members.size()
        + decision.script.as_deref().map_or(0, of_conduct)
        + input.environment.values().chain(input.spank.values()).map(Text::len).sum::<usize>()
        + decision.messages.iter().chain(&decision.log).map(String::len).sum::<usize>()
}

pub(super) fn of_facts(cluster: &ClusterFacts) -> usize {
    let ClusterFacts { partitions, qos, accounts, users, licenses, reservations, .. } = cluster;
    MEMBER
        * (partitions.len() + qos.len() + accounts.len() + users.len() + licenses.len() + reservations.len())
}

/// Each write may be held again as a change.
fn of_conduct(conduct: &Conduct) -> usize {
    let writes = conduct.writes.iter().map(|write| 2 * (MEMBER + write.name.size() + write.value.size()));
    let log = conduct.log.iter().map(|line| line.text.len());
    writes.chain(log).chain(conduct.told.iter().map(Bytes::size)).sum()
}

fn of_job(job: &Job) -> usize {
    let texts = job.iter().filter_map(|(_, value)| value.as_text());
    Field::ALL.len() * size_of::<Option<Value>>() + texts.map(Text::len).sum::<usize>()
}
