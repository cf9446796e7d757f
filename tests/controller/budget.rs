//! What one request, and one user, can take of the controller.

use std::fs;

use serde_json::Value;

use super::lab::{Controller, eventually, on_both};

const TASKS: u64 = 3000;
const LARGE_ARRAYS: &str = "MaxArraySize=10001";

const BY_TIME: &str = "
queues:
  short: {MatchingCriteria: {MaxTimeLimit: 5}, Apply: {ExecutionQos: debug}, EvaluationPriority: 1}
  long: {Requirements: {RequireMaxTimeLimit: 20}, Apply: {ExecutionQos: normal}}";

/// Each update takes milliseconds. A job named `each` gets a comment with its own id.
const SLOW: &str = r#"
local function work() local sum = 0 for n = 1, 300000 do sum = sum + n end end
function slurm_job_submit(job, parts, uid)
    return slurm.SUCCESS
end
function slurm_job_modify(job, record, parts, uid)
    work()
    job.comment = record.name == "each" and ("%d"):format(record.job_id) or "same"
    return slurm.SUCCESS
end
"#;

fn start(controller: &Controller, file: &str, policy: &str) {
    controller.write(&format!("etc/{file}"), policy);
    let named = format!("SlurmctldParameters=jobweir_policy={file}");
    controller.start_afresh(&["JobSubmitPlugins=jobweir", &named, LARGE_ARRAYS]);
    controller.log_until("is in force");
}

/// An array, and the name of all its tasks. Under that name Slurm gives each a record, and calls once for each.
fn array(controller: &Controller, options: &str) -> String {
    format!("{}_[1-{TASKS}]", controller.submit("alice", &format!("--array 0-{TASKS} {options}")))
}

/// How many jobs each of the journal's updates is for.
fn updates_in_journal(controller: &Controller) -> Vec<u64> {
    controller.decisions();
    let journal = fs::read_to_string(controller.path("log/jobweir.jsonl")).unwrap();
    let lines = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let length = |range: &Value| range[1].as_u64().unwrap() - range[0].as_u64().unwrap() + 1;
    let jobs = |line: Value| 1 + line["also"].as_array().into_iter().flatten().map(length).sum::<u64>();
    lines.filter(|line| line["job_id"].is_number()).map(jobs).collect()
}

#[test]
#[ignore = "needs real Slurm"]
fn equal_tasks_share_a_line_and_an_oversized_update_gets_none() {
    on_both(|controller| {
        start(controller, "policy.yaml", BY_TIME);
        let tasks = array(controller, "-t 10");
        controller.must("alice", &format!("scontrol update job={tasks} TimeLimit=5"));
        controller.refused("oper", &format!("scontrol update job={tasks} TimeLimit=30"));
        controller.refused("alice", &format!("scontrol update job={tasks} Features={}", "f".repeat(120_000)));
        let listed = controller.must("root", "squeue --array --noheader --qos=debug --format=%l");
        assert_eq!(listed, "5:00\n".repeat(TASKS as usize));

        let lines = updates_in_journal(controller);
        assert!(lines.len() < 20 && lines.iter().sum::<u64>() == 2 * TASKS, "{lines:?}");
        assert_eq!(controller.log_until("is longer than").matches("is longer than").count(), 1);
        let replay = "jobweir replay --policy ../etc/policy.yaml --format json ../log/jobweir.jsonl";
        assert_eq!(controller.run("root", replay).json()["not_reproduced"], 0);
        controller.forget_jobs();
    });
}

/// Under this name it is left out with the other tests that need Lua.
mod lua {
    use super::*;

    #[test]
    #[ignore = "needs real Slurm, and Lua"]
    fn a_slow_script_is_asked_once_for_equal_tasks_and_stopped_for_others() {
        on_both(|controller| {
            start(controller, "site.lua", SLOW);
            let comments = |name: &str| {
                let listed = controller.must("root", &format!("squeue -rh --name={name} --format=%k"));
                Vec::from_iter(listed.lines().filter(|comment| *comment != "(null)").map(String::from))
            };
            let tasks = array(controller, "-J equal");
            controller.must("alice", &format!("scontrol update job={tasks} TimeLimit=5"));
            assert_eq!(comments("equal"), vec!["same"; TASKS as usize]);

            let tasks = array(controller, "-J each");
            let complaint = controller.refused("alice", &format!("scontrol update job={tasks} TimeLimit=5"));
            assert!(controller.is_old() || complaint.contains("on one request"), "{complaint}");
            let done = comments("each");
            let distinct = std::collections::BTreeSet::from_iter(&done).len();
            assert!((2..TASKS as usize).contains(&done.len()) && distinct == done.len(), "{done:?}");
            controller.must("oper", &format!("scontrol hold {tasks}"));
            let priorities = controller.must("root", "squeue -rh --name=each --format=%Q");
            assert_eq!(priorities.lines().filter(|priority| *priority == "0").count() as u64, TASKS);
            assert!(!controller.log_until("not judged").contains("was stopped"));
            controller.forget_jobs();
        });
    }

    #[test]
    #[ignore = "needs real Slurm, and Lua"]
    fn a_user_who_keeps_exhausting_it_must_wait_and_others_need_not() {
        on_both(|controller| {
            start(controller, "site.lua", SLOW);
            let update = format!("scontrol update job={} TimeLimit=5", array(controller, "-J each"));
            eventually("alice to be put off", || {
                controller.refused("alice", &update).contains("temporarily unavailable").then_some(())
            });
            for user in ["bob", "oper"] {
                assert_eq!(controller.run(user, "sbatch -H job.sh").stderr, "");
            }
            // Her sbatch tries again by itself.
            controller.submit("alice", "");
            controller.forget_jobs();
        });
    }
}
