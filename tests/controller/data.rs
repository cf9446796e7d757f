//! A table that cron rewrites lives apart from the policy.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::lab::{Controller, eventually, on_both};

fn policy(qos: &str) -> String {
    format!(
        "tables: {{bank: {{File: bank.csv, Key: Account, Column: Left, MaxAge: 1h}}}}
preprocess: [{{Requirements: {{RequireHolds: 'bank[Account] > 0'}}, Apply: {{ExecutionQos: {qos}}}}}]"
    )
}

fn bank(rows: &str) -> String {
    format!("Account,Left\n{rows}{}", String::from_iter((0..50_000).map(|it| format!("p{it},5\n"))))
}

fn status_says(controller: &Controller, status: i32, words: &str) {
    eventually(words, || {
        let ran = controller.run("root", "jobweir status");
        (ran.status == status && ran.stdout.contains(words)).then_some(())
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn a_bad_row_blocks_no_edit_and_a_dead_cron_shows() {
    on_both(|controller| {
        controller.write("etc/bank.csv", bank("m1,10\nm2,0\n"));
        controller.enforce(&policy("debug"));
        let id = controller.submit("alice", "");
        controller.refused("alice", &format!("scontrol update job={id} Account=m2"));

        controller.write("etc/bank.csv", bank("m1,0\nm2,lots\n"));
        controller.log_until("bank.csv:3");
        controller.write("etc/policy.yaml", policy("regular_1"));
        controller.log_until("is in force");
        controller.restart(&["JobSubmitPlugins=jobweir"]);
        controller.log_until("bank.csv:3");
        controller.confirm(controller.submit("alice", ""), "QOS=regular_1");
        status_says(controller, 1, "bank.csv:3");

        controller.write("etc/bank.csv", bank("m1,0\nm2,5\n"));
        status_says(controller, 0, "");
        controller.refused("alice", "sbatch job.sh");
        let file = File::open(controller.path("etc/bank.csv")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(2)).unwrap();
        drop(file);
        status_says(controller, 1, "its MaxAge is 1 hour");
        controller.submit("alice", "-A m2");
    });
}
