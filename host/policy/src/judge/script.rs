//! One call from Slurm, judged by a script.

use std::rc::Rc;

use super::{Event, Refused, Trace};
use crate::ir::Policy;
use crate::script::{Answers, Bytes, Controller, Returned, Script, ScriptEffects, ScriptRun};
use crate::{Change, Decision, ERROR_CODES, Field, Input, Job, Refusal, Write};

/// Like [`decide`](crate::decide), in a running controller. What a script reads there is added to the input, so
/// that the input alone gives the same decision again.
pub fn decide_live(policy: &Policy, input: &mut Input, controller: Rc<dyn Controller>) -> Decision {
    let Some(script) = policy.script() else { return super::decide(policy, input) };
    let (decision, answers) = judge(policy, script, input, Some(controller));
    input.members = answers;
    decision
}

pub(super) fn explain(policy: &Policy, script: &dyn Script, input: &Input) -> (Decision, Trace) {
    let (decision, _) = judge(policy, script, input, None);
    let mut trace = Trace::default().of(resulting_job(policy, input, &input.request));
    if let Some(effects) = &decision.script {
        let hook = if input.record.is_some() { "slurm_job_modify" } else { "slurm_job_submit" }.to_owned();
        let log = effects.log.iter().map(ToString::to_string).collect();
        trace.push(Event::Called { extension: script.name().clone(), hook, fuel: effects.fuel, log });
    }
    for Change { field, from, to, .. } in decision.changes.iter().cloned() {
        trace.push(Event::Wrote { field, from, to });
    }
    (decision, trace)
}

pub(super) fn judge(
    policy: &Policy,
    script: &dyn Script,
    input: &Input,
    controller: Option<Rc<dyn Controller>>,
) -> (Decision, Answers) {
    let ScriptRun { request, mut effects, answers } = script.run(input, controller);
    if input.record.is_some() && !input.release.tells_of_updates() {
        effects.told.clear();
    }
    let by = Some(script.name().clone());
    let decision = match (request, &effects.returned) {
        (Err(failure), _) => {
            let fault = format!("script `{}` failed: {failure}", script.name());
            let (refusal, message) = Refused::by_fault(&fault, None).into_parts();
            effects.told = vec![message.as_str().into()];
            refuse(input, Refusal { by, ..refusal })
        }
        (_, Some(Returned { code, name })) if *code != 0 => {
            let code = ERROR_CODES.iter().find(|code| *code == name).unwrap_or(&"SLURM_ERROR");
            refuse(input, Refusal { by, code, is_fault: false })
        }
        (Ok(request), _) => accept(policy, script, input, request),
    };
    (with_effects(decision, script, effects), answers)
}

fn with_effects(decision: Decision, script: &dyn Script, effects: ScriptEffects) -> Decision {
    let ordinary = effects.log.iter().filter(|line| line.level <= 0);
    let log = ordinary.map(|line| format!("{}: {line}", script.name()));
    Decision {
        messages: effects.told.iter().map(Bytes::lossy).map(String::from).collect(),
        log: log.collect(),
        script: Some(Box::new(effects)),
        ..decision
    }
}

/// The decision that turns the input's request into this one.
fn accept(policy: &Policy, script: &dyn Script, input: &Input, request: Job) -> Decision {
    let is_altered = |field: &Field| !field.same(input.request.get(*field), request.get(*field));
    let altered = || Field::writable().filter(is_altered);
    let write = |field| Write { field, value: request.get(field).cloned(), by: Some(script.name().clone()) };
    let mut writes: Vec<_> = altered().map(write).collect();
    writes.sort_by_key(|write| write.value.is_some());
    let [asked, job] = [&input.request, &request].map(|request| resulting_job(policy, input, request));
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
    super::run(policy, &Input { request: request.clone(), ..input.clone() }, None, None).0.job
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
