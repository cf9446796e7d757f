//! An update is judged as a fresh submission of what the user has now asked for.

use jobweir_policy::{Field, Input, Release, decide};

use crate::site::{Queued, check, job, policy, rule, submission};

pub const QUEUES: &str = "
exempt: {ActorIsAdmin: true}
defaults: {Gres: 'nic:1'}
queues:
  large:
    MatchingCriteria: {Qos: regular, MinNodes: 100}
    Apply: {ExecutionQos: regular_0, ExecutionSiteFactor: 5, ExecutionReservation: big}
    EvaluationPriority: 1
  regular:
    MatchingCriteria: {Qos: regular}
    Apply: {ExecutionQos: regular_1}
  debug:
    MatchingCriteria: {Qos: debug}
    Requirements: {RequireMaxNodes: 4, RequireMaxTimeLimit: 60}
";

/// Each case is a submission and its updates, between semicolons, and what the last is given. An update after `root:`
/// is root's, and `forget` overwrites the note.
#[track_caller]
pub fn check_chains(sections: &str, cases: &[([&str; 1], &str)]) {
    let policy = policy(sections);
    check(cases, |[chain]| {
        let mut steps = chain.split(';');
        let mut queued = Queued::submit(&policy, steps.next().unwrap());
        let mut last = String::new();
        for step in steps.map(str::trim) {
            match step.strip_prefix("root:") {
                Some(fields) => assert!(queued.update_as("root", job(fields)).is_accepted(), "{chain}"),
                None if step == "forget" => queued = queued.without_note(),
                None => last = queued.writes(step),
            }
        }
        last
    });
}

#[test]
fn a_job_moves_between_queues_and_only_differences_are_written() {
    check_chains(
        QUEUES,
        &[
            (["Qos=regular; Nodes=100"], "Qos=regular_0 Reservation=big SiteFactor=5"),
            (["Qos=regular; Nodes=100; Nodes=200"], ""),
            (["Qos=regular; Nodes=100; Nodes=2"], "Qos=regular_1 Reservation="),
            (["Qos=debug; Qos=REGULAR"], "Qos=regular_1"),
            (["Qos=regular; Qos=regular"], "Qos="),
            (["Qos=regular; Gres=gpu:1"], "Gres=gpu:1,nic:1"),
            (["Qos=regular Gres=gpu:1; Gres=mps:1"], "Gres=mps:1,nic:1"),
        ],
    );
}

#[test]
fn no_chain_of_updates_dodges_a_rule() {
    check_chains(
        QUEUES,
        &[
            (["Qos=debug; Nodes=5"], "refused"),
            (["Qos=debug; Nodes=1 NodesUpTo=5"], "NodesUpTo=4"),
            (["Qos=regular; Nodes=5; Qos=debug"], "refused"),
            (["Qos=regular; Qos=regular_0"], "refused"),
            (["Qos=regular; Qos=regular_1"], ""),
            (["Qos=regular Nodes=100; Qos=regular_0 Nodes=1"], "Qos=regular_1 Reservation="),
            (["Qos=debug; Hold=true Nodes=5"], "refused"),
            (["Qos=debug; Tasks=500"], "refused"),
            (["Qos=debug Nodes=1; CpusAtLeast=500"], "refused"),
            (["Qos=debug; Nodes=5 NodeList=n[1-5]"], "refused"),
            (["Qos=debug; Qos=debug,regular"], "refused"),
            (["Qos=debug; Nodes=5; TimeLimit=10"], ""),
        ],
    );
}

#[test]
fn an_update_that_the_policy_does_not_read_is_untouched() {
    let policy = policy(QUEUES);
    let stricter = crate::site::policy("queues: {none: {MatchingCriteria: {Qos: other}}}");
    let mut queued = Queued::submit(&policy, "Qos=regular");
    queued.policy = &stricter;
    for update in ["Name=x", "Hold=true", "Hold=false"] {
        let decision = queued.update(update);
        assert!(decision.is_accepted() && decision.writes.is_empty(), "{update}");
        assert_eq!(decision.queue.as_deref(), Some("regular"));
    }
    assert_eq!(queued.writes("Account=m2"), "refused");
}

#[test]
fn a_rule_about_updates_sees_all_but_hold_and_release() {
    for body in [
        "MatchingCriteria: {Event: update}, Apply: {Reject: no}",
        "MatchingCriteria: {Not: {Event: submit}}, Apply: {Reject: no}",
        "MatchingCriteria: {Holds: 'Event == \"update\"'}, Apply: {Reject: no}",
        "Requirements: {RequireEvent: submit}",
        "Requirements: {RequireNot: {Event: update}}",
        "Requirements: {RequireAnyOf: [{Event: submit}, {ActorIsAdmin: true}]}",
    ] {
        let policy = rule(body);
        let mut queued = Queued::submit(&policy, "");
        assert_eq!(
            ["Name=x", "Hold=true", "Hold=false"].map(|update| queued.writes(update)),
            ["refused", "", ""],
            "{body}"
        );
    }
}

