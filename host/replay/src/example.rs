//! Writes a past call as a `jobweir explain` line, and checks that the line is decided like the call.

use std::collections::BTreeMap;

use jobweir_policy::{Decision, Input, Policy, clipped};
use jobweir_scenario::Scenario;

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
    let command = exact.map(|scenario| command(&scenario, decisions.reads_clock(), setup));
    Example {
        file: file.to_owned(),
        line: call.line,
        job_id: clipped(call.job_id, LONGEST_TEXT),
        job_name: clipped(call.job_name, LONGEST_TEXT),
        detail: clipped(&sample.detail.clone().unwrap_or_else(|| decisions.detail()), LONGEST_TEXT),
        is_exact: command.is_some(),
        command: command.unwrap_or_default(),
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
    let note = input.record.as_ref().and_then(|record| record.note.as_ref());
    let options = policy.ir().spank.iter().filter_map(|option| {
        let value = input.spank.get(&option.key).or_else(|| option.recorded_in(note?))?;
        Some((option.key.clone(), value.clone()))
    });
    let environment: BTreeMap<_, _> = (input.environment.clone().into_iter())
        .filter(|(name, value)| inputs.variables.contains(name.as_str()) && !value.is_empty())
        .chain(options)
        .collect();
    let keep = |field| is_whole || inputs.touches(field);
    Scenario {
        cluster: setup.cluster.clone(),
        ..Scenario::of_call(input, keep, &environment, &setup.time_zone)
    }
}

fn command(scenario: &Scenario, needs_time: bool, setup: &Setup<'_>) -> String {
    let files = [
        Some(format!("--policy={}", setup.policy.file)),
        setup.cluster_file.map(|file| format!("--cluster={file}")),
    ];
    scenario.explain_line(files.into_iter().flatten(), needs_time)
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
