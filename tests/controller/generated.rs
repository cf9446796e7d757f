//! Generated sbatch lines and update chains must fare the same in a controller and in `explain`.
//!
//! `JOBWEIR_STORIES` and `JOBWEIR_SEED` make a longer or another run.

use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, prop_oneof};
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::agreement::Story;
use super::cori_cluster;
use super::lab::{Controller, on_both};

/// Each option, with the values that it is tried with.
#[rustfmt::skip]
const OPTIONS: &[(&str, &[&str])] = &[
    ("-q ", &["regular", "debug", "shared", "premium", "special", "low", "REGULAR", "regular_1", "regular,premium"]),
    ("--qos=", &["regular", "regular", "gpu", "flex", "overrun"]),
    ("-p ", &["regular", "debug", "shared", "knl", "gpu", "regular,regularx", "debug,regular"]),
    ("-A ", &["m1", "m2", "M2"]),
    ("-N ", &["1", "2", "16", "600", "1400", "2-4", "1000-2000", "2k"]),
    ("--nodes=", &["1", "3", "64"]),
    ("-n ", &["1", "4", "64", "5000"]),
    ("--ntasks-per-node=", &["1", "8", "32"]),
    ("-c ", &["1", "2", "16", "36"]),
    ("--mincpus=", &["2", "40"]),
    ("--threads-per-core=", &["1", "2"]),
    ("--sockets-per-node=", &["1"]),
    ("-t ", &["5", "30", "31", "1:30", "4:00:00", "1-0", "3-0", "0"]),
    ("--time-min=", &["2", "1:00:00"]),
    ("-C ", &["knl", "haswell", "'knl&quad'", "knl,cache", "'knl|haswell'", "gpu"]),
    ("--prefer=", &["knl"]),
    ("--mem=", &["100", "4G", "90000M", "0"]),
    ("--mem-per-cpu=", &["100", "2G"]),
    ("--mem-per-gpu=", &["1G"]),
    ("--gres=", &["craynetwork:2", "craynetwork:0", "craynetwork", "gpu:2", "gpu:v100:1,craynetwork:1", "none"]),
    ("--gpus=", &["1", "v100:4", "20"]),
    ("--gpus-per-node=", &["2"]),
    ("--gpus-per-task=", &["1"]),
    ("--cpus-per-gpu=", &["4"]),
    ("-L ", &["SCRATCH", "matlab:2", "SCRATCH:1,project"]),
    ("-J ", &["test-1", "'two words'", "größe"]),
    ("--comment=", &["x", "'\"jobweir\":{}'"]),
    ("--reservation=", &["myres"]),
    ("--nice", &["", "=5"]),
    ("--exclusive", &["", "=user"]),
    ("--", &["oversubscribe", "requeue", "no-requeue", "hold", "overcommit", "contiguous", "spread-job"]),
    ("-w ", &["hsw0001", "'hsw[0003,0001-0002]'"]),
    ("-x ", &["'knl[0001-0004]'"]),
    ("-d ", &["singleton"]),
    ("-o ", &["out.%j", "/tmp/out"]),
    ("-e ", &["err"]),
    ("-D ", &["/tmp", "sub/../dir"]),
    ("--mail-user=", &["someone"]),
    ("--wckey=", &["Key"]),
    ("--delay-boot=", &["10"]),
    ("--deadline=", &["2100-01-01"]),
    ("-a ", &["1-3", "0-8:2%2"]),
];

#[rustfmt::skip]
const UPDATES: &[(&str, &[&str])] = &[
    ("qos=", &["regular", "debug", "premium", "shared", "Regular"]),
    ("Partition=", &["regular", "debug", "shared", "regular,regularx"]),
    ("Account=", &["m1", "m2", "M2"]),
    ("NumNodes=", &["1", "3", "80", "600", "1500", "2-4", "1400-1400"]),
    ("NumNodes=", &["2-2", "20-20", "2000-2000"]),
    ("NumTasks=", &["2", "64"]),
    ("NumCPUs=", &["4", "50000"]),
    ("CPUsPerTask=", &["1", "4", "40"]),
    ("MinCPUsNode=", &["2"]),
    ("TimeLimit=", &["3", "20", "45", "2:00:00"]),
    ("TimeMin=", &["1"]),
    ("Features=", &["knl", "haswell", ""]),
    ("Gres=", &["craynetwork:2", "craynetwork:0", "gpu:1", ""]),
    ("Licenses=", &["matlab:1", ""]),
    ("MinMemoryNode=", &["2048"]),
    ("MinMemoryCPU=", &["200"]),
    ("Prefer=", &["knl"]),
    ("TasksPerNode=", &["2"]),
    ("OverSubscribe=", &["yes", "no"]),
    ("DelayBoot=", &["5"]),
    ("MailUser=", &["other"]),
    ("Name=", &["test-2", "other"]),
    ("Comment=", &["y", ""]),
    ("Nice=", &["7"]),
    ("Requeue=", &["0", "1"]),
    ("ReqNodeList=", &["hsw[0001-0002]", ""]),
    ("ExcNodeList=", &["knl0009"]),
    ("StdOut=", &["/tmp/other"]),
    ("WorkDir=", &["/tmp"]),
    ("Dependency=", &["singleton", ""]),
];

