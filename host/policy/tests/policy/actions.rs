//! Each action, on each kind of field.

use jobweir_policy::{Field, decide};

use crate::site::{check, outcome, rule, submission};

/// Each case is the keys of `Apply` and a job, and the outcome.
#[track_caller]
fn check_actions(cases: &[([&str; 2], &str)]) {
    check(cases, |[apply, job]| outcome(&decide(&rule(&format!("Apply: {{{apply}}}")), &submission(job))));
}

#[test]
fn execution_sets_and_default_fills_in() {
    check_actions(&[
        (["ExecutionQos: low", "Qos=high"], "Qos=low"),
        (["ExecutionQos: None", "Qos=high"], "Qos="),
        (["ExecutionPartition: [a, b]", ""], "Partition=a,b"),
        (["ExecutionHold: true, ExecutionRequeue: false", ""], "Hold=true Requeue=false"),
        (["DefaultQos: low", "Qos=high"], ""),
        (["DefaultQos: low, DefaultTimeLimit: 5, DefaultTasks: 2", "Qos="], "Qos=low Tasks=2 TimeLimit=5"),
        (["DefaultRequeue: true", "Requeue=false"], ""),
        (["DefaultName: '${Comment}'", "Name=x"], ""),
    ]);
}

#[test]
fn actions_run_in_order_and_see_the_writes_before_them() {
    check_actions(&[
        (["ExecutionName: a, ExecutionComment: '${Name}'", "Name=x"], "Comment=a Name=a"),
        (["ExecutionComment: '${Name}', ExecutionName: a", "Name=x"], "Comment=x Name=a"),
        (
            ["ExecutionPartition: short, ExecutionTimeLimit: '${PartitionMaxTime}'", ""],
            "Partition=short TimeLimit=30",
        ),
        (["ExecutionName: a, Reject: no", ""], "refused"),
    ]);
}

#[test]
fn add_and_remove_never_double_a_member() {
    check_actions(&[
        (["AddPartition: [a, b]", "Partition=b,c"], "Partition=b,c,a"),
        (["AddPartition: a", ""], "Partition=a"),
        (["AddQos: LOW", "Qos=low"], ""),
        (["RemovePartition: a", "Partition=a,b"], "Partition=b"),
        (["RemovePartition: a", "Partition=a"], "Partition="),
        (["RemovePartition: batch", ""], ""),
        (["AddExcludeNodes: 'n[1-4]'", "ExcludeNodes=n2"], "ExcludeNodes=n2,n[1,3-4]"),
        (["RemoveNodeList: n02", "NodeList=n[01-04]"], "NodeList=n[01,03-04]"),
    ]);
}

#[test]
fn resources_are_written_by_name() {
    check_actions(&[
        (["ExecutionGres: 'craynetwork:0'", "Gres=gpu:2,craynetwork:4"], "Gres=gpu:2,craynetwork:0"),
        (["ExecutionGres: 'gpu:1'", "Gres=gpu:v100:2"], "Gres=gpu:1"),
        (["ExecutionComment: '${Gres[gpu]}'", "Gres=gpu:7,gpu:1"], "Comment=1"),
        (["ExecutionComment: '${Licenses[a]}'", "Licenses=a:7,a:1"], "Comment=8"),
        (["ExecutionGres: 'gpu:1'", "Gres=gpu:7,gpu:1"], ""),
        (["AddLicenses: 'a:2'", "Licenses=a:0,b"], "Licenses=b,a:2"),
        (["DefaultLicenses: 'a:2'", "Licenses=a:0"], "Licenses=a:2"),
        (["AddLicenses: 'a:2'", "Licenses=a:0,a:1"], ""),
        (["DefaultGres: 'craynetwork:1'", "Gres=craynetwork:0"], ""),
        (["ExecutionGres: None", "Gres=gpu:2"], "Gres="),
        (["DefaultGres: 'nic:1'", "Gres=gpu:2"], "Gres=gpu:2,nic:1"),
        (["DefaultGres: 'gpu:1'", "Gres=gpu:v100:2"], ""),
        (["AddLicenses: [a, b]", "Licenses=a:0"], "Licenses=a,b"),
        (["RemoveLicenses: a", "Licenses=a:2,b,a"], "Licenses=b"),
        (["AddGresPerJob: 'prio:${Cpus}'", "Tasks=4"], "GresPerJob=prio:4"),
    ]);
}

