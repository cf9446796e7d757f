//! Writes a past call as a `jobweir explain` line, and checks that the line is decided like the call.

use std::collections::BTreeMap;

use jobweir_clients::{Client, typing};
use jobweir_policy::{Decision, Field, Input, Job, Policy, clipped};
use jobweir_scenario::{Scenario, Update, command_line};

use crate::Setup;
use crate::call::Sample;
use crate::comparison::{Decisions, Scripts, end_of};
use crate::outcome::CallOutcome;
use crate::policy_inputs::PolicyInputs;
use crate::report::{Example, LONGEST_TEXT};

/// The example has no command unless one was found that has this outcome too.
pub(crate) fn example(
    file: &str,
    sample: &Sample,
    outcome: &CallOutcome,
    setup: &Setup<'_>,
    inputs: &PolicyInputs,
) -> Example {
    let call = &sample.call();
    let decisions = Decisions::of(call, setup, &mut Scripts::default(), None);
    let typed = |policy: &Policy, is_whole| scenario(call.input, setup, policy, inputs, is_whole);
    let is_exact = |is_whole: &bool| shows(&|policy| typed(policy, *is_whole), &decisions, outcome, setup);
    let exact = [false, true].into_iter().find(is_exact).map(|is_whole| typed(setup.policy.policy, is_whole));
    let words = exact.map(|scenario| arguments(&scenario, decisions.reads_clock(), setup));
    Example {
        file: file.to_owned(),
        line: call.line,
        job_id: clipped(call.job_id, LONGEST_TEXT),
        job_name: clipped(call.job_name, LONGEST_TEXT),
        detail: clipped(&sample.detail.clone().unwrap_or_else(|| decisions.detail()), LONGEST_TEXT),
        is_exact: words.is_some(),
        command: Vec::from_iter(words.iter().flatten().map(|word| for_a_shell(word))).join(" "),
    }
}

/// The call, whole or with only the fields that the policies touch. An update follows a submission of what had been
/// asked. It has the SPANK options that `policy` declares.
fn scenario(
    input: &Input,
    setup: &Setup<'_>,
    policy: &Policy,
    inputs: &PolicyInputs,
    is_whole: bool,
) -> Scenario {
    let touched = |job: &Job| job.only(|field| is_whole || inputs.touches(field));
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
    let options = policy.ir().spank.iter().filter_map(|option| {
        let value = input.spank.get(&option.key).or_else(|| option.recorded_in(note?))?;
        Some((option.key.clone(), value.clone()))
    });
    let environment: BTreeMap<_, _> = (input.environment.clone().into_iter())
        .filter(|(name, value)| inputs.variables.contains(name.as_str()) && !value.is_empty())
        .chain(options)
        .collect();
    let (now, release, time_zone) = (input.now, input.release, setup.time_zone.clone());
    Scenario {
        counts: input.counts.clone(),
        client: Client {
            now,
            release,
            time_zone,
            host: submitted.text(Field::SubmitHost).map(ToString::to_string),
            ..Client::default()
        },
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
        client.host.as_ref().map(|host| format!("--host={host}")),
        update.map(|update| format!("--update={}", update.line)),
        update.and_then(|update| Some(format!("--actor={}", update.actor.as_ref()?))),
        update.filter(|update| update.is_running).map(|_| "--running".to_owned()),
    ];
    let mut words = vec!["jobweir".to_owned(), "explain".to_owned()];
    words.extend(options.into_iter().flatten());
    words.extend(scenario.counts.iter().map(|(name, jobs)| format!("--count={name}={jobs}")));
    words.push("--".to_owned());
    words.extend(scenario.words.iter().cloned());
    words
}

/// Whether the scenario's last call ends like the real one, and differs from the baseline in the same way.
fn shows(
    typed: &dyn Fn(&Policy) -> Scenario,
    real: &Decisions<'_>,
    outcome: &CallOutcome,
    setup: &Setup<'_>,
) -> bool {
    let decide = |policy| {
        let scenario = typed(policy);
        let played = scenario.play(policy, &|_| Ok(b"#!/bin/sh\n".to_vec())).ok()?;
        Some(played.steps.into_iter().nth(scenario.updates.len())?.calls.into_iter().next()?.decision)
    };
    let Some(now) = decide(setup.policy.policy).filter(|now| end_of(now) == outcome.end) else {
        return false;
    };
    match setup.against {
        Some(old) => decide(old.policy)
            .is_some_and(|old| Decisions::new(now, Some(old), None, setup).outcome().cause == outcome.cause),
        None => {
            let changes = |it: &Decision| {
                Vec::from_iter(it.changes.iter().map(|change| (change.field, change.to.clone())))
            };
            changes(&now) == changes(&real.now) && real.outcome().cause == outcome.cause
        }
    }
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
