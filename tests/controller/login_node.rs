//! `jobweir explain`, as an ordinary user runs it on a machine of the cluster.

use std::fs;

use super::lab::{Controller, LATER, on_both};

const POLICY: &str = "
counts:
  waiting: {Per: User, State: Pending}
preprocess:
  - {Label: physics, MatchingCriteria: {AccountAncestor: physics}, Requirements: {RequireMaxNodes: 4}}
  - {Label: staff, MatchingCriteria: {Qos: premium}, Requirements: {RequireGroups: staff_gpu}}
  - {Label: whole-nodes, MatchingCriteria: {Qos: debug}, Requirements: {RequireMaxCpus: 100}}
  - {Label: time, Requirements: {RequireMaxTimeLimit: '${PartitionMaxTime}'}}
  - {Label: few, MatchingCriteria: {Qos: shared}, Requirements: {'RequireMaxCount[waiting]': 9}}
";

const LINES: [&str; 7] = [
    "-N 5",
    "-N 5 -A m2",
    "-q premium",
    "-q debug -C knl -n 1",
    "-t 31",
    "-t 31 -p regular",
    "-q shared -a 1-5",
];

/// Returns how many lines were refused. `--test-only` leaves the queue as it is.
fn agrees(controller: &Controller) -> usize {
    let mut refused = 0;
    for (user, line) in ["alice", "bob"].into_iter().flat_map(|user| LINES.map(|line| (user, line))) {
        let line = format!("sbatch --test-only {line} job.sh");
        let explained = controller.run(user, &format!("jobweir explain -- {line}"));
        let real = controller.run(user, &line).stderr;
        let told = Vec::from_iter(explained.stdout.lines().filter_map(|line| line.strip_prefix("  > ")));
        assert_eq!(
            explained.status,
            i32::from(real.contains("error: rule")),
            "{user}: {line}: {explained:?}\n{real}"
        );
        assert!(told.iter().all(|line| real.contains(line)), "{user}: {line}: {told:?}\n{real}");
        refused += explained.status as usize;
    }
    refused
}

#[test]
#[ignore = "needs the test clusters"]
fn an_ordinary_user_gets_the_controller_s_answer() {
    on_both(|controller| {
        controller.enforce(POLICY);
        controller.must("alice", &format!("sbatch {LATER} -a 1-5 job.sh"));
        // Live facts win over a saved file.
        controller.write("etc/cluster.yaml", "partitions: {debug: {Default: true, MaxTime: 999}}");
        let refused = agrees(controller);
        fs::remove_file(controller.path("etc/cluster.yaml")).unwrap();
        assert_eq!(refused, 7);
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn what_private_data_hides_comes_from_the_published_file() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let published = controller.must("root", "jobweir snapshot --public");
        assert!(published.contains("physics") && !published.contains("alice"), "{published}");
        controller
            .restart(&["JobSubmitPlugins=jobweir", "PrivateData=accounts,jobs,nodes,partitions,usage,users"]);
        controller.log_until("jobweir: policy ");
        let without = controller.run("alice", "jobweir explain -- sbatch job.sh");
        controller.write("etc/cluster.yaml", published);
        let refused = agrees(controller);
        fs::remove_file(controller.path("etc/cluster.yaml")).unwrap();
        assert!(without.stderr.contains("PrivateData hides the partitions and nodes"), "{without:?}");
        assert_eq!(refused, 6);
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn other_users_jobs_are_counted_by_their_groups_and_a_script_may_come_from_a_pipe() {
    on_both(|controller| {
        controller.enforce(
            "
counts: {ours: {Of: {Groups: hpc}}}
preprocess: [{Label: few, Requirements: {'RequireMaxCount[ours]': 2}}]",
        );
        let explain = "sh -c 'cat job.sh | jobweir explain -- sbatch /dev/stdin'";
        for status in [0, 1] {
            controller.submit("alice", "");
            let explained = controller.run("bob", explain);
            assert_eq!(explained.status, status, "{explained:?}");
        }
        assert!(controller.refused("bob", "sbatch job.sh").contains("rule `few`"));
    });
}
