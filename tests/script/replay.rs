//! `jobweir replay` with a script.

use std::fs;

use serde_json::json;

use super::{run, site};

const HISTORY: &str = "\
JobID|User|JobName|Submit|Timelimit
1|alice|a|2025-01-06T09:00:00|00:30:00
2|alice|b|2025-01-06T09:00:00|00:30:00
3|alice|a|2025-01-06T22:00:00|00:30:00
4|bob|a|2025-01-06T09:00:00|00:30:00
";

#[test]
#[ignore = "needs Lua, which needs clang"]
fn replay_never_takes_one_job_for_another_that_the_script_can_tell_from_it() {
    for refuses in ["job_desc['na' .. 'me'] == 'b'", "os.date('%H') == '22'", "job_desc.user_name == 'bob'"] {
        let folder = site(&format!("if {refuses} then return slurm.ERROR end"));
        folder.write("history.txt", HISTORY);
        let report = run(&folder, "replay", "--threads 1 --format json history.txt").json();
        assert_eq!([&report["accepted"], &report["rejected"]], [3, 1], "{refuses}");
    }
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn replay_shows_where_a_port_differs_even_in_what_yaml_cannot_write() {
    let folder = site("job_desc.qos = 'low'; if job_desc.name == 'b' then job_desc.max_cpus = 4 end");
    folder.write("policy.yaml", "defaults: {Qos: low}");
    folder.write("history.txt", HISTORY);
    let ran =
        folder.jobweir("replay --against etc/job_submit.lua --format json --csv changed.csv history.txt");
    assert_eq!((ran.status, &ran.json()["changed"]), (1, &json!(1)), "{ran:?}");
    let rows = fs::read_to_string(folder.path().join("changed.csv")).unwrap();
    assert!(rows.contains(r#""changed in `max_cpus`","max_cpus: 4 -> as asked""#), "{rows}");
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_script_with_state_gets_the_jobs_in_order_on_any_number_of_threads() {
    let folder = site("calls = (calls or 0) + 1 if calls > 3000 then return slurm.ERROR end");
    let rows = (1..=20_000).map(|id| format!("{id}|user{}|a|2025-01-06T09:00:00|00:30:00\n", id % 7));
    folder.write("history.txt", format!("JobID|User|JobName|Submit|Timelimit\n{}", String::from_iter(rows)));
    let report = run(&folder, "replay", "--threads 4 --format json history.txt").json();
    let example = &report["refusals"][0]["example"];
    assert_eq!([&report["accepted"], &example["job_id"]], [&json!(3000), &json!("3001")], "{report:#}");
    // No single command shows that.
    assert_eq!([&example["is_exact"], &example["command"]], [&json!(false), &json!("")]);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_batch_job_has_a_script_and_what_it_holds_is_uncertain_unless_it_was_stored() {
    let folder = site("if not job_desc.script or job_desc.script:find('mpirun') then return slurm.ERROR end");
    folder
        .write("history.txt", "JobID|User|SubmitLine\n1|ann|sbatch a.sh\n2|ann|sbatch b.sh\n3|ann|srun ls\n");
    let counts = |files: &str| {
        let report = run(&folder, "replay", &format!("--format json {files}")).json();
        ["accepted", "rejected", "uncertain"].map(|name| report[name].clone())
    };
    assert_eq!(counts("history.txt"), [0, 1, 2]);
    let stored = |id, line| format!("Batch Script for {id}\n{}\n#!/bin/sh\n{line}\n", "-".repeat(80));
    folder.write("scripts.txt", stored(1, "mpirun a") + &stored(2, "srun b"));
    assert_eq!(counts("history.txt scripts.txt"), [1, 2, 0]);
}

#[test]
#[ignore = "needs Lua, which needs clang"]
fn a_verdict_that_turns_on_a_member_or_on_any_of_many_strings_is_uncertain() {
    let names = String::from_iter((0..50).map(|number| format!("'a{number}', ")));
    for (refuses, missing) in [
        ("job_desc.group_id == 500", "job_desc.group_id"),
        ("job_desc.max_cpus == 30", "job_desc.max_cpus"),
        ("job_desc.reservation == 'zoo'", "Reservation"),
    ] {
        let folder = site(&format!("local names = {{{names}}} if {refuses} then return slurm.ERROR end"));
        folder.write("history.txt", "JobID|User|SubmitLine\n1|ann|sbatch a.sh\n2|bob|sbatch a.sh\n");
        let report = run(&folder, "replay", "--format json history.txt").json();
        assert_eq!(report["uncertain"], 2, "{refuses}");
        assert!(report["doubts"][0]["missing"][0].as_str().unwrap().starts_with(missing), "{report:#}");
    }
}
