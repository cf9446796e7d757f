//! What a policy tells the prover: its invariants, its settings and the trace of a decision.

use jobweir_policy::{Event, Field, Policy, broken_invariants, decide, explain};

use crate::mistakes::briefly;
use crate::site::{Queued, check, job, policy, rule, submission};

const INVARIANTS: &str = "
invariants:
  - {Label: small, MatchingCriteria: {Partition: short}, Requirements: {RequireMaxNodes: 4}}
  - Label: kept
    Requirements: {RequireName: [None, '${AskedName}'], Message: 'renamed to ${Name}'}
  - {Label: plain, Requirements: {RequireEvent: submit, 'RequireEnv[X]': None, RequireScript: None}}
";

#[test]
fn invariants_are_tested_on_the_final_job_for_each_listed_name() {
    let policy = policy(INVARIANTS);
    let cases = [
        (["Name=a Nodes=5"], ""),
        (
            ["Name=a Nodes=5 Partition=gpu,short"],
            "0: rule `small` allows at most 4 nodes; the policy made it 5\nlower --nodes",
        ),
        (["Name=b"], "1: renamed to b"),
    ];
    check(&cases, |[last]| {
        let broken = broken_invariants(&policy, &submission("Name=a"), &job(last));
        broken.iter().map(|(index, message)| format!("{index}: {message}")).collect()
    });
}

#[test]
fn invariants_have_no_part_in_a_decision() {
    let (with, without) = (policy(INVARIANTS), policy(""));
    let input = submission("Partition=short Nodes=5 Script=x");
    assert_eq!(decide(&with, &input), decide(&without, &input));
    assert!(with.variables().is_empty() && !with.reads(Field::Script));
    let update = input.update(job("Nodes=6"), Queued::new(&with, input.clone()).record, "alice");
    assert_eq!(explain(&with, &update).1.events(), [Event::Untouched]);
}

#[test]
fn settings_hold_waivers_with_their_reasons() {
    let policy = policy("settings: {Waive: {update-safe: updates are exempt}, TrustAdministrators: true}");
    let settings = &policy.ir().settings;
    assert!(settings.trusts_administrators);
    assert_eq!(settings.waivers["update-safe"], "updates are exempt");
}

#[test]
fn mistakes_in_invariants_and_settings() {
    let cases = [
        (["invariants: [{Requirements: {RequireQos: a}}]"], "1:14 an invariant needs a `Label`"),
        (["invariants: [{Label: a}]"], "1:14 an invariant needs `Requirements`"),
        (
            ["invariants: [{Apply: {}, Label: a, Requirements: {RequireQos: a}}]"],
            "1:15 unknown key `Apply` | expected one of Label, Description, MatchingCriteria, Requirements",
        ),
        (
            ["invariants:\n- {Label: a, Requirements: &r {RequireQos: a}}\n- {Label: a, Requirements: *r}"],
            "3:3 two invariants are labelled `a` | the other is at policy.yaml:2",
        ),
        (
            ["settings: {Waive: {update-save: x}}"],
            "1:20 unknown property `update-save` | did you mean `update-safe`?",
        ),
        (
            ["settings: {Waive: {reachable: ''}}"],
            "1:20 a waiver needs its reason | say why the property need not hold",
        ),
    ];
    check(&cases, |[text]| briefly(&Policy::from_yaml(text).unwrap_err()));
}

#[test]
fn the_trace_tells_what_was_asked_and_what_slurm_would_deny() {
    let policy = rule("MatchingCriteria: {MinNodes: 2, AskedQos: a}, Apply: {ExecutionExclusive: true}");
    let queued = Queued::submit(&policy, "Qos=a");
    let (_, trace) = explain(&policy, &queued.input.update(job("Nodes=2"), queued.record, "alice"));
    assert_eq!(trace.asked().only(|field| field.is_public()), job("Qos=a Nodes=2"));
    assert_eq!(trace.asked().number(Field::FilledTimeLimit), Some(60));
    assert_eq!(trace.events().last(), Some(&Event::Denied { field: Field::Exclusive }));
}
