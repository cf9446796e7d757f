//! What a history does not hold, or holds twice.

use serde_json::{Value, json};

use super::explained;
use crate::product::Folder;

const RULE: &str = "--------------------------------------------------------------------------------";

fn site(rule: &str, history: &str) -> Folder {
    Folder::with(&[("policy.yaml", &format!("preprocess: [{rule}]")), ("jobs.psv", history)])
}

fn replay(folder: &Folder, files: &str) -> (Value, [u64; 3], i32) {
    let ran = folder.jobweir(&format!("replay --format json {files}"));
    let report = ran.json();
    let counts = ["accepted", "rejected", "uncertain"].map(|name| report[name].as_u64().unwrap());
    (report, counts, ran.status)
}

#[test]
fn an_option_that_may_be_in_the_script_is_uncertain_until_the_script_is_given() {
    let history = "JobID|User|SubmitLine\n1|ann|sbatch a.sh\n2|ann|sbatch b.sh\n3|ann|srun ls\n4|ann|sbatch --exclusive a.sh\n";
    let folder = site("{Requirements: {RequireAskedExclusive: true}}", history);
    let (report, counts, status) = replay(&folder, "jobs.psv");
    assert_eq!((counts, status, &report["doubts"][0]["missing"]), ([1, 1, 2], 1, &json!(["Exclusive"])));

    let scripts = format!(
        "Batch Script for 1\n{RULE}\n#!/bin/sh\n#SBATCH --exclusive\ntrue\nBatch Script for 2\n{RULE}\n#!/bin/sh\ntrue\n"
    );
    for saved in [scripts.clone(), scripts.replace('\n', "\r\n"), format!("Welcome\n\n{scripts}")] {
        folder.write("scripts.txt", saved);
        assert_eq!(replay(&folder, "jobs.psv scripts.txt").1, [2, 2, 0]);
    }
    folder.write("other.txt", format!("Batch Script for 1\n{RULE}\n#!/bin/sh\nfalse\n"));
    assert_eq!(replay(&folder, "jobs.psv scripts.txt other.txt").1, [1, 2, 1]);
}

#[test]
fn a_variable_is_uncertain_until_the_environment_is_given() {
    let history = "JobID|User|SubmitLine\n1|ann|sbatch a.sh\n2|ann|sbatch a.sh\n";
    let folder = site("{MatchingCriteria: {'Env[MODE]': risky}, Apply: {Reject: no}}", history);
    let (report, counts, status) = replay(&folder, "jobs.psv");
    assert_eq!((counts, status, &report["doubts"][0]["missing"]), ([0, 0, 2], 0, &json!(["Env[MODE]"])));
    folder.write(
        "env.txt",
        format!("Environment used for 1 (must be batch to display)\n{RULE}\nMODE=risky\n\nEnvironment used for 2\n{RULE}\nA=b\n"),
    );
    assert_eq!(replay(&folder, "env.txt jobs.psv").1, [1, 1, 0]);
}

#[test]
fn a_row_without_a_time_is_not_judged_at_time_0() {
    let history = "JobID|User|Submit\n1|ann|2030-01-01T08:00:00\n2|ann|\n";
    let (report, counts, _) = replay(&site("{Requirements: {RequireMinNow: 1000000}}", history), "jobs.psv");
    assert_eq!((counts, &report["doubts"][0]["missing"]), ([1, 0, 1], &json!(["Now"])));
}

#[test]
fn words_of_a_wrapped_command_or_a_variable_never_overrule_a_column() {
    let history = "JobID|User|Timelimit|SubmitLine\n1|ann|00:10:00|sbatch -t 10 --wrap train -t 500\n\
                   2|ann|00:10:00|sbatch --export=OPTIONS=-x -t 500 a.sh\n3|ann|08:20:00|sbatch -t 500 a.sh\n";
    let folder = site("{Requirements: {RequireMaxTimeLimit: 60}}", history);
    let (report, counts, _) = replay(&folder, "jobs.psv");
    assert_eq!((counts, &report["refusals"][0]["example"]["job_id"]), ([2, 1, 0], &json!("3")));
    assert_eq!(explained(&folder, &report["refusals"][0])["verdict"], "reject");
}

#[test]
fn a_job_in_two_exports_counts_once_and_an_id_that_was_used_again_twice() {
    let header = "JobID|Cluster|User|Submit\n";
    let folder = site("", &format!("{header}1|a|ann|2030-01-01T08:00:00\n2|a|ann|2030-01-31T08:00:00\n"));
    let rows = "2|a|ann|2030-01-31T08:00:00\n2|b|ann|2030-01-31T08:00:00\n1|a|bob|2031-01-01T08:00:00\n";
    folder.write("later.psv", format!("{header}{rows}"));
    let (report, ..) = replay(&folder, "jobs.psv later.psv");
    assert_eq!([&report["jobs"], &report["repeated"]], [4, 1]);
    assert_eq!(replay(&folder, "jobs.psv later.psv jobs.psv later.psv").0["jobs"], 4);
}

#[test]
fn a_run_without_a_job_or_with_an_unreadable_row_is_no_success() {
    for (rows, status) in [("", 2), ("1.0|ann|1\n", 2), ("1|ann|1\n2|ann|many\n", 1), ("1|ann|1\n", 0)] {
        assert_eq!(replay(&site("", &format!("JobID|User|NNodes\n{rows}")), "jobs.psv").2, status, "{rows}");
    }
}
