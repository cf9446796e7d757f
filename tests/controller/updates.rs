//! Updates: to arrays, heterogeneous and running jobs, by others, and those that Slurm then refuses.

use std::collections::BTreeSet;

use super::agreement::confirm;
use super::lab::{Controller, always_on_both, eventually, on_both};

/// Sends jobs to a QOS by their size. A user who asked for a rewritten QOS would match no queue.
const BY_SIZE: &str = r#"
defaults: {Gres: "craynetwork:1"}
queues:
  large:
    MatchingCriteria: {Qos: regular, MinNodes: 100}
    Apply: {ExecutionQos: regular_0, ExecutionPartition: regularx, ExecutionSiteFactor: 20}
    EvaluationPriority: 3
  small:
    MatchingCriteria: {Qos: regular}
    Apply: {ExecutionQos: regular_1, ExecutionPartition: regular, ExecutionSiteFactor: 10}
    EvaluationPriority: 2
  real:
    MatchingCriteria: {Partition: real}
    Requirements: {RequireMaxTimeLimit: 20}
    Apply: {ExecutionQos: regular_1, AddFeatures: real}
    EvaluationPriority: 1
  trial:
    MatchingCriteria: {Qos: debug}
    Apply: {ExecutionPartition: debug}
"#;

const SMALL: &str = "QOS=regular_1 Partition=regular";
const LARGE: &str = "QOS=regular_0 Partition=regularx";

fn update(controller: &Controller, user: &str, id: impl std::fmt::Display, words: &str) {
    controller.must(user, &format!("scontrol update job={id} {words}"));
}

