//! One call from Slurm, judged by a policy that is a script.

use super::{Event, Options, Refused, Trace};
use crate::ir::Policy;
use crate::script::{Bytes, Returned, Script, ScriptEffects, ScriptRun, ScriptRunner};
use crate::{Change, Decision, ERROR_CODES, Field, Input, Job, Refusal, Text, Write};

impl Event {
    pub(super) fn of_script(name: &Text, input: &Input, effects: &ScriptEffects) -> Self {
        let hook = if input.record.is_some() { "slurm_job_modify" } else { "slurm_job_submit" }.to_owned();
        let log = effects.log.iter().map(ToString::to_string).collect();
        Self::Called { extension: name.clone(), hook, fuel: effects.fuel, log }
    }
}

pub(super) fn trace(policy: &Policy, script: &dyn Script, input: &Input, decision: &Decision) -> Trace {
    let mut trace = Trace::default().of(resulting_job(policy, input, &input.request));
    decision.script.iter().for_each(|effects| trace.push(Event::of_script(script.name(), input, effects)));
    for Change { field, from, to, .. } in decision.changes.iter().cloned() {
        trace.push(Event::Wrote { field, from, to });
    }
    trace
}

pub(super) fn judge(
    policy: &Policy,
    script: &dyn Script,
    input: &Input,
    runner: &mut ScriptRunner,
) -> Decision {
    let ScriptRun { request, mut effects } = runner.run(&policy.ir.scripts, 0, input, &input.request);
    if input.record.is_some() && !input.release.tells_of_updates() {
        effects.told.clear();
    }
    let by = Some(script.name().clone());
    let decision = match (request, &effects.returned) {
        (Err(failure), _) => {
            let (refusal, message) = Refused::by_fault(&fault(script.name(), &failure), None).into_parts();
            effects.told = vec![message.as_str().into()];
            refuse(input, Refusal { by, ..refusal })
        }
        (_, Some(returned)) if returned.code != 0 => {
            refuse(input, Refusal { by, code: refusal_code(returned), is_fault: false })
        }
        (Ok(request), _) => accept(policy, script, input, request),
    };
    Decision {
        messages: effects.told.iter().map(Bytes::lossy).map(String::from).collect(),
        log: effects.lines_to_log(script.name()),
        script: Some(Box::new(effects)),
        ..decision
    }
}

pub(super) fn fault(script: &Text, failure: &str) -> String {
    format!("script `{script}` failed: {failure}")
}

pub(super) fn refusal_code(returned: &Returned) -> &'static str {
    ERROR_CODES.iter().find(|code| **code == returned.name).unwrap_or(&"SLURM_ERROR")
}

/// The decision that turns the input's request into this one.
fn accept(policy: &Policy, script: &dyn Script, input: &Input, request: Job) -> Decision {
    let is_altered = |field: &Field| !field.same(input.request.get(*field), request.get(*field));
    let altered = || Field::writable().filter(is_altered);
    let write = |field| Write { field, value: request.get(field).cloned(), by: Some(script.name().clone()) };
    let mut writes: Vec<_> = altered().map(write).collect();
    writes.sort_by_key(|write| write.value.is_some());
    let job = resulting_job(policy, input, &request);
    if writes.is_empty() {
        return plain(job);
    }
    let asked = resulting_job(policy, input, &input.request);
    let change = |field| Change {
        field,
        from: asked.get(field).cloned(),
        to: job.get(field).cloned(),
        by: script.name().clone(),
    };
    let changes = altered().map(change).filter(|change| change.from != change.to).collect();
    Decision { changes, writes, ..plain(job) }
}

/// The job that Slurm makes of a request, without its defaults.
fn resulting_job(policy: &Policy, input: &Input, request: &Job) -> Job {
    if input.record.is_none() {
        return request.normal();
    }
    let update = input.with_request(request.clone());
    super::run_rules(policy, &update, Options::of(policy), &mut ScriptRunner::default()).0.job
}

fn refuse(input: &Input, refusal: Refusal) -> Decision {
    let job = input
        .record
        .as_ref()
        .map_or_else(|| input.request.clone(), |record| record.previous_state().explicit);
    Decision { refusal: Some(refusal), ..plain(job) }
}

fn plain(mut job: Job) -> Decision {
    job.put(Field::Script, None);
    Decision { job, ..Decision::empty() }
}
