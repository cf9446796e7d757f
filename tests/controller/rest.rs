//! Rules hold for the jobs and updates of slurmrestd, which passes on whatever members it is given.
//! `tests/allocation/run --rest` sends random ones.

use serde_json::{Value, json};

use super::allocated::Allocating;
use super::allocated::Outcome::{self, Breaks, Keeps, Refused};
use super::lab::{Controller, on_both};
use crate::product::Ran;

/// A job's members in YAML, those of an update after `=>`, and what the job comes to without and with the plugin.
type Case = (&'static str, Outcome, Outcome);

const SIZES: &[Case] = &[
    ("name: nodes, tasks: 8, tasks_per_node: 4", Keeps, Keeps),
    ("name: nodes, tasks: 12, tasks_per_node: 4", Breaks, Refused),
    ("name: nodes, maximum_nodes: 8", Breaks, Keeps),
    ("name: nodes, nodes: 2-8", Breaks, Keeps),
    ("name: nodes, minimum_cpus: 200", Breaks, Refused),
    ("name: nodes, tasks: 8, flags: [SPREAD_JOB]", Breaks, Keeps),
    ("name: nodes, required_nodes: [hsw0001, hsw0002, hsw0003]", Breaks, Refused),
    ("name: nodes, partition: gpu, tres_per_job: gres/gpu:3, tres_per_node: gres/gpu:1", Breaks, Refused),
    ("name: cpus, minimum_cpus: 16", Keeps, Keeps),
    ("name: cpus, minimum_cpus: 24", Breaks, Refused),
    ("name: cpus, minimum_nodes: 3, cpus_per_task: 8", Breaks, Refused),
    ("name: cpus, minimum_nodes: 3, tasks_per_node: 8", Breaks, Refused),
    ("name: cpus, maximum_nodes: 4, tasks_per_node: 8", Breaks, Keeps),
    ("name: cpus, minimum_cpus_per_node: 24", Breaks, Refused),
    ("name: cpus, shared: [none]", Breaks, Refused),
    ("name: cpus, partition: gpu, tres_per_job: gres/gpu:2, cpus_per_tres: gres/gpu:10", Breaks, Refused),
    ("name: large, minimum_cpus: 24", Keeps, Keeps),
    ("name: large, tasks: 2, minimum_cpus: 24", Breaks, Refused),
    ("name: gpus, partition: gpu, tres_per_node: gres/gpu=2", Keeps, Keeps),
    ("name: gpus, partition: gpu, tres_per_node: gres/gpu=3", Breaks, Refused),
    ("name: gpus, partition: gpu, tasks: 200, tres_per_job: gres/gpu:2", Breaks, Refused),
    ("name: gpus, partition: gpu, tasks: 6, ntasks_per_tres: 2", Breaks, Refused),
    ("name: gpus, partition: gpu, minimum_nodes: 3, ntasks_per_tres: 1", Breaks, Refused),
    ("name: gpus, partition: gpu, minimum_nodes: 2, ntasks_per_tres: 4", Keeps, Keeps),
    ("name: gpus, partition: gpu, required_nodes: 'gpu[01-03]', ntasks_per_tres: 1", Breaks, Refused),
    ("name: gpus, partition: gpu, tasks: 2, tres_per_task: gres/gpu:1, ntasks_per_tres: 2", Breaks, Refused),
    ("name: gpus, partition: gpu, tasks_per_node: 3, tres_per_task: gres/gpu:1", Breaks, Refused),
    ("name: gpus, partition: gpu, nodes: 1-3, tres_per_node: gres/gpu:1", Breaks, Keeps),
    ("name: memory, tasks_per_node: 8, memory_per_cpu: 2000", Breaks, Refused),
    ("name: memory, memory_per_node: 0", Breaks, Refused),
    (
        "name: memory, partition: gpu, tres_per_node: gres/gpu:2, memory_per_tres: gres/gpu:5000",
        Breaks,
        Refused,
    ),
];

/// A refused update leaves the job within its rule.
const UPDATES: &[Case] = &[
    ("name: nodes => minimum_nodes: 3", Breaks, Keeps),
    ("name: nodes => maximum_nodes: 8", Breaks, Keeps),
    ("name: nodes, nodes: '2' => maximum_nodes: 8", Breaks, Keeps),
    ("name: nodes => minimum_cpus: 200", Breaks, Keeps),
    ("name: nodes, tasks: 2 => tasks: 200", Breaks, Keeps),
    ("name: nodes, tasks: 2, maximum_nodes: 2 => tasks: 200, maximum_nodes: 0", Breaks, Keeps),
    ("name: cpus, tasks: 4 => cpus_per_task: 8, minimum_cpus: 32", Breaks, Keeps),
    ("name: gpus, partition: gpu, nodes: '1' => tasks: 6, ntasks_per_tres: 2", Breaks, Keeps),
    ("name: cpus, partition: gpu, nodes: '1' => ntasks_per_tres: 24", Breaks, Keeps),
    ("name: gpus, partition: gpu, tres_per_node: gres/gpu:1 => minimum_nodes: 3", Breaks, Keeps),
    ("name: gpus, partition: gpu, tres_per_node: gres/gpu:2 => tres_per_node: '', nodes: '2'", Breaks, Keeps),
    ("name: memory, memory_per_cpu: 2000 => minimum_cpus_per_node: 8", Breaks, Keeps),
];

/// These are slurmctld's own, and it takes them from a request too.
const FLAGS: &[Case] = &[
    ("name: cron, flags: [CRON_JOB]", Breaks, Refused),
    (
        "name: memory, partition: big, tres_per_node: gres/gpu:1, memory_per_tres: gres/gpu:100, \
         flags: [EXACT_MEMORY_REQUESTED]",
        Breaks,
        Keeps,
    ),
    (
        "name: reserved, partition: cpu, reservation: 'course,course', flags: [PARTITION_ASSIGNED]",
        Breaks,
        Keeps,
    ),
];

/// Sends one request as alice.
fn post(controller: &Controller, path: &str, content: &Value) -> Value {
    let body = content.to_string();
    let mut rest = controller.command("alice", "post-to-slurmrestd");
    let ran = Ran::of(rest.arg(path).arg(&body));
    assert_eq!(ran.status, 0, "{body}: {ran:?}");
    ran.json()
}

fn members(yaml: &str) -> Value {
    serde_yaml::from_str(&format!("{{{yaml}}}")).unwrap()
}

fn job(yaml: &str) -> Value {
    members(&format!(
        r##"{yaml}, script: "#!/bin/sh\n", environment: [A=b], current_working_directory: /tmp"##
    ))
}

/// Submits a job, which is held for any update. Nothing, if it is refused.
fn submit(controller: &Controller, case: &str) -> Option<String> {
    let (first, update) = case.split_once(" => ").map_or((case, None), |(first, last)| (first, Some(last)));
    let job = job(&format!("{first}, hold: {}", update.is_some()));
    let answer = post(controller, "job/submit", &json!({"job": job}));
    let id = answer["job_id"].as_u64().filter(|id| *id > 0)?;
    if let Some(update) = update {
        post(controller, &format!("job/{id}"), &members(update));
        controller.must("alice", &format!("scontrol release {id}"));
    }
    Some(id.to_string())
}

/// Runs a test on each Slurm whose slurmrestd has today's members.
fn with_slurmrestd(test: impl Fn(&Controller, &Allocating<'_>) + Sync) {
    on_both(|controller| {
        if controller.is_since("24.05") {
            test(controller, &Allocating::start(controller));
        }
    });
}

fn check(controller: &Controller, cluster: &Allocating<'_>, cases: &[Case]) {
    let outcome = |case: &Case| {
        submit(controller, case.0).map_or(Refused, |id| {
            let outcome = cluster.outcome(&id);
            controller.must("alice", &format!("scancel {id}"));
            outcome
        })
    };
    let judged = Vec::from_iter(cases.iter().map(outcome));
    cluster.remove_plugin();
    let found = cases.iter().zip(judged).map(|(case, judged)| (case.0, outcome(case), judged));
    let unexpected = Vec::from_iter(found.filter(|case| !cases.contains(case)));
    assert!(unexpected.is_empty(), "{unexpected:#?}");
}

#[test]
#[ignore = "needs real Slurm"]
fn each_job_starts_within_its_rule_or_is_refused() {
    with_slurmrestd(|controller, cluster| check(controller, cluster, SIZES));
}

#[test]
#[ignore = "needs real Slurm"]
fn no_update_takes_a_job_past_its_rule() {
    with_slurmrestd(|controller, cluster| check(controller, cluster, UPDATES));
}

#[test]
#[ignore = "needs real Slurm"]
fn slurms_own_flags_in_a_request_do_nothing() {
    with_slurmrestd(|controller, cluster| {
        let course = "reservation=course partition=long nodes=hsw0001 users=alice";
        controller.must("root", &format!("scontrol create {course} starttime=now duration=infinite"));
        check(controller, cluster, FLAGS);
    });
}

/// 26.05 takes the most nodes from the tasks, and would go on doing so after the policy had set the same number.
#[test]
#[ignore = "needs real Slurm"]
fn the_most_nodes_stay_as_the_policy_has_set_them() {
    with_slurmrestd(|controller, _| {
        let later = "name: nodes, begin_time: 4000000000, tasks: 2";
        let mut cases = vec![format!("{later} => tasks: 100, maximum_nodes: 2")];
        if controller.is_since("26.05") {
            cases.push(format!("{later}, nodes: 1-2, flags: [JOB_IMPLICIT_MAX_NODES] => tasks: 100"));
        }
        for case in cases {
            let shown = controller.show(submit(controller, &case).unwrap());
            assert!(shown["NumTasks"] == "100" && shown["NumNodes"].ends_with("-2"), "{case}: {shown:?}");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn components_count_together_and_the_answer_says_why() {
    with_slurmrestd(|controller, _| {
        let send = |tasks: [u32; 2]| {
            let jobs = tasks.map(|tasks| job(&format!("name: cpus, nodes: '1', tasks: {tasks}")));
            post(controller, "job/submit", &json!({"jobs": jobs}))
        };
        assert_eq!(send([8, 8])["errors"], json!([]));
        let refusal = send([8, 10]);
        assert_eq!(refusal["errors"].as_array().unwrap().len(), 1, "{refusal}");
        assert!(controller.log_until("at most 16 CPUs").contains("refused"));
    });
}