#[test]
#[ignore = "needs real Slurm"]
fn each_task_of_an_array_is_judged_on_what_the_user_sent() {
    on_both(|controller| {
        controller.enforce(BY_SIZE);
        let id = confirm(controller, "alice", &[("-q debug -N 2 --array 1-6", "QOS=debug Partition=debug")]);
        update(controller, "alice", format!("{id}_2"), "NumNodes=200-200");
        update(controller, "alice", format!("{id}_4"), "NumNodes=300-300");
        update(controller, "alice", format!("{id}_[4-5]"), "TimeLimit=5");
        controller.decisions();

        update(controller, "alice", id, "qos=regular");
        let decisions = controller.decisions();
        assert_eq!(decisions.len(), 4);
        assert!(
            decisions.iter().all(|one| one["request"] == serde_json::json!({"Qos": "regular"})),
            "{decisions:#?}"
        );
        for (task, expected) in [(1, SMALL), (2, LARGE), (3, SMALL), (4, LARGE), (5, SMALL), (6, SMALL)] {
            controller.confirm(format!("{id}_{task}"), expected);
        }

        update(controller, "alice", id, "Gres=craynetwork:2");
        update(controller, "alice", id, "ArrayTaskThrottle=2");
        for task in 1..=6 {
            controller.confirm(format!("{id}_{task}"), "TresPerNode=craynetwork:2");
        }
        let factors = controller.decisions().into_iter().map(|one| one["record"]["SiteFactor"].as_i64());
        assert_eq!(factors.collect::<BTreeSet<_>>(), [Some(10), Some(20)].into());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn each_component_of_a_heterogeneous_job_is_judged_alone() {
    on_both(|controller| {
        controller.enforce(BY_SIZE);
        let id =
            confirm(controller, "alice", &[("-q regular -N 200 : -q regular -N 2 : -q debug -N 150", LARGE)]);
        let components = |expected: [&str; 3]| {
            for (offset, expected) in (0..).zip(expected) {
                controller.confirm(format!("{id}+{offset}"), expected);
            }
        };
        components([LARGE, SMALL, "QOS=debug Partition=debug"]);
        update(controller, "alice", id, "qos=regular");
        components([LARGE, SMALL, LARGE]);
        update(controller, "alice", id + 1, "NumNodes=120-120");
        components([LARGE, LARGE, LARGE]);

        let complaint = controller.refused("alice", "sbatch -q regular : -q premium job.sh");
        assert!(complaint.contains("queue"), "{complaint}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_update_that_slurm_refuses_after_all_is_forgotten() {
    on_both(|controller| {
        controller.enforce(BY_SIZE);
        let id = controller.submit("alice", "-q regular -N 2");
        controller.refused("alice", &format!("scontrol update job={id} NumNodes=200-200 Account=physics"));
        controller.confirm(id, &format!("{SMALL} NumNodes=2-2 Account=m1"));
        update(controller, "alice", id, "TimeLimit=5");
        controller.confirm(id, &format!("{SMALL} NumNodes=2-2 Account=m1 TimeLimit=00:05:00"));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn an_update_that_slurm_would_leave_half_done_changes_nothing() {
    always_on_both(|controller| {
        controller.enforce(BY_SIZE);
        let id = controller.submit("alice", "-q regular -N 2 -t 10");
        for failing in
            ["CPUsPerTask=0", "Features=nosuch", "TimeLimit=99-0", "Licenses=nosuch", "Account=physics"]
        {
            controller.refused("alice", &format!("scontrol update job={id} NumNodes=200-200 {failing}"));
            controller.confirm(id, &format!("{SMALL} NumNodes=2-2 TimeLimit=00:10:00"));
        }
        update(controller, "alice", id, "NumNodes=200-200 Features=knl");
        controller.confirm(id, &format!("{LARGE} NumNodes=200-200 Features=knl"));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn with_the_note_off_a_job_still_follows_its_queue() {
    on_both(|controller| {
        controller.enforce(&format!("settings: {{Note: false}}{BY_SIZE}"));
        let id = controller.submit("alice", "-q regular -N 2");
        update(controller, "root", id, "AdminComment=JS1:summary");
        update(controller, "alice", id, "NumNodes=200-200");
        controller.confirm(id, &format!("{LARGE} AdminComment=JS1:summary"));
        eventually("the count in the status", || {
            controller.must("root", "jobweir status").contains("2 to jobs without a note").then_some(())
        });
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn another_user_s_update_leaves_no_trace() {
    on_both(|controller| {
        controller.enforce(BY_SIZE);
        let id = controller.submit("alice", "-q regular -N 2");
        let before = controller.show(id);
        controller.decisions();
        controller.refused("bob", &format!("scontrol update job={id} qos=debug"));
        assert_eq!(controller.show(id)["AdminComment"], before["AdminComment"]);
        assert!(controller.decisions().is_empty());

        update(controller, "oper", id, "NumNodes=200-200");
        controller.confirm(id, LARGE);
        controller.must("root", "sacctmgr -i add coordinator account=m1 names=bob");
        let shrink = format!("scontrol update job={id} NumNodes=2-2");
        eventually("bob to coordinate", || (controller.run("bob", &shrink).status == 0).then_some(()));
        controller.must("root", "sacctmgr -i remove coordinator account=m1 names=bob");
        controller.confirm(id, SMALL);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_running_job_is_still_judged() {
    on_both(|controller| {
        controller.enforce(BY_SIZE);
        let id = controller.launch("alice", "-p real -t 15");
        update(controller, "alice", id, "TimeLimit=10");
        controller.confirm(id, "QOS=regular_1 Features=real TimeLimit=00:10:00 JobState=RUNNING");
        controller.refused("oper", &format!("scontrol update job={id} TimeLimit=30"));
        controller.refused("oper", &format!("scontrol update job={id} EndTime=now+40minutes"));
        update(controller, "oper", id, "EndTime=now+15minutes");
        controller.confirm(id, "TimeLimit=00:15:00");
        controller.cancel_all();
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_gres_cannot_be_updated_to_zero() {
    on_both(|controller| {
        controller.enforce(BY_SIZE);
        let id = controller.submit("alice", "-q regular");
        controller.refused("alice", &format!("scontrol update job={id} Gres=craynetwork:0"));
        controller.confirm(id, "TresPerNode=craynetwork:1");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_job_from_before_the_plugin_can_be_updated() {
    on_both(|controller| {
        controller.restart(&[]);
        let id = controller.submit("alice", "-q premium -p regular -N 2 -t 9");
        controller.enforce(BY_SIZE);
        update(controller, "alice", id, "TimeLimit=5");
        controller.confirm(id, "QOS=premium TimeLimit=00:05:00");
        update(controller, "alice", id, "qos=regular");
        controller.confirm(id, SMALL);
    });
}
