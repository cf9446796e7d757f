//! The values that are worked out from a job.

use jobweir_policy::decide;

use crate::site::{check, check_criteria, check_rules, matches, rule, submission, without_facts};

/// Each case is some fields and a job, and the fields' values.
#[track_caller]
fn check_values(cases: &[([&str; 2], &str)]) {
    check(cases, |[fields, job]| {
        let message = fields.split(' ').map(|field| format!("${{{field}}}")).collect::<Vec<_>>().join(" ");
        decide(&rule(&format!("Apply: {{Warn: '{message}'}}")), &submission(job)).messages.concat()
    });
}

#[test]
fn missing_sizes_are_estimated_but_not_set() {
    check_values(&[
        (["Nodes Tasks CpusPerTask", ""], "1 1 1"),
        (["Nodes", "NodeList=n[1-3],m1,n2"], "4"),
        (["Nodes", "Tasks=9 TasksPerNode=4"], "3"),
        (["Nodes", "Tasks=33"], "2"),
        (["Nodes", "Tasks=33 CpusPerTask=2 Features=haswell"], "2"),
        (["Nodes", "Tasks=33 Partition=open"], "1"),
        (["Nodes", "Tasks=330 Nodes=2"], "2"),
        (["Tasks", "Nodes=3 TasksPerNode=4"], "12"),
        (["Tasks", "Nodes=3"], "3"),
        (["AskedNodes AskedTasks", ""], "none none"),
    ]);
    check_criteria(&[
        ("Nodes: None, Tasks: None, CpusPerTaskSpecified: false, CpusSpecified: false", &[""], &[]),
        ("CpusSpecified: true", &["Tasks=2", "CpusPerTask=2"], &[]),
        ("MemoryPerNodeSpecified: true", &["MemoryPerCpu=1G"], &[""]),
    ]);
}

#[test]
fn a_range_is_kept_from_the_sizes_that_a_rule_rejects() {
    let range = "Nodes=2 NodesUpTo=4 Gres=gpu:1";
    check_rules(&[
        (
            "MatchingCriteria: {MinNodes: 2, MaxNodes: 4, NodesUpTo: 4, MaxGpus: 4}, Apply: {Reject: no}",
            range,
            "refused",
        ),
        ("MatchingCriteria: {Nodes: 2}, Apply: {Reject: no}", range, "Nodes=3"),
        ("MatchingCriteria: {MinGpus: 4}, Apply: {Reject: no}", range, "NodesUpTo=3"),
        (
            "MatchingCriteria: [{MaxCpus: 2}, {MinTasks: 4}], Apply: {Reject: no}",
            range,
            "Nodes=3 NodesUpTo=3",
        ),
        ("MatchingCriteria: {NodesUpTo: 3}, Apply: {Reject: no}", "Nodes=3", "refused"),
    ]);
}

#[test]
fn cpus_count_every_way_to_ask() {
    check_values(&[
        (["Cpus CpusPerNode", "Nodes=2 Tasks=5 CpusPerTask=3"], "15 9"),
        (["Cpus CpusPerNode", "Nodes=2 TasksPerNode=4 CpusPerTask=2"], "16 8"),
        (["Cpus CpusPerNode", "Nodes=2 Gres=gpu:2 CpusPerGpu=6"], "24 12"),
        (["Cpus CpusPerNode", "CpusPerGpu=6"], "1 1"),
        (["Cpus CpusPerNode", "Nodes=2 CpusAtLeast=41"], "41 21"),
        (["CpusPerNode", "CpusPerNodeAtLeast=20"], "20"),
    ]);
}

#[test]
fn gpus_count_every_way_to_ask() {
    check_values(&[
        (["Gpus GpusPerNode GpusPerJob", ""], "0 0 none"),
        (["Gpus GpusPerNode", "Nodes=2 Gres=gpu"], "2 1"),
        (["Gpus GpusPerNode", "Gres=gres:gpu:2,gres/gpu:a100:1,gpu:v100,gpu=2"], "4 4"),
        (["Gpus GpusPerNode GpusPerJob", "Nodes=2 GresPerJob=gpu:5"], "5 3 5"),
        (["Gpus GpusPerNode", "Nodes=2 Tasks=4 GresPerTask=gpu:2"], "8 4"),
        (["Gpus GpusPerNode", "Nodes=2 SocketsPerNode=2 GresPerSocket=gpu:2"], "8 4"),
        (["Gpus", "Tasks=8 TasksPerGpu=2"], "4"),
        (["Gpus GpuType", "Gres=gpu:1g.5gb,gpu:a100:0 GresPerTask=gpu:v100:1"], "1 1g.5gb,v100"),
    ]);
}

