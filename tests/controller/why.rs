//! `jobweir why`, on the journal of a real controller.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::lab::{Controller, LATER, eventually, on_both};

const POLICY: &str = "
settings: {Note: false}
preprocess:
  - Label: limits
    Requirements: {RequireMaxNodes: 50, RequireMaxTimeLimit: 30}
  - {Label: wide, MatchingCriteria: {MinNodes: 5}, Apply: {ExecutionPartition: regular}}
";

fn why(controller: &Controller, user: &str, words: &str) -> Vec<Value> {
    controller.decisions();
    let ran = controller.run(user, &format!("jobweir why --format json {words}"));
    ran.json()["decisions"].as_array().unwrap().clone()
}

fn each(decisions: &[Value], member: &str) -> Value {
    decisions.iter().map(|decision| decision.pointer(member).cloned().unwrap_or_default()).collect()
}

#[test]
#[ignore = "needs the test clusters"]
fn a_job_without_a_note_is_told_from_its_submission_through_every_update() {
    on_both(|controller| {
        controller.enforce(POLICY);
        // Slurm refuses the first after the plugin has passed it, and only tests the second.
        controller.refused("alice", "sbatch -N 2 -t 10 -A nobody job.sh");
        controller.must("alice", "sbatch --test-only -N 2 -t 10 job.sh");
        let id = controller.submit("alice", "-N 2 -t 10");
        controller.must("alice", &format!("scontrol update job={id} NumNodes=6"));
        controller.refused("alice", &format!("scontrol update job={id} NumNodes=60"));
        controller.write("etc/policy.yaml", POLICY.replace("50", "70"));
        eventually("the reload", || {
            (controller.run("root", &format!("scontrol update job={id} NumNodes=60")).status == 0)
                .then_some(())
        });

        let told = why(controller, "root", &id.to_string());
        assert_eq!(each(&told[..3], "/verdict"), json!(["accept", "accept", "reject"]));
        assert_eq!(each(&told[..3], "/request/Nodes"), json!([2, 6, 60]));
        assert_eq!(
            told[1]["changes"],
            json!([{"field": "Partition", "from": "debug", "to": "regular", "by": "wide"}])
        );
        let last = told.last().unwrap();
        assert_eq!((&last["actor"], &last["verdict"]), (&json!("root"), &json!("accept")));
        assert_ne!(last["revision"], told[0]["revision"]);
        assert_eq!(
            each(&why(controller, "root", "--user alice --since 1h")[..3], "/job_id"),
            json!([null, null, id])
        );
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn jobs_that_one_shell_submits_at_once_each_get_their_own_line() {
    on_both(|controller| {
        for lines in [
            &["JobSubmitPlugins=jobweir"][..],
            &["JobSubmitPlugins=jobweir", "SlurmctldParameters=jobweir_observe"],
        ] {
            controller.write("etc/policy.yaml", POLICY);
            controller.start_afresh(lines);
            controller.log_until("jobweir: policy ");
            // The command lines are all the same. Slurm refuses every fifth job.
            let script = r##"for n in $(seq 40); do
                printf '#!/bin/sh\n#SBATCH --comment=%s -A m%s\n' $n $((n % 5 ? 1 : 9)) |
                    sbatch --parsable -H -t 5 2>/dev/null | sed "s/$/ $n/" &
                done; wait"##;
            controller.write("work/many.sh", script);
            let said = controller.must("alice", "bash many.sh");
            let made = BTreeMap::from_iter(said.lines().map(|line| line.split_once(' ').unwrap()));
            assert_eq!(made.len(), 32);
            let told = why(controller, "root", "--user alice");
            let tied = told.iter().filter(|decision| !decision["job_id"].is_null());
            let tied = tied.map(|it| (it["job_id"].to_string(), it["request"]["Comment"].as_str().unwrap()));
            let tied = BTreeMap::from_iter(tied);
            assert_eq!(made, tied.iter().map(|(id, comment)| (id.as_str(), *comment)).collect());
        }
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn tasks_components_and_interactive_jobs_are_found_by_any_of_their_ids() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let array = controller.submit("alice", "-a 1-4 -t 10");
        for update in [
            format!("{array} TimeLimit=9"),
            format!("{array}_2 TimeLimit=8"),
            format!("{array}_3 TimeLimit=7"),
        ] {
            controller.must("alice", &format!("scontrol update job={update}"));
        }
        let times = |job: &str| each(&why(controller, "root", job), "/request/TimeLimit");
        assert_eq!(times(&array.to_string()), json!([10, 9, 8, 7]));
        assert_eq!(times(&format!("{array}_2")), json!([10, 9, 8]));
        assert_eq!(times(&controller.show(format!("{array}_3"))["JobId"]), json!([10, 9, 7]));
        assert_eq!(times(&format!("{array}_4")), json!([10, 9]));

        let first = controller.submit("bob", "-t 11 : -t 12");
        assert_eq!(times(&first.to_string()), json!([11, 12]));
        assert_eq!(times(&format!("{first}+1")), json!([12]));
        let id = controller.must("bob", "salloc -Q -p real -t 13 printenv SLURM_JOB_ID");
        assert_eq!(times(id.trim()), json!([13]));
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn an_operator_in_the_journal_s_group_reads_rotated_files_and_runs_the_line() {
    on_both(|controller| {
        controller.must("root", "sh -c 'rm -f ../log/jobweir.jsonl.*'");
        controller.enforce(POLICY);
        let id = controller.submit("bob", "-N 6 -t 10");
        let told = controller.refused("bob", &format!("sbatch {LATER} -N 60 -t 40 job.sh"));
        controller.decisions();
        assert!(controller.refused("oper", "jobweir why --user bob").contains("journal's group"));

        let journal = controller.path("log/jobweir.jsonl");
        let shipped = fs::read_to_string(crate::product::checkout("docs/jobweir.logrotate")).unwrap();
        let shipped = shipped.replace("/var/log/slurm/jobweir.jsonl", journal.to_str().unwrap());
        controller.write("work/rotation", shipped.replace("daily", "su root root").replace("notifempty", ""));
        let rotate = "logrotate --force --state /dev/null rotation";
        controller.must(
            "root",
            &format!("sh -c 'chgrp hpc {0} && chmod 640 {0} && {rotate} && {rotate}'", journal.display()),
        );
        controller.must("bob", &format!("scontrol update job={id} TimeLimit=5"));
        let story = eventually("the update", || {
            Some(controller.must("oper", &format!("jobweir why {id}")))
                .filter(|story| story.contains("TimeLimit=5"))
        });
        assert!(story.contains("write Partition: (not set) -> regular, by wide"), "{story}");

        let listed = controller.must("oper", "jobweir why --user bob");
        let refusal = listed.split("\n\n").find(|decision| decision.contains("refused by limits")).unwrap();
        let again = controller.run("oper", refusal.lines().last().unwrap()).stdout;
        assert!(told.contains("at most 50 nodes") && told.contains("at most 0:30:00"), "{told}");
        for line in told.lines().filter_map(|line| line.strip_prefix("sbatch: error: rule")) {
            assert!(refusal.contains(line) && again.contains(line), "{line}\n{refusal}\n{again}");
        }
        controller.must("root", &format!("sh -c 'rm {}.*'", journal.display()));
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn a_submission_in_an_older_journal_is_found_by_what_slurm_knows() {
    on_both(|controller| {
        controller.enforce(POLICY);
        let [_, id] = ["-J one -t 3", "-J two -t 4"].map(|options| controller.submit("bob", options));
        controller.decisions();
        controller
            .must("root", r#"sh -c 'sed "s/.new_job_id.:[0-9]*,//" ../log/jobweir.jsonl >older.jsonl'"#);
        let ran = controller.run("root", &format!("jobweir why {id} --journal older.jsonl"));
        assert!(
            ran.stdout.contains("-t 4")
                && !ran.stdout.contains("-t 3")
                && ran.stderr.contains("fits only by"),
            "{ran:?}"
        );
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn a_reconfigure_loses_no_line_that_waits_for_an_id() {
    on_both(|controller| {
        controller.write("etc/policy.yaml", POLICY);
        // Slurm 24.11 can crash as it starts, if it has a job's record left to send to slurmdbd.
        controller.start_afresh(&[
            "JobSubmitPlugins=jobweir",
            "AccountingStorageEnforce=associations,limits,qos,nojobs",
        ]);
        controller.log_until("is in force");
        for _ in 0..6 {
            let lines = "sbatch --test-only -t 1 job.sh; sbatch -H -t 2 job.sh; scontrol reconfigure";
            controller.must("root", &format!("sh -c '{lines}'"));
        }
        assert_eq!(controller.decisions().len(), 12);
    });
}

#[test]
#[ignore = "needs the test clusters"]
fn the_line_for_a_refused_release_is_refused_too() {
    on_both(|controller| {
        controller.enforce(
            "preprocess: [{Label: big, MatchingCriteria: {MinNodes: 4}, Apply: {ExecutionHold: true}}]",
        );
        let id = controller.submit("alice", "-N 4");
        controller.refused("alice", &format!("scontrol release {id}"));
        let told = why(controller, "root", &id.to_string());
        assert_eq!(told[1]["asked"], "release");
        let again = controller.run("root", told[1]["explain"].as_str().unwrap());
        assert!(again.stdout.contains("refused by big"), "{again:?}");
    });
}
