//! Any call comes back from the journal as it went in, and is decided as it was.

use std::sync::Arc;

use jobweir_engine::journal::Outcome;
use jobweir_engine::{ClusterFacts, Field, Input, Job, Policy, Record, UNLIMITED, Value, decide};
use jobweir_policy::Kind;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

use super::Bench;

/// It reads the script, the environment, the user's facts and the cluster's.
const POLICY: &str = r#"
defaults: {Gres: 'nic:1', Memory: 1G}
preprocess:
  - MatchingCriteria: [{ScriptRegexMatch: 'gpu'}, {'Env[MODE]': a}]
    Apply: {AddFeatures: fast, Warn: 'for ${Name}'}
  - MatchingCriteria: {Groups: staff, Partition: None}
    Apply: {ExecutionTimeLimit: unlimited}
queues:
  large:
    MatchingCriteria: {MinNodes: 2}
    Requirements: {RequireMaxNodes: 100}
    Apply: {CapNodes: 4, ExecutionQos: large}
    EvaluationPriority: 1
  small:
    Apply: {ExecutionComment: '${Qos} ${Partition} ${Account}'}
"#;

const CLUSTERS: [&str; 2] = [
    "{partitions: {a: {Default: true, MaxTime: 30}}, users: {alice: {Groups: [staff], DefaultAccount: m1}}}",
    "{release: '22.05', partitions: {b: {Default: true}}, qos: {large: {MaxWall: 5}}, accounts: {m1: {Parent: m}}}",
];

fn text() -> impl Strategy<Value = String> {
    let words = "a|gpu|1|:|,| |\n|\"|\\|é|\0|\u{2028}|unlimited|true|null|{|}|\"jobweir\":";
    prop::collection::vec(select(Vec::from_iter(words.split('|'))), 0..4).prop_map(|words| words.concat())
}

fn job() -> impl Strategy<Value = Job> {
    let likely = [Field::Nodes, Field::Script, Field::Qos, Field::TimeLimit, Field::Memory];
    let field = prop_oneof![select(Vec::from_iter(Field::stored())), select(likely.to_vec())];
    let number = select(&[-1, 0, 1, 2, 7, 500, (1 << 53) + 1, UNLIMITED][..]);
    let entry = (field, text(), number).prop_map(|(field, text, number)| match field.kind() {
        Kind::Flag => (field, Value::Flag(number > 0)),
        // Slurm has no unlimited count.
        Kind::Count => (field, number.min(UNLIMITED - 1).into()),
        kind if kind.is_number() => (field, number.into()),
        _ => (field, text.into()),
    });
    prop::collection::vec(entry, 0..6).prop_map(Job::from_iter)
}

/// A submission and the updates after it, each of which sees the note that the last accepted call left.
fn calls(policy: &Policy, submission: Input, updates: Vec<(Job, bool)>) -> Vec<Input> {
    let (mut calls, mut job) = (vec![submission.clone()], None);
    for (request, started) in updates {
        let decision = decide(policy, calls.last().unwrap());
        if let Some(note) = &decision.note {
            job = Some(decision.job.clone().with(Field::AdminComment, note.beside("the site's text")));
        }
        let Some(job) = job.clone() else { break };
        calls.push(submission.update(request, Record::new(job, started), "root"));
    }
    calls
}

#[test]
fn replaying_under_the_same_policy_reproduces_every_decision() {
    let policy = Policy::from_yaml(POLICY).unwrap();
    let clusters = CLUSTERS.map(|text| Arc::new(ClusterFacts::from_yaml("cluster.yaml", text).unwrap()));
    let updates = prop::collection::vec((job(), prop::bool::weighted(0.1)), 0..4);
    let stories = (job(), text(), select(clusters.to_vec()), any::<i32>(), updates);
    let mut runner = TestRunner::new(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() });

    let (bench, mut inputs) = (Bench::new(), Vec::new());
    for _ in 0..400 {
        let (request, mode, cluster, now, updates) = stories.new_tree(&mut runner).unwrap().current();
        let mut submission = Input::submission(request, "alice", cluster);
        submission.environment.insert("MODE".into(), mode.into());
        submission.now = now.into();
        inputs.extend(calls(&policy, submission, updates));
    }
    inputs.iter().for_each(|input| bench.record(&policy, input.clone()));

    let contents = bench.contents();
    assert_eq!(contents.unreadable, []);
    assert_eq!(contents.entries.len(), inputs.len());
    for (entry, input) in contents.entries.iter().zip(&inputs) {
        assert_eq!(entry.input, *input);
        assert_eq!(entry.decision, Outcome::of(&decide(&policy, &entry.input)));
    }
    for (is_update, is_accepted) in [(false, false), (false, true), (true, false), (true, true)] {
        let kinds =
            contents.entries.iter().map(|entry| (entry.job_id.is_some(), entry.decision.is_accepted()));
        assert!(kinds.filter(|kind| *kind == (is_update, is_accepted)).count() > 10);
    }
}
