//! Writes a past call as a `jobweir explain` line, and checks that the line is decided like the call.

use std::collections::BTreeMap;

use jobweir_clients::{Client, typing};
use jobweir_policy::{Decision, Field, Input, Job, clipped};
use jobweir_scenario::{Scenario, Update, command_line};

use crate::Setup;
use crate::call::PastCall;
use crate::comparison::{Decisions, end_of};
use crate::policy_inputs::PolicyInputs;
use crate::report::{Example, LONGEST_TEXT};

pub(crate) fn example(file: &str, call: &PastCall<'_>, setup: &Setup<'_>, inputs: &PolicyInputs) -> Example {
    let decisions = Decisions::of(call, setup);
    let scenario = scenario(call.input, setup, inputs);
    let words = arguments(&scenario, inputs.depends_on_time(call.input) || decisions.saw_clock, setup);
    Example {
        file: file.to_owned(),
        line: call.line,
        job_id: clipped(call.job_id, LONGEST_TEXT),
        job_name: clipped(call.job_name, LONGEST_TEXT),
        detail: clipped(&decisions.detail(), LONGEST_TEXT),
        command: words.iter().map(|word| for_a_shell(word)).collect::<Vec<_>>().join(" "),
        is_exact: ends_like(&scenario, &decisions.now, setup),
    }
}

/// The call with only the fields that the policies touch. An update follows a submission of what had been asked.
fn scenario(input: &Input, setup: &Setup<'_>, inputs: &PolicyInputs) -> Scenario {
    let touched = |job: &Job| job.only(|field| inputs.touches(field));
    let (submitted, updates) = match &input.record {
        None => (touched(&input.request), Vec::new()),
        Some(record) => {
            let update = Update {
                line: typing::update(&touched(&input.request).only(|field| !field.row().key.is_empty())),
                actor: (input.actor != input.user).then(|| input.actor.to_string()),
                is_running: record.started,
            };
            (touched(&record.asked()), vec![update])
        }
    };
    let note = input.record.as_ref().and_then(|record| record.note.as_ref());
    let options = setup.policy.policy.ir().spank.iter().filter_map(|option| {
        let value = input.spank.get(&option.key).or_else(|| option.recorded_in(note?))?;
        Some((option.key.clone(), value.clone()))
    });
    let environment: BTreeMap<_, _> = (input.environment.clone().into_iter())
        .filter(|(name, _)| inputs.variables.contains(name.as_str()))
        .chain(options)
        .collect();
    let (now, release, time_zone) = (input.now, input.release, setup.time_zone.clone());
    Scenario {
        client: Client { now, release, time_zone, ..Client::default() },
        cluster: setup.cluster.clone(),
        user: input.user.to_string(),
        words: typing::submission(&submitted, &environment),
        updates,
    }
}

fn arguments(scenario: &Scenario, needs_time: bool, setup: &Setup<'_>) -> Vec<String> {
    let client = &scenario.client;
    let is_usual_release = client.release == setup.cluster.release.unwrap_or_default();
    let has_deadline = scenario.words.iter().any(|word| word.starts_with(Field::Deadline.row().option));
    let update = scenario.updates.first();
    let options = [
        Some(format!("--policy={}", setup.policy.file)),
        setup.cluster_file.map(|file| format!("--cluster={file}")),
        (!scenario.user.is_empty()).then(|| format!("--user={}", scenario.user)),
        (needs_time || has_deadline).then(|| format!("--now={}", client.now)),
        (!is_usual_release).then(|| format!("--slurm-version={}", client.release)),
        update.map(|update| format!("--update={}", update.line)),
        update.and_then(|update| Some(format!("--actor={}", update.actor.as_ref()?))),
        update.filter(|update| update.is_running).map(|_| "--running".to_owned()),
    ];
    let mut words = vec!["jobweir".to_owned(), "explain".to_owned()];
    words.extend(options.into_iter().flatten());
    words.push("--".to_owned());
    words.extend(scenario.words.iter().cloned());
    words
}

/// Whether the scenario's last call gets the verdict, queue and changes of this decision.
fn ends_like(scenario: &Scenario, decision: &Decision, setup: &Setup<'_>) -> bool {
    let Ok(played) = scenario.play(setup.policy.policy, &|_| Ok(b"#!/bin/sh\n".to_vec())) else {
        return false;
    };
    let last = played.steps.get(scenario.updates.len()).and_then(|step| step.calls.first());
    last.is_some_and(|call| {
        end_of(&call.decision) == end_of(decision)
            && call
                .decision
                .changes
                .iter()
                .map(|change| (change.field, &change.to))
                .eq(decision.changes.iter().map(|change| (change.field, &change.to)))
    })
}

/// Plain quotes would pass control characters on to a terminal, so a word that has any is spelled `$'...'`.
fn for_a_shell(word: &str) -> String {
    if !word.contains(char::is_control) {
        return command_line(&[word.to_owned()]);
    }
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || b" -_=,.:/".contains(&byte);
    let escape =
        |byte: u8| if is_bare(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("$'{}'", word.bytes().map(escape).collect::<String>())
}
