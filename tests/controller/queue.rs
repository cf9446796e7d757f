//! `jobweir replay`, on what scontrol and squeue show of a real queue.

use serde_json::{Value, json};

use super::lab::{Controller, on_both};

const COMMANDS: [&str; 3] = ["scontrol show job", "scontrol --oneliner --details show job", "squeue --json"];

/// Each job's name, and its options.
const JOBS: [(&str, &str); 9] = [
    ("small", "-N 2 -t 10"),
    ("wide", "-N 20-30 -t 10"),
    ("long", "-N 1 -t 25"),
    ("tasks", "-N 2 --ntasks-per-node=12 -t 5"),
    ("cpus", "-n 2 -c 6 -t 5"),
    ("memory", "-n 1 --mem=20G -t 5"),
    ("gres", "-N 2 --gres=craynetwork:3 -t 5"),
    ("array", "-a 1-50%4 -t 5"),
    ("a TimeLimit=9-0 b", "-t 5 --comment='TimeLimit=9-0 NumNodes=999'"),
];

const NEW: &str = "
preprocess:
  - {Label: long, Requirements: {RequireMaxTimeLimit: 20}}
  - {Label: tasks, MatchingCriteria: {MinAskedTasksPerNode: 12, MinAskedNodes: 2}, Apply: {Reject: no}}
  - {Label: cpus, Requirements: {RequireMaxCpusPerTask: 4}}
  - {Label: memory, MatchingCriteria: {MinAskedMemory: 10G}, Apply: {Reject: no}}
  - {Label: gres, Requirements: {'RequireMaxGres[craynetwork]': 2}}
  - {Label: array, Requirements: {RequireMaxArrayTasks: 10}}
  - {Label: wide, MatchingCriteria: {MinAskedNodes: 20}, Apply: {ExecutionQos: regular_0}}
";

/// The name of each changed job with its cause, or with the likeliest one.
fn changed(controller: &Controller, command: &str, policy: &str) -> Value {
    controller.write("work/queue.txt", controller.must("root", command));
    controller.write("work/new.yaml", policy);
    let report = controller.run("root", "jobweir replay --format json --policy new.yaml queue.txt").json();
    assert_eq!(report["unreadable"], 0, "{command}: {report:#}");
    let doubts =
        report["doubts"].as_array().unwrap().iter().filter(|doubt| doubt["is_likely_finding"] == true);
    let groups = report["causes"].as_array().unwrap().iter().chain(doubts).map(|group| {
        assert_eq!(group["jobs"], 1, "{command}: {group:#}");
        let title = group["title"].as_str().unwrap().rsplit("probably ").next().unwrap();
        (group["example"]["job_name"].as_str().unwrap().to_owned(), json!(title))
    });
    groups.collect()
}

#[test]
#[ignore = "needs the test clusters"]
fn each_format_shows_the_queued_jobs_that_a_policy_would_refuse_or_move() {
    on_both(|controller| {
        controller.restart(&[]);
        controller.snapshot();
        for (name, options) in JOBS {
            controller.submit("alice", &format!("-J '{name}' {options}"));
        }
        let ended = controller.submit("alice", "-t 29");
        controller.must("alice", &format!("scancel {ended}"));
        for command in COMMANDS {
            let mut expected = json!({"wide": "changed in `Qos` by `wide`"});
            for name in ["long", "tasks", "cpus", "memory", "gres", "array"] {
                expected[name] = format!("now refused by `{name}`").into();
            }
            assert_eq!(changed(controller, command, NEW), expected, "{command}");
        }
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn a_job_with_a_note_is_judged_as_it_was_asked_for_and_compared_with_its_queue() {
    const OLD: &str = "
queues:
  large: {MatchingCriteria: {Qos: regular, MinNodes: 25}, Apply: {ExecutionQos: regular_0}}
  regular: {MatchingCriteria: {Qos: regular}, Apply: {ExecutionQos: regular_1}}
";
    on_both(|controller| {
        controller.enforce(OLD);
        for nodes in [2, 10, 30] {
            controller.submit("bob", &format!("-J n{nodes} -q regular -N {nodes}"));
        }
        for command in COMMANDS {
            assert_eq!(changed(controller, command, OLD), json!({}), "{command}");
            let moved = json!({"n10": "moved from `regular` to `large`, and changed in `Qos`"});
            assert_eq!(changed(controller, command, &OLD.replace("25", "5")), moved, "{command}");
        }
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn slurm_s_estimate_is_not_taken_for_what_was_asked() {
    on_both(|controller| {
        controller.restart(&[]);
        controller.snapshot();
        controller.submit("alice", "-J spread -H -p gpu -G 4");
        controller.submit("alice", "-J wide -H -p gpu --mincpus=16");
        let policy = "
preprocess:
  - {Label: gpus, MatchingCriteria: {Name: spread}, Requirements: {RequireMaxGpusPerNode: 1}}
  - {Label: cpus, MatchingCriteria: {Name: wide}, Requirements: {RequireMaxCpus: 7}}";
        for command in COMMANDS {
            assert_eq!(changed(controller, command, policy)["wide"], "now refused by `cpus`", "{command}");
            let report =
                controller.run("root", "jobweir replay --format json --policy new.yaml queue.txt").json();
            assert!(!report["causes"].to_string().contains("`gpus`"), "{command}: {report:#}");
        }
    });
}
