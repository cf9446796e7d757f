//! The options that decide what Slurm allocates: as the policy reads them, and as Slurm has them after a write.

use serde_json::{Value, json};

use super::agreement::{Story, confirm};
use super::allocated::{Allocating, Outcome};
use super::lab::{Controller, eventually, on_both};

/// What Slurm makes of a job's size.
const SIZE: [&str; 6] = ["NumNodes", "NumCPUs", "NumTasks", "MinCPUsNode", "NtasksPerN:B:S:C", "CPUs/Task"];

/// The request of a submission, and the record as the next update shows it to the policy.
fn request_and_record(controller: &Controller, options: &str) -> [Value; 2] {
    let steps = Story::new("alice", options, &["Comment=x"]).tell(controller, |_, _, _| ());
    assert_eq!(steps.len(), 2, "{options}: {:?}", steps[0].client);
    [steps[0].decisions[0]["request"].clone(), steps[1].decisions[0]["record"].clone()]
}

#[test]
#[ignore = "needs real Slurm"]
fn the_request_and_the_record_show_each_option() {
    on_both(|controller| {
        controller.enforce("preprocess: []");
        controller.restart(&["JobSubmitPlugins=jobweir", "AllowSpecResourcesUsage=yes"]);
        let mut cases = vec![
            ("-N 1-2 --use-min-nodes", json!({"UseMinNodes": true, "SpreadJob": null})),
            ("-n 2 --spread-job", json!({"UseMinNodes": null, "SpreadJob": true})),
            ("--ntasks-per-socket=3", json!({"TasksPerSocket": 3, "TasksPerCore": null})),
            ("--ntasks-per-core=2", json!({"TasksPerSocket": null, "TasksPerCore": 2})),
            ("-B 1:3:2", json!({"SocketsPerNode": 1, "CoresPerSocket": 3, "ThreadsPerCore": 2})),
            (
                "--hint=nomultithread",
                json!({"ThreadsPerCore": 1, "TasksPerCore": null, "CoresPerSocket": null}),
            ),
            (
                "--hint=compute_bound",
                json!({"ThreadsPerCore": 1, "TasksPerCore": null, "CoresPerSocket": null}),
            ),
            ("--hint=memory_bound", json!({"ThreadsPerCore": 1, "TasksPerCore": null, "CoresPerSocket": 1})),
            ("--hint=multithread", json!({"ThreadsPerCore": null, "TasksPerCore": null})),
            ("--core-spec=0", json!({"CoreSpec": 0, "ThreadSpec": null})),
            ("--thread-spec=2", json!({"CoreSpec": null, "ThreadSpec": 2})),
            ("-p shared --exclusive", json!({"Exclusive": true, "ExclusiveMode": null})),
            ("-p shared --exclusive=user", json!({"Exclusive": null, "ExclusiveMode": "user"})),
            ("-p shared --exclusive=MCS", json!({"Exclusive": null, "ExclusiveMode": "mcs"})),
        ];
        if !controller.is_old() {
            cases.push(("-p shared --exclusive=topo", json!({"Exclusive": null, "ExclusiveMode": "topo"})));
        }
        for (options, expected) in cases {
            for job in request_and_record(controller, options) {
                for (field, value) in expected.as_object().unwrap() {
                    assert_eq!(job[field], *value, "{field} of {options}: {job}");
                }
            }
        }
        let steps = [
            ("--cores-per-socket=3", "ReqB:S:C:T=0:0:3:*"),
            ("ReqCores=2", "ReqB:S:C:T=0:0:2:*"),
            ("CoreSpec=1", "CoreSpec=1"),
            ("ThreadSpec=2", "ThreadSpec=2"),
        ];
        confirm(controller, "oper", &steps);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_write_of_sharing_replaces_an_exclusive_mode() {
    on_both(|controller| {
        controller.enforce(
            "preprocess:
  - {MatchingCriteria: {AskedComment: off}, Apply: {ExecutionExclusive: false}}
  - {MatchingCriteria: {AskedComment: whole}, Apply: {ExecutionExclusive: true}}
  - {MatchingCriteria: {AskedComment: over}, Apply: {ExecutionOversubscribe: true}}",
        );
        let line = |comment| format!("-p shared --exclusive=user --comment={comment}");
        for (comment, shown) in [("left", "USER"), ("off", "OK"), ("whole", "NO"), ("over", "YES")] {
            let shown = format!("OverSubscribe={shown}");
            confirm(controller, "alice", &[(&line(comment), &shown), ("Name=other", &shown)]);
        }
        confirm(controller, "oper", &[(&line("left"), ""), ("Comment=over", "OverSubscribe=YES")]);
        let steps = Story::new("oper", &line("left"), &["Comment=off"]).tell(controller, |_, _, _| ());
        assert!(!steps[1].is_accepted());
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_list_of_resources_counts_as_slurm_allocates_it() {
    on_both(|controller| {
        controller.enforce(
            "preprocess: [{Apply: {ExecutionComment: '${Gres[craynetwork]}', AddLicenses: matlab}}]",
        );
        for (list, count) in [("3,craynetwork:1", 1), ("1,craynetwork:3", 3), ("2,craynetwork:0", 2)] {
            let id = controller.launch("alice", &format!("-p real -L matlab:0 --gres=craynetwork:{list}"));
            controller.confirm(id, &format!("Comment={count} Licenses=matlab"));
            let shown = controller.must("root", "scontrol show node real1");
            let allocated = shown.lines().find(|line| line.contains("AllocTRES")).unwrap();
            assert!(allocated.contains(&format!("gres/craynetwork={count}")), "{list}: {allocated}");
            controller.cancel_all();
        }
        controller.decisions();
        let prefix = if controller.is_old() { "gres:" } else { "gres/" };
        let unprefixed = format!("TresPerNode={prefix}craynetwork:3,craynetwork:1");
        let steps = [
            ("--gres=craynetwork:1", "Comment=1"),
            (&unprefixed, "Comment=3"),
            ("Gres=craynetwork:4,craynetwork:2", "Comment=2"),
        ];
        confirm(controller, "alice", &steps);
        let mixed = controller.run("alice", "sbatch -p gpu --gres=gpu:1,gpu:v100:1 job.sh");
        assert!(mixed.status != 0 && mixed.stderr.contains("nvalid"), "{mixed:?}");
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_resized_job_is_the_job_that_sbatch_would_have_sent() {
    // Some options, the policy's actions, and the options that ask for the result.
    let cases = [
        (
            "-n 100",
            "ExecutionNodes: 2, ExecutionNodesUpTo: 4, ExecutionUseMinNodes: true",
            "-n 100 -N 2-4 --use-min-nodes",
        ),
        ("-N 2-8 -n 8 -c 2", "FloorNodes: 3, CapNodesUpTo: 5", "-N 3-5 -n 8 -c 2"),
        ("-n 9 -c 2", "ExecutionTasksPerNode: 4", "-n 9 -c 2 --ntasks-per-node=4"),
        (
            "-p gpu -G 4 --cpus-per-gpu=6",
            "ExecutionNodes: 1, ExecutionNodesUpTo: 2",
            "-p gpu -G 4 --cpus-per-gpu=6 -N 1-2",
        ),
        (
            "-p gpu -N 1-4 --gres=gpu:2 --cpus-per-gpu=6",
            "CapNodes: 3",
            "-p gpu -N 1-3 --gres=gpu:2 --cpus-per-gpu=6",
        ),
        (
            "-p gpu -N 4 --gres=gpu:2 --cpus-per-gpu=6",
            "CapNodes: 2",
            "-p gpu -N 2 --gres=gpu:2 --cpus-per-gpu=6",
        ),
    ];
    on_both(|controller| {
        let rule = |(number, (_, actions, _)): (usize, &(&str, &str, &str))| {
            format!("  - {{MatchingCriteria: {{Comment: case{number}}}, Apply: {{{actions}}}}}\n")
        };
        controller
            .enforce(&format!("preprocess:\n{}", cases.iter().enumerate().map(rule).collect::<String>()));
        let size = |options: &str| {
            let shown = controller.show(controller.submit("alice", options));
            SIZE.map(|key| shown[key].clone())
        };
        for (number, (options, _, typed)) in cases.iter().enumerate() {
            assert_eq!(size(&format!("{options} --comment=case{number}")), size(typed), "{options}");
        }
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_total_of_gpus_does_not_grow_with_the_nodes_of_a_busy_cluster() {
    on_both(|controller| {
        let cluster = Allocating::start(controller);
        let submit = |user, options: &str| {
            let line = format!("sbatch --parsable -p gpu -J gpus {options} job.sh");
            controller.must(user, &line).trim().to_owned()
        };
        // This leaves 8 CPUs on each node.
        assert_eq!(cluster.outcome(&submit("bob", "-N 18 -c 72")), Outcome::Keeps);
        assert_eq!(cluster.outcome(&submit("alice", "-n 16 --gpus=2")), Outcome::Keeps);
        // 22.05 spreads the job too, but accounts for only the GPUs that it asked for.
        assert!(cluster.outcome(&submit("bob", "-n 40 --gpus=2")) == Outcome::Breaks || controller.is_old());
        assert_eq!(cluster.outcome(&submit("alice", "-n 40 --gpus=2")), Outcome::Waits);
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_narrowed_list_of_sizes_gains_none() {
    on_both(|controller| {
        if controller.is_old() {
            return;
        }
        controller.enforce("preprocess: [{Apply: {FloorNodes: 3, CapNodes: 7}}]");
        controller.confirm(controller.submit("alice", "-N 2-8:2"), "NumNodes=4,6");
        controller.confirm(controller.submit("alice", "-N 1,2,5"), "NumNodes=5");
        controller.confirm(controller.submit("alice", "-N 1,2"), "NumNodes=3-3");
        assert!(controller.refused("alice", "sbatch -N 2,8 job.sh").contains("node configuration"));
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_script_sees_the_tasks_per_node_that_the_policy_gave_it() {
    on_both(|controller| {
        controller.enforce(
            "preprocess:
  - {MatchingCriteria: {Comment: cap}, Apply: {CapTasksPerNode: 2}}
  - {MatchingCriteria: {Comment: unset}, Apply: {ExecutionTasksPerNode: None}}",
        );
        for (comment, expected) in [("cap", "<2>"), ("unset", "<>")] {
            let options = format!("-p real -n 2 --ntasks-per-node=4 --comment={comment} -o per-node-%j");
            let line = format!("sbatch --parsable {options} --wrap 'echo \"<$SLURM_NTASKS_PER_NODE>\"'");
            let file = controller.path(&format!("work/per-node-{}", controller.must("alice", &line).trim()));
            let printed = || std::fs::read_to_string(&file).ok().filter(|text| text.contains('>'));
            assert_eq!(eventually("the job's output", printed).trim(), expected);
        }
    });
}