#[test]
fn memory_is_scaled_to_one_node() {
    check_values(&[
        (["MemoryPerNode", ""], "none"),
        (["MemoryPerNode", "Memory=2G"], "2048"),
        (["MemoryPerNode", "MemoryPerCpu=100 TasksPerNode=4 CpusPerTask=2"], "800"),
        (["MemoryPerNode", "MemoryPerGpu=100 Gres=gpu:3"], "300"),
        (["MemoryPerNode", "MemoryPerCpu=all CpusPerTask=2"], "all"),
    ]);
}

#[test]
fn the_architecture_is_the_one_that_the_features_demand() {
    check_values(&[
        (["Arch", "Features=knl,quad"], "knl"),
        (["Arch", "Features=(a|b)&knl"], "knl"),
        (["Arch", "Features=knl|haswell"], "none"),
        (["Arch", "Features=knl|a"], "none"),
        (["Arch", "Features=knl&haswell"], "none"),
        (["CpuPerNodeFraction", "CpusPerTask=68 Features=knl"], "0.25"),
        (["CpuPerNodeFraction", "CpusPerTask=32"], "0.5"),
    ]);
    let half = "Requirements: {RequireMaxCpuPerNodeFraction: 0.5}, Apply: {ExecutionArch: haswell}";
    let captured = "MatchingCriteria: {NameRegexMatch: '(%a+)'},
      Requirements: {RequireMaxCpuPerNodeFraction: 0.5}, Apply: {ExecutionArch: '${1}'}";
    check_rules(&[
        (half, "CpusPerTask=33 Features=knl", "refused"),
        (half, "CpusPerTask=32 Features=knl", "Features=haswell"),
        (captured, "CpusPerTask=136 Name=knl", "Features=knl"),
    ]);
}

#[test]
fn the_clusters_facts_are_fields() {
    check_values(&[
        (["PartitionMaxTime PartitionCpusPerNode", "Partition=short"], "30 16"),
        (["PartitionMaxTime PartitionCpusPerNode", "Partition=open"], "unlimited none"),
        (["PartitionMaxTime", "Partition=unknown"], "none"),
        (["AccountAncestor Groups", ""], "m1,physics,science hpc,staff"),
    ]);
    for (now, left) in [(0, "120"), (7150, "0"), (8000, "0"), (9000, "unlimited")] {
        let mut input = submission("");
        input.now = now;
        assert!(matches(&format!("TimeUntilMaintenance: {left}"), &input), "at {now}");
    }
    assert!(matches("Cluster: None, Groups: None", &without_facts("")));
}

#[test]
fn a_script_without_arguments_has_a_count_of_zero() {
    check_criteria(&[(
        "ArgumentCount: 0, ArgumentCountSpecified: false, Holds: ArgumentCount < 1",
        &[""],
        &["ArgumentCount=1"],
    )]);
}

#[test]
fn derived_values_follow_the_policys_writes() {
    check_rules(&[
        (
            "Apply: {ExecutionGres: 'gpu:2', ExecutionNodes: 3, ExecutionName: '${Gpus}'}",
            "",
            "Gres=gpu:2 Name=6 Nodes=3 NodesUpTo=3",
        ),
        (
            "Apply: {CapCpusPerTask: 8, ExecutionName: '${CpusPerNode}'}",
            "CpusPerTask=36 CpusPerNodeAtLeast=36",
            "CpusPerTask=8 Name=8",
        ),
    ]);
}

#[test]
fn zeros_and_overflow_hide_no_size() {
    check_criteria(&[
        ("MaxGpus: 4", &[], &["Nodes=0 NodesUpTo=0 Gres=gpu:8", "SocketsPerNode=0 GresPerSocket=gpu:8"]),
        ("MaxCpus: 32", &[], &["Nodes=4 TasksPerNode=0 CpusPerTask=16", "Tasks=64 CpusPerTask=0"]),
        ("MaxNodes: 4", &["Nodes=0"], &["Nodes=0 NodesUpTo=0 Tasks=5000"]),
        ("MinNodes: 1", &[], &["Nodes=0"]),
        ("MaxGpus: 4", &[], &["Nodes=4294967293 Gres=gpu:4096p"]),
        ("MaxMemoryPerNode: 1T", &[], &["MemoryPerCpu=4611686018427387904 CpusPerTask=4"]),
    ]);
}
