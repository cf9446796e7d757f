//! Estimates the memory that a waiting decision holds, without serialising it.

use jobweir_policy::script::{Bytes, ScriptEffects};
use jobweir_policy::{ClusterFacts, Decision, Input, Job, Note, Text};

/// One small record, with its share of the list or map that holds it.
const MEMBER: usize = 128;

/// About how many bytes a call and its decision hold, but for the cluster's facts, which calls share.
pub fn of_call(input: &Input, decision: Option<&Decision>) -> usize {
    of_input(input) + decision.map_or(0, of_decision)
}

fn of_input(input: &Input) -> usize {
    let user = &input.user_facts;
    let members =
        user.groups.len() + user.associations.len() + user.allocations.len() + input.actor_coordinates.len();
    let variables = input.environment.values().chain(input.spank.values());
    size_of::<Input>()
        + of_job(&input.request)
        + input.record.as_ref().map_or(0, |record| of_job(&record.job) + of_note(record.note.as_ref()))
        + members * MEMBER
        + user.associations.iter().flat_map(|facts| &facts.qos).map(Text::len).sum::<usize>()
        + variables.map(|value| MEMBER + value.len()).sum::<usize>()
        + input.members.size()
}

fn of_decision(decision: &Decision) -> usize {
    size_of::<Decision>()
        + of_job(&decision.job)
        + of_note(decision.note.as_ref())
        + (decision.changes.len() + decision.writes.len()) * MEMBER
        + decision.script.as_deref().map_or(0, of_effects)
        + decision.messages.iter().chain(&decision.log).map(String::len).sum::<usize>()
}

pub(super) fn of_facts(cluster: &ClusterFacts) -> usize {
    let ClusterFacts { partitions, qos, accounts, users, licenses, reservations, .. } = cluster;
    let members =
        partitions.len() + qos.len() + accounts.len() + users.len() + licenses.len() + reservations.len();
    let kinds = partitions.values().flat_map(|partition| &partition.nodes);
    members * MEMBER + kinds.map(|kind| MEMBER + kind.names.as_ref().map_or(0, Text::len)).sum::<usize>()
}

/// Each write may be held again as a change.
fn of_effects(effects: &ScriptEffects) -> usize {
    let writes = effects.writes.iter().map(|write| 2 * (MEMBER + write.name.size() + write.value.size()));
    let log = effects.log.iter().map(|line| line.text.len());
    writes.chain(log).chain(effects.told.iter().map(Bytes::size)).chain([effects.consulted.size()]).sum()
}

fn of_note(note: Option<&Note>) -> usize {
    note.map_or(0, |note| of_job(note.asked()))
}

fn of_job(job: &Job) -> usize {
    job.iter().map(|(_, value)| MEMBER + value.as_text().map_or(0, Text::len)).sum()
}
