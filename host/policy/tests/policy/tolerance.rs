//! An update that worsens nothing is accepted, also for a job that is past a rule or has no note.

use jobweir_policy::{Record, decide};

use crate::site::{Queued, check, job, policy, submission};
use crate::updates::{QUEUES, check_chains};

const BOUNDS: &str = "
exempt: {ActorIsAdmin: true}
preprocess: {Requirements: {RequireMaxTimeLimit: 600, RequireMaxNodes: 8}}";

/// Each case is the record of a job that was queued before the policy, an update and what that is given.
#[track_caller]
fn check_older(sections: &str, cases: &[([&str; 2], &str)]) {
    let policy = policy(sections);
    check(cases, |[fields, update]| {
        let record =
            Record::new(job(&format!("Account=m1 Partition=batch Nodes=1 TimeLimit=60 {fields}")), false);
        Queued { policy: &policy, input: submission(""), record }.writes(update)
    });
}

#[test]
fn a_job_that_is_past_a_bound_may_shrink_but_not_grow() {
    check_older(
        BOUNDS,
        &[
            (["Nodes=20", "Nodes=19"], ""),
            (["Nodes=20", "TimeLimit=10"], ""),
            (["Nodes=20", "Partition=open"], ""),
            (["Nodes=20", "Nodes=21"], "refused"),
            (["Nodes=20", "Nodes=10 TimeLimit=601"], "refused"),
            (["TimeLimit=900", "Nodes=8"], ""),
            (["TimeLimit=900", "Nodes=9 TimeLimit=700"], "refused"),
        ],
    );
}

#[test]
fn what_was_given_up_is_not_given_back() {
    check_chains(
        BOUNDS,
        &[
            (["; root: Nodes=20; Nodes=12"], ""),
            (["; root: Nodes=20; Nodes=12; Nodes=13"], "refused"),
            (["; root: Nodes=20; Nodes=2; Nodes=9"], "refused"),
        ],
    );
}

#[test]
fn a_grant_waives_only_the_requirement_that_it_breaks() {
    check_chains(
        "exempt: {ActorIsAdmin: true}\npreprocess: {Requirements: {RequireMinNodes: 4, RequireMaxTimeLimit: 120}}",
        &[(["Tasks=24; root: TimeLimit=230; Nodes=2 NodesUpTo=2"], "refused")],
    );
}

#[test]
fn an_administrators_grant_outlasts_the_owners_updates() {
    check_chains(
        "exempt: {ActorIsAdmin: true}\npreprocess: {Apply: {CapTimeLimit: 600, CapNodes: 8}}",
        &[
            (["TimeLimit=600 Nodes=4; root: TimeLimit=900; Nodes=2"], ""),
            (["TimeLimit=600 Nodes=4; root: TimeLimit=900; Nodes=2; Nodes=3"], ""),
            (["TimeLimit=600 Nodes=4; root: TimeLimit=900; TimeLimit=800"], ""),
            (["TimeLimit=600 Nodes=4; root: TimeLimit=900; TimeLimit=800; TimeLimit=900"], "TimeLimit="),
            (["TimeLimit=600 Nodes=4; root: TimeLimit=900; Nodes=20"], "Nodes=8 NodesUpTo=8"),
        ],
    );
}

#[test]
fn a_job_without_a_note_is_judged_in_the_queue_that_writes_its_qos() {
    check_chains(
        QUEUES,
        &[
            (["Qos=regular; forget; Nodes=100"], "Qos=regular_0 Reservation=big SiteFactor=5"),
            (["Qos=regular; forget; Partition=gpu"], ""),
            (["Qos=regular; forget; Qos=regular_0"], "refused"),
            (["Qos=debug; forget; Nodes=5"], "refused"),
        ],
    );
}

#[test]
fn a_job_that_no_queue_would_have_written_may_shrink_or_join_one() {
    let record = "Qos=old Nodes=5 Gres=nic:1";
    check_older(
        QUEUES,
        &[
            ([record, "Nodes=4"], ""),
            ([record, "TimeLimit=10"], ""),
            ([record, "Nodes=6"], "refused"),
            ([record, "Qos=debug"], "refused"),
            ([record, "Qos=regular"], "Qos=regular_1"),
            (["Qos=regular_0 Nodes=5 Gres=nic:1", "Nodes=4"], "Qos=regular_1"),
        ],
    );
}

#[test]
fn a_job_whose_script_is_forgotten_may_not_grow_past_what_the_script_decided() {
    check_chains(
        "preprocess: {MatchingCriteria: {ScriptRegexMatch: small}, Requirements: {RequireMaxNodes: 4}}",
        &[
            (["Script=large Nodes=3; Nodes=5"], ""),
            (["Script=small Nodes=3; forget; Nodes=5"], "refused"),
            (["Script=small Nodes=3; forget; Nodes=2"], ""),
            (["Script=small Nodes=3; forget; Nodes=2; Nodes=5"], "refused"),
        ],
    );
}

#[test]
fn an_older_job_gets_the_partition_of_the_queue_that_judges_it() {
    check_older(
        "queues:
  large: {MatchingCriteria: {MinNodes: 4}, Apply: {ExecutionPartition: open}, EvaluationPriority: 1}
  small: {Apply: {ExecutionPartition: batch}}",
        &[
            (["Partition=open Nodes=4", "Nodes=5"], ""),
            (["Partition=open", "Nodes=2"], "Partition=batch"),
            (["Partition=open Nodes=1 NodesUpTo=6", "Nodes=1 NodesUpTo=5"], "NodesUpTo=3 Partition=batch"),
        ],
    );
}

#[test]
fn the_tasks_that_slurm_counted_for_the_low_end_of_a_range_do_not_bound_it() {
    let record = "NodesUpTo=4 Tasks=1 TasksPerNode=1 CpusPerTask=8 CpusPerNodeAtLeast=8";
    check_older(
        "preprocess: {MatchingCriteria: {Qos: small}, Requirements: {RequireMaxCpus: 16}}",
        &[([record, "Qos=small"], "NodesUpTo=2")],
    );
}

#[test]
fn a_site_can_turn_the_note_off() {
    let sections = format!("settings: {{Note: false}}{QUEUES}");
    assert!(decide(&policy(&sections), &submission("Qos=regular")).note.is_none());
    check_chains(
        &sections,
        &[
            (["Qos=regular; Nodes=100"], "Qos=regular_0 Reservation=big SiteFactor=5"),
            (["Qos=regular Nodes=100; Nodes=2"], "Qos=regular_1"),
            (["Qos=debug; Nodes=5"], "refused"),
        ],
    );
}

#[test]
fn a_job_whose_record_tells_all_gets_no_note() {
    assert!(decide(&policy(BOUNDS), &submission("Nodes=2 NodesUpTo=2 TimeLimit=10")).note.is_none());
}

#[test]
fn a_default_that_slurm_filled_in_is_the_records_and_not_todays() {
    check_chains(
        "defaults: {Comment: x}\npreprocess: {MatchingCriteria: {Partition: short}, Requirements: {RequireMaxTimeLimit: 30}}",
        &[(["; Partition=short"], "refused"), (["; Partition=short TimeLimit=30"], "")],
    );
}
