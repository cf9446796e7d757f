//! A controller follows its policy's files, and keeps the last good revision through every kind of restart.

use std::fs::{self, File};
use std::io::Write as _;

use super::lab::{Controller, eventually, on_both};

const POLICY: &str = "
tables: {qos: {File: qos.txt}}
preprocess: [{Apply: {ExecutionQos: '${qos[User]}'}}]
";

fn sends_to(controller: &Controller, qos: &str) {
    controller.confirm(controller.submit("alice", ""), &format!("QOS={qos}"));
}

#[test]
#[ignore = "needs real Slurm"]
fn the_last_good_revision_runs_until_a_whole_and_valid_one_arrives() {
    on_both(|controller| {
        controller.write("etc/qos.txt", "alice debug\n");
        controller.enforce(POLICY);
        sends_to(controller, "debug");

        // slurmctld does not own this file, so only inotify can tell it of the writer.
        let mut table = File::create(controller.path("etc/qos.txt")).unwrap();
        table.write_all(b"alice regular").unwrap();
        controller.log_until("qos.txt` is half written");
        sends_to(controller, "debug");
        table.write_all(b"_1\n").unwrap();
        drop(table);
        controller.log_until("is in force");
        sends_to(controller, "regular_1");

        fs::remove_file(controller.path("etc/qos.txt")).unwrap();
        controller.log_until("stays in force");
        controller.must("root", "scontrol reconfigure");
        sends_to(controller, "regular_1");

        controller.must("root", "sh -c 'kill -9 $(cat ../run/slurmctld.lock)'");
        controller.restart(&["JobSubmitPlugins=jobweir"]);
        controller.log_until("qos.txt` stays in force");
        sends_to(controller, "regular_1");
        eventually("the status to say so", || {
            let ran = controller.run("root", "jobweir status");
            (ran.status == 1 && ran.stdout.contains("last good copy") && ran.stdout.contains("qos.txt"))
                .then_some(())
        });
    });
}

#[test]
#[ignore = "needs real Slurm"]
fn slurm_conf_says_where_the_journal_and_the_metrics_go() {
    on_both(|controller| {
        let [journal, metrics] = ["work/moved.jsonl", "work/moved.prom"].map(|name| controller.path(name));
        let _ = [&journal, &metrics].map(fs::remove_file);
        controller.write("etc/policy.yaml", "{}");
        let words = format!("jobweir_journal={},jobweir_metrics={}", journal.display(), metrics.display());
        controller.start_afresh(&[
            "JobSubmitPlugins=jobweir",
            &format!("SlurmctldParameters={words},jobweir_obsrve"),
        ]);
        controller.log_until("`jobweir_obsrve` in SlurmctldParameters is ignored");

        // The policy reads nothing, and this is the first that the plugin hears of alice.
        controller.write("work/private.sh", "#!/bin/sh\n# secret\n");
        controller.must("alice", "env TOKEN=secret sbatch --test-only private.sh");
        let holding = |path, text| {
            eventually(text, || fs::read_to_string(path).ok().filter(|file| file.contains(text)))
        };
        let lines = holding(&journal, "private.sh");
        assert!(lines.contains(r#""Groups":["hpc","staff_gpu"]"#) && !lines.contains("secret"), "{lines}");
        holding(&metrics, "jobweir_");
        assert!(!controller.path("log/jobweir.jsonl").exists());
    });
}
