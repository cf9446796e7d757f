//! Where history comes from, whole or damaged, and where reports go.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{HEADER, ROWS, shell, site};
use crate::product::{built, command};

#[test]
fn files_pipes_and_gzip_give_the_same_counts() {
    let site = site();
    site.write("rows.psv", ROWS);
    let columns = HEADER.trim().replace('|', ",");
    let lines = [
        "jobweir replay --format json < jobs.psv".to_owned(),
        "gzip < jobs.psv | jobweir replay --format json -".to_owned(),
        "jobweir replay --format json <(cat jobs.psv)".to_owned(),
        "(head -c 99 jobs.psv | gzip; tail -c +100 jobs.psv | gzip) > two; jobweir replay --format json two"
            .into(),
        format!("jobweir replay --format json --columns {columns} rows.psv"),
    ];
    for line in lines {
        let ran = shell(&site, &line);
        let report = ran.json();
        assert_eq!(report["queues"], json!({"debug": 0, "large": 4, "small": 1}), "{line}");
        assert_eq!((&report["unreadable"], ran.stderr.as_str()), (&json!(0), ""), "{line}");
    }
}

#[test]
fn kinds_can_be_mixed_and_an_unreadable_row_is_shown_with_its_place() {
    let site = site();
    site.write("trace", "; Version: 2.2\n1 0 5 60 4 -1 -1 4 600 -1 1 7 1 -1 1 -1 -1 -1\n");
    site.write("more.psv", format!("{HEADER}8|bob|a|normal|many|01:00:00|00:01:00|2030-01-01T08:00:00|x\n"));
    let report = site.jobweir("replay --format json jobs.psv trace more.psv").json();
    let files = report["files"].as_array().unwrap().iter();
    let counts: Vec<_> = files.map(|file| json!([file["jobs"], file["unreadable"]])).collect();
    assert_eq!(counts, [json!([7, 0]), json!([1, 0]), json!([0, 1])]);
    let text = site.jobweir("replay jobs.psv more.psv").stdout;
    assert!(text.contains("1 row could not be read:\n  more.psv:2: ") && text.contains("|many|"), "{text}");
    assert_eq!(site.jobweir("replay more.psv").status, 2);
}

#[test]
fn a_gzip_file_that_is_cut_off_gives_its_whole_lines() {
    let site = site();
    let row = |id| format!("{id}|bob|a|normal|1|01:00:00|00:01:00|2030-01-01T08:00:00|run{id}\n");
    site.write("long.psv", (1..20_000).map(row).fold(HEADER.to_owned(), |text, row| text + &row));
    let report =
        shell(&site, "gzip < long.psv | head -c 60000 > cut.gz; jobweir replay --format json cut.gz").json();
    let (jobs, row) = (report["jobs"].as_u64().unwrap(), &report["unreadable_rows"][0]);
    assert!((5000..19_000).contains(&jobs), "{jobs}");
    assert_eq!((&report["unreadable"], &row["line"]), (&json!(1), &json!(jobs + 2)));
    assert_eq!(row["why"], "the gzip file is cut off here");
}

#[test]
fn what_cannot_run_says_why_and_leaves_every_file_as_it_was() {
    let site = site();
    site.jobweir("replay --csv old.csv jobs.psv");
    let earlier = fs::read_to_string(site.path().join("old.csv")).unwrap();
    site.write("march.csv", format!("{HEADER}{ROWS}").replace('|', ","));
    site.write("packed", b"\xfd7zXZ\0\0\x04");
    site.write("letter", "Dear administrator,\nmy job does not start.\n");
    let cases = [
        ("--csv old.csv jobs.psv nowhere", "cannot read `nowhere`"),
        ("--csv old.csv jobs.psv letter", "cannot read `letter`"),
        ("packed", "pipe it through `xzcat`"),
        (".", "it is a folder"),
        ("--csv jobs.psv jobs.psv", "`jobs.psv` is being read"),
        ("--html jobs.psv letter", "`jobs.psv` exists and is not an earlier report"),
        ("--csv march.csv jobs.psv", "`march.csv` exists and is not an earlier report"),
        ("--html march.csv jobs.psv", "`march.csv` exists and is not an earlier report"),
        ("--html both --csv both jobs.psv", "name the same file"),
        ("--html nowhere/page.html jobs.psv", "cannot write `nowhere/page.html`"),
        ("--threads 0 jobs.psv", "--threads"),
    ];
    for (words, message) in cases {
        let ran = site.jobweir(&format!("replay {words}"));
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(message), "{words}: {ran:?}");
    }
    assert_eq!(fs::read_to_string(site.path().join("old.csv")).unwrap(), earlier);
    assert_eq!(fs::read_to_string(site.path().join("jobs.psv")).unwrap(), format!("{HEADER}{ROWS}"));
}

#[test]
fn a_replay_that_is_killed_leaves_no_file_behind() {
    let site = site();
    let count_files = || fs::read_dir(site.path()).unwrap().count();
    let before = count_files();
    let mut replay = command(built("jobweir"));
    replay.args(["replay", "--csv", "list.csv", "--html", "page.html"]).current_dir(site.path());
    let mut replay = replay.stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so once it is written the replay has begun.
    replay.stdin.as_mut().unwrap().write_all((HEADER.to_owned() + &ROWS.repeat(5000)).as_bytes()).unwrap();
    replay.kill().unwrap();
    assert_eq!((replay.wait().unwrap().code(), count_files()), (None, before));
}

#[test]
fn an_export_that_may_be_incomplete_is_pointed_out() {
    let site = site();
    let cases = [
        ("", "it holds no jobs"),
        (HEADER, "it holds no jobs"),
        (r#"{"jobs": [], "errors": [{"description": "no database"}]}"#, "it holds no jobs"),
        ("JobID|NNodes\n1|128\n2|12", "its last job may be misread"),
        ("JobID|NNodes\n1|128\n", "it gives no node-hours"),
    ];
    for (history, notice) in cases {
        site.write("history", history);
        let ran = site.jobweir("replay history");
        assert!(
            ran.stderr.starts_with("note: history: ") && ran.stderr.contains(notice),
            "{history}: {ran:?}"
        );
    }
}

#[test]
fn what_a_later_header_lacks_is_told() {
    let site = site();
    site.write("qos.yaml", "queues:\n  debug: {MatchingCriteria: {Qos: debug}, EvaluationPriority: 1}\n");
    site.write("joined", "JobID|QOS|Submit\n1|debug|2030-01-01T08:00:00\nJobID|Submit\n2|03/04/2030 08:00\n");
    let ran = site.jobweir("replay --policy qos.yaml --format json joined");
    assert_eq!(ran.json()["unknown_fields"], json!(["Qos"]));
    assert!(ran.stderr.contains("`03/04/2030 08:00`"), "{ran:?}");
}