#[test]
fn the_writes_of_a_rule_for_submissions_count_as_asked() {
    let sections = "
preprocess:
  - {MatchingCriteria: {Event: submit}, Apply: {ExecutionPartition: gpu, CapCpusPerTask: 8}}
  - {MatchingCriteria: {Partition: gpu}, Requirements: {RequireMaxNodes: 2, RequireMaxCpusPerNode: 8}}";
    check_chains(
        sections,
        &[
            (["; Nodes=2"], ""),
            (["; Nodes=3"], "refused"),
            (["; Partition=batch; Nodes=3"], ""),
            (["CpusPerTask=36 CpusPerNodeAtLeast=36; Nodes=2"], ""),
        ],
    );
}

#[test]
fn slurms_defaults_do_not_count_as_asked_and_an_administrators_change_does() {
    let sections =
        "preprocess: {MatchingCriteria: {MinNodes: 2, Partition: None}, Apply: {ExecutionPartition: gpu}}";
    check_chains(
        sections,
        &[
            (["; Nodes=2"], "Partition=gpu"),
            (["; Nodes=2; Nodes=1"], "Partition=batch"),
            (["; Partition=batch; Nodes=2"], ""),
        ],
    );

    let policy = policy(QUEUES);
    let mut queued = Queued::submit(&policy, "Qos=regular Nodes=50");
    assert!(queued.update_as("root", job("Qos=debug")).writes.is_empty());
    assert_eq!(queued.writes("Nodes=51"), "refused");
}

#[test]
fn a_new_host_list_sets_the_number_of_nodes_only_where_slurm_needs_them_all() {
    let policy = policy(QUEUES);
    for (release, expected) in [(Release::new(22, 5), "refused"), (Release::new(24, 11), "")] {
        let mut queued = Queued::submit(&policy, "Qos=debug Nodes=1");
        queued.input.release = release;
        assert_eq!(queued.writes("NodeList=n[1-5]"), expected);
    }
}

#[test]
fn a_running_job_is_judged_but_only_the_named_fields_are_written() {
    let policy = policy(QUEUES);
    let mut queued = Queued::submit(&policy, "Qos=regular Nodes=100");
    queued.record = queued.record.started_at(0);
    assert_eq!(["Nodes=50", "Qos=debug"].map(|update| queued.writes(update)), ["", "refused"]);

    let mut queued = Queued::submit(&policy, "Qos=debug TimeLimit=30");
    queued.record = queued.record.started_at(0);
    assert_eq!(["EndTime=3660", "EndTime=3600"].map(|update| queued.writes(update)), ["refused", ""]);
}

#[test]
fn a_write_that_slurm_would_deny_or_pretend_refuses_the_update() {
    let cases = [
        (
            ["ExecutionExclusive: true"],
            "`Exclusive`, but Slurm cannot change that for a job that it already has",
        ),
        (["ExecutionOversubscribe: true"], "`Oversubscribe`, but only an administrator may change it"),
        (["ExecutionNice: -5"], "`Nice`, but only an administrator may make it negative"),
        (["ExecutionGres: 'gpu:0'"], "`Gres`, but Slurm cannot lower a resource to zero"),
    ];
    check(&cases, |[action]| {
        let policy = rule(&format!("MatchingCriteria: {{MinNodes: 2}}, Apply: {{{action}}}"));
        let message = Queued::submit(&policy, "Gres=gpu:1").update("Nodes=2").messages.concat();
        message
            .replace("after this update `r` must change ", "")
            .replace("\ncancel the job and resubmit it", "")
    });
}

#[test]
fn a_user_cannot_lower_a_resource_to_zero() {
    let policy = rule("Requirements: {RequireMaxGpus: 4}");
    for release in Release::KNOWN {
        let mut queued = Queued::submit(&policy, "Gres=gpu:2");
        queued.input.release = release;
        assert_eq!(queued.writes("Gres=gpu:0"), "refused");
    }
}

#[test]
fn another_kind_of_memory_replaces_the_one_asked_for() {
    check_chains(
        "defaults: {Memory: 1G}\npostprocess: {Requirements: {RequireMaxMemoryPerNode: 4G}}",
        &[(["; MemoryPerCpu=2G"], ""), (["Memory=1G; MemoryPerCpu=2G; CpusPerTask=4"], "refused")],
    );
}

