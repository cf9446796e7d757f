//! `jobweir explain`: its JSON, and the text that a person reads.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::site;
use crate::product::{Folder, Ran, built, command};

fn steps(folder: &Folder, words: &str) -> Vec<Value> {
    let ran = folder.jobweir(&format!("explain --format json --cluster cluster.yaml --user alice {words}"));
    ran.json()["steps"].as_array().unwrap().clone()
}

fn each(steps: &[Value], pointer: &str) -> Value {
    steps.iter().map(|step| step.pointer(pointer).cloned().unwrap_or_default()).collect()
}

fn story(words: &str) -> String {
    site().jobweir(&format!("explain --cluster cluster.yaml --user alice {words}")).stdout
}

#[test]
fn a_step_holds_the_request_the_job_and_each_change() {
    let expected = json!({
        "event": "submit", "verdict": "accept", "queue": "large",
        "request": {"Qos": "Regular", "Name": "job.sh", "WorkDir": "/w", "Nodes": 100, "NodesUpTo": 100,
            "Memory": "all", "Exclusive": true, "Gres": "gpu:2"},
        "job": {"Qos": "regular_0", "Name": "job.sh", "WorkDir": "/w", "Nodes": 100, "NodesUpTo": 100,
            "Memory": "all", "Exclusive": true, "Gres": "gpu:2", "TimeLimit": 30},
        "changes": [
            {"field": "Qos", "from": "regular", "to": "regular_0", "by": "large"},
            {"field": "TimeLimit", "from": null, "to": 30, "by": "defaults"},
        ],
        "messages": ["large jobs start on Tuesdays"],
    });
    let line = "-- sbatch -D /w -q Regular -N 100 --mem=0 --exclusive --gres=gpu:2 job.sh";
    assert_eq!(steps(&site(), line), [expected]);
}

#[test]
fn a_refused_submission_is_the_last_step() {
    let steps = steps(&site(), "--update NumNodes=1 -- sbatch -q debug -N 3");
    assert_eq!(each(&steps, "/verdict"), json!(["reject"]));
    assert_eq!(steps[0]["job"], steps[0]["request"]);
    assert_eq!(steps[0]["changes"], json!([]));
}

#[test]
fn a_refused_update_changes_nothing_and_later_ones_run() {
    let steps = steps(&site(), "--update TimeLimit=180 --update NumNodes=200 -- sbatch -q regular");
    assert_eq!(each(&steps, "/event"), json!(["submit", "update", "update"]));
    assert_eq!(each(&steps, "/verdict"), json!(["accept", "reject", "accept"]));
    assert_eq!(each(&steps, "/job/TimeLimit"), json!([30, 30, 30]));
    assert_eq!(each(&steps, "/job/Qos"), json!(["regular_1", "regular_1", "regular_0"]));
}

#[test]
fn a_running_job_gets_only_the_fields_in_the_update() {
    let folder = site();
    folder.write("policy.yaml", "preprocess: {Apply: {ExecutionComment: '${Name}'}}");
    for (option, comments) in [("", ["a", "b"]), ("--running", ["a", "a"])] {
        let steps = steps(&folder, &format!("{option} --update Name=b -- sbatch -J a"));
        assert_eq!(each(&steps, "/job/Comment"), json!(comments));
    }
}

#[test]
fn the_actor_makes_the_updates_and_the_time_is_as_given() {
    let folder = site();
    folder.write(
        "policy.yaml",
        "preprocess: {Apply: {Warn: '${Actor} for ${User} at ${Now}, ${Name}'}}\ndefaults: {Name: x}",
    );
    let steps = steps(&folder, "--actor root --now 1000 --update Name=b -- sbatch -J a");
    assert_eq!(
        each(&steps, "/messages/0"),
        json!(["alice for alice at 1000, a", "root for alice at 1000, b"])
    );
}

