//! The order in which a job is judged, also when it lists several partitions or QOS.

use jobweir_policy::{Event, Field, decide, explain};

use crate::site::{check, check_rules, job, outcome, policy, rule, submission, without_facts};

const STAGES: &str = "
postprocess:
  - {Label: last, Apply: {ExecutionComment: '${Comment}-post'}}
  - {Label: limit, Requirements: {RequireMaxNodes: 100}}
queues:
  small: {Apply: {ExecutionComment: '${Comment}-small'}}
  tie: {Apply: {ExecutionComment: never}}
  large: {MatchingCriteria: {MinNodes: 10}, Apply: {ExecutionQos: large}, EvaluationPriority: 1}
preprocess:
  - Apply: {ExecutionComment: '${Comment}-one'}
  - Apply: {ExecutionComment: '${Comment}-two'}
defaults: {Comment: default}
exempt: {Partition: [open, short]}
";

#[test]
fn the_stages_run_in_order_and_only_the_first_queue_acts() {
    let cases = [
        ([""], "Comment=default-one-two-small-post"),
        (["Nodes=10"], "Comment=default-one-two-post Qos=large"),
        (["Nodes=101"], "refused"),
        (["Nodes=101 Partition=open"], ""),
        (["Nodes=101 Partition=open,short"], ""),
        (["Nodes=101 Partition=open,gpu"], "refused"),
    ];
    check(&cases, |[job]| outcome(&decide(&policy(STAGES), &submission(job))));
}

#[test]
fn every_write_and_refusal_has_its_author() {
    let policy = policy(STAGES);
    let accepted = decide(&policy, &submission("Nodes=10"));
    let authors: Vec<_> = accepted.changes.iter().map(|change| (change.field, change.by.as_str())).collect();
    assert_eq!(authors, [(Field::Qos, "large"), (Field::Comment, "last")]);
    assert_eq!(accepted.queue.as_deref(), Some("large"));

    let refused = decide(&policy, &submission("Nodes=101"));
    assert_eq!(refused.refusal.unwrap().by.as_deref(), Some("limit"));
    assert_eq!(refused.job, job("Nodes=101"));
}

#[test]
fn a_rule_is_tried_for_each_listed_name() {
    let gpu = "MatchingCriteria: {Partition: gpu}, Requirements: {RequireMinGpus: 1}";
    let pair = "MatchingCriteria: {Partition: b, Qos: y}, Apply: {Reject: no}";
    check_rules(&[
        (gpu, "Partition=batch,gpu", "refused"),
        (gpu, "Partition=,gpu,", "refused"),
        (gpu, "Partition=batch,gpu Gres=gpu", ""),
        ("Requirements: {RequireQos: a}", "Qos=a,b", "refused"),
        (pair, "Partition=a,b Qos=x,Y", "refused"),
        ("Apply: {CapTimeLimit: '${PartitionMaxTime}'}", "Partition=gpu,short TimeLimit=3d", "TimeLimit=30"),
        ("Apply: {AddFeatures: '${Partition}'}", "Partition=a,b", "Features=a&b"),
        ("Apply: {ExecutionName: '${Partition}'}", "Partition=a,b", "Name=a"),
        (
            "MatchingCriteria: {PartitionGlob: 'x*'}, Apply: {RemovePartition: '${Partition}'}",
            "Partition=x1,a,x2",
            "Partition=a",
        ),
    ]);
}

#[test]
fn listed_names_must_lead_to_one_queue() {
    let policy = policy("queues: {ab: {MatchingCriteria: {Qos: [a, b]}}, c: {MatchingCriteria: {Qos: c}}}");
    let cases = [
        (["Qos=a,b"], ""),
        (["Qos=c,a"], "QOS `a` leads to queue `ab`, but `c` leads to queue `c`\ngive --qos only one of them"),
        (["Qos=a,z"], "QOS `a` leads to queue `ab`, but `z` leads to no queue\ngive --qos only one of them"),
    ];
    check(&cases, |[job]| decide(&policy, &submission(job)).messages.concat());
}

#[test]
fn a_rule_on_trial_warns_and_still_acts() {
    let trial =
        rule("Enforce: warn, Requirements: {RequireMaxNodes: 1, Message: too big}, Apply: {ExecutionQos: a}");
    let decision = decide(&trial, &submission("Nodes=2"));
    assert_eq!(outcome(&decision), "Qos=a");
    assert_eq!(decision.messages, ["accepted for now, but will be refused in future: too big"]);
}

#[test]
fn the_trace_tells_of_each_default_and_missing_fact_once() {
    let policy = policy("exempt: [{Partition: a}, {Partition: b}]");
    for (input, value) in [(submission(""), Some("batch".into())), (without_facts(""), None)] {
        let (_, trace) = explain(&policy, &input);
        let assumed = trace.events().iter().filter(|event| matches!(event, Event::Assumed { .. }));
        assert_eq!(Vec::from_iter(assumed), [&Event::Assumed { field: Field::Partition, value }]);
    }
}