fn with_variable(fields: &str, value: &str) -> Input {
    let mut input = submission(fields);
    input.environment.insert("PROJECT".into(), value.into());
    input
}

#[test]
fn what_was_found_in_the_script_or_the_environment_holds_for_updates() {
    let policy =
        rule("MatchingCriteria: {ScriptRegexMatch: 'max=(%d+)'}, Requirements: {RequireMaxNodes: '${1}'}");
    let mut queued = Queued::submit(&policy, "Script=max=3");
    assert_eq!(["Nodes=3", "Nodes=4"].map(|update| queued.writes(update)), ["", "refused"]);

    let policy = rule("Requirements: {'RequireEnv[PROJECT]': '${Account}'}");
    let mut queued = Queued::new(&policy, with_variable("Account=m1", "m1"));
    assert_eq!(queued.writes("Account=m2"), "refused");
}

#[test]
fn a_capture_that_nothing_uses_is_not_remembered() {
    let policy =
        rule("MatchingCriteria: {'Env[PROJECT]RegexMatch': '^key_(.*)'}, Apply: {ExecutionName: '${User}'}");
    let note = decide(&policy, &with_variable("", "key_secret")).note.unwrap().beside("");
    assert!(note.contains(r#""seen":{"d5278f7a1234":true}"#) && !note.contains("secret"), "{note}");
}

#[test]
fn a_number_that_is_no_longer_set_keeps_its_recorded_value() {
    let policy = policy(QUEUES);
    let decision = Queued::submit(&policy, "Qos=regular Nodes=100").update("Nodes=1");
    assert_eq!(decision.job.number(Field::SiteFactor), Some(5));
}

#[test]
fn a_lone_node_count_moves_both_ends_of_the_recorded_range() {
    check_chains(
        QUEUES,
        &[
            (["Qos=regular Nodes=50 NodesUpTo=50; Nodes=80"], "NodesUpTo=80"),
            (["Qos=regular Nodes=50 NodesUpTo=50; Nodes=2 Qos=debug"], "NodesUpTo=2"),
            (["Qos=regular Nodes=2 NodesUpTo=50; Nodes=2; Qos=debug"], ""),
            (["Qos=regular Nodes=50 NodesUpTo=50; Nodes=80 NodesUpTo=90"], ""),
            (["Qos=regular Nodes=2 NodesUpTo=50; Nodes=50"], ""),
        ],
    );
    check_chains(
        "postprocess: {Apply: {CapNodes: 60}}",
        &[(["Nodes=50 NodesUpTo=50; Nodes=80"], "Nodes=60 NodesUpTo=60")],
    );

    let policy = policy(QUEUES);
    let mut queued = Queued::submit(&policy, "Qos=regular Nodes=50 NodesUpTo=50");
    assert!(queued.update_as("root", job("Nodes=2")).writes.is_empty());
    assert_eq!(queued.writes("Qos=debug"), "NodesUpTo=4");
}

#[test]
fn the_record_holds_what_slurm_fills_in_and_nothing_of_our_own() {
    let policy = policy(QUEUES);
    let mut queued = Queued::submit(&policy, "Qos=regular");
    assert!(queued.update("CpusAtLeast=2").is_accepted());
    let expected = "Account=m1 Qos=regular_1 Partition=batch MailUser=alice Nodes=1 CpusPerTask=1 CpusAtLeast=2 \
                    TimeLimit=60 Nice=0 SiteFactor=0 DelayBoot=0 Requeue=true Gres=nic:1";
    assert_eq!(queued.record.job, job(expected));
}

#[test]
fn licences_per_task_do_not_get_round_a_rule_on_licences() {
    let policy = rule("Requirements: {RequireLicensesSpecified: false}");
    let hidden = "GresPerTask=gpu=1,license/foo=1";
    assert!(!decide(&policy, &submission(hidden)).is_accepted());
    assert_eq!(Queued::submit(&policy, "").writes(hidden), "refused");
    assert!(decide(&rule("Requirements: {RequireMaxGpus: 1}"), &submission(hidden)).is_accepted());
}

#[test]
fn whole_nodes_that_slurm_filled_in_go_with_the_job() {
    let policy = policy(
        "queues: {a: {MatchingCriteria: {Partition: batch}}, \
                  b: {MatchingCriteria: {Partition: gpu}, Requirements: {RequireExclusive: false}}}",
    );
    assert_eq!(Queued::submit(&policy, "").writes("Partition=gpu"), "");
    let mut queued = Queued::submit(&policy, "");
    queued.record.job.set(Field::Exclusive, true);
    assert_eq!(queued.writes("Partition=gpu"), "refused");
}