#[test]
fn the_line_beats_the_variables_which_beat_the_script() {
    let folder = site();
    folder.write("job.sh", "#!/bin/sh\n#SBATCH -q debug -t 1 -J script\n");
    let mut explain = command(built("jobweir"));
    explain.args(["explain", "--format", "json", "--", "sbatch", "-J", "line", "job.sh"]);
    explain.envs([("SBATCH_TIMELIMIT", "2"), ("SBATCH_JOB_NAME", "variable")]).current_dir(folder.path());
    let request = Ran::of(&mut explain).json()["steps"][0]["request"].clone();
    assert_eq!(json!([request["Qos"], request["TimeLimit"], request["Name"]]), json!(["debug", 2, "line"]));
}

#[test]
fn the_release_is_the_options_else_the_snapshots() {
    let folder = site();
    // Only the older sbatch multiplies these out.
    let tasks = |option| {
        each(&steps(&folder, &format!("{option} -- sbatch -N 2 --ntasks-per-node=3")), "/request/Tasks")
    };
    assert_eq!(tasks(""), json!([null]));
    folder.write("cluster.yaml", "release: 22.05");
    assert_eq!(tasks(""), json!([6]));
    assert_eq!(tasks("--slurm-version 24.11"), json!([null]));
}

#[test]
fn a_heterogeneous_job_has_a_step_for_each_component_and_one_for_an_update() {
    let steps = steps(&site(), "--update NumNodes=3 -- sbatch -q regular : -q debug job.sh");
    assert_eq!(each(&steps, "/queue"), json!(["regular", "debug", "debug"]));
    assert_eq!(each(&steps, "/verdict"), json!(["accept", "accept", "reject"]));
    assert_eq!(each(steps[2]["components"].as_array().unwrap(), "/verdict"), json!(["accept", "reject"]));
}

#[test]
fn no_component_is_judged_after_one_is_refused() {
    let line = "-- sbatch -q debug -N 3 : -q regular job.sh";
    assert_eq!(each(&steps(&site(), line), "/verdict"), json!(["reject"]));
    assert_snapshot!("component_refused", story(line));
}

#[test]
fn the_text_shows_each_queue_tried_and_each_write() {
    assert_snapshot!(
        "updates",
        story("--update 'qos=regular NumNodes=200' --update Comment=x -- sbatch -N 5 job.sh")
    );
    assert_snapshot!("no_queue", story("-- sbatch -p gpu job.sh"));
    assert_snapshot!("listed_partitions", story("-- sbatch -p batch,gpu job.sh"));
}

#[test]
fn a_very_long_test_is_cut_short() {
    let folder = site();
    let names: Vec<_> = (0..500).map(|number| format!("é{number}")).collect();
    folder
        .write("policy.yaml", format!("preprocess: {{MatchingCriteria: {{Name: [{}]}}}}", names.join(", ")));
    let text = folder.jobweir("explain -- sbatch -J x").stdout;
    assert!(text.contains("…`: Name is `x`") && text.len() < 400, "{text}");
}

#[test]
fn a_users_text_cannot_steer_the_terminal() {
    let folder = site();
    folder.write("policy.yaml", "preprocess: {Apply: {ExecutionComment: '${Name}', Warn: '${Name}'}}");
    let text = folder.jobweir("explain -- sbatch -J 'a\x1b[2J\rb'").stdout;
    assert!(text.contains(r"-> a\u{1b}[2J\rb,") && !text.contains(['\x1b', '\r']), "{text}");
}

#[test]
fn people_missing_from_the_facts_are_pointed_out() {
    let notes = |people| {
        site().jobweir(&format!("explain --cluster cluster.yaml {people} --update Name=x -- sbatch")).stderr
    };
    assert_eq!(notes("--user alice --actor root"), "");
    assert_eq!(notes("--user alcie"), "note: the cluster's facts have no user `alcie`; see --user\n");
    assert_eq!(
        notes("--user alice --actor bob"),
        "note: the cluster's facts have no user `bob`; see --actor\n"
    );
}
