//! No write leaves a job that Slurm would reject without a reason.

use jobweir_policy::decide;

use crate::site::{Queued, check, check_rules, outcome, policy, rule, submission};

#[test]
fn the_shortest_time_stays_within_the_limit() {
    check_rules(&[
        ("Apply: {CapTimeLimit: 30}", "TimeLimit=120 TimeMin=60", "TimeLimit=30 TimeMin=30"),
        ("Apply: {CapTimeLimit: 30}", "TimeLimit=120 TimeMin=20", "TimeLimit=30"),
        ("Apply: {DefaultTimeLimit: 30}", "TimeMin=60", "TimeLimit=30 TimeMin=30"),
        ("Apply: {ExecutionTimeMin: 90}", "TimeLimit=40", "TimeMin=40"),
        ("Apply: {ExecutionTimeMin: 90}", "", "TimeMin=60"),
        ("Apply: [{CapTimeLimit: 30}, {FloorTimeLimit: 90}]", "TimeLimit=120 TimeMin=60", "TimeLimit=90"),
        ("Apply: {CapTimeLimit: 30}", "TimeLimit=10 TimeMin=20", ""),
    ]);
}

#[test]
fn it_follows_the_limit_through_updates() {
    let policy = rule("MatchingCriteria: {Qos: debug}, Apply: {CapTimeLimit: 30}");
    let mut job = Queued::submit(&policy, "TimeLimit=120 TimeMin=60");
    assert_eq!(job.writes("Qos=debug"), "TimeLimit=30 TimeMin=30");
    assert_eq!(job.writes("Qos=normal"), "TimeLimit=120 TimeMin=60");

    let policy = rule("MatchingCriteria: {Event: submit}, Apply: {CapTimeLimit: 30}");
    assert_eq!(Queued::submit(&policy, "TimeLimit=120 TimeMin=60").writes("TimeLimit=40"), "");
}

#[test]
fn a_time_that_the_policy_gives_must_fit_the_deadline() {
    check_rules(&[
        ("Apply: {FloorTimeLimit: 60}", "TimeLimit=5 Deadline=3599", "refused"),
        ("Apply: {FloorTimeLimit: 60}", "TimeLimit=5 Deadline=3600", "TimeLimit=60"),
        ("Apply: {FloorTimeLimit: 60}", "TimeLimit=5 TimeMin=5 Deadline=600", "TimeLimit=60"),
        ("Apply: {FloorTimeLimit: 60}", "TimeLimit=90 Deadline=600", ""),
        ("Apply: {DefaultTimeLimit: 60}", "Deadline=600", "refused"),
        ("Apply: {ExecutionDeadline: '${Now + 600}'}", "TimeLimit=11", "refused"),
    ]);
}

#[test]
fn a_range_of_nodes_is_not_left_upside_down() {
    check_rules(&[
        ("Apply: {CapNodesUpTo: 2}", "Nodes=4 NodesUpTo=8", "refused"),
        ("Apply: {CapNodesUpTo: 4}", "Nodes=4 NodesUpTo=8", "NodesUpTo=4"),
    ]);
}

#[test]
fn options_per_gpu_are_written_only_for_a_job_with_gpus() {
    check_rules(&[
        ("Apply: {DefaultCpusPerGpu: 4}", "Gres=nic:1", ""),
        ("Apply: {DefaultCpusPerGpu: 4}", "GresPerJob=gpu:1", "CpusPerGpu=4"),
        ("Apply: [{DefaultCpusPerGpu: 4}, {AddGres: gpu}]", "", "CpusPerGpu=4 Gres=gpu"),
        ("Apply: {DefaultMemoryPerGpu: 100}", "", ""),
        ("Apply: {DefaultMemoryPerGpu: 100}", "Memory=5", ""),
        ("Apply: {ExecutionMemoryPerGpu: 100}", "Memory=5", "refused"),
    ]);
}

#[test]
fn the_first_component_holds_the_licences_of_the_later_ones() {
    let cases = [
        (["FirstLicenses=x:2"], ""),
        (["FirstLicenses=y,x:3"], ""),
        (["FirstLicenses=x"], "refused"),
        (["FirstLicenses=x:0"], "refused"),
        ([""], "refused"),
    ];
    let policy = rule("Apply: {AddLicenses: 'x:2'}");
    check(&cases, |[first]| outcome(&decide(&policy, &submission(&format!("LaterComponent=true {first}")))));
}

#[test]
fn licences_per_task_are_counted_as_slurm_multiplies_them() {
    let cases = [
        (["GresPerTask=license/x:2"], "2"),
        (["GresPerTask=license/x:2 Nodes=4"], "2"),
        (["GresPerTask=gpu=1,license/x=2 Tasks=3 Licenses=x"], "7"),
        (["GresPerTask=license/x TasksPerNode=3 Nodes=2 NodesUpTo=9"], "6"),
        (["GresPerTask=license/x TasksPerNode=3"], "3"),
        (["GresPerTask=license/x:5,license/x:1"], "6"),
        (["GresPerTask=license/xy Tasks=3"], "0"),
    ];
    let policy = rule("Apply: {ExecutionComment: '${Licenses[x]}'}");
    check(&cases, |[job]| outcome(&decide(&policy, &submission(job))).replace("Comment=", ""));
}

#[test]
fn no_test_or_edit_misses_a_licence_per_task() {
    let job = "GresPerTask=license/x:2";
    check_rules(&[
        ("MatchingCriteria: {Licenses: [y, x]}, Apply: {ExecutionQos: q}", job, "Qos=q"),
        ("MatchingCriteria: {AskedLicenses: x}, Apply: {ExecutionQos: q}", job, "Qos=q"),
        ("MatchingCriteria: {Licenses: [y, None]}, Apply: {ExecutionQos: q}", job, ""),
        ("Requirements: {'RequireMaxLicenses[x]': 2}", job, ""),
        ("Requirements: {'RequireMaxLicenses[x]': 1}", job, "refused"),
        ("Requirements: {'RequireMaxLicenses[x]': 1}", "GresPerTask=licensex:2", "refused"),
        ("MatchingCriteria: {LicensesGlob: 'x*'}, Apply: {ExecutionQos: q}", job, "refused"),
        ("Apply: {RemoveLicenses: x}", job, "refused"),
        ("Apply: {RemoveLicenses: y}", job, ""),
        ("Apply: {ExecutionLicenses: None}", job, "refused"),
        ("Apply: {AddLicenses: y}", job, "Licenses=y"),
    ]);
}

#[test]
fn the_licenses_section_sees_them() {
    let cases = [
        (["GresPerTask=license/fs WorkDir=/fs"], ""),
        (["GresPerTask=license/down"], "Hold=true"),
        (["GresPerTask=license/other"], "refused"),
        (["GresPerTask=license/old"], "refused"),
    ];
    let policy = policy("licenses: {fs: {Paths: /fs, Aliases: old}, down: {Down: hold}}");
    check(&cases, |[job]| outcome(&decide(&policy, &submission(job))));
}