#[test]
fn features_keep_their_meaning() {
    check_actions(&[
        (["AddFeatures: x", "Features=a|b"], "Features=(a|b)&x"),
        (["AddFeatures: x", "Features=a|x"], "Features=(a|x)&x"),
        (["AddFeatures: x", "Features=x,a"], ""),
        (["AddFeatures: x", "Features=[a|b]"], "Features=[a|b]&x"),
        (["AddFeatures: 'a|b'", "Features=x"], "Features=x&(a|b)"),
        (["ExecutionFeatures: [c, 'a|b']", ""], "Features=c&(a|b)"),
        (["RemoveFeatures: a", "Features=(a|b)&c"], "Features=(b)&c"),
        (["RemoveFeatures: a", "Features=[(a)*2&b*1]"], "Features=[b*1]"),
        (["ExecutionArch: haswell", "Features=knl,quad"], "Features=quad&haswell"),
        (["ExecutionArch: haswell", "Features=knl|haswell"], "Features=haswell"),
        (["ExecutionArch: knl", "Features=knl,quad"], ""),
        (["ExecutionArch: None", "Features=knl"], "Features="),
        (["DefaultArch: haswell", "Features=knl"], ""),
    ]);
}

#[test]
fn cap_and_floor_act_where_the_bound_fails() {
    check_actions(&[
        (["CapTimeLimit: 4h", "TimeLimit=241"], "TimeLimit=240"),
        (["CapTimeLimit: 4h", "TimeLimit=unlimited"], "TimeLimit=240"),
        (["CapTimeLimit: 4h", ""], ""),
        (["CapTimeLimit: 4h", "Partition=open"], "TimeLimit=240"),
        (["CapMemory: 1G", ""], ""),
        (["FloorMemory: 1G", ""], "Memory=1024"),
        (["FloorMemory: 1G", "Memory=all"], ""),
        (["ExecutionNodes: 3", "Nodes=2 NodesUpTo=8"], "Nodes=3 NodesUpTo=3"),
        (["CapNodes: 4", "Nodes=2 NodesUpTo=8"], "NodesUpTo=4"),
        (["FloorNodes: 4", "Nodes=2 NodesUpTo=8"], "Nodes=4"),
        (["FloorNodes: 4", "Nodes=2 NodesUpTo=3"], "Nodes=4 NodesUpTo=4"),
    ]);
}

#[test]
fn alternatives_displace_each_other() {
    check_actions(&[
        (["ExecutionMemory: 1G", "MemoryPerCpu=5"], "Memory=1024 MemoryPerCpu="),
        (["DefaultMemory: 1G, FloorMemory: 1G, CapMemoryPerCpu: 1", "MemoryPerGpu=5"], ""),
        (["ExecutionOversubscribe: true", "Exclusive=true"], "Exclusive= Oversubscribe=true"),
        (["ExecutionExclusive: false", "Exclusive=true"], "Exclusive="),
        (["DefaultExclusive: true", "Oversubscribe=true"], ""),
    ]);
    let clears = |apply: &str| {
        let decision = decide(&rule(&format!("Apply: {{{apply}}}")), &submission("ExclusiveMode=user"));
        let is_written = decision.writes.iter().any(|write| write.field == Field::ExclusiveMode);
        is_written && decision.job.get(Field::ExclusiveMode).is_none()
    };
    assert!(["true", "false", "None"].iter().all(|value| clears(&format!("ExecutionExclusive: {value}"))));
    assert!(clears("ExecutionOversubscribe: true") && clears("DefaultExclusive: true"));
    assert!(!clears("ExecutionOversubscribe: false") && !clears("DefaultExclusive: false"));
}

#[test]
fn the_account_is_appended_to_this_bodys_qos() {
    check_actions(&[
        (["ExecutionQos: special, ExecutionQosAppendAccount: true", "Account=M2"], "Qos=special_m2"),
        (["ExecutionQosAppendAccount: true, ExecutionQos: special", ""], "Qos=special_m1"),
        (["ExecutionQos: special, ExecutionQosAppendAccount: false", ""], "Qos=special"),
    ]);
}

#[test]
fn only_warn_speaks_to_an_accepted_job() {
    assert!(decide(&rule("Apply: {ExecutionQos: low}"), &submission("")).messages.is_empty());
    let warned = rule("Apply: [{Warn: one}, {Warn: two}, {Warn: one}]");
    assert_eq!(decide(&warned, &submission("")).messages, ["one", "two"]);
}

#[test]
fn fields_are_unset_before_others_are_set() {
    let decision = decide(&rule("Apply: {ExecutionMemory: 1G}"), &submission("MemoryPerCpu=5"));
    let fields: Vec<_> = decision.writes.iter().map(|write| write.field).collect();
    assert_eq!(fields, [Field::MemoryPerCpu, Field::Memory]);
}
