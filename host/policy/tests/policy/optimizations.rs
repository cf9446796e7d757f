//! The index, the steps and the kept values change no decision, on seeded random policies.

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
    &["MaxNodes: 2", "MinNodes: 3", "MaxCpusPerNode: 8", "MinTasks: 2"],
    &["MaxGpusPerNode: 1", "GpuType: v100", "MaxGpus: 3", "GpusSpecified: false"],
    &["MaxMemoryPerNode: 2G", "MemorySpecified: true"],
    &["Features: knl", "Gres: gpu", "Licenses: scratch", "NodeList: n1", "'MaxLicenses[scratch]': 1"],
    &["RequestNodesSpecified: true", "RequestQos: a", "MinRequestCpus: 2", "RequestGres: gpu"],
    &["RecordQos: a", "MinRecordNodes: 2", "MinAskedGpus: 1", "MaxAskedCpus: 4"],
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
    "ExecutionGres: 'craynetwork:0'",
    "RemoveGres: gpu",
    "AddFeatures: big",
    "ExecutionFeatures: None",
    "AddLicenses: scratch",
    "DefaultMemoryPerCpu: 1G",
    "ExecutionCpusPerTask: 2",
    "FloorTimeLimit: 20",
    "AddExcludeNodes: 'n[1-2]'",
    "ExecutionName: '${Nodes} ${CpusPerNode} ${GpusPerNode} ${MemoryPerNode}'",
    "ExecutionComment: '${Cpus} ${Gpus} ${Arch} ${TimeLimit} ${Qos}'",
];

const OPTIONS: &[&[&str]] = &[
    &["Qos=a", "Qos=B", "Qos=c", "Qos=a,b", "Qos=d"],
    &["Partition=batch", "Partition=gpu", "Partition=short,gpu"],
    &["Nodes=1", "Nodes=2", "Nodes=4", "Nodes=0"],
    &["Account=m1", "Account=m2"],
    &["Features=knl", "Features=haswell", "Features=knl|haswell", "Features="],
    &["Gres=gpu:2", "Gres=gpu:v100:1,craynetwork:1", "Gres=craynetwork:2", "Gres="],
    &["GresPerJob=gpu:4", "GresPerTask=gpu:1", "GresPerSocket=gpu:1", "TasksPerGpu=2"],
    &["Tasks=100", "TasksPerNode=4", "CpusAtLeast=70", "NodesUpTo=6"],
    &["CpusPerTask=4", "CpusPerGpu=2", "CpusPerNodeAtLeast=4"],
    &["Memory=4G", "MemoryPerCpu=1G", "MemoryPerGpu=1G"],
    &["Licenses=scratch:2", "NodeList=n[1-3]", "Name=x", "Hold=true"],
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
        calls in prop::collection::vec((some_of(OPTIONS, 8), prop::array::uniform2(some_of(OPTIONS, 2))), 12),
    ) {
        let queues = Vec::from_iter(queues.iter().enumerate().map(|(number, body)| format!("q{number}: {body}")));
        let [before, queues, after] = [before, queues, after].map(|bodies| bodies.join(", "));
        let policy = policy(&format!("preprocess: [{before}]\nqueues: {{{queues}}}\npostprocess: [{after}]"));
        let both = |input: &Input| (decide(&policy, input), explain_plainly(&policy, input).0);
        for (options, updates) in calls {
            let mut input = submission(&options.join(" "));
            for (number, update) in updates.iter().enumerate() {
                let (fast, plain) = both(&input);
                prop_assert_eq!(&fast, &plain);
                let mut record = Record::after(&policy, &input, &fast);
                record.started = number == 1 && options.len() % 3 == 0;
                input = input.update(job(&update.join(" ")), record, "alice");
            }
            let (fast, plain) = both(&input);
            prop_assert_eq!(fast, plain);
        }
    }
}
