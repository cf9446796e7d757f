//! The index and the kept values change no decision, on seeded random policies.

use jobweir_policy::{Input, Record, decide, explain_plainly};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::site::{job, policy, submission};

/// The spellings of one key each, with few values, so that the sets overlap and an index is worth having.
const TESTS: &[&[&str]] = &[
    &["Qos: a", "Qos: b", "Qos: [a, b, a]", "Qos: None", "Qos: [None, c]", "Qos: normal"],
    &["Partition: batch", "Partition: [gpu, short]", "Partition: None"],
    &["Not: {Qos: a}", "Not: {Qos: [b, c]}", "Not: {Not: {Nodes: 2}}", "Not: {Qos: None}"],
    &["AnyOf: [{Qos: a}, {Qos: c}]", "AnyOf: [{Qos: b}, {Partition: gpu}]"],
    &["Nodes: 1", "Nodes: [2, 4]"],
    &["MinCpus: 4"],
    &["MaxTimeLimit: 30"],
    &["MinGpus: 1"],
    &["Arch: knl", "Arch: None"],
    &["Exclusive: true", "Exclusive: false"],
    &["AccountAncestor: physics"],
    &["AskedQos: a", "AskedQos: None"],
    &["Event: submit"],
    &["ScriptRegexMatch: x"],
];

const ACTIONS: &[&str] = &[
    "ExecutionQos: a",
    "DefaultQos: b",
    "AddQos: c",
    "ExecutionPartition: gpu",
    "AddPartition: short",
    "ExecutionAccount: m2",
    "CapNodes: 2",
    "ExecutionTasks: 40",
    "ExecutionArch: knl",
    "DefaultGres: 'gpu:1'",
    "ExecutionComment: '${Cpus} ${Gpus} ${Arch} ${TimeLimit} ${Qos}'",
];

const OPTIONS: &[&[&str]] = &[
    &["Qos=a", "Qos=B", "Qos=c", "Qos=a,b", "Qos=d"],
    &["Partition=batch", "Partition=gpu", "Partition=short,gpu"],
    &["Nodes=1", "Nodes=2", "Nodes=4"],
    &["Account=m1", "Account=m2"],
    &["Features=knl", "Features=haswell"],
    &["Gres=gpu:2"],
    &["Exclusive=true"],
    &["TimeLimit=10"],
    &["Script=x"],
];

/// One word from each of a few groups.
fn some_of(
    groups: &'static [&'static [&'static str]],
    most: usize,
) -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(groups, 0..=most)
        .prop_flat_map(|groups| Vec::from_iter(groups.into_iter().map(select)))
        .prop_shuffle()
}

fn bodies(most: usize) -> impl Strategy<Value = Vec<String>> {
    let set = some_of(TESTS, 4).prop_map(|tests| format!("{{{}}}", tests.join(", ")));
    let body = (prop::collection::vec(set, 1..4), subsequence(ACTIONS, 1..3).prop_shuffle()).prop_map(
        |(sets, actions)| {
            format!("{{MatchingCriteria: [{}], Apply: {{{}}}}}", sets.join(", "), actions.join(", "))
        },
    );
    prop::collection::vec(body, 1..most)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_policy_decides_alike_with_and_without_its_shortcuts(
        (before, queues, after) in (bodies(6), bodies(16), bodies(6)),
        calls in prop::collection::vec((some_of(OPTIONS, 6), some_of(OPTIONS, 2)), 16),
    ) {
        let queues = Vec::from_iter(queues.iter().enumerate().map(|(number, body)| format!("q{number}: {body}")));
        let [before, queues, after] = [before, queues, after].map(|bodies| bodies.join(", "));
        let policy = policy(&format!("preprocess: [{before}]\nqueues: {{{queues}}}\npostprocess: [{after}]"));
        let both = |input: &Input| (decide(&policy, input), explain_plainly(&policy, input).0);
        for (options, update) in calls {
            let input = submission(&options.join(" "));
            let (fast, plain) = both(&input);
            prop_assert_eq!(&fast, &plain);
            let (fast, plain) = both(&input.update(job(&update.join(" ")), Record::after(&policy, &input, &fast), "alice"));
            prop_assert_eq!(fast, plain);
        }
    }
}