/// Reads and writes many fields, and tells the derived ones in its messages.
const BUSY: &str = r#"
architectures: {haswell: {CpusPerNode: 64}, knl: {CpusPerNode: 272}}
defaults: {TimeLimit: 15, Gres: "craynetwork:1"}
preprocess:
  - Label: derived
    Apply:
      Warn: >-
        ${Nodes}-${NodesUpTo} nodes, ${Tasks} tasks, ${Cpus} CPUs, ${CpusPerNode} a node, ${Gpus} GPUs,
        ${GpusPerNode} a node, ${MemoryPerNode} MB, ${Arch}, ${AccountAncestor}, ${Qos}, ${Partition};
        was ${RecordAccount} ${RecordQos} ${RecordPartition} ${RecordTimeLimit} ${RecordFeatures} ${RecordGres}
  - {Label: trials, MatchingCriteria: {NameGlob: "test*"}, Apply: {CapTimeLimit: 10, ExecutionNice: 50}}
  - {Label: scratch, MatchingCriteria: {WorkDirUnder: /tmp}, Apply: {AddLicenses: SCRATCH}}
  - {Label: licensed, MatchingCriteria: {Licenses: matlab}, Apply: {DefaultMemory: 8G, ExecutionRequeue: false}}
  - {Label: logs, MatchingCriteria: {DependencySpecified: true}, Apply: {DefaultOutput: "/tmp/${User}.out"}}
  - {Label: placed, MatchingCriteria: {NodeListSpecified: true}, Apply: {DefaultArch: haswell}}
queues:
  gpu:
    MatchingCriteria: {MinGpus: 1}
    Requirements: {RequireMaxGpus: 16}
    Apply: {ExecutionPartition: gpu, ExecutionQos: regular_1, CapTimeLimit: 4h}
    EvaluationPriority: 4
  large:
    MatchingCriteria: [{MinNodes: 500}, {MinCpus: 4000}]
    Requirements: {RequireMaxMemoryPerNode: 80G}
    Apply: {ExecutionPartition: regularx, ExecutionQos: regular_0, DefaultArch: knl, ExecutionSiteFactor: "${Nodes}"}
    EvaluationPriority: 3
  small:
    MatchingCriteria: {MaxNodes: 1, Exclusive: false, MaxCpus: 32}
    Apply: {ExecutionPartition: shared, ExecutionQos: shared, CapCpusPerTask: 8, DefaultMemoryPerCpu: 500}
    EvaluationPriority: 2
  other:
    Apply: {ExecutionPartition: regular, ExecutionQos: regular_1, CapNodes: 64, CapTimeLimit: "${PartitionMaxTime}"}
postprocess:
  - {Label: funding, MatchingCriteria: {AccountAncestor: fundingb}, Apply: {DefaultComment: "${Account}/${Qos}"}}
  - {Label: arrays, MatchingCriteria: {ArraySpecified: true}, Apply: {FloorNice: 20}}
"#;

fn words(table: &'static [(&str, &[&str])], most: usize) -> impl Strategy<Value = String> + use<> {
    // The options at the top decide the most, so they are drawn more often.
    let row = prop_oneof![select(table), select(&table[..table.len() / 3])];
    let word =
        row.prop_flat_map(|(name, values)| select(values).prop_map(move |value| format!("{name}{value}")));
    vec(word, 1..=most).prop_map(|words| words.join(" "))
}

fn stories() -> impl Strategy<Value = Story> {
    let operands = select(&["job.sh", "job.sh a 'b c'", "directives.sh", "--wrap=true"][..]);
    let plain = (words(OPTIONS, 5), vec(words(UPDATES, 2), 0..=4));
    let heterogeneous = (vec(words(OPTIONS, 3), 2..=3).prop_map(|parts| parts.join(" : ")), Just(Vec::new()));
    let job = prop_oneof![9 => plain, 1 => heterogeneous];
    (select(&["alice", "alice", "bob"][..]), select(&[false, false, true][..]), job, operands).prop_map(
        |(user, by_operator, (options, updates), operands)| Story {
            user,
            line: format!("{options} {operands}"),
            updates,
            actor: if by_operator { "oper" } else { user },
        },
    )
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn tell_stories(controller: &Controller) {
    controller
        .write("work/directives.sh", "#!/bin/sh\n#SBATCH -q regular --time=20\n#SBATCH -J scripted\ntrue\n");
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(setting("JOBWEIR_SEED", 1)), ..Config::default() });
    let count = setting("JOBWEIR_STORIES", 50);
    let (mut accepted, mut refused, mut updated, mut differences) = (0, 0, 0, 0);
    for _ in 0..count {
        let story = stories().new_tree(&mut runner).unwrap().current();
        // One run reports every difference.
        let told =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| story.tell(controller, |_, _, _| ())));
        match told {
            Ok(steps) => {
                accepted += u64::from(steps[0].client.status == 0);
                refused += u64::from(steps.iter().any(|step| !step.is_accepted()));
                updated += u64::from(steps[1..].iter().any(|step| step.client.status == 0));
            }
            Err(_) => differences += 1,
        }
        controller.cancel_all();
    }
    assert_eq!(differences, 0, "of {count} stories");
    assert!(accepted >= count / 4 && updated >= count / 10 && refused > 0, "{accepted} {updated} {refused}");
}

#[test]
#[ignore = "needs real Slurm"]
fn explain_agrees_under_cori() {
    on_both(|controller| {
        cori_cluster::enforce(controller);
        tell_stories(controller);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn explain_agrees_under_a_policy_that_touches_many_fields() {
    on_both(|controller| {
        cori_cluster::furnish(controller);
        controller.enforce(BUSY);
        tell_stories(controller);
    });
}
